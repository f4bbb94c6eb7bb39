//! What `batch` and `merge` share: from staff's sheets to a class, and from results to the files
//! that staff open and upload.

use std::collections::HashSet;

use super::entry::{Entry, Handover, Work};
use super::identical;
use super::ledger::Collected;
use super::people::{Lists, enrol};
use super::site::{Filled, Gradebook, Site};
use super::staff::{
    Clocks, Decisions, ListSheets, MARKS, Said, Turnout, marks_sheet, strays, versions,
};
use super::store::{Manifest, Movement, Store, history};
use crate::model::{Class, CommandError, Fault, Status, Student};
use crate::report::{grades_csv, html};
use crate::sys::Engine;

pub const GRADES: &str = "grades.csv";
pub const CLASS_PAGE: &str = "index.html";
pub const GRADEBOOK: &str = "gradebook.csv";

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
    has_new_marks: bool,
}

/// A class that has been graded, with its files written.
pub struct Graded {
    pub store: Store,
    pub class: Class,
    pub moved: Vec<Movement>,
    pub filled: Option<Filled>,
    /// The deadline and the late rule in force.
    pub terms: Option<String>,
    /// Whether the suite has cases to mark by hand.
    pub has_marks_sheet: bool,
    pub warnings: Vec<String>,
}

