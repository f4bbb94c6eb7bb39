//! Builds one project: the usual way, and then by each fallback.

use std::path::{Path, PathBuf};

use super::language::{self, Blueprint};
use super::misnamed::{Renaming, StandIn};
use super::outcome::{BuildFailure, BuildNotes, Candidate, MOST_CANDIDATES};
use super::workshop::Workshop;
use super::{WORK, blame, documents, make_rule, mending, misnamed, notebook};
use crate::exec::{BuildSite, Program, Provenance, Sandbox};
use crate::files::{Inventory, Products, is_document, names_in, required_file};
use crate::model::{Fault, Language, Method, Recipe, Suite};

/// What the builds of one project share.
#[derive(Clone, Copy)]
pub struct Builder<'a> {
    pub sandbox: &'a Sandbox<'a>,
    pub suite: &'a Suite,
    pub sources: &'a Path,
    /// From there.
    pub project: &'a Path,
}

/// The candidates of one way to build, and what its copy showed.
struct Round {
    candidates: Vec<Candidate>,
    objects: Vec<String>,
    has_guessed: bool,
    /// Whether it failed, and names a header as only Windows would find it.
    may_respell: bool,
    /// Whether it failed, and has a source under another name than the build's.
    may_rename: bool,
}

impl Round {
    fn programs(&self) -> usize {
        self.candidates.iter().filter(|one| one.program.is_ok()).count()
    }
}

fn has_program(candidates: &[Candidate]) -> bool {
    candidates.iter().any(|candidate| candidate.program.is_ok())
}

fn has_failed(candidates: &[Candidate]) -> bool {
    candidates.iter().any(|candidate| candidate.leads && candidate.program.is_err())
}

