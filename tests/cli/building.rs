//! Grading folders of sources, and the project checks.

use crate::lab::{Lab, Output, REPOSITORY};

const BUILD: &str = "binary = \"prog\"\n[build]\ncommand = \"make\"\nrequire = [\"Makefile\"]";
const CASE: &str = "[[case]]\nname = \"c\"\nstdout = \"new\"\n";
const MAKEFILE: &str = "prog: main.o\n\t$(CC) -o $@ main.o\nclean:\n\trm -f *.o\nfclean: clean\n\trm -f prog\nre: fclean prog\n";

fn printing(text: &str) -> String {
    format!("#include <unistd.h>\nint main(void) {{ return write(1, \"{text}\", 3) < 0; }}\n")
}

fn project(lab: &Lab, folder: &str) {
    lab.suite(BUILD, CASE)
        .write(&format!("{folder}/Makefile"), MAKEFILE)
        .write(&format!("{folder}/main.c"), printing("new"));
}

#[test]
fn a_nested_project_is_built_in_a_copy() {
    for lab in Lab::for_each_host() {
        project(&lab, "work/hand in/final");
        lab.write("work/__MACOSX/Makefile", "").write("work/hand in/final/lib/Makefile", "");
        lab.grade("work").is("pass").says("found in the folder hand in/final");
        assert!(!lab.path("work/hand in/final/main.o").exists() && lab.scratch_folders() == 0);
    }
}

#[test]
fn a_committed_binary_or_stale_object_is_never_what_gets_graded() {
    let lab = Lab::new();
    project(&lab, "work");
    lab.write("work/main.c", printing("old")).shell("cd work && make").exits(0);
    lab.write("work/main.c", printing("new")).shell("touch -d 2001-01-01 work/main.c").exits(0);
    lab.grade("work").is("pass").says("Committed programs are not graded, and were left out: prog");
    lab.script("work/prog", "printf new")
        .write("work/Makefile", "all:\n")
        .grade("work")
        .is("build-failed")
        .says("did not make prog");
}

#[test]
fn committed_objects_are_used_only_if_the_build_fails_without_them() {
    let lab = Lab::new();
    project(&lab, "work");
    let makefile =
        "prog: lib.a\n\t$(CC) -o $@ lib.a\nlib.a:\n\t$(CC) -c main.c && ar rc $@ main.o\n";
    lab.write("work/Makefile", makefile).write("work/lib.a", "from another compiler");
    lab.grade("work").is("pass").says("without the committed object files: lib.a");
    lab.write("work/old.c", printing("old"))
        .shell("cd work && rm lib.a && cc -c old.c && ar rc lib.a old.o && rm old.?")
        .exits(0);
    lab.grade("work").is("pass");
    lab.write("work/Makefile", makefile.split("lib.a:").next().unwrap())
        .grade("work")
        .is("wrong-output")
        .says("tried again with them: lib.a");
}

#[test]
fn a_failed_build_shows_the_useful_part_of_its_log_once() {
    let lab = Lab::new();
    project(&lab, "work");
    lab.suite(BUILD, &format!("{CASE}{}", CASE.replace("\"c\"", "\"d\"")));
    lab.write(
        "work/Makefile",
        "prog:\n\t@seq 500\n\t@printf 'a.c:1: error: \\377\\n'\n\t$(CC) main.c\n",
    )
    .write("work/main.c", "int main(void) { return nope; }");
    let graded = lab.grade("work");
    let output = graded
        .is("build-failed")
        .exits(1)
        .says("nope")
        .says(r"\xFF")
        .never_says("│ 250")
        .never_says("grader-scratch");
    assert_eq!(output.stdout.matches("`make` failed").count(), 1);
}

#[test]
fn a_missing_file_is_named_with_what_was_there() {
    let lab = Lab::new();
    lab.suite(BUILD, CASE).write("work/Makefile.txt", "").write("work/main.c", "");
    lab.grade("work").is("build-failed").says("has no Makefile. It holds: Makefile.txt, main.c");
}

#[test]
fn a_tool_missing_on_our_side_is_no_zero() {
    let lab = Lab::new();
    project(&lab, "work");
    lab.graded(lab.grader_command("run work --suite suite").env("PATH", "/nowhere"))
        .is("grader-error")
        .exits(3)
        .says("\"make\" was not found");
    lab.write("work/Makefile", format!("CC = gcc-99\n{MAKEFILE}"))
        .grade("work")
        .is("grader-error")
        .says("\"gcc-99\"");
    lab.write("work/Makefile", "prog:\n\t./typo.sh\n").grade("work").is("build-failed");
}

