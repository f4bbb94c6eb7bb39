//! Carries what is new in a given sheet into the staff folder's own, and drops nothing else.

use std::collections::{HashMap, HashSet};

use super::statement::{Statement, StatementKey};
use crate::class::people::Subject;

/// The sheets that are given together.
#[derive(Default)]
pub struct Offer {
    pub now: Vec<Statement>,
    /// What the same paths brought the last time.
    pub before: Vec<Statement>,
    /// Of that, what the grader had written there itself.
    pub prefilled: HashSet<StatementKey>,
    /// What stays although these sheets lack it.
    pub spared: HashSet<StatementKey>,
}

pub struct Giving<'a> {
    pub members: &'a dyn Fn(&Subject) -> Vec<String>,
    /// Whether it was for other work than was graded last, so that to change it is to replace it.
    pub is_stale: &'a dyn Fn(&Statement) -> bool,
}

pub enum Objection {
    Disagree(Box<[Statement; 2]>),
    WouldDrop(Vec<Statement>),
}

/// One for each key. Of two that agree, the one that says what it was given for.
fn joined(statements: Vec<Statement>) -> Result<Vec<Statement>, Objection> {
    let (mut all, mut places): (Vec<Statement>, HashMap<StatementKey, usize>) = Default::default();
    for statement in statements {
        let place = *places.entry(statement.key()).or_insert(all.len());
        match all.get_mut(place) {
            None => all.push(statement),
            Some(other) if other.value != statement.value => {
                return Err(Objection::Disagree([other.clone(), statement].into()));
            }
            Some(other) if other.work().is_empty() && !statement.work().is_empty() => {
                *other = statement;
            }
            Some(_) => {}
        }
    }
    Ok(all)
}

