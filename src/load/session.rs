//! The steps of a session.

use super::node::Node;
use super::problem::suggest;
use super::shapes;
use super::table::Table;
use super::{Gaps, key, matcher};
use crate::model::{Check, Ignore, Keys, Leniency, Matcher, Reply, Rule, Signal, Slot, Trial};

/// Replaces the trial's session.
pub fn read(node: &Node, trial: &mut Trial) {
    let terminal = trial.invocation.terminal;
    let count = node.value().as_array().map_or(0, |steps| steps.len());
    let (mut number, mut input_closed, mut checks) = (0, false, Vec::new());
    let steps = node.list(|item| {
        number += 1;
        let table = item.table(&shapes::STEP)?;
        let expected = expectations(&table, number - 1, &trial.leniency);
        let reply = reply(&table, terminal)?;
        checks.extend(expected?);
        if reply.is_none() && number < count {
            return item.refuse(
                "only the last step may send nothing",
                "add `send` or `eof = true`, or join it to the next step",
            );
        } else if input_closed && reply.as_ref().is_some_and(|reply| !reply.may_interrupt()) {
            return item.refuse(
                "a pipe takes no input after `eof`",
                "remove this step's input, or `terminal = false`",
            );
        }
        input_closed |= !terminal && reply == Some(Reply::EndOfInput);
        Some(reply)
    });
    if steps.as_ref().is_some_and(Vec::is_empty) {
        node.mistyped::<()>("a list of at least one step");
    }
    trial.set_steps(steps.unwrap_or_default());
    checks.into_iter().for_each(|check| trial.set(check));
}

fn expectations(table: &Table, index: usize, usual: &Leniency) -> Option<Vec<Check>> {
    let mut checks = Vec::new();
    if let Some(expect) = table.get(key::EXPECT) {
        checks.push(Check::Text(Slot::Step(index), matcher::read(&expect, usual)?));
    }
    if let Some(screen) = table.get(key::SCREEN) {
        let mut matcher = matcher::read(&screen, usual)?;
        // Nobody can see whether a row ends in spaces.
        if matcher.whole_text().is_some() && !matcher.ignore.contains(&Ignore::TrailingSpace) {
            matcher.ignore.push(Ignore::TrailingSpace);
        }
        checks.push(Check::Text(Slot::Screen(index), matcher));
    }
    if checks.is_empty() && table.get(key::KEYS).or(table.get(key::SIGNAL)).is_some() {
        checks.push(Check::Text(Slot::Step(index), Matcher::new(Rule::Any)));
    } else if checks.is_empty() && table.node.file.context.gaps == Gaps::Refuse {
        return table.lacks(
            "this step has no `expect`",
            "run `grader bless` to fill it in, or write expect.any = true",
        );
    }
    Some(checks)
}

/// The outer `None` is an error.
fn reply(table: &Table, terminal: bool) -> Option<Option<Reply>> {
    let eof = table.get(key::EOF).filter(|eof| eof.flag() == Some(true));
    let given = [table.get(key::SEND), table.get(key::KEYS), table.get(key::SIGNAL), eof];
    let only = match given.into_iter().flatten().collect::<Vec<_>>()[..] {
        [] => return Some(None),
        [only] => only,
        [first, second, ..] if second.key == key::EOF => {
            return first.refuse(
                format!("a step cannot both `{}` and end the input", first.key),
                "make it two steps",
            );
        }
        [first, second, ..] => {
            return second.refuse(
                format!("a step cannot have both `{}` and `{}`", first.key, second.key),
                "make it two steps",
            );
        }
    };
    Some(Some(match only.key {
        key::SEND => Reply::Line(line(&only, terminal)?),
        key::KEYS => Reply::Keys(keys(&only)?),
        key::SIGNAL => {
            Reply::Signal(match only.text()?.strip_prefix("SIG").and_then(Signal::named) {
                Some(signal) => signal,
                None => only.choice(&Signal::NAMES)?,
            })
        }
        _ => Reply::EndOfInput,
    }))
}

fn keys(node: &Node) -> Option<Keys> {
    match Keys::parse(node.text()?) {
        Ok(keys) if keys.presses().is_empty() => {
            node.mistyped("at least one key, such as \"<Enter>\"")
        }
        Ok(keys) => Some(keys),
        Err(name) => node.refuse(
            format!("there is no key <{name}>"),
            format!(
                "write <C-c> for Ctrl-C and <lt> for a plain <; {}",
                suggest(name, &Keys::NAMES.map(|(name, _)| name))
            ),
        ),
    }
}

fn line(node: &Node, terminal: bool) -> Option<String> {
    let text = node.text()?;
    let help = "set `terminal = false` to run this session over pipes";
    let longest = Reply::LONGEST_ON_A_TERMINAL;
    if terminal && text.len() > longest {
        let message = format!("this line has {} bytes, and a terminal takes {longest}", text.len());
        node.refuse(message, help)
    } else if terminal && text.contains('\u{4}') {
        node.refuse(
            "a terminal takes Ctrl-D as the end of input",
            format!("use `eof = true`, or {help}"),
        )
    } else {
        Some(text.into())
    }
}
