//! What `batch` and `merge` write and print once every student has a result.

use std::path::Path;

use serde_json::json;

use super::args::ClassOutputs;
use super::outputs::{Format, Outputs};
use super::{App, Failure, Outcome};
use crate::batch::gradebook::Gradebook;
use crate::batch::{Manifest, Movement, Store};
use crate::exec::Fault;
use crate::judge::visible::{counted, escape};
use crate::model::{BATCH_FILE, CaseResult, Class, FORMAT, Points, Row, Status};
use crate::report::junit::Junit;
use crate::report::{Tone, class_table, github, grades_csv, html, json, markdown};

pub struct ClassReports<'a> {
    app: &'a App,
    args: &'a ClassOutputs,
    outputs: Outputs<'a>,
    gradebook: Option<Gradebook>,
}

impl<'a> ClassReports<'a> {
    /// Finds what is wrong with the options before any student is graded.
    pub fn check(
        app: &'a App,
        args: &'a ClassOutputs,
        suite: &str,
        roster: Option<&Path>,
    ) -> Result<Self, Failure> {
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
        let own = ["grades.csv", "index.html", BATCH_FILE].map(|name| args.out.join(name));
        let inputs: Vec<&Path> = own
            .iter()
            .chain(&args.adjust)
            .chain(&args.gradebook)
            .map(AsRef::as_ref)
            .chain(roster)
            .collect();
        let outputs = Outputs::check(&args.reports.destinations, &app.console, &inputs)?;
        let gradebook = args
            .gradebook
            .as_ref()
            .map(|path| Gradebook::read(path, args.column.as_deref(), suite))
            .transpose()?;
        Ok(Self { app, args, outputs, gradebook })
    }

    pub fn shows_terminal_report(&self) -> bool {
        self.outputs.shows_terminal_report()
    }

    /// `lines` are said below the table.
    pub fn publish(
        mut self,
        store: &Store,
        manifest: Manifest,
        class: &Class,
        mut lines: Vec<String>,
    ) -> Result<Outcome, Failure> {
        let grades = grades_csv::render(class)
            .map_err(|error| Fault(format!("The grader could not write grades.csv: {error}.")))?;
        store.write("grades.csv", &grades)?;
        store.write("index.html", html::overview::render(class).as_bytes())?;
        let (console, out) = (&self.app.console, &self.args.out);
        match self.gradebook.take() {
            Some(gradebook) => {
                let heading = gradebook.heading.clone();
                let filled = gradebook.fill(class)?;
                store.write("gradebook.csv", &filled.bytes)?;
                lines.push(format!(
                    "Filled in {} under {heading:?} in {}.",
                    counted(filled.count, "score"),
                    out.join("gradebook.csv").display()
                ));
                filled.warnings.iter().for_each(|line| console.warn(line));
            }
            None if out.join("gradebook.csv").exists() => console.warn(
                "gradebook.csv is from an earlier run; give --gradebook again to bring it up to \
                 date",
            ),
            None => {}
        }
        let finished = class
            .rows
            .iter()
            .all(|row| !matches!(row.status, Status::Outdated | Status::NotGraded));
        store.save_manifest(&Manifest { finished, ..manifest })?;

        for destination in self.outputs.destinations {
            let text = match destination.format {
                Format::Junit => self.junit(store, class)?,
                Format::Markdown => self.markdown(class),
                _ => class_json(class),
            };
            destination.write(console, &text)?;
        }
        if self.shows_terminal_report() {
            lines.push(format!(
                "Open {}. The scores are in grades.csv beside it.",
                out.join("index.html").display()
            ));
            let below: String = lines
                .iter()
                .map(|line| console.look.paragraph(Tone::Plain, 0, &escape(line)))
                .collect();
            console.print_untrusted(&(class_table::render(class, console.look) + &below))?;
        }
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
                junit.add(&if self.args.reports.show_hidden {
                    report
                } else {
                    report.for_student()
                });
            }
        }
        Ok(junit.finish())
    }
}

fn class_json(class: &Class) -> String {
    let student = |row: &Row| {
        json!({
            "id": row.student.id, "name": row.student.name, "status": row.status,
            "score": row.score, "max_score": row.max_score,
        })
    };
    let students: Vec<_> = class.rows.iter().map(student).collect();
    json::render(&json!({"format": FORMAT, "suite": class.suite, "students": students}))
}

/// A line for each student whose score differs from the last run's.
pub fn movements(mut moved: Vec<Movement>) -> Vec<String> {
    const CASES_NAMED: usize = 5;
    moved.sort_by(|one, other| one.name.cmp(&other.name));
    let line = |Movement { name, scores, cases }: &Movement| {
        let [before, after] = scores.map(|score: Option<Points>| {
            score.map_or("no score".into(), |score| score.to_string())
        });
        let mut causes: Vec<String> = (cases.iter().take(CASES_NAMED))
            .map(|(id, old, new)| {
                if old == new {
                    format!("{id} (points)")
                } else {
                    format!("{id} ({old} → {new})")
                }
            })
            .collect();
        causes.extend(
            (cases.len() > CASES_NAMED).then(|| format!("and {} more", cases.len() - CASES_NAMED)),
        );
        let why = if causes.is_empty() {
            "by an adjustment".into()
        } else {
            format!("on {}", causes.join(", "))
        };
        format!("Moved: {name}, {before} → {after}, {why}.")
    };
    moved.iter().map(line).collect()
}
