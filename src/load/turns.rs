//! `shared_folder`: the cases of a group take turns in one copy of the project.

use super::node::Node;
use crate::model::{Case, FolderTurn, Task, Trial};

/// Gives each case its turn. `start` is the place of the first among the suite's cases.
pub fn assign(node: &Node, cases: &mut [Case], start: usize) -> Option<()> {
    let (mut previous, mut history) = (None, blake3::Hasher::new());
    let mut follows_a_hidden_case = false;
    for (place, case) in (start..).zip(cases) {
        let trial = match &mut case.task {
            Task::Run(trial) => trial,
            Task::Manual | Task::Project(_) => continue,
        };
        let obstacle = if follows_a_hidden_case && !case.hidden {
            Some(("it could show what a hidden case left", "put the hidden cases last"))
        } else {
            obstacle(trial)
        };
        if let Some((reason, help)) = obstacle {
            return node.refuse(format!("{} cannot share a folder: {reason}", case.id), help);
        }
        follows_a_hidden_case = case.hidden;
        let history_so_far = *history.finalize().as_bytes();
        trial.invocation.turn =
            Some(FolderTurn { first: start, previous, place, history: history_so_far });
        // The id gives the seed.
        history.update(&postcard::to_stdvec(&(&case.id, &trial)).expect("it is plain data"));
        previous = Some(place);
    }
    Some(())
}

/// Why what the case leaves could not be told from its keys alone, and what to do.
fn obstacle(trial: &Trial) -> Option<(&'static str, &'static str)> {
    const MOVE_IT: &str = "move it to another file";
    if !trial.invocation.starts_in_project() {
        Some(("it does not start in the project", "give it a `run`, or `in_project = true`"))
    } else if trial.referee().is_some() && trial.is_dialogue() {
        Some(("its input comes from a referee", MOVE_IT))
    } else if trial.invocation.call.is_some() {
        Some(("it has a `call`", MOVE_IT))
    } else if trial.invocation.memory_check {
        Some(("with `memory_check`, it is not always run", MOVE_IT))
    } else if trial.invocation.limits.instructions.is_some() {
        Some(("with `limits.instructions`, it is run more than once", MOVE_IT))
    } else if trial.results().is_some_and(|results| results.alone.is_some()) {
        Some(("with `results.alone`, it is run more than once", MOVE_IT))
    } else {
        None
    }
}
