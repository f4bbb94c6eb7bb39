//! What can happen in a term, done both to the grader's folder and to the model.

use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;
use std::time::Duration;

use super::class::{Class, DEADLINE, Site, program};
use crate::dice::Dice;
use crate::lab::{Lab, Output};

pub struct Term {
    pub lab: Lab,
    pub class: Class,
    pub dice: Dice,
    /// The output folder, which may move.
    pub out: String,
    /// What has happened, for a failure to show.
    pub story: Vec<String>,
    /// Whether each student's work lies in a download that is remembered.
    has_downloads: bool,
    /// The rows of the sheet that `--adjust` gives, as it has them.
    sheet: Vec<(usize, i32, String)>,
}

pub const EVENTS: [fn(&mut Term); 16] = [
    Term::resubmit,
    Term::resubmit,
    Term::rename,
    Term::reveal,
    Term::appeal,
    Term::appeal_by_sheet,
    Term::colleagues_sheet,
    Term::withdraw,
    Term::mark,
    Term::mark,
    Term::confirm,
    Term::fix,
    Term::excuse,
    Term::mend_case,
    Term::move_away,
    Term::shard_and_merge,
];

impl Term {
    pub fn begin(site: Site, mut dice: Dice) -> Self {
        let class = Class::new(site, &mut dice);
        let (lab, out, story, sheet) = (Lab::new(), "graded".into(), Vec::new(), Vec::new());
        let mut term = Self { lab, class, dice, out, story, has_downloads: true, sheet };
        term.write_suite();
        let options = term.download(&|_| true) + &term.first_options();
        term.batch(&options).exits(0);
        term
    }

    fn first_options(&self) -> String {
        let terms = format!("--late 50% --deadline '{DEADLINE}'");
        format!(" --suite suite {}", if self.class.site == Site::Folders { "" } else { &terms })
    }

    fn write_suite(&self) {
        let case = |name: &str, expected: usize| {
            format!(
                "[[case]]\nname = '{name}'\nargs = ['{name}']\nstdout = \"{expected}\\n\"\npoints = 10\n"
            )
        };
        let style = "[[case]]\nname = 'style'\nmanual = true\npoints = 10\n";
        let cases = case("one", 1) + &case("two", self.class.expected) + style;
        self.lab.suite("binary = 'prog.sh'\ninterpreter = ['sh']", &cases);
    }

    /// Of those at the places that it `has`, with the class's list. Returns their options.
    fn download(&mut self, has: &dyn Fn(usize) -> bool) -> String {
        let is_whole = (0..self.class.people.len()).all(has);
        let folder = if is_whole && self.dice.below(2) == 0 {
            "class".into()
        } else {
            format!("class-{}", self.story.len())
        };
        let _ = fs::remove_dir_all(self.lab.path(&folder));
        for (_, person) in self.class.people.iter().enumerate().filter(|(place, _)| has(*place)) {
            if let Some(work) = person.work {
                self.lab.write(
                    &format!("{folder}/{}", self.class.path(person, work)),
                    program(work.answers, work.serial),
                );
            }
        }
        self.has_downloads |= is_whole;
        let (option, sheet) = self.class.list();
        self.lab.write("list.csv", sheet);
        format!("{folder} {option} list.csv")
    }

    /// Now and then it is killed at some point first, and now and then it is repeated.
    fn run(&mut self, line: &str) -> Output {
        self.story.push(line.into());
        if self.dice.below(4) == 0 {
            let mut command = self.lab.grader_command(line);
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(Duration::from_micros(self.dice.below(120_000) as u64));
            let _ = child.kill();
            child.wait().unwrap();
            self.story.push("  (killed once)".into());
        }
        // A helper that was just starting holds the lock for a moment more.
        let mut output = None;
        crate::lab::eventually("the folder is free", || {
            !output.insert(self.lab.grader(line)).stderr.contains("another grader is writing")
        });
        let output = output.unwrap();
        if output.code == Some(0) && self.dice.below(6) == 0 {
            self.lab.grader(line).exits(0).never_says("Moved");
        }
        output
    }

    fn batch(&mut self, options: &str) -> Output {
        self.run(&format!("batch {options} --out {} --explain off", self.out))
    }

