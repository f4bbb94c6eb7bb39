//! The keys that say how a program is run and what it must do, in `[defaults]` or in a case.

use toml::de::DeValue;

use super::node::Node;
use super::table::Table;
use super::{call, clock, content, fixture, helper, key, limits, matcher, results, session};
use crate::model::{Check, Exit, Helper, Invocation, Judge, Leniency, RefereeSetup, Slot, Trial};

/// `inherited`, with what `table` overrides. Its matchers get `leniency`.
pub fn overlay(inherited: &Trial, table: &Table, leniency: &Leniency) -> Trial {
    let mut trial = inherited.clone();
    trial.leniency = leniency.clone();
    overlay_invocation(&mut trial.invocation, table);
    call::overlay(&mut trial, table);
    trial.runs =
        table.read(key::RUNS, |node| node.whole(1..=1000)).map_or(trial.runs, |runs| runs as u32);
    trial.seed = table
        .read(key::SEED, |node| node.whole(0..=i64::MAX))
        .map(|seed| seed as u64)
        .or(trial.seed);
    if table.get(key::OUTPUT_FILES).is_some() {
        trial.remove(|check| matches!(check, Check::Text(Slot::File(_), _)));
    }
    checks(table, leniency).for_each(|check| trial.set(check));
    // A way of giving input replaces the ways it cannot go with.
    let other_input = table.get(key::STDIN).or(table.get(key::REFEREE));
    if let Some(steps) = table.get(key::SESSION) {
        session::read(&steps, &mut trial);
        trial.invocation.stdin = None;
        trial.remove(|check| matches!(check, Check::Referee(_)));
        if let Some(other) = other_input {
            other.complain(format!("`{}` cannot go with `session`", other.key), "keep one of them");
        }
    } else if other_input.is_some() {
        trial.set_steps(Vec::new());
    }
    // A contest's judge uses pipes, where a program must flush.
    trial.invocation.terminal &= !matches!(trial.referee(), Some(Judge::Validator(_)));
    trial
}

fn overlay_invocation(own: &mut Invocation, table: &Table) {
    match (table.get(key::RUN), table.get(key::ARGS)) {
        (Some(_), Some(args)) => {
            args.complain("`args` cannot go with `run`", "put the arguments in the command")
        }
        (Some(run), None) => (own.run, own.args) = (run.command_line(), Vec::new()),
        (None, Some(args)) => {
            (own.run, own.args) = (None, args.list(|item| item.argument()).unwrap_or_default())
        }
        (None, None) => {}
    }
    own.in_project = table.read(key::IN_PROJECT, Node::flag).unwrap_or(own.in_project);
    own.setup = table.read(key::SETUP, Node::command_line).or(own.setup.take());
    content::add_variables(&mut own.env, table.get(key::ENV));
    fixture::add_all(&mut own.files, table.get(key::FILES));
    own.terminal = table.read(key::TERMINAL, Node::flag).unwrap_or(own.terminal);
    own.has_vpl_terminal =
        table.read(key::VPL_TERMINAL, Node::flag).unwrap_or(own.has_vpl_terminal);
    own.stdin = table.read(key::STDIN, content::read).or(own.stdin.take());
    own.clock = table.read(key::CLOCK, clock::read).unwrap_or(own.clock);
    own.limits = limits::read(table.get(key::LIMITS), own.limits);
    own.memory_check = table.read(key::MEMORY_CHECK, Node::flag).unwrap_or(own.memory_check);
}

/// All but a session's.
fn checks(table: &Table, usual: &Leniency) -> impl Iterator<Item = Check> {
    let streams =
        [(key::STDOUT, Slot::Stdout), (key::STDERR, Slot::Stderr), (key::OUTPUT, Slot::Output)];
    let streams =
        streams.map(|(key, slot)| Some(Check::Text(slot, matcher::read(&table.get(key)?, usual)?)));
    let files = table.get(key::OUTPUT_FILES).map(|files| files.entries()).unwrap_or_default();
    let files = files.into_iter().map(|entry| {
        let (name, matcher) =
            content::inner_path(&entry, entry.key).zip(matcher::read_for_file(&entry, usual))?;
        Some(Check::Text(Slot::File(name), matcher))
    });
    let others = [
        table.read(key::EXIT, exit).map(Check::Exit),
        table.read(key::REFEREE, helper::referee).map(Check::Referee),
        table.read(key::RESULTS, results::read).map(Check::Results),
    ];
    streams.into_iter().chain(files).chain(others).flatten()
}

/// Checks what can be known only once a case's keys and its defaults are together.
pub fn validate(trial: &Trial, table: &Table) {
    let place = |key| table.get(key).unwrap_or(table.node);
    let is_refereed = trial.referee().is_some();
    if is_refereed && table.get(key::EXIT).is_some() {
        place(key::EXIT).complain("the referee judges the exit code", "remove `exit`");
    } else if trial.exit() == Exit::Waiting
        && !trial.is_dialogue()
        && table.get(key::SESSION).is_none()
    {
        place(key::EXIT).complain(
            "only a session can end with the program waiting",
            "add a `session`, or give an exit code",
        );
    }
    if is_refereed && trial.results().is_some() {
        place(key::RESULTS).complain("`results` cannot go with `referee`", "keep one of them");
    }
    if trial.invocation.has_vpl_terminal
        && (is_refereed || trial.has_session() || !trial.invocation.terminal)
    {
        place(key::VPL_TERMINAL).complain(
            "`vpl_terminal` cannot go with `session`, `referee` or `terminal = false`",
            "keep one of them",
        );
    }
    if trial.has_screen() && !trial.invocation.terminal {
        place(key::TERMINAL)
            .complain("`screen` and `keys` need a terminal", "remove `terminal = false`");
    }
    if trial.has_screen()
        && let Some(stderr) = table.get(key::STDERR)
    {
        stderr.complain(
            "with `screen` or `keys`, stderr goes to the terminal",
            "look for the text with `screen`",
        );
    }
    if trial.invocation.memory_check && trial.invocation.limits.instructions.is_some() {
        place(key::MEMORY_CHECK).complain(
            "`memory_check` cannot go with `limits.instructions`",
            "make them two cases, and set the limit only on the one that counts",
        );
    }
    if trial.invocation.run.is_some() && table.read(key::IN_PROJECT, Node::flag) == Some(false) {
        place(key::IN_PROJECT)
            .complain("`run` always starts in the project", "remove `in_project`, or use `args`");
    }
    if let Some(Judge::Helper(Helper::BuiltIn { name, settings })) = trial.referee()
        && let Some(make) = table
            .node
            .file
            .context
            .built_ins
            .iter()
            .find(|known| known.name == name)
            .and_then(|known| known.referee)
        && let Err(reason) = make(&RefereeSetup { settings, args: &trial.invocation.args, seed: 0 })
    {
        place(key::REFEREE).complain(format!("the {name} referee cannot play this case"), reason);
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
