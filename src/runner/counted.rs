//! A case with `limits.instructions`. Its count decides, and time only ends a run.

use crate::exec::counting::allowance;
use crate::judge::judge;
use crate::model::{Breach, End, Fault, Observation, Trial, Verdict, seconds};

/// How often a run that met its allowance below the limit gets four times as much.
const MOST_EXTENSIONS: u32 = 2;

pub fn observe_counted(
    trial: &Trial,
    limit: u64,
    observe: &dyn Fn(&Trial) -> Result<Observation, Fault>,
) -> Result<Observation, Fault> {
    let (given, mut roomy) = (trial.invocation.limits, trial.clone());
    for extension in 0..=MOST_EXTENSIONS {
        let limits = &mut roomy.invocation.limits;
        limits.time = allowance(limit) * 4_u32.pow(extension);
        limits.wall = limits.time + given.wall;
        let seen = observe(&roomy)?;
        match seen.end {
            End::Exceeded(Breach::Time { .. }) => continue,
            End::Exceeded(Breach::Instructions { .. } | Breach::Wall { .. }) => return Ok(seen),
            _ => return unless_valgrinds_fault(roomy, seen, observe),
        }
    }
    Err(Fault(format!(
        "Valgrind had not counted as far as the limit after {}. Grade it again on a faster machine.",
        seconds(roomy.invocation.limits.time)
    )))
}

/// Valgrind does not know every instruction or system call, so a failure must show without it too.
fn unless_valgrinds_fault(
    mut trial: Trial,
    counted: Observation,
    observe: &dyn Fn(&Trial) -> Result<Observation, Fault>,
) -> Result<Observation, Fault> {
    trial.invocation.limits.instructions = None;
    let verdicts =
        |seen: &Observation| Vec::from_iter(judge(&trial, seen).iter().map(|it| it.verdict));
    let with_valgrind = verdicts(&counted);
    if counted.instructions.is_some() && with_valgrind.iter().all(|&it| it == Verdict::Pass) {
        return Ok(counted);
    }
    let plain = observe(&trial)?;
    let without = verdicts(&plain);
    if counted.instructions.is_some() && without == with_valgrind {
        return Ok(Observation { instructions: counted.instructions, ..plain });
    } else if !without.contains(&Verdict::Pass) {
        return Ok(plain);
    }
    Err(Fault(
        "The program works, but valgrind cannot count its instructions. That comes of a sanitizer, \
         -march=native, or a process that is killed or only forked. Give the case `limits.time` \
         instead, or set a score with --adjust."
            .into(),
    ))
}
