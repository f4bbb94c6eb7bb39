//! Rubrics, and `comments.csv` as a person writes it. The students are made up.

use crate::batch_input::{HALF, RIGHT, class_lab, grades};
use crate::deadlines::worksheet;
use crate::lab::{Lab, Output};
use crate::record::history;
use crate::returning::returned;

pub const BATCH: &str = "batch class --suite suite --out out";
pub const STYLE: &str = r#"[[case]]
name = "code"
manual = true
points = 8
rubric.long = { points = -2, text = "Too long." }
rubric.names = { points = -1.5, text = "Unclear names." }
rubric.copied = { points = -8, text = "Not their own." }
rubric.neat = { points = 1, text = "Neat." }
"#;
const HEADER: &str = "student,case,item,file,line,text,marker,work\n";

/// The cases give ada 2 and bo 1, and staff give up to 8 more.
pub fn with_a_rubric() -> Lab {
    let lab = class_lab();
    lab.write("suite/style.toml", STYLE);
    lab.write("class/ada/prog.sh", RIGHT).write("class/bo/prog.sh", HALF).grader(BATCH).exits(0);
    lab
}

fn comment(lab: &Lab, rows: &str) -> Output {
    lab.write("out/staff/comments.csv", format!("{HEADER}{rows}")).grader(BATCH)
}

#[test]
fn each_item_counts_once_and_the_sum_stays_within_the_case() {
    let lab = with_a_rubric();
    for (rows, ada) in [
        ("ada,style/code,long\n", "ada 8 graded"),
        ("ada,,long,prog.sh,1\nada,code,LONG,prog.sh,2\nada,,names\n", "ada 6.5 graded"),
        ("ada,,long\nada,,copied\n", "ada 2 graded"),
        ("ada,,neat\n", "ada 10 graded"),
        ("ada,,neat\nada,,long\n", "ada 9 graded"),
        ("ada,style/code,,prog.sh,1,A comment is no mark\nbo\n", "ada  needs-review"),
    ] {
        comment(&lab, rows).exits(0);
        assert_eq!(grades(&lab), [ada, "bo  needs-review"], "{rows}");
    }
    lab.write("out/staff/marks.csv", "student,style/code\nada,3\n");
    comment(&lab, "ada,,long\n").exits(0);
    assert_eq!(grades(&lab)[0], "ada 5 graded");
}

#[test]
fn a_rubric_that_only_adds_counts_from_nothing() {
    let lab = with_a_rubric();
    let items = "rubric.tests = { points = 3, text = 'Tested.' }\nrubric.none = { points = 0, text = 'None.' }";
    lab.write(
        "suite/style.toml",
        format!("[[case]]\nname = 'code'\nmanual = true\npoints = 8\n{items}"),
    );
    comment(&lab, "ada,,tests\nbo,,none\n").exits(0);
    assert_eq!(grades(&lab), ["ada 5 graded", "bo 1 graded"]);
}

#[test]
fn an_item_s_new_points_reach_all_who_have_it_and_a_lost_item_holds_them() {
    let lab = with_a_rubric();
    comment(&lab, "ada,,long,,,,Ann\nbo,,long,,,,Ben\nbo,,names,,,,Ben\n").exits(0);
    assert!(lab.read("out/index.html").contains("1 by Ann, 1 by Ben"));
    lab.write(
        "suite/style.toml",
        STYLE.replace("-2, text = \"Too long", "-3, text = \"Far too long"),
    );
    lab.grader(BATCH).exits(0).says("Graded 0 students").says("by a change to the suite.");
    assert_eq!(grades(&lab), ["ada 7 graded", "bo 4.5 graded"]);
    assert_eq!(history(&lab, "ada"), ["null first-grading", "8 manual-marks", "7 changed-suite"]);
    assert!(lab.read("out/students/bo/feedback.html").contains("Far too long."));

    lab.write("suite/style.toml", STYLE.replace("names =", "naming ="));
    lab.grader(BATCH).exits(0).says("an item that its rubric has lost");
    assert_eq!(grades(&lab), ["ada 8 graded", "bo  needs-review"]);
}

