//! Colour and line width.

use anstyle::{AnsiColor, Style};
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
        let mut lines: Vec<String> = Vec::new();
        for source_line in text.lines() {
            lines.push(String::new());
            let mut in_quotes = false;
            let words = source_line.split_inclusive(|letter| {
                in_quotes ^= letter == '"';
                // Quoted output stays on one line, so that its spaces can be counted.
                letter == ' ' && !in_quotes
            });
            for word in words.flat_map(|word| pieces(word, self.width - indent)) {
                match lines.last_mut() {
                    // CI runners take a line that starts with `::` for a command.
                    Some(line)
                        if line.is_empty()
                            || word.starts_with("::")
                            || indent + line.width() + word.trim_end().width() <= self.width =>
                    {
                        *line += word
                    }
                    _ => lines.push(word.into()),
                }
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

/// A quotation too long for any line is broken at its spaces after all.
fn pieces(word: &str, room: usize) -> Vec<&str> {
    if word.width() > room { word.split_inclusive(' ').collect() } else { vec![word] }
}
