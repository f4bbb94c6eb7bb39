//! How the program is found among a student's files, and what is said of the rest.

use crate::batch_input::grades;
use crate::lab::Lab;

const AUTO: &str = "build.language = 'auto'";
const BATCH: &str = "batch class --suite suite --out out";
const ONE: &str = "[[case]]\nname = 'one'\nstdout = \"1\\n\"\n";

fn printing(text: &str) -> String {
    format!("#include <stdio.h>\nint main(void) {{ puts(\"{text}\"); }}\n")
}

fn lab_with(settings: &str, files: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    lab.suite(settings, ONE);
    for (name, text) in files {
        lab.write(&format!("class/ada/{name}"), text);
    }
    lab
}

#[test]
fn the_conventional_program_counts_unless_another_earns_more() {
    let lab = lab_with(AUTO, &[("main.c", &printing("1")), ("a.c", &printing("2"))]);
    lab.grade("class/ada").is("pass").says("were left out: a.c");
    lab.write("class/ada/main.c", printing("3"));
    lab.grade("class/ada").is("wrong-output").says("Also tried: a.c (earns no more)");
    lab.write("class/ada/a.c", printing("1"));
    lab.grade("class/ada").is("grader-error").says("main.c (earns 0), a.c (earns 1)");
}

#[test]
fn with_no_convention_all_must_earn_the_same_and_only_so_many_are_tried() {
    let lab = lab_with(AUTO, &[("a.c", &printing("1")), ("b.c", &printing("1"))]);
    lab.grade("class/ada").is("pass");
    for name in "cdefghi".chars() {
        lab.write(&format!("class/ada/{name}.c"), printing("1"));
    }
    lab.grade("class/ada").is("grader-error").says("i.c (not tried). At most 8 are tried");
    lab.write("class/ada/main.c", printing("1")).grade("class/ada").is("pass");
}

#[test]
fn no_project_past_the_limit_is_dropped_unseen() {
    let makefile = "all:\n\tcc *.c -o $(subst -,,p-rog)\n";
    let build = "binary = 'prog'\nbuild.command = 'make'\nbuild.require = ['Makefile']\n";
    let lab = lab_with(&format!("{build}build.folder = 'hw'"), &[]);
    for (index, name) in "abcdefghi".chars().enumerate() {
        lab.write(&format!("class/ada/{name}/hw/Makefile"), makefile);
        lab.write(&format!("class/ada/{name}/hw/x.c"), printing(if index < 8 { "2" } else { "1" }));
    }
    lab.grade("class/ada").is("grader-error").says("i/hw (not tried)");

    let lab = lab_with(build, &[("broken/Makefile", "prog:\n\tfalse\n")]);
    for name in "cdefghij".chars() {
        lab.write(&format!("class/ada/{name}/Makefile"), "all:\n");
    }
    lab.grade("class/ada").is("build-failed");
    lab.write("class/ada/k/Makefile", makefile).write("class/ada/k/x.c", printing("1"));
    lab.grade("class/ada").is("grader-error").says("k (not tried)");
}

#[test]
fn a_choice_is_made_again_when_the_cases_change() {
    let lab = lab_with(AUTO, &[("a.c", &printing("1")), ("b.c", &printing("1\\n"))]);
    let case = "[[case]]\nname = 'c'\nstdout.starts_with = '1'\n";
    lab.write("suite/g.toml", case).grader(BATCH).exits(0);
    assert_eq!(grades(&lab), ["ada 1 graded"]);
    lab.grader(BATCH).says("Graded 0 students");
    lab.write("suite/h.toml", ONE.to_owned() + "points = 0").grader(BATCH).exits(0);
    assert_eq!(grades(&lab), ["ada 1 graded"]);
    lab.write("suite/h.toml", ONE).grader(BATCH).exits(0);
    assert_eq!(grades(&lab), ["ada  needs-review"]);
}