    /// The place of someone who has handed something in.
    fn someone(&mut self) -> usize {
        let people = &self.class.people;
        let places = Vec::from_iter((0..people.len()).filter(|&it| people[it].work.is_some()));
        places[self.dice.below(places.len())]
    }

    fn label(&mut self, place: usize) -> String {
        self.class.label(&self.class.people[place], &mut self.dice)
    }

    fn staff(&self, name: &str) -> String {
        format!("{}/staff/{name}", self.out)
    }

    fn append(&mut self, name: &str, header: &str, row: &str) {
        let path = self.staff(name);
        let present = if self.lab.path(&path).exists() {
            self.lab.read(&path)
        } else {
            format!("{header}\n")
        };
        self.lab.write(&path, format!("{present}{row}\n"));
        self.story.push(format!("{name} gains {row}"));
    }

    /// Sets one cell in each row of this student's, as a spreadsheet would.
    fn edit(&mut self, path: &str, place: usize, heading: &str, text: &str) {
        let (id, sheet) = (self.class.people[place].id.clone().unwrap(), self.lab.read(path));
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(sheet.as_bytes());
        let mut rows: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
        let column = rows[0].iter().position(|it| it == heading).unwrap();
        rows.iter_mut().filter(|row| row[0] == id).for_each(|row| row[column] = text.into());
        let mut writer = csv::Writer::from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        self.lab.write(path, writer.into_inner().unwrap());
        self.story.push(format!("{path}: {heading} of {id} is {text:?}"));
    }

    fn resubmit(&mut self) {
        let places = [0, 1].map(|_| self.dice.below(self.class.people.len()));
        places.into_iter().for_each(|place| self.class.hand_in(place, &mut self.dice));
        let is_whole = self.dice.below(2) == 0;
        let options = self.download(&|place| is_whole || places.contains(&place));
        self.batch(&options).exits(0);
    }

    fn rename(&mut self) {
        let place = self.someone();
        self.class.rename(place, &mut self.dice);
        let is_whole = self.dice.below(2) == 0;
        let options = self.download(&|it| is_whole || it == place);
        // The new name may come in the download, on the list, or in both.
        let (download, list) = options.split_once(' ').unwrap();
        let options = [download, list, &options][self.dice.below(3)];
        self.has_downloads &= options != list;
        self.batch(options).exits(0);
    }

    fn reveal(&mut self) {
        self.class.is_blind = false;
        let (place, is_whole) = (self.someone(), self.dice.below(2) == 0);
        let options = self.download(&|it| is_whole || it == place);
        self.batch(&options).exits(0);
    }

    fn adjustment(&mut self) -> (usize, i32, String) {
        let (place, points) = (self.someone(), [-3, -1, 2][self.dice.below(3)]);
        (place, points, format!("ruling {}", self.story.len()))
    }

    fn appeal(&mut self) {
        let (place, points, reason) = self.adjustment();
        let row = format!("{},{points},{reason}", self.label(place));
        self.append("adjustments.csv", "student,points,reason", &row);
        self.class.people[place].adjustments.push((points, reason));
        self.batch("").exits(0);
    }

    /// It counts unless it lacks what was said elsewhere.
    fn give_sheet(&mut self, path: &str, rows: &[(usize, i32, String)]) -> bool {
        let mut sheet = "student,points,reason\n".to_owned();
        for (place, points, reason) in rows {
            sheet += &format!("{},{points},{reason}\n", self.label(*place));
        }
        let mut said = self.class.people.iter().flat_map(|person| &person.adjustments);
        let drops = said.any(|(_, reason)| rows.iter().all(|row| row.2 != *reason));
        self.lab.write(path, sheet);
        self.batch(&format!("--adjust {path}")).exits(if drops { 2 } else { 0 });
        if !drops && let Some((place, points, reason)) = rows.last().cloned() {
            self.class.people[place].adjustments.push((points, reason));
        }
        !drops
    }

    fn appeal_by_sheet(&mut self) {
        let rows = [self.sheet.clone(), vec![self.adjustment()]].concat();
        if self.give_sheet("adjust.csv", &rows) {
            self.sheet = rows;
        }
    }

