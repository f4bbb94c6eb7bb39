//! `grader init`, `check`, `record` and `hunt`.

use crate::lab::{CARD_GAME, Lab, MATCHSTICK};

#[test]
fn a_new_suite_passes_check_and_overwrites_nothing() {
    let lab = Lab::new();
    lab.grader("init suite").exits(0);
    lab.grader("check --suite suite")
        .exits(0)
        .says("subtracts.sh fails 3 cases")
        .never_says("warning");
    lab.grader("init suite").exits(2).says("exists already");
    lab.grader("init copy --from card_game").exits(0);
    lab.grader("check --suite copy --case rules").exits(0);
    lab.grader("init other --from chess").exits(2).says("card_game, matchstick");
}

#[test]
fn pairs_of_files_become_cases_in_their_natural_order() {
    let lab = Lab::new();
    lab.write("pairs/10.in", "b\r\n")
        .write("pairs/10.ans", "\u{feff}b\r\n")
        .write("pairs/2.in", "a\n")
        .write("pairs/2.out", "a\n")
        .write("pairs/2.args", "-v")
        .write("pairs/input3.txt", "c\n")
        .write("pairs/lone.in", "");
    lab.script("solution", "cat")
        .grader("init suite --import pairs --reference solution")
        .exits(0)
        .says("lone.in has no .out")
        .says("Left out: pairs/2.args and 1 more.")
        .says("Windows line ends");
    lab.grader("check --suite suite").exits(0).never_says("warning");
    assert_eq!(
        lab.grade("solution").cases().iter().map(|case| &case["id"]).collect::<Vec<_>>(),
        ["cases/2", "cases/10"]
    );
}

#[test]
fn check_finds_gaps_and_warns_of_weak_spots() {
    let lab = Lab::new();
    let cases = "[[case]]\nname = \"quiet\"\nexit = 0\n[[case]]\nname = \"slow\"\nargs = [\"spin:150\", \"say:x\"]\nstdout = \"x\"\nlimits.time = \"400ms\"";
    let check = |settings: &str| {
        lab.suite(&format!("reference = \"../p\"\n{settings}"), cases).grader("check --suite suite")
    };
    lab.install("puppet", "p").script("silent", "").write("suite/stray.txt", "");
    check("wrong = [\"../silent\"]")
        .exits(0)
        .says("g/quiet is passed by a program that prints nothing")
        .says("stray.txt is used by no case")
        .says("close to the `time` limit");
    check("wrong = [\"../p\"]").exits(1).says("passes every case");
    check("wrong = [{ program = \"../silent\", verdict = \"crash\" }]")
        .exits(1)
        .says("should get crash, but gets wrong-output");
    lab.grader("check --suite suite --reference silent")
        .exits(1)
        .says("The reference fails 1 case");
}

#[test]
fn a_recording_made_on_a_terminal_becomes_a_case() {
    let lab = Lab::new();
    lab.suite("reference.builtin = \"matchstick\"", "# Mine.");
    let mut command = lab.grader_command("record g/short --suite suite -- 2 3");
    command.stdin(std::process::Stdio::inherit());
    let mut teacher = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
    for (prompt, line) in [("Line: ", "2"), ("Matches: ", "3")] {
        teacher.exp_string(prompt).unwrap();
        teacher.send_line(line).unwrap();
    }
    assert!(teacher.exp_eof().unwrap().contains("Saved the case short"));
    let saved = lab.read("suite/g.toml");
    assert!(
        saved.starts_with("# Mine.\n")
            && saved.contains(r#"{ expect = "Matches: ", send = "3" }"#)
            && saved.contains("exit = 1"),
        "{saved}"
    );

    lab.shell("echo 0 | $GRADER record ended --suite suite -- 4 5; printf '1\\n~.\\n' | $GRADER record cut --suite suite -- 4 5").exits(0);
    assert!(
        lab.read("suite/recorded.toml").contains("eof = true")
            && lab.read("suite/recorded.toml").contains("exit = \"waiting\"")
    );
    lab.grade(&format!("{MATCHSTICK:?}")).are(&["pass"; 3]);
    lab.grader("record g/short --suite suite -- 2 3").exits(2).says("already");
}

#[test]
fn hunt_shrinks_each_card_game_fault_to_a_few_numbers_and_saves_it() {
    for fault in [
        "checks-wrong-deck",
        "plays-on",
        "crash-on-last-card",
        "crash-without-table",
        "equal-lands",
    ] {
        let lab = Lab::new();
        lab.install("faulty_card_game", fault).suite("", "");
        lab.grader(&format!("hunt {fault} --suite card_game --seconds 600 --save suite/g.toml"))
            .exits(1)
            .says("Found a failing input")
            .says("file deck.game");
        let saved: toml::Table = lab.read("suite/g.toml").parse().unwrap();
        assert!(
            saved["case"][0]["files"]["deck.game"].as_str().unwrap().split_whitespace().count()
                <= 12,
            "{saved}"
        );
        lab.grade(fault).output.exits(1);
        lab.grade(&format!("{CARD_GAME:?}")).is("pass");
    }
}

#[test]
fn hunt_finds_a_cheating_ai_on_a_small_board_and_the_saved_case_replays_it() {
    let lab = Lab::new();
    lab.install("faulty_matchstick", "ai-over-max").suite("", "");
    lab.grader("hunt ai-over-max --suite matchstick --seconds 600 --save suite/g.toml")
        .exits(1)
        .says("but the limit is 1")
        .says("ai-over-max 2 1");
    lab.grade("ai-over-max").is("rule-broken");
}

#[test]
fn hunt_finds_nothing_in_the_references_and_says_what_it_tried() {
    for program in [CARD_GAME, MATCHSTICK] {
        Lab::new()
            .grader(&format!("hunt {program:?} --tries 150 --seconds 600"))
            .exits(0)
            .says("No failing input")
            .says("Tried 150 inputs")
            .never_says("warning");
    }
}

#[test]
fn hunt_uses_a_suite_s_own_generator_for_stdin_or_a_session() {
    let lab = Lab::new();
    lab.grader("init suite").exits(0);
    lab.write(
        "s",
        lab.read("suite/solution/adder.sh")
            .replace("first + second", "first > 50 ? 0 : first + second"),
    );
    lab.grader("hunt s --suite suite --seconds 600").exits(1).says("stdin │ 51 ");
    lab.write("suite/suite.toml", lab.read("suite/suite.toml") + "like = \"basics/dialogue\"\n");
    lab.grader("hunt s --suite suite --seconds 600").exits(1).says("First: ‹51›");
    lab.script("suite/generate.sh", "exit 9")
        .grader("hunt s --suite suite")
        .exits(3)
        .says("exited with 9");
}

#[test]
fn a_recording_is_played_with_its_file_s_defaults() {
    let lab = Lab::new();
    lab.suite(
        "reference = \"ask\"",
        "[defaults]\nenv.PROMPT = \"Name? \"\n[[case]]\nname = \"first\"\nexit = 0\n",
    );
    lab.script("suite/ask", "printf '%s' \"${PROMPT:-> }\"; read -r name; echo \"$name\"");
    lab.shell("echo Ada | $GRADER record g/second --suite suite && $GRADER check --suite suite")
        .exits(0);
    assert_eq!(
        (
            lab.read("suite/g.toml").matches("Name? ").count(),
            lab.read("suite/g.toml").matches("PROMPT").count()
        ),
        (2, 1)
    );
}
