//! `grader export student`. Whatever must stay at home holds the word SECRET.

use crate::lab::{HEADER, Lab, MATCHSTICK, Output, REPOSITORY};

/// A suite whose program is a shell, so that each case says what it does.
fn suite(settings: &str, cases: &str) -> Lab {
    let lab = Lab::new();
    lab.suite(&format!("reference = 'solution/prog'\n{settings}"), cases)
        .script("suite/solution/prog", "# SECRET solution\neval \"$1\"")
        .script("prog", "eval \"$1\"");
    lab
}

fn export(lab: &Lab, options: &str) -> Output {
    lab.grader(&format!("export student --suite suite --out out {options}"))
}

/// The files and links of the copy, none of which has a secret in its name, bytes or target.
#[track_caller]
fn handed_out(lab: &Lab) -> Vec<String> {
    let mut names = Vec::new();
    for entry in walkdir::WalkDir::new(lab.path("out")).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(lab.path("out")).unwrap().display().to_string();
        let content = match std::fs::read_link(&path) {
            Ok(target) => target.display().to_string(),
            Err(_) if path.is_dir() => String::new(),
            Err(_) => lab.read(&format!("out/{name}")),
        };
        assert!(!name.contains("SECRET") && !content.contains("SECRET"), "{name}:\n{content}");
        if path.is_symlink() || path.is_file() {
            names.push(name);
        }
    }
    names
}

/// Each case's id and maximum, for a program that passes the copy once the suite is gone.
#[track_caller]
fn worth(lab: &Lab) -> (Vec<String>, f64) {
    std::fs::rename(lab.path("suite"), lab.path("gone")).unwrap();
    let graded = lab.graded(&mut lab.grader_command("run prog --suite out"));
    graded.output.exits(0);
    let line = |case: &serde_json::Value| {
        format!("{} {}", case["id"].as_str().unwrap(), case["max_score"])
    };
    (graded.cases().iter().map(line).collect(), graded.report["max_score"].as_f64().unwrap())
}

#[test]
fn only_the_visible_cases_and_their_files_go_out() {
    let cases = r#"# SECRET: a comment at the top
[[case]]   # SECRET: the next case tries the overflow
name = "shown"
args = [
  "cat",  # SECRET
]
stdin.file = "data/shown.in"
stdout.file = "data/alias.out"
hint = "Copy the input."

# SECRET: why this one is hard
[[case]]
name = "edge"
hidden = true
description = "SECRET"
args = ["cat"]
stdin = "SECRET inline"
stdout.file = "data/edge.out"
"#;
    let settings = "wrong = ['wrong/SECRET.sh'] # SECRET\nexclude = ['SECRET-drafts']\n\
                    hunt.generator.command = ['./generate.sh', 'SECRET']";
    let lab = suite(settings, &format!("\u{feff}{}", cases.replace('\n', "\r\n")));
    lab.write("suite/data/shown.in", "1\n").write("suite/data/edge.out", "SECRET inline");
    for name in [
        "wrong/SECRET.sh",
        "generate.sh",
        "g.toml~",
        ".g.toml.swp",
        ".git/HEAD",
        "notes.md",
        "SECRET-drafts/a.toml",
    ] {
        lab.write(&format!("suite/{name}"), "SECRET");
    }
    lab.write("suite/more.toml", "[defaults]\nhidden = true\n[[case]]\nname = 'SECRET'\nexit = 0");
    lab.write("suite/SECRET-place/real.out", "1\n");
    lab.shell("ln -s ../SECRET-place/real.out suite/data/alias.out").exits(0);
    export(&lab, "").exits(0).says("1 case, and leaves out 2 hidden cases").never_says("warning");
    assert_eq!(handed_out(&lab), ["data/alias.out", "data/shown.in", "g.toml", "suite.toml"]);
    assert!(lab.read("out/suite.toml").contains("not your mark"));
    assert_eq!(worth(&lab), (vec!["g/shown 1".into()], 1.0));
    lab.script("mute", "").grader("run mute --suite out").exits(1).says("Copy the input.");
}

