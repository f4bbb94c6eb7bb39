//! What a compiler made, known by its contents.

use std::path::Path;
use std::sync::LazyLock;

use infer::{app, archive};
use regex::bytes::Regex;

use crate::model::fixed_pattern;
use crate::sys::{executable, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiled {
    Program,
    /// An object, a library, a class, a precompiled header or a list of dependencies.
    Part,
}

/// `None` for a source, for data, and for what cannot be read.
pub fn compiled(path: &Path) -> Option<Compiled> {
    let head = if path.is_file() { files::head(path, 512).ok()? } else { return None };
    if executable::is_native(&head) {
        return Some(if executable::is_a_part(path) { Compiled::Part } else { Compiled::Program });
    }
    let is_binary = head.contains(&0);
    let is_part = archive::is_ar(&head)
        || is_binary && (app::is_mach(&head) || app::is_coff(&head) || app::is_java(&head))
        || is_binary
            && (app::is_llvm(&head) || head.starts_with(b"gpch") || head.starts_with(b"CPCH"))
        || is_dependency_list(path, &head);
    if is_part { Some(Compiled::Part) } else { None }
}

/// A makefile can start in the same way, so the ending must agree.
fn is_dependency_list(path: &Path, head: &[u8]) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"(?-u)\A\S+\.o(?: \S+)*:"));
    path.extension().is_some_and(|ending| ending == "d") && RULE.is_match(head)
}
