//! What the Status column of Moodle's worksheet says, in the course's language:
//! `Submitted for grading - 1 day 3 hours late - Extension granted until: DATE`.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Delay, fixed_pattern, folded};

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"([0-9]+)\s*(\p{Alphabetic}*)"));

const DRAFT: [&str; 8] =
    ["draft", "entwurf", "brouillon", "borrador", "bozza", "rascunho", "taslak", "concept"];
const NOTHING: [&str; 8] = [
    "no submission",
    "keine abgabe",
    "pas de travail",
    "sin entrega",
    "nessuna consegna",
    "nenhum envio",
    "gonderim yok",
    "geen inzending",
];
/// Each unit's seconds, and how its name starts in English, German, French, Spanish, Italian,
/// Portuguese, Dutch and Turkish. The largest comes first.
const UNITS: [(u64, &[&str]); 5] = [
    (365 * 86_400, &["year", "jahr", "an", "jaar", "jaren", "yil"]),
    (86_400, &["day", "tag", "jour", "dia", "giorn", "dag", "gun"]),
    (3600, &["hour", "stund", "heure", "hora", "ora", "ore", "uur", "uren", "saat"]),
    (60, &["min", "dk", "dakika"]),
    (1, &["sec", "sek", "seg", "sn", "saniye"]),
];

pub struct WorksheetStatus {
    pub is_draft: bool,
    pub is_late: bool,
    pub has_extension: bool,
    /// Empty where `is_late` says all that is known.
    pub delay: Option<Delay>,
}

impl WorksheetStatus {
    /// Of a status's parts, only lateness gives an amount with no colon: an extension and an
    /// overdue assignment both have one.
    pub fn read(cell: &str) -> Self {
        // An editor may have made other dashes and spaces of Moodle's.
        let cell = folded(cell).replace(['‐', '‑', '‒', '–', '—', '−'], "-");
        let cell = cell.replace(char::is_whitespace, " ");
        let with_figures = cell.split(" - ").skip(1).filter(|part| AMOUNT.is_match(part));
        let (with_colon, amounts): (Vec<&str>, Vec<&str>) =
            with_figures.partition(|part| part.contains([':', '：']));
        let late =
            amounts.iter().find(|part| !part.ends_with("early") && !part.contains("overdue"));
        // Work that the sheet knows nothing of came after the sheet was downloaded.
        let has_nothing =
            NOTHING.iter().any(|words| cell.starts_with(words)) || cell.contains("overdue");
        // A status with a figure that no part accounts for is not understood.
        let is_unread = cell.split(" - ").next().is_some_and(|first| AMOUNT.is_match(first));
        let has_nothing = has_nothing || is_unread;
        Self {
            is_draft: DRAFT.iter().any(|word| cell.starts_with(word)),
            is_late: late.is_some(),
            has_extension: !has_nothing && !with_colon.is_empty(),
            delay: if has_nothing { Some(Delay::UNKNOWN) } else { late.and_then(|it| delay(it)) },
        }
    }
}

/// Moodle writes the two largest units and drops the rest, so "1 day" is from 24 up to 25 hours.
/// What it drops is taken to be more than nothing.
fn delay(text: &str) -> Option<Delay> {
    let (mut seconds, mut largest) = (0_u64, UNITS.len());
    for amount in AMOUNT.captures_iter(text) {
        let names_it = |start: &&str| amount[2].starts_with(start);
        let unit = UNITS.iter().position(|(_, starts)| starts.iter().any(names_it))?;
        let (length, _) = UNITS[unit];
        seconds = seconds.checked_add(amount[1].parse::<u64>().ok()?.checked_mul(length)?)?;
        largest = largest.min(unit);
    }
    match UNITS.get(largest + 1) {
        None | Some((1, _)) => Some(Delay::exactly(seconds)),
        Some((step, _)) => {
            Some(Delay { least: seconds.checked_add(1)?, most: seconds.checked_add(step - 1) })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_read_with_what_moodle_dropped_or_not_at_all() {
        let delay = |part: &str| WorksheetStatus::read(&format!("Submitted - {part} -  - ")).delay;
        let range = |least, most| Some(Delay { least, most: Some(most) });
        assert_eq!(delay("1 day 3 hours late"), range(97_201, 100_799));
        assert_eq!(delay("1 Tag 3 Stunden zu spät"), range(97_201, 100_799));
        assert_eq!(delay("2 días tarde"), range(172_801, 176_399));
        assert_eq!(delay("1 hour 30 mins late"), range(5401, 5459));
        assert_eq!(delay("2 mins 5 secs late"), range(125, 125));
        assert_eq!(delay("1 день 3 час. позже"), None);
        assert_eq!(delay("Assignment is overdue by: 4 days"), Some(Delay::UNKNOWN));
        assert_eq!(delay("Extension granted until: 22 December 2026, 11:59 PM"), None);
    }
}
