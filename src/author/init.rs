//! Starts a suite: from a template, from a built-in, or from pairs of input and output files.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::literal::one_line;
use super::{AuthorError, Changes};
use crate::exec::{Fault, is_litter};
use crate::load::SUITE_FILE;
use crate::model::{BuiltIn, some_of};
use crate::sys::files;

const TEMPLATE: [(&str, &str); 5] = [
    (SUITE_FILE, include_str!("template/suite.toml")),
    ("basics.toml", include_str!("template/basics.toml")),
    ("generate.sh", include_str!("template/generate.sh")),
    ("solution/adder.sh", include_str!("template/solution/adder.sh")),
    ("wrong/subtracts.sh", include_str!("template/wrong/subtracts.sh")),
];

const PAIR_ENDINGS: [&str; 3] = ["in", "out", "ans"];

pub enum Start<'a> {
    Template,
    Copy(&'a BuiltIn),
    Import { pairs: &'a Path, reference: Option<&'a Path> },
}

/// Returns what the teacher should know about the new suite.
pub fn init(folder: &Path, start: &Start) -> Result<Vec<String>, AuthorError> {
    let absolute = files::resolve(folder);
    let name =
        one_line(&absolute.file_name().map_or("assignment".into(), |name| name.to_string_lossy()));
    let mut notes = Vec::new();
    let contents: Vec<(String, Vec<u8>)> = match start {
        Start::Template => TEMPLATE
            .iter()
            .map(|(path, text)| (path.to_string(), text.replace("\"NAME\"", &name).into()))
            .collect(),
        Start::Copy(built_in) => {
            built_in.files.iter().map(|&(path, bytes)| (path.into(), bytes.into())).collect()
        }
        Start::Import { pairs, reference } => {
            let reference = match reference {
                Some(path) => format!("reference = {}", one_line(&path_from(&absolute, path)?)),
                None => "# reference = \"solution/program\"   # for bless, check, hunt and record"
                    .into(),
            };
            let settings = format!(
                "format = 1\nname = {name}\nclock = \"fixed\"\n# binary = \"program\"   # the file to run in a \
                 folder of sources\n{reference}\n\n# [build]   # for sources that must be \
                 built\n# command = \"make\"\n# require = [\"Makefile\"]\n"
            );
            [(SUITE_FILE.into(), settings.into())]
                .into_iter()
                .chain(import(pairs, &mut notes)?)
                .collect()
        }
    };
    let mut changes = Changes::default();
    for (path, bytes) in &contents {
        if folder.join(path).symlink_metadata().is_ok() {
            return Err(AuthorError::Unusable(format!(
                "{} exists already; choose a new folder",
                folder.join(path).display()
            )));
        }
        changes.set(folder.join(path), bytes.clone());
    }
    changes.write()?;
    for (path, _) in contents.iter().filter(|(path, _)| path.ends_with(".sh")) {
        files::make_runnable(&folder.join(path))
            .map_err(Fault::while_trying(format!("make {path} runnable")))?;
    }
    Ok(notes)
}

/// `file`, written from the suite's folder, so that the two can be moved together.
fn path_from(folder: &Path, file: &Path) -> Result<String, AuthorError> {
    let file = file.canonicalize().map_err(|error| {
        AuthorError::Unusable(format!("cannot use the reference {}: {error}", file.display()))
    })?;
    let shared =
        folder.components().zip(file.components()).take_while(|(one, other)| one == other).count();
    let up: PathBuf = folder.components().skip(shared).map(|_| "..").collect();
    Ok(up.join(file.components().skip(shared).collect::<PathBuf>()).display().to_string())
}

fn import(pairs: &Path, notes: &mut Vec<String>) -> Result<Vec<(String, Vec<u8>)>, AuthorError> {
    let unreadable = |path: &Path, error: &dyn std::fmt::Display| {
        AuthorError::Unusable(format!("cannot read {}: {error}", path.display()))
    };
    let walk = WalkDir::new(pairs)
        .into_iter()
        .filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy()));
    let mut paths = walk
        .map(|entry| entry.map(walkdir::DirEntry::into_path))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| unreadable(pairs, &error))?;
    paths.sort_by_cached_key(|path| natural_order(&path.to_string_lossy()));
    let has_ending = |path: &Path, endings: &[&str]| {
        path.extension()
            .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
    };

    if let Some(command) = paths.iter().find(|path| has_ending(path, &["run"])) {
        return Err(AuthorError::Unusable(format!(
            "{} holds a test's command, and .run files cannot be imported; write those cases by hand",
            command.display()
        )));
    }
    let (mut contents, mut cases, mut cleaned) = (Vec::new(), String::new(), 0);
    for path in paths.iter().filter(|path| has_ending(path, &PAIR_ENDINGS)) {
        let is_input = has_ending(path, &["in"]);
        let endings: &[&str] = if is_input { &["out", "ans", "OUT", "ANS"] } else { &["in", "IN"] };
        let Some(partner) = endings
            .iter()
            .map(|ending| path.with_extension(ending))
            .find(|partner| partner.is_file())
        else {
            notes.push(format!(
                "{} has no .{} beside it, and was left out.",
                path.display(),
                endings[0]
            ));
            continue;
        };
        if !is_input {
            continue;
        }
        let stem = path
            .strip_prefix(pairs)
            .unwrap_or(path)
            .with_extension("")
            .to_string_lossy()
            .into_owned();
        cases += &format!("\n[[case]]\nname = {}\n", one_line(&stem.replace('/', ".")));
        for (key, source, ending) in [("stdin", path, "in"), ("stdout", &partner, "out")] {
            let saved = fs::read(source).map_err(|error| unreadable(source, &error))?;
            let bytes =
                crate::load::decode(&saved).map_or_else(|_| saved.clone(), String::into_bytes);
            cleaned += usize::from(bytes != saved);
            cases +=
                &format!("{key} = {{ file = {} }}\n", one_line(&format!("data/{stem}.{ending}")));
            contents.push((format!("data/{stem}.{ending}"), bytes));
        }
    }
    if cases.is_empty() {
        return Err(AuthorError::Unusable(format!(
            "{} holds no NAME.in with a NAME.out or NAME.ans beside it",
            pairs.display()
        )));
    }
    let others: Vec<_> =
        paths.iter().filter(|path| path.is_file() && !has_ending(path, &PAIR_ENDINGS)).collect();
    if !others.is_empty() {
        let names = some_of(others.iter().map(|path| path.display().to_string()), 1);
        notes.push(format!("Only .in, .out and .ans files are read. Left out: {names}."));
    }
    notes.extend((cleaned > 0).then(|| {
        format!(
            "Windows line ends or byte-order marks were removed from the copies of {cleaned} \
             files."
        )
    }));
    let header = "# Output is compared to the byte. To allow slips, add to a case's `stdout`: \
                  ignore = [\"trailing-space\"]\n";
    contents.push(("cases.toml".into(), (header.to_owned() + &cases).into()));
    Ok(contents)
}

/// Sorts `2.in` before `10.in`.
fn natural_order(name: &str) -> Vec<String> {
    let pieces =
        name.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    pieces
        .map(String::from_utf8_lossy)
        .map(|piece| {
            if piece.starts_with(|letter: char| letter.is_ascii_digit()) {
                format!("{piece:0>20}")
            } else {
                piece.into()
            }
        })
        .collect()
}
