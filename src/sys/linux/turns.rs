//! Keeps hidden cases from running beside anything whose output a student sees.
//!
//! On a shared machine any program can read any other's command line in `/proc`. So there are two
//! rooms, of which only one is in use at a time, and a door that lets the first to come go first.
//! Each is a locked byte of `/dev/null`, which all the graders on a host have in common, as they
//! have `/proc`. For the visible cases of its user's own work a grader has bytes of its own, and so
//! holds up nobody.

use std::fs::File;
use std::io;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};

use crate::sys::{Audience, Confinement};

/// Far from where another program might lock.
const COMMON_DOOR: i64 = 0x6772_6164_6572;

/// Ends when it is dropped.
pub struct Turn(File);

impl Turn {
    /// Waits until nothing runs for the other audience.
    pub fn beside_its_like(audience: Audience, confinement: Confinement) -> io::Result<Self> {
        let turn = Self::open()?;
        if confinement != Confinement::Strict {
            turn.enter(COMMON_DOOR + 3 * i64::from(std::process::id()), audience)?;
        }
        if confinement == Confinement::Strict || audience == Audience::Staff {
            turn.enter(COMMON_DOOR, audience)?;
        }
        Ok(turn)
    }

    fn enter(&self, door: i64, audience: Audience) -> io::Result<()> {
        let (own, other) = match audience {
            Audience::Student => (door + 1, door + 2),
            Audience::Staff => (door + 2, door + 1),
        };
        self.lock(door, libc::F_WRLCK)?;
        self.lock(other, libc::F_WRLCK)?;
        self.lock(other, libc::F_UNLCK)?;
        self.lock(own, libc::F_RDLCK)?;
        self.lock(door, libc::F_UNLCK)
    }

    /// Until it ends, no other turn begins.
    pub fn alone() -> io::Result<Self> {
        let turn = Self::open()?;
        turn.lock(COMMON_DOOR, libc::F_WRLCK)?;
        Ok(turn)
    }

    fn open() -> io::Result<Self> {
        File::options().read(true).write(true).open("/dev/null").map(Self)
    }

    fn lock(&self, byte: i64, kind: i32) -> io::Result<()> {
        let range = libc::flock {
            l_type: kind as i16,
            l_whence: libc::SEEK_SET as i16,
            l_start: byte,
            l_len: 1,
            l_pid: 0,
        };
        loop {
            match fcntl(&self.0, FcntlArg::F_OFD_SETLKW(&range)) {
                Err(Errno::EINTR) => {}
                outcome => return Ok(outcome.map(drop)?),
            }
        }
    }
}
