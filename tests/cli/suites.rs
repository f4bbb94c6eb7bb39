//! Finding, reading and refusing suites.

use crate::lab::{CARD_GAME, HEADER, Lab, MATCHSTICK, Output};

const PASSING: &str = "[[case]]\nname = \"c\"\nexit = 0\n";

#[test]
fn a_built_in_is_found_by_the_program_s_name_or_its_behaviour() {
    let lab = Lab::new();
    lab.copy(CARD_GAME, "card_game")
        .copy(CARD_GAME, "a.out")
        .copy(MATCHSTICK, "student_binary")
        .script("other", "");
    lab.grader("run card_game --case examples")
        .exits(0)
        .says("card_game (the program is named card_game)");
    lab.grader("run ./a.out --case examples")
        .exits(0)
        .says("card_game (the program answers its probe cases)");
    lab.grader("run ./student_binary --case display")
        .exits(0)
        .says("matchstick (the program answers");
    lab.grader("run ./other").exits(2).says("card_game, matchstick");
}

#[test]
fn the_current_folder_s_suite_is_used_unless_the_student_could_have_written_it() {
    let lab = Lab::new();
    // One level down, so that `..` is the lab and not everyone's temporary files.
    lab.write("course/suite.toml", HEADER).write("course/g.toml", PASSING);
    lab.script("course/work/s", "").script("course/s", "");
    let run = |arguments: &str| {
        Output::of(lab.grader_command(&format!("run {arguments}")).current_dir(lab.path("course")))
    };
    run("work/s").exits(0).says("suite.toml is in the current folder");
    for target in ["s", ".", ".."] {
        run(&format!("{target} --case g")).exits(2).says("`--suite .`");
    }
    run("s --suite .").exits(0);
}

#[test]
fn every_error_is_reported_at_once_with_its_line() {
    let lab = Lab::new();
    let cases = "[[case]]\nname = \"a\"\nstdot = \"x\"\n\n[[case]]\nname = \"a\"\nexit = 300\npoints = 0.125\nstdout.regex = \"(\"\n\n[[case]]\nname = \"b\"\n";
    lab.suite("[limits]\ntime = 2", cases).write("suite/h.toml", "[[case]\n");
    let output = lab.grader("list --suite suite");
    output.exits(2).says("has 8 errors").says(
        "suite/g.toml:3:1: unknown key `stdot` 3 | stdot = \"x\" | ^^^^^ = did you mean `stdout`?",
    );
    for phrase in [
        "suite.toml:4:8",
        "with its unit",
        "line 2 has a case named \"a\" too",
        "from 0 to 255",
        "two decimals",
        "invalid pattern",
        "grader bless",
        "h.toml:1",
    ] {
        output.says(phrase);
    }
}

#[test]
fn a_setting_written_below_a_table_is_sent_to_the_top() {
    let lab = Lab::new();
    let list = |settings| {
        lab.suite(settings, "[[case]]\nname = \"a\"\nexit = 0").grader("list --suite suite")
    };
    list("[limits]\nbinary = \"p\"").exits(2).says("part of `limits`; move it above the first");
    list("limits = { binary = \"p\" }").exits(2).says("use one of").never_says("move it");
}

#[test]
fn cases_that_cannot_work_are_refused_with_a_next_step() {
    let lab = Lab::new();
    let nested = format!("stdout = {}\"x\"{}", "{ one_of = [".repeat(20), "] }".repeat(20));
    let long_line = format!("session = [{{ expect = \"\", send = \"{}\" }}]", "x".repeat(5000));
    for (keys, phrase) in [
        ("exit = 0\nfiles.\"../x\" = \"\"", "without `..`"),
        ("exit = 0\nfiles = { a = \"\", \"a/b\" = \"\" }", "both a file and a folder"),
        ("stdout.file = \"absent\"", "there is no file suite/absent"),
        ("stdout = { equals = \"a\", contains = \"b\" }", "keep one"),
        (
            "stdout = { equals = \"a\", ignore = [\"trailing-spaces\"] }",
            "did you mean `trailing-space`?",
        ),
        ("session = [{ send = \"a\" }]", "has no `expect`"),
        ("session = [{ expect = \"a\" }, { expect = \"b\" }]", "only the last step"),
        ("session = [{ expect = \"a\" }]\nstdin = \"\"", "cannot go with `session`"),
        ("exit = \"waiting\"", "only a session"),
        ("exit = 0\nargs = [\"\\u0000\"]", "without a NUL"),
        (
            "exit = 0\nstdin.parts = [{ from = 0, to = 9000000000000000000 }]",
            "the limit is 256 MiB",
        ),
        (
            "args = [\"4\", \"5\"]\nreferee = { builtin = \"matchstick\", paly = \"win\" }",
            "unknown key `paly`",
        ),
        (&nested, "more than 16 deep"),
        (&long_line, "terminal = false"),
    ] {
        lab.suite("", &format!("[[case]]\nname = \"c\"\n{keys}"))
            .grader("list --suite suite")
            .exits(2)
            .says(phrase)
            .says("suite/g.toml:");
    }
    lab.suite("", &format!("a = {}", "[".repeat(100_000))).grader("list --suite suite").exits(2);
    lab.suite("", &"#".repeat(17 << 20))
        .grader("list --suite suite")
        .exits(2)
        .says("the limit is 16 MiB");
    lab.suite("", &"[[case]]\n".repeat(100_001))
        .grader("list --suite suite")
        .exits(2)
        .says("more than 100000 cases");
    lab.write("suite/suite.toml", "format = 2\nnew = 1")
        .grader("list --suite suite")
        .exits(2)
        .says("1 error")
        .says("newer grader");
}