#[test]
fn what_was_said_of_earlier_work_is_not_shown_and_its_items_hold_the_student() {
    let lab = with_a_rubric();
    lab.write("out/staff/marks.csv", "student,style/code\nbo,8\n");
    comment(&lab, "ada,,long,prog.sh,2,ON-OLD-WORK\nbo,,,prog.sh,2,ON-OLD-WORK\n").exits(0);
    lab.write("class/ada/prog.sh", HALF).write("class/bo/prog.sh", RIGHT);
    lab.write("out/staff/marks.csv", "student,style/code\nbo,7\n");
    lab.grader(BATCH).exits(0).says("style/code was marked for other work");
    assert_eq!(grades(&lab), ["ada  needs-review", "bo 9 graded"]);
    assert!(lab.read("out/grades.csv").contains("does not see 1 comment given for earlier work"));
    for id in ["ada", "bo"] {
        assert!(!lab.read(&format!("out/students/{id}/feedback.html")).contains("ON-OLD-WORK"));
    }
    comment(&lab, "ada,,long,prog.sh,2,ON-OLD-WORK\n").exits(0);
    assert_eq!(grades(&lab)[0], "ada 7 graded");
}

#[test]
fn a_doubtful_row_is_named_and_changes_nothing() {
    let lab = with_a_rubric();
    for (rows, complaint) in [
        ("ada,,lung\n", "comments.csv:2: the rubric has no item \"lung\"; did you mean \"long\"?"),
        ("ada,stile,long\n", "no case to mark by hand is called \"stile\"; use one of: style/code"),
        ("ada,,,prog.sh,two,Why?\n", "\"two\" is no line"),
        ("ada,,,prog.sh,0,Why?\n", "\"0\" is no line"),
        ("ada,,,,2,Why?\n", "line 2 needs a `file`"),
        ("ada,,,prog.sh,2\n", "neither an `item` nor a `text`"),
        ("ada,,,,,One,two,three,four\n", "too many cells"),
        ("adb,,long\n", "did you mean \"ada\""),
        ("<<<<<<< HEAD\nada,,long\n=======\nbo,,long\n>>>>>>> theirs\n", ":2: git left a conflict"),
    ] {
        comment(&lab, rows).exits(2).says(complaint);
        assert_eq!(lab.read("out/staff/comments.csv"), format!("{HEADER}{rows}"));
    }
    let as_saved =
        "\u{feff}Student;Item;File;Line;Text\r\nada;long;prog.sh;2,0;\"Très\r\nlong; oui\"\r\n";
    lab.write("out/staff/comments.csv", as_saved).grader(BATCH).exits(0);
    assert_eq!(grades(&lab)[0], "ada 8 graded");
    assert!(lab.read("out/students/ada/feedback.html").contains("Très\nlong; oui"));
}

#[test]
fn a_wrong_rubric_is_refused_at_its_line() {
    let lab = class_lab();
    for (keys, complaint) in [
        ("exit = 0\nrubric.a = { points = 1, text = 'A' }", "add `manual = true`"),
        ("manual = true\nrubric.a = { points = 1 }", "`text` is missing"),
        ("manual = true\nrubric.a = { points = '-2', text = 'A' }", "a number such as -2"),
        ("manual = true\nrubric.a = { points = nan, text = 'A' }", "a number such as -2"),
        ("manual = true\nrubric.a = -2", "a table"),
        ("manual = true\nrubric.1-2 = { points = 1, text = 'A' }", "start its name with a letter"),
        (
            "manual = true\nrubric.a = { points = 1, text = 'A' }\nrubric.A = { points = 1, text = 'A' }",
            "read alike",
        ),
    ] {
        lab.write("suite/style.toml", format!("[[case]]\nname = 'code'\n{keys}\n"));
        lab.grader("list --suite suite").exits(2).says("style.toml:").says(complaint);
    }
}

