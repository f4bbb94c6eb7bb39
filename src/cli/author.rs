//! The teacher's commands: bless, record and init.

use std::io::{self, BufRead, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::args::{self, Init};
use super::{App, Failure, Outcome};
use crate::author::init::{LABS, Start, USUAL_TEMPLATE};
use crate::author::{self, AuthorError, bless, prepare_reference, record};
use crate::import::ImportOptions;
use crate::load::Gaps;
use crate::model::visible::{counted, escape, shell_word};
use crate::model::{Reference, Reply, Suite};
use crate::report::{Tone, details, terminal};
use crate::runner::Grader;

impl args::ReferenceArg {
    pub fn apply(&self, suite: &mut Suite) -> Result<(), Failure> {
        if let Some(path) = &self.path {
            let found = path.canonicalize().map_err(|error| {
                Failure::Usage(format!("--reference {}: {error}", path.display()))
            })?;
            suite.reference = Some(Reference::Path(found));
        }
        Ok(())
    }

    pub fn suite(&self, app: &App, gaps: Gaps) -> Result<Suite, Failure> {
        let mut suite = app.suites().required(gaps)?.suite;
        self.apply(&mut suite).map(|()| suite)
    }
}

fn editable_folder(suite: &Suite) -> Result<&PathBuf, Failure> {
    let name = &suite.name;
    suite.folder.as_ref().ok_or_else(|| {
        Failure::Usage(format!(
            "a built-in suite cannot be changed; make a copy with `grader init DIR --from {name}`"
        ))
    })
}

pub fn bless(
    app: &App,
    only_check: bool,
    reference: &args::ReferenceArg,
) -> Result<Outcome, Failure> {
    let suite = reference.suite(app, Gaps::Allow)?;
    let cases = app.select(&suite)?;
    let (engine, pool) = app.start_engine()?;
    let grader = Grader::new(&engine, &suite, &app.built_ins, &[]);
    let proposal = bless::propose(&grader, &pool, &prepare_reference(&grader)?, &cases)?;
    let (console, look) = (&app.console, app.console.look);
    if !proposal.refusals.is_empty() {
        let mut report = grader.report("", "", &cases);
        report.cases = proposal.refusals;
        console.print_untrusted(&(terminal::failures(&report, look) + "\n"))?;
        console.say(
            Tone::Bad,
            &format!("Refused {}, so nothing was written.", counted(report.cases.len(), "case")),
        )?;
        return Ok(Outcome::of(&report.cases).max(Outcome::Failed));
    }
    if proposal.updates.is_empty() {
        return console
            .say(
                Tone::Good,
                &format!("Up to date: the reference agrees with {}.", counted(cases.len(), "case")),
            )
            .map(|()| Outcome::Success);
    }
    for update in &proposal.updates {
        let body = if update.diff.is_empty() {
            "  written as it stands\n".into()
        } else {
            details::diff(&update.diff, ["in the suite", "from the reference"], look)
        };
        console.print_untrusted(&format!(
            "{}: {}\n{body}\n",
            look.paint(Tone::Strong, &escape(&update.case_id)),
            escape(&update.label)
        ))?;
    }
    let count = counted(proposal.updates.len(), "expectation");
    if only_check {
        return console
            .say(Tone::Bad, &format!("{count} would change. `grader bless` writes the changes."))
            .map(|()| Outcome::Failed);
    }
    editable_folder(&suite)?;
    proposal.changes.write()?;
    console.say(
        Tone::Good,
        &format!("Wrote {count} to {}.", counted(proposal.changes.paths().count(), "file")),
    )?;
    Ok(Outcome::Success)
}

/// The teacher's own terminal.
struct Keyboard {
    ended: bool,
}

/// A line that ends a recording early, as it ends an ssh session.
const STOP: &str = "~.";

impl record::Teacher for Keyboard {
    fn show(&mut self, output: &[u8]) {
        let _ = io::stdout().write_all(output).and_then(|()| io::stdout().flush());
    }

    fn read(&mut self) -> Option<Reply> {
        let mut line = Vec::new();
        if io::stdin().lock().read_until(b'\n', &mut line).ok()? == 0 {
            // A pipe goes on reporting its end for ever.
            let is_new = io::stdin().is_terminal() || !std::mem::replace(&mut self.ended, true);
            return if is_new { Some(Reply::EndOfInput) } else { None };
        }
        let line = String::from_utf8_lossy(&line);
        Some(line.trim_end_matches(['\r', '\n']))
            .filter(|&line| line != STOP)
            .map(|line| Reply::Line(line.into()))
    }
}

pub fn record(
    app: &App,
    id: &str,
    given: (Vec<String>, &[PathBuf]),
    reference: &args::ReferenceArg,
) -> Result<Outcome, Failure> {
    let suite = reference.suite(app, Gaps::Allow)?;
    let (path, name) = record::destination(editable_folder(&suite)?, id)?;
    let (engine, _) = app.start_engine()?;
    let grader = Grader::new(&engine, &suite, &app.built_ins, &[]);
    let program = prepare_reference(&grader)?;
    app.console.remark(&format!(
        "Recording. Ctrl-D ends the input, a line of {STOP} saves and stops here, Ctrl-C \
         discards.\n"
    ));
    record::record(&grader, &program, (&path, name), given, &mut Keyboard { ended: false })?
        .write()?;
    app.console.print("\n")?;
    app.console.say(Tone::Good, &format!("Saved the case {name} in {}.", path.display()))?;
    Ok(Outcome::Success)
}

pub fn init(
    app: &App,
    Init { dir, from, import, reference, total }: &Init,
) -> Result<Outcome, Failure> {
    let options = ImportOptions { reference: reference.as_deref(), total: *total };
    let start = match (from, import) {
        (Some(name), _) if LABS.contains(&&**name) => Start::Template(name),
        (Some(name), _) => match app.built_in(name) {
            Some(built_in) => Start::Copy(built_in),
            None if Path::new(name).is_dir() => Start::Import { source: Path::new(name), options },
            None => {
                return Err(Failure::Usage(format!(
                    "there is no built-in suite {name}; use one of: {}, {}",
                    LABS.join(", "),
                    app.suites().built_in_names()
                )));
            }
        },
        (_, Some(source)) => Start::Import { source, options },
        _ => Start::Template(USUAL_TEMPLATE),
    };
    let start_engine = || app.start_engine().map_err(|it| AuthorError::Unusable(it.to_string()));
    let started = author::init::init(dir, &start, &start_engine)?;
    started.notes.iter().for_each(|note| app.console.warn(note));
    let folder = shell_word(&dir.display().to_string());
    let next = format!(
        "grader check --suite {folder}{}",
        if started.has_reference { "" } else { " --reference YOUR_SOLUTION" }
    );
    app.console
        .print(&format!("Wrote a suite in {folder}. Read its suite.toml, then try:\n  {next}\n"))?;
    Ok(Outcome::Success)
}
