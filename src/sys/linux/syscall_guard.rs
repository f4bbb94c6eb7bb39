//! The seccomp filters and capabilities that a keeper passes on to every program it starts.
//!
//! They deny what Landlock does not govern. No call is ever told that it worked when it did not.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use rustix::thread::{
    CapabilitySet, CapabilitySets, capabilities, configure_capability_in_ambient_set,
    set_capabilities,
};
use seccompiler::SeccompCmpArgLen::{Dword, Qword};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

use super::i386;
use super::needs::Sign;
use super::orders::INNER_THREAD;
use crate::sys::Role;

// Newer than the libc crate, and numbered alike on every architecture.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
const FILE_SETATTR: i64 = 469;
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;

const NETWORK: &[i64] = &[libc::SYS_socket, libc::SYS_connect, libc::SYS_bind];

/// On a shared machine these reach what others have left in the kernel.
const SHARED_OBJECTS: &[i64] = &[
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_unlink,
];

/// Calls that reach around the other guards.
const ESCAPES: &[i64] = &[
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    libc::SYS_io_uring_setup,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_setns,
    libc::SYS_open_by_handle_at,
    libc::SYS_syslog,
    libc::SYS_ioprio_set,
];

const EXTENDED_ATTRIBUTES: &[i64] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    SETXATTRAT,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    REMOVEXATTRAT,
];

/// No C library of the last ten years makes these.
#[cfg(target_arch = "x86_64")]
const OLD_TIME_SETTERS: &[i64] = &[libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat];
#[cfg(not(target_arch = "x86_64"))]
const OLD_TIME_SETTERS: &[i64] = &[];

/// Calls whose first argument is a pid, where 0 means the caller.
const AIMED_AT_A_PROCESS: &[i64] = &[
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setscheduler,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setattr,
];

/// Their first argument is a pid too.
const SIGNALS: [i64; 6] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
    libc::SYS_pidfd_open,
];

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

fn always(calls: &[i64]) -> impl Iterator<Item = (i64, Vec<SeccompRule>)> {
    calls.iter().map(|&call| (call, vec![]))
}

/// On a private machine most calls can do no harm. Those that need a capability are left to the
/// keeper, which has them, where its programs do not.
pub fn install_private(role: Role) -> Result<(), Error> {
    let mut rules = denied_everywhere()?;
    let new_user = libc::CLONE_NEWUSER as u64;
    rules.insert(libc::SYS_unshare, vec![when(0, Dword, MaskedEq(new_user), new_user)?]);
    // Landlock would let these reach the thread that is under it too.
    for call in SIGNALS {
        rules.insert(call, vec![when(0, Dword, Eq, 1)?, when(0, Dword, Eq, INNER_THREAD as u64)?]);
    }
    if role == Role::Networked {
        // Other families, such as that of virtual machines, reach beyond a network namespace.
        let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let is_other = families.map(|family| SeccompCondition::new(0, Dword, Ne, family as u64));
        rules.insert(
            libc::SYS_socket,
            vec![SeccompRule::new(is_other.into_iter().collect::<Result<_, _>>()?)?],
        );
    } else {
        rules.extend(always(NETWORK));
    }
    answer(libc::EPERM, rules)
}

/// Where files are not guarded, or only by their modes: no network, and no way around that.
pub fn install_least() -> Result<(), Error> {
    let mut rules = denied_everywhere()?;
    rules.extend(always(NETWORK).chain(always(&[libc::SYS_unshare])));
    answer(libc::EPERM, rules)
}

/// On a shared machine. `unbrokered` are the calls that no broker takes, and that must not go through.
pub fn install_landlocked(unbrokered: &[i64]) -> Result<(), Error> {
    let mut rules = denied_everywhere()?;
    rules.extend(
        [NETWORK, SHARED_OBJECTS, OLD_TIME_SETTERS, unbrokered, &[libc::SYS_unshare]]
            .into_iter()
            .flat_map(always),
    );
    for &call in AIMED_AT_A_PROCESS {
        rules.insert(call, vec![when(0, Dword, Ne, 0)?]);
    }
    rules.extend([
        (libc::SYS_setpriority, vec![when(0, Dword, Ne, 0)?, when(1, Dword, Ne, 0)?]),
        (libc::SYS_kill, vec![when(0, Dword, Eq, u32::MAX.into())?]),
        // A datagram pair can send to any named socket. SOCK_RAW is the same thing here.
        (libc::SYS_socketpair, vec![when(1, Dword, MaskedEq(0xe), libc::SOCK_DGRAM as u64)?]),
    ]);
    answer(libc::EPERM, rules)?;
    // As on a file system without them, which `cp -p` and its like take in their stride.
    apply_filter(&answering(EXTENDED_ATTRIBUTES, libc::SECCOMP_RET_ERRNO | libc::EOPNOTSUPP as u32))
}