#[test]
fn sources_that_link_together_all_count_and_a_header_s_namesake_is_a_choice() {
    let early =
        "#include <stdio.h>\n__attribute__((constructor)) static void f(void) { puts(\"1\"); }";
    let lab = lab_with(AUTO, &[("main.c", "int main(void) {}"), ("early.c", early)]);
    lab.grade("class/ada").is("pass").never_says("left out");

    let main = "#include <stdio.h>\n#include \"n.h\"\nint main(void) { puts(N); }";
    let (right, wrong) = ("#define N \"1\"", "#define N \"2\"");
    let lab = lab_with(AUTO, &[("src/main.c", main), ("include/n.h", right), ("a/n.h", wrong)]);
    lab.grade("class/ada").is("pass");
    lab.write("class/ada/include/n.h", wrong).write("class/ada/a/n.h", right);
    lab.grade("class/ada").is("grader-error").says("with a/n.h (earns 1)");
}

#[test]
fn a_compile_error_is_a_zero_with_its_own_message_beside_unit_tests() {
    let lab = lab_with(
        AUTO,
        &[
            ("main.c", "int f(void);\nint main(void) { return f(); }"),
            ("f.c", "int f(void) { return misspelt; }"),
            ("checks.c", "#include <criterion/criterion.h>\nTest(a, b) { f(); }"),
        ],
    );
    lab.grade("class/ada").is("build-failed").says("misspelt").never_says("criterion");
}

#[test]
fn a_header_is_found_as_windows_finds_it_by_make_too() {
    let main = "#include <stdio.h>\n#include \"INC/n.h\"\n#include \"inc\\m.h\"\nint main(void) { puts(N M); }";
    let files = [
        ("prog.c", main),
        ("inc/N.h", "#define N \"1\""),
        ("inc/m.h", "#define M \"\""),
        ("Makefile", "prog: prog.c\n"),
    ];
    for settings in [AUTO, "binary = 'prog'\nbuild.command = 'make'"] {
        lab_with(settings, &files).grade("class/ada").is("pass").says("another spelling");
    }
}

#[test]
fn a_source_in_an_old_encoding_may_print_either_form() {
    let source: Vec<u8> = printing("Die Größe ist gültig").chars().map(|it| it as u8).collect();
    let lab = lab_with(AUTO, &[]);
    lab.write("class/ada/main.c", source)
        .write("suite/g.toml", "[[case]]\nname = 'c'\nstdout.file = 'out'");
    for expected in ["Die Größe ist gültig\n".as_bytes(), b"Die Gr\xf6\xdfe ist g\xfcltig\n"] {
        lab.write("suite/out", expected).grade("class/ada").is("pass");
    }
}

#[test]
fn flags_for_the_compiler_reach_the_linker() {
    let settings = format!("{AUTO}\nbuild.env.CFLAGS = '--coverage'");
    lab_with(&settings, &[("a.c", &printing("1"))]).grade("class/ada").is("pass");
}

#[test]
fn staff_s_own_main_and_a_student_s_can_both_be_there() {
    let lab = lab_with(
        &format!("{AUTO}\nbuild.files.'driver.c'.file = 'driver.c'"),
        &[("main.c", &printing("mine")), ("f.c", "char *f(void) { return \"1\"; }")],
    );
    let driver = "#include <stdio.h>\nchar *f(void);\nint main(void) { puts(f()); }";
    lab.write("suite/driver.c", driver).grade("class/ada").is("pass");
}

#[test]
fn a_project_of_commands_is_found_below_a_readme() {
    let lab = lab_with("", &[("README.md", ""), ("lab/count.sh", "echo 1")]);
    lab.write("suite/g.toml", ONE.to_owned() + "run = 'sh count.sh'").grade("class/ada").is("pass");
}

#[test]
fn a_student_s_own_work_may_be_the_reference() {
    let settings = "binary = 'a.sh'\ninterpreter = ['sh']\nreference = '../class/ada/a.sh'";
    let lab = lab_with(settings, &[("a.sh", "echo 1")]);
    lab.write("class/bo/a.sh", format!(". {}", lab.absolute("class/ada/a.sh"))).grader(BATCH);
    assert_eq!(grades(&lab)[0], "ada 1 graded");
    assert!(grades(&lab)[1] == "bo 0 graded" || !Lab::new().has_guard("files"));
    lab.grade("class/ada").is("pass");
}

