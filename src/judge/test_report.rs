//! Reads what a test runner says of each test: JUnit XML or TAP.

use std::sync::LazyLock;

use regex::Regex;

use super::normalize::without_control;
use crate::model::fixed_pattern;

pub struct Test {
    /// With its class in front, if it has one.
    pub full_name: String,
    pub name: String,
    pub failure: Option<TestFailure>,
}

#[derive(Default)]
pub struct TestFailure {
    pub is_skip: bool,
    pub message: String,
    pub details: String,
}

/// As a suite can write it.
fn tidy(name: &str) -> String {
    name.replace(char::is_control, " ").trim().into()
}

impl Test {
    /// The names that a suite may list it by: its own, with any part of its class or none.
    pub fn names(&self) -> Vec<String> {
        let class = &self.full_name[..self.full_name.len() - self.name.len()];
        let starts = [0].into_iter().chain(class.match_indices('.').map(|(at, _)| at + 1));
        let spelt = starts.flat_map(|start| {
            let class = &class[start..];
            let with_colons =
                class.strip_suffix('.').map(|class| format!("{class}::{}", self.name));
            [format!("{class}{}", self.name)].into_iter().chain(with_colons)
        });
        spelt
            .flat_map(|name| name.strip_suffix("()").map(String::from).into_iter().chain([name]))
            .collect()
    }
}

static ESCAPED_CONTROL: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?i)&#(?:0*(?:[0-8]|1[124-9]|2[0-9]|3[01])|x0*(?:[0-8bcef]|1[0-9a-f]));")
});

/// The error says what is wrong with the XML.
pub fn junit(xml: &[u8]) -> Result<Vec<Test>, String> {
    // Runners copy a test's output in unchanged, where XML allows no control characters.
    let xml = String::from_utf8_lossy(&without_control(xml)).into_owned();
    let xml = ESCAPED_CONTROL.replace_all(&xml, "");
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(&xml, options)
        .map_err(|error| error.to_string())?;
    let test = |case: roxmltree::Node| {
        let name = tidy(case.attribute("name")?);
        let class = case.attribute("classname").map(tidy).filter(|class| !class.is_empty());
        let child =
            |names: &[&str]| case.children().find(|child| names.contains(&child.tag_name().name()));
        let fault = child(&["failure", "error"]).or_else(|| child(&["skipped"])).map(|fault| {
            let details: String = fault.children().filter_map(|piece| piece.text()).collect();
            let message = fault
                .attribute("message")
                .or(details.trim().lines().next())
                .or(fault.attribute("type"));
            TestFailure {
                is_skip: fault.has_tag_name("skipped"),
                message: message.unwrap_or_default().into(),
                details,
            }
        });
        let never_ran = matches!(case.attribute("status"), Some("notrun" | "disabled"));
        let failure = match fault {
            None if never_ran => Some(TestFailure { is_skip: true, ..TestFailure::default() }),
            fault => fault,
        };
        Some(Test {
            full_name: class.map_or(name.clone(), |class| format!("{class}.{name}")),
            name,
            failure,
        })
    };
    Ok(document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
        .filter_map(test)
        .collect())
}

static TEST_LINE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"^(?: {4})*(not )?ok(?:\s+([0-9]+))?(?:\s+-)?(?:\s+(.*?))??(?:\s+#\s*(?i:(skip|todo|time=))\S*\s*(.*))?\s*$",
    )
});

/// The code under test may print, and leave its line unfinished.
static GLUED_LINE: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"^[^#\s].*?((?:not )?ok [0-9]+ - .*)"));

