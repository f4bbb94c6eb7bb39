//! A short diff around the first difference, with the changed characters marked.
//!
//! Only a bounded window of each text is compared, so the cost does not depend on their size.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use crate::model::visible::{character_start, clipped, counted, escape};
use crate::model::{DiffLine, LineKind, Span};

const CONTEXT: usize = 3;
const LINES_COMPARED: usize = 200;
const LINES_A_CHANGE: usize = 8;
const LINES_SHOWN: usize = 30;
/// Wider lines are cut, so that a diff fits 80 columns.
const WIDTH: usize = 68;

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// A line without its newline.
pub fn content(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}

pub fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

pub fn agreeing_lines(one: &[u8], other: &[u8]) -> usize {
    lines(one).zip(lines(other)).take_while(|(one, other)| one == other).count()
}

pub fn diff(expected: &[u8], actual: &[u8]) -> Vec<DiffLine> {
    let skipped = agreeing_lines(expected, actual).saturating_sub(CONTEXT);
    let window = |text| lines(text).skip(skipped).take(LINES_COMPARED).collect::<Vec<_>>();
    let (old, new) = (window(expected), window(actual));

    let mut shown = Vec::new();
    let mut reached = 0;
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT) {
        if shown.len() >= LINES_SHOWN {
            break;
        }
        let start = skipped + hunk.first().map_or(0, |first| first.new_range().start);
        shown.extend(gap(start.saturating_sub(reached), "matching line"));
        for change in &hunk {
            if shown.len() < LINES_SHOWN {
                shown.extend(change_lines(change, &old, &new));
                reached = skipped + change.new_range().end;
            }
        }
    }
    shown.extend(gap(lines(actual).count().saturating_sub(reached), "more line"));
    shown
}

/// Every change between two versions of a file, up to a length that a page can hold.
pub fn changes(before: &[u8], after: &[u8]) -> Vec<DiffLine> {
    const MOST_COMPARED: usize = 5000;
    const MOST_SHOWN: usize = 400;
    if before.contains(&0) || after.contains(&0) {
        return vec![DiffLine { kind: LineKind::Gap, spans: vec![Span::plain("not a text file")] }];
    }
    let [old, new] = [before, after].map(|text| lines(text).collect::<Vec<_>>());
    if old.len().max(new.len()) > MOST_COMPARED {
        return diff(before, after);
    }
    let line = |kind| {
        move |text: &&[u8]| DiffLine {
            kind,
            spans: vec![Span::plain(clipped(content(text), 200).replace("\\t", "    "))],
        }
    };
    let (mut shown, mut reached) = (Vec::new(), 0);
    for change in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT)
        .into_iter()
        .flatten()
    {
        shown.extend(gap(change.old_range().start.saturating_sub(reached), "unchanged line"));
        reached = reached.max(change.old_range().end);
        if change.tag() == DiffTag::Equal {
            shown.extend(old[change.old_range()].iter().map(line(LineKind::Same)));
        } else {
            shown.extend(old[change.old_range()].iter().map(line(LineKind::Expected)));
            shown.extend(new[change.new_range()].iter().map(line(LineKind::Actual)));
        }
    }
    let rest = gap(shown.len().saturating_sub(MOST_SHOWN), "more line");
    shown.into_iter().take(MOST_SHOWN).chain(rest).collect()
}

fn gap(count: usize, noun: &str) -> Option<DiffLine> {
    if count > 0 {
        Some(DiffLine { kind: LineKind::Gap, spans: vec![Span::plain(counted(count, noun))] })
    } else {
        None
    }
}

