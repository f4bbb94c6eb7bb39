//! What a batch is asked to do, and what that alone says of the class.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::entry::{Entry, Shard, fingerprint};
use super::site::{Contents, Download};
use super::staff::{Decisions, ListPaths, ListSheets, ManualCase, Said};
use super::store::{Manifest, Store};
use crate::model::{Case, CommandError, FORMAT};
use crate::runner::{Grader, class_scheme};
use crate::score;

pub struct Request<'a> {
    pub grader: &'a Grader<'a>,
    pub cases: &'a [&'a Case],
    /// Why this suite was used.
    pub chosen: &'a str,
    pub download: &'a Download,
    /// The grader's own files, which may lie among the submissions.
    pub own_files: &'a [PathBuf],
    pub out: &'a Path,
    pub lists: ListPaths<'a>,
    pub decisions: Decisions<'a>,
    pub fixes: Option<&'a Path>,
    /// Patterns for the students to grade; none for all.
    pub students: &'a [String],
    pub shard: Option<Shard>,
    pub regrade: bool,
    pub keep: bool,
}

/// The ids of the results that `--case` leaves out.
pub fn left_out(Request { grader, cases, .. }: &Request) -> HashSet<String> {
    let selected: HashSet<&String> = cases.iter().map(|case| &case.id).collect();
    let others = grader.suite.cases.iter().filter(|case| !selected.contains(&case.id));
    others.flat_map(Case::result_ids).collect()
}

/// The download, sorted into submissions.
pub fn contents(request: &Request, sheets: &ListSheets) -> Result<Contents, CommandError> {
    let Request { download, own_files, .. } = request;
    let mut known = Store::open(request.out).manifest().ok().flatten().unwrap_or_default();
    sheets.update(&mut known.said, &[])?;
    let numbers =
        known.said.listing.people.into_iter().filter_map(|person| person.number).collect();
    if download.path.canonicalize().is_ok_and(|class| own_files.contains(&class)) {
        return Err(CommandError::Unusable(
            "the class's folder cannot be the suite's, --fixes or --out as well; keep them apart"
                .into(),
        ));
    }
    let contents = download.contents(&[request.grader.suite], own_files, &numbers)?;
    if contents.entries.is_empty() {
        let found =
            contents.ignored.iter().take(10).fold(String::new(), |list, line| list + "\n  " + line);
        return Err(CommandError::Unusable(format!(
            "{} holds no submissions: each must be a folder, an archive or a program{found}",
            download.path.display()
        )));
    }
    Ok(contents)
}

/// Completes `manifest` with what the suite says.
pub fn describe(request: &Request, entries: &[Entry], manifest: Manifest) -> Manifest {
    let Request { grader, cases, .. } = request;
    let (suite, total) = (grader.suite, grader.report("", "", cases).total);
    let is_project = suite.build.is_some()
        && entries.iter().filter_map(Entry::files).any(|files| !files.may_be_prebuilt);
    let scheme = class_scheme(suite, cases, is_project);
    let (possible, _) = score::offered(scheme.lines());
    let manual: HashSet<&String> =
        cases.iter().filter(|case| case.is_manual()).map(|case| &case.id).collect();
    let manual_lines = scheme.lines().iter().filter(|line| manual.contains(&line.id));
    let manual_cases =
        manual_lines.map(|line| ManualCase { id: line.id.clone(), points: line.points }).collect();
    let worth: Vec<_> = cases
        .iter()
        .map(|case| {
            (fingerprint::of_case(suite, case), case.points, case.hidden, case.bonus, &case.needs)
        })
        .collect();
    let penalties: Vec<_> = suite
        .build
        .iter()
        .flat_map(|build| &build.fallbacks)
        .map(|fallback| (fallback.penalty.points, fallback.penalty.percent))
        .collect();
    Manifest {
        format: FORMAT,
        suite: suite.name.clone(),
        // Shards may run on machines with different guards, and each result says which it had.
        suite_fingerprint: fingerprint::of((
            fingerprint::of_settings(suite, &[]),
            worth,
            (&suite.groups, &suite.prerequisites, suite.deducts),
            penalties,
            total,
        )),
        shard: request.shard,
        download_fingerprint: request.shard.map(|_| fingerprint::of_download(entries)),
        finished: false,
        case_ids: cases.iter().flat_map(|case| case.result_ids()).collect(),
        has_hidden_cases: cases.iter().any(|case| case.hidden),
        said: Said { manual_cases, ..manifest.said },
        max_score: score::maximum(possible, total),
        ..manifest
    }
}
