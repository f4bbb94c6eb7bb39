//! Input: strings, side files and generated parts, and the names that files get.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::context::NamedPath;
use super::node::Node;
use super::shapes;
use super::source::resolve;
use super::table::Table;
use super::{LARGEST_INPUT, LARGEST_SUITE};
use crate::model::{Content, Part, is_windows_text, size, with_plain_line_ends};

pub fn read(node: &Node) -> Option<Content> {
    if let Some(text) = node.value().as_str() {
        return Some(Content::plain(text.as_bytes()));
    } else if !node.value().is_table() {
        return node.mistyped("a string, { file = \"NAME\" } or { parts = [...] }");
    }
    of_form(&node.table(&shapes::CONTENT)?.one_of(&["file", "parts"])?)
}

/// `form` is a `file` or `parts`.
pub fn of_form(form: &Node) -> Option<Content> {
    if form.key == "file" {
        return side_file(form, false)
            .map(|(_, bytes, runnable)| Content::Bytes { bytes, runnable });
    }
    let parts = form.list(|item| part(&item))?;
    let total = parts.iter().map(Part::size_bound).fold(0, u64::saturating_add);
    if total > LARGEST_INPUT {
        let message =
            format!("these parts make up to {}; the limit is {}", size(total), size(LARGEST_INPUT));
        return form.refuse(message, "make the input smaller");
    }
    Some(Content::Parts(parts))
}

fn part(node: &Node) -> Option<Part> {
    if let Some(text) = node.value().as_str() {
        return Some(Part::Repeat { text: text.into(), times: 1 });
    }
    let any = |node: Node| node.whole(i64::MIN..=i64::MAX);
    let form = node.table(&shapes::PART)?.one_of(&["repeat", "random", "from"])?;
    let times = |table: Table| {
        Some(table.require("times", "1000")?.whole(0..=LARGEST_INPUT as i64)? as u64)
    };
    match form.key {
        "repeat" => Some(Part::Repeat {
            text: form.text()?.into(),
            times: times(node.table(&shapes::REPEATED_PART)?)?,
        }),
        "from" => Some(Part::Count {
            from: any(form)?,
            to: any(node.table(&shapes::COUNTED_PART)?.require("to", "1000")?)?,
        }),
        _ => {
            let table = node.table(&shapes::RANDOM_PART)?;
            let (times, seed) =
                (times(table)?, table.require("seed", "1")?.whole(0..=i64::MAX)? as u64);
            match form.list(any)?[..] {
                [least, most] if least <= most => Some(Part::Random { least, most, times, seed }),
                _ => form.mistyped("the least and the greatest number, such as [-9, 9]"),
            }
        }
    }
}

/// The file's path from the suite's folder, its bytes, and whether it may be run.
pub fn side_file(node: &Node, may_be_missing: bool) -> Option<(String, Arc<[u8]>, bool)> {
    let path = resolve(node.file.path, &node.word()?);
    node.stands_for(NamedPath::File(path.clone()));
    side_file_at(node, path, may_be_missing)
}

/// The same, for a path from the suite's folder that `node` is to blame for.
pub fn side_file_at(
    node: &Node,
    path: String,
    may_be_missing: bool,
) -> Option<(String, Arc<[u8]>, bool)> {
    let context = node.file.context;
    if let Some((bytes, runnable)) = context.side_files.borrow().get(&path) {
        return Some((path, Arc::clone(bytes), *runnable));
    }
    let described = context.source.describe(&path);
    let (bytes, runnable) = match context.source.read(&path, LARGEST_INPUT) {
        Ok(Some(found)) => found,
        Ok(None) if may_be_missing => return Some((path, Arc::default(), false)),
        Ok(None) => {
            let help = "paths are relative to the file that names them; `grader bless` makes a \
                        missing file of expected output";
            return node.refuse(format!("there is no file {described}"), help);
        }
        Err(reason) => {
            return node.refuse(format!("cannot read {described}: {reason}"), "name another file");
        }
    };
    context.side_bytes.set(context.side_bytes.get() + bytes.len() as u64);
    if context.side_bytes.get() > LARGEST_SUITE {
        return node.refuse(
            format!("the side files pass {} together", size(LARGEST_SUITE)),
            "use `parts` for large input",
        );
    }
    let mut bytes: Arc<[u8]> = bytes.into();
    if context.has_windows_line_ends && is_windows_text(&bytes) {
        bytes = with_plain_line_ends(&bytes).into();
        context.converted.borrow_mut().insert(path.clone());
    }
    context.side_files.borrow_mut().insert(path.clone(), (Arc::clone(&bytes), runnable));
    Some((path, bytes, runnable))
}

/// Checks a path that must stay inside a working folder.
pub fn inner_path(node: &Node, path: &str) -> Option<String> {
    let path = path.trim_start_matches("./");
    if path.split('/').any(|part| matches!(part, "" | "." | "..") || part.len() > 255)
        || path.contains('\0')
    {
        let message = format!("{path:?} is not a file inside the working folder");
        return node
            .refuse(message, "use a relative path without `..`, such as \"data/input.txt\"");
    }
    Some(path.into())
}

/// Adds an `env` table to the variables inherited.
pub fn add_variables(env: &mut BTreeMap<String, String>, node: Option<Node>) {
    for entry in node.iter().flat_map(Node::entries) {
        if entry.key.is_empty() || entry.key.contains(['=', '\0']) {
            entry.complain(
                format!("{:?} cannot name a variable", entry.key),
                "use letters, digits and `_`",
            );
        } else if let Some(value) = entry.word() {
            env.insert(entry.key.into(), value);
        }
    }
}
