//! Regenerates expectations from the reference.

mod one_case;
mod rewrite;
mod side_files;

use rayon::ThreadPool;
use rayon::prelude::*;

use super::AuthorError;
use super::expectations::Refreshed;
use crate::case_text::{self, Changes, label};
use crate::judge::diff;
use crate::model::{Case, CaseResult, DiffLine, Trial};
use crate::runner::{Grader, Submission};
use rewrite::rewrite;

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
            .map(|&(case, trial)| one_case::bless(grader, reference, case, trial))
            .collect()
    });
    let mut proposal =
        Proposal { updates: Vec::new(), refusals: Vec::new(), changes: Changes::default() };
    let mut changed = Vec::new();
    for (&(case, trial), outcome) in runnable.iter().zip(&outcomes) {
        match outcome {
            Err(finding) => proposal.refusals.push(CaseResult {
                hint: String::new(),
                public_hint: String::new(),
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
    if !proposal.refusals.is_empty() {
        return Ok(proposal);
    }
    let Some(folder) = &grader.suite.folder else { return Ok(proposal) };
    for (path, bytes) in side_files::new_contents(grader.suite, &changed)? {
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
        let [before, after] = [&old.exit(), exit].map(|exit| case_text::exit(exit).to_string());
        update("exit".into(), before.as_bytes(), after.as_bytes())
    });
    let tests = fresh
        .tests
        .iter()
        .map(|tests| update("tests".into(), b"", (tests.join("\n") + "\n").as_bytes()));
    let ending = fresh.ending.iter().map(case_text::call_ending).map(|(key, after)| {
        let before = old.call_ending().map(case_text::call_ending).unwrap_or_default().1;
        update(key.into(), before.as_bytes(), after.as_bytes())
    });
    ending.chain(texts).chain(exit).chain(tests).collect()
}
