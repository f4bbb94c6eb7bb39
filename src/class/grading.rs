//! Grades a class on one pool, running only what has changed.
//!
//! Each submission is a task that builds, then spawns a task for each case that can run. The last
//! of those spawns the next wave, or saves the result. Rayon's threads take spawned tasks before
//! new submissions, so few builds are open at once, and a slow program's cases spread over every
//! idle thread.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use parking_lot::Mutex;
use rayon::{Scope, ThreadPool};

use super::draft::{Grading, Template};
use super::entry::fingerprint::StaffPrograms;
use super::entry::{Entry, Work};
use super::ledger::{Collected, Entered, Ledger};
use super::site::Site;
use super::store::{Attempt, Before, Grounds, Manifest, Store, Stored};
use crate::model::{Case, CaseResult, CommandError, Fault, Finding, Standing, Student};
use crate::runner::{Assignment, Grader, grade_case, grader_error};
use crate::score;
use crate::submission::{Prepared, prepare};
use crate::sys::files;

pub struct Batch<'a> {
    pub grader: &'a Grader<'a>,
    pub store: &'a Store,
    pub cases: &'a [&'a Case],
    pub manifest: &'a Manifest,
    /// What the folder held before this run.
    pub earlier: &'a Manifest,
    /// Why this suite was used.
    pub chosen: &'a str,
    /// The submissions to grade. The others keep what they have.
    pub selected: &'a (dyn Fn(&Entry) -> bool + Sync),
    pub regrade: bool,
    pub keep: bool,
}

/// What every submission's task shares.
struct Session<'a> {
    batch: &'a Batch<'a>,
    template: Template<'a>,
    ledger: Ledger<'a>,
    watched: Vec<StaffPrograms>,
    /// Each student, and whether anything had to run for them.
    done: Sender<Result<(Entered, bool), CommandError>>,
}

/// One submission on its way through its versions, of which most have one.
struct Progress<'a> {
    entry: &'a Entry,
    /// What each student had stored.
    before: Vec<Option<Stored>>,
    /// The stored attempt that did not count.
    passed_over: Option<Stored>,
    attempts: Vec<Attempt>,
    has_run: bool,
}

/// A version whose cases are running.
struct UnderWay<'a> {
    progress: Progress<'a>,
    prepared: Prepared,
    draft: Mutex<Grading<'a>>,
}

impl Progress<'_> {
    fn stored(&self) -> Vec<&Stored> {
        self.before.iter().flatten().chain(&self.passed_over).collect()
    }
}

impl Batch<'_> {
    /// `tell` hears of each student, and whether anything had to run for them.
    pub fn grade(
        &self,
        pool: &ThreadPool,
        entries: &[&Entry],
        mut tell: impl FnMut(bool),
    ) -> Result<Collected, CommandError> {
        let (done, outcomes) = mpsc::channel();
        let suite = self.grader.suite;
        let run = Arc::new(Session {
            batch: self,
            template: Template::new(self.grader, self.cases, self.manifest, self.chosen),
            ledger: Ledger { store: self.store, manifest: self.manifest },
            watched: self.cases.iter().map(|case| StaffPrograms::for_case(suite, case)).collect(),
            done,
        });
        let (mut collected, mut failure) = (Collected::default(), None);
        pool.in_place_scope(|scope| {
            for &entry in entries {
                let run = Arc::clone(&run);
                scope.spawn(move |scope| run.report_failure(run.start(scope, entry)));
            }
            // The channel closes when the last task lets go of the run.
            drop(run);
            for outcome in outcomes {
                match outcome {
                    Ok((entered, has_run)) => {
                        collected.add(entered);
                        tell(has_run);
                    }
                    Err(error) => failure = failure.take().or(Some(error)),
                }
            }
        });
        failure.map_or(Ok(collected), Err)
    }
}

