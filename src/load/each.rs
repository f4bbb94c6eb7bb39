//! `each`: one table that makes a case of every file that a glob finds.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use toml::Spanned;
use toml::de::DeValue;

use super::content::{inner_path, side_file_at};
use super::node::Node;
use super::source::resolve;
use super::table::Table;
use super::{MOST_CASES, fixture, key};
use crate::model::{Content, Fixture, Trial, shell};

pub const KEY: &str = "each";
const FILE: &str = "{file}";
const PLACEHOLDERS: [&str; 3] = [FILE, "{base}", "{stem}"];

pub struct Match {
    /// From the case file's folder.
    pub path: String,
    pub name: String,
}

/// The files, in the order of their paths.
pub fn find(table: &Table, node: &Node) -> Option<Vec<Match>> {
    if let Some(name) = table.get("name") {
        return name.refuse("with `each`, a case is named after its file", "remove `name`");
    } else if !PLACEHOLDERS.iter().any(|mark| mentions(table.node.value(), mark)) {
        return node.refuse(
            "nothing in this case uses the file",
            "write {file} where it belongs, as in: stdin.file = \"{file}\"",
        );
    }
    let patterns = if node.value().is_array() {
        node.list(|item| pattern(&item))?
    } else {
        vec![pattern(node)?]
    };
    let (unwanted, wanted): (Vec<_>, Vec<_>) =
        patterns.iter().partition(|pattern| pattern.leaves_out);
    let mut found = Vec::new();
    for FileGlob { start, glob, .. } in wanted {
        let listed =
            node.file.context.source.files_below(&resolve(node.file.path, start), MOST_CASES * 10);
        let listed = listed.map_err(|reason| node.complain(reason, "narrow the pattern")).ok()?;
        let paths = listed
            .iter()
            .map(|inner| (format!("{start}{inner}"), inner))
            .filter(|(path, _)| glob.is_match(path));
        let paths: Vec<_> = paths.collect();
        if paths.is_empty() {
            return node.refuse(
                format!("no file matches {:?}", glob.glob().glob()),
                "paths are relative to this file; ** stands for any folders",
            );
        }
        for (path, inner) in paths {
            if unwanted
                .iter()
                .any(|pattern| Path::new(&path).ancestors().any(|path| pattern.glob.is_match(path)))
            {
                node.file.context.named_paths.borrow_mut().insert(resolve(node.file.path, &path));
            } else {
                found.push(Match { path, name: without_ending(inner).replace('/', "-") });
            }
        }
    }
    found.sort_by(|one, other| one.path.cmp(&other.path));
    found.dedup_by(|one, other| one.path == other.path);
    if found.is_empty() {
        node.refuse("`each` is left with no file", "add a pattern without `!`, or leave out less")
    } else {
        Some(found)
    }
}

struct FileGlob {
    /// The folders before the first wildcard, each with its slash.
    start: String,
    glob: GlobMatcher,
    leaves_out: bool,
}

fn pattern(node: &Node) -> Option<FileGlob> {
    let written = node.text()?;
    let text =
        written.strip_prefix('!').unwrap_or(written).trim_start_matches("./").trim_end_matches('/');
    let glob = GlobBuilder::new(text).literal_separator(true).build();
    let glob = glob.map_err(|error| node.complain(error.to_string(), "mend the pattern")).ok()?;
    let fixed = text.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    let start = fixed.rfind('/').map_or("", |at| &fixed[..=at]).into();
    Some(FileGlob { start, glob: glob.compile_matcher(), leaves_out: written.starts_with('!') })
}

fn without_ending(path: &str) -> String {
    Path::new(path).with_extension("").to_string_lossy().into()
}

fn mentions(value: &DeValue, mark: &str) -> bool {
    match value {
        DeValue::String(text) => text.contains(mark),
        DeValue::Array(items) => items.iter().any(|item| mentions(item.get_ref(), mark)),
        DeValue::Table(table) => table
            .iter()
            .any(|(key, item)| key.get_ref().contains(mark) || mentions(item.get_ref(), mark)),
        _ => false,
    }
}

impl Match {
    /// The table's value as it would have been written for this file alone.
    pub fn fill<'a>(&self, value: &Spanned<DeValue<'a>>, key: &str) -> Spanned<DeValue<'a>> {
        let filled = match value.get_ref() {
            DeValue::String(text) => DeValue::String(self.fill_text(text, key).into()),
            DeValue::Array(items) => {
                DeValue::Array(items.iter().map(|item| self.fill(item, "")).collect())
            }
            DeValue::Table(table) => DeValue::Table(
                table
                    .iter()
                    .map(|(key, item)| {
                        (
                            Spanned::new(key.span(), self.fill_text(key.get_ref(), "").into()),
                            self.fill(item, key.get_ref()),
                        )
                    })
                    .collect(),
            ),
            other => other.clone(),
        };
        Spanned::new(value.span(), filled)
    }

    /// In one pass, since a file's own name may hold a placeholder.
    fn fill_text(&self, text: &str, key: &str) -> String {
        let base = without_ending(&self.path);
        let values = [&self.path, &base, base.rsplit('/').next().unwrap_or_default()];
        let spell = |before: &str, value: &str| match key {
            key::RUN | key::SETUP | "alone" => shell::as_one_word(before, value),
            "regex" | "search" | "drop_lines" => regex::escape(value),
            _ => value.to_owned(),
        };
        let mut pieces = text.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known = PLACEHOLDERS.iter().zip(values).find_map(|(mark, value)| {
                Some(spell(&filled, value) + piece.strip_prefix(&mark[1..])?)
            });
            filled += &known.unwrap_or_else(|| format!("{{{piece}"));
        }
        filled
    }

    /// Puts the file in the working folder, if a command names it. `table` is as it was written.
    pub fn supply(&self, table: &Table, trial: &mut Trial) -> Option<()> {
        let mut commands = [key::ARGS, key::RUN, key::CALL, key::SETUP]
            .into_iter()
            .filter_map(|key| table.get(key));
        let node = commands.find(|command| mentions(command.value(), FILE))?;
        let name = inner_path(&node, &self.path)?;
        let (_, bytes, runnable) = side_file_at(&node, resolve(node.file.path, &self.path), false)?;
        fixture::add(
            &mut trial.invocation.files,
            &node,
            name,
            Fixture::file(Content::Bytes { bytes, runnable }),
        );
        Some(())
    }
}
