//! Which files of a folder that hidden cases use too the visible cases need.
//!
//! A hidden case can spell a path in any number of ways, so nothing is read from that. The
//! reference is run without some of the files, and those that it fails without are needed.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::Path;

use super::proof::Rehearsal;
use crate::author::AuthorError;
use crate::exec::shortfall;
use crate::files::{Bundle, Packed};
use crate::model::{Fixture, Suite, Task};
use crate::sys::Engine;

/// Each runs the reference on every visible case.
const MOST_TRIALS: usize = 1000;

/// A file, a link or a folder that goes out only if it is needed.
pub struct Doubtful {
    /// From the suite's folder.
    pub path: String,
    pub packed: Packed,
    /// Where programs find it.
    pub work_paths: Vec<String>,
}

impl Doubtful {
    fn emptied(&self) -> Packed {
        match &self.packed {
            Packed::File { mode, .. } => Packed::File { bytes: Vec::new(), mode: *mode },
            other => other.clone(),
        }
    }
}

#[derive(Default)]
pub struct Needed {
    pub files: Bundle,
    /// Those of them whose names are needed, and which are never read. They go out empty.
    pub emptied: Vec<String>,
}

pub struct NeedSearch<'a> {
    rehearsal: &'a Rehearsal<'a>,
    /// Makes a whole copy, with these files in it too.
    copy_with: &'a dyn Fn(Bundle) -> Bundle,
    all: &'a [Doubtful],
    /// The ids of the cases that the reference fails with every file there.
    failed_anyway: HashSet<String>,
    trials: Cell<usize>,
}

impl<'a> NeedSearch<'a> {
    /// If the reference cannot be run, nothing is seen to be needed.
    pub fn run(
        rehearsal: &'a Rehearsal,
        copy_with: &'a dyn Fn(Bundle) -> Bundle,
        all: &'a [Doubtful],
    ) -> Result<Needed, AuthorError> {
        let (failed_anyway, trials) = Default::default();
        let mut search = Self { rehearsal, copy_with, all, failed_anyway, trials };
        let everything = Vec::from_iter(all);
        if all.is_empty() || search.passes(&everything, &[])? {
            return Ok(Needed::default());
        }
        let Ok(failed_anyway) = search.failures(&[], &[]) else { return Ok(Needed::default()) };
        search.failed_anyway = failed_anyway;
        let present = culprits(&everything, &|some| search.passes(some, &[]))?;
        // A compiler may make do with an empty header, and a validator is no program's data.
        let is_data =
            |path: &String| rehearsal.original.build.iter().all(|it| !it.files.contains_key(path));
        let may_be_emptied = |it: &&Doubtful| {
            matches!(&it.packed, Packed::File { bytes, .. } if !bytes.is_empty())
                && !it.work_paths.is_empty()
                && it.work_paths.iter().all(is_data)
        };
        let files = Vec::from_iter(present.iter().copied().filter(may_be_emptied));
        let read = culprits(&files, &|some| search.passes(&[], some))?;
        let read: HashSet<&String> = read.iter().map(|it| &it.path).collect();
        let mut needed = Needed::default();
        for one in present {
            if may_be_emptied(&one) && !read.contains(&one.path) {
                needed.files.add(&one.path, one.emptied());
                needed.emptied.push(one.path.clone());
            } else {
                needed.files.add(&one.path, one.packed.clone());
            }
        }
        Ok(needed)
    }

    fn passes(&self, absent: &[&Doubtful], locked: &[&Doubtful]) -> Result<bool, AuthorError> {
        if self.trials.replace(self.trials.get() + 1) == MOST_TRIALS {
            return Err(AuthorError::Unusable(format!(
                "after {MOST_TRIALS} runs of the reference it is still not known which files beside {} \
                 the visible cases need; keep hidden cases' data in a folder of its own, or hand out \
                 a folder with --include PATH",
                self.all[0].path
            )));
        }
        Ok(self.failures(absent, locked).is_ok_and(|failed| failed.is_subset(&self.failed_anyway)))
    }

    fn failures(
        &self,
        absent: &[&Doubtful],
        locked: &[&Doubtful],
    ) -> Result<HashSet<String>, AuthorError> {
        let absent: HashSet<&Path> = absent.iter().map(|it| it.path.as_ref()).collect();
        let mut files = Bundle::default();
        for one in self.all {
            if !Path::new(&one.path).ancestors().any(|path| absent.contains(path)) {
                files.add(&one.path, one.packed.clone());
            }
        }
        locked.iter().for_each(|one| files.add(&one.path, one.emptied()));
        let (mut suite, _folder) = self.rehearsal.load(&(self.copy_with)(files))?;
        lock(self.rehearsal.engine, &mut suite, locked);
        Ok(self.rehearsal.failures_on_copy(&suite)?.into_iter().map(|result| result.id).collect())
    }
}

/// Makes these unreadable wherever they are placed. Where no mode keeps a program out, a folder
/// takes the file's place.
fn lock(engine: &Engine, suite: &mut Suite, locked: &[&Doubtful]) {
    for case in &mut suite.cases {
        let Task::Run(trial) = &mut case.task else { continue };
        for path in locked.iter().flat_map(|one| &one.work_paths) {
            let Some(Fixture::File { mode, .. }) = trial.invocation.files.get_mut(path) else {
                continue;
            };
            *mode = Some(0);
            if shortfall::beyond_the_host(engine, false, trial).is_some() {
                trial.invocation.files.insert(path.clone(), Fixture::Folder { mode: None });
            }
        }
    }
}

/// Those that each, spoilt alone, make the reference fail. Halves that it can do without are
/// settled in one trial.
fn culprits<'a, T>(
    suspects: &[&'a T],
    passes_without: &dyn Fn(&[&'a T]) -> Result<bool, AuthorError>,
) -> Result<Vec<&'a T>, AuthorError> {
    if suspects.is_empty() || passes_without(suspects)? {
        return Ok(Vec::new());
    } else if suspects.len() == 1 {
        return Ok(suspects.into());
    }
    let (first, second) = suspects.split_at(suspects.len() / 2);
    Ok([culprits(first, passes_without)?, culprits(second, passes_without)?].concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn just_what_is_needed_is_found_in_few_trials() {
        let (mut random, numbers) = (Random::new(3), Vec::from_iter(0..256));
        for _ in 0..100 {
            let mut needed = Vec::from_iter((0..random.below(4)).map(|_| random.below(256)));
            needed.sort();
            needed.dedup();
            let trials = Cell::new(0);
            let passes_without = |absent: &[&usize]| {
                trials.set(trials.get() + 1);
                Ok(absent.iter().all(|number| !needed.contains(number)))
            };
            let found = culprits(&Vec::from_iter(&numbers), &passes_without).unwrap();
            assert_eq!(found, Vec::from_iter(&needed));
            assert!(trials.get() <= 1 + 16 * needed.len());
        }
    }
}
