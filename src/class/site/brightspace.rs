//! Brightspace's download: `USER-FOLDER - Full Name - DATE`, a folder an attempt.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::{ClassFolder, file_name};
use crate::class::entry::{Arrival, slug};
use crate::files::name_of;
use crate::model::{Review, Student, fixed_pattern, folded};
use crate::submission::Obstacle;

/// Older versions write flat files, with the file's name last.
static UPLOAD: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?s)^(\d+)-\d+ - (.+?) - ([^-]*\d{4}.*?|[\d.-]{8,10} .*?)(?: - (.+))?$")
});
static PIECE: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"\d+|[a-z]+"));

/// How each month starts in English, French, Spanish, Portuguese, German and Dutch.
const MONTHS: [&[&str]; 12] = [
    &["jan", "ene"],
    &["feb", "fev"],
    &["mar", "mrt", "maa"],
    &["apr", "avr", "abr"],
    &["may", "mai", "mei"],
    &["jun", "juin"],
    &["jul", "juil"],
    &["aug", "aou", "ago"],
    &["sep", "set"],
    &["oct", "out", "okt"],
    &["nov"],
    &["dec", "dic", "dez"],
];

type AttemptFiles = Vec<(PathBuf, Option<String>)>;

pub fn is_upload(name: &str) -> bool {
    UPLOAD.is_match(name)
}

pub fn entries(class: &mut ClassFolder) -> Option<Vec<Arrival>> {
    let paths = class.paths;
    paths.iter().find(|path| is_upload(&name_of(path)))?;
    let mut users: BTreeMap<String, (String, BTreeMap<String, AttemptFiles>)> = BTreeMap::new();
    for path in paths {
        match UPLOAD.captures(&name_of(path)) {
            Some(parts) => {
                let (_, attempts) = users
                    .entry(parts[1].into())
                    .or_insert_with(|| (parts[2].into(), BTreeMap::new()));
                let own_name = parts
                    .get(4)
                    .map(|file| file_name(file.as_str()))
                    .or_else(|| if path.is_file() { Some(name_of(path)) } else { None });
                attempts.entry(parts[3].into()).or_default().push((path.clone(), own_name));
            }
            None if name_of(path) == "index.html" => {}
            None => class.ignore_stray(path),
        }
    }
    Some(
        users
            .into_iter()
            .filter_map(|(user, (name, attempts))| entry(user, name, attempts))
            .collect(),
    )
}

fn entry(user: String, name: String, attempts: BTreeMap<String, AttemptFiles>) -> Option<Arrival> {
    let count = attempts.len();
    let can_be_ordered = attempts.keys().all(|date| moment(date).is_some());
    let (date, sources) = attempts.into_iter().max_by_key(|(date, _)| moment(date))?;
    let student = Student {
        id: format!("{}-{user}", slug(&name)),
        name,
        aliases: vec![user],
        site_time: moment(&date).map(|[year, month, day, minute]| {
            format!("{year}-{month:02}-{day:02} {}:{:02}", minute / 60, minute % 60)
        }),
        ..Student::default()
    };
    let mut entry = Arrival::of_sources(student, sources);
    entry.origin.is_resubmission = count > 1;
    if count == 1 {
        return Some(entry);
    }
    match entry.files.as_mut() {
        Some(files) if can_be_ordered => {
            files.remarks.push(format!("The last of {count} attempts was graded, that of {date}."))
        }
        Some(files) => {
            files.obstacle = Some(Obstacle::Held(Review {
                reason: format!(
                    "There are {count} attempts, and the grader cannot read their dates, such as \
                     {date}."
                ),
                next_step: "Remove all but the one that counts, and grade again.".into(),
            }));
        }
        None => {}
    }
    Some(entry)
}

/// Year, month, day and minute of `Oct 1, 2026 1205 PM`, `1 octobre 2026 12h05` or `2026-10-01
/// 1205`. `01-10-2026` could be either of two days, and gives nothing.
fn moment(date: &str) -> Option<[u32; 4]> {
    let plain = folded(date);
    let (numbers, words): (Vec<&str>, Vec<&str>) = PIECE
        .find_iter(&plain)
        .map(|piece| piece.as_str())
        .partition(|piece| piece.starts_with(|letter: char| letter.is_ascii_digit()));
    let named_month = words.iter().find_map(|word| {
        MONTHS.iter().position(|starts| starts.iter().any(|start| word.starts_with(start)))
    });
    let (year, month, day, time) = match (named_month, &numbers[..]) {
        (Some(month), [day, year, time @ ..]) if year.len() == 4 => {
            (year, month as u32 + 1, day, time)
        }
        (None, [year, month, day, time @ ..]) if year.len() == 4 => {
            (year, month.parse().ok()?, day, time)
        }
        _ => return None,
    };
    let clock: u32 = time.iter().take(2).copied().collect::<String>().parse().ok()?;
    let hour = match words.iter().find(|word| matches!(**word, "am" | "a" | "pm" | "p")) {
        Some(half) => clock / 100 % 12 + if half.starts_with('p') { 12 } else { 0 },
        None => clock / 100,
    };
    Some([year.parse().ok()?, month, day.parse().ok()?, hour.checked_mul(60)? + clock % 100])
}

#[cfg(test)]
mod tests {
    use super::moment;

    #[test]
    fn dates_are_put_in_order_or_refused() {
        let rising = [
            "Sep 30, 2026 1159 PM",
            "Oct 1, 2026 1205 AM",
            "1 octobre 2026 09h15",
            "Oct 1, 2026 945 AM",
            "2026-10-01 1205",
            "Oct 1, 2026 105 PM",
            "Oct 10, 2026 100 AM",
        ];
        assert!(rising.map(|date| moment(date).unwrap()).is_sorted_by(|one, next| one < next));
        assert_eq!(moment("01-10-2026 1205"), None);
    }
}
