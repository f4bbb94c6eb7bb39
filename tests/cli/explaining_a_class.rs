//! A batch publishes its marks, and then adds explanations.

use std::process::Stdio;

use crate::explaining::{MAKE, case};
use crate::lab::{Lab, eventually};

const SENTENCE: &str = "The wrong text is in the string at";
const TYPO: &str = "#include <stdio.h>\nint main(void) {\n  puts(\"Hello, wrold\");\n}\n";

fn class_of(ids: &[&str]) -> Lab {
    let lab = Lab::new();
    lab.suite(MAKE, &case("greets", "stdout = \"Hello, world\\n\""));
    for id in ids {
        lab.write(&format!("class/{id}/a.c"), TYPO);
        lab.write(&format!("class/{id}/Makefile"), "prog:\n\tcc -o prog a.c\n");
    }
    lab
}

fn is_explained(lab: &Lab, id: &str) -> bool {
    let pages = ["feedback.html", "staff.html", "result.json"];
    let shown = pages.map(|page| lab.read(&format!("out/students/{id}/{page}")).contains(SENTENCE));
    assert!(shown == [shown[0]; 3], "{shown:?}");
    shown[0]
}

#[test]
fn a_later_run_adds_what_was_left_out_and_moves_nothing_else() {
    let lab = class_of(&["ada", "bo"]);
    lab.grader("batch class --suite suite --out out --explain off")
        .exits(0)
        .never_says("Every mark");
    let marks = || ["grades.csv", "history.jsonl"].map(|name| lab.read(&format!("out/{name}")));
    let before = marks();
    assert!(!is_explained(&lab, "ada"));

    let output = lab.grader("batch --out out --student ada --report junit=class.xml");
    output
        .exits(0)
        .says("Graded 0 students")
        .says("Every mark and sheet is written")
        .says(SENTENCE);
    assert!(is_explained(&lab, "ada") && !is_explained(&lab, "bo"));
    assert!(lab.read("class.xml").contains(SENTENCE));

    lab.grader("batch --out out").exits(0).says("the pages of 1 submission.");
    assert!(is_explained(&lab, "bo"));
    let page = || std::fs::metadata(lab.path("out/students/bo/result.json")).unwrap().modified();
    let written = page().unwrap();
    lab.grader("batch --out out").exits(0).never_says("Every mark");
    assert_eq!((marks(), page().unwrap()), (before, written));
}

#[test]
fn a_batch_that_is_killed_while_it_explains_has_published_every_mark() {
    let lab = class_of(&["ada"]);
    // Only the build for explanations has this variable. It waits for its turn, but not for ever.
    let gate = lab.write("gate/waiting", "").absolute("gate");
    let rule = format!(
        "if [ -n \"$$GRADER_FLAGS\" ]; then echo yes > {gate}/waiting; \
         for n in $$(seq 600); do [ -e {gate}/open ] || sleep 0.1; done; fi; cc -o prog a.c"
    );
    lab.write("class/bo/Makefile", format!("prog:\n\t{rule}\n"));
    lab.write("class/bo/a.c", "int main(void) { return *(volatile int *)0; }\n");
    lab.suite(&format!("{MAKE}[isolation]\nwrite = ['{gate}']"), &lab.read("suite/g.toml"));
    let mut command =
        lab.grader_command("batch class --suite suite --out out -j 1 --report json=all.json");
    let mut batch = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the second explanation", || lab.read("gate/waiting") == "yes\n");
    batch.kill().unwrap();
    let said = String::from_utf8(batch.wait_with_output().unwrap().stdout).unwrap();
    assert!(said.contains("2 students, 2 with a score"), "{said}");
    assert_eq!(lab.json("all.json")["students"].as_array().unwrap().len(), 2);
    assert!(is_explained(&lab, "ada"));
    let (grades, class_page) = (lab.read("out/grades.csv"), || lab.read("out/index.html"));
    assert!(!class_page().contains("a null pointer"));

    lab.write("gate/open", "");
    let again = lab.grader("batch --out out");
    again.exits(0).says("Graded 0 students").says("of 1 submission.").never_says("Moved");
    assert_eq!(lab.read("out/grades.csv"), grades);
    // The portable engine needs the sanitizers for that.
    assert!(cfg!(portable) || class_page().contains("a null pointer"));
}

#[test]
fn work_that_has_changed_since_it_was_graded_explains_nothing() {
    let lab = class_of(&["ada"]);
    lab.grader("batch class --suite suite --out out --explain off").exits(0);
    lab.write("class/ada/a.c", format!("\n\n{TYPO}"));
    lab.grader("batch --out out").exits(0);
    assert!(!is_explained(&lab, "ada"));
}

#[test]
fn a_failure_is_explained_once_it_costs_points() {
    let lab = class_of(&["ada"]);
    let cases = lab.read("suite/g.toml");
    lab.suite(MAKE, &format!("{cases}points = 0\n{}", case("ends", "exit = 0")));
    lab.grader("batch class --suite suite --out out").exits(0);
    assert!(!is_explained(&lab, "ada"));
    lab.suite(MAKE, &(cases + &case("ends", "exit = 0"))).grader("batch --out out").exits(0);
    assert!(is_explained(&lab, "ada"));
}
