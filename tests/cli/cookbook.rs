//! The suites under `examples`, real test runners, and the schema, with the tools that `.ci/install` brings.

use std::process::Command;

use crate::lab::{Graded, Lab, Output, REPOSITORY};

pub fn with_tools(mut command: Command) -> Command {
    let path = format!("{REPOSITORY}/target/tools/python/bin:{}", std::env::var("PATH").unwrap());
    command.env("PATH", path);
    command
}

fn grader(lab: &Lab, line: &str) -> Output {
    Output::of(&mut with_tools(lab.grader_command(line)))
}

fn grade(lab: &Lab, target: &str) -> Graded {
    lab.graded(&mut with_tools(lab.grader_command(&format!("run {target} --suite suite --all"))))
}

fn proves_itself(name: &str, said: &str) {
    let (lab, suite) = (Lab::new(), format!("--suite {REPOSITORY:?}/examples/{name}"));
    grader(&lab, &format!("check {suite}")).exits(0).says(said).never_says("used by no case");
    let page = std::fs::read_to_string(format!("{REPOSITORY}/docs/cookbook.md")).unwrap();
    assert!(page.contains(&format!("(../examples/{name})")));
}

#[test]
#[ignore = "needs the runners"]
fn each_recipe_for_a_test_runner_proves_itself() {
    for name in ["pytest", "junit", "googletest", "rust", "node"] {
        proves_itself(name, "`alone` selects each");
    }
}

#[test]
#[ignore = "needs python3, sqlite3 and ruff"]
fn each_other_recipe_proves_itself() {
    for name in ["sql", "notebook", "source-rules", "own-tests"] {
        proves_itself(name, "The reference passes");
    }
}

#[test]
#[cfg(all(not(portable), target_arch = "x86_64"))]
#[ignore = "needs valgrind, ThreadSanitizer and 32-bit programs"]
fn each_recipe_for_linux_proves_itself() {
    proves_itself("server", "clients/two-clients");
    proves_itself("threads", "(memory-error)");
    proves_itself("assembly", "letters/other-characters");
    proves_itself("efficiency", "instructions. The limit of 400,000,000");
}

/// Blesses the case on `right`, checks the suite, and grades `wrong`. Each is one file of this name.
fn blessed_and_graded(
    settings: &str,
    case: &str,
    (name, right, wrong): (&str, &str, &str),
) -> (String, Graded) {
    let lab = Lab::new();
    lab.suite(
        &format!("reference = \"../right\"\n{settings}"),
        &format!("[[case]]\nname = \"u\"\n{case}\n"),
    );
    lab.write(&format!("right/{name}"), right).write(&format!("wrong/{name}"), wrong);
    grader(&lab, "bless --suite suite").exits(0);
    grader(&lab, "check --suite suite").exits(0);
    (lab.read("suite/g.toml"), grade(&lab, "wrong"))
}

const RIGHT_PYTHON: &str = "def f(n): return n\n";
const LOOPING_PYTHON: &str = "def f(n):\n    while n == 2: pass\n    return n\n";
const UNITTEST: &str = r#"files."tests/test_a.py" = """
import unittest, lab
class A(unittest.TestCase):
    def test_one(self): assert lab.f(1) == 1
    def test_two(self):
        "A docstring."
        assert lab.f(2) == 2
class B(unittest.TestCase):
    def test_one(self): assert lab.f(3) == 3
    @unittest.skip("no")
    def test_off(self): pass
