//! A problem package's `data` folder: a tree of folders, each with its tests and its settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::problem::{Package, PackageVersion};
use crate::import::draft::{Draft, below, files_below, refusal};
use crate::import::yaml::Yaml;
use crate::model::{CommandError, TokenRules};

const TEST_KEYS: &str = "args output_validator_args input_validator_args input_visualizer_args \
                         output_visualizer_args full_feedback description hint";
/// A group may have these too.
const GROUP_KEYS: &str = "on_reject grading grader_flags accept_score reject_score range \
                          input_validator_flags output_validator_flags max_score \
                          score_aggregation require_pass";

const KNOWN_WORDS: [(&str, &str); 4] = [
    ("on_reject", "break continue"),
    ("grading", "default"),
    ("score_aggregation", "pass-fail sum min"),
    (
        "grader_flags",
        "sum avg min max worst_error no_errors first_error always_accept ignore_sample \
         accept_if_any_accepted",
    ),
];

pub struct TestGroup {
    pub folder: PathBuf,
    /// Below `data`.
    pub name: String,
    /// Its own file, then those of the folders above it.
    pub files: Vec<Yaml>,
    pub tests: Vec<PackageTest>,
    pub parts: Vec<TestGroup>,
}

pub struct PackageTest {
    pub input: PathBuf,
    pub args: Vec<String>,
    pub validator_flags: Vec<String>,
    /// The folder of files that the program finds, if there is one.
    pub files: Option<PathBuf>,
}

impl TestGroup {
    pub fn read_all(package: &Package, draft: &mut Draft) -> Result<Self, CommandError> {
        let data = package.top.join("data");
        let paths = if data.is_dir() { files_below(&data, package.top)? } else { Vec::new() };
        let root = Self::read(package, &data, &paths, &[], draft)?;
        if root.part("secret").is_none() || !root.tests.is_empty() {
            let reason = "the tests should be NAME.in files in its folders sample and secret, with at least one in secret; put them there, or run the package's generators";
            return Err(refusal(data.display(), reason));
        }
        Ok(root)
    }

    /// `paths` are the files below `folder`.
    fn read(
        package: &Package,
        folder: &Path,
        paths: &[PathBuf],
        above: &[Yaml],
        draft: &mut Draft,
    ) -> Result<Self, CommandError> {
        let files = [&[settings_in(package, folder, draft)?][..], above].concat();
        let (mut inputs, mut folders) = (Vec::new(), BTreeMap::<PathBuf, Vec<PathBuf>>::new());
        for path in paths {
            let inner = below(path, folder);
            let first = folder.join(inner.split('/').next().unwrap_or_default());
            let is_a_tests_own = first.extension().is_some_and(|ending| ending == "files")
                && first.with_extension("in").is_file();
            if inner.starts_with(['.', '-']) || is_a_tests_own {
                continue;
            } else if first != *path {
                folders.entry(first).or_default().push(path.clone());
            } else if path.extension().is_some_and(|ending| ending == "in") {
                inputs.push(path);
            }
        }
        inputs.sort();
        if above.is_empty() {
            // The others beside these two are for testing the validators.
            folders.retain(|path, _| path.ends_with("sample") || path.ends_with("secret"));
        }
        let mut group = Self {
            folder: folder.into(),
            name: below(folder, &package.top.join("data")),
            files,
            tests: Vec::new(),
            parts: Vec::new(),
        };
        for input in inputs {
            group.tests.push(PackageTest::read(package, input, &group.files, draft)?);
        }
        for (folder, paths) in &folders {
            let part = Self::read(package, folder, paths, &group.files, draft)?;
            if !part.tests.is_empty() || !part.parts.is_empty() {
                group.parts.push(part);
            } else if part.files[0].exists && package.is_scored && part.name.starts_with("secret/")
            {
                let reason = "this group has no tests, so its points would be lost; add them, or run the package's generators";
                return Err(refusal(folder.display(), reason));
            }
        }
        Ok(group)
    }

    /// The nearest file that has this key, or else its own.
    pub fn file_with(&self, key: &str) -> &Yaml {
        self.files.iter().find(|file| file.get(key).is_some()).unwrap_or(&self.files[0])
    }

