//! Reads the traces that Python, Java, Node and Rust print by themselves.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::sources::OwnSources;
use super::wording::explanation;
use crate::exec::{Frame, Location};
use crate::model::{Explanation, fixed_pattern};

static PYTHON_FRAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r#"(?m)^ +File "(?<path>.+)", line (?<line>\d+)(?:,? in (?<function>.+))?$"#)
});
static JAVA_FRAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?m)^\tat (?<package>(?:[\w$]+\.)*)(?<function>[\w$]+\.[\w$<>]+)\((?<path>[\w$]+\.java):(?<line>\d+)\)",
    )
});
static NODE_FRAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?m)^    at (?:async )?(?:(?<function>.+?) \()?(?:file://)?(?<path>[^()]+?):(?<line>\d+):\d+\)?(?: \{)?$",
    )
});
/// Where an error was thrown, or the text could not be read.
static NODE_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?m)^(?:file://)?(?<path>\S.*\.[cm]?js):(?<line>\d+)\n.*\n *\^")
});
static RUST_PANIC: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?m)panicked at (?<path>.+):(?<line>\d+):\d+:\n(?<message>.*)")
});

pub const PYTHONS_SYNTAX: &str = "a syntax error";

struct Uncaught {
    name: String,
    message: String,
    stack: Vec<Frame>,
}

fn frames(pattern: &Regex, text: &str) -> Vec<Frame> {
    let frame = |found: Captures| {
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        let path = part("package").replace('.', "/") + part("path");
        let function = Some(part("function"))
            .filter(|name| !name.ends_with("<module>") && !name.ends_with("<anonymous>"));
        Some(Frame {
            function: function.unwrap_or_default().into(),
            location: Location::Line { path, line: part("line").parse().ok()? },
        })
    };
    pattern.captures_iter(text).filter_map(frame).collect()
}

/// For a program that has ended with an error.
pub fn explain(sources: &OwnSources, stderr: &str) -> Option<Explanation> {
    let Uncaught { name, message, stack } = python(stderr)
        .or_else(|| java(stderr))
        .or_else(|| node(stderr))
        .or_else(|| rust(stderr))?;
    let calls = sources.calls(&stack);
    let message = if message.is_empty() { message } else { format!(" ({message})") };
    let sentence = format!("{} ends the program with `{name}`{message}.", calls.first()?.subject());
    let is_syntax = matches!(&*name, "SyntaxError" | "IndentationError" | "TabError")
        && PYTHON_FRAME.is_match(stderr);
    let kind = if is_syntax { PYTHONS_SYNTAX.into() } else { format!("an uncaught {name}") };
    Some(explanation(sources, &kind, &sentence, &calls))
}

/// Of the main thread, from a running Python or Java that was asked where it is.
pub fn main_thread(output: &str) -> Vec<Frame> {
    let paragraph = |heading: &str| {
        output
            .rsplit_once(heading)
            .and_then(|(_, rest)| rest.split("\n\n").next())
            .unwrap_or_default()
    };
    [
        frames(&PYTHON_FRAME, paragraph("(most recent call first):")),
        frames(&JAVA_FRAME, paragraph("\n\"main\" ")),
    ]
    .concat()
}

fn named(line: &str, stack: Vec<Frame>) -> Option<Uncaught> {
    let (name, message) = line.split_once(": ").unwrap_or((line, ""));
    let name = name.rsplit('.').next()?.trim().into();
    if stack.is_empty() {
        None
    } else {
        Some(Uncaught { name, message: message.trim().into(), stack })
    }
}

fn python(stderr: &str) -> Option<Uncaught> {
    // A syntax error has no heading.
    let last = stderr.rsplit("Traceback (most recent call last):").next()?;
    let after_frames = &last[PYTHON_FRAME.find_iter(last).last()?.end()..];
    let mut stack = frames(&PYTHON_FRAME, last);
    stack.reverse();
    named(after_frames.lines().find(|line| line.starts_with(char::is_alphabetic))?, stack)
}

fn java(stderr: &str) -> Option<Uncaught> {
    let (_, thrown) = stderr.split_once("Exception in thread \"")?.1.split_once("\" ")?;
    let first_cause = thrown.rsplit("\nCaused by: ").next()?;
    named(first_cause.lines().next()?, frames(&JAVA_FRAME, first_cause))
}

fn node(stderr: &str) -> Option<Uncaught> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"(?m)^\w*Error\b(?: \[\w+\])?(?:: .*)?$"));
    let line = NAME.find(stderr)?.as_str();
    let stack =
        if line.starts_with("SyntaxError") { frames(&NODE_HEADING, stderr) } else { Vec::new() };
    named(line, [stack, frames(&NODE_FRAME, stderr)].concat())
}

fn rust(stderr: &str) -> Option<Uncaught> {
    let message = RUST_PANIC.captures(stderr)?["message"].into();
    Some(Uncaught { name: "panic".into(), message, stack: frames(&RUST_PANIC, stderr) })
}
