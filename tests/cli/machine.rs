//! The machine that a program sees: ordinary, its own, and the same every time.

use crate::batch_input::grades;
use crate::lab::{Graded, Lab, fixture_source};

fn deeds(lab: &Lab, settings: &str, cases: &[(&str, &str)], options: &str) -> Graded {
    let case = |(index, (deed, rest)): (usize, &(&str, &str))| {
        format!("[[case]]\nname = \"{index}\"\nargs = [\"{deed}\"]\nstdout = \"ok\\n\"\n{rest}\n")
    };
    lab.install("ordinary", "bin/ordinary")
        .suite(settings, &cases.iter().enumerate().map(case).collect::<String>());
    lab.grade(&format!("bin/ordinary {options}"))
}

fn private_labs() -> impl Iterator<Item = Lab> {
    Lab::for_each_user().into_iter().filter(|lab| lab.has_guard("private machine"))
}

const ON_A_TERMINAL: &str = "session = [{ expect.any = true }]";

#[test]
fn job_control_modes_deep_recursion_and_late_children_work_on_every_host() {
    let cases = [
        ("controls-jobs", ""),
        ("controls-jobs", ON_A_TERMINAL),
        ("sets-attributes", ""),
        ("recurses", ""),
        ("prints-late", "runs = 10"),
        ("prints-late", ON_A_TERMINAL),
        ("times-out", "clock = \"fixed\""),
        ("asks-late", "session = [{ expect = \"\", send = \"x\" }]"),
    ];
    // That one counts on the fixed clock, which moves as it is read.
    let cases =
        Vec::from_iter(cases.into_iter().filter(|it| !cfg!(portable) || it.0 != "times-out"));
    for lab in Lab::for_each_host() {
        deeds(&lab, "", &cases, "").is("pass").never_says("could not see");
    }
}

#[test]
fn temporary_files_and_shared_memory_work_and_nothing_passes_to_the_next_run() {
    for lab in private_labs() {
        deeds(&lab, "", &[("tmpfile", ""), ("leaves-traces", "runs = 3")], "-j 1").is("pass");
        lab.script("s", "id -un; id -u; pwd; echo $PWD; ls /dev/shm; stat -c %a /tmp; chmod 700 /tmp; touch /etc/x /x 2>/dev/null || echo read-only");
        lab.suite("", "[[case]]\nname = \"c\"\nruns = 2\nstdout = \"student\\n1000\\n/student\\n/student\\n1777\\nread-only\\n\"").grade("s").is("pass");
        lab.script("s", "head -c 900000 /dev/zero | tee /tmp/a > /tmp/b")
            .suite("limits.disk = \"1MiB\"", "[[case]]\nname = \"c\"\nexit = 0")
            .grade("s")
            .is("disk-limit");
    }
}

#[test]
#[cfg(not(portable))]
fn without_a_private_machine_the_report_says_what_differs() {
    let lab = Lab::new().without_namespaces();
    if lab.has_guard("signals") {
        deeds(&lab, "", &[("tmpfile", "")], "--isolation required")
            .is("grader-error")
            .says("no private machine here")
            .says("asked for /tmp");
        deeds(&lab, "isolation.network = \"loopback\"", &[("serves", "")], "")
            .is("grader-error")
            .says("needs a loopback");
    }
    let grader = lab.grader_path().display().to_string();
    lab.shell(&format!("tools/without subreaper {grader} run bin/puppet --suite suite"))
        .exits(3)
        .says("cannot become a subreaper");
}

#[test]
fn servers_in_parallel_cases_share_a_port_and_reach_nothing_else() {
    for lab in private_labs() {
        let settings = "isolation.network = \"loopback\"";
        deeds(&lab, settings, &[("serves", "runs = 2"); 4], "-j 4").is("pass");
        deeds(&lab, "", &[("serves", "")], "").is("wrong-output");
        let (port, _named) = (
            std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
            std::os::unix::net::UnixListener::bind(lab.path("socket")).unwrap(),
        );
        let steps = format!(
            "\"connect:{}\", \"connect-unix:{}\"",
            port.local_addr().unwrap().port(),
            lab.absolute("socket")
        );
        lab.suite(
            settings,
            &format!("[[case]]\nname = \"c\"\nargs = [{steps}]\nstdout = \"denied\\ndenied\\n\""),
        )
        .grade("bin/puppet")
        .is("pass");
    }
}

