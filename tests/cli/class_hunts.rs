//! `grader hunt --class`. The students are made up, and their programs double a number.

use crate::lab::{Lab, Output};

const CASES: &str = "[[case]]\nname = 'one'\nstdin = \"1\\n\"\nstdout = \"2\\n\"\n\
                     [[case]]\nname = 'large'\nstdin = \"15\\n\"\nstdout = \"30\\n\"\n\
                     [[case]]\nname = 'refuses'\nstdin = \"13\\n\"\nstdout = \"no\\n\"\nexit = 1\n";

/// `special` are arms of a `case`, which come before the right ones.
fn doubling(special: &str) -> String {
    format!("read n; case $n in {special} 13|17) echo no; exit 1;; *) echo $((n * 2));; esac")
}

fn class(settings: &str, students: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    let usual =
        "binary = 'double'\nreference = 'reference'\nhunt.generator.command = ['./generate']";
    lab.suite(&format!("{usual}\n{settings}"), CASES)
        .script("suite/reference", &doubling(""))
        .script("suite/generate", "echo $(($1 % 20))");
    for (name, special) in students {
        lab.script(&format!("class/{name}/double"), &doubling(special));
    }
    lab
}

fn hunt(lab: &Lab, options: &str) -> Output {
    lab.grader(&format!("hunt --class class --suite suite --tries 100 {options}"))
}

