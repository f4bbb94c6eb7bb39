//! `staff/`, as it was read and as it is to be. Nothing is written until all of it is found sound.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::fix_files::{self, FIXES, FixFiles};
use super::given::{Given, as_text};
use super::statement::{MARKER, under};
use crate::class::entry::fingerprint;
use crate::class::people::Subject;
use crate::files::save;
use crate::model::{CommandError, Fault, without_mark};
use crate::report::grades_csv::spreadsheet;
use crate::report::json;
use crate::sheet::{Sheet, SheetRow};
use crate::sys::files;

pub const STAFF: &str = "staff";
pub const MARKS: &str = "marks.csv";

/// The files, in the order in which they are written: a sheet after the ids that it uses, and
/// `Given` once all that it tells of is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
pub enum Topic {
    Assignment,
    People,
    Roster,
    Gradebook,
    /// Who was on a gradebook that an earlier grader read, and did not keep.
    Listing,
    Teams,
    Adjustments,
    Marks,
    Comments,
    Extensions,
    Commits,
    Fixes,
    /// The sheet to fill in, which lies beside the folder.
    OwnSheet,
    Given,
}

impl Topic {
    pub fn file(self) -> &'static str {
        match self {
            Self::Assignment => "assignment.toml",
            Self::People => "people.csv",
            Self::Roster => "roster.csv",
            Self::Gradebook => "gradebook.csv",
            Self::Listing => "earlier-gradebook.json",
            Self::Teams => "teams.csv",
            Self::Adjustments => "adjustments.csv",
            Self::Marks | Self::OwnSheet => MARKS,
            Self::Comments => "comments.csv",
            Self::Extensions => "extensions.csv",
            Self::Commits => "commits.csv",
            Self::Fixes => "fixes.csv",
            Self::Given => ".given.json",
        }
    }
}

/// What one command gives, or the shards do.
#[derive(Default)]
pub struct Options {
    /// Only the marks may have several.
    pub sheets: Vec<(Topic, Sheet)>,
    pub fixes: Option<PathBuf>,
    /// Keys of `assignment.toml`, each with its value or `None` to clear it.
    pub settings: Vec<(&'static str, Option<toml_edit::Value>)>,
    /// That of shards which an earlier grader wrote.
    pub earlier_listing: Option<Vec<u8>>,
    pub is_from_shards: bool,
}

impl Options {
    pub fn sheets(&self, topic: Topic) -> Vec<&Sheet> {
        self.sheets.iter().filter(|it| it.0 == topic).map(|it| &it.1).collect()
    }
}

pub struct StaffFolder {
    /// The output folder, as the user wrote it.
    out: PathBuf,
    pub(super) home: PathBuf,
    on_disk: BTreeMap<Topic, Vec<u8>>,
    wanted: BTreeMap<Topic, Vec<u8>>,
    /// By the name of each one's folder.
    pub(super) fixes_on_disk: BTreeMap<String, FixFiles>,
    pub(super) fixes: BTreeMap<String, FixFiles>,
    pub given: Given,
    /// Each with what it was, such as "the adjustment -2 (late)".
    pub withdrawn: Vec<(Subject, String)>,
    pub warnings: Vec<String>,
    /// If nobody else may save meanwhile.
    lock: Option<File>,
}

pub fn place(out: &Path, topic: Topic) -> PathBuf {
    if topic == Topic::OwnSheet { out.join(MARKS) } else { out.join(STAFF).join(topic.file()) }
}

fn writing(path: &Path) -> impl FnOnce(io::Error) -> Fault + use<> {
    Fault::while_trying(format!("write {}", path.display()))
}

/// What is locked by whoever saves.
pub fn open_lock(out: &Path) -> Result<File, Fault> {
    let folder = out.join(STAFF);
    fs::create_dir_all(&folder).and_then(|()| File::open(&folder)).map_err(writing(&folder))
}

fn wait_for_lock(out: &Path) -> Result<File, Fault> {
    let lock = open_lock(out)?;
    // On a file system with no locks, a save still checks that nothing has changed.
    let _ = lock.lock();
    Ok(lock)
}

fn read_all(out: &Path) -> Result<BTreeMap<Topic, Vec<u8>>, CommandError> {
    let mut all = BTreeMap::new();
    for topic in <Topic as strum::IntoEnumIterator>::iter() {
        match fs::read(place(out, topic)) {
            Ok(bytes) => drop(all.insert(topic, bytes)),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(error) => {
                let path = place(out, topic);
                return Err(CommandError::Unusable(format!(
                    "cannot read {}: {error}",
                    path.display()
                )));
            }
        }
    }
    Ok(all)
}

impl StaffFolder {
    pub fn read(out: &Path) -> Result<Self, CommandError> {
        let on_disk = read_all(out)?;
        let given =
            on_disk.get(&Topic::Given).map(|bytes| serde_json::from_slice(without_mark(bytes)));
        let given = given.transpose().map_err(|error| {
            CommandError::Unusable(format!(
                "{} is damaged ({error}); restore it, or delete it. No mark is in it: it says which \
                 file brought which row",
                place(out, Topic::Given).display()
            ))
        })?;
        let kept = out.join(STAFF).join(FIXES);
        let fixes = if kept.exists() { fix_files::read_all(&kept)? } else { BTreeMap::new() };
        Ok(Self {
            out: out.into(),
            home: as_text(files::resolve(out).parent().unwrap_or(out)),
            wanted: on_disk.clone(),
            on_disk,
            fixes_on_disk: fixes.clone(),
            fixes,
            given: given.unwrap_or_default(),
            withdrawn: Vec::new(),
            warnings: Vec::new(),
            lock: None,
        })
    }

