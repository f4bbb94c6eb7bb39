//! A problem package, as Kattis, the ICPC and DOMjudge use.

use std::fs;
use std::path::{Path, PathBuf};

use super::draft::{ANY_LANGUAGE, Draft, at_line, below, files_below, refusal};
use super::package_scoring;
use super::package_tests::TestGroup;
use super::yaml::Yaml;
use crate::author::AuthorError;
use crate::author::literal::{list, one_line};
use crate::model::Language;

pub const MARK: &str = "problem.yaml";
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

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| !below(path, folder).starts_with('.'));
    paths.sort();
    paths
}

pub fn read(top: &Path, draft: &mut Draft) -> Result<(), AuthorError> {
    let problem = Yaml::read(&top.join(MARK), draft)?;
    let known = [
        ("type", &["pass-fail", "scoring", "interactive"][..]),
        ("validation", &["default", "custom", "interactive", "score"]),
        ("grading/objective", &["max"]),
        ("scoring/objective", &["max"]),
    ];
    if let Some((key, _)) = known
        .iter()
        .find(|(key, known)| problem.words(key).iter().any(|word| !known.contains(&&**word)))
    {
        return Err(problem.unsupported(key));
    } else if let Some(key) =
        ["constants", "libraries"].into_iter().find(|key| problem.get(key).is_some())
    {
        return Err(problem.unsupported(key));
    } else if let Some(folder) = ["include", "graders", "static_validator"]
        .map(|name| top.join(name))
        .into_iter()
        .find(|folder| !entries(folder).is_empty())
    {
        return Err(refusal(
            folder.display(),
            "what this folder does cannot be carried over; write this suite by hand",
        ));
    }
    let kinds = [problem.words("type"), problem.words("validation")].concat();
    let is = |kind: &str| kinds.iter().any(|word| word == kind);
    let is_legacy =
        problem.words("problem_format_version").iter().all(|version| version.starts_with("legacy"));
    let has_validator =
        is("custom") || is("interactive") || !is_legacy && top.join("output_validator").is_dir();
    let package = Package {
        top,
        is_scored: is("scoring"),
        has_own_scores: is("score"),
        is_interactive: is("interactive"),
        has_validator,
        problem,
    };
    if has_validator {
        package.copy_validator(draft)?;
    }
    package_scoring::write_groups(&package, draft)?;
    let (wrong, limits) = (package.copy_submissions(draft)?, package.limits(draft)?);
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

impl Package<'_> {
    fn copy_validator(&self, draft: &mut Draft) -> Result<(), AuthorError> {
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
    ) -> Result<String, AuthorError> {
        let common = self.problem.words("validator_flags");
        let (source, key) = group
            .setting(&["output_validator_flags", "output_validator_args"])
            .unwrap_or((&self.problem, "none"));
        let flags = [common.clone(), source.words(key)].concat();
        if self.has_validator {
            let command =
                list(&[vec!["./validator".into()], flags].concat(), |word: &String| one_line(word));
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
            list(&ignore, |option| one_line(option)),
            tolerances.concat()
        ))
    }

    fn limits(&self, draft: &mut Draft) -> Result<String, AuthorError> {
        let mut seconds = self.problem.number("limits/time_limit")?;
        for path in [".timelimit", "domjudge-problem.ini"]
            .map(|name| self.top.join(name))
            .iter()
            .filter(|path| path.is_file())
        {
            let text = draft.read_text(path)?;
            let stated =
                (1..).zip(text.lines()).find_map(|(number, line)| match line.split_once('=') {
                    Some((key, value)) => (key.trim() == "timelimit").then_some((number, value)),
                    None => (path.ends_with(".timelimit") && !line.trim().is_empty())
                        .then_some((number, line)),
                });
            if let Some((number, value)) = stated {
                let read = value.trim().trim_matches(['\'', '"']).parse().ok();
                seconds = seconds.or(Some(read.ok_or_else(|| {
                    refusal(
                        at_line(path, number),
                        format!("{value:?} is not a number of seconds; mend it"),
                    )
                })?));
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

    /// Each gets a folder, as a student's work would have. Returns the `wrong` line.
    fn copy_submissions(&self, draft: &mut Draft) -> Result<String, AuthorError> {
        let (mut wrong, mut accepted) = (String::new(), Vec::new());
        for folder in entries(&self.top.join("submissions")).iter().filter(|folder| folder.is_dir())
        {
            let filed_as = below(folder, &self.top.join("submissions"));
            let verdict = match &*filed_as {
                "accepted" | "partially_accepted" | "rejected" | "brute_force" => "",
                "wrong_answer" => ", verdict = \"wrong-output\"",
                "time_limit_exceeded" => ", verdict = \"timeout\"",
                "run_time_error" if self.has_validator => {
                    ", verdict = [\"crash\", \"wrong-exit\", \"memory-limit\"]"
                }
                // A program that gives up before its output is whole is told of both faults, the output first.
                "run_time_error" => {
                    ", verdict = [\"crash\", \"wrong-exit\", \"memory-limit\", \"wrong-output\"]"
                }
                _ => {
                    draft.note(
                        folder.display(),
                        "these are left out, since the folder's name is no verdict",
                    );
                    continue;
                }
            };
            for path in entries(folder) {
                let sources = files_below(&path, self.top)?;
                let Some((main, language)) =
                    sources.iter().find_map(|source| Some((source, Language::of_file(source)?)))
                else {
                    draft.note(
                        path.display(),
                        "this is left out, since the grader does not build its language",
                    );
                    continue;
                };
                if draft.read(main)?.split(|&byte| byte == b'\n').next().is_some_and(|line| {
                    line.starts_with(b"#!") && line.trim_ascii_end().ends_with(b"python2")
                }) {
                    draft.note(
                        at_line(main, 1),
                        "this is left out, since the grader does not run Python 2",
                    );
                    continue;
                }
                let name =
                    format!("submissions/{filed_as}/{}", below(&path, folder).replace('.', "-"));
                for source in &sources {
                    draft.copy(
                        source,
                        &format!(
                            "{name}/{}",
                            below(source, if path.is_dir() { &path } else { folder })
                        ),
                    )?;
                }
                match &*filed_as {
                    "accepted" => accepted.push((language as u8, name)),
                    _ => wrong += &format!("  {{ program = {}{verdict} }},\n", one_line(&name)),
                }
            }
        }
        draft.reference = accepted.into_iter().min().map(|(_, name)| name);
        Ok(if wrong.is_empty() { wrong } else { format!("wrong = [\n{wrong}]\n") })
    }
}
