//! Writes a whole new case as TOML.

pub mod literal;
mod values;

pub use literal::{block, exit_text, key, list, one_line};

use std::fmt::Display;
use std::path::Path;

use crate::author::{AuthorError, Changes, key_of, label, side_ending};
use crate::load::key;
use crate::model::{Helper, Invocation, Judge, Limits, Reply, ResultSource, Slot, Trial};

use values::Values;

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
        let name = free_name(name, &names_in(text));
        let mut writer =
            Writer { values: Values { changes, path, name: &name }, text: "[[case]]\n".into() };
        writer.line("name", one_line(&name));
        if !description.is_empty() {
            writer.line("description", one_line(description));
        }
        writer.invocation(&trial.invocation, &inherited.invocation);
        writer.repetition(trial, inherited);
        writer.session(trial);
        writer.expectations(trial);
        writer.limits(&trial.invocation.limits, &inherited.invocation.limits);
        let gap = match text.chars().last() {
            None => "",
            Some('\n') => "\n",
            Some(_) => "\n\n",
        };
        Ok(format!("{text}{gap}{}", writer.text))
    })?;
    Ok(changes)
}

fn free_name(wanted: &str, taken: &[String]) -> String {
    let (mut name, mut number) = (wanted.to_owned(), 1);
    while taken.contains(&name) {
        number += 1;
        name = format!("{wanted}-{number}");
    }
    name
}

struct Writer<'a> {
    values: Values<'a>,
    text: String,
}

impl Writer<'_> {
    fn line(&mut self, key: &str, value: impl Display) {
        self.text += &format!("{key} = {value}\n");
    }

    fn entry(&mut self, table: &str, name: &str, value: impl Display) {
        self.line(&format!("{table}.{}", literal::key(name)), value);
    }

    fn invocation(&mut self, own: &Invocation, usual: &Invocation) {
        match &own.run {
            Some(command) => self.line(key::RUN, values::command(command)),
            None => self.line(key::ARGS, values::words(&own.args)),
        }
        if own.in_project != usual.in_project && own.run.is_none() {
            self.line(key::IN_PROJECT, own.in_project);
        }
        if let Some(setup) = &own.setup
            && own.setup != usual.setup
        {
            self.line(key::SETUP, values::command(setup));
        }
        for (name, value) in &own.env {
            if usual.env.get(name) != Some(value) {
                self.entry(key::ENV, name, one_line(value));
            }
        }
        for (name, fixture) in &own.files {
            if usual.files.get(name) != Some(fixture) {
                let value = self.values.fixture(name, fixture);
                self.entry(key::FILES, name, value);
            }
        }
        if let Some(content) = &own.stdin {
            let value = self.values.content(key::STDIN, content);
            self.line(key::STDIN, value);
        }
        if own.terminal != usual.terminal {
            self.line(key::TERMINAL, own.terminal);
        }
        if own.clock != usual.clock {
            self.line(key::CLOCK, values::clock(own.clock));
        }
    }

    fn repetition(&mut self, trial: &Trial, inherited: &Trial) {
        if let Some(seed) = trial.seed {
            self.line(key::SEED, seed);
        }
        if trial.runs != inherited.runs {
            self.line(key::RUNS, trial.runs);
        }
    }

    fn session(&mut self, trial: &Trial) {
        let mut steps = String::new();
        for (index, reply) in trial.invocation.steps.iter().enumerate() {
            let mut parts = Vec::new();
            for (key, slot) in
                [(key::EXPECT, Slot::Step(index)), (key::SCREEN, Slot::Screen(index))]
            {
                if let Some(matcher) = trial.matcher(&slot) {
                    parts.push(format!("{key} = {}", self.values.matcher(&label(&slot), matcher)));
                }
            }
            parts.extend(reply.as_ref().map(|reply| match reply {
                Reply::Line(line) => format!("{} = {}", key::SEND, one_line(line)),
                Reply::EndOfInput => format!("{} = true", key::EOF),
                Reply::Keys(keys) => format!("{} = {}", key::KEYS, one_line(&keys.source)),
                Reply::Signal(signal) => format!("{} = \"{signal}\"", key::SIGNAL),
            }));
            steps += &format!("  {{ {} }},\n", parts.join(", "));
        }
        if !steps.is_empty() {
            self.line(key::SESSION, format!("[\n{steps}]"));
        }
    }

    fn expectations(&mut self, trial: &Trial) {
        for (slot, matcher) in trial.texts().filter(|(slot, _)| !slot.is_in_session()) {
            let value = self.values.matcher(&side_ending(slot), matcher);
            match slot {
                Slot::File(name) => self.entry(key_of(slot), name, value),
                _ => self.line(key_of(slot), value),
            }
        }
        if let Some(results) = trial.results() {
            let source = match &results.source {
                ResultSource::Junit(files) => format!("junit = {}", one_line(files)),
                ResultSource::Tap(slot) => format!("tap = {}", one_line(&label(slot))),
            };
            let tests = values::words(&results.tests);
            self.line(key::RESULTS, format!("{{ {source}, tests = {tests} }}"));
        }
        match trial.referee() {
            None if trial.results().is_some() && trial.written_exit().is_none() => {}
            None => self.line(key::EXIT, exit_text(&trial.exit())),
            Some(Judge::Validator(validator)) => {
                let value = self.values.validator(validator);
                self.line(key::REFEREE, value);
            }
            Some(Judge::Helper(Helper::Command(words))) => {
                self.entry(key::REFEREE, "command", values::words(words))
            }
            Some(Judge::Helper(Helper::BuiltIn { name, settings })) => {
                self.line(key::REFEREE, values::built_in_referee(name, settings))
            }
        }
    }

    fn limits(&mut self, own: &Limits, usual: &Limits) {
        let spelt = |limits: &Limits| {
            [
                ("time", format!("\"{}ms\"", limits.time.as_millis())),
                ("wall", format!("\"{}ms\"", limits.wall.as_millis())),
                ("memory", format!("\"{}B\"", limits.memory)),
                ("output", format!("\"{}B\"", limits.output)),
                ("disk", format!("\"{}B\"", limits.disk)),
                ("stack", format!("\"{}B\"", limits.stack_size())),
                ("processes", limits.processes.to_string()),
            ]
        };
        for ((name, value), (_, usual)) in spelt(own).into_iter().zip(spelt(usual)) {
            if value != usual {
                self.entry(key::LIMITS, name, value);
            }
        }
    }
}
