//! Notes on a failure, from what the grader knows of the program and its files.

use std::collections::BTreeSet;

use crate::exec::Program;
use crate::files::{file_within, listing, would_replace};
use crate::model::visible::escape;
use crate::model::{
    CallOutcome, CommandLine, End, Finding, Invocation, Language, Observation, Verdict, shell,
    size, thousands,
};

/// Adds to a failure what may lie behind it, and to a pass its count of instructions.
pub fn annotate(
    mut finding: Finding,
    program: &Program,
    given: &Invocation,
    seen: &Observation,
) -> Finding {
    if !finding.verdict.is_failure() {
        if let Some((used, limit)) = seen.instructions.zip(given.limits.instructions) {
            finding.message =
                format!("{} instructions; the limit is {}.", thousands(used), thousands(limit));
            finding.evidence.instructions = Some(used);
        }
        return finding;
    }
    finding.evidence.programs = programs_of(program, given);
    let (stack, notes) = (given.limits.stack_size(), &mut finding.evidence.notes);
    // In a command, the memory may have been a compiler's.
    if finding.verdict == Verdict::Crash && given.run.is_none() && seen.peak_memory >= stack {
        notes.push(format!(
            "It had used as much memory as its whole stack of {}, so recursion that never ends is a likely cause.",
            size(stack)
        ));
    }
    notes.extend(about_data(program, given, seen));
    let is_python = Language::of_file(&program.file) == Some(Language::Python);
    let did_nothing =
        seen.end == End::Exited(0) && seen.stdout.is_empty() && seen.exchanges.is_empty();
    if is_python
        && did_nothing
        && given.call.is_none()
        && given.run.is_none()
        && !finding.evidence.diff.is_empty()
    {
        let note = "The program printed nothing at all. If its work is in a function, check that \
                    the function is called, as with `main()`.";
        notes.push(note.into());
    }
    if program.habits.has_windows_line_ends {
        let note = "The script has Windows line ends (CRLF), and a shell takes each CR for part of \
                    a command. Save it with Unix line ends (LF).";
        notes.push(note.into());
    }
    finding
}

/// The student's files that the case's command names. If it names none, the command stands for them.
fn programs_of(program: &Program, given: &Invocation) -> String {
    let Some(command) = given.run.as_ref().map(CommandLine::text) else { return String::new() };
    let is_own = |name: &&str| {
        let path = name.trim_start_matches("./");
        match program.sources() {
            _ if given.files.contains_key(path) => false,
            Some((top, project)) => file_within(top, &project.join(path)).is_some(),
            None => program.names.iter().any(|own| own == path),
        }
    };
    let own = BTreeSet::from_iter(shell::names(&command).filter(is_own));
    escape(if own.is_empty() { command.clone() } else { Vec::from_iter(own).join(" ") })
}

/// The student's own files that the case has replaced or hidden.
fn about_data(program: &Program, given: &Invocation, seen: &Observation) -> Vec<String> {
    let mut replaced = match (program.sources(), &program.home) {
        (Some((_, project)), _) if given.starts_in_project() => {
            would_replace(project, &given.files)
        }
        (_, Some(_)) => {
            let mut all = would_replace(&program.file.with_file_name(""), &given.files);
            all.retain(|name| given.is_data(name));
            all
        }
        _ => Vec::new(),
    };
    replaced.retain(|name| seen.call.as_ref().is_none_or(|call| call.may_depend_on(name)));
    let mut notes = Vec::new();
    if !replaced.is_empty() {
        notes.push(format!(
            "This case uses its own {}, in place of yours.",
            escape(listing(&replaced))
        ));
    }
    let said = match seen.call_outcome() {
        Some(CallOutcome::Raised(raised)) => raised.message.as_bytes(),
        _ => &seen.stderr,
    };
    for name in program.home.iter().flat_map(|home| &home.old_data) {
        if !given.files.contains_key(name) && memchr::memmem::find(said, name.as_bytes()).is_some()
        {
            notes
                .push(format!("This case runs without {}, so your copy was hidden.", escape(name)));
        }
    }
    notes
}
