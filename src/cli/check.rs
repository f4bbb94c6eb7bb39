//! `grader check`.

use super::args::CheckArgs;
use super::{App, Failure, Outcome, found_cases, mutants};
use crate::author::exam::Examiner;
use crate::author::{check, prepare_reference};
use crate::load::Gaps;
use crate::model::visible::{counted, escape};
use crate::report::{Tone, terminal};
use crate::runner::Grader;

pub fn check(app: &App, args: &CheckArgs) -> Result<Outcome, Failure> {
    let suite = args.reference.suite(app, Gaps::Refuse)?;
    let cases = app.select(&suite)?;
    if let Some(path) = &args.save {
        if suite.hunt.is_none() {
            let advice = "add one under [hunt] in suite.toml, or leave out --save";
            return Err(Failure::Usage(format!("--save needs a generator; {advice}")));
        }
        found_cases::check_destination(app, path)?;
    }
    let (console, look) = (&app.console, app.console.look);
    console.conclude(
        true,
        &format!("{} is valid, with {}.", escape(&suite.name), counted(suite.cases.len(), "case")),
    )?;
    let (engine, pool) = app.start_engine()?;
    let grader = Grader::new(&engine, &suite, &app.built_ins, &[]);
    if let Some(path) = &args.save {
        found_cases::check_effect(&Examiner::new(&grader)?, path)?;
    }
    let reference = prepare_reference(&grader)?;
    let proof = check::prove(&grader, &pool, &reference, &cases)?;

    let failed = proof.reference.cases.iter().filter(|case| case.verdict.is_failure()).count();
    let untried = proof.beyond_the_host;
    if failed == 0 && untried == 0 {
        console.conclude(true, "The reference passes.")?;
    } else if failed == 0 {
        console.conclude(
            false,
            &format!(
                "The reference is not proved: {} cannot be judged here.",
                counted(untried, "case")
            ),
        )?;
    } else {
        console.conclude(false, &format!("The reference fails {}.", counted(failed, "case")))?;
        console.print_untrusted(&(terminal::failures(&proof.reference, look) + "\n"))?;
    }
    for outcome in &proof.verifications {
        console.conclude(outcome.holds, &outcome.sentence)?;
    }
    for warning in &proof.warnings {
        console.say(Tone::Warning, &format!("warning: {warning}"))?;
    }
    if untried > 0 {
        proof.reference.notes.iter().try_for_each(|note| console.say(Tone::Warning, note))?;
        return Ok(Outcome::GraderFailed);
    }
    let mut has_gap = failed > 0 || proof.verifications.iter().any(|outcome| !outcome.holds);
    if args.mutants && failed > 0 {
        console.say(Tone::Plain, "No mistakes are tried until the reference passes.")?;
    } else if args.mutants {
        has_gap |= mutants::try_all(app, args, (&grader, &pool), &reference, &cases)?;
    }
    Ok(Outcome::of(&proof.reference.cases).max(if has_gap {
        Outcome::Failed
    } else {
        Outcome::Success
    }))
}
