//! Reads `autograding.json` as the action education/autograding does.

use std::path::Path;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::cases::{ClassroomTest, Duty, OutputRule, TestCheck};
use crate::import::draft::{Draft, at_line, refusal};
use crate::model::{CommandError, trimmed_as_in_javascript};

#[derive(Deserialize)]
struct Autograding<'a> {
    #[serde(borrow)]
    tests: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListedTest {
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

pub fn tests(path: &Path, draft: &mut Draft) -> Result<Vec<ClassroomTest>, CommandError> {
    let text = &draft.read_text(path)?;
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
        let test: ListedTest = serde_json::from_str(raw.get()).map_err(|error| {
            let message = error.to_string();
            let reason = message.split(" at line").next().unwrap_or_default();
            refusal(at_line(path, line + error.line() - 1), format!("{reason}; mend it"))
        })?;
        tests.push(test.converted(at_line(path, line))?);
    }
    Ok(tests)
}

impl ListedTest {
    fn converted(self, place: String) -> Result<ClassroomTest, CommandError> {
        let trimmed = |text: &str| trimmed_as_in_javascript(&text.replace("\r\n", "\n")).to_owned();
        let [setup, run] = [self.setup, self.run].map(|it| trimmed(&it.unwrap_or_default()));
        let [input, output] = [self.input, self.output].map(Option::unwrap_or_default);
        if self.expected.is_some() {
            return Err(refusal(
                place,
                "`expected` is no key of GitHub Classroom's; write `output`",
            ));
        } else if run.is_empty() {
            return Err(refusal(place, "this test has no command; give it a `run`, or remove it"));
        }
        let on_output = |rule, text| TestCheck::Output { rule, text, reads_crlf_as_newline: true };
        let comparison = match self.comparison.as_deref() {
            Some("exact") if !input.is_empty() || !output.is_empty() => {
                on_output(OutputRule::Exact, trimmed(&output))
            }
            Some("regex") if !output.is_empty() => on_output(OutputRule::Regex, output),
            _ if trimmed(&output).is_empty() => TestCheck::ExitCodeAlone,
            _ => on_output(OutputRule::Contains, trimmed(&output)),
        };
        Ok(ClassroomTest {
            place,
            title: self.name.unwrap_or_default(),
            setup,
            run,
            input,
            comparison,
            minutes: self.timeout.filter(|&minutes| minutes > 0.0).unwrap_or(1.0),
            points: self.points.unwrap_or(0.0),
            duty: Duty::Test,
        })
    }
}
