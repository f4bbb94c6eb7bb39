//! What a package's `problem.yaml` says of how its tests are judged.

use std::path::Path;

use super::groups::TestGroup;
use super::yaml::Yaml;
use crate::case_text::{one_line, text, words};
use crate::import::draft::{Draft, at_line, entries, refusal};
use crate::model::{CommandError, Language};

/// A judge works the limit out by running the solutions, which an import must not.
const USUAL_SECONDS: f64 = 5.0;

pub struct Package<'a> {
    pub top: &'a Path,
    pub problem: Yaml,
    pub is_scored: bool,
    /// Whether the validator gives each test its score.
    pub has_own_scores: bool,
    pub is_interactive: bool,
    pub has_validator: bool,
}

/// The words of `problem.yaml` that a suite has an equal for.
const KNOWN_WORDS: [(&str, &[&str]); 4] = [
    ("type", &["pass-fail", "scoring", "interactive"]),
    ("validation", &["default", "custom", "interactive", "score"]),
    ("grading/objective", &["max"]),
    ("scoring/objective", &["max"]),
];

impl<'a> Package<'a> {
    pub fn open(top: &'a Path, problem: Yaml) -> Result<Self, CommandError> {
        for (key, known) in KNOWN_WORDS {
            problem.check_words(key, known)?;
        }
        for key in ["constants", "libraries"] {
            if problem.get(key).is_some() {
                return Err(problem.unsupported(key));
            }
        }
        for folder in ["include", "graders", "static_validator"].map(|name| top.join(name)) {
            if !entries(&folder).is_empty() {
                let reason =
                    "what this folder does cannot be carried over; write this suite by hand";
                return Err(refusal(folder.display(), reason));
            }
        }
        let kinds = [problem.words("type"), problem.words("validation")].concat();
        let is = |kind: &str| kinds.iter().any(|word| word == kind);
        let versions = problem.words("problem_format_version");
        let is_legacy = versions.iter().all(|version| version.starts_with("legacy"));
        let has_validator_folder = !is_legacy && top.join("output_validator").is_dir();
        Ok(Self {
            top,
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

    /// The keys that judge a test of this group, whose answer is `answer` from the case file.
    pub fn checks(
        &self,
        group: &TestGroup,
        answer: &str,
        more: &str,
    ) -> Result<String, CommandError> {
        let common = self.problem.words("validator_flags");
        let (source, key) = group
            .setting(&["output_validator_flags", "output_validator_args"])
            .unwrap_or((&self.problem, "none"));
        let flags = [common.clone(), source.words(key)].concat();
        if self.has_validator {
            let command = words(&[vec!["./validator".into()], flags].concat());
            let interactive = if self.is_interactive { ", interactive = true" } else { "" };
            return Ok(format!(
                "referee = {{ kattis = {command}, answer = {}{interactive}{more} }}\n",
                one_line(answer)
            ));
        }
        let (mut ignore, mut absolute, mut relative) = (vec!["case", "space-amount"], None, None);
        let mut flags = flags.iter();
        while let Some(flag) = flags.next() {
            let wrong = || {
                if common.contains(flag) {
                    self.problem.unsupported("validator_flags")
                } else {
                    source.unsupported(key)
                }
            };
            let mut amount = || {
                flags
                    .next()
                    .and_then(|word| word.parse::<f64>().ok())
                    .filter(|amount| amount.is_finite() && *amount >= 0.0)
                    .ok_or_else(wrong)
                    .map(Some)
            };
            match &**flag {
                "case_sensitive" => ignore.retain(|&option| option != "case"),
                "space_change_sensitive" => ignore.retain(|&option| option != "space-amount"),
                "float_absolute_tolerance" => absolute = amount()?,
                "float_relative_tolerance" => relative = amount()?,
                "float_tolerance" => [absolute, relative] = [amount()?; 2],
                _ => return Err(wrong()),
            }
        }
        let tolerances =
            [("tolerance", absolute), ("relative_tolerance", relative)].map(|(key, amount)| {
                amount.map(|amount| format!(", {key} = {amount:?}")).unwrap_or_default()
            });
        Ok(format!(
            "stdout = {{ file = {}, ignore = {}{} }}\n",
            one_line(answer),
            ignore.iter().map(|option| text(option)).collect::<toml_edit::Value>(),
            tolerances.concat()
        ))
    }

    /// The lines of `[limits]`.
    pub fn limits(&self, draft: &mut Draft) -> Result<String, CommandError> {
        let mut seconds = self.problem.number("limits/time_limit")?;
        for path in [".timelimit", "domjudge-problem.ini"].map(|name| self.top.join(name)) {
            if path.is_file() {
                seconds = seconds.or(time_limit_in(&path, &draft.read_text(&path)?)?);
            }
        }
        if seconds.is_none() {
            draft.note(self.problem.place("limits"), format!("no time limit is given, so it is {USUAL_SECONDS} s; change `time` under [limits] to your judge's"));
        }
        let (memory, output) = (
            self.problem.number("limits/memory")?.unwrap_or(2048.0),
            self.problem.number("limits/output")?.unwrap_or(8.0),
        );
        Ok(format!(
            "time = \"{}s\"\nmemory = \"{memory}MiB\"\nstack = \"{}MiB\"\noutput = \"{output}MiB\"\n",
            seconds.unwrap_or(USUAL_SECONDS),
            memory.min(1024.0)
        ))
    }
}

/// DOMjudge keeps it as a `timelimit = 2` line, or alone in a file of its own.
fn time_limit_in(path: &Path, text: &str) -> Result<Option<f64>, CommandError> {
    for (number, line) in (1..).zip(text.lines()) {
        let value = match line.split_once('=') {
            Some((key, value)) if key.trim() == "timelimit" => value,
            None if path.ends_with(".timelimit") && !line.trim().is_empty() => line,
            _ => continue,
        };
        let Ok(seconds) = value.trim().trim_matches(['\'', '"']).parse() else {
            let reason = format!("{value:?} is not a number of seconds; mend it");
            return Err(refusal(at_line(path, number), reason));
        };
        return Ok(Some(seconds));
    }
    Ok(None)
}
