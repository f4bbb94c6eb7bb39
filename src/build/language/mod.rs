//! Works out how to build and start sources that come with no build of their own.
//!
//! Each language asks its own tools where a program could start, and what that needs. `start`
//! then says which of those starts come first.

mod c;
mod java;
mod linking;
mod rust;
mod scripts;
mod start;
mod survey;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use self::start::home_of;
use self::start::{EntryPoint, Variant};
use self::survey::Survey;
use super::outcome::{BuildFailure, MOST_CANDIDATES};
use super::workshop::Workshop;
use crate::files::names_in;
use crate::model::{Language, Recipe, is_header};

/// A program that a project could be. Its paths are from the top of the submission.
pub struct Blueprint {
    pub name: String,
    pub leads: bool,
    pub recipe: Result<Recipe, BuildFailure>,
    /// The sources, or the folder that has them.
    pub parts: BTreeSet<PathBuf>,
    /// Those that it does not need, and goes without if the build leaves `NEEDED_ONLY` behind.
    pub spare_parts: BTreeSet<PathBuf>,
    /// Where else its student may run it, with its data at hand.
    pub other_folders: Vec<PathBuf>,
}

/// A file in the build's own folder.
pub const NEEDED_ONLY: &str = "needed-only";

impl Blueprint {
    pub fn of_project(folder: &Path, recipe: Result<Recipe, BuildFailure>) -> Self {
        let (name, parts) = (Self::name_of(folder), [folder.into()].into());
        Self { name, leads: true, recipe, parts, spare_parts: [].into(), other_folders: vec![] }
    }

    pub fn name_of(project: &Path) -> String {
        if project.as_os_str().is_empty() {
            "the top folder".into()
        } else {
            format!("the folder {}", project.display())
        }
    }
}

/// Never none, and those that lead come first.
pub fn blueprints(workshop: &Workshop, allowed: &[Language]) -> Vec<Blueprint> {
    let survey = Survey::new(workshop, allowed);
    let starts = start::contenders(all_starts(&survey), &survey);
    let project = &workshop.site.project;
    if starts.is_empty() {
        let names: Vec<String> = allowed.iter().map(Language::to_string).collect();
        let name = format!("sources in {}", names.join(" or "));
        let found = names_in(&workshop.project());
        return vec![Blueprint::of_project(project, Err(BuildFailure::Lacks { name, found }))];
    }
    let mut blueprints = Vec::new();
    let mut staffs = Vec::new();
    let leads = start::leaders(&starts);
    for (start, leads) in starts.into_iter().zip(leads) {
        let list = if survey.is_staffs(&start.path) { &mut staffs } else { &mut blueprints };
        list.extend(blueprints_of(start, leads, &survey));
    }
    blueprints.sort_by_key(|blueprint| !blueprint.leads);
    // Nothing shows whether staff's `main` is for the build or for a case's command, so the better counts.
    for mut blueprint in staffs {
        if let Some(first) = blueprints.first_mut() {
            first.leads = true;
            (blueprint.name, blueprint.leads) = (first.name.clone(), true);
        }
        blueprints.insert(0, blueprint);
    }
    if workshop.suite.binary.is_none() && workshop.suite.runs_only_commands() {
        // No case can start the program, so a choice among those that lead changes nothing.
        blueprints.truncate(1);
    }
    for blueprint in blueprints.iter_mut().skip(MOST_CANDIDATES) {
        blueprint.recipe = Err(BuildFailure::Untried);
    }
    blueprints
}

fn all_starts(survey: &Survey) -> Vec<EntryPoint> {
    use Language::{C, Cpp, Java, JavaScript, Python, Rust, Shell};
    type Finder = fn(&Survey, &[&str]) -> Result<Vec<EntryPoint>, BuildFailure>;
    let finders: [(&[Language], Finder); 6] = [
        (&[C, Cpp], c::starts),
        (&[Java], java::starts),
        (&[Rust], rust::starts),
        (&[Python], scripts::python_starts),
        (&[JavaScript], scripts::node_starts),
        (&[Shell], scripts::shell_starts),
    ];
    let mut starts = Vec::new();
    for (languages, find) in finders {
        let sources = survey.sources_in(languages);
        if !sources.is_empty() {
            let failed = |failure| {
                vec![EntryPoint::new(sources[0], vec![Variant::new(&sources, Err(failure))])]
            };
            starts.extend(find(survey, &sources).unwrap_or_else(failed));
        }
    }
    starts
}

fn blueprints_of(start: EntryPoint, leads: bool, survey: &Survey) -> Vec<Blueprint> {
    /// Of those around a start.
    const MOST_FOLDERS: usize = 4;
    let project = &survey.workshop.site.project;
    let from_top = |path: &dyn AsRef<Path>| match path_clean::clean(project.join(path)) {
        top if top == Path::new(".") => PathBuf::new(),
        path => path,
    };
    let shown = |path: &String| from_top(path).display().to_string();
    let around = start.folder().ancestors().take(MOST_FOLDERS).chain([&*start.home]);
    let has_data = |folder: &&Path| {
        let mut inside = survey.files.iter().filter(|path| Path::new(path).starts_with(folder));
        let mut set_aside = survey.workshop.copied.set_aside.iter();
        inside.any(|path| Language::of_file(path.as_ref()).is_none() && !is_header(path))
            || set_aside.any(|path| Path::new(path).starts_with(from_top(folder)))
    };
    let folders = around.filter(has_data).chain([start.folder()]);
    let folders: BTreeSet<PathBuf> = folders.map(|it| from_top(&it)).collect();
    let folders: Vec<PathBuf> = folders.into_iter().filter(|folder| folder != project).collect();
    let name = shown(&start.path) + &start.detail;
    let blueprint = |variant: Variant| {
        let choices: Vec<String> = variant.choices.iter().map(shown).collect();
        Blueprint {
            name: if choices.is_empty() {
                name.clone()
            } else {
                format!("{name} with {}", choices.join(" and "))
            },
            leads: leads && variant.is_preferred,
            recipe: variant.recipe,
            parts: variant.sources.iter().map(|path| from_top(path)).collect(),
            spare_parts: variant.spares.iter().map(|path| from_top(path)).collect(),
            other_folders: folders.clone(),
        }
    };
    start.variants.into_iter().map(blueprint).collect()
}
