//! The references and the referee, against simpler models and against each other.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};

use super::card_game::input::read_game;
use super::matchstick::program::play;
use super::matchstick::rules::{Board, Move};
use super::{generators, referee};
use crate::model::{Answer, Random, RefereeSetup, Reply, Ruling, Setting, Verdict};

/// The card game's rules once more, on vectors.
fn bin_by_model(text: &str) -> u32 {
    let numbers: Vec<i64> = text.split_whitespace().map(|word| word.parse().unwrap()).collect();
    let (table, hands) = numbers[2..].split_at(numbers[0] as usize);
    let (first, second) = hands.split_at(numbers[1] as usize);
    let (mut decks, mut bin) = ([first.to_vec(), second.to_vec()], 0);
    for (turn, card) in table.iter().rev().enumerate() {
        if decks.iter().any(Vec::is_empty) {
            break;
        }
        let giver = (turn + usize::from(*card > 0)) % 2;
        for _ in 0..card.abs().min(decks[giver].len() as i64) {
            let moving = decks[giver].pop().unwrap();
            if Some(&moving) > decks[1 - giver].last() {
                decks[1 - giver].push(moving)
            } else {
                bin += 1
            }
        }
    }
    bin
}

#[test]
fn card_game_agrees_with_a_simple_model_however_its_input_is_cut() {
    for seed in 0..3000 {
        let text = generators::card_game(seed, 1 + seed % 20);
        let chunks = BufReader::with_capacity(1 + seed as usize % 9, text.as_bytes());
        assert_eq!(read_game(chunks).unwrap().play(), bin_by_model(&text), "{text}");
    }
}

#[test]
fn card_game_refuses_garbage_in_one_short_line() {
    let mut random = Random::new(4);
    for _ in 0..3000 {
        let garbage: Vec<u8> = (0..random.below(60))
            .map(|_| *random.pick(b"0019-+ \n\r\0x\xff\xfe").unwrap())
            .collect();
        if let Err(message) = read_game(&garbage[..]) {
            assert!(
                message.starts_with("line ")
                    && message.len() < 200
                    && !message.contains(char::is_control),
                "{message}"
            );
        }
    }
    for endless in [b'x', b'9', 0] {
        assert!(read_game(BufReader::new(io::repeat(endless))).is_err());
    }
}

#[test]
fn matchstick_replays_a_game_with_given_ai_moves() {
    let mut replies = [Move { line: 2, count: 2 }].into_iter();
    let mut output = Vec::new();
    let code =
        play(Board::new(2, 10).unwrap(), &mut &b"1\n1\n2\n1"[..], &mut output, |_| replies.next());
    let expected = "*****\n* | *\n*|||*\n*****\n\nYour turn:\nLine: Matches: Player removed 1 \
                    match(es) from line 1\n*****\n*   *\n*|||*\n*****\n\nAI's turn...\nAI removed \
                    2 match(es) from line 2\n*****\n*   *\n*|  *\n*****\n\nYour turn:\nLine: \
                    Matches: Player removed 1 match(es) from line 2\n*****\n*   *\n*   \
                    *\n*****\nYou lost, too bad...\n";
    assert_eq!((code.unwrap(), String::from_utf8(output).unwrap().as_str()), (2, expected));
}

#[test]
fn matchstick_takes_a_line_of_any_length() {
    let mut input = BufReader::new(io::repeat(b'7').take(300_000).chain(&b"\n\xff\n"[..]));
    let mut output = Vec::new();
    assert_eq!(play(Board::new(2, 1).unwrap(), &mut input, &mut output, |_| None).unwrap(), 0);
    assert!(
        output.ends_with(
            b"out of range\nLine: Error: invalid input (positive number expected)\nLine: "
        )
    );
}

/// Plays the referee against the reference's dialogue with a random but legal AI, replaying the
/// game from the start for each input. `mangle` changes what the referee sees.
fn refereed(seed: u64, settings: &[(&str, Setting)], mangle: impl Fn(&str) -> String) -> Ruling {
    let args: Vec<String> =
        generators::matchstick(seed, 3).split_whitespace().map(Into::into).collect();
    let board = Board::new(args[0].parse().unwrap(), args[1].parse().unwrap()).unwrap();
    let settings: BTreeMap<_, _> =
        settings.iter().map(|(key, value)| (key.to_string(), value.clone())).collect();
    let mut referee =
        referee::new(&RefereeSetup { settings: &settings, args: &args, seed }).unwrap();
    let (mut typed, mut seen) = (String::new(), 0);
    loop {
        let (mut output, mut random) = (Vec::new(), Random::new(seed));
        let any_move =
            |board: &Board| random.pick(&board.successors().collect::<Vec<_>>()).map(|next| next.0);
        let code = play(board.clone(), &mut typed.as_bytes(), &mut output, any_move).unwrap();
        let new = mangle(str::from_utf8(&output[seen..]).unwrap());
        seen = output.len();
        match referee
            .answer(new.as_bytes(), if code == 0 { None } else { Some(code.into()) })
            .unwrap()
        {
            Answer::Reply(Reply::Line(line)) => typed += &(line + "\n"),
            Answer::Reply(_) => unreachable!("the referee only types lines"),
            Answer::Ruling(ruling) => return ruling,
        }
    }
}

#[test]
fn the_referee_reads_through_slips_and_never_accuses_a_legal_ai() {
    let slips = [
        ("", ""),
        ("\n", "\r\n"),
        ("\n", " \n"),
        ("\n\n", "\n"),
        ("*\n", "*\0\0\n"),
        ("Line: ", "Line : "),
        ("Matches: ", "Match: "),
        ("Matches: ", "Line: "),
        ("Matches: ", ""),
        ("Line: ", ""),
        ("from", "frome"),
        ("Error: ", ""),
        ("turn:\n", "turn:"),
        ("*\n\n", "*"),
        ("\n***", "***"),
        ("removed ", "removed"),
        ("|", "\x1b[33m|\x1b[0m"),
        ("*", "#"),
        ("AI's turn...\n", ""),
        ("...\n", "..."),
        ("match(es)", "matches"),
        ("Line: ", "Line (1-4): "),
        ("Your turn:", "Your turn, 1 of 2:"),
        ("removed", "remove"),
    ];
    for (index, (right, slip)) in slips.into_iter().enumerate() {
        for seed in 0..24 {
            let play = Setting::Text(["random", "win", "lose"][seed % 3].into());
            let settings = [("bad_input", Setting::Flag(seed % 2 == 0)), ("play", play)];
            let ruling =
                refereed((index * 100 + seed) as u64, &settings, |text| text.replace(right, slip));
            assert_eq!(ruling.verdict, Verdict::Pass, "{right:?} as {slip:?}: {}", ruling.message);
        }
    }
}

#[test]
fn the_referee_notices_a_wrong_board_or_echo_in_every_game() {
    for (right, wrong) in
        [("Player removed ", "Player removed 1"), ("AI removed ", "AI removed 10"), ("* ", "*|")]
    {
        for seed in 0..40 {
            let first =
                Setting::List(vec![Setting::List(vec![Setting::Number(1), Setting::Number(1)])]);
            let ruling = refereed(seed, &[("moves", first)], |text| text.replace(right, wrong));
            assert_eq!(ruling.verdict, Verdict::RuleBroken, "{wrong:?}, seed {seed}");
        }
    }
}
