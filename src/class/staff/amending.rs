//! Carries a marker's changes into what staff have said. Each new row is read as a sheet's would be.

use std::collections::BTreeSet;
use std::path::Path;

use super::adjustments::sets_score;
use super::clashes::{check, clash, item_case, item_under, number_over, says_the_same};
use super::consultation::SheetKind;
use super::decisions::{Decisions, KINDS};
use super::folder::Topic;
use super::marks::COMMENT;
use super::reader::Reader;
use super::statement::{MARKER, Statement, WHEN, tabulated};
use crate::class::people::Subject;
use crate::model::visible::escape;
use crate::model::{Amendment, Annotation, CommandError, RowCells, StaffSheet};
use crate::report::grades_csv::spreadsheet::{self, guarded, unguarded};
use crate::sheet::Sheet;

/// Why something was not done.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    #[error("{0}")]
    Refused(String),
    /// Someone else has changed the same thing. With the changes that would replace theirs.
    #[error("{0}")]
    Clash(String, Vec<Amendment>),
    /// It may work later as it is.
    #[error("{0}")]
    Hindered(String),
}

impl From<CommandError> for Setback {
    fn from(error: CommandError) -> Self {
        Self::Hindered(error.to_string())
    }
}

pub struct Amender<'a> {
    pub reader: Reader<'a>,
    /// The student's team if they have one, and the student.
    pub subjects: [Subject; 2],
    pub marker: &'a str,
    pub when: String,
    /// A digest of what is graded, if anything is.
    pub work: Option<&'a str>,
    /// Whether the student's source has the file and the line that a comment names.
    pub has_place: &'a dyn Fn(&Annotation) -> bool,
}

pub fn cells_of(sheet: StaffSheet, statement: &Statement) -> RowCells {
    let rows = (SheetKind::of(sheet).rows)(std::slice::from_ref(statement));
    let cells = rows[0].iter().zip(&rows[1]).map(|(one, other)| (unguarded(one), unguarded(other)));
    let said =
        cells.filter(|(heading, text)| !text.is_empty() && !["student", "team"].contains(heading));
    said.map(|(heading, text)| (heading.into(), text.into())).collect()
}

/// Whether it is given for one piece of work.
pub fn has_work(sheet: StaffSheet, statement: &Statement) -> bool {
    sheet == StaffSheet::Comments || sheet == StaffSheet::Marks && statement.about != COMMENT
}

