//! Writes one of a package's test groups as a case file.

use super::groups::TestGroup;
use super::problem::Package;
use crate::case_text::{one_line, words};
use crate::import::draft::{Draft, below, refusal};
use crate::model::{CommandError, Points};

/// What a group of tests is worth.
pub struct GroupWorth {
    /// The lines of its `[group]`.
    pub group: String,
    /// Each test's points, if the group does not share its own.
    pub each: Option<Points>,
    /// Whether the first failure ends the group.
    pub is_chained: bool,
    /// More keys for a validator.
    pub validator: String,
}

impl GroupWorth {
    pub fn shared(points: Points, is_all: bool) -> Self {
        let group = format!(
            "points = {points}\n{}",
            if is_all && points > Points::ZERO { "scoring = \"all\"\n" } else { "" }
        );
        Self { group, each: None, is_chained: false, validator: String::new() }
    }
}

/// Case files lie side by side, so that each names the same paths.
fn flat_name(group: &str) -> String {
    group.replace('/', "-")
}

pub fn write(
    package: &Package,
    group: &TestGroup,
    worth: &GroupWorth,
    needs: &[String],
    draft: &mut Draft,
) -> Result<(), CommandError> {
    copy_tests(package, group, draft)?;
    let mut settings = worth.group.clone();
    if !needs.is_empty() {
        let needs: Vec<String> =
            needs.iter().map(|name| globset::escape(&flat_name(name))).collect();
        settings += &format!("needs = {}\n", words(&needs));
    }
    let mut text = if settings.is_empty() { settings } else { format!("[group]\n{settings}\n") };

    let mut labels = worth.each.map(|each| format!("points = {each}\n")).unwrap_or_default();
    if group.name.starts_with("secret") {
        labels += "hidden = true\n";
    }
    if worth.is_chained {
        text += "# The first failure ends the group.\n";
        let mut needs_previous = String::new();
        for input in &group.inputs {
            let name = input.file_stem().unwrap_or_default().to_string_lossy();
            let answer = below(&input.with_extension("ans"), package.top);
            text += &format!("\n[[case]]\nname = {}\n{needs_previous}", one_line(&name));
            text += &format!("stdin.file = {}\n", one_line(&below(input, package.top)));
            text += &package.checks(group, &answer, &worth.validator)?;
            text += &labels;
            let id = format!("{}/{name}", flat_name(&group.name));
            needs_previous = format!("needs = [{}]\n", one_line(&id));
        }
    } else {
        let each = one_line(&format!("data/{}/*.in", globset::escape(&group.name)));
        text += &format!("[[case]]\neach = {each}\nstdin.file = \"{{file}}\"\n");
        text += &package.checks(group, "{base}.ans", &worth.validator)?;
        text += &labels;
    }

    let name = format!("{}.toml", flat_name(&group.name));
    if draft.files.contains_key(&name) {
        let folder = package.top.join("data").join(&group.name);
        return Err(refusal(
            folder.display(),
            format!("two groups would both be {name}; rename one"),
        ));
    }
    draft.write(&name, text);
    Ok(())
}

fn copy_tests(package: &Package, group: &TestGroup, draft: &mut Draft) -> Result<(), CommandError> {
    for input in &group.inputs {
        let answer = input.with_extension("ans");
        draft.copy(input, &below(input, package.top))?;
        if answer.is_file() {
            draft.copy(&answer, &below(&answer, package.top))?;
        } else if package.is_interactive {
            draft.write(&below(&answer, package.top), "");
        } else {
            return Err(refusal(
                input.display(),
                "there is no .ans beside it; add one, or remove the test",
            ));
        }
    }
    Ok(())
}
