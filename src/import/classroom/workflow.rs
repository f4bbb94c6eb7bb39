//! Reads `classroom.yml`: the steps of the job that grades, and which of them the reporter counts.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::cases::ClassroomTest;
use super::json;
use super::steps::{StepKind, WorkflowStep};
use crate::import::draft::{Draft, at_line, refusal};
use crate::import::yaml::parse;
use crate::model::CommandError;

/// Only for the line of each step.
#[derive(Deserialize)]
struct WorkflowJobs {
    jobs: BTreeMap<String, WorkflowJob>,
}

#[derive(Deserialize)]
struct WorkflowJob {
    #[serde(default)]
    steps: Vec<Spanned<Value>>,
}

pub fn tests(path: &Path, draft: &mut Draft) -> Result<Vec<ClassroomTest>, CommandError> {
    let text = draft.read_text(path)?;
    let (name, steps) = grading_job(path, parse(path, &text)?)?;
    let workflow: Value = parse(path, &text)?;
    let job = &workflow["jobs"][&name];
    if let Some(key) = ["container", "services", "strategy"].iter().find(|it| !job[it].is_null()) {
        let reason = format!(
            "the `{key}` of the job {name} cannot be carried over; remove it, if the tests can do without"
        );
        return Err(refusal(path.display(), reason));
    }
    let scores = |step: &WorkflowStep| step.kind().is_a_test() || step.kind() == StepKind::Reporter;
    let steps = &steps[..steps.iter().rposition(scores).map_or(0, |last| last + 1)];
    let counted = counted_ids(steps)?;
    let mut tests = Vec::new();
    for (place, step) in steps.iter().enumerate() {
        match step.kind() {
            StepKind::Command | StepKind::InputOutput | StepKind::Pytest => {
                let mut test = step.test()?;
                if let Some(ids) = &counted {
                    test.points *= ids.iter().filter(|id| step.keys["id"] == ***id).count() as f64;
                }
                tests.push(test);
            }
            StepKind::TestList => {
                let beside = path.parent().unwrap_or(path).join("../classroom/autograding.json");
                tests.extend(json::tests(&path_clean::clean(beside), draft)?);
            }
            StepKind::Script => {
                // A failed step skips the later ones, and the reporter fails without every result.
                let mut is_vital = false;
                for later in steps[place + 1..].iter().filter(|step| scores(step)) {
                    is_vital |= !later.always_runs()?;
                }
                tests.push(step.preparation([&workflow, job], is_vital)?);
            }
            StepKind::Checkout
                if !step.input("repository")?.is_empty() || !step.input("path")?.is_empty() =>
            {
                return Err(step.refuse("only the student's own repository can be checked out, at the top; remove this step, and supply its files with `files`"));
            }
            StepKind::Install => {
                let remark =
                    format!("`{}` is left out; install that tool where you grade", step.uses());
                draft.note(&step.place, remark);
                continue;
            }
            StepKind::Checkout | StepKind::Idle | StepKind::Reporter => continue,
            StepKind::Unknown => {
                let reason = format!(
                    "what {:?} does cannot be carried over; remove the step, if the tests can do without",
                    step.uses()
                );
                return Err(step.refuse(reason));
            }
        }
        step.always_runs()?;
    }
    Ok(tests)
}

/// Its name and its steps.
fn grading_job(
    path: &Path,
    workflow: WorkflowJobs,
) -> Result<(String, Vec<WorkflowStep>), CommandError> {
    let mut found = None;
    for (name, job) in workflow.jobs {
        let step = |step: Spanned<Value>| WorkflowStep {
            place: at_line(path, step.referenced.line() as usize),
            keys: step.value,
        };
        let steps: Vec<WorkflowStep> = job.steps.into_iter().map(step).collect();
        match (steps.iter().find(|step| step.kind().is_a_test()), &found) {
            (None, _) => {}
            (Some(_), None) => found = Some((name, steps)),
            (Some(test), Some((other, _))) => {
                return Err(
                    test.refuse(format!("the job {other} has tests too; put them all in one"))
                );
            }
        }
    }
    found.ok_or_else(|| {
        let reason = "no step uses one of Classroom's graders; name the workflow or the autograding.json that has the tests";
        refusal(path.display(), reason)
    })
}

/// The ids of the steps whose points the reporter adds up. `None` if there is no reporter.
fn counted_ids(steps: &[WorkflowStep]) -> Result<Option<Vec<&str>>, CommandError> {
    let mut reporters = steps.iter().filter(|step| step.kind() == StepKind::Reporter);
    let Some(reporter) = reporters.next() else { return Ok(None) };
    if let Some(second) = reporters.next() {
        return Err(
            second.refuse("there is a reporter already; keep one, and list every test in it")
        );
    }
    let mut ids = Vec::new();
    for runner in reporter.input("runners")?.split(',') {
        let variable = format!("{}_RESULTS", runner.trim().to_uppercase());
        let value = reporter.keys["env"][&variable].as_str().unwrap_or_default();
        let inner = value.trim_matches(['$', '{', '}', ' ', '\n']).strip_prefix("steps.");
        let wanted =
            inner.and_then(|rest| rest.strip_suffix(".outputs.result")).unwrap_or_default();
        let tests = steps.iter().filter(|step| step.kind().is_a_test());
        match tests
            .filter_map(|step| step.keys["id"].as_str())
            .find(|id| id.eq_ignore_ascii_case(wanted))
        {
            Some(id) => ids.push(id),
            None => {
                let reason = format!(
                    "the runner {runner:?} has no {variable} under `env` with a test's result, so Classroom reports no points; mend it"
                );
                return Err(reporter.refuse(reason));
            }
        }
    }
    Ok(Some(ids))
}
