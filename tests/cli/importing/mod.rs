//! `init --import`, on small made-up sources in each tool's format.

mod classroom;
mod packages;
mod scoring;
mod vpl;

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
    lab.write("p/problem.yaml", problem).write("p/.timelimit", "2");
    lab
}

fn score_of(lab: &Lab, body: &str) -> f64 {
    grade_script(lab, body).report["score"].as_f64().unwrap()
}

#[test]
fn a_source_edited_by_hand_reads_as_it_was_meant_or_gets_a_warning() {
    let lab = Lab::new();
    let test = r#"{"name": "Cafe\u0301", "run": "./main.sh", "output": "a.b", "comparison": "regex", "points": "2"}"#;
    import(lab.write("autograding.json", format!("{{\"tests\": [{test}]}}")), "autograding.json")
        .exits(0);
    assert_eq!(grade_script(&lab, "echo a-b").cases()[0]["id"], "cases/café");
    grade_script(&lab, "printf 'a\u{2028}b'").is("wrong-output").says("0/2");

    import(&package("difficulty: 3", &[("secret/1", "", "")]), "p")
        .exits(0)
        .says("problem.yaml:1: \"difficulty\" is no key");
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
        ("./copy tests-out/unsorted", "a\nb\n", "0"),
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
        ("3.post", "printf 'b\\na\\n' > tests-out/unsorted"),
        ("4.post", "sort -o tests-out/4.out tests-out/4.out"),
        ("8.run", "./copy"),
    ] {
        lab.write(&format!("o/tests/{name}"), text);
    }
    import(&lab, "o")
        .exits(0)
        .says("must be marked by hand, since tests/6.in is missing")
        .says("stops at the missing 7.run");
    grade_script(&lab, "[ $# = 1 ] || exit 2; cat \"$1\"")
        .are(&["pass", "pass", "pass", "pass", "pass", "skipped", "pass"]);
    assert_eq!(grade_script(&lab, "echo stale").report["score"], 0);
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
        ("problem.yaml", "validator_flags: fuzzy", "problem.yaml:1: \"fuzzy\" is no flag"),
        ("problem.yaml", "validation: custom", "no output_validators folder"),
        ("problem.yaml", "limits:\n  output: 5000", "makes no usable suite"),
        ("data/secret/2.in", "", "2.in: there is no .ans"),
        ("data/secret/testdata.yaml", "weight: [a]", "testdata.yaml:1: `weight: a`"),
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
        ("problem.yaml", "validator_flag: case_sensitive", "did you mean validator_flags?"),
        ("problem.yaml", "limits:\n  code: 1", "problem.yaml:2: `code: 1` cannot be carried over"),
        ("problem.yaml", "limits:\n  timelimit: 1", "did you mean time_limit?"),
        ("problem.yaml", "languages: [haskell]", "`languages: haskell` cannot"),
        ("problem.yaml", "problem_format_version: 2031-01", "2031-01` cannot"),
        ("domjudge-problem.ini", "special_compare = float", "ini:1: `special_compare = float`"),
        ("data/secret/test_group.yaml", "max_score: 5", "a legacy package's judge ignores"),
        ("data/testdata.yaml", "grader_flags: always_accept", "`grader_flags: always_accept`"),
        ("classroom.yml", "jobs: [a]", "classroom.yml:1: this is not YAML of the right form"),
        ("classroom.yml", "jobs: {}", "no step uses one of Classroom's graders"),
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

#[test]
fn a_broken_link_and_a_folder_of_assignments_are_named_for_what_they_are() {
    let lab = package("", &[("secret/1", "", "")]);
    std::os::unix::fs::symlink("../gone.in", lab.path("p/data/secret/2.in")).unwrap();
    import(&lab, "p").exits(2).says("2.in: this link leads to ../gone.in, which does not exist");
    for (file, said) in [
        ("vpl_evaluate.cases", "one activity at a time"),
        ("problem.yaml", "one package at a time"),
        (".github/workflows/classroom.yml", "one assignment at a time"),
    ] {
        let lab = Lab::new();
        import(lab.write(&format!("course/week1/{file}"), ""), "course")
            .exits(2)
            .says(said)
            .never_says(".run");
    }
}
