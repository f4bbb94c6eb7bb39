//! Writes a whole new case as TOML.

use std::path::Path;

use super::expectations::{key_of, label};
use super::literal::{self, list, one_line};
use super::{AuthorError, Changes};
use crate::load::key;
use crate::model::{
    Clock, CommandLine, Content, Exit, Fixture, Helper, Ignore, Judge, Limits, Matcher, Reply,
    ResultSource, Rule, Setting, Slot, Trial, Validator,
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
        writer.limits(&trial.invocation.limits, &inherited.invocation.limits);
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
        let (own, usual) = (&trial.invocation, &inherited.invocation);
        let command = |command: &CommandLine| match command {
            CommandLine::Shell(text) => one_line(text),
            CommandLine::Words(words) => list(words, |word| one_line(word)),
        };
        self.line(key::RUN, own.run.as_ref().map(command));
        self.line(key::ARGS, own.run.is_none().then(|| list(&own.args, |arg| one_line(arg))));
        self.line(
            key::IN_PROJECT,
            (own.in_project != usual.in_project && own.run.is_none())
                .then(|| own.in_project.to_string()),
        );
        self.line(key::SETUP, own.setup.as_ref().filter(|_| own.setup != usual.setup).map(command));
        for (name, value) in
            own.env.iter().filter(|&(name, value)| usual.env.get(name) != Some(value))
        {
            self.line(&format!("{}.{}", key::ENV, literal::key(name)), Some(one_line(value)));
        }
        for (name, fixture) in
            own.files.iter().filter(|&(name, fixture)| usual.files.get(name) != Some(fixture))
        {
            let value = self.fixture(name, fixture);
            self.line(&format!("{}.{}", key::FILES, literal::key(name)), Some(value));
        }
        let stdin = own.stdin.as_ref().map(|content| self.content(key::STDIN, content));
        self.line(key::STDIN, stdin);
        self.line(
            key::TERMINAL,
            (own.terminal != usual.terminal).then(|| own.terminal.to_string()),
        );
        self.line(key::CLOCK, (own.clock != usual.clock).then(|| clock_text(own.clock)));
        self.line(key::SEED, trial.seed.map(|seed| seed.to_string()));
        self.line(key::RUNS, (trial.runs != inherited.runs).then(|| trial.runs.to_string()));
    }

    fn fixture(&mut self, name: &str, fixture: &Fixture) -> String {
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

    fn session(&mut self, trial: &Trial) {
        let mut steps = String::new();
        for (index, reply) in trial.invocation.steps.iter().enumerate() {
            let mut parts = Vec::new();
            for (key, slot) in
                [(key::EXPECT, Slot::Step(index)), (key::SCREEN, Slot::Screen(index))]
            {
                parts.extend(
                    trial
                        .matcher(&slot)
                        .map(|matcher| format!("{key} = {}", self.matcher(&label(&slot), matcher))),
                );
            }
            parts.extend(reply.as_ref().map(|reply| match reply {
                Reply::Line(line) => format!("{} = {}", key::SEND, one_line(line)),
                Reply::EndOfInput => format!("{} = true", key::EOF),
                Reply::Keys(keys) => format!("{} = {}", key::KEYS, one_line(&keys.source)),
                Reply::Signal(signal) => format!("{} = \"{signal}\"", key::SIGNAL),
            }));
            steps += &format!("  {{ {} }},\n", parts.join(", "));
        }
        self.line(key::SESSION, (!steps.is_empty()).then(|| format!("[\n{steps}]")));
    }

    fn expectations(&mut self, trial: &Trial) {
        self.session(trial);
        for (slot, matcher) in trial.texts().filter(|(slot, _)| !slot.is_in_session()) {
            let (key, ending) = match slot {
                Slot::File(name) => {
                    (format!("{}.{}", key_of(slot), literal::key(name)), format!("{name}-out"))
                }
                _ => (key_of(slot).into(), label(slot)),
            };
            let value = self.matcher(&ending, matcher);
            self.line(&key, Some(value));
        }
        if let Some(results) = trial.results() {
            let (form, place) = match &results.source {
                ResultSource::Junit(files) => ("junit", files.clone()),
                ResultSource::Tap(slot) => ("tap", label(slot)),
            };
            let tests = list(&results.tests, |test| one_line(test));
            self.line(
                key::RESULTS,
                Some(format!("{{ {form} = {}, tests = {tests} }}", one_line(&place))),
            );
        }
        match trial.referee() {
            None => self.line(
                key::EXIT,
                Some(exit_text(&trial.exit()))
                    .filter(|_| trial.results().is_none() || trial.written_exit().is_some()),
            ),
            Some(Judge::Validator(Validator { command, answer, is_interactive, out_of })) => {
                let answer = self.side_file("answer", &answer.bytes());
                let out_of = out_of.map(|most| format!(", out_of = {most}")).unwrap_or_default();
                let command = list(command, |word| one_line(word));
                self.line(key::REFEREE, Some(format!("{{ kattis = {command}, answer.{answer}, interactive = {is_interactive}{out_of} }}")));
            }
            Some(Judge::Helper(Helper::Command(words))) => self.line(
                &format!("{}.command", key::REFEREE),
                Some(list(words, |word| one_line(word))),
            ),
            Some(Judge::Helper(Helper::BuiltIn { name, settings })) => {
                let settings: String = settings
                    .iter()
                    .map(|(name, value)| format!(", {} = {}", literal::key(name), setting(value)))
                    .collect();
                self.line(
                    key::REFEREE,
                    Some(format!("{{ builtin = {}{settings} }}", one_line(name))),
                );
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
            self.line(&format!("{}.{name}", key::LIMITS), (value != usual).then_some(value));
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
            matcher.tolerance.absolute.map(|amount| format!(", tolerance = {amount:?}")),
            matcher.tolerance.relative.map(|share| format!(", relative_tolerance = {share:?}")),
            matcher
                .drop_lines
                .as_ref()
                .map(|pattern| format!(", drop_lines = {}", one_line(&pattern.source))),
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
