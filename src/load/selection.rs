//! Which of a suite's cases `--case` names.

use globset::Glob;

use crate::model::closest;
use crate::model::{Case, CommandError, Suite};

/// For each case, whether a pattern names it. Each must name at least one, and none at all is all.
fn wanted(suite: &Suite, patterns: &[String]) -> Result<Vec<bool>, CommandError> {
    let mut wanted = vec![patterns.is_empty(); suite.cases.len()];
    for pattern in patterns {
        let glob = Glob::new(pattern).or_else(|_| Glob::new(&globset::escape(pattern)));
        let glob = glob.map_err(|error| CommandError::Unusable(format!("--case: {error}")))?;
        let matcher = glob.compile_matcher();
        // A test runs with the others of its case.
        let has_the_id = |case: &Case| {
            case.id == *pattern
                || pattern.starts_with(&case.id) && case.result_ids().contains(pattern)
        };
        let is_an_id = suite.cases.iter().any(has_the_id);
        let fits = |case: &Case| {
            if is_an_id {
                return has_the_id(case);
            }
            [&case.id, case.group(), case.name()].iter().any(|text| matcher.is_match(text))
        };
        if !suite.cases.iter().any(fits) {
            let near =
                closest(pattern, suite.cases.iter().flat_map(|case| [&case.id, case.group()]));
            let help =
                near.map_or("`grader list` shows them".into(), |id| format!("did you mean {id}?"));
            return Err(CommandError::Unusable(format!(
                "--case {pattern} matches no case of {}; {help}",
                suite.name
            )));
        }
        wanted.iter_mut().zip(&suite.cases).for_each(|(wanted, case)| *wanted |= fits(case));
    }
    Ok(wanted)
}

pub fn named_cases<'a>(
    suite: &'a Suite,
    patterns: &[String],
) -> Result<Vec<&'a Case>, CommandError> {
    let all = suite.cases.iter().zip(wanted(suite, patterns)?);
    Ok(all.filter(|&(_, is_wanted)| is_wanted).map(|(case, _)| case).collect())
}

/// Those, and the cases that they need.
pub fn select<'a>(suite: &'a Suite, patterns: &[String]) -> Result<Vec<&'a Case>, CommandError> {
    let cases = suite.with_prerequisites(wanted(suite, patterns)?);
    if cases.is_empty() {
        return Err(CommandError::Unusable(format!(
            "the suite {} has no cases; add a [[case]] to a .toml file beside suite.toml",
            suite.name
        )));
    }
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::load::suite_of;

    #[test]
    fn a_pattern_names_an_id_before_a_group_a_name_or_a_glob() {
        let small =
            r#"case = [{ name = "one" }, { name = "t*" }, { name = "two", needs = ["one"] }]"#;
        let unit = r#"case = [{ name = "one", results = { tap = "stdout", tests = ["a", "b"] } }]"#;
        let suite = suite_of("", &[("small", small), ("unit", unit)]);
        for (pattern, chosen) in [
            ("unit", Ok("unit/one")),
            ("one", Ok("small/one unit/one")),
            ("small/t*", Ok("small/t*")),
            ("small/two", Ok("small/one small/two")),
            ("*/tw?", Ok("small/one small/two")),
            ("unit/one::b", Ok("unit/one")),
            ("smal", Err("--case smal matches no case of test; did you mean small?")),
            ("[", Err("--case [ matches no case of test; `grader list` shows them")),
        ] {
            let ids =
                |cases: Vec<&Case>| Vec::from_iter(cases.iter().map(|case| &*case.id)).join(" ");
            let found = select(&suite, &[pattern.into()]).map(ids).map_err(|it| it.to_string());
            assert_eq!(found.as_deref().map_err(String::as_str), chosen, "{pattern}");
        }
    }
}
