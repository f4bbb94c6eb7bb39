//! Each guard, as root and as an ordinary user, with a private machine and without, against files and listeners made here.
//!
//! Every attempt is also made with isolation off, to show that it is the guard that stops it.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use crate::lab::{Lab, Output};

#[track_caller]
fn denies(lab: &Lab, guard: &str, step: &str) {
    if lab.has_guard(guard) {
        lab.puppet(&format!("args = [{step:?}]\nstdout = \"denied\\n\"")).is("pass");
        lab.grade("bin/puppet --isolation off")
            .is("wrong-output")
            .says("\"allowed\"")
            .says("Confinement: none");
    }
}

#[test]
fn files_outside_cannot_be_read_or_changed() {
    for lab in Lab::for_each_host() {
        lab.install("puppet", "bin/classmate");
        let grader = lab.grader_path().display().to_string();
        for path in [lab.absolute("suite/g.toml"), lab.absolute("bin/classmate"), grader] {
            denies(&lab, "files", &format!("open:{path}"));
        }
        denies(&lab, "files", &format!("exec:{}", lab.absolute("bin/classmate")));
        denies(&lab, "files", &format!("create:{}", lab.absolute("new")));
        for (guard, verb) in [
            ("files", "link"),
            ("truncation", "truncate"),
            ("system calls", "chmod"),
            ("system calls", "utime"),
            ("files", "unlink"),
        ] {
            denies(
                lab.write("precious", "data"),
                guard,
                &format!("{verb}:{}", lab.absolute("precious")),
            );
        }
    }
}

#[test]
fn the_network_and_local_sockets_are_closed() {
    for lab in Lab::for_each_host() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        denies(&lab, "network", &format!("connect:{}", listener.local_addr().unwrap().port()));
        let _named = UnixListener::bind(lab.path("socket")).unwrap();
        denies(&lab, "network", &format!("connect-unix:{}", lab.absolute("socket")));
    }
}

#[test]
fn the_grader_s_processes_are_out_of_reach() {
    for lab in Lab::for_each_host() {
        denies(&lab, "signals", "signal-parent");
        denies(&lab, "system calls", "limit-parent");
        denies(&lab, "files", "parent-environment");
    }
}

#[test]
fn the_system_and_the_working_folder_are_usable() {
    for lab in Lab::for_each_host() {
        lab.script("s", "set -e; cat /etc/passwd > /dev/null; mkdir a b; touch a/f; mv a/f b; echo ok > $TMPDIR/t; cat ~/t; rm -r a b");
        lab.suite("", "[[case]]\nname = \"c\"\nstdout = \"ok\\n\"\nstderr = \"\"")
            .grade("s")
            .is("pass");
    }
}

#[test]
fn no_variable_or_descriptor_of_the_caller_gets_in_unless_the_suite_passes_it() {
    let lab = Lab::new();
    let case = r#"[[case]]
        name = "c"
        args = ["env:TOKEN", "env:WANTED", "env:OWN", "env:LANG", "descriptors"]
        env.OWN = "own"
        stdout = "unset\nyes\nown\nC.UTF-8\n0\n""#;
    lab.install("puppet", "p").suite(
        "isolation.pass_env = [\"WANTED\"]",
        &format!("{case}\n{}\nsession = [{{ expect.any = true }}]", case.replace("\"c\"", "\"d\"")),
    );
    lab.shell("TOKEN=secret WANTED=yes $GRADER run p --suite suite 7< suite/g.toml").exits(0);
}

#[test]
fn a_script_reads_its_own_folder_but_not_the_suite_reference_or_report_in_it() {
    let lab = Lab::new();
    let attempts = "for f in module suite/g.toml solution report.json; do cat \"$(dirname \"$0\")/$f\" >/dev/null 2>&1 && echo $f; done; true";
    lab.script("s", attempts).script("solution", "").write("module", "");
    if lab.has_guard("files") {
        lab.suite("reference = \"../solution\"", "[[case]]\nname = \"c\"\nstdout = \"module\\n\"");
        lab.grader("run s --suite suite --report json=report.json")
            .exits(0)
            .never_says("lies where");
    }
}

