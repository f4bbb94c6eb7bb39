//! The staff's page for a class.

mod grid;
mod mistakes;
mod statistics;

use std::collections::HashMap;

use askama::Template;
use strum::VariantArray;

use self::grid::Grid;
use self::mistakes::Mistakes;
use self::statistics::{Bar, PassRate};
use super::marking::{Downloads, Toolbar};
use super::names::{Name, absence, names};
use super::text::{Prose, quoting_prose};
use crate::model::visible::counted;
use crate::model::{Class, ItemUse, LineKind, STAFF_PAGE, Status, Verdict};
use crate::report::class_table::summary;
use crate::report::phrases::points;

const SCRIPT: &str = include_str!("templates/grid.js");
/// A longer list of names folds the rest away, and says how many those are.
const NAMES_IN_SIGHT: usize = 12;
/// The statuses that leave a student with no final score, the most pressing first.
const UNSETTLED: [Status; 4] =
    [Status::NeedsReview, Status::GraderError, Status::Outdated, Status::NotGraded];

#[derive(Template)]
#[template(path = "class.html", config = "src/report/html/askama.toml")]
struct ClassPage<'a> {
    class: &'a Class,
    names: &'a [Name<'a>],
    summary: String,
    doubts: Vec<Doubt<'a>>,
    histogram: Vec<Bar>,
    grid: Grid<'a>,
    mistakes: Mistakes<'a>,
    pass_rates: Vec<PassRate<'a>>,
    ignored: Vec<Prose>,
    marking: Option<(Toolbar<'a>, Downloads)>,
}

pub fn render(class: &Class) -> String {
    page(class, None)
}

pub fn render_for_markers(class: &Class, bar: Toolbar, downloads: Downloads) -> String {
    page(class, Some((bar, downloads)))
}

fn page(class: &Class, marking: Option<(Toolbar, Downloads)>) -> String {
    let names = names(class.rows.iter().map(|row| &row.student));
    let page = ClassPage {
        marking,
        class,
        names: &names,
        summary: summary(class),
        doubts: doubts(class, &names),
        histogram: statistics::histogram(class),
        grid: Grid::new(class, &names),
        mistakes: Mistakes::new(class, &names),
        pass_rates: statistics::pass_rates(class),
        ignored: class.ignored.iter().map(|line| quoting_prose(line)).collect(),
    };
    page.to_string()
}

impl<'a> ClassPage<'a> {
    fn named(&self, rows: &[usize]) -> Vec<Name<'a>> {
        rows.iter().map(|&row| self.names[row]).collect()
    }
}

/// Such as "5 by Ann, 1 unsigned".
fn markers(used: &ItemUse) -> String {
    let one = |(marker, count): (&String, &usize)| match &**marker {
        "" => format!("{count} unsigned"),
        _ => format!("{count} by {marker}"),
    };
    Vec::from_iter(used.markers.iter().map(one)).join(", ")
}

/// All who wait for staff for one reason.
struct Doubt<'a> {
    status: Status,
    reason: Prose,
    students: Vec<Name<'a>>,
}

/// Of one status, the rarest reason comes first, so that a whole class that waits for its manual
/// marks does not bury the one student with another trouble.
fn doubts<'a>(class: &Class, names: &[Name<'a>]) -> Vec<Doubt<'a>> {
    let mut all = Vec::new();
    for status in UNSETTLED {
        let mut doubts: Vec<Doubt> = Vec::new();
        let mut places = HashMap::new();
        for (row, &name) in class.rows.iter().zip(names).filter(|(row, _)| row.status == status) {
            let reason = absence(status).unwrap_or(&row.reason);
            let place = *places.entry(reason).or_insert(doubts.len());
            if place == doubts.len() {
                doubts.push(Doubt { status, reason: quoting_prose(reason), students: Vec::new() });
            }
            doubts[place].students.push(name);
        }
        doubts.sort_by_key(|doubt| doubt.students.len());
        all.extend(doubts);
    }
    all
}
