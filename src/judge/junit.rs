//! Reads JUnit's XML. Runners copy a test's output in as it is, so little else about it is checked.

use std::sync::LazyLock;

use encoding_rs::UTF_8;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use regex::{Captures, Regex};

use super::normalize::without_control;
use super::test_name::{Test, TestFailure, tidy};
use crate::model::fixed_pattern;

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"&(?:#([0-9]+)|#[xX]([0-9a-fA-F]+)|(lt|gt|amp|quot|apos));"));
static STRAY_BRACKET: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"<([^A-Za-z_/!?])"));
/// Python's xmlrunner ends the name of a suite with the time.
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"-[0-9]{14}$"));

fn unescaped(text: &str) -> String {
    let letter = |found: &Captures| {
        let code = |group, radix| u32::from_str_radix(found.get(group)?.as_str(), radix).ok();
        match found.get(3) {
            Some(name) => {
                quick_xml::escape::resolve_xml_entity(name.as_str()).unwrap_or_default().into()
            }
            None => String::from(
                code(1, 10).or(code(2, 16)).and_then(char::from_u32).unwrap_or('\u{fffd}'),
            ),
        }
    };
    String::from_utf8_lossy(&without_control(REFERENCE.replace_all(text, letter).as_bytes())).into()
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.attributes().with_checks(false).flatten().find(|it| it.key.as_ref() == name)?;
    Some(unescaped(&found.value))
}

/// Pytest leaves a test with no name where it was interrupted.
fn interrupted() -> Test {
    let failure = TestFailure { is_skip: true, message: "SIGINT".into(), details: String::new() };
    Test { failure: Some(failure), ..Test::default() }
}

#[derive(Default)]
struct JunitReader {
    tests: Vec<Test>,
    suites: Vec<Option<String>>,
    open: Option<Test>,
    /// Whether the text that comes belongs to the open test's failure.
    is_in_a_failure: bool,
}

/// The tests that were written whole, and what is wrong with the rest.
pub fn junit(bytes: &[u8]) -> (Vec<Test>, Option<String>) {
    let text = UTF_8.decode(bytes).0;
    let text = STRAY_BRACKET.replace_all(&text, "&lt;$1");
    let mut events = Reader::from_str(&text);
    let settings = events.config_mut();
    (settings.check_end_names, settings.allow_unmatched_ends) = (false, true);
    (settings.allow_dangling_amp, settings.expand_empty_elements) = (true, true);
    let (mut reader, mut root) = (JunitReader::default(), None);
    loop {
        match events.read_event() {
            Ok(Event::Start(tag)) => {
                root.get_or_insert_with(|| tag.name().as_ref().to_owned());
                reader.enter(&tag);
            }
            Ok(Event::End(tag)) => {
                reader.leave(tag.local_name().as_ref());
                if reader.suites.is_empty() && root.as_deref() == Some(tag.name().as_ref()) {
                    root = Some(String::new());
                }
            }
            Ok(Event::Text(text)) => reader.add(&text),
            Ok(Event::CData(text)) => reader.add(&text),
            Ok(Event::GeneralRef(name)) => reader.add(&format!("&{};", &*name)),
            Ok(Event::Eof) if root.as_deref() == Some("") => return (reader.tests, None),
            Ok(Event::Eof) => return (reader.tests, Some("it ends too soon".into())),
            Ok(_) => {}
            Err(error) => return (reader.tests, Some(error.to_string())),
        }
    }
}

impl JunitReader {
    fn enter(&mut self, tag: &BytesStart) {
        let name = attribute(tag, "name").map(|name| tidy(&name));
        match tag.local_name().as_ref() {
            "testsuite" => self.suites.push(name.map(|it| TIMESTAMP.replace(&it, "").into())),
            "testcase" => self.open = Some(name.map_or_else(interrupted, |it| self.test(tag, it))),
            kind @ ("failure" | "error" | "skipped") => {
                // Node says this of tests that it never finished.
                if attribute(tag, "type").is_some_and(|it| it.starts_with("cancelled")) {
                    self.open = None;
                }
                let Some(test) = &mut self.open else { return };
                let is_skip = kind == "skipped";
                let has_more_to_say = |old: &TestFailure| {
                    old.is_skip || !is_skip && old.message.is_empty() && old.details.is_empty()
                };
                if test.failure.as_ref().is_none_or(has_more_to_say) {
                    let message = attribute(tag, "message").unwrap_or_default();
                    test.failure = Some(TestFailure { is_skip, message, details: String::new() });
                    self.is_in_a_failure = true;
                }
            }
            _ => {}
        }
    }

