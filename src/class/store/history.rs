//! Every mark that was given out, and all that staff withdrew. It cannot be made again, so its log
//! is only appended to. A stored format.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use super::{Store, read};
use crate::model::{CommandError, Fault, MarkChange, without_mark};
use crate::sys::files;

pub const HISTORY_LOG: &str = "history.jsonl";

/// The present moment, as records write it. Two runs never have the same.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum HistoryLine {
    Mark {
        student: String,
        mark: MarkChange,
    },
    /// All their marks so far, from an earlier grader's files, a shard, or a copy.
    Restored {
        student: String,
        marks: Vec<MarkChange>,
    },
    Withdrawal {
        student: String,
        at: String,
        withdrawn: String,
    },
}

/// By student id.
#[derive(Default)]
pub struct History {
    marks: HashMap<String, Vec<MarkChange>>,
    /// Since their last mark.
    withdrawn: HashMap<String, Vec<String>>,
}

impl History {
    /// A line that a killed run left unfinished says nothing.
    pub fn read(store: &Store) -> Result<Self, CommandError> {
        let (bytes, mut history) =
            (read(&store.folder.join(HISTORY_LOG))?.unwrap_or_default(), Self::default());
        for line in without_mark(&bytes).split(|&byte| byte == b'\n') {
            if let Ok(line) = serde_json::from_slice(line) {
                history.add(line);
            }
        }
        Ok(history)
    }

    fn add(&mut self, line: HistoryLine) {
        match line {
            HistoryLine::Mark { student, mark } => {
                // What a marker withdrew while the mark was made waits for the next.
                if let Some(waiting) = self.withdrawn.get_mut(&student) {
                    waiting.retain(|what| !mark.withdrawn.contains(what));
                }
                self.marks.entry(student).or_default().push(mark);
            }
            HistoryLine::Restored { student, marks } => drop(self.marks.insert(student, marks)),
            HistoryLine::Withdrawal { student, withdrawn, .. } => {
                self.withdrawn.entry(student).or_default().push(withdrawn);
            }
        }
    }

    pub fn marks(&self, id: &str) -> &[MarkChange] {
        self.marks.get(id).map_or(&[], Vec::as_slice)
    }

    /// How many marks each student has had.
    pub fn counts(&self) -> impl Iterator<Item = (&String, usize)> {
        self.marks.iter().map(|(id, marks)| (id, marks.len()))
    }

    pub fn withdrawn(&self, id: &str) -> &[String] {
        self.withdrawn.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn append(&mut self, store: &Store, lines: Vec<HistoryLine>) -> Result<(), Fault> {
        if lines.is_empty() {
            return Ok(());
        }
        let path = store.folder.join(HISTORY_LOG);
        let write = || -> io::Result<()> {
            let mut log = File::options().create(true).read(true).append(true).open(&path)?;
            let mut last = [b'\n'];
            if let Some(end) = log.metadata()?.len().checked_sub(1) {
                log.read_exact_at(&mut last, end)?;
            }
            let mut text = if last == [b'\n'] { Vec::new() } else { vec![b'\n'] };
            for line in &lines {
                serde_json::to_writer(&mut text, line)?;
                text.push(b'\n');
            }
            log.write_all(&text)?;
            files::sync(&path)
        };
        write().map_err(Fault::while_trying(format!("write {}", path.display())))?;
        lines.into_iter().for_each(|line| self.add(line));
        Ok(())
    }
}