#[test]
fn a_reference_that_could_be_two_programs_is_refused() {
    let settings = format!("reference = '../class/ada'\n{AUTO}");
    let lab = lab_with(&settings, &[("a.c", &printing("1")), ("b.c", &printing("2"))]);
    lab.grader("bless --suite suite").exits(2).says("could be a.c or b.c");
}

#[test]
#[ignore = "needs Java, Python and Node"]
fn manifests_packages_and_missing_libraries_are_evidence() {
    let java = |name: &str, text: &str| {
        format!(
            "class {name} {{ public static void main(String[] a) {{ System.out.println({text}); }} }}"
        )
    };
    let pom = "<project><mainClass>Go</mainClass></project>";
    let (right, wrong) = (java("Go", "1"), java("Main", "2"));
    let deep = "class Deep { static int d(int n) { return n == 0 ? 1 : 0 + d(n - 1); } }\n"
        .to_owned()
        + &java("Main", "Deep.d(200000)");
    for files in [
        &[("Go.java", &*right), ("Main.java", &wrong), ("pom.xml", pom)][..],
        &[
            ("a.js", "console.log(2)"),
            ("b.js", "console.log(1)"),
            ("package.json", r#"{"main": "b.js"}"#),
        ],
        &[
            ("p/__init__.py", ""),
            ("p/n.py", "N = 1"),
            ("p/__main__.py", "from .n import N\nprint(N)"),
        ],
    ] {
        lab_with(AUTO, files).grade("class/ada").is("pass");
    }
    lab_with(&format!("{AUTO}\nlimits.stack = '64MiB'"), &[("Main.java", &deep)])
        .grade("class/ada")
        .is("pass");
    let importing = |package: &str| format!("import {package}.Thing;\n{wrong}");
    lab_with(AUTO, &[("Main.java", &importing("com.google.gson"))])
        .grade("class/ada")
        .is("grader-error")
        .says("the package com.google.gson");
    lab_with(AUTO, &[("Main.java", &importing("java.utils"))])
        .grade("class/ada")
        .is("build-failed");
}

/// The suite's settings, the files, and the verdict.
type Row<'a> = (&'a str, &'a [(&'a str, &'a str)], &'a str);

fn try_rows(rows: &[Row]) {
    for (settings, files, verdict) in rows {
        let graded = lab_with(settings, files).grade("class/ada --explain off");
        assert_eq!(graded.verdicts(), [*verdict], "{files:?}\n{}", graded.output.text());
    }
}

#[test]
fn no_copy_stands_in_for_a_slip_and_no_neighbour_spoils_a_sound_program() {
    let (right, make) = (&*printing("1"), "binary = 'p'\nbuild.command = 'make'");
    let calls_f = "#include <stdio.h>\nchar *f(void);\nint main(void) { puts(f()); }";
    let (f, g) = ("char *f(void) { return \"1\"; }", "char *g(void) { return \"1\"; }");
    let uses_atoi =
        "#include <stdio.h>\nint atoi(char *);\nint main(void) { printf(\"%d\\n\", atoi(\"1\")); }";
    let quoted = format!("#include \"string.h\"\n// #include \"P.c\"\nsize_t n;\n{right}");
    let test = "#include <gtest/gtest.h>\nint main(void) {}";
    let lacking = format!("#include <conio.h>\n{right}");
    try_rows(&[
        (AUTO, &[("a.c", &right.replace("main", "mian")), ("b/a.c", right)], "grader-error"),
        (AUTO, &[("main.c", calls_f), ("f.c", g), ("b/f.c", f)], "grader-error"),
        (AUTO, &[("main.c", &printing("Hello")), ("calc.c", &lacking)], "grader-error"),
        (AUTO, &[("calc.c", right), ("check.c", test)], "pass"),
        (AUTO, &[("gen.c", &printing("2")), ("app/main.c", &lacking)], "grader-error"),
        (AUTO, &[("myenv/main.c", right), ("myenv/pyvenv.cfg", ""), ("myenv/bin/a.c", "")], "pass"),
        (
            AUTO,
            &[
                ("main.c", uses_atoi),
                ("b/main.c", "int main(void) { oh }"),
                ("b/my.c", "int atoi(char *s) { return 2; }"),
            ],
            "pass",
        ),
        (
            AUTO,
            &[
                ("main.c", &printing("1").replace("; }", "; int add(); return add(0, 0); }")),
                ("u.c", "int ad(int x,int y){return x-y;}"),
                ("b/u.c", "int add(int a,int b){return a+b;}"),
            ],
            "grader-error",
        ),
        (AUTO, &[("main.c", &printing("2")), ("tests/t.c", &lacking)], "wrong-output"),
        (AUTO, &[("src/main.c", right), ("main.c", "// Moved.")], "pass"),
        (AUTO, &[("main.c", calls_f), ("a/f.c", f), ("f.c", "int other;")], "pass"),
        (make, &[("p.c", "oh"), ("b/Makefile", "p: p.c"), ("b/p.c", right)], "grader-error"),
        (
            AUTO,
            &[
                ("main.c", uses_atoi),
                ("b/x.c", &printing("2")),
                ("b/atoi.c", "int atoi(char *s) { return 2; }"),
            ],
            "pass",
        ),
        (
            "binary = 'p'\nbuild.command = 'cc -o p *.c'",
            &[("p.c", &quoted), ("String.h", "")],
            "pass",
        ),
        (
            make,
            &[("Makefile", "a: a.c"), ("a.c", "oh"), ("b/Makefile", "p: p.c"), ("b/p.c", right)],
            "grader-error",
        ),
    ]);
}

