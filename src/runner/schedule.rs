//! Runs work in parallel, and hands the results over in order.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use parking_lot::Mutex;
use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::scope::skip;
use super::{Agenda, Assignment, Grader, Submission, grade_case};
use crate::model::visible::escape;
use crate::model::{Case, Event, Fault, Report, Verdict, some_of};
use crate::score::{self, Scheme};
use crate::sys::own;

/// Waking for each result would take a fortieth of a short case.
const NEWS_INTERVAL: Duration = Duration::from_millis(20);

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
    tell: impl FnMut(Event),
) {
    grade_ending_at(grader, pool, submission, (cases, &|_| true), report, tell);
}

fn grade_ending_at(
    grader: &Grader,
    pool: &ThreadPool,
    submission: &Submission,
    (cases, ends_a_group): (&[&Case], &(dyn Fn(Verdict) -> bool + Sync)),
    report: &mut Report,
    mut tell: impl FnMut(Event),
) {
    report.fallback.clone_from(&submission.fallback);
    let mut agenda = Agenda::new(grader.suite, cases, vec![None; cases.len()]);
    agenda.ends_a_group = ends_a_group;
    let mut reported = 0;
    while let wave = agenda.next_wave()
        && !wave.is_empty()
    {
        let (agenda, done) = (Mutex::new(&mut agenda), AtomicUsize::new(0));
        let grade_one = |(place, blocker): Assignment| {
            let blocker = blocker.or_else(|| agenda.lock().loss(place));
            let results = grade_case(grader, submission, cases[place], blocker);
            agenda.lock().record(place, results);
            done.fetch_add(1, Relaxed);
        };
        let (at_work, end_of_work) = mpsc::channel::<()>();
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                // A bridge deals the cases out one by one, so results arrive nearly in order.
                wave.into_iter().par_bridge().for_each(grade_one);
                drop(at_work);
            });
            let settled = |place| agenda.lock().settle(place).map(<[_]>::to_vec);
            let mut is_over = false;
            while !is_over {
                is_over = end_of_work.recv_timeout(NEWS_INTERVAL) != Err(RecvTimeoutError::Timeout);
                (0..done.swap(0, Relaxed)).for_each(|_| tell(Event::Progress));
                while reported < cases.len()
                    && let Some(results) = settled(reported)
                {
                    results.into_iter().for_each(|result| report.add(result));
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

/// The results alone, for callers that show no progress. Even a group that is lost runs to its end.
pub fn grade_quietly(
    grader: &Grader,
    pool: &ThreadPool,
    submission: &Submission,
    cases: &[&Case],
) -> Report {
    grade_until(grader, pool, submission, cases, &|_| false)
}

/// The same, but an all-or-nothing group stops at its first failure of these verdicts.
pub fn grade_until(
    grader: &Grader,
    pool: &ThreadPool,
    submission: &Submission,
    cases: &[&Case],
    ends_a_group: &(dyn Fn(Verdict) -> bool + Sync),
) -> Report {
    let mut report = grader.report("", "", cases);
    report.notes.clone_from(&submission.notes);
    grade_ending_at(grader, pool, submission, (cases, ends_a_group), &mut report, |_| {});
    report
}