    /// Itself, and every folder below it.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.parts.iter().flat_map(Self::all)).collect()
    }

    pub fn all_tests(&self) -> Vec<&PackageTest> {
        self.all().into_iter().flat_map(|group| &group.tests).collect()
    }

    /// The first file in or below it that has one of these keys, and which.
    pub fn any_of<'k>(&self, keys: &[&'k str]) -> Option<(&Yaml, &'k str)> {
        first_with(self.all().into_iter().map(|group| &group.files[0]), keys)
    }

    /// Of the root.
    pub fn secret(&self) -> &Self {
        self.part("secret").expect("a package without it is refused")
    }

    pub fn part(&self, name: &str) -> Option<&Self> {
        self.parts.iter().find(|part| part.name == name)
    }
}

fn first_with<'a, 'k>(
    mut files: impl Iterator<Item = &'a Yaml>,
    keys: &[&'k str],
) -> Option<(&'a Yaml, &'k str)> {
    files.find_map(|file| Some((file, *keys.iter().find(|key| file.get(key).is_some())?)))
}

fn settings_in(package: &Package, folder: &Path, draft: &mut Draft) -> Result<Yaml, CommandError> {
    let [newer, older] = ["test_group.yaml", "testdata.yaml"].map(|name| folder.join(name));
    if newer.exists() && package.version == PackageVersion::Legacy {
        let reason = "a legacy package's judge ignores this file; remove it, or add `problem_format_version: 2025-09` to problem.yaml";
        return Err(refusal(newer.display(), reason));
    } else if newer.exists() && older.exists() {
        return Err(refusal(older.display(), "there is a test_group.yaml too; keep one of them"));
    }
    let is_newer = !older.exists() && package.version != PackageVersion::Legacy;
    let mut own = Yaml::read(if is_newer { &newer } else { &older }, draft)?;
    if package.version != PackageVersion::Legacy {
        rename_the_drafts_keys(&mut own)?;
    }
    own.check_keys("", &format!("{TEST_KEYS} {GROUP_KEYS}"))?;
    for (key, known) in KNOWN_WORDS {
        own.check_words(key, &Vec::from_iter(known.split(' ')))?;
    }
    Ok(own)
}

/// For a while, the draft had these under `scoring`.
fn rename_the_drafts_keys(file: &mut Yaml) -> Result<(), CommandError> {
    file.check_keys("scoring", "score aggregation require_pass")?;
    let is_all_or_nothing =
        matches!(&*file.words("scoring/aggregation").concat(), "min" | "pass-fail");
    if file.get("scoring/score").is_some() && !is_all_or_nothing {
        let reason = "in some drafts this `score` is each test's, and in others the group's; write `max_score` and `score_aggregation`, as in 2025-09";
        return Err(file.refuse("scoring", reason));
    }
    file.unfold(
        "scoring",
        &[
            ("score", "max_score"),
            ("aggregation", "score_aggregation"),
            ("require_pass", "require_pass"),
        ],
    );
    Ok(())
}

impl PackageTest {
    /// `above` are the files of its folders, the nearest first.
    fn read(
        package: &Package,
        input: &Path,
        above: &[Yaml],
        draft: &mut Draft,
    ) -> Result<Self, CommandError> {
        let own = Yaml::read(&input.with_extension("yaml"), draft)?;
        own.check_keys("", TEST_KEYS)?;
        let nearest = |keys| first_with([&own].into_iter().chain(above), keys);
        let flags = nearest(&["output_validator_flags", "output_validator_args"]);
        let mut validator_flags = Vec::new();
        for (file, key) in [(&package.problem, "validator_flags")].into_iter().chain(flags) {
            if file.get(key).is_some_and(|value| value.is_object()) {
                return Err(file.unsupported(key));
            }
            validator_flags.extend(file.words(key));
            if !package.has_validator
                && let Err(reason) = TokenRules::from_flags(&validator_flags)
            {
                return Err(file.refuse(key, format!("{reason}; mend `{key}`")));
            }
        }
        if let Some((file, key)) = flags
            .into_iter()
            .chain(nearest(&["args"]))
            .find(|(file, key)| file.words(key).concat().contains("{{"))
        {
            return Err(file.refuse(
                key,
                format!("a constant in `{key}` cannot be carried over; write its value"),
            ));
        }
        let files = input.with_extension("files");
        Ok(Self {
            input: input.into(),
            args: nearest(&["args"])
                .map_or(Ok(Vec::new()), |(file, key)| file.words_as_written(key))?,
            validator_flags,
            files: if files.is_dir() { Some(files) } else { None },
        })
    }
}