#[test]
#[ignore = "needs Java, Python and Node"]
fn imports_find_what_they_find_for_the_student_and_tests_are_no_rivals() {
    let (one, two, prints) = ("N = 1", "N = 2", "import n\nprint(n.N)");
    let from_above =
        "import sys\nsys.path.append(sys.path[0] + '/..')\nfrom lib.n import N\nprint(N)";
    let java = "import util.*;\nclass A { public static void main(String[] a) { System.out.println(1); } }";
    let helper = "package util;\npublic class B { public static void main(String[] a) {} }";
    let (test, page) = ("import calc\nassert calc\ndef test_it(): pass", "document.write(2)");
    try_rows(&[
        (AUTO, &[("src/main.py", prints), ("src/n.py", one), ("n.py", two)], "pass"),
        (AUTO, &[("src/main.py", prints), ("src/n.py", two), ("n.py", one)], "wrong-output"),
        (AUTO, &[("code/main.py", from_above), ("lib/n.py", one)], "pass"),
        (AUTO, &[("hw1.2/main.py", "from lib.n import N\nprint(N)"), ("lib/n.py", one)], "pass"),
        (AUTO, &[("calc/calc.py", "from calc.n import N\nprint(N)"), ("calc/n.py", one)], "pass"),
        (AUTO, &[("calc.py", "if __name__ == '__main__': print(1)"), ("t.py", test)], "pass"),
        (
            AUTO,
            &[
                ("main.cpp", "void f();\nint main() { f(); }"),
                ("f.c", &printing("1").replace("int main", "void f")),
                ("tests/t.c", "int main(void) { return 0; }"),
            ],
            "pass",
        ),
        (AUTO, &[("p/__init__.py", one), ("p/__main__.py", "from . import N\nprint(N)")], "pass"),
        (AUTO, &[("p/p.py", one), ("p/__main__.py", "from p.p import N\nprint(N)")], "pass"),
        (AUTO, &[("calc.js", "console.log(1)"), ("coverage/sorter.js", page)], "pass"),
        (
            AUTO,
            &[("Main.java", &java.replace("class A", "class Main")), ("util/B.java", helper)],
            "pass",
        ),
    ]);
}

#[test]
fn a_program_may_start_beside_a_folder_that_is_empty() {
    let lab = lab_with(AUTO, &[("README", ""), ("app/main.sh", "echo 1 >log/a && cat log/a")]);
    lab.write("suite/g.toml", format!("{ONE}in_project = true")).shell("mkdir class/ada/app/log");
    lab.grade("class/ada").is("pass");
}
