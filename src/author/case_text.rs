//! Writes a whole new case as TOML.

use std::path::Path;

use super::literal::{self, key, one_line};
use super::{AuthorError, Changes};
use crate::model::{
    Clock, Content, Exit, Helper, Ignore, Limits, Matcher, Reply, Rule, Setting, Trial,
};

pub fn exit_text(exit: &Exit) -> String {
    match exit {
        Exit::OneOf(codes) if codes.len() == 1 => codes[0].to_string(),
        Exit::OneOf(codes) => format!("{codes:?}"),
        Exit::Nonzero => one_line("nonzero"),
        Exit::Waiting => one_line("waiting"),
        Exit::Any => one_line("any"),
    }
}

fn clock_text(clock: Clock) -> String {
    match clock {
        Clock::Real => one_line("real"),
        Clock::Fixed => one_line("fixed"),
        Clock::StartingAt(second) => {
            jiff::Timestamp::from_second(second).unwrap_or_default().to_string()
        }
    }
}

/// The names of the cases in a file's clean source.
pub fn names_in(text: &str) -> Vec<String> {
    let table = text.parse::<toml::Table>().unwrap_or_default();
    let cases = table.get("case").and_then(toml::Value::as_array).into_iter().flatten();
    cases.filter_map(|case| Some(case.get("name")?.as_str()?.into())).collect()
}

/// Adds a case at the end of a file. A name that is taken gets a number.
/// What it would inherit from the file's defaults is not written again.
pub fn append_case(
    path: &Path,
    name: &str,
    description: &str,
    trial: &Trial,
    inherited: &Trial,
) -> Result<Changes, AuthorError> {
    let mut changes = Changes::default();
    changes.edit_toml(path, |changes, text| {
        let taken = names_in(text);
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let name = [name.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(|name| !taken.contains(name))
            .unwrap_or_default();
        let mut writer = Writer { changes, path, name: &name, lines: vec!["[[case]]".into()] };
        writer.line("name", Some(one_line(&name)));
        writer.line("description", (!description.is_empty()).then(|| one_line(description)));
        writer.input(trial, inherited);
        writer.expectations(trial);
        writer.limits(&trial.limits, &inherited.limits);
        let gap = if text.is_empty() {
            ""
        } else if text.ends_with('\n') {
            "\n"
        } else {
            "\n\n"
        };
        Ok(format!("{text}{gap}{}\n", writer.lines.join("\n")))
    })?;
    Ok(changes)
}

fn list<T>(items: &[T], spell: impl FnMut(&T) -> String) -> String {
    format!("[{}]", items.iter().map(spell).collect::<Vec<_>>().join(", "))
}

fn setting(value: &Setting) -> String {
    match value {
        Setting::Flag(flag) => flag.to_string(),
        Setting::Number(number) => number.to_string(),
        Setting::Text(text) => one_line(text),
        Setting::List(items) => list(items, setting),
    }
}

struct Writer<'a> {
    changes: &'a mut Changes,
    path: &'a Path,
    name: &'a str,
    lines: Vec<String>,
}

