//! `grader export`, for what is made from a graded class.

use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::{App, Failure, Outcome};
use crate::class::{Feedback, MoodleVersion, export};
use crate::files::save;
use crate::model::visible::{counted, escape};
use crate::report::Tone;
use crate::sys::files;

#[derive(Subcommand)]
pub enum ClassExport {
    /// The zip of every student's feedback that Moodle or Canvas takes back
    Feedback {
        /// The --out folder of a batch
        graded: PathBuf,
        /// Your Moodle's version, such as 4.5. An assignment for teams needs it
        #[arg(long, value_name = "VERSION")]
        moodle: Option<MoodleVersion>,
    },
    /// A folder of sources for each submission, for a copy detector such as JPlag, MOSS or Dolos
    Sources {
        /// The --out folder of a batch
        graded: PathBuf,
    },
}

pub fn export(app: &App, what: &ClassExport, out: &Path) -> Result<Outcome, Failure> {
    match what {
        ClassExport::Feedback { graded, moodle } => feedback(app, graded, *moodle, out)?,
        ClassExport::Sources { graded } => sources(app, graded, out)?,
    }
    Ok(Outcome::Success)
}

fn feedback(
    app: &App,
    graded: &Path,
    version: Option<MoodleVersion>,
    out: &Path,
) -> Result<(), Failure> {
    let refuse = |reason: &dyn std::fmt::Display| {
        Failure::Usage(format!("cannot write {}: {reason}; name a .zip file", out.display()))
    };
    if !out.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip")) {
        return Err(refuse(&"the course site takes only a zip"));
    }
    files::check_writable(out).map_err(|error| refuse(&error))?;
    let Feedback { zip, reached, unreached, warnings, steps } =
        export::feedback(graded, version, out)?;
    save(out, &zip)?;
    warnings.iter().for_each(|warning| app.console.warn(warning));
    let look = app.console.look;
    let wrote =
        format!("Wrote {}, with feedback for {}.", out.display(), counted(reached, "student"));
    let mut text = look.paragraph(Tone::Good, 0, &escape(wrote));
    if !unreached.is_empty() {
        text += &format!("\nIt does not reach {}:\n", counted(unreached.len(), "student"));
        text.extend(unreached.iter().map(|line| look.paragraph(Tone::Warning, 2, line)));
    }
    text += "\nTo return it, in this order:\n";
    for (number, step) in (1..).zip(steps) {
        let indented = look.paragraph(Tone::Plain, 5, &escape(step));
        text += &format!("  {number}. {}", indented.trim_start());
    }
    app.console.print_untrusted(&text)
}

fn sources(app: &App, graded: &Path, out: &Path) -> Result<(), Failure> {
    let written = export::sources(graded, out)?;
    written.warnings.iter().for_each(|warning| app.console.warn(warning));
    let what = counted(written.folders, "submission");
    app.console.say(Tone::Good, &format!("Wrote {}, with a folder each for {what}.", out.display()))
}
