//! Grades a class on one pool, running only what has changed.
//!
//! Each submission is a task that builds, then spawns a task for each case that can run; the last
//! of those spawns the next wave, or saves the result. Rayon's threads take spawned tasks before new submissions, so few builds are open at
//! once, and a slow program's cases spread over every idle thread.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{Scope, ThreadPool};

use super::entry::{Entry, Files, Work};
use super::fingerprint::{self, Watched};
use super::manifest::Manifest;
use super::movement::Before;
use super::staging::Prepared;
use super::summary::{Brief, Summary};
use super::{BatchError, Store};
use crate::exec::Fault;
use crate::judge::visible::{escape, shell_word};
use crate::model::{Case, CaseResult, Finding, Report, Standing, Status, Student, Verdict};
use crate::runner::{Agenda, Assignment, Grader, grader_error};
use crate::score::{self, Scheme};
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
struct Run<'a> {
    batch: &'a Batch<'a>,
    blank: Report,
    settings: String,
    /// Of each case, and the same again for each of their results.
    case_fingerprints: Vec<String>,
    result_fingerprints: Vec<String>,
    /// For a prebuilt program, and for a project.
    schemes: [Scheme; 2],
    watched: Vec<Watched>,
    /// Each student's brief, and whether anything had to run for it.
    done: Sender<Result<(Brief, bool), BatchError>>,
}

/// One submission in progress.
struct Marking<'a> {
    entry: &'a Entry,
    /// Without its cases and its student.
    report: Report,
    /// Of the first student.
    standing: Standing,
    /// What each student had stored.
    before: Vec<Option<Report>>,
    agenda: Agenda<'a>,
}

struct UnderWay<'a> {
    prepared: Prepared,
    marking: Mutex<Marking<'a>>,
}

impl Batch<'_> {
    /// `tell` hears of each student, and whether anything had to run for them.
    pub fn grade(
        &self,
        pool: &ThreadPool,
        entries: &[&Entry],
        mut tell: impl FnMut(bool),
    ) -> Result<Summary, BatchError> {
        let (done, outcomes) = mpsc::channel();
        let (suite, blank) = (self.grader.suite, self.grader.report("", self.chosen, self.cases));
        let watched = self.cases.iter().map(|case| Watched::for_case(suite, case)).collect();
        let settings = fingerprint::of_settings(suite, &blank.guards);
        let case_fingerprints: Vec<String> =
            self.cases.iter().map(|case| fingerprint::of_case(suite, case)).collect();
        let for_each_result = |(case, fingerprint): (&&Case, &String)| {
            vec![fingerprint.clone(); case.result_ids().len()]
        };
        let result_fingerprints =
            self.cases.iter().zip(&case_fingerprints).flat_map(for_each_result).collect();
        let schemes = [false, true].map(|is_project| self.grader.scheme(self.cases, is_project));
        let run = Arc::new(Run {
            batch: self,
            blank,
            settings,
            case_fingerprints,
            result_fingerprints,
            schemes,
            watched,
            done,
        });
        let (mut summary, mut failure) = (Summary::default(), None);
        pool.in_place_scope(|scope| {
            for &entry in entries {
                let run = Arc::clone(&run);
                scope.spawn(move |scope| run.report_failure(run.start(scope, entry)));
            }
            // The channel closes when the last task lets go of the run.
            drop(run);
            for outcome in outcomes {
                match outcome {
                    Ok((brief, ran)) => {
                        summary.add(brief);
                        tell(ran);
                    }
                    Err(error) => drop(failure.get_or_insert(error)),
                }
            }
        });
        failure.map_or(Ok(summary), Err)
    }
}

impl<'a> Run<'a> {
    fn start(self: &Arc<Self>, scope: &Scope<'a>, entry: &'a Entry) -> Result<(), BatchError> {
        let batch = self.batch;
        if matches!(entry.work, Work::Nothing) {
            return entry
                .students
                .iter()
                .try_for_each(|student| self.tell(self.missing(student), false));
        }
        let is_selected = entry.files().is_some() && (batch.selected)(entry);
        let mut marking = self.resume(entry, batch.regrade && is_selected)?;
        let pending = marking.agenda.next_wave();
        let Some(files) = entry.files().filter(|_| is_selected) else {
            return if pending.is_empty() {
                self.finish(marking, None)
            } else {
                self.leave(marking)
            };
        };
        let kept = batch.keep.then(|| batch.store.student_folder(&entry.first().id).join("kept"));
        kept.iter().for_each(|old| drop(files::remove_folder(old)));
        if pending.is_empty() {
            kept.iter().for_each(|place| drop(files.prepare(batch.grader, Some(place))));
            return self.finish(marking, None);
        }
        let mut prepared = files.prepare(batch.grader, kept.as_deref());
        self.describe(files, &mut prepared, &mut marking);
        self.spawn(scope, UnderWay { prepared, marking: Mutex::new(marking) }, pending)
    }

