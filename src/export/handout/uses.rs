//! What some of a suite's cases name in its folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use toml::{Table, Value};

use crate::load::{Ingredients, resolve};
use crate::model::{Case, Helper, Judge, shell};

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

impl Uses {
    /// For what `suite.toml` gives every case.
    pub fn add_settings(&mut self, header: &Table, build: &Ingredients) {
        self.add(build);
        let paths = |list: Option<&Value>| -> Vec<String> {
            let items = list.and_then(Value::as_array).into_iter().flatten();
            items.filter_map(Value::as_str).map(|text| resolve("", text)).collect()
        };
        let isolation = |name| header.get("isolation")?.get(name);
        self.command_words.extend(paths(header.get("interpreter")));
        // A folder elsewhere is the machine's, and is not handed out.
        self.command_words
            .extend(paths(isolation("read")).into_iter().filter(|path| is_inside(path)));
        self.writable.extend(paths(isolation("write")).into_iter().filter(|path| is_inside(path)));
    }

    pub fn add_case(&mut self, case: &Case, ingredients: &Ingredients) {
        self.add(ingredients);
        let words = match case.trial().and_then(|trial| trial.referee()) {
            Some(Judge::Helper(Helper::Command(words))) => &words[..],
            Some(Judge::Validator(validator)) => &validator.command,
            Some(Judge::Helper(Helper::BuiltIn { .. })) | None => &[],
        };
        self.command_words.extend(words.iter().map(|word| resolve("", word)));
    }

    pub fn add_folders(&mut self, ingredients: &Ingredients) {
        for (folder, work_names) in &ingredients.folders {
            self.folders.entry(folder.clone()).or_default().extend(work_names.iter().cloned());
        }
    }

    fn add(&mut self, ingredients: &Ingredients) {
        self.files.extend(ingredients.files.iter().cloned());
        self.add_folders(ingredients);
        for text in &ingredients.spoken {
            for word in shell::names(text).chain([text.as_str()]) {
                self.mentions.insert(word.trim_start_matches("./").trim_end_matches('/').into());
            }
        }
    }
}

pub fn is_inside(path: &str) -> bool {
    !(path.starts_with(['/', '~']) || Path::new(path).starts_with(".."))
}
