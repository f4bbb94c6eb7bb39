//! One keeper as the grader holds it: its process, its working folder and its confinement.

use std::ffi::{CString, OsStr, OsString};
use std::fs;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use super::channel::{Channel, Launch, Notice, Order, Room, Setup};
use super::file_guard::{FileRules, LEAST_WHEN_PRIVATE, LEAST_WHEN_SHARED};
use super::view::{RUN_STATE, SUPPORT, View};
use super::{chance, keeper, namespaces, own, procfs, shortage};
use crate::sys::{Command, Folder, Input, Policy, Role, WORK_FOLDER, scratch};

/// A pty or a rebuilt machine adds rules that are dead afterwards but still have to be copied, so
/// a ruleset wears out. A run on a terminal always adds one, and a piped run seldom does.
const MOST_WEAR: u32 = 512;
const WEAR_OF_A_TERMINAL: u32 = 8;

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
    pub filtered: bool,
    pub guards_attributes: bool,
    is_private: bool,
    process: Child,
    confinement: Option<Confinement>,
    /// What the keeper's machine was last told to show.
    view: Option<View>,
    work: PathBuf,
    run_state: PathBuf,
    _folder: Folder,
}

struct Confinement {
    policy: Policy,
    rules: FileRules,
    writable_project: Option<PathBuf>,
    ruleset: Option<OwnedFd>,
    wear: u32,
}

impl Station {
    pub fn start(setup: Setup, folder: Folder) -> io::Result<Self> {
        let (work, run_state) = (folder.path().join("work"), folder.path().join("run"));
        fs::create_dir(&work).and_then(|()| scratch::reset_attributes(&work))?;
        fs::File::create(&run_state)?;
        let (ours, theirs) = UnixStream::pair()?;
        let process = own::run_self()?
            .arg(keeper::ARGUMENT)
            .env_clear()
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut station = Self {
            channel: Channel(ours),
            keeper: process.id() as i32,
            cpu_before: Duration::ZERO,
            reusable: true,
            role: setup.role,
            filtered: false,
            guards_attributes: false,
            is_private: setup.machine.is_some(),
            process,
            confinement: None,
            view: None,
            work,
            run_state,
            _folder: folder,
        };
        station.channel.send(&setup, &[])?;
        loop {
            match station.channel.receive()?.0 {
                Notice::Unshared => namespaces::map_ids(station.process.id())
                    .and_then(|()| station.channel.send(&(), &[]))?,
                Notice::Ready { filtered, guards_attributes } => {
                    station.filtered = filtered;
                    station.guards_attributes = guards_attributes;
                    break;
                }
                notice => {
                    return Err(io::Error::other(format!(
                        "a helper process {}",
                        unexpected(notice)
                    )));
                }
            }
        }
        if station.is_private {
            station.keeper = procfs::descendants(station.keeper)
                .first()
                .ok_or_else(|| io::Error::other("a helper process cannot be seen in /proc"))?
                .pid;
        }
        Ok(station)
    }

    pub fn work_folder(&self) -> &Path {
        &self.work
    }

    /// The signal of the first crash that the last program, if it was a shell, saw in a child.
    pub fn crash_in_shell(&self) -> Option<i32> {
        chance::crash_in_shell(&self.run_state)
    }

    /// Whether the last program, which had the library of chance, has set a timer that is due soon.
    pub fn has_timer(&self) -> bool {
        chance::has_timer(&self.run_state)
    }

    pub fn work_folder_inside(&self) -> &Path {
        if self.is_private { Path::new(WORK_FOLDER) } else { &self.work }
    }

    /// Emptying the folder costs a tenth of removing it and making another.
    pub fn clean(&mut self) -> io::Result<()> {
        scratch::empty(&self.work)?;
        scratch::reset_attributes(&self.work)
    }

