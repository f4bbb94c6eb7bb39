//! Names the submissions that are the same byte for byte. Finding disguised copies is left to the
//! tools that `grader export sources` feeds.

use std::collections::HashMap;

use super::entry::{Entry, fingerprint};
use crate::model::visible::escape;
use crate::model::{Record, Row};

const MOST_NAMED: usize = 4;

/// A digest of the contents alone, so that no folder's or archive's name tells two copies apart.
pub fn contents_of(record: &Record) -> Option<String> {
    let is_whole = !record.sources.is_empty() && record.sources_left_out == 0;
    let files = if is_whole { &record.sources } else { &record.files };
    let mut sums: Vec<&String> =
        files.iter().filter(|file| file.bytes > 0).map(|file| &file.sha256).collect();
    sums.sort();
    if sums.is_empty() { None } else { Some(fingerprint::of(sums)) }
}

/// A remark by student id. `contents` has each one's digest. Members of one team are not each
/// other's copies.
pub fn copies(entries: &[Entry], contents: &HashMap<String, String>) -> HashMap<String, String> {
    let mut alike: HashMap<&String, Vec<&Entry>> = HashMap::new();
    for entry in entries {
        if let Some(digest) = contents.get(&entry.first().id) {
            alike.entry(digest).or_default().push(entry);
        }
    }
    let mut remarks = HashMap::new();
    for copies in alike.values() {
        // Each member of a team may have handed in the team's work.
        let mut owners: Vec<&String> = copies.iter().map(|entry| owner(entry)).collect();
        owners.sort();
        owners.dedup();
        if owners.len() == 1 {
            continue;
        }
        for entry in copies {
            let others = owners.iter().filter(|other| **other != owner(entry));
            let named: Vec<String> = others.take(MOST_NAMED).map(escape).collect();
            let more = match owners.len() - 1 - named.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            let remark = format!("Identical to {}{more}.", named.join(", "));
            remarks
                .extend(entry.students.iter().map(|student| (student.id.clone(), remark.clone())));
        }
    }
    remarks
}

pub fn remark_on(rows: &mut [Row], copies: &HashMap<String, String>) {
    for row in rows {
        if let Some(remark) = copies.get(&row.student.id) {
            row.remark = format!("{} {remark}", row.remark).trim_start().into();
            row.class_remarks.push(remark.clone());
        }
    }
}

fn owner(entry: &Entry) -> &String {
    entry.first().team.as_ref().unwrap_or(&entry.first().id)
}
