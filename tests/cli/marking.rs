//! Marking through `grader review`, beside other markers, edits by hand and batches.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::batch_input::{HALF, RIGHT, grades, rows};
use crate::dice::Dice;
use crate::lab::{Lab, eventually};
use crate::rubrics::{BATCH, STYLE, with_a_rubric};
use crate::server::{Server, adding};

const COMMENTS: &str = "out/staff/comments.csv";

fn item(name: &str) -> Value {
    adding("comments", json!({"case": "style/code", "item": name}))
}

fn number(from: Option<&str>, to: &str) -> Value {
    json!([{"sheet": "marks", "from": from.map(|it| json!({"style/code": it})), "to": {"style/code": to}}])
}

/// Each row's student, item, text and marker.
fn comments(lab: &Lab) -> Vec<String> {
    rows(lab, COMMENTS).iter().map(|row| [0, 2, 5, 6].map(|at| &*row[at]).join("|")).collect()
}

#[test]
fn a_save_is_on_the_disk_when_it_is_answered_and_the_batch_gives_the_same_mark() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    let at_a_line =
        json!({"item": "long", "file": "prog.sh", "line": "2", "text": "=1+1, \"so\"\nsplit it"});
    server.save("bo", "@Ben", adding("comments", at_a_line));
    server.save("ada", "Ann", item("names"));
    assert_eq!([server.score("ada"), server.score("bo")], ["8.5/10", "7/10"]);
    drop(server);
    assert_eq!(comments(&lab), ["ada|names||Ann", "bo|long|'=1+1, \"so\"\nsplit it|'@Ben"]);
    lab.grader("batch --out out").exits(0);
    assert_eq!(grades(&lab), ["ada 8.5 graded", "bo 7 graded"]);
    assert!(lab.read("out/students/bo/feedback.html").contains(">=1+1, &quot;so&quot;\nsplit it<"));
}

#[test]
fn the_folder_s_own_pages_follow_by_themselves_and_at_the_latest_when_the_server_stops() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    server.save("ada", "Ann", item("long"));
    eventually("grades.csv has the mark", || grades(&lab)[0] == "ada 8 graded");
    server.save("bo", "Ann", number(None, "5"));
    server.stop();
    assert_eq!(grades(&lab), ["ada 8 graded", "bo 6 graded"]);
    let page = lab.read("out/students/ada/staff.html");
    assert!(page.contains("Ann gave the item long (style/code).") && !page.contains("<script"));
    lab.grader(BATCH).exits(0).never_says("Moved").never_says("warning");
    assert!(lab.read("out/marks.csv").contains("bo,bo,,5,"));
}

#[test]
fn a_clash_over_one_cell_is_shown_and_a_save_that_is_sent_twice_counts_once() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    let undo = server.save("ada", "Ann", number(None, "5"));
    assert_eq!(server.save("ada", "Ann", number(None, "5"))[0]["to"], undo[0]["to"]);
    let (status, said) = server.try_to_save("ada", "Ben", number(None, "6"));
    assert!(status == 409 && said.contains("Ann has given the mark 5 (style/code)"), "{said}");
    assert_eq!(server.score("ada"), "7/10");
    server.save("ada", "Ben", serde_json::from_str::<Value>(&said).unwrap()["instead"].take());
    assert_eq!(server.try_to_save("ada", "Ann", undo).0, 409);
    assert_eq!(server.score("ada"), "8/10");

    let (status, said) = server.try_to_save("ada", "Ann", item("long"));
    assert!(status == 409 && said.contains("It replaces any item"), "{said}");
    server.save("ada", "Ann", serde_json::from_str::<Value>(&said).unwrap()["instead"].take());
    server.save("ada", "Ben", json!([{"sheet": "comments", "from": {"item": "long"}, "to": null}]));
    assert_eq!(server.score("ada"), "2/10 so far");

    // What two markers both gave is not the second one's to undo.
    server.save("bo", "Ann", item("long"));
    assert_eq!(server.save("bo", "Ben", item("long")), json!([]));
    assert_eq!(comments(&lab), ["bo|long||Ann"]);
}

