//! One keeper as the grader holds it: its process, its working folder and its confinement.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::Duration;

use super::file_guard::{Fence, FileRules, HeldOpen, LEAST_WHEN_PRIVATE};
use super::orders::{Greeting, Launch, Setup, Shelter};
use super::other_user::{self, Loan};
use super::view::{RUN_STATE, SUPPORT, View};
use super::work_folder::WorkFolder;
use super::{chance, namespaces, own, procfs};
use crate::sys::channel::{Channel, Order, Room};
use crate::sys::executable::CHANCE_LIBRARY;
use crate::sys::spawn::Spawn;
use crate::sys::{Audience, Command, Folder, Policy, Role, WORK_FOLDER, shortage};

/// A new pty or a rebuilt machine adds rules that are dead afterwards but still have to be copied, so
/// a ruleset wears out after this many runs.
const MOST_WEAR: u32 = 512;

/// What all stations share.
pub struct Premises {
    pub scratch: PathBuf,
    pub support: PathBuf,
    pub landlock_version: i64,
}

impl Premises {
    /// Each of the system's lists of users, with the file that a private machine has in its place.
    fn accounts(&self) -> [(PathBuf, PathBuf); 2] {
        ["passwd", "group"].map(|name| (Path::new("/etc").join(name), self.support.join(name)))
    }
}

pub struct Station {
    pub channel: Channel,
    /// The keeper's id, as this machine knows it.
    pub keeper: i32,
    /// The CPU time of its earlier programs, which the kernel's count for its children includes.
    pub cpu_before: Duration,
    /// False while a program runs, and for good once the two have lost step.
    pub reusable: bool,
    pub role: Role,
    /// Of its present lease.
    pub audience: Audience,
    pub is_filtered: bool,
    pub shelter: Shelter,
    /// Whom it was shown to, what it started, and in which project.
    last_run: Option<(Audience, PathBuf, Option<PathBuf>)>,
    process: Child,
    enclosure: Option<Enclosure>,
    /// What the keeper's machine was last told to show.
    view: Option<View>,
    pub work: WorkFolder,
    pub run_state: PathBuf,
    folder: Folder,
}

struct Enclosure {
    policy: Policy,
    rules: FileRules,
    writable_project: Option<PathBuf>,
    /// Until the keeper has been sent it.
    unsent: Option<OwnedFd>,
    /// `None` without Landlock.
    held: Option<HeldOpen>,
    wear: u32,
}

impl Station {
    pub fn start(setup: Setup, folder: Folder) -> io::Result<Self> {
        let (work, run_state) =
            (WorkFolder::create(folder.path().join("work"))?, folder.path().join("run"));
        fs::File::create(&run_state)?;
        let (channel, process) = Channel::to_new_keeper(own::run_self()?)?;
        let mut station = Self {
            channel,
            keeper: process.id() as i32,
            cpu_before: Duration::ZERO,
            reusable: true,
            role: setup.role,
            audience: Audience::Staff,
            is_filtered: false,
            shelter: setup.shelter.clone(),
            process,
            last_run: None,
            enclosure: None,
            view: None,
            work,
            run_state,
            folder,
        };
        station.channel.send(&setup, &[])?;
        loop {
            match station.channel.receive()?.0 {
                Greeting::Unshared => namespaces::map_ids(station.process.id())
                    .and_then(|()| station.channel.send(&(), &[]))?,
                Greeting::Ready { is_filtered } => {
                    station.is_filtered = is_filtered;
                    break;
                }
                Greeting::Unable(reason) => {
                    return Err(io::Error::other(format!("a helper process {reason}")));
                }
            }
        }
        if station.is_private() {
            station.keeper = procfs::descendants(station.keeper, &[station.keeper], 0)
                .first()
                .ok_or_else(|| io::Error::other("a helper process cannot be seen in /proc"))?
                .pid;
        }
        Ok(station)
    }

    pub fn work_folder(&self) -> &Path {
        self.work.path()
    }

    fn is_private(&self) -> bool {
        matches!(self.shelter, Shelter::Private(_))
    }

    pub fn work_folder_inside(&self) -> &Path {
        if self.is_private() { Path::new(WORK_FOLDER) } else { self.work.path() }
    }

    pub fn clean(&mut self) -> io::Result<()> {
        if let Shelter::OtherUser(id) = self.shelter {
            other_user::sweep(id);
        }
        self.work.reset()
    }

    /// Has the keeper start a program on these streams. The loan must outlast the program.
    pub fn order_start(
        &mut self,
        premises: &Premises,
        command: &Command,
        largest_file: u64,
        streams: &[OwnedFd],
    ) -> io::Result<Loan> {
        let writable_project =
            command.project.filter(|project| project.is_writable).map(|project| project.folder);
        let view = match command.policy {
            Some(policy) if matches!(self.shelter, Shelter::Private(_) | Shelter::Landlocked) => {
                self.confine(premises, policy, writable_project)?
            }
            _ => {
                self.enclosure = None;
                None
            }
        };
        let allowed = self.enclosure.iter().flat_map(|enclosure| enclosure.rules.writable());
        let own =
            [self.work.path().to_owned()].into_iter().chain(writable_project.map(Path::to_owned));
        let new_ruleset = self.enclosure.as_ref().and_then(|enclosure| enclosure.unsent.as_ref());
        let project = command.project.map(|project| project.folder.to_owned());
        let run = (self.audience, command.executable.to_owned(), project);
        let launch = Launch {
            is_fenced: self.enclosure.as_ref().is_some_and(|enclosure| enclosure.held.is_some()),
            is_fenced_anew: new_ruleset.is_some(),
            may_share_a_terminal: self.last_run.as_ref() == Some(&run),
            spawn: Spawn::new(command, &self.with_chance(premises, command)?, largest_file)?,
            obeys_modes: command.obeys_modes,
            room: Room { disk: command.limits.disk, memory: command.limits.memory },
            seed: command.chance.map(|chance| chance.seed),
            view,
            project: command.project.map(|project| (project.folder.into(), project.is_writable)),
            writable: own.chain(allowed.cloned()).collect(),
            shown: match (&self.shelter, command.policy) {
                (Shelter::Landlocked, Some(policy)) => {
                    [&*policy.read, &policy.write, std::slice::from_ref(&premises.scratch)].concat()
                }
                _ => Vec::new(),
            },
        };
        let loan = self.lend(premises, command)?;
        (self.reusable, self.last_run) = (false, Some(run));
        let attached = streams.iter().chain(new_ruleset);
        self.channel.send(&Order::Start(launch), &Vec::from_iter(attached.map(AsFd::as_fd)))?;
        if let Some(enclosure) = &mut self.enclosure {
            (enclosure.unsent, enclosure.wear) = (None, enclosure.wear + 1);
        }
        Ok(loan)
    }

