//! Canvas: flat downloads of `name[_LATE]_USERID_FILEID_FILE`.

mod feedback;
mod gradebook;

pub use feedback::{pack, steps};
pub use gradebook::CanvasSheet;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::{ClassFolder, file_name};
use crate::class::entry::{Arrival, Upload, site_student};
use crate::files::{is_document, name_of};
use crate::model::visible::escape;
use crate::model::{Review, Student, fixed_pattern};
use crate::submission::{Obstacle, archive};

static ANONYMOUS: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"(?s)^((?i:late)_)?(anon_[[:alnum:]]+)_(\d+)_(.+)$"));
static TEXT_OR_LINK: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"^(?:.+_\d+|(?:LATE_)?anon_\w+)_(?:text|link)\.html$"));
static RENAMED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?s)^(.+)-(?:[1-7]|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})((?:\.[[:alnum:]]+){0,2})$",
    )
});

/// One reading of a name in a download.
struct Reading {
    owner: String,
    /// None under anonymous grading.
    user: Option<String>,
    is_late: bool,
    /// Later uploads have higher ones.
    file_id: u64,
    file: String,
}

/// Every reading, since a group's name and a file's can both hold `_` and numbers.
fn readings(name: &str) -> Vec<Reading> {
    if let Some(parts) = ANONYMOUS.captures(name) {
        let upload = |file_id| Reading {
            owner: parts[2].into(),
            user: None,
            is_late: parts.get(1).is_some(),
            file_id,
            file: parts[4].into(),
        };
        return parts[3].parse().ok().map(upload).into_iter().collect();
    }
    let words: Vec<&str> = name.split('_').collect();
    let reading = |at: usize| {
        let is_number = |word: &str| {
            if word.bytes().all(|byte| byte.is_ascii_digit()) {
                word.parse::<u64>().ok()
            } else {
                None
            }
        };
        let (_, file_id) = (is_number(words[at])?, is_number(words[at + 1])?);
        let is_late = at > 1 && words[at - 1].eq_ignore_ascii_case("late");
        let (owner, file) =
            (words[..if is_late { at - 1 } else { at }].join("_"), words[at + 2..].join("_"));
        if file.is_empty() {
            None
        } else {
            Some(Reading { owner, user: Some(words[at].into()), is_late, file_id, file })
        }
    };
    (1..words.len().saturating_sub(2)).filter_map(reading).collect()
}

pub fn is_upload(name: &str) -> bool {
    !readings(name).is_empty()
}

/// The error completes "The download".
pub fn entries(class: &mut ClassFolder) -> Result<Option<Vec<Arrival>>, String> {
    let (paths, known) = (class.paths, &class.known.numbers);
    let mut uses: HashMap<u64, usize> = HashMap::new();
    for path in paths {
        name_of(path)
            .split('_')
            .filter_map(|word| word.parse().ok())
            .for_each(|number| *uses.entry(number).or_default() += 1);
    }
    // A file's id is its own alone, and neither id is as short as a group's or an exercise's
    // number.
    let likeliest = |path: &PathBuf| {
        if !path.is_file() {
            return None;
        }
        readings(&name_of(path)).into_iter().rev().max_by_key(|upload| {
            let user = upload.user.as_deref().unwrap_or_default();
            let shorter = user.len().min(upload.file_id.to_string().len()).min(3);
            (upload.is_late, known.contains(user), uses.get(&upload.file_id) == Some(&1), shorter)
        })
    };
    let (mut owners, mut strays): (BTreeMap<_, Vec<(Reading, &PathBuf)>>, Vec<_>) =
        Default::default();
    for path in paths {
        match likeliest(path) {
            Some(upload) => owners
                .entry(upload.user.clone().unwrap_or(upload.owner.clone()))
                .or_default()
                .push((upload, path)),
            None => strays.push(path),
        }
    }
    // Names with a date in them have Canvas's shape too, but here one number is one person.
    let is_one_person = |uploads: &Vec<(Reading, _)>| {
        uploads.iter().all(|(upload, _)| upload.owner == uploads[0].0.owner)
    };
    let file_ids = || owners.values().flatten().map(|(upload, _)| upload.file_id);
    let has_own_ids = file_ids().collect::<HashSet<_>>().len() == file_ids().count();
    let is_known_as_plain = |path: &&PathBuf| class.known.plain_files.contains(&name_of(path));
    let shaped: Vec<&PathBuf> = owners.values().flatten().map(|(_, path)| *path).collect();
    if owners.is_empty()
        || !has_own_ids
        || !owners.values().all(is_one_person)
        || shaped.iter().any(is_known_as_plain)
    {
        return Ok(None);
    }
    if !owners.keys().any(|user| known.contains(user))
        && let Some(other) = strays.iter().find(|path| !is_document(path))
    {
        return Err(format!(
            "has an unclear layout: {} is named as Canvas names a file, and {} is not. If it is from \
             Canvas, give its --gradebook, or take out the other; if not, put each such file in a \
             folder with its student's name",
            escape(name_of(shaped[0])),
            escape(name_of(other))
        ));
    }
    for path in strays {
        if TEXT_OR_LINK.is_match(&name_of(path)) {
            class.ignore(path, "online text or a link, not files");
        } else {
            class.ignore_stray(path);
        }
    }
    Ok(Some(owners.into_values().map(|uploads| entry(class, uploads)).collect()))
}

