//! The pool of keepers, and what this machine lets them enforce.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};

use super::file_guard::{self, FileRules};
use super::orders::{Setup, Shelter};
use super::other_user::{self, Loan};
use super::station::{Premises, Station};
use super::turns::Turn;
use super::view::{STUDENT_ID, SUPPORT};
use super::{chance, debuggee, namespaces, spare_tasks};
use crate::sys::executable::{CHANCE_LIBRARY, TRACE_LIBRARY};
use crate::sys::scratch::Scratch;
use crate::sys::{
    Abilities, Audience, Confinement, Folder, Guards, Policy, Rerun, Role, SUBMISSION, WORK_FOLDER,
    crowding, files, host, interrupt,
};

/// Has a program write down where it is. `preload/trace.c` is its source.
const TRACER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/trace.so"));

pub struct Engine {
    // Declared first, so that the keepers are gone before their folders are.
    idle: Mutex<Vec<Station>>,
    premises: Premises,
    scratch: Scratch,
    confinement: Confinement,
    /// `None` if nothing is to be confined.
    shelter: Option<Shelter>,
    guards: Guards,
    /// Why there is no private machine, though one was wanted.
    refusal: Option<String>,
    /// Held by the one program that may run, where programs run as another user.
    only_one: Mutex<()>,
}

