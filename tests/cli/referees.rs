//! Referees that are commands.

use crate::lab::{Graded, Lab};

fn refereed(lab: &Lab, referee: &str, keys: &str) -> Graded {
    lab.script("suite/referee", referee)
        .puppet(&format!("referee.command = [\"./referee\", \"easy\"]\n{keys}"))
}

#[test]
fn a_referee_hears_new_output_and_the_exit_and_its_answers_are_obeyed() {
    let lab = Lab::new();
    let referee = r#"for answer in '{"send": "hi", "later": 1}' '{"eof": true}' '{"verdict": "goal-missed", "message": "Too slow."}'; do
        read -r line; printf '%s\n' "$line" >> heard-$1; echo "$answer"; done"#;
    refereed(&lab, referee, r#"args = ["say:? ", "read", "echo", "drain", "exit:4"]"#)
        .is("goal-missed")
        .says("Too slow.")
        .says("? ‹hi›");
    let heard: Vec<serde_json::Value> = lab
        .read("suite/heard-easy")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let expected = serde_json::json!([
        {"state": "waiting", "output": "? "}, {"state": "waiting", "output": "hi\n"}, {"state": "exited", "output": "", "exit": 4},
    ]);
    assert_eq!(&heard, expected.as_array().unwrap());
}

#[test]
fn with_stdin_a_referee_is_a_checker_that_can_see_the_working_folder() {
    let lab = Lab::new();
    let checker = r#"read -r line; grep -q 42 "$GRADER_WORK_DIR/out" && v=pass || v=rule-broken; printf '{"verdict": "%s"}' $v"#;
    refereed(&lab, checker, "args = [\"read\", \"save:out\"]\nstdin = \"42\"").is("pass");
    refereed(&lab, checker, "args = [\"read\", \"save:out\"]\nstdin = \"41\"").is("rule-broken");
}

#[test]
fn each_run_has_its_own_seed_and_the_same_one_next_time() {
    let lab = Lab::new();
    refereed(
        &lab,
        r#"echo $GRADER_SEED >> seeds; read -r line; echo '{"verdict": "pass"}'"#,
        "runs = 3",
    )
    .is("pass");
    lab.grade("bin/puppet");
    let seeds = lab.read("suite/seeds");
    let seeds: Vec<&str> = seeds.lines().collect();
    assert!(seeds[..3] == seeds[3..] && seeds[0] != seeds[1] && seeds[1] != seeds[2], "{seeds:?}");
}

#[test]
fn a_referee_that_dies_stalls_or_talks_nonsense_is_a_grader_error() {
    let lab = Lab::new();
    for (referee, words) in [
        ("echo broken >&2; exit 7", "exited with 7, saying \"broken\""),
        ("exec sleep 15", "stalled"),
        ("echo hello", "said `hello`"),
        (r#"echo '{"verdict": "timeout"}'"#, "not a JSON object with one of"),
        (r#"echo '{"send": "x"}'"#, "a program that had exited"),
    ] {
        refereed(&lab, referee, "limits.wall = \"1s\"")
            .is("grader-error")
            .exits(3)
            .says(words)
            .says("not final");
    }
    assert_eq!(lab.processes(), [] as [u32; 0]);
}

#[test]
fn crashes_are_decided_without_the_referee() {
    refereed(&Lab::new(), r#"echo '{"verdict": "pass"}'"#, "args = [\"crash\"]").is("crash");
}
