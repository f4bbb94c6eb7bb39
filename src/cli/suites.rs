//! Which suite and which cases a command is about, and the engine that runs them.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use rayon::ThreadPool;

use super::args::Isolation;
use super::{App, Failure, Outcome};
use crate::exec::Sandbox;
use crate::load::{Gaps, SUITE_FILE, Source, closest, load};
use crate::model::Fault;
use crate::model::visible::shell_word;
use crate::model::{BuiltIn, Case, Suite};
use crate::report::{Tone, listing};
use crate::runner;
use crate::sys::Engine;

pub struct Chosen {
    pub suite: Suite,
    /// Why, for the report.
    pub reason: String,
    /// What `--suite` would have to be.
    pub argument: String,
}

pub fn glob(option: &str, pattern: &str) -> Result<GlobMatcher, Failure> {
    let glob = Glob::new(pattern).or_else(|_| Glob::new(&globset::escape(pattern)));
    glob.map(|glob| glob.compile_matcher())
        .map_err(|error| Failure::Usage(format!("{option}: {error}")))
}

impl App {
    pub fn start_engine(&self) -> Result<(Engine, ThreadPool), Failure> {
        let engine = Engine::start(self.common.isolation != Isolation::Off)
            .map_err(Fault::while_trying("start"))?;
        let missing: Vec<&str> = Sandbox::guards(&engine)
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
        // This follows the CPU quota of a container.
        let jobs = self
            .common
            .jobs
            .map_or_else(|| std::thread::available_parallelism().map_or(1, Into::into), Into::into);
        Ok((engine, runner::pool(jobs)?))
    }

    pub fn built_in(&self, name: &str) -> Option<&BuiltIn> {
        self.built_ins.iter().find(|built_in| built_in.name == name)
    }

    pub fn built_in_names(&self) -> String {
        self.built_ins.iter().map(|built_in| built_in.name).collect::<Vec<_>>().join(", ")
    }

    fn load(&self, source: &Source, gaps: Gaps, reason: &str) -> Result<Chosen, Failure> {
        let mut suite = load(source, gaps, &self.built_ins)?;
        suite.memory_check |= self.common.memory_check;
        for folder in &self.common.allow {
            suite.access.read.push(folder.canonicalize().map_err(|error| {
                Failure::Usage(format!("--allow {}: {error}", folder.display()))
            })?);
        }
        let argument = match source {
            Source::Folder(folder) => folder.display().to_string(),
            Source::BuiltIn(built_in) => built_in.name.into(),
        };
        Ok(Chosen { suite, reason: reason.into(), argument })
    }

    /// The suite that `--suite` names, or else the current folder's. That one can run commands,
    /// so it is not taken if it lies at or below `untrusted`.
    pub fn stated_suite(
        &self,
        gaps: Gaps,
        untrusted: Option<&Path>,
    ) -> Result<Option<Chosen>, Failure> {
        let Some(given) = &self.common.suite else {
            let is_trusted = !untrusted.is_some_and(current_folder_is_in);
            let here = Path::new(SUITE_FILE).is_file() && is_trusted;
            return here
                .then(|| {
                    self.load(
                        &Source::Folder(".".into()),
                        gaps,
                        "suite.toml is in the current folder",
                    )
                })
                .transpose();
        };
        let folder = if given.ends_with(SUITE_FILE) && given.is_file() {
            Path::new(".").join(given).with_file_name("")
        } else {
            given.clone()
        };
        let source = match self.built_in(&given.to_string_lossy()) {
            _ if folder.join(SUITE_FILE).is_file() => Source::Folder(folder),
            Some(built_in) => Source::BuiltIn(built_in),
            None => {
                let (given, names) = (given.display(), self.built_in_names());
                return Err(Failure::Usage(format!(
                    "--suite {given} is neither a folder with a suite.toml nor a built-in suite ({names}); give the path of your own copy of the suite"
                )));
            }
        };
        self.load(&source, gaps, "named by --suite").map(Some)
    }

    /// For commands that have no target to tell the suite by.
    pub fn required_suite(&self, gaps: Gaps) -> Result<Chosen, Failure> {
        let names = self.built_in_names();
        self.stated_suite(gaps, None)?.ok_or_else(|| {
            Failure::Usage(format!(
                "there is no suite.toml here; give --suite a suite's folder, or one of: {names}"
            ))
        })
    }

    pub fn built_in_suites(&self) -> Result<Vec<Suite>, Failure> {
        self.built_ins
            .iter()
            .map(|built_in| Ok(self.load(&Source::BuiltIn(built_in), Gaps::Refuse, "")?.suite))
            .collect()
    }

