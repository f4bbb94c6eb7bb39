//! Staff's decisions about single students, once it is known who is in the class.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::adjustments;
use super::deadline::{self, Terms};
use super::fixes::Fix;
use super::folder::{Options, StaffFolder, Topic};
use super::given::Brought;
use super::giving::{Giving, Offer};
use super::marks::{self, GivenMarks, ManualCase};
use super::statement::{Statement, StatementKey};
use crate::class::people::{Finder, Subject};
use crate::model::visible::escape;
use crate::model::{Adjustment, CommandError, Points, some_of};
use crate::sheet::{Heading, Sheet, SheetRow, Table};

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

/// What reading a sheet needs to know.
pub struct Reader<'a> {
    pub finder: &'a Finder,
    pub max_score: Points,
    pub cases: &'a [ManualCase],
    pub terms: &'a Terms,
    /// Whether the sheet is the staff folder's own.
    pub is_kept: bool,
    /// Whether the grader wrote its ids.
    pub has_our_ids: bool,
    pub notes: Vec<String>,
}

impl Reader<'_> {
    pub fn table<'s>(
        &self,
        sheet: &'s Sheet,
        header: &str,
        unheaded: &[Heading],
    ) -> Result<Table<'s>, CommandError> {
        sheet.refuse_if_empty(header)?;
        Table::new(sheet, unheaded)
    }

    /// The columns that are kept, and not `read`.
    pub fn others(&mut self, table: &Table, read: &[usize]) -> Vec<usize> {
        let others = table.other_columns(read);
        let is_marker = |column: usize| table.header.is_some_and(|it| it.cell(column) == "marker");
        let named = others.iter().copied().filter(|&it| !self.is_kept && !is_marker(it));
        self.notes.extend(table.unread(&Vec::from_iter(named)));
        others
    }

    pub fn subject(&self, table: &Table, row: &SheetRow) -> Result<Subject, CommandError> {
        let found = self.finder.of_row(&table.whom(row), self.has_our_ids);
        found.map_err(|message| table.sheet.complain(Some(row), message))
    }

    /// For a row that can do nothing today. One that was sound when it was given is only named.
    pub fn refuse_if_new(&mut self, error: CommandError) -> Result<(), CommandError> {
        if !self.is_kept {
            return Err(error);
        }
        self.notes.push(error.to_string());
        Ok(())
    }
}

/// The statements of the staff folder, with what the options add.
#[derive(Default)]
pub struct Decisions {
    pub(super) adjustments: Vec<Statement>,
    pub(super) marks: Vec<Statement>,
    extensions: Vec<Statement>,
    commits: Vec<Statement>,
    pub(super) fixes: Vec<Statement>,
}

/// One kind of sheet.
#[derive(Clone, Copy)]
pub(super) struct SheetKind {
    pub topic: Topic,
    pub noun: &'static str,
    pub read: fn(&Sheet, &mut Reader) -> Result<Vec<Statement>, CommandError>,
    pub rows: fn(&[Statement]) -> Vec<Vec<String>>,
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
    read: deadline::read_extensions,
    rows: deadline::extension_rows,
};
const COMMITS: SheetKind = SheetKind {
    topic: Topic::Commits,
    noun: "commit",
    read: deadline::read_commits,
    rows: deadline::commit_rows,
};
pub(super) const MARK_SHEETS: SheetKind =
    SheetKind { topic: Topic::Marks, noun: "mark", read: marks::read, rows: marks::rows };

/// The staff folder, while the options are carried into it.
pub(super) struct Consultation<'a> {
    pub staff: &'a mut StaffFolder,
    pub reader: Reader<'a>,
    pub giving: Giving<'a>,
}