    /// The same, and other graders wait to save until it is released.
    pub fn hold(out: &Path) -> Result<Self, CommandError> {
        let lock = Some(wait_for_lock(out)?);
        Ok(Self { lock, ..Self::read(out)? })
    }

    pub fn release(&mut self) {
        self.lock = None;
    }

    /// `Given` is about this computer's files, so two markers' copies of it could never be merged.
    pub fn prepare_for_git(&self) -> Result<(), Fault> {
        let path = self.out.join(STAFF).join(".gitignore");
        let ignored = format!("{}\n{}*\n", Topic::Given.file(), files::DRAFT_PREFIX);
        if path.exists() { Ok(()) } else { save(&path, ignored.as_bytes()) }
    }

    pub fn path(&self, topic: Topic) -> PathBuf {
        place(&self.out, topic)
    }

    pub fn fixes_path(&self) -> PathBuf {
        self.out.join(STAFF).join(FIXES)
    }

    pub fn bytes(&self, topic: Topic) -> Option<&[u8]> {
        self.wanted.get(&topic).map(Vec::as_slice)
    }

    pub fn sheet(&self, topic: Topic) -> Result<Option<Sheet>, CommandError> {
        self.bytes(topic).map(|bytes| Sheet::parse(&self.path(topic), bytes)).transpose()
    }

    pub fn put(&mut self, topic: Topic, bytes: impl Into<Vec<u8>>) {
        self.wanted.insert(topic, bytes.into());
    }

    pub(super) fn remove(&mut self, topic: Topic) {
        self.wanted.remove(&topic);
    }

    /// A sheet exists only once something was said.
    pub fn put_rows(&mut self, topic: Topic, mut rows: Vec<Vec<String>>) -> Result<(), Fault> {
        // A sheet that markers share keeps its columns, or git would find every line changed.
        let header =
            self.sheet(topic).ok().flatten().and_then(|sheet| sheet.rows.into_iter().next());
        if let Some(SheetRow { cells, .. }) = header
            && topic != Topic::OwnSheet
            && cells.iter().any(|heading| heading == MARKER)
            && rows[0].iter().all(|heading| cells.contains(heading))
        {
            rows = under(&cells, &rows);
        }
        if rows.len() > 1 || self.wanted.contains_key(&topic) || topic == Topic::OwnSheet {
            let unwritable =
                |error| Fault(format!("The grader could not write {}: {error}.", topic.file()));
            self.put(topic, spreadsheet::render(rows).map_err(unwritable)?);
        }
        Ok(())
    }

    pub fn add_fix(&mut self, name: String, files: FixFiles) {
        self.fixes.insert(name, files);
    }

    /// By the name of each one's folder.
    pub fn fix_digests(&self) -> BTreeMap<String, String> {
        self.fixes.iter().map(|(name, fix)| (name.clone(), fix.digest.clone())).collect()
    }

    /// Of all that bears on a mark.
    pub fn digest(&self) -> String {
        let sheets = self.wanted.iter().filter(|(topic, _)| **topic != Topic::Given);
        fingerprint::of((Vec::from_iter(sheets.map(|(_, bytes)| bytes)), self.fix_digests()))
    }

    pub fn moved(&self, path: &Path) -> PathBuf {
        self.given.moved(path, &self.home)
    }

    /// Writes what has changed, unless someone else has changed the folder since it was read.
    /// `first` is done once that is ruled out.
    pub fn save(
        &mut self,
        first: impl FnOnce(&Self) -> Result<(), Fault>,
    ) -> Result<bool, CommandError> {
        let _lock = if self.lock.is_none() { Some(wait_for_lock(&self.out)?) } else { None };
        let present = Self::read(&self.out)?;
        if present.on_disk != self.on_disk
            || !fix_files::are_same(&present.fixes, &self.fixes_on_disk)
        {
            return Ok(false);
        }
        first(self)?;
        self.given.home.clone_from(&self.home);
        self.put(Topic::Given, json::render(&self.given));
        let kept = self.fixes_path();
        for name in self.fixes_on_disk.keys().filter(|name| !self.fixes.contains_key(*name)) {
            fix_files::remove(&kept.join(name)).map_err(writing(&kept))?;
        }
        for topic in <Topic as strum::IntoEnumIterator>::iter() {
            let path = self.path(topic);
            self.write(topic, &path).map_err(writing(&path))?;
            if topic == Topic::Fixes {
                fix_files::save(&kept, &self.fixes_on_disk, &mut self.fixes)
                    .map_err(writing(&kept))?;
            }
        }
        (self.on_disk, self.fixes_on_disk) = (self.wanted.clone(), self.fixes.clone());
        self.withdrawn.clear();
        Ok(true)
    }

    /// Whether a file has rows to come that were read elsewhere.
    pub fn is_behind(&self, topic: Topic) -> bool {
        self.wanted.get(&topic) != self.on_disk.get(&topic)
    }

    /// Whether the file is, byte for byte, as it was read.
    pub fn is_unchanged(&self, topic: Topic) -> bool {
        fs::read(self.path(topic)).ok().as_ref() == self.on_disk.get(&topic)
    }

    /// Writes one file alone. The caller has the lock.
    pub fn save_one(&mut self, topic: Topic, bytes: Vec<u8>) -> Result<(), Fault> {
        let path = self.path(topic);
        files::write_durably(&path, &bytes).map_err(writing(&path))?;
        self.wanted.insert(topic, bytes.clone());
        self.on_disk.insert(topic, bytes);
        Ok(())
    }

    fn write(&self, topic: Topic, path: &Path) -> io::Result<()> {
        match (self.wanted.get(&topic), self.on_disk.get(&topic)) {
            (wanted, present) if wanted == present => Ok(()),
            (Some(bytes), _) => files::write_durably(path, bytes),
            (None, _) => fs::remove_file(path),
        }
    }
}