impl Engine {
    /// Call before starting any thread, or after `hold_signals`: it decides which thread hears Ctrl-C.
    pub fn start(confinement: Confinement) -> io::Result<Self> {
        host::raise_limits();
        crowding::expect_room_for(spare_tasks::count());
        let scratch = interrupt::guarded_scratch()?;
        if confinement != Confinement::None {
            file_guard::look_for_secrets();
        }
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
            confinement,
            shelter: None,
            guards: Guards::default(),
            refusal: None,
            only_one: Mutex::default(),
        };
        if confinement != Confinement::None {
            engine.find_shelter()?;
        }
        Ok(engine)
    }

    /// Takes the best that a keeper can set up here.
    fn find_shelter(&mut self) -> io::Result<()> {
        let (machine, landlock) =
            (self.scratch.path().join("machine"), self.premises.landlock_version);
        fs::create_dir(&machine)?;
        let station =
            self.new_station(Role::Program, Shelter::Private(machine)).or_else(|error| {
                self.refusal = Some(namespaces::why_refused(&error));
                self.shared_station()
            })?;
        let (is_filtered, shelter) = (station.is_filtered, station.shelter.clone());
        let by_landlock = Guards {
            files: landlock >= 1,
            truncation: landlock >= 3,
            signals: landlock >= 6,
            network: is_filtered,
            system_calls: is_filtered,
            ..Guards::default()
        };
        self.guards = match shelter {
            Shelter::Private(_) => Guards { private_machine: true, ..by_landlock },
            Shelter::Landlocked => by_landlock,
            Shelter::OtherUser(_) => {
                files::set_mode(self.scratch.path(), 0o711)?;
                Guards { network: is_filtered, other_user: true, ..Guards::default() }
            }
            Shelter::Bare => Guards { network: is_filtered, ..Guards::default() },
        };
        (self.shelter, self.idle) = (Some(shelter), Mutex::new(vec![station]));
        Ok(())
    }

    fn shared_station(&self) -> io::Result<Station> {
        if self.premises.landlock_version > 0
            && let Ok(station) = self.new_station(Role::Program, Shelter::Landlocked)
        {
            return Ok(station);
        }
        let above_scratch = self.scratch.path().parent().unwrap_or(Path::new("/"));
        if self.confinement == Confinement::Strict
            && host::is_root()
            && other_user::is_within_reach(above_scratch)
            && let Some(id) = other_user::unused_id()
            && let Ok(station) = self.new_station(Role::Program, Shelter::OtherUser(id))
        {
            return Ok(station);
        }
        self.new_station(Role::Program, Shelter::Bare)
    }

    fn new_station(&self, role: Role, shelter: Shelter) -> io::Result<Station> {
        let setup = Setup { role, shelter, landlock_version: self.premises.landlock_version };
        let station = Station::start(setup, self.scratch.folder()?)?;
        if self.guards.network && role != Role::Unconfined && !station.is_filtered {
            return Err(io::Error::other("the seccomp filter could not be installed"));
        }
        Ok(station)
    }

    pub fn abilities(&self) -> Abilities {
        Abilities {
            longest_typed_line: 4095,
            enforces_modes: true,
            has_loopbacks: true,
            checks_memory: true,
            tells_case_apart: self.scratch.tells_case_apart,
            reads_calls: true,
        }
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
    pub fn trace_library(&self) -> Option<PathBuf> {
        Some(self.seen_as(&self.premises.support.join(TRACE_LIBRARY)))
    }

    /// Why a program cannot be handed to a debugger here, if it cannot.
    pub fn why_no_debugger(&self) -> Option<&'static str> {
        if self.guards.keep_it_apart() && !self.guards.files {
            Some("without Landlock a program in gdb cannot be confined (--isolation off allows it)")
        } else {
            None
        }
    }

    /// The words for a debugger to put before a program's own, so that each start repeats `run`.
    /// They need `file`, which is written now.
    pub fn rerun_starter(&self, run: Rerun, file: &Path) -> io::Result<Vec<OsString>> {
        debuggee::starter(run, &self.premises.support, self.guards, file)
    }

    /// Whether a program under this policy can read a canonical path.
    pub fn lets_read(&self, policy: &Policy, path: &Path) -> bool {
        match self.shelter {
            Some(Shelter::Private(_) | Shelter::Landlocked) => FileRules::of(policy).can_read(path),
            Some(Shelter::OtherUser(_)) => {
                let hides =
                    |secret: &PathBuf| path.starts_with(secret) && !policy.read.contains(secret);
                other_user::is_within_reach(path) && !policy.hidden.iter().any(hides)
            }
            Some(Shelter::Bare) | None => true,
        }
    }

    /// Fails if what the policy hides cannot be kept from programs after all.
    pub fn check_can_hide(&self, policy: &Policy) -> io::Result<()> {
        if self.guards.other_user {
            let _turn = self.take_turn(Audience::Staff)?;
            Loan::hiding(policy, self.scratch.path())?;
        }
        Ok(())
    }

    pub fn folder(&self) -> io::Result<Folder> {
        self.scratch.folder()
    }

    /// The scratch folder that holds this path, if one does.
    pub fn folder_around<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.scratch.folder_around(path)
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

    /// On a shared machine this waits until the run cannot learn anything from another, nor tell it.
    pub fn lease(&self, role: Role, audience: Audience) -> io::Result<Lease<'_>> {
        let (role, shelter, turn) = match &self.shelter {
            Some(shelter) if role != Role::Unconfined => (role, shelter, self.take_turn(audience)?),
            _ => (Role::Unconfined, &Shelter::Bare, Default::default()),
        };
        let mut idle = self.idle.lock();
        let found = idle.iter().rposition(|station| station.role == role).map(|at| idle.remove(at));
        drop(idle);
        let station = found.map_or_else(|| self.new_station(role, shelter.clone()), Ok);
        let mut station = station.inspect_err(crowding::note_refusal)?;
        station.audience = audience;
        Ok(Lease { engine: self, station: Some(station), turn })
    }

    fn take_turn(&self, audience: Audience) -> io::Result<Precedence<'_>> {
        Ok(match self.shelter {
            Some(Shelter::Landlocked) => {
                (None, Some(Turn::beside_its_like(audience, self.confinement)?))
            }
            // An older gVisor has no such locks, and gives each grader a machine of its own.
            Some(Shelter::OtherUser(_)) => (Some(self.only_one.lock()), Turn::alone().ok()),
            _ => (None, None),
        })
    }
}

impl Drop for Engine {
    /// The keepers then end side by side.
    fn drop(&mut self) {
        self.idle.get_mut().iter().for_each(|station| station.channel.hang_up());
    }
}

/// Over this grader's other programs, and over those of the whole host.
type Precedence<'a> = (Option<MutexGuard<'a, ()>>, Option<Turn>);

fn write_support(folder: &Path) -> io::Result<()> {
    let users = format!(
        "root:x:0:0::/root:/bin/sh\nstudent:x:{STUDENT_ID}:{STUDENT_ID}:Student:{WORK_FOLDER}:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n"
    );
    fs::create_dir(folder)?;
    fs::write(folder.join(CHANCE_LIBRARY), chance::LIBRARY)?;
    fs::write(folder.join(TRACE_LIBRARY), TRACER)?;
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
    turn: Precedence<'a>,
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

    /// Lets others run, where this one will start nothing more but is kept for its folder.
    pub fn end_turn(&mut self) {
        self.turn = Default::default();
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
