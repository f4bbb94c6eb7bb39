//! Which failure has lost an all-or-nothing group, so that the rest of it need not run.
//!
//! Cases end in any order, so only a failure that comes earlier in the agenda stops a case. The
//! first failure is then never stopped, and the outcome is that of running them one by one.

use std::collections::HashMap;

use super::scope::skip;
use crate::model::{Case, Suite};

pub struct Losses<'a> {
    cases: &'a [&'a Case],
    /// By the case's place, if it is part of an all-or-nothing group.
    members: Vec<Option<Teammate>>,
    /// By group, the place of its first failure, and of its first that is not hidden.
    first: HashMap<&'a str, usize>,
    first_visible: HashMap<&'a str, usize>,
}

#[derive(Clone, Copy)]
struct Teammate {
    /// Its turn in the agenda.
    rank: usize,
    may_be_stopped: bool,
}

impl<'a> Losses<'a> {
    /// `order` has the places of the cases, as they are dealt out.
    pub fn new(suite: &Suite, cases: &'a [&'a Case], order: &[usize]) -> Self {
        let needed_alone = needed_alone(suite);
        let mut members = vec![None; cases.len()];
        for (rank, &place) in order.iter().enumerate() {
            let case = cases[place];
            if suite.is_all_or_nothing(case) {
                // One that is skipped must stay so, or it would add to the maximum.
                let may_be_stopped = skip(suite, case, false).is_none()
                    && needed_alone.binary_search(&&*case.id).is_err();
                members[place] = Some(Teammate { rank, may_be_stopped });
            }
        }
        Self { cases, members, first: HashMap::new(), first_visible: HashMap::new() }
    }

    pub fn note_failure(&mut self, place: usize) {
        let (case, members) = (self.cases[place], &self.members);
        let rank = |place: usize| members[place].map(|member| member.rank);
        let note = |firsts: &mut HashMap<&'a str, usize>| {
            let first = firsts.entry(case.group()).or_insert(place);
            if rank(place) < rank(*first) {
                *first = place;
            }
        };
        if members[place].is_some() {
            note(&mut self.first);
            if !case.hidden {
                note(&mut self.first_visible);
            }
        }
    }

    /// The place of the failure that stops this case.
    pub fn culprit(&self, place: usize) -> Option<usize> {
        let (case, own) = (self.cases[place], self.members[place]?);
        // A hidden failure tells a student nothing, so they still get the first that does.
        let firsts = if case.hidden { &self.first } else { &self.first_visible };
        let first = *firsts.get(case.group())?;
        if own.may_be_stopped && self.members[first]?.rank < own.rank { Some(first) } else { None }
    }
}

/// The ids, sorted, that a `needs` names without the rest of their group. Points elsewhere hang on
/// whether these pass.
fn needed_alone(suite: &Suite) -> Vec<&str> {
    let mut sizes: HashMap<&str, usize> = HashMap::new();
    for case in suite.cases.iter().filter(|case| suite.is_all_or_nothing(case)) {
        *sizes.entry(case.group()).or_default() += 1;
    }
    let mut ids = Vec::new();
    for list in &suite.prerequisites {
        let named = list.iter().map(|&place| &suite.cases[place]);
        let named: Vec<&Case> = named.filter(|case| suite.is_all_or_nothing(case)).collect();
        for part in named.chunk_by(|one, next| one.group() == next.group()) {
            if part.len() < sizes[part[0].group()] {
                ids.extend(part.iter().map(|case| &*case.id));
            }
        }
    }
    ids.sort_unstable();
    ids
}
