//! Runs a case once more, with something in the program that tells where it goes wrong.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::log::LogLine;
use super::program::Program;
use crate::files::file_within;
use crate::model::{CommandLine, Fault, Invocation, Observation, Signal, shell};
use crate::sys::{Engine, files, host};

/// Every log's name starts with this.
const LOG: &str = ".grader-log";
/// Makes each thread of a traced program write its stack, and then the loop that it is in.
const TRACE_QUESTION: Signal = Signal::User2;
const MOST_LOGS: usize = 64;
const LONGEST_LOG: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    /// Where it crashes, and what its sanitizers find if it has any.
    Errors,
    /// The same, and where it is when it has to be stopped.
    Whereabouts,
    Valgrind {
        finds_origins: bool,
        finds_leaks: bool,
    },
}

pub struct Inspection {
    pub seen: Observation,
    /// With paths from the top of the submission.
    pub log: Vec<LogLine>,
}

impl Probe {
    /// The words to put before the program's own.
    pub(super) fn launcher(self, folder: &Path) -> Result<Vec<OsString>, Fault> {
        let Self::Valgrind { finds_origins, finds_leaks } = self else { return Ok(Vec::new()) };
        let valgrind =
            host::find_tool("valgrind").ok_or_else(|| Fault("There is no valgrind.".into()))?;
        let answer = |is_wanted| if is_wanted { "yes" } else { "no" };
        let options = [
            format!("--track-origins={}", answer(finds_origins)),
            format!("--leak-check={}", answer(finds_leaks)),
            format!("--run-libc-freeres={}", answer(finds_leaks)),
            format!("--run-cxx-freeres={}", answer(finds_leaks)),
            format!("--log-file={}.%p", folder.join(LOG).display()),
        ];
        // Reading which functions the C library inlines would take a third of the time.
        let fixed = [
            "--quiet",
            "--vgdb=no",
            "--fullpath-after=",
            "--read-inline-info=no",
            "--num-callers=30",
            "--show-leak-kinds=definite",
        ];
        Ok([valgrind.into()]
            .into_iter()
            .chain(options.map(OsString::from))
            .chain(fixed.map(OsString::from))
            .collect())
    }

    /// What makes the program say where it is.
    pub(super) fn last_signal(self, program: &Program, given: &Invocation) -> Option<Signal> {
        let command = given.run.as_ref().map(CommandLine::text).unwrap_or_default();
        let started = shell::programs(&command).last().filter(|word| !word.starts_with("./"));
        let tool = started.map(Path::new).or(program.interpreter());
        let interpreter = tool.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        match self {
            Self::Whereabouts if interpreter.starts_with("py") => Some(Signal::Abort),
            Self::Whereabouts if interpreter == "java" => Some(Signal::Quit),
            Self::Whereabouts => Some(TRACE_QUESTION),
            Self::Errors | Self::Valgrind { .. } => None,
        }
    }
}

/// `folder` is where the logs go, as the program sees it.
pub fn probe_variables(engine: &Engine, probe: Probe, folder: &Path) -> BTreeMap<String, String> {
    if matches!(probe, Probe::Valgrind { .. }) {
        return BTreeMap::new();
    }
    let log = folder.join(LOG);
    let mut variables = BTreeMap::new();
    // Without the trace library, the sanitizer must take the signals and name the lines itself.
    let mut by_itself = 1;
    if let Some(library) = engine.trace_library() {
        by_itself = 0;
        variables.insert("LD_PRELOAD".into(), format!("{}:libgcc_s.so.1", library.display()));
        // Each thread's log has a dot and a number after this.
        variables.insert("GRADER_TRACE".into(), log.display().to_string());
    }
    // Fresh memory is left as the C library leaves it. The store of returned frames is small because,
    // once it is full, every call searches all of it: a runaway recursion would run out of time.
    // The price is that a returned local goes unnoticed beneath 64 KiB of frames of its size.
    let options = format!(
        "log_path='{}':symbolize={by_itself}:print_summary=0:print_legend=0:print_stacktrace=1:\
         halt_on_error=0:detect_leaks=0:detect_odr_violation=0:verify_asan_link_order=0:\
         handle_segv={by_itself}:handle_sigbus={by_itself}:handle_sigfpe={by_itself}:handle_abort={by_itself}:\
         use_sigaltstack={by_itself}:max_malloc_fill_size=0:allocator_may_return_null=1:\
         quarantine_size_mb=64:detect_stack_use_after_return=1:max_uar_stack_size_log=16:\
         abort_on_error=0",
        log.display()
    );
    variables.extend(["ASAN_OPTIONS", "UBSAN_OPTIONS"].map(|name| (name.into(), options.clone())));
    variables.insert("PYTHONFAULTHANDLER".into(), "1".into());
    variables
}

/// The oldest process's first.
pub(super) fn read_logs(folder: &Path, seen: &Observation) -> String {
    let mut log = Vec::new();
    // With gcc, the sanitizer for undefined behaviour writes to stderr whatever it is told.
    for stream in [&seen.stderr, &seen.stdout] {
        if let Some(at) = memchr::memmem::find(stream, b": runtime error: ") {
            log.extend(stream[at..].iter().take(LONGEST_LOG as usize));
        }
    }
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut names: Vec<_> =
        names.filter(|name| name.to_string_lossy().starts_with(LOG)).take(MOST_LOGS).collect();
    names.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    for path in names.iter().filter_map(|name| file_within(folder, &folder.join(name))) {
        log.push(b'\n');
        // What cannot be read explains nothing, which is allowed.
        log.extend(files::head(&path, LONGEST_LOG).unwrap_or_default());
    }
    String::from_utf8_lossy(&log).into()
}
