//! Which kinds of failure on generated input the suite already charges a program for.

use std::collections::HashSet;
use std::sync::OnceLock;

use crate::author::exam::Examiner;
use crate::author::pool::InputPool;
use crate::author::{cases_that_count, failures};
use crate::model::{Case, CaseResult, End, Trial, Verdict};
use crate::runner::Submission;

/// What can be told of a fault from outside, whatever the input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symptom {
    verdict: Verdict,
    /// Wrong output with an error's exit code, as after an uncaught exception.
    gave_up: bool,
}

impl Symptom {
    pub fn of(result: &CaseResult) -> Self {
        let end = result.evidence.lead.as_ref().map(|lead| lead.end);
        let gave_up =
            result.verdict == Verdict::WrongOutput && matches!(end, Some(End::Exited(1..)));
        Self { verdict: result.verdict, gave_up }
    }
}

#[derive(Default)]
pub struct Charges {
    symptoms: HashSet<Symptom>,
    /// What was said of the games that it failed, less the numbers.
    sentences: HashSet<String>,
}

impl Charges {
    pub fn cover(&self, result: &CaseResult) -> bool {
        self.symptoms.contains(&Symptom::of(result)) || self.sentences.contains(&sentence(result))
    }
}

fn sentence(result: &CaseResult) -> String {
    result.message.replace(|letter: char| letter.is_ascii_digit() || letter == '-', "")
}

/// What a case's input comes to in the model's place.
enum Restaged {
    Case(Box<Case>),
    /// The case is about bad input.
    Refused,
    /// It has no such input, or the reference fails on that.
    Unknown,
}

pub struct Prosecutor<'a> {
    examiner: &'a Examiner<'a>,
    pool: &'a InputPool,
    /// Each is restaged when the first program fails it.
    cases: Vec<(&'a Case, OnceLock<Restaged>)>,
}

impl<'a> Prosecutor<'a> {
    pub fn new(examiner: &'a Examiner, pool: &'a InputPool, cases: &[&'a Case]) -> Self {
        let counting = cases_that_count(examiner.grader.suite, cases);
        Self {
            examiner,
            pool,
            cases: counting.into_iter().map(|it| (it, OnceLock::new())).collect(),
        }
    }

    /// A case runs even if one that it needs has failed, since its points are lost either way.
    pub fn charges(&self, submission: &Submission) -> Charges {
        let (grader, mut charges) = (self.examiner.grader, Charges::default());
        for (case, restaged) in &self.cases {
            let mut failed = failures(grader, submission, case);
            if failed.is_empty() {
                continue;
            }
            let referee = case.trial().and_then(Trial::referee);
            if self.examiner.has_referee() && referee.is_some() {
                // Another game has other dice, so it cannot be staged again.
                charges.sentences.extend(failed.iter().map(sentence));
                if referee != self.examiner.model.referee() {
                    continue;
                }
            } else {
                // A case about a message, an option or bad input says nothing of the model's kind of run.
                match restaged.get_or_init(|| self.restage(case)) {
                    Restaged::Case(like_the_model) => {
                        match failures(grader, submission, like_the_model) {
                            none if none.is_empty() => continue,
                            more => failed.extend(more),
                        }
                    }
                    Restaged::Refused => continue,
                    Restaged::Unknown => {}
                }
            }
            charges.symptoms.extend(failed.iter().map(Symptom::of));
        }
        charges
    }

    fn restage(&self, case: &Case) -> Restaged {
        let Some(trial) = case.trial() else { return Restaged::Unknown };
        let Some(input) = self.examiner.input_of(trial) else { return Restaged::Unknown };
        match self.examiner.exam(input, trial.seed_for(&case.id, 0)) {
            Ok(Ok(exam)) if self.pool.is_refusal(self.examiner, &exam) => Restaged::Refused,
            Ok(Ok(exam)) => Restaged::Case(self.examiner.case_of(exam.trial).into()),
            // A large input may need more than the model's limits.
            Ok(Err(failure)) if failure.verdict <= Verdict::Timeout => Restaged::Unknown,
            Ok(Err(_)) | Err(_) => Restaged::Refused,
        }
    }
}
