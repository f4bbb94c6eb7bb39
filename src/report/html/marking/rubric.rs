//! A card for each manual case: its items, and the number that can replace them.

use serde_json::json;

use super::controls::{Field, Marking, encoded};
use super::notes::place;
use crate::model::{ManualCase, Points, Report, RubricItem, StaffRow, StaffSheet, Verdict};
use crate::report::annotations::signed;
use crate::report::html::text::{Prose, prose};
use crate::score;

const KEYS: &str = "123456789";

pub struct RubricCard<'a> {
    pub case: &'a ManualCase,
    /// `None` while it is unmarked.
    pub mark: Option<Points>,
    pub is_hidden: bool,
    pub items: Vec<ItemSwitch>,
    /// For work that no item fits.
    pub blank: ItemSwitch,
    /// For the scripts.
    pub facts: String,
    pub number: Field<'a>,
    pub footnotes: Vec<String>,
}

pub struct ItemSwitch {
    pub key: Option<char>,
    pub points: String,
    pub text: Prose,
    pub is_on: bool,
    /// Whether the team has it, on the page of one member alone.
    pub is_inherited: bool,
    /// Where it was given, and by whom.
    pub trace: String,
    /// For the scripts. Empty for the one that says that no item fits.
    pub name: String,
}

pub fn cards<'a>(marking: &'a Marking, report: &Report) -> Vec<RubricCard<'a>> {
    let mut keys = KEYS.chars();
    let mut card = |case: &'a ManualCase| {
        let result = report.cases.iter().find(|result| result.id == case.id)?;
        let mark = report.student.as_ref()?.marks.cases.get(&case.id).map(|mark| mark.points);
        let given = CaseRows::of(marking, case);
        Some(RubricCard {
            case,
            mark: if result.verdict == Verdict::Skipped { None } else { mark },
            is_hidden: result.hidden,
            items: case.rubric.iter().map(|item| given.switch(item, keys.next())).collect(),
            blank: given.blank(),
            facts: encoded(&json!({
                "id": case.id, "start": score::rubric_start(case).to_string(), "isHidden": result.hidden,
            })),
            footnotes: given.footnotes(),
            number: given.number,
        })
    };
    marking.cases.iter().filter_map(&mut card).collect()
}

struct CaseRows<'a> {
    marking: &'a Marking<'a>,
    case: &'a ManualCase,
    number: Field<'a>,
    /// Those for today's work, for the team and for the member.
    items: Vec<&'a StaffRow>,
}

impl<'a> CaseRows<'a> {
    fn of(marking: &'a Marking, case: &'a ManualCase) -> Self {
        let is_ours = |row: &&StaffRow| {
            !row.is_stale && row.cell("case") == case.id && marking.item_of(row).is_some()
        };
        let items = marking.in_sheet(StaffSheet::Comments).filter(is_ours).collect();
        Self { marking, case, number: marking.field(StaffSheet::Marks, &case.id), items }
    }

    /// Those that bear on the mark which the page is for.
    fn items_in_force(&self) -> impl Iterator<Item = &'a StaffRow> {
        self.items.iter().copied().filter(|row| self.marking.is_own || !row.is_own)
    }

    fn switch(&self, item: &RubricItem, key: Option<char>) -> ItemSwitch {
        let rows =
            Vec::from_iter(self.items_in_force().filter(|row| row.cell("item") == item.name));
        let places = rows.iter().filter(|row| !row.cell("line").is_empty()).map(|row| place(row));
        let mut trace =
            Vec::from_iter(places.chain(rows.iter().map(|row| row.cell("marker").into())));
        trace.retain(|part| !part.is_empty());
        trace.dedup();
        ItemSwitch {
            key,
            points: signed(&item.points),
            text: prose(&item.text),
            is_on: !rows.is_empty(),
            is_inherited: rows.iter().any(|row| self.marking.is_inherited(row)),
            trace: trace.join(", "),
            name: encoded(&item.name),
        }
    }

    fn blank(&self) -> ItemSwitch {
        let start = score::rubric_start(self.case);
        let is_on = self.number.value(&self.case.id) == start.to_string()
            && self.items_in_force().next().is_none();
        ItemSwitch {
            key: Some('0'),
            points: start.to_string(),
            text: prose(if start == self.case.points { "Full marks" } else { "Nothing earned" }),
            is_on,
            is_inherited: false,
            trace: if is_on { self.number.value("marker").into() } else { String::new() },
            name: String::new(),
        }
    }

    /// What bears on the mark, and does not show in the card's controls.
    fn footnotes(&self) -> Vec<String> {
        let (marking, id, mut notes) = (self.marking, &self.case.id, Vec::new());
        let has_number = !self.number.value(id).is_empty();
        if has_number && self.items_in_force().next().is_some() {
            notes.push("The number replaces the items' sum. Empty it to let them count.".into());
        }
        let numbers = marking
            .in_sheet(StaffSheet::Marks)
            .filter(|row| !row.is_stale && !row.cell(id).is_empty());
        for row in numbers.filter(|row| row.is_own != marking.is_own) {
            if row.is_own {
                notes.push(format!("This member has a number of their own: {}.", row.cell(id)));
            } else if !has_number {
                notes.push(format!(
                    "The team has {}, and this member's own items count from that.",
                    row.cell(id)
                ));
            }
        }
        let own = self
            .items
            .iter()
            .filter(|row| row.is_own && !marking.is_own)
            .map(|row| row.cell("item"));
        let own = Vec::from_iter(std::collections::BTreeSet::from_iter(own));
        if !own.is_empty() {
            notes.push(format!("This member alone also has: {}.", own.join(", ")));
        }
        notes
    }
}
