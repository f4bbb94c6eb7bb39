//! Linux hosts that lack something: namespaces, Landlock, a new C library, or a place to load from.

use crate::batch_input::grades;
use crate::lab::{Lab, REPOSITORY, fixture_source, is_root};

const BATCH: &str = "batch class --suite suite --out out";
const SCRIPTS: &str = "binary = 's'\ninterpreter = ['sh']";
const OPEN_AND_HIDDEN: &str = "[[case]]\nname = 'open'\nargs = ['1']\nstdout = 'ok'\nruns = 3\n\
    [[case]]\nname = 'secret'\nargs = ['71234']\nstdout = 'ok'\nruns = 3\nhidden = true";

/// Those with no private machine on which a class is graded all the same.
fn shared_hosts() -> Vec<Lab> {
    let mut labs = Vec::from_iter(Lab::for_each_user().into_iter().map(Lab::without_namespaces));
    labs.retain(|lab| lab.has_guard("files"));
    if is_root() {
        labs.push(Lab::new().without_guards());
    }
    labs
}

#[test]
fn with_no_guards_an_ordinary_user_runs_only_their_own_work_unless_they_accept_the_risk() {
    let lab = Lab::unprivileged().without_guards();
    let trace = lab.absolute("has-run");
    lab.suite(SCRIPTS, OPEN_AND_HIDDEN).write("class/ada/s", format!(": >{trace}; printf ok"));
    lab.write("class/bo/s", "printf ok");
    for refused in [BATCH, "batch class --out out", "run class/ada --suite suite --isolation apart"]
    {
        lab.grader(refused).exits(3).says("Landlock").says("`--isolation off` accepts that risk");
        assert!(!lab.path("has-run").exists() && !lab.path("out/grades.csv").exists());
    }
    lab.grade("class/ada").is("pass");
    lab.grader(&format!("{BATCH} --isolation off")).exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 2 graded"]);
}

#[test]
fn a_class_that_was_graded_elsewhere_is_rescored_where_nothing_may_run() {
    let lab = Lab::unprivileged();
    if lab.has_guard("files") {
        lab.suite(SCRIPTS, OPEN_AND_HIDDEN)
            .write("class/ada/s", "printf ok")
            .write("class/bo/s", "");
        lab.grader(BATCH).exits(0);
        let lab = lab.without_guards();
        lab.grader("batch --out out").exits(0).says("cannot be confined here").says("rescored");
        assert_eq!(grades(&lab), ["ada 2 graded", "bo 0 graded"]);
    }
}

#[test]
fn with_no_guards_root_runs_submissions_as_a_user_who_reaches_nothing_of_staff_s() {
    if !is_root() {
        return;
    }
    let lab = Lab::new().without_guards();
    let here = lab.absolute("");
    let snoop = format!(
        "cd {here}; cat suite/g.toml class/bo/s out/batch.json private roster.csv away/s; \
         for n in $(seq 0 40); do cat ~/../../$n/only-bo-s; done; \
         for f in new out/new suite/new \"$(dirname \"$0\")/new\"; do true >$f && echo wrote $f; done; \
         [ $(id -u) != 0 ] && printf ok"
    );
    lab.suite(SCRIPTS, OPEN_AND_HIDDEN).write("private", "text").set_mode("private", 0o600);
    lab.write("class/ada/s", snoop)
        .write("class/bo/s", "printf ok")
        .write("class/bo/only-bo-s", "x");
    lab.write("away/s", "printf ok").write("roster.csv", "name\nada\nbo\ncy\n");
    lab.shell("ln -s ../away class/cy").exits(0);
    let modes = || lab.shell("stat -c %a suite class suite/g.toml").stdout;
    let before = modes();
    lab.grader(&format!("{BATCH} --roster roster.csv")).exits(0).says("as a user who owns nothing");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 2 graded", "cy 2 graded"]);
    assert_eq!(modes(), before);
    assert_eq!(lab.scratch_folders(), 0);
}

