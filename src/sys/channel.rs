//! The messages between the grader and a keeper, and the descriptors that travel with them.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Amenity, crowding};

/// The first argument that turns the grader's executable into a keeper. Its stdin is the socket.
pub const KEEPER_ARGUMENT: &str = "__keeper";

#[derive(Serialize, Deserialize)]
pub enum Order<Start> {
    /// Comes with stdin and stdout (unless on a terminal), and then stderr.
    Start(Start),
    Stop,
    /// Asks whether the first process is blocked in a plain read of its terminal.
    Sound,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Room {
    pub disk: u64,
    pub memory: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Notice {
    /// The program could not be started.
    Failed(String),
    /// Comes with the pty's master.
    Terminal,
    /// The answer to `Sound`.
    Blocked(bool),
    /// The first process has exited, and others remain.
    Orphaned,
    /// Sent when the whole tree is gone.
    Ended(Ending),
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Ending {
    /// The first process's status, as `wait` gives it.
    pub status: i32,
    pub cpu: Duration,
    /// What the keeper's own children have used since the last notice, which is not the program's.
    pub keepers_cpu: Duration,
    /// The peak of the largest single process.
    pub memory: u64,
    /// How many processes were alive at the end, the first included.
    pub processes: u64,
    /// What it had in the private `/tmp` and in shared memory.
    pub private: Room,
    /// The first thing that it was refused, and would have had on a private machine.
    pub denied: Option<Amenity>,
}

impl Notice {
    /// For one that is not the notice that was due.
    pub fn into_error(self) -> io::Error {
        match self {
            Self::Failed(reason) => {
                let error = io::Error::other(reason);
                crowding::note_refusal(&error);
                error
            }
            _ => io::Error::other("the grader's helper process answered out of turn"),
        }
    }
}

impl Ending {
    /// Counts in a process that was waited for.
    pub fn add(&mut self, usage: &libc::rusage) {
        // macOS gives the size in bytes, and Linux in KiB.
        let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        self.cpu += cpu_time(usage);
        self.memory = self.memory.max(usage.ru_maxrss as u64 * unit);
    }
}

pub fn cpu_time(usage: &libc::rusage) -> Duration {
    let time =
        |spent: libc::timeval| Duration::new(spent.tv_sec as u64, spent.tv_usec as u32 * 1000);
    time(usage.ru_utime) + time(usage.ru_stime)
}

/// For sending and for receiving. macOS has neither flag: there SIGPIPE stays ignored, and a keeper
/// marks what it has received before it starts a program.
#[cfg(target_os = "linux")]
const FLAGS: (MsgFlags, MsgFlags) = (MsgFlags::MSG_NOSIGNAL, MsgFlags::MSG_CMSG_CLOEXEC);
#[cfg(not(target_os = "linux"))]
const FLAGS: (MsgFlags, MsgFlags) = (MsgFlags::empty(), MsgFlags::empty());

pub struct Channel(pub UnixStream);

impl Channel {
    /// Starts the grader's executable as a keeper, with nothing of the grader's but the socket.
    pub fn to_new_keeper(mut executable: Command) -> io::Result<(Self, Child)> {
        let (ours, theirs) = UnixStream::pair()?;
        executable.arg(KEEPER_ARGUMENT).env_clear().stdin(OwnedFd::from(theirs));
        let keeper = executable.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok((Self(ours), keeper))
    }

    /// In a keeper.
    pub fn to_grader() -> io::Result<Self> {
        Ok(Self(io::stdin().as_fd().try_clone_to_owned()?.into()))
    }

    /// The keeper then ends its program, and itself.
    pub fn hang_up(&self) {
        let _ = self.0.shutdown(std::net::Shutdown::Both);
    }

    pub fn send(&self, message: &impl Serialize, attached: &[BorrowedFd]) -> io::Result<()> {
        let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
        let length = frame.len() as u32 - 4;
        frame[..4].copy_from_slice(&length.to_le_bytes());
        let numbers: Vec<RawFd> = attached.iter().map(AsRawFd::as_raw_fd).collect();
        let rights = [ControlMessage::ScmRights(&numbers)];
        let mut sent = 0;
        while sent < frame.len() {
            let control = if sent == 0 && !numbers.is_empty() { &rights[..] } else { &[] };
            let rest = [IoSlice::new(&frame[sent..])];
            match sendmsg::<()>(self.0.as_raw_fd(), &rest, control, FLAGS.0, None) {
                Err(Errno::EINTR) => {}
                outcome => sent += outcome?,
            }
        }
        Ok(())
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<(T, Vec<OwnedFd>)> {
        let mut length = [0; 4];
        let mut control = nix::cmsg_space!([RawFd; 4]);
        let mut buffers = [IoSliceMut::new(&mut length)];
        let flags = FLAGS.1 | MsgFlags::MSG_WAITALL;
        let header = recvmsg::<()>(self.0.as_raw_fd(), &mut buffers, Some(&mut control), flags)?;
        if header.bytes < 4 {
            return Err(io::Error::other("the grader's helper process was killed"));
        }
        let mut attached = Vec::new();
        // The kernel cuts the control data short when it has no descriptors left to give.
        for message in header.cmsgs().map_err(|_| Errno::EMFILE)? {
            if let ControlMessageOwned::ScmRights(numbers) = message {
                // SAFETY: the kernel has just made these descriptors, and nothing else holds them.
                attached.extend(numbers.into_iter().map(|fd| unsafe { OwnedFd::from_raw_fd(fd) }));
            }
        }
        let mut body = vec![0; u32::from_le_bytes(length) as usize];
        (&self.0).read_exact(&mut body)?;
        Ok((postcard::from_bytes(&body).map_err(io::Error::other)?, attached))
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
