//! Keeps the lines of `build.files` out of what a student reads. Compilers and interpreters quote
//! them, under whatever name a build has given the file, so they are known by their text.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::bytes::Regex;

use crate::files::own_files;
use crate::judge::without_control;
use crate::model::{Fixture, Suite, Text, fixed_pattern};
use crate::sys::files;

const IN_ITS_PLACE: &[u8] = b"(a line of staff's)";
/// A shorter line could be part of another by chance, and so counts only where it stands alone.
const TELLING: usize = 12;
const LARGEST_OWN_FILE: u64 = 1 << 20;

/// What a compiler puts before a line that it quotes.
static MARGIN: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"(?-u)^\s*(?:\d+\s*[|\t][ |/]*)?"));
/// Its own words may repeat a line, as for `#error`, and they are all that the student has to go by.
static MESSAGE: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"(?-u)^\S+:\d+(?::\d+)?: (?:fatal )?error: "));

pub struct StaffLines {
    /// Each without its white space, which tools change.
    lines: Vec<Vec<u8>>,
    finder: Option<AhoCorasick>,
}

fn squeezed(line: &[u8]) -> Vec<u8> {
    line.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

fn lines_of(file: &[u8]) -> Vec<Vec<u8>> {
    let text = Text::of_file(file);
    let worded = text.lines().filter(|line| line.contains(char::is_alphanumeric));
    // A compiler suggests these very words to a student who has forgotten a system's header.
    worded
        .map(|line| squeezed(line.as_bytes()))
        .filter(|it| !it.starts_with(b"#include<"))
        .collect()
}

impl StaffLines {
    pub fn of(suite: &Suite) -> Self {
        let laid_over = suite.build.iter().flat_map(|build| build.files.values());
        let contents = laid_over.filter_map(Fixture::content).map(|content| content.bytes());
        let texts = contents.filter(|bytes| !bytes.contains(&0));
        let lines: Vec<Vec<u8>> = texts.flat_map(|bytes| lines_of(&bytes)).collect();
        let finder = if lines.is_empty() { None } else { AhoCorasick::new(&lines).ok() };
        Self { lines, finder }
    }

    /// `None` if there are none in it. A line that the student has `handed_in` too is no secret.
    pub fn taken_out_of(&self, said: &[u8], handed_in: &Path) -> Option<Vec<u8>> {
        let finder = self.finder.as_ref()?;
        let own: LazyCell<HashSet<Vec<u8>>, _> = LazyCell::new(|| {
            let read = |entry: walkdir::DirEntry| files::head(entry.path(), LARGEST_OWN_FILE);
            let plain = own_files(handed_in).filter(|entry| entry.file_type().is_file());
            plain.flat_map(read).flat_map(|bytes| lines_of(&bytes)).collect()
        });
        let is_staffs = |quoted: &[u8]| {
            let text = squeezed(quoted);
            let whole = finder.find_overlapping_iter(&text);
            let whole = whole.filter(|found| found.len() >= TELLING || found.len() == text.len());
            let mut lines =
                whole.map(|found| &self.lines[found.pattern()]).chain(self.around(&text));
            lines.any(|line| !own.contains(line) && !own.contains(&text))
        };
        let (mut shown, mut has_any) = (Vec::new(), false);
        for line in without_control(said).split_inclusive(|&byte| byte == b'\n') {
            let (margin, quoted) = line.split_at(MARGIN.find(line).map_or(0, |found| found.end()));
            if !MESSAGE.is_match(line) && is_staffs(quoted) {
                shown.extend([margin, IN_ITS_PLACE, b"\n"].concat());
                has_any = true;
            } else {
                shown.extend(line);
            }
        }
        if has_any { Some(shown) } else { None }
    }

    /// The line that this is a piece of, if a tool has cut it short with dots.
    fn around(&self, text: &[u8]) -> Option<&Vec<u8>> {
        let piece = text.strip_prefix(b"...").unwrap_or(text);
        let piece = piece.strip_suffix(b"...").unwrap_or(piece);
        if piece.len() == text.len() || piece.len() < TELLING {
            return None;
        }
        self.lines.iter().find(|line| memchr::memmem::find(line, piece).is_some())
    }
}
