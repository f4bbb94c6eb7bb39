//! Makes a copy of the sources read here as they do on the student's own computer.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use super::misnamed::Renaming;
use crate::files::{Inventory, name_of};
use crate::model::{Language, Suite, Text, fixed_pattern, is_header, without_mark};
use crate::sys::files;

const LARGEST_SOURCE: u64 = 4 << 20;

/// By path from the top.
#[derive(Clone, Default)]
pub struct Mends {
    pub recoded: Vec<String>,
    /// Whether a file that builds as it is was recoded on a guess, so that both are worth a try.
    pub has_guessed: bool,
    pub respelled: Vec<String>,
    pub renamed: Vec<Renaming>,
    /// From the project: the student's files that staff's took the place of.
    pub replaced: Vec<String>,
}

fn source_bytes(path: &Path) -> Option<Vec<u8>> {
    let found = path.symlink_metadata().ok()?;
    if found.is_file() && found.len() <= LARGEST_SOURCE { fs::read(path).ok() } else { None }
}

fn from_top(top: &Path, path: &Path) -> String {
    path.strip_prefix(top).unwrap_or(path).display().to_string()
}

/// Without `guesses`, a file whose encoding nothing states keeps it, unless it cannot build so.
pub fn recode(top: &Path, suite: &Suite, guesses: bool) -> io::Result<Mends> {
    let mut mends = Mends::default();
    let is_for_a_shell = suite.interpreter.first().is_some_and(|tool| tool.ends_with("sh"));
    for path in Inventory::of(top, &[]).files {
        let is_binary = suite.binary.as_ref().is_some_and(|binary| path.ends_with(binary));
        let language = match Language::of_file(&path) {
            None if is_header(&path) => Language::C,
            None if is_binary && is_for_a_shell => Language::Shell,
            None if name_of(&path).eq_ignore_ascii_case("makefile") => Language::Shell,
            None => continue,
            Some(language) => language,
        };
        let Some(bytes) = source_bytes(&path) else { continue };
        let is_stated = Encoding::for_bom(&bytes).is_some() || str::from_utf8(&bytes).is_ok();
        let is_optional = !matches!(language, Language::Java | Language::Rust);
        let is_guessed =
            !is_stated && (!is_optional || guesses && may_print_accents(language, &bytes));
        let plain = plain_text(&bytes, language, is_guessed);
        if plain != bytes {
            let time = path.metadata()?.modified()?;
            fs::write(&path, plain)?;
            fs::File::open(&path)?.set_modified(time)?;
            mends.recoded.push(from_top(top, &path));
            mends.has_guessed |= is_guessed && is_optional;
        }
    }
    Ok(mends)
}

/// Only to spare a second build: a compiler takes any byte in a comment.
fn may_print_accents(language: Language, source: &[u8]) -> bool {
    let has_both = |line: &[u8]| !line.is_ascii() && line.iter().any(|byte| b"\"'".contains(byte));
    language == Language::Python || source.split(|&byte| byte == b'\n').any(has_both)
}

fn plain_text(bytes: &[u8], language: Language, is_guessed: bool) -> Vec<u8> {
    let is_wide = Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    let text =
        if is_wide || is_guessed { Text::decode(bytes).content.into() } else { bytes.to_vec() };
    match language {
        // A shell takes a CR for part of a command.
        Language::Shell => {
            let lines = without_mark(&text).split(|&byte| byte == b'\n');
            let lines = lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line));
            lines.collect::<Vec<_>>().join(&b'\n')
        }
        Language::Java => without_mark(&text).into(),
        // The `#!` line counts only at the very start.
        _ if without_mark(&text).starts_with(b"#!") => without_mark(&text).into(),
        _ => text,
    }
}