impl<'a> Session<'a> {
    fn start(self: &Arc<Self>, scope: &Scope<'a>, entry: &'a Entry) -> Result<(), CommandError> {
        if matches!(entry.work, Work::Nothing) {
            return entry.students.iter().try_for_each(|student| self.enter_missing(student));
        }
        let mut before = Vec::new();
        for student in &entry.students {
            before.push(Stored::of_student(self.batch.store, student)?);
        }
        let passed_over = before.iter().flatten().find_map(Stored::passed_over);
        let progress =
            Progress { entry, before, passed_over, attempts: Vec::new(), has_run: false };
        match &entry.work {
            Work::Stored(holder) => self.carry_over(progress, holder),
            _ => self.grade_next_version(scope, progress),
        }
    }

    fn enter_missing(&self, student: &Student) -> Result<(), CommandError> {
        let earlier = self.batch.earlier;
        let mut brief = self.ledger.enter_missing(student, None)?;
        if earlier.missing.contains(&student.id) {
            let set = score::set_score(earlier.said.adjustments_of(&student.id));
            brief.before = Some(Before::only(set.map(|score| (score, earlier.max_score))));
        }
        self.tell(brief.into(), false)
    }

    /// For a submission that is not in this download.
    fn carry_over(&self, mut progress: Progress, holder: &str) -> Result<(), CommandError> {
        let Batch { manifest, earlier, .. } = self.batch;
        let picks_other_commits = manifest.site == Site::Plain
            && !manifest.said.terms.picks_as(&earlier.said.terms, &progress.entry.students);
        let is_current = earlier.finished
            && earlier.suite_fingerprint == manifest.suite_fingerprint
            && !picks_other_commits;
        if !is_current {
            return self.leave(progress);
        }
        let stored = progress.stored();
        let is_held = |old: &&&Stored| old.standing().is_some_and(|old| old.student.id == holder);
        let mut attempts = Vec::new();
        for old in stored.iter().filter(is_held) {
            let mut draft = self.template.draft(progress.entry.first(), String::new(), Some(old));
            if !draft.agenda.next_wave().is_empty() {
                return self.leave(progress);
            }
            attempts.push(self.template.complete(draft, None, &stored));
        }
        progress.attempts = attempts;
        if progress.attempts.is_empty() { self.leave(progress) } else { self.finish(progress) }
    }

    fn grade_next_version(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        mut progress: Progress<'a>,
    ) -> Result<(), CommandError> {
        let (batch, entry) = (self.batch, progress.entry);
        let Some(files) = entry.versions().nth(progress.attempts.len()) else {
            return self.finish(progress);
        };
        let is_selected = (batch.selected)(entry);
        let fingerprint = self.template.fingerprint(files);
        let starts_afresh = fingerprint.is_empty() || batch.regrade && is_selected;
        let holds = |old: &Standing| {
            // Other cases or points may choose another program, and no result is made by two.
            let suite = &batch.manifest.suite_fingerprint;
            let is_same_program = old.chosen_under.as_ref().is_none_or(|then| then == suite);
            !starts_afresh && old.fingerprint == fingerprint && is_same_program
        };
        let stored = progress.stored();
        let valid = stored.iter().copied().find(|old| old.standing().is_some_and(holds));
        let mut draft = self.template.draft(entry.first(), fingerprint.clone(), valid);
        // A result that cannot show what it was about is of no use in an appeal.
        if is_selected && draft.is_resumed && !draft.has_sources() {
            draft = self.template.draft(entry.first(), fingerprint, None);
        }
        draft.time(files);
        let wave = draft.agenda.next_wave();
        let is_complete = draft.is_resumed && wave.is_empty();
        if !is_selected && !is_complete {
            return self.leave(progress);
        }
        let kept_name = if progress.attempts.is_empty() { "kept" } else { "kept-late" };
        let kept = if batch.keep && is_selected {
            Some(batch.store.student_folder(&entry.first().id).join(kept_name))
        } else {
            None
        };
        if let Some(old) = &kept {
            let _ = files::remove_folder(old);
        }
        if is_complete {
            if kept.is_some() {
                prepare(files, batch.grader, kept.as_deref());
            }
            let attempt = self.template.complete(draft, None, &stored);
            progress.attempts.push(attempt);
            return self.grade_next_version(scope, progress);
        }
        let mut prepared = prepare(files, batch.grader, kept.as_deref());
        self.template.describe(files, &mut prepared, &mut draft);
        progress.has_run = true;
        self.spawn(scope, UnderWay { progress, prepared, draft: Mutex::new(draft) }, wave)
    }

