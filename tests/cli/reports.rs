//! The report formats, as their readers see them.

use crate::lab::{Lab, Output};

const FORMATS: [&str; 6] = ["json", "junit", "tap", "markdown", "html", "gradescope"];
const ALL: &str = "run bin/puppet --suite suite --report json=json --report junit=junit --report tap=tap \
    --report markdown=markdown --report html=html --report gradescope=gradescope";

/// Scores 2.5 of 4.5, with hostile output, a hidden failure, a skip and a failure worth nothing.
fn mixed() -> Lab {
    let lab = Lab::new();
    let cases = r#"[[case]]
        name = "passes # SKIP \\"
        exit = 0
        points = 2.5
        [[case]]
        name = "hostile"
        args = ["say:\u001b[2J\u0007</script><b>]]>```\n::error::x\n##[error]y\nnot ok 9\n", "byte:0", "byte:255"]
        stdout = "plain"
        [[case]]
        name = "hidden"
        description = "SECRET"
        args = ["say:SECRET"]
        stdin = "SECRET"
        stdout = "SECRET!"
        hint = "SECRET"
        hidden = true
        [[case]]
        name = "free"
        exit = 1
        points = 0
        [[case]]
        name = "skipped"
        check.make = "re""#;
    lab.install("puppet", "bin/puppet").suite("", cases);
    lab
}

#[test]
fn all_formats_agree_keep_output_inert_and_hide_what_is_hidden() {
    let lab = mixed();
    let terminal = lab.grader(ALL).exits(1).stdout.clone();
    for text in FORMATS.map(|format| lab.read(format)).iter().chain([&terminal]) {
        assert!(!text.contains("SECRET") && text.contains("hidden"), "{text}");
        assert!(!text.contains(|letter: char| letter.is_control() && letter != '\n'), "{text}");
        assert!(text.lines().all(|line| !line.trim_start().starts_with("::")), "{text}");
    }
    for text in [terminal, lab.read("tap"), lab.read("markdown"), lab.read("html")] {
        assert!(text.contains("2.5/4.5"), "{text}");
    }
    assert!(!lab.read("html").contains("</script") && lab.read("markdown").contains("````text"));
    assert!(lab.json("json")["score"] == 2.5 && lab.json("gradescope")["score"] == 2.5);

    let terminal = lab.grader(&format!("{ALL} --show-hidden")).stdout;
    assert!(
        FORMATS
            .map(|format| lab.read(format))
            .iter()
            .chain([&terminal])
            .all(|text| text.contains("SECRET"))
    );
}

#[test]
fn junit_parses_and_uses_error_only_for_the_grader_s_faults() {
    let lab = mixed();
    lab.write("suite/h.v2.toml", "[[case]]\nname = \"c\"\nreferee.command = [\"./absent\"]")
        .grader(ALL)
        .exits(3);
    let text = lab.read("junit");
    let document = roxmltree::Document::parse(&text).unwrap();
    let cases = || document.descendants().filter(|node| node.has_tag_name("testcase"));
    let kinds: Vec<_> = cases()
        .map(|case| case.first_element_child().map_or("", |child| child.tag_name().name()))
        .collect();
    assert_eq!(kinds, ["", "failure", "failure", "skipped", "skipped", "error"]);
    assert_eq!(
        ["tests", "failures", "errors", "skipped"]
            .map(|name| document.root_element().attribute(name).unwrap()),
        ["6", "2", "1", "2"]
    );
    assert!(cases().all(|case| case.attribute("classname").unwrap().matches('.').count() == 1));
}

#[test]
#[ignore = "needs prove"]
fn prove_reads_the_tap_report() {
    let lab = mixed();
    lab.grader(ALL);
    lab.shell("prove --exec cat tap")
        .exits(1)
        .says("Tests: 5 Failed: 2")
        .says("Failed tests: 2-3")
        .never_says("Parse errors");
    lab.shell("$GRADER run bin/puppet --suite suite --case 'pass*' --case free --report tap > tap && prove --exec cat tap").exits(0).says("Result: PASS");
}

