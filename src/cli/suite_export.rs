//! `grader export`, for what is made from a suite.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, value_parser};

use super::{App, Failure, Outcome};
use crate::export::{
    Handout, Packages, Shipment, check_folder_is_new, classroom50, gradescope, handout,
};
use crate::files::save;
use crate::load::Gaps;
use crate::model::Suite;
use crate::model::visible::{counted, shell_word};
use crate::report::Tone;
use crate::runner::automatic_share;
use crate::sys::{files, own};

#[derive(Subcommand)]
pub enum SuiteExport {
    /// A copy of the suite without its hidden cases, their files, or any solution
    #[command(after_help = "Example:\n  grader export student --suite my-suite --out handout")]
    Student {
        #[command(flatten)]
        more: MoreFiles,
    },
    /// The zip that Gradescope takes as an autograder
    #[command(
        after_help = "Example:\n  grader export gradescope --suite my-suite --out autograder.zip"
    )]
    Gradescope {
        /// The autograder timeout that you set on Gradescope; grading stops just before it
        #[arg(long, value_name = "N", default_value = "10", value_parser = value_parser!(u32).range(1..=1440))]
        minutes: u32,
        #[command(flatten)]
        packed: PackedGrader,
    },
    /// The folder that Classroom 50 takes as an autograder. It is public, so it has no hidden cases
    #[command(
        after_help = "Example:\n  grader export classroom50 --suite my-suite --out cs1/autograders/adder"
    )]
    Classroom50 {
        #[command(flatten)]
        more: MoreFiles,
        #[command(flatten)]
        packed: PackedGrader,
    },
}

#[derive(Args)]
pub struct MoreFiles {
    /// Hand out this file or folder of the suite's too; repeatable
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
}

#[derive(Args)]
pub struct PackedGrader {
    /// Pack this executable, such as a static x86-64 release, in place of the running grader
    #[arg(long, value_name = "PATH")]
    grader: Option<PathBuf>,
}

pub fn export(app: &App, what: &SuiteExport, out: &Path) -> Result<Outcome, Failure> {
    let suite = app.suites().required(Gaps::Refuse)?.suite;
    let next_step = match what {
        SuiteExport::Student { more } => for_students(app, &suite, more, out)?,
        SuiteExport::Gradescope { minutes, packed } => {
            for_gradescope(app, &suite, *minutes, packed, out)?
        }
        SuiteExport::Classroom50 { more, packed } => {
            for_classroom50(app, &suite, more, packed, out)?
        }
    };
    app.console.say(Tone::Good, &format!("Wrote {}. {next_step}", out.display()))?;
    Ok(Outcome::Success)
}

fn for_students(app: &App, suite: &Suite, more: &MoreFiles, out: &Path) -> Result<String, Failure> {
    if !app.common.cases.is_empty() {
        return Err(Failure::Usage(
            "the students' copy has every visible case, so it takes no --case; mark the others \
             `hidden = true`"
                .into(),
        ));
    }
    let handout = proven_handout(app, suite, more, out)?;
    handout.files.save_as_folder(out)?;
    Ok(format!(
        "It has {}, and leaves out {}. Students grade with `grader run --suite {}`.",
        counted(handout.suite.cases.len(), "case"),
        counted(handout.hidden_cases, "hidden case"),
        shell_word(&out.display().to_string())
    ))
}

