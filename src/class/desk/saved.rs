//! The rows that markers have saved here. An editor that had the sheet open can save its old copy
//! over them, and only a person can tell that from a deletion that was meant.

use std::collections::BTreeMap;

use crate::class::people::Subject;
use crate::class::staff::{Binder, Statement, StatementKey, Topic, says_the_same};
use crate::model::StaffSheet;

#[derive(Default)]
pub struct SavedRows {
    present: BTreeMap<(Topic, StatementKey), (StaffSheet, Statement)>,
    pub lost: Vec<(StaffSheet, Statement)>,
}

fn is_in(binder: &Binder, (sheet, statement): &(StaffSheet, Statement)) -> bool {
    binder.of(*sheet, &statement.subject).iter().any(|other| says_the_same(other, statement))
}

impl SavedRows {
    /// A save has made `after` of one subject's rows.
    pub fn note(&mut self, sheet: StaffSheet, before: &[Statement], after: &[Statement]) {
        let topic = Topic::of(sheet);
        for gone in before.iter().filter(|it| !after.contains(it)) {
            self.present.remove(&(topic, gone.key()));
        }
        for new in after.iter().filter(|it| !before.contains(it)) {
            self.lost.retain(|(other, lost)| *other != sheet || lost.key() != new.key());
            self.present.insert((topic, new.key()), (sheet, new.clone()));
        }
    }

    /// Once the sheets have been read again.
    pub fn compare_with(&mut self, binder: &Binder) {
        let known =
            std::mem::take(&mut self.present).into_values().chain(std::mem::take(&mut self.lost));
        for row in known {
            if is_in(binder, &row) {
                self.present.insert((Topic::of(row.0), row.1.key()), row);
            } else {
                self.lost.push(row);
            }
        }
    }

    pub fn let_go(&mut self, subjects: &[Subject]) {
        self.lost.retain(|(_, lost)| !subjects.contains(&lost.subject));
    }
}