#[test]
fn staff_files_replace_the_student_s_without_following_links() {
    let lab = Lab::new();
    project(&lab, "work");
    lab.suite(
        &format!("{BUILD}\nfiles.\"main.c\".file = \"driver.c\"\nfiles.\"data/x\" = \"\""),
        CASE,
    )
    .write("suite/driver.c", printing("new"));
    lab.write("outside/main.c", "precious")
        .shell("rm work/main.c; ln -s ../outside/main.c work; ln -s $PWD/outside work/data")
        .exits(0);
    lab.grade("work")
        .is("pass")
        .says("Links that lead outside the submission were left out: data, main.c");
    assert!(lab.read("outside/main.c") == "precious" && !lab.path("outside/x").exists());
}

#[test]
fn a_build_is_confined_and_limited() {
    for lab in Lab::for_each_host() {
        project(&lab, "work");
        let is_confined = Lab::new().has_guard("files");
        lab.script("solution", "printf new");
        for recipe in ["cp {} prog", "ln -s {} prog", "rm {}"].into_iter().filter(|_| is_confined) {
            lab.write(
                "work/Makefile",
                format!("prog:\n\t{}\n", recipe.replace("{}", &lab.absolute("solution"))),
            )
            .grade("work")
            .is("build-failed");
            assert!(lab.path("solution").exists());
        }
        lab.suite(&format!("{BUILD}\nlimits.wall = \"200ms\""), CASE)
            .write("work/Makefile", "prog:\n\tsleep 15\n");
        lab.grade("work").is("build-failed").says("the wall limit is 0.2 s");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn project_checks_judge_make_rules_and_imports_and_skip_a_binary() {
    let lab = Lab::new();
    project(&lab, "work");
    let rules = ["re", "clean", "fclean", "no-relink"]
        .map(|rule| format!("[[case]]\nname = \"{rule}\"\ncheck.make = \"{rule}\"\n"));
    lab.suite(
        BUILD,
        &(rules.concat() + "[[case]]\nname = \"calls\"\ncheck.allowed_functions = [\"write\"]"),
    );
    lab.write(
        "work/Makefile",
        format!("CFLAGS = -O2 -D_FORTIFY_SOURCE=2 -fstack-protector-all\n{MAKEFILE}"),
    )
    .grade("work")
    .is("pass");

    lab.write("work/Makefile", format!("prog: obj\nobj:\n\tmkdir obj\n{MAKEFILE}"))
        .grade("work")
        .is("pass");

    lab.write(
        "work/Makefile",
        "all:\n\t$(CC) -c main.c && $(CC) -o prog main.o\nclean:\nfclean:\n\trm absent\nre:\n",
    );
    lab.write("work/main.c", "#include <stdlib.h>\nint main(void) { return rand(); }");
    let graded = lab.grade("work");
    for words in [
        "does not build prog again",
        "removes none",
        "`make fclean` failed",
        "links prog again",
        "not allowed: rand.",
    ] {
        graded.is("rule-broken").says(words);
    }
    let binary = lab.script("s", "").grade("s");
    binary.is("skipped").exits(0);
    assert_eq!(binary.report["max_score"], 0);
}

#[test]
fn without_a_build_the_named_script_is_found_and_keeps_its_modules() {
    let lab = Lab::new();
    lab.write("work/inner/main.sh", ". \"$(dirname \"$0\")/module.sh\"")
        .write("work/inner/module.sh", "printf new");
    lab.suite("binary = \"main.sh\"\ninterpreter = [\"sh\"]", CASE).grade("work").is("pass");
    lab.suite(
        "binary = \"main.sh\"\ninterpreter = [\"sh\"]\nbuild.command = \"make --version\"",
        CASE,
    )
    .grade("work")
    .is("pass");
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_check_is_skipped_until_asked_for_and_never_passes_for_want_of_valgrind() {
    let lab = Lab::new();
    lab.puppet("args = [\"leak\"]\nexit = 0\nmemory_check = true")
        .is("skipped")
        .says("--memory-check");
    Output::of(
        lab.grader_command("run bin/puppet --suite suite --memory-check").env("PATH", "/nowhere"),
    )
    .exits(3)
    .says("needs valgrind");
}

#[test]
fn the_example_class_is_graded_as_its_readme_says() {
    let lab = Lab::new();
    let output = lab.grader(&format!("batch {REPOSITORY:?}/examples/class --out out"));
    output
        .exits(0)
        .says("ada 100/100")
        .says("eli 0/100 0.00% build-failed")
        .says("README.md: not a folder");
    for (student, words) in [
        ("bruno", "Matches : "),
        ("chen", "but the limit is"),
        ("dara", "the exit code must be 1, not 2"),
        ("eli", "board.o"),
    ] {
        assert!(
            lab.read(&format!("out/students/{student}/feedback.html")).contains(words),
            "{student}"
        );
    }
}
