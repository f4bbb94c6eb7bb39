//! Which folders of a submission could be its project, and the candidates that they give.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use super::attempts::Builder;
use super::blame;
use super::language::{Blueprint, home_of};
use super::outcome::{BuildFailure, Candidate, MOST_CANDIDATES};
use crate::exec::Sandbox;
use crate::files::{Inventory, is_dependency_folder, required_file};
use crate::model::{Language, Method, Suite, shell};
use crate::sys::files;

/// The candidates of one folder.
struct Tried<'a> {
    folder: &'a Path,
    candidates: Vec<Candidate>,
}

impl Tried<'_> {
    fn has_program(&self) -> bool {
        self.candidates.iter().any(|candidate| candidate.program.is_ok())
    }
}

struct ProjectSearch<'a> {
    sandbox: &'a Sandbox<'a>,
    suite: &'a Suite,
    top: &'a Path,
    inventory: &'a Inventory,
}

fn is_inside(folder: &Path, other: &Path) -> bool {
    folder != other && folder.starts_with(other)
}

pub fn candidates(sandbox: &Sandbox, suite: &Suite, sources: &Path) -> Vec<Candidate> {
    let top = &files::resolve(sources);
    let inventory = &Inventory::of(top, &sandbox.left_out_of([sources]));
    let search = ProjectSearch { sandbox, suite, top, inventory };
    let scopes = inventory.scopes(suite.project_folder.as_deref());
    let tried: Vec<Tried> =
        scopes.iter().take(MOST_CANDIDATES).flat_map(|scope| search.within(scope)).collect();
    // A project may hold others, such as a library or a bonus, and comes before them.
    let folders: Vec<&Path> = tried.iter().map(|one| one.folder).collect();
    let mut all = Vec::new();
    for Tried { folder, candidates } in tried {
        let is_beside_src = |other: &Path| {
            other.ends_with("src")
                && !other.starts_with(folder)
                && is_inside(folder, &home_of(other))
        };
        let is_outermost = !folders.iter().any(|it| is_inside(folder, it) || is_beside_src(it));
        for mut candidate in candidates {
            candidate.leads &= is_outermost;
            candidate.said.left_out = search.left_out(&candidate.parts);
            all.push(candidate);
        }
    }
    all
}

