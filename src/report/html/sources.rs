//! A submission's files as the staff page lists them, and the lines that explanations point at.

use std::collections::HashSet;

use super::highlight::{Inked, coloured_lines, plain_lines};
use crate::model::visible::escape;
use crate::model::{Language, Listing, Report, Text, is_header};

const FEW_FILES: usize = 8;

pub struct SourceFile {
    /// From the top of the submission.
    pub path: String,
    /// Or why it is not shown.
    pub text: Result<Vec<u8>, String>,
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<Shown>,
    at_fault: HashSet<String>,
}

pub struct Shown {
    pub path: String,
    /// As the student wrote it.
    pub raw_path: String,
    pub lines: Vec<Vec<Inked>>,
    pub why_not: Option<String>,
}

impl Shown {
    pub fn is_code(&self) -> bool {
        is_header(&self.raw_path) || Language::of_file(self.raw_path.as_ref()).is_some()
    }
}

fn line_anchor(file: usize, line: usize) -> String {
    format!("source-{file}-{line}")
}

impl Sources {
    pub fn new(files: &[SourceFile], report: &Report, is_coloured: bool) -> Self {
        let lines = |path: &str, bytes: &[u8]| {
            let text = Text::of_file(bytes);
            if is_coloured { coloured_lines(path, &text) } else { plain_lines(&text) }
        };
        let show = |SourceFile { path, text }: &SourceFile| Shown {
            path: escape(path),
            raw_path: path.clone(),
            lines: text.as_ref().map(|bytes| lines(path, bytes)).unwrap_or_default(),
            why_not: text.as_ref().err().cloned(),
        };
        let mut sources = Self { files: files.iter().map(show).collect(), ..Self::default() };
        let explanations = report.cases.iter().flat_map(|case| &case.evidence.explanation);
        let listings = explanations.chain(&report.asides).flat_map(|one| &one.listings);
        sources.at_fault = listings.filter_map(|listing| sources.anchor(listing)).collect();
        sources
    }

    /// The line must read the same, so that a copy from another run is never pointed at.
    pub fn anchor(&self, Listing { place, first, lines }: &Listing) -> Option<String> {
        let index = self.files.iter().position(|file| file.path == place.file)?;
        let line = self.files[index].lines.get(place.line.checked_sub(1)?)?;
        let quoted = lines.get(place.line.checked_sub(*first)?)?;
        let line = String::from_iter(line.iter().map(|piece| &*piece.text));
        if letters(&line).contains(&letters(quoted)) {
            Some(line_anchor(index, place.line))
        } else {
            None
        }
    }

    /// The place of the file among those that are listed, if it has this line.
    pub fn spot(&self, path: &str, line: usize) -> Option<usize> {
        self.files.iter().position(|file| file.raw_path == path && line <= file.lines.len())
    }

    /// Among many files, only those that an explanation points at start unfolded.
    pub fn is_open(&self, file: &usize) -> bool {
        let mut lines = 1..=self.files[*file].lines.len();
        self.files.len() <= FEW_FILES || lines.any(|line| self.fault_at(file, &line).is_some())
    }

    /// The line's anchor, if an explanation points at it.
    pub fn fault_at(&self, file: &usize, line: &usize) -> Option<String> {
        Some(line_anchor(*file, *line)).filter(|anchor| self.at_fault.contains(anchor))
    }
}

/// A line without what differs between two ways to show it: spacing, the mark of a cut, and the
/// letters that depend on the encoding.
fn letters(line: &str) -> String {
    line.replace("\\t", "").replace("\\r", "").replace(|it: char| it == ' ' || !it.is_ascii(), "")
}
