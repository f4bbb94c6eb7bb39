//! What a package's `problem.yaml` says of how its tests are judged.

use std::path::Path;

use crate::import::draft::{Draft, entries, refusal};
use crate::import::yaml::Yaml;
use crate::model::{CommandError, Language, closest};

pub struct Package<'a> {
    pub top: &'a Path,
    pub problem: Yaml,
    pub version: PackageVersion,
    pub is_scored: bool,
    /// Whether the validator gives each test its score.
    pub has_own_scores: bool,
    pub is_interactive: bool,
    pub has_validator: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PackageVersion {
    Legacy,
    /// 2023-07, which became the next.
    Draft,
    Of2025,
}

/// The keys of `problem.yaml`, in any version, that can change a mark and are carried over.
const DECIDING_KEYS: &str = "problem_format_version type limits validation validator_flags grading scoring languages \
     constants";
const OTHER_KEYS: &str = "name uuid version author credits source source_url license rights_owner \
                          embargo_until keywords allow_file_writing short-name";
const REFUSED_KEYS: [&str; 2] = ["libraries", "validator"];

/// The words of `problem.yaml` that a suite has an equal for.
const KNOWN_WORDS: [(&str, &[&str]); 5] = [
    ("type", &["pass-fail", "scoring", "interactive"]),
    ("validation", &["default", "custom", "interactive", "score"]),
    ("grading/objective", &["max"]),
    ("grading/on_reject", &["first_error", "worst_error", "grade"]),
    ("scoring/objective", &["max"]),
];

impl<'a> Package<'a> {
    pub fn open(top: &'a Path, problem: Yaml, draft: &mut Draft) -> Result<Self, CommandError> {
        check_keys(&problem, draft)?;
        for folder in ["include", "static_validator"].map(|name| top.join(name)) {
            if !entries(&folder).is_empty() {
                let reason =
                    "what this folder does cannot be carried over; write this suite by hand";
                return Err(refusal(folder.display(), reason));
            }
        }
        let version = match &*problem.words("problem_format_version").join(" ") {
            "" | "legacy" | "legacy-icpc" => PackageVersion::Legacy,
            "2023-07" | "2023-07-draft" => PackageVersion::Draft,
            "2025-09" | "2025-09-draft" => PackageVersion::Of2025,
            _ => return Err(problem.unsupported("problem_format_version")),
        };
        let kinds = [problem.words("type"), problem.words("validation")].concat();
        let is = |kind: &str| kinds.iter().any(|word| word == kind);
        // Without a `validation`, the legacy version ignores its folder of validators.
        let has_validator_folder = version != PackageVersion::Legacy
            && ["output_validator", "output_validators"].iter().any(|it| top.join(it).is_dir());
        Ok(Self {
            top,
            version,
            is_scored: is("scoring"),
            has_own_scores: is("score"),
            is_interactive: is("interactive"),
            has_validator: is("custom") || is("interactive") || has_validator_folder,
            problem,
        })
    }

    pub fn copy_validator(&self, draft: &mut Draft) -> Result<(), CommandError> {
        let folder = ["output_validator", "output_validators"]
            .map(|name| self.top.join(name))
            .into_iter()
            .find(|folder| folder.is_dir());
        let key = if self.problem.get("validation").is_some() { "validation" } else { "type" };
        let folder = folder.ok_or_else(|| {
            self.problem.refuse(
                key,
                "this needs a validator, and there is no output_validators folder; add it",
            )
        })?;
        match &entries(&folder)[..] {
            [only] if only.is_dir() => draft.copy_folder(only, self.top, "validator"),
            [] => Err(refusal(folder.display(), "there is no validator in it; add one")),
            [_, _, ..]
                if folder.ends_with("output_validators")
                    && entries(&folder)
                        .iter()
                        .filter(|path| path.is_dir() || Language::of_file(path).is_some())
                        .count()
                        > 1 =>
            {
                Err(refusal(folder.display(), "a case can have only one validator; keep one"))
            }
            _ => draft.copy_folder(&folder, self.top, "validator"),
        }
    }
}

fn check_keys(problem: &Yaml, draft: &mut Draft) -> Result<(), CommandError> {
    for (key, known) in KNOWN_WORDS {
        problem.check_words(key, known)?;
    }
    if let Some(key) = REFUSED_KEYS.iter().find(|key| problem.get(key).is_some()) {
        return Err(problem.unsupported(key));
    }
    let graders_keys = "objective show_test_data_groups accept_score reject_score range on_reject";
    problem.check_keys("grading", graders_keys)?;
    problem.check_keys("scoring", "objective show_test_data_groups")?;
    for key in problem.keys("") {
        let mut known = DECIDING_KEYS.split(' ').chain(OTHER_KEYS.split(' ')).chain(REFUSED_KEYS);
        if known.any(|known| known == key) {
            continue;
        }
        // Many packages have keys for their own tools. A misspelt one would change marks.
        let unknown = format!("{key:?} is no key of a problem package");
        match closest(key, DECIDING_KEYS.split(' ')) {
            Some(near) => {
                let reason = format!("{unknown}; remove it, or did you mean {near}?");
                return Err(problem.refuse(key, reason));
            }
            None => draft.note(problem.place(key), format!("{unknown}, so it is ignored")),
        }
    }
    Ok(())
}