/// Windows and macOS find `Sum.h` as `sum.h`, and Windows takes `\` for `/`. This adds a link for
/// each such spelling, and returns the files. Only `with_headers` is that done for C, where a link can
/// hide a system header or be compiled twice.
pub fn link_other_spellings(top: &Path, with_headers: bool) -> Vec<String> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(r#"(?-u)(?:#\s*include\s*["<]|(?:require\(|from\s+)["'])([^"'>\n]{1,200})"#)
    });
    let files = Inventory::of(top, &[]).files;
    let mut by_name: HashMap<String, Vec<&PathBuf>> = HashMap::new();
    for path in &files {
        by_name.entry(name_of(path).to_lowercase()).or_default().push(path);
    }
    let mut respelled = Vec::new();
    for source in &files {
        let is_node = Language::of_file(source) == Some(Language::JavaScript);
        let is_c = matches!(Language::of_file(source), Some(Language::C | Language::Cpp));
        let is_wanted = is_node || with_headers && (is_c || is_header(source));
        let bytes = if is_wanted { source_bytes(source) } else { None };
        for found in NAMED.captures_iter(&bytes.unwrap_or_default()) {
            let mut written = String::from_utf8_lossy(&found[1]).into_owned();
            if is_node && !by_name.contains_key(&name_of(written.as_ref()).to_lowercase()) {
                let is_a_file =
                    by_name.contains_key(&(name_of(written.as_ref()).to_lowercase() + ".js"));
                written += if is_a_file { ".js" } else { "/index.js" };
            }
            let wanted = PathBuf::from(written.replace('\\', "/"));
            let namesakes = by_name.get(&name_of(&wanted).to_lowercase());
            // A system header keeps its name, whatever the student calls their own.
            let is_the_systems =
                found[0].contains(&b'<') && Path::new("/usr/include").join(&wanted).exists();
            if !is_the_systems && !source.with_file_name(&written).exists() {
                let linked =
                    namesakes.into_iter().flatten().filter(|file| respell(file, &wanted, top));
                respelled.extend(linked.map(|file| from_top(top, file)));
                respelled.extend(link_backslashes(source, &written, namesakes, top));
            }
        }
    }
    respelled.sort();
    respelled.dedup();
    respelled
}

/// The last parts of a path, up to any `..` or `.`, the innermost first.
fn last_names(path: &Path) -> impl Iterator<Item = &Path> {
    let parts = path.components().rev();
    parts.map_while(
        |part| if let Component::Normal(name) = part { Some(Path::new(name)) } else { None },
    )
}

fn ends_alike(file: &Path, wanted: &Path, top: &Path) -> bool {
    let mut own = last_names(file.strip_prefix(top).unwrap_or(file));
    last_names(wanted)
        .all(|name| own.next().is_some_and(|own| own.as_os_str().eq_ignore_ascii_case(name)))
}

/// Returns whether a link was needed.
fn respell(file: &Path, wanted: &Path, top: &Path) -> bool {
    let link = |(real, name): (&Path, &Path)| {
        files::symlink(real.file_name().unwrap_or_default(), real.with_file_name(name)).is_ok()
    };
    ends_alike(file, wanted, top)
        && file.ancestors().zip(last_names(wanted)).map(link).filter(|&is_new| is_new).count() > 0
}

/// To this system the whole spelling is one name, so the link lies beside the source.
fn link_backslashes(
    source: &Path,
    written: &str,
    namesakes: Option<&Vec<&PathBuf>>,
    top: &Path,
) -> Option<String> {
    if !written.contains('\\') || written.contains('/') {
        return None;
    }
    let wanted = PathBuf::from(written.replace('\\', "/"));
    let beside = source.with_file_name(&wanted).canonicalize().ok();
    let fitting: Vec<&&PathBuf> =
        namesakes?.iter().filter(|file| ends_alike(file, &wanted, top)).collect();
    let file = match fitting[..] {
        [only] => only,
        _ => fitting.into_iter().find(|file| Some(**file) == beside.as_ref())?,
    };
    let up = "../".repeat(source.strip_prefix(top).ok()?.components().count() - 1);
    files::symlink(
        Path::new(&up).join(file.strip_prefix(top).ok()?),
        source.with_file_name(written),
    )
    .ok()?;
    Some(from_top(top, file))
}
