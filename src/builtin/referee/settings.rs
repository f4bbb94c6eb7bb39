//! What a case may ask of the referee.

use std::collections::BTreeMap;

use super::mistake::KINDS;
use crate::builtin::matchstick::rules::{Board, Move};
use crate::builtin::matchstick::strategy::mover_wins;
use crate::model::Setting;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Play {
    #[default]
    Random,
    Win,
    Lose,
    /// Leave the AI as few lines as can be.
    OneLine,
    /// Leave it lines of one or two matches.
    LastMatches,
}

/// What is judged of how a game ends.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum JudgedEnding {
    /// The exit code, and who is said to have lost.
    #[default]
    Whole,
    /// Only that the two are not both wrong. One alone is a slip.
    Winner,
    Free,
}

/// What the AI must achieve, beyond playing legally.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Leave the last match whenever one move can.
    Finish,
    /// Win a position that the referee's first move leaves won.
    Win,
}

#[derive(Default)]
pub struct Settings {
    pub play: Play,
    pub goal: Option<Goal>,
    /// False to play as for the goal, and judge only the rules.
    pub judge_goal: bool,
    /// The first moves, each made if the AI's replies have left it legal.
    pub moves: Vec<Move>,
    pub bad_input: bool,
    /// A kind of mistake to make after `moves`. Its refusal ends the case.
    pub refuse: Option<&'static str>,
    pub ending: JudgedEnding,
    /// Whether anything else that goes wrong only ends the game.
    pub only_ai: bool,
    /// Stop after this many turns.
    pub turns: Option<usize>,
}

impl Settings {
    pub fn read(written: &BTreeMap<String, Setting>, board: &Board) -> Result<Self, String> {
        let mut settings = Self { judge_goal: true, ..Self::default() };
        for (key, value) in written {
            let text = if let Setting::Text(text) = value { text.as_str() } else { "" };
            match (key.as_str(), text, value) {
                ("play", "random", _) => settings.play = Play::Random,
                ("play", "win", _) => settings.play = Play::Win,
                ("play", "lose", _) => settings.play = Play::Lose,
                ("play", "one-line", _) => settings.play = Play::OneLine,
                ("play", "last-matches", _) => settings.play = Play::LastMatches,
                ("play", ..) => {
                    return Err(
                        "`play` must be one of: random, win, lose, one-line, last-matches".into()
                    );
                }
                ("goal", "finish", _) => settings.goal = Some(Goal::Finish),
                ("goal", "win", _) => settings.goal = Some(Goal::Win),
                ("goal", ..) => return Err("`goal` must be \"finish\" or \"win\"".into()),
                ("refuse", ..) => {
                    let kind = KINDS.into_iter().find(|&kind| kind == text);
                    settings.refuse =
                        Some(kind.ok_or_else(|| {
                            format!("`refuse` must be one of: {}", KINDS.join(", "))
                        })?);
                }
                ("bad_input", _, &Setting::Flag(flag)) => settings.bad_input = flag,
                ("ending", _, Setting::Flag(true)) => settings.ending = JudgedEnding::Whole,
                ("ending", _, Setting::Flag(false)) => settings.ending = JudgedEnding::Free,
                ("ending", "winner", _) => settings.ending = JudgedEnding::Winner,
                ("ending", ..) => return Err("`ending` must be true, false or \"winner\"".into()),
                ("only_ai", _, &Setting::Flag(flag)) => settings.only_ai = flag,
                ("judge_goal", _, &Setting::Flag(flag)) => settings.judge_goal = flag,
                ("bad_input" | "only_ai" | "judge_goal", ..) => {
                    return Err(format!("`{key}` must be true or false"));
                }
                ("turns", _, &Setting::Number(count @ 1..)) => {
                    settings.turns = Some(count as usize)
                }
                ("turns", ..) => return Err("`turns` must be a whole number, 1 or more".into()),
                ("moves", ..) => {
                    settings.moves =
                        moves(value).ok_or("`moves` must be a list of [line, count] pairs")?
                }
                _ => {
                    return Err(format!(
                        "unknown key `{key}`; use play, goal, judge_goal, moves, bad_input, refuse, only_ai, ending or \
                         turns"
                    ));
                }
            }
        }
        if let Some(&first) = settings.moves.first()
            && board.clone().take(first).is_err()
        {
            return Err(format!(
                "the first move, {} from line {}, is not legal",
                first.count, first.line
            ));
        }
        if settings.goal == Some(Goal::Win)
            && !board.successors().any(|(_, after)| mover_wins(&after))
        {
            return Err(
                "no first move leaves the AI a won position on this board; change `args`".into()
            );
        }
        Ok(settings)
    }
}

fn moves(list: &Setting) -> Option<Vec<Move>> {
    let Setting::List(pairs) = list else { return None };
    let one = |pair: &Setting| match pair {
        Setting::List(pair) => match pair[..] {
            [Setting::Number(line), Setting::Number(count)] => {
                Some(Move { line: line.try_into().ok()?, count: count.try_into().ok()? })
            }
            _ => None,
        },
        _ => None,
    };
    pairs.iter().map(one).collect()
}
