//! What `batch` and `merge` both do: read the staff folder, bring each result up to date, publish.

use std::collections::{BTreeMap, HashSet};

use rayon::ThreadPool;

use super::class_suite::ClassSuite;
use super::conclusion::Assessor;
use super::draft::Template;
use super::entry::Entry;
use super::grading::Batch;
use super::inputs::{Inputs, Past};
use super::ledger::{Entered, HISTORY, Ledger};
use super::plan::Plan;
use super::publishing::{Graded, publish};
use super::selection::Selection;
use super::shelf::Shelf;
use super::staff::StaffFolder;
use super::store::{Basis, History, HistoryLine, Publication, Published, Store, now, record_of};
use super::summary::shared_failure;
use crate::model::{CommandError, MarkChange, Report};

pub struct Workflow<'a> {
    pub inputs: Inputs<'a>,
    /// `None` where there is no suite, and results are only rescored.
    pub setting: Option<&'a ClassSuite<'a>>,
    /// Patterns for the students to grade; none for all.
    pub students: &'a [String],
    pub regrade: bool,
    pub keep: bool,
    /// Where builds wait for `explain_class`. `None` if that will not be called.
    pub shelf: Option<&'a Shelf>,
    /// False while staff mark in the browser, as someone may have that sheet open.
    pub renews_marks_sheet: bool,
}

/// After so many passes that staff's changes have overtaken, markers wait for the next one.
const MOST_OVERTAKEN: usize = 2;

