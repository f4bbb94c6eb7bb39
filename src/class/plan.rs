//! From the submissions and the staff folder to a class. Nothing is written until all is found sound.

use std::collections::HashMap;

use super::entry::{AS_IT_LIES, Entry, NO_WORK, Version, fingerprint};
use super::inputs::Inputs;
use super::muster::{admit_bystanders, departures, list_class, muster};
use super::people::{Enrolment, Finder, Subject};
use super::site::{Gradebook, Site};
use super::staff::{Decisions, Said, StaffFolder, Topic, bind_fixes};
use super::store::{History, HistoryLine, Manifest, Publication};
use super::versions::{self, Clocks, FreshLog, Logs};
use crate::model::CommandError;
use crate::submission::Files;

pub struct Plan {
    pub manifest: Manifest,
    pub entries: Vec<Entry>,
    pub said: Said,
    pub staff: StaffFolder,
    pub decisions: Decisions,
    pub finder: Finder,
    pub gradebook: Option<Gradebook>,
    /// For each person on the gradebook, the id of the student that they are.
    pub owners: Vec<Option<String>>,
    logs: Vec<FreshLog>,
}

impl Plan {
    pub fn new(
        inputs: &Inputs,
        mut staff: StaffFolder,
        before: &Publication,
    ) -> Result<Self, CommandError> {
        let mut manifest = inputs.manifest.clone();
        let names: Vec<&str> =
            inputs.submissions.iter().map(|it| &*it.origin.student.name).collect();
        let mut lists = staff.lists(&inputs.options, &manifest.suite.name, &names)?;

        // Who is in the class, and whose work is whose.
        let as_read = staff.register()?;
        let mut register = as_read.clone().or(inputs.register.clone()).unwrap_or_default();
        let (mut class, set_apart) = muster(inputs, &mut lists, &mut register, as_read.is_some())?;
        staff.warnings.append(&mut class.warnings);

        // What staff have decided, and so which files and commits count.
        let mut finder = Finder::new(&class, &register, &staff.given.ids, &lists.listing.word);
        let (suite, terms) = (&manifest.suite, &lists.assignment.terms);
        let graded =
            |id: &str| Some([before.get(id)?.work.clone()?, before[id].basis.work.clone()]);
        let about = (&*suite.manual_cases, suite.max_score, terms);
        let mut decisions =
            Decisions::consult(&mut staff, &inputs.options, &mut finder, about, &graded)?;
        let said = decisions.said(&staff, &finder, terms)?;
        admit_bystanders(&mut class, &mut register, &said);
        if as_read.as_ref() != Some(&register) {
            staff.put_rows(Topic::People, register.rows())?;
        }
        let Enrolment { mut entries, owners, .. } = class;
        entries.sort_by_cached_key(|entry| entry.first().id.to_lowercase());
        let clocks = Clocks {
            site: manifest.site,
            on_worksheet: if lists.listing.site == Site::Moodle {
                Some(owners.iter().take(lists.listing.people.len()).flatten().cloned().collect())
            } else {
                None
            },
            worksheet_digest: worksheet_digest(&staff),
            is_download_named: inputs.is_download_named,
        };
        staff.warnings.extend(versions::check(&said.terms, &clocks, &entries)?);
        versions::note_unknown_delays(&clocks, &said.terms, &mut entries);
        let logs =
            Logs { engine: inputs.engine, store: inputs.store, in_shards: &inputs.in_shards };
        let logs = versions::assign(&logs, &said.terms, &mut entries)?;
        place_fixes(&said, &mut entries)?;
        let places: HashMap<&String, &Entry> = entries
            .iter()
            .flat_map(|entry| entry.students.iter().map(move |it| (&it.id, entry)))
            .collect();
        let works = |subject: &Subject, earlier: Option<&str>| {
            works_of(finder.members(subject).iter().find_map(|id| places.get(id))?, earlier)
        };
        bind_fixes(&mut decisions.fixes, &mut staff, &works)?;
        let said = decisions.said(&staff, &finder, terms)?;

        staff.warnings.extend(departures(&manifest, &entries));
        list_class(&mut manifest, &entries, set_apart);
        manifest.listing = lists.listing;
        Ok(Self {
            manifest,
            entries,
            said,
            staff,
            decisions,
            finder,
            gradebook: lists.gradebook,
            owners,
            logs,
        })
    }

