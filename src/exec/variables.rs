//! The environment variables of a run: the case's own, and what its kind of program needs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::program::Program;
use super::sandbox::Sandbox;
use super::{command, memory};
use crate::model::{Fault, Trial};
use crate::sys::{Engine, files};

pub fn variables(
    sandbox: &Sandbox,
    program: &Program,
    trial: &Trial,
    seed: u64,
) -> Result<BTreeMap<String, String>, Fault> {
    let mut variables = trial.invocation.env.clone();
    if is_sanitized(program, trial) {
        memory::add_sanitizer_options(&mut variables, trial.invocation.memory_check);
    }
    if trial.has_screen() {
        variables.entry("TERM".into()).or_insert("xterm".into());
    }
    // Any script may be Python, or start it.
    if program.tools.is_empty() && trial.invocation.run.is_none() {
        return Ok(variables);
    }
    variables.entry("PYTHONHASHSEED".into()).or_insert((seed as u32).to_string());
    if trial.is_dialogue() && trial.invocation.terminal && !trial.has_screen() {
        let is_passed_on = sandbox.access.pass_env.iter().any(|name| name == "PYTHONPATH");
        let passed = if is_passed_on { std::env::var("PYTHONPATH").ok() } else { None };
        let own =
            variables.remove("PYTHONPATH").or(passed).map(|path| path + ":").unwrap_or_default();
        let source = include_bytes!("sitecustomize.py");
        let mut folder = python_file(sandbox.engine(), "sitecustomize.py", source)?;
        folder.pop();
        variables.insert("PYTHONPATH".into(), format!("{own}{}", folder.display()));
    }
    Ok(variables)
}

pub fn is_sanitized(program: &Program, trial: &Trial) -> bool {
    program.habits.is_sanitized || command::builds_with_a_sanitizer(&trial.invocation)
}

/// One of the grader's own Python files, as a program sees it.
pub fn python_file(engine: &Engine, name: &str, source: &[u8]) -> Result<PathBuf, Fault> {
    // Each has a folder to itself, so that none is imported by chance.
    let file = engine.support_folder().join(name.trim_end_matches(".py")).join(name);
    if !file.exists() {
        files::write_atomically(&file, source)
            .map_err(Fault::while_trying("write to its scratch folder"))?;
    }
    Ok(engine.seen_as(&file))
}
