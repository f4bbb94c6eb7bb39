//! Lays staff's files over a student's.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::{Inventory, overlay, source_files};
use crate::judge::changes;
use crate::model::visible::escape;
use crate::model::{Content, FileChange, Suite};
use crate::sys::files;

/// Lays the files over the project or, if their paths say so, over a folder above it.
pub fn lay_over(fixes: &Path, submission: &Path, suite: &Suite) -> io::Result<Vec<FileChange>> {
    let mut names = Vec::new();
    for entry in source_files(fixes, &[]) {
        let path = entry?.into_path();
        if path.is_file() {
            names.push(path.strip_prefix(fixes).unwrap_or(&path).to_owned());
        }
    }
    let fit = |base: &Path| -> usize {
        names
            .iter()
            .map(|name| name.ancestors().filter(|part| base.join(part).exists()).count())
            .sum()
    };
    let base = base_for(submission, suite, fit);
    let mut changed = Vec::new();
    for name in &names {
        let (source, target) = (fixes.join(name), base.join(name));
        let (after, before) = (fs::read(&source)?, fs::read(&target).ok());
        let runnable = files::is_runnable(&source) || files::is_runnable(&target);
        if before.as_ref() != Some(&after) {
            changed.push(FileChange {
                path: escape(name.to_string_lossy().as_bytes()),
                diff: changes(&before.unwrap_or_default(), &after),
            });
        }
        overlay(&base, &name.to_string_lossy(), &Content::Bytes { bytes: after.into(), runnable })?;
    }
    Ok(changed)
}

/// The project, or a folder above one, that the fixes fit best. Between projects that they fit
/// alike, it is the folder around them, as nothing shows which is meant.
fn base_for(submission: &Path, suite: &Suite, fit: impl Fn(&Path) -> usize) -> PathBuf {
    let inventory = Inventory::of(submission, &[]);
    let mut projects = Vec::new();
    for scope in inventory.scopes(suite.project_folder.as_deref()) {
        let found = inventory.projects(scope, &suite.project_marks());
        projects.extend(if found.is_empty() { vec![inventory.unwrapped(scope)] } else { found });
    }
    projects.dedup_by(|inner, outer| inner.starts_with(outer));
    let around = projects.iter().flat_map(|project| project.ancestors());
    let mut bases: Vec<&Path> = around.filter(|base| base.starts_with(submission)).collect();
    let best = bases.iter().map(|base| fit(base)).max();
    bases.retain(|base| Some(fit(base)) == best);
    let is_shared = |folder: &&Path| {
        bases.iter().all(|base| base.starts_with(folder) || folder.starts_with(base))
    };
    bases[0].ancestors().find(is_shared).unwrap_or(submission).into()
}
