//! Nothing from a hidden case or from staff's files reaches a student.

use crate::explaining::{MAKE, case, project};
use crate::lab::Lab;

#[test]
#[ignore = "needs addr2line"]
fn no_line_of_staff_s_is_quoted_wherever_the_build_has_put_it() {
    let driver = "#include <stdio.h>\nint *twice(int); /* STAFF-ONLY */\nint secret_case(void) { return *twice(2); }\nint main(void) { printf(\"%d frome\\n\", secret_case()); }\n";
    for (rule, body, quoted) in [
        ("mkdir b && cp *.c b && cc -o prog b/*.c", "return 0;", ""),
        (
            "sed -i s/main/own_main/ twice.c && cc -o prog *.c",
            "*(int *)0 = 1;\n/* main */\nreturn 0;",
            "/* main */",
        ),
        ("cat driver.c twice.c > all.c && cc -o prog all.c", "return 0;", ""),
        ("cat driver.c >> twice.c && cc -o prog twice.c", "static int four = 4; return &four;", ""),
        ("mkdir b && cp *.c b && cc -o prog b/*.c", "*(int *)0 = 1; return 0; /* OWN */", "OWN"),
    ] {
        let lab = Lab::new();
        let source = format!("int *twice(int n) {{ {body} }}\r\n");
        lab.suite(
            &format!("{MAKE}files.'driver.c'.file = 'driver.c'"),
            &case("a", "stdout = \"4 from\\n\""),
        );
        lab.write("suite/driver.c", driver).write("sub/twice.c", source);
        lab.write("sub/Makefile", format!("prog:\n\t{rule}\n"));
        lab.grade("sub")
            .output
            .exits(1)
            .says(quoted)
            .never_says("STAFF-ONLY")
            .never_says("printf")
            .never_says("secret_case");
    }
}

const DRIVER: &str = "#include <stdio.h>\nint twice(int);\nint main(void) {\n\tint k=42;\n\treturn twice(k) == 84 /* STAFF-ONLY */ ? missing : 1;\n}\n";

#[test]
fn the_log_of_a_failed_build_has_the_compiler_s_words_but_no_line_of_staff_s() {
    for rule in [
        "cc -Wall -o prog *.c",
        "cp driver.c mine.c && cc -o prog mine.c",
        "cat -n driver.c; false",
    ] {
        let lab = Lab::new();
        lab.suite(&format!("{MAKE}files.'driver.c'.file = 'driver.c'"), &case("a", "exit = 0"));
        lab.write("suite/driver.c", DRIVER).write("sub/twice.c", "int twice(int);\n");
        lab.write("sub/Makefile", format!("prog:\n\t{rule}\n"));
        let graded = lab.grade("sub");
        let output = graded.is("build-failed").says("(a line of staff's)");
        output.never_says("STAFF-ONLY").never_says("k=42");
        // The student has this line too.
        output.says(if rule.starts_with("cat") { "int twice(int);" } else { "missing" });
        assert!(!lab.read("report.json").contains("STAFF-ONLY"));
    }
}

#[test]
#[ignore = "needs python3"]
fn a_traceback_has_the_student_s_lines_but_none_of_staff_s() {
    let lab = Lab::new();
    let settings = "binary = 'driver.py'\ninterpreter = ['python3']\n[build]\ncommand = 'true'\n\
                    files.'driver.py'.file = 'driver.py'";
    lab.suite(settings, &case("a", "exit = 0"));
    lab.write("suite/driver.py", "import lab\nassert lab.half(0) == 1234  # STAFF-ONLY\n");
    lab.write("sub/lab.py", "def half(n):\n    return 1 / n  # OWN\n");
    lab.grade("sub").output.exits(1).says("# OWN").never_says("STAFF-ONLY");
    lab.suite(settings, &case("a", "stderr = ''"));
    lab.grade("sub").output.exits(1).says("# OWN").never_says("STAFF-ONLY");
}

const OVERFLOWS: &str = "#include <stdlib.h>\nint main(int count, char **words) {\n\
    volatile int large = atoi(words[1]) * 1000;\n  return 0;\n}\n";

