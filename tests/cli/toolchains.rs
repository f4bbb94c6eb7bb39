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

const ORDINARY: [(&str, &str); 4] = [
    (
        "main.py",
        r#"
import concurrent.futures as futures, multiprocessing, os, random, shutil, subprocess, sys, tempfile, threading, time
if __name__ == "__main__":
    with multiprocessing.Pool(2) as pool, futures.ProcessPoolExecutor(2) as other, tempfile.TemporaryDirectory(dir="/tmp") as folder:
        assert pool.map(abs, [-1]) == [other.submit(abs, 1).result(timeout=5)]
        shutil.copy2(__file__, folder)
    start = time.time()
    assert not threading.Event().wait(0.05) and time.sleep(0.05) is None and 0.09 < time.time() - start < 5
    try:
        subprocess.run(["sleep", "9"], timeout=0.1)
    except subprocess.TimeoutExpired:
        print("ok", flush=True)
    print(random.random(), os.urandom(4), list(set("abcdefgh")), file=sys.stderr)
"#,
    ),
    (
        "Main.java",
        r#"
import java.nio.file.*; import java.util.concurrent.*;
public class Main { public static void main(String[] args) throws Exception {
    Files.copy(Files.createTempFile("a", "b"), Path.of("copy"), StandardCopyOption.COPY_ATTRIBUTES);
    ExecutorService pool = Executors.newFixedThreadPool(4);
    long start = System.currentTimeMillis();
    try { pool.submit(() -> { Thread.sleep(9000); return 1; }).get(100, TimeUnit.MILLISECONDS); }
    catch (TimeoutException late) { System.out.println(System.currentTimeMillis() - start >= 90 ? "ok" : "early"); }
    pool.shutdownNow();
    System.err.println("Java draws from the steady clock");
} }"#,
    ),
    (
        "main.js",
        r#"
const fs = require("fs"), { Worker } = require("worker_threads"), start = Date.now();
fs.copyFileSync(__filename, fs.mkdtempSync("/tmp/x") + "/copy");
require("os").userInfo();
console.error(Math.random());
new Worker("0", { eval: true }).on("exit", () => setTimeout(() => console.log(Date.now() - start >= 40 ? "ok" : "early"), 50));
"#,
    ),
    (
        "main.cpp",
        r#"
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <random>
int main() {
    unsigned drawn = 0;
    std::ifstream("/dev/urandom").read((char *)&drawn, sizeof drawn);
    std::ofstream("/tmp/a") << 1;
    std::filesystem::copy_file("/tmp/a", "b");
    std::promise<int> never;
    auto until = std::chrono::system_clock::now() + std::chrono::milliseconds(50);
    if (never.get_future().wait_until(until) == std::future_status::timeout) std::cout << "ok\n";
    std::cerr << drawn << ' ' << std::random_device()();
}"#,
    ),
];

#[test]
#[ignore = "needs python3, a JDK, node and c++"]
fn ordinary_programs_pass_and_draw_the_same_every_time() {
    for (name, source) in ORDINARY {
        let lab = Lab::new();
        if lab.has_guard("private machine") {
            let cases = "[defaults]\nstdout = \"ok\\n\"\n[[case]]\nname = \"fixed\"\nexit = 0\n[[case]]\nname = \"real\"\nexit = 0\nclock = \"real\"\n[[case]]\nname = \"draws\"\nstderr = \"\"\npoints = 0";
            lab.write(&format!("work/{name}"), source)
                .suite("clock = \"fixed\"\nbuild.language = \"auto\"", cases);
            let [first, second] = [1, 3].map(|jobs| lab.grade(&format!("work -j {jobs}")));
            first.are(&["pass", "pass", "wrong-output"]);
            assert_eq!(first.report, second.report);
        }
    }
}

#[test]
#[ignore = "needs node and GNU readline"]
fn a_line_editor_s_echo_is_neither_held_against_a_program_nor_taken_for_its_answer() {
    let node = "const lines = require('readline').createInterface(process.stdin, process.stdout); lines.question('Name: ', (name) => { console.log(ANSWER); lines.close(); });";
    let c = "#include <stdio.h>\n#include <readline/readline.h>\nint main(void) { char *name = readline(\"Name: \"); puts(ANSWER); }";
    let cases = "[[case]]\nname = \"exact\"\nsession = [{ expect = \"Name: \", send = \"Liv\" }, { expect = \"Liv\\n\" }]\n[[case]]\nname = \"loose\"\nsession = [{ expect = \"Name: \", send = \"Liv\" }, { expect.contains = \"Liv\" }]";
    for (name, source) in [("main.js", node), ("main.c", c)] {
        let lab = Lab::new();
        lab.suite("[build]\nlanguage = \"auto\"\nenv.LDFLAGS = \"-lreadline\"", cases);
        lab.write(name, source.replace("ANSWER", "name")).grade(name).is("pass");
        lab.write(name, source.replace("ANSWER", "\"Bye\"")).grade(name).is("wrong-output");
    }
}
