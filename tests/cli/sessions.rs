//! Dialogues, and knowing when a program needs input.

use crate::lab::Lab;

const GREETING: &str = r#"session = [{ expect = "Name: ", send = "Ada" }, { expect = "Ada\n" }]"#;
/// With a wall limit this long, a verdict can come only from seeing the program wait.
const NO_BACKSTOP: &str = "limits.wall = \"1h\"";

#[test]
fn every_way_of_waiting_is_seen_on_a_terminal_and_on_pipes() {
    for lab in Lab::for_each_host() {
        for (how, terminal) in ["read", "poll", "select", "epoll", "thread", "/dev/stdin"]
            .into_iter()
            .flat_map(|how| [(how, true), (how, false)])
            .chain([("/dev/tty", true)])
        {
            let case = format!(
                "args = [\"say:Name: \", \"read:{how}\", \"echo\"]\nterminal = {terminal}\n{GREETING}"
            );
            let is_guessed = lab.puppet(&case).is("pass").text().contains("could not see");
            assert_eq!(is_guessed, cfg!(portable) && !terminal, "{how}");
        }
    }
}

#[test]
fn a_wrong_prompt_fails_without_waiting_for_a_limit() {
    let case = format!("args = [\"say:Name : \", \"read\", \"echo\"]\n{GREETING}\n{NO_BACKSTOP}");
    Lab::new().puppet(&case).is("wrong-output").says("has a space that should not be there");
}

#[test]
fn a_slow_prompt_passes() {
    let lab = Lab::new();
    lab.puppet(&format!(
        "args = [\"say:Na\", \"sleep:400\", \"say:me: \", \"read\", \"echo\"]\n{GREETING}"
    ))
    .is("pass");
    lab.puppet(&format!("args = [\"say-later:Name: \", \"read\", \"echo\"]\n{GREETING}"))
        .is("pass");
}

#[test]
fn shell_wrappers_and_pipelines_are_seen_through() {
    let lab = Lab::new();
    lab.install("puppet", "bin/puppet").script(
        "bin/wrapper",
        r#"head -n 1 | "$(dirname "$0")/puppet" 'say:Name: ' read echo | cat"#,
    );
    lab.suite("", &format!("[[case]]\nname = \"c\"\nruns = 20\n{GREETING}"))
        .grade("bin/wrapper")
        .is("pass");
}

#[test]
fn waiting_for_input_that_the_case_lacks_is_said_with_the_transcript() {
    for steps in [r#""read", "echo", "read""#, r#""read", "read", "echo""#] {
        let case = format!("args = [\"say:Name: \", {steps}]\n{GREETING}\n{NO_BACKSTOP}");
        Lab::new().puppet(&case).is("needs-input").says("Name: ‹Ada›");
    }
}

#[test]
fn spinning_instead_of_asking_again_is_a_timeout() {
    let case = r#"args = ["say:? ", "read", "say:? ", "spin:5000"]
        session = [{ expect = "? ", send = "x" }, { expect = "? " }]
        exit = "waiting"
        limits.time = "100ms""#;
    Lab::new().puppet(case).is("timeout");
}

#[test]
fn typed_text_is_not_echoed_into_the_output() {
    let case = r#"args = ["read"]
        session = [{ expect = "", send = "42" }, { expect.contains = "42" }]"#;
    Lab::new().puppet(case).is("wrong-output");
}

#[test]
fn the_terminal_is_real_keeps_stderr_apart_and_changes_no_byte() {
    let lab = Lab::new();
    let case = r#"args = ["tty", "err:e", "buffer:? \n", "read", "echo"]
        session = [{ expect = "110\n? \n", send = "a\rb\u0003\u007f\u0015" }, { expect = "a\rb\u0003\u007f\u0015\n" }]
        stderr = "e""#;
    lab.puppet(case).is("pass");
    lab.puppet(&format!("args = [\"buffer:Name: \", \"read\"]\nterminal = false\n{GREETING}"))
        .is("wrong-output")
        .says("flushed");
}

#[test]
fn end_of_input_and_waiting_are_endings_of_their_own() {
    let lab = Lab::new();
    for terminal in [true, false] {
        let session = r#"session = [{ expect = "", eof = true }, { expect = "bye" }]"#;
        lab.puppet(&format!(
            "args = [\"drain\", \"drain\", \"say:bye\"]\nterminal = {terminal}\n{session}"
        ))
        .is("pass");
    }
    let waiting = "session = [{ expect = \"\", send = \"a\" }]\nexit = \"waiting\"";
    lab.puppet(&format!("args = [\"read\", \"say:unchecked\", \"read\"]\n{waiting}")).is("pass");
    lab.puppet(&format!("args = [\"read\"]\n{waiting}"))
        .is("wrong-exit")
        .says("should still be asking");
    lab.puppet(waiting).is("wrong-output").says("should have waited for \"a\"");
}

#[test]
fn many_exchanges_under_load_never_misread_a_wait() {
    let lab = Lab::new();
    let steps: String =
        (0..40).map(|n| format!("{{ expect = \"{n}\\n\", send = \"{}\" }},", n + 1)).collect();
    let case = |index| {
        format!(
            "[[case]]\nname = \"{index}\"\nterminal = {}\nexit = \"waiting\"\nargs = [\"say:0\\n\", \"cat\"]\nsession = [{steps}]\n",
            index % 2 == 0
        )
    };
    lab.install("puppet", "p")
        .suite("", &(0..100).map(case).collect::<String>())
        .grade("./p -j 16")
        .is("pass");
}

/// An ordinary user may not look inside a process that is not dumpable.
#[test]
#[cfg(not(portable))]
fn where_the_look_is_not_allowed_the_text_decides_and_the_report_says_so() {
    let lab = Lab::unprivileged();
    let hidden =
        |steps: &str, rest: &str| lab.puppet(&format!("args = [\"hide\", {steps}]\n{rest}"));
    hidden(r#""say:Na", "sleep:400", "say:me: ", "read", "echo""#, GREETING)
        .is("pass")
        .says("could not see when the program was waiting");
    hidden(r#""say:Nom: ", "read""#, &format!("{GREETING}\nlimits.wall = \"300ms\""))
        .is("wrong-output")
        .says("could not see");
    hidden(
        r#""read", "echo""#,
        r#"session = [{ expect.any = true, send = "a" }, { expect = "a\n" }]"#,
    )
    .is("pass");
}
