//! The builds that wait for their explanations while the rest of a class is graded. One that there
//! is no room for is made again then.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::model::{Lead, Report, Slip};
use crate::submission::{Files, Prepared};
use crate::sys::{Engine, host};

const MOST_BUILDS: usize = 1000;
const MOST_BYTES: u64 = 1 << 30;
/// Grading must never lack room because of what waits here.
const SHARE_OF_THE_DISK: u64 = 20;

/// A version whose stored result has failures that nobody has looked into.
pub struct Unexplained {
    pub folder: String,
    pub version: String,
    pub files: Files,
    /// The ids of those whose mark it gives.
    pub students: Vec<String>,
}

struct Shelved {
    prepared: Prepared,
    /// What a stored result lacks of each failed run, by the result's id.
    leads: HashMap<String, (Box<Lead>, Option<Box<Slip>>)>,
}

#[derive(Default)]
struct Stock {
    /// By the submission's folder and the version's name.
    builds: HashMap<(String, String), Shelved>,
    bytes: u64,
}

pub struct Shelf {
    room: u64,
    contents: Mutex<Stock>,
}

impl Shelf {
    pub fn new(engine: &Engine) -> Self {
        let free = host::free_space(engine.scratch_root()).unwrap_or(0);
        Self { room: MOST_BYTES.min(free / SHARE_OF_THE_DISK), contents: Mutex::default() }
    }

    pub fn put(&self, (folder, version): (&str, &str), mut prepared: Prepared, report: &Report) {
        let (key, size) = ((folder.into(), version.into()), prepared.set_aside());
        let mut leads = HashMap::new();
        for case in &report.cases {
            if let Some(lead) = &case.evidence.lead {
                leads.insert(case.id.clone(), (lead.clone(), case.evidence.slip.clone()));
            }
        }
        let mut contents = self.contents.lock();
        contents.builds.remove(&key);
        if contents.builds.len() < MOST_BUILDS && size <= self.room - contents.bytes {
            contents.bytes += size;
            contents.builds.insert(key, Shelved { prepared, leads });
        }
    }

    /// Gives `report` its leads back.
    pub fn take(&self, (folder, version): (&str, &str), report: &mut Report) -> Option<Prepared> {
        let Shelved { prepared, mut leads } =
            self.contents.lock().builds.remove(&(folder.into(), version.into()))?;
        for case in &mut report.cases {
            if let Some((lead, slip)) = leads.remove(&case.id) {
                (case.evidence.lead, case.evidence.slip) = (Some(lead), slip);
            }
        }
        Some(prepared)
    }
}
