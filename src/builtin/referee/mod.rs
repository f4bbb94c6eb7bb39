//! The matchstick referee: plays the human's side, keeps the true board, and checks each turn.
//!
//! It judges the rules of play only. Wording and spacing belong to other cases, so it reads
//! through them.

mod mistake;
mod player;
mod reading;
mod settings;
mod side;
mod turn;

use mistake::Blunder;
use reading::Transcript;
use settings::{Goal, JudgedEnding, Settings};
use side::Side;
use turn::Umpire;

use super::matchstick::program::{AI_WON, PLAYER_WON, opening_board};
use super::matchstick::rules::Move;
use crate::model::{Answer, Random, Referee, RefereeSetup, Reply, Ruling, Verdict};

pub fn new(setup: &RefereeSetup) -> Result<Box<dyn Referee>, String> {
    let args: Vec<_> = setup.args.iter().map(Into::into).collect();
    let board =
        opening_board(&args).ok_or("`args` must be the lines (2 to 99) and the max (1 or more)")?;
    let settings = Settings::read(setup.settings, &board)?;
    let mut random = Random::new(setup.seed);
    Ok(Box::new(Game {
        mistakes_made: random.below(IN_GAMES),
        random,
        settings,
        table: Umpire::new(board),
        sent: Sent::Nothing,
        line_prompt: String::new(),
        matches_prompt: String::new(),
        turns: 0,
    }))
}

/// How many kinds of mistake are mixed into games: all but the last, whose handling is free.
const IN_GAMES: usize = mistake::KINDS.len() - 1;

struct Game {
    settings: Settings,
    random: Random,
    table: Umpire,
    sent: Sent,
    /// The last word of each prompt, as this program spells it.
    line_prompt: String,
    matches_prompt: String,
    turns: usize,
    mistakes_made: usize,
}

/// The last input, and what it was part of.
enum Sent {
    Nothing,
    Line(Move),
    Count(Move),
    LineOf(Blunder),
    Blunder(Blunder),
}

impl Referee for Game {
    fn answer(&mut self, output: &[u8], exit: Option<i32>) -> Result<Answer, String> {
        self.table.has_come_to_the_ai = false;
        let screen = Transcript::read(output);
        Ok(match self.respond(&screen, exit) {
            Ok(answer) => answer,
            Err(_) if self.settings.only_ai && !self.table.has_come_to_the_ai => {
                match self.table.foul_on_any_board(&screen) {
                    Some(foul) => ruling(Verdict::RuleBroken, foul),
                    None => ruling(Verdict::Pass, String::new()),
                }
            }
            Err(broken) => ruling(Verdict::RuleBroken, broken),
        })
    }

    fn ruling_if_cut_short(&self) -> Option<Ruling> {
        let pass = Ruling { came_first: true, ..Ruling::new(Verdict::Pass, String::new()) };
        if self.settings.only_ai { Some(pass) } else { None }
    }
}

fn ruling(verdict: Verdict, message: String) -> Answer {
    Answer::Ruling(Ruling::new(verdict, message))
}

impl Game {
    /// The error is the rule that was broken.
    fn respond(&mut self, screen: &Transcript, exit: Option<i32>) -> Result<Answer, String> {
        let still_running = |when: &str| {
            exit.map_or(Ok(()), |code| Err(format!("The program exited with {code} {when}.")))
        };
        match std::mem::replace(&mut self.sent, Sent::Nothing) {
            Sent::Nothing => {
                still_running("before the first turn")?;
                self.table.check_opening(screen)?;
                self.line_prompt.clone_from(&screen.last_word);
                Ok(self.begin_turn())
            }
            Sent::Line(chosen) => {
                self.check_line_taken(&chosen.line.to_string(), screen, exit)?;
                Ok(self.send(chosen.count.to_string(), Sent::Count(chosen)))
            }
            Sent::Count(chosen) => self.finish_turn(chosen, screen, exit),
            Sent::LineOf(mistake) => {
                if mistake.either_prompt && self.is_refusal(screen) && exit.is_none() {
                    return Ok(self.after_refusal());
                }
                self.check_line_taken(&mistake.line, screen, exit)?;
                Ok(self.send(mistake.count.clone().unwrap_or_default(), Sent::Blunder(mistake)))
            }
            Sent::Blunder(mistake) => {
                let goes_on = !self.is_refusal(screen)
                    && !screen.says_more_than_a_prompt
                    && screen.ends_in_a_prompt
                    && screen.last_word != self.line_prompt;
                if screen.shows_a_move() {
                    return Err(format!(
                        "The game moved on after {}. The program should refuse that, and ask for \
                         the line again with the board unchanged.",
                        mistake.what
                    ));
                } else if mistake.count.is_none() && goes_on {
                    return Err(format!(
                        "The program went on to its next question after {}. It should refuse \
                         that, and ask for the line again.",
                        mistake.what
                    ));
                }
                still_running(&format!("on {}, when it should ask again", mistake.what))?;
                if self.asks_for_matches(screen) {
                    return Err("After bad input the program asks for the matches, but it must \
                                ask for the line again."
                        .into());
                }
                Ok(self.after_refusal())
            }
        }
    }

