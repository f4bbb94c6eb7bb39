//! Remembers that this thread ran out of descriptors or memory while it was only looking.
//!
//! A look at `/proc` or a folder takes a failure to mean that the thing is gone. When the failure
//! is the grader's own shortage, that conclusion would turn into a wrong verdict.

use std::cell::Cell;
use std::io;

thread_local! {
    static ERRNO: Cell<Option<i32>> = const { Cell::new(None) };
}

/// Passes an outcome through.
pub fn noting<T>(outcome: io::Result<T>) -> io::Result<T> {
    if let Err(error) = &outcome
        && let Some(errno @ (libc::EMFILE | libc::ENFILE | libc::ENOMEM)) = error.raw_os_error()
    {
        ERRNO.set(Some(errno));
    }
    outcome
}

/// Fails with the shortage since the last call, if there was one.
pub fn check() -> io::Result<()> {
    ERRNO.take().map_or(Ok(()), |errno| Err(io::Error::from_raw_os_error(errno)))
}
