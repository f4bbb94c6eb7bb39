//! From the keeper's fork to the program's `execve`.
//!
//! Between the two, code may share the keeper's memory, so it makes system calls and nothing else.

use std::ffi::{c_char, c_int, c_void};
use std::io;
use std::os::fd::RawFd;

use nix::errno::Errno;
use nix::unistd::Pid;

use super::machine::Machine;
use super::orders::Launch;
use super::{chance, file_guard, other_user, syscall_guard};
use crate::sys::spawn::pointers_to;

pub struct Launcher {
    /// The vforked child's stack, of a type that is aligned as stacks must be.
    stack: Vec<u128>,
    /// The id of the user to run programs as, if not the keeper's own.
    user: Option<u32>,
}

/// All that the child needs, laid out before it exists.
struct Birth<'a> {
    launch: Launch,
    argv: Vec<*const c_char>,
    env: Vec<*const c_char>,
    streams: &'a [RawFd],
    ruleset: Option<RawFd>,
    machine: Option<&'a Machine>,
    user: Option<u32>,
    stack_top: *mut c_void,
    /// Where a vforked child leaves the reason it did not start.
    errno: i32,
}

impl Launcher {
    pub fn new(user: Option<u32>) -> Self {
        Self { stack: vec![0; 4096], user }
    }

    /// `streams` become the three standard ones. The program enters `ruleset`, if one is given.
    pub fn start(
        &mut self,
        mut launch: Launch,
        streams: &[RawFd],
        ruleset: Option<RawFd>,
        machine: Option<&Machine>,
    ) -> io::Result<Pid> {
        if let Some(seed) = launch.seed {
            launch.spawn.executable = chance::padded(&launch.spawn.executable, seed);
        }
        let mut birth = Birth {
            argv: pointers_to(&launch.spawn.argv),
            env: pointers_to(&launch.spawn.env),
            streams,
            ruleset,
            machine,
            user: self.user,
            stack_top: self.stack.as_mut_ptr_range().end.cast(),
            errno: 0,
            launch,
        };
        Ok(birth.spawn()?)
    }
}

impl Birth<'_> {
    /// Returns once the program has been loaded.
    fn spawn(&mut self) -> Result<Pid, Errno> {
        extern "C" fn child(birth: *mut c_void) -> c_int {
            // SAFETY: this is the `Birth` given to `clone`, whose owner is suspended until we exec.
            let birth = unsafe { &mut *birth.cast::<Birth>() };
            birth.errno = birth.become_program() as i32;
            127
        }
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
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
