//! Suites, groups, cases and points, for `grader list`.

use super::phrases::points;
use super::{Appearance, Tone};
use crate::model::visible::{counted, escape};
use crate::model::{Case, Points, Suite, Task, some_of};
use crate::score::{self, Scheme, Stake};

/// Without `each_case`, a line a group.
pub fn render(suite: &Suite, cases: &[&Case], each_case: bool, look: Appearance) -> String {
    let scheme = Scheme::new(suite, cases, &|_| true);
    let mut lines = scheme.lines();
    let cases: Vec<(&Case, &[Stake])> = cases
        .iter()
        .map(|&case| (case, lines.split_off(..case.result_ids().len()).unwrap_or_default()))
        .collect();
    let size = |cases: &[(&Case, &[Stake])]| {
        let (usual, bonus) = score::offered(cases.iter().flat_map(|&(_, lines)| lines));
        let bonus =
            if bonus > Points::ZERO { format!(" and a bonus of {bonus}") } else { String::new() };
        format!("{}, {}{bonus}", counted(cases.len(), "case"), points(usual))
    };
    let mut text =
        format!("{}: {}\n", look.paint(Tone::Strong, &escape(&suite.name)), size(&cases));
    let width =
        scheme.lines().iter().map(|line| line.id.chars().count()).max().unwrap_or(0).min(50);
    for group in cases.chunk_by(|(one, _), (next, _)| one.group() == next.group()) {
        let name = group[0].0.group();
        let is_all = suite.groups.get(name).is_some_and(|group| group.is_all_or_nothing);
        text += &format!(
            "  {}: {}{}\n",
            look.paint(Tone::Strong, &escape(name)),
            size(group),
            if is_all { ", all or nothing" } else { "" }
        );
        if !each_case {
            continue;
        }
        for &(case, lines) in group {
            let needed = case.needs.iter().flat_map(|&list| &suite.prerequisites[list]);
            let needs = format!(
                "needs {}",
                some_of(
                    needed
                        .take(1000)
                        .map(|&place| escape(&suite.cases[place].id))
                        .collect::<Vec<_>>()
                        .into_iter(),
                    2
                )
            );
            let traits = [
                (case.bonus, "bonus"),
                (case.hidden, "hidden"),
                (case.pinned, "pinned"),
                (matches!(case.task, Task::Project(_)), "sources only"),
                (case.is_manual(), "marked by hand"),
                (
                    case.trial().is_some_and(|trial| trial.invocation.memory_check),
                    "with --memory-check",
                ),
                (!case.needs.is_empty(), &needs),
            ];
            let traits: Vec<&str> =
                traits.iter().filter(|(has, _)| *has).map(|&(_, name)| name).collect();
            for result in lines {
                let line = format!(
                    "    {:width$}  {:>5}  {}",
                    escape(&result.id),
                    result.points.to_string(),
                    look.paint(Tone::Faint, &traits.join(", "))
                );
                text += &format!("{}\n", line.trim_end());
            }
        }
    }
    text
}