    /// Has the keeper start a program on these streams.
    pub fn order_start(
        &mut self,
        premises: &Premises,
        command: &Command,
        largest_file: u64,
        streams: &[OwnedFd],
    ) -> io::Result<()> {
        let writable_project =
            command.project.filter(|project| project.is_writable).map(|project| project.folder);
        let view = match command.policy {
            Some(policy) if self.role != Role::Unconfined => {
                self.confine(premises, policy, writable_project, command.input.is_terminal())?
            }
            _ => {
                self.confinement = None;
                None
            }
        };
        let allowed = self.confinement.iter().flat_map(|confinement| confinement.rules.writable());
        let own = [self.work.clone()].into_iter().chain(writable_project.map(Path::to_owned));
        let variable =
            |(name, value): &(OsString, OsString)| c_string(&[&**name, value].join("=".as_ref()));
        let launch = Launch {
            executable: c_string(command.executable.as_os_str())?,
            argv: command.argv.iter().map(|arg| c_string(arg)).collect::<io::Result<_>>()?,
            env: self
                .with_chance(premises, command)?
                .iter()
                .map(variable)
                .collect::<io::Result<_>>()?,
            folder: c_string(command.start_in.as_os_str())?,
            terminal: command.input.is_terminal(),
            is_screen: matches!(command.input, Input::Screen),
            obeys_modes: command.obeys_modes,
            largest_file,
            // A backstop for when the grader is suspended.
            cpu_seconds: command.limits.time.as_secs() * 2 + 5,
            stack: command.limits.stack_size(),
            room: Room { disk: command.limits.disk, memory: command.limits.memory },
            seed: command.chance.map(|chance| chance.seed),
            view,
            project: command.project.map(|project| (project.folder.into(), project.is_writable)),
            writable: own.chain(allowed.cloned()).collect(),
        };
        self.reusable = false;
        let ruleset = self.confinement.iter().flat_map(|confinement| &confinement.ruleset);
        self.channel.send(
            &Order::Start(launch.into()),
            &streams.iter().chain(ruleset).map(AsFd::as_fd).collect::<Vec<_>>(),
        )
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
        chance::write_state(&chance, &self.run_state, self.is_private)?;
        let (support, state) = if self.is_private {
            (Path::new(SUPPORT), Path::new(RUN_STATE))
        } else {
            (&*premises.support, &*self.run_state)
        };
        let library = support.join(chance::LIBRARY_NAME).into_os_string();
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
        on_terminal: bool,
    ) -> io::Result<Option<View>> {
        if let Some(last) = &mut self.confinement
            && last.policy == *policy
            && last.writable_project.as_deref() == writable_project
            && last.wear < MOST_WEAR
        {
            last.wear += if on_terminal { WEAR_OF_A_TERMINAL } else { 1 };
            return Ok(None);
        }
        let least = if self.is_private { LEAST_WHEN_PRIVATE } else { LEAST_WHEN_SHARED };
        let has_landlock = premises.landlock_version >= least;
        let (rules, view) = match self.confinement.take() {
            Some(last) if last.policy == *policy => (last.rules, None),
            _ => {
                let rules = FileRules::of(policy);
                // A rule that is missing would look like the program's own failure to open a file.
                shortage::check()?;
                let view = self.view_for(premises, &rules, has_landlock);
                (rules, view)
            }
        };
        let writable = [&*self.work, &self.run_state].into_iter().chain(writable_project);
        let accounts = premises.accounts();
        let readable = accounts.iter().map(|(_, file)| &**file).chain([&*premises.support]);
        let own: Vec<_> =
            writable.map(|path| (path, true)).chain(readable.map(|path| (path, false))).collect();
        self.confinement = Some(Confinement {
            policy: policy.clone(),
            ruleset: if has_landlock { Some(rules.ruleset(&own)?) } else { None },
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
        if !self.is_private {
            return None;
        }
        let mut view = rules.view(&premises.scratch, has_landlock);
        view.show_at(WORK_FOLDER, &self.work, true);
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
        let _ = self.channel.0.shutdown(std::net::Shutdown::Both);
        let _ = self.process.wait();
    }
}

/// Why a keeper did not give the notice that was due.
pub fn unexpected(notice: Notice) -> String {
    match notice {
        Notice::Failed(reason) => reason,
        _ => "answered out of turn".into(),
    }
}

fn c_string(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_encoded_bytes())?)
}
