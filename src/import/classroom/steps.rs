//! One step of a workflow, read as GitHub and the actions of classroom-resources read it.

use serde_json::Value;

use super::cases::{ClassroomTest, Duty, OutputRule, TestCheck};
use crate::import::draft::refusal;
use crate::model::{CommandError, trimmed_as_in_javascript};

/// Where no file has that ending, pytest looks for tests itself.
const PYTEST: &str = "\
rm -f .report.xml
IFS='\n'
python3 -m pytest -q -o junit_family=xunit1 --junitxml .report.xml $(find . -name '*_test.py') >&2";

pub struct WorkflowStep {
    /// The file and the line.
    pub place: String,
    pub keys: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StepKind {
    Command,
    InputOutput,
    Pytest,
    /// The tests of `autograding.json`.
    TestList,
    Reporter,
    Script,
    Checkout,
    /// It installs a tool.
    Install,
    /// It changes nothing that a test could see.
    Idle,
    Unknown,
}

impl StepKind {
    pub fn is_a_test(self) -> bool {
        matches!(self, Self::Command | Self::InputOutput | Self::Pytest | Self::TestList)
    }
}

impl WorkflowStep {
    pub fn uses(&self) -> &str {
        self.keys["uses"].as_str().unwrap_or_default()
    }

    pub fn kind(&self) -> StepKind {
        let action = self.uses().split('@').next().unwrap_or_default().to_lowercase();
        // The actions had other owners at first, whose names still lead to them.
        match action.split_once('/').unwrap_or_default() {
            _ if !self.keys["run"].is_null() => StepKind::Script,
            ("classroom-resources" | "education", name) => match name {
                "autograding-command-grader" => StepKind::Command,
                "autograding-io-grader" => StepKind::InputOutput,
                "autograding-python-grader" => StepKind::Pytest,
                "autograding-grading-reporter" => StepKind::Reporter,
                "autograding" => StepKind::TestList,
                _ => StepKind::Unknown,
            },
            ("actions", "checkout") => StepKind::Checkout,
            ("actions", "cache" | "upload-artifact") => StepKind::Idle,
            ("actions", name) if name.starts_with("setup-") => StepKind::Install,
            _ => StepKind::Unknown,
        }
    }

    pub fn refuse(&self, reason: impl std::fmt::Display) -> CommandError {
        refusal(&self.place, reason)
    }

    /// A value as an action gets it. A number has been through a double, so `5.0` is `5`.
    pub fn text_of(&self, key: &str, value: &Value) -> Result<String, CommandError> {
        let text = match (value, value.as_f64()) {
            (Value::Null, _) => String::new(),
            (Value::String(text), _) => text.clone(),
            (Value::Bool(flag), _) => flag.to_string(),
            (_, Some(number)) if number == 0.0 || (1e-4..1e15).contains(&number.abs()) => {
                format!("{number:.14e}").parse().unwrap_or(number).to_string()
            }
            _ => {
                return Err(
                    self.refuse(format!("`{key}: {value}` should be a text; put it in quotes"))
                );
            }
        };
        if text.contains("${{") {
            return Err(
                self.refuse(format!("only GitHub can work out `{key}: {text}`; write its value"))
            );
        }
        Ok(text)
    }

    pub fn input(&self, key: &str) -> Result<String, CommandError> {
        Ok(trimmed_as_in_javascript(&self.text_of(key, &self.keys["with"][key])?).into())
    }

    fn required(&self, key: &str) -> Result<String, CommandError> {
        match self.input(key)? {
            text if text.is_empty() => Err(self.refuse(format!(
                "without `{key}`, this test is an error in Classroom; add it under `with`"
            ))),
            text => Ok(text),
        }
    }

    fn number(&self, key: &str, usual: f64) -> Result<f64, CommandError> {
        let text = self.input(key)?;
        match text.parse::<f64>() {
            _ if text.is_empty() => Ok(usual),
            Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
            _ => Err(self.refuse(format!("`{key}: {text}` is not a number from 0 up; mend it"))),
        }
    }