#[test]
fn missed_faults_are_grouped_and_saved_and_the_next_batch_charges_for_them() {
    let at_seven = "7|18) echo 0;;";
    let lab = class(
        "",
        &[("ada", ""), ("bo", at_seven), ("cy", "12) kill -SEGV $$;;"), ("dee", at_seven)],
    );
    lab.grader("batch class --suite suite --out graded").exits(0);
    let before = lab.read("graded/grades.csv");
    let found = hunt(&lab, "--save suite/found.toml");
    found
        .exits(1)
        .says("(wrong-output) in: bo, dee")
        .says("(crash) in: cy")
        .says("2 faults")
        .never_says("ada");
    let saved = lab.read("suite/found.toml");
    assert!(saved.contains(r#"stdin = "7\n""#) && saved.contains(r#"stdout = "24\n""#), "{saved}");
    assert!(!saved.contains("dee") && lab.read("graded/grades.csv") == before);

    lab.grader("batch class --suite suite --out graded").says("bo").says("4/5");
    hunt(&lab, "").exits(0).says("Found no fault").says("3 failed only in ways");
}

#[test]
fn two_kinds_of_failure_on_one_input_are_two_faults_and_one_case() {
    let lab = class("", &[("bo", "7) echo 0;;"), ("cy", "7) kill -SEGV $$;;")]);
    let found = hunt(&lab, "--save found.toml");
    found.exits(1).says("(wrong-output) in: bo").says("(crash) in: cy").says("Saved as a case");
}

#[test]
fn only_what_the_suite_has_not_charged_for_is_reported() {
    let lab = class(
        "",
        &[
            ("charged", "1[0-9]) echo 0;;"),
            ("rude", "13) echo never; exit 1;; 4) echo 9;;"),
            ("crashes-too", "15) echo 0;; 6) kill -SEGV $$;;"),
            ("twofold", "15) echo 0;; 4) echo 9;;"),
        ],
    );
    let found = hunt(&lab, "");
    found.exits(1).says("(wrong-output) in: rude, twofold").says("(crash) in: crashes-too");
    found.says("2 faults").says("1 failed only in ways").never_says("in: charged");
}

#[test]
fn nobody_is_accused_over_input_that_is_refused_or_that_right_solutions_differ_on() {
    let lab = class("right = ['other']", &[("lax", "17) echo 34;;"), ("zero", "0) echo -0;;")]);
    lab.script("suite/other", &doubling("0) echo +0;;"));
    hunt(&lab, "").exits(0).says("2 generated inputs that the reference refused").says("disagrees");
    lab.script("suite/generate", "echo 17");
    hunt(&lab, "").exits(2).says("refused every generated input");
}

#[test]
fn a_referee_or_a_validator_allows_every_right_answer() {
    let lab = class("", &[("padded", "[0-9]) echo 00$((n * 2));;"), ("odd", "8) echo 17;;")]);
    lab.script(
        "suite/validate",
        "read got; read wanted < $2; [ $got -eq $wanted ] && exit 42; exit 43",
    );
    lab.write("suite/2.ans", "2\n").write(
        "suite/g.toml",
        "[[case]]\nname = 'a'\nstdin = \"1\\n\"\nreferee = { kattis = ['./validate'], answer = '2.ans' }",
    );
    hunt(&lab, "--save suite/found.toml").exits(1).says("in: odd").never_says("padded");
    lab.grade("class/padded/double").are(&["pass", "pass"]);
    lab.grade("class/odd/double").are(&["wrong-output", "pass"]);

    let lab = Lab::new();
    lab.install("faulty_matchstick", "class/other-moves")
        .install("faulty_matchstick", "class/random-ai");
    lab.install("faulty_matchstick", "class/foul-at-max-one+other-moves");
    let hunt = |cases: &str| {
        lab.grader(&format!("hunt --class class --suite matchstick --tries 120 {cases}"))
    };
    hunt("--case games/*-lines").exits(1).says("(rule-broken) in: foul-at").says("1 fault");
    hunt("").exits(0).says("1 failed only in ways");
}

#[test]
fn work_that_cannot_be_tried_is_named_and_an_archive_is_a_class_too() {
    let lab = class(
        "limits.time = '100ms'",
        &[("bo", "7) echo 0;;"), ("hangs", "?) while :; do :; done;;")],
    );
    lab.write("class/empty/a.txt", "")
        .write("class/empty/b.txt", "")
        .shell("tar czf class.tgz class")
        .exits(0);
    let found = lab.grader("hunt --class class.tgz --suite suite --tries 100");
    found.exits(1).says("in: bo").says("no program to try: empty").says("every input: hangs");
    lab.grader("hunt class/bo --class class").exits(2);
    lab.grader("hunt --class nowhere --suite suite").exits(2).says("cannot be opened");
}

#[cfg(not(portable))]
#[test]
fn submissions_are_confined_as_in_a_batch() {
    for lab in Lab::for_each_host().into_iter().filter(|lab| lab.has_guard("files")) {
        let (suite, classmate) =
            (lab.absolute("suite/reference"), lab.absolute("class/ada/double"));
        lab.suite(
            "binary = 'double'\nreference = 'reference'\nhunt.generator.command = ['./generate']",
            CASES,
        )
        .script("suite/reference", &doubling(""))
        .script("suite/generate", "echo 7")
        .script("class/ada/double", &doubling(""))
        .script(
            "class/spy/double",
            &doubling(&format!("7) cat {suite} {classmate} 2>/dev/null; echo 14;;")),
        );
        hunt(&lab, "").exits(0).says("1 input on 2 submissions");
        hunt(&lab, "--isolation off").exits(1).says("in: spy");
    }
    let lab = Lab::unprivileged().without_guards();
    lab.suite("", CASES).script("class/ada/double", "");
    hunt(&lab, "").exits(3).says("cannot be kept from the suite");
}

#[test]
fn the_model_is_a_visible_case_that_expects_no_error_and_a_hidden_one_is_not_given_away() {
    let lab = class("", &[("lax", "17) echo 34;;"), ("bo", "7) echo 0;;"), ("mute", "*) ;;")]);
    let first = "[[case]]\nname = 'error'\nstdin = '13'\nstdout = \"no\\n\"\nexit = 1\n\
                 [[case]]\nname = 'secret'\nhidden = true\nargs = ['key']\nstdin = '2'\nstdout = \"4\\n\"";
    lab.write("suite/first.toml", first).script("class/bo/double", &doubling("7) ;;"));
    hunt(&lab, "--save found.toml")
        .exits(1)
        .says("judged as g/one is")
        .says("in: bo")
        .never_says("mute")
        .never_says("lax");
    assert!(!lab.read("found.toml").contains("key"));
    lab.shell("rm suite/g.toml found.toml").exits(0);
    hunt(&lab, "--save found.toml").exits(1);
    assert!(lab.read("found.toml").contains("hidden = true"));
}

#[test]
fn nobody_is_accused_where_the_reference_itself_varies() {
    let varying = "7) od -An -N8 -tx8 /dev/urandom; date +%N;;";
    let lab = class("clock = 'real'", &[("copy", varying)]);
    hunt(lab.script("suite/reference", &doubling(varying)), "").exits(0);
}

#[test]
fn a_file_whose_defaults_would_spoil_the_cases_is_refused() {
    let lab = class("", &[("bo", "7) echo 0;;")]);
    let case = "[[case]]\nname = 'a'\nstdin = '13'\nexit = 1";
    for (defaults, reason) in
        [("stderr = ''", "would change the saved cases"), ("points = 0", "cost no points")]
    {
        let text = format!("[defaults]\n{defaults}\n{case}");
        hunt(lab.write("suite/more.toml", &text), "--save suite/more.toml").exits(2).says(reason);
        assert_eq!(lab.read("suite/more.toml"), text);
    }
}
