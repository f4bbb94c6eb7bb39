//! Runs work in parallel, and hands the results over in order.

use std::collections::BTreeMap;
use std::sync::mpsc;

use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{Grader, Submission};
use crate::exec::Fault;
use crate::model::{Case, CaseResult, Event, Report};
use crate::score;
use crate::sys::host;

pub fn pool(jobs: usize) -> Result<ThreadPool, Fault> {
    let builder =
        ThreadPoolBuilder::new().num_threads(jobs).start_handler(|_| host::sharpen_timers());
    builder.build().map_err(|error| {
        Fault(format!("The grader could not start {jobs} threads: {error}. Lower --jobs."))
    })
}

impl Grader<'_> {
    /// Adds each case's result to `report`.
    pub fn grade(
        &self,
        pool: &ThreadPool,
        submission: &Submission,
        cases: &[&Case],
        report: &mut Report,
        mut tell: impl FnMut(Event),
    ) {
        report.fallback.clone_from(&submission.fallback);
        let (sender, results) = mpsc::channel();
        pool.in_place_scope(|scope| {
            // A bridge deals the cases out one by one, so results arrive nearly in order.
            scope.spawn(|_| {
                cases.iter().enumerate().par_bridge().for_each_with(
                    sender,
                    |sender, (index, case)| {
                        let _ = sender.send((index, self.grade_case(submission, case)));
                    },
                );
            });
            let (mut early, first) = (BTreeMap::new(), report.cases.len());
            for (index, result) in results {
                tell(Event::Progress);
                early.insert(first + index, result);
                while let Some(result) = early.remove(&report.cases.len()) {
                    report.add(result);
                    tell(Event::Graded(report));
                }
            }
        });
        report.review = report.cases.iter().find_map(CaseResult::review);
        score::conclude(report);
    }

    /// The results alone, for callers that show no progress.
    pub fn grade_quietly(
        &self,
        pool: &ThreadPool,
        submission: &Submission,
        cases: &[&Case],
    ) -> Report {
        let mut report = self.report("", "", cases);
        report.notes.clone_from(&submission.notes);
        self.grade(pool, submission, cases, &mut report, |_| {});
        report
    }
}
