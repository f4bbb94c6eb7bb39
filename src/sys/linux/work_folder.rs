//! The folder that a keeper's programs start in. Most leave it alone, and one look shows that.

use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::Dir;

use crate::sys::scratch;

/// Longer than a tick of the clock that dates files, where that has fractions of a second.
const TICK: Duration = Duration::from_millis(25);

pub struct WorkFolder {
    path: PathBuf,
    when_new: FolderState,
    /// Whether its last change is so old that any other must get a later time.
    is_settled: bool,
}

#[derive(Default, PartialEq)]
struct FolderState {
    mode: u32,
    changed: (i64, i64),
    other_times: [(i64, i64); 2],
}

impl FolderState {
    fn of(folder: &Path) -> io::Result<Self> {
        let found = folder.symlink_metadata()?;
        Ok(Self {
            mode: found.mode(),
            changed: (found.ctime(), found.ctime_nsec()),
            other_times: [(found.mtime(), found.mtime_nsec()), (found.atime(), found.atime_nsec())],
        })
    }

    fn are_a_tick_old(&self) -> bool {
        let (seconds, fraction) = self.changed;
        let changed = SystemTime::UNIX_EPOCH + Duration::new(seconds as u64, fraction as u32);
        fraction != 0 && changed.elapsed().is_ok_and(|age| age > TICK)
    }
}

impl WorkFolder {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        std::fs::create_dir(&path)?;
        let mut folder = Self { path, when_new: FolderState::default(), is_settled: false };
        folder.reset()?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Call only while no program runs.
    pub fn is_as_new(&mut self) -> bool {
        let is_old_enough = self.is_settled || self.when_new.are_a_tick_old();
        let is_as_new = FolderState::of(&self.path).is_ok_and(|now| now == self.when_new)
            && (self.is_settled || self.holds_nothing());
        self.is_settled = is_as_new && is_old_enough;
        is_as_new
    }

    fn holds_nothing(&self) -> bool {
        let quietly = File::options().read(true).custom_flags(libc::O_NOATIME).open(&self.path);
        let Ok(folder) = quietly else { return false };
        // It lists `.` and `..`.
        !scratch::has_attributes(&folder)
            && Dir::new(folder).is_ok_and(|all| all.take(3).count() == 2)
    }

    /// Emptying it costs a tenth of removing it and making another.
    pub fn reset(&mut self) -> io::Result<()> {
        if !self.is_as_new() {
            scratch::empty(&self.path)?;
            scratch::reset_attributes(&self.path)?;
            self.when_new = FolderState::of(&self.path)?;
        }
        Ok(())
    }
}
