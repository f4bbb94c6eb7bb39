//! Gives an imported problem the time limit that its judge would: a multiple of what its own
//! solutions take on this machine.

use std::time::Duration;

use rayon::ThreadPool;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::{AuthorError, prepare_listed};
use crate::import::TimeRule;
use crate::model::{Case, Suite, Verdict, seconds};
use crate::runner::{Grader, grade_case};
use crate::sys::Engine;

/// What a solution may take for one test while it is measured.
pub const PATIENCE: &str = "60s";

/// The limit in seconds, and a note that says how it came about.
pub fn measure(
    (engine, pool): &(Engine, ThreadPool),
    suite: &Suite,
    rule: &TimeRule,
) -> Result<(f64, String), AuthorError> {
    let refusal = |reason: String| {
        AuthorError::Unusable(format!(
            "{}: no time limit is given, and {reason}; add `time_limit: SECONDS` under `limits`",
            rule.place
        ))
    };
    let grader = Grader::new(engine, suite, &[], &[]);
    let mut slowest: Option<(Duration, &String)> = None;
    let mut obstacle = "it is unclear which solution to work it out from".to_owned();
    for name in &rule.programs {
        let path = suite.folder.clone().unwrap_or_default().join(name);
        let submission = prepare_listed(&grader, &path)?;
        // One that cannot be built here says nothing of what a student's program needs here.
        if let Err(failure) = &submission.program {
            obstacle = format!("{name} does not build ({})", failure.message);
            continue;
        }
        let time_for = |case: &Case| {
            let result = grade_case(&grader, &submission, case, None).swap_remove(0);
            match result.verdict {
                Verdict::GraderError | Verdict::Timeout => Err(result.message),
                _ => Ok(result.cpu),
            }
        };
        let times: Result<Vec<_>, _> =
            pool.install(|| suite.cases.par_iter().map(time_for).collect());
        let times =
            times.map_err(|reason| refusal(format!("{name} cannot be timed ({reason})")))?;
        slowest = slowest.max(times.into_iter().max().map(|time| (time, name)));
    }
    let (time, name) = slowest.ok_or_else(|| refusal(obstacle))?;
    let steps = (time.as_secs_f64() * rule.multiplier / rule.resolution).ceil().max(1.0);
    let limit = (steps * rule.resolution * 1e3).round() / 1e3;
    let note = format!(
        "{}: no time limit is given, so it is {limit} s by the judge's rule: {} times the {} that {name} takes here, rounded up.",
        rule.place,
        rule.multiplier,
        seconds(time)
    );
    Ok((limit, note))
}
