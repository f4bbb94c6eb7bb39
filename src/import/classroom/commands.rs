//! Makes Classroom's shell commands fit to run with no network, each in a fresh folder.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::fixed_pattern;

fn command_pattern(commands: &str) -> Regex {
    fixed_pattern(&format!(r"(?:^|[;&|(\n])\s*(?:\S*/)?(?:{commands})"))
}

/// A step that the grading machine can have taken once, beforehand.
static INSTALLS: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(^|[;&\n]\s*)(?:sudo\s+(?:-\w+\s+)*)?(?:(?:python3?\s+-m\s+)?pip3?\s+install|apt(?:-get)?\s|npm\s+i(?:nstall)?\s+-g\s)[^;&|\n]*",
    )
});
static NEEDS_THE_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    command_pattern(
        r"(?:sudo|curl|wget|gradlew?|mvnw?|dotnet|docker|git|npx|yarn|sbt|stack|cabal|bundle|composer|conda|poetry|flutter)(?:\s|$)|npm\s+(?:i|install|ci)\b|go\s+(?:get|mod)\b",
    )
});
/// Such a command leaves files that a later test may use.
static MAKES_FILES: LazyLock<Regex> = LazyLock::new(|| {
    command_pattern(
        r"(?:make|cmake|g?cc|[gc]\+\+|clang\+*|javac|rustc|ghc|nasm|cp|mv|rm|mkdir|touch|chmod|tee|tar|unzip)(?:\s|$)|[^;&|\n]*[^2\s]\s*>\s*[\w.]",
    )
});

/// The steps of the command that install something.
pub fn installs(command: &str) -> impl Iterator<Item = &str> {
    INSTALLS.find_iter(command).map(|found| found.as_str().trim_start_matches([';', '&']).trim())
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
        format!("sh -c {}", shlex::try_quote(command).unwrap_or_default())
    } else {
        format!("({command})")
    }
}

/// The commands so far whose files a later test may use, since Classroom's tests share a folder.
#[derive(Default)]
pub struct Earlier(Vec<String>);

impl Earlier {
    pub fn add_test(&mut self, setup: &str, run: &str) {
        self.add(setup);
        if MAKES_FILES.is_match(run) {
            self.add(run);
        }
    }

    fn add(&mut self, command: &str) {
        if !command.is_empty() && online_tool(command).is_none() {
            self.0.retain(|known| known != command);
            self.0.push(command.into());
        }
    }

    /// One command that repeats them, but for the test's own setup, and never fails.
    pub fn repeated(&self, own_setup: &str) -> Option<String> {
        let others = self.0.iter().filter(|command| *command != own_setup);
        let steps: Vec<String> = others.map(|command| in_own_shell(command)).collect();
        if steps.is_empty() { None } else { Some(format!("{}; true", steps.join("; "))) }
    }
}
