//! What the portable engine cannot do is never a student's failure.

use crate::batch_input::grades;
use crate::lab::{Lab, Output, is_root};

#[test]
fn a_class_is_refused_unless_the_risk_is_accepted() {
    let lab = Lab::new();
    lab.suite("binary = 's'", "[[case]]\nname = 'c'\nexit = 0").script("class/ada/s", "");
    let words = ["batch", "class", "--suite", "suite", "--out", "out"];
    Output::of(lab.command(lab.grader_path()).args(words)).exits(3).says("--isolation off");
    lab.grader("export gradescope --suite suite --out a.zip").exits(2).says("--grader");
}

#[test]
fn a_case_beyond_the_host_is_skipped_in_a_run_and_keeps_a_batch_from_giving_a_mark() {
    let long_line = format!("session = [{{ expect = '', send = '{}' }}]", "x".repeat(2000));
    let mut beyond = vec![
        ("", "clock = 2030-01-31T09:00:00Z\nstdout = '2030'", "sets the clock"),
        ("", &*long_line, "too long for this system's terminals"),
        ("isolation.network = 'loopback'", "exit = 0", "a network of its own"),
    ];
    if is_root() {
        beyond.push(("", "files.a = { text = '', mode = '000' }\nexit = 0", "nothing stops root"));
    }
    for (settings, case, reason) in beyond {
        let lab = Lab::new();
        lab.script("class/ada/s", "printf %s $(date +%Y)").script("class/bo/s", "");
        let settings = format!("binary = 's'\n{settings}");
        let worth = |points| {
            lab.suite(&settings, &format!("[[case]]\nname = 'c'\npoints = {points}\n{case}"))
        };
        let graded = worth(1).grade("class/ada");
        graded.is("skipped").exits(0).says(reason);
        assert_eq!(graded.report["max_score"], 0);
        lab.grader("bless --suite suite --reference class/ada/s").says(reason);
        lab.grader("check --suite suite --reference class/ada/s")
            .exits(3)
            .says("not proved")
            .says(reason);
        assert!(lab.read("suite/g.toml").ends_with(case));
        lab.grader("batch class --suite suite --out out").exits(3);
        assert_eq!(grades(&lab)[0], "ada  grader-error");
        worth(0).grader("batch class --suite suite --out out").exits(0);
    }
}

const REFEREE: &str = r#"read -r said
case $said in
*ready*) echo '{"verdict": "pass"}' ;;
*) echo '{"verdict": "rule-broken", "message": "Not ready."}' ;;
esac"#;

#[test]
fn on_a_terminal_a_pause_is_told_from_a_read_and_through_a_pipe_it_costs_nothing() {
    let lab = Lab::new();
    lab.script("suite/referee", REFEREE);
    for (word, terminal, pause, verdict) in [
        ("ready", true, "'sleep:700',", "pass"),
        ("other", true, "'sleep:700',", "rule-broken"),
        ("ready", false, "", "pass"),
        ("other", false, "", "rule-broken"),
        ("ready", false, "'sleep:9000',", "skipped"),
    ] {
        let args = format!("args = ['say:Wait: ', {pause} 'say:{word}: ', 'read']");
        let graded =
            lab.puppet(&format!("{args}\nterminal = {terminal}\nreferee.command = ['./referee']"));
        graded.is(verdict);
        assert_eq!(graded.cases()[0]["input_guessed"] == true, !terminal);
    }
}

#[test]
#[ignore = "needs python3"]
fn missing_text_fails_a_script_at_once_unless_a_timer_could_still_print_it() {
    let lab = Lab::new();
    let session = "session = [{ expect = 'Name: late', send = 'a' }]\nlimits.wall = '1h'";
    lab.suite("interpreter = ['python3']", &format!("[[case]]\nname = 'c'\n{session}"));
    let late = "print('late', end='', flush=True)";
    for (prelude, verdict) in [
        // This ends a broken test as a crash. With no handler, it is no timer that could print.
        ("signal.alarm(60)".into(), "wrong-output"),
        (format!("signal.signal(signal.SIGALRM, lambda *_: {late}); signal.alarm(2)"), "pass"),
        (format!("threading.Timer(2, lambda: {late}).start()"), "pass"),
        (format!("select.select([0], [], [], 2); {late}"), "pass"),
    ] {
        let start = "import select, signal, threading\nprint('Name: ', end='', flush=True)";
        lab.write("work/s.py", format!("{start}\n{prelude}\ninput()\n"))
            .grade("work/s.py")
            .is(verdict);
    }
}

#[test]
fn through_a_pipe_a_pause_after_the_expected_text_costs_nothing() {
    let steps = "args = ['say:Welcome.', 'sleep:5000', 'say:Name: ', 'read', 'echo']";
    let session = r#"[{ expect.contains = "Welcome", send = "a" }, { expect = "a\n" }]"#;
    Lab::new().puppet(&format!("{steps}\nterminal = false\nsession = {session}")).is("skipped");
}