impl Giving<'_> {
    /// Returns what was withdrawn or replaced. After a refusal, `ours` is of no use.
    pub fn give(
        &self,
        ours: &mut Vec<Statement>,
        offer: Offer,
    ) -> Result<Vec<Statement>, Objection> {
        let before: HashMap<StatementKey, &Statement> =
            offer.before.iter().map(|statement| (statement.key(), statement)).collect();
        let places: HashMap<StatementKey, usize> =
            ours.iter().enumerate().map(|(place, statement)| (statement.key(), place)).collect();
        // A row for a team and the same for each member say one thing.
        let mut by_member: HashMap<(String, String, String), usize> = HashMap::new();
        for (place, statement) in ours.iter().enumerate() {
            by_member.extend(self.for_each_member(statement).into_iter().map(|it| (it, place)));
        }
        let (count, mut withdrawn) = (ours.len(), Vec::new());
        let (mut kept, mut restated) = (HashSet::new(), HashSet::new());
        for theirs in joined(offer.now)? {
            let last = before.get(&theirs.key()).copied();
            let is_new = last.is_none_or(|it| it.value != theirs.value || it.work != theirs.work);
            if let Some(&place) = places.get(&theirs.key()) {
                kept.insert(place);
                if is_new {
                    withdrawn.extend(self.update(&mut ours[place], theirs, last));
                }
                continue;
            }
            let members = self.for_each_member(&theirs);
            let alike: Vec<usize> =
                members.iter().filter_map(|it| by_member.get(it).copied()).collect();
            let is_for_a_team = matches!(theirs.subject, Subject::Team(_));
            if !members.is_empty() && alike.len() == members.len() && !(is_new && is_for_a_team) {
                kept.extend(alike);
            } else if is_new {
                let work =
                    alike.first().map_or(theirs.work.clone(), |&place| ours[place].work.clone());
                restated.extend(alike);
                ours.push(Statement { work, ..theirs });
            }
        }
        let (mut dropped, mut remaining) = (Vec::new(), Vec::new());
        for (place, statement) in std::mem::take(ours).into_iter().enumerate() {
            let key = statement.key();
            let was_brought = before.get(&key).is_some_and(|it| it.value == statement.value);
            if place >= count || kept.contains(&place) || statement.value.is_empty() {
                remaining.push(statement);
            } else if was_brought && !offer.prefilled.contains(&key) {
                withdrawn.push(statement);
            } else if offer.spared.contains(&key) {
                remaining.push(statement);
            } else if !restated.contains(&place) {
                dropped.push(statement);
            }
        }
        *ours = remaining;
        if dropped.is_empty() { Ok(withdrawn) } else { Err(Objection::WouldDrop(dropped)) }
    }

    fn for_each_member(&self, statement: &Statement) -> Vec<(String, String, String)> {
        let (_, about) = statement.key();
        let members = (self.members)(&statement.subject).into_iter();
        members.map(|id| (id, about.clone(), statement.value.clone())).collect()
    }

    /// `last` is what the same path said before. Returns what was replaced.
    fn update(
        &self,
        ours: &mut Statement,
        mut theirs: Statement,
        last: Option<&Statement>,
    ) -> Option<Statement> {
        let has_other_work = last.is_some_and(|last| last.work() != theirs.work());
        let is_out_of_more = theirs.out_of != ours.out_of && last.is_none();
        if ours.value == theirs.value && !is_out_of_more {
            if has_other_work && theirs.work.is_some() {
                (ours.work, ours.out_of) = (theirs.work, theirs.out_of);
            }
            return None;
        }
        if (self.is_stale)(ours) && !has_other_work {
            theirs.work = None;
        }
        Some(std::mem::replace(ours, theirs))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Such as `ada=1 red=2@w`, where `red` is a team of ada and bo, and `w` the work.
    fn statements(written: &str) -> Vec<Statement> {
        let one = |written: &str| {
            let (who, rest) = written.split_once('=').unwrap();
            let (value, work) = rest.split_once('@').map_or((rest, None), |it| (it.0, Some(it.1)));
            let subject = if who == "red" { Subject::Team } else { Subject::Student }(who.into());
            Statement { work: work.map(Into::into), ..Statement::new(subject, "", value.into()) }
        };
        written.split_whitespace().map(one).collect()
    }

    #[test]
    fn a_sheet_says_only_what_is_new_in_it_and_withdraws_only_its_own() {
        for (ours, before, now, after) in [
            ("ada=1", "ada=1", "ada=2 bo=1", Some("ada=2 bo=1")),
            ("ada=1 bo=1", "ada=1 bo=1", "bo=1", Some("bo=1")),
            ("ada=1", "", "bo=1", None),
            ("ada=2", "ada=1", "", None),
            // Staff changed one row in the folder, and deleted another.
            ("ada=2", "ada=1 bo=1", "ada=1 bo=1 cy=1", Some("ada=2 cy=1")),
            ("", "", "ada=1 ada=2", None),
            ("ada=1@w bo=1@w", "", "red=1", Some("red=1@w")),
            ("red=1", "", "ada=1 bo=1", Some("red=1")),
            ("ada=1", "", "red=1", Some("red=1")),
            ("ada=1", "", "red=2", None),
            ("ada=1@old", "", "ada=1", Some("ada=1@old")),
            ("ada=1@old", "ada=1@old", "ada=1@", Some("ada=1@")),
            ("ada=1@old", "ada=1@old", "ada=2@old", Some("ada=2")),
            ("ada=1@w", "ada=1@w", "ada=2@w", Some("ada=2@w")),
        ] {
            let members = |subject: &Subject| match subject {
                Subject::Team(_) => vec!["ada".into(), "bo".into()],
                Subject::Student(id) => vec![id.clone()],
            };
            let giving = Giving { members: &members, is_stale: &|it| it.work() == "old" };
            let offer =
                Offer { now: statements(now), before: statements(before), ..Offer::default() };
            let mut found = statements(ours);
            let found = giving.give(&mut found, offer).ok().map(|_| found);
            assert_eq!(found, after.map(statements), "{ours} | {before} | {now}");
        }
    }
}