/// A download holds the current attempt alone, so every file is kept and none replaces another.
fn entry(class: &ClassFolder, mut uploads: Vec<(Reading, &PathBuf)>) -> Arrival {
    uploads.sort_by_key(|(upload, _)| upload.file_id);
    let is_asked_for = |name: &str| class.suites.iter().any(|suite| suite.names_file(name));
    let restored: Vec<String> = uploads
        .iter()
        .map(|(upload, _)| match RENAMED.captures(&upload.file) {
            Some(parts) if !is_asked_for(&upload.file) && !is_mentioned(&upload.file, &uploads) => {
                format!("{}{}", &parts[1], &parts[2])
            }
            _ => upload.file.clone(),
        })
        .collect();
    let archives = restored.iter().filter(|name| archive::stem(name).is_some()).count();
    let (mut sources, mut clashes): (Vec<(PathBuf, Option<String>)>, Vec<&String>) =
        Default::default();
    for (order, ((upload, path), original)) in (1..).zip(uploads.iter().zip(&restored)) {
        let is_unique = restored.iter().filter(|other| *other == original).count() == 1;
        let mut name = file_name(if is_unique { original } else { &upload.file });
        if archives > 1 && archive::stem(&name).is_some()
            || sources.iter().any(|(_, taken)| taken.as_ref() == Some(&name))
        {
            name.insert_str(0, &format!("upload{order:02}-"));
        }
        if !is_unique && is_asked_for(original) && !clashes.contains(&original) {
            clashes.push(original);
        }
        sources.push(((*path).clone(), Some(name)));
    }
    let latest = sources.iter().rev().find_map(|(_, name)| archive::stem(name.as_ref()?));
    let latest = if archives > 1 { latest.map(String::from) } else { None };
    let first = &uploads[0].0;
    let late = uploads.iter().any(|(upload, _)| upload.is_late);
    let mut entry = Arrival::of_sources(
        Student { late, ..site_student(first.owner.clone(), first.user.clone()) },
        sources,
    );
    if let Some(files) = &mut entry.files {
        files.latest = latest;
    }
    for (upload, _) in &uploads {
        entry.origin.uploads.push(Upload { number: upload.file_id, name: file_name(&upload.file) });
    }
    if let Some((name, files)) = clashes.first().zip(entry.files.as_mut()) {
        if uploads.iter().any(|(upload, _)| upload.file == **name) {
            files.remarks.push(format!(
                "{name} was graded, though a numbered copy of it was handed in too."
            ));
        } else {
            files.obstacle = Some(Obstacle::Held(Review {
                reason: format!(
                    "Several numbered copies of {name} were handed in together, and it is unclear \
                     which counts."
                ),
                next_step:
                    "Remove the others from the download, or give the right one with --fixes."
                        .into(),
            }));
        }
    }
    entry
}

/// Whether the student's other files use this name as it is.
fn is_mentioned(name: &str, uploads: &[(Reading, &PathBuf)]) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    let mentions = |path: &Path| {
        fs::metadata(path).is_ok_and(|found| found.len() < 1 << 20)
            && fs::read(path)
                .is_ok_and(|text| memchr::memmem::find(&text, stem.as_bytes()).is_some())
    };
    uploads.iter().any(|(other, path)| {
        other.file != name && archive::stem(&other.file).is_none() && mentions(path)
    })
}
