//! Grades a class on one pool, running only what has changed.
//!
//! Each student is a task that builds, then spawns a task a case; the last case saves the result.
//! Rayon's threads take spawned tasks before new students, so few builds are open at once, and a
//! slow student's cases spread over every idle thread.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{Scope, ThreadPool};

use super::archive::Trouble;
use super::movement::{Movement, movement};
use super::staging::Staged;
use super::summary::{Brief, Summary};
use super::{BatchError, Entry, Manifest, Store, fingerprint};
use crate::exec::{BuildFailure, Fault, Target};
use crate::judge::visible::{escape, shell_word};
use crate::model::{Case, CaseResult, Class, FORMAT, Finding, Report, Standing, Status, Verdict};
use crate::runner::{Grader, Submission, build_finding};
use crate::sys::files;

pub struct Batch<'a> {
    pub grader: &'a Grader<'a>,
    pub store: &'a Store,
    pub cases: &'a [&'a Case],
    /// Why this suite was used.
    pub chosen: &'a str,
    /// The students to grade. The others keep what they have.
    pub selected: &'a (dyn Fn(&Entry) -> bool + Sync),
    pub regrade: bool,
    pub keep: bool,
}

/// One student is done.
pub struct Progress {
    /// False if the stored verdicts were all still good.
    pub ran: bool,
    pub movement: Option<Movement>,
}

/// What every student's task shares.
struct Run<'a> {
    batch: &'a Batch<'a>,
    manifest: &'a Manifest,
    blank: Report,
    settings: String,
    case_fingerprints: Vec<String>,
    done: Sender<Result<(Brief, Progress), BatchError>>,
}

/// One student in progress.
struct Sitting<'a> {
    entry: &'a Entry,
    report: Report,
    fingerprint: String,
    is_bad_archive: bool,
    before: Option<Report>,
    results: Vec<Option<CaseResult>>,
}

impl Batch<'_> {
    /// Completes `manifest` with what the suite and the entries say.
    pub fn describe(&self, entries: &[Entry], manifest: Manifest) -> Manifest {
        let suite = self.grader.suite;
        let worth = |case: &&Case| (fingerprint::of_case(suite, case), case.points, case.hidden);
        let is_project =
            entries.iter().any(|entry| !entry.may_be_prebuilt && !entry.sources.is_empty())
                && suite.build.is_some();
        Manifest {
            format: FORMAT,
            suite: suite.name.clone(),
            // Shards may run on machines with different guards, and each result says which it had.
            suite_fingerprint: fingerprint::of((
                fingerprint::of_settings(suite, &[]),
                self.cases.iter().map(worth).collect::<Vec<_>>(),
            )),
            finished: false,
            case_ids: self.cases.iter().map(|case| case.id.clone()).collect(),
            has_hidden_cases: self.cases.iter().any(|case| case.hidden),
            max_score: self
                .cases
                .iter()
                .filter(|case| self.grader.skip(case, is_project).is_none())
                .map(|case| case.points)
                .sum(),
            students: entries.iter().map(|entry| entry.student.clone()).collect(),
            missing: entries
                .iter()
                .filter(|entry| entry.sources.is_empty())
                .map(|entry| entry.student.id.clone())
                .collect(),
            ..manifest
        }
    }

    pub fn grade(
        &self,
        pool: &ThreadPool,
        manifest: &Manifest,
        entries: &[&Entry],
        mut tell: impl FnMut(Progress),
    ) -> Result<Class, BatchError> {
        self.store.save_manifest(manifest)?;
        let (done, outcomes) = mpsc::channel();
        let blank = self.grader.report("", self.chosen, Vec::new());
        let settings = fingerprint::of_settings(self.grader.suite, &blank.guards);
        let case_fingerprints =
            self.cases.iter().map(|case| fingerprint::of_case(self.grader.suite, case)).collect();
        let run = Arc::new(Run { batch: self, manifest, blank, settings, case_fingerprints, done });
        let (mut summary, mut failure) = (Summary::new(manifest), None);
        pool.in_place_scope(|scope| {
            for &entry in entries {
                let run = Arc::clone(&run);
                scope.spawn(move |scope| {
                    if let Err(error) = run.start(scope, entry) {
                        let _ = run.done.send(Err(error));
                    }
                });
            }
            // The channel closes when the last task lets go of the run.
            drop(run);
            for outcome in outcomes {
                match outcome {
                    Ok((brief, progress)) => {
                        summary.add(brief);
                        tell(progress);
                    }
                    Err(error) => drop(failure.get_or_insert(error)),
                }
            }
        });
        failure.map_or_else(|| summary.finish(self.store), Err)
    }
}