#[test]
fn no_place_that_a_program_or_a_suite_s_file_lies_in_opens_the_suite() {
    let cases = "[[case]]\nname = 'c'\nfiles.data.file = 'data'\nstdout = 'data'\n\
        [[case]]\nname = 'a'\nhidden = true\nstdin.file = 'in/secret'\nexit = 0\n\
        [[case]]\nname = 'b'\nhidden = true\nstdin.file = '../work/outside'\nexit = 0\n\
        [[case]]\nname = 'd'\nhidden = true\nstdin.file = 'link'\nexit = 0";
    let names = "suite.toml g.toml ../g.toml suite/g.toml in/secret secret outside linked .git/config g.toml~ .g.toml.swp wrong";
    let snoop = format!("cd \"$(dirname \"$0\")\"; cat {names} 2>/dev/null; cat ~/data; true");
    for lab in [Lab::new(), Lab::new().without_namespaces()] {
        if !lab.has_guard("files") {
            continue;
        }
        lab.suite("binary = 's'\nwrong = ['wrong']", cases).write("suite/data", "data");
        for name in [
            "suite/in/secret",
            "work/outside",
            "work/linked",
            ".git/config",
            "suite/g.toml~",
            "suite/.g.toml.swp",
            "suite/wrong",
        ] {
            lab.write(name, "secret");
        }
        lab.shell("ln -s ../work/linked suite/link").exits(0);
        for folder in ["suite", "suite/in", "work", "."] {
            lab.script(&format!("{folder}/s"), &snoop);
            for target in [format!("{folder}/s"), folder.into()] {
                lab.grade(&target).is("pass").never_says("lies where");
            }
            lab.shell(&format!("rm {folder}/s")).exits(0);
        }
    }
}

#[test]
fn a_hash_bang_line_cannot_open_the_suite() {
    let lab = Lab::new();
    if lab.has_guard("files") {
        lab.install("puppet", "suite/bin/solution")
            .write("work/s", format!("#!{} exit:0\n", lab.absolute("suite/bin/solution")));
        lab.grade("work/s").is("grader-error");
    }
}

#[test]
fn a_denial_says_what_to_allow_and_allowing_it_works() {
    let lab = Lab::new();
    if lab.has_guard("files") {
        let (data, case) =
            (lab.absolute("data/words"), "[[case]]\nname = \"c\"\nstdout = \"word\"");
        lab.write("data/words", "word").script("bin/s", &format!("cat {data}"));
        lab.suite("", case)
            .grade("bin/s")
            .is("wrong-output")
            .says(&format!("may have denied {data}"))
            .says("--allow");
        lab.grade("bin/s --allow data").is("pass");
        lab.suite("isolation.read = [\"../data\"]", case).grade("bin/s").is("pass");
        lab.script("bin/s", &format!("touch f && chmod +x f && printf word | tee {data}"));
        lab.suite("isolation = { write = [\"../data\"], chmod = true }", case)
            .grade("bin/s")
            .is("pass");
    }
}

#[test]
fn a_readable_suite_or_reference_is_warned_of() {
    let lab = Lab::new();
    if lab.has_guard("files") {
        let opens_the_cases = format!("args = ['open:{}']", lab.absolute("suite/g.toml"));
        lab.write("suite/answer", "denied\n")
            .puppet(&format!("{opens_the_cases}\nstdout.file = 'answer'"));
        lab.grade("bin/puppet --allow suite")
            .is("pass")
            .says("The suite lies where submissions can read it");
        lab.suite("reference = \"/usr/bin/env\"", "[[case]]\nname = \"c\"\nexit = 0")
            .grade("bin/puppet")
            .is("pass")
            .says("The reference lies where");
    }
}

#[test]
fn an_interpreter_under_the_home_folder_works_as_it_is() {
    for lab in Lab::for_each_host() {
        lab.script("home/.lang/bin/lang", r#"cat "$(dirname "$0")/../lib/prelude" "$1"; cat "$(dirname "$0")/../token" 2>/dev/null; true"#);
        lab.write("home/.lang/lib/prelude", "a")
            .write("home/.lang/token", "")
            .write("work/main.lang", "b");
        lab.suite("interpreter = [\"lang\"]", "[[case]]\nname = \"c\"\nstdout = \"ab\"");
        lab.shell("HOME=$PWD/home PATH=$PWD/home/.lang/bin:$PATH $GRADER run work/main.lang --suite suite").exits(0);
        lab.grade("work/main.lang").is("grader-error").exits(3).says("\"lang\" was not found");
    }
}

#[test]
fn on_a_kernel_without_landlock_auto_says_so_and_required_refuses() {
    let lab = Lab::new();
    lab.install("without", "without").puppet("exit = 0");
    let run = |mode: &str| {
        Output::of(lab.command(lab.path("without")).arg("landlock").arg(lab.grader_path()).args([
            "run",
            "bin/puppet",
            "--suite",
            "suite",
            "--isolation",
            mode,
        ]))
    };
    run("auto").exits(0).says("lacks the guards for files, truncation, signals.");
    run("required").exits(3).says("lacks these guards: files").never_says("Score");
}