/// Returns the descriptor on which these calls arrive.
pub fn hand_over(calls: &[i64], signs: &[Sign]) -> io::Result<OwnedFd> {
    /// Where the low halves of the arguments start in `seccomp_data`.
    const ARGUMENTS: u32 = 16;
    let load = |offset| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, offset);
    let [allow, notify] = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF]
        .map(|action| step(libc::BPF_RET, 0, action));
    let mut steps = vec![load(0)];
    for (call, condition) in calls.iter().map(|&call| (call, None)).chain(signs.iter().copied()) {
        let if_called = match condition {
            Some((place, bits)) => {
                let test = step(libc::BPF_JMP | libc::BPF_JSET, 1, bits);
                vec![load(ARGUMENTS + 8 * place), test, allow.clone(), notify.clone()]
            }
            None => vec![notify.clone()],
        };
        let is_called = step(libc::BPF_JMP | libc::BPF_JEQ, 0, call as u32);
        steps.push(sock_filter { jf: if_called.len() as u8, ..is_called });
        steps.extend(if_called);
    }
    steps.push(allow);
    let steps = i386::passing_over(&steps);
    let program =
        libc::sock_fprog { len: steps.len() as u16, filter: steps.as_ptr().cast_mut().cast() };
    // SAFETY: the steps have the kernel's layout and outlive the call, which makes a descriptor that
    // nothing else holds.
    unsafe {
        let listener = libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
            &program,
        );
        if listener < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(OwnedFd::from_raw_fd(listener as i32))
    }
}

fn apply_filter(filter: &[sock_filter]) -> Result<(), Error> {
    seccompiler::apply_filter(&i386::passing_over(filter))
}

fn denied_everywhere() -> Result<Rules, Error> {
    seccompiler::apply_filter(&i386::filter())?;
    apply_filter(&unknown_calls())?;
    let mut rules: Rules = always(ESCAPES).collect();
    let new_user = libc::CLONE_NEWUSER as u64;
    // The keeper is the first process, and what is set for its threads would hold for later programs.
    let inner = INNER_THREAD as u64;
    for &call in AIMED_AT_A_PROCESS {
        rules.insert(call, vec![when(0, Dword, Eq, 1)?, when(0, Dword, Eq, inner)?]);
    }
    rules.extend([
        (FILE_SETATTR, vec![]),
        (
            libc::SYS_setpriority,
            vec![when(0, Dword, Ne, 0)?, when(1, Dword, Eq, 1)?, when(1, Dword, Eq, inner)?],
        ),
        // The other modes reserve space without counting towards the file-size limit.
        (libc::SYS_fallocate, vec![when(1, Dword, Ne, 0)?]),
        (libc::SYS_clone, vec![when(0, Qword, MaskedEq(new_user), new_user)?]),
        (
            libc::SYS_ioctl,
            vec![
                when(1, Dword, Eq, libc::FS_IOC_SETFLAGS as _)?,
                when(1, Dword, Eq, FS_IOC_FSSETXATTR)?,
                // Under a debugger the terminal is the user's, and these would type on it.
                when(1, Dword, Eq, libc::TIOCSTI as _)?,
                when(1, Dword, Eq, libc::TIOCLINUX as _)?,
            ],
        ),
    ]);
    Ok(rules)
}

fn when(
    argument: u8,
    width: SeccompCmpArgLen,
    comparison: SeccompCmpOp,
    value: u64,
) -> Result<SeccompRule, Error> {
    Ok(SeccompRule::new(vec![SeccompCondition::new(argument, width, comparison, value)?])?)
}

fn answer(errno: i32, rules: Rules) -> Result<(), Error> {
    let architecture = std::env::consts::ARCH.try_into()?;
    let action = SeccompAction::Errno(errno as u32);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, action, architecture)?;
    apply_filter(&BpfProgram::try_from(filter)?)
}

fn step(code: u32, jt: usize, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: jt as u8, jf: 0, k }
}

/// A filter that gives these calls this answer.
fn answering(calls: &[i64], action: u32) -> Vec<sock_filter> {
    let tests = calls.iter().enumerate().map(|(index, &call)| {
        step(libc::BPF_JMP | libc::BPF_JEQ, calls.len() - index, call as u32)
    });
    let answers = [libc::SECCOMP_RET_ALLOW, action].map(|answer| step(libc::BPF_RET, 0, answer));
    [step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)]
        .into_iter()
        .chain(tests)
        .chain(answers)
        .collect()
}

/// Answers "no such call" to the x32 numbering, which would bypass every rule, and to two calls
/// for which the C library falls back on older ones that the other filters understand.
fn unknown_calls() -> Vec<sock_filter> {
    let mut steps =
        answering(&[libc::SYS_clone3, FCHMODAT2], libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
    steps.insert(1, step(libc::BPF_JMP | libc::BPF_JGE, steps.len() - 2, 0x4000_0000));
    steps
}

/// Lets a program on a private machine read other users' files, as the root who grades can. Its
/// other capabilities go at `execve`. Makes system calls only.
pub fn pass_on_reading() {
    let reading = CapabilitySet::DAC_READ_SEARCH;
    let sets = CapabilitySets { effective: reading, permitted: reading, inheritable: reading };
    // Whoever is refused had no such right to pass on.
    let _ = set_capabilities(None, sets);
    let _ = configure_capability_in_ambient_set(reading, true);
}

/// With `no_new_privs` set, exec cannot bring these back, even for root.
///
/// Root keeps the right to pass through other users' folders, where the submission may lie, if
/// `keeps_reading`.
pub fn drop_capabilities(keeps_reading: bool) {
    let none = CapabilitySet::empty();
    let mut kept = CapabilitySets { effective: none, permitted: none, inheritable: none };
    if keeps_reading && let Ok(held) = capabilities(None) {
        kept.effective = held.effective & CapabilitySet::DAC_READ_SEARCH;
        kept.permitted = held.permitted & CapabilitySet::DAC_READ_SEARCH;
    }
    let _ = set_capabilities(None, kept);
}