impl Consultation<'_> {
    pub fn read(
        &mut self,
        kind: SheetKind,
        sheet: &Sheet,
        has_our_ids: bool,
    ) -> Result<Vec<Statement>, CommandError> {
        self.reader.is_kept =
            sheet.path.parent().is_some_and(|it| it.ends_with(super::STAFF)) && has_our_ids;
        self.reader.has_our_ids = has_our_ids;
        (kind.read)(sheet, &mut self.reader)
    }

    pub fn kept(&mut self, kind: SheetKind) -> Result<Vec<Statement>, CommandError> {
        let sheet = self.staff.sheet(kind.topic)?;
        sheet.map_or(Ok(Vec::new()), |sheet| self.read(kind, &sheet, true))
    }

    /// What `spared` names stays, although the sheets lack it.
    pub fn give(
        &mut self,
        kind: SheetKind,
        (options, sheets): (&Options, &[&Sheet]),
        spared: &HashSet<StatementKey>,
        ours: &mut Vec<Statement>,
    ) -> Result<(), CommandError> {
        let news = self.staff.news(kind.topic, options, sheets);
        if news.is_empty() {
            return Ok(());
        }
        let (finder, mut offer) =
            (self.reader.finder, Offer { spared: spared.clone(), ..Offer::default() });
        for (source, digest, sheets) in news {
            let mut statements = Vec::new();
            for sheet in sheets {
                statements.extend(self.read(kind, sheet, options.is_from_shards)?);
            }
            let brought = (source, Brought { digest, statements });
            self.staff.offer(kind.topic, brought, &|it| finder.renewed(it), &mut offer);
        }
        self.accept(kind, sheets[0], ours, offer)
    }

    pub fn accept(
        &mut self,
        kind: SheetKind,
        sheet: &Sheet,
        ours: &mut Vec<Statement>,
        offer: Offer,
    ) -> Result<(), CommandError> {
        let before = ours.clone();
        self.staff.accept((kind.topic, kind.noun), &sheet.path, (&self.giving, ours, offer))?;
        if *ours != before {
            self.staff.put_rows(kind.topic, (kind.rows)(ours))?;
        }
        Ok(())
    }

    fn plain(
        &mut self,
        kind: SheetKind,
        given: &[Options],
    ) -> Result<Vec<Statement>, CommandError> {
        let mut ours = self.kept(kind)?;
        for options in given {
            self.give(kind, (options, &options.sheets(kind.topic)), &HashSet::new(), &mut ours)?;
        }
        Ok(ours)
    }
}

impl Decisions {
    /// `graded` gives the digest of the work for which a student last had a mark.
    pub fn consult(
        staff: &mut StaffFolder,
        given: &[Options],
        finder: &mut Finder,
        (cases, max_score, terms): (&[ManualCase], Points, &Terms),
        graded: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, CommandError> {
        let fixes = staff.consult_fixes(given, finder)?;
        fixes.iter().for_each(|fix| finder.note_work(&fix.subject));
        let finder = &*finder;
        let is_stale = |mark: &Statement| {
            let last = finder.members(&mark.subject).iter().find_map(|id| graded(id));
            last.is_some_and(|work| work != mark.work())
        };
        let (is_kept, has_our_ids, notes) = Default::default();
        let mut consultation = Consultation {
            staff,
            reader: Reader { finder, max_score, cases, terms, is_kept, has_our_ids, notes },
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
        decisions.note_subjects(staff, finder);
        Ok(decisions)
    }

    fn note_subjects(&self, staff: &mut StaffFolder, finder: &Finder) {
        let all = [&self.adjustments, &self.marks, &self.extensions, &self.commits, &self.fixes];
        let mut strays = BTreeSet::new();
        for statement in all.into_iter().flatten() {
            if let Subject::Student(id) = &statement.subject {
                staff.given.ids.insert(id.clone());
                if !finder.is_listed(id) {
                    strays.insert(escape(id));
                }
            }
        }
        if !strays.is_empty() {
            let ids = some_of(strays.into_iter(), 10);
            staff.warnings.push(format!(
                "the staff folder has rows for these, who are not in the class: {ids}"
            ));
        }
    }

    pub fn said(
        &self,
        staff: &StaffFolder,
        finder: &Finder,
        terms: &Terms,
    ) -> Result<Said, CommandError> {
        let members = |subject: &Subject| finder.members(subject);
        Ok(Said {
            terms: deadline::with_exceptions(terms, &self.extensions, &self.commits, &members)?,
            adjustments: adjustments::by_student(&self.adjustments, &members)?,
            marks: marks::by_student(&self.marks, &members),
            fixes: staff.fixes_by_student(&self.fixes, &members)?,
        })
    }
}