    /// Nothing, unless programs run as another user.
    fn lend(&self, premises: &Premises, command: &Command) -> io::Result<Loan> {
        let (&Shelter::OtherUser(id), Some(policy)) = (&self.shelter, command.policy) else {
            return Ok(Loan::default());
        };
        let mut loan = Loan::hiding(policy, &premises.scratch)?;
        other_user::hand_over(&premises.support, id, false)?;
        other_user::hand_over(self.work.path(), id, true)?;
        other_user::hand_over(&self.run_state, id, true)?;
        loan.let_through(self.folder.path())?;
        if let Some(project) = command.project {
            loan.lend(project.folder, id, project.is_writable)?;
        }
        Ok(loan)
    }

    /// The command's variables, and those that load the library of chance.
    fn with_chance(
        &self,
        premises: &Premises,
        command: &Command,
    ) -> io::Result<Vec<(OsString, OsString)>> {
        let mut env = command.env.to_vec();
        let Some(chance) = command.chance.filter(|chance| chance.needs_library) else {
            return Ok(env);
        };
        chance::write_state(&chance, &self.run_state, self.is_private())?;
        let (support, state) = if self.is_private() {
            (Path::new(SUPPORT), Path::new(RUN_STATE))
        } else {
            (&*premises.support, &*self.run_state)
        };
        let library = support.join(CHANCE_LIBRARY).into_os_string();
        // The loader would split such a path in two, and complain of both halves on stderr.
        if library.as_encoded_bytes().iter().any(|byte| b" :".contains(byte)) {
            return Ok(env);
        }
        match env.iter_mut().find(|(name, _)| name == "LD_PRELOAD") {
            Some((_, others)) => *others = [&**others, &library].join(":".as_ref()),
            None => env.push(("LD_PRELOAD".into(), library)),
        }
        env.push((chance::STATE_VARIABLE.into(), state.into()));
        Ok(env)
    }

    /// Readies the ruleset for the next program, reusing the last one if it fits. Returns the view
    /// that the machine must change to.
    fn confine(
        &mut self,
        premises: &Premises,
        policy: &Policy,
        writable_project: Option<&Path>,
    ) -> io::Result<Option<View>> {
        if let Some(last) = &self.enclosure
            && last.policy == *policy
            && last.writable_project.as_deref() == writable_project
            && last.wear < MOST_WEAR
        {
            return Ok(None);
        }
        let has_landlock = !self.is_private() || premises.landlock_version >= LEAST_WHEN_PRIVATE;
        let (rules, view) = match self.enclosure.take() {
            Some(last) if last.policy == *policy => (last.rules, None),
            _ => {
                let rules = FileRules::of(policy);
                // A rule that is missing would look like the program's own failure to open a file.
                shortage::check()?;
                let view = self.view_for(premises, &rules, has_landlock);
                (rules, view)
            }
        };
        let writable = [self.work.path(), &self.run_state].into_iter().chain(writable_project);
        let accounts = premises.accounts();
        let readable = accounts.iter().map(|(_, file)| &**file).chain([&*premises.support]);
        let own: Vec<_> =
            writable.map(|path| (path, true)).chain(readable.map(|path| (path, false))).collect();
        let fence = if has_landlock { Some(rules.ruleset(&own)?) } else { None };
        let (unsent, held) = fence.map(|Fence { ruleset, held }| (ruleset, held)).unzip();
        self.enclosure = Some(Enclosure {
            policy: policy.clone(),
            unsent,
            held,
            rules,
            writable_project: writable_project.map(Path::to_owned),
            wear: 0,
        });
        if view.is_none() || view == self.view {
            return Ok(None);
        }
        self.view.clone_from(&view);
        Ok(view)
    }

    /// `None` on a shared machine.
    fn view_for(&self, premises: &Premises, rules: &FileRules, has_landlock: bool) -> Option<View> {
        if !self.is_private() {
            return None;
        }
        let mut view = rules.view(&premises.scratch, has_landlock);
        view.show_at(WORK_FOLDER, self.work.path(), true);
        view.show_at(RUN_STATE, &self.run_state, true);
        view.show_at(SUPPORT, &premises.support, false);
        for (place, file) in premises.accounts() {
            if place.is_file() && !place.is_symlink() {
                view.show_at(place, &file, false);
            }
        }
        Some(view)
    }
}

impl Drop for Station {
    fn drop(&mut self) {
        self.channel.hang_up();
        let _ = self.process.wait();
    }
}
