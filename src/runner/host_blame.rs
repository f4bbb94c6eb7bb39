//! Failures that the host or the confinement may have caused, rather than the program.

use std::path::Path;

use crate::exec::Sandbox;
use crate::judge::{denial_note, lacks_memory, missing_paths, path_denial_note};
use crate::model::visible::clipped;
use crate::model::{End, Fault, Finding, Limits, Observation, Verdict, size};
use crate::sys::{self, host};

/// What a program needs besides its own data: its code, its libraries and their reserves.
const ADDRESS_OVERHEAD: u64 = 64 << 20;

pub fn grader_error(fault: Fault) -> Finding {
    Finding::new(Verdict::GraderError, clipped(fault.0.as_bytes(), 1000))
}

/// Call after a failure. Fails if the grader was started under a limit that may explain it.
pub fn check_host_limits(limits: &Limits, seen: Option<&Observation>) -> Result<(), Fault> {
    let host = host::limits();
    let was_refused_memory = host.address_space < u64::MAX
        && seen.is_some_and(|seen| lacks_memory(&seen.both_streams()));
    let overflowed = seen
        .is_some_and(|seen| matches!(seen.end, End::Crashed(_)) && seen.peak_memory >= host.stack);
    let (what, option) = if host.address_space < limits.memory + ADDRESS_OVERHEAD
        || was_refused_memory
    {
        (format!("{} of address space", size(host.address_space)), "-v")
    } else if host.file_size < limits.disk {
        (format!("{} a file", size(host.file_size)), "-f")
    } else if host.cpu_seconds < limits.time.as_secs() {
        (format!("{} s of CPU time", host.cpu_seconds), "-t")
    } else if host.stack < limits.stack_size() && overflowed {
        return Err(Fault(format!(
            "The program used all {} of stack that this machine gives, where the suite allows more. Unless its recursion never ends, raise `ulimit -s`, or lower `limits.stack`.",
            size(host.stack)
        )));
    } else {
        return Ok(());
    };
    Err(Fault(format!(
        "The grader was started under a limit of {what}, where the suite allows more, and that may be why this failed. Raise `ulimit {option}`, or lower the suite's limit."
    )))
}

/// Does `work`, again and alone if the machine ran short of tasks while it failed.
pub fn undisturbed<T>(
    work: impl FnMut() -> T,
    verdict: impl Fn(&T) -> Verdict,
) -> Result<T, Fault> {
    // Such a program is over the suite's own limit, whatever the host's.
    let has_failed =
        |outcome: &T| verdict(outcome).is_failure() && verdict(outcome) != Verdict::ProcessLimit;
    sys::undisturbed(work, has_failed).map_err(|_| {
        Fault("This machine's limit on processes and threads was nearly reached, and that may be why this failed. Raise `ulimit -u` or the container's limit.".into())
    })
}

/// What to allow, if this output of a confined run complains of being denied something.
pub fn denial(sandbox: &Sandbox, output: &[u8]) -> Option<String> {
    let guards = sandbox.engine().guards();
    // A private machine does not show what it does not allow.
    let is_withheld = |path: &String| {
        guards.private_machine && Path::new(path).exists() && !sandbox.is_secret(Path::new(path))
    };
    let withheld =
        || missing_paths(output).into_iter().find(is_withheld).map(|path| path_denial_note(&path));
    if guards.keep_it_apart() || guards.network {
        denial_note(output).or_else(withheld)
    } else {
        None
    }
}
