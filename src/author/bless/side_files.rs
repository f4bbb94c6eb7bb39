//! The side files that bless rewrites, and the other cases that this would break.

use std::collections::HashMap;
use std::sync::Arc;

use crate::author::AuthorError;
use crate::author::expectations::Refreshed;
use crate::model::{Case, Content, Fixture, Rule, Slot, Suite, Trial};

#[derive(Default)]
struct Rewrites<'a> {
    by_path: HashMap<&'a str, &'a [u8]>,
    /// What each expectation of each case is to become.
    by_slot: HashMap<(&'a str, &'a Slot), &'a [u8]>,
    /// An input does not keep its path, but shares its bytes with every other use of that file.
    path_by_address: HashMap<*const [u8], &'a str>,
}

/// The new contents of the side files that cases already name, if no other use of them would break.
pub fn new_contents<'a>(
    suite: &'a Suite,
    changed: &[(&'a Case, &'a Refreshed)],
) -> Result<HashMap<&'a str, &'a [u8]>, AuthorError> {
    let mut rewrites = Rewrites::default();
    for &(case, fresh) in changed {
        for (slot, text) in &fresh.texts {
            let matcher = case.trial().and_then(|trial| trial.matcher(slot));
            let Some(Rule::File { path, bytes, .. }) = matcher.map(|matcher| &matcher.rule) else {
                continue;
            };
            rewrites.by_path.insert(path, text);
            rewrites.by_slot.insert((&case.id, slot), text);
            if !bytes.is_empty() {
                rewrites.path_by_address.insert(Arc::as_ptr(bytes), path);
            }
        }
    }
    for case in &suite.cases {
        let Some(trial) = case.trial() else { continue };
        if let Some(path) =
            rewrites.used_as_input(trial).or(rewrites.expected_otherwise(case, trial))
        {
            return Err(AuthorError::Unusable(format!(
                "{path} must change, but {} needs it to hold something else; give each case its \
                 own file",
                case.id
            )));
        }
    }
    Ok(rewrites.by_path)
}

impl<'a> Rewrites<'a> {
    fn used_as_input(&self, trial: &Trial) -> Option<&'a str> {
        let files = trial.invocation.files.values().filter_map(Fixture::content);
        files.chain(&trial.invocation.stdin).find_map(|content| match content {
            Content::Bytes { bytes, .. } => self.path_by_address.get(&Arc::as_ptr(bytes)).copied(),
            Content::Parts(_) => None,
        })
    }

    fn expected_otherwise(&self, case: &'a Case, trial: &'a Trial) -> Option<&'a str> {
        for (slot, matcher) in trial.texts() {
            if let Rule::File { path, .. } = &matcher.rule
                && let Some(written) = self.by_path.get(path.as_str())
                && self.by_slot.get(&(case.id.as_str(), slot)) != Some(written)
            {
                return Some(path);
            }
        }
        None
    }
}
