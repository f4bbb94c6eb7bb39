//! Turns a teacher's own play with the reference into a session case.

use std::fmt::Display;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::expectations::refresh;
use super::{AuthorError, program_of};
use crate::case_text::{Changes, append_case, names_in};
use crate::exec::{self, OutputStatus};
use crate::judge::abnormal_end;
use crate::load::{LARGEST_INPUT, decode, is_case_file};
use crate::model::{Check, Content, End, Fault, Fixture, Reply, Verdict, size};
use crate::runner::{Grader, Submission, first_failure, observe};

/// The teacher's side of the dialogue.
pub trait Teacher {
    fn show(&mut self, output: &[u8]);
    /// `None` ends the recording with the program still waiting.
    fn read(&mut self) -> Option<Reply>;
}

/// Where a recording goes. `id` is a name, or a group, a slash and a name.
pub fn destination<'a>(folder: &Path, id: &'a str) -> Result<(PathBuf, &'a str), AuthorError> {
    let (group, name) = id.rsplit_once('/').unwrap_or(("recorded", id));
    let file = format!("{group}.toml");
    let is_plain = |part: &str| {
        !part.trim().is_empty() && !part.starts_with('.') && !part.contains(char::is_control)
    };
    if !id.split('/').all(is_plain) || !is_case_file(&file) {
        return Err(AuthorError::Unusable(format!(
            "{id:?} cannot name a case; use NAME or GROUP/NAME, such as games/short"
        )));
    }
    let path = folder.join(&file);
    let text = std::fs::read(&path).ok().and_then(|bytes| decode(&bytes).ok()).unwrap_or_default();
    if names_in(&text).iter().any(|taken| taken == name) {
        return Err(AuthorError::Unusable(format!(
            "{file} has a case named {name:?} already; choose another name"
        )));
    }
    Ok((path, name))
}

/// Each lies in the working folder under its own name, or at its path if an argument is that path.
fn data_files(paths: &[PathBuf], args: &[String]) -> Result<Vec<(String, Fixture)>, AuthorError> {
    let mut fixtures = Vec::new();
    for path in paths {
        let unusable = |reason: &dyn Display| {
            AuthorError::Unusable(format!(
                "--file {}: {reason}; name a data file or a folder",
                path.display()
            ))
        };
        let tidy = path_clean::clean(path);
        let is_kept = args.iter().any(|arg| path_clean::clean(arg) == tidy)
            && tidy.components().all(|part| matches!(part, Component::Normal(_)));
        let name = if is_kept { Some(tidy.as_os_str()) } else { tidy.file_name() };
        let name = Path::new(name.ok_or_else(|| unusable(&"it has no name of its own"))?);
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| unusable(&error))?;
            let found = entry.metadata().map_err(|error| unusable(&error))?;
            if found.is_dir() {
                continue;
            } else if !found.is_file() || found.len() > LARGEST_INPUT {
                return Err(unusable(&format!(
                    "it is not a file of at most {}",
                    size(LARGEST_INPUT)
                )));
            }
            let inner = entry.path().strip_prefix(path).unwrap_or(entry.path());
            let inner: PathBuf = name.join(inner).components().collect();
            let inner = inner.to_str().ok_or_else(|| unusable(&"its name is not UTF-8"))?;
            if fixtures.iter().any(|(taken, _)| taken == inner) {
                return Err(unusable(&format!("another file is called {inner} too")));
            }
            let bytes = std::fs::read(entry.path()).map_err(|error| unusable(&error))?;
            fixtures.push((inner.into(), Fixture::file(Content::plain(bytes))));
        }
    }
    Ok(fixtures)
}

pub fn record(
    grader: &Grader,
    reference: &Submission,
    (path, name): (&Path, &str),
    (args, files): (Vec<String>, &[PathBuf]),
    teacher: &mut dyn Teacher,
) -> Result<Changes, AuthorError> {
    let program = program_of(reference)?;
    let inherited = grader.suite.defaults_for(path);
    let mut trial = inherited.clone();
    trial.set_steps(vec![None]);
    trial.remove(|check| matches!(check, Check::Referee(_) | Check::Results(_) | Check::Call(_)));
    trial.invocation.call = None;
    trial.invocation.files.extend(data_files(files, &args)?);
    (trial.invocation.stdin, trial.invocation.memory_check) = (None, false);
    if !args.is_empty() {
        (trial.invocation.run, trial.invocation.args) = (None, args);
    }
    let seen = exec::run(&grader.sandbox, program, &trial, trial.seed.unwrap_or(1), |dialogue| {
        loop {
            let end = dialogue.wait(&|_| OutputStatus::Nothing, true)?;
            teacher.show(dialogue.new_output());
            if end != End::Waiting {
                return Ok(None);
            }
            match teacher.read() {
                Some(Reply::Line(line)) if line.len() > Reply::LONGEST_ON_A_TERMINAL => {
                    return Err(Fault("That line is too long for a terminal.".into()));
                }
                Some(reply) => dialogue.send(reply)?,
                None => return Ok(None),
            }
        }
    })?;
    teacher.show(&seen.stderr);
    if let Some(finding) = abnormal_end("The reference", &seen.end) {
        return Err(finding.into());
    }
    trial.set_steps(
        seen.exchanges.iter().map(|exchange| Some(exchange.reply.clone())).chain([None]).collect(),
    );
    let trial = refresh(&trial, false, &seen).trial;
    let replayed = first_failure(
        grader,
        &trial,
        &observe(grader, program, &trial, trial.seed.unwrap_or(0))?,
        &reference.command,
    );
    if replayed.verdict != Verdict::Pass {
        return Err(replayed
            .noting(["The reference played differently a second time, so the recording is no \
                      fair case. Use a referee."
                .into()])
            .into());
    }
    Ok(append_case(path, name, "", &trial, &inherited)?)
}
