//! The seccomp filters and capabilities that a keeper passes on to every program it starts.
//!
//! They deny what Landlock does not govern. The keeper must still give each program a session of
//! its own, so `setsid` works when it carries a password that no program ever sees.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use seccompiler::SeccompCmpArgLen::{Dword, Qword};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, apply_filter, sock_filter,
};

use super::file_guard;

// Newer than the libc crate, and numbered alike on every architecture.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
const FILE_SETATTR: i64 = 469;
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;

const NETWORK: &[i64] = &[libc::SYS_socket, libc::SYS_connect, libc::SYS_bind];

/// Calls that leave something behind in the kernel, or that reach around the other guards.
const ESCAPES: &[i64] = &[
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    libc::SYS_io_uring_setup,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_open_by_handle_at,
    libc::SYS_syslog,
    libc::SYS_ioprio_set,
];

/// Seccomp cannot read a path, so these are denied inside the working folder too.
const ATTRIBUTES: &[i64] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    SETXATTRAT,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    REMOVEXATTRAT,
];

#[cfg(target_arch = "x86_64")]
const OLD_ATTRIBUTES: &[i64] = &[
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const OLD_ATTRIBUTES: &[i64] = &[];

/// Calls whose first argument is a pid, where 0 means the caller.
const AIMED_AT_A_PROCESS: &[i64] = &[
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setscheduler,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setattr,
];

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

pub fn new_password() -> u64 {
    RandomState::new().hash_one(0)
}

/// Fails harmlessly in a process that leads a session already.
pub fn start_session(password: u64) {
    // SAFETY: `setsid` takes no arguments; only the filter reads this one.
    unsafe { libc::syscall(libc::SYS_setsid, password) };
}

pub fn install(password: u64, may_change_attributes: bool) -> Result<(), Error> {
    apply_filter(&unknown_calls())?;
    answer(libc::EPERM, denied(may_change_attributes)?)?;

    // Told that they worked, build tools and `touch` carry on; the process stays in its group.
    let mut pretended = Rules::from([
        (libc::SYS_setsid, vec![when(0, Qword, Ne, password)?]),
        (libc::SYS_setpgid, vec![]),
    ]);
    if !may_change_attributes {
        let no_path_or_time = [1, 2].map(|index| SeccompCondition::new(index, Qword, Eq, 0));
        let touch = SeccompRule::new(no_path_or_time.into_iter().collect::<Result<_, _>>()?)?;
        pretended.insert(libc::SYS_utimensat, vec![touch]);
    }
    answer(0, pretended)
}

fn denied(may_change_attributes: bool) -> Result<Rules, Error> {
    let always = |calls: &'static [i64]| calls.iter().map(|&call| (call, vec![]));
    let mut rules: Rules = always(NETWORK).chain(always(ESCAPES)).collect();
    for &call in AIMED_AT_A_PROCESS {
        rules.insert(call, vec![when(0, Dword, Ne, 0)?]);
    }
    let new_user = libc::CLONE_NEWUSER as u64;
    // The keeper starts children that must not become the grader's own.
    let sibling = libc::CLONE_PARENT as u64;
    rules.extend([
        (FILE_SETATTR, vec![]),
        (libc::SYS_setpriority, vec![when(0, Dword, Ne, 0)?, when(1, Dword, Ne, 0)?]),
        (libc::SYS_kill, vec![when(0, Dword, Eq, u32::MAX.into())?]),
        // A datagram pair can send to any named socket. SOCK_RAW is the same thing here.
        (libc::SYS_socketpair, vec![when(1, Dword, MaskedEq(0xe), libc::SOCK_DGRAM as u64)?]),
        // The other modes reserve space without counting towards the file-size limit.
        (libc::SYS_fallocate, vec![when(1, Dword, Ne, 0)?]),
        (
            libc::SYS_clone,
            vec![
                when(0, Dword, MaskedEq(new_user), new_user)?,
                when(0, Dword, MaskedEq(sibling), sibling)?,
            ],
        ),
        (
            libc::SYS_ioctl,
            vec![
                when(1, Dword, Eq, libc::FS_IOC_SETFLAGS as _)?,
                when(1, Dword, Eq, FS_IOC_FSSETXATTR)?,
            ],
        ),
    ]);
    if !may_change_attributes {
        rules.extend(always(ATTRIBUTES).chain(always(OLD_ATTRIBUTES)));
        rules.insert(libc::SYS_utimensat, vec![when(1, Qword, Ne, 0)?, when(2, Qword, Ne, 0)?]);
    }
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

/// Answers "no such call" to the x32 numbering, which would bypass every rule, and to `clone3`,
/// whose flags a filter cannot read. seccompiler cannot express a range of numbers.
fn unknown_calls() -> [sock_filter; 5] {
    let step = |code: u32, jt, k| sock_filter { code: code as u16, jt, jf: 0, k };
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE, 2, 0x4000_0000),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_clone3 as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ]
}

/// With `no_new_privs` set, exec cannot bring these back, even for root.
///
/// Root keeps the right to pass through other users' folders, where the submission may lie, when
/// Landlock and the filter are there to decide what it reads.
pub fn drop_capabilities(filtered: bool) {
    const VERSION_3: u32 = 0x2008_0522;
    const DAC_READ_SEARCH: u32 = 1 << 2;
    let kept = if filtered && file_guard::version() > 0 { DAC_READ_SEARCH } else { 0 };
    let mut header = [VERSION_3, 0];
    let mut sets = [0_u32; 6];
    // SAFETY: the arrays have the layout of the kernel's header and its two data records.
    unsafe {
        libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr());
        let [effective, permitted] = [sets[0] & kept, sets[1] & kept];
        libc::syscall(
            libc::SYS_capset,
            header.as_mut_ptr(),
            [effective, permitted, 0, 0, 0, 0].as_ptr(),
        );
    }
}
