//! Which of several suites a target was written for.

use std::fs;
use std::path::Path;

use super::{Grader, grade_case, prepare};
use crate::exec::Target;
use crate::files::source_files;
use crate::model::{BuiltIn, Suite, Verdict};
use crate::sys::Engine;

/// Returns the suite's index and the reason.
pub fn recognise(
    engine: &Engine,
    suites: &[Suite],
    built_ins: &[BuiltIn],
    target: &Path,
) -> Option<(usize, String)> {
    by_name(suites, target).or_else(|| by_probe(engine, suites, built_ins, target))
}

/// The suite whose `binary` is the target's name or, for sources, the only one that they name.
fn by_name(suites: &[Suite], target: &Path) -> Option<(usize, String)> {
    let binary = |index: usize| suites[index].binary.as_deref().unwrap_or(&suites[index].name);
    let name = target.canonicalize().ok()?.file_name()?.to_owned();
    if let Some(index) = (0..suites.len())
        .find(|&index| [Some(&*name), target.file_name()].contains(&Some(binary(index).as_ref())))
    {
        return Some((index, format!("the program is named {}", binary(index))));
    }
    if !target.is_dir() {
        return None;
    }
    let mut mentions = name.as_encoded_bytes().to_ascii_lowercase();
    for entry in
        source_files(target, &[]).flatten().take(2000).filter(|entry| entry.file_type().is_file())
    {
        let file_name = entry.file_name().as_encoded_bytes().to_ascii_lowercase();
        if file_name.ends_with(b"makefile")
            && entry.metadata().is_ok_and(|found| found.len() < 1 << 20)
        {
            mentions.extend(fs::read(entry.path()).unwrap_or_default());
        }
        mentions.extend(file_name);
    }
    let named: Vec<usize> = (0..suites.len())
        .filter(|&index| memchr::memmem::find(&mentions, binary(index).as_bytes()).is_some())
        .collect();
    match named[..] {
        [index] => Some((index, format!("the sources name {}", binary(index)))),
        _ => None,
    }
}

/// The suite whose probe cases the target answers best, if one stands out.
fn by_probe(
    engine: &Engine,
    suites: &[Suite],
    built_ins: &[BuiltIn],
    target: &Path,
) -> Option<(usize, String)> {
    let share = |suite: &Suite| {
        let grader = Grader::new(engine, suite, built_ins, &[]);
        let submission = prepare(&grader, &Target::Path(target.into()), None);
        let probes: Vec<_> = suite.cases.iter().filter(|case| case.probe).collect();
        let passed = probes
            .iter()
            .filter(|case| {
                grade_case(&grader, &submission, case, None)
                    .iter()
                    .all(|result| result.verdict == Verdict::Pass)
            })
            .count();
        (passed * 1000).checked_div(probes.len()).unwrap_or(0)
    };
    let shares: Vec<usize> = suites.iter().map(share).collect();
    let best = *shares.iter().max().filter(|&&best| best > 0)?;
    match (0..suites.len()).filter(|&index| shares[index] == best).collect::<Vec<_>>()[..] {
        [index] => Some((index, "the program answers its probe cases".into())),
        _ => None,
    }
}
