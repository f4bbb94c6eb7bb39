//! Shows that the students' copy grades as the suite does, by running the reference on it.

use std::collections::HashSet;

use rayon::ThreadPool;

use super::Handout;
use crate::author::{AuthorError, prepare_reference};
use crate::model::{BuiltIn, Case, CaseResult, Suite, Verdict, some_of};
use crate::runner::{Grader, grade_quietly};
use crate::sys::Engine;

/// Only a run shows that a referee imports a file which nothing names, or that a case misses one
/// which was left out.
pub fn prove(
    handout: &mut Handout,
    original: &Suite,
    (engine, pool): (&Engine, &ThreadPool),
    built_ins: &[BuiltIn],
) -> Result<(), AuthorError> {
    let failures = |suite: &Suite, cases: &[&Case]| -> Result<Vec<CaseResult>, AuthorError> {
        let grader = Grader::new(engine, suite, built_ins, &[]);
        let mut results = grade_quietly(&grader, pool, &prepare_reference(&grader)?, cases).cases;
        results.retain(|result| result.verdict.is_failure());
        Ok(results)
    };
    // The command line may have let programs read more, or turned the memory check on.
    let copy = Suite {
        reference: original.reference.clone(),
        access: original.access.clone(),
        memory_check: original.memory_check,
        ..handout.suite.clone()
    };
    let on_copy = failures(&copy, &Vec::from_iter(&copy.cases));
    if on_copy.as_ref().is_ok_and(Vec::is_empty) {
        return Ok(());
    }
    let visible = original.cases.iter().map(|case| !case.hidden).collect();
    let on_original = match failures(original, &original.with_prerequisites(visible)) {
        Ok(failed) => failed,
        Err(reason) => {
            handout.warnings.push(format!("the copy loads, but was not run: {reason}"));
            return Ok(());
        }
    };
    let failed_anyway: HashSet<&String> = on_original.iter().map(|result| &result.id).collect();
    let on_copy = on_copy?;
    let is_new = |result: &&CaseResult| {
        !failed_anyway.contains(&result.id) && result.verdict != Verdict::Blocked
    };
    if let Some(result) = on_copy.iter().find(is_new) {
        return Err(AuthorError::Unusable(format!(
            "the reference passes {} in the suite, but not in the students' copy, so nothing was \
             written: {}\nThe case needs a file that was left out. Hide the case, or hand the file \
             out with --include PATH.",
            result.id, result.message
        )));
    }
    let ids = some_of(on_copy.iter().map(|result| result.id.clone()), 6);
    handout.warnings.push(format!("the reference fails {ids}; `grader check` shows why"));
    Ok(())
}
