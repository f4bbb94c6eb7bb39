//! One running program's processes, and its keeper.

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::os::fd::{AsFd, OwnedFd};
use std::process::Child;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::sys::termios::{LocalFlags, SpecialCharacterIndices::VMIN, tcgetattr};
use nix::unistd::Pid;

use super::engine::Lease;
use super::kin::Kin;
use super::nudge::{self, Response, Slumber};
use super::{Dispositions, own, system};
use crate::sys::channel::{Channel, Ending, Order};
use crate::sys::findings::Census;
use crate::sys::spawn::Spawn;
use crate::sys::{Activity, Command, crowding};

pub struct Family<'a> {
    channel: Channel,
    keeper: Child,
    kin: Kin,
    is_on_terminal: bool,
    /// How it slept when it was last asked whether it reads, and the answer.
    last_asked: Option<(Slumber, Activity)>,
    _lease: PhantomData<&'a mut ()>,
}

impl<'a> Family<'a> {
    pub fn launch(
        lease: &'a mut Lease,
        command: &Command,
        largest_file: u64,
        streams: &[OwnedFd],
    ) -> io::Result<Self> {
        let home = lease.folder().as_os_str().as_encoded_bytes().into();
        // Staff's own helpers keep the caller's variables.
        let mark = if command.policy.is_some() { Some(home) } else { None };
        let order = Order::Start((Spawn::new(command, command.env, largest_file)?, mark.clone()));
        let (channel, keeper) =
            Channel::to_new_keeper(std::process::Command::new(own::executable()?))
                .inspect_err(crowding::note_refusal)?;
        let family = Self {
            channel,
            kin: Kin::of(keeper.id() as i32, mark),
            keeper,
            is_on_terminal: command.input.is_terminal(),
            last_asked: None,
            _lease: PhantomData,
        };
        family.channel.send(&order, &Vec::from_iter(streams.iter().map(AsFd::as_fd)))?;
        // macOS can take a descriptor for garbage if it is closed while it travels.
        family.channel.receive::<()>()?;
        Ok(family)
    }

    pub fn channel(&self) -> &Channel {
        &self.channel
    }

    pub fn census(&mut self) -> Census {
        let members = self.kin.members().into_iter().map(|member| member.relative).collect();
        Census { members, orphans_cpu: Duration::ZERO }
    }

    pub fn share_of_memory(&self, id: i32) -> u64 {
        system::share_of_memory(id)
    }

    /// The size of the files that it holds open after deleting them, which cannot be seen here.
    pub fn nameless_files(&self) -> u64 {
        0
    }

    /// `None` unless all are asleep.
    fn slumber(&mut self) -> Option<Slumber> {
        if self.kin.is_a_known_one_running() {
            return None;
        }
        let mut members = self.kin.members();
        members.retain(|member| !member.relative.is_zombie);
        if members.is_empty() || members.iter().any(|member| member.relative.is_running) {
            return None;
        }
        Some(members.iter().map(|member| (member.relative.id, member.switches)).collect())
    }

    /// For a program that has read all its input. `drain` reads its output, and says how much that was.
    pub fn activity(
        &mut self,
        stdin: &File,
        drain: impl FnOnce() -> io::Result<usize>,
    ) -> io::Result<Activity> {
        let Some(before) = self.slumber() else { return Ok(Activity::Busy) };
        let (after, activity) = match self.last_asked.take() {
            Some((known, activity)) if known == before => (known, activity),
            _ if !nudge::is_undisturbed(&before) => return Ok(Activity::Busy),
            _ if !self.is_on_terminal || !nudge::works() => (before, Activity::Hidden),
            _ => match nudge::ask(stdin, before.clone()) {
                Response::Reads(after) => (after, Activity::WaitingBesideATimer),
                Response::Deaf if before.iter().any(|&(id, _)| system::may_miss_a_nudge(id)) => {
                    (before, Activity::Hidden)
                }
                Response::Deaf => (before, Activity::Busy),
                Response::Unclear => return Ok(Activity::Busy),
            },
        };
        // Reading the output may have unblocked a writer.
        if drain()? > 0 || self.slumber().as_ref() != Some(&after) {
            return Ok(Activity::Busy);
        }
        self.last_asked = Some((after, activity));
        Ok(activity)
    }

    /// Whether it could have no timer but in its wait for input, and would not notice being sounded.
    pub fn may_be_sounded(&mut self, stdin: &File) -> bool {
        let [only] = &self.kin.members()[..] else { return false };
        let Some(Dispositions { caught, ignored }) = system::dispositions(only.relative.id) else {
            return false;
        };
        let bit = |signal: i32| 1 << (signal - 1);
        let reads_give_up = tcgetattr(stdin).is_ok_and(|modes| {
            !modes.local_flags.contains(LocalFlags::ICANON)
                && modes.control_chars[VMIN as usize] == 0
        });
        only.relative.threads == 1
            && caught & (bit(libc::SIGALRM) | bit(libc::SIGCONT)) == 0
            && (caught | ignored) & bit(libc::SIGTTIN) == 0
            && !reads_give_up
    }

    /// To each process, as no thread can be named here.
    pub fn signal_threads(&mut self, signal: i32) {
        for member in self.kin.members() {
            // It may have ended just now.
            let _ = kill(Pid::from_raw(member.relative.id), Signal::try_from(signal).ok());
        }
    }

    pub fn is_seeded(&self) -> bool {
        false
    }

    /// Only a preloaded library could tell.
    pub fn crash_in_shell(&self) -> Option<i32> {
        None
    }

    /// For one that has ended. False if that is not known.
    pub fn has_left_its_folder_empty(&mut self) -> bool {
        false
    }

    pub fn has_ended(&mut self, _: &Ending) {}
}

impl Drop for Family<'_> {
    fn drop(&mut self) {
        self.channel.hang_up();
        let _ = self.keeper.wait();
    }
}
