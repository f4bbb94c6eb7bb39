//! A project's files, and the means to put questions about them to a language's tools.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;

use crate::build::WORK;
use crate::build::outcome::BuildFailure;
use crate::build::workshop::Workshop;
use crate::files::{Inventory, file_within};
use crate::model::{Content, End, Fixture, Language, Recipe, Review};
use crate::sys::files;

const LARGEST_READ: u64 = 16 << 20;

/// Every path is from the project's folder.
pub struct Survey<'a> {
    pub workshop: &'a Workshop<'a>,
    pub files: Vec<String>,
    pub project: PathBuf,
    allowed: &'a [Language],
}

impl<'a> Survey<'a> {
    pub fn new(workshop: &'a Workshop<'a>, allowed: &'a [Language]) -> Self {
        let project = workshop.project();
        let all = Inventory::of(&project, &[]).files;
        // A link is another name for a file that is counted where it lies.
        let real = all.iter().filter(|path| !path.is_symlink());
        let files =
            real.filter_map(|path| Some(path.strip_prefix(&project).ok()?.to_str()?.into()));
        Self { workshop, files: files.collect(), project, allowed }
    }

    pub fn sources_in(&self, languages: &[Language]) -> Vec<&str> {
        let is_allowed = |language: &Language| {
            self.allowed.contains(language)
                || *language == Language::C && self.allowed.contains(&Language::Cpp)
        };
        let is_wanted = |path: &&str| {
            Language::of_file(path.as_ref())
                .is_some_and(|it| languages.contains(&it) && is_allowed(&it))
        };
        self.files.iter().map(AsRef::as_ref).filter(is_wanted).collect()
    }

    pub fn source_count(&self) -> usize {
        self.sources_in(self.allowed).len()
    }

    pub fn is_staffs(&self, path: &str) -> bool {
        self.workshop.suite.build.as_ref().is_some_and(|build| build.files.contains_key(path))
    }

    /// `None` if it is not a file of the copy.
    pub fn file(&self, path: &str) -> Option<PathBuf> {
        file_within(self.workshop.copy.path(), &self.project.join(path))
    }

    /// Empty if it is not.
    pub fn bytes(&self, path: &str) -> Vec<u8> {
        self.file(path).and_then(|file| files::head(&file, LARGEST_READ).ok()).unwrap_or_default()
    }

    pub fn text(&self, path: &str) -> String {
        UTF_8.decode(&self.bytes(path)).0.into()
    }

    /// What a tool has written in the build's own folder.
    pub fn answer(&self, name: &str) -> String {
        self.text(&format!("{WORK}/{name}"))
    }

    pub fn ask(&self, question: Recipe) -> Result<(), BuildFailure> {
        let run = self.workshop.run(&question, None)?;
        if run.end == End::Exited(0) {
            return Ok(());
        } else if matches!(run.end, End::Exceeded(_)) && self.source_count() == 1 {
            return Err(BuildFailure::Command(run));
        }
        let review = Review {
            reason: format!("`{}` could not tell which sources make the program.", run.command),
            next_step:
                "Leave out the sources that are no part of it; staff can set `build.folder`, \
                        or raise `build.limits`."
                    .into(),
        };
        Err(BuildFailure::Doubtful(review, Some(run.into())))
    }

    /// The name for an executable.
    pub fn product(&self) -> String {
        let free = |binary: &&String| self.project.join(binary).symlink_metadata().is_err();
        self.workshop
            .suite
            .binary
            .as_ref()
            .filter(free)
            .map_or(format!("{WORK}/program"), Into::into)
    }

    /// The project's files that a compiler's list of dependencies names.
    pub fn dependencies(&self, list: &str) -> Vec<String> {
        let rule = self.answer(list).replace("\\\n", " ").replace("\\ ", "\0");
        let names =
            rule.lines().next().and_then(|line| line.split_once(": ")).unwrap_or_default().1;
        let real = |name: &str| {
            let name = name.replace('\0', " ").replace("$$", "$").replace("\\#", "#");
            let file = file_within(&self.project, &self.project.join(name))?;
            Some(file.strip_prefix(&self.project).ok()?.to_str()?.into())
        };
        names.split(' ').filter_map(real).collect()
    }
}

/// A recipe that runs these lines. They lie in a file, since a command has a greatest length.
pub fn script(label: &str, lines: &[String], mut files: BTreeMap<String, Fixture>) -> Recipe {
    files.extend([work_file("script.sh", lines.join("\n"))]);
    Recipe {
        files,
        command: format!("sh {WORK}/script.sh"),
        label: label.into(),
        ..Recipe::default()
    }
}

pub fn work_file(name: &str, bytes: impl Into<Vec<u8>>) -> (String, Fixture) {
    (format!("{WORK}/{name}"), Fixture::file(Content::plain(bytes.into())))
}

/// A path as one word that no tool takes for an option.
pub fn word(path: impl AsRef<Path>) -> String {
    let path = path.as_ref().to_string_lossy();
    let is_odd = path.is_empty() || path.starts_with(['-', '@']);
    shlex::try_quote(&if is_odd { format!("./{path}") } else { path.into() })
        .unwrap_or_default()
        .into()
}
