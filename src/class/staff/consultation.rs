//! Carries the sheets that options give into the staff folder's own.

use std::collections::HashSet;
use std::path::Path;

use super::folder::{Options, STAFF, StaffFolder, Topic};
use super::given::{Brought, Giver};
use super::giving::{Giving, Objection, Offer};
use super::reader::Reader;
use super::statement::{Statement, StatementKey};
use crate::class::entry::fingerprint;
use crate::class::people::Subject;
use crate::model::{CommandError, some_of};
use crate::sheet::Sheet;

/// One kind of sheet.
#[derive(Clone, Copy)]
pub struct SheetKind {
    pub topic: Topic,
    pub noun: &'static str,
    pub read: fn(&Sheet, &mut Reader) -> Result<Vec<Statement>, CommandError>,
    pub rows: fn(&[Statement]) -> Vec<Vec<String>>,
}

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
            sheet.path.parent().is_some_and(|it| it.ends_with(STAFF)) && has_our_ids;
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
        // A team's row in any of these sheets keeps its members' rows their own.
        self.reader.teams_with_rows.clear();
        if sheets.len() > 1 {
            let notes = self.reader.notes.clone();
            sheets
                .iter()
                .try_for_each(|it| self.read(kind, it, options.is_from_shards).map(drop))?;
            self.reader.notes = notes;
        }
        for (source, digest, sheets) in news {
            let mut statements = Vec::new();
            self.note_teams(ours, self.staff.given.last(kind.topic.file(), &source).cloned());
            for sheet in sheets {
                statements.extend(self.read(kind, sheet, options.is_from_shards)?);
            }
            let brought = (source, Brought { digest, statements });
            self.staff.offer(kind.topic, brought, &|it| finder.renewed(it), &mut offer);
        }
        self.accept(kind, sheets[0], ours, offer)
    }

    /// The teams that another sheet than the `last` of this path has spoken of.
    pub fn note_teams(&mut self, ours: &[Statement], last: Option<Brought>) {
        let own: HashSet<Subject> =
            last.into_iter().flat_map(|it| it.statements).map(|it| it.subject).collect();
        let subjects = ours.iter().map(|it| &it.subject).filter(|it| !own.contains(it));
        self.reader
            .teams_with_rows
            .extend(subjects.filter(|it| matches!(it, Subject::Team(_))).cloned());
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

    pub fn plain(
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

impl StaffFolder {
    pub(super) fn source(&self, options: &Options, path: &Path) -> Giver {
        if options.is_from_shards { Giver::Shards } else { Giver::of(path, &self.home) }
    }

    /// Each source with its digest and its sheets. Empty if none has changed since it was last given.
    pub(super) fn news<'a>(
        &self,
        topic: Topic,
        options: &Options,
        sheets: &[&'a Sheet],
    ) -> Vec<(Giver, String, Vec<&'a Sheet>)> {
        let size = if options.is_from_shards { sheets.len().max(1) } else { 1 };
        let one = |sheets: &[&'a Sheet]| {
            let digest = fingerprint::of(Vec::from_iter(sheets.iter().map(|it| &it.text)));
            (self.source(options, &sheets[0].path), digest, sheets.to_vec())
        };
        let all: Vec<_> = sheets.chunks(size).map(one).collect();
        let is_new =
            all.iter().any(|(source, digest, _)| self.given.is_new(topic.file(), source, digest));
        if is_new { all } else { Vec::new() }
    }

    /// Notes what a source brings now, and adds that and what it brought before to the offer.
    pub(super) fn offer(
        &mut self,
        topic: Topic,
        (source, brought): (Giver, Brought),
        renew: &dyn Fn(&Subject) -> Subject,
        offer: &mut Offer,
    ) {
        let before = self
            .given
            .last(topic.file(), &source)
            .iter()
            .flat_map(|it| &it.statements)
            .cloned()
            .collect::<Vec<_>>();
        offer
            .before
            .extend(before.into_iter().map(|it| Statement { subject: renew(&it.subject), ..it }));
        offer.now.extend_from_slice(&brought.statements);
        self.given.note(topic.file(), source, brought);
    }

    /// `giver` is for the refusal, and `noun` says what one statement is.
    pub(super) fn accept(
        &mut self,
        (topic, noun): (Topic, &str),
        giver: &Path,
        outcome: (&Giving, &mut Vec<Statement>, Offer),
    ) -> Result<(), CommandError> {
        let (giving, ours, offer) = outcome;
        let shown = |it: &Statement| if topic == Topic::Fixes { String::new() } else { it.shown() };
        let message = match giving.give(ours, offer) {
            Ok(withdrawn) => {
                let described = |it: Statement| {
                    (it.subject.clone(), format!("the {noun} {}", shown(&it)).trim().into())
                };
                self.withdrawn.extend(withdrawn.into_iter().map(described));
                return Ok(());
            }
            Err(Objection::Disagree(both)) => format!(
                "{} says {}, and {} says {}; make them agree",
                both[0].place,
                both[0].shown_whole(),
                both[1].place,
                both[1].shown()
            ),
            Err(Objection::WouldDrop(dropped)) => {
                let (rows, home, part) = if topic == Topic::Fixes {
                    (
                        Vec::from_iter(dropped.iter().map(|it| it.subject.label().into())),
                        self.fixes_path(),
                        "folder",
                    )
                } else {
                    (dropped.iter().map(Statement::shown_whole).collect(), self.path(topic), "row")
                };
                format!(
                    "{} would drop what it did not bring: {}. Nothing was changed. To add or \
                     withdraw one {noun}, add or delete its {part} in {}",
                    giver.display(),
                    some_of(rows.into_iter(), 20),
                    home.display()
                )
            }
        };
        Err(CommandError::Unusable(message))
    }
}