#[test]
fn defaults_that_only_hidden_cases_inherit_stay_at_home() {
    let cases = r#"
[defaults]
hidden = true
hint = "SECRET"
run = "echo SECRET"
stdin.file = "default.in"
env = { KEY = "SECRET", SHARED = "s" }
files = { key = "SECRET", shared = { file = "shared.txt" } }

[[case]]
name = "inherits"
stdout = "SECRET\n"

[[case]]
name = "shown"
hidden = false
hint = "Read."
args = ["read a; cat key shared; echo $KEY $SHARED $a"]
session = [{ expect = "", send = "a" }, { expect = "kshared\nk s a\n" }]
env.KEY = "k"
files.key = "k"

[[case]]
name = "style"
hidden = false
hint = "Name things well."
manual = true
points = 5
"#;
    let lab = suite("binary = 'prog'", cases);
    lab.write("suite/default.in", "SECRET").write("suite/shared.txt", "shared\n");
    export(&lab, "").exits(0).never_says("warning");
    assert_eq!(handed_out(&lab), ["g.toml", "shared.txt", "suite.toml"]);
    assert!(lab.read("out/g.toml").ends_with("manual = true\npoints = 5\n"));
    assert_eq!(worth(&lab).0, ["g/shown 1", "g/style 0"]);
}

#[test]
fn a_glob_hands_out_only_the_files_of_its_visible_cases() {
    let cases = r#"
[[case]]
each = ["tests/*.in", "!tests/x*"]
args = ["echo {stem}"]
stdout.file = "{base}.out"

[[case]]
each = "tests/x*.in"
hidden = true
args = ["cat"]
stdin.file = "{file}"
stdout.file = "{base}.out"
"#;
    let lab = suite("", "");
    lab.write("suite/part/g.toml", cases)
        .write("suite/part/tests/a.in", "")
        .write("suite/part/tests/a.out", "a\n");
    lab.write("suite/part/tests/x1.in", "SECRET").write("suite/part/tests/x1.out", "SECRET");
    export(&lab, "").exits(0);
    assert_eq!(
        handed_out(&lab),
        ["part/g.toml", "part/tests/a.in", "part/tests/a.out", "suite.toml"]
    );
    assert_eq!(worth(&lab).0, ["part/g/a 1"]);
}

#[test]
fn a_shared_folder_goes_out_without_what_hidden_cases_use() {
    let cases = r#"
[defaults]
files.t = { dir = "tests" }

[[case]]
name = "shown"
args = ["cat t/open/1.in t/latest t/config.toml; test -d t/empty; stat -c %a t/own 2>/dev/null || stat -f %Lp t/own"]
stdout = "oneone600\n"

[[case]]
name = "named"
hidden = true
stdin.file = "tests/closed/1.in"
stdout.file = "through-a-link"
args = ["cat"]

[[case]]
name = "spoken"
hidden = true
files.more = { dir = "tests/nested" }
args = ["cd t; cat spoken.txt deep/* *.big"]
exit = 0
"#;
    let lab = suite("exclude = ['tests']\nwrong = ['tests/mistake.sh']", cases);
    let long = "SECRET, and long enough to be no accident";
    for name in ["closed/1.in", "copied.txt", "linked.txt"] {
        lab.write(&format!("suite/tests/{name}"), long);
    }
    for name in [
        "closed/1.desc",
        "spoken.txt",
        "deep/a",
        "7.big",
        "nested/a",
        "mistake.sh",
        "old~",
        ".x.swp",
        ".git/HEAD",
    ] {
        lab.write(&format!("suite/tests/{name}"), format!("SECRET {name}"));
    }
    lab.write("suite/tests/open/1.in", "one").write("suite/tests/config.toml", "");
    lab.write("suite/tests/own", "").set_mode("suite/tests/own", 0o600);
    lab.shell(
        "cd suite; ln -s tests/linked.txt through-a-link; cd tests; mkdir empty; ln -s open/1.in latest
         ln -s ../solution/prog to-solution; ln -s closed/1.in to-hidden; cp ../solution/prog ../g.toml .",
    )
    .exits(0);
    export(&lab, "").exits(0).says("left out of the folders").says("tests/closed/1.in");
    let expected = [
        "g.toml",
        "suite.toml",
        "tests/config.toml",
        "tests/latest",
        "tests/open/1.in",
        "tests/own",
    ];
    assert_eq!(handed_out(&lab), expected);
    assert_eq!(worth(&lab).0, ["g/shown 1"]);
}

