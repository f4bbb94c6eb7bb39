//! Students' names: as folder names, and as they are spelt from one system to the next.

use std::collections::HashSet;

use crate::model::{Student, composed, folded, without_accents};

/// Safe as a folder's name and in a link.
pub fn slug(name: &str) -> String {
    let plain = without_accents(name);
    let words = plain
        .split(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter))
        .filter(|word| !word.is_empty());
    let slug: String =
        words.collect::<Vec<_>>().join("-").trim_start_matches('.').chars().take(48).collect();
    if slug.is_empty() { "student".into() } else { slug }
}

/// With the id that a course site's student has.
pub fn site_student(name: String, number: Option<String>) -> Student {
    let id =
        number.as_ref().map_or_else(|| slug(&name), |number| format!("{}-{number}", slug(&name)));
    Student { id, name, number, ..Student::default() }
}

/// In lower case, without accents.
pub fn words(name: &str) -> Vec<String> {
    let plain = folded(name).replace(['\'', '’'], "");
    plain
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

/// The name's letters alone, starting from each of its words, so that "Zoë van Dam",
/// "van Dam, Zoe" and "vandamzoe" have a spelling in common.
pub fn spellings(name: &str) -> Vec<String> {
    /// No name has more, and each word costs a spelling.
    const MOST_WORDS: usize = 12;
    let words = words(name);
    (0..words.len().min(MOST_WORDS))
        .map(|first| [&words[first..], &words[..first]].concat().concat())
        .collect()
}

/// Whether two names can be one person's. It is lenient, as it only confirms what a number says:
/// sites drop middle names, and letters that they cannot write.
pub fn agree(one: &str, other: &str) -> bool {
    let in_ascii =
        |name: &str| spellings(&composed(name).replace(|letter: char| !letter.is_ascii(), ""));
    let [ours, theirs] = [one, other].map(|name| [spellings(name), in_ascii(name)].concat());
    let is_within = |few: &[String], many: &[String]| match few {
        // Canvas runs the words together.
        [joined] => {
            many.iter().filter(|word| joined.contains(*word)).map(String::len).sum::<usize>()
                == joined.len()
                && !many.contains(joined)
        }
        _ => few.len() > 1 && few.iter().all(|word| many.contains(word)),
    };
    ours.iter().any(|spelling| theirs.contains(spelling))
        || is_within(&words(one), &words(other))
        || is_within(&words(other), &words(one))
}

/// A team's name as Moodle writes it in a folder's, which differs between its versions.
pub fn team_folder_name(name: &str) -> String {
    let unescaped = ["&amp;", "amp;", "&lt;", "lt;", "&gt;", "gt;", "&quot;", "quot;"]
        .iter()
        .fold(composed(name), |name, entity| name.replace(entity, ""));
    let safe =
        unescaped.replace('_', " ").replace(|letter: char| "&<>\"`|':\\/".contains(letter), "");
    safe.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The same, for sites that keep only the letters and digits.
pub fn team_letters(name: &str) -> String {
    words(&team_folder_name(name)).concat()
}

/// `in_use` is in lower case.
pub fn free_id(wanted: &str, in_use: &mut HashSet<String>) -> String {
    let (mut id, mut count) = (wanted.to_owned(), 1);
    while !in_use.insert(id.to_lowercase()) {
        count += 1;
        id = format!("{wanted}-{count}");
    }
    id
}
