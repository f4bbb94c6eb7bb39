//! The tools that staff's commands call, and whose fault it is when one is missing.

use std::path::{Path, PathBuf};

use super::program::Program;
use crate::model::{CommandLine, End, Fault, Invocation, Observation, Signal, shell};
use crate::sys::{Engine, Policy, files, host};

pub const SHELL: &str = "/bin/sh";

impl CommandLine {
    /// A list is handed to the shell whole, only to have its first word looked up. With
    /// `is_signalled`, the shell outlives a signal, so that the program's answer to it is judged.
    pub(super) fn argv(&self, is_signalled: bool) -> Vec<std::ffi::OsString> {
        let trap = if is_signalled { "trap : INT QUIT TERM HUP USR1 USR2 ALRM ABRT; " } else { "" };
        match self {
            Self::Shell(text) => ["sh", "-c", &format!("{trap}{text}")].map(Into::into).into(),
            Self::Words(words) => ["sh", "-c", "exec \"$@\"", "sh"]
                .into_iter()
                .chain(words.iter().map(String::as_str))
                .map(Into::into)
                .collect(),
        }
    }
}

pub fn builds_with_a_sanitizer(invocation: &Invocation) -> bool {
    let asks = |word: &str| word.starts_with("-fsanitize=") && word.contains("address");
    texts(invocation).iter().any(|text| shell::words(text).any(asks))
}

fn texts(invocation: &Invocation) -> Vec<String> {
    invocation.run.iter().chain(&invocation.setup).map(CommandLine::text).collect()
}

fn is_a_jar(word: &str) -> bool {
    word.starts_with('/') && word.ends_with(".jar")
}

/// What the commands name that lies outside the system's folders: programs, and Java's libraries.
pub fn outside_tools(invocation: &Invocation) -> Vec<PathBuf> {
    let find = |word: &str| match Path::new(word) {
        path if is_a_jar(word) || path.is_absolute() && files::is_runnable(path) => {
            Some(path.to_owned())
        }
        _ if word.contains('/') => None,
        _ => host::find_tool(word),
    };
    let is_outside = |tool: &PathBuf| {
        let is_the_systems =
            |path: &Path| ["/usr", "/bin", "/sbin"].iter().any(|system| path.starts_with(system));
        let is_on_the_path =
            host::SYSTEM_PATH.iter().any(|folder| tool.parent() == Some(folder.as_ref()));
        tool.canonicalize().is_ok_and(|real| !is_on_the_path || !is_the_systems(&real))
    };
    let texts = texts(invocation);
    // A script that a command starts must find the Python of the caller's environment too.
    let python = if texts.is_empty() { None } else { host::find_tool("python3") };
    let python = python.filter(|tool| super::toolchain::is_in_an_environment(tool));
    let named = texts.iter().flat_map(|text| shell::names(text).filter_map(find));
    named.chain(python).filter(is_outside).collect()
}

/// A command that calls the program by its bare name would test the system's of that name.
pub fn check_name(program: &Program, invocation: &Invocation) -> Result<(), Fault> {
    let (name, Some(text)) =
        (&program.name_in_project, invocation.run.as_ref().map(CommandLine::text))
    else {
        return Ok(());
    };
    let is_bare = !name.contains('/')
        && shell::programs(&text).any(|word| word == name)
        && !text.contains(&format!("./{name}"));
    match if is_bare { host::find_tool(name) } else { None } {
        Some(tool) => Err(Fault(format!(
            "The case's command calls {name}, which is both the program and {0}. Write ./{name} for \
             the student's, or {0} for the system's.",
            tool.display()
        ))),
        None => Ok(()),
    }
}

/// The shell would pass over a tool that it cannot read, and start the system's of that name.
pub fn check_reach(
    engine: &Engine,
    policy: &Policy,
    invocation: &Invocation,
    tools: &[PathBuf],
) -> Result<(), Fault> {
    let is_called = |tool: &Path| {
        texts(invocation).iter().any(|text| shell::programs(text).any(|name| tool.ends_with(name)))
    };
    let is_granted = |tool: &PathBuf| policy.read.contains(tool) && !engine.guards().other_user;
    let mut doubtful = tools.iter().filter(|tool| !is_granted(tool) && is_called(tool));
    match doubtful.find(|tool| !engine.lets_read(policy, &files::resolve(tool))) {
        Some(tool) => Err(Fault(format!(
            "The case's command needs {}, which lies where programs may not read. Move it out of \
             the suite's folder, or allow its own folder with --allow.",
            tool.display()
        ))),
        None => Ok(()),
    }
}

/// For a run that has failed: a tool that this machine lacks is no fault of the student's.
pub fn check_commands(invocation: &Invocation, seen: &Observation) -> Result<(), Fault> {
    let texts = texts(invocation);
    if texts.is_empty() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&seen.both_streams()).into_owned();
    for text in &texts {
        let is_missing = |tool: &&str| {
            let is_absent = if tool.contains('/') {
                tool.starts_with('/') && !Path::new(tool).exists()
            } else {
                // One of an environment is found, but not started, if its interpreter has gone.
                host::find_tool(tool).is_none_or(|it| super::toolchain::is_in_an_environment(&it))
            };
            is_absent
                && [": not found", ": command not found", ": No such file"]
                    .iter()
                    .any(|end| said.contains(&format!(": {tool}{end}")))
        };
        let mut called = shell::programs(text);
        let all: Vec<&str> = shell::names(text).collect();
        // A module that is missing from the project, and not from the machine, is the student's.
        let is_a_runner = |name: &&str| {
            ["pytest", "nose2", "coverage", "pylint", "mypy", "flake8", "xmlrunner"].contains(name)
        };
        let mut modules =
            all.windows(2).filter(|pair| pair[0] == "-m").map(|pair| pair[1]).filter(is_a_runner);
        let missing = (called.find(is_missing))
            .or_else(|| modules.find(|name| said.contains(&format!(": No module named {name}\n"))))
            .or_else(|| {
                all.iter()
                    .copied()
                    .find(|word| is_a_jar(word) && !word.contains('*') && !Path::new(word).exists())
            });
        if let Some(tool) = missing {
            return Err(Fault(format!(
                "The case's command needs {tool:?}, which was not found. Install it, put it on the PATH, or allow its folder with --allow; the student's own program is written ./NAME."
            )));
        }
    }
    Ok(())
}

/// A crash in a script that the command started, which only that script's shell has told of.
pub fn told_crash(end: End, stderr: &[u8]) -> Option<Signal> {
    const WORDS: [&str; 5] = [
        "Segmentation fault",
        "Aborted",
        "Floating point exception",
        "Bus error",
        "Illegal instruction",
    ];
    let End::Exited(code @ 129..) = end else { return None };
    let is_told =
        WORDS.iter().any(|words| memchr::memmem::find(stderr, words.as_bytes()).is_some());
    Some(host::signal(code - 128)).filter(|signal| signal.is_a_fault() && is_told)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_needs_both_its_exit_code_and_the_shells_word() {
        for (end, stderr, crash) in [
            (End::Exited(139), "sh: Segmentation fault", Some(Signal::Segmentation)),
            (End::Exited(134), "Aborted (core dumped)", Some(Signal::Abort)),
            (End::Exited(139), "", None),
            (End::Exited(1), "Aborted", None),
            (End::Exited(143), "Aborted", None),
            (End::Waiting, "Segmentation fault", None),
        ] {
            assert_eq!(told_crash(end, stderr.as_bytes()), crash, "{end:?} {stderr}");
        }
    }
}
