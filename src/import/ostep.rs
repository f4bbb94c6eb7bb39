//! The numbered tests of the OSTEP course's runner: `N.run` and what lies beside it.

use std::collections::BTreeSet;
use std::path::Path;

use super::draft::{ANY_LANGUAGE, Draft, at_line, files_below};
use crate::case_text::one_line;
use crate::model::CommandError;

pub fn holds_tests(folder: &Path) -> bool {
    folder.join("1.run").is_file()
}

/// The runner gives `eval` the file's words, so its lines and spaces become single spaces.
fn command(draft: &mut Draft, path: &Path) -> Result<Option<String>, CommandError> {
    let text = if path.is_file() { Some(draft.read_text(path)?) } else { None };
    Ok(text
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|text| !text.is_empty()))
}

/// The runner's shell is bash, which only matters past plain words, pipes and redirections.
fn as_toml(command: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " ./_-|<>;=,'".contains(letter);
    if command.chars().all(is_plain)
        && !command.contains("<<")
        && !command.contains("echo")
        && !command.contains("source")
    {
        one_line(command)
    } else {
        format!("[\"bash\", \"-c\", {}]", one_line(command))
    }
}

/// Safe to follow with more, even if it ends in a comment or an `&`.
fn evaluated(command: &str) -> String {
    if command.contains(['#', '&']) || command.ends_with(';') {
        format!("eval {}", shlex::try_quote(command).unwrap_or_default())
    } else {
        command.into()
    }
}

pub fn read(tests: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    let (mut cases, mut programs) = (String::new(), BTreeSet::new());
    let count = (1..).take_while(|number| tests.join(format!("{number}.run")).is_file()).count();
    for number in 1..=count {
        let run = command(draft, &tests.join(format!("{number}.run")))?.unwrap_or_default();
        programs.extend(
            run.split([' ', ';', '|', '(', '&'])
                .filter_map(|word| word.strip_prefix("./"))
                .filter(|name| !name.contains('/'))
                .map(String::from),
        );
        match case(tests, number, &run, draft)? {
            Carried::Case(keys) => cases += &keys,
            Carried::LeftOut(reason) => draft.note(
                at_line(&tests.join(format!("{number}.run")), 1),
                format!("the test is left out, since {reason}"),
            ),
        }
    }
    for path in files_below(tests, tests)?
        .iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "run"))
    {
        if !(1..=count).any(|number| *path == tests.join(format!("{number}.run"))) {
            draft.note(
                at_line(path, 1),
                format!(
                    "the test is left out, since the course's runner stops at the missing {}.run",
                    count + 1
                ),
            );
        }
    }
    if cases.is_empty() {
        return Err(draft.nothing_left(tests));
    }
    draft.copy_folder(tests, tests, "tests")?;
    let build = match Vec::from_iter(programs)[..] {
        [ref only] => format!("binary = {}\n{ANY_LANGUAGE}", one_line(only)),
        _ => "\n[build]\ncommand = \"make\"\n".into(),
    };
    draft.settings = format!("exclude = [\"tests\"]\nlimits.time = \"10s\"\n{build}");
    draft.write("cases.toml", format!("[defaults]\nfiles.tests = {{ dir = \"tests\" }}\nfiles.tests-out = {{ dir = true }}\n{cases}"));
    Ok(())
}

enum Carried {
    /// Its table.
    Case(String),
    /// Completes "the test is left out, since".
    LeftOut(String),
}

fn case(
    tests: &Path,
    number: usize,
    run: &str,
    draft: &mut Draft,
) -> Result<Carried, CommandError> {
    let file = |ending: &str| tests.join(format!("{number}.{ending}"));
    let (pre, post) = (command(draft, &file("pre"))?, command(draft, &file("post"))?);
    let once = if tests.join("pre").is_file() { Some(". tests/pre".to_owned()) } else { None };
    let is_rewritten = |ending: &str| {
        pre.as_ref().is_some_and(|pre| pre.contains(&format!("tests/{number}.{ending}")))
    };
    let code = command(draft, &file("rc"))?.map(|text| text.parse::<u8>());
    let absent = run.split([' ', '<']).find(|word| {
        word.strip_prefix("tests/").is_some_and(|name| {
            name.starts_with(&format!("{number}."))
                && !name.contains(['*', '?', ';'])
                && !tests.join(name).exists()
        })
    });
    let refusal = match (&code, absent) {
        _ if run.is_empty() => Some("it has no command".into()),
        _ if !file("out").is_file() && !is_rewritten("out") => {
            Some(format!("{number}.out is missing"))
        }
        _ if is_rewritten("rc") => Some(format!("{number}.pre rewrites {number}.rc")),
        (Some(Err(_)), _) => Some(format!("{number}.rc holds no exit code")),
        (Some(Ok(0)), Some(input))
            if pre.is_none()
                && once.is_none()
                && !run.contains('>')
                && !file("other").is_file() =>
        {
            Some(format!("{input} is missing"))
        }
        _ => None,
    };
    if let Some(reason) = refusal {
        return Ok(Carried::LeftOut(reason));
    }
    // Removing files afterwards changes nothing in a folder that is thrown away.
    let post = post.filter(|post| !post.starts_with("rm ") || post.contains([';', '&']));
    let (mut steps, mut checks) = (Vec::from_iter(post.as_deref().map(evaluated)), String::new());
    for (ending, key, descriptor) in [("out", "stdout", ""), ("err", "stderr", " >&2")] {
        if is_rewritten(ending) {
            steps.push(format!(
                "diff tests/{number}.{ending} tests-out/{number}.{ending}{descriptor}"
            ));
            checks += &format!("{key} = \"\"\n");
        } else if file(ending).is_file() {
            steps.push(format!("cat tests-out/{number}.{ending}{descriptor}"));
            checks += &if draft.read(&file(ending))?.is_empty() {
                format!("{key} = \"\"\n")
            } else {
                format!("{key}.file = \"tests/{number}.{ending}\"\n")
            };
        } else {
            draft.note(
                file(ending).display(),
                format!("there is no such file, so {key} is not checked"),
            );
        }
    }
    if is_rewritten("other") {
        steps.push(format!("diff tests/{number}.other tests-out/{number}.other 2>&1"));
    } else if file("other").is_file() {
        checks +=
            &format!("output_files.\"tests-out/{number}.other\".file = \"tests/{number}.other\"\n");
    }
    match code.and_then(Result::ok) {
        Some(0) => {}
        Some(code) => checks += &format!("exit = {code}\n"),
        None => {
            draft.note(
                file("rc").display(),
                "there is no such file, so the exit code is not checked",
            );
            checks += "exit = \"any\"\n";
        }
    }
    let run = if post.is_some() || ["out", "err", "other"].into_iter().any(is_rewritten) {
        format!(
            "{{ {}; }} >tests-out/{number}.out 2>tests-out/{number}.err; code=$?; {}; exit $code",
            evaluated(run),
            steps.join("; ")
        )
    } else {
        run.into()
    };
    let description = command(draft, &file("desc"))?
        .map(|text| format!("description = {}\n", one_line(&text)))
        .unwrap_or_default();
    // The runner pays no heed to how a preparation ends.
    let setup: Vec<String> = once.into_iter().chain(pre.as_deref().map(evaluated)).collect();
    let setup = if setup.is_empty() {
        String::new()
    } else {
        format!("setup = {}\n", as_toml(&format!("{}; true", setup.join("; "))))
    };
    Ok(Carried::Case(format!(
        "\n[[case]]\nname = \"{number}\"\n{description}{setup}run = {}\n{checks}",
        as_toml(&run)
    )))
}
