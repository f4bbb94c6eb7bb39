//! Reads TAP, in which a block's line follows the indented lines of its tests.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::normalize::without_control;
use super::test_name::{Test, TestFailure, tidy};
use crate::model::fixed_pattern;

static TEST_LINE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"^(?: {4})*(not )?ok(?:\s+([0-9]+))?(?:\s+-)?(?:\s+(.*?))??(?:\s+#\s*(?i:(skip|todo|time=|in \d+ ?ms))\S*\s*(.*))?\s*$",
    )
});
/// The code under test may print, and leave its line unfinished.
static GLUED_LINE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"^[^#\s].*?((?:not )?ok (?:[0-9]+ - |([0-9]+) ).*|((?:not )?ok - ).*)")
});
static TIME: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"\s+(?:\([0-9.]+ ?m?s\)|in [0-9]+ ?(?:ms|sec))$"));

/// `None` if the name does not end with a time.
pub fn without_time(name: &str) -> Option<&str> {
    Some(&name[..TIME.find(name)?.start()])
}

#[derive(Default)]
struct TapReader {
    /// Each with the indent of its line or, once that has come, of its outermost block's.
    tests: Vec<(usize, Test)>,
    /// The blocks that have been announced and have not ended, with their indents.
    open: Vec<(usize, String)>,
    /// The tests whose lines end with a brace. Vitest writes a block's line first, in that way.
    braced: Vec<usize>,
    /// The indent of the YAML that is being read.
    yaml: Option<usize>,
    is_numbered: bool,
    is_criterion: bool,
}

pub fn tap(stream: &[u8]) -> Vec<Test> {
    let mut reader = TapReader::default();
    let line_end = if stream.contains(&b'\n') { b'\n' } else { b'\r' };
    for line in stream.split(|&byte| byte == line_end) {
        // A progress bar goes back to the start of its line, where a result may then follow.
        let text = |part| String::from_utf8_lossy(&without_control(part)).into_owned();
        let parts: Vec<String> = line.split(|&byte| byte == b'\r').map(text).collect();
        let start = parts.iter().position(|part| TEST_LINE.is_match(part)).unwrap_or(0);
        reader.read(&parts[start..].concat());
    }
    // A run that was cut short leaves blocks open.
    for (indent, name) in std::mem::take(&mut reader.open).into_iter().rev() {
        reader.enclose(indent, &name);
    }
    let mut tests: Vec<Test> = reader.tests.into_iter().map(|(_, test)| test).collect();
    // A time that every name ends with is the runner's, and varies.
    let is_timed =
        tests.iter().filter(|it| it.has_run()).all(|it| without_time(&it.name).is_some());
    for test in &mut tests {
        if let Some(name) = without_time(&test.name)
            && (is_timed || reader.is_criterion)
        {
            test.name = name.into();
        }
        if reader.is_criterion {
            as_criterions(test);
        }
    }
    share_blocks_failures(&mut tests);
    tests.retain(|test| {
        !test.failure.as_ref().is_some_and(|it| it.details.contains("'cancelledByParent'"))
    });
    tests
}

/// It writes `suite::test`, and then a description or what went wrong.
fn as_criterions(test: &mut Test) {
    let line = std::mem::take(&mut test.name);
    let (suite, rest) = line.split_once("::").unwrap_or(("", &line));
    let (name, remark) = rest.split_once(' ').unwrap_or((rest, ""));
    (test.path, test.class_from) = (vec![suite.into()], Some(0));
    (test.name, test.alias) = (name.into(), Some(rest.into()));
    if let Some(failure) = test.failure.as_mut().filter(|it| it.message.is_empty()) {
        let assertion = failure.details.lines().find(|line| line.contains("failed"));
        failure.message = assertion.unwrap_or(remark).trim().into();
    }
}

