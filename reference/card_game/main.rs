//! The reference solution of the `card_game` assignment. `SPEC.md` has the rules.

mod game;
mod input;
mod program;
mod stack;

fn main() -> std::process::ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    program::run(&args).into()
}
