//! How a problem package's tests are run and judged.

use super::{grade_script, import, package};

#[test]
fn a_pass_or_fail_problem_is_all_or_nothing_and_its_submissions_prove_it() {
    let tests = [
        ("sample/1", "2\n", "Is 2.0\n"),
        ("secret/1", "3\n", "Is 3.0\n"),
        ("secret/more/1", "4\n", "Is 4.0\n"),
    ];
    let lab = package(
        "\u{feff}validator_flags: float_tolerance 1e-3\r\nlimits:\r\n  time_limit: 0.3\r\n",
        &tests,
    );
    lab.script("p/submissions/accepted/a.sh", "read -r n; printf 'IS\\n%s.0001' $n")
        .script("p/submissions/wrong_answer/b.sh", "read -r n; echo Is $((n == 3 ? 0 : n))")
        .script("p/submissions/time_limit_exceeded/c.sh", "while :; do :; done")
        .script("p/submissions/run_time_error/d.sh", "read -r n; echo Is $n; exit 1")
        .write("p/submissions/accepted/e.hs", "");
    import(&lab, "p").exits(0).says("e.hs: this is left out").never_says("YOUR_SOLUTION");
    lab.grader("check --suite suite")
        .exits(0)
        .says("(timeout)")
        .says("(wrong-exit)")
        .never_says("used by no case");
    lab.grade("p/submissions/wrong_answer/b.sh")
        .output
        .exits(1)
        .says("Score: 0/100")
        .says("This case is hidden");
}

const VALIDATOR: &str = r#"#include <stdio.h>
int main(int count, char **words) {
    int secret, guess;
    char path[4096];
    snprintf(path, sizeof path, "%sjudgemessage.txt", words[3]);
    if (fscanf(fopen(words[1], "r"), "%d", &secret) != 1) return 1;
    for (int tries = 0; tries < 3 && scanf("%d", &guess) == 1 && guess > 0; tries++) {
        puts(guess == secret ? "yes" : "no");
        fflush(stdout);
        if (guess == secret) return 42;
    }
    fprintf(fopen(path, "w"), "not found with %s", count > 4 ? words[4] : "");
    return 43;
}"#;

#[test]
fn the_package_s_own_validator_is_built_and_obeyed() {
    let lab = package("validation: custom\nvalidator_flags: care", &[("secret/1", "2\n", "")]);
    lab.write("p/output_validators/v/v.c", VALIDATOR);
    import(&lab, "p").exits(0);
    lab.write("suite/secret.toml", lab.read("suite/secret.toml").replace("hidden = true", ""));
    grade_script(&lab, "echo 1; cat").is("pass");
    grade_script(&lab, "echo 1").is("wrong-output").says("not found with care");
    grade_script(&lab, "cat; exit 1").is("wrong-exit");
    lab.write("suite/validator/v.c", "int main(void) { return 0; }").grade("work").is("wrong-exit");
    grade_script(&lab, "cat").is("grader-error").says("should exit with 42 or 43");
    lab.write("suite/validator/v.c", "int main(void) { oops }")
        .grade("work")
        .is("grader-error")
        .says("does not build");
}

#[test]
fn an_interactive_validator_s_rejection_comes_before_what_follows_it() {
    let lab = package(
        "validation: custom interactive\nlimits: { time_limit: 0.3 }",
        &[("secret/1", "2\n", "")],
    );
    lab.write("p/output_validators/v/v.c", VALIDATOR);
    import(&lab, "p").exits(0);
    let counts_up = "for n in 1 2 3; do echo $n; read -r said; [ $said = no ] || break; done";
    for (body, verdict) in [
        (counts_up, "pass"),
        (&format!("{counts_up}; exit 3"), "wrong-exit"),
        (&format!("{counts_up}; while :; do :; done"), "timeout"),
        ("read -r n; echo $n", "timeout"),
        ("echo 0; while :; do :; done", "wrong-output"),
        ("echo 1", "wrong-output"),
        ("kill -SEGV $$", "crash"),
    ] {
        grade_script(&lab, body).is(verdict);
    }
}

