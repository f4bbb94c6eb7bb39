//! What staff have said about time, and what that makes of one student's work.

use std::collections::HashMap;

use jiff::tz::TimeZone;

use super::rule::{Amount, LateRule, Period};
use crate::model::visible::counted;
use crate::model::{Adjustment, Delay, Points, Review, Student, Timing};
use crate::sheet::Moment;

/// The maps are by student id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    pub deadline: Option<Moment>,
    pub rule: Option<LateRule>,
    /// In seconds.
    pub grace: u64,
    pub cap: Option<Amount>,
    pub cutoff: Option<Moment>,
    pub extensions: HashMap<String, Extension>,
    pub commits: HashMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Extension {
    Until(Moment),
    /// Never late.
    Excused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PenaltyStep {
    InTime,
    /// With how often the rule applies.
    Late(u64),
    PastCutoff,
}

impl Terms {
    /// With no deadline, the cutoff is one.
    pub fn general_due(&self) -> Option<&Moment> {
        self.deadline.as_ref().or(self.cutoff.as_ref())
    }

    pub fn minds_time(&self) -> bool {
        self.general_due().is_some() || self.rule.is_some()
    }

    /// In which times without a zone are read, and commits' dates are written.
    pub fn time_zone(&self) -> TimeZone {
        self.general_due().map_or(TimeZone::UTC, Moment::time_zone)
    }

    /// The latest that any of these students has. `None` if they cannot be late, or it is the site's.
    pub fn due(&self, students: &[Student]) -> Option<&Moment> {
        let mut due = self.general_due()?;
        for extension in students.iter().filter_map(|student| self.extensions.get(&student.id)) {
            match extension {
                Extension::Excused => return None,
                Extension::Until(until) if until.second > due.second => due = until,
                Extension::Until(_) => {}
            }
        }
        Some(due)
    }

    /// Of work that came so many seconds after it was `due`.
    pub(super) fn step(&self, due: Option<&Moment>, seconds: u64) -> PenaltyStep {
        let is_cut_off = |(cutoff, due): (&Moment, &Moment)| {
            due.second.saturating_add_unsigned(seconds) > cutoff.second
        };
        match (self.rule.and_then(|rule| rule.each), due) {
            _ if seconds <= self.grace => PenaltyStep::InTime,
            _ if self.cutoff.as_ref().zip(due).is_some_and(is_cut_off) => PenaltyStep::PastCutoff,
            (Some(Period::Day), Some(due)) => {
                PenaltyStep::Late(due.days_begun(seconds, &self.time_zone()))
            }
            (Some(Period::Day), None) => PenaltyStep::Late(seconds.div_ceil(86_400)),
            (Some(Period::Hour), _) => PenaltyStep::Late(seconds.div_ceil(3600)),
            (None, _) => PenaltyStep::Late(1),
        }
    }

    /// For a student who has earned `scaled`. The outer `None` is for late work with no rule.
    fn penalty(&self, step: PenaltyStep, scaled: Points) -> Option<Option<Adjustment>> {
        let (amount, reason) = match step {
            PenaltyStep::InTime => return Some(None),
            PenaltyStep::PastCutoff => {
                (Amount::EVERYTHING, "work after the cutoff does not count".into())
            }
            PenaltyStep::Late(times) => {
                let (rule, cost) = (self.rule?, self.rule?.cost(times));
                let is_reached = |cap: &Amount| match cap.percent == cost.percent {
                    true => cap.points <= cost.points,
                    false => cap.of(scaled) <= cost.of(scaled),
                };
                match (self.cap.filter(is_reached), rule.each) {
                    (Some(cap), _) => (cap, format!("{rule}, up to {cap}")),
                    (None, None) => (cost, rule.to_string()),
                    (None, Some(period)) => (
                        cost,
                        format!("{rule}, so for {}", counted(times as usize, &period.to_string())),
                    ),
                }
            }
        };
        Some(Some(Adjustment {
            points: -amount.points,
            percent: amount.percent,
            sets_score: false,
            reason,
        }))
    }

    /// Gives the timing its penalty, or the least that it could be. Returns why that is not final.
    /// `students` are those whose extensions count.
    pub fn charge(
        &self,
        timing: &mut Timing,
        students: &[Student],
        scaled: Points,
    ) -> Option<Review> {
        let (due, Delay { least, most }) = (self.due(students), timing.delay);
        let [first, last] = [least, most.unwrap_or(u64::MAX)].map(|it| self.step(due, it));
        let [lowest, highest] = [first, last].map(|step| self.penalty(step, scaled));
        timing.penalty = lowest.clone().flatten();
        if last == PenaltyStep::InTime {
            timing.delay = Delay::NONE;
        }
        let size = |it: &Option<Option<Adjustment>>| {
            it.as_ref().map(|it| it.as_ref().map(|it| (it.points, it.percent)))
        };
        if timing.doubt.is_some() {
            timing.doubt.clone()
        } else if !self.minds_time() {
            None
        } else if lowest.is_none() {
            Some(Review {
                reason: "The work is late, and no rule says what that costs.".into(),
                next_step: "Give --late (100% takes none) or an extension, or set the score."
                    .into(),
            })
        } else if size(&lowest) != size(&highest) {
            Some(undecided(first != PenaltyStep::InTime))
        } else {
            None
        }
    }

    pub fn is_past_cutoff(&self, timing: &Timing, students: &[Student]) -> bool {
        self.step(self.due(students), timing.delay.least) == PenaltyStep::PastCutoff
    }

    /// For work that is no commit.
    pub fn by_the_site(&self, student: &Student) -> Option<Timing> {
        let extension = self.extensions.get(&student.id);
        if !self.minds_time() && extension.is_none() {
            return None;
        }
        let (stated, conflict) = self.stated_delay(student);
        let due = self.due(std::slice::from_ref(student));
        let delay = match (extension, due.zip(self.general_due())) {
            (None, _) => stated,
            (Some(Extension::Excused), _) => Delay::NONE,
            _ if stated == Delay::NONE => stated,
            // The site counts from an extension of its own, which need not be the one given here.
            (Some(_), Some((due, deadline))) if !student.has_site_extension => {
                stated.less(due.second.abs_diff(deadline.second))
            }
            (Some(_), _) => Delay::UNKNOWN,
        };
        let mut timing = Timing {
            due: if student.has_site_extension { None } else { due.map(Moment::to_string) },
            is_extended: extension.is_some() || student.has_site_extension,
            delay,
            ..Timing::default()
        };
        let steps = [delay.least, delay.most.unwrap_or(u64::MAX)].map(|it| self.step(due, it));
        if steps[0] != steps[1] {
            timing.doubt = conflict;
        }
        if student.has_site_extension && self.cutoff.is_some() && steps[0] != PenaltyStep::InTime {
            timing.doubt =
                if steps[0] == PenaltyStep::PastCutoff { None } else { Some(undecided(true)) };
        }
        Some(timing)
    }

    /// From the deadline. Where the site's date and its own late mark disagree, it allows for both.
    fn stated_delay(&self, student: &Student) -> (Delay, Option<Review>) {
        let marked = student.delay.unwrap_or(if student.late { Delay::SOME } else { Delay::NONE });
        let written = student.site_time.as_ref().filter(|_| !student.has_site_extension);
        let date = written.and_then(|text| Moment::alone(text, &self.time_zone()).ok());
        let Some((date, deadline)) = date.zip(self.general_due()) else { return (marked, None) };
        let dated = (date.second - deadline.second).max(0).unsigned_abs();
        if marked == Delay::UNKNOWN {
            return (Delay::exactly(dated), None);
        }
        // The date lacks its seconds, and so may the deadline.
        if dated + 120 >= marked.least && marked.most.is_none_or(|most| dated <= most + 60) {
            return (marked, None);
        }
        let conflict = Review {
            reason: format!(
                "The course site dates the work {date}, which does not fit both its own late mark \
                 and the deadline, {deadline}."
            ),
            next_step: "Give as --deadline the site's due date, in the zone that the site shows. \
                        Or write `excused` for the student in --extensions, and give any penalty \
                        with --adjust."
                .into(),
        };
        (marked.or(Delay::exactly(dated)), Some(conflict))
    }

    /// As a sentence for staff, so that a wrong zone shows at once.
    pub fn summary(&self) -> Option<String> {
        let mut sentences =
            Vec::from_iter(self.deadline.iter().map(|it| format!("Deadline: {it}.")));
        if self.grace > 0 {
            let grace = jiff::SignedDuration::from_secs(self.grace as i64);
            sentences.push(format!("Work up to {grace:#} late is in time."));
        }
        if let Some(rule) = self.rule {
            let cap = self.cap.map(|cap| format!(", up to {cap}")).unwrap_or_default();
            sentences.push(format!("Late work loses {rule}{cap}."));
        }
        sentences.extend(self.cutoff.iter().map(|it| format!("Work after {it} does not count.")));
        if sentences.is_empty() { None } else { Some(sentences.join(" ")) }
    }
}

fn undecided(is_late: bool) -> Review {
    let reason = if is_late {
        "The work is late, but the grader cannot tell by how much, and the penalty depends on that."
    } else {
        "The grader cannot tell whether the work was in time."
    };
    Review {
        reason: reason.into(),
        next_step: "If a newer download or worksheet shows the time, give it. Or look that up, \
                    write `excused` for the student in --extensions, and give any penalty with --adjust."
            .into(),
    }
}
