//! Writes Classroom's tests, of either form, as cases that share a folder.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::commands::{self, in_own_shell, online_tool};
use crate::case_text::{one_line, words};
use crate::import::draft::{Draft, refusal};
use crate::load::{Dialect, translate};
use crate::model::{CommandError, Points, shell};

const PREFACE: &str = "\
# Commands run one after another in one copy of the student's repository. To use your own test
# files and not theirs, add:
#   [defaults]
#   files.tests = { dir = \"tests\" }
[group]
shared_folder = true
";

#[derive(Clone, Default)]
pub struct ClassroomTest {
    /// The file and the line.
    pub place: String,
    pub title: String,
    pub setup: String,
    pub run: String,
    pub input: String,
    pub comparison: TestCheck,
    pub minutes: f64,
    pub points: f64,
    pub duty: Duty,
}

/// The texts are trimmed.
#[derive(Clone, Default)]
pub enum TestCheck {
    #[default]
    ExitCodeAlone,
    /// The share of the tests that pass, in the report that it leaves.
    PytestShare,
    Output {
        rule: OutputRule,
        text: String,
        reads_crlf_as_newline: bool,
    },
}

#[derive(Clone, Copy)]
pub enum OutputRule {
    Exact,
    Contains,
    Regex,
}

#[derive(Clone, Default, PartialEq)]
pub enum Duty {
    #[default]
    Test,
    /// A step of the workflow's own. If it is vital and fails, no points are reported.
    Preparation { is_vital: bool },
}

impl ClassroomTest {
    fn is_a_preparation(&self) -> bool {
        matches!(self.duty, Duty::Preparation { .. })
    }
}

pub fn write(path: &Path, tests: &[ClassroomTest], draft: &mut Draft) -> Result<(), CommandError> {
    let mut tests = without_installs(tests, draft);
    check_for_shared_tmp(&tests)?;
    if tests.iter().all(|test| test.points == 0.0) {
        tests.iter_mut().filter(|test| !test.is_a_preparation()).for_each(|test| test.points = 1.0);
    }
    // Each case's text, and whether it waits for the vital steps.
    let (mut cases, mut vital) = (Vec::new(), Vec::new());
    let mut unrun: Option<(&ClassroomTest, String)> = None;
    for test in &tests {
        let points = Points::exactly(test.points).filter(|&points| points >= Points::ZERO);
        let Some(points) = points else {
            let reason = format!(
                "{} points cannot be given; write 0 or more, with at most two decimals",
                test.points
            );
            return Err(refusal(&test.place, reason));
        };
        if let Some(reason) = why_it_cannot_run(test) {
            if test.is_a_preparation() {
                return Err(refuse_to_go_on(test, &reason));
            }
            cases.push((draft.by_hand(&test.place, &test.title, points, &reason), false));
            unrun = unrun.or(Some((test, reason)));
            continue;
        } else if let Some((unrun, reason)) = &unrun {
            return Err(refuse_to_go_on(unrun, reason));
        }
        match expectation(&test.comparison, draft) {
            Ok(expected) => {
                let case = draft.case_header(&test.title) + &invocation(test, draft);
                if test.duty == (Duty::Preparation { is_vital: true }) {
                    vital.push(format!("cases/{}", draft.last_name));
                }
                cases.push((
                    format!("{case}{expected}points = {points}\n"),
                    !test.is_a_preparation(),
                ));
            }
            Err(reason) => {
                cases.push((draft.by_hand(&test.place, &test.title, points, reason), false));
                // Later tests may need what it leaves.
                let case =
                    draft.case_header(&format!("{} (run)", test.title)) + &invocation(test, draft);
                cases.push((case + "exit = \"any\"\npoints = 0\n", false));
            }
        }
    }
    if !cases.iter().any(|&(_, is_judged)| is_judged) {
        return Err(draft.nothing_left(path));
    }
    let mut text = PREFACE.to_owned();
    for (case, is_judged) in cases {
        text += &case;
        if is_judged && !vital.is_empty() {
            text += &format!("needs = {}\n", words(&vital));
        }
    }
    draft.settings = "limits = { memory = \"2GiB\", disk = \"512MiB\", processes = 256 }\n".into();
    draft.write("cases.toml", text);
    Ok(())
}