#[test]
#[ignore = "needs setpriv"]
fn another_user_builds_and_converses_as_anyone_does_and_what_it_cannot_reach_is_no_zero() {
    if !is_root() {
        return;
    }
    let lab = Lab::new().without_guards();
    lab.copy(format!("{REPOSITORY}/examples/class/ada"), "ada");
    // Docker gives root no right to look into other users' processes.
    let as_in_docker = "umask 077; setpriv --bounding-set -sys_ptrace,-dac_read_search $GRADER";
    lab.shell(&format!("{as_in_docker} run ada --suite matchstick --isolation apart"))
        .exits(0)
        .says("Score: 100/100")
        .never_says("could not see");
    lab.suite("", "[[case]]\nname = 'c'\nstdin = 'a'\nstdout = 'a'")
        .script("home/s", "cat /dev/stdin");
    lab.grade("home/s --isolation apart").is("pass");
    lab.set_mode("home", 0o700)
        .grade("home/s --isolation apart")
        .is("grader-error")
        .says("may not read");
}

#[test]
fn nothing_of_a_hidden_case_reaches_a_visible_one_on_a_shared_machine() {
    let note = format!("/tmp/grader-test-{}", std::process::id());
    // Each copy shows its arguments for a while, leaves them where it can, and looks for the others'.
    let snoop = format!(
        "[ $1 = 1 ] || echo $1 >{note}; sleep 0.1; \
         [ $1 = 1 ] && cat {note} /proc/[0-9]*/cmdline | grep -ao 'a7123[4]a'; printf ok"
    );
    for lab in shared_hosts() {
        lab.suite(SCRIPTS, &OPEN_AND_HIDDEN.replace("71234", "a71234a"));
        for student in ["ada", "bo", "cy"] {
            lab.write(&format!("class/{student}/s"), &snoop);
        }
        lab.grader(&format!("{BATCH} --jobs 4")).exits(0);
        assert_eq!(grades(&lab), ["ada 2 graded", "bo 2 graded", "cy 2 graded"]);
        assert!(!std::path::Path::new(&note).exists());
    }
}

#[test]
fn a_program_or_a_build_that_needs_tmp_or_shared_memory_works_or_gets_no_mark() {
    let source = |call: &str| {
        let headers = ["fcntl.h", "stdio.h", "sys/mman.h", "sys/shm.h", "sys/stat.h", "unistd.h"];
        let includes = String::from_iter(headers.map(|name| format!("#include <{name}>\n")));
        format!("{includes}int main(void) {{ return !({call}); }}")
    };
    for lab in shared_hosts() {
        lab.suite("binary = 'p'\nbuild.command = 'sh make.sh'", "[[case]]\nname = 'c'\nexit = 0");
        for (student, call, prepare) in [
            ("file", "tmpfile()", ""),
            ("folder", "!chdir(\"/tmp\") && !mkdir(\"grader-test-folder\", 0700)", ""),
            ("make", "1", "mktemp -p /tmp &&"),
            ("posix", "shm_open(\"/grader-test\", O_CREAT | O_EXCL | O_RDWR, 0600) >= 0", ""),
            ("system-v", "shmget(0x67726164, 4096, IPC_CREAT | IPC_EXCL | 0600) >= 0", ""),
            ("wrong", "fopen(\"own\", \"w\") && !mkdir(\"/tmp\", 0700)", "mkdir -p $TMPDIR/a &&"),
        ] {
            lab.write(&format!("class/{student}/p.c"), source(call))
                .write(&format!("class/{student}/make.sh"), format!("{prepare} cc -o p p.c -lrt"));
        }
        // The second time, anything that the first has left would be in the way.
        for _ in 0..2 {
            lab.grader(&format!("{BATCH} --regrade --explain off"));
            let mark = if lab.is_bare { "1 graded" } else { " grader-error" };
            let needy =
                ["file", "folder", "make", "posix", "system-v"].map(|it| format!("{it} {mark}"));
            assert_eq!(grades(&lab), [&needy[..], &["wrong 0 graded".into()]].concat());
        }
    }
}

const CLOCK: &str = "[[case]]\nname = 'date'\nclock = 2030-01-31T09:00:00Z\nstderr = ''\n\
    stdout = \"2030-01-31 09:00:01\\n\"\n[[case]]\nname = 'plain'\nstderr = ''\nexit = 0";

