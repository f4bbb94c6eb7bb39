//! The two reference programs, run as themselves.

use std::process::Command;

use crate::lab::{CARD_GAME, Lab, MATCHSTICK, Output, REPOSITORY};

#[test]
fn both_references_score_full_marks_and_their_suites_are_sound() {
    let lab = Lab::new();
    for (program, suite) in [(CARD_GAME, "card_game"), (MATCHSTICK, "matchstick")] {
        lab.grader(&format!("run {program:?}"))
            .exits(0)
            .says("Score: 100/100")
            .never_says("failed");
        lab.grader(&format!("bless --check --suite {REPOSITORY:?}/cases/{suite}"))
            .exits(0)
            .says("Up to date");
        lab.grader(&format!("check --suite {suite}"))
            .exits(0)
            .never_says("prints nothing")
            .never_says("used by no case");
    }
}

#[test]
fn the_example_games_have_the_sizes_and_answers_of_the_assignment() {
    for (name, sizes, answer) in [
        ("example", "2 3\n", "2\n"),
        ("example2", "2 2\n", "0\n"),
        ("example3", "6 5\n", "0\n"),
        ("example4", "10 19\n", "10\n"),
    ] {
        let path = format!("{REPOSITORY}/examples/{name}.game");
        assert!(std::fs::read_to_string(&path).unwrap().starts_with(sizes));
        assert_eq!(Output::of(Command::new(CARD_GAME).arg(&path)).stdout, answer);
        assert_eq!(
            Output::of(Command::new(CARD_GAME).stdin(std::fs::File::open(&path).unwrap())).stdout,
            answer
        );
    }
}

#[test]
fn card_game_reads_files_as_editors_save_them() {
    let lab = Lab::new();
    let play = |bytes: &[u8]| Output::of(lab.write("g", bytes).command(CARD_GAME).arg("g"));
    assert_eq!(play(b"\xef\xbb\xbf1 1\r\n+1\r\n007\r\n-0").exits(0).stdout, "1\n");
    play(b"\xff\xfe1\0").exits(1).says("UTF-16");
    Output::of(lab.command(CARD_GAME).arg("/dev/zero")).exits(1).says("line 1");
}

#[test]
fn a_closed_stdout_ends_each_reference_without_a_panic() {
    let game = format!("{REPOSITORY}/examples/example.game");
    for (program, args, code) in [(CARD_GAME, vec![&*game], 1), (MATCHSTICK, vec!["4", "5"], 84)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Output::of(Lab::new().command(program).args(args).stdout(writer))
            .exits(code)
            .never_says("panicked");
    }
}