/// Each install is named once.
fn without_installs(tests: &[ClassroomTest], draft: &mut Draft) -> Vec<ClassroomTest> {
    let (mut tests, mut named) = (tests.to_vec(), HashSet::new());
    for ClassroomTest { place, setup, run, .. } in &mut tests {
        for command in [setup, run] {
            for step in commands::installs(command) {
                if named.insert(step.to_owned()) {
                    let advice = "since cases have no network; run it once where you grade";
                    draft.note(&place, format!("`{step}` is left out, {advice}"));
                }
            }
            *command = commands::without_installs(command);
        }
    }
    tests
}

/// Only the repository and the home folder pass from one case to the next.
fn check_for_shared_tmp(tests: &[ClassroomTest]) -> Result<(), CommandError> {
    let mut earlier: BTreeSet<&Path> = BTreeSet::new();
    for test in tests {
        let names = shell::names(&test.setup).chain(shell::names(&test.run));
        // It may follow an option, as in `-o/tmp/a`.
        let own = names.map(|name| {
            name.trim_start_matches(|it: char| {
                it == '-' || it.is_alphabetic() && name.starts_with('-')
            })
        });
        let own: BTreeSet<&Path> =
            own.map(Path::new).filter(|path| path.starts_with("/tmp")).collect();
        let overlaps =
            |path: &&&Path| earlier.iter().any(|it| it.starts_with(path) || path.starts_with(it));
        if let Some(path) = own.iter().find(overlaps).map(|path| path.display()) {
            let reason = format!(
                "an earlier test uses {path} too, but here each has a /tmp of its own; use a path in the repository, or under ~"
            );
            return Err(refusal(&test.place, reason));
        }
        earlier.extend(own);
    }
    Ok(())
}

/// Completes "since".
fn why_it_cannot_run(test: &ClassroomTest) -> Option<String> {
    let tool = online_tool(&test.setup).or(online_tool(&test.run))?;
    Some(format!("`{tool}` needs the network, a repository or root"))
}

fn refuse_to_go_on(test: &ClassroomTest, reason: &str) -> CommandError {
    let reason = format!(
        "{:?} cannot be run, since {reason}, and later tests may need what it leaves; change it or, if they do not, move it to the end",
        test.title
    );
    refusal(&test.place, reason)
}

fn invocation(test: &ClassroomTest, draft: &mut Draft) -> String {
    let whole = match &*test.setup {
        "" | "true" => test.run.clone(),
        setup => format!("{} >&2 </dev/null && {}", in_own_shell(setup), in_own_shell(&test.run)),
    };
    let seconds = (test.minutes * 60.0).ceil().min(86_400.0);
    format!(
        "run = {}\n{}limits = {{ time = \"{seconds}s\", wall = \"{seconds}s\" }}\n",
        commands::as_toml(&whole, test.is_a_preparation()),
        draft.stdin(&test.input)
    )
}

/// The error completes "since".
fn expectation(comparison: &TestCheck, draft: &mut Draft) -> Result<String, String> {
    if let TestCheck::PytestShare = comparison {
        draft.write("pytest_share.py", include_str!("pytest_share.py"));
        return Ok(
            "stdin = \"\"\nreferee.command = [\"python3\", \"-I\", \"pytest_share.py\"]\n".into()
        );
    }
    let TestCheck::Output { rule, text, reads_crlf_as_newline } = comparison else {
        return Ok("exit = 0\n".into());
    };
    let key = match rule {
        OutputRule::Exact => "equals",
        OutputRule::Contains => "contains",
        OutputRule::Regex => {
            translate(text, Dialect::JavaScript)
                .map_err(|it| format!("its pattern cannot be used: {it}"))?;
            "classroom_regex"
        }
    };
    let as_written = |key| format!("{{ {key} = {} }}", one_line(text));
    let trimming = format!("{{ {key} = {}, ignore = [\"outer-space\"] }}", one_line(text));
    let matcher = match rule {
        _ if *reads_crlf_as_newline => format!("stdout = {trimming}\n"),
        // The option alone would let CRLF pass for a newline.
        OutputRule::Exact if text.contains('\n') => {
            format!("stdout.all_of = [{trimming}, {}]\n", as_written("contains"))
        }
        OutputRule::Exact => format!("stdout = {trimming}\n"),
        OutputRule::Contains | OutputRule::Regex => format!("stdout = {}\n", as_written(key)),
    };
    // Classroom sets it, and Node then prints its numbers in colour.
    Ok(format!("env.FORCE_COLOR = \"true\"\n{matcher}"))
}
