//! The pool of keepers, each with a working folder of its own.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::channel::{Channel, Notice};
use super::file_guard::{self, Policy};
use super::keeper::KEEPER_ARGUMENT;
use super::scratch::{self, Folder, Scratch};
use super::{host, interrupt};

/// How far a keeper's programs are trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Program,
    /// Confined, but may change modes and times, as builds do.
    Builder,
    Unconfined,
}

impl Role {
    pub(super) const ALL: [Self; 3] = [Self::Program, Self::Builder, Self::Unconfined];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Program => "program",
            Self::Builder => "builder",
            Self::Unconfined => "unconfined",
        }
    }
}

/// What this kernel lets the grader enforce.
#[derive(Clone, Copy, Default)]
pub struct Guards {
    pub files: bool,
    pub truncation: bool,
    pub signals: bool,
    pub system_calls: bool,
}

pub struct Engine {
    // Declared first, so that the keepers are gone before their folders are.
    idle: Mutex<Vec<Keeper>>,
    scratch: Scratch,
    confine: bool,
    guards: Guards,
}

impl Engine {
    /// Call before starting any thread: it decides which thread hears Ctrl-C.
    pub fn start(confine: bool) -> io::Result<Self> {
        host::raise_descriptor_limit();
        interrupt::defer()?;
        let scratch = Scratch::create()?;
        interrupt::clean_up_on_signal(scratch.path().to_owned())?;
        let mut engine =
            Self { idle: Mutex::default(), scratch, confine, guards: Guards::default() };
        if confine {
            let landlock = file_guard::version();
            let system_calls = engine.lease(Role::Program)?.keeper().filtered;
            engine.guards = Guards {
                files: landlock >= 1,
                truncation: landlock >= 3,
                signals: landlock >= 6,
                system_calls,
            };
        }
        Ok(engine)
    }

    pub fn guards(&self) -> Guards {
        self.guards
    }

    pub fn scratch_root(&self) -> &Path {
        self.scratch.path()
    }

    pub fn folder(&self) -> io::Result<Folder> {
        self.scratch.folder()
    }

    pub fn lease(&self, role: Role) -> io::Result<Lease<'_>> {
        let role = if self.confine { role } else { Role::Unconfined };
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle.iter().rposition(|keeper| keeper.role == role).map(|at| idle.remove(at));
        drop(idle);
        let keeper = match found {
            Some(keeper) => keeper,
            None => Keeper::start(role, self.scratch.folder()?)?,
        };
        Ok(Lease { engine: self, keeper: Some(keeper) })
    }
}

pub(super) struct Keeper {
    pub channel: Channel,
    pub process: Child,
    /// The CPU time of its earlier programs, which the kernel's count for its children includes.
    pub cpu_before: Duration,
    /// False while a program runs, and for good once the two have lost step.
    pub reusable: bool,
    /// True if the folder was found empty after the last program.
    pub left_nothing: bool,
    role: Role,
    filtered: bool,
    ruleset: Option<CachedRuleset>,
    folder: Folder,
}

struct CachedRuleset {
    policy: Arc<Policy>,
    also_writable: Option<PathBuf>,
    descriptor: OwnedFd,
    /// Each pty adds a rule that is dead afterwards but still has to be copied.
    terminals: u32,
}

impl Keeper {
    fn start(role: Role, folder: Folder) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let process = host::run_self()?
            .args([KEEPER_ARGUMENT, role.name()])
            .env_clear()
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut keeper = Self {
            channel: Channel(ours),
            process,
            cpu_before: Duration::ZERO,
            reusable: true,
            left_nothing: false,
            role,
            filtered: false,
            ruleset: None,
            folder,
        };
        keeper.filtered = matches!(keeper.channel.receive()?.0, Notice::Ready { filtered: true });
        Ok(keeper)
    }

    pub fn ruleset(&self) -> Option<BorrowedFd<'_>> {
        self.ruleset.as_ref().map(|cached| cached.descriptor.as_fd())
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.channel.0.shutdown(std::net::Shutdown::Both);
        let _ = self.process.wait();
    }
}

/// The use of one keeper, and of its folder, which starts empty.
pub struct Lease<'a> {
    engine: &'a Engine,
    keeper: Option<Keeper>,
}

impl Lease<'_> {
    pub fn folder(&self) -> &Path {
        self.keeper.as_ref().expect("held until dropped").folder.path()
    }

    pub(super) fn keeper(&mut self) -> &mut Keeper {
        self.keeper.as_mut().expect("held until dropped")
    }

    /// Readies the keeper's ruleset for the next program, reusing the last one if it fits.
    pub(super) fn confine(
        &mut self,
        policy: Option<&Arc<Policy>>,
        also_writable: Option<&Path>,
        terminal: bool,
    ) -> io::Result<()> {
        const MOST_DEAD_RULES: u32 = 32;
        let guards = self.engine.guards;
        let keeper = self.keeper();
        if keeper.role == Role::Unconfined {
            return Ok(());
        }
        if guards.system_calls && !keeper.filtered {
            return Err(io::Error::other("the seccomp filter could not be installed"));
        }
        let Some(policy) = policy.filter(|_| guards.files) else {
            keeper.ruleset = None;
            return Ok(());
        };
        match &mut keeper.ruleset {
            Some(cached)
                if Arc::ptr_eq(&cached.policy, policy)
                    && cached.also_writable.as_deref() == also_writable
                    && cached.terminals < MOST_DEAD_RULES =>
            {
                cached.terminals += u32::from(terminal);
            }
            stale => {
                let folders: Vec<&Path> =
                    [keeper.folder.path()].into_iter().chain(also_writable).collect();
                *stale = Some(CachedRuleset {
                    descriptor: policy.ruleset(&folders)?,
                    policy: Arc::clone(policy),
                    also_writable: also_writable.map(Path::to_owned),
                    terminals: 0,
                });
            }
        }
        Ok(())
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let Some(mut keeper) = self.keeper.take() else { return };
        // Emptying the folder costs a tenth of removing it and making another.
        let left_nothing = std::mem::take(&mut keeper.left_nothing);
        if keeper.reusable && (left_nothing || scratch::empty(keeper.folder.path()).is_ok()) {
            self.engine.idle.lock().unwrap_or_else(PoisonError::into_inner).push(keeper);
        }
    }
}