fn for_gradescope(
    app: &App,
    suite: &Suite,
    minutes: u32,
    packed: &PackedGrader,
    out: &Path,
) -> Result<String, Failure> {
    files::check_writable(out).map_err(|error| {
        Failure::Usage(format!("cannot write {}: {error}; name a .zip file", out.display()))
    })?;
    let cases = app.select(suite)?;
    let mut shipment = shipment(app, packed)?;
    // The container sees all of its host's CPUs, but by default gets half of one, and 768 MB.
    if app.common.jobs.is_none() {
        shipment.options.extend(["--jobs".into(), "1".into()]);
    }
    save(out, &gradescope::package(suite, &shipment, minutes, out)?)?;
    if let Some(name) = Packages::of(suite).unknown_interpreter {
        app.console.warn(&format!("setup.sh does not install {name}; add its package there"));
    }
    let timeout = counted(minutes as usize, "minute");
    let mut step =
        format!("Upload it as the assignment's autograder, with a timeout of at least {timeout}.");
    let manual = cases.iter().filter(|case| case.is_manual()).count();
    if manual > 0 {
        step += &format!(" Mark {} there by hand.", counted(manual, "manual case"));
        let total = if cases.len() == suite.cases.len() { suite.total } else { None };
        if let Some(share) = automatic_share(suite, &cases, suite.build.is_some(), total) {
            step += &format!(" The autograder's points are {share}.");
        }
    }
    Ok(step)
}

fn for_classroom50(
    app: &App,
    suite: &Suite,
    more: &MoreFiles,
    packed: &PackedGrader,
    out: &Path,
) -> Result<String, Failure> {
    let shipment = shipment(app, packed)?;
    let handout = proven_handout(app, suite, more, out)?;
    app.select(&handout.suite)?;
    warn_of_manual_cases(app, suite);
    let hidden_cases = handout.hidden_cases;
    let autograder = classroom50::package(handout, &shipment)?;
    autograder.files.save_as_folder(out)?;
    if hidden_cases > 0 {
        app.console.warn(&format!(
            "anyone can read this folder, so it leaves out {}; take the marks from `grader batch`",
            counted(hidden_cases, "hidden case")
        ));
    }
    if autograder.is_in_hundredths {
        app.console.warn(
            "Classroom 50 takes whole numbers only, so it gets scores in hundredths: 7.5 of 10 is \
             750/1000 there",
        );
    }
    let packages = Packages::of(suite);
    let mut needed = packages.names();
    needed.extend(packages.unknown_interpreter.as_deref());
    Ok(format!(
        "Commit it to your classroom50 repository as CLASSROOM/autograders/ASSIGNMENT. The \
         assignment's runtime needs: {}.",
        needed.join(", ")
    ))
}

fn proven_handout(
    app: &App,
    suite: &Suite,
    more: &MoreFiles,
    out: &Path,
) -> Result<Handout, Failure> {
    check_folder_is_new(out)?;
    let ((engine, pool), mut warnings) = (app.start_engine()?, Vec::new());
    let rehearsal = handout::Rehearsal {
        original: suite,
        engine: &engine,
        pool: &pool,
        built_ins: &app.built_ins,
    };
    let handout = handout::build(&rehearsal, &more.include, &mut warnings);
    warnings.iter().for_each(|warning| app.console.warn(warning));
    Ok(handout?)
}

fn warn_of_manual_cases(app: &App, suite: &Suite) {
    let count = suite.cases.iter().filter(|case| case.is_manual()).count();
    if count == 0 {
        return;
    }
    let mut warning =
        format!("the autograder's score leaves out {}", counted(count, "manual case"));
    if suite.total.is_some() {
        warning += ", and the others are scaled to the whole `total`, as in `grader run`";
    }
    app.console.warn(&warning);
}

fn shipment<'a>(app: &App, packed: &'a PackedGrader) -> Result<Shipment<'a>, Failure> {
    if packed.grader.is_none() && !own::SUITS_THE_PLATFORMS {
        return Err(Failure::Usage(
            "the platform needs a grader that is built for x86-64 Linux, with its guards; name one \
             with --grader"
                .into(),
        ));
    }
    let mut options = app.options_for_others_work();
    for pattern in &app.common.cases {
        options.extend(["--case".into(), pattern.clone()]);
    }
    if let Some(jobs) = app.common.jobs {
        options.extend(["--jobs".into(), jobs.to_string()]);
    }
    Ok(Shipment { grader: packed.grader.as_deref(), options })
}
