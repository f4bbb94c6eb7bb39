//! What some of a suite's cases name in its folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use toml::{Table, Value};

use super::cases::{inherited, table_of};
use crate::load::{SUITE_FILE, key, resolve};
use crate::model::{Case, Helper, Judge};

/// The keys whose text a program is given, and which may so name a file for it to open.
const SPOKEN: [&str; 6] = [key::RUN, key::ARGS, key::SETUP, key::ENV, key::STDIN, key::SESSION];
/// The tables whose keys are the teacher's own names, so that `file` means nothing there.
const NAMED_ENTRIES: [&str; 3] = [key::FILES, key::OUTPUT_FILES, key::ENV];

/// Every path is from the suite's folder.
#[derive(Default)]
pub struct Uses {
    /// Input, expected output and answers.
    pub files: BTreeSet<String>,
    /// The folders that are copied whole, each with the names that it gets in a working folder.
    pub folders: BTreeMap<String, BTreeSet<String>>,
    /// The words of staff commands. Those that are paths are programs, or their data.
    pub command_words: BTreeSet<String>,
    /// The folders that programs may write to, whose present contents no case needs.
    pub writable: BTreeSet<String>,
    /// The words that programs are given, which may be paths in their working folder.
    pub mentions: BTreeSet<String>,
}

/// Where a value was written.
struct Place<'a> {
    toml_file: &'a str,
    each_file: Option<&'a str>,
}

impl Place<'_> {
    fn fill(&self, text: &str) -> String {
        let Some(file) = self.each_file else { return text.into() };
        let base = Path::new(file).with_extension("").to_string_lossy().into_owned();
        let stem = base.rsplit('/').next().unwrap_or_default();
        text.replace("{file}", file).replace("{base}", &base).replace("{stem}", stem)
    }

    fn path(&self, text: &str) -> String {
        resolve(self.toml_file, &self.fill(text))
    }
}

impl Uses {
    /// For what `suite.toml` gives every case.
    pub fn add_settings(&mut self, header: &Table) {
        let place = Place { toml_file: SUITE_FILE, each_file: None };
        if let Some(build) = header.get("build") {
            self.add_paths("build", build, &place);
        }
        let paths = |list: Option<&Value>| -> Vec<String> {
            list.into_iter().flat_map(strings).map(|text| place.path(text)).collect()
        };
        let isolation = |name| header.get("isolation")?.get(name);
        self.command_words.extend(paths(header.get("interpreter")));
        // A folder elsewhere is the machine's, and is not handed out.
        self.command_words
            .extend(paths(isolation("read")).into_iter().filter(|path| is_inside(path)));
        self.writable.extend(paths(isolation("write")).into_iter().filter(|path| is_inside(path)));
    }

    pub fn add_cases<'a>(&mut self, file: &Table, cases: impl Iterator<Item = &'a Case>) {
        for case in cases {
            let Some(own) = table_of(file, case) else { continue };
            let (toml_file, each_file) = (&case.origin.file, case.origin.each_file.as_deref());
            self.files.extend(each_file.map(|path| resolve(toml_file, path)));
            self.add_table(own, &Place { toml_file, each_file });
            self.add_table(&inherited(file, case, own), &Place { toml_file, each_file: None });
            let words = match case.trial().and_then(|trial| trial.referee()) {
                Some(Judge::Helper(Helper::Command(words))) => &words[..],
                Some(Judge::Validator(validator)) => &validator.command,
                Some(Judge::Helper(Helper::BuiltIn { .. })) | None => &[],
            };
            self.command_words.extend(words.iter().map(|word| resolve("", word)));
        }
    }

    fn add_table(&mut self, table: &Table, place: &Place) {
        for (name, value) in table {
            self.add_paths(name, value, place);
            if SPOKEN.contains(&name.as_str()) {
                for text in strings(value) {
                    self.add_mentions(&place.fill(text));
                }
            }
        }
    }

    fn add_mentions(&mut self, text: &str) {
        let words =
            text.split(|letter: char| letter.is_whitespace() || ";&|()<>'\"=,:".contains(letter));
        // An argument with a space in it is one name.
        for word in words.chain([text]) {
            let path = word.trim_start_matches("./").trim_end_matches('/');
            if !path.is_empty() && path.len() < 4096 {
                self.mentions.insert(path.into());
            }
        }
    }

    fn add_paths(&mut self, name: &str, value: &Value, place: &Place) {
        match value {
            Value::String(path) if name == "file" || name == "answer" => {
                self.files.insert(place.path(path));
            }
            Value::Array(items) => items.iter().for_each(|item| self.add_paths("", item, place)),
            Value::Table(entries) if NAMED_ENTRIES.contains(&name) => {
                for (entry, form) in entries {
                    if let Some(Value::String(folder)) = form.get("dir") {
                        let names = self.folders.entry(place.path(folder)).or_default();
                        names.insert(place.fill(entry.trim_start_matches("./")));
                    }
                    self.add_paths("", form, place);
                }
            }
            Value::Table(table) => {
                table.iter().for_each(|(name, value)| self.add_paths(name, value, place))
            }
            _ => {}
        }
    }
}

pub fn is_inside(path: &str) -> bool {
    !(path.starts_with(['/', '~']) || Path::new(path).starts_with(".."))
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Table(table) => table.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
