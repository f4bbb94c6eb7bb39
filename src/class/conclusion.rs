//! From a submission's stored results and what staff said to one student's status and score.
//! Nothing else bears on a mark, and nothing here reads a file.

use super::entry::{Entry, Version, fingerprint};
use super::staff::{Fix, Said, apply_marks, asks_to_confirm};
use super::store::{Attempt, Manifest, build_failure, record_of};
use crate::model::visible::escape;
use crate::model::{
    CaseResult, CommitChoice, PassedOver, Points, Report, Review, Standing, Status, Student,
    Timing, Verdict, some_of,
};
use crate::score::{self, Tally};

#[derive(Clone, Copy)]
pub struct Assessor<'a> {
    pub manifest: &'a Manifest,
    pub said: &'a Said,
}

pub struct Conclusion {
    pub report: Report,
    /// The place of the version that it is of.
    pub counted: usize,
    /// The best of the others that were graded.
    pub runner_up: Option<(usize, Report)>,
}

/// A version that was graded.
struct Assessed {
    place: usize,
    report: Report,
    /// After any penalty, and before adjustments.
    score: Points,
    /// The most that it could turn out to earn.
    at_most: Points,
    /// Why it has no sure score, apart from its cases.
    doubt: Option<Review>,
    is_sure: bool,
}

fn timing_of(report: &Report) -> Option<&Timing> {
    report.student.as_ref()?.timing.as_ref()
}

fn is_rival(version: &Version) -> bool {
    let commit = version.timing.as_ref().and_then(|timing| timing.commit.as_ref());
    commit.is_some_and(|commit| commit.choice == CommitChoice::OtherBranch)
}

