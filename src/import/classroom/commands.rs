//! Makes Classroom's shell commands fit to run with no network.

use std::sync::LazyLock;

use regex::Regex;

use crate::case_text::{one_line, words};
use crate::model::fixed_pattern;

/// An escape, a quoted text or a substitution, in which no operator ends a command.
const ENCLOSED: &str =
    r"\\(?s:.) | '[^'\n]*' | \x22(?:\\.|[^\x22\\\n])*\x22 | \$\((?:[^()]|\([^()]*\))*\)";

/// A step that the grading machine can have taken once, beforehand.
static INSTALLS: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(&format!(
        r"(?x)
        (^ | (?: [;&|(\n] | \b(?:then|else|do)\s ) \s*)
        (
            (?: sudo\s+(?:-\w+\s+)* | \w+=(?: {ENCLOSED} | [^\s;&|()] )*[\ \t]+ )*
            (?: [\w./~-]*/ )?
            (?:
                (?: python[\d.]*\s+-m\s+ )? pip[\d.]*\s+ (?:-\S+\s+)* install
                | apt(?:-get)?\s+ (?:-\S+\s+(?:\S*=\S*\s+)?)* (?:install|update|[a-z-]*upgrade|[a-z]*clean|autoremove)
                | npm\s+i(?:nstall)?\s+-g
            )\b
            (?: {ENCLOSED} | >&\d | &> | [^;&|)\n] )*
        )"
    ))
});
/// A path before a name makes it the student's own program, unless that is a build tool's wrapper.
static NEEDS_THE_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?x)
        (?:^|[;&|(\n]) \s*
        (
            (?:\S*/)? (?:gradlew|mvnw)
            | (?:(?:/|~|\$\{?\w*(?:HOME|ROOT))\S*/)? (?:sudo|curl|wget|gradle|mvn|dotnet|docker|git|npx|yarn|sbt|stack|cabal|bundle|composer|conda|poetry|flutter)
            | npm\s+(?:i|install|ci) | go\s+(?:get|mod)
        )
        (?: \s+[^=\s] | \s*$ | [;&|)] )",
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
    Some(NEEDS_THE_NETWORK.captures(command)?.get(1)?.as_str())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_install_goes_whole_and_nothing_else_does() {
        for (command, left) in [
            ("pip install -r r.txt > /dev/null 2>&1 && make", "make"),
            ("python3.11 -m pip install a; pip3 -q install b &>log", "true"),
            ("DEBIAN_FRONTEND=noninteractive sudo apt-get -y install g++ && ./a", "./a"),
            ("apt-get -o A=3 install b-$(uname -r | tr a b) 'c;d' && make", "make"),
            ("N=5; pip install a; echo $N", "N=5; true ; echo $N"),
            ("A=$(pwd)/b U='c&d' pip install \"e\\\"f\" $(g $(h)) && echo \"i\"", "echo \"i\""),
            ("make; (v/bin/pip install a)", "make; (true )"),
            ("./a <<END\napt pear\npip installer\nEND", "./a <<END\napt pear\npip installer\nEND"),
        ] {
            assert_eq!(without_installs(command), left);
        }
    }

    #[test]
    fn a_student_s_program_is_not_taken_for_a_tool_of_its_name() {
        for (command, tool) in [
            ("gcc stack.c -o stack && ./stack", None),
            ("python3 -c '\nstack = []\n'", None),
            ("make; stack test", Some("stack")),
            ("~/.dotnet/dotnet test", Some("~/.dotnet/dotnet")),
            ("$PWD/stack < in", None),
            ("./gradlew", Some("./gradlew")),
            ("/usr/bin/git log", Some("/usr/bin/git")),
            ("npm ci; npm test", Some("npm ci")),
        ] {
            assert_eq!(online_tool(command), tool, "{command}");
        }
    }
}
