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
fn each_listed_test_is_a_result_and_one_that_is_missing_is_blocked() {
    let lab = Lab::new();
    lab.write("work/made.xml", REPORT).script("work/test", "cp made.xml r.xml; exit 1");
    unit(&lab, "junit = 'r.xml', tests = ['A.same', 'same', 'path[a/b]', 'lazy', 'gone']");
    let graded = lab.grade("work");
    graded
        .are(&["pass", "wrong-output", "pass", "wrong-output", "blocked"])
        .says("g 4/10")
        .says("The test failed: 1 != 2")
        .says("was skipped")
        .says("did not report on it");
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
    lab.grade("work").is("blocked").says("wrote no out/*.xml");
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
    lab.grade("class/ada").are(&["pass", "blocked"]).says("5/10").says("run crashed");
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

/// Runs the tests that its arguments name, and notes each start in `../starts/log`.
fn runner(lab: &Lab, folder: &str, in_b: &str) {
    let log = lab.write("starts/log", "").absolute("starts/log");
    let body =
        format!("echo >> {log}\nfor t; do case $t in 'b c') {in_b};; esac; echo \"ok - $t\"; done");
    lab.script(&format!("{folder}/test"), &body);
}

fn with_alone(lab: &Lab, case: &str) {
    let settings = "reference = '../right'\nisolation.write = ['../starts']";
    lab.suite(
        settings,
        &format!("[[case]]\nname = 'u'\npoints = 8\nlimits.time = '300ms'\n{case}\n"),
    );
}

const WHOLE: &str = "run = \"./test a 'b c' d\"\n";
const ALONE: &str = "results.alone = './test {test}'\n";

#[test]
fn one_mistake_costs_one_test_and_a_good_run_starts_once() {
    let lab = Lab::new();
    for source in ["results.tap = 'stdout'", "results.passes = 'ok - {test}'"] {
        let tests = format!("{source}\nresults.tests = {{ a = 1, 'b c' = 1, d = 2 }}");
        for (case, starts) in
            [(format!("{WHOLE}{ALONE}{tests}"), 1), (format!("{ALONE}{tests}"), 3)]
        {
            with_alone(&lab, &case);
            runner(&lab, "right", ":");
            lab.grade("right").is("pass");
            assert_eq!(lab.read("starts/log").len(), starts);
            lab.grader("check --suite suite").exits(0).says("selects each of its 3 tests");
            lab.grader("bless --check --suite suite").exits(0);
            for (mistake, verdict) in
                [("while :; do :; done", "timeout"), ("kill -SEGV $$", "crash")]
            {
                runner(&lab, "wrong", mistake);
                lab.grade("wrong --explain off").are(&["pass", verdict, "pass"]).says("Score: 6/8");
            }
            lab.grader("debug wrong --suite suite --no-gdb --case g/u::d").exits(0);
        }
    }
}

#[test]
fn a_test_with_no_result_is_blocked_and_tells_nothing_of_a_hidden_case() {
    let lab = Lab::new();
    let tests = format!("{WHOLE}results = {{ tap = 'stdout', tests = ['a', 'b c', 'd'] }}");
    with_alone(
        &lab,
        &format!("{tests}\n[[case]]\nname = 'next'\nneeds = ['u']\nrun = 'true'\nexit = 0"),
    );
    runner(&lab, "right", ":");
    runner(&lab, "class/ada", "echo walrus; kill -SEGV $$");
    lab.grade("class/ada")
        .are(&["pass", "blocked", "blocked", "blocked"])
        .says("The test run crashed")
        .says("g/u::d")
        .says("Not run until g/u passes")
        .says("Mend first: what stops g/u");
    lab.grader("check --suite suite")
        .exits(0)
        .says("With `results.alone` it would cost at most 2.67");
    with_alone(&lab, &format!("{tests}\nhidden = true"));
    lab.grade("class/ada").output.never_says("walrus");
    lab.write("class/ada/notes", "").grader("batch class --suite suite --out out").says("2.67/8");
    assert!(!lab.read("out/students/ada/feedback.html").contains("walrus\n"));
    lab.grader("batch class --suite suite --out out").says("Graded 0 students");
}

#[test]
fn bless_keeps_the_weights_and_check_refuses_a_name_that_selects_nothing() {
    let lab = Lab::new();
    runner(&lab, "right", ":");
    with_alone(
        &lab,
        &format!("{WHOLE}{ALONE}results.tap = 'stdout'\nresults.tests = {{ d = 2, a = 0 }}"),
    );
    lab.grader("bless --suite suite").exits(0);
    assert!(
        lab.read("suite/g.toml").contains("{ d = 2, a = 0, \"b c\" = 1 }"),
        "{}",
        lab.read("suite/g.toml")
    );
    for (alone, said) in [
        ("./test x{test}", "does not pass a"),
        ("./test {test} d", "runs other tests along with a"),
    ] {
        with_alone(
            &lab,
            &format!("{WHOLE}results = {{ tap = 'stdout', tests = ['a'], alone = '{alone}' }}"),
        );
        lab.grader("check --suite suite").exits(1).says(said);
    }
}

#[test]
fn a_test_that_passes_only_after_the_limit_earns_nothing() {
    let lab = Lab::new();
    let body = "trap 'free=1' INT\nfor t; do [ $t = b ] && until [ $free ]; do :; done; echo ok - $t; done > r";
    lab.script("wrong/test", body).script("right/test", "").write("starts/log", "");
    let case = "run = 'exec ./test a b'\nresults.tap = 'r'\nresults.tests = ['a', 'b']\n";
    with_alone(&lab, case);
    lab.grade("wrong --explain off").is("blocked");
    with_alone(&lab, &format!("{case}{ALONE}"));
    lab.grade("wrong --explain off").are(&["pass", "timeout"]);
    lab.script("wrong/test", &body.replace("echo ok", "[ $t = a ] && printf 'not '; echo ok"));
    lab.grade("wrong --explain off").are(&["wrong-output", "timeout"]);
}

#[test]
fn check_refuses_a_text_that_two_tests_print() {
    let lab = Lab::new();
    lab.script("right/test", "echo 'A.one ok'; echo 'B.one ok'");
    unit(&lab, "passes = '{test} ok', tests = ['one']");
    lab.grader("check --suite suite").exits(1).says("more than one test passes as one");
    unit(&lab, "passes = '{test} ok', tests = ['A.one', 'B.one']");
    lab.grader("check --suite suite").exits(0);
}

#[test]
fn an_unknown_key_names_ours_also_when_it_is_another_tool_s() {
    for (key, meant) in [
        ("timeout = 1", "limits.time"),
        ("limits.timeout = 1", "time"),
        ("memory = 1", "limits.memory"),
        ("expected-output = ''", "stdout"),
        ("session = [{ input = '' }]", "send"),
        ("tolerance = 1", "compare.tolerance"),
        ("stdot = ''", "stdout"),
    ] {
        let lab = Lab::new();
        lab.suite("", &format!("[[case]]\nname = 'a'\nexit = 0\n{key}"));
        lab.grader("list --suite suite").exits(2).says(&format!("did you mean `{meant}`?"));
    }
}
