//! What every command is handed: the common options, the console and the built-in suites.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use rayon::ThreadPool;

use super::args::{Common, Explain, Isolation};
use super::console::Console;
use super::failure::Failure;
use crate::load::{self, Chosen, SuiteOptions};
use crate::model::visible::shell_word;
use crate::model::{BuiltIn, Case, Fault, Suite};
use crate::runner;
use crate::sys::{Confinement, Engine, hold_signals, host};

#[derive(Clone)]
pub struct App {
    pub common: Common,
    pub console: Console,
    pub built_ins: Vec<BuiltIn>,
}

impl App {
    pub fn explains(&self) -> bool {
        self.common.explain == Explain::Auto
    }

    pub fn start_engine(&self) -> Result<(Engine, ThreadPool), Failure> {
        self.start_engine_for(self.common.isolation == Isolation::Apart)
    }

    /// Call before any thread is started, or after `hold_signals`.
    pub fn start_engine_for(&self, others_work: bool) -> Result<(Engine, ThreadPool), Failure> {
        let confinement = match self.common.isolation {
            Isolation::Off => Confinement::None,
            _ if others_work => Confinement::Strict,
            _ => Confinement::Available,
        };
        let engine = Engine::start(confinement).map_err(Fault::while_trying("start"))?;
        let missing: Vec<&str> = engine
            .guards()
            .named()
            .into_iter()
            .filter(|&(_, in_force)| !in_force)
            .map(|(name, _)| name)
            .collect();
        if self.common.isolation == Isolation::Required && !missing.is_empty() {
            let needs = "They need Linux 6.12 with Landlock and seccomp; --isolation auto runs \
                         without them.";
            return Err(Fault(format!(
                "Isolation is required, but this machine lacks these guards: {}. {needs}",
                missing.join(", ")
            ))
            .into());
        }
        Ok((engine, runner::pool(self.jobs())?))
    }

    /// Other people's code does not run where it could read the suite, or change results.
    /// `obstacle` says why it could.
    pub fn insist_on_isolation(
        &self,
        obstacle: impl FnOnce() -> Option<String>,
    ) -> Result<(), Fault> {
        match if self.common.isolation == Isolation::Off { None } else { obstacle() } {
            Some(reason) => Err(Fault(format!(
                "Submissions cannot be kept from the suite, the results and your files here: \
                 {reason}. `--isolation off` accepts that risk."
            ))),
            None => Ok(()),
        }
    }

    /// This follows the CPU quota of a container.
    pub fn jobs(&self) -> usize {
        let available = || std::thread::available_parallelism().map_or(1, Into::into);
        self.common.jobs.map_or_else(available, Into::into)
    }

    pub fn built_in(&self, name: &str) -> Option<&BuiltIn> {
        self.built_ins.iter().find(|built_in| built_in.name == name)
    }

    pub fn suites(&self) -> SuiteOptions<'_> {
        let Common { suite, memory_check, allow, .. } = &self.common;
        SuiteOptions {
            named: suite.as_deref(),
            memory_check: *memory_check,
            allow,
            built_ins: &self.built_ins,
        }
    }

    pub fn choose_suite(
        &self,
        untrusted: Option<&Path>,
        recognise: impl FnOnce(&[Suite]) -> Option<(usize, String)>,
    ) -> Result<Chosen, Failure> {
        let chosen = self.suites().choose(untrusted, recognise)?;
        if let Some(warning) = chosen.warning {
            self.console.warn(warning);
        }
        Ok(chosen)
    }

    /// The suite for one program or folder of sources.
    pub fn suite_for(&self, engine: &Engine, target: &Path) -> Result<Chosen, Failure> {
        let own_folder = if target.is_dir() {
            target.into()
        } else {
            Path::new(".").join(target).with_file_name("")
        };
        self.choose_suite(Some(&own_folder), |suites| {
            crate::submission::recognise(engine, suites, &self.built_ins, target)
        })
    }

    /// Starts the engine and finds the suite. One that is named is read meanwhile, as each takes as
    /// long as a dozen short cases.
    pub fn start_for(&self, target: &Path) -> Result<(Engine, ThreadPool, Chosen), Failure> {
        let starting = || Fault::while_trying("start");
        host::raise_limits();
        hold_signals().map_err(starting())?;
        let (started, named) = std::thread::scope(|scope| {
            let engine = std::thread::Builder::new().spawn_scoped(scope, || self.start_engine());
            let named = self.common.suite.as_ref().map(|_| self.choose_suite(None, |_| None));
            (engine.map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))), named)
        });
        let (engine, pool) = started.map_err(starting())??;
        if self.common.isolation == Isolation::Apart {
            self.insist_on_isolation(|| runner::why_not_apart(&engine))?;
        }
        let chosen = named.unwrap_or_else(|| self.suite_for(&engine, target))?;
        Ok((engine, pool, chosen))
    }

    /// Those that `--case` names, and the cases that they need.
    pub fn select<'a>(&self, suite: &'a Suite) -> Result<Vec<&'a Case>, Failure> {
        Ok(load::select(suite, &self.common.cases)?)
    }

    /// The options that change verdicts, as they were given.
    pub fn grading_options(&self) -> Vec<String> {
        let mut words: Vec<String> = match self.common.isolation {
            Isolation::Auto | Isolation::Apart => Vec::new(),
            Isolation::Required => vec!["--isolation".into(), "required".into()],
            Isolation::Off => vec!["--isolation".into(), "off".into()],
        };
        for folder in &self.common.allow {
            words.extend(["--allow".into(), folder.display().to_string()]);
        }
        if self.common.memory_check {
            words.push("--memory-check".into());
        }
        words
    }

    /// The same, for `grader run` on a platform.
    pub fn options_for_others_work(&self) -> Vec<String> {
        let mut words = self.grading_options();
        if matches!(self.common.isolation, Isolation::Auto | Isolation::Apart) {
            words.extend(["--isolation".into(), "apart".into()]);
        }
        words
    }

    /// The command that grades `target` again.
    pub fn run_command(&self, target: &Path, chosen: &Chosen) -> String {
        let words = [runnable_path(target), "--suite".into(), chosen.argument.clone()]
            .into_iter()
            .chain(self.grading_options());
        words.fold("grader run".into(), |line, word| line + " " + &shell_word(&word))
    }
}

/// The path as a shell needs it, to run the file rather than search for it.
pub fn runnable_path(path: &Path) -> String {
    let is_bare = path.components().count() == 1 && path.file_name().is_some() && !path.is_dir();
    if is_bare { PathBuf::from(".").join(path) } else { path.into() }.display().to_string()
}