#[test]
fn a_case_that_copies_the_whole_suite_gets_no_case_file_or_solution() {
    let cases = "[[case]]\nname = 'a'\nfiles.all.dir = '.'\nargs = ['cat all/data']\nstdout = 'd'\n\
                 [[case]]\nname = 'b'\nhidden = true\nargs = ['echo SECRET']\nexit = 0";
    let lab = suite("", cases);
    lab.write("suite/data", "d")
        .write("suite/h.toml", "[[case]]\nname = 'SECRET'\nhidden = true\nexit = 0");
    export(&lab, "").exits(0);
    assert_eq!(handed_out(&lab), ["data", "g.toml", "suite.toml"]);
}

#[test]
fn each_case_keeps_its_worth_and_waits_only_for_visible_ones() {
    let case = |name: &str, more: &str| {
        format!("[[case]]\nname = '{name}'\nargs = ['true']\nexit = 0\n{more}\n")
    };
    let first = [
        "[group]\npoints = 30\n".into(),
        case("a", ""),
        case("SECRET", "hidden = true\npoints = 2"),
    ];
    let lab = suite("total = 100", &first.concat());
    lab.write("suite/SECRET.toml", case("c", "hidden = true\npoints = 10"));
    let last = [
        "[group]\nneeds = ['SECRET', 'g']\n".into(),
        case("d", "points = 5\nneeds = ['SECRET-too', 'g/SEC*', 'g/SECRET']"),
        case("SECRET-too", "hidden = true\npoints = 5"),
    ];
    lab.write("suite/last.toml", last.concat());
    export(&lab, "").exits(0);
    handed_out(&lab);
    // The suite's 50 points are scaled to 100, so these 15 are 30.
    assert_eq!(worth(&lab), (vec!["g/a 10".into(), "last/d 5".into()], 30.0));
    lab.script("fails", "exit 1")
        .graded(&mut lab.grader_command("run fails --suite out"))
        .are(&["wrong-exit", "blocked"]);
}

#[test]
fn a_problem_package_goes_out_as_its_samples_and_their_validator() {
    let lab = Lab::new();
    let validator = "#include \"codes.h\"\nint main(void) { return ACCEPTED; }";
    lab.write("p/problem.yaml", "validation: custom\nlimits: {time_limit: 2}\n")
        .write("p/output_validators/v/v.c", validator)
        .write("p/output_validators/v/codes.h", "#define ACCEPTED 42")
        .write("p/submissions/accepted/a.sh", "cat # SECRET")
        .write("p/submissions/wrong_answer/b.sh", "# SECRET");
    for (name, text) in [("sample/1", "1\n"), ("secret/1", "SECRET\n")] {
        lab.write(&format!("p/data/{name}.in"), text).write(&format!("p/data/{name}.ans"), text);
    }
    lab.grader("init suite --import p").exits(0);
    lab.write("suite/style.toml", "[[case]]\nname = 'names'\nmanual = true\npoints = 20");
    export(&lab, "").exits(0).says("only hidden cases earn points");
    assert!(lab.read("out/style.toml").contains("points = 20"));
    let expected = [
        "data/sample/1.ans",
        "data/sample/1.in",
        "sample.toml",
        "style.toml",
        "suite.toml",
        "validator/codes.h",
        "validator/v.c",
    ];
    assert_eq!(handed_out(&lab), expected);
    assert_eq!(
        worth(lab.script("prog/main.sh", "cat")),
        (vec!["sample/1 1".into(), "style/names 0".into()], 1.0)
    );
}