impl Amender<'_> {
    /// Returns the changes that undo these. After a setback, `decisions` are of no use.
    pub fn amend(
        &mut self,
        decisions: &mut Decisions,
        changes: &[Amendment],
    ) -> Result<Vec<Amendment>, Setback> {
        let (mut undo, mut clashes, mut rebased) = (Vec::new(), Vec::new(), changes.to_vec());
        let mut removals = Vec::new();
        for (change, instead) in changes.iter().zip(&mut rebased) {
            let (sheet, subject) =
                (change.sheet, self.subjects[usize::from(change.is_own)].clone());
            let from =
                change.from.as_ref().map(|it| self.read(sheet, &subject, it, true)).transpose()?;
            let to = change
                .to
                .as_ref()
                .map(|it| self.signed(sheet, &subject, it, from.as_ref()))
                .transpose()?;
            if change.is_blank
                && let Some(item) = to.as_ref().and_then(|it| item_under(it, decisions))
            {
                clashes.push(clash(StaffSheet::Comments, Some(item)));
                instead.is_blank = false;
            }
            let is_undo = change.to.as_ref().is_some_and(|cells| cells.contains_key("work"));
            if let Some(number) = to.as_ref().and_then(|it| number_over(it, decisions))
                && number.cell(MARKER) != self.marker
                && !is_undo
                && from.as_ref().and_then(item_case).is_none()
            {
                clashes.push(clash(StaffSheet::Marks, Some(number)) + " It replaces any item.");
                let from = Some(cells_of(StaffSheet::Marks, number));
                removals.push(Amendment {
                    sheet: StaffSheet::Marks,
                    from,
                    to: None,
                    ..change.clone()
                });
            }
            let present = decisions.of_mut(Topic::of(sheet));
            match check(present, from.as_ref(), to.as_ref()) {
                Ok(()) => undo.extend(self.exchange(present, change, from, to)),
                Err(theirs) => {
                    clashes.push(clash(sheet, theirs));
                    instead.from = theirs.map(|it| cells_of(sheet, it));
                }
            }
        }
        // A row after one that sets the score is refused, and an undo may bring one back.
        decisions.of_mut(Topic::Adjustments).sort_by_key(sets_score);
        undo.retain(|it| it.from != it.to);
        undo.reverse();
        if clashes.is_empty() {
            Ok(undo)
        } else {
            Err(Setback::Clash(clashes.join(" "), [removals, rebased].concat()))
        }
    }

    /// Puts `to` in the place of `from`, which are the rows of `change`. Returns what undoes that.
    fn exchange(
        &self,
        present: &mut Vec<Statement>,
        change: &Amendment,
        from: Option<Statement>,
        to: Option<Statement>,
    ) -> Vec<Amendment> {
        let undoing = |from, to| Amendment { from, to, is_blank: false, ..change.clone() };
        let has_key = |old: &Statement| from.iter().chain(&to).any(|it| it.key() == old.key());
        let old: Vec<Statement> = present.extract_if(.., |old| has_key(old)).collect();
        // It was sent again, or another marker has said just this, and it is theirs to undo.
        if let ([only], Some(new)) = (&old[..], &to)
            && says_the_same(only, new)
            && only.work() == new.work()
        {
            let is_ours = only.cell(MARKER) == self.marker;
            present.extend(old);
            return if is_ours {
                vec![undoing(change.to.clone(), change.from.clone())]
            } else {
                Vec::new()
            };
        }
        let to = to.map(|new| with_notes_of(new, &old));
        let mut then =
            old.iter().filter(|it| !it.value.is_empty()).map(|it| cells_of(change.sheet, it));
        let mut undo = vec![undoing(to.as_ref().map(|it| cells_of(change.sheet, it)), then.next())];
        undo.extend(then.map(|cells| undoing(None, Some(cells))));
        present.extend(to);
        undo
    }

    /// `is_kept` for a row that the sheet has had, and that need not be sound today.
    fn read(
        &mut self,
        sheet: StaffSheet,
        subject: &Subject,
        cells: &RowCells,
        is_kept: bool,
    ) -> Result<Statement, Setback> {
        let cells = cells.iter().filter(|(heading, _)| ![MARKER, WHEN].contains(&heading.as_str()));
        let cells = cells.map(|(heading, text)| (guarded(heading), guarded(text))).collect();
        let row = Statement::new(subject.clone(), "", String::new()).row(cells);
        let bytes = spreadsheet::render(tabulated(&[], vec![row]));
        let bytes = bytes.map_err(|error| Setback::Refused(error.to_string()))?;
        (self.reader.is_kept, self.reader.has_our_ids) = (is_kept, true);
        let read = Sheet::parse(Path::new("it"), &bytes)
            .and_then(|parsed| (SheetKind::of(sheet).read)(&parsed, &mut self.reader));
        match <[Statement; 1]>::try_from(read.map_err(refusal)?) {
            Ok([one]) if one.subject == *subject && !one.value.is_empty() => Ok(one),
            _ => Err(Setback::Refused("A change must say one thing, about this student.".into())),
        }
    }

    /// What an undo brings back keeps its work, and a mark or a comment its marker too.
    fn signed(
        &mut self,
        sheet: StaffSheet,
        subject: &Subject,
        cells: &RowCells,
        replaced: Option<&Statement>,
    ) -> Result<Statement, Setback> {
        let mut new = self.read(sheet, subject, cells, false)?;
        if has_work(sheet, &new) && new.work().is_empty() {
            let nothing =
                || Setback::Refused("Nothing of theirs is graded. Set the score instead.".into());
            new.work = Some(self.work.ok_or_else(nothing)?.into());
            let old = replaced.and_then(|it| it.annotation.as_ref());
            if let Some(annotation) = &new.annotation
                && old.is_none_or(|old| old.place() != annotation.place())
                && !(self.has_place)(annotation)
            {
                return Err(Setback::Refused(format!(
                    "Their source has no {}.",
                    annotation.place()
                )));
            }
        }
        if matches!(sheet, StaffSheet::Marks | StaffSheet::Comments) {
            new.cells.push((MARKER.into(), cells.get(MARKER).map_or(self.marker.into(), escape)));
        } else {
            new.cells
                .extend([(MARKER.into(), self.marker.into()), (WHEN.into(), self.when.clone())]);
        }
        Ok(new)
    }

    /// For the history: what bore on a mark `before`, and is gone.
    pub fn withdrawn(&self, before: &Decisions, after: &Decisions) -> Vec<(Subject, String)> {
        let mut all = Vec::new();
        for kind in KINDS {
            let named = |it: &Statement| Some((it.subject.clone(), kind.described(it)?));
            let mut known: BTreeSet<_> = after.of(kind.topic).iter().filter_map(named).collect();
            for old in before.of(kind.topic) {
                let Some((subject, what)) = named(old).filter(|it| known.insert(it.clone())) else {
                    continue;
                };
                let giver = match [MARKER, WHEN].map(|heading| old.cell(heading)) {
                    ["", _] => String::new(),
                    [marker, ""] => format!(" {marker} had given it."),
                    [marker, when] => format!(" {marker} had given it on {when}."),
                };
                all.push((
                    subject,
                    format!("{what}: {} did, on {}.{giver}", self.marker, self.when),
                ));
            }
        }
        all
    }
}

/// Staff's own columns stay with a row that is changed.
fn with_notes_of(mut new: Statement, old: &[Statement]) -> Statement {
    for (heading, text) in old.iter().flat_map(|it| &it.cells) {
        if new.cell(heading).is_empty() {
            new.cells.push((heading.clone(), text.clone()));
        }
    }
    new
}

/// A reader's complaint, without the place in a sheet that the marker never saw.
fn refusal(error: CommandError) -> Setback {
    let whole = error.to_string();
    let message = whole.split_once(": ").map_or(&*whole, |(_, message)| message);
    Setback::Refused(message.rsplit_once(" (cell ").map_or(message, |(message, _)| message).into())
}
