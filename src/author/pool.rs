//! Generated inputs that are known to be valid, each with what the reference does on it.
//!
//! They are never shrunk. A reference need not check its input, so only the generator knows what
//! is valid, and a saved case with anything else would cost sound programs their marks.

use std::collections::HashSet;
use std::time::Instant;

use rayon::prelude::*;

use super::exam::{Exam, Examiner, ReferenceRun};
use super::{AuthorError, Budget, failures, prepare_listed, program_of};
use crate::model::{Case, End, Exit, Finding, Random};
use crate::runner::Submission;

#[derive(Default)]
pub struct InputPool {
    /// The shortest first.
    pub inputs: Vec<ValidInput>,
    /// How many were left out, since the reference refused them or failed on them.
    pub refused: usize,
    /// How many were left out, since a solution in `right` disagrees with the reference.
    pub disputed: usize,
    pub is_cut_short: bool,
    pub about_the_model: String,
    usual: Option<ReferenceRun>,
}

pub struct ValidInput {
    pub bytes: Vec<u8>,
    pub case: Case,
    pub reference: Option<ReferenceRun>,
}

enum Vetted {
    Valid(Box<ValidInput>),
    Refused(Option<Box<Finding>>),
    Disputed,
    Late,
}

impl InputPool {
    /// Call within a thread pool. `progress` is told of each of the budget's tries.
    pub fn fill(
        examiner: &Examiner,
        budget: &Budget,
        progress: &(dyn Fn() + Sync),
    ) -> Result<Self, AuthorError> {
        let deadline = Instant::now() + budget.time;
        let mut pool = Self {
            usual: examiner.usual_run()?,
            about_the_model: examiner.about_the_model(),
            ..Self::default()
        };
        let (grader, mut known) = (examiner.grader, HashSet::new());
        let others = grader.suite.right.iter().filter(|path| path.exists());
        let others: Vec<Submission> =
            others.map(|path| prepare_listed(grader, path)).collect::<Result<_, _>>()?;
        let others: Vec<&Submission> = others.iter().filter(|it| program_of(it).is_ok()).collect();
        let (mut numbers, mut last_failure) = (0..budget.tries, None);
        while !numbers.is_empty() && !pool.is_cut_short {
            let round = Vec::from_iter(numbers.by_ref().take(8 * rayon::current_num_threads()));
            let generate = |&number: &u64| {
                let seed = Random::seed_for(&budget.seed.to_string(), number);
                let size = examiner.size((number + 1) as f64 / budget.tries as f64);
                progress();
                examiner.generate(seed, size).map(|input| (input, seed))
            };
            let mut inputs: Vec<_> = round.par_iter().map(generate).collect::<Result<_, _>>()?;
            // A referee plays another game with each seed.
            inputs.retain(|(input, _)| examiner.has_referee() || known.insert(blake3::hash(input)));
            let vet = |(input, seed)| {
                if Instant::now() > deadline {
                    return Ok(Vetted::Late);
                }
                Ok(match examiner.exam(input, seed)? {
                    Ok(exam) => pool.vet(examiner, exam, &others),
                    Err(failure) => Vetted::Refused(Some(failure)),
                })
            };
            let vetted: Result<Vec<_>, AuthorError> = inputs.into_par_iter().map(vet).collect();
            for one in vetted? {
                match one {
                    Vetted::Valid(input) => pool.inputs.push(*input),
                    Vetted::Refused(failure) => {
                        pool.refused += 1;
                        last_failure = failure.or(last_failure);
                    }
                    Vetted::Disputed => pool.disputed += 1,
                    Vetted::Late => pool.is_cut_short = true,
                }
            }
            pool.is_cut_short |= !numbers.is_empty() && Instant::now() > deadline;
        }
        pool.inputs.sort_by_key(|input| input.bytes.len());
        if pool.inputs.is_empty() && pool.refused + pool.disputed > 0 {
            return Err(nothing_usable(pool.disputed, last_failure));
        }
        Ok(pool)
    }

    fn vet(&self, examiner: &Examiner, exam: Exam, others: &[&Submission]) -> Vetted {
        if self.is_refusal(examiner, &exam) {
            return Vetted::Refused(None);
        }
        let case = examiner.case_of(exam.trial);
        if others.iter().any(|other| !failures(examiner.grader, other, &case).is_empty()) {
            return Vetted::Disputed;
        }
        Vetted::Valid(ValidInput { bytes: exam.input, case, reference: exam.reference }.into())
    }

    /// Whether the reference complained, or gave an exit code, as it does not on the model's input.
    pub fn is_refusal(&self, examiner: &Examiner, exam: &Exam) -> bool {
        let Some((run, usual)) = exam.reference.zip(self.usual) else { return false };
        let has_another_code = match (run.end, examiner.model.exit()) {
            (End::Exited(code), Exit::OneOf(listed)) if listed.contains(&code) => false,
            // The code may say who won.
            (End::Exited(code), _) => code != 0 && run.end != usual.end && !examiner.has_referee(),
            _ => false,
        };
        has_another_code || run.has_stderr && !usual.has_stderr
    }
}

fn nothing_usable(disputed: usize, failure: Option<Box<Finding>>) -> AuthorError {
    match failure {
        _ if disputed > 0 => AuthorError::Unusable(
            "on each generated input that the reference takes, a solution in `right` disagrees with \
             it; `grader hunt` on that solution shows how"
                .into(),
        ),
        Some(finding) => super::failed_on_every_input(*finding),
        None => AuthorError::Unusable(
            "the reference refused every generated input, by its exit code or on stderr; check the \
             generator, and `like` under [hunt]"
                .into(),
        ),
    }
}
