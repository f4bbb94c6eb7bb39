//! Grades a class on one pool, running only what has changed.
//!
//! Each submission is a task that builds, then spawns a task for each case that can run. The last
//! of those spawns the next wave, or saves the result. Rayon's threads take spawned tasks before
//! new submissions, so few builds are open at once, and a slow program's cases spread over every
//! idle thread.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use parking_lot::Mutex;
use rayon::{Scope, ThreadPool};

use super::draft::{Grading, Template};
use super::entry::Entry;
use super::ledger::{Entered, Ledger};
use super::shelf::{Shelf, Unexplained};
use super::store::Attempt;
use crate::model::{CommandError, Status};
use crate::runner::Assignment;
use crate::submission::{Prepared, prepare};
use crate::sys::files;

pub struct Batch<'a> {
    /// `None` where there is no suite, and results are only rescored.
    pub template: Option<&'a Template<'a>>,
    pub ledger: Ledger<'a>,
    /// The submissions to grade. The others keep what they have.
    pub selected: &'a (dyn Fn(&Entry) -> bool + Sync),
    pub regrade: bool,
    pub keep: bool,
    /// `None` if nothing is to be explained.
    pub shelf: Option<&'a Shelf>,
}

/// What every submission's task shares.
struct Session<'a> {
    batch: &'a Batch<'a>,
    /// Each student, and whether anything had to run for them.
    done: Sender<Result<(Entered, bool), CommandError>>,
}

/// One submission on its way through its versions, of which most have one.
struct Progress<'a> {
    entry: &'a Entry,
    /// For each version, its result once that is known to hold.
    attempts: Vec<Option<Attempt>>,
    has_run: bool,
}

/// A version whose cases are running.
struct UnderWay<'a> {
    progress: Progress<'a>,
    place: usize,
    template: &'a Template<'a>,
    prepared: Prepared,
    draft: Mutex<Grading<'a>>,
}

impl Batch<'_> {
    /// `tell` hears of each student, and whether anything had to run for them.
    pub fn grade(
        &self,
        pool: &ThreadPool,
        entries: &[&Entry],
        tell: &mut dyn FnMut(Entered, bool),
    ) -> Result<(), CommandError> {
        let (done, outcomes) = mpsc::channel();
        let (run, mut failure) = (Arc::new(Session { batch: self, done }), None);
        pool.in_place_scope(|scope| {
            for &entry in entries {
                let run = Arc::clone(&run);
                scope.spawn(move |scope| run.report_failure(run.start(scope, entry)));
            }
            // The channel closes when the last task lets go of the run.
            drop(run);
            for outcome in outcomes {
                match outcome {
                    Ok((entered, has_run)) => tell(entered, has_run),
                    Err(error) => failure = failure.take().or(Some(error)),
                }
            }
        });
        failure.map_or(Ok(()), Err)
    }
}

impl<'a> Session<'a> {
    fn start(self: &Arc<Self>, scope: &Scope<'a>, entry: &'a Entry) -> Result<(), CommandError> {
        if !entry.has_work() {
            for student in &entry.students {
                self.tell(self.batch.ledger.enter_without_result(student, Status::Missing)?, false);
            }
            return Ok(());
        }
        let attempts = vec![None; entry.versions.len()];
        self.go_on(scope, Progress { entry, attempts, has_run: false })
    }

    /// Finds the result of the next version that could count or, if there is none, enters the marks.
    fn go_on(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        progress: Progress<'a>,
    ) -> Result<(), CommandError> {
        let (ledger, Progress { entry, attempts, has_run }) = (self.batch.ledger, &progress);
        let conclude = |student| ledger.assessor.conclude(entry, student, attempts);
        match entry.students.iter().map(conclude).collect::<Result<Vec<_>, usize>>() {
            Err(place) => self.grade_version(scope, progress, place),
            Ok(conclusions) => {
                for (student, conclusion) in entry.students.iter().zip(conclusions) {
                    let unexplained = self.unexplained(&progress, conclusion.counted);
                    let entered = ledger.enter(entry, student, conclusion, attempts)?;
                    self.tell(Entered { unexplained, ..entered }, *has_run);
                }
                Ok(())
            }
        }
    }

    /// The version in this place, if it lacks explanations that this run can give it.
    fn unexplained(&self, progress: &Progress, place: usize) -> Option<Unexplained> {
        let (batch, Progress { entry, attempts, .. }) = (self.batch, progress);
        if batch.shelf.is_none()
            || batch.template?.to_explain(attempts[place].as_ref()?).is_empty()
            || !(batch.selected)(entry)
        {
            return None;
        }
        let version = &entry.versions[place];
        let fix = batch.ledger.assessor.fix_for(entry, version);
        Some(Unexplained {
            folder: entry.folder(),
            version: version.name.clone(),
            files: entry.files_of(version, fix.map(|fix| &*fix.folder))?,
            students: Vec::new(),
        })
    }

