//! Sizes, times and lists, as messages write them.

use std::time::Duration;

pub fn size(bytes: u64) -> String {
    let unit = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")]
        .into_iter()
        .find(|&(unit, _)| bytes >= unit);
    match unit {
        Some((unit, name)) => {
            format!("{} {name}", (bytes as f64 * 10.0 / unit as f64).round() / 10.0)
        }
        None if bytes == 1 => "1 byte".into(),
        None => format!("{bytes} bytes"),
    }
}

pub fn seconds(time: Duration) -> String {
    format!("{} s", time.as_millis() as f64 / 1000.0)
}

/// "1,234,567".
pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// "a, b, c and 4 more".
pub fn some_of(names: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = names.len().saturating_sub(most);
    let shown = names.take(most).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// The known word that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(200).collect();
    let distance = |candidate: &str| {
        let edits = strsim::damerau_levenshtein(&word, &candidate.to_lowercase());
        let extends = candidate.len() > 2
            && word.len() > 2
            && (word.starts_with(candidate) || candidate.starts_with(&word));
        let most = word.chars().count().max(candidate.chars().count()).div_ceil(3);
        if edits <= most || extends { Some(edits) } else { None }
    };
    known
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate)?, candidate)))
        .min()
        .map(|(_, best)| best)
}