/// A test without a description is named by its number.
pub fn tap(stream: &[u8]) -> Vec<Test> {
    let (mut tests, mut block_indent) = (Vec::<Test>::new(), None);
    for line in String::from_utf8_lossy(&without_control(stream)).lines() {
        let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
        // A block of YAML may quote anything, and ends at the latest where its indent does.
        block_indent = block_indent.filter(|&least| text.is_empty() || indent >= least);
        let glued = || TEST_LINE.captures(GLUED_LINE.captures(line)?.get(1)?.as_str());
        if block_indent.is_none()
            && let Some(found) = TEST_LINE.captures(line).or_else(glued)
        {
            let part = |index| found.get(index).map_or("", |part| part.as_str());
            let number =
                if part(2).is_empty() { (tests.len() + 1).to_string() } else { part(2).into() };
            let name = Some(tidy(&part(3).replace("\\#", "#")))
                .filter(|name| !name.is_empty())
                .unwrap_or(number);
            let is_skip = part(4).eq_ignore_ascii_case("skip");
            let message = if is_skip { part(5).into() } else { String::new() };
            let failure = if is_skip || !part(1).is_empty() {
                Some(TestFailure { is_skip, message, details: String::new() })
            } else {
                None
            };
            tests.push(Test { full_name: name.clone(), name, failure });
        } else if text == "---" && indent > 0 && block_indent.is_none() {
            block_indent = Some(indent);
        } else if text == "..." && block_indent == Some(indent) {
            block_indent = None;
        } else if let Some(failure) = tests.last_mut().and_then(|test| test.failure.as_mut()) {
            let in_block = block_indent.and_then(|least| line.get(least..));
            let comment =
                text.strip_prefix('#').map(str::trim).filter(|said| !said.starts_with("Subtest:"));
            let stated = in_block
                .and_then(|said| said.strip_prefix("message:").or(said.strip_prefix("error:")));
            let stated = stated
                .map(|said| said.trim().trim_matches(['\'', '"']))
                .filter(|said| !said.starts_with(['|', '>']));
            if failure.message.is_empty() {
                let is_first = in_block.is_none() && failure.details.is_empty();
                failure.message =
                    if is_first { stated.or(comment) } else { stated }.unwrap_or_default().into();
            }
            failure.details.extend(in_block.or(comment).map(|said| format!("{said}\n")));
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn tap_is_read_whatever_is_printed_between_its_lines() {
        const NOISE: [&str; 6] = [
            "okay\n",
            "1..9\n",
            "# ok 1 - t0\n",
            "  ---\n  message: x\n    ok 1 - t0\n  ...\n",
            "\n",
            "looks ok 2\n",
        ];
        let mut random = Random::new(2);
        for _ in 0..500 {
            let (mut stream, mut written) = (String::new(), Vec::new());
            for number in 0..random.below(6) {
                let (start, directive, passes) = *random
                    .pick(&[
                        ("ok", "", true),
                        ("not ok", "", false),
                        ("ok", " # SKIP slow", false),
                        ("not ok", " # TODO", false),
                    ])
                    .unwrap();
                let (middle, end) = (
                    random.pick(&[" 7 - ", " 7 ", " - ", " "]).unwrap(),
                    random.pick(&["\n", "\r\n"]).unwrap(),
                );
                stream += &format!(
                    "{start}{middle}t{number}{directive}{end}{}",
                    random.pick(&NOISE).unwrap()
                );
                written.push((format!("t{number}"), passes));
            }
            let read: Vec<_> = tap(stream.as_bytes())
                .into_iter()
                .map(|test| (test.name, test.failure.is_none()))
                .collect();
            assert_eq!(read, written, "{stream}");
        }
        let glued = tap(b"debugok 1 - a\nx=1not ok 2 - b\n");
        assert_eq!(Vec::from_iter(glued.iter().map(|test| test.failure.is_none())), [true, false]);
    }

    #[test]
    fn a_report_cut_short_passes_nothing() {
        let whole = "\u{feff}<!DOCTYPE a><testsuite>&#27;&#x0;<testcase classname='a.B' name='t()'><failure message='no'/></testcase></testsuite>".as_bytes();
        let tests = junit(whole).unwrap();
        assert!(
            tests[0].failure.is_some()
                && ["t", "B.t", "a.B::t()"]
                    .iter()
                    .all(|name| tests[0].names().contains(&name.to_string()))
        );
        assert!((0..whole.len()).all(|length| junit(&whole[..length]).is_err()));
    }
}
