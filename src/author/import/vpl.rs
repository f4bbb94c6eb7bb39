//! Moodle VPL's `vpl_evaluate.cases`.

use std::path::Path;

use super::draft::{ANY_LANGUAGE, Draft, at_line, refusal};
use super::pattern::{Dialect, translate};
use crate::author::AuthorError;
use crate::author::literal::one_line;
use crate::judge::is_only_numbers;
use crate::model::Points;

/// These end an input or an output that has no end mark. Any other key is then part of its text.
const BLOCK_ENDS: [&str; 4] = ["input", "output", "gradereduction", "case"];
const OTHER_KEYS: [&str; 5] =
    ["failmessage", "programtorun", "programarguments", "expectedexitcode", "variation"];

#[derive(Default)]
struct Test {
    line: usize,
    title: String,
    input: String,
    outputs: Vec<(usize, String)>,
    /// The amount, and whether it is a percentage.
    reduction: Option<(f64, bool)>,
    hint: String,
    arguments: String,
    exit: Option<u8>,
    /// The lines of the keys that have no equal here.
    variation: Option<usize>,
    other_program: Option<usize>,
}

fn key_and_value(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once('=')?;
    Some((
        key.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase(),
        value,
    ))
}

fn parse(path: &Path, text: &str, draft: &mut Draft) -> Result<Vec<Test>, AuthorError> {
    let (mut tests, mut test, mut is_begun) =
        (Vec::new(), Test { line: 1, ..Test::default() }, false);
    let (mut input_end, mut output_end) = ("", "");
    let mut lines = (1..).zip(text.lines()).peekable();
    while let Some((number, line)) = lines.next() {
        let Some((key, value)) = key_and_value(line) else { continue };
        let mistyped = |wanted: &str| {
            refusal(at_line(path, number), format!("{:?} is not {wanted}; mend it", value.trim()))
        };
        match &*key {
            "input" | "output" => {
                let end = if key == "input" { input_end } else { output_end };
                let is_more = |line: &str| {
                    !end.is_empty()
                        || key_and_value(line).is_none_or(|(next, _)| {
                            !BLOCK_ENDS.contains(&&*next) || next == "input" && key == "input"
                        })
                };
                let (mut block, mut line) = (String::new(), Some(value));
                while let Some(text) = line {
                    if let Some((last, _)) = text.split_once(end).filter(|_| !end.is_empty()) {
                        block += last;
                        break;
                    }
                    block += &format!("{text}\n");
                    line = lines.next_if(|(_, line)| is_more(line)).map(|(number, line)| {
                        if end.is_empty() && key_and_value(line).is_some_and(|(key, _)| OTHER_KEYS.contains(&&*key)) {
                            draft.note(at_line(path, number), format!("VPL reads this line as part of the {key} above it, and so does the suite"));
                        }
                        line
                    });
                }
                if key == "input" {
                    test.input += &block;
                } else {
                    block.truncate(block.len() - usize::from(line.is_none()));
                    test.outputs.push((number, block));
                }
            }
            "case" => {
                let next = Test { line: number, title: value.trim().into(), ..Test::default() };
                if is_begun {
                    tests.push(std::mem::replace(&mut test, next))
                } else {
                    (test.line, test.title) = (next.line, next.title)
                }
            }
            "gradereduction" => {
                let amount = value
                    .trim()
                    .trim_end_matches('%')
                    .trim()
                    .parse()
                    .ok()
                    .filter(|amount| (0.0..=1e4).contains(amount));
                test.reduction = Some((
                    amount.ok_or_else(|| mistyped("a reduction such as 2.5 or 20%"))?,
                    value.trim().ends_with('%'),
                ));
            }
            "expectedexitcode" => {
                test.exit =
                    Some(value.trim().parse().map_err(|_| mistyped("an exit code from 0 to 255"))?)
            }
            "failmessage" => test.hint = value.trim().into(),
            "programarguments" => test.arguments = value.trim().into(),
            "inputend" => input_end = value.trim(),
            "outputend" => output_end = value.trim(),
            "programtorun" | "variation" if value.trim().is_empty() => {}
            "programtorun" => test.other_program = Some(number),
            "variation" => test.variation = Some(number),
            _ => {
                return Err(refusal(
                    at_line(path, number),
                    format!(
                        "{:?} is no key that can be imported; remove or mend the line",
                        line.split('=').next().unwrap_or_default().trim()
                    ),
                ));
            }
        }
        is_begun |= BLOCK_ENDS.contains(&&*key);
    }
    tests.extend(is_begun.then_some(test));
    Ok(tests)
}

