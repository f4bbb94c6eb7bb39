//! Whether a marker's change would overrule, or be overruled by, what someone else has said.

use super::consultation::SheetKind;
use super::decisions::Decisions;
use super::folder::Topic;
use super::statement::{MARKER, Statement};
use crate::model::{Annotation, StaffSheet};

/// The same statement, whoever made it and for whatever work.
pub fn says_the_same(one: &Statement, other: &Statement) -> bool {
    one.key() == other.key() && one.value == other.value
}

/// The error is what stands where the marker saw something else, if anything does.
pub fn check<'a>(
    present: &'a [Statement],
    from: Option<&Statement>,
    to: Option<&Statement>,
) -> Result<(), Option<&'a Statement>> {
    let known = || from.into_iter().chain(to);
    let is_in_the_way = |old: &&Statement| {
        !old.value.is_empty()
            && known().any(|it| it.key() == old.key())
            && !known().any(|it| says_the_same(it, old))
    };
    if let Some(theirs) = present.iter().find(is_in_the_way) {
        return Err(Some(theirs));
    }
    let is_there = |one: &Statement| present.iter().any(|old| says_the_same(old, one));
    match (from, to) {
        (Some(from), Some(to)) if !is_there(from) && !is_there(to) => Err(None),
        _ => Ok(()),
    }
}

/// The case, if the row gives a rubric item.
pub fn item_case(row: &Statement) -> Option<&str> {
    let Annotation { case, item, .. } = row.annotation.as_deref()?;
    if item.is_empty() { None } else { Some(case) }
}

fn replaces(number: &Statement, item: &Statement) -> bool {
    item_case(item) == Some(&number.about)
        && item.subject == number.subject
        && item.work() == number.work()
}

pub fn item_under<'a>(number: &Statement, decisions: &'a Decisions) -> Option<&'a Statement> {
    decisions.of(Topic::Comments).iter().find(|item| replaces(number, item))
}

pub fn number_over<'a>(item: &Statement, decisions: &'a Decisions) -> Option<&'a Statement> {
    decisions.of(Topic::Marks).iter().find(|number| replaces(number, item))
}

pub fn clash(sheet: StaffSheet, theirs: Option<&Statement>) -> String {
    let Some(theirs) = theirs else {
        return "Someone has changed or removed this meanwhile.".into();
    };
    let what = SheetKind::of(sheet).described(theirs);
    let what = what.unwrap_or_else(|| format!("the comment {:?}", theirs.value));
    match theirs.cell(MARKER) {
        "" => format!("Someone has given {what} meanwhile."),
        marker => format!("{marker} has given {what} meanwhile."),
    }
}
