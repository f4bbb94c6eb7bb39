//! Staff's decisions about single students, once it is known who is in the class.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::consultation::{Consultation, SheetKind};
use super::deadline::Terms;
use super::fixes::Fix;
use super::folder::{Options, StaffFolder, Topic};
use super::giving::Giving;
use super::marks::{self, GivenMarks, MARK_SHEETS};
use super::reader::Reader;
use super::statement::{MARKER, Statement, WHEN};
use super::{adjustments, comments, exceptions};
use crate::class::people::{Finder, Subject};
use crate::model::visible::escape;
use crate::model::{
    Adjustment, Annotation, CommandError, Fault, ManualCase, Points, StaffSheet, some_of,
};

/// All that a mark takes from the staff folder. The maps are by student id.
#[derive(Default)]
pub struct Said {
    pub terms: Terms,
    adjustments: HashMap<String, Vec<Adjustment>>,
    pub marks: HashMap<String, GivenMarks>,
    pub fixes: HashMap<String, Fix>,
    /// Who gave what, as sentences.
    pub signed: HashMap<String, BTreeSet<String>>,
}

impl Said {
    pub fn adjustments_of(&self, id: &str) -> &[Adjustment] {
        self.adjustments.get(id).map_or(&[], Vec::as_slice)
    }
}

/// The statements of the staff folder, with what the options add.
#[derive(Default)]
pub struct Decisions {
    /// For each of `KINDS`.
    sheets: BTreeMap<Topic, Vec<Statement>>,
    pub fixes: Vec<Statement>,
}

/// The sheets whose rows are about single students or teams.
pub(super) const KINDS: [SheetKind; 5] = [ADJUSTMENTS, MARK_SHEETS, COMMENTS, EXTENSIONS, COMMITS];

const COMMENTS: SheetKind = SheetKind {
    topic: Topic::Comments,
    noun: "comment",
    read: comments::read,
    rows: comments::rows,
};
const ADJUSTMENTS: SheetKind = SheetKind {
    topic: Topic::Adjustments,
    noun: "adjustment",
    read: adjustments::read,
    rows: adjustments::rows,
};
const EXTENSIONS: SheetKind = SheetKind {
    topic: Topic::Extensions,
    noun: "extension",
    read: exceptions::read_extensions,
    rows: exceptions::extension_rows,
};
const COMMITS: SheetKind = SheetKind {
    topic: Topic::Commits,
    noun: "commit",
    read: exceptions::read_commits,
    rows: exceptions::commit_rows,
};

impl Topic {
    pub fn of(sheet: StaffSheet) -> Self {
        SheetKind::of(sheet).topic
    }
}

impl SheetKind {
    pub(super) fn of(sheet: StaffSheet) -> Self {
        match sheet {
            StaffSheet::Adjustments => ADJUSTMENTS,
            StaffSheet::Marks => MARK_SHEETS,
            StaffSheet::Comments => COMMENTS,
            StaffSheet::Extensions => EXTENSIONS,
            StaffSheet::Commits => COMMITS,
        }
    }

    /// Such as "the adjustment -2 (late)". `None` if it bears on no mark.
    pub(super) fn described(self, statement: &Statement) -> Option<String> {
        match statement.annotation.as_deref() {
            Some(Annotation { item, .. }) if item.is_empty() => None,
            Some(Annotation { item, case, .. }) => {
                Some(escape(format!("the item {item} ({case})")))
            }
            None if self.topic == Topic::Marks && statement.about == marks::COMMENT => None,
            None => Some(format!("the {} {}", self.noun, statement.shown())),
        }
    }

    /// A sentence for the history, if the row says who gave it.
    fn signed(self, statement: &Statement) -> Option<String> {
        let [marker, when] = [MARKER, WHEN].map(|heading| escape(statement.cell(heading)));
        let when = if when.is_empty() { when } else { format!(" on {when}") };
        if marker.is_empty() {
            return None;
        }
        Some(format!("{marker} gave {}{when}.", self.described(statement)?))
    }
}

impl Decisions {
    pub fn of(&self, topic: Topic) -> &[Statement] {
        self.sheets.get(&topic).map_or(&[], Vec::as_slice)
    }

    pub(super) fn of_mut(&mut self, topic: Topic) -> &mut Vec<Statement> {
        self.sheets.entry(topic).or_default()
    }

