//! Colour and line width.

use anstyle::{AnsiColor, Style};
use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy)]
pub struct Appearance {
    pub colour: bool,
    pub width: usize,
    /// Whether only the costliest failures are shown in full, and a long transcript is cut.
    pub is_brief: bool,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Warning,
    Typed,
    ChangedGood,
    ChangedBad,
}

impl Appearance {
    pub const PLAIN: Self = Self { colour: false, width: 80, is_brief: false };

    pub fn paint(self, tone: Tone, text: &str) -> String {
        let style = match tone {
            _ if !self.colour || text.is_empty() => return text.into(),
            Tone::Plain => return text.into(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Bad => AnsiColor::Red.on_default(),
            Tone::Warning => AnsiColor::Yellow.on_default(),
            Tone::Typed => AnsiColor::Cyan.on_default().bold(),
            Tone::ChangedGood => AnsiColor::Green.on_default().bold().invert(),
            Tone::ChangedBad => AnsiColor::Red.on_default().bold().invert(),
        };
        format!("{style}{text}{style:#}")
    }

    /// Wrapped at spaces and indented, with a newline after each line.
    pub fn paragraph(self, tone: Tone, indent: usize, text: &str) -> String {
        let room = self.width - indent;
        let mut lines: Vec<String> = Vec::new();
        for source_line in text.lines() {
            let words: Vec<Word> = unbreakable(source_line, room).map(measured).collect();
            for line in wrap_first_fit(&words, &[room as f64]) {
                lines.push(line.iter().flat_map(|word| [word.word, word.whitespace]).collect());
            }
        }
        let safe = |line: &str| {
            if line.trim_start().starts_with("::") { format!("> {line}") } else { line.into() }
        };
        lines
            .iter()
            .map(|line| format!("{:indent$}{}\n", "", self.paint(tone, &safe(line.trim_end()))))
            .collect()
    }
}

/// textwrap adds up the widths of single characters, which is too little for many emoji.
fn measured(text: &str) -> Word<'_> {
    let mut word = Word::from(text);
    word.width = word.word.width();
    word
}

/// Each with the space after it. Quoted output stays on one line, so that its spaces can be counted,
/// unless it is too long for any.
fn unbreakable(line: &str, room: usize) -> impl Iterator<Item = &str> {
    let mut in_quotes = false;
    let words = line.split_inclusive(move |letter| {
        in_quotes ^= letter == '"';
        letter == ' ' && !in_quotes
    });
    let pieces = words
        .flat_map(|word| word.split_inclusive(move |letter| letter == ' ' && word.width() > room));
    let mut ends: Vec<usize> = pieces
        .scan(0, |end, piece| {
            *end += piece.len();
            Some(*end)
        })
        .collect();
    // CI runners take a line that starts with `::` for a command.
    ends.retain(|&end| !line[end..].starts_with("::"));
    let mut start = 0;
    ends.into_iter().map(move |end| &line[std::mem::replace(&mut start, end)..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_breaks_neither_in_a_quotation_that_fits_nor_before_a_runners_command() {
        for (text, wrapped) in [
            ("one two three four", "one two\nthree four\n"),
            ("say \"a b c\" now", "say\n\"a b c\"\nnow\n"),
            ("\"far too long for it\"", "\"far too\nlong for\nit\"\n"),
            ("almost all ::error", "almost\nall ::error\n"),
            ("::error\n\nend", "> ::error\n\nend\n"),
        ] {
            let look = Appearance { width: 10, ..Appearance::PLAIN };
            assert_eq!(look.paragraph(Tone::Plain, 0, text), wrapped);
        }
    }
}
