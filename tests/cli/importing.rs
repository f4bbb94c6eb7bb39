//! `init --import`, on small made-up sources in each tool's format.

use crate::lab::{Lab, Output};

fn import(lab: &Lab, source: &str) -> Output {
    lab.grader(&format!("init suite --import {source}"))
}

fn grade_script(lab: &Lab, body: &str) -> crate::lab::Graded {
    lab.script("work/main.sh", body).grade("work")
}

fn package(problem: &str, tests: &[(&str, &str, &str)]) -> Lab {
    let lab = Lab::new();
    for (name, input, answer) in tests {
        lab.write(&format!("p/data/{name}.in"), input).write(&format!("p/data/{name}.ans"), answer);
    }
    lab.write("p/problem.yaml", problem);
    lab
}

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

#[test]
fn scored_groups_earn_what_the_judge_would_give() {
    let tests = ["sample/1", "secret/a/1", "secret/a/2", "secret/b/3", "secret/b/4", "secret/b/5"]
        .map(|name| (name, &name[name.len() - 1..], &name[name.len() - 1..]));
    let score = |lab: &Lab, misses: u8| {
        grade_script(lab, &format!("tr {misses} x")).report["score"].as_f64().unwrap()
    };
    let old = package("type: scoring", &tests);
    old.write("p/data/testdata.yaml", "on_reject: continue\ngrader_flags: ignore_sample")
        .write("p/data/secret/a/testdata.yaml", "accept_score: 40\ngrader_flags: min")
        .write("p/data/secret/b/testdata.yaml", "accept_score: 20\non_reject: break");
    import(&old, "p/problem.yaml").exits(0);
    assert_eq!([0, 2, 4, 5].map(|misses| score(&old, misses)), [100.0, 60.0, 60.0, 80.0]);

    let new = package("problem_format_version: 2025-09\ntype: scoring", &tests);
    new.write("p/data/secret/a/test_group.yaml", "max_score: 40").write(
        "p/data/secret/b/test_group.yaml",
        "max_score: 60\nscore_aggregation: sum\nrequire_pass: secret/a",
    );
    import(&new, "p").exits(0);
    assert_eq!([0, 2, 4].map(|misses| score(&new, misses)), [100.0, 0.0, 80.0]);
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
fn a_validator_s_score_is_partial_credit() {
    let lab = package(
        "type: scoring\nvalidation: custom score",
        &[("secret/1", "40", ""), ("secret/2", "10", "")],
    );
    lab.script("p/output_validators/v.sh", "cat > \"$3/score.txt\"; exit 42")
        .write("p/data/testdata.yaml", "on_reject: continue\ngrader_flags: avg\nrange: 0 40");
    import(&lab, "p").exits(0);
    grade_script(&lab, "cat").are(&["pass", "goal-missed"]).says("25/40");
}

#[test]
fn vpl_s_four_kinds_of_output_pass_what_they_pass_there() {
    for (output, right, wrong) in [
        ("\"a b\"", "a b\r\n", "a b\n\n"),
        ("*\"end\"", "The end", "end."),
        ("/^b.$/im", "a\nB1\n", "b\n\n"),
        ("2 0.5", "x=2, y=.50001!", "2.0 0.5"),
        ("* 7", "1 then 7", "7 - done"),
        ("Hello, World", "say: hello\nworld!", "hello worlds"),
        ("one\r\nOUTPUT = two", "Two", "three"),
    ] {
        let lab = Lab::new();
        lab.write(
            "vpl_evaluate.cases",
            format!("Case = A test\r\ninput=1\r\nx = 2\r\nout put = {output}\r\n"),
        );
        import(&lab, "vpl_evaluate.cases").exits(0).says("10 is assumed");
        let says = |text| {
            grade_script(
                &lab,
                &format!("[ \"$(cat)\" = '1\nx = 2' ] && printf '{text}' >&2; exit 9"),
            )
        };
        says(right).is("pass");
        says(wrong).is("wrong-output");
    }
}

#[test]
fn vpl_s_reductions_come_off_the_maximum() {
    let lab = Lab::new();
    let case = |name, more: &str| {
        format!("case = {name}\n{more}\nprogram arguments = '{name} x'\noutput = {name} x\n")
    };
    let cases = [
        case("a", "grade reduction = 70%"),
        case("b", "grade reduction = 4\nfail message = Mind b"),
        case("c", "expected exit code = 3"),
        case("d", "variation = v"),
    ];
    lab.write("v/vpl_evaluate.cases", cases.concat());
    import(&lab, "v").exits(0).says("vpl_evaluate.cases:15: the case \"d\" is left out");
    for (body, score) in [
        ("echo \"$1\"", "10/10"),
        ("echo \"$1\" | tr b y", "6/10"),
        ("echo \"$1\" | tr c y", "6.67/10"),
        ("echo \"$1\" | tr c y; exit 3", "10/10"),
        ("echo \"$1\" | tr ab y", "0/10"),
    ] {
        grade_script(&lab, body).output.says(&format!("Score: {score}"));
    }
}

#[test]
fn classroom_s_tests_keep_their_setups_comparisons_and_points() {
    let lab = Lab::new();
    lab.write("r/.github/classroom/autograding.json", r#"{"tests": [
{"name": "Builds", "setup": "sudo -H pip3 install pytest", "run": "cp main.sh p", "points": null},
{"name": "Exact", "run": "./p", "input": "a", "output": " A\r\nend", "comparison": "exact", "timeout": 0.5, "points": 2},
{"name": "Exact", "setup": "test -f notes", "run": "./p", "input": "b1", "output": "^B\\d\\nend$", "comparison": "regex", "points": 3},
{"name": "Part", "run": "./p", "input": "c", "output": "C", "points": 5},
{"name": "Gradle", "run": "./gradlew test", "points": 1},
{"name": "Ahead", "run": "./p", "output": "(?=a)", "comparison": "regex", "points": 1}]}"#);
    import(&lab, "r")
        .exits(0)
        .says("json:2: `sudo -H pip3 install pytest` is left out")
        .says("json:6: the test \"Gradle\"")
        .says("json:7: the test \"Ahead\"");
    grade_script(&lab, "tr a-z A-Z; printf '\\r\\nend \\n'")
        .are(&["pass", "pass", "wrong-output", "pass"])
        .says("7/10");
    lab.write("work/notes", "").grade("work").is("pass");
    grade_script(&lab, "tr a-z A-Z; exit 1").output.says("Score: 0/10");
}

