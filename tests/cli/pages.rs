//! What the pages hold, and when they are written. `tests/browser` has how they look and behave.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::lab::Lab;

const BATCH: &str = "batch class --suite suite --out out";
const RIGHT: &str = "echo ok";

/// Each case passes its own name to the program, and wants "ok".
fn class(cases: &[(&str, &str)], students: &[(&str, &str)]) -> Lab {
    let case = |(name, more): &(&str, &str)| {
        format!("[[case]]\nname = \"{name}\"\nargs = [\"{name}\"]\nstdout = \"ok\\n\"\n{more}\n")
    };
    let lab = Lab::new();
    lab.suite(
        "binary = \"prog.sh\"\ninterpreter = [\"sh\"]",
        &cases.iter().map(case).collect::<String>(),
    );
    for (name, program) in students {
        lab.write(&format!("class/{name}/prog.sh"), format!("{program}\n"));
    }
    lab
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

/// Without tags, and with single spaces.
fn words(markup: &str) -> String {
    let texts =
        markup.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    texts.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn cards(lab: &Lab) -> Vec<String> {
    let page = lab.read("out/index.html");
    let cards = between(&page, "<div class=\"mistakes\">", "<h2").split("<section class=\"card\">");
    cards.skip(1).map(words).collect()
}

fn staff_page(lab: &Lab, id: &str) -> String {
    lab.read(&format!("out/students/{id}/staff.html"))
}

#[test]
fn nobody_is_named_under_a_case_that_they_passed() {
    let fails = |case| format!("[ $1 = {case} ] && echo no || echo ok");
    let lab = class(&[("a", ""), ("b", "")], &[("ada", &fails("a")), ("bo", &fails("b"))]);
    lab.grader(BATCH).exits(0);
    let cards = cards(&lab);
    assert_eq!(cards.len(), 2);
    assert!(cards[0].starts_with("g/a 1 student") && cards[0].ends_with(" ada"), "{cards:?}");
    assert!(cards[1].starts_with("g/b 1 student") && cards[1].ends_with(" bo"), "{cards:?}");
}

#[test]
fn a_mistake_is_counted_once_with_all_that_it_costs_or_blocks() {
    let cases =
        [("a", ""), ("b", ""), ("gate", "points = 0"), ("c", "points = 9\nneeds = [\"g/gate\"]")];
    let fails = |cases| format!("case $1 in {cases}) echo no;; *) echo ok;; esac");
    let lab = class(&cases, &[("ada", &fails("a|b")), ("bo", &fails("b")), ("cy", &fails("gate"))]);
    lab.grader(BATCH).exits(0);
    let cards = cards(&lab);
    let starts =
        ["g/gate 1 student, 9 points", "g/a 1 student, 2 points", "g/b 1 student, 1 point"];
    assert_eq!(cards.len(), starts.len());
    for (card, start) in cards.iter().zip(starts) {
        assert!(card.starts_with(start), "{card}");
    }
    assert!(cards[2].contains("also fails for 1 student whose mistake is counted at another"));
}

#[test]
fn every_student_has_a_staff_page_and_their_own_page_leads_nowhere() {
    let lab = class(&[("a", "")], &[("ada", RIGHT), ("cyril", "echo no")]);
    lab.write("roster.csv", "id,name\nada,Ada\nbo,Bo\ncyril,Cyril\n");
    lab.grader(&format!("{BATCH} --roster roster.csv")).exits(0);
    let missing = staff_page(&lab, "Bo");
    for part in ["For staff only", "Nothing was handed in", "../ada/staff", "../cyril/staff"] {
        assert!(missing.contains(part), "{part}");
    }
    assert!(!missing.contains("feedback.html"));
    let own = lab.read("out/students/cyril/feedback.html");
    assert!(own.contains("href=\"#g/a\""));
    assert_eq!(own.matches("href=").count(), own.matches("href=\"#").count());
    assert!(!own.contains("For staff") && !own.contains("<script"));
}

#[test]
fn a_staff_page_is_written_again_only_when_it_would_change() {
    let lab = class(&[("a", "")], &[("ada", RIGHT), ("bo", "echo no"), ("cy", "echo nay")]);
    let files = || {
        ["ada", "bo", "cy"].map(|id| {
            let found = fs::metadata(lab.path(&format!("out/students/{id}/staff.html"))).unwrap();
            (found.ino(), found.mtime(), found.mtime_nsec())
        })
    };
    lab.grader(BATCH).exits(0);
    let first = files();
    lab.grader(BATCH).exits(0);
    assert_eq!(files(), first);

    lab.write("class/ada/prog.sh", "echo changed").write("class/dee/prog.sh", "echo new");
    lab.grader(BATCH).exits(0);
    assert_eq!(files()[1], first[1]);
    assert!(staff_page(&lab, "ada").contains("&quot;changed&quot;"));
    assert!(staff_page(&lab, "cy").contains("../dee/staff.html"));

    fs::remove_file(lab.path("out/students/bo/staff.html")).unwrap();
    lab.grader(BATCH).exits(0);
    assert!(staff_page(&lab, "bo").contains("For staff only"));
}

#[test]
fn merged_staff_pages_link_across_the_shards() {
    let ids = ["ada", "bo", "cy", "dee", "eve", "fay"];
    let lab = class(&[("a", "")], &ids.map(|id| (id, RIGHT)));
    for shard in 1..=2 {
        lab.grader(&format!("batch class --suite suite --shard {shard}/2 --out {shard}")).exits(0);
        assert!(lab.path(&format!("{shard}/students")).exists());
    }
    lab.grader("merge 1 2 --out out").exits(0);
    for pair in ids.windows(2) {
        assert!(staff_page(&lab, pair[0]).contains(&format!("\"next\" href=\"../{}/", pair[1])));
        assert!(staff_page(&lab, pair[1]).contains(&format!("\"prev\" href=\"../{}/", pair[0])));
    }
}

#[test]
fn control_characters_in_any_text_are_made_visible() {
    let lab = class(&[("a", "hint = \"x\\u001b[2J\\u202ey\"")], &[("a\u{202e}da", "echo no")]);
    lab.grader(BATCH).exits(0);
    let pages = walkdir::WalkDir::new(lab.path("out")).into_iter().map(|entry| entry.unwrap());
    let pages: Vec<String> = pages
        .filter(|entry| entry.path().extension().is_some_and(|ending| ending == "html"))
        .map(|entry| fs::read_to_string(entry.path()).unwrap())
        .collect();
    assert_eq!(pages.len(), 3);
    for page in pages {
        assert!(page.contains("a\\u{202e}da") && !page.contains(['\u{202e}', '\u{1b}']));
    }
}

#[test]
fn a_case_that_staff_mark_is_no_common_mistake_and_is_not_flagged() {
    let lab = class(&[("a", "")], &[("ada", RIGHT), ("bo", RIGHT), ("cy", RIGHT)]);
    lab.write("suite/h.toml", "[[case]]\nname = \"style\"\nmanual = true\npoints = 5");
    lab.grader(BATCH).exits(0);
    let waiting = between(&lab.read("out/index.html"), "card review\">", "</ul>").to_owned();
    assert!(waiting.matches("<li>").count() == 1 && words(&waiting).starts_with("ada, bo, cy"));

    lab.write("marks.csv", "student,h/style,comment\nada,4,\"Tidy.\nBut long.\"\nbo,3,\ncy,2,\n");
    lab.grader(&format!("{BATCH} --marks marks.csv")).exits(0);
    assert!(cards(&lab).is_empty());
    assert!(!lab.read("out/index.html").contains("Nearly everyone fails"));
    let page = staff_page(&lab, "ada");
    assert!(page.contains("But long.") && !page.contains("--case h/style"));
}
