//! Runtimes and checkers beyond `cc`, under the default limits and confinement.

use crate::lab::{Lab, REPOSITORY, fixture_source};

/// The wrong prompt has no backstop to fall on, so it ends only if the wait is seen.
const DIALOGUES: &str = r#"[[case]]
name = "right"
session = [{ expect = "Name: ", send = "Ada" }, { expect = "Hello Ada\n" }]
[[case]]
name = "piped"
stdin = "Ada\n"
stdout = "Name: Hello Ada\n"
[[case]]
name = "wrong"
session = [{ expect = "Nom: ", send = "Ada" }]
limits.wall = "1h"
"#;

fn converses(lab: &Lab, settings: &str, target: &str) {
    lab.suite(settings, DIALOGUES)
        .grade(target)
        .are(&["pass", "pass", "wrong-output"])
        .never_says("could not see");
}

#[test]
#[ignore = "needs python3"]
fn python_runs_with_its_modules() {
    let lab = Lab::new();
    lab.write("work/main.py", "#!/usr/bin/env python3\nimport words\nprint('Name: ', end='', flush=True)\nprint(words.HELLO, input())\n");
    converses(lab.write("work/words.py", "HELLO = 'Hello'"), "", "work/main.py");
    lab.grader(&format!("check --suite {REPOSITORY:?}/examples/guess"))
        .exits(0)
        .says("goal-missed")
        .never_says("used by no case");
}

#[test]
#[ignore = "needs python3"]
fn a_python_prompt_counts_as_stdout_on_a_terminal() {
    let lab = Lab::new();
    converses(
        lab.write("work/main.py", "print('Hello', input('Name: '))"),
        "interpreter = [\"python3\"]",
        "work/main.py",
    );
}

#[test]
#[ignore = "needs node"]
fn node_runs_even_with_a_prompt_on_a_timer() {
    let lab = Lab::new();
    let reply = "process.stdin.once('data', (name) => { process.stdout.write('Hello ' + name); process.exit(); });";
    converses(
        lab.write("work/main.js", format!("process.stdout.write('Name: '); {reply}")),
        "interpreter = [\"node\"]",
        "work/main.js",
    );
    lab.write(
        "work/main.js",
        format!("setTimeout(() => process.stdout.write('Name: '), 300); {reply}"),
    )
    .grade("work/main.js --case right")
    .is("pass");
}

#[test]
#[ignore = "needs a JDK"]
fn java_builds_and_runs() {
    let lab = Lab::new();
    let body = r#"System.out.print("Name: "); System.out.println("Hello " + new java.util.Scanner(System.in).nextLine());"#;
    lab.write(
        "work/Main.java",
        format!("public class Main {{ public static void main(String[] args) {{ {body} }} }}"),
    );
    let build = "[build]\ncommand = \"javac *.java && jar cfe main.jar Main *.class\"\nrequire = [\"Main.java\"]";
    converses(
        &lab,
        &format!("binary = \"main.jar\"\ninterpreter = [\"java\", \"-jar\"]\n{build}"),
        "work",
    );
}

fn memory_cases(lab: &Lab) {
    let case = |(name, steps, check)| {
        format!(
            "[[case]]\nname = \"{name}\"\nargs = [{steps}]\nexit = \"any\"\nmemory_check = {check}\n"
        )
    };
    let leak = "\"leak\", \"leak\", \"leak\", \"say:x\"";
    let cases = [
        ("clean", "", true),
        ("leak", leak, true),
        ("overrun", "\"overrun\"", true),
        ("unchecked-leak", leak, false),
    ];
    lab.suite("memory_check = true", &cases.map(case).concat());
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_finds_leaks_and_bad_accesses() {
    for lab in Lab::for_each_user() {
        memory_cases(&lab);
        let graded = lab.install("puppet", "p").grade("p");
        graded
            .are(&["pass", "memory-error", "memory-error", "pass"])
            .says("leaks memory")
            .says("Invalid write of size 1");
    }
}

#[test]
#[ignore = "needs AddressSanitizer's library"]
fn a_sanitizer_build_starts_and_its_report_is_read() {
    for lab in Lab::for_each_user() {
        memory_cases(&lab);
        lab.copy(fixture_source("puppet"), "p.c")
            .shell("cc -g -fsanitize=address -pthread p.c -o p")
            .exits(0);
        lab.grade("p")
            .are(&["pass", "memory-error", "memory-error", "pass"])
            .says("leaks memory")
            .says("heap-buffer-overflow");
        lab.suite("", "[[case]]\nname = \"c\"\nargs = [\"overrun\"]\nexit = 1")
            .grade("p")
            .is("crash");
    }
}

#[test]
#[ignore = "needs valgrind and AddressSanitizer's library"]
fn the_memory_check_sees_behind_a_launcher_and_says_what_it_cannot_see() {
    let lab = Lab::new();
    memory_cases(&lab);
    lab.write("suite/suite.toml", lab.read("suite/suite.toml") + "binary = \"start\"");
    lab.script("work/start", "cd \"$(dirname \"$0\")\" && env ./p \"$@\"; true")
        .install("puppet", "work/p");
    lab.grade("work").are(&["pass", "memory-error", "memory-error", "pass"]);
    let compile = |flag: &str| {
        lab.shell(&format!("cc {flag} -pthread {} -o work/p", fixture_source("puppet")))
            .exits(0)
            .code
    };
    compile("-fsanitize=address");
    lab.grade("work").are(&["pass", "memory-error", "memory-error", "pass"]);
    compile("-static");
    for target in ["work", "work/p"] {
        lab.grade(&format!("{target} --case clean")).is("grader-error").says("linked statically");
    }
    lab.script("work/start", "true")
        .grade("work --case clean")
        .is("grader-error")
        .says("this script started none");
}
