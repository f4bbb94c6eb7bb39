//! What is exported from a graded class: the feedback zip, and the sources.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use crate::batch_input::{HALF, RIGHT, class_lab, zip};
use crate::deadlines::worksheet;
use crate::lab::Lab;

const BATCH: &str = "batch class --suite suite --out out";
const EXPORT: &str = "export feedback out --out back.zip";
const SENT: &str = "Submitted for grading";

fn unzip(bytes: Vec<u8>) -> BTreeMap<String, Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let count = archive.len();
    let entry = |index| {
        let (mut file, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (String::from_utf8_lossy(file.name_raw()).into_owned(), bytes)
    };
    (0..count).map(entry).collect()
}

/// The feedback zip's files, as text.
pub fn returned(lab: &Lab) -> BTreeMap<String, String> {
    let files = unzip(std::fs::read(lab.path("back.zip")).unwrap()).into_iter();
    files.map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes).into())).collect()
}

/// What stands before `_assignsubmission_file_/feedback.html`, in each name.
pub fn addressees(lab: &Lab) -> Vec<String> {
    let start = |name: &String| {
        name.strip_suffix("_assignsubmission_file_/feedback.html").expect(name).to_owned()
    };
    returned(lab).keys().map(start).collect()
}

fn hand_in(lab: &Lab, owner: &str, program: &[u8]) {
    lab.write(&format!("class/{owner}_assignsubmission_file/prog.sh"), program);
}

#[test]
fn moodle_gets_a_page_for_each_final_score_with_nothing_hidden_or_another_s() {
    let lab = class_lab();
    lab.write(
        "suite/i.toml",
        "[[case]]\nname = \"c\"\nargs = [\"SECRET\"]\nstdout = \"SECRET\"\nhidden = true",
    );
    for owner in ["Zoë Müller_1", "Jean Luc_2", "Someone Else_3"] {
        hand_in(&lab, owner, HALF);
    }
    let rows = [(1, "Zoë Müller"), (2, "Jean_Luc"), (3, "Cy Third"), (4, "Nora Nothing")];
    lab.write("sheet.csv", worksheet(&rows.map(|(number, name)| (number, name, SENT, ""))));
    lab.grader(&format!("{BATCH} --gradebook sheet.csv --roster sheet.csv")).exits(0);
    let output = lab.grader(EXPORT);
    output
        .exits(0)
        .says("feedback for 2 students")
        .says("Someone Else (Someone-Else-3): it is unclear whose work it is")
        .says("Nora Nothing (Nora-Nothing-4): they handed nothing in");
    assert!(
        output.stdout.find("gradebook.csv").unwrap() < output.stdout.rfind("back.zip").unwrap()
    );
    assert_eq!(addressees(&lab), ["Jean Luc_2", "Zoë Müller_1"]);
    let page = returned(&lab).pop_last().unwrap().1;
    assert!(page.contains("Zoë") && !page.contains("SECRET") && !page.contains("Jean"));
    assert!(!lab.read("out/students/Someone-Else-3/feedback.html").contains("Cy Third"));
}

#[test]
fn blind_marking_stays_blind() {
    let lab = class_lab();
    hand_in(&lab, "Participant_41", RIGHT);
    hand_in(&lab, "Participant_38", HALF);
    lab.grader(BATCH).exits(0);
    lab.grader(EXPORT)
        .exits(0)
        .says("cannot tell a team from a student")
        .says("again with --gradebook");
    assert_eq!(addressees(&lab), ["Participant_38", "Participant_41"]);
    lab.grader(&format!("{EXPORT} --moodle 4.2")).exits(2).says("only its worksheet has");
}

