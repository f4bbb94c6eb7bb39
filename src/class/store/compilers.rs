//! Notes what a submission was built with.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::process::{Command, Stdio};

use parking_lot::Mutex;

use crate::files::name_of;
use crate::model::visible::clipped;
use crate::model::{Language, Method, Suite};
use crate::submission::SourceCopy;
use crate::sys::host;

/// What a build may name in place of `cc` and `c++`.
const NAMED_COMPILERS: [&str; 4] = ["gcc", "g++", "clang", "clang++"];

/// Asks each tool for its version once a run.
#[derive(Default)]
pub struct Compilers(Mutex<HashMap<&'static str, Option<String>>>);

impl Compilers {
    /// Only tools from a fixed list are asked, whatever a student's files name.
    pub fn used_for(&self, sources: &SourceCopy, suite: &Suite) -> BTreeMap<String, String> {
        let mut tools = BTreeSet::new();
        if let Some(Method::Command(command)) = suite.build.as_ref().map(|build| &build.method) {
            tools.extend(named_in(command));
        }
        let mut languages = Vec::new();
        for (path, bytes) in sources.files() {
            languages.extend(Language::of_file(Path::new(path)));
            if name_of(Path::new(path)).eq_ignore_ascii_case("makefile") {
                tools.extend(named_in(&String::from_utf8_lossy(bytes)));
            }
        }
        let names_a_compiler = !tools.is_empty();
        tools.extend(languages.into_iter().filter_map(|language| match language {
            Language::C | Language::Cpp if names_a_compiler => None,
            Language::C => Some("cc"),
            Language::Cpp => Some("c++"),
            Language::Java => Some("javac"),
            Language::Rust => Some("rustc"),
            Language::Python => Some("python3"),
            Language::JavaScript => Some("node"),
            Language::Shell => None,
        }));
        let mut known = self.0.lock();
        let mut version = |tool| known.entry(tool).or_insert_with(|| version_of(tool)).clone();
        tools.into_iter().filter_map(|tool| Some((tool.into(), version(tool)?))).collect()
    }

    /// Each that was asked, with its version.
    pub fn into_known(self) -> BTreeMap<String, String> {
        let asked = self.0.into_inner().into_iter();
        asked.filter_map(|(tool, version)| Some((tool.into(), version?))).collect()
    }
}

fn named_in(commands: &str) -> impl Iterator<Item = &'static str> {
    let words = commands.split(|letter: char| !letter.is_alphanumeric() && letter != '+');
    words.filter_map(|word| NAMED_COMPILERS.into_iter().find(|name| *name == word))
}

fn version_of(tool: &str) -> Option<String> {
    let mut command = Command::new(host::find_tool(tool)?);
    // Version managers choose by the files in the folder that they are started in.
    command.arg("--version").current_dir("/").env("LC_ALL", "C").stdin(Stdio::null());
    let output = command.output().ok().filter(|output| output.status.success())?;
    let line = clipped(output.stdout.split(|&byte| byte == b'\n').next()?, 200);
    Some(if line.starts_with('v') { format!("{tool} {line}") } else { line })
}
