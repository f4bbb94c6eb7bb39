//! GitHub Classroom's `autograding.json`.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::draft::{Draft, at_line, refusal};
use super::pattern::{Dialect, translate};
use crate::author::AuthorError;
use crate::author::literal::one_line;
use crate::model::Points;

fn command_pattern(commands: &str) -> Regex {
    Regex::new(&format!(r"(?:^|[;&|(\n])\s*(?:\S*/)?(?:{commands})")).expect("a fixed pattern")
}

/// A step that the grading machine can have taken once, beforehand.
static INSTALLS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|[;&\n]\s*)(?:sudo\s+(?:-\w+\s+)*)?(?:(?:python3?\s+-m\s+)?pip3?\s+install|apt(?:-get)?\s|npm\s+i(?:nstall)?\s+-g\s)[^;&|\n]*").expect("a fixed pattern")
});
static NEEDS_THE_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    command_pattern(
        r"(?:sudo|curl|wget|gradlew?|mvnw?|dotnet|docker|git|npx|yarn|sbt|stack|cabal|bundle|composer|conda|poetry|flutter)(?:\s|$)|npm\s+(?:i|install|ci)\b|go\s+(?:get|mod)\b",
    )
});
/// Such a command leaves files that a later test may use.
static MAKES_FILES: LazyLock<Regex> = LazyLock::new(|| {
    command_pattern(
        r"(?:make|cmake|g?cc|[gc]\+\+|clang\+*|javac|rustc|ghc|nasm|cp|mv|rm|mkdir|touch|chmod|tee|tar|unzip)(?:\s|$)|[^;&|\n]*[^2\s]\s*>\s*[\w.]",
    )
});

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    tests: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Test {
    name: Option<String>,
    setup: Option<String>,
    run: Option<String>,
    input: Option<String>,
    output: Option<String>,
    /// What a successor of Classroom calls `output`, under rules of its own.
    expected: Option<serde::de::IgnoredAny>,
    comparison: Option<String>,
    timeout: Option<f64>,
    points: Option<f64>,
}

fn trimmed(text: &str) -> String {
    text.replace("\r\n", "\n").trim().into()
}

fn expectation(test: &Test) -> Result<String, String> {
    let [input, output] =
        [&test.input, &test.output].map(|text| text.as_deref().unwrap_or_default());
    let (rule, text) = match test.comparison.as_deref() {
        Some("exact") if !input.is_empty() || !output.is_empty() => ("equals", trimmed(output)),
        Some("regex") if !output.is_empty() => (
            "search",
            translate(output, Dialect::JavaScript)
                .map_err(|reason| format!("its pattern cannot be used: {reason}"))?,
        ),
        _ if trimmed(output).is_empty() => return Ok("exit = 0\n".into()),
        _ => ("contains", trimmed(output)),
    };
    Ok(format!("stdout = {{ {rule} = {}, ignore = [\"outer-space\"] }}\n", one_line(&text)))
}

/// On its own, as Classroom gave each command a shell of its own.
fn apart(command: &str) -> String {
    if command.contains(['#', '\n']) || command.starts_with('(') {
        format!("sh -c {}", shlex::try_quote(command).unwrap_or_default())
    } else {
        format!("({command})")
    }
}

