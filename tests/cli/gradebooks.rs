//! Rosters, adjustments and gradebooks, however they were saved.

use crate::batch_input::{HALF, RIGHT, class_lab, grades};
use crate::lab::{Lab, Output};

fn moodle_class() -> Lab {
    let lab = class_lab();
    for (student, program) in
        [("Zoë Marten_11", RIGHT), ("Sam Lee_12", HALF), ("Sam Lee_13", RIGHT)]
    {
        lab.write(&format!("class/{student}_assignsubmission_file/prog.sh"), program);
    }
    lab
}

pub fn batch(lab: &Lab, option: &str, sheet: impl AsRef<[u8]>) -> Output {
    lab.write("sheet.csv", sheet)
        .grader(&format!("batch class --suite suite --out out {option} sheet.csv"))
}

/// Each way to save a sheet whose cells are separated by `|`.
const FORMS: [fn(&str) -> String; 5] = [
    |sheet| sheet.replace('|', ","),
    |sheet| sheet.replace('|', ";"),
    |sheet| sheet.replace('|', "\t"),
    |sheet| format!("\u{feff}{}", sheet.replace('|', ",").replace('\n', "\r\n")),
    |sheet| format!("sep=;\r\n{}", sheet.replace('|', ";").replace('\n', "\r\n")),
];

#[test]
fn a_roster_shows_who_is_missing_and_keeps_namesakes_apart() {
    let lab = moodle_class();
    let roster = "Name|ID\nSam Lee|14\n\"Marten, Zoe\"|\nSam Lee|12\n|\nSam Lee|13\nNoé Absent|\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", FORMS[2](roster)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = FORMS[1](roster).chars().map(|letter| letter as u8).collect();
    for sheet in FORMS.map(|form| form(roster).into_bytes()).into_iter().chain([utf16, latin1]) {
        batch(&lab, "--roster", sheet).exits(0).never_says("not on the roster");
        assert_eq!(
            grades(&lab),
            [
                "Noé Absent  missing",
                "Sam Lee 1 graded",
                "Sam Lee 2 graded",
                "Sam Lee  missing",
                "Marten, Zoe 2 graded"
            ]
        );
    }
}

#[test]
fn adjustments_read_alike_and_a_doubtful_row_stops_the_batch() {
    let lab = moodle_class();
    for sheet in FORMS
        .map(|form| form("Reason|Student|Points\nappeal|12|+0.5\n"))
        .into_iter()
        .chain(["Sam-Lee-12;0,5;appeal".into(), "12.0,.5,appeal".into()])
    {
        batch(&lab, "--adjust", sheet).exits(0);
        assert_eq!(grades(&lab)[0], "Sam Lee 1.5 graded");
    }
    batch(&lab, "--adjust", "\nSam Lee,1,appeal")
        .exits(2)
        .says("sheet.csv:2")
        .says("Sam-Lee-12, Sam-Lee-13");
    batch(&lab, "--adjust", "Zoe Martin,1,appeal").exits(2).says("did you mean \"Zoë Marten\"?");
    batch(&lab, "--adjust", "").exits(2).says("the file is empty");
    batch(&lab, "--adjust", "12,-1,\"late\n13,-2,late\n").exits(2).says(":1: a quote is opened");
    batch(&lab, "--adjust", "12,two,appeal").exits(2).says("\"two\" is not a number");
    batch(&lab, "--adjust", "12,0,5,appeal").exits(2).says("write decimals with a point");
}

#[test]
fn an_adjustment_that_looks_like_a_slip_is_a_question() {
    let lab = moodle_class();
    for (sheet, complaint) in [
        ("12,-0.25,late\nSam-Lee-12,-0.25,Late", "sheet.csv:2: -0.25 for \"Sam-Lee-12\" repeats"),
        ("12,1,Late by a day", "reads like a penalty"),
        ("student,score,reason\n12,20,oral exam", "above the maximum of 2"),
        ("student,points,penalty,reason\n12,1,2,appeal", "its signs or its unit are unclear"),
        ("13,-1,no report\nstudent,points,reason\n12,-1,late", "stands above the header"),
    ] {
        batch(&lab, "--adjust", sheet).exits(2).says(complaint);
    }
    batch(&lab, "--adjust", "12,+1,late penalty waived\n13,1,related appeal")
        .exits(0)
        .never_says("sheet.csv:");
}

#[test]
fn a_moodle_worksheet_is_filled_and_scaled_in_any_language() {
    let lab = moodle_class();
    for (header, word) in [
        ("Identifier|Full name|Status|Grade|Maximum Grade|Feedback", "Participant "),
        ("ID|Vollständiger Name|Status|Bewertung|Bestwertung|Feedback", "Teilnehmer/in"),
    ] {
        let sheet = |grades: [&str; 2]| {
            format!(
                "{header}\n{word}13|Sam Lee|ok|{}|15.00|=keep\n{word}12|Sam Lee|ok|{}|15.00|\n{word}99|Gone|no|3|15.00|\n",
                grades[0], grades[1]
            )
        };
        for form in FORMS {
            batch(&lab, "--gradebook", form(&sheet(["", ""])))
                .exits(0)
                .says("(Gone) matches no submission")
                .says("Zoë Marten has a score but no row");
            let [identifier, grade] = [0, 3].map(|column| header.split('|').nth(column).unwrap());
            let sent_back =
                format!("{identifier}|{grade}\n{word}13|15\n{word}12|7.5\n{word}99|3\n");
            assert_eq!(lab.read("out/gradebook.csv"), form(&sent_back));
        }
    }
}