impl Builder<'_> {
    pub fn usual_way(&self) -> Vec<Candidate> {
        self.in_each_encoding(None)
    }

    /// From the first way that works or, failing that, the one that shows the student's real error.
    pub fn any_way(&self) -> Vec<Candidate> {
        let mut shown = self.usual_way();
        let usual_failure = shown[0].program.as_ref().err().cloned();
        for index in 0..self.suite.build.as_ref().map_or(0, |build| build.fallbacks.len()) {
            if !shown.iter().all(Candidate::is_own_failure) {
                break;
            }
            let mut tried = self.in_each_encoding(Some(index));
            if has_program(&tried) {
                tried.iter_mut().for_each(|one| one.said.usual_failure.clone_from(&usual_failure));
                return tried;
            }
            // Once a compiler has spoken, what a makeshift build adds would only mislead.
            let says_more = |one: &Candidate| {
                !one.is_own_failure() || one.failed_command().is_some_and(blame::is_about_the_code)
            };
            if tried.iter().any(says_more)
                && let Err(BuildFailure::Lacks { name, .. }) = &shown[0].program
            {
                let note = format!("The submission has no {name}, so it was built another way.");
                tried.iter_mut().for_each(|one| one.said.notes.insert(0, note.clone()));
                shown = tried;
            }
        }
        shown
    }

    /// A guess at an encoding may be wrong, so the sources are also built as they are.
    fn in_each_encoding(&self, fallback: Option<usize>) -> Vec<Candidate> {
        let Round { mut candidates, has_guessed, .. } = self.in_any_spelling(fallback, true);
        if has_guessed {
            let mut others = self.in_any_spelling(fallback, false).candidates;
            others.retain(|other| other.program.is_ok());
            for other in others {
                if let Some(twin) = candidates.iter().find(|twin| twin.name == other.name) {
                    candidates.push(Candidate { leads: twin.leads, ..other });
                }
            }
        }
        candidates
    }

    fn in_any_spelling(&self, fallback: Option<usize>, recodes: bool) -> Round {
        let products = if self.suite.build.is_some() { Products::Omit } else { Products::Keep };
        let (sources, project) = (self.sources.into(), self.project.into());
        let site = BuildSite { sources, project, products, recodes, respells: false };
        let first = self.with_objects_if_need_be(fallback, site.clone());
        if !first.may_respell && !first.may_rename {
            return first;
        }
        let retry = self.with_objects_if_need_be(fallback, BuildSite { respells: true, ..site });
        let lacks_a_header = |one: &Candidate| match &one.program {
            Err(BuildFailure::Command(run)) => blame::lacks_a_header(run),
            failure => matches!(failure, Err(BuildFailure::Doubtful(..))),
        };
        let is_better = first.may_rename
            || retry.programs() > first.programs()
            || first.candidates.iter().any(lacks_a_header);
        if is_better { retry } else { first }
    }

    /// Make cannot tell that a library with no prerequisites is stale, so committed objects are
    /// used only by a project that does not build without them.
    fn with_objects_if_need_be(&self, fallback: Option<usize>, site: BuildSite) -> Round {
        let first = self.attempt(fallback, site.clone());
        if first.objects.is_empty() || !has_failed(&first.candidates) {
            return first;
        }
        let retry = self.attempt(fallback, BuildSite { products: Products::Outdate, ..site });
        let mut logs = first.candidates.iter().filter_map(Candidate::failed_command);
        let has_missed_one = logs.any(|run| blame::missed_file(run, &first.objects).is_some());
        if retry.programs() > first.programs() || has_missed_one { retry } else { first }
    }

    fn attempt(&self, fallback: Option<usize>, site: BuildSite) -> Round {
        let workshop = match Workshop::set_up(self.sandbox, self.suite, site) {
            Ok(workshop) => workshop,
            Err(failure) => {
                let candidates = vec![Candidate::only(Err(failure))];
                return Round {
                    candidates,
                    objects: Vec::new(),
                    has_guessed: false,
                    may_respell: false,
                    may_rename: false,
                };
            }
        };
        let blueprints = self.blueprints(&workshop, fallback);
        let (mut candidates, last) = (Vec::new(), blueprints.len() - 1);
        for (index, mut blueprint) in blueprints.into_iter().enumerate() {
            let needs_its_own = index < last && blueprint.recipe.is_ok();
            let own = if needs_its_own { workshop.duplicate() } else { Ok(workshop.clone()) };
            let own = own.unwrap_or_else(|failure| {
                blueprint.recipe = Err(failure);
                workshop.clone()
            });
            candidates.extend(build(&own, blueprint, fallback));
        }
        let objects = [&*workshop.copied.objects, &workshop.copied.set_aside].concat();
        let may_respell = has_failed(&candidates)
            && !mending::link_other_spellings(workshop.copy.path(), true).is_empty();
        let may_rename = has_failed(&candidates)
            && !misnamed::find(self.suite, &workshop.project(), true).is_empty();
        let has_guessed = workshop.mends.has_guessed;
        Round { candidates, objects, has_guessed, may_respell, may_rename }
    }

    /// The script that was asked for leads. Without it, those named after it do, or else all.
    fn as_submitted(&self, project: &Path) -> Vec<Blueprint> {
        if let Some(asked) = notebook::asked_for(self.suite) {
            return vec![Blueprint::of_project(self.project, notebook::recipe(asked, project))];
        }
        let usual = Blueprint::of_project(self.project, submitted_file(self.suite, project));
        let asked = self.suite.binary.as_deref().unwrap_or_default();
        let others = misnamed::stand_ins(self.suite, project, asked);
        if others.is_empty() {
            return vec![usual];
        }
        let named = |name: &str| self.project.join(name).display().to_string();
        let (mut all, is_there) = (Vec::new(), project.join(asked).is_file());
        if is_there {
            all.push(Blueprint { name: named(asked), ..usual });
        }
        let has_namesakes = others[0].is_named_after_it;
        for StandIn { name, is_named_after_it, recipe } in others {
            let leads = !is_there && is_named_after_it == has_namesakes;
            let recipe =
                if all.len() < MOST_CANDIDATES { Ok(recipe) } else { Err(BuildFailure::Untried) };
            let whole = Blueprint::of_project(self.project, recipe);
            all.push(Blueprint { name: named(&name), leads, ..whole });
        }
        all
    }

    /// Never none.
    fn blueprints(&self, workshop: &Workshop, fallback: Option<usize>) -> Vec<Blueprint> {
        let whole_project = |recipe| vec![Blueprint::of_project(self.project, recipe)];
        let project = workshop.project();
        let Some(build) = &self.suite.build else {
            return self.as_submitted(&project);
        };
        if fallback.is_none()
            && let Some(name) =
                build.require.iter().find(|name| required_file(&project, name).is_none())
        {
            return whole_project(Err(absent(name, &project)));
        }
        match fallback.map_or(&build.method, |index| &build.fallbacks[index].method) {
            Method::Languages(languages) => language::blueprints(workshop, languages),
            Method::Command(command) => {
                let recipe = Recipe {
                    command: command.clone(),
                    label: command.clone(),
                    product: self.suite.binary.clone().unwrap_or_default(),
                    ..Recipe::default()
                };
                whole_project(Ok(if fallback.is_some() {
                    make_rule::recording(recipe)
                } else {
                    recipe
                }))
            }
        }
    }
}

