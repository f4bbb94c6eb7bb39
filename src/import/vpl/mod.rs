//! Moodle VPL's `vpl_evaluate.cases`.

mod checks;
mod files;
mod parse;

use std::path::Path;

use super::draft::{ANY_LANGUAGE, Draft, ImportOptions, at_line, refusal};
use crate::case_text::one_line;
use crate::judge::is_only_numbers;
use crate::model::{CommandError, Points};
use checks::{checks, run_line};
use parse::{Reduction, VplCase, parse};

pub const MARK: &str = "vpl_evaluate.cases";

const PREFACE: &str = "\
# As in VPL, the cases take turns in one folder, stderr counts as output, and the exit code does
# only where a case says so.
[group]
shared_folder = true

[defaults]
vpl_terminal = true
";
/// VPL's own default. Where every reduction is a share, the maximum only scales the score.
const USUAL_MAXIMUM: f64 = 10.0;
/// What Moodle allows a whole evaluation by default, which VPL divides among the cases.
const SECONDS_IN_ALL: usize = 240;

/// `named` is what the import was given: the file or its folder.
pub fn read(
    path: &Path,
    named: &Path,
    options: &ImportOptions,
    draft: &mut Draft,
) -> Result<(), CommandError> {
    let text = draft.read_text(path)?;
    let text = text.replace('\r', if text.contains('\n') { "" } else { "\n" });
    let tests = parse(path, &text, draft)?;
    if tests.is_empty() {
        return Err(draft.nothing_left(path));
    }
    warn_of_wordless_outputs(path, &tests, draft);

    let total = maximum(path, &tests, options.total)?;
    if options.total.is_none() {
        draft.note(
            path.display(),
            format!("the maximum grade is taken to be {total}; --total gives another"),
        );
    }
    let is_even = tests.iter().all(|test| test.reduction.is_none());
    let (mut cases, mut at_stake) = (String::new(), 0.0);
    for test in &tests {
        let keys = checks(test).map_err(|reason| {
            let said = format!(
                "the case {:?} cannot be carried over, since {reason}; change it, or remove it and add it to the suite with `manual = true`",
                test.title
            );
            refusal(at_line(path, reason.line()), said)
        })?;
        let before = Points::nearest(at_stake);
        at_stake += match test.reduction {
            Some(Reduction::Percent(share)) => total * share / 100.0,
            Some(Reduction::Points(amount)) => amount,
            None => total / tests.len() as f64,
        };
        // Rounded one by one, sixths would not add up to the whole.
        let points = Points::nearest(at_stake) - before;
        cases += &draft.case_header(&test.title);
        cases += &draft.stdin(&test.input);
        cases += &keys;
        if !is_even {
            cases += &format!("points = {points}\n");
        }
        if !test.hint.is_empty() {
            cases += &format!("hint = {}\n", one_line(&test.hint));
        }
    }

    let files = files::copy_all(path, named, options.reference, draft)?;
    draft.settings = format!("binary = \"program\"\ntotal = {total}\n");
    if !is_even && Points::nearest(at_stake) != Points::nearest(total) {
        draft.settings += "scoring = \"deduct\"   # a failed case takes its points off the total\n";
    }
    if !files.is_empty() {
        draft.settings += &format!("exclude = [\"{}\"]\n", files::FOLDER);
    }
    let seconds = (SECONDS_IN_ALL / tests.len()).max(2);
    draft.settings += &format!(
        "limits = {{ time = \"{seconds}s\", wall = \"{seconds}s\" }}\n{ANY_LANGUAGE}{files}"
    );
    draft.write("cases.toml", format!("{PREFACE}{}{cases}", run_line("./program 2>&1 || true")));
    Ok(())
}

/// The activity's maximum is not in the file, and decides what a reduction in points costs.
fn maximum(path: &Path, tests: &[VplCase], given: Option<f64>) -> Result<f64, CommandError> {
    if let Some(total) = given {
        if Points::exactly(total).is_none_or(|total| total <= Points::ZERO) {
            return Err(refusal(
                format!("--total {total}"),
                "give a number above 0, with at most two decimals",
            ));
        }
        return Ok(total);
    }
    // Where every case has its points, and they add up to VPL's maximum or Moodle's, the file says it.
    let own_points = |test: &VplCase| match test.reduction {
        Some(Reduction::Points(amount)) => Some(amount),
        _ => None,
    };
    if let Some(sum) = tests.iter().map(own_points).sum::<Option<f64>>()
        && [USUAL_MAXIMUM, 100.0].contains(&Points::nearest(sum).value())
    {
        return Ok(Points::nearest(sum).value());
    }
    for test in tests {
        if let Some(Reduction::Points(amount)) = test.reduction
            && amount > 0.0
        {
            let reason = format!(
                "the case {:?} takes {amount} off the activity's maximum grade, which the file does not give; add it, as in --total 10",
                test.title
            );
            return Err(refusal(at_line(path, test.line), reason));
        }
    }
    Ok(USUAL_MAXIMUM)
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
