//! Arguments, streams and exit codes.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Write};

use super::input::read_game;

pub fn run(args: &[OsString]) -> u8 {
    let game = match args {
        [] => read_game(io::stdin().lock()),
        [path] => File::open(path)
            .map_err(|error| format!("cannot open {path:?}: {error}"))
            .and_then(|file| read_game(BufReader::with_capacity(1 << 16, file))),
        _ => {
            complain("usage: card_game [FILE]");
            return 2;
        }
    };
    let printed = game.and_then(|game| {
        writeln!(io::stdout(), "{}", game.play())
            .map_err(|error| format!("cannot write the result: {error}"))
    });
    match printed {
        Ok(()) => 0,
        Err(message) => {
            complain(&format!("error: {message}"));
            1
        }
    }
}

fn complain(line: &str) {
    // With stderr closed too, the exit code is all that is left to say.
    let _ = writeln!(io::stderr(), "{line}");
}
