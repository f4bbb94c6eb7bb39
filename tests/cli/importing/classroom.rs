//! GitHub Classroom's tests, in both forms.

use super::{grade_script, import, score_of};
use crate::cookbook::with_tools;
use crate::lab::Lab;

fn list(tests: &str) -> Lab {
    let lab = Lab::new();
    lab.write("r/.github/classroom/autograding.json", format!("{{\"tests\": [\n{tests}]}}"));
    lab
}

/// Each step is one line of the file, from the fourth on.
fn workflow(steps: &[String]) -> Lab {
    let lab = Lab::new();
    let steps: String = steps.iter().map(|step| format!("    - {{ {step} }}\n")).collect();
    lab.write("r/.github/workflows/classroom.yml", format!("jobs:\n  grade:\n    steps:\n{steps}"));
    lab
}

fn grader(kind: &str, id: &str, inputs: &str) -> String {
    format!(
        "id: {id}, uses: classroom-resources/autograding-{kind}-grader@v1, with: {{ {inputs} }}"
    )
}

fn io(id: &str, method: &str, expected: &str, points: &str) -> String {
    let inputs = format!(
        "command: sh main.sh, input: ' {id} ', comparison-method: {method}, expected-output: {expected}, max-score: {points}"
    );
    grader("io", id, &inputs)
}

fn reporter(ids: &[&str]) -> String {
    let result = |id: &&str| {
        format!("{}_RESULTS: '${{{{ steps.{id}.outputs.result }}}}'", id.to_uppercase())
    };
    let results = Vec::from_iter(ids.iter().map(result)).join(", ");
    format!(
        "uses: classroom-resources/autograding-grading-reporter@v1, env: {{ {results} }}, with: {{ runners: '{}' }}",
        ids.join(",")
    )
}

#[test]
fn listed_tests_keep_their_setups_comparisons_and_points() {
    let lab = list(
        r#"{"name": "Builds", "setup": "sudo -H pip3 install pytest", "run": "cp main.sh p", "points": null},
{"name": "Exact", "run": "./p", "input": "a", "output": " A\r\nend", "comparison": "exact", "timeout": 0.5, "points": 2},
{"name": "Exact", "setup": "test -f notes", "run": "./p", "input": "b1", "output": "^B\\d\\nend$", "comparison": "regex", "points": 3},
{"name": "Part", "run": "./p", "input": "c", "output": "C", "points": 4},
{"name": "Emoji", "run": "./p", "input": "😀", "output": "^..\\n", "comparison": "regex", "points": 1}"#,
    );
    import(&lab, "r").exits(0).says("json:2: `sudo -H pip3 install pytest` is left out");
    grade_script(&lab, "tr a-z A-Z; printf '\\r\\nend \\n'")
        .are(&["pass", "pass", "wrong-output", "pass", "pass"])
        .says("7/10");
    lab.write("work/notes", "").grade("work").is("pass");
    assert_eq!(score_of(&lab, "tr a-z A-Z; exit 1"), 0.0);
}

#[test]
fn a_test_that_cannot_be_carried_over_holds_its_points() {
    let ahead = r#"{"name": "Ahead", "run": "sh main.sh", "output": "(?=a)", "comparison": "regex", "points": 1}"#;
    let reads = r#"{"name": "Reads", "run": "cat note", "output": "milk", "points": 2}"#;
    let gradle = r#"{"name": "Gradle", "run": "./gradlew test", "points": 3}"#;
    import(&list(&[gradle, reads].join(",\n")), "r")
        .exits(2)
        .says("json:2: \"Gradle\" cannot be run");
    let lab = list(&[ahead, reads, gradle].join(",\n"));
    import(&lab, "r")
        .exits(0)
        .says("json:2: the test \"Ahead\" must be marked by hand")
        .says("json:4");
    lab.script("class/ada/main.sh", "echo milk > note");
    lab.grader("batch class --suite suite --out out");
    let result = lab.json("out/students/ada/result.json");
    assert!(result["score"].is_null(), "{result}");
    assert_eq!(result["max_score"], 6);
    lab.grade("class/ada").are(&["skipped", "pass", "pass", "skipped"]);
}

#[test]
fn only_the_last_exit_code_counts_but_a_missing_tool_is_no_failure() {
    let lab = list(
        r#"{"name": "a", "run": "./main.sh | cat", "output": "hi"}, {"name": "b", "run": "no-such-tool || exit 1"}"#,
    );
    import(&lab, "r").exits(0);
    grade_script(&lab, "echo hi; kill -SEGV $$").are(&["pass", "grader-error"]);
}

