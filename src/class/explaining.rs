//! Adds explanations to a class whose marks are published. Nothing here can move a mark, and each
//! student's are saved as they are found, so it may be stopped at any time.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc;

use rayon::ThreadPool;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::class_suite::ClassSuite;
use super::draft::Template;
use super::publishing::{CLASS_PAGE, Graded};
use super::shelf::{Shelf, Unexplained};
use super::store::Store;
use super::summary::renew_mistakes;
use crate::model::{CommandError, Report, Verdict};
use crate::report::html::overview;
use crate::report::html::staff::Seat;
use crate::runner;
use crate::submission::prepare;

/// `tell` hears of each submission that is done.
pub fn explain_class(
    graded: &mut Graded,
    (setting, shelf): (&ClassSuite, &Shelf),
    store: &Store,
    pool: &ThreadPool,
    tell: &dyn Fn(),
) -> Result<(), CommandError> {
    let template = Template::new(setting, &graded.manifest);
    let seats: HashMap<&String, Seat> =
        Seat::all(&graded.class).map(|seat| (&seat.row.student.id, seat)).collect();
    let explain_one = |work: &Unexplained| {
        let Some(explained) = explain(&template, shelf, store, work)? else { return Ok(()) };
        for id in &work.students {
            let Some(mut report) = store.result(id)? else { continue };
            take_explanations(&mut report, &explained);
            store.save_result(id, &report)?;
            store.save_staff_page(&seats[id])?;
        }
        Ok::<_, CommandError>(())
    };
    let (sender, outcomes) = mpsc::channel();
    let outcomes: Vec<_> = pool.in_place_scope(|scope| {
        scope.spawn(|_| {
            let all = graded.unexplained.iter().par_bridge();
            all.for_each_with(sender, |sender, work| drop(sender.send(explain_one(work))));
        });
        outcomes.into_iter().inspect(|_| tell()).collect()
    });
    renew_mistakes(&mut graded.class, store)?;
    store.write(CLASS_PAGE, overview::render(&graded.class).as_bytes())?;
    outcomes.into_iter().collect()
}

/// `None` if it is left to a later run.
fn explain(
    template: &Template,
    shelf: &Shelf,
    store: &Store,
    Unexplained { folder, version, files, .. }: &Unexplained,
) -> Result<Option<Report>, CommandError> {
    let Some(mut attempt) = store.attempt(folder, version)? else { return Ok(None) };
    let prepared = shelf
        .take((folder, version), &mut attempt.report)
        .unwrap_or_else(|| prepare(files, template.grader, None));
    if prepared.submission.program.as_ref().is_err_and(|it| it.verdict == Verdict::GraderError) {
        return Ok(None);
    }
    let (Template { grader, cases, .. }, ids) = (template, template.to_explain(&attempt));
    runner::regain_leads(grader, &prepared.submission, cases, &mut attempt.report, &ids);
    runner::explain(grader, &prepared.submission, cases, &mut attempt.report);
    template.visible.note_cases_of(&mut attempt.report);
    // The lines would be those of other work than was graded.
    if !template.is_result_of(&attempt.report, files) {
        return Ok(None);
    }
    let done: HashSet<String> = ids.into_iter().collect();
    attempt.unexplained.retain(|id| !done.contains(id));
    store.save_attempt((folder, version), &attempt, None)?;
    Ok(Some(attempt.report))
}

fn take_explanations(report: &mut Report, explained: &Report) {
    report.asides.clone_from(&explained.asides);
    for (case, found) in report.cases.iter_mut().zip(&explained.cases) {
        if case.id == found.id && found.evidence.has_run {
            case.evidence.clone_from(&found.evidence);
        }
    }
}
