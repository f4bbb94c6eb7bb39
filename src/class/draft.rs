//! The report of one version of a submission while it is graded. It starts with all that is
//! stored and still holds.

use std::collections::HashMap;
use std::path::Path;

use super::class_suite::ClassSuite;
use super::entry::fingerprint::{self, StaffPrograms};
use super::store::{Attempt, Basis, Compilers, Manifest, record_of};
use super::visible_cases::VisibleCases;
use crate::files::name_of;
use crate::model::visible::{escape, shell_word};
use crate::model::{
    Case, CaseResult, Fault, Finding, Record, Report, Review, Standing, Student, Verdict,
};
use crate::runner::{
    Agenda, Grader, class_scheme, grade_case, grader_error, unexplained, worth_explaining,
};
use crate::score::Scheme;
use crate::submission::{Files, Prepared, SourceCopy, submitted_files};

/// What every draft of a run starts from.
pub struct Template<'a> {
    pub grader: &'a Grader<'a>,
    pub cases: &'a [&'a Case],
    manifest: &'a Manifest,
    blank: Report,
    basis: Basis,
    /// With the guards.
    settings: String,
    /// Of each case, and the same again for each of their results.
    case_fingerprints: &'a [String],
    result_fingerprints: Vec<String>,
    watched: Vec<StaffPrograms>,
    prebuilt_scheme: Scheme,
    project_scheme: Scheme,
    pub compilers: Compilers,
    pub visible: VisibleCases<'a>,
}

pub struct Grading<'a> {
    /// Without its cases and its student.
    report: Report,
    standing: Standing,
    pub agenda: Agenda<'a>,
    basis: Basis,
    elsewhere: Vec<String>,
    /// Unless the store has them already.
    sources: Option<SourceCopy>,
    /// What was stored, whether or not it still holds.
    old: Option<Attempt>,
    /// Whether that gave it its start.
    pub is_resumed: bool,
    unexplained: Vec<String>,
}

impl<'a> Template<'a> {
    pub fn new(setting: &'a ClassSuite<'a>, manifest: &'a Manifest) -> Self {
        let ClassSuite { grader, cases, chosen, case_fingerprints, suite_files, .. } = setting;
        let (blank, suite) = (grader.report("", chosen, cases), grader.suite);
        let mut result_fingerprints = Vec::new();
        for (case, fingerprint) in cases.iter().zip(case_fingerprints) {
            result_fingerprints.extend(vec![fingerprint.clone(); case.result_ids().len()]);
        }
        Self {
            grader,
            cases,
            manifest,
            basis: Basis {
                suite: manifest.suite.fingerprint.clone(),
                settings: fingerprint::of_settings(suite, &[]),
                read_by: manifest.suite.read_by.clone(),
                suite_files: suite_files.clone(),
                ..Basis::default()
            },
            settings: fingerprint::of_settings(suite, &blank.guards),
            blank,
            case_fingerprints,
            result_fingerprints,
            watched: cases.iter().map(|case| StaffPrograms::for_case(suite, case)).collect(),
            prebuilt_scheme: class_scheme(suite, cases, false),
            project_scheme: class_scheme(suite, cases, true),
            compilers: Compilers::default(),
            visible: VisibleCases::of(setting),
        }
    }

    /// Other cases or points may choose another program, and no result is made by two.
    fn has_same_program(&self, standing: &Standing) -> bool {
        standing.chosen_under.as_ref().is_none_or(|then| *then == self.basis.suite)
    }