/// The matchers of which any one passes.
fn matchers(output: &str) -> Result<Vec<String>, String> {
    let trimmed = output.trim_ascii();
    let quoted = |start: &str| trimmed.strip_prefix(start)?.strip_suffix('"');
    let exact = quoted("\"")
        .map(|text| ("equals", text))
        .or(quoted("*\"").filter(|text| !text.is_empty()).map(|text| ("ends_with", text)));
    let rule = |key: &str, text: &str| {
        if key == "equals" { one_line(text) } else { format!("{{ {key} = {} }}", one_line(text)) }
    };
    if let Some((key, text)) = exact {
        let with_newline =
            (!text.is_empty() && !text.ends_with('\n')).then(|| rule(key, &format!("{text}\n")));
        Ok(with_newline.into_iter().chain([rule(key, text)]).collect())
    } else if let Some((source, flags)) = trimmed
        .strip_prefix('/')
        .and_then(|rest| rest.rsplit_once('/'))
        .filter(|_| trimmed.len() > 2)
    {
        if let Some(flag) = flags.chars().find(|&flag| !"im ".contains(flag)) {
            return Err(format!("its pattern has the flag {flag:?}"));
        }
        let pattern = translate(source, Dialect::Posix { by_line: flags.contains('m') })
            .map_err(|reason| format!("its pattern cannot be used: {reason}"))?;
        Ok(vec![rule(
            "search",
            &format!("{}{pattern}", if flags.contains('i') { "(?i)" } else { "" }),
        )])
    } else {
        Ok(vec![rule(
            if is_only_numbers(output) { "vpl_numbers" } else { "last_words" },
            output.trim(),
        )])
    }
}

/// Quotes group words, and there are no escapes.
fn arguments(mut text: &str) -> String {
    let mut words = String::new();
    while let Some(first) = text.chars().next() {
        let (rest, end) = if "'\"".contains(first) { (&text[1..], first) } else { (text, ' ') };
        let (word, rest) = rest.split_once(end).unwrap_or((rest, ""));
        words += &format!(" {}", shlex::try_quote(word).unwrap_or_default());
        text = rest.trim_start_matches(' ');
    }
    words
}

/// The keys that run and judge the test, or the line that cannot be carried over.
fn checks(test: &Test) -> Result<String, (usize, String)> {
    if let Some(line) = test.other_program {
        return Err((line, "it runs a program of the VPL server's".into()));
    }
    let mut choices = Vec::new();
    for (line, output) in &test.outputs {
        choices.extend(matchers(output).map_err(|reason| (*line, reason))?);
    }
    let mut run = format!("./program{} 2>&1", arguments(&test.arguments));
    let mut comment = "";
    if let Some(code) = test.exit.filter(|_| !choices.is_empty()) {
        comment = "# VPL passes either the output or the exit code.\n";
        run += &format!("; [ $? != {code} ] || printf '[exit {code}]'");
        choices.push(format!("{{ ends_with = \"[exit {code}]\" }}"));
    }
    if !choices.is_empty() {
        run = if comment.is_empty() {
            format!("{run}{WITHOUT_RETURNS}")
        } else {
            format!("({run}){WITHOUT_RETURNS}")
        };
    }
    let run = if run == usual_run() {
        String::new()
    } else {
        format!("{comment}run = {}\n", one_line(&run))
    };
    match (&choices[..], test.exit) {
        ([], None) => Err((test.line, "it has no output, so nothing could pass it".into())),
        ([], Some(code)) => Ok(format!("{run}exit = {code}\n")),
        ([only], _) => Ok(format!("{run}stdout = {only}\n")),
        _ => Ok(format!("{run}stdout.one_of = [{}]\n", choices.join(", "))),
    }
}

const WITHOUT_RETURNS: &str = r" | tr -d '\r'";

