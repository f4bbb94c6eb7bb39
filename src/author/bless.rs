//! Regenerates expectations from the reference.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::ThreadPool;
use rayon::prelude::*;

use super::case_text::exit_text;
use super::expectations::{Refreshed, label, observe_freely, refresh};
use super::rewrite::rewrite;
use super::{AuthorError, Changes, program_of};
use crate::exec::check_commands;
use crate::judge::diff;
use crate::judge::excerpt::tail;
use crate::model::{
    Case, CaseResult, Content, DiffLine, Finding, Fixture, Observation, Rule, Slot, Trial, Verdict,
};
use crate::runner::{Grader, Submission, grader_error};

/// What blessing would do. With any refusal, it does nothing.
pub struct Proposal {
    pub updates: Vec<Update>,
    pub refusals: Vec<CaseResult>,
    pub changes: Changes,
}

pub struct Update {
    pub case_id: String,
    /// Which expectation: "stdout", "step 2".
    pub label: String,
    pub diff: Vec<DiffLine>,
}

pub fn propose(
    grader: &Grader,
    pool: &ThreadPool,
    reference: &Submission,
    cases: &[&Case],
) -> Result<Proposal, AuthorError> {
    let runnable: Vec<(&Case, &Trial)> =
        cases.iter().filter_map(|&case| Some((case, case.trial()?))).collect();
    let outcomes: Vec<_> = pool.install(|| {
        runnable
            .par_iter()
            .map(|&(case, trial)| bless_case(grader, reference, case, trial))
            .collect()
    });
    let mut proposal =
        Proposal { updates: Vec::new(), refusals: Vec::new(), changes: Changes::default() };
    let mut changed = Vec::new();
    for (&(case, trial), outcome) in runnable.iter().zip(&outcomes) {
        match outcome {
            Err(finding) => proposal.refusals.push(CaseResult {
                hint: String::new(),
                max_score: case.points,
                ..CaseResult::new(case, &case.id, (**finding).clone())
            }),
            Ok(Some(fresh)) if fresh.has_changes() => {
                proposal.updates.extend(updates(case, trial, fresh));
                changed.push((case, fresh));
            }
            Ok(_) => {}
        }
    }
    let Some(folder) = grader.suite.folder.as_ref().filter(|_| proposal.refusals.is_empty()) else {
        return Ok(proposal);
    };
    for (path, bytes) in side_files(grader, &changed)? {
        proposal.changes.set(folder.join(path), bytes.into());
    }
    changed.retain(|(case, _)| !case.origin.is_shared);
    for in_file in changed.chunk_by(|(one, _), (next, _)| one.origin.file == next.origin.file) {
        let path = folder.join(&in_file[0].0.origin.file);
        proposal
            .changes
            .edit_toml(&path, |changes, text| rewrite(changes, &path, text, in_file))?;
    }
    Ok(proposal)
}

/// `None` for a case that is left alone, and that the reference passes.
fn bless_case(
    grader: &Grader,
    reference: &Submission,
    case: &Case,
    trial: &Trial,
) -> Result<Option<Refreshed>, Box<Finding>> {
    let refuse = |finding: Finding, why: &str| Box::new(finding.noting([why.into()]));
    let program = program_of(reference)
        .map_err(|error| grader_error(crate::exec::Fault(error.to_string())))?;
    let mut trial = trial.clone();
    trial.invocation.memory_check = false;
    let trial = &trial;
    let is_blank = !case.origin.has_expectation;
    let judge = |trial: &Trial, seen: &Observation| {
        Some(grader.judge(trial, seen, &reference.command))
            .filter(|found| found.verdict != Verdict::Pass)
    };
    if case.pinned || trial.referee().is_some() {
        if is_blank
            || trial.gaps().next().is_some()
            || trial.results().is_some_and(|results| results.tests.is_empty())
        {
            let finding = Finding::new(
                Verdict::WrongOutput,
                "The case has a gap, but bless leaves it alone.",
            );
            return Err(refuse(
                finding,
                "It is pinned or has a referee. Write its expectation yourself.",
            ));
        }
        for run in 0..trial.runs {
            if let Some(finding) = judge(
                trial,
                &grader
                    .observe(program, trial, trial.seed_for(&case.id, run))
                    .map_err(grader_error)?,
            ) {
                return Err(refuse(
                    finding,
                    "The case is pinned or has a referee, so the reference must pass it as it \
                     stands.",
                ));
            }
        }
        return Ok(None);
    }
    let run = |seed| {
        observe_freely(grader, program, trial, seed).map_err(|fault| Box::new(grader_error(fault)))
    };
    let first = run(trial.seed_for(&case.id, 0))?;
    let mut fresh = refresh(trial, is_blank, &first);
    check_commands(&trial.invocation, &first).map_err(grader_error)?;
    if fresh.tests.as_ref().is_some_and(Vec::is_empty) {
        let finding = Finding::new(Verdict::WrongOutput, "The reference's run reported no tests.");
        let said = [("stdout", &first.stdout), ("stderr", &first.stderr)]
            .map(|(name, text)| tail(name, text, 10));
        return Err(refuse(
            finding.showing(said.into_iter().flatten()),
            "Check the command, and where `results` looks.",
        ));
    } else if case.origin.is_shared
        && let Some(what) = unshareable(trial, &fresh)
    {
        let finding = Finding::new(
            Verdict::WrongOutput,
            format!(
                "The reference's {what} is not what the case says, and with `each` that is said for every file."
            ),
        );
        return Err(refuse(
            finding,
            "Keep texts in files such as \"{base}.out\". For codes, use a list, or another case for these files.",
        ));
    }
    if let Some(finding) = judge(&fresh.trial, &first) {
        return Err(refuse(
            finding,
            "Bless rewrites exact texts and codes only. Mend the reference or the case.",
        ));
    }
    // Output that follows the reference's chance is no fair thing to expect, unless the case fixes the seed.
    if let Some(finding) =
        judge(&fresh.trial, &run(trial.seed.unwrap_or(trial.seed_for(&case.id, 1)))?)
    {
        return Err(refuse(
            finding,
            "Two runs of the reference differ. Use a pattern or a referee for what varies.",
        ));
    }
    if let Some((slot, _)) =
        fresh.texts.iter().find(|(_, text)| grader.sandbox.names_own_folders(text))
    {
        let finding = Finding::new(
            Verdict::WrongOutput,
            format!("The reference prints its working folder's path in {}.", label(slot)),
        );
        return Err(refuse(
            finding,
            "That path differs between machines. Use a pattern for it; for a usage line, write ./NAME yourself.",
        ));
    }
    // A missing file reads as empty, and must be made even if that is what it should hold.
    for (slot, matcher) in fresh.trial.texts() {
        if let (Rule::File { path, .. }, Some(folder)) = (&matcher.rule, &grader.suite.folder)
            && !folder.join(path).exists()
        {
            fresh.texts.push((slot.clone(), Vec::new()));
        }
    }
    Ok(Some(fresh))
}

