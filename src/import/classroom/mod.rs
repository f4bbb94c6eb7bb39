//! GitHub Classroom's `autograding.json`.

mod commands;

use std::collections::HashSet;
use std::path::Path;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::draft::{Draft, at_line, refusal};
use super::pattern::{Dialect, PatternError, translate};
use crate::case_text::one_line;
use crate::model::{CommandError, Points};
use commands::{Earlier, in_own_shell, online_tool};

const PREFACE: &str = "\
# Commands run in a copy of the student's repository. To use your own test files and not theirs, add:
#   [defaults]
#   files.tests = { dir = \"tests\" }
# Classroom ran its tests one after another in one folder. Here each starts afresh, so its `setup`
# repeats the earlier commands that plainly make files.
";

#[derive(Deserialize)]
struct Autograding<'a> {
    #[serde(borrow)]
    tests: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClassroomTest {
    /// The file and the line.
    #[serde(skip)]
    place: String,
    name: Option<String>,
    setup: Option<String>,
    run: Option<String>,
    input: Option<String>,
    output: Option<String>,
    /// What a successor of Classroom calls `output`, under rules of its own.
    expected: Option<serde::de::IgnoredAny>,
    comparison: Option<String>,
    #[serde(deserialize_with = "number")]
    timeout: Option<f64>,
    #[serde(deserialize_with = "number")]
    points: Option<f64>,
}

/// A file edited by hand may have it in quotes.
fn number<'de, D: Deserializer<'de>>(source: D) -> Result<Option<f64>, D::Error> {
    let value = Value::deserialize(source)?;
    let number = match &value {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        other => other.as_f64(),
    };
    number.map(Some).ok_or_else(|| D::Error::custom(format!("{value} is not a number")))
}

/// Completes "the test is left out, since".
#[derive(Debug, thiserror::Error)]
enum Uncarried {
    #[error("`expected` is no key of GitHub Classroom's")]
    OtherFormat,
    #[error("it has no command to run")]
    NoCommand,
    #[error("`{0}` needs the network, a repository or root")]
    OnlineTool(String),
    #[error("it needs packages that another test downloads")]
    Packages,
    #[error("its points are negative, or have more than two decimals")]
    Points,
    #[error("its pattern cannot be used: {0}")]
    Pattern(#[from] PatternError),
}

/// What the tests of one file have in common.
struct Converter {
    has_points: bool,
    downloads_packages: bool,
    earlier: Earlier,
    named_installs: HashSet<String>,
}

pub fn read(path: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    let tests = parse(path, &draft.read_text(path)?)?;
    let mut converter = Converter {
        has_points: tests.iter().any(|test| test.points.is_some_and(|points| points != 0.0)),
        downloads_packages: tests.iter().any(|test| online_tool(text(&test.setup)).is_some()),
        earlier: Earlier::default(),
        named_installs: HashSet::new(),
    };
    let mut cases = String::new();
    for test in &tests {
        let mut setup = converter.offline(&test.setup, &test.place, draft);
        if setup == "true" {
            setup.clear();
        }
        let run = converter.offline(&test.run, &test.place, draft);
        match converter.case(test, &setup, &run, draft) {
            Ok(case) => cases += &case,
            Err(reason) => {
                let title = text(&test.name);
                draft.note(&test.place, format!("the test {title:?} is left out, since {reason}"));
            }
        }
        converter.earlier.add_test(&setup, &run);
    }
    if cases.is_empty() {
        return Err(draft.nothing_left(path));
    }
    draft.settings = "limits = { memory = \"2GiB\", disk = \"512MiB\", processes = 256 }\n".into();
    draft.write("cases.toml", PREFACE.to_owned() + &cases);
    Ok(())
}

fn parse(path: &Path, text: &str) -> Result<Vec<ClassroomTest>, CommandError> {
    let file: Autograding = serde_json::from_str(text).map_err(|error| {
        refusal(
            at_line(path, error.line()),
            format!("this is no autograding.json ({error}); mend it"),
        )
    })?;
    let (mut tests, mut counted_to, mut line) = (Vec::new(), 0, 1);
    for raw in file.tests {
        let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted_to..start].matches('\n').count();
        counted_to = start;
        let test: ClassroomTest = serde_json::from_str(raw.get()).map_err(|error| {
            let message = error.to_string();
            let reason = message.split(" at line").next().unwrap_or_default();
            refusal(at_line(path, line + error.line() - 1), format!("{reason}; mend it"))
        })?;
        tests.push(ClassroomTest { place: at_line(path, line), ..test });
    }
    Ok(tests)
}

impl Converter {
    /// The command without its installs, each of which is named once.
    fn offline(&mut self, command: &Option<String>, place: &str, draft: &mut Draft) -> String {
        let command = trimmed(text(command));
        for step in commands::installs(&command) {
            if self.named_installs.insert(step.into()) {
                let advice = "since cases have no network; run it once where you grade";
                draft.note(place, format!("`{step}` is left out, {advice}"));
            }
        }
        commands::without_installs(&command)
    }

    fn case(
        &self,
        test: &ClassroomTest,
        setup: &str,
        run: &str,
        draft: &mut Draft,
    ) -> Result<String, Uncarried> {
        if test.expected.is_some() {
            return Err(Uncarried::OtherFormat);
        } else if run.is_empty() {
            return Err(Uncarried::NoCommand);
        } else if let Some(tool) = online_tool(setup).or(online_tool(run)) {
            return Err(Uncarried::OnlineTool(tool.into()));
        } else if run.starts_with("npm ") && self.downloads_packages {
            return Err(Uncarried::Packages);
        }
        let points = if self.has_points { test.points.unwrap_or(0.0) } else { 1.0 };
        let points = Points::exactly(points).filter(|&points| points >= Points::ZERO);
        let points = points.ok_or(Uncarried::Points)?;
        let expectation = expectation(test)?;

        let mut case = draft.case_header(text(&test.name));
        if let Some(command) = self.earlier.repeated(setup) {
            case += &format!("setup = {}\n", one_line(&command));
        }
        let whole = match setup {
            "" => run.into(),
            _ => format!("{} >&2 </dev/null && {}", in_own_shell(setup), in_own_shell(run)),
        };
        case += &format!("run = {}\n", one_line(&whole));
        case += &draft.stdin(text(&test.input));
        case += &expectation;
        let minutes = test.timeout.filter(|&minutes| minutes > 0.0).unwrap_or(1.0);
        let seconds = (minutes * 60.0).ceil().min(86_400.0);
        case += &format!("limits = {{ time = \"{seconds}s\", wall = \"{seconds}s\" }}\n");
        Ok(case + &format!("points = {points}\n"))
    }
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

/// As JavaScript trims: a byte-order mark goes too, and U+0085 stays.
fn trimmed(text: &str) -> String {
    let is_space =
        |letter: char| letter == '\u{feff}' || letter.is_whitespace() && letter != '\u{85}';
    text.replace("\r\n", "\n").trim_matches(is_space).into()
}

fn expectation(test: &ClassroomTest) -> Result<String, PatternError> {
    let (input, output) = (text(&test.input), text(&test.output));
    let (rule, text) = match text(&test.comparison) {
        "exact" if !input.is_empty() || !output.is_empty() => ("equals", trimmed(output)),
        "regex" if !output.is_empty() => ("search", translate(output, Dialect::JavaScript)?),
        _ if trimmed(output).is_empty() => return Ok("exit = 0\n".into()),
        _ => ("contains", trimmed(output)),
    };
    Ok(format!("stdout = {{ {rule} = {}, ignore = [\"outer-space\"] }}\n", one_line(&text)))
}
