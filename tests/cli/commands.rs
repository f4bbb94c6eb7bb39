//! `run`, `in_project`, `setup` and fixtures.

use crate::lab::{Lab, REPOSITORY};

fn cases(cases: &[&str]) -> String {
    (0..)
        .zip(cases)
        .map(|(number, case)| format!("[[case]]\nname = \"c{number}\"\n{case}\n"))
        .collect()
}

#[test]
fn the_example_suites_prove_themselves() {
    let lab = Lab::new();
    for (name, said) in [("library", "unit/stack::grows (crash)"), ("shell", "reference")] {
        let suite = format!("--suite {REPOSITORY:?}/examples/{name}");
        lab.grader(&format!("check {suite}")).exits(0).says(said).never_says("used by no case");
        lab.grader(&format!("bless --check {suite}")).exits(0);
    }
}

#[test]
fn several_programs_make_a_pipeline_with_the_student_s_own_data() {
    for lab in Lab::for_each_host() {
        lab.script("work/src/up", "tr a-z A-Z")
            .script("work/src/twice", "sed p")
            .write("work/words.txt", "hi\n");
        lab.suite(
            "[build]\ncommand = 'cp src/up src/twice .'",
            &cases(&[
                "run = './up < words.txt | ./twice'\nstdout = \"HI\\nHI\\n\"",
                "run = ['echo', '$HOME *']\nstdout = \"$HOME *\\n\"",
                "setup = 'ln words.txt same'\nrun = './twice < same > out'\noutput_files.out = \"hi\\nhi\\n\"",
                "run = './absent'\nexit = 0",
            ]),
        );
        lab.grade("work")
            .are(&["pass", "pass", "pass", "wrong-exit"])
            .says("By hand: (cd ./work && cp src/up src/twice . && ./absent)");
        lab.shell("cd work && $GRADER run --suite ../suite --case c0").exits(0);
    }
}

#[test]
fn nothing_that_a_case_does_to_the_project_reaches_the_next() {
    const LOOK: &str = "find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; cat a d/b";
    let expected = "stdout = \"./a f 644 \\n./d d 755 \\n./d/b f 644 \\n./l l 777 a\\n12\"";
    for lab in Lab::for_each_host() {
        lab.write("work/a", "1").write("work/d/b", "2").shell("ln -s a work/l").exits(0);
        let deeds = [
            "printf 3 > a",
            "rm -r d l",
            "mv d e; ln -s e d",
            "chmod 0 d/b d a .",
            "rm a; mkdir -p a/x/y",
            "mv a t; mv d/b a; mv t d/b",
            "rm d/b; mkfifo d/b",
            "true",
        ];
        let all: Vec<String> = deeds
            .iter()
            .map(|deed| {
                format!("run = \"\"\"{}; {deed}\"\"\"\n{expected}", LOOK.replace('\\', "\\\\"))
            })
            .collect();
        lab.suite("", &cases(&Vec::from_iter(all.iter().map(String::as_str))))
            .grade("work -j 1")
            .is("pass");
        assert_eq!(lab.read("work/a"), "1");
    }
}

#[test]
fn a_lone_program_is_a_project_under_the_suite_s_name() {
    let lab = Lab::new();
    lab.copy("/bin/cat", "bin/mine").script("bin/script", "cat \"$@\"");
    lab.suite(
        "binary = 'cat'",
        &cases(&[
            "run = 'echo a | ./cat'\nstdout = \"a\\n\"",
            "in_project = true\nargs = ['cat']\nstdout.search = '.'",
        ]),
    );
    lab.grade("bin/mine").is("pass");
    lab.grade("bin/script").is("pass");
}

#[test]
fn the_binary_s_name_starts_the_program_whatever_else_has_that_name() {
    let lab = Lab::new();
    let case = cases(&[
        "run = 'true && ./add | cat'\nstdout = \"3\\n\"",
        "run = ['./add']\nstdout = \"3\\n\"",
    ]);
    lab.write("nested/add/main.c", "int puts(const char *); int main(void) { puts(\"3\"); }")
        .write("nested/README", "");
    lab.suite("binary = 'add'\nbuild.language = 'auto'", &case).grade("nested").is("pass");
    lab.write("bare/add", "BEGIN { print 3 }")
        .suite("binary = 'add'\ninterpreter = ['awk', '-f']", &case);
    lab.grade("bare").is("pass");
    lab.grade("bare/add").is("pass");
}

#[test]
#[ignore = "needs valgrind"]
fn the_memory_check_sees_a_program_that_the_case_builds() {
    let lab = Lab::new();
    for (body, verdict) in
        [("free(block);", "pass"), ("block[4] = 1; free(block);", "memory-error")]
    {
        lab.write(
            "work/p.c",
            format!("#include <stdlib.h>\nint main(void) {{ char *block = malloc(4); {body} }}"),
        );
        let ways = ["", "-fsanitize=address"].map(|flag| {
            format!("setup = 'cc {flag} p.c'\nrun = './a.out | cat'\nexit = 0\nmemory_check = true")
        });
        lab.suite("memory_check = true", &cases(&ways.each_ref().map(String::as_str)))
            .grade("work")
            .is(verdict);
    }
}

