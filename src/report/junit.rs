//! JUnit XML, as GitLab and Jenkins read it.

use std::borrow::Cow;
use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::details::details;
use super::{Appearance, phrases};
use crate::model::visible::escape;
use crate::model::{CaseResult, Report, Verdict};

/// GitLab takes 30 MB. Past the first size failures lose their text, and past the second only a
/// line a student is added.
const DETAILED_UP_TO: usize = 8 << 20;
const ITEMISED_UP_TO: usize = 26 << 20;

/// Takes reports one at a time, so that a class need not be in memory at once.
#[derive(Default)]
pub struct Junit {
    /// The `testsuite` elements so far.
    suites: Vec<u8>,
    totals: Counts,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
}

impl Counts {
    fn add(&mut self, element: Option<Element>) {
        self.tests += 1;
        match element {
            Some(Element::Failure) => self.failures += 1,
            Some(Element::Error) => self.errors += 1,
            Some(Element::Skipped) => self.skipped += 1,
            None => {}
        }
    }

    fn attributes(self) -> [(&'static str, Cow<'static, str>); 4] {
        let Self { tests, failures, errors, skipped } = self;
        [("tests", tests), ("failures", failures), ("errors", errors), ("skipped", skipped)]
            .map(|(name, count)| (name, count.to_string().into()))
    }
}

/// What a case that did not pass holds.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Element {
    Failure,
    Error,
    Skipped,
}

fn element(case: &CaseResult) -> Option<Element> {
    match case.verdict {
        Verdict::Pass => None,
        Verdict::GraderError => Some(Element::Error),
        _ if case.costs_points() => Some(Element::Failure),
        _ => Some(Element::Skipped),
    }
}

type Xml<'a> = Writer<&'a mut Vec<u8>>;

/// Adds to `buffer`, on a line of its own.
fn append(buffer: &mut Vec<u8>, write: impl FnOnce(&mut Xml) -> io::Result<()>) {
    write(&mut Writer::new(buffer)).expect("writing to memory cannot fail");
    buffer.push(b'\n');
}

/// An element's counts come before its children, so those are written first and put in whole.
fn insert(xml: &mut Xml, children: &[u8]) -> io::Result<()> {
    xml.get_mut().push(b'\n');
    xml.get_mut().extend(children);
    Ok(())
}

/// XML has no way to write most control characters, so they are made visible.
fn attribute(name: &'static str, value: &str) -> (&'static str, Cow<'static, str>) {
    (name, escape(value).into())
}

fn time(seconds: f64) -> (&'static str, Cow<'static, str>) {
    ("time", format!("{seconds:.3}").into())
}

impl Junit {
    pub fn add(&mut self, report: &Report) {
        let name = report.student.as_ref().map_or(&report.suite, |standing| &standing.student.id);
        let (mut counts, mut children) = (Counts::default(), Vec::new());
        append(&mut children, |xml| properties(xml, report));
        let worst = report
            .cases
            .iter()
            .min_by_key(|case| (!case.costs_points(), case.verdict))
            .map(|case| &case.id);
        for case in &report.cases {
            let size = self.suites.len() + children.len();
            if size < ITEMISED_UP_TO || Some(&case.id) == worst {
                counts.add(element(case));
                self.totals.add(element(case));
                let command = if size < DETAILED_UP_TO { Some(&*report.command) } else { None };
                append(&mut children, |xml| test_case(xml, name, case, command));
            }
        }
        let seconds = report.cases.iter().map(|case| case.elapsed.as_secs_f64()).sum();
        append(&mut self.suites, |xml| {
            xml.create_element("testsuite")
                .with_attribute(attribute("name", name))
                .with_attributes(counts.attributes())
                .with_attribute(time(seconds))
                .write_inner_content(|xml| insert(xml, &children))?;
            Ok(())
        });
    }

    pub fn finish(self) -> String {
        let mut document = Vec::new();
        let declaration = BytesDecl::new("1.0", Some("UTF-8"), None);
        append(&mut document, |xml| xml.write_event(Event::Decl(declaration)));
        append(&mut document, |xml| {
            xml.create_element("testsuites")
                .with_attribute(("name", "grader"))
                .with_attributes(self.totals.attributes())
                .write_inner_content(|xml| insert(xml, &self.suites))?;
            Ok(())
        });
        String::from_utf8(document).expect("only text was written")
    }
}

fn properties(xml: &mut Xml, report: &Report) -> io::Result<()> {
    let score = if crate::score::is_final(report) { report.score } else { None };
    let properties = [
        ("score", score.map(|score| score.to_string()).unwrap_or_default()),
        ("max_score", report.max_score.to_string()),
        ("notes", crate::report::remarks::circumstances(report).join(" ")),
    ];
    xml.create_element("properties").write_inner_content(|xml| {
        for (name, value) in &properties {
            xml.create_element("property")
                .with_attributes([attribute("name", name), attribute("value", value)])
                .write_empty()?;
        }
        Ok(())
    })?;
    Ok(())
}

/// Without `command`, the failure's text is left out.
fn test_case(
    xml: &mut Xml,
    owner: &str,
    case: &CaseResult,
    command: Option<&str>,
) -> io::Result<()> {
    let (group, name) = case.place();
    // Jenkins splits the class name at its last dot, so the group must have none.
    let class = format!("{owner}.{}", group.replace('.', "·"));
    let test_case = xml.create_element("testcase").with_attributes([
        attribute("classname", &class),
        attribute("name", name),
        time(case.elapsed.as_secs_f64()),
    ]);
    let Some(element) = element(case) else { return test_case.write_empty().map(drop) };
    let kind = if element != Element::Skipped {
        Some(attribute("type", &case.verdict.to_string()))
    } else {
        None
    };
    let (message, body) = match command {
        Some(command) => (phrases::message(case).into(), details(case, command, Appearance::PLAIN)),
        None => (case.verdict.to_string(), String::new()),
    };
    test_case.write_inner_content(|xml| {
        xml.create_element(element.to_string())
            .with_attributes(kind)
            .with_attribute(attribute("message", &message))
            .write_text_content(BytesText::new(&body))?;
        Ok(())
    })?;
    Ok(())
}

pub fn render(report: &Report) -> String {
    let mut junit = Junit::default();
    junit.add(report);
    junit.finish()
}
