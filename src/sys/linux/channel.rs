//! The messages between the grader and a keeper, and the descriptors that travel with them.

use std::ffi::CString;
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::view::View;
use crate::sys::Role;

/// The first message to a keeper.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub role: Role,
    /// An empty folder to build a private machine on, if it is to have one.
    pub machine: Option<PathBuf>,
    pub landlock_version: i64,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Comes with stdin and stdout (unless on a terminal), stderr, and any Landlock ruleset.
    Start(Box<Launch>),
    Stop,
}

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub executable: CString,
    pub argv: Vec<CString>,
    pub env: Vec<CString>,
    pub folder: CString,
    pub terminal: bool,
    pub is_screen: bool,
    pub obeys_modes: bool,
    pub largest_file: u64,
    pub cpu_seconds: u64,
    pub stack: u64,
    /// What the private `/tmp` may hold, and what its shared memory may.
    pub room: Room,
    /// None for a build or a referee, which keep the machine's own chance.
    pub seed: Option<u64>,
    /// What the private machine shows, if that has changed.
    pub view: Option<View>,
    /// The folder that the private machine shows as the submission, and whether it is writable.
    pub project: Option<(PathBuf, bool)>,
    /// On a shared machine, where modes and times may be changed.
    pub writable: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Room {
    pub disk: u64,
    pub memory: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Notice {
    /// The keeper is in new namespaces, and waits for any message to say that its ids are mapped.
    Unshared,
    Ready {
        filtered: bool,
        guards_attributes: bool,
    },
    /// The keeper could not get ready, or could not start the program.
    Failed(String),
    /// Comes with the pty's master.
    Terminal,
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
}

pub struct Channel(pub UnixStream);

impl Channel {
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
            match sendmsg::<()>(self.0.as_raw_fd(), &rest, control, MsgFlags::MSG_NOSIGNAL, None) {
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
        let flags = MsgFlags::MSG_CMSG_CLOEXEC | MsgFlags::MSG_WAITALL;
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
