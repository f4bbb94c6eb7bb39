//! The words of a shell command, as far as they can be told without running it.
//!
//! Quotes are not followed, since what stands in them is often a command too: `sh -c 'make all'`.

const OPERATORS: [char; 7] = ['|', '&', ';', '(', ')', '`', '\n'];

pub fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split(OPERATORS).flat_map(str::split_whitespace)
}

/// Whatever may be a tool or a path, also in a redirection, an assignment or a list of paths.
pub fn names(command: &str) -> impl Iterator<Item = &str> {
    let parts = words(command).flat_map(|word| word.split(['<', '>', '\'', '"', ':', '=']));
    parts.filter(|name| !name.is_empty())
}

/// What each simple command starts.
pub fn programs(command: &str) -> impl Iterator<Item = &str> {
    command.split(OPERATORS).filter_map(|simple| {
        let first = simple.split_whitespace().find(|word| !word.contains('='))?;
        names(first).next()
    })
}

/// As one word, also inside quotes that `before` has opened.
pub fn as_one_word(before: &str, value: &str) -> String {
    let quoted = shlex::try_quote(value).unwrap_or_default();
    if quoted == value {
        return value.into();
    }
    let open = ["", "\"", "'"]
        .into_iter()
        .find(|quote| shlex::split(&format!("{before}{quote}")).is_some());
    let quote = open.unwrap_or_default();
    format!("{quote}{quoted}{quote}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_split_into_words_names_and_programs() {
        for (command, all, named, started) in [
            ("make", "make", "make", "make"),
            ("CC=clang make&&./a<in", "CC=clang make ./a<in", "CC clang make ./a in", "make ./a"),
            ("java -cp /a.jar:. T", "java -cp /a.jar:. T", "java -cp /a.jar . T", "java"),
            ("(cd x; 'ls') | wc", "cd x 'ls' wc", "cd x ls wc", "cd ls wc"),
            (" \n", "", "", ""),
        ] {
            assert_eq!(words(command).collect::<Vec<_>>().join(" "), all);
            assert_eq!(names(command).collect::<Vec<_>>().join(" "), named);
            assert_eq!(programs(command).collect::<Vec<_>>().join(" "), started);
        }
    }
}
