//! The Debian and Ubuntu packages that a platform needs to grade with a suite.

use std::collections::BTreeSet;
use std::path::Path;

use walkdir::WalkDir;

use crate::model::{Case, Helper, Judge, Language, Method, Suite, shell};
use crate::runner::reference_path;
use crate::sys::{FileKind, executable};

/// Each package, with the commands that call for it.
const PROVIDERS: [(&str, &[&str]); 15] = [
    ("cargo", &["cargo"]),
    ("clang", &["clang", "clang++"]),
    ("cmake", &["cmake"]),
    ("default-jdk-headless", &["java", "javac", "jar"]),
    ("ghc", &["ghc", "runghc"]),
    ("golang-go", &["go"]),
    ("nasm", &["nasm"]),
    ("nodejs", &["node"]),
    ("php-cli", &["php"]),
    ("python-is-python3", &["python"]),
    ("python3", &["python3"]),
    ("python3-pytest", &["pytest"]),
    ("ruby", &["ruby"]),
    ("rustc", &["rustc"]),
    ("valgrind", &["valgrind"]),
];
/// It brings `make`, C and C++, which a student's own Makefile may call for.
const ALWAYS: &str = "build-essential";
const ON_EVERY_IMAGE: [&str; 6] = ["sh", "bash", "dash", "perl", "awk", "env"];

pub struct Packages {
    names: BTreeSet<&'static str>,
    /// The suite's interpreter, if no package here is known to provide it.
    pub unknown_interpreter: Option<String>,
}

impl Packages {
    pub fn of(suite: &Suite) -> Self {
        let mut packages = Self { names: [ALWAYS].into(), unknown_interpreter: None };
        packages.add_for_command(&suite.interpreter.join(" "));
        if let Some(name) = suite.interpreter.first() {
            let is_known = provider(name).is_some() || ON_EVERY_IMAGE.contains(&bare(name));
            let is_in_suite = suite
                .folder
                .as_ref()
                .is_some_and(|folder| Path::new(name).is_relative() && folder.join(name).is_file());
            if !is_known && !is_in_suite {
                packages.unknown_interpreter = Some(name.clone());
            }
        }
        if let Some(build) = &suite.build {
            packages.add_for_build(&build.method);
            for fallback in &build.fallbacks {
                packages.add_for_build(&fallback.method);
            }
        }
        // Only the solution shows what a plain `make` will call for.
        if let Some(reference) = reference_path(suite) {
            packages.add_for_sources(&reference);
        }
        let mut referees = BTreeSet::new();
        for trial in suite.cases.iter().filter_map(Case::trial) {
            let invocation = &trial.invocation;
            for command in invocation.run.iter().chain(&invocation.setup) {
                packages.add_for_command(&command.text());
            }
            if invocation.memory_check && suite.memory_check {
                packages.add_for_command("valgrind");
            }
            match trial.referee() {
                Some(Judge::Helper(Helper::Command(words))) => referees.extend(words),
                Some(Judge::Validator(validator)) => referees.extend(&validator.command),
                Some(Judge::Helper(Helper::BuiltIn { .. })) | None => {}
            }
        }
        for word in referees {
            packages.add_for_command(word);
            if !word.starts_with('/')
                && let Some(folder) = &suite.folder
            {
                packages.add_for_sources(&folder.join(word));
            }
        }
        packages
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.names.iter().copied().collect()
    }

    fn add_for_command(&mut self, command: &str) {
        self.names.extend(shell::words(command).filter_map(provider));
    }

    fn add_for_build(&mut self, method: &Method) {
        match method {
            Method::Command(command) => self.add_for_command(command),
            Method::Languages(languages) => {
                languages.iter().for_each(|&language| self.add_for_language(language))
            }
        }
    }

    fn add_for_language(&mut self, language: Language) {
        self.add_for_command(match language {
            Language::C | Language::Cpp | Language::Shell => "",
            Language::Java => "javac",
            Language::Python => "python3",
            Language::JavaScript => "node",
            Language::Rust => "rustc cargo",
        });
    }

    /// For a file, or the files at the top of a folder and in the few levels below.
    fn add_for_sources(&mut self, path: &Path) {
        let entries = WalkDir::new(path).max_depth(4).into_iter().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            if let Some(language) = Language::of_file(entry.path()) {
                self.add_for_language(language);
            } else if let FileKind::Script(line) = executable::kind(entry.path()) {
                self.add_for_command(&line.join(" "));
            }
        }
    }
}

/// A system command's name without its folder. `./go` is the student's own, and stays as it is.
fn bare(word: &str) -> &str {
    if word.starts_with('/') { word.rsplit('/').next().unwrap_or(word) } else { word }
}

fn provider(word: &str) -> Option<&'static str> {
    let found = PROVIDERS.iter().find(|(_, commands)| commands.contains(&bare(word)));
    found.map(|&(package, _)| package)
}
