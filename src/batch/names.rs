//! Students' names: as folder names, and as they are spelt from one system to the next.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::Student;

/// One spelling of each accent, whichever system wrote the file name.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}

fn without_accents(name: &str) -> String {
    // Unicode does not take these letters apart, but systems that lack them write them so.
    const PLAIN: [(char, &str); 14] = [
        ('ı', "i"),
        ('ł', "l"),
        ('Ł', "L"),
        ('ø', "o"),
        ('Ø', "O"),
        ('đ', "d"),
        ('Đ', "D"),
        ('ð', "d"),
        ('ß', "ss"),
        ('æ', "ae"),
        ('Æ', "Ae"),
        ('œ', "oe"),
        ('Œ', "Oe"),
        ('þ', "th"),
    ];
    let bare: String = name.nfd().filter(|&letter| !is_combining_mark(letter)).nfc().collect();
    if bare.is_ascii() {
        bare
    } else {
        PLAIN.iter().fold(bare, |name, (letter, plain)| name.replace(*letter, plain))
    }
}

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

/// The name's letters alone, starting from each of its words, so that "Zoë van Dam",
/// "van Dam, Zoe" and "vandamzoe" have a spelling in common.
fn spellings(name: &str) -> Vec<String> {
    let plain = without_accents(name).to_lowercase();
    let words: Vec<&str> = plain
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    (0..words.len()).map(|first| [&words[first..], &words[..first]].concat().concat()).collect()
}

/// Finds students by whatever a sheet calls them.
pub struct Directory<'a> {
    students: Vec<(&'a Student, Vec<String>)>,
}

impl<'a> Directory<'a> {
    pub fn new(students: impl Iterator<Item = &'a Student> + Clone) -> Self {
        let prefix = shared_prefix(students.clone().map(|student| student.name.as_str()));
        let known_as = |student: &Student| {
            [spellings(&student.name), spellings(&student.name[prefix..])].concat()
        };
        Self { students: students.map(|student| (student, known_as(student))).collect() }
    }

    /// The indexes of those whom any of the `labels` fits, by the surest kind of match there is.
    pub fn find(&self, labels: &[&str]) -> Vec<usize> {
        let matching = |fits: &dyn Fn(&Student, &[String]) -> bool| {
            let found: Vec<usize> = (0..self.students.len())
                .filter(|&index| fits(self.students[index].0, &self.students[index].1))
                .collect();
            (!found.is_empty()).then_some(found)
        };
        // The part of an address before the @ is often the login that names a folder.
        let forms = labels
            .iter()
            .flat_map(|label| [Some(*label), label.split_once('@').map(|(login, _)| login)])
            .flatten();
        let spelt: Vec<String> = forms.flat_map(spellings).collect();
        matching(&|student, _| {
            student.number.as_deref().is_some_and(|number| labels.contains(&number))
        })
        .or_else(|| matching(&|student, _| labels.contains(&&*student.id)))
        .or_else(|| {
            matching(&|_, known_as| known_as.iter().any(|spelling| spelt.contains(spelling)))
        })
        .unwrap_or_default()
    }
}

/// The length of what every name starts with, up to a dash: `hw1-` in cloned repositories.
fn shared_prefix<'a>(mut names: impl Iterator<Item = &'a str>) -> usize {
    let first = names.next().unwrap_or_default().as_bytes();
    let shared = names
        .map(|name| {
            first.iter().zip(name.as_bytes()).take_while(|(one, other)| one == other).count()
        })
        .min()
        .unwrap_or(0);
    first[..shared].iter().rposition(|byte| b"-_".contains(byte)).map_or(0, |at| at + 1)
}