"""
limits.time = "3s"
"#;

#[test]
#[ignore = "needs pytest"]
fn pytest_s_tests_are_listed_as_it_selects_them_and_a_hang_has_its_line() {
    let run = "run = \"python3 -m pytest tests --junitxml=r.xml\"\nresults.junit = \"r.xml\"";
    let alone = "results.alone = \"python3 -m pytest {test} --junitxml=r.xml\"";
    let files = ("lab.py", RIGHT_PYTHON, LOOPING_PYTHON);
    let (listed, graded) = blessed_and_graded("", &format!("{UNITTEST}{run}\n{alone}"), files);
    assert!(
        listed.contains("\"tests/test_a.py::B::test_one\"") && !listed.contains("::test_off"),
        "{listed}"
    );
    graded.are(&["pass", "timeout", "pass"]).says("at lab.py:2");

    let (listed, graded) = blessed_and_graded("", &format!("{UNITTEST}{run}"), files);
    assert!(listed.contains(r#"["A.test_one", "test_two", "B.test_one"]"#), "{listed}");
    graded.are(&["pass", "blocked", "blocked"]).says("Mend first: what stops g/u, at lab.py:2");

    let only_one = format!("{UNITTEST}{run}\nresults.tests = ['A.test_one']");
    blessed_and_graded("", &only_one, files).1.is("pass");
}

#[test]
#[ignore = "needs pytest"]
fn a_function_and_a_method_of_one_name_are_two_tests() {
    let case = r#"files."test.py" = """
import lab
def test_one(): assert lab.f(1) == 1
class TestB:
    def test_one(self): assert lab.f(3) == 3
