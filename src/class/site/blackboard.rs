//! Blackboard's flat download: `ASSIGNMENT_USER_attempt_TIME_FILE`, with a receipt for each
//! attempt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::plain::common_prefix;
use super::{ClassFolder, file_name};
use crate::class::entry::{Arrival, slug, team_letters};
use crate::files::name_of;
use crate::model::{Student, Text, composed, fixed_pattern};

static UPLOAD: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?s)^(.+?)_[[:alpha:]]+_([0-9]{4}(?:-[0-9]{2}){5})(?:\.txt|_(.+))$")
});
/// Its labels are translated, so a receipt is read by its shape.
static NAME_LINE: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"^[^:\n]*:\s*(.+?)\s*\(([^()\n]+)\)\s*(?:\n|$)"));

#[derive(Default)]
struct Delivery<'a> {
    receipt: String,
    files: Vec<(&'a PathBuf, String)>,
}

pub fn is_upload(name: &str) -> bool {
    name.contains("_attempt_") && UPLOAD.is_match(name)
}

pub fn entries(class: &mut ClassFolder) -> Option<Vec<Arrival>> {
    let paths = class.paths;
    paths.iter().find(|path| is_upload(&name_of(path)))?;
    // By what stands before `_attempt_`, then by time.
    let mut owners: BTreeMap<String, BTreeMap<String, Delivery>> = BTreeMap::new();
    for path in paths {
        let name = name_of(path);
        let Some(parts) = UPLOAD.captures(&name) else {
            class.ignore_stray(path);
            continue;
        };
        let attempt =
            owners.entry(parts[1].into()).or_default().entry(parts[2].into()).or_default();
        match parts.get(3) {
            Some(file) => attempt.files.push((path, file.as_str().into())),
            None => attempt.receipt = read_receipt(path),
        }
    }
    // A few resubmissions cannot show where the assignment's name ends, as the whole class did.
    let fitting = |prefix: &String| {
        let logins = owners.keys().filter_map(|owner| owner.strip_prefix(prefix));
        logins.filter(|login| class.known.labels.contains(&team_letters(login))).count()
    };
    let (own, known) = (common_prefix(owners.keys().map(String::as_str)), &class.known.prefix);
    let is_known = !known.is_empty()
        && owners.keys().all(|owner| owner.starts_with(known))
        && fitting(known) >= fitting(&own);
    class.prefix = if is_known { known.clone() } else { own };
    let mut entries = Vec::new();
    for (owner, attempts) in &owners {
        let with_files: Vec<(&String, &Delivery)> =
            attempts.iter().filter(|(_, attempt)| !attempt.files.is_empty()).collect();
        let Some((&(time, last), earlier)) = with_files.split_last() else {
            class.ignore(Path::new(owner), "a receipt or a comment, with no files");
            continue;
        };
        let sources = last.files.iter().map(|(path, name)| {
            (
                (*path).clone(),
                Some(original_name(&last.receipt, path).unwrap_or_else(|| file_name(name))),
            )
        });
        let mut entry =
            Arrival::of_sources(student(owner, &class.prefix, &last.receipt), sources.collect());
        entry.origin.student.site_time =
            Some(format!("{} {}", &time[..10], time[11..].replace('-', ":")));
        entry.origin.is_resubmission = !earlier.is_empty();
        if !earlier.is_empty()
            && let Some(files) = entry.files.as_mut()
        {
            files.remarks.push(format!(
                "The last of {} attempts was graded, that of {time}.",
                with_files.len()
            ));
        }
        entries.push(entry);
    }
    Some(entries)
}

fn read_receipt(path: &Path) -> String {
    let is_small = path.metadata().is_ok_and(|found| found.len() < 1 << 20);
    let bytes = if is_small { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    composed(&Text::decode(&bytes).content)
}

/// The assignment's name and the user's can both hold `_`, so the receipt is the surer source.
fn student(owner: &str, assignment: &str, receipt: &str) -> Student {
    let named =
        NAME_LINE.captures(receipt).filter(|named| owner.ends_with(&format!("_{}", &named[2])));
    let (name, login) = match &named {
        Some(named) => (&named[1], &named[2]),
        None if assignment.is_empty() => (owner, owner.rsplit('_').next().unwrap_or(owner)),
        None => [owner.strip_prefix(assignment).unwrap_or(owner); 2].into(),
    };
    Student {
        id: slug(login),
        name: name.into(),
        login: Some(login.into()),
        aliases: vec![login.into()],
        ..Student::default()
    }
}

/// The receipt gives each file's own name on the line before its name in the download.
fn original_name(receipt: &str, path: &Path) -> Option<String> {
    let values: Vec<&str> =
        receipt.lines().filter_map(|line| Some(line.split_once(": ")?.1.trim())).collect();
    let name = name_of(path);
    let pair = values.windows(2).rfind(|pair| pair[1] == name)?;
    pair[0].rsplit(['/', '\\']).next().map(file_name)
}