#[test]
fn a_crash_anywhere_in_a_command_is_a_crash_and_an_exit_code_is_not() {
    for lab in Lab::for_each_host() {
        lab.script("work/boom", "echo a; kill -SEGV $$")
            .script("work/outer", "./boom; exit $?")
            .script("work/odd", "exit 139");
        let crashes =
            ["'./boom'", "['./boom']", "'./outer'", "'./boom | cat'", "'(./boom; true); true'"];
        let crashes = crashes.map(|run| format!("run = {run}\nexit = 'any'"));
        // Only the preloaded library sees the last two.
        let seen = if cfg!(portable) { 3 } else { 5 };
        lab.suite("", &cases(&crashes.each_ref().map(String::as_str)[..seen]))
            .grade("work")
            .is("crash")
            .says("SIGSEGV");
        lab.suite(
            "",
            &cases(&["run = './odd; exit $?'\nexit = 139", "run = 'yes | head -1'\nexit = 0"]),
        )
        .grade("work")
        .is("pass");
    }
}

#[test]
fn a_failed_setup_or_a_missing_tool_is_no_mark() {
    let lab = Lab::new();
    lab.write("work/a", "");
    for (case, said) in [
        ("setup = 'cat nothing'\nrun = 'true'", "setup `cat nothing` exited with 1"),
        ("run = 'no-such-tool a | cat'\nstdout = 'a'", "needs \"no-such-tool\""),
        ("run = ['no-such-tool']", "needs \"no-such-tool\""),
    ] {
        lab.suite("", &cases(&[&format!("{case}\nexit = 0")]))
            .grade("work")
            .is("grader-error")
            .exits(3)
            .says(said);
    }
}

#[test]
fn a_tool_outside_the_system_s_folders_is_found_on_the_path() {
    for lab in Lab::for_each_host() {
        lab.script("kit/bin/greet", "cat \"$(dirname \"$0\")/../lib/text\"")
            .write("kit/lib/text", "hello")
            .write("work/a", "");
        lab.suite("", &cases(&["run = 'greet'\nstdout = 'hello'"]));
        lab.shell("PATH=$PWD/kit/bin:$PATH $GRADER run work --suite suite").exits(0);
    }
}

#[test]
fn fixtures_have_their_folders_links_and_modes_whoever_grades() {
    for lab in Lab::for_each_host() {
        lab.script("suite/data/tool", "echo ran")
            .shell("mkdir suite/data/empty; ln -s tool suite/data/alias")
            .exits(0);
        lab.script("bin/s", "d/alias; ls d; readlink latest; cat locked || echo denied");
        let case = "files.d = { dir = 'data' }\nfiles.locked = { text = 'x', mode = '000' }\nfiles.latest = { link = 'gone' }\nstdout = \"ran\\nalias\\nempty\\ntool\\ngone\\ndenied\\n\"";
        lab.suite("", &cases(&[case])).grade("bin/s").is("pass");
        lab.grade("bin/s --isolation off").is("pass");
    }
}

#[test]
fn a_student_s_link_does_not_lead_a_fixture_out_of_the_project() {
    let lab = Lab::new();
    lab.write("outside/keep", "mine").write("work/a", "");
    let build = format!("[build]\ncommand = 'ln -s {} data'", lab.absolute("outside"));
    lab.suite(
        &build,
        &cases(&["files.'data/keep' = 'staff'\nrun = 'cat data/keep'\nstdout = 'staff'"]),
    )
    .grade("work")
    .is("pass");
    assert_eq!(lab.read("outside/keep"), "mine");
}

#[test]
fn hunt_saves_a_case_with_its_command_and_fixtures() {
    let lab = Lab::new();
    lab.script("suite/right/p", "cat")
        .script("work/p", "tr 7 8")
        .script("suite/generate", "echo 7")
        .write("suite/data/x", "");
    let model = "run = './p | cat - l'\nsetup = 'touch made'\nstdin = ''\nfiles.d = { dir = 'data' }\nfiles.l = { link = 'd/x' }\nstdout = ''\nstderr.not.contains = 'x'\noutput_files.core.absent = true";
    lab.suite("reference = 'right'\nhunt.generator.command = ['./generate']", &cases(&[model]));
    lab.grader("hunt work --suite suite --save suite/h.toml").exits(1);
    lab.grade("work").are(&["pass", "wrong-output"]);
    lab.grade("suite/right").is("pass");
}

#[test]
fn a_misused_key_is_refused_with_its_line() {
    let lab = Lab::new();
    for (case, said) in [
        ("run = 'a'\nargs = ['b']", "`args` cannot go with `run`"),
        ("run = []", "a command for sh"),
        ("files.a = { text = 'x', mode = 644 }", "three octal digits"),
        ("files.a = { dir = 'nowhere' }", "there is no folder"),
        ("files.a = { link = 'b' }\nfiles.'a/c' = ''", "both a file and a folder"),
        ("stdout.absent = true", "only a file can be `absent`"),
        ("stdout.sha256 = 'abc'", "64 hexadecimal digits"),
        ("stdout = { contains = 'a', ignore = ['line-order'] }", "cannot go with `contains`"),
        ("results = { junit = 'r.xml' }", "run `grader bless`"),
        ("results = { tap = 'stdout', tests = ['a', 'a'] }", "listed twice"),
        ("session = [{ keys = '<Dwon>' }]", "there is no key <Dwon>"),
        ("session = [{ signal = 'STOPP' }]", "`signal` cannot be"),
        ("session = [{ keys = 'a', send = 'b' }]", "make it two steps"),
        ("terminal = false\nsession = [{ screen = 'a' }]", "need a terminal"),
        ("needs = ['c9']", "matches no case"),
        ("needs = ['g/c0']", "needs itself"),
        ("each = '*.in'", "named after its file"),
    ] {
        lab.suite("", &cases(&[&format!("exit = 0\n{case}")]))
            .grader("list --suite suite")
            .exits(2)
            .says("g.toml:")
            .says(said);
    }
}
