//! What the built-in suites give for right programs, slips, broken rules and nonsense.

use crate::lab::{Graded, Lab};

fn grade(suite: &str, habits: &str) -> Graded {
    let lab = Lab::new();
    lab.install(&format!("faulty_{suite}"), habits)
        .graded(&mut lab.grader_command(&format!("run {habits} --suite {suite}")))
}

/// No slip of wording or layout may cost more, and no one missed check of the input.
const DEAREST_SLIP: f64 = 6.0;
const CHEAPEST_FOUL: f64 = 30.0;

#[test]
fn right_programs_get_full_marks_however_they_are_written() {
    for habits in ["plain", "other-moves", "byte-at-a-time", "buffered", "free-readings"] {
        let graded = grade("matchstick", habits);
        assert_eq!(graded.percent(), 100.0, "{habits}: {}", graded.output.text());
    }
    assert_eq!(grade("card_game", "plain").percent(), 100.0);
}

#[test]
fn a_slip_of_wording_or_layout_costs_little() {
    let matchstick = [
        "spaced-prompt",
        "other-prompt",
        "match-prompt",
        "no-blank-line",
        "missing-bang",
        "no-last-newline",
        "nul",
        "trailing-space",
        "frome",
        "shouted-errors",
        "errors-on-stderr",
    ];
    let slips = matchstick
        .map(|slip| ("matchstick", slip))
        .into_iter()
        .chain(["no-newline", "label", "nul"].map(|slip| ("card_game", slip)));
    for (suite, slip) in slips {
        let graded = grade(suite, slip);
        assert!(
            (100.0 - DEAREST_SLIP..100.0).contains(&graded.percent()),
            "{slip}: {}",
            graded.output.text()
        );
        graded.output.never_says("rule-broken");
    }
}

#[test]
fn a_weak_ai_or_a_crash_at_end_of_input_costs_only_its_own_group() {
    for (habit, percent, verdict) in [
        ("random-ai", 92.0, "goal-missed"),
        ("ignores-max", 97.0, "goal-missed"),
        ("crash-at-eof", 97.0, "crash"),
    ] {
        let graded = grade("matchstick", habit);
        assert_eq!(graded.percent(), percent, "{}", graded.output.text());
        graded.output.says(verdict).never_says("rule-broken");
    }
}

#[test]
fn each_broken_rule_is_named_and_a_foul_costs_more_than_a_missed_check() {
    for (fault, words) in [
        ("ai-over-max", "but the limit is"),
        ("ai-takes-zero", "a move takes at least one match"),
        ("ai-empty-line", "that line was empty"),
        ("ai-no-such-line", "but the lines are 1 to"),
        ("ai-passes", "The AI did not move"),
        ("wrong-board", "should be left"),
        ("from-the-left", "from the right"),
        ("no-echo", "does not announce the move"),
        ("ends-early", "goes on until the last match is taken"),
        ("never-ends", "the game did not end"),
        ("wrong-winner", "the last message says the opposite"),
        ("wrong-winner+always-exits-one", "the last message says the opposite"),
        ("ai-moves-on-error", "a move takes at least one match"),
        ("always-exits-one", "the exit code must be 2, not 1"),
        ("accepts-over-max", "moved on after a move of 6 matches when the limit is 5"),
        ("accepts-too-many", "from a line that has"),
        ("accepts-zero", "moved on after \"0\" as a number of matches"),
        ("accepts-line-zero", "next question after line 0"),
        ("asks-matches-again", "must ask for the line again"),
    ] {
        let graded = grade("matchstick", fault);
        let fair_cost = match fault {
            _ if fault.starts_with("accepts-") => 0.01..=DEAREST_SLIP,
            "wrong-winner" | "always-exits-one" | "asks-matches-again" => DEAREST_SLIP..=100.0,
            _ => CHEAPEST_FOUL..=100.0,
        };
        assert!(
            fair_cost.contains(&(100.0 - graded.percent())),
            "{fault}: {}",
            graded.output.text()
        );
        graded.output.says("rule-broken").says(words);
    }
}

#[test]
fn a_foul_at_an_edge_or_after_bad_input_ranks_below_every_slip_at_once() {
    let slips = "random-ai+crash-at-eof+spaced-prompt+match-prompt+no-blank-line+missing-bang+\
                 no-last-newline+nul+trailing-space+frome+shouted-errors";
    let sloppy = grade("matchstick", slips).percent();
    assert!(sloppy < 85.0, "{sloppy}");
    for foul in
        ["at-max-one", "on-one-line", "on-one-line-at-max-one", "on-last-matches", "after-an-error"]
    {
        let graded = grade("matchstick", &format!("foul-{foul}+other-moves"));
        assert!(graded.percent() <= 100.0 - CHEAPEST_FOUL, "{foul}: {}", graded.output.text());
        assert!(graded.percent() < sloppy);
    }
}

#[test]
fn a_crash_on_bad_input_is_no_foul() {
    let graded = grade("matchstick", "crash-on-error");
    let fair_play = graded.cases().iter().find(|case| case["id"] == "games/fair-play").cloned();
    assert_eq!(fair_play.unwrap()["verdict"], "pass", "{}", graded.output.says("crash").text());
}

#[test]
fn slips_hide_no_broken_rule() {
    let graded =
        grade("matchstick", "ai-over-max+nul+frome+spaced-prompt+no-blank-line+trailing-space");
    graded.output.says("but the limit is").says("By hand: ");
}

#[test]
fn each_card_game_fault_fails_a_case_about_the_rules() {
    for fault in [
        "checks-wrong-deck",
        "plays-on",
        "misses-an-exact-end",
        "small-array",
        "crash-on-last-card",
        "crash-without-table",
        "equal-lands",
    ] {
        let graded = grade("card_game", fault);
        let fails_a_rule = |case: &serde_json::Value| {
            case["id"].as_str().unwrap().starts_with("rules/") && case["verdict"] != "pass"
        };
        assert!(graded.cases().iter().any(fails_a_rule), "{fault}");
    }
}

#[test]
fn a_program_that_ignores_the_assignment_earns_at_most_a_tenth() {
    let lab = Lab::new();
    let constants = (0..10).map(|answer| format!("echo {answer}"));
    for body in ["", "exit 84", "echo error >&2; exit 1", "echo usage; exit 2", "exec cat"]
        .map(String::from)
        .into_iter()
        .chain(constants)
    {
        for suite in ["matchstick", "card_game"] {
            let graded = lab
                .script("s", &body)
                .graded(&mut lab.grader_command(&format!("run s --suite {suite}")));
            assert!(graded.percent() <= 10.0, "{body:?} earns {} on {suite}", graded.percent());
        }
    }
}

#[test]
fn refusing_every_input_earns_at_most_a_tenth() {
    let lab = Lab::new();
    let refuser = "printf '*****\\n* | *\\n*|||*\\n*****\\n\\nYour turn:\\nLine: '; while read -r line; do printf 'Error: this line is out of range\\nLine: '; done";
    let graded =
        lab.script("s", refuser).graded(&mut lab.grader_command("run s --suite matchstick"));
    assert!(
        graded.percent() <= 10.0,
        "{}",
        graded.output.says("until errors/legal-move passes").text()
    );
}

#[test]
fn the_number_of_jobs_changes_nothing_in_the_report() {
    let lab = Lab::new();
    lab.install("faulty_matchstick", "ai-takes-zero");
    let [one, eight] = [1, 8].map(|jobs| {
        lab.grader(&format!("run ai-takes-zero --suite matchstick -j {jobs} --report json")).stdout
    });
    assert!(one == eight && one.contains("rule-broken"));
}