#[test]
#[ignore = "needs the old C library that .ci/install fetches"]
#[cfg(target_arch = "x86_64")]
fn the_preloaded_library_works_with_glibc_2_17() {
    let old = format!("{REPOSITORY}/target/tools/glibc-x86_64/x86_64-conda-linux-gnu/sysroot");
    let lab = Lab::new();
    lab.shell(&format!(
        "cc -o p {} --sysroot={old} -B {old}/usr/lib64 -L {old}/usr/lib64 -L {old}/lib64 \
         -Wl,--dynamic-linker={old}/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,{old}/lib64",
        fixture_source("old_glibc")
    ))
    .exits(0);
    lab.suite("", CLOCK).grade(&format!("p --allow {old}")).is("pass");
    // And it can be built there.
    let sources = format!("{REPOSITORY}/src/sys/linux/preload/*.c");
    lab.shell(&format!("cc -fsyntax-only -Werror --sysroot={old} {sources}")).exits(0);
}

#[test]
#[ignore = "needs unshare, and a static C library"]
fn where_the_library_cannot_load_nobody_loses_a_point() {
    let lab = Lab::new();
    let has_namespaces = lab.has_guard("private machine");
    lab.shell(&format!("cc -o p {0} && cc -static -o static {0}", fixture_source("old_glibc")))
        .exits(0);
    lab.suite("", CLOCK).grade("p").is("pass");
    lab.grade("static")
        .are(&["skipped", "pass"])
        .exits(0)
        .says("sets the clock")
        .says("Score: 1/1");
    if has_namespaces {
        lab.grade("static --isolation apart").are(&["grader-error", "pass"]);
        let unloadable =
            "mount -t tmpfs -o noexec none tmp && $GRADER run p --suite suite --isolation off";
        lab.shell(&format!("unshare -Urm sh -c '{unloadable}'"))
            .exits(0)
            .says("1 passed, 1 skipped");
    }
}

#[test]
#[ignore = "needs gdb"]
fn a_program_is_confined_in_gdb_too() {
    for lab in
        [Lab::new(), Lab::new().without_namespaces()].iter().filter(|it| it.has_guard("files"))
    {
        let (new, cases) = (lab.absolute("new"), lab.absolute("suite/g.toml"));
        lab.puppet(&format!(
            "args = ['create:{new}', 'open:{cases}', 'create:own', 'crash']\nexit = 0"
        ));
        let debug = "echo quit | $GRADER debug bin/puppet --suite suite --case c";
        lab.shell(debug).exits(1).says("denied denied allowed").says("received signal SIGSEGV");
        assert!(!lab.path("new").exists());
        lab.shell(&format!("{debug} --isolation off")).says("allowed allowed allowed");
    }
}

#[test]
#[ignore = "needs clang"]
fn sources_are_understood_where_the_compiler_is_clang() {
    let lab = Lab::new();
    lab.script("tools/bin/cc", "exec clang \"$@\"").script("tools/bin/c++", "exec clang++ \"$@\"");
    let main = "#ifdef __clang__\nint main() { return four() - twice(2); }\n#endif";
    lab.write("sub/twice.h", "inline int twice(int n) { return 2 * n; }\nint four();")
        .write("sub/four.cpp", "#include \"twice.h\"\nint four() { return twice(2); }")
        .write("sub/main.cpp", format!("#include \"twice.h\"\n{main}"));
    lab.suite("build.language = 'c++'", "[[case]]\nname = 'c'\nexit = 0");
    for target in ["sub --suite suite", &format!("{REPOSITORY}/examples/class/ada")] {
        lab.shell(&format!("PATH=$PWD/tools/bin:$PATH $GRADER run {target}")).exits(0);
    }
}

#[test]
fn a_link_in_the_class_hides_nothing_that_programs_are_allowed() {
    let lab = Lab::new();
    lab.write("data/sub/word", "ok")
        .write("class/ada/s", format!("cat {}", lab.absolute("data/sub/word")));
    lab.suite(&format!("{SCRIPTS}\nisolation.read = ['../data']"), OPEN_AND_HIDDEN);
    lab.shell("ln -s ../data/sub class/bo").exits(0);
    lab.grader(BATCH);
    assert_eq!(grades(&lab)[0], "ada 2 graded");
}
