//! `limits.instructions`, and what a program's own sanitizer finds.

use crate::lab::Lab;

const BUILD: &str = "binary = \"p\"\nreference = \"../right\"\nbuild.command = \"cc -o p p.c\"";

fn program(lab: &Lab, folder: &str, body: &str) {
    let head = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n";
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
    lab.grade("right").is("grader-error").says("not under valgrind");
    // Each run does more than the last.
    let tally = lab.write("shared/tally", "").absolute("shared/tally");
    let longer = format!(
        "FILE *f = fopen({tally:?}, \"a\"); fputc(0, f); long runs = ftell(f); {}",
        counting_to("runs * 10000")
    );
    program(&lab, "right", &longer);
    lab.suite(&format!("{BUILD}\nisolation.write = [\"../shared\"]"), case);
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
    ] {
        lab.script("p", &format!("printf '{said}' >&2; exit {code}"));
        lab.suite("", &format!("[[case]]\nname = \"a\"\n{case}"))
            .grade("p")
            .is(verdict)
            .says(sentence);
    }
}