impl<'a> Assessor<'a> {
    pub fn fix_of(self, entry: &Entry) -> Option<&'a Fix> {
        entry.students.iter().find_map(|student| self.said.fixes.get(&student.id))
    }

    /// The fix that is laid over this version.
    pub fn fix_for(self, entry: &Entry, version: &Version) -> Option<&'a Fix> {
        let may_have_one = version.obstacle.is_none() || entry.versions.len() == 1;
        self.fix_of(entry)
            .filter(|fix| may_have_one && version.work.as_ref().is_some_and(|it| fix.is_for(it)))
    }

    /// Whether a stored result is of the version in this place, with its fix.
    pub fn is_of(self, entry: &Entry, place: usize, attempt: &Attempt) -> bool {
        let version = &entry.versions[place];
        version.work.as_ref() == Some(&attempt.basis.work)
            && attempt.basis.fix == self.fix_for(entry, version).map_or("", |fix| &fix.digest)
    }

    /// `attempts` has a place for each version. The error is that of one that must be graded first.
    pub fn conclude(
        self,
        entry: &Entry,
        student: &Student,
        attempts: &[Option<Attempt>],
    ) -> Result<Conclusion, usize> {
        let (mut assessed, mut best): (Vec<Assessed>, Option<(usize, Points)>) = Default::default();
        for (place, version) in entry.versions.iter().enumerate() {
            if let Some((_, bar)) = best
                && self.ceiling(entry, version, &assessed[0].report) <= bar
            {
                continue;
            }
            let attempt = attempts[place].as_ref().ok_or(place)?;
            let one = self.assess(entry, student, place, attempt);
            if one.is_sure && !is_rival(version) && best.is_none_or(|(_, bar)| one.score > bar) {
                best = Some((assessed.len(), one.score));
            }
            assessed.push(one);
            // It is unclear which work was in time, so nothing can be compared with it.
            if place == 0 && version.timing.as_ref().is_some_and(|timing| timing.doubt.is_some()) {
                break;
            }
        }
        // Where it cannot be told which is better, the one in doubt is shown, so that staff see why.
        let could_beat = |one: &&Assessed| best.is_none_or(|(_, bar)| one.at_most > bar);
        let question = assessed.iter().position(|one| could_beat(&one));
        let rival =
            question.map(|at| &assessed[at]).filter(|one| is_rival(&entry.versions[one.place]));
        let (shown, doubt) = match (rival, question) {
            (Some(rival), _) => (best.map_or(0, |(at, _)| at), Some(rival_doubt(rival))),
            (None, Some(at)) => (at, assessed[at].doubt.clone()),
            (None, None) => (best.map_or(0, |(at, _)| at), None),
        };
        let Assessed { place: counted, mut report, .. } = assessed.remove(shown);
        let candidates = others(entry, counted, &assessed);
        let runner_up = assessed.into_iter().rev().max_by_key(|one| one.score).map(|mut one| {
            self.decide(&mut one.report, one.doubt);
            (one.place, one.report)
        });
        if let Some(timing) = report.student.as_mut().and_then(|standing| standing.timing.as_mut())
        {
            let commit =
                runner_up.as_ref().and_then(|(_, other)| timing_of(other)?.commit.as_ref());
            timing.passed_over = candidates.iter().find(|it| Some(&it.commit) == commit).cloned();
            timing.candidates = candidates;
        }
        self.decide(&mut report, doubt);
        if let Some(review) = &mut report.review
            && asks_to_confirm(review)
            && entry.versions.len() > 1
        {
            review.reason += " A mark can make another commit the better one. If marking this one \
                              turns that round again, set the score.";
        }
        Ok(Conclusion { report, counted, runner_up })
    }

    fn assess(self, entry: &Entry, student: &Student, place: usize, attempt: &Attempt) -> Assessed {
        let (version, mut report) = (&entry.versions[place], attempt.report.clone());
        let is_unfixed = self.fix_of(entry).is_some() && self.fix_for(entry, version).is_none();
        let lacks_files =
            !attempt.elsewhere.is_empty() && report.cases.iter().any(CaseResult::costs_points);
        self.give_to(student, &mut report);
        let untimed = self.time(entry, version.timing.clone(), &mut report);
        let is_unknown = is_unfixed || lacks_files || report.has(Verdict::GraderError);
        let doubt = match () {
            () if is_unfixed && version.obstacle.is_none() => Some(stale_fix()),
            () if lacks_files => Some(kept_elsewhere(&attempt.elsewhere)),
            () => untimed,
        };
        let score = Tally::of(&report).before_adjustments;
        let at_most = if is_unknown { self.ceiling(entry, version, &report) } else { score };
        Assessed { place, report, score, at_most, is_sure: !is_unknown && doubt.is_none(), doubt }
    }

    /// What this version would earn if it passed every case. `like` is another's report.
    fn ceiling(self, entry: &Entry, version: &Version, like: &Report) -> Points {
        let mut report = Report { fallback: None, ..like.clone() };
        let manual = &self.manifest.suite.manual_cases;
        for case in report.cases.iter_mut().filter(|case| manual.iter().all(|it| it.id != case.id))
        {
            (case.verdict, case.score) = (Verdict::Pass, case.max_score + case.bonus);
        }
        self.time(entry, version.timing.clone(), &mut report);
        Tally::of(&report).before_adjustments
    }

    /// Gives a report its student, with their adjustments and their marks.
    pub fn give_to(self, student: &Student, report: &mut Report) {
        report.target = escape(&student.name);
        let given = self.said.marks.get(&student.id).cloned().unwrap_or_default();
        let (marks, _) =
            apply_marks(&self.manifest.suite.manual_cases, &given, None, &mut report.cases);
        if let Some(standing) = &mut report.student {
            standing.student = student.clone();
            standing.adjustments = self.said.adjustments_of(&student.id).to_vec();
            standing.has_unclear_owner = self.manifest.doubts.contains_key(&student.id);
            (standing.marks, standing.history) = (marks, Vec::new());
        }
    }

    /// Works out the lateness and its penalty. Returns why that cannot be done.
    pub fn time(
        self,
        entry: &Entry,
        of_commit: Option<Timing>,
        report: &mut Report,
    ) -> Option<Review> {
        let (terms, scaled) = (&self.said.terms, Tally::of(report).scaled);
        let standing = report.student.as_mut()?;
        let own = [standing.student.clone()];
        // A team's repository has the latest extension of any member.
        let students = if of_commit.is_some() { &entry.students[..] } else { &own };
        standing.timing = of_commit.or_else(|| terms.by_the_site(&own[0]));
        let timing = standing.timing.as_mut()?;
        let doubt = terms.charge(timing, students, scaled);
        if timing.delay != crate::model::Delay::UNKNOWN {
            standing.student.late = timing.delay.is_late();
        }
        let had_other_work = entry.origin.as_ref().is_some_and(|origin| origin.is_resubmission);
        if timing.commit.is_none() && had_other_work && terms.is_past_cutoff(timing, students) {
            return Some(Review {
                reason: "This work came after the cutoff, and took the place of earlier work."
                    .into(),
                next_step: "Set the score, which the history may show, or give an extension."
                    .into(),
            });
        }
        doubt
    }

    /// Gives a student's report its doubts, its status and its final score.
    pub fn decide(self, report: &mut Report, doubt: Option<Review>) {
        let work = record_of(report).map(|record| fingerprint::of_record(&record.files));
        let Some(mut standing) = report.student.take() else { return };
        let id = &standing.student.id;
        let given = self.said.marks.get(id).cloned().unwrap_or_default();
        let (marks, unmarked) = apply_marks(
            &self.manifest.suite.manual_cases,
            &given,
            work.as_deref(),
            &mut report.cases,
        );
        let of_cases = report.review_of_cases();
        // Waiting for staff must not hide that the grader failed.
        let has_failed = of_cases.is_none() && report.has(Verdict::GraderError);
        let (first, later) = if doubt == Some(stale_fix()) { (doubt, None) } else { (None, doubt) };
        let waiting = if has_failed { None } else { later.or(unmarked) };
        report.review = (self.manifest.doubts.get(id).cloned())
            .or(first)
            .or(of_cases)
            .or_else(|| {
                self.shared_doubt(report, standing.record.as_ref().map_or(&[], |it| &it.compilers))
            })
            .or(waiting);
        standing.status = if score::set_score(&standing.adjustments).is_some() {
            Status::Graded
        } else if report.review.is_some() {
            Status::NeedsReview
        } else if report.has(Verdict::GraderError) {
            Status::GraderError
        } else if standing.bad_archive {
            Status::BadArchive
        } else if report.has(Verdict::BuildFailed) {
            Status::BuildFailed
        } else {
            Status::Graded
        };
        report.student = Some(Standing { marks, ..standing });
        score::conclude(report);
    }

    fn shared_doubt(self, report: &Report, compilers: &[String]) -> Option<Review> {
        let failure = build_failure(report)?;
        if let Some(compiler) =
            compilers.iter().find(|it| self.manifest.mixed_compilers.contains(*it))
        {
            return Some(Review {
                reason: format!("The build fails under {compiler}, and other shards had another. {}", failure.message),
                next_step: "Give the shards one compiler, and grade them into new folders. Or set the score.".into(),
            });
        }
        self.manifest
            .shared_failure
            .as_ref()
            .filter(|shared| shared.cause == failure.evidence.cause)?;
        Some(Review {
            reason: format!(
                "Most builds in the class fail in this way, so the suite or the machine may be at \
                 fault. {}",
                failure.message
            ),
            next_step: "Mend the cause or add a [[build.fallback]], and grade again. If the zeros \
                        are deserved, set them with --adjust."
                .into(),
        })
    }
}