#[test]
fn crlf_and_a_byte_order_mark_read_like_a_clean_file() {
    let lab = Lab::new();
    let cases = "\u{feff}[[case]]\r\nname = \"c\"\r\nstdout = \"\"\"\r\na\r\nb\r\n\"\"\"\r\n[[case]]\r\nname = \"d\"\r\nstdout.file = \"side\"\r\n";
    lab.script("s", "echo a; echo b").suite("", cases).write("suite/side", "a\r\nb\r\n");
    lab.write("suite/suite.toml", format!("\u{feff}{}", HEADER.replace('\n', "\r\n")))
        .grade("s")
        .is("pass");
    // Nothing shows whether the side file's were meant.
    lab.script("dos", r"printf 'a\r\nb\r\n'").grade("dos").are(&["wrong-output", "pass"]);
    // The students' copy must read its side files in the same way.
    lab.grader("export student --suite suite --out handout").exits(0);
    lab.grader("run s --suite handout").exits(0);
    lab.write("suite/side", "a\nb\n").grade("dos").is("wrong-output");
    lab.write("suite/side", "a\r\nb\r\n");
    // Beside plain settings, such line ends are meant.
    lab.write("suite/suite.toml", HEADER).grade("s").are(&["pass", "wrong-output"]);
    let utf16: Vec<u8> = cases.encode_utf16().flat_map(u16::to_le_bytes).collect();
    lab.write("suite/g.toml", &utf16).grade("s").are(&["pass", "wrong-output"]);
    lab.write("suite/g.toml", &utf16[..5]).grader("list --suite suite").exits(2).says("UTF-16");
}

#[test]
fn groups_come_in_path_order_and_other_toml_files_are_left_alone() {
    let lab = Lab::new();
    lab.suite("exclude = [\"drafts\"]", PASSING)
        .write("suite/a/b.toml", PASSING)
        .write("suite/g-2.toml", PASSING);
    lab.write("suite/solution/Cargo.toml", "[package]")
        .write("suite/drafts/x.toml", "broken")
        .script("s", "");
    let ids = |options: &str| {
        lab.grade(&format!("s {options}"))
            .cases()
            .iter()
            .map(|case| case["id"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(ids(""), ["a/b/c", "g/c", "g-2/c"]);
    assert_eq!(ids("--case 'g-*' --case a/b"), ["a/b/c", "g-2/c"]);
    lab.grader("run s --suite suite --case g/cc").exits(2).says("did you mean g/c?");
    lab.grader("list --suite suite").exits(0).says("test: 3 cases, 3 points").says("g-2/c 1");
    lab.grader("list").exits(0).says("card_game:").says("games: 39 cases");
}

#[test]
fn generated_input_is_the_same_for_ever() {
    let parts = r#"stdin.parts = ["a", { repeat = "b", times = 2 }, { from = 2, to = 1 }, { random = [-9, 9], times = 3, seed = 0 }]"#;
    Lab::new()
        .puppet(&format!("args = [\"cat\"]\n{parts}\nstdout = \"abb2\\n1\\n7\\n-1\\n-9\\n\""))
        .is("pass");
}

#[test]
fn a_target_that_cannot_run_is_a_usage_error() {
    let lab = Lab::new();
    lab.suite("", PASSING).write("main.c", "int main;").install("puppet", "p").set_mode("p", 0o644);
    for (target, phrase) in
        [("absent", "does not exist"), ("main.c", "neither an executable"), ("p", "chmod +x p")]
    {
        lab.grader(&format!("run {target} --suite suite")).exits(2).says(phrase);
    }
    lab.write("windows.sh", "#!/bin/sh\r\n").grade("windows.sh").is("pass");
}

#[test]
fn a_closed_stdout_is_no_panic() {
    let lab = Lab::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Output::of(lab.grader_command("list").stdout(writer)).exits(0).never_says("panicked");
}
