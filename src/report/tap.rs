//! The Test Anything Protocol, version 13: `prove` fails a stream that claims 14.

use super::details::details;
use super::{Appearance, phrases};
use crate::model::visible::escape;
use crate::model::{Report, Verdict};

pub fn render(report: &Report) -> String {
    let comment = |text: &str| {
        text.lines()
            .map(|line| format!("# {line}").trim_end().to_owned() + "\n")
            .collect::<String>()
    };
    let plain = |text: &str| escape(text).replace('\\', "\\\\").replace('#', "\\#");
    let mut text = format!("TAP version 13\n1..{}\n", report.cases.len());
    text.extend(crate::report::remarks::circumstances(report).iter().map(|line| comment(line)));
    for (number, case) in (1..).zip(&report.cases) {
        let name = plain(&case.id);
        text += &match case.verdict {
            Verdict::Pass => format!("ok {number} - {name}\n"),
            Verdict::Skipped => format!("ok {number} - {name} # SKIP {}\n", plain(&case.message)),
            verdict if case.costs_points() || verdict == Verdict::GraderError => {
                format!("not ok {number} - {name}\n")
            }
            // The protocol's word for a failure that does not count.
            _ if case.bonus > Default::default() => {
                format!("not ok {number} - {name} # TODO bonus\n")
            }
            _ => format!("not ok {number} - {name} # TODO worth no points\n"),
        };
        if case.verdict.is_failure() {
            let points = phrases::case_fraction(case);
            text += &comment(&format!(
                "{} ({points})\n{}",
                case.verdict,
                details(case, &report.command, Appearance::PLAIN)
            ));
        }
    }
    text + &comment(&format!("Score: {}", phrases::score(report)))
}
