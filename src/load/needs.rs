//! `needs`: which cases each one waits for, and so in which stage it runs.

use std::collections::HashMap;

use globset::Glob;

use super::context::Context;
use super::node::{Bookmark, Node};
use crate::model::closest;
use crate::model::{Case, Suite, some_of};

/// One entry of a `needs`, as it was written.
#[derive(Clone)]
pub struct Need {
    pattern: String,
    /// Whether it comes from `[group]` or `[defaults]`.
    is_inherited: bool,
    place: Bookmark,
}

pub fn read(node: &Node, is_inherited: bool) -> Option<Vec<Need>> {
    node.list(|item| Some(Need { pattern: item.word()?, is_inherited, place: item.bookmark() }))
}

/// `written` has each case's entries.
pub fn resolve(context: &Context, suite: &mut Suite, written: &[Vec<Need>]) {
    if written.iter().all(Vec::is_empty) {
        return;
    }
    let ids: HashMap<String, usize> =
        suite.cases.iter().map(|case| case.id.clone()).zip(0..).collect();
    let mut lists: HashMap<String, usize> = HashMap::new();
    for (place, needs) in written.iter().enumerate() {
        for need in needs {
            // A group of that name comes before a case of the same file.
            let sibling = format!("{}/{}", suite.cases[place].group(), need.pattern);
            let is_sibling = ids.contains_key(&sibling)
                && !suite.defaults.contains_key(&format!("{}.toml", need.pattern));
            let pattern = if is_sibling { sibling } else { need.pattern.clone() };
            let list = *lists.entry(pattern).or_insert_with_key(|pattern| {
                let named = ids
                    .get(pattern)
                    .map_or_else(|| matching(&suite.cases, pattern), |&only| vec![only]);
                if named.is_empty() {
                    let near = closest(
                        pattern,
                        suite.cases.iter().flat_map(|case| [&case.id, case.group()]),
                    );
                    let help = near.map_or("name a group, a case's id or a glob".into(), |id| {
                        format!("did you mean {id}?")
                    });
                    need.place.complain(
                        context,
                        format!("`needs` names {pattern:?}, which matches no case"),
                        help,
                    );
                }
                suite.prerequisites.push(named);
                suite.prerequisites.len() - 1
            });
            if let Some(origins) = &context.origins {
                let entry = (suite.cases[place].group().into(), need.pattern.clone());
                origins.borrow_mut().needs.insert(entry, list);
            }
            // A whole file may wait for one of its own cases.
            if !(need.is_inherited && suite.prerequisites[list] == [place]) {
                suite.cases[place].needs.push(list);
            }
        }
    }
    if let Some(circle) = set_stages(suite) {
        let ids = circle.iter().map(|&place| suite.cases[place].id.clone());
        let message = match circle[..] {
            [only] => format!("`needs` makes a circle: {} needs itself", suite.cases[only].id),
            _ => format!("`needs` makes a circle of {}", some_of(ids, 8)),
        };
        written[circle[0]][0].place.complain(
            context,
            message,
            "remove one of these needs, or narrow it",
        );
    }
}

fn matching(cases: &[Case], pattern: &str) -> Vec<usize> {
    let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
    let fits =
        |text: &str| text == pattern || glob.as_ref().is_some_and(|glob| glob.is_match(text));
    let is_named = |case: &Case| {
        fits(&case.id) || case.id.match_indices('/').any(|(at, _)| fits(&case.id[..at]))
    };
    (0..cases.len()).filter(|&place| is_named(&cases[place])).collect()
}

/// Returns cases that wait for each other, if there are such.
fn set_stages(Suite { cases, prerequisites, .. }: &mut Suite) -> Option<Vec<usize>> {
    let (mut lists_with, mut waiting_on) =
        (vec![Vec::new(); cases.len()], vec![Vec::new(); prerequisites.len()]);
    for (list, members) in prerequisites.iter().enumerate() {
        members.iter().for_each(|&place| lists_with[place].push(list));
    }
    let mut open_lists = vec![0; cases.len()];
    for (place, case) in cases.iter().enumerate() {
        for &list in case.needs.iter().filter(|&&list| !prerequisites[list].is_empty()) {
            waiting_on[list].push(place);
            open_lists[place] += 1;
        }
    }
    let mut open_members: Vec<usize> = prerequisites.iter().map(Vec::len).collect();
    let mut ready: std::collections::VecDeque<usize> =
        (0..cases.len()).filter(|&place| open_lists[place] == 0).collect();
    // Cases leave the queue in the order of their stages, so the last of a list is its latest.
    while let Some(done) = ready.pop_front() {
        for &list in &lists_with[done] {
            open_members[list] -= 1;
            if open_members[list] > 0 {
                continue;
            }
            for &place in &waiting_on[list] {
                open_lists[place] -= 1;
                cases[place].stage = cases[done].stage + 1;
                if open_lists[place] == 0 {
                    ready.push_back(place);
                }
            }
        }
    }
    let is_stuck = |place: &usize| open_lists[*place] > 0;
    let (mut path, mut steps) = (Vec::new(), HashMap::new());
    let mut place = (0..cases.len()).find(is_stuck)?;
    while *steps.entry(place).or_insert(path.len()) == path.len() {
        path.push(place);
        place = cases[place]
            .needs
            .iter()
            .flat_map(|&list| &prerequisites[list])
            .copied()
            .find(is_stuck)?;
    }
    Some(path.split_off(steps[&place]))
}
