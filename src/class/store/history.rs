//! Adds a line to a student's history whenever their mark changes, with the reasons.

use crate::class::entry::fingerprint;
use crate::model::{
    Adjustment, ChangeReason, FileChange, MarkChange, Marks, Points, Record, Report, Review,
    Standing, Status, Timing,
};

/// The present moment, as records write it. Two runs never have the same.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// What a mark rests on, and the marks before it.
#[derive(Default)]
pub struct Grounds {
    pub history: Vec<MarkChange>,
    /// Empty for a student who had no result.
    inputs: Option<Inputs>,
}

struct Inputs {
    /// Digests and versions, if a record was kept.
    record: Option<RecordedInputs>,
    fixes: Vec<FileChange>,
    marks: Marks,
    timing: Option<Timing>,
    adjustments: Vec<Adjustment>,
    review: Option<Review>,
}

struct RecordedInputs {
    files: String,
    suite: String,
    grader: String,
    compilers: Vec<String>,
}

impl Inputs {
    fn of(report: &Report, standing: &Standing) -> Self {
        let recorded = |record: &Record| RecordedInputs {
            files: fingerprint::of_record(&record.files),
            suite: record.suite_digest.clone(),
            grader: record.grader_version.clone(),
            compilers: record.compilers.clone(),
        };
        Self {
            record: standing.record.as_ref().map(recorded),
            fixes: report.fixes.clone(),
            marks: standing.marks.clone(),
            timing: standing.timing.clone(),
            adjustments: standing.adjustments.clone(),
            review: report.review.clone(),
        }
    }

    fn commit(&self) -> Option<&String> {
        Some(&self.timing.as_ref()?.commit.as_ref()?.id)
    }

    fn differences(&self, now: &Self) -> Vec<ChangeReason> {
        let mut reasons = Vec::new();
        let mut note = |differs: bool, reason| {
            if differs {
                reasons.push(reason);
            }
        };
        let is_other_commit = self.commit() != now.commit();
        note(is_other_commit, ChangeReason::OtherCommit);
        if let (Some(old), Some(new)) = (&self.record, &now.record) {
            let (same_files, same_grader) = (old.files == new.files, old.grader == new.grader);
            note(!same_files && !is_other_commit, ChangeReason::NewSubmission);
            // The suite's digest covers the grader's version too.
            note(same_grader && old.suite != new.suite, ChangeReason::ChangedSuite);
            note(!same_grader, ChangeReason::NewGrader);
            let same_sources = same_files && self.fixes == now.fixes;
            note(same_sources && old.compilers != new.compilers, ChangeReason::NewCompiler);
        }
        note(self.fixes != now.fixes, ChangeReason::Fix);
        note(self.marks.cases != now.marks.cases, ChangeReason::ManualMarks);
        note(self.lateness() != now.lateness(), ChangeReason::Lateness);
        note(self.adjustments != now.adjustments, ChangeReason::Adjustment);
        if reasons.is_empty() {
            let has_new_doubt = self.review != now.review;
            reasons.push(if has_new_doubt { ChangeReason::Review } else { ChangeReason::Regrade });
        }
        reasons
    }

    /// The penalty and, where it decides which commit counts, the deadline.
    fn lateness(&self) -> (Option<&Adjustment>, Option<&String>) {
        let Some(timing) = &self.timing else { return (None, None) };
        (timing.penalty.as_ref(), timing.commit.as_ref().and(timing.due.as_ref()))
    }
}

fn mark_of(line: &MarkChange) -> Option<(Points, Points)> {
    line.score.map(|score| (score, line.max_score))
}

fn reasons_given(adjustments: &[Adjustment]) -> Vec<String> {
    adjustments.iter().map(|adjustment| adjustment.reason.clone()).collect()
}

impl Grounds {
    /// `report` is a stored one.
    pub fn of(report: &Report) -> Self {
        let Some(standing) = &report.student else { return Self::default() };
        let mut history = standing.history.clone();
        if history.is_empty() {
            history.push(MarkChange {
                at: String::new(),
                score: report.score,
                max_score: report.max_score,
                status: standing.status,
                reasons: vec![ChangeReason::EarlierGrading],
                adjustments: reasons_given(&standing.adjustments),
            });
        }
        Self { history, inputs: Some(Inputs::of(report, standing)) }
    }

    /// For a student who has handed in nothing so far.
    pub fn without_work(history: Vec<MarkChange>) -> Self {
        Self { history, inputs: None }
    }

    /// Gives a concluded report this history, with a line more if the mark is another. A run that
    /// concludes a report twice leaves one line.
    pub fn extend_into(self, report: &mut Report, run_began: &str) {
        let Some(standing) = &report.student else { return };
        let Self { mut history, inputs } = self;
        let reasons = match (history.pop_if(|last| last.at == run_began), inputs) {
            (Some(of_this_run), _) => of_this_run.reasons,
            (None, Some(inputs)) => inputs.differences(&Inputs::of(report, standing)),
            (None, None) if history.is_empty() => vec![ChangeReason::FirstGrading],
            (None, None) => vec![ChangeReason::NewSubmission],
        };
        let names_adjustments =
            reasons.contains(&ChangeReason::Adjustment) || reasons == [ChangeReason::FirstGrading];
        let adjustments = if names_adjustments { &standing.adjustments[..] } else { &[] };
        let line = MarkChange {
            at: run_began.into(),
            score: report.score,
            max_score: report.max_score,
            status: standing.status,
            reasons,
            adjustments: reasons_given(adjustments),
        };
        if history.last().is_none_or(|last| mark_of(last) != mark_of(&line)) {
            history.push(line);
        }
        if let Some(standing) = &mut report.student {
            standing.history = history;
        }
    }
}

/// The same for a student with no submission, whose only possible score is one that staff `set`.
pub fn extend_without_work(
    history: &mut Vec<MarkChange>,
    set: Option<&Adjustment>,
    max_score: Points,
    run_began: &str,
) {
    let had_work = history.last().is_some_and(|last| last.status != Status::Missing);
    let line = MarkChange {
        at: run_began.into(),
        score: set.map(|set| set.points),
        max_score,
        status: Status::Missing,
        reasons: vec![if had_work { ChangeReason::NoSubmission } else { ChangeReason::Adjustment }],
        adjustments: Vec::from_iter(set.map(|set| set.reason.clone())),
    };
    if history.last().and_then(mark_of) != mark_of(&line) {
        history.push(line);
    }
}
