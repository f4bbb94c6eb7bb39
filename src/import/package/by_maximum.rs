//! The scoring of version 2025-09: `secret` has a maximum, and so has each group in it.

use super::groups::TestGroup;
use super::problem::Package;
use super::worth::{Earns, ScoredGroup};
use crate::import::draft::refusal;
use crate::import::yaml::Yaml;
use crate::model::CommandError;

const MOST: &str = "max_score";
const WAY: &str = "score_aggregation";
const REQUIRED: &str = "require_pass";
pub const KEYS: [&str; 3] = [MOST, WAY, REQUIRED];

pub fn score<'a>(
    package: &Package,
    root: &'a TestGroup,
) -> Result<Vec<ScoredGroup<'a>>, CommandError> {
    let secret = root.secret();
    let groups = groups_in(secret)?;
    let is_a_group = |folder: &TestGroup| {
        folder.name == "secret" || groups.iter().any(|group| group.name == folder.name)
    };
    for folder in root.all().into_iter().filter(|folder| !is_a_group(folder)) {
        if let Some(key) = KEYS.iter().find(|key| folder.files[0].get(key).is_some()) {
            let reason =
                format!("`{key}` belongs in secret, or a group just below it; move it there");
            return Err(folder.files[0].refuse(key, reason));
        }
    }
    let mut scored = Vec::from_iter(root.part("sample").map(|it| ScoredGroup::unscored(it, &[])));
    let (own, needs) = (&secret.files[0], required(&secret.files[0], &scored)?);
    let way = way_of(own, "sum");
    if groups.is_empty() || way == "pass-fail" {
        scored.push(one_group(package, secret, (&way, most_of(own, Some(100.0))?), &needs)?);
        return Ok(scored);
    } else if way == "min" {
        return Err(own.unsupported(WAY));
    }
    for group in groups {
        let file = &group.files[0];
        let needs = [needs.clone(), required(file, &scored)?].concat();
        let rule = (&*way_of(file, "pass-fail"), most_of(file, None)?);
        scored.push(one_group(package, group, rule, &needs)?);
    }
    let sum: f64 = scored.iter().map(ScoredGroup::most).sum();
    if own.words(MOST) != ["unbounded"] && (most_of(own, Some(100.0))? - sum).abs() > 1e-6 {
        let reason = format!(
            "the groups add up to {sum:.0}, which is not the `{MOST}` of secret (100 unless given); make them agree"
        );
        return Err(own.refuse(MOST, reason));
    }
    Ok(scored)
}

/// A folder without a file of settings only sorts tests.
fn groups_in(secret: &TestGroup) -> Result<&[TestGroup], CommandError> {
    if !secret.parts.iter().any(|part| part.files[0].exists) {
        return Ok(&[]);
    }
    let plain = secret.parts.iter().find(|part| !part.files[0].exists).map(|part| &part.folder);
    match plain.or(secret.tests.first().map(|test| &test.input)) {
        Some(stray) => Err(refusal(
            stray.display(),
            "this lies beside groups, but is in none; put it in a folder with a test_group.yaml",
        )),
        None => Ok(&secret.parts),
    }
}

fn way_of(file: &Yaml, usual: &str) -> String {
    file.words(WAY).pop().unwrap_or(usual.into())
}

fn most_of(file: &Yaml, usual: Option<f64>) -> Result<f64, CommandError> {
    let most = if file.words(MOST) == ["unbounded"] { None } else { file.number(MOST)?.or(usual) };
    most.ok_or_else(|| {
        file.refuse(MOST, format!("a mark needs a maximum; give this group a `{MOST}`"))
    })
}

fn one_group<'a>(
    package: &Package,
    group: &'a TestGroup,
    (way, most): (&str, f64),
    needs: &[&'a str],
) -> Result<ScoredGroup<'a>, CommandError> {
    let count = group.all_tests().len();
    if way == "sum" || way == "min" && count == 1 && package.has_validator {
        let each = most / count as f64;
        Ok(ScoredGroup {
            out_of: Some(each),
            ..ScoredGroup::new(group, Earns::EachTest(each), needs)
        })
    } else if way == "min" && package.has_validator {
        let reason = "the least of a validator's scores cannot be carried over; if it gives none, write `pass-fail`";
        Err(group.files[0].refuse(WAY, reason))
    } else {
        Ok(ScoredGroup::new(group, Earns::AllOrNothing(most), needs))
    }
}

/// Those of the `earlier` groups that the file requires.
fn required<'a>(file: &Yaml, earlier: &[ScoredGroup<'a>]) -> Result<Vec<&'a str>, CommandError> {
    let mut needs = Vec::new();
    for name in file.words(REQUIRED) {
        match earlier.iter().find(|group| group.name == name) {
            // The judge accepts a test that gets part of its score, but `needs` would not.
            Some(group) if name == "sample" || matches!(group.earns, Earns::AllOrNothing(_)) => {
                needs.push(group.name)
            }
            None if name == "sample" => {}
            _ => {
                let reason = format!(
                    "{name:?} is not `sample` or an earlier pass-fail group, such as secret/small; mend `{REQUIRED}`"
                );
                return Err(file.refuse(REQUIRED, reason));
            }
        }
    }
    Ok(needs)
}
