//! From the keeper's fork to the program's `execve`.
//!
//! Between the two, code may share the keeper's memory, so it makes system calls and nothing else.

use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;

use nix::errno::Errno;
use nix::unistd::Pid;
use rexpect::process::PtyProcess;

use super::machine::Machine;
use super::orders::Launch;
use super::{chance, file_guard, other_user, syscall_guard};
use crate::sys::spawn::{configure_terminal, pointers_to};

/// A pty. It must outlive the tree: dropping it earlier waits on its first process.
pub struct Terminal {
    _process: PtyProcess,
    pub master: File,
    /// Holds the session as a shell would. Were the program to, it could not set its process
    /// group, and its end would hang up on its children.
    pub leader: Pid,
}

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
    /// The descriptors that become the last of the three standard streams.
    streams: Vec<RawFd>,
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

    pub fn start(
        &mut self,
        mut launch: Launch,
        attached: Vec<OwnedFd>,
        machine: Option<&Machine>,
    ) -> io::Result<(Pid, Option<Terminal>)> {
        if let Some(seed) = launch.seed {
            launch.spawn.executable = chance::padded(&launch.spawn.executable, seed);
        }
        let mut numbers = attached.iter().map(AsRawFd::as_raw_fd);
        let mut birth = Birth {
            argv: pointers_to(&launch.spawn.argv),
            env: pointers_to(&launch.spawn.env),
            streams: numbers
                .by_ref()
                .take(if launch.spawn.is_on_terminal { 1 } else { 3 })
                .collect(),
            ruleset: numbers.next(),
            machine,
            user: self.user,
            stack_top: self.stack.as_mut_ptr_range().end.cast(),
            errno: 0,
            launch,
        };
        if birth.launch.spawn.is_on_terminal {
            start_on_terminal(&mut birth).map(|(pid, terminal)| (pid, Some(terminal)))
        } else {
            Ok((birth.spawn(0)?, None))
        }
    }
}

/// `PtyProcess` tells neither its child's pid nor why it did not start, so the child writes that
/// to a pipe. By then echo is off, and input is safe to send.
fn start_on_terminal(birth: &mut Birth) -> io::Result<(Pid, Terminal)> {
    let (mut news, writer) = io::pipe()?;
    let (birth_address, news_fd) = (std::ptr::from_mut(birth) as usize, writer.as_raw_fd());
    let is_screen = birth.launch.spawn.is_screen;
    let mut command = std::process::Command::new("unused");
    // SAFETY: the closure runs in the fork made just below, where the copy of `birth` is still alive.
    // It makes only system calls and never returns.
    unsafe {
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            // As the leader's sibling, the program is the keeper's own child.
            let started = configure_terminal(is_screen)
                .and_then(|()| (*(birth_address as *mut Birth)).spawn(libc::CLONE_PARENT));
            let told = [libc::getpid(), started.map_or_else(|errno| -(errno as i32), Pid::as_raw)];
            libc::write(news_fd, told.as_ptr().cast(), size_of_val(&told));
            if started.is_err() {
                libc::_exit(127);
            } else if libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0) < 0 {
                (0..1024).for_each(|descriptor| _ = libc::close(descriptor));
            }
            loop {
                libc::pause();
            }
        });
    }
    let keeper = Pid::this();
    let process = PtyProcess::new(command);
    if Pid::this() != keeper {
        // SAFETY: a child that could not open its terminal must not go on as a second keeper.
        unsafe { libc::_exit(127) };
    }
    let process = process.map_err(|_| Errno::last())?;
    drop(writer);
    let mut told = [[0; 4]; 2];
    news.read_exact(told.as_flattened_mut()).map_err(|_| Errno::ENOTTY)?;
    let [leader, first] = told.map(i32::from_ne_bytes);
    if first < 0 {
        return Err(io::Error::from_raw_os_error(-first));
    }
    let master = process.get_file_handle().map_err(|_| Errno::last())?;
    Ok((
        Pid::from_raw(first),
        Terminal { _process: process, master, leader: Pid::from_raw(leader) },
    ))
}

impl Birth<'_> {
    /// Returns once the program has been loaded.
    fn spawn(&mut self, extra_flags: c_int) -> Result<Pid, Errno> {
        extern "C" fn child(birth: *mut c_void) -> c_int {
            // SAFETY: this is the `Birth` given to `clone`, whose owner is suspended until we exec.
            let birth = unsafe { &mut *birth.cast::<Birth>() };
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
        self.launch.spawn.take_streams(&self.streams)?;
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
        let is_on_terminal = self.launch.spawn.is_on_terminal;
        self.ruleset.map_or(Ok(()), |ruleset| file_guard::enter(ruleset, is_on_terminal))
    }
}
