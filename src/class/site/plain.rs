//! A folder with a folder, an archive or a program for each student, such as cloned repositories.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::ClassFolder;
use crate::class::entry::{Arrival, slug};
use crate::files::{is_document, name_of};
use crate::model::{Language, Review, Student, Suite, Text, fixed_pattern, is_header, some_of};
use crate::submission::{Files, archive, git};
use crate::sys::{FileKind, executable, files};

/// Endings that are no part of a student's name, unlike that of `ana.lee`.
const CODE: &[&str] = &[
    "sh", "py", "js", "rb", "pl", "lua", "php", "jar", "java", "c", "cc", "cpp", "rs", "go", "out",
    "bin", "exe",
];
/// Endings of files that, like headers, are never a program by themselves.
const PARTS: &[&str] = &["o", "a", "so", "class", "mk", "in", "dat"];

pub fn entries(class: &mut ClassFolder) -> Result<Vec<Arrival>, String> {
    let (paths, others): (Vec<&PathBuf>, Vec<&PathBuf>) = class
        .paths
        .iter()
        .partition(|path| !is_document(path) && (path.is_dir() || path.is_file()));
    others.into_iter().for_each(|path| class.ignore(path, "not a folder, an archive or a program"));
    let loose = loose_files(class, &paths);
    if !loose.is_empty()
        && (loose.len() == paths.len() || loose.len() > 1 && loose.len() * 3 >= paths.len())
    {
        let names = paths.iter().filter(|path| loose.contains(*path)).map(|path| name_of(path));
        return Err(format!(
            "has a layout that the grader does not know, and would make a student of each loose \
             file: {}. Put each student's files in a folder of their own; for one project, use \
             `grader run`",
            some_of(names.collect::<Vec<_>>().into_iter(), 5)
        ));
    }
    let names: Vec<String> = paths.iter().map(|path| student_name(path, class.suites)).collect();
    class.prefix.clone_from(&class.known.prefix);
    let shared = common_prefix(names.iter().map(String::as_str));
    // `team-` or `van-` may be part of the names, where `hw1-` or `cs-lists-` is not.
    let names_an_assignment = shared.contains(|letter: char| letter.is_ascii_digit())
        || shared.matches(['-', '_']).count() > 1;
    if class.prefix.is_empty() && names_an_assignment {
        class.prefix = shared;
    }
    let entry = |(path, name): (&&PathBuf, &String)| {
        let shorter =
            name.strip_prefix(&class.prefix).filter(|it| it.contains(char::is_alphabetic));
        let student = Student {
            id: slug(shorter.unwrap_or(name)),
            name: shorter.unwrap_or(name).into(),
            aliases: if shorter.is_some_and(|it| it != name) || name_of(path).ends_with(".git") {
                vec![if git::is_bare(path) { name_of(path) } else { name.clone() }]
            } else {
                Vec::new()
            },
            ..Student::default()
        };
        let files = Files {
            sources: vec![(
                (*path).clone(),
                if path.is_file() { Some(name_of(path)) } else { None },
            )],
            may_be_prebuilt: path.is_file() && archive::stem(&name_of(path)).is_none(),
            ..Files::default()
        };
        let doubt = if loose.contains(path) {
            Some(Review {
                reason: "This loose file is not a whole submission, and it is unclear whose it is."
                    .into(),
                next_step: "Move it into its student's folder, or remove it, and grade again."
                    .into(),
            })
        } else {
            None
        };
        let mut arrival = Arrival::new(student, files);
        arrival.origin.doubt = doubt;
        arrival
    };
    Ok(paths.iter().zip(&names).map(entry).collect())
}