#[test]
fn a_canvas_gradebook_is_filled_by_id_in_the_right_column() {
    let lab = class_lab();
    lab.write("class/leesam_21_900_prog.sh", HALF).write("class/leesam_22_901_prog.sh", RIGHT);
    let sheet = |[first, second]: [&str; 2]| {
        format!(
            "Student|ID|SIS User ID|Quiz (7)|Homework 1 (8)\n    Points Possible|||5|10\nSam Lee|22|007|4|{first}\nSam Lee|21|008|3|{second}\n"
        )
    };
    let sent_back = |[first, second]: [&str; 2]| {
        format!(
            "Student|ID|SIS User ID|Homework 1 (8)\n    Points Possible|||10\nSam Lee|22|007|{first}\nSam Lee|21|008|{second}\n"
        )
    };
    batch(&lab, "--gradebook", FORMS[0](&sheet(["", ""])))
        .exits(2)
        .says("Quiz (7), Homework 1 (8)");
    assert!(!lab.path("out/students").exists());
    for form in FORMS {
        batch(&lab, "--column homework --gradebook", form(&sheet(["", "1"])))
            .exits(0)
            .says("Filled in 2 scores under \"Homework 1 (8)\"")
            .says("had 1, and now has 5");
        assert_eq!(lab.read("out/gradebook.csv"), form(&sent_back(["10", "5"])));
    }
    batch(&lab, "--column quiz --gradebook", "Student,ID,Quiz (7)\nPoints Possible,,n/a")
        .exits(2)
        .says(":2: the maximum grade \"n/a\"");
    batch(&lab, "--column homework --gradebook", FORMS[0](&sheet(["EX", ""])))
        .exits(0)
        .says("is marked \"EX\"");
    assert_eq!(lab.read("out/gradebook.csv"), FORMS[0](&sent_back(["EX", "5"])));
    lab.shell("rm -r out").exits(0);
    batch(&lab, "--gradebook", "Student,ID,Test quiz (7),Homework (8)").exits(2).says("--column");
    batch(&lab, "--gradebook", "a,b,c\n1,2,3").exits(2).says("neither a Canvas gradebook nor");
}

#[test]
fn a_sheet_goes_back_in_its_own_encoding() {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252, WINDOWS_1254};
    for (encoding, name) in [
        (WINDOWS_1254, "Şule Yılmaz"),
        (WINDOWS_1251, "Иван Петров"),
        (GBK, "欧阳建国"),
        (SHIFT_JIS, "やまだ たろう"),
        (WINDOWS_1252, "Søren Núñez"),
        (WINDOWS_1252, "Zoë Müller"),
        (WINDOWS_1252, "Seán Ó Briain"),
    ] {
        let lab = class_lab();
        lab.write(&format!("class/{name}/prog.sh"), RIGHT).write("class/Al Bee/prog.sh", HALF);
        let sheet = |[one, other]: [&str; 2]| {
            encoding
                .encode(&format!(
                    "Student,ID,Test (1)\nPoints Possible,,10\n{name},7,{one}\nAl Bee,8,{other}\n"
                ))
                .0
                .into_owned()
        };
        batch(&lab, "--gradebook", sheet(["", ""])).exits(0).says("Filled in 2 scores");
        assert_eq!(
            std::fs::read(lab.path("out/gradebook.csv")).unwrap(),
            sheet(["10", "5"]),
            "{name}"
        );
    }
    let utf16 = |mark: &str| -> Vec<u8> {
        format!("\u{feff}Student\tID\tTest (1)\nPoints Possible\t\t10\nZoë Marten\t7\t{mark}\n")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let lab = moodle_class();
    batch(&lab, "--gradebook", utf16("")).exits(0);
    assert_eq!(std::fs::read(lab.path("out/gradebook.csv")).unwrap(), utf16("10"));
}

#[test]
fn numbers_follow_the_sheet_s_convention_or_are_refused() {
    let lab = class_lab();
    lab.write("class/leesam_21_900_prog.sh", HALF);
    let sheet = |maximum: &str, other: &str| {
        format!(
            "Student;ID;Section;Test (1);Quiz (2)\nPoints Possible;;;{maximum};{other}\nSam Lee;21;1,5;;\n"
        )
    };
    for (maximum, other, mark) in [
        ("1,000.00", "", "500"),
        ("1,001", "2.50", "500.5"),
        ("1.001", "2,50", "500,5"),
        ("15,00", "", "7,5"),
        ("15", "", "7.5"),
    ] {
        batch(&lab, "--gradebook", sheet(maximum, other)).exits(0);
        assert!(lab.read("out/gradebook.csv").ends_with(&format!(";{mark}\n")), "{maximum}");
    }
    batch(&lab, "--gradebook", sheet("1,000", ""))
        .exits(2)
        .says(":2: the maximum grade \"1,000\" could have");
    batch(&lab, "--gradebook", "Student,ID,Test (1)\nSam Lee,21,\n").exits(2).says("no maximum");
    batch(&lab, "--adjust", "student;points;reason\n21;1.000;appeal")
        .exits(2)
        .says("decimals or thousands");
}

#[test]
fn a_translated_roster_is_read_or_refused_and_its_addresses_find_students() {
    let lab = moodle_class();
    batch(
        &lab,
        "--roster",
        "Vorname,Nachname,E-Mail-Adresse\nZoë,Marten,zm4@example.edu\nNo,Body,nb@example.edu\n",
    )
    .exits(0);
    assert_eq!(grades(&lab)[0], "No Body  missing");
    batch(&lab, "--adjust", "ZM4@example.edu,-1,late").exits(0);
    assert_eq!(grades(&lab)[3], "Zoë Marten 1 graded");
    batch(&lab, "--roster", "Etunimi,Sukunimi,Osoite\nZoë,Marten,zm4@example.edu\n")
        .exits(2)
        .says("sheet.csv:1")
        .says("column headings");
}
