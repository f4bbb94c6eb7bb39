//! Right programs that this machine, the confinement or the compiler could make look wrong.

use crate::lab::Lab;

const ASKS: &str = "session = [{ expect = 'N: ', send = '2' }, { expect = \"4\\n\" }]";

fn grade_timers(settings: &str, ways: &[&str], rest: &str, verdict: &str) {
    let lab = Lab::new();
    let case = |way: &&str| format!("[[case]]\nname = \"{way}\"\nargs = ['{way}'{rest}\n");
    lab.install("timers", "p").suite(settings, &ways.iter().map(case).collect::<String>());
    lab.grade("./p").is(verdict);
}

#[test]
fn a_program_may_poll_for_input_or_prompt_from_a_timer() {
    let limits = "limits = { time = '300ms', wall = '700ms' }";
    grade_timers(limits, &["naps", "spins", "thread", "signal"], &format!("]\n{ASKS}"), "pass");
    let wrong = format!("]\n{}", ASKS.replace("4", "5"));
    grade_timers(limits, &["naps", "spins", "thread", "signal"], &wrong, "wrong-output");
}

#[test]
fn a_program_that_polls_and_then_hangs_is_not_waiting() {
    let rest =
        "]\nsession = [{ expect = 'N: ', send = '2' }, { expect = \"4\\n\" }]\nexit = 'waiting'";
    grade_timers("limits = { time = '300ms', wall = '700ms' }", &["hangs"], rest, "timeout");
}

#[test]
fn the_fixed_clock_follows_every_kind_of_timer() {
    let rest = ", 'timed']\nstdout = \"N: 0.2\\n\"";
    grade_timers("clock = 'fixed'", &["alarm", "timerfd", "posix"], rest, "pass");
}

#[test]
fn the_terminal_says_where_its_cursor_is() {
    let lab = Lab::new();
    let body = r"stty raw -echo; printf '\033[5;7H\033[6n'; head -c 6 | tr -d '\033'; head -c 1";
    let case = "[[case]]\nname = 'c'\nsession = [{ screen.contains = '[5;7R', keys = 'q' }]";
    lab.script("p", body).suite("", case).grade("./p").is("pass");
    let on_stderr = r"stty raw; printf 'a\033[6n' >&2; head -c 6 | tr -d '\033'; head -c 1";
    let lines = "[[case]]\nname = 'c'\nsession = [{ expect = '[1;1R', send = 'q' }]";
    lab.script("p", on_stderr).suite("", lines).grade("./p").is("pass");
}

#[test]
fn a_folder_that_its_owner_cannot_list_is_still_measured() {
    let lab = Lab::unprivileged();
    let case = "[[case]]\nname = 'c'\nstdout = \"363\\n\"\nlimits.disk = '1MiB'";
    lab.suite("", case)
        .script("p", "mkdir -m 363 out; stat -c %a out 2>/dev/null || stat -f %Lp out")
        .grade("./p")
        .is("pass");
    let fill = "mkdir -m 363 out; for n in 1 2 3; do head -c 500000 /dev/zero >out/$n; done";
    lab.script("p", fill).grade("./p").is("disk-limit");
}

#[test]
fn a_tool_of_a_virtual_environment_finds_its_interpreter() {
    let lab = Lab::new();
    lab.shell(
        "mkdir -p run/bin env/bin && cp -L /bin/sh run/bin/i && ln -s $PWD/run/bin/i env/bin",
    )
    .exits(0);
    lab.write("env/bin/tool", format!("#!{}\necho ok\n", lab.absolute("env/bin/i")))
        .set_mode("env/bin/tool", 0o755)
        .write("work/a.txt", "")
        .suite("", "[[case]]\nname = 'c'\nrun = 'tool'\nstdout = \"ok\\n\"");
    let path = format!("{}:/usr/bin:/bin", lab.absolute("env/bin"));
    lab.graded(lab.grader_command("run work --suite suite").env("PATH", path)).is("pass");
}

#[test]
fn no_other_program_of_a_tool_s_name_runs_in_its_place() {
    let lab = Lab::new();
    for (tool, text) in
        [("one/bin/b", "b"), ("two/bin/a", "a"), ("two/bin/b", "no"), ("suite/env/bin/ls", "ls")]
    {
        lab.script(tool, &format!("printf {text}"));
    }
    lab.write("work/x.txt", "")
        .suite("", "[[case]]\nname = 'c'\nrun = 'a; b; ls'\nstdout = 'abls'");
    let path = ["one/bin", "two/bin", "suite/env/bin"].map(|folder| lab.absolute(folder)).join(":");
    let grade = || {
        lab.graded(lab.grader_command("run work --suite suite").env("PATH", format!("{path}:/bin")))
    };
    if Lab::new().has_guard("files") {
        grade().is("grader-error").says("env/bin/ls");
    }
    lab.write("suite/env/pyvenv.cfg", "");
    grade().is("pass");
    lab.suite("binary = 'wc'", "[[case]]\nname = 'c'\nrun = 'echo | wc'\nexit = 0")
        .script("work/wc", "exit 1");
    lab.grade("work").is("grader-error").says("Write ./wc");
}