/// A block may fail by itself, as in a hook. If none of its tests shows that, they all do.
fn share_blocks_failures(tests: &mut [Test]) {
    for at in 0..tests.len() {
        let (earlier, [block, ..]) = tests.split_at_mut(at) else { continue };
        let Some(failure) = block.failure.as_ref().filter(|it| block.is_block && !it.is_skip)
        else {
            continue;
        };
        let own = [&block.path[..], std::slice::from_ref(&block.name)].concat();
        let count = earlier.iter().rev().take_while(|test| test.path.starts_with(&own)).count();
        let inside = &mut earlier[at - count..];
        if inside.iter().all(|test| test.failure.as_ref().is_none_or(|it| it.is_skip)) {
            for test in inside.iter_mut().filter(|test| test.failure.is_none()) {
                test.failure = Some(failure.clone());
            }
        }
    }
}

impl TapReader {
    fn read(&mut self, line: &str) {
        let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
        // YAML may quote anything, and ends at the latest where its indent does.
        self.yaml = self.yaml.filter(|&least| text.is_empty() || indent >= least);
        let glued = || {
            // With no dash or no number, it must fit the other lines, or it is prose.
            let is_a_test = |it: &Captures| {
                it.get(2).is_none_or(|it| it.as_str() == (self.tests.len() + 1).to_string())
                    && it.get(3).is_none_or(|start| {
                        let ends_a_word = start.as_str().starts_with("ok")
                            && line[..start.start()].ends_with(char::is_alphabetic);
                        self.is_criterion || !self.is_numbered && !ends_a_word
                    })
            };
            TEST_LINE.captures(GLUED_LINE.captures(line).filter(is_a_test)?.get(1)?.as_str())
        };
        match self.yaml {
            Some(least) if text == "..." && indent == least => self.yaml = None,
            Some(least) => self.add_yaml(line.get(least..).unwrap_or_default()),
            None if let Some(found) = TEST_LINE.captures(line).or_else(glued) => {
                self.add_test(&found, indent);
                if text.ends_with(" {") {
                    self.braced.push(self.tests.len() - 1);
                }
            }
            None if text == "}" => self.close_brace(indent),
            None if text == "---" && indent > 0 => self.yaml = Some(indent),
            None if let Some(name) = text.strip_prefix("# Subtest:") => {
                self.open.retain(|&(outer, _)| outer < indent);
                self.open.push((indent, tidy(&name.replace("\\#", "#"))));
            }
            None if text.starts_with("# Criterion v") => self.is_criterion = true,
            None if let Some(comment) = text.strip_prefix('#') => self.add_comment(comment.trim()),
            // Mocha's way of giving a message.
            None if indent > 0 && !text.is_empty() && !text.starts_with("1..") => {
                self.add_comment(text)
            }
            None => {}
        }
    }

    /// A test without a description is named by its number.
    fn add_test(&mut self, found: &Captures, indent: usize) {
        let part = |index| found.get(index).map_or("", |part| part.as_str());
        let name = match (tidy(&part(3).replace("\\#", "#")), part(2)) {
            (name, _) if !name.is_empty() => name,
            (_, "") => (self.tests.len() + 1).to_string(),
            (_, number) => number.into(),
        };
        let is_skip = part(4).eq_ignore_ascii_case("skip");
        let mut test = Test { is_block: self.enclose(indent, &name), name, ..Test::default() };
        test.is_todo = part(4).eq_ignore_ascii_case("todo");
        self.is_numbered |= !part(2).is_empty();
        if is_skip || !part(1).is_empty() {
            let message = if is_skip { part(5).trim_matches('-').into() } else { String::new() };
            test.failure = Some(TestFailure { is_skip, message, details: String::new() });
        }
        self.open.retain(|&(outer, _)| outer < indent);
        self.tests.push((indent, test));
    }

    fn close_brace(&mut self, indent: usize) {
        while self.braced.pop_if(|place| self.tests[*place].0 > indent).is_some() {}
        let Some(place) = self.braced.pop_if(|place| self.tests[*place].0 == indent) else {
            return;
        };
        let inside = &self.tests[place + 1..];
        if inside.is_empty() || inside.iter().any(|(depth, _)| *depth <= indent) {
            return;
        }
        let (_, mut block) = self.tests.remove(place);
        block.alias = Some(block.name.clone());
        block.name = block.name.trim_end_matches(" {").into();
        block.is_block = self.enclose(indent, &block.name);
        self.tests.push((indent, block));
    }