    /// Those that this folder is about.
    pub fn members(&self) -> Vec<&Entry> {
        self.entries
            .iter()
            .filter(|it| self.manifest.shard.is_none_or(|shard| shard.holds(it.first())))
            .collect()
    }

    /// False if the staff folder has changed since it was read. Nothing is written then.
    pub fn save(&mut self, inputs: &Inputs, history: &mut History) -> Result<bool, CommandError> {
        let (store, finder, at) = (inputs.store, &self.finder, &self.manifest.run_began);
        let log_withdrawals = |staff: &StaffFolder| {
            let mut lines = Vec::new();
            for (subject, what) in &staff.withdrawn {
                // A run that was killed may have logged it already.
                let ids = finder
                    .members(subject)
                    .into_iter()
                    .filter(|id| !history.withdrawn(id).contains(what));
                lines.extend(ids.map(|student| HistoryLine::Withdrawal {
                    student,
                    at: at.clone(),
                    withdrawn: what.clone(),
                }));
            }
            history.append(store, lines)
        };
        if !self.staff.save(log_withdrawals)? {
            return Ok(false);
        }
        store.save_manifest(&self.manifest)?;
        for origin in self.manifest.submissions.iter().chain(&self.manifest.set_apart) {
            store.save_submission(origin, self.manifest.site)?;
        }
        for (folder, branches, log) in &self.logs {
            store.save_log(folder, branches, log)?;
        }
        let fix_of = |entry: &Entry| {
            Some((
                entry.folder(),
                &entry.students.iter().find_map(|it| self.said.fixes.get(&it.id))?.digest,
            ))
        };
        let fixes: HashMap<String, &String> = self.entries.iter().filter_map(fix_of).collect();
        for (folder, from) in &inputs.in_shards {
            store.copy_work(from, folder, fixes.get(folder).map_or("", |digest| digest))?;
        }
        Ok(true)
    }
}

/// Empty for the list that an earlier grader kept.
fn worksheet_digest(staff: &StaffFolder) -> String {
    let sheet = staff.bytes(Topic::Gradebook).or(staff.bytes(Topic::Roster));
    sheet
        .filter(|_| staff.bytes(Topic::Listing).is_none())
        .map(fingerprint::of_sheet)
        .unwrap_or_default()
}

fn place_fixes(said: &Said, entries: &mut [Entry]) -> Result<(), CommandError> {
    for entry in entries {
        let mut fixes = entry.students.iter().filter_map(|student| said.fixes.get(&student.id));
        let Some(first) = fixes.next() else { continue };
        if let Some(other) = fixes.find(|other| other.folder != first.folder) {
            let [one, other] = [first, other].map(|fix| fix.folder.display());
            return Err(CommandError::Unusable(format!(
                "{one} is for the same submission as {other}; join the two"
            )));
        }
        // Work that came by other ways is all fix.
        if entry.origin.is_none() {
            entry.files = Some(Files::default());
            entry.versions = vec![Version {
                name: AS_IT_LIES.into(),
                work: Some(NO_WORK.into()),
                timing: None,
                obstacle: None,
            }];
        }
    }
    Ok(())
}

/// What a fix is for, if it is given now or an `earlier` grader noted this digest.
fn works_of(entry: &Entry, earlier: Option<&str>) -> Option<String> {
    if let Some(earlier) = earlier
        && fingerprint::of_work(&entry.files_of(entry.versions.first()?, None)?)? != earlier
    {
        return Some(earlier.into());
    }
    let works: Option<Vec<&str>> =
        entry.versions.iter().map(|version| version.work.as_deref()).collect();
    Some(works?.join(" "))
}
