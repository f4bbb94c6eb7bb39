//! Enters a submission's results for each of its students, and collects them for the class.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::conclusion::{Assessor, Conclusion};
use super::entry::Entry;
use super::identical;
use super::rescoring::{earlier_result, quote_lines, shown_sources};
use super::shelf::Unexplained;
use super::store::{Attempt, History, Movement, Publication, Published, RESULT, Store, record_of};
use super::summary::Brief;
use super::visible_cases::VisibleCases;
use crate::model::{
    Adjustment, ChangeReason, CommandError, FEEDBACK_PAGE, Fault, MarkChange, Report,
    SOURCES_FOLDER, Status, Student,
};
use crate::report::json;
use crate::score;
use crate::sys::files;

/// Within a student's folder: the history of one who has no result to show it.
pub const HISTORY: &str = "history.json";
/// Likewise: the best of the commits that were graded too, and did not count.
pub const PASSED_OVER: &str = "other-commit";

#[derive(Clone, Copy)]
pub struct Ledger<'a> {
    pub store: &'a Store,
    pub assessor: Assessor<'a>,
    pub history: &'a History,
    pub before: &'a Publication,
    /// The marks that the history has and `before` lacks, as after a run that was killed at its end.
    pub logged: &'a Publication,
}

/// What the class's files need of one student.
pub struct Entered {
    pub brief: Brief,
    pub published: Published,
    /// For the log, if the mark is another.
    pub line: Option<MarkChange>,
    pub movement: Option<Movement>,
    /// A digest of the files' contents alone, once unpacked.
    pub contents: Option<String>,
    pub unexplained: Option<Unexplained>,
}

