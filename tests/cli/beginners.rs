//! Work that is right, but was handed in as beginners do; and reports that say what happened.

use crate::lab::Lab;

const PYTHON: &str = "binary = \"lab.py\"\ninterpreter = [\"python3\"]";
const SHELL: &str = "binary = \"lab.sh\"\ninterpreter = [\"sh\"]";
const SAYS_ONE: &str = "[[case]]\nname = \"a\"\nstdout = \"1\\n\"\n";
const C_PROGRAM: &str = "#include <stdio.h>\nint main(void) { puts(\"1\"); return 0; }\n";

#[test]
#[ignore = "needs python3"]
fn a_source_under_another_name_is_the_one_asked_for_also_in_an_import() {
    let cases = "[[case]]\nname = \"a\"\nrun = \"python3 -c 'import lab; print(lab.one())'\"\nstdout = \"1\\n\"\n\
                 [[case]]\nname = \"b\"\ncall = \"one()\"\nreturns = \"1\"\n";
    for (own, other) in [
        ("lab (1).py", "data.csv"),
        ("Lab.py", "helper.py"),
        ("lab_final.py", "try.py"),
        ("week 4.py.txt", "notes.md"),
        ("inner/main.py", "readme.txt"),
    ] {
        let lab = Lab::new();
        lab.suite(PYTHON, cases)
            .write(&format!("work/{own}"), "def one(): return 1")
            .write(&format!("work/{other}"), "");
        lab.grade("work").is("pass").says(&format!("{own} was graded as lab.py"));
        lab.grade(&format!("'work/{own}'")).is("pass").says("was graded as lab.py");
    }
}

#[test]
fn of_several_versions_none_is_chosen_where_the_mark_depends_on_it() {
    for (files, verdict) in [
        ([("lab.sh", 1), ("lab_old.sh", 2)], "pass"),
        ([("lab.sh", 2), ("lab FINAL.sh", 1)], "grader-error"),
        ([("lab (1).sh", 1), ("lab (2).sh", 1)], "pass"),
        ([("lab (1).sh", 1), ("lab (2).sh", 2)], "grader-error"),
        ([("week4.sh", 1), ("try.sh", 2)], "grader-error"),
        ([("lab1.sh", 2), ("lab2.sh", 3)], "wrong-output"),
    ] {
        let lab = Lab::new();
        for (name, number) in files {
            lab.write(&format!("work/{name}"), format!("echo {number}"));
        }
        lab.suite(SHELL, SAYS_ONE).grade("work").is(verdict);
    }
}

#[test]
fn a_script_that_only_a_command_names_is_found_too_and_what_cannot_be_tried_holds() {
    let by_command = "[[case]]\nname = \"a\"\nrun = \"sh lab.sh\"\nstdout = \"1\\n\"\n";
    for (settings, cases, files, verdict) in [
        ("", by_command, ["lab (1).sh", "helper.sh"], "pass"),
        ("", by_command, ["lab (1).sh", "lab (2).sh"], "grader-error"),
        (SHELL, SAYS_ONE, ["Lab.ipynb", "helper.sh"], "grader-error"),
        (SHELL, SAYS_ONE, ["inner/main.sh", "try.sh"], "grader-error"),
    ] {
        let lab = Lab::new();
        for name in files {
            lab.write(&format!("work/{name}"), "echo 1");
        }
        lab.suite(settings, cases).grade("work").is(verdict);
    }
}

#[test]
fn a_lone_c_source_is_renamed_only_where_the_build_fails_without_that() {
    let lab = Lab::new();
    lab.write("work/Week4.c", C_PROGRAM);
    lab.suite("binary = \"lab\"\nbuild.command = \"cc -o lab lab.c\"", SAYS_ONE);
    lab.grade("work").is("pass").says("Week4.c was graded as lab.c");
    lab.suite(
        "binary = \"lab\"\nbuild.command = \"cat W* > made.c && cc -o lab made.c\"",
        SAYS_ONE,
    );
    lab.grade("work").is("pass").never_says("graded as");
    lab.suite("binary = \"lab\"\nbuild.command = \"cc -o lab lab.c\"", SAYS_ONE);
    lab.write("work/Week4 (1).c", C_PROGRAM)
        .grade("work")
        .is("grader-error")
        .says("has no lab.c, but has");
    lab.write("work/lab.c", "{\\rtf1 int main")
        .grade("work")
        .is("grader-error")
        .says("lab.c is a document");
    lab.write("work/lab.c", "int main").grade("work").is("build-failed");
}

