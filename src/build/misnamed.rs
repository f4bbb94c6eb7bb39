//! Takes a source that was handed in under another name for the one that the suite asks for.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use crate::files::{
    Inventory, is_document, is_notebook, name_of, names_in, overlay, required_file,
};
use crate::model::{Content, Fixture, Language, Method, Recipe, Suite, shell};
use crate::sys::{FileKind, executable, files};

/// Both are from the project's folder.
#[derive(Clone)]
pub struct Renaming {
    pub own: String,
    pub asked: String,
}

/// The sources that the suite asks for by name. A build may make a source itself, so those that it
/// names count only `after_a_failure`.
fn asked_for(suite: &Suite, project: &Path, after_a_failure: bool) -> BTreeSet<String> {
    let words = |command: &str| Vec::from_iter(shell::names(command).map(str::to_owned));
    let trials = suite.cases.iter().filter_map(|case| case.trial());
    let mut names = Vec::new();
    match suite.build.as_ref().map(|build| (build, &build.method)) {
        None if suite.binary.is_none() => {
            let commands = trials.filter_map(|trial| trial.invocation.run.as_ref());
            names.extend(commands.flat_map(|command| words(&command.text())));
        }
        None | Some((_, Method::Languages(_))) => names.extend(suite.binary.clone()),
        Some((build, Method::Command(command))) if after_a_failure => {
            names.extend(words(command));
            // The student's own makefile knows the source by their name for it.
            let makefile = required_file(project, "Makefile");
            if makefile.is_none_or(|path| build.files.contains_key(&name_of(&path))) {
                names.extend(build.require.iter().cloned());
            }
        }
        Some(_) => {}
    }
    let is_plain = |name: &String| {
        !name.starts_with(['/', '-'])
            && !name.contains(['*', '?', '$', '['])
            && !name.contains("..")
    };
    // Java's classes are named in their sources.
    let is_source =
        |name: &String| Language::of_file(name.as_ref()).is_some_and(|it| it != Language::Java);
    let names = names.into_iter().map(|name| name.trim_start_matches("./").to_owned());
    names.filter(|name| is_plain(name) && is_source(name)).collect()
}

pub fn find(suite: &Suite, project: &Path, after_a_failure: bool) -> Vec<Renaming> {
    let mut asked = asked_for(suite, project, after_a_failure);
    if asked.iter().all(|name| project.join(name).symlink_metadata().is_ok()) {
        return Vec::new();
    }
    let staffs = suite.supplied_names();
    asked.retain(|name| !staffs.contains(&**name));
    let inventory = Inventory::of(project, &[]).files;
    let own: Vec<&str> = (inventory.iter().filter(|path| !path.is_symlink()))
        .filter_map(|path| path.strip_prefix(project).ok()?.to_str())
        .filter(|name| !staffs.contains(name))
        .collect();
    let stand_in = |name: &String| {
        let language = Language::of_file(name.as_ref());
        let is_alike = |other: &str| language_of(other) == language;
        let twins: Vec<_> = own.iter().filter(|it| it.eq_ignore_ascii_case(name)).collect();
        let sources: Vec<_> = own.iter().filter(|it| is_alike(it)).collect();
        let is_only_one_asked = asked.iter().filter(|it| is_alike(it)).count() == 1;
        let found = match (&twins[..], &sources[..], &own[..]) {
            ([twin], ..) => *twin,
            (_, [lone], _) if is_only_one_asked => *lone,
            _ if let [lone] = sources
                .iter()
                .filter(|it| !asked.contains(***it) && is_named_after(it, name))
                .collect::<Vec<_>>()[..] =>
            {
                *lone
            }
            (_, [], [only]) if is_only_one_asked && is_nameless_text(&project.join(only)) => only,
            _ => return None,
        };
        // A build finds its own way into folders.
        let is_in_place = Path::new(found).parent() == Path::new(name).parent();
        if suite.build.is_some() && !is_in_place
            || !is_in_place && name_of(found.as_ref()) == name_of(name.as_ref())
        {
            return None;
        }
        Some(Renaming { own: (*found).into(), asked: name.clone() })
    };
    let missing = asked.iter().filter(|name| project.join(name).symlink_metadata().is_err());
    missing.filter_map(stand_in).collect()
}

/// As `rain (1).py` and `Rain_final.py` are after `rain.py`, but not `rain2.py` or `rainbow.py`.
fn is_named_after(name: &str, asked: &str) -> bool {
    let stem = Path::new(asked).with_extension("").to_string_lossy().to_lowercase();
    name.to_lowercase()
        .strip_prefix(&stem)
        .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric) && !rest.contains('/'))
}

/// In a suite with no build, each other version of its script, laid in that one's place.
pub fn other_versions(suite: &Suite, project: &Path) -> Vec<(String, Recipe)> {
    let Some(asked) = suite.binary.as_ref().filter(|it| language_of(it).is_some()) else {
        return Vec::new();
    };
    let is_a_version = |name: &String| {
        name != asked && is_named_after(name, asked) && language_of(name) == language_of(asked)
    };
    let recipe = |name: String| {
        let path = Some(project.join(&name)).filter(|path| !path.is_symlink())?;
        let files = [(asked.clone(), Fixture::file(Content::plain(fs::read(path).ok()?)))].into();
        Some((name, Recipe { files, product: asked.clone(), ..Recipe::default() }))
    };
    let mut names = names_in(project);
    names.retain(is_a_version);
    if !names.is_empty() {
        let staffs = suite.supplied_names();
        names.retain(|name| !staffs.contains(&**name));
    }
    names.into_iter().filter_map(recipe).collect()
}

/// Notepad adds an ending of its own.
fn language_of(name: &str) -> Option<Language> {
    Language::of_file(name.strip_suffix(".txt").unwrap_or(name).as_ref())
}

fn is_nameless_text(path: &Path) -> bool {
    Language::of_file(path).is_none()
        && !is_document(path)
        && !is_notebook(path)
        && matches!(executable::kind(path), FileKind::Text | FileKind::Script(_))
}

impl Renaming {
    pub fn apply(&self, project: &Path) -> io::Result<()> {
        let (own, asked) = (project.join(&self.own), project.join(&self.asked));
        // This makes its folders, so that no link of the student's is followed.
        overlay(project, &self.asked, &Content::plain([]))?;
        fs::rename(&own, &asked)?;
        // The student's other scripts import it as they spell it.
        if self.own.eq_ignore_ascii_case(&self.asked)
            && Language::of_file(&asked).is_some_and(Language::is_interpreted)
            && own.parent() == asked.parent()
        {
            files::symlink(name_of(&asked), own)?;
        }
        Ok(())
    }

    pub fn note(&self) -> String {
        format!("{} was graded as {}, which is the name that was asked for.", self.own, self.asked)
    }
}