impl Ledger<'_> {
    pub fn enter(
        self,
        entry: &Entry,
        student: &Student,
        Conclusion { mut report, counted, mut runner_up }: Conclusion,
        attempts: &[Option<Attempt>],
    ) -> Result<Entered, CommandError> {
        let folder = self.store.student_folder(&student.id);
        let save_sources = |place: usize, report: &mut Report, to: &Path| {
            let sources = self.store.sources(&entry.folder(), &entry.versions[place].name, report);
            quote_lines(report, sources.as_ref());
            sources.map_or(Ok(()), |sources| sources.save(&to.join(SOURCES_FOLDER)))
        };
        save_sources(counted, &mut report, &folder)?;
        let other = folder.join(PASSED_OVER);
        if let Some((place, report)) = &mut runner_up {
            save_sources(*place, report, &other)?;
            self.store.update(other.join(RESULT), json::render(report).as_bytes())?;
        } else if other.exists() {
            files::remove_folder(&other).map_err(Fault::while_trying("remove an old result"))?;
        }
        let basis = attempts[counted].as_ref().map(|it| it.basis.clone()).unwrap_or_default();
        self.enter_report(student, Published::of(&report, basis).shared_by(entry), report)
    }

    fn enter_report(
        self,
        student: &Student,
        now: Published,
        mut report: Report,
    ) -> Result<Entered, CommandError> {
        let manifest = self.assessor.manifest;
        let (brief, mut now) =
            (Brief::of(manifest, &report), now.under_rubrics(&manifest.suite.manual_cases));
        let mut line = None;
        if let Some(standing) = &mut report.student {
            line = self.line(student, &now, standing.status, &standing.adjustments);
            standing.history =
                self.history.marks(&student.id).iter().chain(&line).cloned().collect();
            now.lines = standing.history.len();
        }
        self.store.save_result(&student.id, &report)?;
        let _ = fs::remove_file(self.store.student_folder(&student.id).join(HISTORY));
        let contents = record_of(&report).and_then(identical::contents_of);
        Ok(Entered {
            brief,
            movement: self.movement(student, &now),
            published: now,
            line,
            contents,
            unexplained: None,
        })
    }

    /// For a student whose submission is not graded now.
    pub fn enter_outdated(
        self,
        entry: &Entry,
        student: &Student,
        visible: Option<&VisibleCases>,
    ) -> Result<Entered, CommandError> {
        let before = self.before.get(&student.id).filter(|before| before.work.is_some());
        let is_set = score::set_score(self.assessor.said.adjustments_of(&student.id)).is_some();
        let earlier = earlier_result(self.assessor, self.store, (entry, student), visible)?;
        let Some(mut report) = earlier else {
            if is_set {
                return self.enter_without_result(student, Status::NotGraded);
            }
            let brief = Brief::absent(self.assessor, student, Status::NotGraded);
            let lines = self.history.marks(&student.id).len();
            let mut published = before.cloned().unwrap_or_default();
            published.lines = lines;
            return Ok(Entered {
                brief,
                published,
                line: None,
                movement: None,
                contents: None,
                unexplained: None,
            });
        };
        let sources = shown_sources(self.store, &report);
        quote_lines(&mut report, sources.as_ref());
        let now = Published::of(&report, before.map(|it| it.basis.clone()).unwrap_or_default());
        let entered = self.enter_report(student, now, report)?;
        Ok(Entered { brief: entered.brief.outdated(self.assessor, entry), ..entered })
    }

    /// Their only possible score is one that staff set.
    pub fn enter_without_result(
        self,
        student: &Student,
        status: Status,
    ) -> Result<Entered, CommandError> {
        let brief = Brief::absent(self.assessor, student, status);
        let mut now = Published::only(brief.row.score.map(|score| (score, brief.row.max_score)));
        let adjustments = self.assessor.said.adjustments_of(&student.id);
        let past = self.history.marks(&student.id);
        let line = self.line(student, &now, brief.row.status, adjustments);
        let line = line.filter(|line| line.score.is_some() || !past.is_empty());
        let (history, folder) =
            (Vec::from_iter(past.iter().chain(&line)), self.store.student_folder(&student.id));
        if !history.is_empty() {
            self.store.update(folder.join(HISTORY), json::render(&history).as_bytes())?;
        }
        // It may be of a team that they were wrongly thought to be in.
        let _ = fs::remove_file(folder.join(FEEDBACK_PAGE));
        now.lines = history.len();
        Ok(Entered {
            brief,
            movement: self.movement(student, &now),
            published: now,
            line,
            contents: None,
            unexplained: None,
        })
    }

    fn movement(self, student: &Student, now: &Published) -> Option<Movement> {
        let mut earlier =
            [self.before, self.logged].into_iter().filter_map(|it| it.get(&student.id));
        earlier.find_map(|before| {
            let is_first_work =
                before.work.is_none() && before.mark.is_none() && now.work.is_some();
            if is_first_work { None } else { before.movement_to(now, student) }
        })
    }

    fn line(
        self,
        student: &Student,
        now: &Published,
        status: Status,
        adjustments: &[Adjustment],
    ) -> Option<MarkChange> {
        let (manifest, last) = (self.assessor.manifest, self.history.marks(&student.id).last());
        if last.is_some_and(|last| last.score.map(|score| (score, last.max_score)) == now.mark) {
            return None;
        }
        let reasons = match (self.logged.get(&student.id).or(self.before.get(&student.id)), last) {
            (_, None) if now.work.is_some() => vec![ChangeReason::FirstGrading],
            (Some(before), _) => before.reasons_for(now),
            (None, None) => vec![ChangeReason::Adjustment],
            (None, Some(_)) => vec![ChangeReason::Regrade],
        };
        let names_them =
            reasons.contains(&ChangeReason::Adjustment) || reasons == [ChangeReason::FirstGrading];
        let named = if names_them { adjustments } else { &[] };
        let told = self.history.marks(&student.id).iter().flat_map(|line| &line.signed);
        let told: HashSet<&String> = told.collect();
        let signed = self.assessor.said.signed.get(&student.id).into_iter().flatten();
        Some(MarkChange {
            at: manifest.run_began.clone(),
            score: now.mark.map(|(score, _)| score),
            max_score: now.mark.map_or(manifest.suite.max_score, |(_, out_of)| out_of),
            status,
            reasons,
            adjustments: named.iter().map(|adjustment| adjustment.reason.clone()).collect(),
            withdrawn: self.history.withdrawn(&student.id).to_vec(),
            signed: signed.filter(|it| !told.contains(it)).cloned().collect(),
        })
    }
}