impl<'a> ProjectSearch<'a> {
    /// Never none.
    fn within(&self, scope: &'a Path) -> Vec<Tried<'a>> {
        let (marks, whole) = (self.suite.project_marks(), self.inventory.unwrapped(scope));
        let (named, others): (Vec<&Path>, Vec<&Path>) = if marks.is_empty() {
            let named = self.folders_that_commands_fit(scope);
            let others = if named.contains(&whole) { Vec::new() } else { vec![whole] };
            (named, others)
        } else {
            let found = self.inventory.projects(scope, &marks);
            found.into_iter().partition(|folder| self.names_the_binary(folder, &marks))
        };
        let (likely, unlikely) =
            if named.is_empty() { (others, Vec::new()) } else { (named, others) };
        let mut tried = self.try_each(&likely);
        let is_undecided = |one: &Candidate| one.program.is_err() && !one.is_own_failure();
        if matches!(&tried[..], [only] if only.candidates.iter().all(is_undecided)) {
            // There will be no mark, whatever else could be built.
            return tried;
        }
        // What does not speak of the program is its project only if it makes it.
        let has_program = tried.iter().any(Tried::has_program);
        let is_worth_it =
            |folder: &&Path| !has_program || likely.iter().any(|inner| is_inside(inner, folder));
        let is_apart = |file: &PathBuf| {
            file.starts_with(scope)
                && Language::of_file(file).is_some()
                && !likely.iter().any(|folder| file.starts_with(folder))
        };
        // A project with sources of its own is no less one for failing, and a copy in it must not stand in.
        let is_around_with_sources = |folder: &Path| {
            let mut own = self.inventory.files.iter().filter(|file| file.starts_with(folder));
            likely.iter().any(|inner| is_inside(inner, folder)) && own.any(is_apart)
        };
        for folder in unlikely.into_iter().filter(is_worth_it).take(MOST_CANDIDATES) {
            let mut other = Tried { folder, candidates: self.builder(folder).usual_way() };
            if self.suite.build.is_none()
                && let [only] = &mut tried[..]
            {
                // Nothing was built, so these are the same files, with the commands run higher up.
                other.candidates[0].name.clone_from(&only.candidates[0].name);
                only.candidates.append(&mut other.candidates);
            } else if other.has_program() || !marks.is_empty() && is_around_with_sources(folder) {
                tried.push(other);
            } else if marks.is_empty() && !has_program && speaks_of_code(&other) {
                tried = vec![other];
            }
        }
        // Work that lacks a required file is still work, if a project below it looks like its copy.
        let is_copied_below = |file: &PathBuf| {
            let home = home_of(file.parent().unwrap_or(file));
            let inner = file.strip_prefix(&home).unwrap_or(file);
            likely.iter().any(|folder| is_inside(folder, &home) && folder.join(inner).is_file())
        };
        let apart =
            || self.inventory.files.iter().filter(|file| !marks.is_empty() && is_apart(file));
        let is_original = apart().any(is_copied_below);
        let has_more = !tried.iter().any(Tried::has_program) && apart().next().is_some();
        if tried.is_empty()
            || (has_more || is_original) && tried.iter().all(|it| it.folder != whole)
        {
            let rest = Tried { folder: whole, candidates: self.builder(whole).any_way() };
            if tried.is_empty() || is_original || rest.has_program() {
                tried.push(rest);
            }
        }
        tried
    }

    fn try_each(&self, folders: &[&'a Path]) -> Vec<Tried<'a>> {
        let is_inner = |folder: &Path| folders.iter().any(|other| is_inside(folder, other));
        let mut in_turn = folders.to_vec();
        in_turn.sort_by_cached_key(|folder| is_inner(folder));
        let mut tried = Vec::new();
        for (index, folder) in in_turn.into_iter().enumerate() {
            let builder = self.builder(folder);
            let candidates = if index >= MOST_CANDIDATES {
                let name = Blueprint::name_of(builder.project);
                vec![Candidate { name, ..Candidate::only(Err(BuildFailure::Untried)) }]
            } else if is_inner(folder) {
                builder.usual_way()
            } else {
                builder.any_way()
            };
            let one = Tried { folder, candidates };
            if one.has_program() || !is_inner(folder) || index >= MOST_CANDIDATES {
                tried.push(one);
            }
        }
        tried
    }

    fn builder(&self, folder: &'a Path) -> Builder<'a> {
        let project = folder.strip_prefix(self.top).unwrap_or(folder);
        Builder { sandbox: self.sandbox, suite: self.suite, sources: self.top, project }
    }

    /// Whether one of the files that mark a project is the program, or has its name in it.
    fn names_the_binary(&self, folder: &Path, marks: &[String]) -> bool {
        let binary = self.suite.binary.as_deref().unwrap_or_default();
        let names_it = |mark: &String| {
            let file = required_file(folder, mark).filter(|file| file.is_file());
            let text = file.and_then(|file| files::head(&file, 1 << 20).ok()).unwrap_or_default();
            !text.is_empty()
                && (mark == binary || memchr::memmem::find(&text, binary.as_bytes()).is_some())
        };
        marks.iter().any(names_it)
    }

    /// Where the suite requires no file, those in which its commands find one that they name.
    fn folders_that_commands_fit(&self, scope: &Path) -> Vec<&'a Path> {
        let named = named_files(self.suite);
        let mut fitting = HashSet::new();
        for path in self.inventory.files.iter().chain(&self.inventory.folders) {
            let above = path.ancestors().skip(1).take_while(|folder| folder.starts_with(scope));
            fitting.extend(
                above.filter(|it| path.strip_prefix(it).is_ok_and(|it| named.is_match(it))),
            );
        }
        let folders = self.inventory.folders.iter().map(AsRef::as_ref);
        folders.filter(|folder| fitting.contains(folder)).collect()
    }

    /// The sources that are not among these parts, nor below one.
    fn left_out(&self, parts: &BTreeSet<PathBuf>) -> Vec<String> {
        let all = self.inventory.files.iter().chain(&self.inventory.tools_files);
        let sources = all.filter_map(|file| file.strip_prefix(self.top).ok()).filter(|file| {
            Language::of_file(file).is_some()
                && !file.iter().any(|part| is_dependency_folder(&part.to_string_lossy()))
        });
        let unused = sources.filter(|file| !file.ancestors().any(|part| parts.contains(part)));
        if parts.is_empty() {
            Vec::new()
        } else {
            unused.map(|file| file.display().to_string()).collect()
        }
    }
}

fn speaks_of_code(tried: &Tried) -> bool {
    tried.candidates.iter().filter_map(Candidate::failed_command).any(blame::is_about_the_code)
}

/// What the build's command could mean by a file or, with no build, the cases' commands.
fn named_files(suite: &Suite) -> GlobSet {
    let trials = || suite.cases.iter().filter_map(|case| case.trial());
    let (commands, staffs): (BTreeSet<String>, HashSet<&String>) = match &suite.build {
        Some(build) => match &build.method {
            Method::Command(command) => ([command.clone()].into(), build.files.keys().collect()),
            Method::Languages(_) => Default::default(),
        },
        None => (
            trials().filter_map(|trial| Some(trial.invocation.run.as_ref()?.text())).collect(),
            trials().flat_map(|trial| trial.invocation.files.keys()).collect(),
        ),
    };
    let words = commands.iter().flat_map(|command| shell::names(command));
    let words = words.map(|word| word.trim_start_matches("./").to_owned());
    let names: BTreeSet<String> = words
        .filter(|word| {
            word.contains('.') && word.contains(char::is_alphabetic) && !staffs.contains(word)
        })
        .collect();
    let globs =
        names.iter().flat_map(|name| GlobBuilder::new(name).literal_separator(true).build());
    GlobSet::new(globs).unwrap_or_default()
}