pub fn read(path: &Path, draft: &mut Draft) -> Result<(), AuthorError> {
    let text = draft.read_text(path)?;
    let file: File = serde_json::from_str(&text).map_err(|error| {
        refusal(
            at_line(path, error.line()),
            format!("this is no autograding.json ({error}); mend it"),
        )
    })?;
    let (mut tests, mut counted_to, mut line) = (Vec::new(), 0, 1);
    for raw in file.tests {
        let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[std::mem::replace(&mut counted_to, start)..start].matches('\n').count();
        let test: Test = serde_json::from_str(raw.get()).map_err(|error| {
            let reason = error.to_string();
            refusal(
                at_line(path, line + error.line() - 1),
                format!("{}; mend it", reason.split(" at line").next().unwrap_or_default()),
            )
        })?;
        tests.push((at_line(path, line), test));
    }
    let has_points = tests.iter().any(|(_, test)| test.points.is_some_and(|points| points != 0.0));
    let (mut cases, mut earlier, mut installs) =
        (String::new(), Vec::<String>::new(), Vec::<String>::new());
    for (place, test) in &tests {
        let title = test.name.as_deref().unwrap_or_default();
        let [setup, run] = [&test.setup, &test.run].map(|command| {
            let command = trimmed(command.as_deref().unwrap_or_default());
            for step in INSTALLS.find_iter(&command).map(|found| found.as_str().trim_start_matches([';', '&']).trim()) {
                if !installs.iter().any(|known| known == step) {
                    draft.note(place, format!("`{step}` is left out, since cases have no network; run it once where you grade"));
                    installs.push(step.into());
                }
            }
            let offline = INSTALLS.replace_all(&command, "${1}true ");
            let mut offline = offline.trim();
            while let Some(rest) = ["true &&", "true ;", "true \n"].iter().find_map(|start| offline.strip_prefix(start)) {
                offline = rest.trim();
            }
            offline.to_owned()
        });
        let setup = if setup == "true" { String::new() } else { setup };
        let online = [&setup, &run].into_iter().find_map(|command| NEEDS_THE_NETWORK.find(command));
        let points = if has_points {
            Points::exactly(test.points.unwrap_or(0.0)).filter(|&points| points >= Points::ZERO)
        } else {
            Some(Points::ONE)
        };
        let carried = match (online, points) {
            _ if test.expected.is_some() => {
                Err("`expected` is no key of GitHub Classroom's".into())
            }
            _ if run.is_empty() => Err("it has no command to run".into()),
            (Some(tool), _) => Err(format!(
                "`{}` needs the network, a repository or root",
                tool.as_str().trim_start_matches([';', '&', '|', '(']).trim()
            )),
            _ if run.starts_with("npm ")
                && tests.iter().any(|(_, test)| {
                    test.setup.as_ref().is_some_and(|setup| NEEDS_THE_NETWORK.is_match(setup))
                }) =>
            {
                Err("it needs packages that another test downloads".into())
            }
            (_, None) => Err("its points are negative, or have more than two decimals".into()),
            (_, Some(points)) => expectation(test).map(|expected| (expected, points)),
        };
        match &carried {
            Err(reason) => {
                draft.note(place, format!("the test {title:?} is left out, since {reason}"))
            }
            Ok((expected, points)) => {
                cases += &draft.case_header(title);
                let before: Vec<String> = earlier
                    .iter()
                    .filter(|&command| *command != setup)
                    .map(|command| apart(command))
                    .collect();
                cases.extend((!before.is_empty()).then(|| {
                    format!("setup = {}\n", one_line(&format!("{}; true", before.join("; "))))
                }));
                let whole = if setup.is_empty() {
                    run.clone()
                } else {
                    format!("{} >&2 </dev/null && {}", apart(&setup), apart(&run))
                };
                cases += &format!(
                    "run = {}\n{}{expected}",
                    one_line(&whole),
                    draft.stdin(test.input.as_deref().unwrap_or_default())
                );
                let seconds = (test.timeout.filter(|&minutes| minutes > 0.0).unwrap_or(1.0) * 60.0)
                    .ceil()
                    .min(86_400.0);
                cases += &format!(
                    "limits = {{ time = \"{seconds}s\", wall = \"{seconds}s\" }}\npoints = {points}\n"
                );
            }
        }
        let lasting =
            [Some(setup), MAKES_FILES.is_match(&run).then_some(run)].into_iter().flatten();
        for command in
            lasting.filter(|command| !command.is_empty() && !NEEDS_THE_NETWORK.is_match(command))
        {
            earlier.retain(|known| *known != command);
            earlier.push(command);
        }
    }
    if cases.is_empty() {
        return Err(super::nothing_left(path, draft));
    }
    draft.settings = "limits = { memory = \"2GiB\", disk = \"512MiB\", processes = 256 }\n".into();
    let header = "# Commands run in a copy of the student's repository. To use your own test files and not theirs, add:\n#   [defaults]\n#   files.tests = { dir = \"tests\" }\n\
    # Classroom ran its tests one after another in one folder. Here each starts afresh, so its `setup`\n# repeats the earlier commands that plainly make files.\n";
    draft.write("cases.toml", header.to_owned() + &cases);
    Ok(())
}
