//! `grader batch`, from a download to a gradebook.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::ThreadPool;

use super::BatchError;
use super::continuity::{carry_over, check_holders, keep_earlier_ids};
use super::entry::{Entry, Shard, Work, fingerprint};
use super::grading::Batch;
use super::plan::{Graded, Plan};
use super::selection::Selection;
use super::site::{Contents, Download};
use super::staff::{Decisions, FIXES, ListPaths, ListSheets, ManualCase, fixes};
use super::store::{Manifest, Store};
use crate::model::{Case, FORMAT};
use crate::runner::Grader;
use crate::score;

pub struct Request<'a> {
    pub grader: &'a Grader<'a>,
    pub cases: &'a [&'a Case],
    /// Why this suite was used.
    pub chosen: &'a str,
    pub download: &'a Download,
    /// The grader's own files, which may lie among the submissions.
    pub own_files: &'a [PathBuf],
    pub out: &'a Path,
    pub lists: ListPaths<'a>,
    pub decisions: Decisions<'a>,
    pub fixes: Option<&'a Path>,
    /// Patterns for the students to grade; none for all.
    pub students: &'a [String],
    pub shard: Option<Shard>,
    pub regrade: bool,
    pub keep: bool,
}

/// A batch that has been checked, and can start.
pub struct Workflow<'a> {
    request: &'a Request<'a>,
    plan: Plan,
    earlier: Manifest,
    selection: Selection,
}

impl<'a> Workflow<'a> {
    pub fn new(request: &'a Request) -> Result<Self, BatchError> {
        let Request { grader, cases, download, out, .. } = request;
        let mut sheets = ListSheets::read(request.lists, &grader.suite.name)?;
        let Contents { site, mut entries, ignored } = contents(request, &sheets)?;
        let store = Store::claim(out)?;
        let earlier = store.manifest()?.unwrap_or_default();
        let manifest = describe(request, &entries, Manifest { site, ignored, ..earlier.clone() });
        let selected: HashSet<&String> = cases.iter().map(|case| &case.id).collect();
        let left_out = grader
            .suite
            .cases
            .iter()
            .filter(|case| !selected.contains(&case.id))
            .flat_map(Case::result_ids);
        earlier.check_same_work(&manifest, &left_out.collect(), out)?;

        keep_earlier_ids(&mut entries, &earlier);
        let mut warnings = download.warnings.clone();
        warnings.extend(carry_over(&mut entries, &earlier));
        let settings = fingerprint::of_settings(grader.suite, &grader.report("", "", cases).guards);
        let digest = |entry: &Entry| match &entry.work {
            Work::Files(files) => fingerprint::of_submission(files, &settings),
            Work::Stored(id) => Store::open(out).fingerprint(id),
            Work::Nothing => String::new(),
        };
        let mut plan = Plan::new(store, manifest, entries, &mut sheets, &digest)?;
        check_holders(&plan.entries)?;
        let remembered = Some(plan.store.folder.join(FIXES)).filter(|folder| folder.is_dir());
        if let Some(folder) = request.fixes.or(remembered.as_deref()) {
            warnings.extend(fixes::assign(folder, request.fixes.is_some(), &mut plan.entries)?);
        }
        plan.decide(request.decisions)?;
        plan.pick_versions(grader.sandbox.engine())?;
        warnings.extend(fixes::record(
            &mut plan.manifest.fixed,
            request.fixes.is_some(),
            &plan.entries,
        ));
        warnings.extend(earlier.departures(&plan.manifest));
        warnings.extend(grader.shared_exposures());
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
    pub fn grade(self, pool: &ThreadPool, tell: impl FnMut(bool)) -> Result<Graded, BatchError> {
        let Self { request, plan, earlier, selection } = self;
        let Plan { store, manifest, .. } = &plan;
        store.save_manifest(manifest)?;
        if let Some(folder) = request.fixes {
            fixes::remember(folder, &store.folder)?;
        }
        for student in manifest.members().filter(|student| student.team.is_none()) {
            if let Some(former) = &student.former_id {
                store.rename_student(former, &student.id)?;
            }
        }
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

fn contents(request: &Request, sheets: &ListSheets) -> Result<Contents, BatchError> {
    let Request { download, own_files, .. } = request;
    let mut known = Store::open(request.out).manifest().ok().flatten().unwrap_or_default();
    sheets.update(&mut known, &[])?;
    let numbers = known.listing.people.into_iter().filter_map(|person| person.number).collect();
    if download.path.canonicalize().is_ok_and(|class| own_files.contains(&class)) {
        return Err(BatchError::Unusable(
            "the class's folder cannot be the suite's, --fixes or --out as well; keep them apart"
                .into(),
        ));
    }
    let contents = download.contents(&[request.grader.suite], own_files, &numbers)?;
    if contents.entries.is_empty() {
        let found =
            contents.ignored.iter().take(10).fold(String::new(), |list, line| list + "\n  " + line);
        return Err(BatchError::Unusable(format!(
            "{} holds no submissions: each must be a folder, an archive or a program{found}",
            download.path.display()
        )));
    }
    Ok(contents)
}

/// Completes `manifest` with what the suite says.
fn describe(request: &Request, entries: &[Entry], manifest: Manifest) -> Manifest {
    let Request { grader, cases, .. } = request;
    let (suite, total) = (grader.suite, grader.report("", "", cases).total);
    let is_project = suite.build.is_some()
        && entries.iter().filter_map(Entry::files).any(|files| !files.may_be_prebuilt);
    let scheme = grader.class_scheme(cases, is_project);
    let (possible, _) = score::offered(scheme.lines());
    let manual: HashSet<&String> =
        cases.iter().filter(|case| case.is_manual()).map(|case| &case.id).collect();
    let manual_lines = scheme.lines().iter().filter(|line| manual.contains(&line.id));
    let manual_cases =
        manual_lines.map(|line| ManualCase { id: line.id.clone(), points: line.points }).collect();
    let worth: Vec<_> = cases
        .iter()
        .map(|case| {
            (fingerprint::of_case(suite, case), case.points, case.hidden, case.bonus, &case.needs)
        })
        .collect();
    let penalties: Vec<_> = suite
        .build
        .iter()
        .flat_map(|build| &build.fallbacks)
        .map(|fallback| (fallback.penalty.points, fallback.penalty.percent))
        .collect();
    Manifest {
        format: FORMAT,
        suite: suite.name.clone(),
        // Shards may run on machines with different guards, and each result says which it had.
        suite_fingerprint: fingerprint::of((
            fingerprint::of_settings(suite, &[]),
            worth,
            (&suite.groups, &suite.prerequisites, suite.deducts),
            penalties,
            total,
        )),
        shard: request.shard,
        download_fingerprint: request.shard.map(|_| fingerprint::of_download(entries)),
        finished: false,
        case_ids: cases.iter().flat_map(|case| case.result_ids()).collect(),
        has_hidden_cases: cases.iter().any(|case| case.hidden),
        manual_cases,
        max_score: score::maximum(possible, total),
        ..manifest
    }
}
