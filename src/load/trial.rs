//! The keys that say how a program is run and what it must do, in `[defaults]` or in a case.

use toml::de::DeValue;

use super::node::{Node, Table};
use super::{clock, content, helper, limits, matcher, session};
use crate::model::{Exit, Helper, RefereeSetup, Trial};

pub const KEYS: [&str; 17] = [
    "clock",
    "args",
    "env",
    "files",
    "stdin",
    "stdout",
    "stderr",
    "output",
    "output_files",
    "exit",
    "session",
    "terminal",
    "referee",
    "limits",
    "runs",
    "seed",
    "memory_check",
];
pub const EXPECTATIONS: [&str; 7] =
    ["stdout", "stderr", "output", "output_files", "exit", "session", "referee"];

/// What the system lets one argument hold.
const LONGEST_ARGUMENT: usize = 131_071;

/// `inherited`, with what `table` overrides.
pub fn overlay(inherited: &Trial, table: &Table) -> Trial {
    let mut trial = inherited.clone();
    trial.args = table.read("args", |list| list.list(|item| argument(&item))).unwrap_or(trial.args);
    content::add_variables(&mut trial.env, table.get("env"));
    content::add_files(&mut trial.files, table.get("files"));
    trial.terminal = table.read("terminal", Node::flag).unwrap_or(trial.terminal);
    trial.stdin = table.read("stdin", content::read).or(trial.stdin);
    trial.stdout = table.read("stdout", matcher::read).or(trial.stdout);
    trial.stderr = table.read("stderr", matcher::read).or(trial.stderr);
    trial.output = table.read("output", matcher::read).or(trial.output);
    trial.clock = table.read("clock", clock::read).unwrap_or(trial.clock);
    trial.exit = table.read("exit", exit).unwrap_or(trial.exit);
    trial.limits = limits::read(table.get("limits"), trial.limits);
    trial.runs =
        table.read("runs", |node| node.whole(1..=1000)).map_or(trial.runs, |runs| runs as u32);
    trial.seed =
        table.read("seed", |node| node.whole(0..=i64::MAX)).map(|seed| seed as u64).or(trial.seed);
    trial.memory_check = table.read("memory_check", Node::flag).unwrap_or(trial.memory_check);
    trial.referee = table
        .read("referee", |node| helper::read(node, |built_in| built_in.referee.is_some()))
        .or(trial.referee);
    if let Some(files) = table.get("output_files") {
        let file = |entry: &Node| content::inner_path(entry, entry.key).zip(matcher::read(entry));
        trial.output_files = files.entries().iter().filter_map(file).collect();
    }
    // A way of giving input replaces the ways it cannot go with.
    if let Some(steps) = table.get("session") {
        trial.session = session::read(&steps, trial.terminal).unwrap_or_default();
        (trial.stdin, trial.referee) = (None, None);
        if let Some(other) = table.get("stdin").or(table.get("referee")) {
            other.complain(format!("`{}` cannot go with `session`", other.key), "keep one of them");
        }
    } else if table.get("stdin").or(table.get("referee")).is_some() {
        trial.session.clear();
    }
    trial
}

/// Checks what can be known only once a case's keys and its defaults are together.
pub fn validate(trial: &Trial, table: &Table) {
    if let (Some(exit), Some(_)) = (table.get("exit"), &trial.referee) {
        exit.complain("the referee judges the exit code", "remove `exit`");
    } else if trial.exit == Exit::Waiting && !trial.is_dialogue() && table.get("session").is_none()
    {
        let place = table.get("exit").unwrap_or(table.node);
        place.complain(
            "only a session can end with the program waiting",
            "add a `session`, or give an exit code",
        );
    }
    if let Some(Helper::BuiltIn { name, settings }) = &trial.referee
        && let Some(make) = table
            .node
            .file
            .context
            .built_ins
            .iter()
            .find(|known| known.name == name)
            .and_then(|known| known.referee)
        && let Err(reason) = make(&RefereeSetup { settings, args: &trial.args, seed: 0 })
    {
        table
            .get("referee")
            .unwrap_or(table.node)
            .complain(format!("the {name} referee cannot play this case"), reason);
    }
}

fn argument(node: &Node) -> Option<String> {
    let word = node.word()?;
    if word.len() > LONGEST_ARGUMENT {
        node.mistyped("shorter than 128 KiB; pass it in a file")
    } else {
        Some(word)
    }
}

fn exit(node: &Node) -> Option<Exit> {
    let code = |node: Node| node.whole(0..=255).map(|code| code as i32);
    match node.value() {
        DeValue::Integer(_) => Some(Exit::OneOf(vec![code(*node)?])),
        DeValue::Array(codes) if !codes.is_empty() => node.list(code).map(Exit::OneOf),
        DeValue::String(word) if word == "nonzero" => Some(Exit::Nonzero),
        DeValue::String(word) if word == "waiting" => Some(Exit::Waiting),
        DeValue::String(word) if word == "any" => Some(Exit::Any),
        _ => node.mistyped("a code, a list of codes, \"nonzero\", \"waiting\" or \"any\""),
    }
}
