//! What a program's files show of how it will behave, as far as that decides how to start it.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::files::own_files;
use crate::model::fixed_pattern;
use crate::sys::c_library;
use crate::sys::executable::{self, is_sanitized};

const LARGEST_READ: u64 = 4 << 20;
const MOST_FILES_READ: usize = 200;

static SHELL_PROMPT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?-u)\bread\s+(?:-\w+\s+(?:\d+\s+)?)*-[a-z]*p|\bselect\s+\w+\s+in\b")
});
static SHARED_PLACES: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?-u)/tmp\b|/dev/shm|\b(?:tmpfile|tmpnam|shm_open|sem_open|shmget|msgget|semget|mq_open|multiprocessing|ProcessPoolExecutor|createTemp(?:File|Directory))",
    )
});

#[derive(Debug, Default)]
pub struct Habits {
    /// It checks its own memory, or starts something that does.
    pub is_sanitized: bool,
    pub may_use_chance: bool,
    /// It may follow `argv[0]` to its own file.
    pub may_find_itself: bool,
    /// It is a shell script that has the shell ask for input, which the shell does on stderr.
    pub prompts_on_stderr: bool,
    /// It is a shell script whose lines end in CR LF.
    pub has_windows_line_ends: bool,
    /// It is compiled, and asks for what programs seed their chance with.
    pub seeds_itself: bool,
    /// It is compiled, and reads without a buffer of the C library's, so it may take one read for one line.
    pub reads_unbuffered: bool,
    pub sends_signals: bool,
}

impl Habits {
    /// `project` is the copy of its sources, if there is one.
    pub fn of(file: &Path, interpreter: Option<&Path>, project: Option<&Path>) -> Self {
        let Some(interpreter) = interpreter else {
            let imports = executable::imports(file);
            // A static executable does not say, and so may do anything.
            let may_import = |fits: fn(&str) -> bool| {
                imports.as_ref().is_none_or(|names| names.iter().any(|name| fits(name)))
            };
            let does_import =
                |fits: fn(&str) -> bool| imports.iter().flatten().any(|name| fits(name));
            return Self {
                is_sanitized: is_sanitized(file),
                may_use_chance: may_import(c_library::may_depend_on_chance)
                    && !executable::is_32_bit(file),
                may_find_itself: may_import(c_library::may_follow_a_path),
                seeds_itself: does_import(c_library::gives_a_seed),
                reads_unbuffered: does_import(c_library::reads_unbuffered),
                sends_signals: does_import(c_library::sends_a_signal),
                ..Self::default()
            };
        };
        let is_shell =
            interpreter.file_name().is_some_and(|name| name.as_encoded_bytes().ends_with(b"sh"));
        Self {
            is_sanitized: files(file, project).any(|path| is_sanitized(&path)),
            may_use_chance: true,
            may_find_itself: true,
            prompts_on_stderr: is_shell
                && files(file, project).any(|path| SHELL_PROMPT.is_match(&head(&path))),
            has_windows_line_ends: is_shell && memchr::memmem::find(&head(file), b"\r\n").is_some(),
            ..Self::default()
        }
    }
}

/// Something in the program that only a private machine has room for, if it shows any.
pub fn use_of_shared_places(file: &Path, project: Option<&Path>) -> Option<String> {
    files(file, project).find_map(|path| {
        SHARED_PLACES
            .find(&head(&path))
            .map(|found| String::from_utf8_lossy(found.as_bytes()).into_owned())
    })
}

fn files(file: &Path, project: Option<&Path>) -> impl Iterator<Item = std::path::PathBuf> {
    let others =
        project.into_iter().flat_map(own_files).filter(|entry| entry.file_type().is_file());
    [file.to_owned()].into_iter().chain(others.map(|entry| entry.into_path())).take(MOST_FILES_READ)
}

fn head(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(LARGEST_READ).read_to_end(&mut bytes));
    bytes
}
