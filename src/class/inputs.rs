//! What a run is given, whether by a download, by shards or by the output folder alone.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::entry::Arrival;
use super::people::Register;
use super::staff::Options;
use super::store::{Manifest, Published, Store};
use crate::model::visible::counted;
use crate::model::{MarkChange, some_of};
use crate::sys::Engine;

pub struct Inputs<'a> {
    pub store: &'a Store,
    /// As the user wrote it.
    pub out: &'a Path,
    /// With the suite and the site, and the class as it was.
    pub manifest: Manifest,
    /// Every submission, whether it is new or stored.
    pub submissions: Vec<Arrival>,
    pub is_download_named: bool,
    pub options: Vec<Options>,
    /// The shards' own, for a folder that has none yet.
    pub register: Option<Register>,
    /// By a submission's folder, where a shard has its results.
    pub in_shards: HashMap<String, PathBuf>,
    pub pasts: Vec<Past>,
    pub engine: Option<&'a Engine>,
}

/// A student's id, and the marks that they have had in a shard.
pub type Past = (String, Vec<MarkChange>, Published);

impl Inputs<'_> {
    /// A sentence on the stored work that no download has now.
    pub fn absent(&self) -> Option<String> {
        let left: HashSet<&String> = self.manifest.set_apart.iter().map(|it| &it.folder).collect();
        let absent = self.submissions.iter().filter(|it| it.files.is_none()).map(|it| &it.origin);
        let absent = absent.filter(|it| !it.is_withdrawn && !left.contains(&it.folder));
        let ids: Vec<String> =
            absent.map(|it| it.person.clone().unwrap_or(it.student.id.clone())).collect();
        let lack = if self.is_download_named {
            "This download lacks"
        } else {
            "The download is gone or has changed for"
        };
        match ids.len() {
            0 => None,
            count => Some(format!(
                "{lack} {}, whose stored results were rescored: {}.",
                counted(count, "submission"),
                some_of(ids.into_iter(), 6)
            )),
        }
    }
}
