//! From the keeper's fork to the program's `execve`.
//!
//! Between the two, code may share the keeper's memory, so it makes system calls and nothing else.

use std::ffi::{c_char, c_int, c_void};
use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::Pid;

use super::machine::Machine;
use super::orders::Launch;
use super::{chance, file_guard, other_user, syscall_guard};
use crate::sys::readiness;
use crate::sys::spawn::pointers_to;

const PATIENCE: Duration = Duration::from_millis(10);

pub struct Newborn {
    pub first: Pid,
    /// On a terminal, the keeper's own process that holds the session, as a shell would. Were the
    /// program to, it could not set its process group, and its end would hang up on its children.
    /// Were the keeper to, Ctrl-Z would stop a program for good. Only `__WALL` waits for it.
    pub leader: Option<Pid>,
}

pub struct Launcher {
    /// The vforked child's and the leader's, of a type that is aligned as stacks must be.
    stacks: [Vec<u128>; 2],
    /// The id of the user to run programs as, if not the keeper's own.
    user: Option<u32>,
}

/// All that the child needs, laid out before it exists.
struct Birth<'a> {
    launch: Launch,
    argv: Vec<*const c_char>,
    env: Vec<*const c_char>,
    streams: &'a [RawFd],
    /// A pipe's end, which tells the keeper by closing that nobody uses this any more.
    held_by_the_leader: RawFd,
    ruleset: Option<RawFd>,
    machine: Option<&'a Machine>,
    user: Option<u32>,
    stack_top: *mut c_void,
    /// Where a vforked child leaves its id, and the reason it did not start.
    id: Option<Pid>,
    errno: i32,
}

impl Launcher {
    pub fn new(user: Option<u32>) -> Self {
        Self { stacks: [vec![0; 4096], vec![0; 4096]], user }
    }

    /// `streams` become the three standard ones. The program enters `ruleset`, if one is given.
    pub fn start(
        &mut self,
        mut launch: Launch,
        streams: &[RawFd],
        ruleset: Option<RawFd>,
        machine: Option<&Machine>,
    ) -> io::Result<Newborn> {
        if let Some(seed) = launch.seed {
            launch.spawn.executable = chance::padded(&launch.spawn.executable, seed);
        }
        let [stack_top, leader_s] =
            self.stacks.each_mut().map(|it| it.as_mut_ptr_range().end.cast());
        let mut birth = Birth {
            argv: pointers_to(&launch.spawn.argv),
            env: pointers_to(&launch.spawn.env),
            streams,
            ruleset,
            machine,
            user: self.user,
            stack_top,
            id: None,
            held_by_the_leader: -1,
            errno: 0,
            launch,
        };
        if birth.launch.spawn.is_on_terminal {
            birth.spawn_under_a_leader(leader_s)
        } else {
            Ok(Newborn { first: birth.spawn(0)?, leader: None })
        }
    }
}

impl Birth<'_> {
    /// The leader shares the keeper's memory, since a fork would cost half of what a short run does.
    fn spawn_under_a_leader(&mut self, stack_top: *mut c_void) -> io::Result<Newborn> {
        extern "C" fn lead(birth: *mut c_void) -> c_int {
            // SAFETY: this is the `Birth` given to `clone`, whose owner leaves it alone until the
            // pipe is closed. After that only `pause` is called, and no signal can end that.
            unsafe {
                let birth = &mut *birth.cast::<Birth>();
                let _ = SigSet::all().thread_set_mask();
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                libc::setsid();
                // As the leader's sibling, the program is the keeper's own child.
                let started = Errno::result(libc::ioctl(birth.streams[0], libc::TIOCSCTTY as _, 0))
                    .and_then(|_| birth.spawn(libc::CLONE_PARENT));
                if let Err(errno) = started {
                    birth.errno = errno as i32;
                }
                // Its copy must not keep the program's stderr open.
                libc::syscall(libc::SYS_close, birth.streams[2]);
                libc::syscall(libc::SYS_close, birth.held_by_the_leader);
                loop {
                    rustix::event::pause();
                }
            }
        }
        let (done, held_until_then) = io::pipe()?;
        self.held_by_the_leader = held_until_then.as_raw_fd();
        let birth = std::ptr::from_mut(self);
        // SAFETY: the leader has a stack of its own, and is gone before that is used again.
        let leader = unsafe { libc::clone(lead, stack_top, libc::CLONE_VM, birth.cast()) };
        let leader = Pid::from_raw(Errno::result(leader)?);
        drop(held_until_then);
        while !matches!(readiness::wait([Some(done.as_fd())], None, PATIENCE), Ok([true])) {
            // The program may have stopped it.
            let _ = kill(leader, Signal::SIGCONT);
        }
        // SAFETY: neither child uses it any more.
        match unsafe {
            ((&raw const (*birth).id).read_volatile(), (&raw const (*birth).errno).read_volatile())
        } {
            (Some(first), 0) => Ok(Newborn { first, leader: Some(leader) }),
            (_, errno) => {
                let _ = kill(leader, Signal::SIGKILL);
                Err(io::Error::from_raw_os_error(if errno == 0 { libc::ESRCH } else { errno }))
            }
        }
    }

    /// Returns once the program has been loaded.
    fn spawn(&mut self, extra_flags: c_int) -> Result<Pid, Errno> {
        extern "C" fn child(birth: *mut c_void) -> c_int {
            // SAFETY: this is the `Birth` given to `clone`, whose owner is suspended until we exec.
            let birth = unsafe { &mut *birth.cast::<Birth>() };
            birth.id = Some(Pid::this());
            birth.errno = birth.become_program() as i32;
            127
        }
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD | extra_flags;
        // SAFETY: the child has a stack of its own, and CLONE_VFORK suspends this thread for as
        // long as the two share memory.
        let pid = Errno::result(unsafe {
            libc::clone(child, self.stack_top, flags, std::ptr::from_mut(self).cast())
        })?;
        match self.errno {
            0 => Ok(Pid::from_raw(pid)),
            errno => Err(Errno::from_raw(errno)),
        }
    }

    /// Returns only if the program could not be started.
    fn become_program(&self) -> Errno {
        match self.prepare() {
            Ok(()) => self.launch.spawn.execute(&self.argv, &self.env),
            Err(errno) => errno,
        }
    }

    fn prepare(&self) -> Result<(), Errno> {
        self.launch.spawn.take_streams(self.streams)?;
        if let Some(user) = self.user {
            other_user::change_to(user)?;
        }
        // SAFETY: plain system calls, on memory that outlives them.
        unsafe {
            if let Some(machine) = self.machine {
                Errno::result(libc::chroot(machine.root_name.as_ptr()))?;
                if machine.view.needs_privilege {
                    syscall_guard::pass_on_reading();
                }
            }
            Errno::result(libc::chdir(self.launch.spawn.folder.as_ptr()))?;
            if self.launch.obeys_modes {
                libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
                syscall_guard::drop_capabilities(false);
            }
            if self.launch.seed.is_some() {
                // Containers may refuse this, and then addresses stay random.
                libc::personality(libc::ADDR_NO_RANDOMIZE as _);
            }
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        }
        self.launch.spawn.take_limits()?;
        self.ruleset.map_or(Ok(()), file_guard::enter)
    }
}
