//! From the submissions and the staff folder to a class. Nothing is written until all is found sound.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::entry::{AS_IT_LIES, Arrival, Entry, Handover, Version, fingerprint};
use super::people::{Enrolment, Finder, Lists, Person, Register, Subject, enrol, recognise};
use super::site::{Gradebook, Site};
use super::staff::{ClassLists, Decisions, Options, Said, StaffFolder, Topic};
use super::store::{History, LogLine, Manifest, Publication, Published, Store};
use super::versions::{self, Clocks, FreshLog, Logs};
use crate::model::visible::counted;
use crate::model::{CommandError, MarkChange, Student, some_of};
use crate::submission::Files;
use crate::sys::Engine;

/// What a run is given.
pub struct Inputs<'a> {
    pub store: &'a Store,
    /// As the user wrote it.
    pub out: &'a std::path::Path,
    /// With the suite and the site, and the class as it was.
    pub manifest: Manifest,
    /// Every submission, whether it is new or stored.
    pub submissions: Vec<Arrival>,
    pub is_download_named: bool,
    pub options: Vec<Options>,
    /// The shards' own, for a folder that has none yet.
    pub register: Option<Register>,
    /// By a submission's folder, where a shard has its results.
    pub in_shards: HashMap<String, PathBuf>,
    pub pasts: Vec<Past>,
    pub engine: Option<&'a Engine>,
}

/// A student's id, and the marks that they have had in a shard.
pub type Past = (String, Vec<MarkChange>, Published);

