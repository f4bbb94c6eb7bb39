//! A package's limits and languages.

use super::problem::{Package, PackageVersion};
use crate::case_text::words;
use crate::import::draft::{Draft, TimeRule, at_line, refusal};
use crate::model::{CommandError, Language};

/// A validator that exceeds its own limits gives no mark, and the margins are for checking a package.
const KEYS: &str = "time_limit time_multiplier time_multipliers time_resolution time_safety_margin \
                    memory output compilation_time compilation_memory validation_time \
                    validation_memory validation_output validation_passes";

/// The lines of `[build]`.
pub fn of_the_build(Package { problem, .. }: &Package) -> Result<String, CommandError> {
    let named = problem.words("languages");
    let mut lines = if named.iter().all(|code| code == "all") {
        "language = \"auto\"\n".to_owned()
    } else {
        let known = named.iter().filter_map(|code| language(code));
        let mut known: Vec<String> = known.map(|language| language.to_string()).collect();
        known.dedup();
        if known.is_empty() {
            return Err(problem.unsupported("languages"));
        }
        format!("language = {}\n", words(&known))
    };
    lines += "env = { CFLAGS = \"-O2\", CXXFLAGS = \"-O2\" }\n";
    if let Some(seconds) = problem.number("limits/compilation_time")? {
        lines += &format!("limits.time = \"{seconds}s\"\n");
    }
    if let Some(size) = problem.number("limits/compilation_memory")? {
        lines += &format!("limits.memory = \"{size}MiB\"\n");
    }
    Ok(lines)
}

fn language(code: &str) -> Option<Language> {
    Some(match code {
        "c" | "cgmp" => Language::C,
        "cpp" | "cppgmp" => Language::Cpp,
        "java" => Language::Java,
        "python3" | "python3numpy" => Language::Python,
        "javascript" => Language::JavaScript,
        "rust" => Language::Rust,
        "bash" => Language::Shell,
        _ => return None,
    })
}

/// The lines of `[limits]`. Without a time limit, the draft gets the rule that gives one from the
/// solutions that must be `in_time`.
pub fn of_a_run(
    package: &Package,
    in_time: Vec<String>,
    draft: &mut Draft,
) -> Result<String, CommandError> {
    let problem = &package.problem;
    problem.check_keys("limits", KEYS)?;
    let memory = problem.number("limits/memory")?.unwrap_or(2048.0);
    let output = problem.number("limits/output")?.unwrap_or(8.0);
    let stack = memory.min(1024.0);
    let lines =
        format!("memory = \"{memory}MiB\"\nstack = \"{stack}MiB\"\noutput = \"{output}MiB\"\n");
    let domjudges = domjudge_time_limit(package, draft)?;
    if let Some(seconds) = problem.number("limits/time_limit")?.or(domjudges) {
        return Ok(format!("{lines}time = \"{seconds}s\"\n"));
    }
    let (key, usual) = match package.version {
        PackageVersion::Legacy => ("limits/time_multiplier", 5.0),
        _ => ("limits/time_multipliers/ac_to_time_limit", 2.0),
    };
    let resolution = problem.number("limits/time_resolution")?.unwrap_or(1.0);
    if resolution == 0.0 {
        return Err(problem.unsupported("limits/time_resolution"));
    }
    draft.time_rule = Some(TimeRule {
        place: problem.place("limits"),
        programs: in_time,
        multiplier: problem.number(key)?.unwrap_or(usual),
        resolution,
    });
    Ok(lines)
}

/// DOMjudge keeps it alone in a file of its own, or as a `timelimit = 2` line among its settings.
fn domjudge_time_limit(package: &Package, draft: &mut Draft) -> Result<Option<f64>, CommandError> {
    let mut limit = None;
    for path in [".timelimit", "domjudge-problem.ini"].map(|name| package.top.join(name)) {
        let text = if path.is_file() { draft.read_text(&path)? } else { String::new() };
        for (number, line) in (1..).zip(text.lines()) {
            let (key, value) = match line.split_once('=') {
                Some((key, value)) => (key.trim(), value),
                None if path.ends_with(".timelimit") => ("timelimit", line),
                None => continue,
            };
            let value = value.trim().trim_matches(['\'', '"']);
            let reason = match (key, value.parse::<f64>()) {
                _ if value.is_empty() => continue,
                ("timelimit", Ok(seconds)) => {
                    limit = limit.or(Some(seconds));
                    continue;
                }
                ("timelimit", Err(_)) => format!("{value:?} is not a number of seconds; mend it"),
                ("special_run" | "special_compare" | "special_compare_args", _) => format!(
                    "`{key} = {value}` is for DOMjudge's own validators; say it in problem.yaml instead"
                ),
                _ => continue,
            };
            return Err(refusal(at_line(&path, number), reason));
        }
    }
    Ok(limit)
}
