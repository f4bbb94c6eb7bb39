//! Which commits of a repository are graded.

use super::terms::Terms;
use crate::model::{Commit, CommitChoice, Delay, Review, Student, Timing};
use crate::sheet::Moment;
use crate::submission::git::{Dated, GitError, Log};

pub struct Picked {
    /// What is graded in any case.
    pub first: Timing,
    /// A late commit that counts if its mark is better, even after the penalty.
    pub late: Option<Timing>,
    pub remark: Option<String>,
}

struct Picker<'a> {
    terms: &'a Terms,
    log: &'a Log,
    due: Option<&'a Moment>,
    is_extended: bool,
}

/// `named` is the commit that staff gave for these students.
pub fn pick(
    terms: &Terms,
    students: &[Student],
    log: &Log,
    named: Option<Dated>,
) -> Result<Picked, GitError> {
    let is_extended = students.iter().any(|student| terms.extensions.contains_key(&student.id));
    let picker = Picker { terms, log, due: terms.due(students), is_extended };
    match (named, picker.due) {
        (Some(named), _) => Ok(picker.by_name(&named)),
        (None, Some(due)) => picker.by_date(due),
        (None, None) => {
            let first = picker.timing(log.newest()?, CommitChoice::Newest);
            Ok(Picked { first, late: None, remark: None })
        }
    }
}

impl Picker<'_> {
    fn commit(&self, dated: &Dated, choice: CommitChoice) -> Commit {
        let at = Moment::at(dated.second, self.terms.time_zone()).to_string();
        Commit { id: dated.id.clone(), at, choice }
    }

    fn timing(&self, dated: &Dated, choice: CommitChoice) -> Timing {
        let place = self.log.main_line.iter().position(|other| other.id == dated.id);
        Timing {
            commit: Some(self.commit(dated, choice)),
            later_commits: place.unwrap_or(0),
            due: self.due.map(Moment::to_string),
            is_extended: self.is_extended,
            ..Timing::default()
        }
    }

    /// A commit cannot be older than those that it follows, so their dates widen its delay.
    fn late(&self, newest: &Dated, due: &Moment) -> Timing {
        let past_due = |second: i64| second.saturating_sub(due.second).max(0).unsigned_abs();
        let latest = self.log.main_line.iter().map(|dated| dated.second).max();
        let delay = Delay { least: past_due(newest.second), most: latest.map(past_due) };
        Timing { delay, ..self.timing(newest, CommitChoice::Newest) }
    }

    fn by_name(&self, named: &Dated) -> Picked {
        let first = self.timing(named, CommitChoice::Named);
        let newest = self.log.main_line.first().filter(|newest| newest.id != named.id);
        let mut late = None;
        if self.terms.rule.is_some()
            && let Some(newest) = newest
            && let Some(due) = self.due
        {
            let timing = late.insert(self.late(newest, due));
            // Staff's list is from the deadline, so a commit that it lacks came later, whatever
            // its date.
            if self.terms.deadline.as_ref().is_some_and(|all| newest.second <= all.second) {
                timing.delay = if self.is_extended { Delay::UNKNOWN } else { Delay::SOME };
            }
        }
        Picked { first, late, remark: None }
    }

    fn by_date(&self, due: &Moment) -> Result<Picked, GitError> {
        let (line, newest) = (&self.log.main_line, self.log.newest()?);
        let place = line.iter().position(|dated| dated.second <= due.second);
        let remark = self.other_branch(place.map(|place| &line[place]), due);
        let Some(place) = place else {
            let first = Timing { doubt: self.none_in_time(), ..self.late(newest, due) };
            return Ok(Picked { first, late: None, remark });
        };
        let mut first = self.timing(&line[place], CommitChoice::LastInTime);
        if let Some(late) = line[place..].iter().find(|dated| dated.second > due.second) {
            first.doubt = Some(self.backdated(&line[place], late));
        }
        let grades_late_work = place > 0 && self.terms.rule.is_some();
        let late = if grades_late_work { Some(self.late(newest, due)) } else { None };
        Ok(Picked { first, late, remark })
    }

    fn none_in_time(&self) -> Option<Review> {
        if self.log.is_shallow {
            return Some(Review {
                reason: "The clone is shallow, and ends before it reaches a commit made in time."
                    .into(),
                next_step: "Clone it again without --depth.".into(),
            });
        }
        if self.terms.rule.is_none() {
            Some(Review {
                reason: "No commit was made by the deadline.".into(),
                next_step: "Take the late work with --late or --extensions, or set the score with \
                        --adjust."
                    .into(),
            })
        } else {
            None
        }
    }

    fn backdated(&self, in_time: &Dated, late: &Dated) -> Review {
        let [in_time, late] = [in_time, late].map(|it| self.commit(it, CommitChoice::Newest));
        Review {
            reason: format!(
                "Commit {} is dated in time, but it follows commit {} of {}, so one of the dates \
                 is wrong.",
                in_time.short_id(),
                late.short_id(),
                late.at
            ),
            next_step: "Name the commit that counts with --commits.".into(),
        }
    }

    fn other_branch(&self, graded: Option<&Dated>, due: &Moment) -> Option<String> {
        let is_later = |dated: &&Dated| graded.is_none_or(|graded| dated.second > graded.second);
        let in_time = self.log.others.iter().filter(|dated| dated.second <= due.second);
        let latest = in_time.filter(is_later).max_by_key(|dated| dated.second)?;
        Some(format!(
            "Commit {} was made in time too, but on another branch, and was not graded.",
            self.commit(latest, CommitChoice::Newest).short_id()
        ))
    }
}
