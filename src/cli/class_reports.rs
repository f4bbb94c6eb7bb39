//! What `batch` and `merge` write and print once every student has a result.

use std::path::Path;

use serde_json::json;

use super::args::ClassOutputs;
use super::outputs::{Destination, Format, Outputs};
use super::{App, Failure, Outcome};
use crate::class::{
    CLASS_PAGE, GRADEBOOK, GRADES, Graded, MARKS, Movement, Options, Scored, Store, is_kept,
};
use crate::model::visible::{counted, escape, shell_word};
use crate::model::{
    BATCH_FILE, CaseResult, Class, FORMAT, Report, Row, SOURCES_FOLDER, Status, Verdict, some_of,
};
use crate::report::junit::Junit;
use crate::report::{Tone, class_table, github, json, markdown, terminal};

pub struct ClassReports<'a> {
    app: &'a App,
    args: &'a ClassOutputs,
    outputs: Outputs<'a>,
}

impl<'a> ClassReports<'a> {
    /// Finds what is wrong with the options before any student is graded.
    pub fn check(app: &'a App, args: &'a ClassOutputs, options: &Options) -> Result<Self, Failure> {
        if args
            .reports
            .destinations
            .iter()
            .any(|to| !matches!(to.format, Format::Json | Format::Junit | Format::Markdown))
        {
            return Err(Failure::Usage(
                "a class's --report is json, junit or markdown; its page is index.html in --out"
                    .into(),
            ));
        }
        let own =
            [GRADES, CLASS_PAGE, GRADEBOOK, MARKS, BATCH_FILE].map(|name| args.out.join(name));
        let sheets = options.sheets.iter().map(|(_, sheet)| &*sheet.path);
        let inputs: Vec<&Path> = own.iter().map(AsRef::as_ref).chain(sheets).collect();
        let mut paths = args.reports.destinations.iter().filter_map(|to| to.path.as_ref());
        if let Some(path) = paths.find(|path| is_kept(&args.out, path)) {
            let path = path.display();
            return Err(Failure::Usage(format!(
                "{path} is the batch's own; put the report elsewhere"
            )));
        }
        let outputs = Outputs::check(&args.reports.destinations, &app.console, &inputs)?;
        Ok(Self { app, args, outputs })
    }

    fn shown(&self, report: Report) -> Report {
        if self.args.reports.show_hidden { report } else { report.for_student() }
    }

    /// `suite` is what `--suite` must be to repeat a case.
    pub fn show_students(
        &self,
        store: &Store,
        ids: &[String],
        suite: Option<&str>,
    ) -> Result<(), Failure> {
        let console = &self.app.console;
        if !self.outputs.shows_terminal_report() {
            return Ok(());
        }
        for id in ids {
            if let Some(mut report) = store.result(id)? {
                // For its student the work lies in their own folder, and for staff in the copy.
                let copy = self.args.out.join("students").join(id).join(SOURCES_FOLDER);
                let is_sources =
                    report.student.as_ref().is_some_and(|standing| !standing.is_program);
                if is_sources
                    && copy.is_dir()
                    && let Some(suite) = suite
                {
                    let (copy, suite) = (shell_word(&copy.to_string_lossy()), shell_word(suite));
                    report.command = format!("grader run {copy} --suite {suite}");
                }
                console.print_untrusted(
                    &(terminal::render(&self.shown(report), console.look) + "\n"),
                )?;
            }
        }
        Ok(())
    }

    /// `lines` are said below the table.
    pub fn publish(
        &self,
        store: &Store,
        graded: &Graded,
        lines: Vec<String>,
    ) -> Result<Outcome, Failure> {
        self.write(store, &graded.class, |_| true)?;
        self.announce(store, graded, lines)?;
        self.conclude(&graded.class)
    }

    /// Those of `--report` that are `wanted` now.
    pub fn write(
        &self,
        store: &Store,
        class: &Class,
        wanted: fn(&Destination) -> bool,
    ) -> Result<(), Failure> {
        for destination in self.outputs.destinations.iter().filter(|it| wanted(it)) {
            let text = match destination.format {
                Format::Junit => self.junit(store, class)?,
                Format::Markdown => self.markdown(class),
                _ => class_json(class),
            };
            destination.write(&self.app.console, &text)?;
        }
        Ok(())
    }

