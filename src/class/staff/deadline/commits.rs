//! Which commits of a repository could count.

use std::collections::HashSet;

use super::terms::{PenaltyStep, Terms};
use crate::model::visible::escape;
use crate::model::{Commit, CommitChoice, Delay, Review, Student, Timing};
use crate::sheet::Moment;
use crate::submission::git::{Dated, Log};

const SHORTEST_ID: usize = 7;

struct Picker<'a> {
    terms: &'a Terms,
    log: &'a Log,
    /// The branch that is graded, the newest first.
    line: Vec<&'a Dated>,
    due: Option<&'a Moment>,
    is_extended: bool,
}

fn review(reason: impl Into<String>, next_step: &str) -> Review {
    Review { reason: reason.into(), next_step: next_step.into() }
}

/// The one in time, then the last of each penalty step, then those in time that the first lacks.
/// `named` is what staff gave for these students. Never none.
pub fn pick(
    terms: &Terms,
    students: &[Student],
    log: &Log,
    named: Option<&str>,
) -> Result<Vec<Timing>, Review> {
    let is_extended = students.iter().any(|student| terms.extensions.contains_key(&student.id));
    let line = log.head.as_ref().map(|head| log.line(head)).unwrap_or_default();
    let mut picker = Picker { terms, log, line, due: terms.due(students), is_extended };
    let Some(name) = named else { return picker.by_date(log.commits.keys().collect()) };
    if name.len() >= SHORTEST_ID
        && let Some(commit) = log.starting_with(name)
    {
        Ok(picker.by_name(commit, true))
    } else if let Some(commit) = log.tag(name) {
        // The student may have made or moved it at any time, so it does not vouch for a late commit.
        if picker.is_in_time(commit) {
            return Ok(picker.by_name(commit, false));
        }
        let delay = Delay::exactly(picker.past_due(commit));
        Ok(vec![Timing { delay, ..picker.timing(commit, CommitChoice::Named, 0) }])
    } else if let Some(tip) = log.branch(name) {
        picker.line = log.line(&tip.id);
        picker.by_date(log.held_by([&tip.id]))
    } else {
        Err(review(
            format!(
                "The repository has no one commit whose id starts with {}, and no such branch or tag.",
                escape(name)
            ),
            "Fetch it, as the student may have rewritten their history, or mend --commits.",
        ))
    }
}

