//! The mutants that a suite misses, as diffs by line.

use unicode_width::UnicodeWidthStr;

use crate::author::mutants::{MutantReport, Mutation, Survivor};
use crate::model::visible::{clipped, escape, quoted};
use crate::report::{Appearance, Tone};

/// Of each kind of survivor, unless all are asked for.
const MOST_SHOWN: usize = 30;
/// Of the bytes on each side of a mistake.
const CONTEXT: usize = 80;

/// The line on which a mistake starts.
struct MistakenLine<'a> {
    number: usize,
    mistake: &'a Mutation,
    /// What stands before the mistake, without the indentation.
    start: String,
    /// The source from the mistake on.
    rest: &'a [u8],
}

impl<'a> MistakenLine<'a> {
    fn new(source: &'a [u8], mistake: &'a Mutation) -> Self {
        let (before, rest) = source.split_at(mistake.range.start);
        let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let start = escape(line[line.len().saturating_sub(CONTEXT)..].trim_ascii_start());
        Self { number: memchr::memchr_iter(b'\n', before).count() + 1, mistake, start, rest }
    }

    fn original(&self) -> String {
        self.start.clone() + &first_line(self.rest)
    }

    fn changed(&self, look: Appearance) -> String {
        let (old, after) = self.rest.split_at(self.mistake.range.len());
        if !self.mistake.drops_a_statement {
            let new = look.paint(Tone::ChangedBad, &escape(&self.mistake.replacement));
            look.paint(Tone::Bad, &self.start) + &new + &look.paint(Tone::Bad, &first_line(after))
        } else if self.start.is_empty() {
            look.paint(Tone::Bad, "(without this statement)")
        } else {
            look.paint(Tone::Bad, &format!("(without {})", first_line(old)))
        }
    }

    /// Marks the change where colour cannot.
    fn carets(&self, look: Appearance) -> String {
        if look.colour || self.mistake.drops_a_statement {
            return String::new();
        }
        " ".repeat(self.start.width()) + &"^".repeat(self.mistake.replacement.len().max(1))
    }
}

fn first_line(text: &[u8]) -> String {
    clipped(text.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end(), CONTEXT)
}

/// Each line of source once, with what it was changed to below it.
pub fn listing(report: &MutantReport, survivors: &[&Survivor], look: Appearance) -> String {
    let most = if look.is_brief { MOST_SHOWN } else { usize::MAX };
    let (mut text, mut last_place, gutter) = (String::new(), None, look.paint(Tone::Faint, "  │ "));
    for &&Survivor { place: (index, mistake), proof } in survivors.iter().take(most) {
        let source = &report.sources[index];
        let line = MistakenLine::new(&source.bytes, &source.mistakes[mistake]);
        if last_place.replace((index, line.number)) != Some((index, line.number)) {
            let place = format!("{}:{}", escape(&source.name), line.number);
            text += &format!("\n  {}\n", look.paint(Tone::Strong, &place));
            text +=
                &format!("{gutter}{}\n", look.paint(Tone::Good, &format!("- {}", line.original())));
        }
        text += &format!("{gutter}{}{}\n", look.paint(Tone::Bad, "+ "), line.changed(look));
        let mut remark = line.carets(look);
        if let Some((place, pool)) = proof.zip(report.pool.as_ref()) {
            remark += &format!("  wrong on {}", quoted(&pool.inputs[place].bytes));
        }
        if !remark.is_empty() {
            text += &format!("{gutter}  {}\n", look.paint(Tone::Faint, &remark));
        }
    }
    if survivors.len() > most {
        let more = format!("… and {} more, which --all shows.", survivors.len() - most);
        text += &format!("\n  {}\n", look.paint(Tone::Faint, &more));
    }
    text + "\n"
}
