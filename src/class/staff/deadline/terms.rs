//! What staff have said about time, and what that makes of one student's work.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::rule::{LateRule, Undecided};
use crate::model::{Delay, Review, Standing, Student, Timing};
use crate::sheet::Moment;

/// Stored. The maps are by student id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub deadline: Option<Moment>,
    pub rule: Option<LateRule>,
    pub extensions: BTreeMap<String, Extension>,
    pub commits: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extension {
    Until(Moment),
    /// Never late.
    Excused,
}

impl Terms {
    /// In which times without a zone are read, and commits' dates are written.
    pub fn time_zone(&self) -> TimeZone {
        self.deadline.as_ref().map_or(TimeZone::UTC, Moment::time_zone)
    }

    /// The latest that any of these students has. `None` if they cannot be late.
    pub fn due(&self, students: &[Student]) -> Option<&Moment> {
        let mut due = self.deadline.as_ref()?;
        for extension in students.iter().filter_map(|student| self.extensions.get(&student.id)) {
            match extension {
                Extension::Excused => return None,
                Extension::Until(until) if until.second > due.second => due = until,
                Extension::Until(_) => {}
            }
        }
        Some(due)
    }

    /// Whether both would pick the same commits for these students.
    pub fn picks_as(&self, other: &Self, students: &[Student]) -> bool {
        let names_the_same =
            |student: &Student| self.commits.get(&student.id) == other.commits.get(&student.id);
        self.due(students) == other.due(students)
            && self.rule.is_some() == other.rule.is_some()
            && students.iter().all(names_the_same)
    }

    /// Works out the student's lateness and its penalty. Returns why that cannot be done.
    pub fn apply(&self, standing: &mut Standing) -> Option<Review> {
        let of_commit = standing.timing.take().filter(|timing| timing.commit.is_some());
        let mut timing = of_commit.or_else(|| self.by_the_site(&standing.student))?;
        let penalty = self.rule.map_or(Ok(None), |rule| rule.penalty(timing.delay));
        let review = match &penalty {
            _ if timing.doubt.is_some() => timing.doubt.clone(),
            Err(Undecided) => Some(undecided(timing.delay)),
            Ok(_) => None,
        };
        timing.penalty = penalty.unwrap_or_default();
        if timing.delay != Delay::UNKNOWN {
            standing.student.late = timing.delay.is_late();
        }
        standing.timing = Some(timing);
        review
    }

    fn by_the_site(&self, student: &Student) -> Option<Timing> {
        let extension = self.extensions.get(&student.id);
        if self.rule.is_none() && extension.is_none() {
            return None;
        }
        let stated = student.delay.unwrap_or(if student.late { Delay::SOME } else { Delay::NONE });
        let due = self.due(std::slice::from_ref(student));
        let delay = match (extension, due.zip(self.deadline.as_ref())) {
            (None, _) => stated,
            (Some(Extension::Excused), _) => Delay::NONE,
            _ if stated == Delay::NONE => stated,
            // The site counts from an extension of its own, which need not be the one given here.
            (Some(_), Some((due, deadline))) if !student.has_site_extension => {
                stated.less(due.second.abs_diff(deadline.second))
            }
            (Some(_), _) => Delay::UNKNOWN,
        };
        Some(Timing {
            due: if student.has_site_extension { None } else { due.map(Moment::to_string) },
            is_extended: extension.is_some() || student.has_site_extension,
            delay,
            ..Timing::default()
        })
    }

    /// As a sentence for staff, so that a wrong zone shows at once.
    pub fn summary(&self) -> Option<String> {
        let deadline = self.deadline.iter().map(|moment| format!("Deadline: {moment}."));
        let rule = self.rule.iter().map(|rule| format!("Late work loses {rule}."));
        let sentences: Vec<String> = deadline.chain(rule).collect();
        if sentences.is_empty() { None } else { Some(sentences.join(" ")) }
    }
}

fn undecided(delay: Delay) -> Review {
    let reason = if delay.is_late() {
        "The work is late, but the grader cannot tell by how much, and the penalty depends on that."
    } else {
        "The grader cannot tell whether the work was in time."
    };
    Review {
        reason: reason.into(),
        next_step: "Look up when it came. Then write `excused` for the student in --extensions, \
                    and give any penalty with --adjust."
            .into(),
    }
}