    fn title(&self) -> String {
        let names = [&self.keys["with"]["test-name"], &self.keys["name"], &self.keys["id"]];
        let given = names.into_iter().find(|name| !name.is_null());
        given.map_or("step".into(), |name| name.as_str().map_or(name.to_string(), Into::into))
    }

    /// Whether it runs even after a step has failed.
    pub fn always_runs(&self) -> Result<bool, CommandError> {
        let written = &self.keys["if"];
        let condition = written.as_str().map_or(written.to_string(), Into::into);
        match condition.trim_matches(['$', '{', '}', ' ', '\n']) {
            "null" | "true" | "success()" => Ok(false),
            "always()" | "!cancelled()" | "success() || failure()" => Ok(true),
            _ => Err(self.refuse(format!("only GitHub can work out `if: {condition}`; remove it"))),
        }
    }

    /// For the three graders.
    pub fn test(&self) -> Result<ClassroomTest, CommandError> {
        let minutes = self.number("timeout", 10.0)?;
        let mut test = ClassroomTest {
            place: self.place.clone(),
            title: self.title(),
            setup: self.input("setup-command")?,
            // Node takes 0 for no limit.
            minutes: if minutes == 0.0 { f64::INFINITY } else { minutes },
            points: self.number("max-score", 0.0)?.trunc(),
            ..ClassroomTest::default()
        };
        if self.kind() == StepKind::Pytest {
            // This grader goes on after a setup that fails, and in the same shell.
            let setup = std::mem::take(&mut test.setup);
            test.run = if setup.is_empty() {
                PYTEST.into()
            } else {
                format!("{{\n{setup}\n}} >&2\n{PYTEST}")
            };
            return Ok(ClassroomTest { comparison: TestCheck::PytestShare, ..test });
        }
        test.run = self.required("command")?;
        if self.kind() == StepKind::InputOutput {
            let rule = match &*self.required("comparison-method")? {
                "exact" => OutputRule::Exact,
                "contains" => OutputRule::Contains,
                "regex" => OutputRule::Regex,
                other => return Err(self.refuse(format!(
                    "`comparison-method: {other}` is an error in Classroom; write exact, contains or regex"
                ))),
            };
            let text = self.required("expected-output")?;
            test.comparison = TestCheck::Output { rule, text, reads_crlf_as_newline: false };
            test.input = self.input("input")?;
        }
        Ok(test)
    }

    /// For a step with `run`. `around` are the workflow and the job.
    pub fn preparation(
        &self,
        around: [&Value; 2],
        is_vital: bool,
    ) -> Result<ClassroomTest, CommandError> {
        let script = self.text_of("run", &self.keys["run"])?;
        if script.contains("GITHUB_") {
            return Err(
                self.refuse("this step uses one of GitHub's own variables; rewrite it without")
            );
        }
        let setting = |key: &str| {
            let nearest = [
                &self.keys[key],
                &around[1]["defaults"]["run"][key],
                &around[0]["defaults"]["run"][key],
            ];
            self.text_of(key, nearest.into_iter().find(|it| !it.is_null()).unwrap_or(&Value::Null))
        };
        let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
        let mut start = match &*setting("shell")? {
            "" | "sh" => String::new(),
            "bash" => "set -o pipefail\n".into(),
            other => {
                return Err(
                    self.refuse(format!("`shell: {other}` cannot be carried over; use bash"))
                );
            }
        };
        for table in [around[0], around[1], &self.keys] {
            for (name, value) in table["env"].as_object().into_iter().flatten() {
                start += &format!(
                    "export {}\n",
                    quoted(&format!("{name}={}", self.text_of(name, value)?))
                );
            }
        }
        if let folder = setting("working-directory")?
            && !folder.is_empty()
        {
            start += &format!("cd {}\n", quoted(&folder));
        }
        Ok(ClassroomTest {
            place: self.place.clone(),
            title: self.title(),
            run: start + &script,
            minutes: self.keys["timeout-minutes"].as_f64().unwrap_or(10.0),
            duty: Duty::Preparation {
                is_vital: is_vital && self.keys["continue-on-error"] != true,
            },
            ..ClassroomTest::default()
        })
    }
}