"""
run = "python3 -m pytest test.py --junitxml=r.xml"
results.junit = "r.xml"
"#;
    for selector in ["test.py::{test}", "{test}"] {
        let case = format!("{case}results.alone = 'python3 -m pytest {selector} --junitxml=r.xml'");
        let files = ("lab.py", RIGHT_PYTHON, "def f(n): return n % 3\n");
        blessed_and_graded("", &case, files).1.are(&["pass", "wrong-output"]);
    }
}

#[test]
#[ignore = "needs python3 and xmlrunner"]
fn unittest_is_read_by_its_text_or_by_its_report() {
    let files = ("lab.py", RIGHT_PYTHON, "def f(n): return n % 3\n");
    let by_text = "run = \"python3 -m unittest -vb tests.test_a\"\nresults.passes = \"{test}) ... ok\"\n\
                   results.alone = \"python3 -m unittest -vb {test}\"";
    let by_report =
        "run = \"python3 -m xmlrunner tests.test_a -o out\"\nresults.junit = \"out/*.xml\"";
    for case in [by_text, by_report] {
        blessed_and_graded("", &format!("{UNITTEST}{case}"), files).1.are(&[
            "pass",
            "pass",
            "wrong-output",
        ]);
    }
}

#[test]
#[cfg(not(portable))]
#[ignore = "needs Criterion"]
fn criterion_s_tests_are_known_whatever_it_adds_to_their_lines() {
    let settings = "binary = \"t\"\nisolation.network = \"loopback\"\nbuild.command = \"cc -o t lab.c t.c -lcriterion\"\n\
                    build.files.\"t.c\" = \"\"\"\n#include <criterion/criterion.h>\nint f(int);\n\
                    Test(a, one, .description = \"in words\") { cr_assert(f(1) == 1); }\n\
                    Test(b, one) { cr_assert(f(2) == 2); }\n\"\"\"";
    let files = (
        "lab.c",
        "int f(int n) { return n; }",
        "int f(int n) { return n == 1 ? *(volatile int *)0 : n; }",
    );
    for case in [
        "args = [\"--tap=-\"]\nresults.tap = \"stdout\"",
        "args = [\"--xml=r.xml\"]\nresults.junit = \"r.xml\"",
    ] {
        let (_, graded) = blessed_and_graded(settings, case, files);
        let verdict_of = |test: &str| {
            let is_it = |case: &&serde_json::Value| case["id"].as_str().unwrap().contains(test);
            graded.cases().iter().find(is_it).unwrap()["verdict"].clone()
        };
        assert_eq!([verdict_of("::a"), verdict_of("::b")], ["wrong-output", "pass"]);
    }
}

#[test]
#[ignore = "needs node"]
fn a_block_of_node_s_is_no_test_and_namesakes_in_two_are_two() {
    let tests = "files.\"t.js\" = \"\"\"\nconst { describe, it } = require('node:test'), lab = require('./lab.js');\n\
                 describe('push', () => it('empty', () => lab.push()));\ndescribe('pop', () => it('empty', () => lab.pop()));\n\"\"\"\n\
                 limits.time = \"10s\"\n";
    let files = ("lab.js", "exports.push = exports.pop = () => {};", "exports.push = () => {};");
    for case in [
        "run = \"node --test --test-reporter=tap t.js\"\nresults.tap = \"stdout\"",
        "run = \"node --test --test-reporter=junit t.js > r.xml\"\nresults.junit = \"r.xml\"",
    ] {
        let (listed, graded) = blessed_and_graded("", &format!("{tests}{case}"), files);
        assert!(listed.contains(r#"["push > empty", "pop > empty"]"#), "{listed}");
        graded.are(&["pass", "wrong-output"]).says("lab.pop is not a function");
    }
}

#[test]
#[ignore = "needs python3"]
fn a_notebook_s_cells_fail_one_at_a_time() {
    let lab = Lab::new();
    let calls = "[[case]]\nname = \"a\"\ncall = \"a\"\nreturns = \"1\"\n[[case]]\nname = \"b\"\ncall = \"b\"\nreturns = \"1\"\n";
    let cell = |source: &str| serde_json::json!({ "cell_type": "code", "source": source });
    let sources = [
        "\nb = (1",
        "!ls\nnames = !ls\n%time !ls\n%time base = 0 + \\\n 2\ndisplay(base)",
        " %%time\n%pwd\ntime = len('''\nn = %d''')\na = (3\n    %base) * (8\n %time )",
        "%%writefile other.py\na = 5",
    ];
    let notebook = serde_json::json!({ "nbformat": 4, "cells": sources.map(cell) });
    lab.suite("binary = \"lab.ipynb\"", calls).write("work/Untitled.ipynb", notebook.to_string());
    for target in ["work", "work/Untitled.ipynb"] {
        lab.grade(target)
            .are(&["pass", "wrong-output"])
            .says("fails with SyntaxError")
            .says("graded as lab.ipynb");
    }
}

#[test]
#[ignore = "needs check-jsonschema"]
fn every_suite_passes_a_real_validator_and_a_misspelt_one_does_not() {
    let lab = Lab::new();
    lab.grader("init new --from c").exits(0);
    assert!(lab.read("new/lab.toml").starts_with("#:schema ./cases.schema.json\n"));
    assert_eq!(lab.grader("schema suite").stdout, lab.read("new/suite.schema.json"));
    let validate = |schema: &str, files: &[String]| {
        let mut command = with_tools(lab.command("sh"));
        command.args([
            "-c",
            "check-jsonschema --schemafile \"$@\"",
            "sh",
            &format!("new/{schema}.schema.json"),
        ]);
        Output::of(command.args(files))
    };
    let folders =
        ["cases", "examples", "src/author/template"].map(|it| format!("{REPOSITORY}/{it}"));
    let all = folders
        .iter()
        .flat_map(walkdir::WalkDir::new)
        .map(|it| it.unwrap().path().display().to_string());
    let (mut suites, mut cases): (Vec<_>, Vec<_>) = all
        .filter(|it| it.ends_with(".toml") && !it.ends_with("Cargo.toml"))
        .partition(|it| it.ends_with("suite.toml"));
    // The manual's examples have the keys that no suite here needs.
    for page in std::fs::read_dir(format!("{REPOSITORY}/docs")).unwrap().flatten() {
        let text = std::fs::read_to_string(page.path()).unwrap_or_default();
        for block in text.split("```toml ").skip(1) {
            let (label, text) = block.split("```").next().unwrap().split_once('\n').unwrap();
            let name = format!("block{}.toml", suites.len() + cases.len());
            lab.write(&name, text);
            if label.contains("suite") { &mut suites } else { &mut cases }.push(name);
        }
    }
    assert!(suites.len() > 20);
    validate("suite", &suites).exits(0);
    validate("cases", &cases).exits(0);
    for wrong in
        ["timeout = 1", "stdout.contain = \"a\"", "points = \"2\"", "compare.ignore = [\"spaces\"]"]
    {
        lab.write("wrong.toml", format!("[[case]]\nname = \"a\"\n{wrong}"));
        validate("cases", &["wrong.toml".into()]).exits(1);
    }
}
