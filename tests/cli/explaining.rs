//! From a failure to its line of source.

use serde_json::Value;

use crate::lab::{Graded, Lab};

pub const MISTAKES: &str = include_str!("../fixtures/mistakes.c.txt");
pub const MAKE: &str = "binary = \"prog\"\n[build]\ncommand = \"make\"\n";

/// Each mistake, what its case expects, and what its sentence must say.
const KINDS: [(&str, &str, &str); 15] = [
    ("null", "exit = 0", "uses a null pointer"),
    ("library", "exit = 0", "uses a null pointer"),
    ("recursion", "exit = 0", "until the stack overflows"),
    ("division", "exit = 0", "divides by zero"),
    ("overrun", "exit = 0", "writes past the end of a block of 40 bytes, made at"),
    ("twice", "exit = 0", "frees a block a second time"),
    ("assertion", "exit = 0", "fails the assertion `ten < zero`"),
    ("stale", "exit = 9", "reads a block that is no longer there"),
    ("index", "exit = 10", "uses index 10 of an array of 10"),
    ("overflow", "exit = 11", "does not fit in `int`"),
    ("unset", "exit = 12", "uses a value that was never set"),
    (
        "spin",
        "limits.time = \"0.3s\"\nsession = [{ expect = \"Go? \", send = \"yes\" }]",
        "still going round when time ran out, after \"yes\" was typed",
    ),
    ("flood", "limits.output = \"256KiB\"\nstdout = \"\"", "still going round"),
    ("sleep", "limits.wall = \"0.3s\"\nlimits.time = \"0.2s\"\nexit = 0", "asleep or blocked"),
    ("typo", "stdout = \"You have 10 matches left\\n\"", "The wrong text is in the string"),
];

fn marked_line(source: &str, mark: &str) -> usize {
    source.lines().position(|line| line.ends_with(&format!("/* {mark} */"))).unwrap() + 1
}

pub fn case(name: &str, expectation: &str) -> String {
    format!("[[case]]\nname = \"{name}\"\nargs = [\"{name}\"]\n{expectation}\n")
}

pub fn project(file: &str, source: &str, compiler: &str, cases: &str) -> Lab {
    let lab = Lab::new();
    lab.write(&format!("sub/src/{file}"), source)
        .write("sub/Makefile", format!("prog: src/{file}\n\t{compiler} -o prog src/{file}\n"))
        .suite(MAKE, cases);
    lab
}

pub fn explanation<'a>(graded: &'a Graded, name: &str) -> &'a Value {
    &graded.cases().iter().find(|case| case["id"] == format!("g/{name}")).unwrap()["evidence"]["explanation"]
}

#[track_caller]
pub fn check(graded: &Graded, name: &str, place: &str, words: &str) {
    let found = explanation(graded, name);
    let at = &found["listings"][0]["place"];
    let sentence = found["sentence"].as_str().unwrap_or_default();
    assert_eq!(
        format!("{}:{}", at["file"].as_str().unwrap_or_default(), at["line"]),
        place,
        "{name}:\n{}",
        graded.output.text()
    );
    assert!(sentence.contains(place) && sentence.contains(words), "{name}: {sentence}");
}

fn every_kind_is_traced(file: &str, compiler: &str) {
    let cases: String =
        KINDS.iter().map(|(name, expectation, _)| case(name, expectation)).collect();
    let lab = project(file, MISTAKES, compiler, &(cases + &case("fine", "exit = 0")));
    let graded = lab.grade("sub");
    let place = |mark: &str| format!("src/{file}:{}", marked_line(MISTAKES, mark));
    // Only the trace library finds where a program hangs.
    let is_traced = |name: &str| !cfg!(portable) || !["spin", "flood", "sleep"].contains(&name);
    for (name, _, words) in KINDS.iter().filter(|(name, ..)| is_traced(name)) {
        check(&graded, name, &place(name), words);
    }
    graded
        .output
        .says(&format!("made at {}", place("overrun: made")))
        .says(&format!("freed at {}", place("stale: freed")));
    graded.output.says(&format!(
        "In last_value at {}, called by main at {}.",
        place("null"),
        place("null: caller")
    ));
    graded.output.says("return list->next->value;").never_says("Also worth mending");

    let plain = lab.grade("sub --explain off");
    assert_eq!(
        (plain.verdicts(), &plain.report["score"], plain.output.code),
        (graded.verdicts(), &graded.report["score"], graded.output.code)
    );
    plain.output.never_says(&format!("src/{file}:{}", marked_line(MISTAKES, "null")));
}

#[test]
#[ignore = "needs the sanitizers and valgrind"]
fn every_kind_of_mistake_in_c_is_traced_whatever_the_flags() {
    for flags in ["", "-g -Wall", "-O2 -s"] {
        every_kind_is_traced("prog.c", &format!("gcc {flags}"));
    }
}

