//! `screen`, `keys` and `signal`.

use crate::lab::Lab;

fn session(steps: &str, more: &str) -> String {
    format!("[[case]]\nname = 'c'\n{more}\nsession = [{steps}]\n")
}

#[test]
fn a_full_screen_program_is_judged_by_what_the_terminal_shows() {
    let steps = r#"{ screen = "┌────┐\n\n  Level: easy", keys = "<Down><Enter>" }, { screen.contains = "Level: hard\nchosen", keys = "q" }"#;
    for lab in Lab::for_each_host() {
        lab.install("menu", "bin/menu");
        for args in ["args = []", "args = ['polls']"] {
            lab.suite("", &session(steps, args)).grade("bin/menu").is("pass");
        }
    }
}

#[test]
fn a_failed_screen_is_shown_with_a_diff_and_bless_mends_it() {
    let lab = Lab::new();
    lab.install("menu", "bin/menu").suite(
        "",
        &session(
            r#"{ keys = "<Down>" }, { screen = "┌────┐\n\n  Level: easy\n" }"#,
            "exit = 'waiting'",
        ),
    );
    lab.grade("bin/menu")
        .is("wrong-output")
        .says("screen after pressing \"<Down>\"")
        .says("+ Level: hard")
        .says("screen │ ┌────┐");
    lab.grader("bless --suite suite --reference bin/menu").exits(0);
    assert!(lab.read("suite/g.toml").contains("Level: hard"));
    lab.grade("bin/menu").is("pass");
}

#[test]
fn a_signal_reaches_a_program_that_is_not_reading() {
    let steps = r#"{ expect = "ready\n", signal = "USR1" }, { expect = "caught\n" }"#;
    for lab in Lab::for_each_host() {
        for (wait, terminal) in [("sleep 1", true), (":", false)] {
            lab.script(
                "bin/s",
                &format!("trap 'echo caught; exit 0' USR1; echo ready; while :; do {wait}; done"),
            );
            lab.suite("", &session(steps, &format!("terminal = {terminal}\nrun = './s && true'")))
                .grade("bin/s")
                .is("pass");
        }
    }
}

#[test]
fn to_die_of_the_case_s_own_signal_is_an_exit_code() {
    let lab = Lab::new();
    lab.copy("/bin/cat", "bin/cat");
    for reply in ["signal = 'SIGINT'", "keys = '<C-c>'"] {
        lab.suite("", &session(&format!("{{ {reply} }}"), "exit = 130"))
            .grade("bin/cat")
            .is("pass");
        lab.suite("", &session(&format!("{{ {reply} }}"), ""))
            .grade("bin/cat")
            .is("wrong-exit")
            .says("ended by the SIGINT");
    }
}

#[test]
fn a_shell_stops_and_lists_a_job() {
    let steps = r#"{ screen.contains = "$ ", keys = "sleep 30<Enter><C-z>" }, { screen.contains = "Stopped", send = "echo $TERM" }, { screen.contains = "xterm\n$ " }"#;
    for lab in Lab::for_each_host() {
        lab.script("bin/s", "PS1='$ ' exec sh -i")
            .suite("", &session(steps, "exit = 'waiting'"))
            .grade("bin/s")
            .is("pass");
    }
}
