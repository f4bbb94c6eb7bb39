//! `grader batch`, from a download to a gradebook.

use rayon::ThreadPool;

use super::continuity;
use super::entry::{Entry, Work, fingerprint};
use super::grading::Batch;
use super::plan::{Graded, Plan};
use super::request::{Request, contents, describe, left_out};
use super::selection::Selection;
use super::site::Contents;
use super::staff::{ListSheets, fixes};
use super::store::{Manifest, Store};
use crate::model::CommandError;
use crate::runner::shared_exposures;

/// A batch that has been checked, and can start.
pub struct Workflow<'a> {
    request: &'a Request<'a>,
    plan: Plan,
    earlier: Manifest,
    selection: Selection,
}

impl<'a> Workflow<'a> {
    /// Reads and checks everything, and writes nothing.
    pub fn new(request: &'a Request) -> Result<Self, CommandError> {
        let Request { grader, cases, download, out, .. } = request;

        // What was handed in, and what the output folder holds already.
        let mut sheets = ListSheets::read(request.lists, &grader.suite.name)?;
        let Contents { site, mut entries, ignored } = contents(request, &sheets)?;
        let store = Store::claim(out)?;
        let earlier = store.manifest()?.unwrap_or_default();
        let manifest = describe(request, &entries, Manifest { site, ignored, ..earlier.clone() });
        earlier.check_same_work(&manifest, &left_out(request), out)?;

        // Who is in the class, and whose work is whose.
        let mut warnings = download.warnings.clone();
        continuity::keep_earlier_ids(&mut entries, &earlier);
        warnings.extend(continuity::carry_over(&mut entries, &earlier));
        let settings = fingerprint::of_settings(grader.suite, &grader.report("", "", cases).guards);
        let digest = |entry: &Entry| match &entry.work {
            Work::Files(files) => fingerprint::of_submission(files, &settings),
            Work::Stored(id) => Store::open(out).fingerprint(id),
            Work::Nothing => String::new(),
        };
        let mut plan = Plan::new(store, manifest, entries, &mut sheets, &digest)?;
        continuity::check_holders(&plan.entries)?;

        // What staff have decided, and so which files and commits count.
        let has_new_fixes = request.fixes.is_some();
        if let Some(folder) = request.fixes.or(fixes::remembered(&plan.store.folder).as_deref()) {
            warnings.extend(fixes::assign(folder, has_new_fixes, &mut plan.entries)?);
        }
        plan.decide(request.decisions)?;
        plan.pick_versions(grader.sandbox.engine())?;
        warnings.extend(fixes::record(&mut plan.manifest.fixed, has_new_fixes, &plan.entries));

        warnings.extend(earlier.departures(&plan.manifest));
        warnings.extend(shared_exposures(grader));
        plan.warnings.splice(..0, warnings);
        let selection = Selection::new(request.students, &plan.manifest.students)?;
        Ok(Self { request, plan, earlier, selection })
    }

    pub fn warnings(&self) -> &[String] {
        &self.plan.warnings
    }

    pub fn student_count(&self) -> usize {
        self.plan.manifest.members().count()
    }

    /// The ids of those whom `--student` named.
    pub fn named_students(&self) -> Vec<String> {
        self.plan
            .manifest
            .members()
            .filter(|student| self.selection.names(student))
            .map(|student| student.id.clone())
            .collect()
    }

    /// `tell` hears of each student, and whether anything had to run for them.
    pub fn grade(self, pool: &ThreadPool, tell: impl FnMut(bool)) -> Result<Graded, CommandError> {
        let Self { request, plan, earlier, selection } = self;
        let Plan { store, manifest, .. } = &plan;
        store.save_manifest(manifest)?;
        if let Some(folder) = request.fixes {
            fixes::remember(folder, &store.folder)?;
        }
        continuity::rename_folders(store, manifest)?;
        let batch = Batch {
            grader: request.grader,
            store,
            cases: request.cases,
            manifest,
            earlier: &earlier,
            chosen: request.chosen,
            selected: &|entry| selection.includes(entry),
            regrade: request.regrade,
            keep: request.keep,
        };
        let is_member =
            |entry: &&Entry| request.shard.is_none_or(|shard| shard.holds(entry.first()));
        let collected =
            batch.grade(pool, &plan.entries.iter().filter(is_member).collect::<Vec<_>>(), tell)?;
        plan.publish(collected)
    }
}
