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
pub fn asked_for(suite: &Suite, project: &Path, after_a_failure: bool) -> BTreeSet<String> {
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

/// Those that the project lacks, and that staff do not supply.
pub fn lacking(suite: &Suite, project: &Path, after_a_failure: bool) -> Vec<String> {
    let mut names = Vec::from_iter(asked_for(suite, project, after_a_failure));
    names.retain(|name| project.join(name).symlink_metadata().is_err());
    if !names.is_empty() {
        let staffs = suite.supplied_names();
        names.retain(|name| !staffs.contains(&**name));
    }
    names
}

/// The student's files that the suite neither asks for nor supplies.
pub fn unasked(suite: &Suite, project: &Path) -> Vec<String> {
    let (asked, staffs) = (asked_for(suite, project, true), suite.supplied_names());
    let all = Inventory::of(project, &[]).files;
    let real = all.iter().filter(|path| !path.is_symlink());
    let names = real.filter_map(|path| path.strip_prefix(project).ok()?.to_str());
    names.filter(|name| !asked.contains(*name) && !staffs.contains(name)).map(Into::into).collect()
}

pub fn find(suite: &Suite, project: &Path, after_a_failure: bool) -> Vec<Renaming> {
    let lacking = lacking(suite, project, after_a_failure);
    if lacking.is_empty() {
        return Vec::new();
    }
    let (asked, spare) = (asked_for(suite, project, after_a_failure), unasked(suite, project));
    let has_a_notebook = spare.iter().any(|name| is_notebook(&project.join(name)));
    let stand_in = |name: &String| {
        let is_alike = |other: &&String| language_of(other) == language_of(name);
        let twin = only(spare.iter().filter(|it| it.eq_ignore_ascii_case(name)));
        let namesake = only(spare.iter().filter(is_alike).filter(|it| is_named_after(it, name)));
        let lone = if has_a_notebook { None } else { only(spare.iter().filter(is_alike)) };
        let nameless = only(spare.iter()).filter(|it| is_nameless_text(&project.join(it)));
        // Where several are asked for, a spare one could be meant for any.
        let is_clear = only(asked.iter().filter(is_alike)).is_some();
        let mut own = twin;
        // Where `stand_ins` tries each script, the cases have their say first.
        if suite.build.is_some() || suite.binary.is_none() {
            own = own.or(namesake);
        }
        if is_clear {
            own = own.or(lone).or(nameless);
        }
        let own = own?;
        // A build finds its own way into folders, and a namesake in one is a project of its own.
        let may_move = suite.build.is_none() && name_of(own.as_ref()) != name_of(name.as_ref());
        if may_move || Path::new(own).parent() == Path::new(name).parent() {
            Some(Renaming { own: own.clone(), asked: name.clone() })
        } else {
            None
        }
    };
    lacking.iter().filter_map(stand_in).collect()
}

fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    let first = all.next()?;
    if all.next().is_none() { Some(first) } else { None }
}

/// As `rain (1).py` and `Rain_final.py` are after `rain.py`, but not `rain2.py` or `rainbow.py`.
pub fn is_named_after(name: &str, asked: &str) -> bool {
    let stem = Path::new(asked).with_extension("").to_string_lossy().to_lowercase();
    name.to_lowercase()
        .strip_prefix(&stem)
        .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric) && !rest.contains('/'))
}

/// Another script, laid in the place of the one that was asked for.
pub struct StandIn {
    pub name: String,
    pub is_named_after_it: bool,
    pub recipe: Recipe,
}

/// The other versions of a suite's script or, if the project lacks that, all that could be it.
pub fn stand_ins(suite: &Suite, project: &Path, asked: &str) -> Vec<StandIn> {
    let (language, is_there) = (language_of(asked), project.join(asked).is_file());
    let mut names = names_in(project);
    names.retain(|name| {
        name != asked
            && language.is_some()
            && language_of(name) == language
            && (!is_there || is_named_after(name, asked))
    });
    if !names.is_empty() {
        let staffs = suite.supplied_names();
        names.retain(|name| !staffs.contains(&**name));
    }
    let stand_in = |name: String| {
        let path = Some(project.join(&name)).filter(|path| !path.is_symlink())?;
        let files = [(asked.into(), Fixture::file(Content::plain(fs::read(path).ok()?)))].into();
        let recipe =
            Recipe { files, product: asked.into(), label: name.clone(), ..Recipe::default() };
        Some(StandIn { is_named_after_it: is_named_after(&name, asked), name, recipe })
    };
    let mut all: Vec<StandIn> = names.into_iter().filter_map(stand_in).collect();
    all.sort_by_key(|one| !one.is_named_after_it);
    // The work may as well be in a notebook or in a folder below, which cannot be tried.
    let is_out_of_reach = |name: &String| {
        name.contains('/') && language_of(name) == language || is_notebook(&project.join(name))
    };
    if all.first().is_some_and(|first| !first.is_named_after_it)
        && unasked(suite, project).iter().any(is_out_of_reach)
    {
        all.clear();
    }
    all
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
