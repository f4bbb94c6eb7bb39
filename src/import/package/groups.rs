//! A problem package's `data` folder: a tree of groups, each with its tests and its settings.

use std::path::{Path, PathBuf};

use super::yaml::Yaml;
use crate::import::draft::{Draft, below, refusal};
use crate::model::{CommandError, Points};

const KEYS: [&str; 17] = [
    "on_reject",
    "grading",
    "grader_flags",
    "accept_score",
    "reject_score",
    "range",
    "input_validator_flags",
    "output_validator_flags",
    "max_score",
    "score_aggregation",
    "require_pass",
    "input_validator_args",
    "output_validator_args",
    "input_visualizer_args",
    "output_visualizer_args",
    "full_feedback",
    "description",
];

const KNOWN_WORDS: [(&str, &[&str]); 3] = [
    ("on_reject", &["break", "continue"]),
    ("grading", &["default", "custom"]),
    (
        "grader_flags",
        &[
            "sum",
            "avg",
            "min",
            "max",
            "worst_error",
            "first_error",
            "always_accept",
            "ignore_sample",
            "accept_if_any_accepted",
        ],
    ),
];

pub struct TestGroup {
    /// Below `data`, as its case file is named too.
    pub name: String,
    /// Its own file, then those of the groups above it.
    pub files: Vec<Yaml>,
    pub inputs: Vec<PathBuf>,
    pub parts: Vec<TestGroup>,
}

impl TestGroup {
    /// `paths` are the files below `folder`.
    pub fn read(
        data: &Path,
        folder: &Path,
        paths: &[PathBuf],
        above: &[Yaml],
        draft: &mut Draft,
    ) -> Result<Self, CommandError> {
        let file = ["test_group.yaml", "testdata.yaml"]
            .map(|name| folder.join(name))
            .into_iter()
            .find(|file| file.exists());
        let own = Yaml::read(&file.unwrap_or(folder.join("testdata.yaml")), draft)?;
        if let Some(key) = own.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(own.unsupported(key));
        }
        for (key, known) in KNOWN_WORDS {
            own.check_words(key, known)?;
        }
        let files = [&[own][..], above].concat();
        let (mut inputs, mut folders) =
            (Vec::new(), std::collections::BTreeMap::<PathBuf, Vec<PathBuf>>::new());
        for path in paths {
            let first = folder.join(below(path, folder).split('/').next().unwrap_or_default());
            let is_a_test_s_own = first.with_extension("in").is_file()
                && first.extension().is_some_and(|ending| {
                    ending == "files" || ending == "yaml" && !only_describes(&first, draft)
                });
            if is_a_test_s_own {
                return Err(refusal(
                    first.display(),
                    "a test's own files or settings cannot be carried over; write this suite by hand",
                ));
            } else if first != *path {
                folders.entry(first).or_default().push(path.clone());
            } else if path.extension().is_some_and(|ending| ending == "in") {
                inputs.push(path.clone());
            }
        }
        inputs.sort();
        // The others beside these two hold input that is meant to be invalid.
        folders.retain(|path, _| {
            folder != data || path.ends_with("sample") || path.ends_with("secret")
        });
        let mut parts = folders
            .iter()
            .map(|(folder, paths)| Self::read(data, folder, paths, &files, draft))
            .collect::<Result<Vec<_>, _>>()?;
        parts.retain(|part| !part.inputs.is_empty() || !part.parts.is_empty());
        Ok(Self { name: below(folder, data), files, inputs, parts })
    }

    /// The nearest file that has one of these keys, and which.
    pub fn setting<'k>(&self, keys: &[&'k str]) -> Option<(&Yaml, &'k str)> {
        self.files
            .iter()
            .find_map(|file| Some((file, *keys.iter().find(|key| file.get(key).is_some())?)))
    }

    pub fn words(&self, key: &str) -> Vec<String> {
        self.setting(&[key]).map(|(file, key)| file.words(key)).unwrap_or_default()
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.words("grader_flags").iter().any(|word| word == flag)
    }

    pub fn points(&self, key: &str) -> Result<Option<Points>, CommandError> {
        let Some((file, _)) = self.setting(&[key]) else { return Ok(None) };
        file.number(key)?
            .map(|number| Points::exactly(number).ok_or_else(|| file.unsupported(key)))
            .transpose()
    }

    pub fn unsupported(&self, key: &str) -> CommandError {
        self.setting(&[key]).map_or(&self.files[0], |(file, _)| file).unsupported(key)
    }

    /// Those that hold tests.
    pub fn leaves(&self) -> Vec<&Self> {
        let own = if self.inputs.is_empty() { None } else { Some(self) };
        own.into_iter().chain(self.parts.iter().flat_map(Self::leaves)).collect()
    }

    pub fn leaf_names(&self) -> Vec<String> {
        self.leaves().iter().map(|leaf| leaf.name.clone()).collect()
    }
}

fn only_describes(file: &Path, draft: &mut Draft) -> bool {
    Yaml::read(file, draft).is_ok_and(|file| {
        file.keys().all(|key| {
            ["description", "hint", "full_feedback", "input_validator_args"].contains(&key.as_str())
        })
    })
}