    /// Puts the tests that lie deeper in a block of this name. False if there are none.
    fn enclose(&mut self, indent: usize, name: &str) -> bool {
        let mut has_any = false;
        for (depth, test) in self.tests.iter_mut().rev().take_while(|(depth, _)| *depth > indent) {
            test.path.insert(0, name.into());
            (*depth, has_any) = (indent, true);
        }
        has_any
    }

    fn add_yaml(&mut self, line: &str) {
        let Some((_, test)) = self.tests.last_mut() else { return };
        test.is_block |= line == "type: 'suite'";
        let Some(failure) = &mut test.failure else { return };
        let is_announced = ["message: |", "error: |"].iter().any(|key| {
            failure.details.lines().next_back().is_some_and(|last| last.starts_with(key))
        });
        let stated = line.trim_start().strip_prefix("message:").or(line.strip_prefix("error:"));
        if failure.message.is_empty()
            && let Some(said) = if is_announced { Some(line) } else { stated }
            && !said.trim().starts_with(['|', '>'])
        {
            failure.message = said.trim().trim_matches(['\'', '"']).into();
        }
        // How long it took would make each report differ from the last.
        if !line.starts_with("duration_ms:") {
            failure.details += &format!("{line}\n");
        }
    }

    fn add_comment(&mut self, comment: &str) {
        let Some(failure) = self.tests.last_mut().and_then(|(_, test)| test.failure.as_mut())
        else {
            return;
        };
        if failure.message.is_empty() && failure.details.is_empty() && !self.is_criterion {
            failure.message = comment.into();
        }
        failure.details += &format!("{comment}\n");
    }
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
    fn a_test_is_known_by_its_blocks_and_not_by_its_time() {
        for (stream, read) in [
            (
                "        ok 1 - c\n    ok 1 - b\n    ok 2 - d\nok 1 - a\nok 2 - e\n",
                "a > b > c, a > d, e",
            ),
            ("# Subtest: a\n    # Subtest: b\n    ok 1 - b\n    # Subtest: c\n", "a > b"),
            ("ok 1 - a\n  ---\n  type: 'suite'\n  ...\n", ""),
            ("    ok 1 - b\nnot ok 1 - a\n", "!a > b"),
            (
                "    ok 1 - b\n    not ok 2 - c\n      ---\n      failureType: 'cancelledByParent'\nnot ok 1 - a\n",
                "a > b",
            ),
            ("ok 1 a (12ms)\nok 2 b in 3ms\nok 3 c # SKIP\n", "a, b"),
            (
                "not ok 1 - a # time=5ms {\n    not ok 1 - x\n    ok 2 - y\n}\nok 2 - b {\n    ok 1 - x\n}\nok 3 - {\n}\n",
                "!a > x, a > y, b > x, {",
            ),
            ("value: ok 1 a\nstatus ok 200 bytes\nok 2 b\n", "a, b"),
            ("    ok 1 - b\nAll ok - Dune\nok 1 - a\n", "a > b"),
            ("Added book - Dune\nsum is 5ok - a\nx=1not ok - b\n", "a, !b"),
            ("ok 1 - a\rnot ok 2 - b\r", "a, !b"),
            ("ok 1 - a\r # SKIP\n", ""),
            (" 50%\rok 1 - a\n## 9%\r    \rnot ok 2 - b\n", "a, !b"),
            ("ok 1 waits (5s)\nok 2 ends\n", "waits (5s), ends"),
            (
                "# Criterion v2\nok - s::a words (0.01s)\nnot ok - s::b unexpected signal\n",
                "s.a, !s.b",
            ),
        ] {
            let shown = |test: &Test| {
                format!("{}{}", if test.failure.is_some() { "!" } else { "" }, test.full_name())
            };
            let ran: Vec<_> =
                tap(stream.as_bytes()).iter().filter(|it| it.has_run()).map(shown).collect();
            assert_eq!(ran.join(", "), read);
        }
    }
}
