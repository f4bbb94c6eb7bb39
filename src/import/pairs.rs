//! `NAME.in` files, each with a `NAME.out` or `NAME.ans`.

use std::path::Path;

use super::draft::{Draft, below, files_below, refusal};
use crate::case_text::one_line;
use crate::model::{CommandError, some_of, without_mark};

const ENDINGS: [&str; 3] = ["in", "out", "ans"];

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

pub fn read(folder: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    let paths = files_below(folder, Path::new("/"))?;
    for path in &paths {
        let reason = if has_ending(path, &["run"]) {
            "this is one of OSTEP's tests; import that one assignment's own folder, where .run files are numbered from 1"
        } else if has_ending(path, &["cases"]) {
            "this is a VPL activity's; import one activity at a time, by naming this file or its folder"
        } else if path.ends_with("problem.yaml") {
            "this is a problem package's; import one package at a time, by naming this file or its folder"
        } else if path.ends_with("classroom.yml") || path.ends_with("autograding.json") {
            "this has GitHub Classroom's tests; import one assignment at a time, by naming this file"
        } else {
            continue;
        };
        return Err(refusal(path.display(), reason));
    }
    let (mut cases, mut cleaned) = (String::new(), 0);
    for path in paths.iter().filter(|path| has_ending(path, &ENDINGS)) {
        let is_input = has_ending(path, &["in"]);
        let endings: &[&str] = if is_input { &["out", "ans", "OUT", "ANS"] } else { &["in", "IN"] };
        let Some(partner) = endings
            .iter()
            .map(|ending| path.with_extension(ending))
            .find(|partner| partner.is_file())
        else {
            draft.notes.push(format!(
                "{} has no .{} beside it, and was left out.",
                path.display(),
                endings[0]
            ));
            continue;
        };
        if !is_input {
            continue;
        }
        let stem = below(&path.with_extension(""), folder);
        cases += &format!("\n[[case]]\nname = {}\n", one_line(&stem.replace('/', ".")));
        for (key, source, ending) in [("stdin", path, "in"), ("stdout", &partner, "out")] {
            let (saved, name) = (draft.read(source)?, format!("data/{stem}.{ending}"));
            // What is not UTF-8 may be no text at all.
            let bytes = match str::from_utf8(without_mark(&saved)) {
                Ok(text) => text.replace("\r\n", "\n").into_bytes(),
                Err(_) => saved.clone(),
            };
            if bytes != saved {
                cleaned += 1;
            }
            cases += &format!("{key} = {{ file = {} }}\n", one_line(&name));
            draft.write(&name, bytes);
        }
    }
    if cases.is_empty() {
        return Err(CommandError::Unusable(format!(
            "{} holds no NAME.in with a NAME.out or NAME.ans beside it, and no problem.yaml, vpl_evaluate.cases, classroom.yml, autograding.json or tests/1.run",
            folder.display()
        )));
    }
    let others: Vec<_> = paths.iter().filter(|path| !has_ending(path, &ENDINGS)).collect();
    if !others.is_empty() {
        let names = some_of(others.iter().map(|path| path.display().to_string()), 1);
        draft.notes.push(format!("Only .in, .out and .ans files are read. Left out: {names}."));
    }
    if cleaned > 0 {
        draft.notes.push(format!(
            "Windows line ends or byte-order marks were removed from the copies of {cleaned} files."
        ));
    }
    let header = "# Output is compared to the byte. To allow slips, add to a case's `stdout`: \
                  ignore = [\"trailing-space\"]\n";
    draft.write("cases.toml", header.to_owned() + &cases);
    draft.settings = "clock = \"fixed\"\n# binary = \"program\"   # the file to run in a folder of sources\n\n# [build]   # for sources that must be \
                 built\n# command = \"make\"\n# require = [\"Makefile\"]\n".into();
    Ok(())
}
