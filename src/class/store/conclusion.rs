//! From a student's results and staff's decisions to a status and a score.

use super::history::Grounds;
use super::manifest::{Manifest, build_failure};
use crate::class::staff::apply_marks;
use crate::model::{CaseResult, Report, Review, Status, Verdict};
use crate::score;

impl Manifest {
    /// Brings a stored report up to date, and its history with it.
    pub fn conclude(&self, report: &mut Report) {
        let grounds = Grounds::of(report);
        self.decide(report);
        grounds.extend_into(report, &self.run_began);
    }

    /// Gives a student's report its marks, penalty, adjustments, doubts, status and final score.
    pub fn decide(&self, report: &mut Report) {
        let Some(mut standing) = report.student.take() else { return };
        let id = standing.student.id.clone();
        standing.adjustments = self.said.adjustments_of(&id).to_vec();
        standing.marks =
            self.said.marks.get(&id).map(|given| given.marks.clone()).unwrap_or_default();
        standing.has_unclear_owner = self.doubts.contains_key(&id);
        let unmarked = apply_marks(&self.said.manual_cases, &standing.marks, &mut report.cases);
        let untimed = self.said.terms.apply(&mut standing);
        // Waiting for staff must not hide that the grader failed.
        let waiting = if report.has(Verdict::GraderError) { None } else { untimed.or(unmarked) };
        report.review = self
            .doubts
            .get(&id)
            .cloned()
            .or_else(|| report.cases.iter().find_map(CaseResult::review))
            .or_else(|| self.shared_doubt(report))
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
        report.student = Some(standing);
        score::conclude(report);
    }

    fn shared_doubt(&self, report: &Report) -> Option<Review> {
        let shared = self.shared_failure.as_ref()?;
        let failure =
            build_failure(report).filter(|failure| failure.evidence.cause == shared.cause)?;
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