fn change_lines(change: &DiffOp, old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffLine> {
    let (old, new) = (&old[change.old_range()], &new[change.new_range()]);
    if change.tag() == DiffTag::Equal {
        let text = |line: &[u8]| clipped(content(line), WIDTH);
        return new
            .iter()
            .map(|line| DiffLine { kind: LineKind::Same, spans: vec![Span::plain(text(line))] })
            .collect();
    }
    let side = |kind, own: &[&[u8]], other: &[&[u8]]| {
        let line = |(index, line): (usize, &&[u8])| DiffLine {
            kind,
            spans: spans(line, other.get(index).copied()),
        };
        let rest = gap(own.len().saturating_sub(LINES_A_CHANGE), "more line");
        own.iter().take(LINES_A_CHANGE).enumerate().map(line).chain(rest).collect::<Vec<_>>()
    };
    [side(LineKind::Expected, old, new), side(LineKind::Actual, new, old)].concat()
}

/// Each character, or each byte that is part of none.
fn characters(text: &[u8]) -> Vec<&[u8]> {
    let mut found = Vec::new();
    for chunk in text.utf8_chunks() {
        found.extend(chunk.valid().split_inclusive(|_| true).map(str::as_bytes));
        found.extend(chunk.invalid().chunks(1));
    }
    found
}

fn spans(line: &[u8], counterpart: Option<&[u8]>) -> Vec<Span> {
    let agreed = counterpart.map_or(0, |other| common_prefix(line, other));
    let start = if agreed < WIDTH - 12 { 0 } else { character_start(line, agreed - WIDTH / 2) };
    let window = |text: &[u8]| start..character_start(text, text.len().min(start + WIDTH));
    let own = characters(&line[window(line)]);
    let changed = match counterpart {
        Some(other) => changed_ranges(&own, &characters(&other[window(other)])),
        // A line with no counterpart needs no marks, unless it would look like no line at all.
        None if line.trim_ascii().is_empty() => Vec::from_iter(Some(0..own.len())),
        None => Vec::new(),
    };
    let trailing_from =
        own.iter().rposition(|letter| !matches!(*letter, b" " | b"\n")).map_or(0, |at| at + 1);

    let mut spans = if start > 0 { vec![Span::plain("…")] } else { Vec::new() };
    for (index, &letter) in own.iter().enumerate() {
        let marked = changed.iter().any(|range| range.contains(&index));
        let text = match letter {
            b"\n" if marked => "↵".into(),
            b"\n" => continue,
            b" " if marked || index >= trailing_from => "·".into(),
            _ => escape(letter),
        };
        match spans.last_mut() {
            Some(last) if last.marked == marked => last.text += &text,
            _ => spans.push(Span { text, marked }),
        }
    }
    if window(line).end < line.len() {
        spans.push(Span::plain("…"));
    }
    spans
}

fn changed_ranges(own: &[&[u8]], other: &[&[u8]]) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, own, other) {
        let range = change.old_range();
        match ranges.last_mut() {
            _ if change.tag() == DiffTag::Equal || range.is_empty() => {}
            // A letter or two in common between two changes is chance, and reads as noise.
            Some(last) if range.start - last.end <= 2 => last.end = range.end,
            _ => ranges.push(range),
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    fn shown(lines: &[DiffLine], kind: LineKind) -> Vec<String> {
        let text = |line: &DiffLine| line.spans.iter().map(|span| span.text.as_str()).collect();
        lines.iter().filter(|line| line.kind == kind).map(text).collect()
    }

    #[test]
    fn any_two_different_texts_look_different_and_stay_small_and_inert() {
        let mut random = Random::new(2);
        let alphabet: [&[u8]; 9] =
            [b"a", b" ", b"\n", b"\r", b"\0", b"\x1b", b"\x80", b"\xc3", "é".as_bytes()];
        for round in 0..3000 {
            let length = random.below(if round % 10 == 0 { 900 } else { 12 });
            let letters = if round % 3 == 0 { &alphabet[3..] } else { &alphabet[..] };
            let expected: Vec<u8> =
                (0..length).flat_map(|_| random.pick(letters).unwrap().to_vec()).collect();
            let mut actual = expected.clone();
            let at = random.below(actual.len() + 1);
            actual.splice(at..at, random.pick(&alphabet).unwrap().to_vec());
            for lines in [diff(&expected, &actual), diff(&actual, &expected)] {
                assert_ne!(
                    shown(&lines, LineKind::Expected),
                    shown(&lines, LineKind::Actual),
                    "{actual:?}"
                );
                assert!(lines.len() < 60);
                assert!(
                    lines
                        .iter()
                        .flat_map(|line| &line.spans)
                        .all(|span| !span.text.contains(char::is_control))
                );
            }
        }
    }

    #[test]
    fn a_long_text_is_cut_around_the_difference() {
        let text = |middle: &str| {
            format!("{0}{1}{middle}{1}\n{0}", "same\n".repeat(5000), "x".repeat(5000))
        };
        let lines = diff(text("A").as_bytes(), text("B").as_bytes());
        assert_eq!(shown(&lines, LineKind::Gap), ["4997 matching lines", "4997 more lines"]);
        assert_eq!(
            shown(&lines, LineKind::Actual),
            [format!("…{}B{}…", "x".repeat(34), "x".repeat(33))]
        );
    }
}