#[test]
#[ignore = "needs g++, the sanitizers and valgrind"]
fn every_kind_of_mistake_in_cpp_is_traced_whatever_the_flags() {
    for flags in ["", "-g", "-O2"] {
        every_kind_is_traced("prog.cpp", &format!("g++ {flags}"));
    }
}

#[test]
#[ignore = "needs g++ and the sanitizers"]
fn a_mistake_inside_the_cpp_library_is_traced_to_the_students_frame() {
    let source = "#include <vector>\n#include <string>\nstatic int sign(int number) { /* return */\n  if (number < 0) return -1;\n}\n\
        int main(int, char **words) {\n  std::vector<int> deck;\n  deck.reserve(8);\n  std::string name = words[1];\n\
        if (name == \"at\") return deck.at(3); /* at */\n\
        if (name == \"top\") return deck[0] == 123456 ? 3 : 1; /* top */\n\
        return sign(1) * 0 + 2;\n}\n";
    let lab = project(
        "a.cpp",
        source,
        "g++",
        &["at", "top", "return"]
            .map(|name| case(name, if name == "top" { "exit = 7" } else { "exit = 0" }))
            .concat(),
    );
    let graded = lab.grade("sub");
    for (name, words) in [
        ("at", "calls `at`, which throws `std::out_of_range`"),
        ("top", "past the last element of a vector"),
        ("return", "without returning a value"),
    ] {
        check(&graded, name, &format!("src/a.cpp:{}", marked_line(source, name)), words);
    }
}

