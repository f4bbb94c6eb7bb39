//! The reference solution of the `matchstick` assignment. `SPEC.md` has the rules.

mod program;
mod rules;
mod strategy;

fn main() -> std::process::ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    program::run(&args).into()
}
