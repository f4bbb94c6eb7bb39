//! Lays staff's files over a student's.

use std::fs;
use std::io;
use std::path::Path;

use crate::files::{find_project, overlay, source_files};
use crate::judge::changes;
use crate::model::visible::escape;
use crate::model::{Content, FileChange};
use crate::sys::files;

/// Lays the files over the project or, if their paths say so, over a folder above it.
pub fn lay_over(fixes: &Path, submission: &Path, marks: &[String]) -> io::Result<Vec<FileChange>> {
    let mut names = Vec::new();
    for entry in source_files(fixes, &[]) {
        let path = entry?.into_path();
        if path.is_file() {
            names.push(path.strip_prefix(fixes).unwrap_or(&path).to_owned());
        }
    }
    let (project, _) = find_project(submission, marks, "");
    let fit = |base: &Path| -> usize {
        names
            .iter()
            .map(|name| name.ancestors().filter(|part| base.join(part).exists()).count())
            .sum()
    };
    let bases = project.ancestors().take_while(|base| base.starts_with(submission));
    let base = bases.min_by_key(|base| std::cmp::Reverse(fit(base))).unwrap_or(submission);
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
        overlay(base, &name.to_string_lossy(), &Content::Bytes { bytes: after.into(), runnable })?;
    }
    Ok(changed)
}
