//! Builds a target, and ends with the one program that is graded.

use std::fs;
use std::path::Path;

use super::contest::{Contender, settle};
use super::host_blame::undisturbed;
use super::project::build_finding;
use super::{Grader, Submission};
use crate::build::{self, BuildFailure, BuildNotes, Candidate};
use crate::exec::Target;
use crate::files::{CopyError, Products, copy};
use crate::model::visible::escape;
use crate::model::{Verdict, some_of};

/// `keep` gets a copy of the sources as the build left them.
pub fn prepare(grader: &Grader, target: &Target, keep: Option<&Path>) -> Submission {
    let mut chosen = choose(grader, contenders(grader, target));
    // The copy is for staff to look at, and must not cost the student anything.
    if let Some((place, built)) = keep.zip(chosen.copy.take())
        && let Err(error) = fs::create_dir_all(place)
            .map_err(CopyError::Io)
            .and_then(|()| copy(built.path(), place, &[], Products::Keep))
    {
        let remark = escape(format!("The kept copy is incomplete: {error}"));
        chosen.notes.push(remark.clone());
        chosen.choices.push(remark);
    }
    chosen
}

/// For staff's own solution. It may be about to say what the cases expect, so they cannot choose.
pub fn prepare_solution(grader: &Grader, target: &Target) -> Result<Submission, String> {
    let mut leaders = contenders(grader, target);
    leaders.retain(|one| one.leads);
    match leaders.iter().find(|other| other.name != leaders[0].name) {
        Some(other) => Err(escape(format!("{} or {}", leaders[0].name, other.name))),
        None => Ok(choose(grader, leaders)),
    }
}

fn choose(grader: &Grader, mut contenders: Vec<Contender>) -> Submission {
    if let [only] = &mut contenders[..]
        && let Some(submission) = only.submission.take()
    {
        return submission;
    }
    settle(grader, contenders)
}

fn contenders(grader: &Grader, target: &Target) -> Vec<Contender> {
    let build = || {
        let candidates = build::prepare(&grader.sandbox, grader.suite, target);
        candidates.into_iter().map(|one| contender(grader, target, one)).collect::<Vec<_>>()
    };
    let verdict = |all: &Vec<Contender>| {
        let failures = all.iter().filter_map(|one| one.submission.as_ref()?.program.as_ref().err());
        failures.map(|failure| failure.verdict).min().unwrap_or(Verdict::Pass)
    };
    undisturbed(build, verdict)
        .unwrap_or_else(|fault| vec![contender(grader, target, Candidate::only(Err(fault.into())))])
}

fn contender(grader: &Grader, target: &Target, candidate: Candidate) -> Contender {
    /// Of the sources that were left out.
    const MOST_NAMED: usize = 200;
    let Candidate { name, leads, program, said, copy, .. } = candidate;
    if matches!(program, Err(BuildFailure::Untried)) {
        return Contender { name, leads, submission: None };
    }
    let is_folder =
        matches!(target, Target::Path(path) | Target::Uploads(path, _) if path.is_dir());
    let file = match target {
        Target::Path(path) if !is_folder => {
            path.file_name().unwrap_or_default().to_string_lossy().into_owned()
        }
        _ => grader.suite.binary.clone().unwrap_or_else(|| "program".into()),
    };
    let BuildNotes { mut notes, left_out, fallback, usual_failure } = said;
    if !left_out.is_empty() {
        let names = some_of(left_out.into_iter(), MOST_NAMED);
        notes
            .push(format!("These sources are no part of the program, and were left out: {names}."));
    }
    let mut notes: Vec<String> = notes.iter().map(escape).collect();
    if let Some(failure) = usual_failure {
        notes.push(format!(
            "The usual build did not work. {}",
            build_finding(grader, failure).message
        ));
    }
    let program = program.map_err(|failure| build_finding(grader, failure));
    let submission = Submission {
        command: grader.command_for(&format!("./{file}")),
        folder: if is_folder { Some(".".into()) } else { None },
        notes,
        fallback: fallback.and_then(|index| grader.fallback(index)),
        copy,
        ..Submission::unbuilt(program, is_folder && grader.suite.build.is_some())
    };
    Contender { name, leads, submission: Some(submission) }
}
