//! The grader's ends of a program's stdin, stdout and stderr. None of them ever blocks.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::termios::{LocalFlags, tcgetattr};

use super::readiness;

pub const END_OF_INPUT_KEY: u8 = 4;

fn non_blocking(end: impl Into<OwnedFd>) -> io::Result<File> {
    let end = end.into();
    fcntl(&end, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok(end.into())
}

pub fn open_slave(master: impl AsFd, is_writable: bool) -> io::Result<File> {
    let name = rustix::pty::ptsname(master, Vec::new())?;
    File::options()
        .read(true)
        .write(is_writable)
        .custom_flags(libc::O_NOCTTY)
        .open(OsStr::from_bytes(name.as_bytes()))
}

/// One stream that the program writes to.
pub struct Outlet {
    source: Option<File>,
    pub bytes: Vec<u8>,
}

impl Outlet {
    /// Also returns the program's end.
    pub fn pipe() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        Ok((Self { source: Some(non_blocking(reader)?), bytes: Vec::new() }, writer.into()))
    }

    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.source.as_ref().map(AsFd::as_fd)
    }

    pub fn is_closed(&self) -> bool {
        self.source.is_none()
    }

    /// Reads once, from a stream that is known to have something. Returns how much.
    pub fn take_some(&mut self, room: u64) -> io::Result<usize> {
        let mut buffer = [0; 512];
        match self.source.as_ref().map(|mut source| source.read(&mut buffer)) {
            Some(Ok(length @ 1..)) => {
                self.bytes.extend_from_slice(&buffer[..length]);
                let rest = if length == buffer.len() {
                    self.drain(room.saturating_sub(length as u64))?
                } else {
                    0
                };
                Ok(length + rest)
            }
            _ => self.drain(room),
        }
    }

    /// Reads what is there, but not much more than `room`. Returns how much.
    pub fn drain(&mut self, room: u64) -> io::Result<usize> {
        let before = self.bytes.len();
        if let Some(source) = &self.source {
            let most = room.saturating_add(1);
            match source.take(most).read_to_end(&mut self.bytes) {
                Ok(length) if length as u64 == most => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // A pty that has been hung up says so with EIO.
                Err(error) if error.raw_os_error() != Some(libc::EIO) => return Err(error),
                _ => self.source = None,
            }
        }
        Ok(self.bytes.len() - before)
    }
}

/// The stream that the program reads.
pub struct Inlet {
    sink: Option<File>,
    /// The program's own end, held to see whether input is still unread.
    far_end: Option<File>,
    pub is_terminal: bool,
    queue: Vec<u8>,
    sent: usize,
    close_when_sent: bool,
}

impl Inlet {
    fn new(sink: File, far_end: Option<File>, is_terminal: bool) -> Self {
        Self {
            sink: Some(sink),
            far_end,
            is_terminal,
            queue: Vec::new(),
            sent: 0,
            close_when_sent: false,
        }
    }

    /// Also returns the program's end.
    pub fn pipe(watched: bool) -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        let reader = OwnedFd::from(reader);
        let far_end = if watched { Some(reader.try_clone()?.into()) } else { None };
        Ok((Self::new(non_blocking(writer)?, far_end, false), reader))
    }

    /// Both directions of a pty.
    pub fn terminal(master: OwnedFd) -> io::Result<(Self, Outlet)> {
        let slave = open_slave(&master, false)?;
        let master = non_blocking(master)?;
        let outlet = Outlet { source: Some(master.try_clone()?), bytes: Vec::new() };
        Ok((Self::new(master, Some(slave), true), outlet))
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.queue.extend_from_slice(bytes);
        self.flush();
    }

    pub fn end(&mut self) {
        if self.is_terminal {
            self.queue.push(END_OF_INPUT_KEY);
        } else {
            self.close_when_sent = true;
        }
        self.flush();
    }

    pub fn flush(&mut self) {
        while let Some(sink) = &mut self.sink
            && self.sent < self.queue.len()
        {
            match sink.write(&self.queue[self.sent..]) {
                Ok(length) => self.sent += length,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                // A program is free not to read its input.
                Err(_) => self.sink = None,
            }
        }
        self.queue.clear();
        self.sent = 0;
        if self.close_when_sent {
            self.sink = None;
        }
    }

    /// While some input has yet to be written.
    pub fn unfinished(&self) -> Option<BorrowedFd<'_>> {
        if self.queue.is_empty() { None } else { self.sink.as_ref().map(AsFd::as_fd) }
    }

    /// The program's end, unless its input was given all at once.
    pub fn far_end(&self) -> Option<&File> {
        self.far_end.as_ref()
    }

    /// The process group that has the terminal.
    pub fn foreground(&self) -> Option<nix::unistd::Pid> {
        if !self.is_terminal {
            return None;
        }
        nix::unistd::tcgetpgrp(self.sink.as_ref()?).ok().filter(|group| group.as_raw() > 1)
    }

    /// Whether the program has switched its terminal to take each key at once, as line editors do.
    pub fn takes_single_keys(&self) -> bool {
        self.is_terminal
            && self.far_end.as_ref().is_some_and(|terminal| {
                tcgetattr(terminal)
                    .is_ok_and(|modes| !modes.local_flags.contains(LocalFlags::ICANON))
            })
    }

    /// Whether the program has read all that was sent, and more could follow.
    pub fn is_exhausted(&self) -> bool {
        let is_empty = |end: &File| {
            readiness::wait([Some(end.as_fd())], None, Duration::ZERO).is_ok_and(|[any]| !any)
        };
        self.queue.is_empty() && self.far_end.as_ref().is_some_and(is_empty)
    }
}
