//! A shell command that gives a program a case's input without the grader.

use super::visible::{escape, shell_word};
use crate::model::{Observation, Reply, Trial};

const LONGEST: usize = 1500;

/// `None` if it would be too long to paste. `program` is what the student would type to start it.
pub fn replay(trial: &Trial, seen: &Observation, program: &str) -> Option<String> {
    let mut command = String::new();
    for (name, content) in &trial.files {
        command.extend(
            name.rsplit_once('/').map(|(folder, _)| format!("mkdir -p {}; ", shell_word(folder))),
        );
        command += &format!("{} > {}; ", printf(&content.bytes())?, shell_word(name));
    }
    let typed = seen.exchanges.iter().filter_map(|exchange| match &exchange.reply {
        Reply::Line(line) => Some(format!("{line}\n")),
        Reply::EndOfInput => None,
    });
    let input = trial
        .stdin
        .as_ref()
        .map_or_else(|| typed.collect::<String>().into_bytes().into(), |content| content.bytes());
    if !input.is_empty() {
        command += &format!("{} | ", printf(&input)?);
    }
    let variables =
        trial.env.iter().map(|(name, value)| format!("{}={}", escape(name), shell_word(value)));
    let words =
        variables.chain([program.into()]).chain(trial.args.iter().map(|arg| shell_word(arg)));
    command += &words.collect::<Vec<_>>().join(" ");
    (command.len() <= LONGEST).then_some(command)
}

fn printf(bytes: &[u8]) -> Option<String> {
    let letter = |&byte: &u8| match byte {
        b'\n' => "\\n".into(),
        b'%' => "%%".into(),
        b' '..=b'~' if !matches!(byte, b'\'' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let dashes = if bytes.starts_with(b"-") { "-- " } else { "" };
    (bytes.len() <= LONGEST)
        .then(|| format!("printf {dashes}'{}'", bytes.iter().map(letter).collect::<String>()))
}