    /// Prints the marks, and what has moved.
    pub fn announce(
        &self,
        store: &Store,
        graded: &Graded,
        mut lines: Vec<String>,
    ) -> Result<(), Failure> {
        let Graded { class, moved, filled, terms, has_marks_sheet, warnings, .. } = graded;
        let (console, out) = (&self.app.console, &self.args.out);
        graded.about_the_gradebook.iter().chain(warnings).for_each(|line| console.warn(line));
        lines.extend(terms.clone());
        lines.extend(moved.iter().map(movement));
        if let Some((count, heading, given)) = filled {
            let (scores, path) = (counted(*count, "score"), out.join(GRADEBOOK));
            let given = if given.is_empty() {
                "in the staff folder".into()
            } else {
                format!("given {given}")
            };
            lines.push(format!(
                "Filled in {scores} under {heading:?} in {}, on the sheet {given}.",
                path.display()
            ));
        }
        if *has_marks_sheet {
            lines.push(format!(
                "The sheet for manual marks is {}. To mark in a browser, run `grader review {}`.",
                out.join(MARKS).display(),
                shell_word(&out.to_string_lossy())
            ));
        }
        if self.outputs.shows_terminal_report() {
            lines.push(format!(
                "Open {}. The scores are in grades.csv beside it.",
                out.join(CLASS_PAGE).display()
            ));
            let below: String = lines
                .iter()
                .map(|line| console.look.paragraph(Tone::Plain, 0, &escape(line)))
                .collect();
            console.print_untrusted(&(class_table::render(class, console.look) + &below))?;
        }
        Ok(graded.settle(store)?)
    }

    pub fn conclude(&self, class: &Class) -> Result<Outcome, Failure> {
        self.outputs.tell_github(|| (github::class_annotations(class), self.markdown(class)))?;
        Ok(if class.rows.iter().any(|row| row.status == Status::GraderError) {
            Outcome::GraderFailed
        } else {
            Outcome::Success
        })
    }

    fn markdown(&self, class: &Class) -> String {
        markdown::render_class(
            class,
            if self.args.reports.show_hidden { CaseResult::clone } else { CaseResult::for_student },
        )
    }

    fn junit(&self, store: &Store, class: &Class) -> Result<String, Failure> {
        let mut junit = Junit::default();
        for row in class.rows.iter().filter(|row| !row.verdicts.is_empty()) {
            if let Some(report) = store.result(&row.student.id)? {
                junit.add(&self.shown(report));
            }
        }
        Ok(junit.finish())
    }
}

fn class_json(class: &Class) -> String {
    let student = |row: &Row| {
        json!({
            "id": row.student.id, "name": row.student.name, "status": row.status,
            "score": row.score, "max_score": row.max_score, "remark": row.remark,
        })
    };
    let students: Vec<_> = class.rows.iter().map(student).collect();
    json::render(&json!({"format": FORMAT, "suite": class.suite, "students": students}))
}

pub fn movement(Movement { name, marks, cases, reasons }: &Movement) -> String {
    const CASES_NAMED: usize = 5;
    // Where the maximum moved too, the score alone may hide how the uploaded mark did.
    let needs_maximums = matches!(marks, [Some(old), Some(new)] if old.1 != new.1 && old.0.percent_of(old.1) != new.0.percent_of(new.1));
    let [before, after] = marks.map(|mark: Scored| match mark {
        None => "no score".into(),
        Some((score, out_of)) if needs_maximums => format!("{score}/{out_of}"),
        Some((score, _)) => score.to_string(),
    });
    // A student who is held has that verdict in every case, which "no score" has said already.
    let judged = cases.iter().filter(|(_, old, new)| ![*old, *new].contains(&Verdict::GraderError));
    let cases = Vec::from_iter(judged);
    let changes = cases.iter().map(|(id, old, new)| {
        if old == new { format!("{id} (points)") } else { format!("{id} ({old} → {new})") }
    });
    let on = if cases.is_empty() {
        String::new()
    } else {
        format!("on {}, ", some_of(changes, CASES_NAMED))
    };
    let why =
        format!("{on}by {}", Vec::from_iter(reasons.iter().map(ToString::to_string)).join(" and "));
    format!("Moved: {name}, {before} → {after}, {why}.")
}
