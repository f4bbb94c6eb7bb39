//! Runs work in parallel, and hands the results over in order.

use std::collections::{BTreeMap, HashSet};
use std::sync::mpsc;

use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::scope::skip;
use super::{Agenda, Grader, Submission, grade_case};
use crate::model::visible::escape;
use crate::model::{Case, Event, Fault, Report, Verdict, some_of};
use crate::score::{self, Scheme};
use crate::sys::own;

pub fn pool(jobs: usize) -> Result<ThreadPool, Fault> {
    let builder =
        ThreadPoolBuilder::new().num_threads(jobs).start_handler(|_| own::sharpen_timers());
    builder.build().map_err(|error| {
        Fault(format!("The grader could not start {jobs} threads: {error}. Lower --jobs."))
    })
}

/// Adds each case's results to `report`. They get their points when all are there.
pub fn grade(
    grader: &Grader,
    pool: &ThreadPool,
    submission: &Submission,
    cases: &[&Case],
    report: &mut Report,
    mut tell: impl FnMut(Event),
) {
    report.fallback.clone_from(&submission.fallback);
    let mut agenda = Agenda::new(grader.suite, cases, vec![None; cases.len()]);
    let mut reported = 0;
    while let wave = agenda.next_wave()
        && !wave.is_empty()
    {
        let (sender, graded) = mpsc::channel();
        pool.in_place_scope(|scope| {
            // A bridge deals the cases out one by one, so results arrive nearly in order.
            scope.spawn(|_| {
                wave.into_iter().par_bridge().for_each_with(sender, |sender, (place, blocker)| {
                    let _ =
                        sender.send((place, grade_case(grader, submission, cases[place], blocker)));
                });
            });
            for (place, results) in graded {
                tell(Event::Progress);
                agenda.results[place] = Some(results);
                while let Some(Some(results)) = agenda.results.get(reported) {
                    results.iter().for_each(|result| report.add(result.clone()));
                    reported += 1;
                    tell(Event::Graded(report));
                }
            }
        });
    }
    let beyond = skipped_for_the_host(grader, submission, cases, &agenda);
    let left_out: HashSet<&str> = beyond.values().flatten().copied().collect();
    let applies = |case: &Case| {
        skip(grader.suite, case, submission.is_project).is_none() && !left_out.contains(&*case.id)
    };
    Scheme::new(grader.suite, cases, &applies).award(&mut report.cases);
    for (reason, ids) in beyond {
        let ids = some_of(ids.into_iter().map(escape), 3);
        report
            .notes
            .push(format!("Skipped on this machine, and not in the score: {ids}. {reason}"));
    }
    report.review = report.review_of_cases();
    score::conclude(report);
}

/// By the reason, the ids of the cases that apply, and that this host could not judge.
fn skipped_for_the_host<'a>(
    grader: &Grader,
    submission: &Submission,
    cases: &[&'a Case],
    agenda: &'a Agenda,
) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut found: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (case, results) in cases.iter().zip(&agenda.results) {
        if let Some([result, ..]) = results.as_deref()
            && result.verdict == Verdict::Skipped
            && skip(grader.suite, case, submission.is_project).is_none()
        {
            found.entry(&result.message).or_default().push(&case.id);
        }
    }
    found
}

/// The results alone, for callers that show no progress.
pub fn grade_quietly(
    grader: &Grader,
    pool: &ThreadPool,
    submission: &Submission,
    cases: &[&Case],
) -> Report {
    let mut report = grader.report("", "", cases);
    report.notes.clone_from(&submission.notes);
    grade(grader, pool, submission, cases, &mut report, |_| {});
    report
}
