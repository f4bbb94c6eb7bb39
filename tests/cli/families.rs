//! `each`, and the matchers that suites of many files lean on.

use crate::lab::Lab;

#[test]
fn each_makes_a_case_of_every_file_and_bless_writes_what_they_expect() {
    let lab = Lab::new();
    lab.script("suite/right/p", "cat \"$1\"").script("work/p", "grep -v b \"$1\"; true");
    for name in ["a.in", "deep/it's $b.in", "{stem}.in", "empty.in", "slow/c.in"] {
        lab.write(
            &format!("suite/t/{name}"),
            if name == "empty.in" { String::new() } else { format!("{name}\n") },
        );
    }
    let case = "[[case]]\neach = ['t/**/*.in', '!t/slow']\nrun = './p {file}; test -f \"{file}\"'\nstdout.file = '{base}.out'\n";
    lab.suite("reference = 'right'", case)
        .grader("list --suite suite")
        .exits(2)
        .says("there is no file suite/t/a.out");
    lab.grader("bless --suite suite").exits(0);
    assert_eq!(
        (lab.read("suite/g.toml"), lab.read("suite/t/a.out"), lab.read("suite/t/empty.out")),
        (case.into(), "a.in\n".into(), String::new())
    );
    lab.grade("work").are(&["pass", "wrong-output", "pass", "pass"]).says("g/deep-it's $b");
    lab.grader("check --suite suite").exits(0).never_says("used by no case");

    lab.script("suite/right/p", "rm \"$1\"")
        .grader("bless --suite suite")
        .exits(1)
        .says("said for every file");
    assert_eq!(lab.read("suite/t/a.out"), "a.in\n");
}

#[test]
fn files_that_would_share_a_name_or_match_nothing_are_refused() {
    let lab = Lab::new();
    lab.write("suite/t/a/b.in", "").write("suite/t/a-b.in", "");
    for (glob, said) in
        [("t/**/*.in", "both make a case named \"a-b\""), ("u/*.in", "no file matches")]
    {
        let case = format!("[[case]]\neach = '{glob}'\nstdin.file = '{{file}}'\nexit = 0");
        lab.suite("", &case).grader("list --suite suite").exits(2).says("g.toml:2").says(said);
    }
}

#[test]
fn each_matcher_passes_what_it_should_and_says_what_it_wanted() {
    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let lab = Lab::new();
    for (check, right, wrong, said) in [
        ("stdout.not.contains = 'err'", "echo ok", "echo error", "should not contain \"err\""),
        (
            "stdout.all_of = [{ contains = 'a' }, { search = 'b$' }]",
            "printf ab",
            "printf ba",
            "contain the pattern /b$/",
        ),
        (&format!("stdout.sha256 = '{ABC}'"), "printf abc", "printf abd", "SHA-256"),
        ("output_files.core.absent = true", "true", "ln -s nowhere core", "core should not exist"),
        ("output_files.d.not.absent = true", "mkdir d", "true", "did not make"),
        ("output_files.log.not.contains = 'x'", "touch log", "true", "did not make"),
        (
            "stdout = { equals = \"a\\n\", drop_lines = '^#' }",
            "echo '# 1'; echo a",
            "echo '# 1'; echo b",
            "are left out",
        ),
        (
            "stdout = { equals = '2000 0.5', relative_tolerance = 0.01 }",
            "printf '2019 0.504'",
            "printf '2000 0.52'",
            "0.01 times",
        ),
        (
            "stdout = { equals = \"a 1\\nb 2\\n\", ignore = ['line-order', 'space-amount'] }",
            "echo 'b  2'; echo a 1",
            "echo b 1; echo a 2",
            "shown sorted",
        ),
        (
            "stdout = { contains = 'is 5.', ignore = ['punctuation'] }",
            "echo 'It is: 5!'",
            "echo 'It is 59.'",
            "is 5",
        ),
    ] {
        lab.suite("", &format!("[[case]]\nname = 'c'\n{check}"));
        lab.script("bin/s", right).grade("bin/s").is("pass");
        lab.script("bin/s", wrong).grade("bin/s").is("wrong-output").says(said);
    }
    lab.suite("", "[[case]]\nname = 'c'\nstdout.sha256 = ''").script("bin/s", "printf abc");
    lab.grader("bless --suite suite --reference bin/s").exits(0);
    assert!(lab.read("suite/g.toml").ends_with(&format!("stdout.sha256 = \"{ABC}\"\n")));
}
