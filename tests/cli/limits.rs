//! Each limit, over the whole process tree, as root and as an ordinary user.

use crate::lab::Lab;

#[track_caller]
fn exceeds(steps: &str, limit: &str, verdict: &str, figure: &str) {
    for lab in Lab::for_each_host() {
        let case = format!("args = [{steps}]\nexit = 0\nlimits = {{ {limit} }}");
        lab.puppet(&case).is(verdict).says(figure);
        lab.grade("bin/puppet --isolation off").is(verdict);
        assert_eq!((lab.processes(), lab.scratch_folders()), (vec![], 0));
    }
}

#[test]
fn cpu_time_counts_children_too() {
    exceeds(r#""spin:5000""#, r#"time = "100ms""#, "timeout", "of CPU time; the limit is 0.1 s");
    exceeds(
        r#""spinners:3", "sleep:15000""#,
        r#"time = "200ms", wall = "1h""#,
        "timeout",
        "of CPU time",
    );
}

#[test]
fn a_sleeper_meets_the_wall_limit() {
    exceeds(r#""sleep:15000""#, r#"wall = "200ms""#, "timeout", "the wall limit is 0.2 s");
}

#[test]
fn memory_is_summed_and_a_brief_peak_counts() {
    exceeds(
        r#""hold:40""#,
        r#"memory = "32MiB""#,
        "memory-limit",
        "of memory; the limit is 32 MiB",
    );
    exceeds(
        r#""holders:4", "sleep:15000""#,
        r#"memory = "50MiB""#,
        "memory-limit",
        "the limit is 50 MiB",
    );
}

#[test]
fn memory_that_forked_children_share_counts_once() {
    Lab::new().puppet("args = [\"hold:30\", \"sleepers:4\", \"sleep:100\"]\nexit = 0\nlimits.memory = \"64MiB\"").is("pass");
}

#[test]
fn processes_are_counted_even_if_they_detach_or_the_parent_is_quick() {
    exceeds(
        r#""sleepers:12", "sleep:15000""#,
        "processes = 8",
        "process-limit",
        "processes alive at once; the limit is 8",
    );
    exceeds(r#""sleepers:8""#, "processes = 8", "process-limit", "had 9 processes");
    Lab::new().puppet("args = [\"sleepers:7\"]\nexit = 0\nlimits.processes = 8").is("pass");
}

#[test]
fn bytes_written_count_in_one_file_many_files_or_deleted_ones() {
    let ways = [r#""big-file:4""#, r#""many-files:16""#, r#""nameless-files:16", "sleep:15000""#];
    for steps in &ways[..if cfg!(portable) { 2 } else { 3 }] {
        exceeds(steps, r#"disk = "1MiB""#, "disk-limit", "to files; the limit is 1 MiB");
    }
}

#[test]
fn a_case_s_own_files_do_not_count_as_written() {
    let input = r#"files.input.parts = [{ repeat = "x", times = 3000000 }]"#;
    Lab::new()
        .puppet(&format!("args = [\"many-files:2\"]\n{input}\nexit = 0\nlimits.disk = \"1MiB\""))
        .is("pass");
}

#[test]
fn a_flood_is_stopped_and_every_report_stays_small() {
    exceeds(r#""flood:200""#, "", "output-limit", "the limit of 8 MiB");
    let lab = Lab::new();
    lab.puppet("args = [\"flood:200\"]\nsession = [{ expect = \"x\" }]").is("output-limit");
    for format in ["json", "junit", "tap", "markdown", "html", "gradescope"] {
        assert!(
            lab.grader(&format!("run bin/puppet --suite suite --report {format}"))
                .exits(1)
                .stdout
                .len()
                < 20_000,
            "{format}"
        );
    }
}

#[test]
fn busy_neighbours_change_no_verdict() {
    let lab = Lab::new();
    let case = |index| format!("[[case]]\nname = \"{index}\"\nargs = [\"spin:180\"]\nexit = 0\n");
    let settings = "[limits]\ntime = \"300ms\"\nwall = \"600ms\"";
    lab.install("puppet", "p")
        .suite(settings, &(0..16).map(case).collect::<String>())
        .grade("./p -j 16")
        .is("pass");
}

#[test]
fn a_file_and_a_case_override_the_suite_s_limits() {
    let lab = Lab::new();
    let case = |name, rest| {
        format!("[[case]]\nname = \"{name}\"\nargs = [\"say:12345\"]\nexit = 0\n{rest}\n")
    };
    lab.install("puppet", "p").suite("limits.output = \"4B\"", &case("a", ""));
    lab.write(
        "suite/h.toml",
        format!("limits.output = \"5B\"\n{}{}", case("a", ""), case("b", "limits.output = \"1B\"")),
    );
    lab.grade("./p").are(&["output-limit", "pass", "output-limit"]);
}

#[test]
fn too_few_descriptors_is_the_grader_s_fault_never_the_program_s() {
    let lab = Lab::new();
    lab.puppet("args = [\"read\"]\nsession = [{ expect = \"\", send = \"a\" }]").is("pass");
    let codes: Vec<_> = (5..24)
        .map(|most| lab.shell(&format!("ulimit -n {most}; $GRADER run bin/puppet --suite suite")))
        .collect();
    for output in &codes {
        assert!(
            matches!(output.code, Some(0 | 2 | 3)) && !output.text().contains("panicked"),
            "{}",
            output.text()
        );
    }
    assert!(codes.iter().any(|output| output.text().contains("grader-error")));
}

#[test]
#[ignore = "mounts a small file system, which needs root or user namespaces"]
fn a_full_disk_is_the_grader_s_fault() {
    let lab = Lab::new();
    lab.puppet("args = [\"many-files:16\"]\nexit = 0").is("pass");
    let script = "unshare -rm sh -c 'mount -t tmpfs -o size=1m none tmp && $GRADER run bin/puppet --suite suite'";
    lab.shell(script).exits(3).says("grader-error").says("is full");
}
