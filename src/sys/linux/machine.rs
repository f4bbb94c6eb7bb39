//! A keeper's private machine: the root folder that its programs see.
//!
//! The keeper itself goes on seeing the real machine, and each program changes root on its way to
//! `execve`. The root is built anew only when it must show something else, or when a program has
//! left a trace in it; looking for traces costs far less than mounting.

use std::ffi::CString;
use std::fs::{self, File, FileTimes};
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nix::sched::{CloneFlags, unshare};
use nix::sys::statvfs::fstatvfs;

use super::file_guard::{self, Grant};
use super::orders::{INNER_THREAD, Launch};
use super::view::{FRESH, View};
use super::{mounts, namespaces};
use crate::sys::channel::Room;
use crate::sys::{SUBMISSION, scratch};

const DEVICES: [&str; 7] = ["null", "zero", "full", "random", "urandom", "tty", "pts"];
const DEVICE_LINKS: [(&str, &str); 4] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
];
const QUEUES: &str = "/dev/mqueue";
/// Lets a program go over its limit, so that it is told of the limit rather than of a full disk.
const SLACK: u64 = 16 << 20;

pub struct Machine {
    root: PathBuf,
    pub root_name: CString,
    landlock_version: i64,
    has_loopback: bool,
    pub view: View,
    built: Option<Built>,
    /// Sets the id that the next process takes. Without it ids simply count on.
    last_id: Option<File>,
}

struct Built {
    room: Room,
    project: Option<(PathBuf, bool)>,
    /// Each of `FRESH`, with how it looked when it was new.
    fresh: Vec<(File, Traces)>,
    /// Where message queues show, with its size while there are none.
    queues: (File, u64),
    /// Whether no program has left a trace.
    is_untouched: bool,
    /// What Landlock must allow of the things that exist only here.
    grants: Vec<(File, Grant)>,
}

/// Whatever a program does to a fresh folder changes one of these.
#[derive(PartialEq)]
struct Traces {
    times: [(i64, i64); 3],
    mode: u32,
    free_files: u64,
    used_bytes: u64,
    has_attributes: bool,
}

impl Traces {
    fn of(folder: &File) -> io::Result<Self> {
        let (found, disk) = (folder.metadata()?, fstatvfs(folder)?);
        Ok(Self {
            times: [
                (found.mtime(), found.mtime_nsec()),
                (found.atime(), found.atime_nsec()),
                (found.ctime(), found.ctime_nsec()),
            ],
            mode: found.mode(),
            free_files: disk.files_free(),
            used_bytes: (disk.blocks() - disk.blocks_free()) * disk.fragment_size(),
            has_attributes: scratch::has_attributes(folder),
        })
    }
}

impl Built {
    /// What is in use, and whether all is as new.
    fn survey(&self) -> (Room, bool) {
        /// As in the working folder, the least that a file costs.
        const BLOCK: u64 = 4096;
        let ((queues, empty_size), (shared, has_objects)) =
            (&self.queues, namespaces::system_v_use());
        let mut is_untouched =
            !has_objects && queues.metadata().is_ok_and(|now| now.len() == *empty_size);
        let mut used = [0; FRESH.len()];
        for ((folder, new), used) in self.fresh.iter().zip(&mut used) {
            let now = Traces::of(folder).ok();
            is_untouched &= now.as_ref() == Some(new);
            *used = now.map_or(0, |now| {
                now.used_bytes.max(new.free_files.saturating_sub(now.free_files) * BLOCK)
            });
        }
        (Room { disk: used[0], memory: used[1] + shared }, is_untouched)
    }
}

impl Machine {
    /// Builds a bare one, so that a host that refuses any step is found out before a program runs.
    pub fn new(root: PathBuf, landlock_version: i64, has_loopback: bool) -> io::Result<Self> {
        mounts::fresh("proc", Path::new("/proc"), "")?;
        let root_name = CString::new(root.as_os_str().as_encoded_bytes())?;
        mounts::fresh("tmpfs", &root, "mode=755")?;
        mounts::seal(&root)?;
        let machine = Self {
            root,
            root_name,
            landlock_version,
            has_loopback,
            view: View::default(),
            built: None,
            last_id: File::options().write(true).open("/proc/sys/kernel/ns_last_pid").ok(),
        };
        // No program may have the id that the filter of system calls shields.
        if !machine.choose_next_id(INNER_THREAD + 1) {
            let _ = std::thread::Builder::new().spawn(|| {})?.join();
        }
        Ok(machine)
    }

    fn inside(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
    }

    /// For the next process or thread. False if the kernel has no way to.
    pub fn choose_next_id(&self, id: i32) -> bool {
        let last = (id - 1).to_string();
        self.last_id.as_ref().is_some_and(|file| file.write_at(last.as_bytes(), 0).is_ok())
    }

    /// Whether `prepare` would have nothing to do.
    pub fn is_ready_for(&self, launch: &Launch) -> bool {
        let fits = |built: &Built| {
            built.is_untouched && built.room == launch.room && built.project == launch.project
        };
        launch.view.is_none() && !self.has_loopback && self.built.as_ref().is_some_and(fits)
    }

