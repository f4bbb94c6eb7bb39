//! Late penalties, appeals and scores set outright: rows of student, points or score, and reason.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::BatchError;
use super::directory::{Directory, is_called};
use super::names::team_letters;
use super::numbers::Decimal;
use super::sheet::{Line, Sheet};
use crate::load::closest;
use crate::model::{Adjustment, Points, Student, some_of};

const STUDENT: &[&str] = &["student", "id", "name", "email", "login", "team"];
const POINTS: &[&str] = &["points", "adjustment"];
const REASON: &[&str] = &["reason", "comment", "note"];
const PENALTY_WORDS: [&str; 3] = ["late", "lateness", "penalty"];

/// Whom a row may name.
pub struct Adjustable<'a> {
    pub class: Vec<&'a Student>,
    /// Those on the gradebook alone, who are looked among last.
    pub bystanders: Vec<&'a Student>,
    /// The ids of those who handed something in.
    pub handed_in: HashSet<&'a String>,
    pub max_score: Points,
}

struct Columns {
    student: usize,
    points: usize,
    score: usize,
    reason: usize,
    /// Whether the reason is last, and so may run over the cells after it.
    reason_is_last: bool,
    /// A name beside an id, to check that by.
    name: usize,
    names_teams: bool,
    width: usize,
}

impl Columns {
    const ABSENT: usize = usize::MAX;
    const UNHEADED: Self = Self {
        student: 0,
        points: 1,
        score: Self::ABSENT,
        reason: 2,
        reason_is_last: true,
        name: Self::ABSENT,
        names_teams: false,
        width: 3,
    };

    fn of(header: &Line) -> Option<Self> {
        let [points, score, reason] =
            [POINTS, &["score"], REASON].map(|names| header.column(names).unwrap_or(Self::ABSENT));
        let reason_is_last = reason == header.cells.len() - 1;
        let student = header.column(STUDENT).filter(|_| points.min(score) != Self::ABSENT)?;
        let name = header
            .column(&["name", "fullname"])
            .filter(|&name| name != student)
            .unwrap_or(Self::ABSENT);
        let names_teams = header.column(&["team"]) == Some(student);
        Some(Self {
            student,
            points,
            score,
            reason,
            reason_is_last,
            name,
            names_teams,
            width: header.cells.len(),
        })
    }

    fn adjustment(&self, row: &Line, decimal: Decimal) -> Result<Adjustment, String> {
        let sets_score = !row.cell(self.score).is_empty();
        let column = if sets_score { self.score } else { self.points };
        let written = row.cell(column);
        let percent = written.ends_with('%');
        if !self.reason_is_last
            && (self.width..row.cells.len()).any(|column| !row.cell(column).is_empty())
        {
            return Err("this row has more cells than the header; write decimals with a point, and put text with a comma in quotes".into());
        } else if sets_score && !row.cell(self.points).is_empty() {
            return Err(
                "this row has both points and a score; keep one, and write decimals with a point"
                    .into(),
            );
        }
        let help = if sets_score {
            "write a score such as 40 or 7.5"
        } else {
            "write the row as student,points,reason with points such as -2, 1.5 or -10%, or set the score in a `score` column"
        };
        let value = decimal
            .read(written.trim_end_matches('%'))
            .map_err(|why| format!("{written:?} {why}; {help}"))?;
        let points = Points::exactly(value).ok_or_else(|| {
            format!("{written:?} is not a number with at most two decimals; {help}")
        })?;
        if sets_score && (percent || points < Points::ZERO) {
            return Err(format!(
                "a score cannot be {written:?}; {help}, or use the `points` column"
            ));
        }
        // An unquoted comma splits a reason over the cells after it, or a decimal from its number.
        let cells = row.cells.get(self.reason..).unwrap_or_default();
        let reason: String = if self.reason_is_last {
            cells.join(",").trim_matches([' ', ',']).into()
        } else {
            row.cell(self.reason).into()
        };
        if reason.is_empty()
            || self.reason == column + 1
                && row.cell(self.reason).bytes().all(|byte| byte.is_ascii_digit())
        {
            Err(format!(
                "the adjustment for {:?} needs a reason in words, in a `reason` column; write decimals with a point",
                row.label(self.student)
            ))
        } else if reason.contains('\n') {
            Err("this reason runs over several lines; check its quotes".into())
        } else {
            Ok(Adjustment { points, percent, sets_score, reason })
        }
    }
}

