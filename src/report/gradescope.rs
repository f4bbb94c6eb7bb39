//! Gradescope's `results.json`.

use serde_json::{Value, json};

use super::details::details;
use super::{Appearance, phrases};
use crate::model::{Report, Verdict};
use crate::score::{Stake, Tally, offered};

/// Past this much text, failures keep only their verdict.
const DETAILED_UP_TO: usize = 1 << 20;

/// `pending` are the cases with no result yet. The file is valid with them, so a run that is cut
/// short keeps the points earned until then.
pub fn render(report: &Report, pending: &[Stake]) -> String {
    let pending: Vec<&Stake> = pending.iter().filter(|line| line.applies).collect();
    let mut written = 0;
    let graded = report.cases.iter().map(|case| {
        let output = match case.verdict {
            Verdict::Pass => String::new(),
            verdict if written > DETAILED_UP_TO => verdict.to_string(),
            verdict => format!("{verdict}\n{}", details(case, "", Appearance::PLAIN)),
        };
        written += output.len();
        let status = if case.verdict.is_failure() { "failed" } else { "passed" };
        (&case.id, case.score, case.max_score, status, output)
    });
    let unreached = pending.iter().map(|case| {
        (
            &case.id,
            Default::default(),
            case.max_score(),
            "failed",
            "Grading stopped before this case.".into(),
        )
    });
    let tests: Vec<Value> = (1_usize..)
        .zip(graded.chain(unreached))
        .map(|(number, (name, score, max_score, status, output))| {
            json!({
                "name": name, "name_format": "text", "number": number.to_string(), "score": score,
                "max_score": max_score, "status": status, "output": output, "output_format": "text",
                "visibility": "visible",
            })
        })
        .collect();
    let headline = match pending.len() {
        0 => format!("Score: {}.", phrases::score(report)),
        left => format!(
            "Grading stopped with {left} of {} cases still to run, so this score is not final.",
            tests.len()
        ),
    };
    let mut output = vec![headline];
    if !pending.is_empty() || report.has(Verdict::GraderError) {
        output.push("Please tell the course staff.".into());
    }
    output.extend(crate::report::remarks::circumstances(report));
    super::json::render(&json!({
        "score": Tally::with_pending(report, offered(pending).0).score,
        "output": output.join("\n"),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "execution_time": report.cases.iter().map(|case| case.elapsed.as_secs_f64()).sum::<f64>().ceil() as u64,
        "tests": tests,
    }))
}
