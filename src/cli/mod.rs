//! The command line: arguments, the standard streams and exit codes.

mod app;
mod args;
mod author;
mod batch;
mod check;
mod class_export;
mod class_hunt;
mod class_reports;
mod console;
mod debug;
mod failure;
mod found_cases;
mod hunt;
mod list;
mod mutants;
mod outputs;
mod progress;
mod review;
mod run;
mod suite_export;
mod survivors;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::exec::REFERENCE_ARGUMENT;
use crate::load::{self, SchemaOf};
use crate::{builtin, sys};
use app::App;
use args::{Action, Arguments, Export, Exported};
use console::Console;
use failure::{Failure, Outcome};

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
    sys::halt_if_interrupted();
    let outcome = outcome
        .unwrap_or(Ok(Outcome::GraderFailed))
        .unwrap_or_else(|failure| app.console.fail(&failure));
    (outcome as u8).into()
}

/// The grader starts its own executable again as a keeper, as a built-in reference, and from gdb.
fn run_internal_command(words: &[OsString]) -> Option<u8> {
    match sys::act_as_helper(words) {
        Some(Ok(())) => return Some(Outcome::Success as u8),
        Some(Err(error)) => {
            eprintln!("error: the program could not be started: {error}");
            return Some(Outcome::GraderFailed as u8);
        }
        None => {}
    }
    let [part, name, rest @ ..] = words else { return None };
    if part != REFERENCE_ARGUMENT {
        return None;
    }
    let built_ins = builtin::all();
    built_ins
        .iter()
        .find(|built_in| name == built_in.name)
        .map(|built_in| (built_in.reference)(rest))
}

fn dispatch(app: &App, command: Action) -> Result<Outcome, Failure> {
    match command {
        Action::Run(args) => run::run(app, &args),
        Action::Debug(args) => debug::debug(app, &args),
        Action::Batch(args) => batch::batch(app, &args),
        Action::Merge(args) => batch::merge(app, &args),
        Action::Review(args) => review::review(app, &args),
        Action::Bless { check, reference } => author::bless(app, check, &reference),
        Action::Record { name, files, args, reference } => {
            author::record(app, &name, (args, &files), &reference)
        }
        Action::Hunt(args) => match (&args.class, &args.target) {
            (Some(download), _) => class_hunt::hunt(app, download, &args),
            (None, target) => hunt::hunt(app, &target.clone().unwrap_or_default(), &args),
        },
        Action::Check(args) => check::check(app, &args),
        Action::Init(args) => author::init(app, &args),
        Action::Schema { files } => {
            let files = match files.as_deref() {
                Some("suite") => SchemaOf::Suite,
                Some(_) => SchemaOf::Cases,
                None => SchemaOf::Either,
            };
            app.console.print(&load::schema(files)).map(|()| Outcome::Success)
        }
        Action::List => list::list(app),
        Action::Export(args) => export(app, &args),
        Action::Completions { shell } => {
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