    /// Nothing of `old` is used without its `sources`, since it could not show what it was about.
    pub fn draft(
        &self,
        files: &Files,
        [work, fix]: [&str; 2],
        old: Option<Attempt>,
        sources: Option<SourceCopy>,
    ) -> Grading<'a> {
        let fingerprint = fingerprint::of_submission(files, &self.settings);
        let valid = old.as_ref().zip(sources).and_then(|(old, sources)| {
            let standing = old.report.student.as_ref()?;
            let results = self.reusable(&old.report, false);
            // No result is made by two compilers either.
            let has_same_compilers = || {
                let now = self.compilers.used_for(&sources, self.grader.suite);
                standing
                    .record
                    .as_ref()
                    .is_some_and(|then| now.into_values().eq(then.compilers.iter().cloned()))
            };
            let holds = !fingerprint.is_empty()
                && standing.fingerprint == fingerprint
                && self.has_same_program(standing)
                && (results.iter().all(Option::is_some) || has_same_compilers());
            if holds { Some(self.resumed(old, results)) } else { None }
        });
        let fresh = || Grading {
            report: self.blank.clone(),
            standing: Standing {
                fingerprint: fingerprint.clone(),
                ..Standing::new(Student::default())
            },
            agenda: Agenda::new(self.grader.suite, self.cases, self.reusable(&self.blank, false)),
            basis: Basis::default(),
            elsewhere: Vec::new(),
            sources: None,
            old: None,
            is_resumed: false,
            unexplained: Vec::new(),
        };
        let basis = Basis { work: work.into(), fix: fix.into(), ..self.basis.clone() };
        Grading { basis, old, ..valid.unwrap_or_else(fresh) }
    }

    fn resumed(&self, attempt: &Attempt, results: Vec<Option<Vec<CaseResult>>>) -> Grading<'a> {
        let (old, Basis { work, fix, .. }) = (&attempt.report, attempt.basis.clone());
        let mut report = Report {
            notes: old.notes.clone(),
            command: old.command.clone(),
            fixes: old.fixes.clone(),
            asides: old.asides.clone(),
            fallback: old.fallback.as_ref().and_then(|used| self.grader.fallback(used.index)),
            guards: old.guards.clone(),
            missing_guards: old.missing_guards.clone(),
            shared_machine: old.shared_machine.clone(),
            ..self.blank.clone()
        };
        self.visible.sort_asides(&mut report);
        Grading {
            report,
            standing: old.student.clone().unwrap_or_else(|| Standing::new(Student::default())),
            agenda: Agenda::new(self.grader.suite, self.cases, results),
            basis: Basis { work, fix, ..self.basis.clone() },
            elsewhere: attempt.elsewhere.clone(),
            sources: None,
            old: None,
            is_resumed: true,
            unexplained: attempt.unexplained.clone(),
        }
    }

    /// With today's points and hints, for work that is not at hand. `None` if something must run.
    pub fn carry_over(&self, mut old: Attempt) -> Option<Attempt> {
        let (was, now) = (old.basis.clone(), &self.basis);
        let standing = old.report.student.as_mut()?;
        if was.read_by != now.read_by {
            // Another version's fingerprints cannot be compared, but the suite's files can.
            let has_same_files = was.suite_files.is_empty() || was.suite_files == now.suite_files;
            let ids = old.report.cases.iter().map(|case| &case.id);
            if !has_same_files || !ids.eq(&self.manifest.suite.case_ids) {
                return None;
            }
            if was.suite_files.is_empty() {
                let remark = "An earlier grader gave these verdicts, and only its download can show whether they fit today's suite.";
                standing.remarks.push(remark.into());
            }
            standing.case_fingerprints.clone_from(&self.result_fingerprints);
            standing.chosen_under = standing.chosen_under.as_ref().and(Some(now.suite.clone()));
            // The first release did not say, and only a build leaves every case its points.
            standing.is_project |=
                standing.record.is_none() && old.report.max_score == self.manifest.suite.max_score;
        } else if was.settings != now.settings || !self.has_same_program(standing) {
            return None;
        }
        let mut draft = self.resumed(&old, self.reusable(&old.report, true));
        if draft.agenda.next_wave().is_empty() { Some(self.complete(draft, false).0) } else { None }
    }

    /// Each case's stored results, with today's hint, if they still hold.
    fn reusable(&self, stored: &Report, keeps_errors: bool) -> Vec<Option<Vec<CaseResult>>> {
        let fingerprints = stored.student.iter().flat_map(|standing| &standing.case_fingerprints);
        let pairs = fingerprints.zip(&stored.cases);
        let judged = pairs.filter(|(_, old)| keeps_errors || old.verdict != Verdict::GraderError);
        let known: HashMap<&String, (&String, &CaseResult)> =
            judged.map(|(fingerprint, old)| (&old.id, (fingerprint, old))).collect();
        let results_of = |(case, fingerprint): (&&Case, &String)| {
            // Staff's marks are put in later. Until then the case blocks no other, and keeps the
            // description and the hint that a low mark shows.
            if case.is_manual() {
                return Some(vec![CaseResult {
                    verdict: Verdict::Skipped,
                    ..CaseResult::new(case, &case.id, Finding::new(Verdict::GoalMissed, ""))
                }]);
            }
            let one = |id: &String| {
                let (_, old) = known.get(id).filter(|(stored, _)| *stored == fingerprint)?;
                let result = CaseResult::new(case, id, old.finding());
                Some(CaseResult { input_guessed: old.input_guessed, ..result })
            };
            case.result_ids().iter().map(one).collect()
        };
        self.cases.iter().zip(self.case_fingerprints).map(results_of).collect()
    }

    /// Puts in the draft what the files hold, and what their build found.
    pub fn describe(&self, files: &Files, prepared: &mut Prepared, draft: &mut Grading) {
        let (grader, Grading { report, standing, .. }) = (self.grader, &mut *draft);
        // The student's own file may have been renamed on its way here.
        let program = format!("./{}", grader.suite.binary.as_deref().unwrap_or("program"));
        prepared.submission.command = grader.command_for(&program);
        let target = if prepared.is_program { &program } else { "." };
        // Students have a copy of their own, if any, so staff's path is of no use to them.
        let suite = name_of(grader.suite_argument().as_ref());
        report.command =
            format!("grader run {} --suite {}", shell_word(target), shell_word(&suite));
        let remarks = files.remarks.iter().map(escape);
        report.notes = remarks.clone().chain(prepared.submission.notes.iter().cloned()).collect();
        report.fallback.clone_from(&prepared.submission.fallback);
        report.fixes.clone_from(&prepared.fixes);
        standing.bad_archive = prepared.is_bad_archive;
        standing.is_program = prepared.is_program;
        standing.is_project = prepared.submission.is_project;
        let is_contested = prepared.submission.is_contested;
        standing.chosen_under = if is_contested { Some(self.basis.suite.clone()) } else { None };
        standing.remarks = remarks.chain(prepared.submission.choices.iter().cloned()).collect();

        let hidden = &grader.sandbox.left_out_of(files.paths());
        let sources = prepared.path().map(|path| SourceCopy::of(path, hidden)).unwrap_or_default();
        let handed_in = match &prepared.checkout {
            Some(folder) => &vec![(folder.path().into(), None)],
            None => &files.sources,
        };
        let compilers = self.compilers.used_for(&sources, grader.suite);
        let class_had = |(tool, now): (&String, &String)| {
            self.manifest
                .compilers
                .get(tool)
                .filter(|then| *then != now)
                .map(|then| [now.clone(), then.clone()])
        };
        let other_compiler = compilers.iter().find_map(class_had);
        standing.record = Some(Record {
            compilers: compilers.into_values().collect(),
            files: submitted_files(handed_in, hidden),
            sources: sources.hashes(),
            sources_left_out: sources.left_out,
            grader_version: env!("CARGO_PKG_VERSION").into(),
            ..Record::default()
        });
        // Files that changed while they were copied are not those that the fingerprint stands for.
        if fingerprint::of_submission(files, &self.settings) != standing.fingerprint {
            standing.fingerprint.clear();
        }
        let is_absent = |module: &&String| {
            !sources.files().any(|(path, _)| Path::new(path).starts_with(module))
        };
        draft.elsewhere = sources.kept_elsewhere();
        draft.elsewhere.extend(prepared.submodules.iter().filter(is_absent).cloned());
        draft.elsewhere.sort();
        draft.elsewhere.dedup();
        draft.sources = Some(sources);
        if let Some(compilers) = other_compiler {
            hold_failed_build(prepared, draft, compilers);
        }
    }

    pub fn grade_case(
        &self,
        prepared: &Prepared,
        index: usize,
        blocker: Option<Finding>,
    ) -> Vec<CaseResult> {
        let case = self.cases[index];
        let results = grade_case(self.grader, &prepared.submission, case, blocker);
        let Some(path) = self.watched[index].changed() else { return results };
        let name = path.file_name().unwrap_or_default().display();
        let fault =
            Fault(format!("The suite's {name} changed while the class was graded. Grade again."));
        CaseResult::for_all(case, &grader_error(fault))
    }

    /// The ids of the failures that should be looked into now.
    pub fn to_explain(&self, attempt: &Attempt) -> Vec<String> {
        worth_explaining(self.grader, self.cases, &attempt.report, &attempt.unexplained)
    }

    pub fn is_result_of(&self, report: &Report, files: &Files) -> bool {
        let now = fingerprint::of_submission(files, &self.settings);
        report.student.as_ref().is_some_and(|standing| standing.fingerprint == now)
    }

    /// Once every case has its results. `has_run` tells whether anything had to.
    pub fn complete(&self, draft: Grading, has_run: bool) -> (Attempt, Option<SourceCopy>) {
        let Grading { mut report, mut standing, agenda, basis, elsewhere, sources, old, .. } =
            draft;
        for result in agenda.results.into_iter().flatten().flatten() {
            report.add(result);
        }
        let scheme = if standing.is_project { &self.project_scheme } else { &self.prebuilt_scheme };
        scheme.award(&mut report.cases);
        let unexplained = unexplained(&report, &draft.unexplained);
        standing.case_fingerprints.clone_from(&self.result_fingerprints);
        if let Some(record) = &mut standing.record {
            record.suite.clone_from(&report.suite);
            record.suite_digest.clone_from(&self.basis.suite);
            if has_run {
                self.date(record, &report, old.as_ref().map(|old| &old.report));
            }
        }
        report.student = Some(standing);
        let mut attempt = Attempt::new(basis, elsewhere, report);
        attempt.unexplained = unexplained;
        (attempt, sources)
    }

    /// A grading that finds just what the stored one did keeps its time, and so rewrites nothing.
    fn date(&self, record: &mut Record, report: &Report, old: Option<&Report>) {
        let findings = |report: &Report| {
            Vec::from_iter(report.cases.iter().map(|case| (case.verdict, case.credit)))
        };
        if let Some((old, old_record)) = old.zip(old.and_then(record_of)) {
            record.graded_at.clone_from(&old_record.graded_at);
            if record == old_record && findings(old) == findings(report) {
                return;
            }
        }
        record.graded_at.clone_from(&self.manifest.run_began);
    }
}

/// A build that fails under another compiler than the class had may not have failed under that.
fn hold_failed_build(prepared: &mut Prepared, draft: &Grading, [now, then]: [String; 2]) {
    let has_failed_before = draft.old.as_ref().is_some_and(|old| {
        (&old.basis.work, &old.basis.fix) == (&draft.basis.work, &draft.basis.fix)
            && old.report.has(Verdict::BuildFailed)
    });
    if let Err(failure) = &mut prepared.submission.program
        && failure.verdict == Verdict::BuildFailed
        && !has_failed_before
        && !prepared.is_bad_archive
    {
        let review = Review {
            reason: format!(
                "The build fails under {now}, where the class had {then}. {}",
                failure.message
            ),
            next_step: "Grade it with the class's compiler, or set the score.".into(),
        };
        *failure = Finding::held(review).showing(std::mem::take(&mut failure.evidence.excerpts));
    }
}
