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
        variables.insert(
            "PYTHONPATH".into(),
            format!("{own}{}", python_path(sandbox.engine())?.display()),
        );
    }
    Ok(variables)
}

pub fn is_sanitized(program: &Program, trial: &Trial) -> bool {
    program.habits.is_sanitized || command::builds_with_a_sanitizer(&trial.invocation)
}

/// The folder to put on `PYTHONPATH`, as a program sees it.
fn python_path(engine: &Engine) -> Result<PathBuf, Fault> {
    let folder = engine.support_folder().join("python");
    let module = folder.join("sitecustomize.py");
    if !module.exists() {
        files::write_atomically(&module, include_bytes!("sitecustomize.py"))
            .map_err(Fault::while_trying("write to its scratch folder"))?;
    }
    Ok(engine.seen_as(&folder))
}
