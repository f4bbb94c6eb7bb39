//! Makes small mistakes in the reference's source, one at a time, and finds those that the suite misses.

mod gauntlet;
mod mistakes;
mod subject;

pub use mistakes::Mutation;
pub use subject::SourceText;

use std::time::Instant;

use rayon::prelude::*;

use super::exam::Examiner;
use super::pool::InputPool;
use super::{AuthorError, Budget, program_of};
use crate::build::BuildFailure;
use crate::model::{Case, Random};
use crate::runner::{Grader, Submission};
use gauntlet::{CaseOutcome, Gauntlet, OutOfTime};
use subject::{MutantMaker, Specimen, Unpacked, cannot_rebuild};

/// No language reads this, so a program that still works does not use the file.
const NONSENSE: &[u8] = b") ( nonsense } {\n";

#[derive(Default)]
pub struct MutantReport {
    pub sources: Vec<SourceText>,
    /// In the order of the sources.
    pub survivors: Vec<Survivor>,
    pub caught: usize,
    /// How many of those were stopped for the time that they took.
    pub too_slow: usize,
    pub unbuilt: usize,
    pub same_code: usize,
    /// How many the time did not suffice for.
    pub untried: usize,
    /// Why each of those that could not be judged could not.
    pub unjudged: Vec<String>,
    /// `None` without a generator.
    pub pool: Option<InputPool>,
    /// If they were asked for, the places in the pool of inputs that close every proved gap.
    pub cover: Vec<usize>,
}

pub struct Survivor {
    /// Its place among the sources, and among that one's mistakes.
    pub place: (usize, usize),
    /// The place in the pool of an input that shows it to be wrong.
    pub proof: Option<usize>,
}

enum Fate {
    Unbuilt,
    SameCode,
    Caught,
    TooSlow,
    Unjudged(String),
    Untried,
    Unproved,
    Proved(usize, Option<Box<Specimen>>),
}

pub struct MutantRun<'a> {
    pub grader: &'a Grader<'a>,
    pub reference: &'a Submission,
    pub cases: &'a [&'a Case],
    pub budget: &'a Budget,
    pub wants_cover: bool,
}

/// What all mutants are tried with.
struct Bench<'a> {
    subject: &'a MutantMaker<'a>,
    control: &'a Specimen,
    gauntlet: &'a Gauntlet<'a>,
    pool: Option<&'a InputPool>,
    deadline: Instant,
    keeps_proved: bool,
}

/// How the program comes by a source.
#[derive(Clone, Copy, PartialEq)]
enum Intake {
    Compiled,
    AtRunTime,
    Never,
}

