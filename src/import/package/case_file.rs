//! Writes one of a package's groups as a case file.

use super::groups::PackageTest;
use super::problem::Package;
use super::worth::{Earns, Scale, ScoredGroup};
use crate::case_text::{one_line, words};
use crate::import::draft::{Draft, below, files_below, refusal};
use crate::model::{CommandError, Points};

/// Case files lie side by side, so that each names the same paths.
fn flat_name(group: &str) -> String {
    group.replace('/', "-")
}

pub fn write(
    package: &Package,
    group: &ScoredGroup,
    scale: &Scale,
    draft: &mut Draft,
) -> Result<(), CommandError> {
    let (points, folder) = (scale.points(group.earns), package.top.join("data").join(group.name));
    let (mut settings, mut labels) = (String::new(), String::new());
    match group.earns {
        Earns::AllOrNothing(_) => settings += &format!("points = {points}\nscoring = \"all\"\n"),
        _ if points == Points::ZERO => settings += "points = 0\n",
        _ => labels += &format!("points = {points}\n"),
    }
    if !group.needs.is_empty() {
        let needs = group.needs.iter().map(|name| globset::escape(&flat_name(name)));
        settings += &format!("needs = {}\n", words(&Vec::from_iter(needs)));
    }
    // A contestant is given those files in place of the sample's own.
    let is_withheld = |test: &&PackageTest| {
        ["in.download", "ans.download"].iter().any(|it| test.input.with_extension(it).exists())
    };
    if group.name.starts_with("secret") || group.tests.iter().any(is_withheld) {
        labels += "hidden = true\n";
    }
    let mut text = if settings.is_empty() { settings } else { format!("[group]\n{settings}") };

    for test in &group.tests {
        copy(package, test, draft)?;
    }
    let first = group.tests[0];
    let is_like_the_first = |test: &&PackageTest| {
        test.files.is_none()
            && (&test.args, &test.validator_flags) == (&first.args, &first.validator_flags)
    };
    let stops = matches!(group.earns, Earns::EachInTurn(_));
    if !stops && group.tests.iter().all(is_like_the_first) {
        let each = one_line(&format!("data/{}/**/*.in", globset::escape(group.name)));
        text += &format!("\n[[case]]\neach = {each}\n");
        text += &(keys(package, group, first, ["{file}", "{base}.ans"]) + &labels);
    } else {
        let mut needs_previous = String::new();
        for test in &group.tests {
            let name = flat_name(&below(&test.input.with_extension(""), &folder));
            let [input, answer] =
                ["in", "ans"].map(|it| below(&test.input.with_extension(it), package.top));
            text += &format!("\n[[case]]\nname = {}\n{needs_previous}", one_line(&name));
            text += &(own_files(package, test, draft)?
                + &keys(package, group, test, [&input, &answer]));
            text += &labels;
            if stops {
                let id = format!("{}/{name}", flat_name(group.name));
                needs_previous = format!("needs = [{}]\n", one_line(&id));
            }
        }
    }

    let name = format!("{}.toml", flat_name(group.name));
    if draft.files.contains_key(&name) {
        let reason = format!("two groups would both be {name}; rename one");
        return Err(refusal(folder.display(), reason));
    }
    draft.write(&name, text);
    Ok(())
}

/// Those that run and judge a test.
fn keys(
    package: &Package,
    group: &ScoredGroup,
    test: &PackageTest,
    [input, answer]: [&str; 2],
) -> String {
    let mut keys = format!("stdin.file = {}\n", one_line(input));
    if !test.args.is_empty() {
        keys += &format!("args = {}\n", words(&test.args));
    }
    let (answer, flags) = (one_line(answer), &test.validator_flags);
    if !package.has_validator {
        return format!("{keys}stdout = {{ file = {answer}, kattis = {} }}\n", words(flags));
    }
    let command = words(&[&["./validator".into()], &flags[..]].concat());
    let interactive = if package.is_interactive { ", interactive = true" } else { "" };
    let out_of = group.out_of.map(|most| format!(", out_of = {most}")).unwrap_or_default();
    format!("{keys}referee = {{ kattis = {command}, answer = {answer}{interactive}{out_of} }}\n")
}

/// Copies them, and returns their keys.
fn own_files(
    package: &Package,
    test: &PackageTest,
    draft: &mut Draft,
) -> Result<String, CommandError> {
    let Some(folder) = &test.files else { return Ok(String::new()) };
    let mut keys = String::new();
    for path in files_below(folder, package.top)? {
        let copy = below(&path, package.top);
        draft.copy(&path, &copy)?;
        keys += &format!("files.{}.file = {}\n", one_line(&below(&path, folder)), one_line(&copy));
    }
    Ok(keys)
}

fn copy(package: &Package, test: &PackageTest, draft: &mut Draft) -> Result<(), CommandError> {
    let (input, answer) = (&test.input, test.input.with_extension("ans"));
    draft.copy(input, &below(input, package.top))?;
    if answer.is_file() {
        draft.copy(&answer, &below(&answer, package.top))
    } else if package.is_interactive {
        draft.write(&below(&answer, package.top), "");
        Ok(())
    } else {
        Err(refusal(input.display(), "there is no .ans beside it; add one, or remove the test"))
    }
}
