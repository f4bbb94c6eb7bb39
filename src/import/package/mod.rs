//! A problem package, as Kattis, the ICPC and DOMjudge use.

mod case_file;
mod groups;
mod problem;
mod scoring;
mod submissions;
mod yaml;

use std::path::Path;

use super::draft::{ANY_LANGUAGE, Draft};
use crate::model::CommandError;
use problem::Package;
use yaml::Yaml;

pub const MARK: &str = "problem.yaml";

/// The keys of `problem.yaml`, in the older format and the newer. Most decide no mark.
const KEYS: [&str; 24] = [
    "problem_format_version",
    "type",
    "name",
    "uuid",
    "version",
    "author",
    "credits",
    "source",
    "source_url",
    "license",
    "rights_owner",
    "embargo_until",
    "keywords",
    "limits",
    "validation",
    "validator",
    "validator_flags",
    "grading",
    "scoring",
    "languages",
    "libraries",
    "constants",
    "allow_file_writing",
    "short-name",
];

pub fn read(top: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    let package = Package::open(top, Yaml::read(&top.join(MARK), draft)?)?;
    note_unknown_keys(&package.problem, draft);
    if package.has_validator {
        package.copy_validator(draft)?;
    }
    scoring::write_groups(&package, draft)?;
    let wrong = submissions::copy_all(&package, draft)?;
    let limits = package.limits(draft)?;
    if package.problem.words("languages").iter().any(|word| word != "all") {
        draft.note(
            package.problem.place("languages"),
            "every language is accepted; to narrow that, list them under [build]",
        );
    }
    draft.settings = format!(
        "exclude = [\"submissions\"]\n{wrong}\n[limits]\n{limits}{ANY_LANGUAGE}env = {{ CFLAGS = \"-O2\", CXXFLAGS = \"-O2\" }}\n"
    );
    Ok(())
}

/// A misspelt key would otherwise change marks without a word.
fn note_unknown_keys(problem: &Yaml, draft: &mut Draft) {
    for key in problem.keys().filter(|key| !KEYS.contains(&key.as_str())) {
        draft.note(
            problem.place(key),
            format!("{key:?} is no key of a problem package, so it is ignored"),
        );
    }
}