#[test]
fn a_workflow_s_tests_compare_and_count_as_its_actions_do() {
    let lab = workflow(&[
        "uses: actions/checkout@v4".into(),
        io("a", "exact", "5.0", "1.9"),
        io("b", "exact", "\"no\\nend\"", "2"),
        io("c", "contains", "no", "4"),
        io("d", "regex", "'^[0-9]$'", "8"),
        grader("command", "e", "setup-command: touch made, command: sh main.sh, max-score: 16"),
        io("unreported", "exact", "x", "32"),
        reporter(&["a", "b", "c", "d", "e"]),
    ]);
    import(&lab, "r").exits(0);
    let answers = |of_b: &str| {
        format!(
            "case $(cat; echo .) in b.) printf '{of_b}';; c.) echo snow;; .) rm made;; *) echo ' 5';; esac"
        )
    };
    grade_script(&lab, &answers("no\\nend\\n")).output.says("Score: 31/31");
    assert_eq!(score_of(&lab, &answers("no\\r\\nend")), 29.0);
    assert_eq!(score_of(&lab, "echo 5.0; false"), 0.0);
}

#[test]
fn a_workflow_s_own_steps_prepare_the_folder_and_must_succeed() {
    let lab = workflow(&[
        "run: pip install pytest".into(),
        "run: '[[ -f main.sh ]]; sh main.sh > $NAME', env: { NAME: made }".into(),
        "run: 'false', continue-on-error: true".into(),
        "uses: education/autograding@v1".into(),
        "run: curl example.org".into(),
    ]);
    lab.write(
        "r/.github/classroom/autograding.json",
        r#"{"tests": [{"run": "cat made", "output": "hi", "points": 3}]}"#,
    );
    import(&lab, "r").exits(0);
    assert_eq!(score_of(&lab, "echo hi"), 3.0);
    assert_eq!(score_of(&lab, "echo hi; false"), 0.0);
}

#[test]
#[ignore = "needs pytest"]
fn the_python_grader_shares_its_points_among_the_tests_that_pytest_finds() {
    let lab =
        workflow(&[grader("python", "a", "max-score: 12, setup-command: 'export N=2; false'")]);
    import(&lab, "r").exits(0);
    let tests = "import os, pytest\nfrom work import n\ndef test_a(): assert n == int(os.environ['N'])\n\
                 def test_b(): pytest.skip()\nclass TestC:\n  def test_a(self): assert n\n";
    lab.write("work/my work_test.py", tests).write("work/test_unseen.py", "def test_d(): assert 0");
    for (work, score) in [("n = 2", 12), ("n = 1", 8), ("n = 0", 4), ("n =", 0)] {
        let command = lab.write("work/work.py", work).grader_command("run work --suite suite");
        assert_eq!(lab.graded(&mut with_tools(command)).report["score"], score, "{work}");
    }

    let bare = "python3 -m venv --without-pip bare && PATH=$PWD/bare/bin:$PATH $GRADER run work --suite suite";
    lab.shell(bare).exits(3).says("has no pytest");
}

#[test]
fn a_step_that_cannot_be_the_same_is_refused_with_its_line() {
    let in_tmp = grader("command", "a", "command: ls /tmp/a");
    for (step, said) in [
        (io("b", "included", "x", "1"), "yml:5: `comparison-method: included` is an error"),
        (io("b", "exact", "''", "1"), "yml:5: without `expected-output`"),
        (io("b", "exact", "'${{ secrets.A }}'", "1"), "yml:5: only GitHub can work out"),
        (io("b", "exact", "x", "many"), "yml:5: `max-score: many`"),
        (io("b", "exact", "x", "1") + ", if: github.ref == 'a'", "yml:5: only GitHub"),
        ("uses: some/action@v1".into(), "yml:5: what \"some/action@v1\" does"),
        ("run: npm ci".into(), "`npm ci` needs the network"),
        (reporter(&["gone"]), "has no GONE_RESULTS"),
        (in_tmp.clone(), "yml:5: an earlier test uses /tmp/a too"),
    ] {
        import(&workflow(&[in_tmp.clone(), step, io("z", "exact", "x", "1")]), "r")
            .exits(2)
            .says(said);
    }
}