#[test]
fn a_build_cannot_change_a_classmate_s_files_and_can_unpack_anyone_s_tar() {
    for lab in Lab::for_each_host().into_iter().filter(|lab| lab.has_guard("truncation")) {
        lab.suite(
            "binary = \"prog\"\nbuild.command = \"make\"",
            "[[case]]\nname = \"c\"\nexit = 0",
        );
        let victim = lab.absolute("class/bo/Makefile");
        lab.write("class/ada/Makefile", format!("prog:\n\t-chmod 0 {victim}; ln -s {victim} link; chmod 0 link; touch -d @1 {victim}\n\ttar xf prog.tar && touch -d @1 prog\n"));
        lab.write("class/bo/Makefile", "prog:\n\ttar xf prog.tar\n").script("prog", "");
        lab.shell(
            "tar cf class/ada/prog.tar --owner=7 --group=7 prog && cp class/ada/prog.tar class/bo",
        )
        .exits(0);
        let look = || lab.shell("stat -c '%a %Y' class/bo/Makefile").stdout;
        let before = look();
        lab.grader("batch class --suite suite --out out -j 1").exits(0);
        assert_eq!(
            (grades(&lab), look()),
            (vec!["ada 1 graded".into(), "bo 1 graded".into()], before)
        );
    }
}

#[test]
fn landlock_s_first_version_fails_no_sound_program_and_still_hides_the_suite() {
    for lab in [Lab::new(), Lab::new().without_namespaces()]
        .into_iter()
        .filter(|lab| lab.has_guard("files"))
    {
        lab.shell(&format!(
            "cc -shared -fPIC {} -o first.so -ldl",
            fixture_source("first_landlock")
        ))
        .exits(0);
        deeds(&lab, "", &[("sets-attributes", "")], "");
        let old_kernel = |line: &str| {
            lab.graded(lab.grader_command(line).env("LD_PRELOAD", lab.path("first.so")))
        };
        old_kernel("run bin/ordinary --suite suite")
            .is("pass")
            .says("lacks the guards for truncation, signals");
        lab.script("s", "cat \"$(dirname \"$0\")/suite/g.toml\" 2>/dev/null; echo ok");
        old_kernel("run s --suite suite").is("pass");
    }
}

