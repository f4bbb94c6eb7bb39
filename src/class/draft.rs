//! The report of one version of a submission while it is graded. It starts with all that is
//! stored and still holds.

use std::collections::HashMap;

use super::entry::fingerprint;
use super::store::{Attempt, Compilers, Manifest, Stored, record_of};
use crate::model::visible::{escape, shell_word};
use crate::model::{Case, CaseResult, Finding, Record, Report, Standing, Student, Verdict};
use crate::runner::{Agenda, Grader, Submission, class_scheme, explain};
use crate::score::Scheme;
use crate::submission::{Files, Prepared, SourceCopy, submitted_files};

/// What every draft of a run starts from.
pub struct Template<'a> {
    grader: &'a Grader<'a>,
    cases: &'a [&'a Case],
    manifest: &'a Manifest,
    blank: Report,
    settings: String,
    /// Of each case, and the same again for each of their results.
    case_fingerprints: Vec<String>,
    result_fingerprints: Vec<String>,
    prebuilt_scheme: Scheme,
    project_scheme: Scheme,
    compilers: Compilers,
}

pub struct Grading<'a> {
    /// Without its cases and its student.
    report: Report,
    standing: Standing,
    pub agenda: Agenda<'a>,
    sources: Option<SourceCopy>,
    /// Whether a stored result of the same files gave it its start.
    pub is_resumed: bool,
}

impl Grading<'_> {
    /// The same commit may have been picked for another reason, or under another deadline.
    pub fn time(&mut self, files: &Files) {
        self.standing.timing = files.revision.as_ref().map(|revision| revision.timing.clone());
    }

    /// False for a result from a grader that kept none, and for a copy that has been changed.
    pub fn has_sources(&self) -> bool {
        self.sources.is_some()
    }
}