/// What happens while a class is graded.
pub enum News<'a> {
    Warning(&'a str),
    /// With the number of students, and the ids of those whom `--student` named.
    Starting(usize, Vec<String>),
    /// A student is done. With their id, if anything had to run for them.
    Entered(Option<&'a str>),
}

impl<'a> Workflow<'a> {
    /// One that runs nothing.
    pub fn rescoring(inputs: Inputs<'a>) -> Self {
        let (students, regrade, keep, shelf) = Default::default();
        Self { inputs, setting: None, students, regrade, keep, shelf, renews_marks_sheet: true }
    }

    /// Staff may change their folder while a class is graded. It is then read again, and what has
    /// run need not run twice.
    pub fn run(
        mut self,
        pool: &ThreadPool,
        tell: &mut dyn FnMut(News),
    ) -> Result<Graded, CommandError> {
        let store = self.inputs.store;
        self.inputs.manifest.run_began = now();
        let (mut before, mut history) = (store.publication()?, History::read(store)?);
        restore_history(store, &mut history, &before)?;
        let logged = unpublished(store, &history, &before)?;
        let (mut told, mut passes) = (HashSet::new(), 0);
        loop {
            let read = if passes < MOST_OVERTAKEN { StaffFolder::read } else { StaffFolder::hold };
            let staff = read(self.inputs.out)?;
            if passes > 0 {
                // A marker may have withdrawn something.
                history = History::read(store)?;
            }
            passes += 1;
            let mut plan = pool.install(|| Plan::new(&self.inputs, staff, &before))?;
            let selection = Selection::new(self.students, &plan.manifest.students)?;
            if !plan.save(&self.inputs, &mut history)? {
                continue;
            }
            adopt(store, std::mem::take(&mut self.inputs.pasts), &mut history, &mut before)?;
            for warning in plan.staff.warnings.drain(..).filter(|it| told.insert(it.clone())) {
                tell(News::Warning(&warning));
            }
            let students = || plan.members().into_iter().flat_map(|entry| &entry.students);
            let named = students().filter(|it| selection.names(it)).map(|it| it.id.clone());
            tell(News::Starting(students().count(), named.collect()));
            let entered =
                self.grade(&mut plan, (&history, &before, &logged), &selection, pool, tell)?;
            let past = (&mut history, &before);
            if let Some(graded) = publish(plan, store, past, entered, self.renews_marks_sheet)? {
                return Ok(graded);
            }
            self.regrade = false;
        }
    }

    /// By student id.
    fn grade(
        &self,
        plan: &mut Plan,
        (history, before, logged): (&History, &Publication, &Publication),
        selection: &Selection,
        pool: &ThreadPool,
        tell: &mut dyn FnMut(News),
    ) -> Result<BTreeMap<String, Entered>, CommandError> {
        let (store, mut entered) = (self.inputs.store, BTreeMap::new());
        let template = self.setting.map(|setting| Template::new(setting, &plan.manifest));
        let assessor = Assessor { manifest: &plan.manifest, said: &plan.said };
        let ledger = Ledger { store, assessor, history, before, logged };
        let selected = |entry: &Entry| selection.includes(entry);
        let batch = Batch {
            template: template.as_ref(),
            ledger,
            selected: &selected,
            regrade: self.regrade,
            keep: self.keep,
            shelf: self.shelf,
        };
        batch.grade(pool, &plan.members(), &mut |one, has_run| {
            let id = one.brief.row.student.id.clone();
            tell(News::Entered(if has_run { Some(&id) } else { None }));
            entered.insert(id, one);
        })?;
        for (tool, version) in template.map(|it| it.compilers.into_known()).unwrap_or_default() {
            plan.manifest.compilers.entry(tool).or_insert(version);
        }

        // Only the whole class shows whether a failed build is held, so those are entered again.
        let briefs = Vec::from_iter(entered.values().map(|one| &one.brief));
        let shared = shared_failure(&briefs, plan.manifest.shared_failure.as_ref(), &plan.said);
        let earlier = std::mem::replace(&mut plan.manifest.shared_failure, shared);
        if earlier.map(|it| it.cause).as_ref()
            != plan.manifest.shared_failure.as_ref().map(|it| &it.cause)
        {
            let mut failed = plan.members();
            failed.retain(|entry| entered[&entry.first().id].brief.build_failure.is_some());
            let assessor = Assessor { manifest: &plan.manifest, said: &plan.said };
            let ledger = Ledger { store, assessor, history, before, logged };
            let (template, regrade, keep, shelf) = Default::default();
            let batch = Batch { template, ledger, selected: &selected, regrade, keep, shelf };
            batch.grade(pool, &failed, &mut |one, _| {
                drop(entered.insert(one.brief.row.student.id.clone(), one))
            })?;
        }
        Ok(entered)
    }
}

/// Gives those who have no history here the one that they have in their shard.
fn adopt(
    store: &Store,
    pasts: Vec<Past>,
    history: &mut History,
    before: &mut Publication,
) -> Result<(), CommandError> {
    let mut lines = Vec::new();
    for (id, marks, mut published) in pasts {
        if history.marks(&id).is_empty() && !marks.is_empty() {
            lines.push(HistoryLine::Restored { student: id.clone(), marks });
        }
        published.is_from_shard = true;
        before.entry(id).or_insert(published);
    }
    Ok(history.append(store, lines)?)
}

/// Where the log has lost lines, each student's own files still show them.
fn restore_history(
    store: &Store,
    history: &mut History,
    before: &Publication,
) -> Result<(), CommandError> {
    let mut lines = Vec::new();
    for (id, published) in before.iter().filter(|(id, it)| history.marks(id).len() < it.lines) {
        let alone: Option<Vec<MarkChange>> = store.load(&store.student_folder(id).join(HISTORY))?;
        let of_result = store.result(id)?.and_then(|report| report.student).map(|it| it.history);
        let mut marks = alone.or(of_result).unwrap_or_default();
        marks.truncate(published.lines);
        let fate = if marks.len() > history.marks(id).len() {
            lines.push(HistoryLine::Restored { student: id.clone(), marks });
            "they were restored from their own folder"
        } else {
            "restore it from a copy"
        };
        store
            .warnings
            .lock()
            .push(format!("the history's log is damaged, and lacks marks of {id}; {fate}"));
    }
    Ok(history.append(store, lines)?)
}

/// Where the history has a later mark than was published, the student's own result tells of it.
fn unpublished(
    store: &Store,
    history: &History,
    before: &Publication,
) -> Result<Publication, CommandError> {
    let mut logged = Publication::new();
    for (id, count) in
        history.counts().filter(|(id, count)| before.get(*id).is_none_or(|it| it.lines < *count))
    {
        let is_that =
            |report: &Report| report.student.as_ref().is_some_and(|it| it.history.len() == count);
        if let Some(report) = store.result(id)?.filter(is_that) {
            let suite =
                record_of(&report).map(|it| (it.suite_digest.clone(), it.grader_version.clone()));
            let (suite, read_by) = suite.unwrap_or_default();
            logged.insert(
                id.clone(),
                Published::of(&report, Basis { suite, read_by, ..Basis::default() }),
            );
        }
    }
    Ok(logged)
}