#[test]
fn chance_and_the_clock_follow_the_run_s_seed() {
    for lab in private_labs() {
        let drawn = |rest: &str, options: &str| {
            let report = deeds(&lab, "clock = \"fixed\"", &[("draws", rest)], options).report;
            let line = report["cases"][0]["evidence"]["diff"].to_string()
                + &report["cases"][0]["message"].to_string();
            line.split("is \\\"")
                .nth(1)
                .unwrap()
                .split([' ', '\\'])
                .take(7)
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let (first, other) = (drawn("seed = 1", "-j 1"), drawn("seed = 2", ""));
        assert_eq!(first, drawn("seed = 1", "-j 8"));
        assert!(
            first.iter().zip(&other).take(5).all(|(one, other)| one != other),
            "{first:?} {other:?}"
        );
        lab.script("s", "date +%FT%T; sleep 1; date +%T; od -An -N4 /dev/urandom > a; head -c4 /dev/urandom | od -An | cmp -s - a || echo fresh");
        lab.suite(
            "clock = 2030-01-31T10:00:00+01:00",
            "[[case]]\nname = \"c\"\nstdout = \"2030-01-31T09:00:00\\n09:00:01\\nfresh\\n\"",
        )
        .grade("s")
        .is("pass");
        lab.script("s", "od -An -N4 /dev/urandom")
            .suite("reference = \"../s\"", "[[case]]\nname = \"c\"")
            .grader("bless --suite suite")
            .exits(1)
            .says("Two runs of the reference differ");
    }
}

#[test]
fn a_program_is_started_as_its_student_starts_it_and_can_still_find_itself() {
    for lab in [Lab::new(), Lab::new().without_namespaces()] {
        lab.suite("binary = \"add\"\nbuild.command = \"cc -o add add.c\"", "[[case]]\nname = \"usage\"\nstdout = \"Usage: ./add\\n\"\n[[case]]\nname = \"again\"\nargs = [\"a\", \"b\"]\nstdout.starts_with = \"Usage\"");
        let source = "#include <stdio.h>\n#include <unistd.h>\nint main(int n, char **v) { if (n > 1) AGAIN; printf(\"Usage: %s\\n\", v[0]); }";
        for again in ["{}", "return execl(v[0], v[0], NULL)"] {
            lab.write("work/add.c", source.replace("AGAIN", again)).grade("work").is("pass");
        }
    }
}

#[test]
fn limits_hold_for_what_is_hidden_from_a_plain_count() {
    for lab in [Lab::unprivileged(), Lab::new().without_namespaces()] {
        let cases = [
            ("hides-time", "limits.time = \"500ms\""),
            ("hides-files", "limits.disk = \"1MiB\""),
            ("grows-late", "limits.memory = \"50MiB\""),
            ("recurses", "limits.stack = \"1MiB\""),
            ("recurses-for-ever", ""),
        ];
        deeds(&lab, "", &cases, "")
            .are(&[
                "timeout",
                if cfg!(portable) { "pass" } else { "disk-limit" },
                "memory-limit",
                "crash",
                "crash",
            ])
            .says("whole stack of 1 MiB");
    }
}

#[test]
fn neither_the_caller_s_limits_nor_a_neighbour_s_threads_cost_a_mark() {
    let lab = Lab::unprivileged();
    deeds(&lab, "", &[("reserves", "")], "").is("pass");
    lab.shell("ulimit -S -v 380000; $GRADER run bin/ordinary --suite suite -j 1").exits(0);
    lab.shell("ulimit -v 380000; $GRADER run bin/ordinary --suite suite -j 1")
        .exits(3)
        .says("ulimit -v");
    // In a namespace of its own, the user's other processes do not count towards the limit.
    if lab.has_guard("private machine") {
        deeds(&lab, "", &[("crowds", ""), ("needs-a-thread", "")], "-j 2");
        lab.shell("unshare --map-current-user prlimit --nproc=200 $GRADER run bin/ordinary --suite suite -j 2").exits(0);
    }
}

#[test]
fn a_shell_s_prompt_counts_as_the_script_s_own() {
    let lab = Lab::new();
    lab.write(
        "s",
        "#!/bin/bash\nread -rp 'Name: ' name\nread -e -p 'Age: ' age\necho \"$name $age\"\n",
    );
    let session = |prompt: &str| {
        format!(
            "[[case]]\nname = \"c\"\nstderr = \"\"\nsession = [{{ expect = \"{prompt}\", send = \"Ada\" }}, {{ expect = \"Age: \", send = \"3\" }}, {{ expect = \"Ada 3\\n\" }}]"
        )
    };
    lab.suite("", &session("Name: ")).grade("s").is("pass");
    lab.suite("", &session("Nom: ")).grade("s").is("wrong-output");
}

#[test]
fn a_compiler_outside_the_system_works_from_a_build_script() {
    for lab in [Lab::new(), Lab::new().without_namespaces()] {
        lab.script("tools/real/bin/gfortran", "printf '#!/bin/sh\\n' > prog")
            .write("work/build.sh", "gfortran")
            .shell("ln -s real tools/current")
            .exits(0);
        lab.suite(
            "binary = \"prog\"\nbuild.command = \"sh build.sh\"",
            "[[case]]\nname = \"c\"\nexit = 0",
        );
        lab.shell("PATH=$PWD/tools/current/bin:$PATH $GRADER run work --suite suite").exits(0);
    }
}

#[test]
fn root_can_grade_a_program_in_another_user_s_closed_home() {
    let lab = Lab::new();
    lab.script("home/s", "echo ok").suite("", "[[case]]\nname = \"c\"\nstdout = \"ok\\n\"");
    lab.shell(
        "chmod -R go= home; chown -R 4242 home 2>/dev/null; $GRADER run home/s --suite suite",
    )
    .exits(0);
}
