//! Reads `vpl_evaluate.cases` as VPL does.

use std::iter::Peekable;
use std::path::Path;

use crate::import::draft::{Draft, at_line, refusal};
use crate::model::CommandError;

/// These end an input or an output that has no end mark. Any other key is then part of its text.
const BLOCK_ENDS: [&str; 4] = ["input", "output", "gradereduction", "case"];
const OTHER_KEYS: [&str; 5] =
    ["failmessage", "programtorun", "programarguments", "expectedexitcode", "variation"];

#[derive(Default)]
pub struct VplCase {
    pub line: usize,
    pub title: String,
    pub input: String,
    pub outputs: Vec<Output>,
    pub reduction: Option<Reduction>,
    pub hint: String,
    pub arguments: String,
    pub exit: Option<u8>,
    /// The lines of the keys that have no equal here.
    pub variation: Option<usize>,
    pub other_program: Option<usize>,
}

pub struct Output {
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Copy)]
pub enum Reduction {
    Points(f64),
    Percent(f64),
}

impl Reduction {
    fn parse(text: &str) -> Option<Self> {
        let amount: f64 = text.trim_end_matches('%').trim().parse().ok()?;
        let reduction =
            if text.ends_with('%') { Self::Percent(amount) } else { Self::Points(amount) };
        if (0.0..=1e4).contains(&amount) { Some(reduction) } else { None }
    }
}

fn key_and_value(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once('=')?;
    let letters: String = key.chars().filter(char::is_ascii_alphabetic).collect();
    Some((letters.to_ascii_lowercase(), value))
}

struct LineReader<'a, Lines: Iterator> {
    path: &'a Path,
    draft: &'a mut Draft,
    lines: Peekable<Lines>,
}

impl<'a, Lines: Iterator<Item = (usize, &'a str)>> LineReader<'a, Lines> {
    /// An input or an output, from its first line to its end mark or, with none, to the next key.
    fn block(&mut self, key: &str, first: &'a str, end_mark: &str) -> String {
        let (mut block, mut line) = (String::new(), first);
        loop {
            if !end_mark.is_empty()
                && let Some((last, _)) = line.split_once(end_mark)
            {
                return block + last;
            }
            block += line;
            let Some(next) = self.next_line_of(key, end_mark) else {
                return if key == "input" { block + "\n" } else { block };
            };
            block.push('\n');
            line = next;
        }
    }

    fn next_line_of(&mut self, key: &str, end_mark: &str) -> Option<&'a str> {
        let &(number, line) = self.lines.peek()?;
        if end_mark.is_empty()
            && let Some((next_key, _)) = key_and_value(line)
        {
            let is_more_input = key == "input" && next_key == "input";
            if BLOCK_ENDS.contains(&next_key.as_str()) && !is_more_input {
                return None;
            } else if OTHER_KEYS.contains(&next_key.as_str()) {
                let note = format!(
                    "VPL reads this line as part of the {key} above it, and so does the suite"
                );
                self.draft.note(at_line(self.path, number), note);
            }
        }
        self.lines.next().map(|(_, line)| line)
    }
}

pub fn parse(path: &Path, text: &str, draft: &mut Draft) -> Result<Vec<VplCase>, CommandError> {
    let mut reader = LineReader { path, draft, lines: (1..).zip(text.lines()).peekable() };
    let mut tests = Vec::new();
    let mut test = VplCase { line: 1, ..VplCase::default() };
    let mut is_begun = false;
    let (mut input_end, mut output_end) = ("", "");
    while let Some((number, line)) = reader.lines.next() {
        let Some((key, untrimmed)) = key_and_value(line) else { continue };
        let value = untrimmed.trim();
        let mistyped = |wanted: &str| {
            refusal(at_line(path, number), format!("{value:?} is not {wanted}; mend it"))
        };
        match key.as_str() {
            "input" => test.input += &reader.block(&key, untrimmed, input_end),
            "output" => test
                .outputs
                .push(Output { line: number, text: reader.block(&key, untrimmed, output_end) }),
            "case" => {
                if is_begun {
                    tests.push(std::mem::take(&mut test));
                }
                (test.line, test.title) = (number, value.into());
            }
            "gradereduction" => {
                let reduction = Reduction::parse(value);
                test.reduction =
                    Some(reduction.ok_or_else(|| mistyped("a reduction such as 2.5 or 20%"))?);
            }
            "expectedexitcode" => {
                test.exit = Some(value.parse().map_err(|_| mistyped("an exit code from 0 to 255"))?)
            }
            "failmessage" => test.hint = value.into(),
            "programarguments" => test.arguments = value.into(),
            "inputend" => input_end = value,
            "outputend" => output_end = value,
            "programtorun" | "variation" if value.is_empty() => {}
            "programtorun" => test.other_program = Some(number),
            "variation" => test.variation = Some(number),
            _ => {
                let written = line.split('=').next().unwrap_or_default().trim();
                let reason =
                    format!("{written:?} is no key that can be imported; remove or mend the line");
                return Err(refusal(at_line(path, number), reason));
            }
        }
        is_begun |= BLOCK_ENDS.contains(&key.as_str());
    }
    if is_begun {
        tests.push(test);
    }
    Ok(tests)
}