#[test]
fn a_hidden_ostep_test_takes_its_numbered_files_with_it() {
    let lab = Lab::new();
    for (number, run, out) in [(1, "./prog tests/1.in", "a\n"), (2, "./prog SECRET", "")] {
        for (ending, text) in [("run", run), ("desc", run), ("out", out), ("err", ""), ("rc", "0")]
        {
            lab.write(&format!("o/tests/{number}.{ending}"), text);
        }
    }
    lab.write("o/tests/1.in", "a\n").grader("init suite --import o").exits(0);
    let cases = lab.read("suite/cases.toml").replace("name = \"2\"", "name = \"2\"\nhidden = true");
    export(lab.write("suite/cases.toml", cases), "").exits(0).says("tests/2.run");
    assert!(handed_out(&lab).iter().all(|name| !name.starts_with("tests/2")));
    assert_eq!(worth(lab.script("prog/main.sh", "cat \"$1\"")).0, ["cases/1 1"]);
}

#[test]
fn a_referee_s_unnamed_file_is_missed_until_it_is_included() {
    let cases = "[[case]]\nname = 'a'\nargs = ['true']\nreferee.command = ['./referee.sh']\n\
                 [[case]]\nname = 'b'\nhidden = true\nreferee.command = ['./other.sh', 'answers']";
    let lab = suite("", cases);
    lab.script("suite/referee.sh", "read -r question; . ./common.sh")
        .write("suite/common.sh", r#"echo '{"verdict": "pass"}'"#)
        .script("suite/other.sh", "# SECRET")
        .write("suite/answers", "SECRET");
    export(&lab, "")
        .exits(2)
        .says("the reference passes g/a in the suite, but not")
        .says("--include");
    assert!(!lab.path("out").exists());
    export(&lab, "--include suite/common.sh").exits(0);
    assert_eq!(handed_out(&lab), ["common.sh", "g.toml", "referee.sh", "suite.toml"]);
    assert_eq!(worth(&lab).0, ["g/a 1"]);
}

#[test]
fn what_cannot_go_out_safely_is_refused_and_nothing_is_written() {
    let case = |more: &str| format!("[[case]]\nname = 'a'\nargs = ['true']\nexit = 0\n{more}");
    for (cases, options, reason) in [
        (case("files.p.file = 'solution/prog'"), "", "part of a solution"),
        (case("stdin.file = '../prog'"), "", "outside the suite's folder"),
        (case("hidden = true"), "", "no visible case"),
        (case(""), "--include g.toml", "would hand out g.toml"),
        (case(""), "--include suite", "would hand out g.toml"),
        (case(""), "--include ../prog", "no such file"),
        (case(""), "--case a", "takes no --case"),
    ] {
        let lab = suite("", &cases);
        export(&lab, options).exits(2).says(reason);
        assert!(!lab.path("out").exists());
    }
    let lab = suite("", &case(""));
    export(lab.write("out/mine", "kept"), "").exits(2).says("exists already");
    assert_eq!(handed_out(&lab), ["mine"]);
    lab.write("suite/suite.toml", HEADER).shell("rm out/mine").exits(0);
    export(&lab, "").exits(0).says("the copy loads, but was not run");
}

#[test]
fn the_built_in_and_example_suites_go_out_whole_but_for_their_solutions() {
    let lab = Lab::new();
    lab.grader("export student --suite matchstick --out out").exits(0).never_says("warning");
    assert!(!lab.read("out/suite.toml").contains("reference"));
    assert_eq!(lab.grader("list --suite out").stdout, lab.grader("list --suite matchstick").stdout);
    lab.grader(&format!("run {MATCHSTICK} --suite out")).exits(0).says("Score: 100/100");

    let library = format!("{REPOSITORY}/examples/library");
    lab.grader(&format!("export student --suite {library} --out library")).exits(0);
    assert!(!lab.path("library/solution").exists() && !lab.path("library/wrong").exists());
    lab.grader(&format!("run {library}/solution --suite library")).exits(0);
}

#[test]
fn a_hidden_case_s_data_stays_back_however_its_name_must_be_quoted() {
    let lab = Lab::new();
    let case = |folder: &str, rest: &str| {
        format!(
            "[[case]]\neach = '{folder}/*.out'\nrun = 'cat <data/in-{{stem}}.txt'\nexit = 0\n{rest}\n"
        )
    };
    let cases = case("shown", "") + &case("secret", "hidden = true");
    lab.suite("", &format!("[defaults]\nfiles.data.dir = 'data'\n{cases}"));
    for name in ["shown/a", "secret/größe", "secret/n=5", "secret/50%", "secret/two words"] {
        let stem = name.split_once('/').unwrap().1;
        lab.write(&format!("suite/{name}.out"), "").write(&format!("suite/data/in-{stem}.txt"), "");
    }
    lab.grader("export student --suite suite --out copy").exits(0);
    assert_eq!(lab.shell("ls copy/data").stdout, "in-a.txt\n");
}

/// Both cases copy `data`. The hidden one spells its files as no pattern would guess.
fn sharing_a_folder(visible: &str) -> Lab {
    let cases = format!(
        "[defaults]\nfiles.data.dir = 'data'\n[[case]]\nname = 'a'\n{visible}\n[[case]]\nname = 'b'\n\
         hidden = true\nargs = ['cat $PWD/data/k[e]y d\"a\"ta/more/$(echo two)']\nexit = 0"
    );
    let lab = suite("", &cases);
    lab.write("suite/data/key", "SECRET one").write("suite/data/more/two", "SECRET two");
    lab.write("suite/data/more/words", "open\n").write("suite/data/spare", "SECRET, though unused");
    lab
}

#[test]
fn of_a_shared_folder_only_what_the_reference_fails_without_goes_out() {
    for check in ["stdout = \"open\\n\"", "exit = 0"] {
        let lab = sharing_a_folder(&format!("args = ['cd data; cat m*/w*s']\n{check}"));
        export(&lab, "")
            .exits(0)
            .says("no visible case was seen to need them")
            .says("data/spare")
            .says("reads them in a visible case: data/more/words");
        assert_eq!(handed_out(&lab), ["data/more/words", "g.toml", "suite.toml"]);
        assert_eq!(lab.read("out/data/more/words"), "open\n");
        assert_eq!(worth(&lab).0, ["g/a 1"]);
    }
}

#[test]
fn a_file_that_is_only_listed_goes_out_empty() {
    let lab = sharing_a_folder("args = ['ls data']\nstdout = \"key\\nmore\\nspare\\n\"");
    export(&lab, "").exits(0).says("need only their names: data/key");
    assert_eq!(handed_out(&lab), ["data/key", "data/spare", "g.toml", "suite.toml"]);
    assert_eq!(worth(&lab).0, ["g/a 1"]);
}

#[test]
fn where_any_file_would_do_none_is_picked() {
    let lab = sharing_a_folder("args = ['cat data/[ks]*']\nexit = 0");
    export(&lab, "").exits(2).says("--include");
    export(lab.write("suite/data/sample", "s"), "--include data/sample").exits(0);
    assert_eq!(handed_out(&lab), ["data/sample", "g.toml", "suite.toml"]);
}

#[test]
fn the_build_s_folder_is_shared_with_hidden_cases_too() {
    let cases = "[[case]]\nname = 'a'\nrun = './prog true'\nexit = 0\n\
                 [[case]]\nname = 'b'\nhidden = true\nrun = 'cat s*/k*'\nexit = 0";
    let build = "binary = 'prog'\nreference = 'solution'\n[build]\n\
                 command = 'cat staff/start main > prog'\nfiles.staff.dir = 'staff'";
    let lab = Lab::new();
    lab.suite(build, cases).write("suite/solution/main", "eval \"$1\" # SECRET");
    lab.write("suite/staff/start", "#!/bin/sh\n").write("suite/staff/key", "SECRET");
    export(&lab, "").exits(0);
    assert_eq!(handed_out(&lab), ["g.toml", "staff/start", "suite.toml"]);
}
