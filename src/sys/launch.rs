//! From the keeper's fork to the program's `execve`.
//!
//! Between the two, code may share the keeper's memory, so it makes system calls and nothing else.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;

use nix::errno::Errno;
use nix::unistd::Pid;
use rexpect::process::PtyProcess;

use super::channel::Launch;
use super::{file_guard, syscall_guard};

/// A pty and its master. It must outlive the tree: dropping it earlier waits on the program.
pub type Terminal = (PtyProcess, File);

pub struct Launcher {
    password: u64,
    /// The vforked child's stack, of a type that is aligned as stacks must be.
    stack: Vec<u128>,
}

/// All that the child needs, laid out before it exists.
struct Plan {
    launch: Launch,
    argv: Vec<*const c_char>,
    env: Vec<*const c_char>,
    /// The descriptors that become the last of the three standard streams.
    streams: Vec<RawFd>,
    ruleset: Option<RawFd>,
    password: u64,
    /// Where a vforked child leaves the reason it did not start.
    errno: i32,
}

impl Launcher {
    pub fn new(password: u64) -> Self {
        Self { password, stack: vec![0; 4096] }
    }

    pub fn start(
        &mut self,
        launch: Launch,
        attached: Vec<OwnedFd>,
    ) -> io::Result<(Pid, Option<Terminal>)> {
        let pointers = |strings: &[CString]| {
            strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
        };
        let mut numbers = attached.iter().map(AsRawFd::as_raw_fd);
        let mut plan = Plan {
            argv: pointers(&launch.argv),
            env: pointers(&launch.env),
            streams: numbers.by_ref().take(if launch.terminal { 1 } else { 3 }).collect(),
            ruleset: numbers.next(),
            password: self.password,
            errno: 0,
            launch,
        };
        if plan.launch.terminal {
            start_on_terminal(&plan).map(|(pid, terminal)| (pid, Some(terminal)))
        } else {
            Ok((self.start_on_pipes(&mut plan)?, None))
        }
    }

    fn start_on_pipes(&mut self, plan: &mut Plan) -> io::Result<Pid> {
        extern "C" fn child(plan: *mut c_void) -> c_int {
            // SAFETY: this is the plan given to `clone`, whose owner is suspended until we exec.
            let plan = unsafe { &mut *plan.cast::<Plan>() };
            plan.errno = plan.become_program() as i32;
            127
        }
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        let stack_top = self.stack.as_mut_ptr_range().end.cast();
        // SAFETY: the child has a stack of its own, and CLONE_VFORK suspends this single-threaded
        // process for as long as the two share memory.
        let pid = Errno::result(unsafe {
            libc::clone(child, stack_top, flags, (&raw mut *plan).cast())
        })?;
        match plan.errno {
            0 => Ok(Pid::from_raw(pid)),
            errno => Err(io::Error::from_raw_os_error(errno)),
        }
    }
}

/// `PtyProcess` tells neither the child's pid nor why it did not start, so the child writes both
/// to a pipe. The pipe closes at exec, by which time echo is off and input is safe to send.
fn start_on_terminal(plan: &Plan) -> io::Result<(Pid, Terminal)> {
    let (mut news, writer) = io::pipe()?;
    let (plan_address, news_fd) = (std::ptr::from_ref(plan) as usize, writer.as_raw_fd());
    let mut command = std::process::Command::new("unused");
    // SAFETY: the closure runs in the fork made just below, where the plan's copy is still alive.
    // It makes only system calls and never returns.
    unsafe {
        command.pre_exec(move || {
            let tell = |number: i32| libc::write(news_fd, (&raw const number).cast(), 4);
            tell(libc::getpid());
            tell((*(plan_address as *const Plan)).become_program() as i32);
            libc::_exit(127)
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
    let mut told = Vec::new();
    news.read_to_end(&mut told)?;
    match told.as_chunks().0 {
        [pid] => {
            let master = process.get_file_handle().map_err(|_| Errno::last())?;
            Ok((Pid::from_raw(i32::from_ne_bytes(*pid)), (process, master)))
        }
        [_, errno] => Err(io::Error::from_raw_os_error(i32::from_ne_bytes(*errno))),
        _ => Err(Errno::ENOTTY.into()),
    }
}

impl Plan {
    /// Returns only if the program could not be started.
    fn become_program(&self) -> Errno {
        if let Err(errno) = self.prepare() {
            return errno;
        }
        for _ in 0..100 {
            // SAFETY: both arrays end in a null pointer and point into `self.launch`.
            unsafe { libc::execve(self.argv[0], self.argv.as_ptr(), self.env.as_ptr()) };
            if Errno::last() != Errno::ETXTBSY {
                break;
            }
            // A keeper that was starting while the grader wrote this file holds it for an instant.
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Errno::last()
    }

    fn prepare(&self) -> Result<(), Errno> {
        syscall_guard::start_session(self.password);
        if self.launch.terminal {
            configure_terminal()?;
        }
        let limit = |most: u64| libc::rlimit { rlim_cur: most, rlim_max: most };
        // SAFETY: plain system calls, on descriptors and memory that outlive them.
        unsafe {
            for (&source, target) in self.streams.iter().rev().zip([2, 1, 0]) {
                Errno::result(libc::dup2(source, target))?;
            }
            Errno::result(libc::chdir(self.launch.folder.as_ptr()))?;
            // These fail only where the host's own limit is lower already.
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit(self.launch.largest_file));
            libc::setrlimit(libc::RLIMIT_CPU, &limit(self.launch.cpu_seconds));
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
        }
        self.ruleset.map_or(Ok(()), |ruleset| file_guard::enter(ruleset, self.launch.terminal))
    }
}

/// Makes the terminal pass bytes unchanged both ways, apart from Ctrl-D.
fn configure_terminal() -> Result<(), Errno> {
    let window = libc::winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: stdin is the pty's slave, and every pointer is to a live local of the right type.
    unsafe {
        Errno::result(libc::ioctl(0, libc::TIOCSCTTY, 0))?;
        Errno::result(libc::ioctl(0, libc::TIOCSWINSZ, &window))?;
        let mut modes: libc::termios = std::mem::zeroed();
        Errno::result(libc::tcgetattr(0, &mut modes))?;
        modes.c_oflag &= !libc::OPOST;
        modes.c_iflag &= !(libc::ICRNL | libc::IXON);
        modes.c_lflag &= !(libc::ISIG | libc::IEXTEN);
        modes.c_cc[libc::VERASE] = 0;
        modes.c_cc[libc::VKILL] = 0;
        Errno::result(libc::tcsetattr(0, libc::TCSANOW, &modes)).map(drop)
    }
}
