//! A shell command that gives a program a case's input without the grader.

use crate::model::visible::{escape, shell_word};
use crate::model::{Fixture, Observation, Reply, Trial};

const LONGEST: usize = 1500;

/// `None` if it would be too long to paste. `program` is what the student would type to start it.
pub fn replay(trial: &Trial, seen: &Observation, program: &str) -> Option<String> {
    let given = &trial.invocation;
    let mut command = String::new();
    for (name, fixture) in &given.files {
        let folder = name
            .rsplit_once('/')
            .map(|(folder, _)| folder)
            .filter(|folder| !given.files.contains_key(*folder));
        command.extend(folder.map(|folder| format!("mkdir -p {}; ", shell_word(folder))));
        let name = shell_word(name);
        command += &match fixture {
            Fixture::File { content, .. } => format!("{} > {name}; ", printf(&content.bytes())?),
            Fixture::Folder { .. } => format!("mkdir -p {name}; "),
            Fixture::Link(target) => format!("ln -sfn -- {} {name}; ", shell_word(target)),
        };
        if command.len() > LONGEST {
            return None;
        }
    }
    for (name, fixture) in given.files.iter().rev() {
        let mode = fixture.mode().filter(|&mode| {
            fixture.is_locked() || fixture.content().is_some() && mode & 0o100 != 0
        });
        command.extend(mode.map(|mode| format!("chmod {mode:03o} {}; ", shell_word(name))));
    }
    command
        .extend(given.setup.iter().map(|setup| format!("{}; ", in_a_shell(&setup.text(), false))));
    let exchanges = if trial.has_screen() { &[] } else { &seen.exchanges[..] };
    let typed = exchanges.iter().filter_map(|exchange| match &exchange.reply {
        Reply::Line(line) => Some(format!("{line}\n")),
        _ => None,
    });
    let input = given
        .stdin
        .as_ref()
        .map_or_else(|| typed.collect::<String>().into_bytes().into(), |content| content.bytes());
    if !input.is_empty() {
        command += &format!("{} | ", printf(&input)?);
    }
    let variables =
        given.env.iter().map(|(name, value)| format!("{}={}", escape(name), shell_word(value)));
    let start = given.run.as_ref().map_or(program.into(), |run| {
        in_a_shell(&run.text(), !input.is_empty() || !given.env.is_empty())
    });
    let words = variables.chain([start]).chain(given.args.iter().map(|arg| shell_word(arg)));
    command += &words.collect::<Vec<_>>().join(" ");
    if command.len() <= LONGEST { Some(command) } else { None }
}

/// As it was written, where that means the same as part of a longer line.
fn in_a_shell(command: &str, must_be_one_command: bool) -> String {
    let is_compound = command.contains([';', '&', '|', '(', '$']);
    if escape(command) != command || command.contains('#') || is_compound && must_be_one_command {
        format!("sh -c {}", shell_word(command))
    } else {
        command.into()
    }
}

fn printf(bytes: &[u8]) -> Option<String> {
    let letter = |&byte: &u8| match byte {
        b'\n' => "\\n".into(),
        b'%' => "%%".into(),
        b' '..=b'~' if !matches!(byte, b'\'' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let dashes = if bytes.starts_with(b"-") { "-- " } else { "" };
    if bytes.len() <= LONGEST {
        Some(format!("printf {dashes}'{}'", bytes.iter().map(letter).collect::<String>()))
    } else {
        None
    }
}
