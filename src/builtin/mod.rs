//! The only place that names the two assignments: their suites, references, referee and generators.

mod generators;
mod referee;

#[path = "../../reference/card_game"]
mod card_game {
    pub mod game;
    pub mod input;
    pub mod program;
    pub mod stack;
}

#[path = "../../reference/matchstick"]
mod matchstick {
    pub mod program;
    pub mod rules;
    pub mod strategy;
}

#[cfg(test)]
mod tests;

use include_dir::{Dir, include_dir};

use crate::model::BuiltIn;

static CARD_GAME: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases/card_game");
static MATCHSTICK: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases/matchstick");
static CARD_GAME_SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/reference/card_game");
static MATCHSTICK_SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/reference/matchstick");

pub fn all() -> Vec<BuiltIn> {
    vec![
        BuiltIn {
            name: "card_game",
            files: files(&CARD_GAME),
            reference: card_game::program::run,
            sources: files(&CARD_GAME_SOURCES),
            referee: None,
            generator: generators::card_game,
        },
        BuiltIn {
            name: "matchstick",
            files: files(&MATCHSTICK),
            reference: matchstick::program::run,
            sources: files(&MATCHSTICK_SOURCES),
            referee: Some(referee::new),
            generator: generators::matchstick,
        },
    ]
}

fn files(folder: &'static Dir) -> Vec<(&'static str, &'static [u8])> {
    let own = folder.files().filter_map(|file| Some((file.path().to_str()?, file.contents())));
    own.chain(folder.dirs().flat_map(files)).collect()
}
