//! The Gradescope and Classroom 50 packages, help and completions.

use serde_json::{Value, json};

use crate::lab::{GRADER, Lab, Output, REPOSITORY, eventually};

/// A debug build is slow to pack and too large for Classroom 50, so this packs a script that starts it.
fn small_grader(lab: &Lab) -> &'static str {
    lab.script("small", &format!("exec {GRADER} \"$@\""));
    "--grader small"
}

/// Lays the package out as the platform does, under `autograder/`.
fn deploy(lab: &Lab, suite_and_options: &str) -> Vec<String> {
    lab.grader(&format!("export gradescope --suite {suite_and_options} --out package.zip"))
        .exits(0);
    let mut package =
        zip::ZipArchive::new(std::fs::File::open(lab.path("package.zip")).unwrap()).unwrap();
    package.extract(lab.path("unpacked")).unwrap();
    lab.copy("unpacked", "autograder/source")
        .copy("unpacked/run_autograder", "autograder/run_autograder");
    package.file_names().map(|name| name.unwrap().into()).collect()
}

fn entry_script(lab: &Lab) -> std::process::Command {
    let mut command = lab.command(lab.path("autograder/run_autograder"));
    command.env("PATH", "/usr/bin:/bin");
    command
}

#[test]
#[cfg(all(not(portable), target_arch = "x86_64"))]
fn the_package_grades_good_wrong_and_unbuildable_submissions() {
    let lab = Lab::new();
    assert!(deploy(&lab, "matchstick").contains(&"setup.sh".into()));
    for (student, score, words) in
        [("ada", 100.0, "100%"), ("bruno", 99.27, "Matches : "), ("eli", 0.0, "board.o")]
    {
        let _ = std::fs::remove_dir_all(lab.path("autograder/submission"));
        lab.copy(format!("{REPOSITORY}/examples/class/{student}"), "autograder/submission");
        Output::of(&mut entry_script(&lab)).exits(0);
        let results = lab.json("autograder/results/results.json");
        let sum: f64 = results["tests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|test| test["score"].as_f64().unwrap())
            .sum();
        assert!(
            results["score"] == score
                && (sum / 1.0225 - score).abs() < 0.005
                && results.to_string().contains(words),
            "{student}: {results}"
        );
        assert!(results["output_format"] == "text" && results["tests"][0]["number"] == "1");
    }
}

#[test]
fn a_run_that_would_outlast_the_platform_ends_with_the_points_so_far() {
    let lab = Lab::new();
    let cases = "[[case]]\nname = 'quick'\nargs = ['0']\nexit = 0\n\
                 [[case]]\nname = 'slow'\nargs = ['100']\nexit = 0\nlimits.wall = '200s'";
    lab.suite("binary = 's'\nreference = 'solution'", cases)
        .script("suite/solution", "")
        .script("autograder/submission/s", "sleep $1");
    let names = deploy(&lab, &format!("suite --minutes 1 {}", small_grader(&lab)));
    assert!(!names.contains(&"suite/solution".into()));
    assert!(lab.read("autograder/run_autograder").contains("--jobs 1"));
    Output::of(&mut entry_script(&lab)).exits(0).says("stopped after 20 seconds");
    let results = lab.json("autograder/results/results.json");
    assert!(results["output"].as_str().unwrap().contains("not final"), "{results}");
    assert!(results["score"] == 1 && results["tests"][1]["max_score"] == 1, "{results}");
    eventually("the programs die", || lab.processes().is_empty());
}

#[test]
fn the_setup_installs_what_the_suite_runs_on() {
    for (settings, case, packages) in [
        ("binary = 'a'\nbuild.command = 'make'", "", ""),
        ("interpreter = ['/usr/bin/python3', '-I']", "", " python3"),
        ("build.language = ['java', 'javascript']", "", " default-jdk-headless nodejs"),
        (
            "binary = 'a'\nbuild = { command = 'make', fallback = [{ language = 'rust' }] }",
            "",
            " cargo rustc",
        ),
        (
            "binary = 'a'\nbuild.command = 'make'\nreference = 'solution'",
            "",
            " default-jdk-headless",
        ),
        ("", "run = './go && python3 -m pytest'", " python3 python3-pytest"),
        ("", "referee.command = ['./referee']", " ruby"),
        ("memory_check = true", "memory_check = true", " valgrind"),
    ] {
        let lab = Lab::new();
        lab.suite(settings, &format!("[[case]]\nname = 'c'\nstdout = ''\n{case}"))
            .write("suite/solution/src/Main.java", "")
            .write("suite/referee", "#!/usr/bin/env ruby\n")
            .script("bin/apt-get", "echo \"$@\"");
        deploy(&lab, &format!("suite {}", small_grader(&lab)));
        let installed = lab.shell("PATH=$PWD/bin:$PATH bash unpacked/setup.sh").stdout;
        assert!(
            installed.ends_with(&format!(" build-essential{packages}\n")),
            "{settings}: {installed}"
        );
    }
    let lab = Lab::new();
    lab.suite("interpreter = ['racket']", "[[case]]\nname = 'c'\nexit = 0")
        .grader(&format!("export gradescope --suite suite --out a.zip {}", small_grader(&lab)))
        .exits(0)
        .says("setup.sh does not install racket");
}

#[test]
fn on_gradescope_the_maximum_is_the_automatic_cases_share_of_the_total() {
    let cases = "[[case]]\nname = 'a'\nexit = 0\npoints = 2\n[[case]]\nname = 'b'\nexit = 1\n\
                 [[case]]\nname = 'style'\nmanual = true";
    for (scoring, most, score) in [("", 75, 50), ("scoring = 'deduct'", 99, 98)] {
        let lab = Lab::new();
        lab.suite(&format!("binary = 's'\ntotal = 100\n{scoring}"), cases);
        let export = format!("export gradescope --suite suite --out a.zip {}", small_grader(&lab));
        lab.grader(&export).exits(0).says(&format!("The autograder's points are {most}."));
        lab.script("s", "").grader("run s --suite suite --report gradescope=results.json").exits(1);
        let results = lab.json("results.json");
        assert_eq!(results["score"], score, "{results}");
        assert!(results["output"].as_str().unwrap().contains(&format!("{score}/{most}")));
    }
}

#[test]
#[cfg(not(portable))]
fn on_a_gradescope_with_no_guards_a_submission_reaches_neither_suite_nor_results() {
    let lab = Lab::new().without_guards();
    let cases = "[[case]]\nname = 'c'\nstdout = 'nothing'\n\
                 [[case]]\nname = 'h'\nhidden = true\nstdout = '71234'";
    let (suite, results) = (lab.absolute("autograder/source"), lab.absolute("autograder/results"));
    let snoop = format!("cat {suite}/suite/g.toml || ls {results} || printf nothing");
    lab.suite("binary = 's'", cases).script("autograder/submission/s", &snoop);
    deploy(&lab, &format!("suite {}", small_grader(&lab)));
    let ran = Output::of(&mut entry_script(&lab));
    if crate::lab::is_root() {
        ran.exits(0).never_says("71234");
        assert_eq!(lab.json("autograder/results/results.json")["score"], 1);
    } else {
        ran.exits(3).says("--isolation off");
        assert!(lab.read("autograder/results/results.json").contains("not your score"));
    }
}

#[test]
#[ignore = "needs python3"]
fn classroom50_s_notes_fit_a_release_however_much_fails() {
    let lab = Lab::new();
    let case = |number: usize| {
        let word = String::from_iter(number.to_string().bytes().map(|it| (it + 49) as char));
        let table = format!("{}\n", format!("{word}é ").repeat(15)).repeat(30);
        format!("[[case]]\nname = '{word}'\nargs = ['{word}']\nstdout = {table:?}\n")
    };
    lab.suite("binary = 's'", &String::from_iter((0..150).map(case)))
        .script("checkout/s", "yes $1 $1 $1 $1 $1 $1 $1 $1 $1 $1 $1 $1 | head -n 30");
    export_to_classroom50(&lab, "suite").exits(0);
    classroom50_result(&lab, "checkout");
    let notes = lab.read("checkout/release-body.md");
    assert!((100_000..125_000).contains(&notes.len()), "{}", notes.len());
    assert!(notes.ends_with("The job's log has more.*\n"));
    assert_eq!(notes.matches("```").count() % 2, 0);
}

fn export_to_classroom50(lab: &Lab, suite: &str) -> Output {
    let exported = lab
        .grader(&format!("export classroom50 --suite {suite} --out bundle {}", small_grader(lab)));
    // On their way to the platform, files may lose their run bits.
    lab.shell("chmod 644 bundle/*");
    exported
}

/// Runs the autograder as the platform does, and holds its result to the platform's rules.
#[track_caller]
fn classroom50_result(lab: &Lab, checkout: &str) -> Value {
    let mut command = lab.command("python3");
    command.arg(lab.path("bundle/autograder.py")).current_dir(lab.path(checkout));
    let identity = [
        ("CLASSROOM", "classroom"),
        ("ASSIGNMENT", "assignment"),
        ("SUBMISSION_TAG", "submission"),
        ("COMMIT_URL", "commit"),
        ("RELEASE_URL", "release"),
        ("REVIEW_URL", "review"),
    ];
    command.envs(identity).env("GITHUB_OUTPUT", lab.write("outputs", "").path("outputs"));
    Output::of(&mut command).exits(0);
    let result = lab.json(&format!("{checkout}/result.json"));
    assert_eq!(result["schema"], "classroom50/result/v1");
    assert!(identity.iter().all(|(_, key)| result[key] == *key), "{result}");
    assert_eq!(result.as_object().unwrap().len(), identity.len() + 5, "{result}");
    let marks = |of: &Value| [&of["score"], &of["max-score"]].map(|mark| mark.as_u64().unwrap());
    let mut sums = [0, 0];
    for test in result["tests"].as_array().unwrap() {
        let [score, most] = marks(test);
        assert!(score <= most && test["passed"].is_boolean() && test["test-name"].is_string());
        sums = [sums[0] + score, sums[1] + most];
    }
    assert_eq!(sums, marks(&result));
    result
}

fn passes_every_test(result: &Value) -> bool {
    result["tests"].as_array().unwrap().iter().all(|test| test["passed"] == true)
}

#[test]
#[ignore = "needs python3"]
fn classroom50_gets_exact_scores_for_good_wrong_and_unbuildable_submissions() {
    let lab = Lab::new();
    export_to_classroom50(&lab, "matchstick").exits(0).says("in hundredths");
    for (student, score, words) in
        [("ada", 10_000, "100%"), ("bruno", 9927, "Matches : "), ("eli", 0, "board.o")]
    {
        lab.copy(format!("{REPOSITORY}/examples/class/{student}"), student);
        let result = classroom50_result(&lab, student);
        assert!(result["score"] == score && result["max-score"] == 10_000, "{result}");
        assert_eq!(passes_every_test(&result), student == "ada");
        assert!(lab.read(&format!("{student}/release-body.md")).contains(words));
        assert_eq!(lab.read("outputs"), "");
    }
}

#[test]
#[ignore = "needs python3"]
fn classroom50_gets_no_hidden_case_and_nothing_above_the_maximum() {
    let lab = Lab::new();
    let cases = "[[case]]\nname = 'a'\npoints = 3\nfiles.tool.file = 'tool'\nrun = './tool'\nexit = 0\n\
                 [[case]]\nname = 'extra'\nbonus = true\nrun = 'test -e extra'\nexit = 0\n\
                 [[case]]\nname = 'b'\nhidden = true\nrun = 'echo SECRET'\nexit = 0";
    lab.suite("", cases).script("suite/tool", "").write("work/kept", "mine");
    export_to_classroom50(&lab, "suite")
        .exits(0)
        .says("leaves out 1 hidden case")
        .never_says("hundredths");
    lab.shell("cat bundle/*.py bundle/*.json; tar -xOJf bundle/grader.tar.xz")
        .says("./tool")
        .never_says("SECRET");
    lab.shell("ln -s kept work/result.json").exits(0);
    let result = classroom50_result(&lab, "work");
    assert_eq!(
        result["tests"],
        json!([{"test-name": "g/a", "passed": true, "score": 3, "max-score": 3}])
    );
    assert!(lab.read("work/release-body.md").contains("leaves out the hidden cases"));
    assert_eq!(lab.read("work/kept"), "mine");

    let result = classroom50_result(lab.write("work/extra", ""), "work");
    assert!(result["score"] == 3 && passes_every_test(&result), "{result}");
    assert!(lab.read("work/release-body.md").contains("lacks your bonus"));
}

#[test]
#[ignore = "needs python3"]
fn classroom50_gets_an_error_and_no_mark_where_the_grader_cannot_tell() {
    let passing = "[[case]]\nname = 'fine'\nrun = 'true'\nexit = 0\n";
    let broken_setup =
        format!("{passing}[[case]]\nname = 'c'\nsetup = 'false'\nrun = 'true'\nexit = 0");
    let slow = "[[case]]\nname = 'c'\nrun = 'sleep 9'\nexit = 0";
    for (settings, cases, mishap, reason) in [
        ("", &*broken_setup, "", "could not judge every case"),
        (
            "build.language = 'c'",
            passing,
            "echo '#include <absent/library.h>\nint main(void) {}' > work/a.c",
            "staff must look",
        ),
        ("", passing, "echo damaged > bundle/grader.tar.xz", "could not start"),
        ("", slow, "sed -i s/720/1/ bundle/settings.json", "took more than"),
    ] {
        let lab = Lab::new();
        export_to_classroom50(lab.suite(settings, cases).write("work/notes", ""), "suite").exits(0);
        lab.shell(mishap).exits(0);
        let result = classroom50_result(&lab, "work");
        assert!(result["max-score"] == 0 && !passes_every_test(&result), "{result}");
        let (page, outputs) = (lab.read("work/release-body.md"), lab.read("outputs"));
        assert!(page.starts_with("## Not graded") && !page.contains("%)"), "{page}");
        assert!(outputs.starts_with("status=error\n") && outputs.contains(reason), "{outputs}");
    }
}

#[test]
fn a_suite_too_large_for_classroom50_is_refused() {
    let lab = Lab::new();
    lab.suite("", "[[case]]\nname = 'c'\nstdin.file = 'noise'\nexit = 0");
    let mut noise = vec![0; 10 << 20];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    export_to_classroom50(lab.write("suite/noise", noise), "suite").exits(2).says("takes 10 MiB");
    assert!(!lab.path("bundle").exists());
}

#[test]
fn the_package_keeps_a_fixture_s_links_modes_and_empty_folders() {
    let lab = Lab::new();
    lab.write("suite/data/.git/HEAD", "")
        .write("suite/data/own", "")
        .set_mode("suite/data/own", 0o600);
    lab.shell("mkdir suite/data/empty; ln -s own suite/data/alias").exits(0);
    let case = "[[case]]\nname = 'c'\nfiles.d.dir = 'data'\nrun = 'cd d; ls .git empty; readlink alias; stat -c %a own'\nstdout = \".git:\\nHEAD\\n\\nempty:\\nown\\n600\\n\"";
    deploy(lab.suite("", case).write("work/a", ""), &format!("suite {}", small_grader(&lab)));
    lab.grader("run work --suite unpacked/suite").exits(0);
}

#[test]
fn every_command_has_help_with_an_example() {
    let lab = Lab::new();
    for command in [
        "run",
        "batch",
        "merge",
        "bless",
        "record",
        "hunt",
        "check",
        "init",
        "list",
        "export",
        "completions",
    ] {
        lab.grader(&format!("{command} --help"))
            .exits(0)
            .says("Example")
            .says(&format!("grader {command}"));
    }
    lab.grader("--version").exits(0).says(env!("CARGO_PKG_VERSION"));
    lab.shell(
        "$GRADER completions bash > script && bash -n script && grep -q -- --isolation script",
    )
    .exits(0);
}