impl Inputs<'_> {
    /// A sentence on the stored work that no download has now.
    pub fn absent(&self) -> Option<String> {
        let left: HashSet<&String> = self.manifest.set_apart.iter().map(|it| &it.folder).collect();
        let absent = self.submissions.iter().filter(|it| it.files.is_none()).map(|it| &it.origin);
        let absent = absent.filter(|it| !it.is_withdrawn && !left.contains(&it.folder));
        let ids: Vec<String> =
            absent.map(|it| it.person.clone().unwrap_or(it.student.id.clone())).collect();
        let lack = if self.is_download_named {
            "This download lacks"
        } else {
            "The download is gone or has changed for"
        };
        match ids.len() {
            0 => None,
            count => Some(format!(
                "{lack} {}, whose stored results were rescored: {}.",
                counted(count, "submission"),
                some_of(ids.into_iter(), 6)
            )),
        }
    }
}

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
    pub fn new(inputs: &Inputs, before: &Publication) -> Result<Self, CommandError> {
        let (mut staff, mut manifest) = (StaffFolder::read(inputs.out)?, inputs.manifest.clone());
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
        let graded = |id: &str| before.get(id)?.work.clone();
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
        decisions.bind_fixes(&mut staff, &works)?;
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
                lines.extend(ids.map(|student| LogLine::Withdrawal {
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

/// The class, and the submissions of those who have left it.
fn muster(
    inputs: &Inputs,
    ClassLists { roster, listing, teams, .. }: &mut ClassLists,
    register: &mut Register,
    has_register: bool,
) -> Result<(Enrolment, Vec<Handover>), CommandError> {
    let rows: HashSet<&String> = register.people.iter().map(|person| &person.id).collect();
    let is_gone = |origin: &Handover| {
        let has_lost_its_rows =
            !origin.shared_by.is_empty() && !origin.shared_by.iter().any(|id| rows.contains(id));
        origin.is_withdrawn || has_register && has_lost_its_rows
    };
    let (gone, present): (Vec<&Arrival>, Vec<&Arrival>) =
        inputs.submissions.iter().partition(|it| is_gone(&it.origin));
    let mut set_apart: Vec<Handover> =
        gone.into_iter().map(|arrival| arrival.origin.clone()).collect();
    register.remind_roster(roster);
    register.remind_listing(listing);
    let lists = Lists { site: inputs.manifest.site, listing, teams, roster };
    let entries =
        present.into_iter().map(|it| Entry::of_handover(it.origin.clone(), it.files.clone()));
    let mut class = enrol(entries.collect(), &lists)?;

    let is_stranger = |student: &Student| class.strangers.contains(&student.id);
    let has_left = |entry: &mut Entry| {
        entry.students.iter().all(is_stranger)
            && entry.origin.as_ref().is_some_and(|it| !it.is_in_last_download)
    };
    let leavers: Vec<Entry> = class.entries.extract_if(.., has_left).collect();
    let ids: HashSet<&String> =
        leavers.iter().flat_map(|it| &it.students).map(|it| &it.id).collect();
    for owner in &mut class.owners {
        owner.take_if(|id| ids.contains(&*id));
    }
    set_apart.extend(leavers.iter().filter_map(|entry| entry.origin.clone()));
    for student in
        class.entries.iter().flat_map(|entry| &entry.students).filter(|it| is_stranger(it))
    {
        class
            .warnings
            .push(format!("{} handed something in, but is not on the roster", student.name));
    }
    // One whom the sheets list again, or who was only thought to be the owner, is still themselves.
    let stand_ins = set_apart.iter().filter(|it| {
        it.doubt.is_some() || it.person.as_ref().is_some_and(|id| !it.shared_by.contains(id))
    });
    recognise(
        &mut class,
        &lists,
        register,
        &stand_ins.filter_map(|it| it.person.clone()).collect(),
    );
    Ok((class, set_apart))
}

/// Someone on the gradebook alone joins the class once staff give them a score or a fix.
fn admit_bystanders(class: &mut Enrolment, register: &mut Register, said: &Said) {
    for (index, student) in std::mem::take(&mut class.bystanders) {
        let has_score = said.adjustments_of(&student.id).iter().any(|one| one.sets_score);
        if has_score || said.fixes.contains_key(&student.id) {
            if register.people.iter().all(|person| person.id != student.id) {
                register.people.push(Person::of(&student));
            }
            class.owners[index] = Some(student.id.clone());
            class.entries.push(Entry::without_work(vec![student]));
        }
    }
    register.people.sort_by_cached_key(|person| person.id.to_lowercase());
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
                work: Some("none".into()),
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

/// A line for each student who was in the class, and is not now.
fn departures(earlier: &Manifest, entries: &[Entry]) -> Vec<String> {
    let stand_ins = entries.iter().filter_map(|entry| entry.origin.as_ref()?.person.as_ref());
    let present: HashSet<&String> =
        entries.iter().flat_map(|it| &it.students).map(|it| &it.id).chain(stand_ins).collect();
    let gone = earlier
        .students
        .iter()
        .filter(|it| !present.contains(&it.id) && !earlier.missing.contains(&it.id));
    gone.map(|Student { name, id, .. }| {
        format!("{name} is no longer in the class, and leaves grades.csv; students/{id} stays")
    })
    .collect()
}

fn list_class(manifest: &mut Manifest, entries: &[Entry], set_apart: Vec<Handover>) {
    (manifest.students, manifest.missing, manifest.doubts) = Default::default();
    for entry in entries {
        for student in &entry.students {
            manifest.students.push(student.clone());
            if !entry.has_work() {
                manifest.missing.insert(student.id.clone());
            }
            manifest.doubts.extend(entry.doubt.clone().map(|it| (student.id.clone(), it)));
        }
    }
    manifest.students.sort_by_cached_key(|student| student.id.to_lowercase());
    manifest.submissions = entries.iter().filter_map(|entry| entry.origin.clone()).collect();
    (manifest.set_apart, manifest.finished) = (set_apart, false);
    let here = entries
        .iter()
        .filter(|it| it.has_work() && manifest.shard.is_some_and(|shard| shard.holds(it.first())));
    manifest.graded_here = here.map(Entry::folder).collect();
    manifest.download_fingerprint =
        manifest.shard.and(Some(fingerprint::of_download(manifest.submissions.iter())));
}