#[test]
fn a_moodle_team_is_found_by_the_number_that_its_version_reads() {
    let lab = class_lab();
    hand_in(&lab, "Red_1", RIGHT);
    hand_in(&lab, "Blue_2", HALF);
    hand_in(&lab, "Default group", HALF);
    let rows = [
        (2, "Ada A", "Red"),
        (5, "Bo B", "Red"),
        (1, "Cy C", "Blue"),
        (7, "Di D", "Default group"),
    ];
    lab.write("sheet.csv", worksheet(&rows.map(|(number, name, team)| (number, name, SENT, team))));
    lab.write("adjust.csv", "student,points,reason\nRed,-0.5,untidy\nAda A,-1,PRIVATE\n");
    lab.grader(&format!("{BATCH} --gradebook sheet.csv --adjust adjust.csv")).exits(0);
    lab.grader(EXPORT).exits(2).says("--moodle 4.5");

    lab.grader(&format!("{EXPORT} --moodle 4.5.6")).exits(0).says("Di D (Di-D-7): Moodle takes no");
    assert_eq!(addressees(&lab), ["Blue_2", "Red_1"]);
    let page = returned(&lab).pop_last().unwrap().1;
    assert!(page.contains("untidy") && page.contains("leaves out what differs"));
    assert!(!page.contains("PRIVATE") && !page.contains("Ada"));

    lab.grader(&format!("{EXPORT} --moodle 4.2")).exits(0).never_says("does not reach");
    assert_eq!(addressees(&lab), ["Ada A_2", "Bo B_5", "Cy C_1", "Di D_7"]);
    let is_private: Vec<bool> = returned(&lab).values().map(|it| it.contains("PRIVATE")).collect();
    assert_eq!(is_private, [true, false, false, false]);
}

#[test]
fn canvas_gets_each_student_s_feedback_in_the_kind_of_their_own_file() {
    let lab = class_lab();
    lab.write("class/ada_101_9001_notes.pdf", "%PDF").write("class/ada_101_9002_prog-1.sh", HALF);
    lab.write("class/team_1_LATE_102_9003_hw.zip", zip(&[("prog.sh", RIGHT)]));
    lab.write("prog.sh", RIGHT).shell("tar czf class/cy_103_9004_hw.tar.gz prog.sh").exits(0);
    lab.write("class/di_104_9005_report.pdf", "%PDF");
    lab.grader(BATCH).exits(0);
    lab.grader(EXPORT).exits(0).says("di (di-104): Canvas would give it").says("Re-Upload");
    let mut files = unzip(std::fs::read(lab.path("back.zip")).unwrap());
    let names = ["ada_101_9002_prog-1.sh", "cy_103_9004_hw.tar.gz", "team_102_9003_hw.zip"];
    assert_eq!(Vec::from_iter(files.keys()), names);
    let [text, tar, zip] = names.map(|name| files.remove(name).unwrap());
    assert!(String::from_utf8(text).unwrap().contains("1/2"));
    lab.write("got.tar.gz", tar).shell("tar xzOf got.tar.gz feedback.html").exits(0).says("<html");
    assert_eq!(Vec::from_iter(unzip(zip).into_keys()), ["feedback.html"]);
}

#[test]
fn canvas_s_anonymous_grading_is_answered_by_its_own_ids() {
    let lab = class_lab();
    lab.write("class/LATE_anon_x7Kq2_9001_prog.sh", RIGHT).grader(BATCH).exits(0);
    lab.grader(EXPORT).exits(0);
    assert_eq!(Vec::from_iter(returned(&lab).into_keys()), ["anon_x7Kq2_9001_prog.sh"]);
}

#[test]
fn what_cannot_be_returned_is_refused_with_the_next_step() {
    let lab = class_lab();
    lab.grader(EXPORT).exits(2).says("has no batch.json");
    lab.write("class/ada/prog.sh", RIGHT).write("class/bo/prog.sh", RIGHT);
    lab.grader(&format!("{BATCH} --student ada")).exits(0);
    lab.grader(EXPORT).exits(2).says("not graded or are outdated");
    lab.grader(BATCH).exits(0);
    lab.grader(EXPORT).exits(2).says("students/ID/feedback.html");
    lab.grader("export feedback out --out out/grades.csv").exits(2).says("name a .zip file");
    assert!(!lab.path("back.zip").exists());
}

#[test]
fn sources_are_exported_unpacked_with_one_folder_a_team_and_no_download_at_hand() {
    let lab = class_lab();
    lab.write("class/ada.zip", zip(&[("prog.sh", RIGHT), ("prog.o", b"\0")]));
    lab.write("class/bo/prog.sh", HALF).write("class/di.zip", "PK broken");
    lab.write("teams.csv", "student,team\nbo,red\ncy,red\n");
    lab.grader(&format!("{BATCH} --teams teams.csv")).exits(0);
    lab.shell("rm -r class").exits(0);
    lab.grader("export sources out --out all").exits(0).says("2 submissions").says("new run: di");
    let listed = lab.shell("find all -type f | sort").stdout;
    assert_eq!(listed, "all/ada/ada/prog.sh\nall/bo/prog.sh\n");
    lab.grader("export sources out --out all").exits(2).says("is there already");
}
