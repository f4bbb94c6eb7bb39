//! The values of a case's keys. What is too large for a case file goes in a side file.

use std::collections::BTreeMap;
use std::path::Path;

use toml_edit::Value;

use super::changes::Changes;
use super::literal::{inline, table, text, words};
use crate::load::key;
use crate::model::{
    CallEnding, Clock, CommandLine, Content, Exit, Fixture, Leniency, Matcher, Rule, Setting,
    Validator,
};

type Pair = (&'static str, Value);

pub struct Values<'a> {
    pub changes: &'a mut Changes,
    /// The case file.
    pub path: &'a Path,
    /// The case's, which its side files are named after.
    pub name: &'a str,
    /// What `compare` will give the case's matchers.
    pub usual: &'a Leniency,
}

impl Values<'_> {
    pub fn fixture(&mut self, name: &str, fixture: &Fixture) -> Value {
        let ending = format!("{name}-in");
        let form = match fixture {
            Fixture::File { content, mode: None } => return self.content(&ending, content),
            Fixture::File { content, .. } => match inline(&content.bytes()) {
                Some(short) => ("text", text(short)),
                None => self.side_file(&ending, &content.bytes()),
            },
            Fixture::Folder { .. } => ("dir", true.into()),
            Fixture::Link(target) => ("link", text(target)),
        };
        let mode = fixture.mode().map(|mode| ("mode", text(&format!("{mode:03o}"))));
        table([form].into_iter().chain(mode))
    }

    pub fn validator(&mut self, validator: &Validator) -> Value {
        let Validator { command, answer, is_interactive, out_of } = validator;
        let mut entries = vec![
            ("kattis", words(command)),
            ("answer", table([self.side_file("answer", &answer.bytes())])),
            ("interactive", (*is_interactive).into()),
        ];
        entries.extend(out_of.map(|most| ("out_of", most.into())));
        table(entries)
    }

    fn side_file(&mut self, ending: &str, bytes: &[u8]) -> Pair {
        ("file", text(&self.changes.add_side_file(self.path, self.name, ending, bytes)))
    }

    pub fn content(&mut self, ending: &str, content: &Content) -> Value {
        let bytes = content.bytes();
        inline(&bytes).map_or_else(|| table([self.side_file(ending, &bytes)]), text)
    }

    pub fn matcher(&mut self, ending: &str, matcher: &Matcher) -> Value {
        let options = options(matcher, &self.usual.matcher(matcher.rule.clone()));
        let mut all =
            |parts: &[Matcher]| parts.iter().map(|part| self.matcher(ending, part)).collect();
        let rule = match &matcher.rule {
            Rule::Equals(bytes) | Rule::File { bytes, .. } => match inline(bytes) {
                Some(short) if options.is_empty() => return text(short),
                Some(short) => ("equals", text(short)),
                None => self.side_file(ending, bytes),
            },
            Rule::StartsWith(start) => ("starts_with", text(start)),
            Rule::EndsWith(end) => ("ends_with", text(end)),
            Rule::Contains(part) => ("contains", text(part)),
            Rule::Regex(pattern) => ("regex", text(&pattern.source)),
            Rule::Search(pattern) => ("search", text(&pattern.source)),
            Rule::ClassroomRegex(pattern) => ("classroom_regex", text(&pattern.source)),
            Rule::OneOf(choices) => ("one_of", all(choices)),
            Rule::AllOf(parts) => ("all_of", all(parts)),
            Rule::Not(inner) => ("not", self.matcher(ending, inner)),
            Rule::Sha256(digits) => ("sha256", text(digits)),
            Rule::LastWords(last) => ("last_words", text(last)),
            Rule::VplNumbers(numbers) => ("vpl_numbers", text(numbers)),
            Rule::Absent => ("absent", true.into()),
            Rule::Any => ("any", true.into()),
        };
        table([rule].into_iter().chain(options))
    }
}

/// Those that `usual` does not have already.
fn options(own: &Matcher, usual: &Matcher) -> Vec<Pair> {
    let mut options = Vec::from_iter(own.shown.as_ref().map(|shown| ("shown", text(shown))));
    if let Some(rules) = &own.kattis {
        options.push(("kattis", words(&rules.flags)));
        return options;
    }
    let says_exact = own.ignore.is_empty()
        && (!usual.ignore.is_empty() || usual.tolerance.is_given() && !own.tolerance.is_given());
    // With `ignore = []`, nothing is inherited.
    let plain = Matcher::new(Rule::Any);
    let usual = if says_exact { &plain } else { usual };
    for (name, own, usual) in [
        ("tolerance", own.tolerance.absolute, usual.tolerance.absolute),
        ("relative_tolerance", own.tolerance.relative, usual.tolerance.relative),
    ] {
        if let Some(amount) = own
            && own != usual
        {
            options.push((name, amount.into()));
        }
    }
    if let Some(pattern) = &own.drop_lines
        && usual.drop_lines.as_ref().is_none_or(|usual| usual.source != pattern.source)
    {
        options.push(("drop_lines", text(&pattern.source)));
    }
    if says_exact || own.ignore != usual.ignore {
        options.push(("ignore", own.ignore.iter().map(ToString::to_string).collect()));
    }
    options
}

pub fn exit(exit: &Exit) -> Value {
    match exit {
        Exit::OneOf(codes) if codes.len() == 1 => i64::from(codes[0]).into(),
        Exit::OneOf(codes) => codes.iter().copied().map(i64::from).collect(),
        Exit::Nonzero => "nonzero".into(),
        Exit::Waiting => "waiting".into(),
        Exit::Any => "any".into(),
    }
}

pub fn command(command: &CommandLine) -> Value {
    match command {
        CommandLine::Shell(line) => text(line),
        CommandLine::Words(own) => words(own),
    }
}

pub fn clock(clock: Clock) -> Value {
    match clock {
        Clock::Real => "real".into(),
        Clock::Fixed => "fixed".into(),
        Clock::StartingAt(second) => {
            let moment = jiff::Timestamp::from_second(second).unwrap_or_default();
            moment.to_string().parse().expect("both write RFC 3339")
        }
    }
}

pub fn built_in_referee(name: &str, settings: &BTreeMap<String, Setting>) -> Value {
    let settings = settings.iter().map(|(name, value)| (&**name, setting(value)));
    table([("builtin", text(name))].into_iter().chain(settings))
}

fn setting(value: &Setting) -> Value {
    match value {
        Setting::Flag(flag) => (*flag).into(),
        Setting::Number(number) => (*number).into(),
        Setting::Text(own) => text(own),
        Setting::List(items) => items.iter().map(setting).collect(),
    }
}

/// The key, and the text that it has.
pub fn call_ending(ending: &CallEnding) -> (&'static str, String) {
    match ending {
        CallEnding::Returns(value) => {
            (key::RETURNS, value.as_ref().map(ToString::to_string).unwrap_or_default())
        }
        CallEnding::Raises(kind) => (key::RAISES, kind.clone()),
    }
}
