//! `shared_folder`, and all-or-nothing groups that stop once they are lost.

use crate::lab::Lab;

/// Each case is a name, a command and more keys. It notes its name in a log whenever it runs.
fn suite(lab: &Lab, group: &str, cases: &[(&str, &str, &str)]) {
    let log = lab.absolute("log/runs");
    let case = |(name, run, more): &(&str, &str, &str)| {
        format!(
            "[[case]]\nname = '{name}'\nrun = \"printf {name} >> {log}; {run}\"\nexit = 0\n{more}\n"
        )
    };
    let cases: String = cases.iter().map(case).collect();
    lab.write("class/ada/notes", "").write("log/runs", "").set_mode("log/runs", 0o666);
    lab.suite("isolation.write = ['../log']", &format!("[group]\n{group}\n{cases}"));
}

/// The cases that have run since it was last asked.
fn runs(lab: &Lab) -> String {
    let names = lab.read("log/runs");
    lab.write("log/runs", "");
    names
}

fn batch(lab: &Lab) -> f64 {
    lab.grader("batch class --suite suite --out out -j 1 --explain off").exits(0);
    lab.json("out/students/ada/result.json")["score"].as_f64().unwrap()
}

const SHARED: &str = "shared_folder = true";

#[test]
fn a_case_finds_all_that_the_earlier_ones_left_however_they_ended() {
    for lab in Lab::for_each_host() {
        let locks =
            "mkdir -p d/e; echo 1 > d/e/f; chmod 400 d/e/f; chmod 500 d/e; ln -s d/e/f link";
        suite(
            &lab,
            SHARED,
            &[
                ("a", &format!("rm notes; echo 1 > ~/rc; {locks}; false"), ""),
                (
                    "b",
                    "echo 2 >> ~/rc; echo 2 > late; while :; do :; done",
                    "limits.time = '200ms'",
                ),
                (
                    "c",
                    "test ! -e notes && ls -l d/e/f | cut -c 1-4 && cat link late ~/rc >> all",
                    "stdout = \"-r--\\n\"",
                ),
                ("d", "echo 3 >> all; cat all", "stdout = \"1\\n2\\n1\\n2\\n3\\n\"\nruns = 2"),
            ],
        );
        lab.grade("class/ada -j 4 --explain off").are(&["wrong-exit", "timeout", "pass", "pass"]);
        assert_eq!(runs(&lab), "abcdd");
        lab.grade("class/ada --case d").are(&["pass"]);
        assert_eq!(runs(&lab), "abcdd");
        lab.grader("debug class/ada --suite suite --case d --no-gdb").exits(0);
    }
}

#[test]
fn a_batch_regrades_a_case_when_one_before_it_changes() {
    let lab = Lab::new();
    let cases = |first, last| {
        suite(&lab, SHARED, &[("a", first, ""), ("b", "cp x y", ""), ("c", last, "")])
    };
    cases("echo 1 > x", "grep 2 y");
    assert_eq!((batch(&lab), runs(&lab)), (2.0, "abc".into()));
    assert_eq!((batch(&lab), runs(&lab)), (2.0, "".into()));
    cases("echo 1 > x", "grep 1 y");
    assert_eq!((batch(&lab), runs(&lab)), (3.0, "abc".into()));
    cases("echo 2 > x", "grep 1 y");
    assert_eq!(batch(&lab), 2.0);
}

#[test]
fn after_a_case_that_cannot_be_judged_no_later_one_fails() {
    let lab = Lab::new();
    suite(&lab, SHARED, &[("a", "no-such-tool > x", ""), ("b", "test -s x", "")]);
    lab.grade("class/ada").is("grader-error");
    lab.grade("class/ada --case b").is("grader-error");
    suite(&lab, SHARED, &[("a", "true", "hidden = true"), ("b", "true", "")]);
    lab.grader("list --suite suite").exits(2).says("put the hidden cases last");
}

const ALL: &str = "points = 10\nscoring = 'all'";

#[test]
fn a_lost_group_stops_at_its_first_failure_at_any_number_of_jobs() {
    let lab = Lab::new();
    let slow = "for i in 1 2 3 4 5 6 7 8 9; do ls; done; false";
    suite(&lab, ALL, &[("a", "true", ""), ("b", slow, ""), ("c", "false", ""), ("d", "true", "")]);
    for jobs in [1, 4] {
        let graded = lab.grade(&format!("class/ada -j {jobs} --explain off"));
        graded
            .are(&["pass", "wrong-exit", "blocked", "blocked"])
            .says("0/10")
            .says("until g/b passes");
        assert!(runs(&lab) == "ab" || jobs > 1);
    }
    assert_eq!((batch(&lab), runs(&lab)), (0.0, "ab".into()));
    assert_eq!((batch(&lab), runs(&lab)), (0.0, "".into()));
    suite(
        &lab,
        ALL,
        &[("a", "true", ""), ("b", "true", ""), ("c", "false", ""), ("d", "true", "")],
    );
    assert_eq!((batch(&lab), runs(&lab)), (0.0, "bc".into()));
}

#[test]
fn a_lost_group_still_runs_what_can_earn_points_or_teach() {
    let lab = Lab::new();
    suite(
        &lab,
        ALL,
        &[
            ("a", "false", "hidden = true"),
            ("b", "true", "hidden = true"),
            ("c", "false", ""),
            ("d", "true", ""),
            ("e", "true", ""),
            ("f", "true", "bonus = true\nneeds = ['e']"),
            ("m", "true", "memory_check = true"),
        ],
    );
    lab.grade("class/ada")
        .are(&["wrong-exit", "blocked", "wrong-exit", "blocked", "pass", "pass", "skipped"])
        .says("Score: 1/10");
    suite(&lab, ALL, &[("a", "true", "setup = 'false'"), ("b", "true", "")]);
    lab.grade("class/ada").are(&["grader-error", "pass"]);
}