impl<'a> Run<'a> {
    fn start(self: &Arc<Self>, scope: &Scope<'a>, entry: &'a Entry) -> Result<(), BatchError> {
        let batch = self.batch;
        if entry.sources.is_empty() {
            return self.tell(
                Brief::absent(self.manifest, &entry.student, Status::Missing),
                false,
                None,
            );
        }
        let is_selected = (batch.selected)(entry);
        let before = batch.store.result(&entry.student.id)?;
        // A submission that cannot be read has no fingerprint, and fails with the reason below.
        let fingerprint = fingerprint::of_submission(entry, &self.settings).unwrap_or_default();
        let valid = before.as_ref().filter(|report| {
            report
                .student
                .as_ref()
                .is_some_and(|old| old.fingerprint == fingerprint && !fingerprint.is_empty())
                && !(batch.regrade && is_selected)
        });
        let results = self.reusable(valid);
        let pending: Vec<usize> =
            (0..results.len()).filter(|&index| results[index].is_none()).collect();
        if !is_selected && !pending.is_empty() {
            return self.leave(entry, before);
        }
        let mut sitting = Sitting {
            entry,
            report: Report {
                notes: valid.map(|old| old.notes.clone()).unwrap_or_default(),
                command: valid.map(|old| old.command.clone()).unwrap_or_default(),
                ..self.blank.clone()
            },
            is_bad_archive: valid
                .and_then(|old| old.student.as_ref())
                .is_some_and(|old| old.status == Status::BadArchive),
            fingerprint,
            before,
            results,
        };
        let prepared =
            (!pending.is_empty() || batch.keep && is_selected).then(|| self.prepare(&mut sitting));
        let Some(prepared) = prepared.filter(|_| !pending.is_empty()) else {
            return self.finish(sitting, false);
        };

        let shared = Arc::new((prepared, Mutex::new(sitting)));
        for index in pending {
            let (run, shared) = (Arc::clone(self), Arc::clone(&shared));
            scope.spawn(move |_| {
                let result = batch.grader.grade_case(&shared.0.0, batch.cases[index]);
                shared.1.lock().unwrap_or_else(PoisonError::into_inner).results[index] =
                    Some(result);
                if let Err(error) = run.finish_if_last(shared) {
                    let _ = run.done.send(Err(error));
                }
            });
        }
        self.finish_if_last(shared)
    }

    /// Each case's stored result, with today's points and hint, if it still holds.
    fn reusable(&self, stored: Option<&Report>) -> Vec<Option<CaseResult>> {
        let pairs = stored.iter().flat_map(|report| {
            report
                .student
                .iter()
                .flat_map(|standing| &standing.case_fingerprints)
                .zip(&report.cases)
        });
        let known: HashMap<&String, &CaseResult> =
            pairs.filter(|(_, old)| old.verdict != Verdict::GraderError).collect();
        let rescore = |(case, fingerprint): (&&Case, &String)| {
            let old = known.get(fingerprint)?;
            let finding = Finding {
                verdict: old.verdict,
                message: old.message.clone(),
                evidence: old.evidence.clone(),
            };
            Some(CaseResult { input_guessed: old.input_guessed, ..CaseResult::new(case, finding) })
        };
        self.batch.cases.iter().zip(&self.case_fingerprints).map(rescore).collect()
    }

