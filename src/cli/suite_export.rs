//! `grader export`, for what is made from a suite.

use std::path::Path;

use clap::Subcommand;

use super::{App, Failure, Outcome};
use crate::author::gradescope;
use crate::exec::save;
use crate::load::Gaps;
use crate::report::Tone;
use crate::sys::files;

#[derive(Subcommand)]
pub enum SuiteExport {
    /// The zip that Gradescope takes as an autograder
    Gradescope,
}

pub fn export(app: &App, what: &SuiteExport, out: &Path) -> Result<Outcome, Failure> {
    match what {
        SuiteExport::Gradescope => for_gradescope(app, out),
    }
}

fn for_gradescope(app: &App, out: &Path) -> Result<Outcome, Failure> {
    files::check_writable(out).map_err(|error| {
        Failure::Usage(format!("cannot write {}: {error}; name a .zip file", out.display()))
    })?;
    let suite = app.required_suite(Gaps::Refuse)?.suite;
    app.select(&suite)?;
    let selection = app.common.cases.iter().flat_map(|pattern| ["--case".into(), pattern.clone()]);
    let zip = gradescope::package(
        &suite,
        &app.grading_options().into_iter().chain(selection).collect::<Vec<_>>(),
        out,
    )?;
    save(out, &zip)?;
    if std::env::consts::ARCH != "x86_64" {
        app.console.warn(
            "this grader is not built for x86-64, so it will not start on an x86-64 image; export \
             from such a machine",
        );
    }
    app.console.say(
        Tone::Good,
        &format!("Wrote {}. Upload it as the assignment's autograder.", out.display()),
    )?;
    Ok(Outcome::Success)
}
