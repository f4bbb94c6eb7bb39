//! Who is looking at which student, so that two markers are not sent to the same one.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A page that is in sight asks for news more often than this.
const ABSENCE: Duration = Duration::from_secs(10);
const MOST_BROWSERS: usize = 200;

struct Visitor {
    marker: String,
    student: String,
    seen: Instant,
}

/// By an id that each browser has made up for itself.
#[derive(Default)]
pub struct Presence(HashMap<String, Visitor>);

impl Presence {
    pub fn note(&mut self, browser: &str, marker: &str, student: &str) {
        self.0.retain(|other, visitor| other != browser && visitor.seen.elapsed() < ABSENCE);
        if self.0.len() < MOST_BROWSERS && !student.is_empty() {
            let visitor =
                Visitor { marker: marker.into(), student: student.into(), seen: Instant::now() };
            self.0.insert(browser.into(), visitor);
        }
    }

    /// The name of each other marker, and the id of the student on their page.
    pub fn others(&self, browser: &str) -> Vec<(String, String)> {
        let others =
            self.0.iter().filter(|(other, it)| *other != browser && it.seen.elapsed() < ABSENCE);
        let mut all = Vec::from_iter(others.map(|(_, it)| (it.marker.clone(), it.student.clone())));
        all.sort();
        all
    }
}