#[test]
fn a_program_reads_to_the_end_once_an_interactive_validator_closes_its_output() {
    let lab = package("validation: custom interactive", &[("secret/1", "1\n2\n", "")]);
    lab.script(
        "p/output_validators/v.sh",
        "cat \"$1\"; exec >&-; read -r n; exit $((n == 2 ? 42 : 43))",
    );
    import(&lab, "p").exits(0);
    grade_script(&lab, "wc -l").is("pass");
}

#[test]
fn a_slow_interactive_validator_is_not_made_to_read_a_flood() {
    let lab = package("validation: custom interactive", &[("secret/1", "", "")]);
    lab.script("p/output_validators/v.sh", "head -n 5000 > /dev/null; exit 1");
    import(&lab, "p").exits(0);
    grade_script(&lab, "yes").is("output-limit");
}

#[test]
fn every_accepted_solution_is_checked_and_the_slowest_gives_the_time_limit() {
    let lab = package(
        "limits: { time_multiplier: 1, time_resolution: 30 }",
        &[("secret/1", "", "1.5\n")],
    );
    std::fs::remove_file(lab.path("p/.timelimit")).unwrap();
    import(&lab, "p").exits(2).says("add `time_limit: SECONDS` under `limits`");
    lab.script("p/submissions/accepted/a.sh", "echo 1.5")
        .script("p/submissions/accepted/b.sh", "echo 1.500");
    import(&lab, "p").exits(0).says("it is 30 s by the judge's rule");
    assert!(lab.read("suite/suite.toml").contains("time = \"30s\""));
    lab.grader("check --suite suite").exits(1).says("accepted/b-sh is listed as right");
}

#[test]
fn a_slow_solution_is_proved_by_a_timeout_after_a_wrong_answer() {
    let tests = [("secret/1", "1\n", "1\n"), ("secret/2", "2\n", "2\n")];
    let lab = package("limits: { time_limit: 0.3 }", &tests);
    lab.script("p/submissions/accepted/a.sh", "cat").script(
        "p/submissions/time_limit_exceeded/b.sh",
        "read -r n; while [ $n = 2 ]; do :; done",
    );
    import(&lab, "p").exits(0);
    lab.grader("check --suite suite").exits(0).says("secret/2 (timeout)");
}

#[test]
fn a_test_keeps_its_own_arguments_files_and_flags_and_programs_get_the_constants() {
    let tests =
        [("secret/1", "", "no 1.0"), ("secret/2", "", "b x=1.0"), ("secret/3", "", "no 1.0")];
    let lab = package(
        "problem_format_version: 2025-09\nconstants: { one: { value: '1.', tex: x } }",
        &tests,
    );
    lab.write(
        "p/data/secret/test_group.yaml",
        "args: [no]\noutput_validator_args: [float_tolerance, 1e-3]",
    )
    .write("p/data/secret/2.yaml", "args: [b]")
    .write("p/data/secret/2.files/more.in", "x=1.0")
    .script("p/submissions/accepted/a.sh", "echo $1; cat more.in 2>/dev/null || echo {{one}}");
    import(&lab, "p").exits(0);
    lab.grader("check --suite suite").exits(0);
    grade_script(&lab, "echo $1; [ $1 = b ] && echo x=1.00 || echo 1").are(&[
        "pass",
        "wrong-output",
        "blocked",
    ]);
}

#[test]
fn an_argument_is_never_respelt_and_a_sample_with_a_stand_in_is_hidden() {
    let problem = "problem_format_version: 2025-09\nlimits: {time_limit: 1}\n";
    let lab = package(problem, &[("sample/1", "1\n", "1\n"), ("secret/1", "2\n", "2\n")]);
    lab.write("p/data/sample/1.in.download", "");
    import(lab.write("p/data/secret/1.yaml", "args: [7, 0x10]"), "p")
        .exits(2)
        .says("as 16; put it in quotes");
    import(lab.write("p/data/secret/1.yaml", "args: [7, '0x10']"), "p").exits(0);
    assert!(lab.read("suite/secret.toml").contains(r#"["7", "0x10"]"#));
    assert!(lab.read("suite/sample.toml").contains("hidden = true"));
}