impl<'a> Template<'a> {
    /// `chosen` is why this suite was used.
    pub fn new(
        grader: &'a Grader<'a>,
        cases: &'a [&'a Case],
        manifest: &'a Manifest,
        chosen: &str,
    ) -> Self {
        let blank = grader.report("", chosen, cases);
        let case_fingerprints: Vec<String> =
            cases.iter().map(|case| fingerprint::of_case(grader.suite, case)).collect();
        let mut result_fingerprints = Vec::new();
        for (case, fingerprint) in cases.iter().zip(&case_fingerprints) {
            result_fingerprints.extend(vec![fingerprint.clone(); case.result_ids().len()]);
        }
        Self {
            grader,
            cases,
            manifest,
            settings: fingerprint::of_settings(grader.suite, &blank.guards),
            blank,
            case_fingerprints,
            result_fingerprints,
            prebuilt_scheme: class_scheme(grader.suite, cases, false),
            project_scheme: class_scheme(grader.suite, cases, true),
            compilers: Compilers::default(),
        }
    }

    pub fn fingerprint(&self, files: &Files) -> String {
        fingerprint::of_submission(files, &self.settings)
    }

    /// `valid` is a stored result of the files that have this fingerprint.
    pub fn draft(
        &self,
        student: &Student,
        fingerprint: String,
        valid: Option<&Stored>,
    ) -> Grading<'a> {
        let mut report = self.blank.clone();
        let mut standing = Standing { fingerprint, ..Standing::new(student.clone()) };
        if let Some(Stored { report: old, .. }) = valid {
            report.notes.clone_from(&old.notes);
            report.command.clone_from(&old.command);
            report.fixes.clone_from(&old.fixes);
            report.asides.clone_from(&old.asides);
            report.fallback =
                old.fallback.as_ref().and_then(|used| self.grader.fallback(used.index));
            standing = old.student.clone().unwrap_or(standing);
        }
        standing.case_fingerprints.clone_from(&self.result_fingerprints);
        let results = self.reusable(valid.map(|stored| &stored.report));
        Grading {
            report,
            standing,
            agenda: Agenda::new(self.grader.suite, self.cases, results),
            sources: valid.and_then(Stored::sources),
            is_resumed: valid.is_some(),
        }
    }

    /// Each case's stored results, with today's hint, if they still hold.
    fn reusable(&self, stored: Option<&Report>) -> Vec<Option<Vec<CaseResult>>> {
        let mut known: HashMap<&String, (&String, &CaseResult)> = HashMap::new();
        if let Some(Report { student: Some(standing), cases, .. }) = stored {
            let pairs = standing.case_fingerprints.iter().zip(cases);
            let judged = pairs.filter(|(_, old)| old.verdict != Verdict::GraderError);
            known.extend(judged.map(|(fingerprint, old)| (&old.id, (fingerprint, old))));
        }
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
        self.cases.iter().zip(&self.case_fingerprints).map(results_of).collect()
    }

    /// Puts in the draft what the files hold, and what their build found.
    pub fn describe(&self, files: &Files, prepared: &mut Prepared, draft: &mut Grading) {
        let (grader, Grading { report, standing, .. }) = (self.grader, &mut *draft);
        // The student's own file may have been renamed on its way here.
        let program = format!("./{}", grader.suite.binary.as_deref().unwrap_or("program"));
        prepared.submission.command = grader.command_for(&program);
        let target = if prepared.is_program { &program } else { "." };
        let suite = grader.suite_argument();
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
        standing.chosen_under =
            if is_contested { Some(self.manifest.suite_fingerprint.clone()) } else { None };
        standing.remarks = remarks.chain(prepared.submission.choices.iter().cloned()).collect();

        let hidden = &grader.sandbox.left_out_of(files.paths());
        let sources = prepared.path().map(|path| SourceCopy::of(path, hidden)).unwrap_or_default();
        let handed_in = match &prepared.checkout {
            Some(folder) => &vec![(folder.path().into(), None)],
            None => &files.sources,
        };
        // The results that are reused came from the compilers of their day.
        let mut compilers = standing.record.take().unwrap_or_default().compilers;
        compilers.extend(self.compilers.used_for(&sources, grader.suite));
        compilers.sort();
        compilers.dedup();
        standing.record = Some(Record {
            compilers,
            files: submitted_files(handed_in, hidden),
            sources: sources.hashes(),
            sources_left_out: sources.left_out,
            ..Record::default()
        });
        // Files that changed while they were copied are not those that the fingerprint stands for.
        if self.fingerprint(files) != standing.fingerprint {
            standing.fingerprint.clear();
        }
        draft.sources = Some(sources);
    }

    /// Once every case has its results. `built` is what ran, if anything had to.
    pub fn complete(
        &self,
        draft: Grading,
        built: Option<&Submission>,
        stored: &[&Stored],
    ) -> Attempt {
        let Grading { mut report, mut standing, agenda, sources, .. } = draft;
        for result in agenda.results.into_iter().flatten().flatten() {
            report.add(result);
        }
        let scheme = if standing.is_project { &self.project_scheme } else { &self.prebuilt_scheme };
        scheme.award(&mut report.cases);
        if let Some(built) = built {
            explain(self.grader, built, self.cases, &mut report);
        }
        if let Some(record) = &mut standing.record {
            self.date(record, &report, stored);
        }
        report.student = Some(standing);
        Attempt { report, sources }
    }

    /// A grading that finds just what a stored one did keeps its time, and so rewrites nothing.
    fn date(&self, record: &mut Record, report: &Report, stored: &[&Stored]) {
        record.grader_version = env!("CARGO_PKG_VERSION").into();
        record.suite.clone_from(&report.suite);
        record.suite_digest.clone_from(&self.manifest.suite_fingerprint);
        for Stored { report: old, .. } in stored {
            let Some(old_record) = record_of(old) else { continue };
            record.graded_at.clone_from(&old_record.graded_at);
            if record == old_record && self.findings(old).eq(self.findings(report)) {
                return;
            }
        }
        record.graded_at.clone_from(&self.manifest.run_began);
    }

    fn findings(&self, report: &Report) -> impl Iterator<Item = (Verdict, f64)> {
        let is_manual =
            |id: &String| self.manifest.said.manual_cases.iter().any(|case| case.id == *id);
        let judged = report.cases.iter().filter(move |case| !is_manual(&case.id));
        judged.map(|case| (case.verdict, case.credit))
    }
}