    fn spawn(
        self: &Arc<Self>,
        scope: &Scope<'a>,
        under_way: UnderWay<'a>,
        wave: Vec<Assignment>,
    ) -> Result<(), BatchError> {
        let shared = Arc::new(under_way);
        for (index, blocker) in wave {
            let (run, shared) = (Arc::clone(self), Arc::clone(&shared));
            scope.spawn(move |scope| {
                let results = run.grade_case(&shared.prepared, index, blocker);
                shared.marking.lock().unwrap_or_else(PoisonError::into_inner).agenda.results
                    [index] = Some(results);
                run.report_failure(run.go_on_if_last(scope, shared));
            });
        }
        self.go_on_if_last(scope, shared)
    }

    fn missing(&self, student: &Student) -> Brief {
        let Batch { manifest, earlier, .. } = self.batch;
        let mut brief = Brief::absent(manifest, student, Status::Missing);
        let set = score::set_score(earlier.adjustments_of(&student.id))
            .map(|score| (score, earlier.max_score));
        brief.before = earlier.missing.contains(&student.id).then(|| Before::only(set));
        brief
    }

    /// With all that is stored and still holds.
    fn resume(&self, entry: &'a Entry, start_afresh: bool) -> Result<Marking<'a>, BatchError> {
        let Batch { store, grader, manifest, earlier, .. } = self.batch;
        let stored = |student: &Student| {
            student.ids().find_map(|id| store.result(id).transpose()).transpose()
        };
        let before = entry.students.iter().map(stored).collect::<Result<Vec<_>, _>>()?;
        let fingerprint =
            entry.files().map(|files| fingerprint::of_submission(files, &self.settings));
        let holds = |old: &Standing| match (&fingerprint, &entry.work) {
            (Some(fingerprint), _) => !fingerprint.is_empty() && old.fingerprint == *fingerprint,
            (None, Work::Stored(holder)) if old.student.id == *holder => {
                earlier.finished && earlier.suite_fingerprint == manifest.suite_fingerprint
            }
            (None, _) => false,
        };
        let valid = before
            .iter()
            .flatten()
            .find(|old| !start_afresh && old.student.as_ref().is_some_and(holds));
        let mut report = self.blank.clone();
        let mut standing = Standing {
            fingerprint: fingerprint.clone().unwrap_or_default(),
            case_fingerprints: self.result_fingerprints.clone(),
            ..Standing::new(entry.first().clone())
        };
        if let Some((old, old_standing)) = valid.and_then(|old| Some((old, old.student.clone()?))) {
            (report.notes, report.command, report.fixes) =
                (old.notes.clone(), old.command.clone(), old.fixes.clone());
            report.asides.clone_from(&old.asides);
            report.fallback = old.fallback.as_ref().and_then(|used| grader.fallback(used.index));
            standing = Standing { case_fingerprints: standing.case_fingerprints, ..old_standing };
        }
        let agenda = Agenda::new(grader.suite, self.batch.cases, self.reusable(valid));
        Ok(Marking { entry, report, standing, agenda, before })
    }

    /// Each case's stored results, with today's hint, if they still hold.
    fn reusable(&self, stored: Option<&Report>) -> Vec<Option<Vec<CaseResult>>> {
        let pairs = stored.iter().flat_map(|report| {
            report
                .student
                .iter()
                .flat_map(|standing| &standing.case_fingerprints)
                .zip(&report.cases)
        });
        let known: HashMap<&String, _> =
            pairs.map(|(fingerprint, old)| (&old.id, (fingerprint, old))).collect();
        let rescore = |(case, fingerprint): (&&Case, &String)| {
            let one = |id: &String| {
                let (_, old) = known.get(id).filter(|(stored, old)| {
                    *stored == fingerprint && old.verdict != Verdict::GraderError
                })?;
                Some(CaseResult {
                    input_guessed: old.input_guessed,
                    ..CaseResult::new(case, id, old.finding())
                })
            };
            case.result_ids().iter().map(one).collect()
        };
        self.batch.cases.iter().zip(&self.case_fingerprints).map(rescore).collect()
    }

    /// Students whose submission is not graded now keep an old result, marked as such.
    fn leave(&self, marking: Marking) -> Result<(), BatchError> {
        let Batch { manifest, store, cases, .. } = self.batch;
        // An old result must not go on showing a case that has since been hidden.
        let hidden: HashSet<String> =
            cases.iter().filter(|case| case.hidden).flat_map(|case| case.result_ids()).collect();
        for (student, before) in marking.entry.students.iter().zip(marking.before) {
            let Some(mut report) = before else {
                self.tell(Brief::absent(manifest, student, Status::NotGraded), false)?;
                continue;
            };
            report.cases.iter_mut().for_each(|case| case.hidden |= hidden.contains(&case.id));
            report.student.iter_mut().for_each(|standing| standing.student = student.clone());
            manifest.conclude(&mut report);
            store.save_result(&student.id, &report)?;
            self.tell(Brief::of(manifest, &report).outdated(), false)?;
        }
        Ok(())
    }

    /// Puts in the report what the build found.
    fn describe(
        &self,
        files: &Files,
        prepared: &mut Prepared,
        Marking { report, standing, .. }: &mut Marking,
    ) {
        let grader = self.batch.grader;
        // The student's own file may have been renamed on its way here.
        let program = format!("./{}", grader.suite.binary.as_deref().unwrap_or("program"));
        prepared.submission.command = grader.command_for(&program);
        let target = if prepared.is_program { &program } else { "." };
        report.command =
            format!("grader run {} --suite {}", shell_word(target), shell_word(&grader.suite.name));
        let remarks = files.remarks.iter().map(escape);
        report.notes = remarks.clone().chain(prepared.submission.notes.iter().cloned()).collect();
        report.fallback.clone_from(&prepared.submission.fallback);
        report.fixes.clone_from(&prepared.fixes);
        standing.bad_archive = prepared.is_bad_archive;
        standing.is_project = prepared.submission.is_project;
        standing.remarks = remarks.chain(prepared.submission.choices.iter().cloned()).collect();
        // Files that changed while they were copied are not those that the fingerprint stands for.
        if fingerprint::of_submission(files, &self.settings) != standing.fingerprint {
            standing.fingerprint.clear();
        }
    }

    fn grade_case(
        &self,
        prepared: &Prepared,
        index: usize,
        blocker: Option<Finding>,
    ) -> Vec<CaseResult> {
        let case = self.batch.cases[index];
        let results = self.batch.grader.grade_case(&prepared.submission, case, blocker);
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
    ) -> Result<(), BatchError> {
        let Some(mut last) = Arc::into_inner(shared) else { return Ok(()) };
        match last.marking.get_mut().unwrap_or_else(PoisonError::into_inner).agenda.next_wave() {
            none if none.is_empty() => {
                let marking = last.marking.into_inner().unwrap_or_else(PoisonError::into_inner);
                self.finish(marking, Some(&last.prepared))
            }
            wave => self.spawn(scope, last, wave),
        }
    }

    /// `built` is what ran, if anything had to.
    fn finish(&self, marking: Marking, built: Option<&Prepared>) -> Result<(), BatchError> {
        let Marking { entry, mut report, standing, before, agenda } = marking;
        let Batch { manifest, store, .. } = self.batch;
        agenda.results.into_iter().flatten().flatten().for_each(|result| report.add(result));
        self.schemes[usize::from(standing.is_project)].award(&mut report.cases);
        if let Some(built) = built {
            self.batch.grader.explain(&built.submission, self.batch.cases, &mut report);
        }
        for (student, before) in entry.students.iter().zip(before) {
            report.target = escape(&student.name);
            report.student = Some(Standing { student: student.clone(), ..standing.clone() });
            manifest.conclude(&mut report);
            store.save_result(&student.id, &report)?;
            let mut brief = Brief::of(manifest, &report);
            brief.before = before.map(|before| Before::of(&before, &report));
            self.tell(brief, built.is_some())?;
        }
        Ok(())
    }

    fn tell(&self, brief: Brief, ran: bool) -> Result<(), BatchError> {
        self.done
            .send(Ok((brief, ran)))
            .map_err(|_| Fault("The batch was abandoned.".into()).into())
    }

    fn report_failure(&self, outcome: Result<(), BatchError>) {
        if let Err(error) = outcome {
            let _ = self.done.send(Err(error));
        }
    }
}
