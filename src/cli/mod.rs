//! The command line: arguments, the standard streams and exit codes.

mod args;
mod author;
mod batch;
mod class_export;
mod class_reports;
mod console;
mod debug;
mod failure;
mod hunt;
mod outputs;
mod run;
mod suite_export;
mod suites;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::exec::REFERENCE_ARGUMENT;
use crate::model::BuiltIn;
use crate::{builtin, sys};
use args::{Arguments, Command, Common, Export, Exported};
use console::Console;
use failure::{Failure, Outcome};

/// What every command is handed.
struct App {
    common: Common,
    console: Console,
    built_ins: Vec<BuiltIn>,
}

impl App {
    fn explains(&self) -> bool {
        self.common.explain == args::Explain::Auto
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    if let Some(code) = run_internal_command(&words) {
        return code.into();
    }
    let Arguments { command, common } = Arguments::parse();
    // Whoever picks cases wants to see them.
    let is_brief = !common.all && common.cases.is_empty();
    let app =
        App { console: Console::new(common.color, is_brief), common, built_ins: builtin::all() };
    // A panic is the grader's fault, and must not pass for any other exit code.
    let outcome =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| dispatch(&app, command)));
    sys::host::halt_if_interrupted();
    let outcome = outcome
        .unwrap_or(Ok(Outcome::GraderFailed))
        .unwrap_or_else(|failure| app.console.fail(&failure));
    (outcome as u8).into()
}

/// The grader starts its own executable again as a keeper, as a built-in reference, and from gdb.
fn run_internal_command(words: &[OsString]) -> Option<u8> {
    if words == [sys::KEEPER_ARGUMENT] {
        // A keeper's work ends with an error when the grader hangs up.
        let _ = sys::serve_as_keeper();
        return Some(0);
    }
    let [part, name, rest @ ..] = words else { return None };
    if part == sys::debuggee::ARGUMENT {
        let error = sys::debuggee::become_program(name.as_ref(), rest).err()?;
        eprintln!("error: the program could not be started: {error}");
        return Some(Outcome::GraderFailed as u8);
    }
    let built_ins = (part == REFERENCE_ARGUMENT).then(builtin::all)?;
    built_ins
        .iter()
        .find(|built_in| name == built_in.name)
        .map(|built_in| (built_in.reference)(rest))
}

fn dispatch(app: &App, command: Command) -> Result<Outcome, Failure> {
    match command {
        Command::Run(args) => run::run(app, &args),
        Command::Debug(args) => debug::debug(app, &args),
        Command::Batch(args) => batch::batch(app, &args),
        Command::Merge(args) => batch::merge(app, &args),
        Command::Bless { check, reference } => author::bless(app, check, &reference),
        Command::Record { name, args, reference } => author::record(app, &name, args, &reference),
        Command::Hunt(args) => hunt::hunt(app, &args),
        Command::Check { reference } => author::check(app, &reference),
        Command::Init(args) => author::init(app, &args),
        Command::List => suites::list(app),
        Command::Export(args) => export(app, &args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "grader", &mut script);
            app.console.print(&String::from_utf8_lossy(&script)).map(|()| Outcome::Success)
        }
    }
}

fn export(app: &App, Export { what, out }: &Export) -> Result<Outcome, Failure> {
    // Clap cannot require an option that may stand on either side of a subcommand.
    let Some(out) = out else {
        return Err(Failure::Usage("say where to write it, with --out PATH".into()));
    };
    match what {
        Exported::Suite(what) => suite_export::export(app, what, out),
        Exported::Class(what) => class_export::export(app, what, out),
    }
}
