//! Where reports go: `--report`, stdout, and GitHub's annotations and step summary.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::ValueEnum;

use super::{Console, Failure};
use crate::files::save;
use crate::report::{github, markdown};
use crate::sys::files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Json,
    Junit,
    Tap,
    Markdown,
    Html,
    Gradescope,
}

#[derive(Clone)]
pub struct Destination {
    pub format: Format,
    /// `None` for stdout.
    pub path: Option<PathBuf>,
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, path) =
            text.split_once('=').map_or((text, None), |(name, path)| (name, Some(path)));
        let format = Format::from_str(name, true)
            .map_err(|_| "the formats are json, junit, tap, markdown, html and gradescope")?;
        if path == Some("") {
            return Err("give a path after `=`, or leave it out to write to stdout");
        }
        Ok(Self { format, path: path.filter(|&path| path != "-").map(Into::into) })
    }
}

impl Destination {
    /// Whether it can be written again, as a stream cannot.
    pub fn is_a_file(&self) -> bool {
        let is_file = |path: &Path| !path.starts_with("/dev") && (path.is_file() || !path.exists());
        self.path.as_deref().is_some_and(is_file)
    }

    pub fn write(&self, console: &Console, text: &str) -> Result<(), Failure> {
        match &self.path {
            Some(path) => Ok(save(path, text.as_bytes())?),
            // Commands to stop the runner obeying this mark would spoil the format.
            None if console.in_github_actions => console.print(&github::without_old_commands(text)),
            None => console.print(text),
        }
    }
}

pub struct Outputs<'a> {
    pub destinations: &'a [Destination],
    console: &'a Console,
}

impl<'a> Outputs<'a> {
    /// Refuses paths that cannot be written, or that would overwrite an input, before any work.
    pub fn check(
        destinations: &'a [Destination],
        console: &'a Console,
        inputs: &[&Path],
    ) -> Result<Self, Failure> {
        if destinations.iter().filter(|destination| destination.path.is_none()).count() > 1 {
            return Err(Failure::Usage(
                "only one report can go to stdout; write the others as --report FORMAT=PATH".into(),
            ));
        }
        let outputs = Self { destinations, console };
        let mut taken: Vec<PathBuf> = inputs.iter().map(|path| files::resolve(path)).collect();
        for path in outputs.paths() {
            let refuse = |reason: &dyn std::fmt::Display| {
                Failure::Usage(format!(
                    "cannot write a report to {}: {reason}; choose another path",
                    path.display()
                ))
            };
            files::check_writable(&path).map_err(|error| refuse(&error))?;
            if taken.contains(&files::resolve(&path)) {
                return Err(refuse(&"this command uses that file for something else"));
            }
            taken.push(files::resolve(&path));
        }
        Ok(outputs)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.destinations.iter().filter_map(|destination| destination.path.clone()).collect()
    }

    pub fn has(&self, format: Format) -> bool {
        self.destinations.iter().any(|to| to.format == format)
    }

    pub fn shows_terminal_report(&self) -> bool {
        self.destinations.iter().all(|destination| destination.path.is_some())
    }

    /// Does nothing outside GitHub Actions.
    pub fn tell_github(&self, make: impl FnOnce() -> (String, String)) -> Result<(), Failure> {
        if !self.console.in_github_actions {
            return Ok(());
        }
        let (annotations, summary) = make();
        if self.shows_terminal_report() {
            self.console.print(&annotations)?;
        } else {
            self.console.remark(&annotations);
        }
        let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else { return Ok(()) };
        let appended =
            std::fs::File::options().create(true).append(true).open(&path).and_then(|mut file| {
                // Several runs in one step share the summary, and its limit.
                let fits = file.metadata()?.len() as usize + summary.len()
                    < markdown::LARGEST + (64 << 10);
                writeln!(
                    file,
                    "{}",
                    if fits { &summary } else { summary.lines().next().unwrap_or_default() }
                )
            });
        appended.unwrap_or_else(|error| {
            self.console.warn(&format!("cannot write the step summary: {error}"))
        });
        Ok(())
    }
}
