//! The sheets that say who is in the class.

use std::collections::{HashMap, HashSet};

use encoding_rs::Encoding;

use super::assignment::Arrangements;
use super::folder::{Options, StaffFolder, Topic};
use super::given::Brought;
use super::giving::{Giving, Offer};
use super::statement::{Statement, tabulated};
use crate::class::people::{Membership, Register, Roster, Subject};
use crate::class::site::{Gradebook, SiteList};
use crate::model::{CommandError, Student, folded};
use crate::report::grades_csv::spreadsheet::guarded;
use crate::sheet::{HeadedSheet, Heading, Sheet};

const TEAMS_HEADER: &str = "student,team";

pub struct ClassLists {
    pub assignment: Arrangements,
    pub roster: Vec<Student>,
    pub listing: SiteList,
    pub teams: Vec<Membership>,
    pub gradebook: Option<Gradebook>,
}

impl StaffFolder {
    /// `None` before the first run.
    pub fn register(&self) -> Result<Option<Register>, CommandError> {
        self.sheet(Topic::People)?.as_ref().map(Register::read).transpose()
    }

    /// Takes what `given` say of the class. `submissions` are the names in the download.
    pub fn lists(
        &mut self,
        given: &[Options],
        suite: &str,
        submissions: &[&str],
    ) -> Result<ClassLists, CommandError> {
        let mut teams = match self.sheet(Topic::Teams)? {
            Some(sheet) => read_teams(&sheet, &self.team_subjects()?, &mut Vec::new())?,
            None => Vec::new(),
        };
        let mut is_roster_new = false;
        for options in given {
            self.give_settings(options)?;
            options.earlier_listing.iter().for_each(|bytes| self.put(Topic::Listing, &**bytes));
            is_roster_new |= self.replace(Topic::Roster, options)?;
            self.replace(Topic::Gradebook, options)?;
            self.give_teams(options, &mut teams)?;
        }
        // A complaint names the file that was given, and not its copy.
        let sheet = |topic| -> Result<Option<Sheet>, CommandError> {
            let mut sheets = given.iter().flat_map(|options| options.sheets(topic));
            let copy = self.sheet(topic)?;
            let path = sheets.rfind(|it| copy.as_ref().is_some_and(|copy| copy.text == it.text));
            Ok(copy.map(|copy| copy.named(path.map(|it| &*it.path))))
        };
        let roster = sheet(Topic::Roster)?.map(|sheet| Roster::read(&sheet, submissions));
        let Roster { people, listing, notes } = roster.transpose()?.unwrap_or_default();
        let assignment = self.assignment()?;
        let gradebook = sheet(Topic::Gradebook)?.map(|sheet| {
            Gradebook::read(
                self.as_given(Topic::Gradebook, sheet),
                assignment.column.as_deref(),
                suite,
            )
        });
        let gradebook = gradebook.transpose()?;
        if is_roster_new {
            self.warnings.extend(notes);
        }
        if gradebook.is_some() || is_roster_new && listing.is_some() {
            self.remove(Topic::Listing);
        }
        let of_gradebook = gradebook.as_ref().map(|gradebook| gradebook.listing(submissions));
        let listing = of_gradebook.or(self.earlier_listing()?).or(listing).unwrap_or_default();
        let teams = teams.iter().filter(|it| it.value != NO_TEAM).map(membership).collect();
        Ok(ClassLists { assignment, roster: people, listing, teams, gradebook })
    }

    /// A gradebook goes back to its site in the encoding that it came in.
    pub fn as_given(&self, topic: Topic, mut sheet: Sheet) -> Sheet {
        if topic == Topic::Gradebook
            && let Some((_, label)) = &self.given.gradebook
        {
            sheet.encoding = Encoding::for_label(label.as_bytes()).unwrap_or(sheet.encoding);
        }
        sheet
    }

    fn earlier_listing(&self) -> Result<Option<SiteList>, CommandError> {
        self.bytes(Topic::Listing).map(serde_json::from_slice).transpose().map_err(|error| {
            CommandError::Unusable(format!(
                "{} is damaged ({error}); restore it, or give --gradebook",
                self.path(Topic::Listing).display()
            ))
        })
    }

    /// For the sheets that are kept whole. Returns whether it was new.
    fn replace(&mut self, topic: Topic, options: &Options) -> Result<bool, CommandError> {
        let mut news = self.news(topic, options, &options.sheets(topic));
        let Some((source, digest, sheets)) = news.pop() else { return Ok(false) };
        sheets[0].refuse_if_empty("name")?;
        self.put(topic, &*sheets[0].text);
        if topic == Topic::Gradebook {
            let now = jiff::Timestamp::now().strftime("%F %R UTC").to_string();
            self.given.gradebook = Some((now, sheets[0].encoding.name().into()));
        }
        // To go back to an earlier sheet is news again.
        if let Some(all) = self.given.brought.get_mut(topic.file()) {
            all.retain(|(other, _)| *other == super::given::Giver::Shards);
        }
        self.given.note(topic.file(), source, Brought { digest, ..Brought::default() });
        Ok(true)
    }