impl Picker<'_> {
    fn past_due(&self, dated: &Dated) -> u64 {
        self.due.map_or(0, |due| dated.second.saturating_sub(due.second).max(0).unsigned_abs())
    }

    fn is_in_time(&self, dated: &Dated) -> bool {
        self.terms.step(self.due, self.past_due(dated)) == PenaltyStep::InTime
    }

    fn commit(&self, dated: &Dated, choice: CommitChoice) -> Commit {
        let at = Moment::at(dated.second, self.terms.time_zone()).to_string();
        Commit { id: dated.id.clone(), at, choice }
    }

    fn timing(&self, dated: &Dated, choice: CommitChoice, later_commits: usize) -> Timing {
        Timing {
            commit: Some(self.commit(dated, choice)),
            later_commits,
            due: self.due.map(Moment::to_string),
            is_extended: self.is_extended,
            ..Timing::default()
        }
    }

    /// Of the `count` newest commits, the last of each step, the earliest step first.
    fn late_steps(&self, count: usize) -> Vec<Timing> {
        // A commit cannot be older than those that it follows, so their dates widen its delay.
        let mut latest = 0;
        let mut delays: Vec<Delay> = Vec::new();
        for dated in self.line.iter().rev() {
            latest = self.past_due(dated).max(latest);
            delays.push(Delay { least: self.past_due(dated), most: Some(latest) });
        }
        let (mut steps, mut all) = (HashSet::new(), Vec::new());
        for (place, (dated, &delay)) in
            self.line.iter().zip(delays.iter().rev()).take(count).enumerate()
        {
            let step = self.terms.step(self.due, delay.least);
            if step != PenaltyStep::PastCutoff && steps.insert(step) {
                let choice =
                    if place == 0 { CommitChoice::Newest } else { CommitChoice::LastOfItsStep };
                all.push(Timing { delay, ..self.timing(dated, choice, place) });
            }
        }
        all.reverse();
        all
    }

    /// Staff's list of ids is from the deadline, so a commit that it lacks came later, whatever its
    /// date. A tag shows no such thing.
    fn by_name(&self, named: &Dated, is_from_the_deadline: bool) -> Vec<Timing> {
        let held = self.log.held_by([&named.id]);
        let newer = self.line.iter().take_while(|dated| !held.contains(&dated.id)).count();
        let mut all = vec![self.timing(named, CommitChoice::Named, newer)];
        let Some(deadline) = self.terms.general_due() else { return all };
        for mut timing in self.late_steps(newer) {
            let dated = self.line[timing.later_commits];
            let is_charged = self.terms.rule.is_some() && self.due.is_some();
            if dated.second > deadline.second && (is_charged || self.is_in_time(dated)) {
                all.push(timing);
            } else if is_charged && is_from_the_deadline {
                timing.delay = if self.is_extended { Delay::UNKNOWN } else { Delay::SOME };
                all.push(timing);
            }
        }
        all
    }

    /// `in_reach` are the commits that may hold work in time.
    fn by_date(&self, in_reach: HashSet<&String>) -> Result<Vec<Timing>, Review> {
        let Some(&newest) = self.line.first() else {
            return Err(if self.log.commits.is_empty() {
                review(
                    "The repository has no commit that the grader can read.",
                    "Clone it again with a plain `git clone`, or set the score with --adjust.",
                )
            } else {
                review(
                    "The repository has several branches, and none is its default.",
                    "Name the branch that counts with --commits.",
                )
            });
        };
        let place = self.line.iter().position(|dated| self.is_in_time(dated));
        let mut all = Vec::new();
        if let Some(place) = place {
            let choice =
                if self.due.is_some() { CommitChoice::LastInTime } else { CommitChoice::Newest };
            let late = self.line[place..].iter().find(|dated| !self.is_in_time(dated));
            let doubt = late.map(|late| self.backdated(self.line[place], late));
            all.push(Timing { doubt, ..self.timing(self.line[place], choice, place) });
        }
        let late = self.late_steps(place.unwrap_or(self.line.len()));
        if self.terms.rule.is_some() || all.is_empty() {
            all.extend(late);
        }
        if all.is_empty() {
            let delay = Delay::exactly(self.past_due(newest));
            all.push(Timing { delay, ..self.timing(newest, CommitChoice::Newest, 0) });
        } else if place.is_none() && self.terms.rule.is_none() {
            all[0].doubt = Some(review(
                "No commit was made by the deadline.",
                "Take the late work with --late or --extensions, or set the score with --adjust.",
            ));
        }
        if place.is_none() && self.log.is_shallow {
            all[0].doubt = Some(review(
                "The clone is shallow, and ends before it reaches a commit made in time.",
                "Clone it again without --depth.",
            ));
        }
        all.extend(self.rivals(place.map(|place| self.line[place]), &in_reach));
        Ok(all)
    }

    /// The last of each line of work that was in time and that `graded` lacks, the newest first.
    fn rivals(&self, graded: Option<&Dated>, in_reach: &HashSet<&String>) -> Vec<Timing> {
        let held = self.log.held_by(graded.map(|dated| &dated.id));
        let mut lacking: Vec<&Dated> = self.log.commits.values().collect();
        lacking.retain(|it| {
            in_reach.contains(&it.id) && !held.contains(&it.id) && self.is_in_time(it)
        });
        let superseded = self.log.held_by(lacking.iter().flat_map(|dated| &dated.parents));
        lacking.retain(|dated| !superseded.contains(&dated.id));
        lacking.sort_by_key(|dated| std::cmp::Reverse(dated.second));
        lacking.iter().map(|dated| self.timing(dated, CommitChoice::OtherBranch, 0)).collect()
    }

    fn backdated(&self, in_time: &Dated, late: &Dated) -> Review {
        let [in_time, late] = [in_time, late].map(|it| self.commit(it, CommitChoice::Newest));
        review(
            format!(
                "Commit {} is dated in time, but it follows commit {} of {}, so one of the dates \
                 is wrong.",
                in_time.short_id(),
                late.short_id(),
                late.at
            ),
            "Name the commit that counts with --commits.",
        )
    }
}
