//! Runs one shell command in a copy of a project, confined as a build.

use std::path::{Path, PathBuf};

use crate::exec::{Flavour, SHELL, Sandbox, run_to_end, shortfall, toolchain, use_stand_ins};
use crate::model::{Build, End, Fault, shell};
use crate::sys::{Audience, Command, Input, Project, Role, host};

/// Tools that any build may call, and so is given wherever the caller has them. Their absence is
/// the machine's fault, not the student's.
const BUILD_TOOLS: &[&str] = &[
    "make", "cc", "gcc", "c++", "g++", "clang", "clang++", "as", "ld", "ar", "ranlib", "nasm",
    "cmake", "rustc", "cargo", "javac", "java", "nm", "go", "ghc", "gfortran",
];

/// A shell command that was run in a project.
#[derive(Clone, Debug)]
pub struct CommandRun {
    pub command: String,
    pub end: End,
    /// Stdout and stderr together.
    pub log: Vec<u8>,
    /// The submission as it was before any build.
    pub handed_in: PathBuf,
}

pub fn run_build_command(
    sandbox: &Sandbox,
    build: &Build,
    command: &str,
    [handed_in, root, project]: [&Path; 3],
    flavour: Option<Flavour>,
) -> Result<CommandRun, Fault> {
    let first_word = command.split_whitespace().next().unwrap_or_default();
    let mut tools = Vec::new();
    if BUILD_TOOLS.contains(&first_word) {
        tools.push(toolchain::find(first_word, project)?);
    }
    let words = shell::words(command).filter(|word| !word.contains('/'));
    tools.extend(words.chain(BUILD_TOOLS.iter().copied()).filter_map(host::find_tool));
    let folders = tools.iter().flat_map(|tool| toolchain::folders_of(tool));
    let policy = sandbox.policy(folders.collect(), &tools);
    let fault = || Fault::while_trying("run the build");
    let mut lease = sandbox.engine().lease(Role::Program, Audience::Student).map_err(fault())?;
    let start_in = sandbox.engine().seen_as(project);
    let mut variables = build.env.clone();
    if let Some(flavour) = flavour {
        variables.extend(use_stand_ins(sandbox.engine(), flavour, &mut tools)?);
    }
    if host::is_root() && !sandbox.engine().guards().private_machine {
        // Root's tar would give each file back to whoever packed it, which no build may.
        variables.entry("TAR_OPTIONS".into()).or_insert("--no-same-owner".into());
    }
    let launch = Command {
        executable: Path::new(SHELL),
        argv: &["sh".into(), "-c".into(), format!("exec 2>&1; {command}").into()],
        env: &sandbox.environment([lease.folder_inside(), &start_in], &tools, &variables),
        start_in: &start_in,
        // The whole copy is writable, as a nested project may build a library beside itself.
        project: Some(Project { folder: root, is_writable: true }),
        chance: None,
        has_files: false,
        obeys_modes: false,
        input: Input::Fixed(b""),
        limits: build.limits,
        policy: Some(&policy),
    };
    let ran = run_to_end(&mut lease, &launch).map_err(fault())?;
    let (end, log) =
        (ran.end, sandbox.shorten_paths(&[ran.stdout, ran.stderr].concat()).into_owned());
    if end != End::Exited(0) {
        sandbox.check_disk()?;
        check_tools(&log, command)?;
        if let Some(need) = ran.denied {
            return Err(Fault(shortfall::denial("The build", need)));
        }
    }
    Ok(CommandRun { command: command.into(), end, log, handed_in: handed_in.into() })
}

/// Fails if the log says that a compiler, or a program that the suite's own command names, is missing.
fn check_tools(log: &[u8], command: &str) -> Result<(), Fault> {
    if let Some(complaint) = host::stand_in_s_complaint(log) {
        return Err(Fault(complaint));
    }
    let log = String::from_utf8_lossy(log);
    let complaints = [
        ": not found",
        ": No such file or directory",
        ": command not found",
        ": Command not found",
        ": Permission denied",
    ];
    for line in log.lines() {
        let Some(subject) = complaints.iter().find_map(|ending| line.strip_suffix(ending)) else {
            continue;
        };
        let Some((speaker, tool)) = subject.rsplit_once(": ") else { continue };
        let unversioned = tool
            .rsplit('/')
            .next()
            .unwrap_or(tool)
            .trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
        let is_named_by_suite = speaker.starts_with("sh: ")
            && !tool.contains('/')
            && shell::words(command).any(|word| word == tool);
        if (speaker.contains("sh: ") || speaker.starts_with("make"))
            && BUILD_TOOLS.contains(&unversioned)
            || is_named_by_suite
        {
            return Err(Fault(format!(
                "The build needs {tool:?}, which was not found on this machine, or not where programs \
                 may go. Install it and grade again."
            )));
        }
    }
    Ok(())
}
