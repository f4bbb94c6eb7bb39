//! What `batch` and `merge` share: from staff's sheets to a class, and from results to the files
//! that staff open and upload.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::adjustments::{self, Adjustable};
use super::enrolment::{Lists, enrol};
use super::entry::{Entry, Origin, Work};
use super::gradebook::{Filled, Gradebook};
use super::ledger::Collected;
use super::manifest::Manifest;
use super::movement::Movement;
use super::roster::Roster;
use super::teams::{self, Membership};
use super::{BatchError, Store, history, identical};
use crate::exec::Fault;
use crate::model::{Class, Status, Student, some_of};
use crate::report::{grades_csv, html};

pub const GRADES: &str = "grades.csv";
pub const CLASS_PAGE: &str = "index.html";
pub const GRADEBOOK: &str = "gradebook.csv";

/// The files that staff give. An output folder remembers each until another replaces it.
#[derive(Clone, Copy)]
pub struct SheetPaths<'a> {
    pub roster: Option<&'a Path>,
    pub teams: Option<&'a Path>,
    pub adjust: Option<&'a Path>,
    pub gradebook: Option<&'a Path>,
    /// The heading of the gradebook's column, or part of it.
    pub column: Option<&'a str>,
}

pub(super) struct Sheets<'a> {
    roster: Option<Roster>,
    teams: Option<Vec<Membership>>,
    adjust: Option<&'a Path>,
    gradebook: Option<Gradebook>,
}

impl<'a> Sheets<'a> {
    pub fn read(paths: SheetPaths<'a>, suite: &str) -> Result<Self, BatchError> {
        Ok(Self {
            roster: paths.roster.map(Roster::read).transpose()?,
            teams: paths.teams.map(teams::read).transpose()?,
            adjust: paths.adjust,
            gradebook: paths
                .gradebook
                .map(|path| Gradebook::read(path, paths.column, suite))
                .transpose()?,
        })
    }

    /// Replaces what the manifest remembers. `submissions` are the names in the download.
    pub fn update(&self, manifest: &mut Manifest, submissions: &[&str]) -> Result<(), BatchError> {
        if let Some(roster) = &self.roster {
            manifest.roster = roster.people()?;
        }
        if let Some(teams) = &self.teams {
            manifest.teams.clone_from(teams);
        }
        let from_roster = || self.roster.as_ref()?.listing(submissions);
        if let Some(listing) = self
            .gradebook
            .as_ref()
            .map(|gradebook| gradebook.listing(submissions))
            .or_else(from_roster)
        {
            manifest.listing = listing;
        }
        Ok(())
    }
}

/// A class whose every sheet has been read and found sound. Nothing has been written yet.
pub(super) struct Plan {
    pub store: Store,
    pub manifest: Manifest,
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
    gradebook: Option<Gradebook>,
    /// For each person on the gradebook, the id of the student that they are.
    owners: Vec<Option<String>>,
    bystanders: Vec<(usize, Student)>,
}

/// A class that has been graded, with its files written.
pub struct Graded {
    pub store: Store,
    pub class: Class,
    pub moved: Vec<Movement>,
    pub filled: Option<Filled>,
    pub warnings: Vec<String>,
}

impl Plan {
    /// `digest` is equal for equal work.
    pub fn new(
        store: Store,
        mut manifest: Manifest,
        mut entries: Vec<Entry>,
        sheets: &mut Sheets,
        digest: &dyn Fn(&Entry) -> String,
    ) -> Result<Self, BatchError> {
        manifest.run_began = history::now();
        sheets.update(
            &mut manifest,
            &entries.iter().map(|entry| entry.first().name.as_str()).collect::<Vec<_>>(),
        )?;
        entries.iter_mut().for_each(|entry| entry.origin = Some(entry.as_origin()));
        let lists = Lists {
            site: manifest.site,
            listing: &manifest.listing,
            teams: &manifest.teams,
            roster: &manifest.roster,
        };
        let class = enrol(entries, &lists, digest)?;
        let gradebook = sheets.gradebook.take();
        Ok(Self {
            store,
            manifest,
            entries: class.entries,
            warnings: class.warnings,
            gradebook,
            owners: class.owners,
            bystanders: class.bystanders,
        })
    }

    /// Reads the adjustments and completes the manifest, once the class is known.
    pub fn adjust(&mut self, sheets: &Sheets) -> Result<(), BatchError> {
        let students = || self.entries.iter().flat_map(|entry| &entry.students);
        let with_work = self.entries.iter().filter(|entry| !matches!(entry.work, Work::Nothing));
        let people = Adjustable {
            class: students().collect(),
            bystanders: self.bystanders.iter().map(|(_, person)| person).collect(),
            handed_in: with_work
                .flat_map(|entry| &entry.students)
                .map(|student| &student.id)
                .collect(),
            max_score: self.manifest.max_score,
        };
        match sheets.adjust {
            Some(path) => {
                self.manifest.adjustments = adjustments::read(path, &people, &mut self.warnings)?
            }
            None => {
                self.warnings.extend(changed_teams(&self.manifest, &people.class));
                follow_new_ids(&mut self.manifest, &people.class);
            }
        }
        for (index, person) in std::mem::take(&mut self.bystanders) {
            if self.manifest.adjustments_of(&person.id).iter().any(|one| one.sets_score) {
                self.owners[index] = Some(person.id.clone());
                self.entries.push(Entry::new(person, Work::Nothing));
            }
        }
        self.entries.sort_by_cached_key(|entry| entry.first().id.to_lowercase());
        self.list_students();
        Ok(())
    }

