//! The two references as WebAssembly, for `page.js` to call.
//!
//! Text crosses in one buffer: the page fills it, calls a function, and reads the answer from it.
//! Each function returns the exit code that the program would give, or `GOES_ON`.

#[path = "../card_game"]
mod card_game {
    pub mod game;
    pub mod input;
    pub mod stack;
}

#[path = "../matchstick"]
#[allow(dead_code, reason = "a page has no standard streams")]
mod matchstick {
    pub mod program;
    pub mod rules;
    pub mod strategy;
}

use std::cell::RefCell;

use matchstick::rules::Board;

const GOES_ON: u8 = 0;
const BAD_GAME_FILE: u8 = 1;
const BAD_ARGUMENTS: u8 = 84;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static TURN: RefCell<Option<Turn>> = const { RefCell::new(None) };
}

/// The reference blocks for its input, which a page cannot. So the present turn is played again
/// from its start for each line that is typed.
struct Turn {
    board: Board,
    typed: Vec<u8>,
}

impl Turn {
    /// What is printed, the exit code, and the board if the AI has answered.
    fn replay(&self) -> (Vec<u8>, u8, Option<Board>) {
        let (mut printed, mut next) = (Vec::new(), None);
        let opponent = |board: &Board| {
            let reply = matchstick::strategy::best_move(board)?;
            next.insert(board.clone()).take(reply).ok()?;
            Some(reply)
        };
        let code = matchstick::program::play(
            self.board.clone(),
            &mut &*self.typed,
            &mut printed,
            opponent,
        );
        (printed, code.unwrap_or(BAD_ARGUMENTS), next)
    }
}

fn answer(text: impl Into<Vec<u8>>, code: u8) -> u8 {
    BUFFER.set(text.into());
    code
}

/// Makes the buffer this long, and says where it lies.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn buffer_length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// Takes a `.game` file.
#[unsafe(no_mangle)]
pub extern "C" fn card_game() -> u8 {
    match card_game::input::read_game(&*BUFFER.take()) {
        Ok(game) => answer(game.play().to_string(), 0),
        Err(message) => answer(format!("error: {message}"), BAD_GAME_FILE),
    }
}

/// Takes the two arguments, with a space between them.
#[unsafe(no_mangle)]
pub extern "C" fn matchstick_start() -> u8 {
    let words = Vec::from_iter(String::from_utf8_lossy(&BUFFER.take()).split(' ').map(Into::into));
    let Some(board) = matchstick::program::opening_board(&words) else {
        return answer("", BAD_ARGUMENTS);
    };
    let turn = Turn { board, typed: Vec::new() };
    let (printed, ..) = turn.replay();
    TURN.set(Some(turn));
    answer(printed, GOES_ON)
}

/// Takes one line, with its newline.
#[unsafe(no_mangle)]
pub extern "C" fn matchstick_type() -> u8 {
    let Some(mut turn) = TURN.take() else { return answer("", BAD_ARGUMENTS) };
    let (shown, ..) = turn.replay();
    turn.typed.extend(BUFFER.take());
    let (printed, code, next) = turn.replay();
    if code == GOES_ON {
        TURN.set(Some(next.map_or(turn, |board| Turn { board, typed: Vec::new() })));
    }
    answer(&printed[shown.len()..], code)
}