    fn grade_version(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        mut progress: Progress<'a>,
        place: usize,
    ) -> Result<(), CommandError> {
        let (batch, entry) = (self.batch, progress.entry);
        let (Ledger { store, assessor, .. }, version) = (batch.ledger, &entry.versions[place]);
        let Some(work) = &version.work else { return self.leave(entry) };
        let fix = assessor.fix_for(entry, version);
        let fix_digest = fix.map_or("", |fix| &fix.digest);
        let stored = store.attempt(&entry.folder(), &version.name)?;
        let files = entry.files_of(version, fix.map(|fix| &*fix.folder));
        let (Some(template), Some(files), true) = (batch.template, files, (batch.selected)(entry))
        else {
            let stored = stored.filter(|old| assessor.is_of(entry, place, old));
            let is_current = |old: &Attempt| old.basis.suite == assessor.manifest.suite.fingerprint;
            return match (stored, batch.template) {
                (Some(old), _) if is_current(&old) => {
                    progress.attempts[place] = Some(old);
                    self.go_on(scope, progress)
                }
                (Some(old), Some(template)) => match template.carry_over(old) {
                    Some(attempt) => self.keep(scope, progress, place, (attempt, None)),
                    None => self.leave(entry),
                },
                _ => self.leave(entry),
            };
        };
        let sources = stored
            .as_ref()
            .and_then(|old| store.sources(&entry.folder(), &version.name, &old.report));
        let mut draft =
            template.draft(&files, [work, fix_digest], stored, sources.filter(|_| !batch.regrade));
        let wave = draft.agenda.next_wave();
        let kept_name = if place == 0 { "kept" } else { "kept-late" };
        let kept = if batch.keep {
            Some(store.student_folder(&entry.first().id).join(kept_name))
        } else {
            None
        };
        if let Some(old) = &kept {
            let _ = files::remove_folder(old);
        }
        if draft.is_resumed && wave.is_empty() {
            if kept.is_some() {
                prepare(&files, template.grader, kept.as_deref());
            }
            return self.keep(scope, progress, place, template.complete(draft, false));
        }
        let mut prepared = prepare(&files, template.grader, kept.as_deref());
        template.describe(&files, &mut prepared, &mut draft);
        progress.has_run = true;
        self.spawn(
            scope,
            UnderWay { progress, place, template, prepared, draft: Mutex::new(draft) },
            wave,
        )
    }

    fn keep(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        mut progress: Progress<'a>,
        place: usize,
        (attempt, sources): (Attempt, Option<crate::submission::SourceCopy>),
    ) -> Result<(), CommandError> {
        let (entry, store) = (progress.entry, self.batch.ledger.store);
        store.save_attempt(
            (&entry.folder(), &entry.versions[place].name),
            &attempt,
            sources.as_ref(),
        )?;
        drop(sources);
        progress.attempts[place] = Some(attempt);
        self.go_on(scope, progress)
    }

    fn spawn(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        under_way: UnderWay<'a>,
        wave: Vec<Assignment>,
    ) -> Result<(), CommandError> {
        let (shared, count) = (Arc::new(under_way), wave.len());
        // Rayon takes the last task first, but a lost group stops only if its cases start in order.
        let wave = Arc::new(Mutex::new(wave.into_iter()));
        for _ in 0..count {
            let (run, shared, wave) = (Arc::clone(self), Arc::clone(&shared), Arc::clone(&wave));
            scope.spawn(move |scope| {
                let next = wave.lock().next();
                if let Some((index, blocker)) = next {
                    let blocker = blocker.or_else(|| shared.draft.lock().agenda.loss(index));
                    let results = shared.template.grade_case(&shared.prepared, index, blocker);
                    shared.draft.lock().agenda.record(index, results);
                }
                run.report_failure(run.go_on_if_last(scope, shared));
            });
        }
        self.go_on_if_last(scope, shared)
    }

    fn go_on_if_last(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        shared: Arc<UnderWay<'a>>,
    ) -> Result<(), CommandError> {
        let Some(mut under_way) = Arc::into_inner(shared) else { return Ok(()) };
        let wave = under_way.draft.get_mut().agenda.next_wave();
        if !wave.is_empty() {
            return self.spawn(scope, under_way, wave);
        }
        let UnderWay { progress, place, template, prepared, draft } = under_way;
        let (entry, completed) = (progress.entry, template.complete(draft.into_inner(), true));
        match self.batch.shelf {
            Some(shelf) if !template.to_explain(&completed.0).is_empty() => {
                let version = (&*entry.folder(), &*entry.versions[place].name);
                shelf.put(version, prepared, &completed.0.report);
            }
            _ => drop(prepared),
        }
        self.keep(scope, progress, place, completed)
    }

    /// Students whose submission is not graded now keep an old result, marked as such.
    fn leave(&self, entry: &Entry) -> Result<(), CommandError> {
        let visible = self.batch.template.as_ref().map(|template| &template.visible);
        for student in &entry.students {
            self.tell(self.batch.ledger.enter_outdated(entry, student, visible)?, false);
        }
        Ok(())
    }

    fn tell(&self, entered: Entered, has_run: bool) {
        let _ = self.done.send(Ok((entered, has_run)));
    }

    fn report_failure(&self, outcome: Result<(), CommandError>) {
        if let Err(error) = outcome {
            let _ = self.done.send(Err(error));
        }
    }
}