#[test]
fn nothing_that_a_referee_writes_reaches_the_next_case() {
    let lab = Lab::new();
    let referee = r#"read -r line; : >"$GRADER_WORK_DIR/answer"; echo '{"verdict": "pass"}'"#;
    let cases = "[[case]]\nname = 'a'\nstdin = ''\nreferee.command = ['./referee']\n\
                 [[case]]\nname = 'b'\nstdout = ''";
    lab.script("suite/referee", referee)
        .script("p", "ls")
        .suite("", cases)
        .grade("./p -j 1")
        .is("pass");
}

#[test]
#[cfg(target_os = "linux")]
fn a_call_that_the_compiler_put_in_is_allowed_and_the_same_call_written_out_is_not() {
    let lab = Lab::new();
    let case = "[[case]]\nname = 'c'\ncheck.allowed_functions = ['printf', 'fprintf', 'isalpha']";
    lab.suite("binary = 'p'\nbuild.command = 'cc -O2 -o p p.c'", case);
    let source = |call: &str| {
        format!(
            "#include <ctype.h>\n#include <stdio.h>\nint main(int n, char **w) {{ printf(\"a\\n\"); \
             printf(\"b\"); fprintf(stderr, \"cd\"); {call}; return isalpha(**w) + n; }}"
        )
    };
    lab.write("work/p.c", source("")).grade("work").is("pass");
    lab.write("work/p.c", source("puts(*w)"))
        .grade("work")
        .is("rule-broken")
        .says("allowed: puts.");
    lab.suite(
        "binary = 'p'\nbuild.command = '/usr/bin/env -i /usr/bin/cc -B/usr/bin -o p p.c'",
        case,
    );
    lab.grade("work").is("grader-error").says("uses puts");
}

#[test]
fn a_fallback_is_not_paid_for_again_in_the_make_rules() {
    let rules =
        ["re", "no-relink"].map(|it| format!("[[case]]\nname = '{it}'\ncheck.make = '{it}'\n"));
    let makefile =
        "p: p.c\n\tcc $(WARN) -o p p.c\nWARN ?= -Wall -Werror\nre:\n\trm -f p\n\t$(MAKE)\n";
    for fallback in [
        "command = 'make || cc -o p p.c'",
        "command = 'make WARN=-w'",
        "command = 'WARN= make'",
        "language = 'c'",
    ] {
        for lab in [Lab::new(), Lab::new().without_namespaces()] {
            let settings = format!(
                "binary = 'p'\nbuild.command = 'make'\nbuild.fallback = [{{ {fallback} }}]"
            );
            lab.suite(&settings, &rules.concat())
                .write("work/p.c", "int main(void) { int unused; }");
            lab.write("work/Makefile", makefile).grade("work").is("pass").says("fallback");
            lab.write("work/Makefile", makefile.replace("re:", "again:"));
            lab.grade("work").are(&["rule-broken", "pass"]);
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
#[cfg(not(portable))]
fn the_32_bit_system_calls_work_and_those_that_no_guard_could_check_give_no_mark() {
    let program = |call: u32| {
        format!(
            ".globl _start\n_start: mov $3, %eax; xor %ebx, %ebx; mov $text, %ecx; mov $2, %edx; int $0x80\n\
             mov ${call}, %eax; mov $1, %ebx; int $0x80\nmov $1, %eax; xor %ebx, %ebx; int $0x80\n.lcomm text, 2\n"
        )
    };
    let (write, socketcall) = (4, 102);
    for lab in Lab::for_each_host() {
        let case =
            "[[case]]\nname = 'c'\nsession = [{ expect = '', send = 'a' }, { expect = \"a\\n\" }]";
        lab.suite(
            "binary = 'p'\nbuild.command = 'as --32 -o p.o p.s && ld -m elf_i386 -o p p.o'",
            case,
        );
        lab.write("work/p.s", program(write)).grade("work").is("pass").never_says("could not see");
        lab.write("work/p.s", program(socketcall)).grade("work").is("grader-error").says("32-bit");
    }
}

#[test]
#[ignore = "needs valgrind"]
fn a_sanitizer_that_is_linked_in_checks_memory_itself() {
    let lab = Lab::new();
    lab.suite("", "[[case]]\nname = 'c'\nexit = 0\nmemory_check = true");
    for (body, verdict) in
        [("", "pass"), ("char *volatile p = malloc(1); p[1] = 0;", "memory-error")]
    {
        lab.write("p.c", format!("#include <stdlib.h>\nint main(void) {{ {body} }}"));
        lab.shell("cc -s -fsanitize=address -static-libasan -o p p.c").exits(0);
        lab.grade("./p --memory-check").is(verdict);
    }
}

#[test]
#[cfg(portable)]
fn a_mac_s_stand_in_for_a_missing_tool_is_no_failure_of_the_student_s() {
    let lab = Lab::new();
    for tool in ["make", "lang"] {
        lab.script(
            &format!("kit/bin/{tool}"),
            "echo 'xcrun: error: invalid active developer path' >&2; exit 1",
        );
    }
    lab.write("work/Makefile", "").write("work/p", "");
    for settings in ["build.command = 'make'", "interpreter = ['lang']"] {
        lab.suite(&format!("binary = 'p'\n{settings}"), "[[case]]\nname = 'c'\nexit = 0");
        lab.shell("PATH=$PWD/kit/bin:$PATH $GRADER run work --suite suite")
            .exits(3)
            .says("xcode-select --install");
    }
}
