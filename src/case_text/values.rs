//! Spells the values of a case's keys. What is too large for a case file goes in a side file.

use std::collections::BTreeMap;
use std::path::Path;

use super::literal::{self, list, one_line};
use crate::author::Changes;
use crate::model::{
    Clock, CommandLine, Content, Fixture, Ignore, Matcher, Rule, Setting, Validator,
};

pub struct Values<'a> {
    pub changes: &'a mut Changes,
    /// The case file.
    pub path: &'a Path,
    /// The case's, which its side files are named after.
    pub name: &'a str,
}

impl Values<'_> {
    pub fn fixture(&mut self, name: &str, fixture: &Fixture) -> String {
        let ending = format!("{name}-in");
        let form = match fixture {
            Fixture::File { content, mode: None } => return self.content(&ending, content),
            Fixture::File { content, .. } => match literal::inline(&content.bytes()) {
                Some(text) => format!("text = {}", one_line(text)),
                None => self.side_file(&ending, &content.bytes()),
            },
            Fixture::Folder { .. } => "dir = true".into(),
            Fixture::Link(target) => format!("link = {}", one_line(target)),
        };
        format!(
            "{{ {form}{} }}",
            fixture.mode().map(|mode| format!(", mode = \"{mode:03o}\"")).unwrap_or_default()
        )
    }

    pub fn validator(&mut self, validator: &Validator) -> String {
        let Validator { command, answer, is_interactive, out_of } = validator;
        let answer = self.side_file("answer", &answer.bytes());
        let out_of = out_of.map(|most| format!(", out_of = {most}")).unwrap_or_default();
        format!(
            "{{ kattis = {}, answer.{answer}, interactive = {is_interactive}{out_of} }}",
            words(command)
        )
    }

    fn side_file(&mut self, ending: &str, bytes: &[u8]) -> String {
        format!(
            "file = {}",
            one_line(&self.changes.add_side_file(self.path, self.name, ending, bytes))
        )
    }

    pub fn content(&mut self, ending: &str, content: &Content) -> String {
        let bytes = content.bytes();
        literal::inline(&bytes)
            .map_or_else(|| format!("{{ {} }}", self.side_file(ending, &bytes)), one_line)
    }

    pub fn matcher(&mut self, ending: &str, matcher: &Matcher) -> String {
        let options = options(matcher);
        let keyed = |key: &str, text: &str| format!("{key} = {}", one_line(text));
        let rule = match &matcher.rule {
            Rule::Equals(bytes) | Rule::File { bytes, .. } => match literal::inline(bytes) {
                Some(text) if options.is_empty() => return one_line(text),
                Some(text) => keyed("equals", text),
                None => self.side_file(ending, bytes),
            },
            Rule::StartsWith(text) => keyed("starts_with", text),
            Rule::EndsWith(text) => keyed("ends_with", text),
            Rule::Contains(text) => keyed("contains", text),
            Rule::Regex(pattern) => keyed("regex", &pattern.source),
            Rule::Search(pattern) => keyed("search", &pattern.source),
            Rule::OneOf(choices) => {
                format!("one_of = {}", list(choices, |choice| self.matcher(ending, choice)))
            }
            Rule::AllOf(parts) => {
                format!("all_of = {}", list(parts, |part| self.matcher(ending, part)))
            }
            Rule::Not(inner) => format!("not = {}", self.matcher(ending, inner)),
            Rule::Sha256(digits) => keyed("sha256", digits),
            Rule::LastWords(text) => keyed("last_words", text),
            Rule::VplNumbers(text) => keyed("vpl_numbers", text),
            Rule::Absent => "absent = true".into(),
            Rule::Any => "any = true".into(),
        };
        format!("{{ {rule}{options} }}")
    }
}

/// Each with the comma that leads it.
fn options(matcher: &Matcher) -> String {
    let mut options = String::new();
    if let Some(shown) = &matcher.shown {
        options += &format!(", shown = {}", one_line(shown));
    }
    if let Some(amount) = matcher.tolerance.absolute {
        options += &format!(", tolerance = {amount:?}");
    }
    if let Some(share) = matcher.tolerance.relative {
        options += &format!(", relative_tolerance = {share:?}");
    }
    if let Some(pattern) = &matcher.drop_lines {
        options += &format!(", drop_lines = {}", one_line(&pattern.source));
    }
    if !matcher.ignore.is_empty() {
        let names = list(&matcher.ignore, |option| one_line(&option.to_string()));
        options += &format!(", ignore = {names}");
    }
    options
}

pub fn words(words: &[String]) -> String {
    list(words, |word| one_line(word))
}

pub fn command(command: &CommandLine) -> String {
    match command {
        CommandLine::Shell(text) => one_line(text),
        CommandLine::Words(own) => words(own),
    }
}

pub fn clock(clock: Clock) -> String {
    match clock {
        Clock::Real => one_line("real"),
        Clock::Fixed => one_line("fixed"),
        Clock::StartingAt(second) => {
            jiff::Timestamp::from_second(second).unwrap_or_default().to_string()
        }
    }
}

pub fn built_in_referee(name: &str, settings: &BTreeMap<String, Setting>) -> String {
    let mut text = format!("builtin = {}", one_line(name));
    for (name, value) in settings {
        text += &format!(", {} = {}", literal::key(name), setting(value));
    }
    format!("{{ {text} }}")
}

fn setting(value: &Setting) -> String {
    match value {
        Setting::Flag(flag) => flag.to_string(),
        Setting::Number(number) => number.to_string(),
        Setting::Text(text) => one_line(text),
        Setting::List(items) => list(items, setting),
    }
}