    /// Before the class is known, only the register can tell that two labels are one student's.
    fn team_subjects(&self) -> Result<impl Fn(&str) -> Subject + use<>, CommandError> {
        let register = self.register()?.unwrap_or_default();
        let directory = register.directory();
        Ok(move |label: &str| {
            // A group's submission on Canvas has had a row too, under one member's number.
            let key = |place: usize| {
                register.people[place].numbers.last().unwrap_or(&register.people[place].id)
            };
            let keys: HashSet<&String> = directory.find(label).into_iter().map(key).collect();
            Subject::Student(if keys.len() == 1 {
                keys.into_iter().cloned().collect()
            } else {
                folded(label)
            })
        })
    }

    fn give_teams(
        &mut self,
        options: &Options,
        ours: &mut Vec<Statement>,
    ) -> Result<(), CommandError> {
        let mut news = self.news(Topic::Teams, options, &options.sheets(Topic::Teams));
        let Some((source, digest, sheets)) = news.pop() else { return Ok(()) };
        let (subject_of, mut offer) = (self.team_subjects()?, Offer::default());
        sheets[0].refuse_if_empty(TEAMS_HEADER)?;
        let statements = read_teams(sheets[0], &subject_of, &mut self.warnings)?;
        let renew = |subject: &Subject| subject_of(subject.label());
        self.offer(Topic::Teams, (source, Brought { digest, statements }), &renew, &mut offer);
        let giving = Giving { members: &|_| Vec::new(), is_stale: &|_| false };
        self.accept((Topic::Teams, "team"), &sheets[0].path, (&giving, ours, offer))?;
        Ok(self.put_rows(Topic::Teams, team_rows(ours))?)
    }
}

/// In place of an empty cell, which is also what a merged one leaves.
const NO_TEAM: &str = "-";

/// The row keeps its own words for the student, as these may be all that is known of them.
pub fn team_statement(
    subject: Subject,
    label: &str,
    name: Option<String>,
    team: String,
) -> Statement {
    let mut cells = vec![("student".into(), label.into())];
    cells.extend(name.map(|name| ("name".into(), name)));
    Statement { cells, ..Statement::new(subject, "", team) }
}

fn membership(statement: &Statement) -> Membership {
    let cell =
        |heading: &str| statement.cells.iter().find(|it| it.0 == heading).map(|it| it.1.clone());
    let (team, place) = (statement.value.clone(), statement.place.clone());
    Membership { student: cell("student").unwrap_or_default(), name: cell("name"), team, place }
}

pub fn team_rows(statements: &[Statement]) -> Vec<Vec<String>> {
    let row = |statement: &Statement| {
        let cells =
            statement.cells.iter().cloned().chain([("team".into(), statement.value.clone())]);
        cells
            .map(|(heading, text)| (heading, if text == NO_TEAM { text } else { guarded(&text) }))
            .collect()
    };
    tabulated(&["student", "team"], statements.iter().map(row).collect())
}

fn read_teams(
    sheet: &Sheet,
    subject_of: &dyn Fn(&str) -> Subject,
    notes: &mut Vec<String>,
) -> Result<Vec<Statement>, CommandError> {
    let table = HeadedSheet::new(sheet, &[Heading::Student, Heading::Team])?;
    let column = table.required(Heading::Team, TEAMS_HEADER)?;
    let others = table.other_columns(&[]);
    notes.extend(table.unread(&others));
    let (mut all, mut teams): (Vec<Statement>, HashMap<Subject, String>) = Default::default();
    for &row in &table.rows {
        let mut whom = table.whom(row);
        let team = whom.team.take();
        let label = whom.label().to_owned();
        if row.is_wider_than(table.width()) || table.header.is_none() && team.is_none() {
            let cells = row.cells.join(",");
            let message = format!(
                "cannot read {cells:?} as student,team; put a name that holds a comma in quotes"
            );
            return Err(sheet.complain(Some(row), message));
        } else if label.is_empty() {
            return Err(
                sheet.complain(Some(row), "this row names no student; fill it in, or delete it")
            );
        }
        let Some(team) = team else {
            if all.is_empty() {
                continue;
            }
            let message = format!(
                "{label:?} has no team, or shares a merged cell with the row above; write the team, or {NO_TEAM} for none"
            );
            return Err(sheet.complain_at(row, column, message));
        };
        let subject = subject_of(&label);
        match teams.insert(subject.clone(), team.clone()) {
            Some(other) if other.to_lowercase() == team.to_lowercase() => continue,
            Some(other) => {
                let message =
                    format!("{label:?} is in both {other:?} and {team:?}; remove one of the rows");
                return Err(sheet.complain(Some(row), message));
            }
            None => {}
        }
        let name = whom.name.filter(|name| *name != label);
        let own = team_statement(subject, &label, name, team);
        let mut statement = own.clone().at(&table, row, &others);
        statement.cells.splice(..0, own.cells);
        all.push(statement);
    }
    if let (true, Some(row)) = (all.is_empty(), table.rows.first()) {
        return Err(sheet.complain_at(
            row,
            column,
            "no row has a team; write each student's beside them",
        ));
    }
    Ok(all)
}