#[test]
fn data_is_found_beside_the_script_and_an_old_copy_never_is() {
    let cases = "[[case]]\nname = \"given\"\nfiles.\"data/in.txt\" = \"new\"\nfiles.\"helper.sh\" = \"exit\"\n\
                 stdout = \"new\"\noutput_files.\"out.txt\" = \"x\"\n\
                 [[case]]\nname = \"missing\"\nstdout = \"none\"\n\
                 [[case]]\nname = \"in-project\"\nin_project = true\nfiles.\"data/in.txt\" = \"own\"\nstdout = \"own\"\n";
    for lab in Lab::for_each_host() {
        lab.write("work/lab.sh", "cd \"$(dirname \"$0\")\"; . ./helper.sh; cat data/own.txt data/in.txt || printf none; printf x > new; mv new out.txt");
        lab.write("work/data/own.txt", "");
        lab.write("work/helper.sh", ":")
            .write("work/data/in.txt", "old")
            .write("work/out.txt", "kept");
        lab.suite(SHELL, cases);
        for target in ["work", "work/lab.sh"] {
            lab.grade(target).is("pass");
        }
        assert_eq!([lab.read("work/data/in.txt"), lab.read("work/out.txt")], ["old", "kept"]);
    }
}

#[test]
#[ignore = "needs python3"]
fn a_notebook_or_a_document_holds_the_student() {
    let notebook = r#"{"cells": [], "nbformat": 4}"#;
    for (name, text, verdict) in [
        ("lab.ipynb", notebook, "grader-error"),
        ("lab.py", notebook, "grader-error"),
        ("lab.py", "{\\rtf1 print(1)}", "grader-error"),
        ("answers.pdf", "%PDF-1.4", "grader-error"),
        ("README.md", "1", "build-failed"),
        ("lab.py", "BMI = {'nbformat': 4}; print(1)", "pass"),
    ] {
        let lab = Lab::new();
        let graded = lab.suite(PYTHON, SAYS_ONE).write(&format!("work/{name}"), text).grade("work");
        graded.is(verdict);
        assert_eq!(graded.report["score"].is_null(), verdict == "grader-error");
    }
}

#[test]
#[ignore = "needs python3"]
fn a_missing_library_holds_the_student_until_it_is_there() {
    let lab = Lab::new();
    let settings = format!("{PYTHON}\nisolation.read = [\"../site\"]");
    let defaults = format!("[defaults]\nenv.PYTHONPATH = \"{}\"\n", lab.absolute("site"));
    let call = "[[case]]\nname = \"b\"\ncall = \"one()\"\nreturns = \"1\"\n";
    lab.suite(&settings, &format!("{defaults}{SAYS_ONE}{call}")).write("site/other.py", "");
    lab.write("class/ada/lab.py", "import plotlib\ndef one(): return 1\nprint(1)");
    lab.write("class/bo/lab.py", "import Helper\ndef one(): return 1\nprint(1)")
        .write("class/bo/helper.py", "");
    lab.grade("class/ada").is("grader-error").says("the library `plotlib`, which is neither");
    lab.grade("class/bo").are(&["wrong-output", "pass"]).says("The program stopped with an error");
    lab.grader("batch class --suite suite --out out").says("needs-review");
    lab.write("site/plotlib.py", "")
        .grader("batch class --suite suite --out out")
        .never_says("needs-review");
    assert_eq!(lab.json("out/students/ada/result.json")["score"], 2);

    // A program must not carry a hidden input out in a library's name.
    lab.suite(PYTHON, &format!("{SAYS_ONE}stdin = \"walrus\"\nhidden = true"));
    let graded = lab.write("spy/lab.py", "__import__(input())").grade("spy");
    graded.is("grader-error");
    assert!(!(graded.output.text() + &graded.report.to_string()).contains("walrus"));
}