impl Writer<'_> {
    fn line(&mut self, key: &str, value: Option<String>) {
        self.lines.extend(value.map(|value| format!("{key} = {value}")));
    }

    fn input(&mut self, trial: &Trial, inherited: &Trial) {
        self.line("args", Some(list(&trial.args, |arg| one_line(arg))));
        for (name, value) in
            trial.env.iter().filter(|&(name, value)| inherited.env.get(name) != Some(value))
        {
            self.line(&format!("env.{}", key(name)), Some(one_line(value)));
        }
        let files = trial
            .files
            .iter()
            .filter(|&(name, content)| inherited.files.get(name) != Some(content))
            .map(|(name, content)| (format!("files.{}", key(name)), format!("{name}-in"), content));
        for (key, ending, content) in
            files.chain(trial.stdin.iter().map(|content| ("stdin".into(), "stdin".into(), content)))
        {
            let value = self.content(&ending, content);
            self.line(&key, Some(value));
        }
        self.line(
            "terminal",
            (trial.terminal != inherited.terminal).then(|| trial.terminal.to_string()),
        );
        self.line("clock", (trial.clock != inherited.clock).then(|| clock_text(trial.clock)));
        self.line("seed", trial.seed.map(|seed| seed.to_string()));
        self.line("runs", (trial.runs != inherited.runs).then(|| trial.runs.to_string()));
    }

    fn expectations(&mut self, trial: &Trial) {
        let mut steps = String::new();
        for (number, step) in (1..).zip(&trial.session) {
            let expect = step.expect.as_ref().map(|matcher| {
                format!("expect = {}", self.matcher(&format!("step {number}"), matcher))
            });
            let reply = step.reply.as_ref().map(|reply| match reply {
                Reply::Line(line) => format!("send = {}", one_line(line)),
                Reply::EndOfInput => "eof = true".into(),
            });
            steps += &format!(
                "  {{ {} }},\n",
                expect.into_iter().chain(reply).collect::<Vec<_>>().join(", ")
            );
        }
        self.line("session", (!steps.is_empty()).then(|| format!("[\n{steps}]")));
        let streams =
            [("stdout", &trial.stdout), ("stderr", &trial.stderr), ("output", &trial.output)];
        let streams = streams.into_iter().filter_map(|(name, matcher)| {
            Some((name.to_owned(), name.to_owned(), matcher.as_ref()?))
        });
        let files = trial.output_files.iter().map(|(name, matcher)| {
            (format!("output_files.{}", key(name)), format!("{name}-out"), matcher)
        });
        for (key, ending, matcher) in streams.chain(files) {
            let value = self.matcher(&ending, matcher);
            self.line(&key, Some(value));
        }
        match &trial.referee {
            None => self.line("exit", Some(exit_text(&trial.exit))),
            Some(Helper::Command(words)) => {
                self.line("referee.command", Some(list(words, |word| one_line(word))))
            }
            Some(Helper::BuiltIn { name, settings }) => {
                let settings: String = settings
                    .iter()
                    .map(|(name, value)| format!(", {} = {}", key(name), setting(value)))
                    .collect();
                self.line("referee", Some(format!("{{ builtin = {}{settings} }}", one_line(name))));
            }
        }
    }

    fn limits(&mut self, own: &Limits, usual: &Limits) {
        let spelt = |limits: &Limits| {
            let times = [("time", limits.time), ("wall", limits.wall)]
                .map(|(name, time)| (name, format!("\"{}ms\"", time.as_millis())));
            let sizes = [
                ("memory", limits.memory),
                ("output", limits.output),
                ("disk", limits.disk),
                ("stack", limits.stack_size()),
            ]
            .map(|(name, size)| (name, format!("\"{size}B\"")));
            times.into_iter().chain(sizes).chain([("processes", limits.processes.to_string())])
        };
        for ((name, value), (_, usual)) in spelt(own).zip(spelt(usual)) {
            self.line(&format!("limits.{name}"), (value != usual).then_some(value));
        }
    }

    fn side_file(&mut self, ending: &str, bytes: &[u8]) -> String {
        format!(
            "file = {}",
            one_line(&self.changes.add_side_file(self.path, self.name, ending, bytes))
        )
    }

    fn content(&mut self, ending: &str, content: &Content) -> String {
        let bytes = content.bytes();
        literal::inline(&bytes)
            .map_or_else(|| format!("{{ {} }}", self.side_file(ending, &bytes)), one_line)
    }

    fn matcher(&mut self, ending: &str, matcher: &Matcher) -> String {
        let ignored = |option: &Ignore| one_line(Ignore::NAMES[*option as usize].0);
        let options = [
            matcher.shown.as_ref().map(|shown| format!(", shown = {}", one_line(shown))),
            matcher.tolerance.map(|tolerance| format!(", tolerance = {tolerance:?}")),
            (!matcher.ignore.is_empty())
                .then(|| format!(", ignore = {}", list(&matcher.ignore, ignored))),
        ];
        let options: String = options.into_iter().flatten().collect();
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
            Rule::Any => "any = true".into(),
        };
        format!("{{ {rule}{options} }}")
    }
}
