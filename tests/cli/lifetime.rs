//! Nothing outlives its case, or the grader.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::lab::{Lab, eventually};

#[cfg(target_os = "linux")]
fn every_way() -> impl Iterator<Item = (Lab, &'static str)> {
    Lab::for_each_host()
        .into_iter()
        .map(|lab| (lab, "auto"))
        .chain(Lab::for_each_user().into_iter().map(|lab| (lab, "off")))
}

/// Starts a run and returns once its two programs have each made two more processes.
#[cfg(target_os = "linux")]
fn busy_grader(lab: &Lab, isolation: &str) -> Child {
    let case = |name, rest| {
        format!("[[case]]\nname = \"{name}\"\nargs = [\"sleepers:2\", \"sleep:15000\"]\n{rest}\n")
    };
    lab.install("puppet", "p").suite(
        "limits.wall = \"1h\"",
        &(case("piped", "exit = 0") + &case("pty", "session = [{ expect = \"x\" }]")),
    );
    let grader = lab
        .grader_command(&format!("run p --suite suite -j 2 --isolation {isolation}"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let is_program = |pid: &&u32| {
        std::fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|to| to.ends_with("p"))
    };
    eventually("the programs start", || lab.processes().iter().filter(is_program).count() == 6);
    grader
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupt_leaves_no_process_or_folder() {
    for (lab, isolation) in every_way() {
        let mut grader = busy_grader(&lab, isolation);
        kill(Pid::from_raw(grader.id() as i32), Signal::SIGTERM).unwrap();
        assert_eq!(grader.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
        assert_eq!(lab.scratch_folders(), 0);
        eventually("the keepers go", || lab.processes().is_empty());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn programs_die_with_a_killed_grader_and_the_next_one_sweeps_up() {
    for (lab, isolation) in every_way() {
        let mut grader = busy_grader(&lab, isolation);
        lab.write("tmp/grader-scratch-of-a-stranger/keep", "").puppet("exit = 0").is("pass");
        assert_eq!(lab.scratch_folders(), 2, "a live grader's folder is not swept");
        grader.kill().unwrap();
        grader.wait().unwrap();
        eventually("the programs die", || lab.processes().is_empty());
        lab.puppet("exit = 0").is("pass");
        assert!(
            lab.scratch_folders() == 1
                && lab.path("tmp/grader-scratch-of-a-stranger/keep").exists()
        );
    }
}

#[test]
fn deep_and_locked_folders_are_removed() {
    for lab in Lab::for_each_host() {
        lab.puppet("args = [\"nest:50\"]\nexit = 0\nruns = 2").is("pass");
        lab.puppet("args = [\"nest:3000\"]\nexit = 0").is("disk-limit");
        assert_eq!(lab.scratch_folders(), 0);
    }
}

/// With this few descriptors, a leak of one in ten cases would end in grader errors.
fn soak(lab: &Lab, rounds: usize) {
    let kinds = [
        (r#""say:ok""#, "stdout = \"ok\"", "pass"),
        (
            r#""read", "echo""#,
            r#"session = [{ expect = "", send = "a" }, { expect = "a\n" }]"#,
            "pass",
        ),
        (r#""sleepers:3", "crash""#, "exit = 0", "crash"),
        (r#""flood:2""#, "exit = 0\nlimits.output = \"64KiB\"", "output-limit"),
        (r#""spin:5000""#, "exit = 0\nlimits.time = \"10ms\"", "timeout"),
        (
            r#""sleepers:6", "sleep:15000""#,
            "session = [{ expect = \"\" }]\nlimits.processes = 4",
            "process-limit",
        ),
        (r#""many-files:3", "nest:5""#, "exit = 0\nlimits.disk = \"512KiB\"", "disk-limit"),
        (r#""read""#, "session = [{ expect = \"\" }]", "needs-input"),
    ];
    let all = || kinds.iter().cycle().take(rounds * kinds.len());
    let cases: String = all()
        .enumerate()
        .map(|(index, (steps, rest, _))| {
            format!("[[case]]\nname = \"{index}\"\nargs = [{steps}]\n{rest}\n")
        })
        .collect();
    lab.install("puppet", "p").suite("", &cases);
    let mut limited = lab.command("sh");
    limited
        .args(["-c", "ulimit -n 200; exec \"$@\"", "sh"])
        .arg(lab.grader_path())
        .args(["run", "p", "--suite", "suite", "-j", "16"]);
    lab.graded(&mut limited).are(&all().map(|kind| kind.2).collect::<Vec<_>>());
    assert_eq!((lab.processes(), lab.scratch_folders()), (vec![], 0));
}

#[test]
fn a_mix_of_good_and_bad_programs_leaks_nothing() {
    soak(&Lab::new(), 30);
    soak(&Lab::new().without_namespaces(), 10);
}

#[test]
#[cfg(not(portable))]
#[ignore = "takes about a minute"]
fn a_long_soak_leaks_nothing() {
    soak(&Lab::new(), 1500);
    soak(&Lab::new().without_namespaces(), 500);
}