#[test]
fn a_source_edited_by_hand_reads_as_it_was_meant_or_gets_a_warning() {
    let lab = Lab::new();
    let test = r#"{"name": "Cafe\u0301", "run": "./main.sh", "output": "a.b", "comparison": "regex", "points": "2"}"#;
    import(lab.write("autograding.json", format!("{{\"tests\": [{test}]}}")), "autograding.json")
        .exits(0);
    assert_eq!(grade_script(&lab, "echo a-b").cases()[0]["id"], "cases/café");
    grade_script(&lab, "printf 'a\u{2028}b'").is("wrong-output").says("0/2");

    import(&package("validator_flag: case_sensitive", &[("secret/1", "", "")]), "p")
        .exits(0)
        .says("problem.yaml:1: \"validator_flag\" is no key");
    import(&package("", &[("secret/1", "", "")]), "p")
        .exits(0)
        .says("problem.yaml: the file is empty");
}

#[test]
fn ostep_s_tests_run_their_commands_with_what_comes_before_and_after() {
    let lab = Lab::new();
    let tests = [
        ("./copy tests/1.in", "a\n", "0"),
        ("./copy tests-out/made > tests-out/2.other", "", "0"),
        ("./copy tests/3.in", "stale", "0"),
        ("./copy tests/4.in", "a\nb\n", "0"),
        ("./copy", "", "2"),
        ("./copy tests/6.in", "", "0"),
    ];
    for (number, (run, out, code)) in (1..).zip(tests) {
        for (ending, text) in [("run", run), ("out", out), ("err", ""), ("rc", code)] {
            lab.write(&format!("o/tests/{number}.{ending}"), text);
        }
    }
    for (name, text) in [
        ("1.in", "a\n"),
        ("2.pre", "echo z > tests-out/made"),
        ("2.other", "z\n"),
        ("3.in", "new"),
        ("3.pre", "cat tests/3.in > tests/3.out"),
        ("4.in", "b\na\n"),
        ("4.post", "sort -o tests-out/4.out tests-out/4.out"),
        ("8.run", "./copy"),
    ] {
        lab.write(&format!("o/tests/{name}"), text);
    }
    import(&lab, "o").exits(0).says("tests/6.in is missing").says("stops at the missing 7.run");
    grade_script(&lab, "[ $# = 1 ] || exit 2; cat \"$1\"").are(&["pass"; 5]);
    grade_script(&lab, "echo stale").is("wrong-output");
}

#[test]
fn a_damaged_or_unknown_source_is_named_and_leaves_nothing() {
    for (file, text, said) in [
        ("problem.yaml", "name: a\nlimits: [", "problem.yaml:2: this is not YAML"),
        (
            "problem.yaml",
            "name: a\ntype: multi-pass",
            "problem.yaml:2: `type: multi-pass` cannot be carried over",
        ),
        ("problem.yaml", "validator_flags: fuzzy", "problem.yaml:1: `validator_flags: fuzzy`"),
        ("problem.yaml", "validation: custom", "no output_validators folder"),
        ("problem.yaml", "limits:\n  output: 5000", "makes no usable suite"),
        ("data/secret/2.in", "", "2.in: there is no .ans"),
        ("data/secret/testdata.yaml", "args: [a]", "testdata.yaml:1: `args: a`"),
        ("data/secret/testdata.yaml", "grader_flags: MIN", "did you mean min?"),
        ("data/testdata.yaml", "on_reject: go on", "testdata.yaml:1: `on_reject: go on`"),
        ("vpl_evaluate.cases", "case = a\ncolour = red", "cases:2: \"colour\" is no key"),
        ("vpl_evaluate.cases", "", "no case that can be carried over"),
        (
            "autograding.json",
            "{\"tests\": [\n{\"points\": \"many\"}]}",
            "autograding.json:2: \"many\" is not a number",
        ),
        ("autograding.json", "{\"tests\": [", "this is no autograding.json"),
        (
            "autograding.json",
            r#"{"tests": [{"run": "a", "expected": "b"}]}"#,
            "`expected` is no key",
        ),
        ("tests.zip", "", "unpack an archive first"),
    ] {
        let lab = package("", &[("secret/1", "", "")]);
        lab.write(&format!("p/{file}"), text);
        import(&lab, &if file.starts_with("data") { "p".into() } else { format!("p/{file}") })
            .exits(2)
            .says(said);
        assert!(!lab.path("suite").exists(), "{file}");
    }
}
