//! Suites, groups, cases and points, for `grader list`.

use super::{Appearance, Tone};
use crate::judge::visible::{counted, escape};
use crate::model::{Case, Points};

/// Without `each_case`, a line a group.
pub fn render(suite: &str, cases: &[&Case], each_case: bool, look: Appearance) -> String {
    let size = |cases: &[&Case]| {
        format!(
            "{}, {}",
            counted(cases.len(), "case"),
            points(cases.iter().map(|case| case.points).sum())
        )
    };
    let mut text = format!("{}: {}\n", look.paint(Tone::Strong, &escape(suite)), size(cases));
    let width = cases.iter().map(|case| case.id.chars().count()).max().unwrap_or(0).min(50);
    for group in cases.chunk_by(|one, next| one.group() == next.group()) {
        text += &format!(
            "  {}: {}\n",
            look.paint(Tone::Strong, &escape(group[0].group())),
            size(group)
        );
        for case in group.iter().filter(|_| each_case) {
            let traits = [
                (case.hidden, "hidden"),
                (case.pinned, "pinned"),
                (case.trial().is_none(), "sources only"),
                (case.trial().is_some_and(|trial| trial.memory_check), "with --memory-check"),
            ];
            let traits: Vec<&str> =
                traits.iter().filter(|(has, _)| *has).map(|&(_, name)| name).collect();
            let line = format!(
                "    {:width$}  {:>5}  {}",
                escape(&case.id),
                case.points.to_string(),
                look.paint(Tone::Faint, &traits.join(", "))
            );
            text += &format!("{}\n", line.trim_end());
        }
    }
    text
}

fn points(points: Points) -> String {
    format!("{points} point{}", if points == Points::ONE { "" } else { "s" })
}
