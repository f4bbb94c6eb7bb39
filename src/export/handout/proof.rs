//! Shows that the students' copy grades as the suite does, by running the reference on it.

use std::collections::HashSet;

use rayon::ThreadPool;
use tempfile::TempDir;

use crate::author::{AuthorError, prepare_reference};
use crate::files::Bundle;
use crate::load::{self, Gaps, Source};
use crate::model::{BuiltIn, Case, CaseResult, Fault, Suite, Verdict, some_of};
use crate::runner::{Grader, grade_quietly};
use crate::sys::Engine;

/// What it takes to run the reference on a copy.
pub struct Rehearsal<'a> {
    pub original: &'a Suite,
    pub engine: &'a Engine,
    pub pool: &'a ThreadPool,
    pub built_ins: &'a [BuiltIn],
}

impl Rehearsal<'_> {
    /// With the folder that it lies in.
    pub(super) fn load(&self, files: &Bundle) -> Result<(Suite, TempDir), AuthorError> {
        let scratch = tempfile::tempdir().map_err(Fault::while_trying("make a scratch folder"))?;
        let folder = scratch.path().join("copy");
        files.write_into(&folder).map_err(Fault::while_trying("write the students' copy"))?;
        match load::load(&Source::Folder(folder.clone()), Gaps::Refuse, self.built_ins) {
            Ok(suite) => Ok((suite, scratch)),
            Err(error) => Err(AuthorError::Unusable(format!(
                "the visible cases make no usable suite by themselves, so nothing was written: {}",
                error.to_string().replace(&format!("{}/", folder.display()), "")
            ))),
        }
    }

    fn failures(&self, suite: &Suite, cases: &[&Case]) -> Result<Vec<CaseResult>, AuthorError> {
        let grader = Grader::new(self.engine, suite, self.built_ins, &[]);
        let reference = prepare_reference(&grader)?;
        let mut results = grade_quietly(&grader, self.pool, &reference, cases).cases;
        results.retain(|result| result.verdict.is_failure());
        Ok(results)
    }

    pub(super) fn failures_on_copy(&self, copy: &Suite) -> Result<Vec<CaseResult>, AuthorError> {
        // The command line may have let programs read more, or turned the memory check on.
        let copy = Suite {
            reference: self.original.reference.clone(),
            access: self.original.access.clone(),
            memory_check: self.original.memory_check,
            ..copy.clone()
        };
        self.failures(&copy, &Vec::from_iter(&copy.cases))
    }
}

/// Only a run shows that a referee imports a file which nothing names, or that a case misses one
/// which was left out.
pub fn prove(
    rehearsal: &Rehearsal,
    copy: &Suite,
    warnings: &mut Vec<String>,
) -> Result<(), AuthorError> {
    let (original, on_copy) = (rehearsal.original, rehearsal.failures_on_copy(copy));
    if on_copy.as_ref().is_ok_and(Vec::is_empty) {
        return Ok(());
    }
    let visible = original.cases.iter().map(|case| !case.hidden).collect();
    let on_original = match rehearsal.failures(original, &original.with_prerequisites(visible)) {
        Ok(failed) => failed,
        Err(reason) => {
            warnings.push(format!("the copy loads, but was not run: {reason}"));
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
    warnings.push(format!("the reference fails {ids}; `grader check` shows why"));
    Ok(())
}
