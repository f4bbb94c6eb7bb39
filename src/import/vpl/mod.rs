//! Moodle VPL's `vpl_evaluate.cases`.

mod checks;
mod parse;

use std::path::Path;

use super::draft::{ANY_LANGUAGE, Draft, at_line};
use crate::case_text::one_line;
use crate::judge::is_only_numbers;
use crate::model::{CommandError, Points};
use checks::{checks, usual_run};
use parse::{Reduction, VplCase, parse};

const PREFACE: &str = "# As in VPL, stderr counts as output, carriage returns do not, and the exit \
                       code does only where a case says so.";

pub fn read(path: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    let text = draft.read_text(path)?;
    let text = text.replace('\r', if text.contains('\n') { "" } else { "\n" });
    let mut tests = parse(path, &text, draft)?;
    // VPL too leaves these out, before it shares the marks.
    for test in tests.extract_if(.., |test| test.variation.is_some()) {
        let reason = "it is for one variation, and a suite has none";
        note_left_out(draft, at_line(path, test.variation.unwrap_or_default()), &test, reason);
    }
    warn_of_prompts(path, &tests, draft);
    warn_of_wordless_outputs(path, &tests, draft);

    let total = likely_maximum(&tests);
    let is_even = tests.iter().all(|test| test.reduction.is_none());
    let (mut cases, mut at_stake) = (String::new(), 0.0);
    for test in &tests {
        let keys = match checks(test) {
            Ok(keys) => keys,
            Err(reason) => {
                note_left_out(draft, at_line(path, reason.line()), test, reason);
                continue;
            }
        };
        let points = match test.reduction {
            Some(Reduction::Percent(share)) => total * share / 100.0,
            Some(Reduction::Points(amount)) => amount,
            None => total / tests.len() as f64,
        };
        at_stake += points;
        cases += &draft.case_header(&test.title);
        cases += &draft.stdin(&test.input);
        cases += &keys;
        if !is_even {
            cases += &format!("points = {}\n", Points::nearest(points));
        }
        if !test.hint.is_empty() {
            cases += &format!("hint = {}\n", one_line(&test.hint));
        }
    }
    if cases.is_empty() {
        return Err(draft.nothing_left(path));
    }

    draft.settings = format!("binary = \"program\"\ntotal = {total}\n");
    if !is_even && (at_stake - total).abs() >= 1e-6 {
        draft.settings += "scoring = \"deduct\"   # a failed case takes its points off the total\n";
    }
    let seconds = (20 / tests.len()).max(2);
    draft.settings += &format!("limits.time = \"{seconds}s\"\n{ANY_LANGUAGE}");
    let to_change =
        if is_even { "`total`" } else { "`total` and the points that were percentages" };
    let assumption = format!(
        "the file does not give the maximum grade, so {total} is assumed; if it is another, \
         change {to_change}"
    );
    draft.note(path.display(), assumption);
    let defaults = format!("[defaults]\nrun = {}\nexit = \"any\"", one_line(&usual_run()));
    draft.write("cases.toml", format!("{PREFACE}\n{defaults}\n{cases}"));
    Ok(())
}

fn note_left_out(draft: &mut Draft, place: String, test: &VplCase, reason: impl std::fmt::Display) {
    draft.note(place, format!("the case {:?} is left out, since {reason}", test.title));
}

/// The activity's maximum is not in the file.
fn likely_maximum(tests: &[VplCase]) -> f64 {
    let mut amounts = Vec::new();
    for test in tests {
        if let Some(Reduction::Points(amount)) = test.reduction {
            amounts.push(amount);
        }
    }
    let is_out_of_100 =
        amounts.iter().any(|&amount| amount > 10.0) || amounts.iter().sum::<f64>() == 100.0;
    if is_out_of_100 { 100.0 } else { 10.0 }
}

fn warn_of_prompts(path: &Path, tests: &[VplCase], draft: &mut Draft) {
    let is_the_whole_output = |text: &str| {
        text.trim().starts_with('"') || is_only_numbers(text) && !text.trim().starts_with('*')
    };
    let mut exposed = tests.iter().filter(|test| {
        test.input.lines().count() > 1
            && test.outputs.iter().any(|output| is_the_whole_output(&output.text))
    });
    if let Some(first) = exposed.next() {
        let warning = format!(
            "in this case and {} more, VPL may overlook a prompt, if the program is quick, and the \
             suite never does; to allow prompts, start the numbers with * or use `ends_with`",
            exposed.count()
        );
        draft.note(at_line(path, first.line), warning);
    }
}

fn warn_of_wordless_outputs(path: &Path, tests: &[VplCase], draft: &mut Draft) {
    for output in tests.iter().flat_map(|test| &test.outputs) {
        let text = &output.text;
        if !text.contains(char::is_alphanumeric)
            && !text.contains(['"', '/'])
            && !is_only_numbers(text)
        {
            draft.note(
                at_line(path, output.line),
                "this output has no words, so anything passes it, as in VPL",
            );
        }
    }
}
