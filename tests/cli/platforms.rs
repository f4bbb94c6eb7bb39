//! The Gradescope package, help and completions.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::lab::{Lab, Output, REPOSITORY, eventually};

/// Lays the package out as the platform does, under `autograder/`.
fn deploy(lab: &Lab, suite: &str) -> Vec<String> {
    lab.grader(&format!("export gradescope --suite {suite} --out package.zip")).exits(0);
    let mut package =
        zip::ZipArchive::new(std::fs::File::open(lab.path("package.zip")).unwrap()).unwrap();
    package.extract(lab.path("unpacked")).unwrap();
    lab.copy("unpacked", "autograder/source")
        .copy("unpacked/run_autograder", "autograder/run_autograder");
    package.file_names().map(|name| name.unwrap().into()).collect()
}

fn entry_script(lab: &Lab) -> std::process::Command {
    let mut command = lab.command(lab.path("autograder/run_autograder"));
    command.env("PATH", "/usr/bin:/bin");
    command
}

#[test]
fn the_package_grades_good_wrong_and_unbuildable_submissions() {
    let lab = Lab::new();
    assert!(deploy(&lab, "matchstick").contains(&"setup.sh".into()));
    for (student, score, words) in
        [("ada", 100.0, "100%"), ("bruno", 99.27, "Matches : "), ("eli", 0.0, "board.o")]
    {
        let _ = std::fs::remove_dir_all(lab.path("autograder/submission"));
        lab.copy(format!("{REPOSITORY}/examples/class/{student}"), "autograder/submission");
        Output::of(&mut entry_script(&lab)).exits(0);
        let results = lab.json("autograder/results/results.json");
        let sum: f64 = results["tests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|test| test["score"].as_f64().unwrap())
            .sum();
        assert!(
            results["score"] == score
                && (sum / 1.0225 - score).abs() < 0.005
                && results.to_string().contains(words),
            "{student}: {results}"
        );
        assert!(results["output_format"] == "text" && results["tests"][0]["number"] == "1");
    }
}

#[test]
fn a_run_killed_halfway_leaves_the_points_so_far() {
    let lab = Lab::new();
    let cases = "[[case]]\nname = \"quick\"\nargs = [\"0\"]\nexit = 0\n[[case]]\nname = \"slow\"\nargs = [\"9\"]\nexit = 0\n";
    lab.suite("binary = \"s\"\nreference = \"solution\"", cases)
        .script("suite/solution", "")
        .script("autograder/submission/s", "sleep $1");
    assert!(!deploy(&lab, "suite").contains(&"suite/solution".into()));
    let mut run = entry_script(&lab).process_group(0).stdout(Stdio::null()).spawn().unwrap();
    let results = || {
        std::fs::read(lab.path("autograder/results/results.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok())
    };
    eventually("the first case is saved", || {
        results().is_some_and(|results| results["score"] == 1)
    });
    killpg(Pid::from_raw(run.id() as i32), Signal::SIGKILL).unwrap();
    run.wait().unwrap();
    let results = results().unwrap();
    assert!(
        results["output"].as_str().unwrap().contains("not final")
            && results["tests"][1]["max_score"] == 1
    );
    eventually("the programs die", || lab.processes().is_empty());
}

#[test]
fn the_package_keeps_a_fixture_s_links_modes_and_empty_folders() {
    let lab = Lab::new();
    lab.write("suite/data/.git/HEAD", "")
        .write("suite/data/own", "")
        .set_mode("suite/data/own", 0o600);
    lab.shell("mkdir suite/data/empty; ln -s own suite/data/alias").exits(0);
    let case = "[[case]]\nname = 'c'\nfiles.d.dir = 'data'\nrun = 'cd d; ls .git empty; readlink alias; stat -c %a own'\nstdout = \".git:\\nHEAD\\n\\nempty:\\nown\\n600\\n\"";
    deploy(lab.suite("", case).write("work/a", ""), "suite");
    lab.grader("run work --suite unpacked/suite").exits(0);
}

#[test]
fn every_command_has_help_with_an_example() {
    let lab = Lab::new();
    for command in [
        "run",
        "batch",
        "merge",
        "bless",
        "record",
        "hunt",
        "check",
        "init",
        "list",
        "export",
        "completions",
    ] {
        lab.grader(&format!("{command} --help"))
            .exits(0)
            .says("Example")
            .says(&format!("grader {command}"));
    }
    lab.grader("--version").exits(0).says(env!("CARGO_PKG_VERSION"));
    lab.shell(
        "$GRADER completions bash > script && bash -n script && grep -q -- --isolation script",
    )
    .exits(0);
}