/// One that passes, with `more` keys, and one that fails.
fn cases(more: &str) -> String {
    case("7654321", &format!("exit = 0\n{more}")) + &case("9999999", "exit = 1")
}

#[test]
#[ignore = "needs the sanitizers"]
fn an_error_seen_in_a_passing_case_goes_from_the_page_when_that_case_is_hidden() {
    // Its work is at hand, or is not selected, or is gone.
    let hidden = cases("hidden = true");
    let renamed = hidden.replacen("name = \"7654321", "name = \"secret", 1);
    let reused = renamed.clone() + "[[case]]\nname = '7654321'\nargs = ['1']\nexit = 0\n";
    for (again, now) in [
        ("class", &reused),
        ("class --student bo", &reused),
        ("class --student bo --case 9999999", &renamed),
        ("class", &hidden),
        ("class --student bo", &hidden),
        ("", &hidden),
        ("class", &renamed),
        ("class --student bo", &renamed),
    ] {
        let lab = project("a.c", OVERFLOWS, "cc", &cases(""));
        lab.copy("sub", "class/ada").copy("sub", "class/bo");
        lab.grader("batch class --suite suite --out out").exits(0);
        let page = || lab.read("out/students/ada/feedback.html");
        assert!(page().contains("7654321 * 1000"));
        if again.is_empty() {
            std::fs::remove_dir_all(lab.path("class")).unwrap();
        }
        lab.suite(MAKE, now);
        lab.grader(&format!("batch {again} --suite suite --out out")).exits(0);
        assert!(!page().contains("7654321 * 1000"), "{again}");
        assert!(lab.read("out/students/ada/result.json").contains("7654321 * 1000"), "{again}");
    }
}

#[test]
#[ignore = "needs the sanitizers"]
fn the_page_follows_a_case_that_is_hidden_and_then_shown_again() {
    let secret = case("1", "exit = 0\nhidden = true");
    // The added case leaves the other student outdated.
    let added = case("2", "exit = 0");
    for (first, again, more) in
        [("", "", ""), ("", "--student bo", &*added), ("--case 9999999", "--student bo", "")]
    {
        let lab = project("a.c", OVERFLOWS, "cc", &(cases("") + &secret));
        lab.copy("sub", "class/ada").copy("sub", "class/bo");
        let is_shown_after = |options: &str| {
            lab.grader(&format!("batch class --suite suite --out out {first} {options}")).exits(0);
            lab.read("out/students/ada/feedback.html").contains("7654321 * 1000")
        };
        assert!(is_shown_after(""), "{first} {again}");
        lab.suite(MAKE, &(cases("hidden = true") + &secret + more));
        assert!(!is_shown_after(again), "{first} {again}");
        lab.suite(MAKE, &(cases("") + &secret + more));
        assert!(is_shown_after(again), "{first} {again}");

        lab.suite(MAKE, &(cases("hidden = true") + more));
        assert!(!is_shown_after(again), "{first} {again}");
        lab.suite(MAKE, &(case("9999999", "exit = 1") + more));
        assert!(!is_shown_after(""), "deleted: {first} {again}");
    }
}

#[test]
#[ignore = "needs the sanitizers"]
fn an_input_that_a_referee_no_longer_gives_goes_from_the_page() {
    let source = "#include <stdio.h>\nint main(void) {\n  int number = 0;\n  scanf(\"%d\", &number);\n\
                  volatile int large = number * 1000;\n  return 0;\n}\n";
    let cases = "[[case]]\nname = 'passes'\nreferee.command = ['sh', './referee.sh']\n\
                 [[case]]\nname = 'fails'\nstdin = '9999999'\nexit = 1\n";
    let referee = |number: u32| {
        format!(
            "read -r _\necho '{{\"send\": \"{number}\"}}'\nread -r _\necho '{{\"verdict\": \"pass\"}}'\n"
        )
    };
    let lab = project("a.c", source, "cc", cases);
    lab.copy("sub", "class/ada");
    for (number, is_shown) in [(7654321, true), (1, false)] {
        lab.write("suite/referee.sh", referee(number));
        lab.grader("batch class --suite suite --out out").exits(0);
        assert_eq!(lab.read("out/students/ada/feedback.html").contains("7654321 * 1000"), is_shown);
    }
}
