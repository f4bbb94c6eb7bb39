//! An explanation names a cause only with evidence that ties it to the failure.

use crate::explaining::{case, check, explanation, project};

const UNSET: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
    struct node { int value; struct node *next; };\n\
    int main(int count, char **words) {\n\
    char grades[4096]; int codes[3]; struct node *head = malloc(sizeof *head);\n\
    grades[1] = codes[1] = 1;\n\
    if (!strcmp(words[1], \"pointer\")) return head->next->value;\n\
    if (!strcmp(words[1], \"null\")) { head->next = 0; return head->next->value; }\n\
    if (!strcmp(words[1], \"prints\")) { printf(\"%c\", grades[0]); return 0; }\n\
    if (!strcmp(words[1], \"side\") && head->value == 12345) puts(\"never\");\n\
    return strcmp(words[1], \"exits\") ? 0 : codes[0] & 1;\n}\n";

#[test]
#[ignore = "needs the sanitizers and valgrind"]
fn an_unset_value_is_called_that_as_a_pointer_and_as_output() {
    let cases = [
        case("pointer", "exit = 0"),
        case("null", "exit = 0"),
        case("prints", "stdout = 'Grade A'"),
        case("exits", "exit = 7"),
    ];
    let graded = project("a.c", UNSET, "cc", &cases.concat()).grade("sub");
    check(&graded, "pointer", "src/a.c:8", "never set, from the block made at src/a.c:6");
    check(&graded, "null", "src/a.c:9", "uses a null pointer");
    check(&graded, "prints", "src/a.c:5", "never set, and the program writes out its value");
    check(&graded, "exits", "src/a.c:5", "never set, and the program exits with its value");
    assert!(explanation(&graded, "exits")["is_on_the_way"].is_null());
}

#[test]
#[ignore = "needs the sanitizers and valgrind"]
fn an_unset_value_is_the_cause_only_in_the_run_and_the_output_that_show_it() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint value(int *at) { return *at; }\n\
        int main(int count, char **words) {\n  int **block = malloc(64);\n\
        if (*words[1] == 'u') return value(*block);\n  if (*words[1] == 'n') return value(0);\n\
        FILE *file = fopen(\"saved\", \"w\"); fwrite(block, 64, 1, file); fclose(file);\n  puts(\"19\");\n}\n";
    let cases = [
        case("unset", "exit = 0\npoints = 9"),
        case("null", "exit = 0"),
        case("file", "stdout = '21'"),
    ];
    let graded = project("a.c", source, "cc", &cases.concat()).grade("sub");
    check(&graded, "unset", "src/a.c:3", "never set");
    check(&graded, "null", "src/a.c:3", "a null pointer");
    assert_eq!(explanation(&graded, "file")["is_on_the_way"], true);
}

#[test]
#[ignore = "needs the sanitizers and valgrind"]
fn an_unset_value_that_kills_only_the_sanitized_build_is_called_unset() {
    // The block is used again in the graded build, and fresh with the sanitizers.
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(int count, char **words) {\n\
        long *old = malloc(64); old[4] = 5; old[5] = (long)&count; free(old);\n\
        long *block = malloc(64);\n\
        if (*words[1] == 'd') printf(\"%ld\\n\", 100 / block[4]);\n\
        else printf(\"%d\\n\", *(int *)block[5]);\n}\n";
    let cases = ["divisor", "pointer"].map(|name| case(name, "stdout = 'x'"));
    let graded = project("a.c", source, "cc", &cases.concat()).grade("sub");
    check(&graded, "divisor", "src/a.c:6", "check that the divisor is set");
    check(&graded, "pointer", "src/a.c:7", "never set, from the block made at src/a.c:5");
}

#[test]
#[ignore = "needs the sanitizers and valgrind"]
fn a_divisor_that_is_plainly_zero_is_not_called_unset() {
    let start = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n#include <sys/wait.h>\n\
        int main(int count, char **words) {\n  int none = count - 2, *other = malloc(4);\n\
        if (*other == 77) puts(\"never\");\n";
    for (compiler, rest) in [
        ("cc -O2", "int mean = 9 / none; if (none) printf(\"%d\", mean); else puts(\"none\"); }"),
        ("cc", "if (!fork()) return 9 / none; wait(0); puts(\"none\"); }"),
    ] {
        let lab = project("a.c", &format!("{start}{rest}\n"), compiler, &case("c", "stdout = 'x'"));
        check(&lab.grade("sub"), "c", "src/a.c:8", "divides by zero (or");
    }
}

#[test]
#[ignore = "needs the sanitizers and valgrind"]
fn steady_mistakes_leave_valgrind_for_the_failure_that_comes_of_chance() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(int count, char **words) {\n\
        long *old = malloc(64); old[4] = 987654; free(old);\n\
        long *block = malloc(64);\n\
        if (*words[1] == 'c') printf(\"%ld\\n\", block[4]);\n  else puts(words[1]);\n}\n";
    let steady = ["apple", "berry", "date"]
        .map(|name| case(name, &format!("points = 9\nstdout = '{}'", name.to_uppercase())));
    let cases = steady.concat() + &case("chance", "stdout = \"1\\n\"");
    let graded = project("a.c", source, "cc", &cases).grade("sub");
    check(&graded, "chance", "src/a.c:6", "never set");
}

#[test]
#[ignore = "needs the sanitizers and valgrind"]
fn an_error_that_nothing_ties_to_the_failure_never_takes_the_place_of_what_the_case_found() {
    let side = case("side", "stdout = 'Try again'");
    let lab = project("a.c", UNSET, "cc", &side);
    let graded = lab.grade("sub");
    assert_eq!(explanation(&graded, "side")["is_on_the_way"], true);
    graded.output.says("may or may not be the cause: src/a.c:11").says("Mend first: g/side, for");

    // Its hint fills a brief report, so the other failure gets only a line.
    let hint = format!("exit = 0\npoints = 5\nhint = \"{}\"", "A long hint.\\n".repeat(60));
    let lab = project("a.c", UNSET, "cc", &(case("null", &hint) + &side));
    let output = lab.grader("run sub --suite suite");
    output.says("g/side (1) The output is empty");
    output.says("Also worth mending src/a.c:11: a value that was never set (in g/side)");
}

#[test]
#[ignore = "needs the sanitizers"]
fn a_hang_that_the_sanitizers_make_go_away_is_still_traced_to_its_loop() {
    let source = "#include <stdlib.h>\nstatic int any(void) { return random() % 6; }\n\
        int main(void) {\n  int *heaps = calloc(6, sizeof *heaps);\n  if (heaps[6] != 0)\n\
        while (heaps[any()] == 0)\n      continue;\n  return 0;\n}\n";
    let lab = project("a.c", source, "cc", &case("c", "limits.time = '0.5s'\nexit = 0"));
    let graded = lab.grade("sub");
    check(&graded, "c", "src/a.c:6", "Before that, src/a.c:5 reads past the end");
}

#[test]
#[ignore = "needs the sanitizers"]
fn a_plain_crash_is_explained_without_running_the_cases_that_pass() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(int count, char **words) {\n\
        if (words[1][0] == 'c') return *(volatile int *)0;\n\
        FILE *log = fopen(getenv(\"LOG\"), \"a\");\n  return fputs(\"ran\\n\", log) < 0;\n}\n";
    let cases = ["crash", "fine", "good"].map(|name| case(name, "exit = 0")).concat();
    let lab = project("a.c", source, "cc", "");
    let folder = lab.write("log/runs", "").absolute("log");
    let settings = format!("{}[isolation]\nwrite = ['{folder}']", crate::explaining::MAKE);
    lab.suite(&settings, &format!("[defaults]\nenv.LOG = '{folder}/runs'\n{cases}"));
    check(&lab.grade("sub"), "crash", "src/a.c:4", "a null pointer");
    assert_eq!(lab.read("log/runs"), "ran\nran\n");
}
