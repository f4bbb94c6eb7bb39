//! GitHub Classroom's tests: the steps of `classroom.yml`, or the older `autograding.json`.

mod cases;
mod commands;
mod json;
mod steps;
mod workflow;

use std::path::Path;

use super::draft::Draft;
use crate::model::CommandError;

pub const WORKFLOWS: [&str; 3] =
    [".github/workflows/classroom.yml", "workflows/classroom.yml", "classroom.yml"];
pub const TEST_LISTS: [&str; 3] =
    [".github/classroom/autograding.json", "classroom/autograding.json", "autograding.json"];

pub fn read_list(path: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    cases::write(path, &json::tests(path, draft)?, draft)
}

pub fn read_workflow(path: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    cases::write(path, &workflow::tests(path, draft)?, draft)
}