/// What would have to change in the case's own table.
fn unshareable(trial: &Trial, fresh: &Refreshed) -> Option<String> {
    let is_inline = |slot: &Slot| {
        !trial.matcher(slot).is_some_and(|matcher| matches!(matcher.rule, Rule::File { .. }))
    };
    let text = fresh.texts.iter().find(|(slot, _)| is_inline(slot)).map(|(slot, _)| label(slot));
    let exit = fresh.exit.as_ref().map(|exit| format!("exit, {},", exit_text(exit)));
    text.or(exit).or(fresh.tests.as_ref().map(|_| "list of tests".into()))
}

fn updates(case: &Case, old: &Trial, fresh: &Refreshed) -> Vec<Update> {
    let update = |name: String, before: &[u8], after: &[u8]| Update {
        case_id: case.id.clone(),
        label: name,
        diff: diff(before, after),
    };
    let texts = fresh.texts.iter().map(|(slot, text)| {
        update(
            label(slot),
            old.matcher(slot).and_then(|matcher| matcher.whole_text()).unwrap_or_default(),
            text,
        )
    });
    let exit = fresh.exit.iter().map(|exit| {
        update("exit".into(), exit_text(&old.exit()).as_bytes(), exit_text(exit).as_bytes())
    });
    let tests = fresh
        .tests
        .iter()
        .map(|tests| update("tests".into(), b"", (tests.join("\n") + "\n").as_bytes()));
    texts.chain(exit).chain(tests).collect()
}

/// The new contents of the side files that cases already name, if no other use of them would break.
fn side_files<'a>(
    grader: &Grader<'a>,
    changed: &[(&'a Case, &'a Refreshed)],
) -> Result<HashMap<&'a str, &'a [u8]>, AuthorError> {
    let file_of = |slot: &Slot, trial: &'a Trial| match &trial.matcher(slot)?.rule {
        Rule::File { path, bytes } => Some((path.as_str(), bytes)),
        _ => None,
    };
    let mut wishes = Vec::new();
    for (case, fresh) in changed {
        wishes.extend(fresh.texts.iter().filter_map(|(slot, text)| {
            Some((file_of(slot, case.trial()?)?, (&*case.id, label(slot)), &**text))
        }));
    }
    let written: HashMap<&str, &[u8]> =
        wishes.iter().map(|&((path, _), _, text)| (path, text)).collect();
    let by_address: HashMap<_, _> = wishes
        .iter()
        .filter(|((_, old), ..)| !old.is_empty())
        .map(|&((path, old), ..)| (Arc::as_ptr(old), path))
        .collect();
    let by_slot: HashMap<_, _> = wishes.into_iter().map(|(_, slot, text)| (slot, text)).collect();
    for (case, trial) in grader.suite.cases.iter().filter_map(|case| Some((case, case.trial()?))) {
        let as_input = trial
            .invocation
            .files
            .values()
            .filter_map(Fixture::content)
            .chain(&trial.invocation.stdin)
            .find_map(|content| match content {
                Content::Bytes { bytes, .. } => by_address.get(&Arc::as_ptr(bytes)).copied(),
                Content::Parts(_) => None,
            });
        let disagrees = |(slot, _)| {
            let (path, _) = file_of(slot, trial)?;
            (by_slot.get(&(&*case.id, label(slot))) != Some(written.get(path)?)).then_some(path)
        };
        if let Some(path) = as_input.or_else(|| trial.texts().find_map(disagrees)) {
            let reason = format!(
                "{path} must change, but {} needs it to hold something else; give each case its \
                 own file",
                case.id
            );
            return Err(AuthorError::Unusable(reason));
        }
    }
    Ok(written)
}