/// One candidate, and one more for each other folder that its cases may start in.
fn build(workshop: &Workshop, mut blueprint: Blueprint, fallback: Option<usize>) -> Vec<Candidate> {
    let made = blueprint.recipe.and_then(|recipe| Ok((workshop.follow(&recipe, None)?.0, recipe)));
    if !workshop.project().join(WORK).join(language::NEEDED_ONLY).exists() {
        blueprint.parts.append(&mut blueprint.spare_parts);
    }
    blueprint
        .parts
        .extend(workshop.mends.renamed.iter().map(|it| workshop.site.project.join(&it.own)));
    let candidate = |program: Result<Program, BuildFailure>, notes| Candidate {
        name: blueprint.name.clone(),
        leads: blueprint.leads,
        said: BuildNotes {
            notes,
            left_out: Vec::new(),
            usual_failure: None,
            fallback: if program.is_ok() { fallback } else { None },
        },
        program,
        copy: Some(workshop.copy.clone()),
        parts: blueprint.parts.clone(),
    };
    let (file, recipe) = match made {
        Ok(made) => made,
        Err(failure) => return vec![candidate(Err(doubted(workshop, failure)), workshop.notes())],
    };
    let Workshop { copied, mends, site, .. } = workshop;
    let is_altered =
        [&copied.objects, &mends.recoded, &mends.respelled].iter().any(|list| !list.is_empty())
            || !mends.renamed.is_empty()
            || workshop.suite.build.is_none() && !recipe.files.is_empty();
    let origin =
        Provenance { site: site.clone(), recipe, is_fallback: fallback.is_some(), is_altered };
    let mut trials = workshop.suite.cases.iter().filter_map(|case| case.trial());
    let needs_a_folder = trials.any(|trial| trial.invocation.starts_in_project());
    let others = if needs_a_folder { &blueprint.other_folders[..] } else { &[] };
    let started_in = |folder: &PathBuf| {
        let program =
            workshop.program(&origin.recipe, file.clone(), workshop.copy.path().join(folder));
        let program =
            program.map(|program| Program { provenance: Some(origin.clone()), ..program });
        let mut notes = workshop.notes();
        let Recipe { label, product, .. } = &origin.recipe;
        let own = if label.is_empty() { product } else { label };
        if let (None, Some(asked)) = (&workshop.suite.build, &workshop.suite.binary)
            && own != asked
            && program.is_ok()
        {
            notes.push(Renaming { own: own.clone(), asked: asked.clone() }.note());
        }
        if !folder.as_os_str().is_empty() {
            notes.push(format!("The project was found in the folder {}.", folder.display()));
        }
        candidate(program, notes)
    };
    [&site.project].into_iter().chain(others).map(started_in).collect()
}

fn doubted(workshop: &Workshop, failure: BuildFailure) -> BuildFailure {
    let may_lack_a_source =
        matches!(failure, BuildFailure::Command(_) | BuildFailure::Lacks { .. });
    if may_lack_a_source
        && let Some(held) = documents::instead(workshop.suite, &workshop.project(), &failure)
    {
        return held;
    }
    let BuildFailure::Command(run) = failure else { return failure };
    match blame::doubt(&run, workshop.copy.path(), &workshop.copied) {
        Some(review) => BuildFailure::Doubtful(review, Some(run.into())),
        None => BuildFailure::Command(run),
    }
}

/// Without a build, the program is the file that the suite names, or else the only one there is.
fn submitted_file(suite: &Suite, project: &Path) -> Result<Recipe, BuildFailure> {
    let files = Inventory::of(project, &[]).files;
    let product = match (&suite.binary, &files[..]) {
        (None, _) if suite.runs_only_commands() => {
            documents::check_commands(suite, project)?;
            String::new()
        }
        (Some(name), _) if project.join(name).is_file() => {
            documents::check_blank(suite, &project.join(name), &files)?;
            name.clone()
        }
        (Some(name), [only]) if Language::of_file(name.as_ref()).is_some() && is_document(only) => {
            return Err(absent(name, project));
        }
        (_, [only]) if only.is_file() => {
            only.strip_prefix(project).unwrap_or(only).display().to_string()
        }
        (Some(name), _) => return Err(absent(name, project)),
        (None, _) => {
            let advice = "The suite does not say which file to run. Set `binary` in suite.toml.";
            return Err(Fault(advice.into()).into());
        }
    };
    Ok(Recipe { product, ..Recipe::default() })
}

fn absent(name: &str, project: &Path) -> BuildFailure {
    BuildFailure::Lacks { name: name.into(), found: names_in(project) }
}