    fn test(&self, tag: &BytesStart, name: String) -> Test {
        let class = tidy(&attribute(tag, "classname").unwrap_or_default());
        let outer = self.suites.iter().flatten().filter(|it| !it.is_empty() && **it != class);
        let mut test = Test { path: outer.cloned().collect(), name, ..Test::default() };
        if class == "test" && test.path != ["pytest"] {
            // Node gives that to every test, and only the blocks around them differ.
            test.alias = Some(format!("test.{}", test.name));
        } else if !class.is_empty() {
            test.class_from = Some(test.path.len());
            test.path.extend(class.split(['.', '$']).map(Into::into));
        }
        for state in ["status", "result"].into_iter().filter_map(|key| attribute(tag, key)) {
            let is_skip = match &*state.to_lowercase() {
                "notrun" | "disabled" | "skipped" | "suppressed" | "ignored" | "pending" => true,
                "fail" | "failed" | "failure" | "error" | "errored" => false,
                _ => continue,
            };
            test.failure = Some(TestFailure { is_skip, ..TestFailure::default() });
        }
        test
    }

    fn add(&mut self, text: &str) {
        if self.is_in_a_failure
            && let Some(failure) = self.open.as_mut().and_then(|test| test.failure.as_mut())
        {
            failure.details += &unescaped(text);
        }
    }

    fn leave(&mut self, tag: &str) {
        match tag {
            "testsuite" => drop(self.suites.pop()),
            "testcase" => self.tests.extend(self.open.take()),
            "failure" | "error" | "skipped" => {}
            _ => return,
        }
        self.is_in_a_failure = false;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn passed(xml: &str) -> Vec<String> {
        let tests = junit(xml.as_bytes()).0;
        tests.iter().filter(|test| test.failure.is_none()).map(Test::full_name).collect()
    }

    #[test]
    fn a_report_cut_short_says_so_and_passes_no_test_that_it_cut() {
        let whole = "\u{feff}<!DOCTYPE a><testsuites><testsuite><testcase name='a'/>\
                     <testcase name='b'><failure message='no'/></testcase></testsuite></testsuites>";
        assert!(junit(whole.as_bytes()).1.is_none());
        for length in 3..whole.len() {
            assert!(junit(&whole.as_bytes()[..length]).1.is_some(), "{length}");
            assert!(!passed(&whole[..length]).contains(&"b".into()));
        }
    }

    #[test]
    fn a_test_that_did_not_run_to_a_good_end_has_not_passed() {
        for case in [
            "<testcase name='a' result='skipped'/>",
            "<testcase name='a' status='notrun'/>",
            "<testcase name='a' status='FAILED'/>",
            "<testcase name='a'><skipped/></testcase>",
            "<testcase name='a'><system-out>x</system-out><error/></testcase>",
            "<testcase name='a'><failure type='cancelledByParent'/></testcase>",
            "<testcase time='0.1'/>",
        ] {
            assert!(passed(&format!("<testsuite>{case}</testsuite>")).is_empty(), "{case}");
        }
    }

    proptest! {
        #![proptest_config(crate::model::property_tests())]

        #[test]
        fn no_message_spoils_another_result(
            said in r"(&#0;|&#xD83D;|&#xFFFF;|&#99999999999;|&nbsp;|\x{FFFF}|[\x00\x1b&é' ]|< |<int>|]]>){0,8}"
        ) {
            let xml = format!(
                "<testsuite name='s'><testcase name='a'/><testcase name='b'><failure message=\"{said}\">\
                 {said}</failure></testcase><testcase name='c'/></testsuite>"
            );
            prop_assert_eq!(passed(&xml), ["s > a", "s > c"]);
        }
    }
}
