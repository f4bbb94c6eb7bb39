//! Puts new expectations into a case file, leaving the rest of it as it was written.

use std::path::Path;

use toml_edit::{DocumentMut, InlineTable, Item, TableLike, Value};

use crate::author::expectations::Refreshed;
use crate::case_text::{self, ChangedMeanwhile, Changes, key_of, side_ending};
use crate::load::key;
use crate::model::{Case, Slot};

/// `path` is the case file, and `text` its clean source.
pub fn rewrite(
    changes: &mut Changes,
    path: &Path,
    text: &str,
    cases: &[(&Case, &Refreshed)],
) -> Result<String, ChangedMeanwhile> {
    let mut document: DocumentMut = text.parse().map_err(|_| ChangedMeanwhile)?;
    let defaults = document.get("defaults").cloned();
    for (case, fresh) in cases {
        let table = document.get_mut("case").and_then(|list| list.get_mut(case.origin.index));
        let table = table.and_then(Item::as_table_like_mut).ok_or(ChangedMeanwhile)?;

        if let Some((key, value)) = fresh.ending.as_ref().map(case_text::call_ending) {
            replace(table, key, case_text::text(&value));
        }
        for (slot, bytes) in &fresh.texts {
            inherit(table, defaults.as_ref(), key_of(slot));
            let side_file = || changes.add_side_file(path, case.name(), &side_ending(slot), bytes);
            set_slot(table, slot, bytes, side_file).ok_or(ChangedMeanwhile)?;
        }
        if let Some(tests) = &fresh.tests {
            inherit(table, defaults.as_ref(), key::RESULTS);
            let results = table.get_mut(key::RESULTS).ok_or(ChangedMeanwhile)?;
            add_tests(results.as_table_like_mut().ok_or(ChangedMeanwhile)?, tests);
            if let Some(inline) = results.as_inline_table_mut().filter(|table| !table.is_dotted()) {
                inline.fmt();
            }
        }
        if let Some(exit) = &fresh.exit {
            replace(table, key::EXIT, case_text::exit(exit));
        }
    }
    Ok(document.to_string())
}

fn add_tests(results: &mut dyn TableLike, tests: &[String]) {
    let Some(weights) = results.get_mut("tests").and_then(Item::as_table_like_mut) else {
        let rows = case_text::rows(tests.iter().map(|test| case_text::text(test)));
        return replace(
            results,
            "tests",
            if tests.len() > 3 { rows } else { case_text::words(tests) },
        );
    };
    tests.iter().for_each(|test| replace(weights, test, 1.into()));
}

/// Gives the case its own copy of an inherited expectation, options and all.
fn inherit(case: &mut dyn TableLike, defaults: Option<&Item>, key: &str) {
    let inherited = defaults.and_then(|defaults| defaults.get(key));
    if !case.contains_key(key)
        && let Some(Ok(mut value)) = inherited.cloned().map(Item::into_value)
    {
        value.decor_mut().clear();
        if let Some(table) = value.as_inline_table_mut() {
            table.set_dotted(false);
        }
        case.insert(key, value.into());
    }
}

fn set_slot(
    case: &mut dyn TableLike,
    slot: &Slot,
    bytes: &[u8],
    side_file: impl FnOnce() -> String,
) -> Option<()> {
    match slot {
        Slot::File(name) => {
            let files = case.get_mut(key_of(slot))?.as_table_like_mut()?;
            let key = files
                .iter()
                .map(|(key, _)| key.to_owned())
                .find(|key| key.trim_start_matches("./") == name)?;
            set_text(files, &key, bytes, case_text::text, side_file)
        }
        Slot::Step(index) | Slot::Screen(index) => {
            let key = if matches!(slot, Slot::Step(_)) { key::EXPECT } else { key::SCREEN };
            let step = case.get_mut(key_of(slot))?.get_mut(*index)?;
            let is_new = step.get(key).is_none();
            set_text(step.as_table_like_mut()?, key, bytes, case_text::text, side_file)?;
            // A step reads in the order it happens. Tidying a table of several lines would drop
            // its comments.
            if let Some(step) =
                step.as_inline_table_mut().filter(|step| is_new && !has_line_breaks(step))
            {
                step.sort_values_by(|one, _, other, _| {
                    (one.get() != key).cmp(&(other.get() != key))
                });
                step.fmt();
            }
            Some(())
        }
        _ => set_text(case, key_of(slot), bytes, case_text::block, side_file),
    }
}

fn has_line_breaks(table: &InlineTable) -> bool {
    let mut bare = table.clone();
    bare.decor_mut().clear();
    bare.to_string().contains('\n')
}

/// A matcher that names a file is left alone: the file is what changes.
fn set_text(
    table: &mut dyn TableLike,
    key: &str,
    bytes: &[u8],
    spell: fn(&str) -> Value,
    side_file: impl FnOnce() -> String,
) -> Option<()> {
    match (table.get_mut(key).and_then(Item::as_table_like_mut), case_text::inline(bytes)) {
        (Some(matcher), _) if matcher.contains_key("file") => {}
        (Some(matcher), Some(text)) if matcher.contains_key("sha256") => {
            replace(matcher, "sha256", case_text::text(text))
        }
        (Some(matcher), Some(text)) => replace(matcher, "equals", case_text::text(text)),
        (Some(matcher), None) => {
            let above = matcher.key("equals")?.leaf_decor().clone();
            let mut name = case_text::text(&side_file());
            *name.decor_mut() = matcher.remove("equals")?.as_value()?.decor().clone();
            matcher.insert("file", name.into());
            *matcher.key_mut("file")?.leaf_decor_mut() = above;
        }
        (None, Some(text)) => replace(table, key, spell(text)),
        (None, None) => {
            replace(table, key, case_text::table([("file", case_text::text(&side_file()))]))
        }
    }
    Some(())
}

/// Keeps the spaces and the comment around the old value.
fn replace(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => {
            // In braces, the space before the closing one belongs to the last value.
            if let Some(last) = table.iter_mut().last().and_then(|(_, item)| item.as_value_mut())
                && last.decor().suffix().and_then(|suffix| suffix.as_str()) == Some(" ")
            {
                last.decor_mut().set_suffix("");
            }
            value.decor_mut().clear();
            table.insert(key, value.into());
        }
    }
}
