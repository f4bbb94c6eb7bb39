//! `grader check`: from both sides, and with `--mutants`.

use crate::lab::{Lab, Output};

/// Numbers from 0 to 19.
const GENERATOR: &str = "echo $(($1 % 20))";
const HUNT: &str = "hunt.generator.command = ['./generate']";
const THIN: &str = "[[case]]\nname = 'low'\nstdin = \"3\\n\"\nstdout = \"small\\n\"\n\
                    [[case]]\nname = 'high'\nstdin = \"15\\n\"\nstdout = \"large\\n\"\n";

const IN_C: &str = r#"#include <stdio.h>
int main(void) {
    int n, spare[4];
    if (scanf("%d", &n) != 1)
        return 1;
    if (n < 10)
        puts("small");
    else
        puts("large");
    return 0;
}
"#;

/// The thin suite, with a reference of one source.
fn sorting_sizes(name: &str, source: &str) -> Lab {
    let lab = Lab::new();
    lab.suite(&format!("reference = 'solution'\nbuild.language = 'auto'\n{HUNT}"), THIN)
        .write(&format!("suite/solution/{name}"), source)
        .script("suite/generate", GENERATOR);
    lab
}

fn check(lab: &Lab, options: &str) -> Output {
    lab.grader(&format!("check --suite suite --mutants --tries 60 {options}"))
}