    fn check_line_taken(
        &mut self,
        line: &str,
        screen: &Transcript,
        exit: Option<i32>,
    ) -> Result<(), String> {
        if let Some(code) = exit {
            return Err(format!("The program exited with {code} after line {line} was chosen."));
        } else if self.is_refusal(screen) {
            return Err(format!("Line {line} was refused, but it has matches."));
        }
        self.matches_prompt.clone_from(&screen.last_word);
        Ok(())
    }

    fn after_refusal(&mut self) -> Answer {
        if self.settings.refuse.is_some() {
            ruling(Verdict::Pass, String::new())
        } else {
            self.play_move()
        }
    }

    /// Whether the answer to a line is anything but the question of how many.
    fn is_refusal(&self, screen: &Transcript) -> bool {
        let asks_for_line = screen.last_word == self.line_prompt;
        // The message may have gone to stderr, leaving only the prompt.
        screen.says_error
            || asks_for_line
                && (screen.says_more_than_a_prompt || self.distinct_matches_prompt().is_some())
    }

    fn asks_for_matches(&self, screen: &Transcript) -> bool {
        self.distinct_matches_prompt() == Some(&screen.last_word)
    }

    fn distinct_matches_prompt(&self) -> Option<&String> {
        Some(&self.matches_prompt)
            .filter(|&prompt| !prompt.is_empty() && *prompt != self.line_prompt)
    }

    fn send(&mut self, text: String, sent: Sent) -> Answer {
        self.sent = sent;
        Answer::Reply(Reply::Line(text))
    }

    fn begin_turn(&mut self) -> Answer {
        let mut make = |kind| Blunder::make(kind, &self.table.board, &mut self.random);
        let mistake = match self.settings.refuse {
            Some(kind) if self.turns >= self.settings.moves.len() => make(kind),
            // The first turn of a game is clean, to learn what the two prompts look like.
            _ if self.settings.bad_input && self.turns > 0 => (0..IN_GAMES).find_map(|_| {
                self.mistakes_made += 1;
                make(mistake::KINDS[self.mistakes_made % IN_GAMES])
            }),
            _ => None,
        };
        let Some(mistake) = mistake else { return self.play_move() };
        let line = mistake.line.clone();
        self.send(
            line,
            if mistake.count.is_some() { Sent::LineOf(mistake) } else { Sent::Blunder(mistake) },
        )
    }

    fn play_move(&mut self) -> Answer {
        let chosen =
            player::choose(&self.settings, self.turns, &self.table.board, &mut self.random);
        self.send(chosen.line.to_string(), Sent::Line(chosen))
    }

    fn finish_turn(
        &mut self,
        chosen: Move,
        screen: &Transcript,
        exit: Option<i32>,
    ) -> Result<Answer, String> {
        let loser = self.table.check_turn(chosen, screen, exit)?;
        self.turns += 1;
        let missed = match self.settings.goal {
            None => None,
            Some(Goal::Finish) => self.table.missed_finish.take(),
            Some(Goal::Win) => self.table.thrown_win.take(),
        };
        // Stopping at a miss leaves it at the end of the transcript.
        let plays_on = missed.is_none() && self.settings.turns.is_none_or(|most| self.turns < most);
        match (loser, exit) {
            (None, Some(code)) => {
                let left: usize = self.table.board.lines.iter().sum();
                return Err(format!(
                    "The program exited with {code} in mid-game, with {left} still on the board."
                ));
            }
            (None, None) if plays_on => {
                return Ok(self.begin_turn());
            }
            (None, None) => {}
            (Some(loser), None) => {
                return Err(format!(
                    "{} took the last match, but the game did not end.",
                    loser.name()
                ));
            }
            (Some(loser), Some(code)) => check_ending(self.settings.ending, loser, screen, code)?,
        }
        Ok(match missed {
            Some(message) if self.settings.judge_goal => ruling(Verdict::GoalMissed, message),
            _ => ruling(Verdict::Pass, String::new()),
        })
    }
}

fn check_ending(
    judged: JudgedEnding,
    loser: Side,
    screen: &Transcript,
    code: i32,
) -> Result<(), String> {
    let (winner, wanted) = match loser {
        Side::Player => ("the AI", AI_WON),
        Side::Ai => ("the player", PLAYER_WON),
    };
    let situation = format!("{} took the last match, so {winner} won", loser.name());
    let has_wrong_message = screen.names_as_loser().is_some_and(|named| named != loser);
    let has_wrong_code = code != i32::from(wanted);
    let is_judged = match judged {
        JudgedEnding::Whole => true,
        JudgedEnding::Winner => has_wrong_message && has_wrong_code,
        JudgedEnding::Free => false,
    };
    if is_judged && has_wrong_message {
        Err(format!("{situation}, but the last message says the opposite."))
    } else if is_judged && has_wrong_code {
        Err(format!("{situation}: the exit code must be {wanted}, not {code}."))
    } else {
        Ok(())
    }
}
