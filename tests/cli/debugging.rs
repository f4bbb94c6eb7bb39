//! The commands that repeat a failure.

use crate::explaining::{MAKE, MISTAKES, case, project};
use crate::lab::{Lab, Output};

/// Runs the command that follows a label in a report.
fn paste(lab: &Lab, report: &Output, label: &str, folder: &str) -> Output {
    let line = report
        .stdout
        .lines()
        .find_map(|line| line.trim().strip_prefix(label))
        .unwrap_or_else(|| panic!("{}", report.text()));
    lab.shell(&format!("grader() {{ \"$GRADER\" \"$@\"; }}; cd {folder}; {line}"))
}

#[test]
fn the_commands_of_a_report_work_when_pasted() {
    let source = "#include <stdio.h>\nint main(void) { char line[9]; printf(\"got %s\", fgets(line, 9, stdin)); }\n";
    let lab = project("a.c", source, "cc", &case("c", "stdin = \"this\\n\"\nstdout = \"no\""));
    lab.copy("sub", "class/ada")
        .copy("sub", "nested/my project")
        .shell("tar cf work.tar sub")
        .exits(0);
    for target in ["sub", "nested", "work.tar"] {
        let report = lab.grade(target).output;
        paste(&lab, &report, "By hand:", ".").says("got this");
        paste(&lab, &report, "Repeat:", ".").exits(1).says("got this");
    }
    lab.grader("batch class --suite suite --out out").exits(0);
    // A student's commands name their own copy of the suite, and not staff's path to it.
    lab.copy("suite", "class/ada/suite");
    let stored = lab.json("out/students/ada/result.json");
    for command in [&stored["command"], &stored["cases"][0]["evidence"]["replay"]] {
        lab.shell(&format!(
            "grader() {{ \"$GRADER\" \"$@\"; }}; cd class/ada; {}",
            command.as_str().unwrap()
        ))
        .says("got this");
    }
    lab.write("sub/Makefile", "prog:\n\tfalse\n").suite(
        &format!("{MAKE}[[build.fallback]]\nlanguage = [\"c\"]\nreason = \"r\""),
        &lab.read("suite/g.toml"),
    );
    paste(&lab, &lab.grade("sub").output, "By hand:", ".")
        .exits(1)
        .says("got this [exited with 0] g/c fails, as wrong-output.");
}

#[test]
#[ignore = "needs gdb"]
#[cfg(not(portable))]
fn gdb_gets_the_failing_run_with_its_files_input_and_chance_each_time() {
    use std::io::Write;
    use std::process::Stdio;

    let source = "#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n#include <unistd.h>\nint main(void) {\n\
        char first[9] = {0}, second[9] = {0};\n  srand(time(0) + getpid());\n  read(0, first, 8);\n  read(0, second, 8);\n\
        printf(\"<%c %c %c %d>\\n\", first[0], second[0], fgetc(fopen(\"data\", \"r\")), rand());\n  fflush(stdout);\n\
        return *(volatile int *)0;\n}\n";
    let session = "clock = \"fixed\"\nfiles.data = \"d\"\nsession = [{ expect = \"\", send = \"a\" }, { expect = \"\", send = \"b\" }]";
    let lab = project("a.c", source, "cc -O2", &case("c", session));
    if !lab.has_guard("private machine") {
        return;
    }
    lab.suite(MAKE, &case("c", session));
    let plain = lab.grader("debug sub --suite suite --case c --no-gdb");
    let printed = plain.exits(1).stdout.lines().find(|line| line.starts_with("<a b d ")).unwrap();

    let mut command = lab.grader_command("debug sub --suite suite --case c");
    let mut gdb = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    gdb.stdin.take().unwrap().write_all(b"print second\nrun\nquit\n").unwrap();
    let said = String::from_utf8(gdb.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(said.matches(printed).count(), 2, "{printed} in {said}");
    assert!(
        said.contains("src/a.c:12")
            && said.contains("return *(volatile int *)0;")
            && said.contains("$1 = \"b\\n"),
        "{said}"
    );
    assert_eq!(lab.scratch_folders(), 0);
}

#[test]
fn debug_wants_one_case_that_runs_the_program() {
    let lab = project(
        "a.c",
        MISTAKES,
        "cc",
        &(["null", "fine"].map(|name| case(name, "exit = 0")).concat()
            + "[[case]]\nname = \"re\"\ncheck.make = \"re\""),
    );
    lab.grader("debug sub --suite suite").exits(2).says("--case ID");
    lab.grader("debug sub --suite suite --case g").exits(2).says("matches 3 cases");
    lab.grader("debug sub --suite suite --case re").exits(2).says("does not run the program");
    lab.grader("debug sub --suite suite --case fine --no-gdb").exits(0).says("g/fine passes.");
}

#[test]
fn a_file_s_name_stays_text_in_the_command_that_repeats_its_failure() {
    let lab = Lab::new();
    lab.suite("[build]\nlanguage = 'auto'", &case("a", "stdout = 'hi'"));
    lab.write("sub/main\x1b[D.sh", "echo no\n");
    lab.grade("sub").output.exits(1).says("main\\x1b[D.sh").never_says("\x1b");
}