    /// A student who was not selected keeps an old result, marked as such.
    fn leave(&self, entry: &Entry, before: Option<Report>) -> Result<(), BatchError> {
        let brief = match before {
            Some(mut report) => {
                // An old result must not go on showing a case that has since been hidden.
                let hidden: HashSet<&String> = self
                    .batch
                    .cases
                    .iter()
                    .filter(|case| case.hidden)
                    .map(|case| &case.id)
                    .collect();
                report.cases.iter_mut().for_each(|case| case.hidden |= hidden.contains(&case.id));
                self.manifest.settle(&mut report);
                self.batch.store.save_result(&entry.student.id, &report)?;
                Brief::of(self.manifest, &report).outdated()
            }
            None => Brief::absent(self.manifest, &entry.student, Status::NotGraded),
        };
        self.tell(brief, false, None)
    }

    fn prepare(&self, sitting: &mut Sitting) -> (Submission, Option<Staged>) {
        let Batch { grader, store, keep, .. } = self.batch;
        let (entry, suite) = (sitting.entry, grader.suite);
        let kept = keep.then(|| store.student_folder(&entry.student.id).join("kept"));
        kept.iter().for_each(|old| drop(files::remove_folder(old)));
        let (mut submission, staged) = match entry.stage(grader.sandbox.engine(), Some(suite)) {
            Ok(staged) => {
                (grader.prepare(&Target::Path(staged.path.clone()), kept.as_deref()), Some(staged))
            }
            Err(trouble) => {
                sitting.is_bad_archive = matches!(trouble, Trouble::Bad(_));
                let failure = match trouble {
                    Trouble::Bad(reason) => BuildFailure::Unusable(reason),
                    Trouble::Fault(fault) => BuildFailure::Fault(fault),
                };
                (
                    Submission {
                        program: Err(build_finding(grader, failure)),
                        command: String::new(),
                        notes: Vec::new(),
                        is_project: suite.build.is_some(),
                    },
                    None,
                )
            }
        };
        if let (Some(place), Some(file)) =
            (&kept, staged.as_ref().map(|staged| &staged.path).filter(|path| path.is_file()))
        {
            let copied = std::fs::create_dir_all(place).and_then(|()| {
                std::fs::copy(file, place.join(file.file_name().unwrap_or_default()))
            });
            submission.notes.extend(
                copied.map_err(Fault::while_trying("keep a copy")).err().map(|fault| fault.0),
            );
        }
        // The student's own file may have been renamed on its way here.
        let program = format!("./{}", suite.binary.as_deref().unwrap_or("program"));
        submission.command = grader.command_for(&program);
        let target = if staged.as_ref().is_some_and(|staged| staged.path.is_file()) {
            &program
        } else {
            "."
        };
        sitting.report.command =
            format!("grader run {} --suite {}", shell_word(target), shell_word(&suite.name));
        sitting.report.notes.clone_from(&submission.notes);
        (submission, staged)
    }

    fn finish_if_last<T>(&self, shared: Arc<(T, Mutex<Sitting>)>) -> Result<(), BatchError> {
        Arc::into_inner(shared).map_or(Ok(()), |(_, sitting)| {
            self.finish(sitting.into_inner().unwrap_or_else(PoisonError::into_inner), true)
        })
    }

    fn finish(&self, sitting: Sitting, ran: bool) -> Result<(), BatchError> {
        let Sitting { entry, mut report, fingerprint, is_bad_archive, before, results } = sitting;
        results.into_iter().flatten().for_each(|result| report.add(result));
        let status = if report.has(Verdict::GraderError) {
            Status::GraderError
        } else if is_bad_archive {
            Status::BadArchive
        } else if report.has(Verdict::BuildFailed) {
            Status::BuildFailed
        } else {
            Status::Graded
        };
        report.target = escape(&entry.student.name);
        let (student, case_fingerprints) = (entry.student.clone(), self.case_fingerprints.clone());
        report.student = Some(Standing {
            student,
            status,
            adjustments: Vec::new(),
            fingerprint,
            case_fingerprints,
        });
        self.manifest.settle(&mut report);
        self.batch.store.save_result(&entry.student.id, &report)?;
        self.tell(
            Brief::of(self.manifest, &report),
            ran,
            before.and_then(|before| movement(&before, &report)),
        )
    }

    fn tell(&self, brief: Brief, ran: bool, movement: Option<Movement>) -> Result<(), BatchError> {
        self.done
            .send(Ok((brief, Progress { ran, movement })))
            .map_err(|_| Fault("The batch was abandoned.".into()).into())
    }
}
