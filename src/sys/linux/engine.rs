//! The pool of keepers, and what this machine lets them enforce.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::channel::Setup;
use super::file_guard::{self, FileRules};
use super::station::{Premises, Station};
use super::view::{STUDENT_ID, SUPPORT};
use super::{chance, crowding, debuggee, trace};
use crate::model::Signal;
use crate::sys::scratch::Scratch;
use crate::sys::{Folder, Guards, Policy, Rerun, Role, SUBMISSION, WORK_FOLDER, host, interrupt};

pub struct Engine {
    // Declared first, so that the keepers are gone before their folders are.
    idle: Mutex<Vec<Station>>,
    premises: Premises,
    scratch: Scratch,
    confine: bool,
    guards: Guards,
    /// Why there is no private machine, though one was wanted.
    refusal: Option<String>,
}

impl Engine {
    /// Makes each thread of a traced program write its stack, and then the loop that it is in.
    pub const TRACE_QUESTION: Signal = trace::QUESTION;

    /// Call before starting any thread: it decides which thread hears Ctrl-C.
    pub fn start(confine: bool) -> io::Result<Self> {
        host::raise_limits();
        crowding::count_spare_tasks();
        interrupt::defer()?;
        let scratch = Scratch::create()?;
        interrupt::clean_up_on_signal(scratch.path().to_owned())?;
        let premises = Premises {
            scratch: scratch.path().into(),
            support: scratch.path().join("support"),
            landlock_version: file_guard::version(),
        };
        write_support(&premises.support)?;
        let mut engine = Self {
            idle: Mutex::default(),
            premises,
            scratch,
            confine,
            guards: Guards::default(),
            refusal: None,
        };
        if confine {
            engine.find_guards()?;
        }
        Ok(engine)
    }

    fn find_guards(&mut self) -> io::Result<()> {
        fs::create_dir(self.machine_folder())?;
        self.guards.private_machine = true;
        let station = self.new_station(Role::Program).or_else(|refusal| {
            (self.guards.private_machine, self.refusal) = (false, Some(refusal.to_string()));
            self.new_station(Role::Program)
        })?;
        let landlock = self.premises.landlock_version;
        self.guards = Guards {
            files: landlock >= 1,
            truncation: landlock >= 3,
            signals: landlock >= 6,
            system_calls: station.filtered,
            attributes: station.guards_attributes,
            ..self.guards
        };
        self.idle = Mutex::new(vec![station]);
        Ok(())
    }

    fn machine_folder(&self) -> PathBuf {
        self.scratch.path().join("machine")
    }

    fn new_station(&self, role: Role) -> io::Result<Station> {
        let is_private = self.guards.private_machine && role != Role::Unconfined;
        let machine = if is_private { Some(self.machine_folder()) } else { None };
        let station = Station::start(
            Setup { role, machine, landlock_version: self.premises.landlock_version },
            self.scratch.folder()?,
        )?;
        if self.guards.system_calls && role != Role::Unconfined && !station.filtered {
            return Err(io::Error::other("the seccomp filter could not be installed"));
        }
        Ok(station)
    }

    pub fn guards(&self) -> Guards {
        self.guards
    }

    pub fn why_no_private_machine(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    pub fn scratch_root(&self) -> &Path {
        self.scratch.path()
    }

    /// Every program may read what is put here.
    pub fn support_folder(&self) -> &Path {
        &self.premises.support
    }

    /// As a program sees it. A build with `-fsanitize-coverage=trace-pc` must link it.
    pub fn trace_library(&self) -> PathBuf {
        self.seen_as(&self.premises.support.join(trace::LIBRARY_NAME))
    }

    /// Have a program write down where it is. Each thread's log is `log` with a dot and a number
    /// after it.
    pub fn trace_variables(&self, log: &Path) -> [(String, String); 2] {
        trace::variables(&self.trace_library(), log)
    }

    /// The words for a debugger to put before a program's own, so that each start repeats `run`.
    /// They need `file`, which is written now.
    pub fn rerun_starter(&self, run: Rerun, file: &Path) -> io::Result<Vec<OsString>> {
        debuggee::starter(run, &self.premises.support, self.guards.private_machine, file)
    }

    /// Whether a program under this policy can read a canonical path.
    pub fn lets_read(&self, policy: &Policy, path: &Path) -> bool {
        !self.guards.files || FileRules::of(policy).can_read(path)
    }

    pub fn folder(&self) -> io::Result<Folder> {
        self.scratch.folder()
    }

    /// The scratch folder that holds this path, if one does.
    pub fn folder_around<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|above| above.parent() == Some(self.scratch.path()))
    }

    /// A path as a confined program sees it. One in a scratch folder must be in the folder that
    /// the program is given as its project.
    pub fn seen_as(&self, path: &Path) -> PathBuf {
        if !self.guards.private_machine {
            return path.into();
        }
        let Some(folder) = self.folder_around(path) else { return path.into() };
        let place = Path::new(if folder == self.premises.support { SUPPORT } else { SUBMISSION });
        place.join(path.strip_prefix(folder).unwrap_or(path)).components().collect()
    }

    pub fn lease(&self, role: Role) -> io::Result<Lease<'_>> {
        let role = if self.confine { role } else { Role::Unconfined };
        let mut idle = self.idle.lock();
        let found = idle.iter().rposition(|station| station.role == role).map(|at| idle.remove(at));
        drop(idle);
        let station =
            found.map_or_else(|| self.new_station(role), Ok).inspect_err(crowding::note_refusal)?;
        Ok(Lease { engine: self, station: Some(station) })
    }
}

fn write_support(folder: &Path) -> io::Result<()> {
    let users = format!(
        "root:x:0:0::/root:/bin/sh\nstudent:x:{STUDENT_ID}:{STUDENT_ID}:Student:{WORK_FOLDER}:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n"
    );
    fs::create_dir(folder)?;
    fs::write(folder.join(chance::LIBRARY_NAME), chance::LIBRARY)?;
    fs::write(folder.join(trace::LIBRARY_NAME), trace::LIBRARY)?;
    fs::write(folder.join("passwd"), users)?;
    fs::write(
        folder.join("group"),
        format!("root:x:0:\nstudent:x:{STUDENT_ID}:\nnogroup:x:65534:\n"),
    )
}

/// The use of one keeper, and of its folder, which starts empty.
pub struct Lease<'a> {
    engine: &'a Engine,
    station: Option<Station>,
}

impl Lease<'_> {
    fn station(&self) -> &Station {
        self.station.as_ref().expect("held until dropped")
    }

    /// The working folder, as the grader sees it.
    pub fn folder(&self) -> &Path {
        self.station().work_folder()
    }

    /// The same, as the program does.
    pub fn folder_inside(&self) -> &Path {
        self.station().work_folder_inside()
    }

    pub(super) fn parts(&mut self) -> (&mut Station, &Premises) {
        (self.station.as_mut().expect("held until dropped"), &self.engine.premises)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let Some(mut station) = self.station.take() else { return };
        if station.clean().is_ok() && station.reusable {
            self.engine.idle.lock().push(station);
        }
    }
}
