//! Finds and proves the names by which `results.alone` selects each test, by trying them on the reference.

use crate::exec::Program;
use crate::judge::{TestNames, count_unlisted, judge};
use crate::model::{Fault, Trial, Verdict};
use crate::runner::{Grader, observe};

pub enum Selected {
    Alone,
    WithOthers,
    /// What was said of the run.
    Missed(String),
}

pub fn try_alone(
    grader: &Grader,
    program: &Program,
    trial: &Trial,
    (name, seed): (&str, u64),
) -> Result<Selected, Fault> {
    let alone = trial.alone(name);
    let seen = observe(grader, program, &alone, seed)?;
    let finding = judge(&alone, &seen).swap_remove(0);
    Ok(match alone.results().map_or(0, |results| count_unlisted(results, &seen)) {
        _ if finding.verdict != Verdict::Pass => Selected::Missed(finding.message),
        0 => Selected::Alone,
        _ => Selected::WithOthers,
    })
}

/// For each test, the first name that selects it alone or, failing that, at all.
pub fn names_to_list(
    grader: &Grader,
    program: &Program,
    (trial, seed): (&Trial, u64),
    tests: Vec<TestNames>,
) -> Result<Vec<String>, Fault> {
    let (mut names, mut last_way) = (Vec::new(), 0);
    for TestNames { usual, mut selectors } in tests {
        // A runner spells all its tests alike.
        selectors.sort_by_key(|&(way, _)| way != last_way);
        let (mut tried, mut best) = (Vec::new(), None);
        for (way, name) in selectors {
            if tried.contains(&name) {
                continue;
            }
            match try_alone(grader, program, trial, (&name, seed))? {
                Selected::Alone => {
                    (best, last_way) = (Some(name), way);
                    break;
                }
                Selected::WithOthers => best = best.or(Some(name.clone())),
                Selected::Missed(_) => {}
            }
            tried.push(name);
        }
        names.push(best.unwrap_or(usual));
    }
    Ok(names)
}