    fn list_students(&mut self) {
        let Self { manifest, entries, warnings, .. } = self;
        let each = || {
            entries
                .iter()
                .flat_map(|entry| entry.students.iter().map(move |student| (entry, student)))
        };
        manifest.students = each().map(|(_, student)| student.clone()).collect();
        manifest.students.sort_by_cached_key(|student| student.id.to_lowercase());
        manifest.missing = each()
            .filter(|(entry, _)| matches!(entry.work, Work::Nothing))
            .map(|(_, student)| student.id.clone())
            .collect();
        let origin = |entry: &Entry| Origin {
            holder: entry.first().id.clone(),
            ..entry.origin.clone().unwrap_or_else(|| entry.as_origin())
        };
        manifest.submissions = entries
            .iter()
            .filter(|entry| !matches!(entry.work, Work::Nothing))
            .map(origin)
            .collect();
        manifest.doubts = each()
            .filter_map(|(entry, student)| Some((student.id.clone(), entry.doubt.clone()?)))
            .collect();
        let ids: HashSet<&String> = manifest.students.iter().map(|student| &student.id).collect();
        let strays = manifest.adjustments.keys().filter(|id| !ids.contains(id));
        warnings.extend(strays.map(|id| {
            format!("the stored adjustment for {id} fits nobody in this class; give --adjust again")
        }));
    }

    pub fn publish(self, collected: Collected) -> Result<Graded, BatchError> {
        let Self { store, mut manifest, gradebook, owners, entries, .. } = self;
        let (mut class, moved) = collected.summary.finish(&mut manifest, &store)?;
        identical::remark_on_copies(&mut class, &entries, &collected.contents);
        let grades = grades_csv::render(&class)
            .map_err(|error| Fault(format!("The grader could not write {GRADES}: {error}.")))?;
        store.write(GRADES, &grades)?;
        store.write(CLASS_PAGE, html::overview::render(&class).as_bytes())?;
        let mut filled = gradebook
            .map(|gradebook| gradebook.fill(&class, &manifest.listing, &owners))
            .transpose()?;
        let warnings = match &mut filled {
            Some(filled) => store
                .write(GRADEBOOK, &filled.bytes)
                .map(|()| std::mem::take(&mut filled.warnings))?,
            None if store.folder.join(GRADEBOOK).exists() => vec![format!(
                "{GRADEBOOK} is from an earlier run; give --gradebook again to bring it up to date"
            )],
            None => Vec::new(),
        };
        manifest.finished = class
            .rows
            .iter()
            .all(|row| !matches!(row.status, Status::Outdated | Status::NotGraded));
        store.save_manifest(&manifest)?;
        Ok(Graded { store, class, moved, filled, warnings })
    }
}

/// A row for a team is stored for those who were its members then. `manifest` has the earlier class.
fn changed_teams(manifest: &Manifest, class: &[&Student]) -> Option<String> {
    let earlier: BTreeMap<&String, &Option<String>> =
        manifest.students.iter().map(|student| (&student.id, &student.team)).collect();
    let adjusted: HashSet<&String> =
        manifest.adjustments.keys().filter_map(|id| earlier.get(id)?.as_ref()).collect();
    let has_moved = |student: &&&Student| {
        let before = earlier.get(&student.id).copied().unwrap_or(&None);
        *before != student.team
            && before.iter().chain(&student.team).any(|team| adjusted.contains(team))
    };
    let moved: Vec<String> =
        class.iter().filter(has_moved).map(|student| student.id.clone()).collect();
    (!moved.is_empty()).then(|| format!("these joined or left a team that has an adjustment, which did not follow them: {}; give --adjust again", some_of(moved.into_iter(), 10)))
}

/// What was stored for a team, or under a longer id, goes to whoever had that id.
fn follow_new_ids(manifest: &mut Manifest, class: &[&Student]) {
    let inherited: BTreeMap<_, _> = class
        .iter()
        .filter_map(|student| {
            Some((
                student.id.clone(),
                manifest.adjustments.get(student.former_id.as_ref()?)?.clone(),
            ))
        })
        .collect();
    for former in class.iter().filter_map(|student| student.former_id.as_ref()) {
        manifest.adjustments.remove(former);
    }
    for (id, adjustments) in inherited {
        manifest.adjustments.entry(id).or_default().extend(adjustments);
    }
}
