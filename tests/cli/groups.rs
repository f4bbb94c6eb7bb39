//! `[group]`, `needs`, `bonus` and partial credit.

use crate::lab::{Graded, Lab};

/// The program exits with its argument, so `args = ['0']` passes.
fn case(name: &str, code: u8, more: &str) -> String {
    format!("[[case]]\nname = '{name}'\nargs = ['{code}']\nexit = 0\n{more}\n")
}

fn lab_with(settings: &str, cases: &[String]) -> Lab {
    let lab = Lab::new();
    lab.script("class/ada", "exit $1").suite(settings, &cases.concat());
    lab
}

fn column(graded: &Graded, field: &str) -> Vec<f64> {
    graded.cases().iter().map(|case| case[field].as_f64().unwrap()).collect()
}

#[test]
fn a_group_s_points_are_shared_exactly_among_the_cases_that_apply() {
    let cases = [
        "[group]\npoints = 10\n".into(),
        case("a", 0, ""),
        case("b", 0, ""),
        case("c", 1, ""),
        case("m", 0, "memory_check = true"),
    ];
    let lab = lab_with("", &cases);
    let graded = lab.grade("class/ada");
    assert_eq!(
        (column(&graded, "max_score"), column(&graded, "score")),
        (vec![3.34, 3.33, 3.33, 0.0], vec![3.34, 3.33, 0.0, 0.0])
    );
    lab.grade("class/ada --case b").output.says("3.33/3.33");
    lab.suite("", &["[group]\npoints = 0.02\n", &cases[1..4].concat()].concat())
        .grader("list --suite suite")
        .exits(2)
        .says("less than 0.01");
}

#[test]
fn every_format_agrees_on_an_all_or_nothing_group_and_a_bonus() {
    let lab = lab_with(
        "total = 50",
        &[
            "[group]\npoints = 6\nscoring = 'all'\n".into(),
            case("a", 0, ""),
            case("b", 1, "points = 0"),
        ],
    );
    lab.write(
        "suite/h.toml",
        [case("c", 0, "points = 4"), case("d", 0, "bonus = true"), case("e", 2, "bonus = true")]
            .concat(),
    );
    lab.grade("class/ada")
        .output
        .exits(1)
        .says("Score: 25/50")
        .says("costs 30 points")
        .says("all or nothing")
        .says("misses a bonus of 5 points");
    for (format, said) in [
        ("json", "\"score\": 25"),
        ("gradescope", "\"score\": 25"),
        ("tap", "Score: 25/50"),
        ("markdown", "25/50"),
        ("html", "25/50"),
        ("junit", "name=\"score\" value=\"25\""),
    ] {
        lab.grader(&format!("run class/ada --suite suite --report {format}")).exits(1).says(said);
    }
    lab.grader("run class/ada --suite suite --case h").exits(0).says("5/4");
    lab.grader("list --suite suite").says("all or nothing").says("4 points and a bonus of 2");
}

#[test]
fn a_case_waits_for_what_it_needs_and_names_what_to_mend_first() {
    let lab = lab_with(
        "",
        &[
            case("late", 0, "needs = ['middle']"),
            case("middle", 0, "needs = ['g/f*']"),
            case("first", 1, "points = 0"),
            case("skipped", 1, "memory_check = true\nneeds = ['first']"),
            case("free", 0, "").replace("free", "open"),
            case("after-skip", 0, "needs = ['skipped', 'open']"),
        ],
    );
    lab.grade("class/ada")
        .are(&["blocked", "blocked", "wrong-exit", "skipped", "pass", "pass"])
        .exits(1)
        .says("until g/first passes");
    lab.grade("class/ada --case late").are(&["blocked", "blocked", "wrong-exit"]);
    lab.suite("", &[case("a", 0, "setup = 'false'"), case("b", 0, "needs = ['a']")].concat())
        .grade("class/ada")
        .is("grader-error")
        .exits(3);
    lab.suite(
        "",
        &[
            case("a", 0, "needs = ['b']"),
            case("b", 0, "needs = ['c']"),
            case("c", 0, "needs = ['b']"),
        ]
        .concat(),
    );
    lab.grader("list --suite suite").exits(2).says("a circle of g/b, g/c");
}

#[test]
fn a_change_of_scoring_or_needs_reruns_only_what_it_unblocks() {
    let lab = lab_with("", &[]);
    lab.script("class/ada", &format!("echo $1 >> {}; exit $1", lab.absolute("log/runs")))
        .write("log/runs", "");
    let batch = |group: &str, needs: &str| {
        lab.suite(
            "isolation.write = ['../log']",
            &[format!("[group]\n{group}\n"), case("a", 1, ""), case("b", 0, needs)].concat(),
        );
        lab.grader("batch class --suite suite --out out").exits(0);
        (
            lab.json("out/students/ada/result.json")["score"].as_f64().unwrap(),
            lab.read("log/runs").lines().count(),
        )
    };
    assert_eq!(batch("", "needs = ['a']"), (0.0, 1));
    assert_eq!(batch("points = 10", "needs = ['a']"), (0.0, 1));
    assert_eq!(batch("points = 10", ""), (5.0, 2));
    assert_eq!(batch("scoring = 'all'", ""), (0.0, 2));
    assert_eq!(batch("", "bonus = true"), (1.0, 3));
    assert_eq!(batch("", "needs = ['a']"), (0.0, 3));
}

#[test]
fn a_referee_s_credit_earns_part_of_the_points_and_still_blocks() {
    let lab = lab_with("", &["[[case]]\nname = 'a'\nargs = ['0']\nstdin = ''\nreferee.command = ['./judge']\npoints = 10\nruns = 2\nseed = 7\n".into(), case("b", 0, "needs = ['a']")]);
    let judge = |verdict: &str, credit: &str| {
        lab.script(
            "suite/judge",
            &format!(
                r#"read -r line; echo "{{\"verdict\": \"{verdict}\", \"credit\": {credit}}}""#
            ),
        )
        .grade("class/ada")
    };
    judge("goal-missed", "0.$((15 - GRADER_SEED))")
        .are(&["goal-missed", "blocked"])
        .says("Score: 7/11")
        .says("costs 3 points");
    judge("goal-missed", "80").is("grader-error").says("from 0 to 1");
    judge("pass", "0.5").is("grader-error");
}