    /// Notes which work each new mark and comment is for. `work_of` gives a digest of what is graded.
    pub fn bind(
        &mut self,
        staff: &mut StaffFolder,
        work_of: &dyn Fn(&Subject) -> Option<String>,
    ) -> Result<(), Fault> {
        for kind in [MARK_SHEETS, COMMENTS] {
            let (statements, mut has_changed) = (self.of_mut(kind.topic), false);
            for statement in statements.iter_mut() {
                if statement.about != marks::COMMENT && statement.work().is_empty() {
                    statement.work = work_of(&statement.subject);
                    has_changed |= statement.work.is_some();
                }
            }
            if has_changed {
                staff.put_rows(kind.topic, (kind.rows)(statements))?;
            }
        }
        staff.given.note_bound(self.of(Topic::Marks));
        Ok(())
    }

    /// `graded` gives the work for which a student last had a mark, as a mark and as a fix name it.
    pub fn consult(
        staff: &mut StaffFolder,
        given: &[Options],
        finder: &mut Finder,
        about: (&[ManualCase], Points, &Terms),
        graded: &dyn Fn(&str) -> Option<[String; 2]>,
    ) -> Result<Self, CommandError> {
        let mut fixes = staff.consult_fixes(given, finder)?;
        staff.given.take_as_replaced(&mut fixes, &|fix| {
            let last = finder.members(&fix.subject).iter().find_map(|id| graded(id));
            last.is_some_and(|[_, work]| !fix.work().split(' ').any(|it| it == work))
        });
        fixes.iter().for_each(|fix| finder.note_work(&fix.subject));
        let finder = &*finder;
        let is_stale = |mark: &Statement| {
            let last = finder.members(&mark.subject).iter().find_map(|id| graded(id));
            last.is_some_and(|[work, _]| work != mark.work())
        };
        let mut consultation = Consultation {
            staff,
            reader: Reader::new(finder, about),
            giving: Giving { members: &|it| finder.members(it), is_stale: &is_stale },
        };
        let mut decisions = Self { fixes, ..Self::default() };
        for kind in KINDS {
            *decisions.of_mut(kind.topic) = match kind.topic {
                Topic::Marks => consultation.marks(given)?,
                _ => consultation.plain(kind, given)?,
            };
        }
        let mut notes = consultation.reader.notes;
        staff.warnings.append(&mut notes);
        decisions.note_subjects(staff, finder)?;
        Ok(decisions)
    }

    fn note_subjects(&self, staff: &mut StaffFolder, finder: &Finder) -> Result<(), CommandError> {
        let mut strays = BTreeSet::new();
        for statement in self.sheets.values().flatten().chain(&self.fixes) {
            if let Subject::Student(id) = &statement.subject {
                staff.given.ids.insert(id.clone());
                if !finder.is_listed(id) {
                    strays.insert(escape(id));
                }
                if let Some(name) = finder.name_taken_over(id) {
                    let (id, name) = (escape(id), escape(name));
                    return Err(CommandError::Unusable(format!(
                        "{}: this is about {id}, who has left, and another {name} has joined under \
                         a new login or number. If they are one person, add that to the row of {id} \
                         in {}, and delete any newer row of theirs; if not, delete what the staff folder says of {id}",
                        statement.place,
                        staff.path(Topic::People).display()
                    )));
                }
            }
        }
        if !strays.is_empty() {
            let ids = some_of(strays.into_iter(), 10);
            staff.warnings.push(format!(
                "the staff folder has rows for these, who are not in the class: {ids}"
            ));
        }
        Ok(())
    }

    pub fn said(
        &self,
        staff: &StaffFolder,
        finder: &Finder,
        terms: &Terms,
    ) -> Result<Said, CommandError> {
        let members = |subject: &Subject| finder.members(subject);
        let [adjustments, marks, comments, extensions, commits] = KINDS.map(|it| self.of(it.topic));
        let mut signed: HashMap<String, BTreeSet<String>> = HashMap::new();
        for kind in KINDS {
            for statement in self.of(kind.topic) {
                let Some(sentence) = kind.signed(statement) else { continue };
                for id in members(&statement.subject) {
                    signed.entry(id).or_default().insert(sentence.clone());
                }
            }
        }
        Ok(Said {
            terms: exceptions::with_exceptions(terms, extensions, commits, &members)?,
            adjustments: adjustments::by_student(adjustments, &members)?,
            marks: marks::by_student(marks.iter().chain(comments), &members),
            signed,
            fixes: staff.fixes_by_student(&self.fixes, &members)?,
        })
    }
}
