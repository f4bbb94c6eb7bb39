//! Tries one pool of inputs on a whole class, and keeps the faults that the suite does not charge for.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::charges::{Charges, Prosecutor, Symptom};
use crate::author::exam::Examiner;
use crate::author::failures;
use crate::author::pool::InputPool;
use crate::model::{Case, CaseResult, Verdict};
use crate::runner::Submission;
use crate::submission::{Files, prepare};

/// Each costs a whole time limit, so a program is left alone after this many.
const MOST_TIMEOUTS: usize = 5;

#[derive(Default)]
pub struct ClassFindings {
    /// Those with the smallest input first.
    pub faults: Vec<MissedFault>,
    /// How many submissions fail inputs only in ways that the suite charges them for.
    pub only_charged: usize,
    /// The students who have no program to try.
    pub unbuilt: Vec<String>,
    /// Those whose programs took too long to meet every input.
    pub cut_short: Vec<String>,
    /// Those on whom some input could not be judged, with the reason.
    pub unjudged: Vec<(String, String)>,
}

pub struct MissedFault {
    /// Its place in the pool.
    pub input: usize,
    /// How the first of the students fails it.
    pub example: CaseResult,
    pub students: Vec<String>,
}

/// What the pool showed of one program.
#[derive(Default)]
struct Outing {
    tried: usize,
    /// By an input's place, a digest of how it failed.
    failures: BTreeMap<usize, blake3::Hash>,
    /// The first failure of each kind that the suite does not charge for, with its input's place.
    uncharged: Vec<(usize, CaseResult)>,
    is_cut_short: bool,
    unjudged: Option<String>,
}

pub struct ClassHunt<'a> {
    pub examiner: &'a Examiner<'a>,
    pub pool: &'a InputPool,
    /// Those that the class is graded on.
    pub cases: &'a [&'a Case],
    /// For each submission.
    pub time: Duration,
}

impl ClassHunt<'_> {
    /// Call within a thread pool. `work` is by student id, and `progress` is told of each.
    pub fn run(&self, work: &[(String, Files)], progress: &(dyn Fn() + Sync)) -> ClassFindings {
        let prosecutor = Prosecutor::new(self.examiner, self.pool, self.cases);
        let steady = vec![OnceLock::new(); self.pool.inputs.len()];
        let try_one = |(_, files): &(String, Files)| {
            let prepared = prepare(files, self.examiner.grader, None);
            let outing = match prepared.submission.program {
                Ok(_) => Some(self.try_pool(&prepared.submission, &prosecutor, &steady)),
                Err(_) => None,
            };
            progress();
            outing
        };
        let outings: Vec<_> = work.par_iter().with_max_len(1).map(try_one).collect();
        let (mut findings, mut tried) = (ClassFindings::default(), Vec::new());
        for ((id, _), outing) in work.iter().zip(&outings) {
            let Some(outing) = outing else {
                findings.unbuilt.push(id.clone());
                continue;
            };
            if outing.is_cut_short {
                findings.cut_short.push(id.clone());
            }
            findings.unjudged.extend(outing.unjudged.clone().map(|reason| (id.clone(), reason)));
            tried.push((id, outing));
        }
        findings.faults = group(&tried);
        let is_named = |id: &String| findings.faults.iter().any(|it| it.students.contains(id));
        findings.only_charged =
            tried.iter().filter(|(id, it)| !it.failures.is_empty() && !is_named(id)).count();
        findings
    }

    fn try_pool(
        &self,
        submission: &Submission,
        prosecutor: &Prosecutor,
        steady: &[OnceLock<bool>],
    ) -> Outing {
        let (mut outing, mut timeouts) = (Outing::default(), 0);
        let (mut deadline, mut charges) = (Instant::now() + self.time, None::<Charges>);
        for (place, input) in self.pool.inputs.iter().enumerate() {
            if timeouts == MOST_TIMEOUTS || Instant::now() > deadline {
                outing.is_cut_short = true;
                break;
            }
            outing.tried += 1;
            let first_failure =
                || failures(self.examiner.grader, submission, &input.case).into_iter().next();
            let Some(result) = first_failure() else { continue };
            if matches!(result.verdict, Verdict::GraderError | Verdict::BuildFailed) {
                outing.unjudged.get_or_insert(result.message);
                continue;
            }
            let charges = charges.get_or_insert_with(|| {
                let started = Instant::now();
                let charges = prosecutor.charges(submission);
                deadline += started.elapsed();
                charges
            });
            let symptom = Symptom::of(&result);
            let is_new = !charges.cover(&result)
                && outing.uncharged.iter().all(|(_, earlier)| Symptom::of(earlier) != symptom);
            // If either program varies from run to run, such a case would give marks by luck.
            let is_steady = || *steady[place].get_or_init(|| self.examiner.is_steady(&input.case));
            if is_new && (first_failure().is_none() || !is_steady()) {
                continue;
            }
            if result.verdict == Verdict::Timeout {
                timeouts += 1;
            }
            outing.failures.insert(place, likeness(&result));
            if is_new {
                outing.uncharged.push((place, result));
            }
        }
        outing
    }
}

fn likeness(result: &CaseResult) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(result.message.as_bytes());
    for span in result.evidence.diff.iter().flat_map(|line| &line.spans) {
        hasher.update(span.text.as_bytes());
    }
    hasher.finalize()
}

/// A program with two faults that both give wrong output shows only one symptom. A classmate who
/// has just the one tells them apart: it fails wherever that classmate does, and in the same way.
/// That says nothing of a program that fails most other inputs too.
fn shares_the_fault(outing: &Outing, classmate: &Outing) -> bool {
    let others_failed =
        outing.failures.keys().filter(|it| !classmate.failures.contains_key(it)).count();
    let others = outing.tried.saturating_sub(classmate.failures.len());
    classmate.failures.keys().all(|place| outing.failures.contains_key(place))
        && 2 * others_failed < others
}

/// A student's id, what the pool showed of their program, and one of its failures.
type Witness<'a> = (&'a String, &'a Outing, &'a CaseResult);

fn group(tried: &[(&String, &Outing)]) -> Vec<MissedFault> {
    let mut alike: BTreeMap<(usize, Verdict), Vec<Witness>> = BTreeMap::new();
    for &(id, outing) in tried {
        for (place, result) in &outing.uncharged {
            alike.entry((*place, result.verdict)).or_default().push((id, outing, result));
        }
    }
    let fault = |((input, _), found): ((usize, Verdict), Vec<Witness>)| {
        let mut students: Vec<String> = found.iter().map(|(id, ..)| (*id).clone()).collect();
        for &(id, outing) in tried {
            let is_alike = |(_, classmate, _): &Witness| {
                outing.failures.get(&input) == classmate.failures.get(&input)
                    && shares_the_fault(outing, classmate)
            };
            if !students.contains(id) && found.iter().any(is_alike) {
                students.push(id.clone());
            }
        }
        MissedFault { input, example: found[0].2.clone(), students }
    };
    alike.into_iter().map(fault).collect()
}
