//! `limits.instructions`, and what a program's own sanitizer finds.

use crate::lab::Lab;

const BUILD: &str = "binary = \"p\"\nreference = \"../right\"\nbuild.command = \"cc -o p p.c\"";

fn program(lab: &Lab, folder: &str, body: &str) {
    let head =
        "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/wait.h>\n#include <unistd.h>\n";
    lab.write(
        &format!("{folder}/p.c"),
        format!("{head}int main(void) {{ {body} puts(\"1\"); }}\n"),
    );
}

fn counting_to(times: &str) -> String {
    format!("for (volatile long n = 0; n < {times}; n++);")
}

#[test]
#[ignore = "needs valgrind"]
fn the_count_decides_and_no_time_limit_does() {
    let lab = Lab::new();
    let case =
        "stdout = \"1\\n\"\nlimits = { instructions = 10_000_000, time = \"1ms\", wall = \"1ms\" }";
    lab.suite(
        BUILD,
        &format!(
            "[[case]]\nname = \"a\"\n{case}\n[[case]]\nname = \"b\"\nrun = \"./p | cat\"\n{case}\n"
        ),
    );
    program(&lab, "right", &counting_to("100000"));
    let first = lab.grade("right");
    first.is("pass").says("instructions; the limit is 10,000,000.");
    assert_eq!(first.cases()[0]["message"], lab.grade("right").cases()[0]["message"]);
    lab.grader("check --suite suite").exits(0).says("g/a: the reference executes");
    for (body, verdict, said) in [
        (counting_to("5000000"), "timeout", "The program executed"),
        ("for (;;);".into(), "timeout", "The program was stopped after"),
        ("puts(\"2\");".into(), "wrong-output", "should be \"1\""),
        // The portable engine does not see a crash in the middle of a pipeline.
        #[cfg(not(portable))]
        ("abort();".into(), "crash", "SIGABRT"),
    ] {
        program(&lab, "wrong", &body);
        lab.grade("wrong --explain off").is(verdict).says(said);
    }
}

#[test]
#[ignore = "needs valgrind"]
fn what_valgrind_cannot_run_or_count_steadily_gets_no_verdict() {
    let lab = Lab::new();
    let case = "[[case]]\nname = \"a\"\nstdout = \"1\\n\"\nlimits.instructions = 100_000_000\n";
    program(&lab, "right", "");
    lab.suite(&BUILD.replace("cc ", "cc -fsanitize=address "), case);
    lab.grade("right").is("grader-error").says("valgrind cannot count");
    // Each child would be charged again for its parent's work.
    let forking = "for (int n = 0; n < 4; n++) if (fork() == 0) _exit(0); while (wait(0) > 0);";
    lab.suite(BUILD, &case.replace("100_000_000", "10_000_000"));
    for (times, verdict) in [("1000", "pass"), ("1000000", "grader-error"), ("5000000", "timeout")]
    {
        program(&lab, "right", &(counting_to(times) + forking));
        lab.grade("right").is(verdict);
    }
    // Each run does more than the last.
    let tally = lab.write("runs/tally", "").absolute("runs/tally");
    let longer = format!(
        "FILE *f = fopen({tally:?}, \"a\"); fputc(0, f); long runs = ftell(f); {}",
        counting_to("runs * 10000")
    );
    program(&lab, "right", &longer);
    lab.suite(&format!("{BUILD}\nisolation.write = [\"../runs\"]"), case);
    lab.grader("check --suite suite").exits(1).says("count is not steady");
}

#[test]
fn a_sanitizer_s_finding_is_named_whatever_the_exit_code() {
    let lab = Lab::new();
    let race = "WARNING: ThreadSanitizer: data race (pid=1)\\nSUMMARY: ThreadSanitizer: data race /a/b.c:7 in f\\n";
    let overflow = "b.c:3:9: runtime error: signed integer overflow\\n";
    for (said, code, case, verdict, sentence) in [
        (race, 66, "exit = 0", "memory-error", "a data race at b.c:7"),
        (race, 0, "exit = \"any\"", "memory-error", "a data race"),
        (race, 66, "exit = 66", "pass", ""),
        (
            overflow,
            1,
            "exit = 0",
            "memory-error",
            "undefined behaviour at b.c:3: signed integer overflow",
        ),
        (overflow, 0, "exit = 0", "pass", ""),
        (&[overflow, race].concat(), 66, "exit = \"any\"", "memory-error", "a data race"),
        (overflow, 70, "exit = \"nonzero\"", "pass", ""),
    ] {
        lab.script("p", &format!("printf '{said}' >&2; exit {code}"));
        lab.suite("", &format!("[[case]]\nname = \"a\"\n{case}"))
            .grade("p")
            .is(verdict)
            .says(sentence);
    }
}

#[test]
#[ignore = "needs valgrind"]
fn the_count_holds_for_unit_tests_too() {
    let lab = Lab::new();
    let case = "[[case]]\nname = 'u'\nrun = 'SLOW=b ./p; ./p'\nlimits.instructions = 10_000_000\n\
                results.tap = 'stdout'\nresults.tests = ['a', 'b']\n";
    let slow =
        format!("if (getenv(\"SLOW\") && *getenv(\"SLOW\") == 'b') {}", counting_to("5000000"));
    program(&lab, "wrong", &format!("{slow} puts(\"ok - a\\nok - b\");"));
    lab.suite(BUILD, case).grade("wrong").is("timeout");
    lab.suite(BUILD, &format!("{case}results.alone = 'SLOW={{test}} ./p'"));
    lab.grade("wrong").are(&["pass", "timeout"]);
}

#[test]
fn a_race_costs_the_tests_that_passed_whether_or_not_another_failed() {
    let lab = Lab::new();
    let case = "[[case]]\nname = 'u'\nresults = { tap = 'stdout', tests = ['a', 'b'] }";
    for (said, verdict) in [
        ("WARNING: ThreadSanitizer: data race", "memory-error"),
        // That ends a process, so it was the one of the test that failed.
        ("ERROR: AddressSanitizer: heap-buffer-overflow", "pass"),
    ] {
        lab.script("p", &format!("echo 'ok - a'; echo 'not ok - b'; echo '{said}' >&2; exit 1"));
        lab.suite("", case).grade("p").are(&[verdict, "wrong-output"]);
    }
}
