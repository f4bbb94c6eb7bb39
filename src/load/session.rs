//! The steps of a session.

use super::node::Node;
use super::{Gaps, matcher};
use crate::model::{Reply, Step};

pub fn read(node: &Node, terminal: bool) -> Option<Vec<Step>> {
    let count = node.value().as_array().map_or(0, |steps| steps.len());
    let (mut number, mut input_closed) = (0, false);
    let steps = node.list(|item| {
        number += 1;
        let step = step(&item, terminal)?;
        if step.reply.is_none() && number < count {
            return item.refuse(
                "only the last step may send nothing",
                "add `send` or `eof = true`, or join it to the next step",
            );
        } else if step.reply.is_some() && input_closed {
            return item.refuse(
                "a pipe takes no input after `eof`",
                "remove this step's input, or `terminal = false`",
            );
        }
        input_closed |= !terminal && step.reply == Some(Reply::EndOfInput);
        Some(step)
    })?;
    if steps.is_empty() { node.mistyped("a list of at least one step") } else { Some(steps) }
}

fn step(node: &Node, terminal: bool) -> Option<Step> {
    let table = node.table(&["expect", "send", "eof"])?;
    let expect = match table.get("expect") {
        Some(expect) => matcher::read(&expect).map(Some),
        None if node.file.context.gaps == Gaps::Allow => Some(None),
        None => table.lacks(
            "this step has no `expect`",
            "run `grader bless` to fill it in, or write expect.any = true",
        ),
    };
    let reply = match (table.get("send"), table.read("eof", Node::flag).unwrap_or(false)) {
        (Some(send), true) => {
            return send.refuse("a step cannot both `send` and end the input", "make it two steps");
        }
        (Some(send), false) => Some(Reply::Line(line(&send, terminal)?)),
        (None, eof) => eof.then_some(Reply::EndOfInput),
    };
    Some(Step { expect: expect?, reply })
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
