//! Writes a whole new case.

use std::path::Path;

use toml_edit::{DocumentMut, Item, Table, Value};

use super::changes::{ChangedMeanwhile, Changes};
use super::literal::{self, rows, table, text, words};
use super::slots::{key_of, label, side_ending};
use super::values::{self, Values};
use crate::load::key;
use crate::model::{
    CommandError, Helper, Invocation, Judge, Limits, Reply, ResultSource, Slot, Trial,
};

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
) -> Result<Changes, CommandError> {
    let mut changes = Changes::default();
    changes.edit_toml(path, |changes, source| {
        let name = free_name(name, &names_in(source));
        let values = Values { changes, path, name: &name, usual: &inherited.leniency };
        let mut writer = CaseWriter { values, case: Table::new() };
        writer.line("name", text(&name));
        if !description.is_empty() {
            writer.line("description", text(description));
        }
        // It has a hidden case's arguments and files.
        if trial.invocation.is_hidden {
            writer.line("hidden", true);
        }
        writer.invocation(&trial.invocation, &inherited.invocation);
        writer.repetition(trial, inherited);
        writer.session(trial);
        writer.expectations(trial);
        writer.limits(&trial.invocation.limits, &inherited.invocation.limits);
        let mut document: DocumentMut = source.parse().map_err(|_| ChangedMeanwhile)?;
        // The cases may be written as one list, a line each.
        if let Some(list) = document.get_mut("case").and_then(Item::as_array_mut) {
            list.push_formatted(Value::from(writer.case.into_inline_table()).decorated("\n  ", ""));
            list.set_trailing_comma(true);
            return Ok(document.to_string());
        }
        let gap = match source.chars().last() {
            None => "",
            Some('\n') => "\n",
            Some(_) => "\n\n",
        };
        Ok(format!("{source}{gap}[[case]]\n{}", writer.case))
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

struct CaseWriter<'a> {
    values: Values<'a>,
    case: Table,
}

impl CaseWriter<'_> {
    fn line(&mut self, key: &str, value: impl Into<Value>) {
        self.case.insert(key, Item::Value(value.into()));
    }

    /// As `key.name = value`.
    fn entry(&mut self, key: &str, name: &str, value: Value) {
        if let Some(entries) = self.case.entry(key).or_insert(toml_edit::table()).as_table_mut() {
            entries.set_dotted(true);
            entries.insert_formatted(&literal::key(name), value.into());
        }
    }

    fn invocation(&mut self, own: &Invocation, usual: &Invocation) {
        match (&own.run, &own.call) {
            (Some(command), _) => self.line(key::RUN, values::command(command)),
            (None, Some(call)) => self.line(key::CALL, literal::block(&call.text)),
            (None, None) => self.line(key::ARGS, words(&own.args)),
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
                self.entry(key::ENV, name, text(value));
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
        if own.has_vpl_terminal != usual.has_vpl_terminal {
            self.line(key::VPL_TERMINAL, own.has_vpl_terminal);
        }
        if own.clock != usual.clock {
            self.line(key::CLOCK, values::clock(own.clock));
        }
    }

    fn repetition(&mut self, trial: &Trial, inherited: &Trial) {
        if let Some(seed) = trial.seed {
            self.line(key::SEED, seed as i64);
        }
        if trial.runs != inherited.runs {
            self.line(key::RUNS, i64::from(trial.runs));
        }
    }

    fn session(&mut self, trial: &Trial) {
        let mut steps = Vec::new();
        for (index, reply) in trial.invocation.steps.iter().enumerate() {
            let mut parts = Vec::new();
            for (key, slot) in
                [(key::EXPECT, Slot::Step(index)), (key::SCREEN, Slot::Screen(index))]
            {
                if let Some(matcher) = trial.matcher(&slot) {
                    parts.push((key, self.values.matcher(&label(&slot), matcher)));
                }
            }
            parts.extend(reply.as_ref().map(|reply| match reply {
                Reply::Line(line) => (key::SEND, text(line)),
                Reply::EndOfInput => (key::EOF, true.into()),
                Reply::Keys(keys) => (key::KEYS, text(&keys.source)),
                Reply::Signal(signal) => (key::SIGNAL, text(&signal.to_string())),
            }));
            steps.push(table(parts));
        }
        if !steps.is_empty() {
            self.line(key::SESSION, rows(steps));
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
                ResultSource::Junit(files) => ("junit", text(files)),
                ResultSource::Tap(slot) => ("tap", text(&label(slot))),
                ResultSource::Passes(printed) => ("passes", text(printed)),
            };
            let tests = match &results.weights {
                Some(weights) => table(
                    results
                        .tests
                        .iter()
                        .zip(weights)
                        .map(|(test, it)| (&**test, it.value().into())),
                ),
                None => words(&results.tests),
            };
            let alone = results.alone.as_ref().map(|command| ("alone", values::command(command)));
            self.line(key::RESULTS, table([source, ("tests", tests)].into_iter().chain(alone)));
        }
        if let Some((key, value)) = trial.call_ending().map(values::call_ending) {
            self.line(key, text(&value));
        }
        match trial.referee() {
            None if trial.invocation.call.is_some() && !trial.exit().allows_waiting() => {}
            None if trial.results().is_some() && trial.written_exit().is_none() => {}
            None => self.line(key::EXIT, values::exit(&trial.exit())),
            Some(Judge::Validator(validator)) => {
                let value = self.values.validator(validator);
                self.line(key::REFEREE, value);
            }
            Some(Judge::Helper(Helper::Command(command))) => {
                self.entry(key::REFEREE, "command", words(command))
            }
            Some(Judge::Helper(Helper::BuiltIn { name, settings })) => {
                self.line(key::REFEREE, values::built_in_referee(name, settings))
            }
        }
    }

    fn limits(&mut self, own: &Limits, usual: &Limits) {
        let spelt = |limits: &Limits| {
            [
                ("time", Value::from(format!("{}ms", limits.time.as_millis()))),
                ("wall", Value::from(format!("{}ms", limits.wall.as_millis()))),
                ("memory", Value::from(format!("{}B", limits.memory))),
                ("output", Value::from(format!("{}B", limits.output))),
                ("disk", Value::from(format!("{}B", limits.disk))),
                ("stack", Value::from(format!("{}B", limits.stack_size()))),
                ("processes", Value::from(limits.processes as i64)),
            ]
        };
        if let Some(count) = own.instructions
            && own.instructions != usual.instructions
        {
            self.entry(key::LIMITS, "instructions", (count as i64).into());
        }
        for ((name, value), (_, usual)) in spelt(own).into_iter().zip(spelt(usual)) {
            if value.to_string() != usual.to_string() {
                self.entry(key::LIMITS, name, value);
            }
        }
    }
}