fn student_name(path: &Path, suites: &[&Suite]) -> String {
    let file = name_of(path);
    let script_stem =
        file.rsplit_once('.').filter(|(_, ending)| path.is_file() && CODE.contains(ending));
    let repository = if git::is_bare(path) { file.strip_suffix(".git") } else { None };
    let stem = archive::stem(&file).or(script_stem.map(|(stem, _)| stem));
    let name = repository.or(stem).unwrap_or(&file);
    let unprefixed = |suite: &&Suite| {
        name.strip_prefix(&suite.name)?.strip_prefix(['-', '_']).filter(|rest| !rest.is_empty())
    };
    suites.iter().find_map(unprefixed).unwrap_or(name).into()
}

/// The longest start, up to a dash, that most of the names share: `hw1-` in cloned repositories.
pub fn common_prefix<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let (mut bearers, mut count): (HashMap<&str, usize>, usize) = Default::default();
    for name in names {
        count += 1;
        for (at, _) in name.match_indices(['-', '_']) {
            *bearers.entry(&name[..=at]).or_default() += 1;
        }
    }
    let most = bearers.values().copied().max().filter(|&most| most > 1 && most * 2 > count);
    let shared = bearers.into_iter().filter(|&(_, bearers)| Some(bearers) == most);
    shared.map(|(prefix, _)| prefix).max_by_key(|prefix| prefix.len()).unwrap_or_default().into()
}

/// The files that are a part of someone's work, rather than all of it.
fn loose_files<'a>(class: &ClassFolder, paths: &[&'a PathBuf]) -> HashSet<&'a PathBuf> {
    let is_plain_file = |path: &&PathBuf| path.is_file() && archive::stem(&name_of(path)).is_none();
    let marks: Vec<String> = class.suites.iter().flat_map(|suite| suite.project_marks()).collect();
    let names: Vec<String> =
        class.paths.iter().filter(is_plain_file).map(|path| name_of(path)).collect();
    // In `ada_Makefile`, `ada_` is what all of one student's files start with.
    let owner = |name: &'_ String| {
        let before = marks.iter().find_map(|mark| name.strip_suffix(mark))?;
        if before.ends_with(['_', '-', ' ']) { Some(before.to_owned()) } else { None }
    };
    let owners: HashSet<String> = names.iter().filter_map(owner).collect();
    let has_sibling: HashSet<&str> = paths
        .iter()
        .copied()
        .filter(is_plain_file)
        .map(|path| name_of(path))
        .filter(|name| owner(name).is_none())
        .filter_map(|name| {
            name.match_indices(['_', '-', ' '])
                .find_map(|(at, _)| owners.get(&name[..=at]))
                .map(String::as_str)
        })
        .collect();
    let is_one_project = names.iter().any(|name| marks.contains(name));
    let is_loose = |path: &&PathBuf| {
        let name = name_of(path);
        let is_source = executable::kind(path) == FileKind::Text;
        name.match_indices(['_', '-', ' ']).any(|(at, _)| has_sibling.contains(&name[..=at]))
            || is_one_project && (is_source || marks.contains(&name))
            || is_header(path)
            || path.extension().is_some_and(|ending| PARTS.contains(&&*ending.to_string_lossy()))
            || is_source && !class.suites.iter().any(|suite| can_be_whole(path, suite))
    };
    paths.iter().copied().filter(is_plain_file).filter(is_loose).collect()
}

/// Whether the suite could make a program of this one source file.
fn can_be_whole(path: &Path, suite: &Suite) -> bool {
    match (&suite.build, may_start_a_program(path)) {
        (_, Some(false)) => false,
        (None, _) => true,
        (Some(build), known) => {
            let builds_anything = suite.project_marks().is_empty() || !build.fallbacks.is_empty();
            !suite.interpreter.is_empty()
                || builds_anything && (known.is_some() || path.extension().is_some())
        }
    }
}

/// `None` for a file in no known language. Only a no is certain: the build finds out the rest.
fn may_start_a_program(path: &Path) -> Option<bool> {
    static MAIN: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"\bmain\s*\("));
    let language = Language::of_file(path)?;
    let bytes = files::head(path, 1 << 20).ok()?;
    Some(language.is_interpreted() || MAIN.is_match(&Text::decode(&bytes).content))
}
