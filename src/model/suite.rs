//! A whole suite, loaded and valid.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Build, Case, Clock, Group, Helper, Leniency, Limits, Method, Points, Trial, Verdict};

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// Canonical. A built-in suite has none.
    pub folder: Option<PathBuf>,
    pub binary: Option<String>,
    pub interpreter: Vec<String>,
    pub reference: Option<Reference>,
    pub limits: Limits,
    pub clock: Clock,
    pub leniency: Leniency,
    pub build: Option<Build>,
    /// Which project to grade, where a submission holds several.
    pub project_folder: Option<String>,
    /// What the score is scaled to.
    pub total: Option<Points>,
    /// Whether a failed case takes its own points off the total, in place of scaling.
    pub deducts: bool,
    pub access: Access,
    /// Whether the cases marked for it run under a memory checker, or are skipped.
    pub memory_check: bool,
    pub hunt: Option<Hunt>,
    /// Other sound solutions than the reference.
    pub right: Vec<PathBuf>,
    pub wrong: Vec<KnownWrong>,
    pub cases: Vec<Case>,
    /// By name, those that have a `[group]`.
    pub groups: BTreeMap<String, Group>,
    /// For each entry of a `needs`, the places of the cases that it names.
    pub prerequisites: Vec<Vec<usize>>,
    /// What each case file's cases start from, by the file's path.
    pub defaults: BTreeMap<String, Trial>,
    /// The input and expected output that cases name, from the suite's folder.
    pub side_files: BTreeSet<String>,
    /// The files that no program needs to read, likewise: its own, and the side files that neither
    /// the build nor a visible case places.
    pub secret_files: BTreeSet<String>,
    /// The folders that cases or the build copy whole, likewise.
    pub fixture_folders: BTreeSet<String>,
    /// The files in the folder that the suite is made of, or names.
    pub used_files: BTreeSet<String>,
    /// The files in the folder that nothing in the suite names.
    pub unused_files: BTreeSet<String>,
}

impl Suite {
    /// The files that a folder must have to be a student's project.
    pub fn project_marks(&self) -> Vec<String> {
        let Some(build) = &self.build else { return Vec::from_iter(self.binary.clone()) };
        match &build.method {
            Method::Command(command)
                if build.require.is_empty()
                    && command.split_whitespace().next() == Some("make") =>
            {
                vec!["Makefile".into()]
            }
            _ => build.require.clone(),
        }
    }

    /// The solutions that are listed as right or wrong, and that exist. Canonical.
    pub fn known_solutions(&self) -> Vec<PathBuf> {
        let listed = self.right.iter().chain(self.wrong.iter().map(|known| &known.program));
        listed.flat_map(|path| path.canonicalize()).collect()
    }

    /// Whether every case gives its own command, so that there need be no one program.
    pub fn runs_only_commands(&self) -> bool {
        let mut trials = self.cases.iter().filter_map(Case::trial).peekable();
        !self.cases.is_empty()
            && (trials.peek().is_some() || self.binary.is_none())
            && trials.all(|trial| trial.invocation.run.is_some())
    }

    /// The files that the build or a case puts in place.
    pub fn supplied_names(&self) -> BTreeSet<&str> {
        let of_cases = self.cases.iter().filter_map(Case::trial).map(|it| &it.invocation.files);
        let lists = self.build.iter().map(|build| &build.files).chain(of_cases);
        lists.flat_map(|files| files.keys().map(String::as_str)).collect()
    }

    /// Whether the case earns its points only together with the rest of its group.
    pub fn is_all_or_nothing(&self, case: &Case) -> bool {
        let group = self.groups.get(case.group());
        group.is_some_and(|group| group.is_all_or_nothing && case.bonus == group.bonus)
    }

    pub fn has_calls(&self) -> bool {
        self.cases.iter().filter_map(Case::trial).any(|trial| trial.invocation.call.is_some())
    }

    /// The cases that are wanted, by their places, with all that they need.
    pub fn with_prerequisites(&self, mut wanted: Vec<bool>) -> Vec<&Case> {
        let mut unvisited: Vec<usize> = (0..wanted.len()).filter(|&place| wanted[place]).collect();
        let mut visited = BTreeSet::new();
        while let Some(place) = unvisited.pop() {
            let lists = self.cases[place].needs.iter().filter(|&&list| visited.insert(list));
            for &needed in lists.flat_map(|&list| &self.prerequisites[list]) {
                if !std::mem::replace(&mut wanted[needed], true) {
                    unvisited.push(needed);
                }
            }
        }
        self.cases.iter().zip(wanted).filter(|&(_, wanted)| wanted).map(|(case, _)| case).collect()
    }

    /// What a case added to this file would start from.
    pub fn defaults_for(&self, file: &Path) -> Trial {
        let name = self.folder.as_ref().and_then(|folder| file.strip_prefix(folder).ok()?.to_str());
        name.and_then(|name| self.defaults.get(name))
            .cloned()
            .unwrap_or_else(|| Trial::new(self.limits, self.clock, self.leniency.clone()))
    }

    /// Whether one source file, named by itself, is built rather than run.
    pub fn builds_one_file(&self) -> bool {
        self.build.is_some() && self.interpreter.is_empty()
    }

    pub fn picks_a_language(&self) -> bool {
        self.build.as_ref().is_some_and(|build| matches!(build.method, Method::Languages(_)))
    }

    /// Whether the suite asks for a file by this name.
    pub fn names_file(&self, name: &str) -> bool {
        let commands = self.build.iter().filter_map(|build| match &build.method {
            Method::Command(command) => Some(command),
            Method::Languages(_) => None,
        });
        let words = commands.flat_map(|command| {
            command.split(|letter: char| letter.is_whitespace() || ";&|()<>'\"".contains(letter))
        });
        let marks = self.project_marks();
        words
            .chain(marks.iter().chain(&self.binary).map(String::as_str))
            .any(|word| word.rsplit('/').next() == Some(name))
    }
}

#[derive(Clone, Debug)]
pub enum Reference {
    Path(PathBuf),
    BuiltIn(String),
}

/// What submissions get beyond the defaults.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub pass_env: Vec<String>,
    pub has_loopback: bool,
}

#[derive(Clone, Debug)]
pub struct Hunt {
    pub generator: Helper,
    /// The id of the case that generated ones are modelled on.
    pub like: Option<String>,
    pub input: Option<HuntInput>,
    pub max_size: u64,
}

/// Where a generator's output goes.
#[derive(Clone, Debug)]
pub enum HuntInput {
    Stdin,
    Args,
    File(String),
}

#[derive(Clone, Debug)]
pub struct KnownWrong {
    pub program: PathBuf,
    /// Some case must give it one of these. If there are none, any failed run will do.
    pub verdicts: Vec<Verdict>,
    /// Just what it must get.
    pub score: Option<Points>,
}