#[test]
fn the_report_names_what_was_replaced_and_why_a_fallback_was_needed() {
    let lab = Lab::new();
    let settings = "binary = \"lab\"\n[build]\ncommand = \"make\"\nfiles.\"lab.h\" = \"int a;\\n\"\n\
                    files.\"same.h\" = \"int b;\\n\"\n[[build.fallback]]\ncommand = \"cc -o lab lab.c\"";
    let case = "[[case]]\nname = \"a\"\nfiles.\"in.txt\" = \"x\"\nrun = \"./lab --from in.txt\"\nstdout = \"2\"\n";
    lab.suite(settings, case).write("work/lab.c", C_PROGRAM).write("work/in.txt", "y");
    lab.write("work/lab.h", "int c;\n").write("work/same.h", "int b;\r\n");
    lab.write("work/Makefile", "lab:\n    cc -o lab lab.c\n");
    lab.grade("work")
        .is("wrong-output")
        .says("do not count: lab.h.")
        .says("missing separator")
        .says("This case uses its own in.txt, in place of yours.")
        .says("command │ ./lab --from in.txt");
}

#[test]
fn an_exit_code_that_comes_from_how_main_is_declared_is_one_mistake() {
    let lab = Lab::new();
    let cases = "[[case]]\nname = \"a\"\nargs = [\"x\"]\nexit = 0\n[[case]]\nname = \"b\"\nargs = [\"xyz\"]\nexit = 0\n";
    lab.suite("binary = \"lab\"\nbuild.command = \"cc -Wno-error=main -o lab lab.c\"", cases);
    let source = "#include <stdio.h>\n#include <stdlib.h>\nvoid main(int n, char **words) { printf(\"%s.\", words[1]); }\n";
    lab.write("work/lab.c", source);
    lab.grade("work")
        .is("wrong-exit")
        .says("lab.c:3 does not declare `main` as `int`")
        .says("Same line in 1 more case");
    lab.write("work/lab.c", source.replace("; }", "; exit(3); }"));
    lab.grade("work").is("wrong-exit").never_says("declare");
}

#[test]
fn a_target_of_make_must_remove_what_is_listed_and_no_source() {
    let case =
        "[[case]]\nname = \"a\"\ncheck = { make = \"tidy\", removes = [\"*.o\", \"lab\"] }\n";
    for (recipe, fault) in [
        ("rm lab obj/lab.o", None),
        ("rm lab", Some("`make tidy` does not remove obj/lab.o.")),
        ("rm -r lab* obj", Some("`make tidy` removes the source lab.c")),
        ("false", Some("`make tidy` failed")),
    ] {
        let lab = Lab::new();
        let makefile = format!(
            "lab:\n\tmkdir obj; cc -c -o obj/lab.o lab.c; cc -o lab obj/lab.o\ntidy:\n\t{recipe}\n"
        );
        lab.write("work/lab.c", C_PROGRAM).write("work/Makefile", makefile);
        let graded = lab.suite("binary = \"lab\"\nbuild.command = \"make\"", case).grade("work");
        match fault {
            Some(fault) => graded.is("rule-broken").says(fault),
            None => graded.is("pass"),
        };
    }
}

#[test]
fn the_students_copy_gives_no_case_a_manual_ones_points() {
    let cases =
        "[[case]]\nname = \"a\"\nexit = 0\n[[case]]\nname = \"style\"\nmanual = true\npoints = 3\n";
    for (settings, group) in [("total = 20", ""), ("", "[group]\npoints = 20\n")] {
        let lab = Lab::new();
        lab.script("p", "").suite(settings, &format!("{group}{cases}"));
        lab.grader("export student --suite suite --out copy").exits(0);
        lab.grader("run p --suite copy").says("Score: 5/5");
    }
}

fn starts_a_lab(language: &str, solution: &str) {
    let lab = Lab::new();
    lab.grader(&format!("init suite --from {language}")).exits(0);
    lab.grader("check --suite suite").exits(0).never_says("warning");
    lab.grader("bless --check --suite suite").exits(0);
    lab.grader("export student --suite suite --out copy").exits(0).never_says("warning");
    lab.grader(&format!("run suite/{solution} --suite copy")).exits(0);
}

#[test]
fn the_lab_in_c_is_sound() {
    starts_a_lab("c", "solution");
}

#[test]
#[ignore = "needs python3"]
fn the_lab_in_python_is_sound() {
    starts_a_lab("python", "solution/rain.py");
}