#[test]
fn an_edit_by_hand_is_seen_at_once_and_kept_and_a_broken_sheet_is_not_written_over() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    lab.write(COMMENTS, "student;item;text;todo\nbo;names;a, b;ask Cy\n");
    assert_eq!(server.score("bo"), "7.5/10");
    server.save("ada", "Ann", item("long"));
    assert_eq!(comments(&lab), ["ada|long||Ann", "bo|names|a, b|"]);
    assert!(lab.read(COMMENTS).contains("ask Cy"));

    let saving = json!({"student": "ada", "work": server.work("ada"), "marker": "Ann", "changes": item("neat")});
    lab.write(COMMENTS, "student,item\nnobody,long\n");
    let (status, said) = server.post("save", &saving);
    assert!(status == 503 && String::from_utf8_lossy(&said).contains("comments.csv:2"));
    assert_eq!(lab.read(COMMENTS), "student,item\nnobody,long\n");

    // An editor saves the copy that it had open.
    lab.write(COMMENTS, "student,item\nbo,names\n");
    assert!(server.get("index.html").1.contains("took away what was saved here"));
    assert!(server.page("ada").contains("Put back"));
    server.save("ada", "Ann", item("long"));
    assert!(!server.get("index.html").1.contains("took away"));
}

#[test]
fn the_sheet_to_fill_in_is_merged_cell_by_cell_and_never_overrules_a_marker_unseen() {
    let lab = with_a_rubric();
    let (server, open_copy) = (Server::start(&lab, "out"), lab.read("out/marks.csv"));
    server.save("ada", "Ann", number(None, "5"));
    server.download("grades.csv");
    let typed = open_copy.replace("bo,bo,,,", "bo,bo,,3,");
    lab.write("out/marks.csv", &typed);
    server.save("bo", "Ann", number(Some("3"), "4"));
    server.download("grades.csv");
    assert_eq!(grades(&lab), ["ada 7 graded", "bo 5 graded"]);
    lab.write("out/marks.csv", typed.replace("ada,ada,,,", "ada,ada,,8,"));
    assert!(server.get("index.html").1.contains("Ann has given 5 (style/code) meanwhile"));
    lab.grader(BATCH).exits(2).says("marks.csv:2 says ada: 8");
}

#[test]
fn markers_lose_nothing_to_each_other_or_to_a_batch_that_is_running() {
    let lab = with_a_rubric();
    let servers = [Server::start(&lab, "out"), Server::start(&lab, "out")];
    let again = || lab.grader_command(&format!("{BATCH} --regrade")).stdout(Stdio::null()).status();
    std::thread::scope(|scope| {
        for (server, marker) in servers.iter().flat_map(|it| [(it, "Ann"), (it, "Ben")]) {
            scope.spawn(move || {
                for count in 0..15 {
                    let text = format!("{marker} {count} {server:p}");
                    server.save(
                        ["ada", "bo"][count % 2],
                        marker,
                        adding("comments", json!({"text": text})),
                    );
                    server.save(
                        "bo",
                        marker,
                        adding("adjustments", json!({"points": "0.1", "reason": text})),
                    );
                }
            });
        }
        (0..3).for_each(|_| assert!(again().unwrap().success()));
    });
    servers[0].save("bo", "Ann", item("long"));
    servers.into_iter().for_each(Server::stop);
    assert_eq!((comments(&lab).len(), &*grades(&lab)[1]), (61, "bo 13 graded"));
}

#[test]
fn new_points_in_the_suite_show_at_once_unless_its_cases_have_changed_too() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    server.save("ada", "Ann", item("long"));
    lab.write("suite/style.toml", STYLE.replace("-2,", "-4,"));
    assert_eq!(server.score("ada"), "6/10");
    eventually("grades.csv has the mark", || grades(&lab)[0] == "ada 6 graded");
    lab.shell("mv suite away").exits(0);
    assert_eq!(server.score("ada"), "6/10");
    lab.write("away/style.toml", STYLE.replace("-2,", "-5,")).shell("mv away suite").exits(0);
    assert_eq!(server.score("ada"), "5/10");
    server.download("grades.csv");
    let as_graded = lab.read("suite/g.toml");
    for (change, notice) in [
        (as_graded.replace("1", "next week"), "has changed since the last batch"),
        (format!("{as_graded}points = 5"), "has changed since the last batch"),
        (format!("{as_graded}hidden = true"), "has been made hidden"),
    ] {
        lab.write("suite/g.toml", change).write("suite/style.toml", STYLE.replace("-2,", "-1,"));
        assert!(
            server.page("ada").contains(notice) && server.download("grades.csv").0.contains(notice)
        );
        assert_eq!(server.score("ada"), "5/10");
    }
    assert_eq!(server.post("download", &json!({"file": "feedback.zip"})).0, 422);
    lab.grader(BATCH).exits(0);
    server.download("feedback.zip");
}

#[test]
fn a_save_from_a_page_that_showed_earlier_work_is_refused() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    let saving = json!({"student": "bo", "work": server.work("bo"), "marker": "Ann", "changes": item("long")});
    lab.write("class/bo/prog.sh", RIGHT).grader(BATCH).exits(0);
    assert_eq!(server.post("save", &saving).0, 422);
    assert_eq!(server.score("bo"), "2/10 so far");
}

