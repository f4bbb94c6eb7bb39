//! Which folders of a submission could be its project, and the candidates that they give.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use super::attempts::Builder;
use super::blame;
use super::language::{Blueprint, home_of};
use super::outcome::{BuildFailure, Candidate, MOST_CANDIDATES};
use crate::exec::Sandbox;
use crate::files::{Inventory, is_below, is_dependency_folder, required_file};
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
    /// The files that make a folder a project.
    marks: Vec<String>,
}

struct Projects<'a> {
    /// They speak of the program, or none does.
    likely: Vec<&'a Path>,
    unlikely: Vec<&'a Path>,
    /// The sources in no likely project, if the suite says what a project is.
    apart: Vec<&'a Path>,
}

pub fn candidates(sandbox: &Sandbox, suite: &Suite, sources: &Path) -> Vec<Candidate> {
    let top = &files::resolve(sources);
    let inventory = &Inventory::of(top, &sandbox.left_out_of([sources]));
    let search = ProjectSearch { sandbox, suite, top, inventory, marks: suite.project_marks() };
    let scopes = inventory.scopes(suite.project_folder.as_deref());
    let (first, too_many) = scopes.split_at(scopes.len().min(MOST_CANDIDATES));
    let mut tried: Vec<Tried> = first.iter().flat_map(|scope| search.within(scope)).collect();
    tried.extend(too_many.iter().map(|scope| search.untried(scope)));
    // A project may hold others, such as a library or a bonus, and comes before them.
    let folders: Vec<&Path> = tried.iter().map(|one| one.folder).collect();
    let mut all = Vec::new();
    for Tried { folder, candidates } in tried {
        let is_beside_src = |other: &Path| {
            other.ends_with("src")
                && !other.starts_with(folder)
                && is_below(folder, &home_of(other))
        };
        let is_outermost = !folders.iter().any(|it| is_below(folder, it) || is_beside_src(it));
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
        let (likely, unlikely) = self.projects_in(scope);
        let mut tried = self.try_each(&likely);
        let is_undecided = |one: &Candidate| one.program.is_err() && !one.is_own_failure();
        if matches!(&tried[..], [only] if only.candidates.iter().all(is_undecided)) {
            // There will be no mark, whatever else could be built.
            return tried;
        }
        let mut apart: Vec<&Path> = self.inventory.files.iter().map(AsRef::as_ref).collect();
        apart.retain(|file| {
            !self.marks.is_empty()
                && file.starts_with(scope)
                && Language::of_file(file).is_some()
                && !likely.iter().any(|folder| file.starts_with(folder))
        });
        let found = Projects { likely, unlikely, apart };
        self.add_unlikely(&found, &mut tried);
        self.add_whole(self.inventory.unwrapped(scope), &found, &mut tried);
        tried
    }

    /// The likely ones, and the unlikely.
    fn projects_in(&self, scope: &'a Path) -> (Vec<&'a Path>, Vec<&'a Path>) {
        let (named, others): (Vec<&Path>, Vec<&Path>) = if self.marks.is_empty() {
            let (named, whole) =
                (self.folders_that_commands_fit(scope), self.inventory.unwrapped(scope));
            let others = if named.contains(&whole) { Vec::new() } else { vec![whole] };
            (named, others)
        } else {
            let found = self.inventory.projects(scope, &self.marks);
            found.into_iter().partition(|folder| self.names_the_binary(folder))
        };
        if named.is_empty() { (others, Vec::new()) } else { (named, others) }
    }

    /// What does not speak of the program is its project only if it makes it.
    fn add_unlikely(&self, found: &Projects<'a>, tried: &mut Vec<Tried<'a>>) {
        let has_program = tried.iter().any(Tried::has_program);
        let is_around = |folder: &Path| found.likely.iter().any(|inner| is_below(inner, folder));
        let worth_it = found.unlikely.iter().filter(|folder| !has_program || is_around(folder));
        for (index, &folder) in worth_it.enumerate() {
            if index >= MOST_CANDIDATES {
                tried.push(self.untried(folder));
                continue;
            }
            let mut other = Tried { folder, candidates: self.builder(folder).usual_way() };
            // A project with sources of its own is no less one for failing, and a copy in it must not stand in.
            let has_own_sources = found.apart.iter().any(|file| file.starts_with(folder));
            if self.suite.build.is_none()
                && let [only] = &mut tried[..]
            {
                // Nothing was built, so these are the same files, with the commands run higher up.
                other.candidates[0].name.clone_from(&only.candidates[0].name);
                only.candidates.append(&mut other.candidates);
            } else if other.has_program() || is_around(folder) && has_own_sources {
                tried.push(other);
            } else if self.marks.is_empty() && !has_program && speaks_of_code(&other) {
                *tried = vec![other];
            }
        }
    }

    /// Work that lacks a required file is still work, if a project below it looks like its copy.
    fn add_whole(&self, whole: &'a Path, found: &Projects, tried: &mut Vec<Tried<'a>>) {
        let is_copied_below = |file: &&Path| {
            let home = home_of(file.parent().unwrap_or(file));
            let inner = file.strip_prefix(&home).unwrap_or(file);
            found.likely.iter().any(|it| is_below(it, &home) && it.join(inner).is_file())
        };
        let is_original = found.apart.iter().any(is_copied_below);
        let has_more = !tried.iter().any(Tried::has_program) && !found.apart.is_empty();
        if tried.is_empty()
            || (has_more || is_original) && tried.iter().all(|it| it.folder != whole)
        {
            let rest = Tried { folder: whole, candidates: self.builder(whole).any_way() };
            if tried.is_empty() || is_original || rest.has_program() {
                tried.push(rest);
            }
        }
    }

    /// One of too many. It is named, and holds the student.
    fn untried(&self, folder: &'a Path) -> Tried<'a> {
        let name = Blueprint::name_of(self.builder(folder).project);
        let candidate = Candidate { name, ..Candidate::only(Err(BuildFailure::Untried)) };
        Tried { folder, candidates: vec![candidate] }
    }

    fn try_each(&self, folders: &[&'a Path]) -> Vec<Tried<'a>> {
        let is_inner = |folder: &Path| folders.iter().any(|other| is_below(folder, other));
        let mut in_turn = folders.to_vec();
        in_turn.sort_by_cached_key(|folder| is_inner(folder));
        let mut tried = Vec::new();
        for (index, folder) in in_turn.into_iter().enumerate() {
            if index >= MOST_CANDIDATES {
                tried.push(self.untried(folder));
            } else if is_inner(folder) {
                let inner = Tried { folder, candidates: self.builder(folder).usual_way() };
                if inner.has_program() {
                    tried.push(inner);
                }
            } else {
                tried.push(Tried { folder, candidates: self.builder(folder).any_way() });
            }
        }
        tried
    }

    fn builder(&self, folder: &'a Path) -> Builder<'a> {
        let project = folder.strip_prefix(self.top).unwrap_or(folder);
        Builder { sandbox: self.sandbox, suite: self.suite, sources: self.top, project }
    }

    /// Whether one of the files that mark a project is the program, or has its name in it.
    fn names_the_binary(&self, folder: &Path) -> bool {
        let binary = self.suite.binary.as_deref().unwrap_or_default();
        let names_it = |mark: &String| {
            let file = required_file(folder, mark).filter(|file| file.is_file());
            let text = file.and_then(|file| files::head(&file, 1 << 20).ok()).unwrap_or_default();
            !text.is_empty()
                && (mark == binary || memchr::memmem::find(&text, binary.as_bytes()).is_some())
        };
        self.marks.iter().any(names_it)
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