fn usual_run() -> String {
    format!("./program 2>&1{WITHOUT_RETURNS}")
}

/// Where the suite may mark otherwise than VPL, or than its author thinks.
fn warn(path: &Path, tests: &[Test], draft: &mut Draft) {
    let is_whole = |output: &str| {
        output.trim().starts_with('"') || is_only_numbers(output) && !output.trim().starts_with('*')
    };
    let mut exposed = tests.iter().filter(|test| {
        test.input.lines().count() > 1 && test.outputs.iter().any(|(_, output)| is_whole(output))
    });
    if let Some(first) = exposed.next() {
        draft.note(at_line(path, first.line), format!("in this case and {} more, VPL may overlook a prompt, if the program is quick, and the suite never does; to allow prompts, start the numbers with * or use `ends_with`", exposed.count()));
    }
    let is_wordless = |output: &str| {
        !output.contains(char::is_alphanumeric)
            && !output.contains(['"', '/'])
            && !is_only_numbers(output)
    };
    for (line, _) in
        tests.iter().flat_map(|test| &test.outputs).filter(|(_, output)| is_wordless(output))
    {
        draft.note(
            at_line(path, *line),
            "this output has no words, so anything passes it, as in VPL",
        );
    }
}

pub fn read(path: &Path, draft: &mut Draft) -> Result<(), AuthorError> {
    let text = draft.read_text(path)?;
    let text = text.replace('\r', if text.contains('\n') { "" } else { "\n" });
    let mut tests = parse(path, &text, draft)?;
    // VPL too leaves these out, before it shares the marks.
    for test in tests.extract_if(.., |test| test.variation.is_some()) {
        draft.note(
            at_line(path, test.variation.unwrap_or_default()),
            format!(
                "the case {:?} is left out, since it is for one variation, and a suite has none",
                test.title
            ),
        );
    }
    warn(path, &tests, draft);
    let fixed: Vec<f64> = tests
        .iter()
        .filter_map(|test| test.reduction)
        .filter(|(_, is_share)| !is_share)
        .map(|(amount, _)| amount)
        .collect();
    // The activity's maximum is not in the file.
    let total = if fixed.iter().any(|&amount| amount > 10.0) || fixed.iter().sum::<f64>() == 100.0 {
        100.0
    } else {
        10.0
    };
    let reduction = |test: &Test| match test.reduction {
        Some((share, true)) => total * share / 100.0,
        Some((amount, false)) => amount,
        None => total / tests.len() as f64,
    };
    let is_even = tests.iter().all(|test| test.reduction.is_none());
    let (mut cases, mut at_stake) = (String::new(), 0.0);
    for test in &tests {
        match checks(test) {
            Err((line, reason)) => draft.note(
                at_line(path, line),
                format!("the case {:?} is left out, since {reason}", test.title),
            ),
            Ok(checks) => {
                cases += &(draft.case_header(&test.title) + &draft.stdin(&test.input) + &checks);
                cases.extend(
                    (!is_even).then(|| format!("points = {}\n", Points::nearest(reduction(test)))),
                );
                cases.extend(
                    (!test.hint.is_empty()).then(|| format!("hint = {}\n", one_line(&test.hint))),
                );
                at_stake += reduction(test);
            }
        }
    }
    if cases.is_empty() {
        return Err(super::nothing_left(path, draft));
    }
    let scoring = if is_even || (at_stake - total).abs() < 1e-6 {
        ""
    } else {
        "scoring = \"deduct\"   # a failed case takes its points off the total\n"
    };
    let seconds = (20 / tests.len()).max(2);
    draft.settings = format!(
        "binary = \"program\"\ntotal = {total}\n{scoring}limits.time = \"{seconds}s\"\n{ANY_LANGUAGE}"
    );
    draft.note(path.display(), format!("the file does not give the maximum grade, so {total} is assumed; if it is another, change `total`{}", if is_even { "" } else { " and the points that were percentages" }));
    draft.write("cases.toml", format!("# As in VPL, stderr counts as output, carriage returns do not, and the exit code does only where a case says so.\n[defaults]\nrun = {}\nexit = \"any\"\n{cases}", one_line(&usual_run())));
    Ok(())
}
