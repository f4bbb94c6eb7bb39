//! Makes `./NAME` mean the program in a case's commands, whatever language it is in.
//!
//! Where the name is free, a launcher takes it, and so serves scripts and makefiles too. Where a
//! source or a folder has the name, that must stay as it is, so the command spells the program out.

use std::io;
use std::path::Path;

use regex::{Captures, Regex};

use super::program::Program;
use crate::files::overlay;
use crate::model::{CommandLine, Content};
use crate::sys::files;

/// What a command must say in place of `./NAME`.
pub struct Spelling {
    name: String,
    start: Vec<String>,
}

/// `folder` is the copy of the project that the run starts in. `None` if the name works there as it is.
pub fn provide(program: &Program, folder: &Path) -> io::Result<Option<Spelling>> {
    let name = &program.name_in_project;
    let (path, mut start) = (folder.join(name), program.words());
    if !name.is_empty() && !path.exists() && !start.is_empty() {
        let script = format!("#!/bin/sh\nexec {} \"$@\"\n", CommandLine::Words(start).text());
        let launcher = Content::Bytes { bytes: script.as_bytes().into(), runnable: true };
        return overlay(folder, name, &launcher).map(|()| None);
    }
    if program.copy.is_none() {
        files::make_runnable(&path)?;
    }
    let is_itself = program.copy.as_ref().is_none_or(|(_, project)| {
        project.join(name).canonicalize().is_ok_and(|path| path == program.file)
    });
    match start.last_mut() {
        // It may have no `#!` line.
        Some(own) if is_itself && !program.tools.is_empty() && path.is_file() => {
            *own = format!("./{name}")
        }
        Some(_) if !is_itself && !name.is_empty() => {}
        _ => return Ok(None),
    }
    Ok(Some(Spelling { name: name.clone(), start }))
}

impl Spelling {
    /// Wherever `./NAME` begins a command.
    pub fn apply(&self, command: &CommandLine) -> CommandLine {
        let Self { name, start } = self;
        match command {
            CommandLine::Words(words) if words[0] == format!("./{name}") => {
                CommandLine::Words([&start[..], &words[1..]].concat())
            }
            CommandLine::Words(_) => command.clone(),
            CommandLine::Shell(text) => {
                let call = format!(
                    r"((?:^|[|&;(`\n{{]|\b(?:do|then|else|if|exec)\s)\s*(?:\w+=\S*\s+)*)\./{}([\s|&;)<>`]|$)",
                    regex::escape(name)
                );
                let start = CommandLine::Words(start.clone()).text();
                let replaced = |call: Regex| {
                    call.replace_all(text, |found: &Captures| {
                        format!("{}{start}{}", &found[1], &found[2])
                    })
                    .into()
                };
                CommandLine::Shell(Regex::new(&call).map_or(text.clone(), replaced))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_begins_a_command_is_spelled_out() {
        let start = ["python3", "./a.py"].map(String::from).into();
        let spelling = Spelling { name: "a.py".into(), start };
        for (written, meant) in [
            ("./a.py 1", "python3 ./a.py 1"),
            ("echo 1 | N=2 ./a.py>out", "echo 1 | N=2 python3 ./a.py>out"),
            ("if ./a.py; then :; fi", "if python3 ./a.py; then :; fi"),
            ("cat ./a.py", "cat ./a.py"),
            ("./a.pyc", "./a.pyc"),
        ] {
            assert_eq!(spelling.apply(&CommandLine::Shell(written.into())).text(), meant);
        }
    }
}