impl Plan {
    /// `digest` is equal for equal work.
    pub fn new(
        store: Store,
        mut manifest: Manifest,
        mut entries: Vec<Entry>,
        sheets: &mut ListSheets,
        digest: &dyn Fn(&Entry) -> String,
    ) -> Result<Self, CommandError> {
        manifest.run_began = history::now();
        sheets.update(
            &mut manifest.said,
            &entries.iter().map(|entry| entry.first().name.as_str()).collect::<Vec<_>>(),
        )?;
        entries.iter_mut().for_each(|entry| entry.origin = Some(entry.as_origin()));
        let lists = Lists {
            site: manifest.site,
            listing: &manifest.said.listing,
            teams: &manifest.said.teams,
            roster: &manifest.said.roster,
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
            has_new_marks: false,
        })
    }

    /// Reads staff's decisions and completes the manifest, once the class is known.
    pub fn decide(&mut self, decisions: Decisions) -> Result<(), CommandError> {
        let Manifest { said, students, missing, max_score, .. } = &mut self.manifest;
        let turnout = Turnout {
            entries: &self.entries,
            bystanders: self.bystanders.iter().map(|(_, person)| person).collect(),
            owners: &self.owners,
            earlier: students,
            earlier_missing: missing,
        };
        self.warnings.extend(decisions.update(said, &turnout, *max_score)?);
        self.has_new_marks = decisions.marks.is_some();
        for (index, person) in std::mem::take(&mut self.bystanders) {
            if self.manifest.said.adjustments_of(&person.id).iter().any(|one| one.sets_score) {
                self.owners[index] = Some(person.id.clone());
                self.entries.push(Entry::new(person, Work::Nothing));
            }
        }
        self.entries.sort_by_cached_key(|entry| entry.first().id.to_lowercase());
        if self.manifest.said.terms.rule.is_some() {
            versions::mark_unknown_delays(&clocks(&self.manifest, &self.owners), &mut self.entries);
        }
        self.list_students();
        Ok(())
    }

    /// Finds the commits to grade, where the submissions are repositories.
    pub fn pick_versions(&mut self, engine: &Engine) -> Result<(), CommandError> {
        let (terms, clocks) = (&self.manifest.said.terms, clocks(&self.manifest, &self.owners));
        self.warnings.extend(versions::check(terms, &clocks, &self.entries)?);
        self.warnings.extend(versions::assign(engine, terms, &clocks, &mut self.entries)?);
        Ok(())
    }

    fn list_students(&mut self) {
        let manifest = &mut self.manifest;
        (manifest.students, manifest.submissions) = (Vec::new(), Vec::new());
        (manifest.missing, manifest.doubts) = Default::default();
        for entry in &self.entries {
            for student in &entry.students {
                manifest.students.push(student.clone());
                if !entry.has_work() {
                    manifest.missing.insert(student.id.clone());
                }
                manifest.doubts.extend(entry.doubt.clone().map(|it| (student.id.clone(), it)));
            }
            if entry.has_work() {
                let origin = entry.origin.clone().unwrap_or_else(|| entry.as_origin());
                manifest.submissions.push(Handover { holder: entry.first().id.clone(), ..origin });
            }
        }
        manifest.students.sort_by_cached_key(|student| student.id.to_lowercase());
        self.warnings.extend(strays(&manifest.said, &manifest.students));
    }

    pub fn publish(mut self, collected: Collected) -> Result<Graded, CommandError> {
        let (mut class, moved) = collected.summary.finish(&mut self.manifest, &self.store)?;
        identical::remark_on_copies(&mut class, &self.entries, &collected.contents);
        for row in &mut class.rows {
            if let Some(remark) = collected.penalties.get(&row.student.id) {
                row.remark = format!("{} {remark}", row.remark).trim_start().into();
            }
        }
        self.store.save_staff_pages(&class)?;
        self.store.write(GRADES, &grades_csv::render(&class).map_err(unwritable(GRADES))?)?;
        self.store.write(CLASS_PAGE, html::overview::render(&class).as_bytes())?;

        let marks = &mut self.manifest.said.marks;
        let mut warnings = Vec::from_iter(marks_sheet::check_work(
            marks,
            &collected.handed_in,
            self.has_new_marks,
        ));
        warnings.extend(self.write_marks_sheet()?);
        let Self { store, mut manifest, gradebook, owners, .. } = self;
        let mut filled = None;
        if let Some(gradebook) = gradebook {
            let filled = filled.insert(gradebook.fill(&class, &manifest.said.listing, &owners)?);
            store.write(GRADEBOOK, &filled.bytes)?;
            warnings.append(&mut filled.warnings);
        } else if store.folder.join(GRADEBOOK).exists() {
            warnings.push(format!(
                "{GRADEBOOK} is from an earlier run; give --gradebook again to bring it up to date"
            ));
        }
        manifest.has_current_gradebook = filled.is_some();
        let is_behind = |status| matches!(status, Status::Outdated | Status::NotGraded);
        manifest.finished = !class.rows.iter().any(|row| is_behind(row.status));
        store.save_manifest(&manifest)?;
        let (terms, has_marks_sheet) =
            (manifest.said.terms.summary(), !manifest.said.manual_cases.is_empty());
        Ok(Graded { store, class, moved, filled, terms, has_marks_sheet, warnings })
    }

    /// Returns a warning if it has edits that staff have not given back.
    fn write_marks_sheet(&mut self) -> Result<Option<String>, Fault> {
        let Manifest {
            said: Said { manual_cases, marks, marks_sheet: digests, .. }, shard, ..
        } = &mut self.manifest;
        if manual_cases.is_empty() {
            return Ok(None);
        }
        let is_listed =
            |entry: &&Entry| entry.has_work() && shard.is_none_or(|it| it.holds(entry.first()));
        let sheet = marks_sheet::render(manual_cases, marks, self.entries.iter().filter(is_listed));
        digests.write(&self.store.folder, &sheet.map_err(unwritable(MARKS))?)
    }
}

fn unwritable(name: &str) -> impl FnOnce(csv::Error) -> Fault {
    move |error| Fault(format!("The grader could not write {name}: {error}."))
}

fn clocks<'a>(manifest: &Manifest, owners: &'a [Option<String>]) -> Clocks<'a> {
    let listed = || owners.iter().take(manifest.said.listing.people.len()).flatten();
    let on_worksheet: Option<HashSet<&String>> =
        if manifest.said.listing.site == Site::Moodle { Some(listed().collect()) } else { None };
    Clocks { site: manifest.site, on_worksheet }
}