    /// `guess` picks among the built-in suites, with a reason.
    pub fn choose_suite(
        &self,
        untrusted: Option<&Path>,
        guess: impl FnOnce(&[Suite]) -> Option<(usize, String)>,
    ) -> Result<Chosen, Failure> {
        if let Some(chosen) = self.stated_suite(Gaps::Refuse, untrusted)? {
            return Ok(chosen);
        }
        let passed_over = Path::new(SUITE_FILE).is_file().then_some(
            "the suite.toml here lies in the submission's own folder and could run commands, so \
             it was not used; `--suite .` uses it",
        );
        let mut suites = self.built_in_suites()?;
        let Some((index, reason)) = guess(&suites) else {
            let advice = format!(
                "cannot tell which suite to use; give --suite a suite's folder, or one of: {}",
                self.built_in_names()
            );
            return Err(Failure::Usage(
                advice + &passed_over.map(|note| format!("\nnote: {note}")).unwrap_or_default(),
            ));
        };
        passed_over.into_iter().for_each(|note| self.console.warn(note));
        Ok(Chosen {
            suite: suites.swap_remove(index),
            reason,
            argument: self.built_ins[index].name.into(),
        })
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

    /// For each case, whether `--case` names it. Each pattern must name at least one.
    fn wanted(&self, suite: &Suite) -> Result<Vec<bool>, Failure> {
        let mut wanted = vec![self.common.cases.is_empty(); suite.cases.len()];
        for pattern in &self.common.cases {
            let matcher = glob("--case", pattern)?;
            // A test runs with the others of its case.
            let has_the_id = |case: &Case| {
                case.id == *pattern
                    || pattern.starts_with(&case.id) && case.result_ids().contains(pattern)
            };
            let is_an_id = suite.cases.iter().any(has_the_id);
            let fits = |case: &Case| match is_an_id {
                true => has_the_id(case),
                false => {
                    [&case.id, case.group(), case.name()].iter().any(|text| matcher.is_match(text))
                }
            };
            if !suite.cases.iter().any(fits) {
                let near =
                    closest(pattern, suite.cases.iter().flat_map(|case| [&case.id, case.group()]));
                let help = near
                    .map_or("`grader list` shows them".into(), |id| format!("did you mean {id}?"));
                return Err(Failure::Usage(format!(
                    "--case {pattern} matches no case of {}; {help}",
                    suite.name
                )));
            }
            wanted.iter_mut().zip(&suite.cases).for_each(|(wanted, case)| *wanted |= fits(case));
        }
        Ok(wanted)
    }

    pub fn named_cases<'a>(&self, suite: &'a Suite) -> Result<Vec<&'a Case>, Failure> {
        Ok(suite
            .cases
            .iter()
            .zip(self.wanted(suite)?)
            .filter(|&(_, is_wanted)| is_wanted)
            .map(|(case, _)| case)
            .collect())
    }

    /// Those, and the cases that they need.
    pub fn select<'a>(&self, suite: &'a Suite) -> Result<Vec<&'a Case>, Failure> {
        let cases = suite.with_prerequisites(self.wanted(suite)?);
        if cases.is_empty() {
            return Err(Failure::Usage(format!(
                "the suite {} has no cases; add a [[case]] to a .toml file beside suite.toml",
                suite.name
            )));
        }
        Ok(cases)
    }

    /// The options that change verdicts, as they were given.
    pub fn grading_options(&self) -> Vec<String> {
        let isolation = match self.common.isolation {
            Isolation::Auto => None,
            Isolation::Required => Some("required"),
            Isolation::Off => Some("off"),
        };
        let isolation = isolation.into_iter().flat_map(|mode| ["--isolation".into(), mode.into()]);
        let allowed = self
            .common
            .allow
            .iter()
            .flat_map(|folder| ["--allow".into(), folder.display().to_string()]);
        isolation
            .chain(allowed)
            .chain(self.common.memory_check.then(|| "--memory-check".into()))
            .collect()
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

fn current_folder_is_in(folder: &Path) -> bool {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    folder.canonicalize().is_ok_and(|folder| here.starts_with(folder))
}

pub fn list(app: &App) -> Result<Outcome, Failure> {
    let look = app.console.look;
    if let Some(Chosen { suite, .. }) = app.stated_suite(Gaps::Refuse, None)? {
        app.console.print(&listing::render(&suite, &app.select(&suite)?, true, look))?;
        return Ok(Outcome::Success);
    }
    let suites = app.built_in_suites()?;
    let listed = |suite: &Suite| {
        Some(
            listing::render(suite, &app.select(suite).ok()?, !app.common.cases.is_empty(), look)
                + "\n",
        )
    };
    match suites.iter().filter_map(listed).collect::<String>() {
        nothing if nothing.is_empty() => {
            return Err(Failure::Usage("--case matches no case of any built-in suite".into()));
        }
        text => app.console.print(&text)?,
    }
    app.console.say(Tone::Faint, "`grader list --suite NAME` shows a suite's cases.")?;
    Ok(Outcome::Success)
}
