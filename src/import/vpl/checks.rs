//! The keys of a case that run and judge a test as VPL does.

use super::parse::{Output, VplCase};
use crate::case_text::one_line;
use crate::judge::is_only_numbers;
use crate::load::{Dialect, PatternError, translate};

/// Completes "the case cannot be carried over, since". Each has the line to blame.
#[derive(Debug, thiserror::Error)]
pub enum Uncarried {
    #[error("it runs a program of the VPL server's")]
    OtherProgram { line: usize },
    #[error("it is for one variation, and a suite has none")]
    Variation { line: usize },
    #[error("it has no output, so nothing could pass it")]
    NoOutput { line: usize },
    #[error("its pattern has the flag {flag:?}")]
    Flag { line: usize, flag: char },
    #[error("its pattern cannot be used: {reason}")]
    Pattern { line: usize, reason: PatternError },
}

impl Uncarried {
    pub fn line(&self) -> usize {
        match *self {
            Self::OtherProgram { line }
            | Self::Variation { line }
            | Self::NoOutput { line }
            | Self::Flag { line, .. }
            | Self::Pattern { line, .. } => line,
        }
    }
}

pub fn run_line(command: &str) -> String {
    format!("run = {}\n", one_line(command))
}

pub fn checks(test: &VplCase) -> Result<String, Uncarried> {
    if let Some(line) = test.other_program {
        return Err(Uncarried::OtherProgram { line });
    } else if let Some(line) = test.variation {
        return Err(Uncarried::Variation { line });
    }
    let mut choices = Vec::new();
    for output in &test.outputs {
        choices.extend(matchers(output)?);
    }
    let program = format!("./program{} 2>&1", arguments(&test.arguments));
    let run = match test.exit {
        None if choices.is_empty() => return Err(Uncarried::NoOutput { line: test.line }),
        Some(code) if choices.is_empty() => {
            return Ok(format!("{}exit = {code}\n", run_line(&program)));
        }
        Some(code) => {
            choices.push(format!("{{ ends_with = \"[exit {code}]\" }}"));
            let command = format!("{program}; [ $? != {code} ] || printf '[exit {code}]'");
            format!("# VPL passes either the output or the exit code.\n{}", run_line(&command))
        }
        None if test.arguments.is_empty() => String::new(),
        None => run_line(&(program + " || true")),
    };
    Ok(match &choices[..] {
        [only] => format!("{run}stdout = {only}\n"),
        _ => format!("{run}stdout.one_of = [{}]\n", choices.join(", ")),
    })
}

/// The matchers of which any one passes.
fn matchers(output: &Output) -> Result<Vec<String>, Uncarried> {
    let trimmed = output.text.trim_ascii();
    let quoted_after = |start: &str| trimmed.strip_prefix(start)?.strip_suffix('"');
    if let Some(text) = quoted_after("\"") {
        return Ok(with_and_without_newline(text).iter().map(|text| one_line(text)).collect());
    }
    if let Some(text) = quoted_after("*\"").filter(|text| !text.is_empty()) {
        return Ok(with_and_without_newline(text)
            .iter()
            .map(|text| rule("ends_with", text))
            .collect());
    }
    let pattern = trimmed.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
    if trimmed.len() > 2
        && let Some((source, flags)) = pattern
    {
        return Ok(vec![rule("search", &search(source, flags, output.line)?)]);
    }
    let key = if is_only_numbers(&output.text) { "vpl_numbers" } else { "last_words" };
    Ok(vec![rule(key, output.text.trim())])
}

fn rule(key: &str, text: &str) -> String {
    format!("{{ {key} = {} }}", one_line(text))
}

fn with_and_without_newline(text: &str) -> Vec<String> {
    if text.is_empty() || text.ends_with('\n') {
        vec![text.into()]
    } else {
        vec![format!("{text}\n"), text.into()]
    }
}

fn search(source: &str, flags: &str, line: usize) -> Result<String, Uncarried> {
    if let Some(flag) = flags.chars().find(|&flag| !"im ".contains(flag)) {
        return Err(Uncarried::Flag { line, flag });
    }
    let pattern = translate(source, Dialect::Posix { by_line: flags.contains('m') })
        .map_err(|reason| Uncarried::Pattern { line, reason })?;
    Ok(if flags.contains('i') { format!("(?i){pattern}") } else { pattern })
}

/// Quotes group words, and there are no escapes.
fn arguments(mut text: &str) -> String {
    let mut words = String::new();
    while let Some(first) = text.chars().next() {
        let (rest, end) = if "'\"".contains(first) { (&text[1..], first) } else { (text, ' ') };
        let (word, rest) = rest.split_once(end).unwrap_or((rest, ""));
        words += &format!(" {}", shlex::try_quote(word).unwrap_or_default());
        text = rest.trim_start_matches(' ');
    }
    words
}
