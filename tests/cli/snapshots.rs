//! Whole reports, as their readers see them. `INSTA_UPDATE=always cargo test snapshots` rewrites them.

use crate::lab::{Lab, REPOSITORY};

/// Less the two paragraphs that depend on the machine.
fn report(lab: &Lab, line: &str) -> String {
    let guessed = regex::Regex::new(r"The grader could not see[^.]*\.\n").unwrap();
    let printed = guessed.replace(&lab.grader(line).stdout, "").into_owned();
    let Some((before, rest)) = printed.split_once("Confinement:") else { return printed };
    let next = ["\nThe project was", "\nThe cases give", "\n\n"]
        .iter()
        .filter_map(|start| rest.find(start))
        .min()
        .unwrap();
    format!("{before}{}", &rest[next + 1..])
}

#[test]
fn the_example_students_reports() {
    let lab = Lab::new();
    lab.copy(format!("{REPOSITORY}/examples/class"), "class");
    for student in ["ada", "bruno", "chen", "dara", "eli"] {
        let printed = report(&lab, &format!("run class/{student} --suite matchstick"));
        assert!(printed.lines().count() <= 120, "{printed}");
        // The compiler's own words differ between its versions.
        if !printed.contains("build-failed") {
            insta::assert_snapshot!(student, printed);
        }
    }
}

const SLIPS: &str = r#"
[[case]]
name = "look-alike"
args = ["Tot\u0430l: 3\\n"]
stdout = "Total: 3\n"
points = 4
[[case]]
name = "escape-written-out"
args = ["a\\\\tb\\n"]
stdout = "a\tb\n"
points = 3
[[case]]
name = "free-tail"
args = ["Bad things.\\n[line 1] in script\\n"]
stdout.starts_with = "Bad thing.\n[line 1]"
points = 2
[[case]]
name = "anywhere"
args = ["Player took 3 from line 2\\nBye\\n"]
stdout.contains = "AI took 1 from line 1"
[[case]]
name = "unwanted"
args = ["error"]
stdout.not.contains = "error"
[[case]]
name = "refusal"
args = ["7"]
stdout = { equals = "", shown = "should refuse these arguments and exit with 84" }
exit = 84
[[case]]
name = "worth-nothing"
args = ["one"]
stdout = "two"
points = 0
[[case]]
name = "secret"
args = ["secret"]
stdout = ""
hidden = true
points = 9
[[case]]
name = "behind"
args = [""]
stdout = ""
needs = ["g/unwanted"]
points = 0.5
"#;

#[test]
fn a_report_shows_the_costliest_causes_and_on_request_all() {
    let lab = Lab::new();
    lab.script("bin/say", "printf \"$1\"").suite("", SLIPS);
    insta::assert_snapshot!("brief", report(&lab, "run bin/say --suite suite"));
    insta::assert_snapshot!("all", report(&lab, "run bin/say --suite suite --all"));
}

#[test]
#[ignore = "needs the sanitizers"]
#[cfg(not(portable))]
fn an_explained_crash_and_hang() {
    let cases = "[[case]]\nname = \"overrun\"\nargs = [\"overrun\"]\nexit = 0\n\
                 [[case]]\nname = \"flood\"\nargs = [\"flood\"]\nstdout = \"\"\nlimits.output = \"64KiB\"\n";
    let lab = Lab::new();
    lab.write("sub/prog.c", include_str!("../fixtures/mistakes.c.txt"))
        .write("sub/Makefile", "prog: prog.c\n");
    lab.suite("binary = \"prog\"\n[build]\ncommand = \"make\"", cases);
    let printed = report(&lab, "run sub --suite suite");
    // How far past its limit a flood gets depends on the machine.
    let lines: Vec<&str> = printed.lines().filter(|line| !line.ends_with(" more lines")).collect();
    insta::assert_snapshot!("explained", lines.join("\n"));
}

#[test]
fn a_headline_names_the_error_and_not_what_stands_before_it() {
    let lab = Lab::new();
    lab.suite(
        "binary = \"p\"\n[build]\ncommand = \"cc -Wall -o p error.c\"",
        "[[case]]\nname = \"c\"\nexit = 0",
    );
    lab.write(
        "sub/error.c",
        "int missing(void);\nint main(void) { int unused; return missing(); }\n",
    );
    let graded = lab.grade("sub");
    graded.is("build-failed");
    let message = graded.cases()[0]["message"].as_str().unwrap();
    assert!(
        message.contains("failed: error.c: undefined reference to") && message.contains("missing"),
        "{message}"
    );
}

#[test]
fn a_timeout_says_so_if_the_program_was_printing_without_end() {
    let lab = Lab::new();
    lab.suite(
        "limits = { time = \"0.5s\", output = \"200MiB\" }",
        "[[case]]\nname = \"c\"\nstdout = \"1\\n\"",
    );
    lab.script("bin/p", "while :; do echo again; done")
        .grade("bin/p")
        .is("timeout")
        .says("printing without end");
    lab.script("bin/p", "echo 1; while :; do :; done")
        .grade("bin/p")
        .is("timeout")
        .never_says("printing without end");
}

#[test]
fn a_script_with_windows_line_ends_is_told_of_them() {
    let lab = Lab::new();
    lab.suite("", "[[case]]\nname = \"c\"\nstdout = \"1\\n\"").script("bin/p", "echo 1\r");
    lab.grade("bin/p").is("wrong-output").says("Windows line ends");
}
