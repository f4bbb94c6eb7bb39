//! What a program's files show of how it will behave, as far as that decides how to start it.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::files::own_files;
use crate::model::fixed_pattern;
use crate::sys::Symbols;
use crate::sys::executable::{self, is_sanitized};

const LARGEST_READ: u64 = 4 << 20;
const MOST_FILES_READ: usize = 200;

static SHELL_PROMPT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?-u)\bread\s+(?:-\w+\s+(?:\d+\s+)?)*-[a-z]*p|\bselect\s+\w+\s+in\b")
});

#[derive(Debug, Default)]
pub struct Habits {
    /// It checks its own memory, or starts something that does.
    pub is_sanitized: bool,
    /// A script is taken to use chance, and to find itself.
    pub symbols: Symbols,
    /// It is a shell script that has the shell ask for input, which the shell does on stderr.
    pub prompts_on_stderr: bool,
    /// It is a shell script whose lines end in CR LF.
    pub has_windows_line_ends: bool,
}

impl Habits {
    /// `project` is the copy of its sources, if there is one.
    pub fn of(file: &Path, interpreter: Option<&Path>, project: Option<&Path>) -> Self {
        let Some(interpreter) = interpreter else {
            let symbols = executable::symbols(file);
            return Self { is_sanitized: is_sanitized(file), symbols, ..Self::default() };
        };
        let is_shell =
            interpreter.file_name().is_some_and(|name| name.as_encoded_bytes().ends_with(b"sh"));
        Self {
            is_sanitized: files(file, project).any(|path| is_sanitized(&path)),
            symbols: Symbols { may_use_chance: true, may_find_itself: true, ..Symbols::default() },
            prompts_on_stderr: is_shell
                && files(file, project).any(|path| SHELL_PROMPT.is_match(&head(&path))),
            has_windows_line_ends: is_shell && memchr::memmem::find(&head(file), b"\r\n").is_some(),
        }
    }
}

fn files(file: &Path, project: Option<&Path>) -> impl Iterator<Item = std::path::PathBuf> {
    let others =
        project.into_iter().flat_map(own_files).filter(|entry| entry.file_type().is_file());
    [file.to_owned()].into_iter().chain(others.map(|entry| entry.into_path())).take(MOST_FILES_READ)
}

fn head(path: &Path) -> Vec<u8> {
    crate::sys::files::head(path, LARGEST_READ).unwrap_or_default()
}