    /// Leaves nothing of the last program for the next.
    pub fn prepare(&mut self, launch: &mut Launch, ruleset: Option<RawFd>) -> io::Result<()> {
        if let Some(view) = launch.view.take() {
            self.view = view;
            self.built = None;
        }
        let mut built = match self.built.take() {
            Some(built) if built.room == launch.room && built.is_untouched => built,
            _ => self.build(launch.room)?,
        };
        if built.project != launch.project {
            if built.project.is_some() {
                mounts::remove(&self.inside(SUBMISSION))?;
            }
            if let Some((source, is_writable)) = &launch.project {
                mounts::bind(source, &self.inside(SUBMISSION), *is_writable)?;
            }
            built.project = launch.project.take();
        }
        if let Some(ruleset) = ruleset {
            for (file, grant) in &built.grants {
                file_guard::grant(ruleset, file.as_raw_fd(), *grant, self.landlock_version)?;
            }
        }
        self.built = Some(built);
        if self.has_loopback { namespaces::start_loopback() } else { Ok(()) }
    }

    fn has_shared_objects(&self) -> bool {
        namespaces::system_v_use().1
            || fs::read_dir(self.inside(QUEUES)).is_ok_and(|mut queues| queues.next().is_some())
    }

    /// What programs hold in `/tmp`, and in shared memory.
    pub fn used(&self) -> Room {
        self.built.as_ref().map(|built| built.survey().0).unwrap_or_default()
    }

    /// The same, once a program has ended. Notes whether it has left a trace.
    pub fn look_over(&mut self) -> Room {
        let Some(built) = &mut self.built else { return Room::default() };
        let (used, is_untouched) = built.survey();
        built.is_untouched = is_untouched;
        used
    }

    fn build(&self, room: Room) -> io::Result<Built> {
        if self.has_shared_objects() {
            unshare(CloneFlags::CLONE_NEWIPC)?;
        }
        mounts::remove(&self.root)?;
        mounts::fresh("tmpfs", &self.root, "mode=755")?;
        let mut unsealed = vec![self.root.clone()];
        for folder in FRESH.iter().chain(&[SUBMISSION, QUEUES, "/proc", "/var"]) {
            fs::create_dir_all(self.inside(folder))?;
        }
        for (folder, size) in
            FRESH.into_iter().zip([room.disk, room.memory].map(|size| size + SLACK))
        {
            mounts::fresh(
                "tmpfs",
                &self.inside(folder),
                &format!("mode=1777,size={size},nr_inodes={}", size / 4096),
            )?;
        }
        mounts::bind(Path::new("/proc"), &self.inside("/proc"), false)?;
        // A kernel may have no message queues.
        if mounts::fresh("mqueue", &self.inside(QUEUES), "").is_ok() {
            unsealed.push(self.inside(QUEUES));
        }
        self.show_view(&mut unsealed)?;
        let _ = symlink("/tmp", self.inside("/var/tmp"));
        unsealed.iter().try_for_each(|place| mounts::seal(place))?;

        let open = |path: &str| File::open(self.inside(path));
        let mut built = Built {
            room,
            project: None,
            fresh: Vec::new(),
            queues: (open(QUEUES)?, open(QUEUES)?.metadata()?.len()),
            is_untouched: true,
            grants: vec![(open("/")?, Grant::List), (open("/proc")?, Grant::Read)],
        };
        built.grants.push((open(QUEUES)?, Grant::All));
        for path in FRESH {
            // The kernel's clock is coarse, so a time of now might not show a change.
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
            let folder = open(path)?;
            folder.set_times(FileTimes::new().set_accessed(long_ago).set_modified(long_ago))?;
            built.grants.push((folder.try_clone()?, Grant::All));
            built.fresh.push((folder.try_clone()?, Traces::of(&folder)?));
        }
        Ok(built)
    }

    fn show_view(&self, unsealed: &mut Vec<PathBuf>) -> io::Result<()> {
        let devices = DEVICES.map(|name| Path::new("/dev").join(name));
        let shown =
            self.view.shown.iter().map(|(path, shown)| (path, &shown.source, shown.is_writable));
        for (path, source, is_writable) in
            devices.iter().map(|path| (path, path, false)).chain(shown)
        {
            let (Ok(found), place) = (fs::metadata(source), self.inside(path)) else { continue };
            self.make_folders(
                if found.is_dir() { path } else { path.parent().unwrap_or(path) },
                unsealed,
            )?;
            if !place.exists() {
                File::create(&place)?;
            }
            mounts::bind(source, &place, is_writable)?;
        }
        self.view.folders.iter().try_for_each(|folder| self.make_folders(folder, unsealed))?;
        let device_links = DEVICE_LINKS
            .map(|(name, target)| (Path::new("/dev").join(name), PathBuf::from(target)));
        for (path, target) in
            self.view.links.iter().chain(device_links.iter().map(|(path, target)| (path, target)))
        {
            self.make_folders(path.parent().unwrap_or(path), unsealed)?;
            if self.inside(path).symlink_metadata().is_err() {
                symlink(target, self.inside(path))?;
            }
        }
        for place in
            self.view.masked.iter().map(|path| self.inside(path)).filter(|place| place.exists())
        {
            if place.is_dir() {
                mounts::fresh("tmpfs", &place, "mode=0")?;
                unsealed.push(place);
            } else {
                mounts::bind(Path::new("/dev/null"), &place, false)?;
            }
        }
        Ok(())
    }

    /// A folder made directly in `/tmp` is a mount of its own, so that it can be read-only.
    fn make_folders(&self, path: &Path, unsealed: &mut Vec<PathBuf>) -> io::Result<()> {
        let missing: Vec<&Path> =
            path.ancestors().take_while(|above| !self.inside(above).exists()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(self.inside(folder))?;
            if FRESH.iter().any(|fresh| folder.parent() == Some(Path::new(fresh))) {
                mounts::fresh("tmpfs", &self.inside(folder), "mode=755")?;
                unsealed.push(self.inside(folder));
            }
        }
        Ok(())
    }
}