#[test]
fn reports_stay_under_their_readers_limits() {
    let lab = Lab::new();
    let case = |index| {
        format!(
            "[[case]]\nname = \"{index}\"\nargs = [\"cat\"]\nstdin.parts = [{{ repeat = \"{index}{}\\n\", times = 30 }}]\nstdout = \"x\"\n",
            "<&".repeat(100)
        )
    };
    lab.install("puppet", "bin/puppet").suite("", &(0..1500).map(case).collect::<String>());
    let junit =
        lab.grader("run bin/puppet --suite suite --report markdown=markdown --report junit").stdout;
    assert!(junit.len() < 30_000_000 && junit.contains("failures=\"1500\""));
    assert!(
        lab.read("markdown").len() < 1 << 20
            && lab.read("markdown").contains("The rest is left out")
    );
}

#[test]
fn report_paths_are_checked_before_any_work() {
    let lab = mixed();
    lab.script("suite/referee", "touch ran")
        .write("suite/h.toml", "[[case]]\nname = \"c\"\nreferee.command = [\"./referee\"]");
    for (options, words) in [
        ("--report json=absent/x", "its folder does not exist"),
        ("--report json=suite", "directory"),
        ("--report json=bin/puppet", "for something else"),
        ("--report json=x --report tap=./x", "for something else"),
        ("--report json --report tap", "only one report can go to stdout"),
        ("--report xml", "the formats are"),
    ] {
        lab.grader(&format!("run bin/puppet --suite suite {options}")).exits(2).says(words);
    }
    assert!(!lab.path("suite/ran").exists());
}

#[test]
fn github_actions_gets_annotations_and_a_summary_and_obeys_no_student() {
    let lab = mixed();
    let in_actions = |options: &str| {
        Output::of(
            lab.grader_command(&format!("run bin/puppet --suite suite {options}"))
                .envs([("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", "summary")]),
        )
    };
    let output = in_actions("");
    let token = output.stdout.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    let (guarded, commands) = output.stdout.split_once(&format!("\n::{token}::\n")).unwrap();
    assert!(
        guarded.contains("##[error]")
            && commands.starts_with("::error title=g/hostile%3A wrong-output::")
            && !commands.contains("SECRET")
    );
    assert!(commands.contains("(55.55%25)") && lab.read("summary").contains("2.5/4.5"));
    let json = in_actions("--report json");
    assert!(
        serde_json::from_str::<serde_json::Value>(&json.stdout).is_ok()
            && !json.stdout.contains("##[")
    );
}

#[test]
fn a_terminal_gets_colour_and_a_progress_bar_unless_told_otherwise() {
    let lab = Lab::new();
    lab.puppet("args = [\"sleep:600\", \"say:colour\"]\nstdout = \"color\"");
    let on_terminal = |no_color: &str| {
        let mut command = lab.grader_command("run bin/puppet --suite suite");
        command.envs([("TERM", "xterm"), ("NO_COLOR", no_color)]);
        rexpect::session::spawn_command(command, Some(60_000)).unwrap().exp_eof().unwrap()
    };
    let coloured = on_terminal("");
    assert!(
        coloured.contains("\x1b[7m\x1b[31mu\x1b[0m") && coloured.contains("0/1 cases"),
        "{coloured:?}"
    );
    assert!(!on_terminal("1").contains("\x1b[3"));
    lab.grader("run bin/puppet --suite suite --color always").says("\x1b[31m");
}

#[test]
fn the_terminal_report_fits_80_columns_apart_from_its_commands() {
    let lab = Lab::new();
    let name = "ai-over-max+nul+shouted-errors+random-ai";
    for line in lab
        .install("faulty_matchstick", name)
        .grader(&format!("run {name} --suite matchstick"))
        .exits(1)
        .stdout
        .lines()
    {
        assert!(
            line.chars().count() <= 80
                || line.starts_with("  By hand:")
                || line.starts_with("  Repeat:"),
            "{line}"
        );
    }
}
