//! Makes Classroom's shell commands fit to run with no network.

use std::sync::LazyLock;

use regex::Regex;

use crate::case_text::{one_line, words};
use crate::model::fixed_pattern;

fn command_pattern(commands: &str) -> Regex {
    fixed_pattern(&format!(r"(?:^|[;&|(\n])\s*(?:\S*/)?(?:{commands})"))
}

/// A step that the grading machine can have taken once, beforehand.
static INSTALLS: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(^|(?:[;&|\n]|\b(?:then|else|do)\s)\s*)((?:sudo\s+(?:-\w+\s+)*)?(?:(?:python3?\s+-m\s+)?pip3?\s+install|apt(?:-get)?\s|npm\s+i(?:nstall)?\s+-g\s)(?:\\\n|[^;&|\n])*)",
    )
});
static NEEDS_THE_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    command_pattern(
        r"(?:sudo|curl|wget|gradlew?|mvnw?|dotnet|docker|git|npx|yarn|sbt|stack|cabal|bundle|composer|conda|poetry|flutter)(?:\s|$)|npm\s+(?:i|install|ci)\b|go\s+(?:get|mod)\b",
    )
});

/// The steps of the command that install something.
pub fn installs(command: &str) -> impl Iterator<Item = &str> {
    INSTALLS.captures_iter(command).filter_map(|found| Some(found.get(2)?.as_str().trim()))
}

pub fn without_installs(command: &str) -> String {
    let replaced = INSTALLS.replace_all(command, "${1}true ");
    let mut rest = replaced.trim();
    let idle_starts = ["true &&", "true ;", "true \n"];
    while let Some(after) = idle_starts.iter().find_map(|start| rest.strip_prefix(start)) {
        rest = after.trim();
    }
    rest.into()
}

/// The first tool in the command that needs the network, a repository or root.
pub fn online_tool(command: &str) -> Option<&str> {
    Some(NEEDS_THE_NETWORK.find(command)?.as_str().trim_start_matches([';', '&', '|', '(']).trim())
}

/// On its own, as Classroom gave each command a shell of its own.
pub fn in_own_shell(command: &str) -> String {
    if command.contains(['#', '\n']) || command.starts_with('(') {
        format!("(\n{command}\n)")
    } else {
        format!("({command})")
    }
}

/// As the value of `run`. A crash anywhere in a line of shell fails a case, but Classroom sees only
/// the last exit code, so a command that could hide one gets a shell that is not watched.
pub fn as_toml(command: &str, is_for_bash: bool) -> String {
    // After a newline, its first tool is still found when the machine lacks it.
    let script = format!("\n{command}");
    if is_for_bash {
        words(&["bash".into(), "-ec".into(), script]).to_string()
    } else if command.contains(['|', ';', '\n', '`', '!']) || command.contains("$(") {
        words(&["sh".into(), "-c".into(), script]).to_string()
    } else {
        one_line(command)
    }
}