#[test]
fn students_read_each_comment_at_its_line_and_nothing_that_is_not_theirs() {
    let lab = Lab::new();
    let build = "[build]\ncommand = 'true'\nfiles.'driver.sh'.file = 'driver.sh'";
    lab.suite(&format!("binary = 'prog.sh'\n{build}"), "[[case]]\nname = 'out'\nstdout = \"1\\n\"");
    let hidden = "[[case]]\nname = 'secret'\nmanual = true\nhidden = true\nrubric.a = { points = -1, text = 'HIDDEN-ITEM' }";
    lab.write("suite/style.toml", format!("{STYLE}{hidden}"))
        .write("suite/driver.sh", "STAFF-LINE\n");
    lab.write("class/ada_1_11_prog.sh", RIGHT)
        .write("class/bo_2_12_prog.sh", HALF)
        .grader(BATCH)
        .exits(0);
    let rows = "ada,,long,prog.sh,2,<b>Split\x1b[2J this</b>,MARKER-NAME\nada,,a,prog.sh,1,HIDDEN-TEXT\n\
                ada,,,driver.sh,1,Not yours\nada,,,../../../../suite/driver.sh,1,Nor this\n\
                bo,,neat,prog.sh,1,FOR-ANOTHER\nbo,,a\n";
    comment(&lab, rows).exits(0);
    lab.grader("export feedback out --out back.zip").exits(0);
    let [page, text] =
        [lab.read("out/students/ada-1/feedback.html"), returned(&lab).pop_first().unwrap().1];
    let expected = "  >   2 │ echo 1; echo 2 >&2\n  Too long. (-2 in style/code)\n  <b>Split\\x1B[2J this</b>\n";
    assert!(text.contains(expected), "{text}");
    let at = |piece: &str| page.find(piece).expect(piece);
    assert!(
        at("echo 1; echo 2 &gt;&amp;2") < at("Too long.") && at("Too long.") < at("&lt;b&gt;Split")
    );
    for secret in ["HIDDEN-", "STAFF-LINE", "FOR-ANOTHER", "MARKER-NAME", "\x1b"] {
        assert!(!page.contains(secret) && !text.contains(secret), "{secret}");
    }
    assert!(lab.read("out/students/ada-1/staff.html").contains("HIDDEN-TEXT"));
    assert!(
        lab.read("out/grades.csv").contains("no source beside 2 comments on a file that they lack")
    );
}

#[test]
fn a_team_is_marked_once_and_its_page_leaves_out_what_one_member_alone_was_given() {
    let lab = class_lab();
    let members = [(1, "Ada A"), (2, "Bo B")]
        .map(|(number, name)| (number, name, "Submitted for grading", "Red"));
    lab.write("suite/style.toml", STYLE).write("sheet.csv", worksheet(&members));
    lab.write("class/Red_7_assignsubmission_file/prog.sh", RIGHT);
    lab.grader(&format!("{BATCH} --gradebook sheet.csv")).exits(0);
    comment(&lab, "Red,,long,prog.sh,2,FOR-ALL\nBo B,,names,prog.sh,2,FOR-ONE\n").exits(0);
    assert_eq!(grades(&lab), ["Ada A 8 graded", "Bo B 6.5 graded"]);
    lab.grader("export feedback out --out back.zip --moodle 4.5").exits(0);
    let page = returned(&lab).pop_first().unwrap().1;
    assert!(
        page.contains("FOR-ALL") && !page.contains("FOR-ONE") && !page.contains("Unclear names")
    );

    lab.write("out/staff/marks.csv", "student,style/code\nRed,4\n").grader(BATCH).exits(0);
    assert_eq!(grades(&lab), ["Ada A 6 graded", "Bo B 4.5 graded"]);
    lab.write("out/staff/marks.csv", "student\n");
    comment(&lab, "Red,,long\nRed,,copied\nBo B,,neat\nBo B,,long\n").exits(0);
    assert_eq!(grades(&lab), ["Ada A 2 graded", "Bo B 3 graded"]);
}

#[test]
fn shards_bring_their_comments_to_the_merged_folder() {
    let lab = with_a_rubric();
    for shard in 1..=2 {
        let batch = format!("batch class --suite suite --out s{shard} --shard {shard}/2");
        lab.grader(&batch).exits(0);
        lab.write(
            &format!("s{shard}/staff/comments.csv"),
            format!("{HEADER}ada,,long\nbo,,names,prog.sh,1,Why?\n"),
        );
        lab.grader(&batch).exits(0);
    }
    lab.grader("merge s1 s2 --out out").exits(0);
    assert_eq!(grades(&lab), ["ada 8 graded", "bo 7.5 graded"]);
    lab.write("suite/style.toml", STYLE.replace("-2,", "-3,")).grader("batch --out out").exits(0);
    lab.grader("merge s1 s2 --out out").exits(2).says("the suite has changed");
    lab.write("s2/staff/comments.csv", format!("{HEADER}ada,,long\n"));
    lab.grader("merge s1 s2 --out out").exits(2).says("has another staff/comments.csv");
}
