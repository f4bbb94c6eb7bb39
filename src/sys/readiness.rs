//! Sleeps until a descriptor can be read or written.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use nix::errno::Errno;

/// Returns which of `readers` have something. It may return early with none.
#[cfg(not(portable))]
pub fn wait<const COUNT: usize>(
    readers: [Option<BorrowedFd>; COUNT],
    writer: Option<BorrowedFd>,
    longest: Duration,
) -> io::Result<[bool; COUNT]> {
    use nix::poll::{PollFd, PollFlags, ppoll};
    let reading = readers.iter().flatten().map(|&reader| PollFd::new(reader, PollFlags::POLLIN));
    let writing = writer.map(|writer| PollFd::new(writer, PollFlags::POLLOUT));
    let mut watched: Vec<PollFd> = reading.chain(writing).collect();
    match ppoll(&mut watched, Some(longest.into()), None) {
        Ok(_) | Err(Errno::EINTR) => {
            let mut answers = watched.iter().map(|one| one.any().unwrap_or(true));
            Ok(readers.map(|reader| reader.is_some() && answers.next() == Some(true)))
        }
        Err(errno) => Err(errno.into()),
    }
}

/// The same with `select`, since macOS cannot poll a terminal.
#[cfg(portable)]
pub fn wait<const COUNT: usize>(
    readers: [Option<BorrowedFd>; COUNT],
    writer: Option<BorrowedFd>,
    longest: Duration,
) -> io::Result<[bool; COUNT]> {
    use std::os::fd::AsRawFd;

    use nix::sys::select::{FD_SETSIZE, FdSet, pselect};
    use nix::sys::time::TimeSpec;
    if readers.iter().chain([&writer]).flatten().any(|it| it.as_raw_fd() as usize >= FD_SETSIZE) {
        return Err(io::Error::other("too many files are open; lower --jobs"));
    }
    let (mut reading, mut writing) = (FdSet::new(), FdSet::new());
    readers.iter().flatten().for_each(|&reader| reading.insert(reader));
    writer.into_iter().for_each(|writer| writing.insert(writer));
    match pselect(None, &mut reading, &mut writing, None, &TimeSpec::from(longest), None) {
        Ok(_) => Ok(readers.map(|reader| reader.is_some_and(|it| reading.contains(it)))),
        Err(Errno::EINTR) => Ok([false; COUNT]),
        Err(errno) => Err(errno.into()),
    }
}
