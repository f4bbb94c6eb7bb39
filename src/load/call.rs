//! `call`, with `returns` or `raises`.

use super::node::Node;
use super::table::Table;
use super::{Gaps, key};
use crate::model::{CallEnding, Check, PythonCall, PythonValue, Trial};

/// A way of starting the program replaces the others, so `call` is read after `run` and `args`.
pub fn overlay(trial: &mut Trial, table: &Table) {
    let given = &mut trial.invocation;
    match (table.get(key::CALL), table.get(key::RUN).or(table.get(key::ARGS))) {
        (Some(_), Some(other)) => {
            other.complain(format!("`{}` cannot go with `call`", other.key), "keep one of them")
        }
        (Some(node), None) => (given.call, given.run, given.args) = (call(&node), None, Vec::new()),
        (None, Some(_)) => given.call = None,
        (None, None) => {}
    }
    let ending = match (table.get(key::RETURNS), table.get(key::RAISES)) {
        (Some(_), Some(raises)) => {
            raises.refuse("`raises` cannot go with `returns`", "keep one of them")
        }
        (Some(node), None) => returns(&node),
        (None, Some(node)) => raises(&node),
        (None, None) => None,
    };
    if let Some(ending) = ending {
        trial.set(Check::Call(ending));
    }
}

/// For a case's own table, once its defaults are known.
pub fn settle(trial: &mut Trial, table: &Table) {
    if trial.invocation.call.is_some() {
        if let Some(exit) = table.get(key::EXIT)
            && !trial.exit().allows_waiting()
        {
            exit.complain("a call has no exit code", "say what it `returns` or `raises`");
        }
        if trial.referee().is_some() || trial.results().is_some() {
            table.node.complain("`call` cannot go with `referee` or `results`", "keep one of them");
        }
        return;
    }
    trial.remove(|check| matches!(check, Check::Call(_)));
    if let Some(stray) = table.get(key::RETURNS).or(table.get(key::RAISES))
        && table.get(key::CALL).is_none()
    {
        stray.complain(
            format!("`{}` needs a `call`", stray.key),
            "add a line such as: call = \"average([1, 2, 4])\"",
        );
    }
}

fn call(node: &Node) -> Option<PythonCall> {
    let text = textwrap::dedent(&node.argument()?).trim().to_owned();
    if text.is_empty() {
        return node.mistyped("Python, such as \"average([1, 2, 4])\"");
    }
    Some(PythonCall { text, is_lean: false })
}

fn returns(node: &Node) -> Option<CallEnding> {
    const FORMS: &str =
        "a Python literal in a string, such as \"2.5\", \"'text'\", \"True\" or \"[1, 2]\"";
    let Some(text) = node.value().as_str() else { return node.mistyped(FORMS) };
    if text.is_empty() && node.file.context.gaps == Gaps::Allow {
        return Some(CallEnding::Returns(None));
    } else if text.is_empty() {
        return node.refuse(
            "`returns` is still empty",
            "run `grader bless` to fill it in; an empty string is written \"''\"",
        );
    }
    match PythonValue::try_from(text.to_owned()) {
        Ok(value) if value.object().is_none() => Some(CallEnding::Returns(Some(value))),
        Ok(_) => node.mistyped(FORMS),
        Err(reason) => node.refuse(
            format!("`returns` is no Python literal: {reason}"),
            format!("it must be {FORMS}"),
        ),
    }
}

fn raises(node: &Node) -> Option<CallEnding> {
    let is_a_name =
        |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_');
    match node.text()? {
        name if name.split('.').all(is_a_name) => Some(CallEnding::Raises(name.into())),
        _ => node.mistyped("the class of an exception, such as \"ValueError\""),
    }
}