pub const SLOPPY: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nint main(int count, char **words) {\n\
    char *copy = malloc(strlen(words[1]));\n\
    strcpy(copy, words[1]); /* harmless */\n\
    if (!strcmp(copy, \"crash\")) return *(volatile int *)(long)(count - 2); /* crash */\n\
    puts(copy);\n}\n";

#[test]
#[ignore = "needs the sanitizers"]
fn an_error_that_passing_cases_have_too_is_told_once_and_not_as_a_cause() {
    let cases = [
        case("fine", "stdout = \"fine\\n\""),
        case("wrong", "stdout = \"1\\n\""),
        case("crash", "exit = 0"),
    ]
    .concat();
    // As on a host where the sanitizers take long to start, or to name a line.
    let slow = format!(
        "{SLOPPY}#ifdef __SANITIZE_ADDRESS__\n#include <time.h>\n\
         __attribute__((constructor)) static void start(void) {{ while (clock() < CLOCKS_PER_SEC / 2) {{}} }}\n#endif\n"
    );
    for (source, options) in [(SLOPPY, ""), (SLOPPY, "--case wrong --case crash"), (&slow, "")] {
        let lab = project("a.c", source, "cc", &cases);
        let graded = lab.grade(&format!("sub {options}"));
        assert!(explanation(&graded, "wrong").is_null(), "{}", graded.output.text());
        check(&graded, "crash", "src/a.c:7", "a null pointer");
        let text =
            graded.output.says("Also worth mending (cases that pass do this too) src/a.c:6").text();
        assert_eq!(text.matches("past the end").count(), 1);
    }
}

#[test]
#[ignore = "needs the sanitizers"]
fn nothing_of_a_hidden_case_or_of_staffs_files_is_shown() {
    let cases = [
        case("secret-word", "hidden = true\nstdout = \"secret-word\\n\""),
        case("crash", "hidden = true\nexit = 0"),
        case("wrong", "stdout = \"1\\n\""),
    ]
    .concat();
    let lab = project("a.c", SLOPPY, "cc", &cases);
    lab.grade("sub").are(&["pass", "crash", "wrong-output"]).never_says("a.c:");
    assert!(!lab.read("report.json").contains("a.c"));
    lab.grade("sub --show-hidden").output.says("src/a.c:7 uses a null pointer");
    lab.grader("debug sub --suite suite --case crash --no-gdb").exits(2).says("is hidden");

    let driver = "int peek(int *);\\nint main(void) { return peek(0); } /* top secret */\\n";
    lab.write("sub/Makefile", "prog:\n\tcc -o prog driver.c src/a.c\n")
        .write("sub/src/a.c", "int peek(int *at) {\n  return *at;\n}\n");
    lab.suite(&format!("{MAKE}files.\"driver.c\" = \"{driver}\"\n"), &case("c", "exit = 0"));
    lab.grade("sub")
        .is("crash")
        .says("src/a.c:2 uses a null pointer")
        .never_says("driver.c")
        .never_says("top secret");
}

#[test]
#[ignore = "needs the sanitizers"]
fn the_compilers_warning_about_the_line_is_shown_even_if_the_build_turns_warnings_off() {
    let source = "#include <stdio.h>\nint main(void) {\n  int unused, number = 0;\n  scanf(\"%d\", number);\n}\n";
    let lab = project("a.c", source, "cc -w -Werror", &case("c", "stdin = \"1\"\nexit = 0"));
    lab.grade("sub")
        .is("crash")
        .says("src/a.c:4 calls `scanf`")
        .says("The compiler warns of src/a.c:4: format")
        .never_says("unused variable");
}

#[test]
#[ignore = "needs the sanitizers"]
fn crashes_that_read_alike_are_told_apart_and_a_batch_keeps_their_lines() {
    let cases = ["null", "library"].map(|name| case(name, "exit = 0")).concat()
        + "[[case]]\nname = \"again\"\nargs = [\"null\"]\nexit = 0\n";
    let lab = project("a.c", MISTAKES, "cc", &cases);
    let text = lab.grade("sub").is("crash").says("Same line in 1 more case: g/again.").text();
    assert_eq!(text.matches("uses a null pointer").count(), 2, "{text}");

    lab.copy("sub", "class/ada");
    for said in ["Graded 1 student", "1 needed no new run"] {
        lab.grader("batch class --suite suite --out out").exits(0).says(said);
        assert!(
            lab.read("out/students/ada/result.json").contains(&format!(
                "src/a.c:{} uses a null pointer",
                marked_line(MISTAKES, "null")
            ))
        );
    }
    lab.grader("batch class --suite suite --out plain --explain off").exits(0);
    assert!(!lab.read("plain/students/ada/result.json").contains("null pointer"));
}

#[test]
#[ignore = "needs the sanitizers"]
#[cfg(not(portable))]
fn a_recursion_without_end_is_not_blamed_on_a_loop_that_does_end() {
    let lab =
        project("a.c", MISTAKES, "cc", &case("nag", "limits.output = \"256KiB\"\nstdout = \"\""));
    check(
        &lab.grade("sub"),
        "nag",
        &format!("src/a.c:{}", marked_line(MISTAKES, "nag")),
        "leads back to itself",
    );
}

#[test]
#[cfg(not(portable))]
fn with_only_a_binary_the_function_is_named_and_the_line_if_it_knows_that() {
    for lab in Lab::for_each_host() {
        lab.write("own/a.c", MISTAKES).suite("", &case("null", "exit = 0"));
        let graded = |flags: &str| {
            lab.shell(&format!("cd own && cc {flags} -o prog a.c")).exits(0);
            lab.grade("own/prog")
        };
        graded("")
            .is("crash")
            .says("The function `last_value` uses a null pointer. In last_value, called by main.");
        graded("-g")
            .is("crash")
            .says(&format!("a.c:{} uses a null pointer", marked_line(MISTAKES, "null")))
            .says("return list->next->value;");
        graded("-s").is("crash").never_says("null pointer");
    }
}

#[test]
#[cfg(not(portable))]
fn a_build_that_refuses_the_sanitizers_still_gives_the_line_and_passing_work_is_built_once() {
    let lab = project("a.c", MISTAKES, "cc", &case("null", "exit = 0"));
    lab.write(
        "sub/Makefile",
        "prog:\n\techo built >> $(COUNT)\n\tcc -o prog src/a.c\n\t! grep -q __asan_init prog\n",
    );
    std::fs::create_dir(lab.path("count")).unwrap();
    let settings = format!(
        "{MAKE}env.COUNT = \"{0}/builds\"\n[isolation]\nwrite = [\"{0}\"]\n",
        lab.absolute("count")
    );
    lab.suite(&settings, &case("fine", "exit = 0")).grade("sub").is("pass");
    assert_eq!(lab.read("count/builds"), "built\n");
    lab.suite(&settings, &case("null", "exit = 0"))
        .grade("sub")
        .is("crash")
        .says(&format!("src/a.c:{} uses a null pointer", marked_line(MISTAKES, "null")));
}

#[test]
#[ignore = "needs Python, Java and Node"]
fn an_interpreters_trace_gives_the_students_own_line() {
    let java = "public class Main {\n  static int read(String word) {\n    return Integer.parseInt(word);\n  }\n  public static void main(String[] words) {\n    while (words[0].equals(\"spin\")) {}\n    read(words[0]);\n  }\n}\n";
    for (file, source, name, spins_at) in [
        (
            "main.py",
            "import json, sys\ndef read(word):\n    return json.loads(word)\nwhile sys.argv[1] == 'spin': pass\nread(sys.argv[1])\n",
            "JSONDecodeError",
            Some(4),
        ),
        ("Main.java", java, "NumberFormatException", Some(6)),
        (
            "main.js",
            "// Reads.\nfunction read(word) {\n  return word.missing.length;\n}\nread(process.argv[2]);\n",
            "TypeError",
            None,
        ),
    ] {
        let lab = Lab::new();
        let cases =
            case("word", "stdout = \"1\"") + &case("spin", "limits.time = \"1.5s\"\nexit = 0");
        let graded = lab
            .write(&format!("sub/{file}"), source)
            .suite("[build]\nlanguage = \"auto\"", &cases)
            .grade("sub");
        check(&graded, "word", &format!("{file}:3"), &format!("ends the program with `{name}`"));
        spins_at.into_iter().for_each(|line| {
            check(&graded, "spin", &format!("{file}:{line}"), "When it was stopped")
        });
    }
}
