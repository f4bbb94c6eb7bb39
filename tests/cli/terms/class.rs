//! A made-up class, as each course site writes it, and the marks that it must have.

use crate::dice::Dice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    Folders,
    Moodle,
    Canvas,
    Blackboard,
    Brightspace,
}

pub const SITES: [Site; 5] =
    [Site::Folders, Site::Moodle, Site::Canvas, Site::Blackboard, Site::Brightspace];
const FIRST_NAMES: [&str; 6] = ["Ada", "Bo", "Sam", "Zoë", "Chen", "Ines"];
const SURNAMES: [&str; 8] = ["Quill", "Marsh", "Lee", "Núñez", "Holt", "Vosk", "Pardo", "Brandt"];
pub const DEADLINE: &str = "2026-10-01 12:00 UTC";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Work {
    /// Its own in the class.
    pub serial: usize,
    /// What it prints for each of the two cases.
    pub answers: [usize; 2],
    pub is_late: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Person {
    pub number: usize,
    pub name: String,
    /// Given when they first have a row, and never another.
    pub id: Option<String>,
    pub work: Option<Work>,
    /// Each with its reason.
    pub adjustments: Vec<(i32, String)>,
    /// Each with the serial of the work that it was given for.
    pub mark: Option<(usize, usize)>,
    pub fix: Option<usize>,
    pub is_excused: bool,
}

pub struct Class {
    pub site: Site,
    pub people: Vec<Person>,
    pub is_blind: bool,
    /// What the second case expects. The first expects 1.
    pub expected: usize,
    serials: usize,
}

pub fn program([one, two]: [usize; 2], serial: usize) -> String {
    format!("# Version {serial}.\ncase $1 in one) echo {one};; two) echo {two};; esac\n")
}

impl Person {
    pub fn login(&self) -> String {
        format!("u{}", self.number)
    }

    /// `None` where they must have no score.
    pub fn score(&self, expected: usize) -> Option<f64> {
        let (work, (mark, marked)) = (self.work?, self.mark?);
        if marked != work.serial || self.fix.is_some_and(|fixed| fixed != work.serial) {
            return None;
        }
        let answers = if self.fix.is_some() { [1, 1] } else { work.answers };
        let passed = usize::from(answers[0] == 1) + usize::from(answers[1] == expected);
        let share = if work.is_late && !self.is_excused { 0.5 } else { 1.0 };
        let adjusted: i32 = self.adjustments.iter().map(|(points, _)| points).sum();
        Some(((10 * passed + mark) as f64 * share + f64::from(adjusted)).max(0.0))
    }
}

impl Class {
    pub fn new(site: Site, dice: &mut Dice) -> Self {
        let is_blind = site == Site::Moodle && dice.below(2) == 0;
        let mut class = Self { site, people: Vec::new(), is_blind, expected: 1, serials: 0 };
        for place in 0..3 + dice.below(3) {
            class.people.push(Person { number: 701 + place, ..Person::default() });
            class.rename(place, dice);
            if place == 0 || dice.below(4) > 0 {
                class.hand_in(place, dice);
            }
        }
        class
    }

    /// Only the sites with a gradebook can tell namesakes apart.
    pub fn rename(&mut self, place: usize, dice: &mut Dice) {
        let old = self.people[place].name.clone();
        let first = old.split_once(' ').map_or(FIRST_NAMES[dice.below(6)], |(first, _)| first);
        let name = format!("{first} {}", SURNAMES[dice.below(8)]);
        let is_taken =
            self.people.iter().any(|other| other.name.starts_with(first) && other.name != old);
        if is_taken && self.site == Site::Brightspace && old.is_empty() {
            return self.rename(place, dice);
        }
        self.people[place].name = name;
    }

    pub fn hand_in(&mut self, place: usize, dice: &mut Dice) {
        self.serials += 1;
        let (answers, is_late) = ([1 + dice.below(2), 1 + dice.below(2)], dice.below(3) == 0);
        let is_late = is_late && self.site != Site::Folders;
        self.people[place].work = Some(Work { serial: self.serials, answers, is_late });
    }

    /// Where their program lies in a download.
    pub fn path(&self, person: &Person, work: Work) -> String {
        let (Person { number, name, .. }, login) = (person, person.login());
        let (day, minute) = (if work.is_late { 3 } else { 1 }, work.serial % 60);
        match self.site {
            Site::Folders => format!("{login}/prog.sh"),
            Site::Moodle if self.is_blind => {
                format!("Participant_{number}_assignsubmission_file/prog.sh")
            }
            Site::Moodle => format!("{name}_{number}_assignsubmission_file/prog.sh"),
            Site::Canvas => {
                let joined: String = name
                    .rsplit(' ')
                    .collect::<String>()
                    .to_lowercase()
                    .replace(|it: char| !it.is_ascii(), "");
                let late = if work.is_late { "_LATE" } else { "" };
                format!("{joined}{late}_{number}_{}_prog.sh", 9000 + work.serial)
            }
            Site::Blackboard => {
                format!("Lab_{login}_attempt_2026-10-0{day}-09-{minute:02}-00_prog.sh")
            }
            Site::Brightspace => {
                format!("{number}-55 - {name} - Oct {day}, 2026 9{minute:02} AM/prog.sh")
            }
        }
    }

    /// The option that says who is in the class, and its sheet.
    pub fn list(&self) -> (&str, String) {
        let rows = |row: &dyn Fn(&Person) -> String| String::from_iter(self.people.iter().map(row));
        match self.site {
            Site::Moodle => {
                let named = if self.is_blind { "" } else { "Full name,Email address," };
                let header = "Status,Grade,Maximum grade,Grade can be changed,Last modified (submission),Last modified (grade)";
                (
                    "--gradebook",
                    format!("Identifier,{named}{header}\n{}", rows(&|it| self.worksheet_row(it))),
                )
            }
            Site::Canvas => {
                let row = |it: &Person| {
                    let (first, last) = it.name.split_once(' ').unwrap();
                    format!("\"{last}, {first}\",{},{},\n", it.number, it.login())
                };
                (
                    "--gradebook",
                    format!(
                        "Student,ID,SIS Login ID,Lab (1)\nPoints Possible,,,30\n{}",
                        rows(&row)
                    ),
                )
            }
            _ => (
                "--roster",
                format!("name,login\n{}", rows(&|it| format!("{},{}\n", it.name, it.login()))),
            ),
        }
    }

    fn worksheet_row(&self, person: &Person) -> String {
        let named = if self.is_blind {
            String::new()
        } else {
            format!("{},{}@example.edu,", person.name, person.login())
        };
        let (status, time) = match person.work {
            None => ("No submission".into(), "-".into()),
            Some(Work { serial, is_late: false, .. }) => (
                "Submitted for grading".into(),
                format!("\"Thursday, 1 October 2026, 9:{:02} AM\"", serial % 60),
            ),
            Some(Work { serial, .. }) => {
                let minute = serial % 60;
                (
                    "Submitted for grading - 1 day 21 hours late".to_owned(),
                    format!("\"Saturday, 3 October 2026, 9:{minute:02} AM\""),
                )
            }
        };
        format!("Participant {},{named}{status} -  - ,,30.00,Yes,{time},-\n", person.number)
    }

    /// One of the ways in which a sheet may name them.
    pub fn label(&self, person: &Person, dice: &mut Dice) -> String {
        let mut labels = Vec::from_iter(person.id.clone());
        if matches!(self.site, Site::Moodle | Site::Canvas) {
            labels.push(person.number.to_string());
        }
        match self.site {
            Site::Moodle if self.is_blind => labels.push(format!("Participant {}", person.number)),
            Site::Moodle => labels.push(format!("{}@example.edu", person.login())),
            _ => labels.push(person.login()),
        }
        labels.swap_remove(dice.below(labels.len()))
    }
}
