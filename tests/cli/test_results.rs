//! `results`: a line and points for each test of a runner's one run.

use crate::lab::Lab;

const REPORT: &str = r#"<testsuites><testsuite><testcase classname="t.A" name="same"/><testcase classname="t.B" name="same"><failure message="1 != 2">at line 3</failure></testcase><testcase classname="t.A" name="path[a/b]"/><testcase classname="t.A" name="lazy"><skipped/></testcase></testsuite></testsuites>"#;

fn unit(lab: &Lab, results: &str) {
    lab.suite(
        "reference = '../right'",
        &format!("[[case]]\nname = 'u'\nrun = './test'\nresults = {{ {results} }}\npoints = 10\n"),
    );
}

#[test]
fn each_listed_test_is_a_result_and_one_that_is_missing_has_failed() {
    let lab = Lab::new();
    lab.write("work/made.xml", REPORT).script("work/test", "cp made.xml r.xml; exit 1");
    unit(&lab, "junit = 'r.xml', tests = ['A.same', 'same', 'path[a/b]', 'lazy', 'gone']");
    let graded = lab.grade("work");
    graded
        .are(&["pass", "wrong-output", "pass", "wrong-output", "wrong-output"])
        .says("g 4/10")
        .says("The test failed: 1 != 2")
        .says("was skipped")
        .says("did not run");
    assert_eq!(graded.cases()[2]["id"], "g/u::path[a/b]");
    lab.grader("run work --suite suite --case g/u::lazy").says("4/10");
    lab.write("suite/g.toml", lab.read("suite/g.toml") + "exit = 0")
        .grade("work")
        .output
        .says("0/10")
        .says("should exit with 0");
}

#[test]
fn a_report_that_was_handed_in_counts_for_nothing() {
    let lab = Lab::new();
    lab.write("work/out/r.xml", REPORT).script("work/test", "exit 1");
    unit(&lab, "junit = 'out/*.xml', tests = ['A.same']");
    lab.grade("work").is("wrong-output").says("wrote no out/*.xml");
}

#[test]
fn a_crash_halfway_keeps_what_passed_and_the_maximum() {
    let lab = Lab::new();
    lab.script("right/test", "echo 'ok 1 - a'; echo 'ok 2 - b'; echo 'ok 3 # SKIP'")
        .script("class/ada/test", "echo 'ok 1 - a'; kill -ABRT $$");
    unit(&lab, "tap = 'stdout'");
    lab.grader("bless --suite suite").exits(0);
    assert!(
        lab.read("suite/g.toml").contains("results = { tap = 'stdout', tests = [\"a\", \"b\"] }"),
        "{}",
        lab.read("suite/g.toml")
    );
    lab.grade("class/ada").are(&["pass", "crash"]).says("5/10");
    lab.script("class/ada/other", "")
        .grader("batch class --suite suite --out out")
        .exits(0)
        .says("5/10");
    assert!(lab.read("out/index.html").contains("g/u::b"));
    lab.script("right/test", "echo 'not ok 1 - a'")
        .grader("bless --suite suite")
        .exits(1)
        .says("The test failed");
}

#[test]
#[ignore = "needs node"]
fn node_s_test_runner_gives_each_test_its_message() {
    let lab = Lab::new();
    lab.write("work/t.js", "const t = require('node:test'), assert = require('assert');\nt('adds', () => {});\nt('subtracts', () => assert.equal(1, 2, 'one is not two'));");
    lab.suite("", "[[case]]\nname = 'u'\nrun = 'node t.js'\nresults = { tap = 'stdout', tests = ['adds', 'subtracts'] }\nenv.NODE_OPTIONS = '--test-reporter=tap'");
    lab.grade("work").are(&["pass", "wrong-output"]).says("one is not two");
}
