//! A report says what the case found, in a sentence and a transcript about what counts.

use crate::explaining::case;
use crate::lab::Lab;

fn message(lab: &Lab, expectation: &str, printed: &str) -> String {
    lab.script("prog", &format!("printf '{printed}'")).suite("", &case("c", expectation));
    let graded = lab.grade("prog");
    graded.is("wrong-output");
    graded.cases()[0]["message"].as_str().unwrap().into()
}

#[test]
fn the_sentence_is_about_a_difference_that_counts() {
    let lab = Lab::new();
    let numbers = |last: &str, fraction: &str| format!("1.{fraction} ").repeat(60) + last;
    let long = format!("stdout = {{ equals = '{}', tolerance = 0.1 }}", numbers("7", "0"));
    for (expectation, printed, said) in [
        (
            r#"stdout = { equals = "\ntotal 0\n", ignore = ["blank-lines"] }"#,
            r"total 1\n",
            r#"is "total 1", but should be "total 0""#,
        ),
        (
            r#"stdout = { equals = "1 2\n3\n", ignore = ["space-amount"] }"#,
            r"1\n2 4\n",
            r#"Line 2 of the output is "2 4", but should be "2 3""#,
        ),
        (r#"stdout = { regex = 'OK', ignore = ["control"] }"#, r"\033[31mKO", r#"it is "KO""#),
        (
            r#"stdout = { equals = "Sum: 10\n", ignore = ["non-numbers"] }"#,
            r"Enter 4 numbers: Sum: 10\n",
            "has 2 numbers (4 10), but should have 1 number (10)",
        ),
        (
            r#"stdout = { equals = "1 2 3 4 5 6 7", ignore = ["non-numbers"] }"#,
            "1, 2, 3, 4, 5, 7",
            "has 6 numbers (… 4 5 7), but should have 7 numbers (… 4 5 6 7)",
        ),
        (
            r#"stdout = { equals = "\u001B[31m5\u001B[0m", ignore = ["control", "non-numbers"] }"#,
            "5 6",
            "has 2 numbers (5 6), but should have 1 number (5)",
        ),
        (
            r#"stdout = { equals = "a\n", ignore = ["blank-lines"] }"#,
            &(r"\n".repeat(50_000) + "b"),
            "Line 50001",
        ),
        (&long, &numbers("8", "01"), r#"1.01 7""#),
        (r#"stdout = "caf\u00E9""#, r"cafe\314\201", "U+0065 U+0301, a letter and a combining"),
        (r#"stdout = "cafe\u0301""#, r"cafe\314\200", "should be"),
    ] {
        let message = message(&lab, expectation, printed);
        assert!(message.contains(said), "{expectation}: {message}");
    }
}

#[test]
fn a_cost_is_in_the_units_of_the_score() {
    let cases = case("a", "exit = 0\npoints = 13") + &case("b", "exit = 1\npoints = 7");
    let lab = Lab::new();
    lab.script("prog", "true").suite("total = 100", &cases);
    lab.grade("prog --report html=page.html")
        .output
        .says("costs 35 points")
        .says("up to 35 points");
    assert!(lab.read("page.html").contains("costs 35 points"));
}

#[test]
fn two_programs_that_print_the_same_have_two_failures_and_one_program_has_one() {
    let runs = |name: &str, command: &str| {
        format!("[[case]]\nname = '{name}'\nrun = '{command}'\nstdout = 'good'\n")
    };
    let lab = Lab::new();
    lab.write("sub/area.sh", "printf bad").write("sub/primes.sh", "printf bad");
    lab.suite("", &(runs("a", "sh area.sh 1") + &runs("b", "sh primes.sh")));
    lab.grade("sub").is("wrong-output").never_says("more case").never_says("2 points");
    lab.suite("", &(runs("a", "sh area.sh 1") + &runs("b", "sh area.sh 2")));
    lab.grade("sub").is("wrong-output").says("Same failure in 1 more case: g/b.");
}

#[test]
fn a_brief_transcript_shows_what_was_typed_last_and_the_words_between_large_drawings() {
    let lab = Lab::new();
    let drawing = "yes '*|*' | head -n 40";
    let program = format!(
        "printf 'Line: '; read a; printf 'Count: '; read b; {drawing}; echo AI took 9; {drawing}; exit 3"
    );
    let session =
        "session = [{ expect = 'Line: ', send = '2' }, { expect = 'Count: ', send = '5' }]";
    lab.script("prog", &program).suite("", &case("c", session));
    let output = lab.grader("run prog --suite suite");
    output.exits(1).says("Line: ‹2›").says("Count: ‹5›").says("AI took 9");
    assert!(output.stdout.lines().count() < 50, "{}", output.stdout);
}