    fn spawn(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        under_way: UnderWay<'a>,
        wave: Vec<Assignment>,
    ) -> Result<(), CommandError> {
        let shared = Arc::new(under_way);
        for (index, blocker) in wave {
            let (run, shared) = (Arc::clone(self), Arc::clone(&shared));
            scope.spawn(move |scope| {
                let results = run.grade_case(&shared.prepared, index, blocker);
                let mut draft = shared.draft.lock();
                draft.agenda.results[index] = Some(results);
                drop(draft);
                run.report_failure(run.go_on_if_last(scope, shared));
            });
        }
        self.go_on_if_last(scope, shared)
    }

    fn grade_case(
        &self,
        prepared: &Prepared,
        index: usize,
        blocker: Option<Finding>,
    ) -> Vec<CaseResult> {
        let case = self.batch.cases[index];
        let results = grade_case(self.batch.grader, &prepared.submission, case, blocker);
        let Some(path) = self.watched[index].changed() else { return results };
        let name = path.file_name().unwrap_or_default().display();
        let fault =
            Fault(format!("The suite's {name} changed while the class was graded. Grade again."));
        CaseResult::for_all(case, &grader_error(fault))
    }

    fn go_on_if_last(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        shared: Arc<UnderWay<'a>>,
    ) -> Result<(), CommandError> {
        let Some(UnderWay { mut progress, prepared, draft }) = Arc::into_inner(shared) else {
            return Ok(());
        };
        let mut draft = draft.into_inner();
        let wave = draft.agenda.next_wave();
        if !wave.is_empty() {
            return self.spawn(scope, UnderWay { progress, prepared, draft: draft.into() }, wave);
        }
        let attempt = self.template.complete(draft, Some(&prepared.submission), &progress.stored());
        progress.attempts.push(attempt);
        drop(prepared);
        self.grade_next_version(scope, progress)
    }

    fn finish(&self, progress: Progress) -> Result<(), CommandError> {
        for (student, before) in progress.entry.students.iter().zip(&progress.before) {
            let before = before.as_ref().map(|stored| &stored.report);
            let entered =
                self.ledger.enter(student, &progress.attempts, before, before.map(Grounds::of))?;
            self.tell(entered, progress.has_run)?;
        }
        Ok(())
    }

    /// Students whose submission is not graded now keep an old result, marked as such.
    fn leave(&self, progress: Progress) -> Result<(), CommandError> {
        let hidden_cases = self.batch.cases.iter().filter(|case| case.hidden);
        let hidden: HashSet<String> = hidden_cases.flat_map(|case| case.result_ids()).collect();
        for (student, before) in progress.entry.students.iter().zip(progress.before) {
            let before = before.map(|stored| stored.report);
            self.tell(self.ledger.enter_outdated(student, before, &hidden)?.into(), false)?;
        }
        Ok(())
    }

    fn tell(&self, entered: Entered, has_run: bool) -> Result<(), CommandError> {
        self.done
            .send(Ok((entered, has_run)))
            .map_err(|_| Fault("The batch was abandoned.".into()).into())
    }

    fn report_failure(&self, outcome: Result<(), CommandError>) {
        if let Err(error) = outcome {
            let _ = self.done.send(Err(error));
        }
    }
}