#[test]
fn any_changes_give_the_marks_of_a_model_and_can_all_be_undone() {
    let (lab, mut dice) = (with_a_rubric(), Dice::new(28));
    let server = Server::start(&lab, "out");
    let items = [("long", -2.0), ("names", -1.5), ("copied", -8.0), ("neat", 1.0)];
    let texts = ["", "'=a", "a;b;c;d", "\"", "é\n\nß", "student", "<<<<<<< x", "-1", "\t@"];
    let (mut given, mut numbers, mut undos) = (BTreeSet::new(), [None::<usize>; 2], Vec::new());
    for _ in 0..120 {
        let (who, (name, _), line) = (dice.below(2), dice.pick(&items), dice.pick(&["1", "2"]));
        let (id, text) = (["ada", "bo"][who], dice.pick(&texts));
        let changes = if dice.one_in(5) {
            let cells =
                |number: Option<usize>| number.map(|it| json!({"style/code": it.to_string()}));
            let new = if dice.one_in(2) { None } else { Some(dice.below(9)) };
            json!([{"sheet": "marks", "from": cells(std::mem::replace(&mut numbers[who], new)), "to": cells(new)}])
        } else {
            let old = given.iter().find(|it: &&(_, _, _, _)| (it.0, it.1) == (who, name)).copied();
            let new = if old.is_some() && dice.below(3) > 0 {
                None
            } else {
                Some((who, name, line, text))
            };
            old.map(|old| given.remove(&old));
            given.extend(new);
            let cells = |(_, item, line, text)| json!({"item": item, "file": "prog.sh", "line": line, "text": text});
            json!([{"sheet": "comments", "from": old.map(cells), "to": new.map(cells)}])
        };
        undos.push((id, server.score(id), server.save(id, "Ann", changes)));
        let own = Vec::from_iter(
            items.iter().filter(|it| given.iter().any(|row| (row.0, row.1) == (who, it.0))),
        );
        let summed = (8.0 + own.iter().map(|it| it.1).sum::<f64>()).clamp(0.0, 8.0);
        let expected = match numbers[who] {
            None if own.is_empty() => format!("{}/10 so far", 2 - who),
            number => format!("{}/10", (2 - who) as f64 + number.map_or(summed, |it| it as f64)),
        };
        assert_eq!(server.score(id), expected);
    }
    // A server that reads the sheets afresh finds in them what the first one wrote.
    drop(server);
    let server = Server::start(&lab, "out");
    for (id, before, undo) in undos.into_iter().rev() {
        server.save(id, "Ann", undo);
        assert_eq!(server.score(id), before);
    }
    assert_eq!((comments(&lab).len(), rows(&lab, "out/staff/marks.csv").len()), (0, 0));
}

#[test]
#[ignore = "needs git"]
fn two_markers_copies_of_the_staff_folder_merge_in_git() {
    let lab = with_a_rubric();
    lab.write("class/cy/prog.sh", HALF).grader(BATCH).exits(0);
    let git = |script: &str| {
        let setup = "export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=s GIT_COMMITTER_NAME=s EMAIL=s@example.org";
        lab.shell(&format!("{setup}; set -e; {script}")).exits(0);
    };
    let mark = |folder: &str, id: &str, marker: &str| {
        let server = Server::start(&lab, folder);
        server.save(id, marker, item("long"));
        server.save(id, marker, number(None, "4"));
        server.stop();
        git(&format!("cd {folder}/staff; git init -q -b main; git add -A; git commit -q -m marks"));
    };
    lab.write("suite/more.toml", "[[case]]\nname = 'unused'\nmanual = true").grader(BATCH).exits(0);
    mark("out", "bo", "Ann");
    git("mkdir home; cp -R out home/out");
    mark("home/out", "ada", "Ben");
    mark("out", "cy", "Ann");
    lab.write("out/staff/marks.csv", lab.read("out/staff/marks.csv") + "cy,1\r\n")
        .grader(BATCH)
        .exits(0);
    git("cd out/staff; git commit -q -a -m more");
    git("cd out/staff; git pull -q --no-rebase --no-edit ../../home/out/staff main");
    lab.grader("batch --out out").exits(0);
    assert_eq!(grades(&lab), ["ada  needs-review", "bo  needs-review", "cy 6 graded"]);
    assert_eq!(comments(&lab), ["ada|long||Ben", "bo|long||Ann", "cy|long||Ann"]);
}