/// The source has `n < 10` at `place`.
fn proves_and_closes_the_boundary(lab: &Lab, place: &str) {
    let found = check(lab, "--save suite/found.toml");
    found.exits(1).says("An input proves 3 of the others wrong").says(place).says("n <= 10");
    found.says(r#"wrong on "10\n""#).says(r#"wrong on "9\n""#).says("Saved as 2 cases");
    check(lab, "").exits(0).never_says("proves");
}

#[test]
fn a_missed_boundary_is_proved_and_two_cases_close_it() {
    let lab = sorting_sizes("size.c", IN_C);
    proves_and_closes_the_boundary(&lab, "size.c:6");
    let saved = lab.read("suite/found.toml");
    assert!(
        saved.contains(r#"stdin = "9\n""#) && saved.contains(r#"stdout = "large\n""#),
        "{saved}"
    );
    assert_eq!(lab.read("suite/solution/size.c"), IN_C);
    // What no valid input reaches is listed, and fails nothing.
    check(&lab, "").says("may be harmless").says("return 2;").never_says("spare");
}

#[test]
#[ignore = "needs python3, a JDK, node and c++"]
fn each_language_is_mutated() {
    for (name, source) in [
        ("a.py", "n = int(input())\r\nprint('small' if n < 10 else 'large')\r\n"),
        (
            "a.js",
            "const n = Number(require('fs').readFileSync(0, 'utf8'))\nconsole.log(n < 10 ? 'small' : 'large')",
        ),
        (
            "a.cpp",
            "#include <cstdio>\nint main() { int n; std::scanf(\"%d\", &n); std::puts(n < 10 ? \"small\" : \"large\"); }",
        ),
        (
            "A.java",
            "class A { public static void main(String[] a) throws Exception {\nint n = Integer.parseInt(new String(System.in.readAllBytes()).trim()); System.out.println(n < 10 ? \"small\" : \"large\"); } }",
        ),
        (
            "main.rs",
            "fn main() { let n: u8 = std::io::read_to_string(std::io::stdin()).unwrap().trim().parse().unwrap();\nprintln!(\"{}\", if n < 10 { \"small\" } else { \"large\" }); }",
        ),
    ] {
        proves_and_closes_the_boundary(&sorting_sizes(name, source), &format!("{name}:2"));
    }
}

#[test]
#[ignore = "needs python3"]
fn a_lone_script_s_modules_are_mutated_and_its_other_neighbours_are_not() {
    let lab = Lab::new();
    let settings =
        format!("binary = 'size.py'\ninterpreter = ['python3']\nreference = 'mine.py'\n{HUNT}");
    lab.suite(&settings, THIN).script("suite/generate", GENERATOR);
    lab.write("suite/mine.py", "import sizes\nprint(sizes.of(int(input())))\n")
        .write("suite/sizes.py", "def of(n):\n    return 'small' if n < 10 else 'large'\n")
        .write("suite/notes.py", "print(1 + 1)\n");
    check(&lab, "").exits(1).never_says("notes.py:1");
    proves_and_closes_the_boundary(&lab, "sizes.py:2");
}

#[test]
fn the_result_is_the_same_with_any_number_of_jobs() {
    let lab = sorting_sizes("size.c", IN_C);
    let [one, many] = [1, 4].map(|jobs| {
        let stdout = check(&lab, &format!("-j {jobs} --save found.toml")).stdout;
        (stdout, lab.shell("cat found.toml; rm found.toml").stdout)
    });
    assert!(
        one == many && one.0.contains("wrong on") && one.1.contains("stdin"),
        "{one:?}\n{many:?}"
    );
}

#[test]
fn without_a_generator_survivors_are_listed_and_fail_nothing() {
    let lab = sorting_sizes("size.c", IN_C);
    lab.suite("reference = 'solution'\nbuild.language = 'auto'", THIN);
    check(&lab, "").exits(0).says("n <= 10").says("a generator under [hunt]");
    check(&lab, "--save suite/found.toml").exits(2).says("needs a generator");
}

#[test]
fn a_case_that_costs_nothing_catches_nothing() {
    let lab = sorting_sizes("size.c", IN_C);
    let free = |n: u8, size: &str| {
        format!("[[case]]\nname = 'n{n}'\nstdin = '{n}'\nstdout = \"{size}\\n\"\npoints = 0\n")
    };
    lab.write("suite/free.toml", free(9, "small") + &free(10, "large"));
    check(&lab, "").exits(1).says("n <= 10");
    lab.write("suite/g.toml", format!("[group]\nneeds = ['free']\n{THIN}"));
    check(&lab, "").exits(0);
}

#[test]
fn input_that_the_reference_refuses_proves_nothing() {
    let refusing = IN_C.replace(
        "    if (n < 10)",
        "    if (n == 9 || n == 10)\n        return 3;\n    if (n < 11)",
    );
    let lab = sorting_sizes("size.c", &refusing);
    check(&lab, "--save suite/found.toml").says("left out 2 generated inputs");
    let saved = lab.read("suite/found.toml");
    assert!(saved.contains("stdin") && !saved.contains("exit = 3"), "{saved}");
}

#[test]
fn what_does_not_build_or_builds_the_same_is_left_out_and_an_endless_loop_is_caught() {
    let source = "#include <stdio.h>\n_Static_assert(2 == 2, \"\");\n#if 0\nint unseen = 1 + 2;\n#endif\n\
                  int main(void) { int n; scanf(\"%d\", &n); while (n > 100) n--;\n\
                  volatile int i = 0; while (i != 2) i++; puts(n < 10 ? \"small\" : \"large\"); }";
    let lab = sorting_sizes("size.c", source);
    lab.write("suite/solution/old/unused.txt", "1 < 2");
    check(&lab, "")
        .exits(1)
        .says("that did not build")
        .says("built to the same code")
        .never_says("unseen");
}

#[test]
fn a_reference_that_cannot_be_mutated_is_refused_with_the_next_step() {
    let lab = sorting_sizes("size.c", IN_C);
    lab.shell("cc -o built suite/solution/size.c").exits(0);
    check(&lab, "--reference built").exits(2).says("needs the reference's source");
    lab.script("in-shell/size.sh", "read n; [ $n -lt 10 ] && echo small || echo large");
    check(&lab, "--reference in-shell").exits(2).says("found nothing to change");
    lab.write("broken/size.c", IN_C.replace("small", "tiny"));
    check(&lab, "--reference broken").exits(1).says("until the reference passes");
    lab.grader("check --suite suite --save x.toml").exits(2).says("--mutants");
}

#[test]
fn the_time_bound_ends_the_search_and_says_so() {
    let slow =
        IN_C.replace("int main(void) {", "#include <unistd.h>\nint main(void) { usleep(600000);");
    let lab = sorting_sizes("size.c", &slow);
    check(&lab, "--seconds 1").exits(0).says("still to try; raise --seconds").never_says("catches");
}

#[test]
fn a_right_solution_must_get_full_marks_and_a_wrong_one_its_score() {
    let lab = Lab::new();
    let sizes = |limit: u8| format!("read n; [ $n -lt {limit} ] && echo small || echo large");
    lab.script("suite/reference", &sizes(10)).script("suite/other", &sizes(11));
    lab.script("suite/loud", &format!("({}) | tr a-z A-Z", sizes(10)))
        .script("suite/half", "echo small");
    let check = |lists: &str| {
        lab.suite(&format!("reference = 'reference'\ntotal = 80\n{lists}"), THIN);
        lab.grader("check --suite suite")
    };
    check("right = ['other']\nwrong = [{ program = 'half', score = 40 }]")
        .exits(0)
        .says("other gets full marks")
        .says("half gets 40 of 80, as it should");
    check("right = ['other', 'loud']").exits(1).says("loud is listed as right, but fails 2 cases");
    check("right = ['gone']").exits(2).says("mend `right`");
    check("wrong = [{ program = 'half', score = 39.5 }]")
        .exits(1)
        .says("should get 39.5, but gets 40");
    lab.grader("check --suite suite --case high").exits(0).never_says("should get");
    check("right = ['other']");
    lab.grader("export student --suite suite --out out").exits(0);
    assert!(!lab.read("out/suite.toml").contains("other") && !lab.path("out/other").exists());
}

#[test]
fn a_solution_may_be_one_source() {
    let lab = sorting_sizes("size.c", IN_C);
    let lists = "right = ['other.c']\nwrong = [{ program = 'half.c', score = 1 }]";
    lab.suite(
        &format!("reference = 'solution/size.c'\nbuild.language = 'auto'\n{HUNT}\n{lists}"),
        THIN,
    );
    lab.write("suite/other.c", IN_C.replace("< 10", "<= 9"))
        .write("suite/half.c", IN_C.replace("10", "99"));
    check(&lab, "")
        .exits(1)
        .says("other.c gets full marks")
        .says("half.c gets 1 of 2")
        .says("size.c:6");
    lab.suite("reference = 'solution'\nbuild.language = 'auto'\nwrong = [{ program = 'half.c', score = 0 }]", THIN);
    lab.write("suite/half.c", "int main( {")
        .grader("check --suite suite")
        .exits(1)
        .says("build-failed");
}

#[test]
fn a_model_with_only_arguments_gets_its_input_there() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\n\
                  int main(int count, char **words) { int n = atoi(words[1]);\nputs(n < 10 ? \"small\" : \"large\"); }";
    let lab = sorting_sizes("size.c", source);
    lab.write(
        "suite/g.toml",
        THIN.replace("stdin = \"3\\n\"", "args = ['3']")
            .replace("stdin = \"15\\n\"", "args = ['15']"),
    );
    check(&lab, "").says("given as arguments");
    proves_and_closes_the_boundary(&lab, "size.c:4");
}
