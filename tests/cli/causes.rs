//! A report says what the case found first, and names a cause only with evidence.

use crate::explaining::{case, check, explanation, project};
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

const UNSET: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
    struct node { int value; struct node *next; };\n\
    int main(int count, char **words) {\n\
    char grades[4096]; int codes[3]; struct node *head = malloc(sizeof *head);\n\
    grades[1] = codes[1] = 1;\n\
    if (!strcmp(words[1], \"pointer\")) return head->next->value;\n\
    if (!strcmp(words[1], \"null\")) { head->next = 0; return head->next->value; }\n\
    if (!strcmp(words[1], \"prints\")) { printf(\"%c\", grades[0]); return 0; }\n\
    if (!strcmp(words[1], \"side\") && head->value == 12345) puts(\"never\");\n\
    return strcmp(words[1], \"exits\") ? 0 : codes[0] & 1;\n}\n";

#[test]
#[ignore = "needs the sanitizers and valgrind"]
#[cfg(not(portable))]
fn an_unset_value_is_called_that_as_a_pointer_and_as_output() {
    let cases = [
        case("pointer", "exit = 0"),
        case("null", "exit = 0"),
        case("prints", "stdout = 'Grade A'"),
        case("exits", "exit = 7"),
    ];
    let graded = project("a.c", UNSET, "cc", &cases.concat()).grade("sub");
    check(&graded, "pointer", "src/a.c:8", "never set, from the block made at src/a.c:6");
    check(&graded, "null", "src/a.c:9", "uses a null pointer");
    check(&graded, "prints", "src/a.c:5", "never set, and the program writes out its value");
    check(&graded, "exits", "src/a.c:5", "never set, and the program exits with its value");
    assert!(explanation(&graded, "exits")["is_on_the_way"].is_null());
}

#[test]
#[ignore = "needs the sanitizers and valgrind"]
#[cfg(not(portable))]
fn an_unset_value_is_the_cause_only_in_the_run_and_the_output_that_show_it() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint value(int *at) { return *at; }\n\
        int main(int count, char **words) {\n  int **block = malloc(64);\n\
        if (*words[1] == 'u') return value(*block);\n  if (*words[1] == 'n') return value(0);\n\
        FILE *file = fopen(\"saved\", \"w\"); fwrite(block, 64, 1, file); fclose(file);\n  puts(\"19\");\n}\n";
    let cases = [
        case("unset", "exit = 0\npoints = 9"),
        case("null", "exit = 0"),
        case("file", "stdout = '21'"),
    ];
    let graded = project("a.c", source, "cc", &cases.concat()).grade("sub");
    check(&graded, "unset", "src/a.c:3", "never set");
    check(&graded, "null", "src/a.c:3", "a null pointer");
    assert_eq!(explanation(&graded, "file")["is_on_the_way"], true);
}

#[test]
#[ignore = "needs the sanitizers and valgrind"]
#[cfg(not(portable))]
fn an_error_that_nothing_ties_to_the_failure_never_takes_the_place_of_what_the_case_found() {
    let side = case("side", "stdout = 'Try again'");
    let lab = project("a.c", UNSET, "cc", &side);
    let graded = lab.grade("sub");
    assert_eq!(explanation(&graded, "side")["is_on_the_way"], true);
    graded.output.says("may or may not be the cause: src/a.c:11").says("Mend first: g/side, for");

    // Its hint fills a brief report, so the other failure gets only a line.
    let hint = format!("exit = 0\npoints = 5\nhint = \"{}\"", "A long hint.\\n".repeat(60));
    let lab = project("a.c", UNSET, "cc", &(case("null", &hint) + &side));
    let output = lab.grader("run sub --suite suite");
    output.says("g/side (1) The output is empty");
    output.says("Also worth mending src/a.c:11: a value that was never set (in g/side)");
}

#[test]
#[ignore = "needs the sanitizers"]
#[cfg(not(portable))]
fn a_hang_that_the_sanitizers_make_go_away_is_still_traced_to_its_loop() {
    let source = "#include <stdlib.h>\nstatic int any(void) { return random() % 6; }\n\
        int main(void) {\n  int *heaps = calloc(6, sizeof *heaps);\n  if (heaps[6] != 0)\n\
        while (heaps[any()] == 0)\n      continue;\n  return 0;\n}\n";
    let lab = project("a.c", source, "cc", &case("c", "limits.time = '0.5s'\nexit = 0"));
    let graded = lab.grade("sub");
    check(&graded, "c", "src/a.c:6", "Before that, src/a.c:5 reads past the end");
}

#[test]
#[ignore = "needs the sanitizers"]
#[cfg(not(portable))]
fn a_plain_crash_is_explained_without_running_the_cases_that_pass() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(int count, char **words) {\n\
        if (words[1][0] == 'c') return *(volatile int *)0;\n\
        FILE *log = fopen(getenv(\"LOG\"), \"a\");\n  return fputs(\"ran\\n\", log) < 0;\n}\n";
    let cases = ["crash", "fine", "good"].map(|name| case(name, "exit = 0")).concat();
    let lab = project("a.c", source, "cc", "");
    let folder = lab.write("log/runs", "").absolute("log");
    let settings = format!("{}[isolation]\nwrite = ['{folder}']", crate::explaining::MAKE);
    lab.suite(&settings, &format!("[defaults]\nenv.LOG = '{folder}/runs'\n{cases}"));
    check(&lab.grade("sub"), "crash", "src/a.c:4", "a null pointer");
    assert_eq!(lab.read("log/runs"), "ran\nran\n");
}
