//! What macOS tells of a process.

use std::sync::LazyLock;
use std::time::Duration;

use super::{Dispositions, Vitals};
use crate::sys::findings::Relative;

/// Whether valgrind or a sanitizer can find leaks here, and the C library's symbols are known.
pub const HAS_GLIBC_TOOLS: bool = false;

unsafe extern "C" {
    /// Fills in how many nanoseconds a tick has, as a numerator and a denominator.
    fn mach_timebase_info(fraction: *mut [u32; 2]) -> i32;
}

/// A tick is a nanosecond on Intel's processors, and some forty on Apple's.
fn from_ticks(ticks: u64) -> Duration {
    static FRACTION: LazyLock<[u32; 2]> = LazyLock::new(|| {
        let mut fraction = [1, 1];
        // SAFETY: the array has the layout of the record that the call fills in.
        unsafe { mach_timebase_info(&raw mut fraction) };
        fraction
    });
    Duration::from_nanos(ticks) * FRACTION[0] / FRACTION[1]
}

pub fn all_ids() -> Vec<i32> {
    // SAFETY: with no buffer the call only returns a count, and the buffer is as large as it is told.
    unsafe {
        let expected = libc::proc_listallpids(std::ptr::null_mut(), 0).max(0) as usize;
        let mut ids = vec![0_i32; expected + 256];
        let count = libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&*ids) as i32);
        ids.truncate(count.max(0) as usize);
        ids
    }
}

fn usage(id: i32) -> Option<libc::rusage_info_v2> {
    // SAFETY: the record is plain integers, and of the version that is asked for.
    unsafe {
        let mut usage: libc::rusage_info_v2 = std::mem::zeroed();
        let failed = libc::proc_pid_rusage(id, libc::RUSAGE_INFO_V2, (&raw mut usage).cast());
        if failed == 0 { Some(usage) } else { None }
    }
}

/// `None` for one that has gone, or is a zombie.
pub fn vitals(id: i32) -> Option<Vitals> {
    const SIZE: i32 = size_of::<libc::proc_taskallinfo>() as i32;
    // SAFETY: the record is plain integers, and as large as the call is told.
    let (filled, libc::proc_taskallinfo { pbsd: process, ptinfo: task }) = unsafe {
        let mut all: libc::proc_taskallinfo = std::mem::zeroed();
        (libc::proc_pidinfo(id, libc::PROC_PIDTASKALLINFO, 0, (&raw mut all).cast(), SIZE), all)
    };
    if filled != SIZE {
        return None;
    }
    let reaped = usage(id).map_or(0, |it| it.ri_child_user_time + it.ri_child_system_time);
    let relative = Relative {
        id,
        is_zombie: false,
        is_running: task.pti_numrunning > 0,
        threads: task.pti_threadnum as u64,
        own_cpu: from_ticks(task.pti_total_user + task.pti_total_system),
        reaped_cpu: from_ticks(reaped),
        resident: task.pti_resident_size,
    };
    Some(Vitals { relative, parent: process.pbi_ppid as i32, switches: task.pti_csw as u64 })
}

pub fn parent(id: i32) -> Option<i32> {
    vitals(id).map(|vitals| vitals.parent)
}

/// The kernel's answer, of at most `room` bytes. Empty if it refuses.
fn ask(question: &mut [i32], room: usize) -> Vec<u8> {
    let (mut answer, mut length) = (vec![0_u8; room], room);
    // SAFETY: both buffers are as long as the call is told, and it sets nothing.
    let failed = unsafe {
        let (words, bytes) = (question.len() as u32, answer.as_mut_ptr().cast());
        libc::sysctl(question.as_mut_ptr(), words, bytes, &mut length, std::ptr::null_mut(), 0)
    };
    answer.truncate(if failed == 0 { length } else { 0 });
    answer
}

/// A kqueue, in which Node and Python's asyncio wait, wakes nobody unless there is input.
pub fn may_miss_a_nudge(id: i32) -> bool {
    let mut open = [libc::proc_fdinfo { proc_fd: 0, proc_fdtype: 0 }; 256];
    // SAFETY: the records are plain integers, and have as many bytes as the call is told.
    unsafe {
        let room = size_of_val(&open) as i32;
        libc::proc_pidinfo(id, libc::PROC_PIDLISTFDS, 0, open.as_mut_ptr().cast(), room);
    }
    open.iter().any(|file| file.proc_fdtype == libc::PROX_FDTYPE_KQUEUE as u32)
}

pub fn dispositions(id: i32) -> Option<Dispositions> {
    // The size of a `kinfo_proc`, which the libc crate lacks, and three places in it.
    const SIZE: usize = 648;
    const P_PID: usize = 40;
    const P_SIGIGNORE: usize = 232;
    const P_SIGCATCH: usize = 236;
    let record = ask(&mut [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, id], SIZE);
    let word = |place: usize| Some(u32::from_ne_bytes(*record.get(place..)?.first_chunk()?));
    if word(P_PID)? != id as u32 {
        return None;
    }
    Some(Dispositions { caught: word(P_SIGCATCH)?.into(), ignored: word(P_SIGIGNORE)?.into() })
}

/// As it was started with them, each ending in a NUL, after its arguments.
pub fn variables(id: i32) -> Vec<u8> {
    const ARG_MAX: usize = 1 << 20;
    ask(&mut [libc::CTL_KERN, libc::KERN_PROCARGS2, id], ARG_MAX)
}

/// Without the pages that it shares.
pub fn share_of_memory(id: i32) -> u64 {
    usage(id).map_or(0, |usage| usage.ri_phys_footprint)
}
