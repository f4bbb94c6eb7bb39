//! Ways in which a grader can misjudge a program's output or its end.

use crate::lab::Lab;

fn printing(steps: &str, expectation: &str) -> crate::lab::Graded {
    Lab::new().puppet(&format!("args = [{steps}]\n{expectation}"))
}

#[test]
fn a_longer_number_is_not_the_expected_one() {
    printing(r#""say:13\n""#, r#"stdout = "3\n""#)
        .is("wrong-output")
        .exits(1)
        .says(r#"is "13", but should be "3""#);
}

#[test]
fn an_answer_on_the_wrong_stream_is_said_to_be_there() {
    printing(r#""err:3\n""#, r#"stdout = "3\n""#).is("wrong-output").says("went to stderr");
    printing(r#""err:You may take at most ", "say:5""#, r#"stdout = "You may take at most 5""#)
        .is("wrong-output")
        .says("Part of the expected text went to stderr");
    printing(r#""say:oops\n""#, r#"stderr = "oops\n""#).is("wrong-output").says("went to stdout");
    printing(r#""err:usage""#, r#"output.contains = "usage""#).is("pass");
}

#[test]
fn invisible_differences_are_named_and_shown_without_colour() {
    for (steps, words, shown) in [
        (r#""say:3 \n""#, "a trailing space", "+ 3·"),
        (r#""say:3\r\n""#, "a carriage return", "+ 3\\r"),
        (r#""say:3", "byte:0", "say:\n""#, "a NUL byte", "+ 3\\0"),
        (r#""say:3""#, "lacks its last newline", "- 3↵"),
        (r#""say:3\n\n""#, "an extra newline", "+ ↵"),
    ] {
        printing(steps, r#"stdout = "3\n""#)
            .is("wrong-output")
            .says(words)
            .says(shown)
            .says("^")
            .never_says("\x1b");
    }
}

#[test]
fn expected_text_has_no_wildcards() {
    printing(r#""say:[a].*""#, r#"stdout = "[a].*""#).is("pass");
    printing(r#""say:abc""#, r#"stdout = "[a].*""#).is("wrong-output");
    printing(r#""say:a[..]c""#, r#"stdout.contains = "[..]""#).is("pass");
}

#[test]
fn bytes_that_are_not_utf8_give_an_ordinary_diff() {
    printing(r#""byte:255", "say:é", "byte:195""#, r#"stdout = "é""#)
        .is("wrong-output")
        .says(r"\xFFé\xC3");
}

#[test]
fn every_matcher_accepts_and_refuses() {
    for (matcher, wrong) in [
        (r#"equals = "ab 1.5\n""#, "ab 1.5"),
        (r#"starts_with = "ab""#, " ab"),
        (r#"ends_with = "5\n""#, "5\\n\\n"),
        (r#"contains = "b 1""#, "b  1"),
        (r"regex = 'x|ab \S+\n'", "xab 1\\n"),
        (r"search = '\d\.\d'", "15"),
        (r#"one_of = ["no", { starts_with = "AB" }], ignore = ["case"]"#, "b"),
        (r#"equals = "ab 1.49\n", tolerance = 0.01"#, "ab nan\\n"),
    ] {
        printing(r#""say:ab 1.5\n""#, &format!("stdout = {{ {matcher} }}")).is("pass");
        printing(&format!("\"say:{wrong}\""), &format!("stdout = {{ {matcher} }}"))
            .is("wrong-output");
    }
    printing(r#""say:x""#, r#"stdout = { regex = '\d+', shown = "a number" }"#)
        .is("wrong-output")
        .says("should be a number")
        .never_says(r"\d");
}

#[test]
fn a_crash_is_a_crash_whatever_exit_is_expected() {
    for exit in ["1", "139", "\"nonzero\"", "\"any\""] {
        printing(r#""crash""#, &format!("exit = {exit}")).is("crash").says("segmentation fault");
    }
    printing(r#""buffer:3\n", "crash""#, r#"stdout = "3\n""#).is("crash").says("not yet flushed");
}

#[test]
fn exit_codes_are_judged_after_the_output() {
    printing(r#""exit:3""#, "exit = [2, 3]").is("pass").exits(0);
    printing(r#""exit:3""#, r#"stdout = """#)
        .is("wrong-exit")
        .says("exited with 3, but should exit with 0");
    printing(r#""exit:0""#, r#"exit = "nonzero""#).is("wrong-exit");
    printing(r#""exit:3""#, r#"stdout = "x""#).is("wrong-output");
}

#[test]
fn large_input_neither_deadlocks_nor_breaks_a_pipe() {
    let input = r#"stdin.parts = [{ repeat = "0123456789\n", times = 300000 }]"#;
    printing(r#""flood:1", "cat""#, &format!("{input}\nstdout.ends_with = \"9\\n\"")).is("pass");
    printing(r#""say:done""#, &format!("{input}\nstdout = \"done\"")).is("pass");
}

#[test]
fn a_child_that_holds_stdout_delays_nothing_and_is_gone() {
    let lab = Lab::new();
    lab.puppet("args = [\"sleepers:2\", \"say:done\"]\nstdout = \"done\"").is("pass");
    assert_eq!(lab.processes(), [] as [u32; 0]);
}

#[test]
fn files_go_in_writable_and_come_out_checked() {
    let lab = Lab::new();
    lab.script("suite/tool.sh", "echo ran")
        .script("bin/s", "echo more >> in/a.txt; ./tool > out.txt; ls");
    let case = |name: &str, rest: &str| format!("[[case]]\nname = \"{name}\"\n{rest}\n");
    let cases = [
        "[defaults]\nfiles = { \"in/a.txt\" = \"one\\n\", tool = { file = \"tool.sh\" } }\n".into(),
        case(
            "merged",
            "files.extra = \"\"\nstdout = \"extra\\nin\\nout.txt\\ntool\\n\"\noutput_files.\"out.txt\" = \"ran\\n\"",
        ),
        case(
            "fresh",
            "stdout = \"in\\nout.txt\\ntool\\n\"\noutput_files.\"in/a.txt\" = \"one\\nmore\\n\"",
        ),
        case("absent", "output_files.\"Out.txt\".any = true"),
    ];
    lab.suite("", &cases.concat())
        .grade("bin/s -j 1")
        .are(&["pass", "pass", "wrong-output"])
        .says("its folder holds in, out.txt, tool");
}

#[test]
fn an_output_file_that_links_to_the_answer_does_not_count() {
    let lab = Lab::new();
    lab.write("suite/answer", "42");
    let case = format!(
        "args = [\"symlink:{}\"]\noutput_files.\"out.txt\".file = \"answer\"",
        lab.absolute("suite/answer")
    );
    lab.puppet(&case).is("wrong-output").says("not an ordinary file").never_says("42\"");
}

#[test]
fn a_failure_shows_its_input_and_commands_that_repeat_it() {
    let lab = Lab::new();
    let failed =
        lab.puppet("args = [\"cat\"]\nstdin = \"-5% it's\\n\"\nstdout = \"x\"\nhint = \"Think.\"");
    let report = failed.is("wrong-output").says("stdin │ -5% it's").says("Hint: Think.");
    let command = |label: &str| {
        report
            .stdout
            .lines()
            .find_map(|line| line.trim().strip_prefix(label))
            .unwrap()
            .trim()
            .to_owned()
    };
    assert_eq!(lab.shell(&command("By hand:")).stdout, "-5% it's\n");
    lab.grader(command("Repeat:").strip_prefix("grader").unwrap()).exits(1).says("g/c");

    lab.puppet("stdin.parts = [{ from = 1, to = 5000 }]\nstdout = \"x\"")
        .is("wrong-output")
        .says("By hand: grader debug bin/puppet --suite suite --case g/c --no-gdb");
    lab.grade("bin/puppet --keep inputs").output.says("input of 1 failed case is kept in inputs");
    assert!(lab.read("inputs/g/c/stdin").ends_with("4999\n5000\n"));
    lab.suite("", "[[case]]\nname = 'c'\nstdout = 'never'");
    lab.grade("bin/puppet --keep none").output.says("Nothing was kept");
}

#[test]
fn results_come_in_order_and_one_cause_is_shown_once() {
    let lab = Lab::new();
    let case = |index: usize| {
        format!(
            "[[case]]\nname = \"{index}\"\nargs = [\"sleep:{}\", \"say:{index}\"]\nstdout = \"{index}\\n\"\n",
            40 - index * 5
        )
    };
    let graded = lab
        .install("puppet", "p")
        .suite("", &(0..8).map(case).collect::<String>())
        .grade("./p -j 8");
    assert!(
        graded.cases().iter().enumerate().all(|(index, case)| case["id"] == format!("g/{index}"))
    );
    assert_eq!(
        graded
            .is("wrong-output")
            .says("Same failure in 7 more cases")
            .stdout
            .matches("lacks its last newline")
            .count(),
        1
    );
}

#[test]
fn points_add_up_exactly_and_a_case_worth_nothing_fails_nobody() {
    let lab = Lab::new();
    let case = |(name, points, exit)| {
        format!("[[case]]\nname = \"{name}\"\npoints = {points}\nexit = {exit}\n")
    };
    let graded = lab
        .script("s", "")
        .suite("", &[("a", "0.1", 0), ("b", "0.2", 0), ("c", "0", 1)].map(case).concat())
        .grade("s");
    graded.are(&["pass", "pass", "wrong-exit"]).exits(0).says("0.3/0.3 (100%)");
    assert_eq!(
        (&graded.report["format"], &graded.report["suite"], &graded.report["score"]),
        (&1.into(), &"test".into(), &0.3.into())
    );
}

#[test]
fn an_uncaught_error_is_named_as_the_cause_without_the_scratch_path() {
    let lab = Lab::new();
    lab.script("s", "echo \"$PWD/main: oops\" >&2; exit 1");
    lab.suite("", "[[case]]\nname = \"a\"\nstdout = \"1\"\n[[case]]\nname = \"b\"\nsession = [{ expect = \"2\" }]");
    lab.grade("s")
        .is("wrong-output")
        .says("its last line on stderr is \"./main: oops\"")
        .says("Same failure in 1 more")
        .never_says("scratch");
}

#[test]
fn a_kill_that_does_not_come_again_was_not_the_program_s_doing() {
    let lab = Lab::new();
    lab.write("marks/none", "")
        .suite("isolation.write = [\"../marks\"]", "[[case]]\nname = \"c\"\nexit = 0");
    lab.script("s", &format!("! mkdir {} || kill -9 $$", lab.absolute("marks/once")))
        .grade("s")
        .is("pass");
    lab.script("s", "kill -9 $$").grade("s").is("crash").says("SIGKILL");
}
