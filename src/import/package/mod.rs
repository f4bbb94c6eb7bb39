//! A problem package, as Kattis, the ICPC and DOMjudge use.

mod by_grader;
mod by_maximum;
mod case_file;
mod constants;
mod groups;
mod limits;
mod problem;
mod submissions;
mod worth;

use std::path::Path;

use super::draft::{Draft, refusal};
use super::yaml::Yaml;
use crate::model::CommandError;
use groups::TestGroup;
use problem::{Package, PackageVersion};

pub const MARK: &str = "problem.yaml";
pub const DOMJUDGE_MARK: &str = "domjudge-problem.ini";

pub fn read(top: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    let package = Package::open(top, Yaml::read(&top.join(MARK), draft)?, draft)?;
    if package.has_validator {
        package.copy_validator(draft)?;
    }
    let root = TestGroup::read_all(&package, draft)?;
    let groups = if !package.is_scored {
        by_grader::pass_or_fail(&root)?
    } else if is_scored_by_grader(&package, &root)? {
        by_grader::score(&package, &root)?
    } else {
        by_maximum::score(&package, &root)?
    };
    let Some(scale) = worth::Scale::of(&groups) else {
        let reason = "its tests earn nothing, or more than a million; mend their scores";
        return Err(refusal(root.folder.display(), reason));
    };
    for group in &groups {
        case_file::write(&package, group, &scale, draft)?;
    }
    let solutions = submissions::copy_all(&package, draft)?;
    constants::fill_in(&package, draft)?;
    draft.settings = format!(
        "{}exclude = [\"submissions\", \"data\"]\n{}\n[build]\n{}\n[limits]\n{}",
        scale.total_line(),
        solutions.lines,
        limits::of_the_build(&package)?,
        limits::of_a_run(&package, solutions.in_time, draft)?,
    );
    Ok(())
}

/// The draft was scored as the legacy version is, until it got the keys of 2025-09.
fn is_scored_by_grader(package: &Package, root: &TestGroup) -> Result<bool, CommandError> {
    let (older, newer) = (root.any_of(&by_grader::KEYS), root.any_of(&by_maximum::KEYS));
    match (package.version, older, newer) {
        (PackageVersion::Legacy | PackageVersion::Draft, Some(_), None)
        | (PackageVersion::Legacy, None, None) => Ok(true),
        (PackageVersion::Legacy, _, Some((file, key))) | (_, Some((file, key)), _) => {
            let reason = format!(
                "`{key}` belongs to another version of the format; remove it, or mend `problem_format_version` in {MARK}"
            );
            Err(file.refuse(key, reason))
        }
        (_, None, _) => Ok(false),
    }
}
