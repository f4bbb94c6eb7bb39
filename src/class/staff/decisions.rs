//! Staff's decisions about single students, once it is known who is in the class.

use std::collections::{BTreeSet, HashMap};

use super::consultation::{Consultation, SheetKind};
use super::deadline::Terms;
use super::fixes::Fix;
use super::folder::{Options, StaffFolder, Topic};
use super::giving::Giving;
use super::marks::{self, GivenMarks};
use super::reader::{ManualCase, Reader};
use super::statement::Statement;
use super::{adjustments, exceptions};
use crate::class::people::{Finder, Subject};
use crate::model::visible::escape;
use crate::model::{Adjustment, CommandError, Points, some_of};

/// All that a mark takes from the staff folder. The maps are by student id.
#[derive(Default)]
pub struct Said {
    pub terms: Terms,
    adjustments: HashMap<String, Vec<Adjustment>>,
    pub marks: HashMap<String, GivenMarks>,
    pub fixes: HashMap<String, Fix>,
}

impl Said {
    pub fn adjustments_of(&self, id: &str) -> &[Adjustment] {
        self.adjustments.get(id).map_or(&[], Vec::as_slice)
    }
}

/// The statements of the staff folder, with what the options add.
#[derive(Default)]
pub struct Decisions {
    adjustments: Vec<Statement>,
    pub marks: Vec<Statement>,
    extensions: Vec<Statement>,
    commits: Vec<Statement>,
    pub fixes: Vec<Statement>,
}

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
impl Decisions {
    /// `graded` gives the work for which a student last had a mark, as a mark and as a fix name it.
    pub fn consult(
        staff: &mut StaffFolder,
        given: &[Options],
        finder: &mut Finder,
        (cases, max_score, terms): (&[ManualCase], Points, &Terms),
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
        let (is_kept, has_our_ids, teams_with_rows, notes) = Default::default();
        let mut consultation = Consultation {
            staff,
            reader: Reader {
                finder,
                max_score,
                cases,
                terms,
                is_kept,
                has_our_ids,
                teams_with_rows,
                notes,
            },
            giving: Giving { members: &|it| finder.members(it), is_stale: &is_stale },
        };
        let decisions = Self {
            adjustments: consultation.plain(ADJUSTMENTS, given)?,
            marks: consultation.marks(given)?,
            extensions: consultation.plain(EXTENSIONS, given)?,
            commits: consultation.plain(COMMITS, given)?,
            fixes,
        };
        let mut notes = consultation.reader.notes;
        staff.warnings.append(&mut notes);
        decisions.note_subjects(staff, finder)?;
        Ok(decisions)
    }

    fn note_subjects(&self, staff: &mut StaffFolder, finder: &Finder) -> Result<(), CommandError> {
        let all = [&self.adjustments, &self.marks, &self.extensions, &self.commits, &self.fixes];
        let mut strays = BTreeSet::new();
        for statement in all.into_iter().flatten() {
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
        Ok(Said {
            terms: exceptions::with_exceptions(terms, &self.extensions, &self.commits, &members)?,
            adjustments: adjustments::by_student(&self.adjustments, &members)?,
            marks: marks::by_student(&self.marks, &members),
            fixes: staff.fixes_by_student(&self.fixes, &members)?,
        })
    }
}
