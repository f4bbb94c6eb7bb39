//! `marks.csv`, for staff to fill in where it lies. It counts whenever they have changed it.

use std::collections::{HashMap, HashSet};

use super::{read, rows};
use crate::class::entry::fingerprint;
use crate::class::staff::consultation::{Consultation, SheetKind};
use crate::class::staff::folder::{Options, Topic};
use crate::class::staff::given::Brought;
use crate::class::staff::giving::Offer;
use crate::class::staff::statement::{MARKER, Statement, StatementKey};
use crate::model::CommandError;
use crate::model::visible::escape;
use crate::sheet::Sheet;
use crate::sys::files;

pub const MARK_SHEETS: SheetKind = SheetKind { topic: Topic::Marks, noun: "mark", read, rows };

impl Consultation<'_> {
    pub fn marks(&mut self, given: &[Options]) -> Result<Vec<Statement>, CommandError> {
        let mut ours = self.kept(MARK_SHEETS)?;
        self.staff.given.take_as_replaced(&mut ours, self.giving.is_stale);
        let own_path = files::resolve(&self.staff.path(Topic::OwnSheet));
        let is_own = |sheet: &&Sheet| files::resolve(&sheet.path) == own_path;
        let is_named = given.iter().flat_map(|it| it.sheets(Topic::Marks)).any(|it| is_own(&it));
        let before: HashMap<StatementKey, String> =
            ours.iter().map(|it| (it.key(), it.value.clone())).collect();
        self.take_own_sheet(&mut ours, is_named)?;
        let just_typed: Vec<Statement> =
            ours.iter().filter(|it| before.get(&it.key()) != Some(&it.value)).cloned().collect();
        let mut spared: HashSet<StatementKey> = self.staff.given.typed.iter().cloned().collect();
        if is_named {
            spared.extend(
                self.staff.given.own_sheet.iter().flat_map(|it| &it.statements).map(Statement::key),
            );
        }
        for options in given {
            let sheets =
                Vec::from_iter(options.sheets(Topic::Marks).into_iter().filter(|it| !is_own(it)));
            self.give(MARK_SHEETS, (options, &sheets), &spared, &mut ours)?;
        }
        let now: HashMap<StatementKey, &Statement> = ours.iter().map(|it| (it.key(), it)).collect();
        for typed in just_typed {
            if let Some(other) = now.get(&typed.key()).filter(|other| other.value != typed.value) {
                let (one, two) = (typed.shown_whole(), other.shown());
                let message = format!(
                    "{} says {one}, and {} says {two}; make them agree",
                    typed.place, other.place
                );
                return Err(CommandError::Unusable(message));
            }
        }
        Ok(ours)
    }

    /// Unlike another sheet, it drops nothing by lacking what it never had.
    fn take_own_sheet(
        &mut self,
        ours: &mut Vec<Statement>,
        is_named: bool,
    ) -> Result<(), CommandError> {
        let Some(digest) = self.staff.bytes(Topic::OwnSheet).map(fingerprint::of_sheet) else {
            return Ok(());
        };
        let last = self.staff.given.own_sheet.clone();
        if self.reader.cases.is_empty() && !is_named
            || last.as_ref().is_some_and(|it| it.digest == digest)
        {
            return Ok(());
        }
        let Some(sheet) = self.staff.sheet(Topic::OwnSheet)? else { return Ok(()) };
        self.note_teams(ours, last.clone());
        let (finder, now) = (self.reader.finder, self.read(MARK_SHEETS, &sheet, false)?);
        let kept: HashMap<StatementKey, &Statement> =
            ours.iter().map(|it| (it.key(), it)).collect();
        let differs =
            |it: &&Statement| kept.get(&it.key()).is_some_and(|kept| kept.value != it.value);
        if last.is_none()
            && !is_named
            && let Some(other) = now.iter().find(differs)
        {
            return Err(CommandError::Unusable(format!(
                "{} says {}, but {} says otherwise, and nothing shows which is newer; give the first \
                 with --marks if it counts, or delete it",
                other.place,
                other.shown_whole(),
                self.staff.path(Topic::Marks).display()
            )));
        }
        let renewed = |it: Statement| Statement { subject: finder.renewed(&it.subject), ..it };
        let before: Vec<Statement> =
            last.unwrap_or_default().statements.into_iter().map(renewed).collect();
        let values: HashMap<StatementKey, &String> =
            before.iter().map(|it| (it.key(), &it.value)).collect();
        let is_from_an_old_copy = |it: &&Statement| {
            differs(it)
                && values.get(&it.key()) != Some(&&it.value)
                && self.staff.given.overtaken.contains(&(it.key(), it.value.clone()))
        };
        if let Some(old) = now.iter().find(is_from_an_old_copy) {
            return Err(CommandError::Unusable(format!(
                "{} says {}, as it did before that was changed to {}, so it may have been saved from \
                 an old copy; put the newer one there or, if this is meant, in {}",
                old.place,
                old.shown_whole(),
                kept[&old.key()].shown(),
                self.staff.path(Topic::Marks).display()
            )));
        }
        let is_changed_in_both = |it: &&Statement| {
            let was = values.get(&it.key()).copied();
            let is_anothers = |kept: &&Statement| {
                !kept.cell(MARKER).is_empty() && was != Some(&kept.value) && was != Some(&it.value)
            };
            !is_named && differs(it) && kept.get(&it.key()).is_some_and(is_anothers)
        };
        if let Some(typed) = now.iter().find(is_changed_in_both) {
            let other = kept[&typed.key()];
            return Err(CommandError::Unusable(format!(
                "{} says {}, but {} has given {} meanwhile, in {}; make them agree",
                typed.place,
                typed.shown_whole(),
                escape(other.cell(MARKER)),
                other.shown(),
                other.place
            )));
        }
        let typed = &self.staff.given.typed;
        let prefilled = values.keys().filter(|key| !typed.contains(key)).cloned().collect();
        let spared = kept.keys().filter(|key| !values.contains_key(key)).cloned().collect();
        let is_typed = |it: &&Statement| {
            typed.contains(&it.key()) || values.get(&it.key()) != Some(&&it.value)
        };
        self.staff.given.typed = now.iter().filter(is_typed).map(Statement::key).collect();
        self.staff.given.own_sheet = Some(Brought { digest, statements: now.clone() });
        self.staff.given.is_own_sheet_edited = true;
        self.accept(MARK_SHEETS, &sheet, ours, Offer { now, before, prefilled, spared })
    }
}