/// Every commit but the one that is shown, with why it does not count.
fn others(entry: &Entry, counted: usize, graded: &[Assessed]) -> Vec<PassedOver> {
    let one = |(place, version): (usize, &Version)| {
        let (score, why) = match graded.iter().find(|one| one.place == place) {
            None => (None, "not graded, as it could not have counted"),
            Some(one) if !one.is_sure => (None, "its score cannot be told"),
            Some(one) if is_rival(version) => (Some(one.score), "it is not on the graded branch"),
            Some(one) => (Some(one.score), "it earns no more"),
        };
        Some(PassedOver { commit: version.timing.clone()?.commit?, score, why: why.into() })
    };
    entry
        .versions
        .iter()
        .enumerate()
        .filter(|(place, _)| *place != counted)
        .filter_map(one)
        .collect()
}

fn rival_doubt(rival: &Assessed) -> Review {
    let commit = timing_of(&rival.report).and_then(|timing| timing.commit.as_ref());
    let earns =
        if rival.is_sure { format!("earns {}", rival.score) } else { "may earn more".into() };
    Review {
        reason: format!(
            "Commit {} was made in time too, but on another branch, and {earns}.",
            commit.map_or("", |commit| commit.short_id())
        ),
        next_step: "Name the commit that counts with --commits.".into(),
    }
}

fn stale_fix() -> Review {
    Review {
        reason: "Staff made a fix for other work than is graded now.".into(),
        next_step: "Delete or replace its folder in staff/fixes, or confirm it by emptying its \
                    `work` cell in staff/fixes.csv."
            .into(),
    }
}

fn kept_elsewhere(paths: &[String]) -> Review {
    Review {
        reason: format!(
            "Some cases fail, and git keeps these submodules or large files elsewhere, where the \
             grader does not fetch them: {}.",
            some_of(paths.iter().map(escape), 4)
        ),
        next_step: "Give their files with --fixes, or set the score with --adjust.".into(),
    }
}
