//! Other ways to build, what they cost, and the error that is shown when all fail.

use crate::batch_input::grades;
use crate::lab::{Graded, Lab, REPOSITORY};

const MAIN: &str = "#include <stdio.h>\n#include <my.h>\nint main(void) { puts(answer()); }\n";
const ANSWER: &str = "const char *answer(void) { return \"1\"; }\n";
const CASES: &str = "[[case]]\nname = \"right\"\nstdout = \"1\\n\"\npoints = 2\n[[case]]\nname = \"wrong\"\nexit = 1\n";

fn project(fallbacks: &str) -> Lab {
    let lab = Lab::new();
    lab.suite(&format!("binary = \"prog\"\ntotal = 60\n[build]\ncommand = \"make\"\nrequire = [\"Makefile\"]\n{fallbacks}"), CASES);
    lab.write("class/ada/src/main.c", MAIN)
        .write("class/ada/lib/answer.c", ANSWER)
        .write("class/ada/include/my.h", "const char *answer(void);\n");
    lab
}

const TWO_WAYS: &str = "[[build.fallback]]\ncommand = \"touch left-over; sh build.sh\"\npenalty = 1\n[[build.fallback]]\nlanguage = \"c\"\npenalty = \"10%\"\nreason = \"No Makefile.\"";

#[test]
fn the_first_fallback_that_works_is_charged_after_scaling_and_before_adjustments() {
    let lab = project(TWO_WAYS);
    let graded =
        lab.write("class/ada/tests/main.c", "int main(void) { return 9; }").grade("class/ada");
    graded
        .output
        .says("The cases give 2/3, which is scaled to 40/60.")
        .says("which costs 4: No Makefile.");
    assert_eq!((&graded.report["score"], &graded.report["max_score"]), (&36.into(), &60.into()));
    assert_eq!(lab.grade("class/ada --case right").report["score"], 1.8);
    lab.shell("rm -r class/ada/tests").exits(0);
    lab.write("late.csv", "ada,-50%,late")
        .grader("batch class --suite suite --out out --adjust late.csv")
        .exits(0)
        .says("Built by a fallback");
    assert_eq!(grades(&lab), ["ada 16 graded"]);
    lab.write("suite/suite.toml", lab.read("suite/suite.toml").replace("10%", "75%"));
    lab.grader("batch class --suite suite --out out")
        .says("Graded 0 students")
        .says("16 → 0, by a change to the suite");
    assert_eq!(
        lab.write("class/ada/build.sh", "cc -Iinclude -o prog */answer.c src/*.c")
            .grade("class/ada")
            .report["score"],
        39
    );
}

#[test]
fn when_every_way_fails_the_student_s_own_error_is_shown() {
    let lab = project(TWO_WAYS);
    lab.write("class/ada/lib/answer.c", "const char *answer(void) { return misspelt; }");
    lab.grade("class/ada")
        .is("build-failed")
        .says("has no Makefile")
        .says("misspelt")
        .never_says("build.sh");
    lab.write("class/ada/Makefile", "prog:\n\t$(CC) -Iinclude -o prog src/main.c -Llib -lmy\n");
    lab.shell("cd class/ada/lib && echo 'int other;' > o.c && cc -c o.c && ar rc libmy.a o.o && rm o.? answer.c").exits(0);
    lab.grade("class/ada")
        .is("build-failed")
        .says("undefined reference to `answer'")
        .never_says("cannot find -lmy");
}

#[test]
fn no_fallback_charges_for_what_the_machine_lacks_or_the_grader_removed() {
    let lab = project(TWO_WAYS);
    lab.write("class/ada/Makefile", "prog:\n\t$(CC) -Iinclude -o prog */*.c -lnotinstalled\n")
        .grade("class/ada")
        .is("grader-error")
        .says("-lnotinstalled");
    lab.install("puppet", "class/ada/generate")
        .write("class/ada/Makefile", "prog:\n\t./generate\n")
        .grade("class/ada")
        .is("grader-error")
        .says("the committed program generate");
    lab.write("class/ada/Makefile", "prog: libmy.a\n\t$(CC) -Iinclude -o prog src/main.c libmy.a\nlibmy.a:\n\tcd lib && $(CC) -c answer.c && ar rc libmy.a answer.o && ln -s lib/libmy.a ..\n");
    lab.write("class/ada/lib/libmy.a", "stale").shell("ln -s lib/libmy.a class/ada").exits(0);
    assert_eq!(lab.grade("class/ada").report["score"], 40);
}

#[test]
fn the_built_in_suites_rescue_old_libraries_warnings_and_a_missing_makefile() {
    let lab = Lab::new();
    let grade = |makefile: Option<&str>| -> Graded {
        let _ = std::fs::remove_file(lab.path("work/Makefile"));
        if let Some(text) = makefile {
            lab.write("work/Makefile", text);
        }
        lab.graded(&mut lab.grader_command("run work --suite matchstick --case display/board"))
    };
    let main = std::fs::read_to_string(format!("{REPOSITORY}/examples/class/ada/main.c")).unwrap();
    lab.write(
        "work/main.c",
        main + "const char *answer(void);\nconst char *unused(int x) { return answer(); }\n",
    )
    .write("answer.c", ANSWER);
    lab.shell("cc -fno-pie -c answer.c && ar rc work/libmy.a answer.o").exits(0);
    for flags in ["", "-Wextra -Werror"] {
        grade(Some(&format!("matchstick:\n\tgcc {flags} -o $@ main.c -L. -lmy\n")))
            .is("pass")
            .says("as older compilers did");
    }
    lab.shell("cc -c -xc /dev/null -o answer.o && ar rc work/libmy.a answer.o && cp answer.c work")
        .exits(0);
    for makefile in [Some("matchstick:\n\tgcc -o $@ main.c -L. -lmy\n"), None] {
        grade(makefile).is("pass").says("compiled directly");
    }
}

#[test]
fn a_bad_fallback_or_total_is_named_with_its_line() {
    let lab = project(
        "[[build.fallback]]\ncommand = \"x\"\nlanguage = \"c\"\n[[build.fallback]]\nlanguage = \"cobol\"\npenalty = \"150%\"",
    );
    lab.write("suite/suite.toml", lab.read("suite/suite.toml").replace("60", "0"));
    lab.grader("list --suite suite")
        .exits(2)
        .says("suite.toml:4:9")
        .says("cannot go with")
        .says("\"cobol\"")
        .says("from \"0%\" to \"100%\"");
}
