//! `matchstick` as a full-screen game. `README.md` says how to play.

mod game;
mod input;
mod layout;
mod level;
#[allow(dead_code, reason = "only its arguments and exit codes are shared")]
#[path = "../matchstick/program.rs"]
mod program;
#[path = "../matchstick/rules.rs"]
mod rules;
#[path = "../matchstick/strategy.rs"]
mod strategy;
mod terminal;
mod view;

use std::cmp::Ordering;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTSTP};

use game::{Game, Phase, Score};
use input::Request;
use layout::Layout;
use level::Chance;
use terminal::{Happening, Screen};

const DEFAULT_ARGUMENTS: [&str; 2] = ["4", "5"];
const USAGE: &str = "usage: matchstick-bonus [LINES [MAX]]
  LINES  the lines of matches, from 2 to 99 (default 4)
  MAX    the most that one turn may take, at least 1 (default 5)";
const FAILED: u8 = 84;
/// How long the computer's pick burns before it is taken.
const BURNING_TIME: Duration = Duration::from_millis(900);

enum Ending {
    Quit(Score),
    Signal(i32),
}

fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    if arguments == ["--help"] || arguments == ["-h"] {
        let _ = writeln!(io::stdout(), "{USAGE}");
        return ExitCode::SUCCESS;
    }
    arguments.extend(DEFAULT_ARGUMENTS.iter().skip(arguments.len()).map(OsString::from));
    let Some(board) = program::opening_board(&arguments) else { return fail(USAGE) };
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() || is_dumb {
        return fail(
            "matchstick-bonus needs a terminal that can draw. To play in plain text, or through a \
             pipe, run ./matchstick LINES MAX.",
        );
    }
    match play(Game::new(board, Chance::unpredictable())) {
        Ok(Ending::Quit(score)) => {
            let _ = writeln!(io::stdout(), "You {} : {} Computer", score.player, score.computer);
            match score.player.cmp(&score.computer) {
                Ordering::Greater => program::PLAYER_WON.into(),
                Ordering::Less => program::AI_WON.into(),
                Ordering::Equal => ExitCode::SUCCESS,
            }
        }
        Ok(Ending::Signal(signal)) => {
            // Dying of it tells a shell script that started the game to stop too.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            FAILED.into()
        }
        Err(error) => fail(&format!("matchstick-bonus cannot use this terminal: {error}")),
    }
}

fn fail(message: &str) -> ExitCode {
    let _ = writeln!(io::stderr(), "{message}");
    FAILED.into()
}

/// The terminal is as it was by the time this returns.
fn play(mut game: Game) -> io::Result<Ending> {
    let mut screen = Screen::take_over()?;
    let mut layout = Layout::default();
    let mut burnt_out_at = None;
    let mut follows_the_pick = true;
    loop {
        screen.draw(|frame| {
            layout.arrange(frame.area(), &game, follows_the_pick);
            view::draw(frame, &game, &layout);
        })?;
        burnt_out_at = match game.phase {
            Phase::Computer(_) => burnt_out_at.or(Some(Instant::now() + BURNING_TIME)),
            Phase::Player(_) | Phase::Over(_) => None,
        };
        let request = match screen.wait(burnt_out_at)? {
            Happening::Input(event) => input::interpret(&event, &layout),
            Happening::Signal(SIGTSTP) => Some(Request::Suspend),
            Happening::Signal(signal) => return Ok(Ending::Signal(signal)),
            Happening::TimeIsUp => Some(Request::Play(game::Action::Confirm)),
        };
        match request {
            Some(Request::Play(action)) => {
                // The board must not slide away under a mouse that only passes over it.
                follows_the_pick = !matches!(action, game::Action::Point(_));
                game.apply(action);
            }
            Some(Request::Redraw) => {
                follows_the_pick = true;
                screen.forget_picture()?;
            }
            Some(Request::Suspend) => screen.suspend()?,
            Some(Request::Interrupt) => return Ok(Ending::Signal(SIGINT)),
            Some(Request::Quit) => return Ok(Ending::Quit(game.score)),
            None => {}
        }
    }
}
