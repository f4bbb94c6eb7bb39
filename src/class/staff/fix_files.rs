//! The files of staff's fixes, a folder for each student.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::class::entry::fingerprint;
use crate::files::{LARGEST_COPY, MOST_FILES, is_backup, is_document, is_litter, name_of};
use crate::model::CommandError;
use crate::sys::files;

pub const FIXES: &str = "fixes";

/// One student's folder.
#[derive(Clone)]
pub struct FixFiles {
    pub folder: PathBuf,
    /// From there. A link counts as the file that it leads to.
    names: Vec<PathBuf>,
    pub digest: String,
}

impl FixFiles {
    pub fn read(folder: &Path) -> Result<Self, CommandError> {
        let unusable = |reason: &dyn std::fmt::Display| {
            CommandError::Unusable(format!("cannot read the fix in {}: {reason}", folder.display()))
        };
        let (mut names, mut sums, mut bytes) = (Vec::new(), Vec::new(), 0);
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|it| !is_litter(&it.file_name().to_string_lossy())) {
            let entry = entry
                .map_err(|error| unusable(&format!("{error}; is it a link that leads nowhere?")))?;
            if !entry.file_type().is_file() {
                continue;
            }
            let mut sum = blake3::Hasher::new();
            File::open(entry.path())
                .and_then(|file| sum.update_reader(file).map(drop))
                .map_err(|it| unusable(&it))?;
            bytes += sum.count();
            if names.len() == MOST_FILES || bytes > LARGEST_COPY {
                return Err(unusable(&"it is larger than a submission may be"));
            }
            let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            // To open a fix in an editor is not to change it.
            if !is_backup(&name_of(name)) {
                sums.push((name.to_string_lossy().into_owned(), sum.finalize().to_string()));
            }
            names.push(name.into());
        }
        Ok(Self { folder: folder.into(), names, digest: fingerprint::of(sums) })
    }

    fn copy_to(&self, place: &Path) -> io::Result<()> {
        let draft = draft_of(place)?;
        fs::create_dir_all(&draft)?;
        for name in &self.names {
            let (from, to) = (self.folder.join(name), draft.join(name));
            io::copy(&mut File::open(&from)?, &mut files::create(&to, files::is_runnable(&from))?)?;
            files::sync(&to)?;
        }
        files::replace_folder(&draft, place)?;
        files::sync(place)
    }
}

fn draft_of(place: &Path) -> io::Result<PathBuf> {
    let draft = place.with_file_name(files::DRAFT_PREFIX);
    if draft.exists() {
        files::remove_folder(&draft)?;
    }
    Ok(draft)
}

/// By the name of each folder.
pub fn read_all(folder: &Path) -> Result<BTreeMap<String, FixFiles>, CommandError> {
    let listing = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let paths = listing.map_err(|error| {
        CommandError::Unusable(format!("cannot read the fixes in {}: {error}", folder.display()))
    })?;
    let mut all = BTreeMap::new();
    for path in paths.iter().filter(|it| !is_litter(&name_of(it)) && !name_of(it).starts_with('.'))
    {
        if path.is_dir() {
            all.insert(name_of(path), FixFiles::read(path)?);
        } else if !is_document(path) || path.ends_with("Makefile") {
            return Err(CommandError::Unusable(format!(
                "{} is not a folder; put each fix in a folder named by its student's id",
                path.display()
            )));
        }
    }
    Ok(all)
}

pub fn are_same(one: &BTreeMap<String, FixFiles>, other: &BTreeMap<String, FixFiles>) -> bool {
    one.iter()
        .map(|(name, it)| (name, &it.digest))
        .eq(other.iter().map(|(name, it)| (name, &it.digest)))
}

/// In one step, so that no half of a fix is ever read.
pub fn remove(place: &Path) -> io::Result<()> {
    let draft = draft_of(place)?;
    fs::rename(place, &draft)?;
    files::remove_folder(&draft)
}

pub fn save(
    folder: &Path,
    present: &BTreeMap<String, FixFiles>,
    wanted: &mut BTreeMap<String, FixFiles>,
) -> io::Result<()> {
    for (name, fix) in wanted {
        if present.get(name).is_none_or(|it| it.digest != fix.digest) {
            fix.copy_to(&folder.join(name))?;
        }
    }
    Ok(())
}