    fn colleagues_sheet(&mut self) {
        let (row, path) = (self.adjustment(), format!("appeal-{}.csv", self.story.len()));
        self.give_sheet(&path, &[row]);
    }

    fn withdraw(&mut self) {
        let place = self.someone();
        let Some((_, reason)) = self.class.people[place].adjustments.pop() else { return };
        let path = self.staff("adjustments.csv");
        let sheet = self.lab.read(&path);
        self.lab.write(
            &path,
            String::from_iter(
                sheet.split_inclusive('\n').filter(|row| !row.trim_end().ends_with(&reason)),
            ),
        );
        self.story.push(format!("{reason} is deleted"));
        self.batch("").exits(0);
    }

    fn mark(&mut self) {
        for place in BTreeSet::from([0; 3].map(|_| self.someone())) {
            let points = self.dice.below(11);
            let person = &mut self.class.people[place];
            if person.mark.is_none_or(|(old, _)| old != points) {
                person.mark = Some((points, person.work.unwrap().serial));
                self.edit(
                    &format!("{}/marks.csv", self.out),
                    place,
                    "g/style",
                    &points.to_string(),
                );
            }
        }
        self.batch("").exits(0);
    }

    fn confirm(&mut self) {
        let place = self.someone();
        let person = &mut self.class.people[place];
        let Some((_, marked)) = &mut person.mark else { return };
        *marked = person.work.unwrap().serial;
        let sheets = [self.staff("marks.csv"), format!("{}/marks.csv", self.out)];
        let sheet = &sheets[self.dice.below(2)];
        self.edit(sheet, place, "work", "");
        self.batch("").exits(0);
    }

    fn fix(&mut self) {
        let place = self.someone();
        let person = &mut self.class.people[place];
        let (id, had_one) = (person.id.clone().unwrap(), person.fix.is_some());
        person.fix =
            if had_one && self.dice.below(2) == 0 { None } else { person.work.map(|it| it.serial) };
        if person.fix.is_none() {
            fs::remove_dir_all(self.lab.path(&self.staff(&format!("fixes/{id}")))).unwrap();
        } else if had_one {
            self.edit(&self.staff("fixes.csv"), place, "work", "");
        } else {
            self.lab.write(&self.staff(&format!("fixes/{id}/prog.sh")), program([1, 1], 0));
        }
        self.story.push(format!("the fix of {id} changes"));
        self.regrade();
    }

    fn regrade(&mut self) {
        let options = if self.has_downloads { String::new() } else { self.download(&|_| true) };
        self.batch(&options).exits(0);
    }

    /// Also for someone who has handed in nothing yet.
    fn excuse(&mut self) {
        let place = self.dice.below(self.class.people.len());
        if self.class.site != Site::Folders
            && !std::mem::replace(&mut self.class.people[place].is_excused, true)
        {
            let row = format!("{},excused", self.label(place));
            self.append("extensions.csv", "student,until", &row);
            self.batch("").exits(0);
        }
    }

    fn mend_case(&mut self) {
        self.class.expected = 3 - self.class.expected;
        self.write_suite();
        self.regrade();
    }

    fn move_away(&mut self) {
        let moved = format!("archive-{}/graded", self.story.len());
        self.lab
            .shell(&format!(
                "mkdir -p $(dirname {moved}) && mv {} {moved} && rm -rf class class-*",
                self.out
            ))
            .exits(0);
        (self.out, self.has_downloads) = (moved, false);
        self.batch("").exits(0).says("rescored");
    }

    fn shard_and_merge(&mut self) {
        let place = self.dice.below(self.class.people.len());
        self.class.hand_in(place, &mut self.dice);
        let options = self.download(&|_| true) + &self.first_options();
        for index in 1..=2 {
            self.run(&format!(
                "batch {options} --explain off --shard {index}/2 --out part-{index}"
            ))
            .exits(0);
        }
        self.run(&format!("merge part-1 part-2 --out {}", self.out)).exits(0);
        // The shards know nothing of the fixes.
        if self.class.people.iter().any(|person| person.fix.is_some()) {
            self.batch("").exits(0);
        }
    }
}