/// By student id. Every row must fit exactly one student, or one team.
pub fn read(
    path: &Path,
    people: &Adjustable,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<String, Vec<Adjustment>>, BatchError> {
    let sheet = Sheet::read(path)?;
    if sheet.rows.is_empty() {
        return Err(sheet.complain(None, "the file is empty; to clear the adjustments, give it just the header student,points,reason"));
    }
    let (header, rows) = sheet.header_and_rows(|row| Columns::of(row).is_some());
    let (columns, rows) =
        (header.and_then(Columns::of).unwrap_or(Columns::UNHEADED), Vec::from_iter(rows));
    let decimal = Decimal::shown_by(rows.iter().flat_map(|row| {
        [columns.points, columns.score].map(|column| row.cell(column).trim_end_matches('%'))
    }));
    let finder = Finder::new(people);
    let mut adjustments: BTreeMap<String, Vec<Adjustment>> = BTreeMap::new();
    for row in rows {
        let complain = |message: String| sheet.complain(Some(row), message);
        let label = row.label(columns.student);
        let adjustment = columns.adjustment(row, decimal).map_err(complain)?;
        let written = row.cell(if adjustment.sets_score { columns.score } else { columns.points });
        for student in finder.find(label, columns.names_teams).map_err(complain)? {
            let name = row.cell(columns.name);
            if !name.is_empty() && !columns.names_teams && !is_called(student, name) {
                return Err(complain(format!(
                    "{label:?} is {}, and not {name}; mend the row, or leave out one of its columns",
                    student.name
                )));
            }
            let earlier = adjustments.entry(student.id.clone()).or_default();
            if !adjustment.sets_score && !people.handed_in.contains(&student.id) {
                return Err(complain(format!(
                    "{label:?} handed nothing in, and has no score to adjust; set one in a `score` column or, if they did, use their id from grades.csv"
                )));
            } else if adjustment.sets_score && earlier.iter().any(|other| other.sets_score) {
                return Err(complain(format!(
                    "an earlier row sets the score of {label:?} too; keep one of them"
                )));
            }
            let doubt = doubt(&adjustment, written, earlier, people.max_score);
            warnings.extend(
                doubt.map(|doubt| complain(format!("{written} for {label:?} {doubt}")).to_string()),
            );
            earlier.push(adjustment.clone());
        }
    }
    Ok(adjustments)
}

struct Finder<'a> {
    lists: [(&'a [&'a Student], Directory); 2],
    teams: BTreeMap<String, Vec<&'a Student>>,
}

impl<'a> Finder<'a> {
    fn new(people: &'a Adjustable) -> Self {
        let mut teams: BTreeMap<String, Vec<&Student>> = BTreeMap::new();
        for &student in &people.class {
            student
                .team
                .iter()
                .for_each(|team| teams.entry(team_letters(team)).or_default().push(student));
        }
        Self {
            lists: [&people.class, &people.bystanders]
                .map(|list| (&list[..], Directory::new(list.iter().copied()))),
            teams,
        }
    }

    fn find(&self, label: &str, is_a_team: bool) -> Result<Vec<&'a Student>, String> {
        let among = |(list, directory): &(&[&'a Student], Directory)| {
            directory.find(label).into_iter().map(|at| list[at]).collect::<Vec<_>>()
        };
        let team = self
            .teams
            .get(&team_letters(label))
            .filter(|members| members.iter().all(|member| member.team == members[0].team));
        if is_a_team {
            return team.cloned().ok_or_else(|| {
                format!("no team is called {label:?}; use a name from the remarks in grades.csv")
            });
        }
        let found = self
            .lists
            .iter()
            .map(among)
            .chain(team.cloned())
            .find(|found| !found.is_empty())
            .unwrap_or_default();
        let is_one_team = Some(&found) == team
            || found.iter().all(|student| {
                student.team.is_some() && student.former_id.as_deref() == Some(label)
            });
        if team.is_some_and(|members| !found.iter().all(|student| members.contains(student))) {
            Err(format!(
                "{label:?} fits both a student and another team; use the student's id, or head the column `team`"
            ))
        } else if found.is_empty() {
            let near = closest(label, self.lists[0].0.iter().map(|student| student.name.as_str()));
            let help = near.map_or("use a name or an id from grades.csv".into(), |name| {
                format!("did you mean {name:?}?")
            });
            Err(format!("no student is called {label:?}; {help}"))
        } else if found.len() > 1 && !is_one_team {
            Err(format!(
                "{label:?} fits several students; use one of these ids: {}",
                some_of(found.iter().map(|student| student.id.clone()), 12)
            ))
        } else {
            Ok(found)
        }
    }
}

/// Why a row looks like a slip. It may be meant, so it still counts.
fn doubt(
    adjustment: &Adjustment,
    written: &str,
    earlier: &[Adjustment],
    max_score: Points,
) -> Option<&'static str> {
    let reason = adjustment.reason.to_lowercase();
    let is_penalty = reason
        .split(|letter: char| !letter.is_alphabetic())
        .any(|word| PENALTY_WORDS.contains(&word));
    if earlier.iter().any(|other| other.sets_score != adjustment.sets_score) {
        Some("meets an earlier row, and only the one that sets the score counts")
    } else if adjustment.sets_score {
        (adjustment.points > max_score).then_some("is above the maximum")
    } else if earlier.contains(adjustment) {
        Some("repeats an earlier row, and both count; remove one if that is not meant")
    } else if is_penalty && adjustment.points > Points::ZERO && !written.starts_with('+') {
        Some("adds points, but its reason reads like a penalty; start it with - or +")
    } else {
        None
    }
}
