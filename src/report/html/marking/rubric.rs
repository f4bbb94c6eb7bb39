//! A card for each manual case: its items, and the number that can replace them.

use serde_json::json;

use super::controls::{Field, Marking, encoded, without};
use crate::model::{
    Amendment, ManualCase, Points, Report, RubricItem, StaffRow, StaffSheet, Verdict,
};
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
    /// For work that no item fits. `None` once another mark is given.
    pub blank: Option<ItemSwitch>,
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
    pub changes: String,
    /// What giving it at a line needs.
    pub about: String,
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

    /// The number, if it only says that no item fits. The first item takes its place.
    fn blank_row(&self) -> Option<&'a StaffRow> {
        let is_start =
            self.number.value(&self.case.id) == score::rubric_start(self.case).to_string();
        if is_start && self.items_in_force().next().is_none() { self.number.row } else { None }
    }

    fn switch(&self, item: &RubricItem, key: Option<char>) -> ItemSwitch {
        let rows =
            Vec::from_iter(self.items_in_force().filter(|row| row.cell("item") == item.name));
        let own = Vec::from_iter(rows.iter().filter(|row| row.is_own == self.marking.is_own));
        let first = Vec::from_iter(self.blank_row().map(|row| row.changed_to(None)));
        let changes: Vec<Amendment> = if own.is_empty() {
            let new = self
                .marking
                .new_row(StaffSheet::Comments, &[("case", &self.case.id), ("item", &item.name)]);
            first.iter().cloned().chain([new.added()]).collect()
        } else {
            // What the marker wrote with it stays.
            let rest = |row: &StaffRow| {
                if row.cell("text").is_empty() {
                    None
                } else {
                    Some(without(&row.cells, |it| it == "item"))
                }
            };
            own.iter().map(|row| row.changed_to(rest(row))).collect()
        };
        let places = rows
            .iter()
            .filter(|row| !row.cell("line").is_empty())
            .map(|row| super::notes::place(row));
        let mut trace =
            Vec::from_iter(places.chain(rows.iter().map(|row| row.cell("marker").to_owned())));
        trace.retain(|part| !part.is_empty());
        trace.dedup();
        let label = format!("{} {}", signed(&item.points), item.text.replace('`', ""));
        ItemSwitch {
            key,
            points: signed(&item.points),
            text: prose(&item.text),
            is_on: !rows.is_empty(),
            is_inherited: own.is_empty() && !rows.is_empty(),
            trace: trace.join(", "),
            changes: encoded(&changes),
            about: encoded(
                &json!({"case": self.case.id, "item": item.name, "label": label, "first": first}),
            ),
        }
    }

    fn blank(&self) -> Option<ItemSwitch> {
        let start = score::rubric_start(self.case);
        let new = self.marking.new_row(StaffSheet::Marks, &[(&self.case.id, &start.to_string())]);
        let change = match (self.blank_row(), self.number.row) {
            (Some(row), _) => row.changed_to(None),
            _ if self.items_in_force().next().is_some() => return None,
            (None, Some(row)) if row.is_stale => row.changed_to(Some(new.cells)),
            (None, Some(_)) => return None,
            (None, None) => new.added(),
        };
        Some(ItemSwitch {
            key: Some('0'),
            points: start.to_string(),
            text: prose(if start == self.case.points { "Full marks" } else { "Nothing earned" }),
            is_on: self.blank_row().is_some(),
            is_inherited: false,
            trace: self.blank_row().map_or("", |row| row.cell("marker")).into(),
            changes: encoded(&[change]),
            about: String::new(),
        })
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
