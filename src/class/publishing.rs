//! From every student's result to the files that staff open and upload.

use std::collections::{BTreeMap, HashMap};

use super::entry::Entry;
use super::identical;
use super::ledger::Entered;
use super::people::Subject;
use super::plan::Plan;
use super::shelf::Unexplained;
use super::staff::{Topic, renew_own_sheet};
use super::store::{History, HistoryLine, Manifest, Movement, Publication, Store};
use super::summary;
use crate::model::{Class, CommandError, Fault, Status};
use crate::report::{grades_csv, html};

pub const GRADES: &str = "grades.csv";
pub const CLASS_PAGE: &str = "index.html";
pub const GRADEBOOK: &str = "gradebook.csv";

/// A class that has been graded, with its files written.
pub struct Graded {
    pub class: Class,
    pub moved: Vec<Movement>,
    /// How many scores went into the gradebook, their heading, and when that sheet was given.
    pub filled: Option<(usize, String, String)>,
    /// The deadline and the late rule in force.
    pub terms: Option<String>,
    /// Whether the suite has cases to mark by hand.
    pub has_marks_sheet: bool,
    /// A line for each of its rows that was left without a score, or whose mark was replaced.
    pub about_the_gradebook: Vec<String>,
    pub warnings: Vec<String>,
    pub unexplained: Vec<Unexplained>,
    pub(super) manifest: Manifest,
    publication: Publication,
}

impl Graded {
    /// Once staff have been told what moved. Until then, the next run tells them again.
    pub fn settle(&self, store: &Store) -> Result<(), CommandError> {
        store.save_publication(&self.publication)?;
        Ok(store.save_manifest(&self.manifest)?)
    }
}

/// `entered` is by student id. `None` if the staff folder has changed meanwhile.
pub fn publish(
    mut plan: Plan,
    store: &Store,
    (history, before): (&mut History, &Publication),
    entered: BTreeMap<String, Entered>,
    renews_own_sheet: bool,
) -> Result<Option<Graded>, CommandError> {
    let (finder, cases) = (&plan.finder, &plan.manifest.suite.manual_cases);
    let work_of = |subject: &Subject| {
        finder.members(subject).iter().find_map(|id| entered.get(id)?.published.work.clone())
    };
    plan.decisions.bind(&mut plan.staff, &work_of)?;
    if renews_own_sheet {
        let is_member = |entry: &&Entry| entered.contains_key(&entry.first().id);
        let members = Vec::from_iter(plan.entries.iter().filter(is_member));
        let marks = plan.decisions.of(Topic::Marks);
        renew_own_sheet(marks, &mut plan.staff, (finder, cases), &members, &work_of)?;
    }
    if !cases.is_empty() {
        plan.staff.prepare_for_git()?;
    }
    if !plan.staff.save(|_| Ok(()))? {
        return Ok(None);
    }

    let (mut briefs, mut lines, mut moved, mut contents) =
        (Vec::new(), Vec::new(), Vec::new(), HashMap::new());
    let mut publication = before.clone();
    let mut in_turn = Vec::from_iter(entered);
    in_turn.sort_by_cached_key(|(id, _)| id.to_lowercase());
    let mut unexplained = BTreeMap::new();
    for (id, one) in in_turn {
        if let Some(work) = one.unexplained {
            let key = (work.folder.clone(), work.version.clone());
            unexplained.entry(key).or_insert(work).students.push(id.clone());
        }
        briefs.push(one.brief);
        moved.extend(one.movement);
        lines.extend(one.line.map(|mark| HistoryLine::Mark { student: id.clone(), mark }));
        contents.extend(one.contents.map(|digest| (id.clone(), digest)));
        publication.insert(id, one.published);
    }
    let Plan { mut manifest, entries, said, mut staff, gradebook, owners, .. } = plan;
    staff.release();
    manifest.staff_digest = staff.digest();
    let mut class = summary::class_of(briefs, &manifest, store)?;
    identical::remark_on(&mut class.rows, &identical::copies(&entries, &contents));
    history.append(store, lines)?;

    let (mut about_the_gradebook, mut filled) = (Vec::new(), None);
    let old_gradebook = store.folder.join(GRADEBOOK);
    if let Some(gradebook) = gradebook {
        let sheet = gradebook.fill(&class, &manifest.listing, &owners)?;
        store.write(GRADEBOOK, &sheet.bytes)?;
        about_the_gradebook = sheet.warnings;
        filled = Some((sheet.count, sheet.heading, staff.given.gradebook.unwrap_or_default().0));
    } else if old_gradebook.exists()
        && (publication.len() > before.len()
            || !moved.is_empty()
            || !manifest.has_current_gradebook)
    {
        store.put_aside(
            &old_gradebook,
            "old",
            "needs --gradebook once more to be brought up to date",
        )?;
    }
    manifest.has_current_gradebook = old_gradebook.exists();
    store.save_staff_pages(&class)?;
    let unwritable = |error| Fault(format!("The grader could not write {GRADES}: {error}."));
    store.write(GRADES, &grades_csv::render(&class).map_err(unwritable)?)?;
    store.write(CLASS_PAGE, html::overview::render(&class).as_bytes())?;
    let is_behind = |status| matches!(status, Status::Outdated | Status::NotGraded);
    manifest.finished = !class.rows.iter().any(|row| is_behind(row.status));
    let (terms, has_marks_sheet) = (said.terms.summary(), !manifest.suite.manual_cases.is_empty());
    Ok(Some(Graded {
        class,
        moved,
        filled,
        terms,
        has_marks_sheet,
        about_the_gradebook,
        warnings: std::mem::take(&mut store.warnings.lock()),
        unexplained: unexplained.into_values().collect(),
        manifest,
        publication,
    }))
}