impl MutantRun<'_> {
    /// Call within a thread pool. `progress` is told of each mutant, with how many there are.
    pub fn run(&self, progress: &(dyn Fn(usize) + Sync)) -> Result<MutantReport, AuthorError> {
        let (grader, deadline) = (self.grader, Instant::now() + self.budget.time);
        let unpacked = Unpacked::of(grader)?;
        let subject = match &unpacked {
            Some(Unpacked { suite, program, .. }) => MutantMaker::new(grader, suite, program),
            None => MutantMaker::new(grader, grader.suite, program_of(self.reference)?),
        }?;
        let control = subject.build(None).map_err(cannot_rebuild)?;
        let gauntlet = Gauntlet::new(grader, &control.submission, self.cases)?;
        let pool = if grader.suite.hunt.is_some() { Some(self.inputs_to_search()?) } else { None };
        let bench = Bench {
            subject: &subject,
            control: &control,
            gauntlet: &gauntlet,
            pool: pool.as_ref(),
            deadline,
            keeps_proved: self.wants_cover,
        };
        let sources =
            subject.sources().into_par_iter().map(|source| (bench.intake(&source), source));
        let (intakes, sources): (Vec<Intake>, Vec<SourceText>) =
            sources.filter(|(intake, _)| *intake != Intake::Never).unzip();
        if sources.is_empty() {
            return Err(AuthorError::Unusable(
                "--mutants found nothing to change: it needs a reference in C, C++, Java, Python, \
                 JavaScript or Rust, whose source the cases use"
                    .into(),
            ));
        }

        let mut places: Vec<(usize, usize)> = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            places.extend((0..source.mistakes.len()).map(|mistake| (index, mistake)));
        }
        // If the time runs out, those that were tried are from all over the program.
        places.sort_by_cached_key(|&(index, mistake)| {
            Random::seed_for(&sources[index].name, mistake as u64)
        });
        let try_one = |&(index, mistake): &(usize, usize)| {
            let source = &sources[index];
            let fate = bench.fate(source, intakes[index], &source.mistakes[mistake]);
            progress(places.len());
            ((index, mistake), fate)
        };
        let mut fates: Vec<_> = places.iter().par_bridge().map(try_one).collect();
        fates.sort_by_key(|(place, _)| *place);

        let (mut report, mut proved) = (MutantReport::default(), Vec::new());
        for (place, fate) in &fates {
            match fate {
                Fate::Unbuilt => report.unbuilt += 1,
                Fate::SameCode => report.same_code += 1,
                Fate::Caught => report.caught += 1,
                Fate::TooSlow => {
                    (report.caught, report.too_slow) = (report.caught + 1, report.too_slow + 1)
                }
                Fate::Unjudged(reason) => report.unjudged.push(reason.clone()),
                Fate::Untried => report.untried += 1,
                Fate::Unproved => report.survivors.push(Survivor { place: *place, proof: None }),
                Fate::Proved(proof, kept) => {
                    report.survivors.push(Survivor { place: *place, proof: Some(*proof) });
                    proved.extend(kept.iter().map(|mutant| (*proof, &mutant.submission)));
                }
            }
        }
        report.cover = pool.as_ref().map(|pool| gauntlet.cover(proved, pool)).unwrap_or_default();
        Ok(MutantReport { sources, pool, ..report })
    }

    /// An input of middling size tries far more of a program than a tiny one, and is still easy to
    /// read. So after the very smallest, the smaller half is taken from the top down.
    fn inputs_to_search(&self) -> Result<InputPool, AuthorError> {
        const SMALLEST: usize = 4;
        let examiner = Examiner::new(self.grader)?.with_reference(Some(self.reference));
        let budget = Budget { time: self.budget.time / 3, ..*self.budget };
        let mut pool = InputPool::fill(&examiner, &budget, &|| {})?;
        let half = pool.inputs.len() / 2;
        pool.inputs[SMALLEST.min(half)..half].reverse();
        Ok(pool)
    }
}

impl Bench<'_> {
    fn intake(&self, source: &SourceText) -> Intake {
        if Instant::now() > self.deadline {
            return Intake::AtRunTime;
        }
        let Ok(spoilt) = self.subject.build(Some((&source.name, NONSENSE))) else {
            return Intake::Compiled;
        };
        match self.gauntlet.try_cases(&spoilt.submission) {
            CaseOutcome::Passed => Intake::Never,
            _ => Intake::AtRunTime,
        }
    }

    fn fate(&self, source: &SourceText, intake: Intake, mistake: &Mutation) -> Fate {
        if Instant::now() > self.deadline {
            return Fate::Untried;
        }
        let text = mistake.apply(&source.bytes);
        let mutant = match self.subject.build(Some((&source.name, &text))) {
            Ok(mutant) => mutant,
            Err(BuildFailure::Fault(fault)) => return Fate::Unjudged(fault.0),
            Err(_) => return Fate::Unbuilt,
        };
        let code_tells_all = intake == Intake::Compiled && self.subject.code_tells_all(source);
        if code_tells_all && mutant.code == self.control.code {
            return Fate::SameCode;
        }
        match self.gauntlet.try_cases(&mutant.submission) {
            CaseOutcome::Caught => return Fate::Caught,
            CaseOutcome::TooSlow => return Fate::TooSlow,
            CaseOutcome::Unjudged(reason) => return Fate::Unjudged(reason),
            CaseOutcome::Passed => {}
        }
        let search = |pool| self.gauntlet.first_proof(&mutant.submission, pool, self.deadline);
        match self.pool.map_or(Ok(None), search) {
            Err(OutOfTime) => Fate::Untried,
            Ok(Some(proof)) if self.keeps_proved => Fate::Proved(proof, Some(mutant.into())),
            Ok(Some(proof)) => Fate::Proved(proof, None),
            Ok(None) if code_tells_all && self.subject.optimises_away(source, &text) => {
                Fate::SameCode
            }
            Ok(None) => Fate::Unproved,
        }
    }
}
