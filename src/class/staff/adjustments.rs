//! Penalties, appeals and scores set outright: rows of student, points or score, and reason.

use std::collections::{HashMap, HashSet};

use super::reader::Reader;
use super::statement::{Statement, tabulated};
use crate::class::entry::words;
use crate::class::people::Subject;
use crate::model::{Adjustment, CommandError, Points, folded};
use crate::report::grades_csv::spreadsheet::{guarded, unguarded};
use crate::sheet::{Decimal, HeadedSheet, Heading, Sheet, SheetRow};

const HEADER: &str = "student,points,reason";
/// How the value of one that sets the score starts.
const SETS: char = '=';
/// These only ever lead to a question. Each stands for the words that start so.
const PENALTY_WORDS: &str = "lateness overdue penal deduct dock minus malus plagiar cheat copied \
    copying violat forbidden missing missed lack abzug verspat retard tarde atras ritard sanction";

struct AdjustmentColumns {
    points: Option<usize>,
    score: Option<usize>,
    reason: Option<usize>,
    width: usize,
}

impl AdjustmentColumns {
    fn of(table: &HeadedSheet) -> Result<Self, CommandError> {
        if let Some(header) = table.header
            && let Some(column) = table.columns(Heading::Deduction).find(|&it| table.is_filled(it))
        {
            let message = format!(
                "the column {:?} is not read, as its signs or its unit are unclear; put its numbers \
                 under `points`, each with its own - or +, and any %",
                header.cell(column)
            );
            return Err(table.sheet.complain_at(header, column, message));
        }
        let score = table.column(Heading::Score)?;
        let points = match score {
            Some(_) => table.column(Heading::Points)?,
            None => Some(table.required(Heading::Points, HEADER)?),
        };
        let reason = table.columns(Heading::Reason).chain(table.columns(Heading::Comment)).next();
        Ok(Self { points, score, reason, width: table.width() })
    }

    /// The column that holds this row's number.
    fn amount(&self, row: &SheetRow) -> usize {
        let own = if row.cell_in(self.score).is_empty() { self.points } else { self.score };
        own.or(self.score).unwrap_or_default()
    }

    /// A reason that is last may run over the cells after it, where its commas were not quoted.
    fn reason_is_last(&self) -> bool {
        self.reason == Some(self.width - 1)
    }

    fn adjustment(&self, row: &SheetRow, decimal: Decimal) -> Result<Adjustment, String> {
        let sets_score = !row.cell_in(self.score).is_empty();
        if !self.reason_is_last() && row.is_wider_than(self.width) {
            return Err(
                "this row has more cells than the header; write decimals with a point, and \
                        put text with a comma in quotes"
                    .into(),
            );
        } else if sets_score && !row.cell_in(self.points).is_empty() {
            return Err(
                "this row has both points and a score; keep one, and write decimals with a point"
                    .into(),
            );
        }
        let help = if sets_score {
            "write a score such as 40 or 7.5"
        } else {
            "write the row as student,points,reason with points such as -2, +1.5 or -10%, or set \
             the score in a `score` column"
        };
        let written = row.cell(self.amount(row));
        let percent = written.ends_with('%');
        let points = decimal
            .points(written.trim_end_matches('%'))
            .map_err(|why| format!("{written:?} {why}; {help}"))?;
        if sets_score && (percent || points < Points::ZERO) {
            return Err(format!(
                "a score cannot be {written:?}; {help}, or use the `points` column"
            ));
        }
        Ok(Adjustment { points, percent, sets_score, reason: self.reason_in(row)? })
    }

    fn reason_in(&self, row: &SheetRow) -> Result<String, String> {
        let first_cell = row.cell_in(self.reason);
        let reason: String = if self.reason_is_last() {
            let cells = row.cells.get(self.width - 1..).unwrap_or_default();
            cells.join(",").trim_matches([' ', ',']).into()
        } else {
            first_cell.into()
        };
        // An unquoted decimal comma leaves the decimals where the reason should be.
        let follows_the_number = self.reason == Some(self.amount(row) + 1);
        let is_decimals =
            follows_the_number && first_cell.bytes().all(|byte| byte.is_ascii_digit());
        if reason.is_empty() || is_decimals {
            Err("this adjustment needs a reason in words, in a `reason` column; write decimals \
                 with a point"
                .into())
        } else if reason.contains('\n') {
            Err("this reason runs over several lines; check its quotes".into())
        } else {
            Ok(unguarded(&reason).into())
        }
    }
}

/// Why a number with no sign is a question.
fn doubt(adjustment: &Adjustment, max_score: Points) -> Option<String> {
    let Adjustment { points, sets_score, reason, .. } = adjustment;
    let is_penalty =
        |word: &String| word == "late" || PENALTY_WORDS.split(' ').any(|it| word.starts_with(it));
    if *sets_score && *points > max_score {
        Some(format!(
            "is above the maximum of {max_score}; mend it, or write +{points} if it is meant"
        ))
    } else if !sets_score && *points > Points::ZERO && words(reason).iter().any(is_penalty) {
        Some(format!(
            "adds points, but its reason reads like a penalty; write -{points}, or +{points} if it \
             is meant ('+{points} in a spreadsheet)"
        ))
    } else {
        None
    }
}

/// `is_meant` keeps its plus sign.
pub fn statement_of(subject: Subject, adjustment: &Adjustment, is_meant: bool) -> Statement {
    let Adjustment { points, percent, sets_score, reason } = adjustment;
    let mut value = format!("{points}{}", if *percent { "%" } else { "" });
    if is_meant && *points > Points::ZERO {
        value.insert(0, '+');
    }
    if *sets_score {
        value.insert(0, SETS);
    }
    Statement::new(subject, reason, value)
}

pub fn sets_score(statement: &Statement) -> bool {
    statement.value.starts_with(SETS)
}

fn adjustment_of(Statement { value, about, .. }: &Statement) -> Adjustment {
    let number = value.trim_matches([SETS, '%']).parse().unwrap_or_default();
    let (percent, sets_score) = (value.ends_with('%'), value.starts_with(SETS));
    Adjustment { points: Points::nearest(number), percent, sets_score, reason: about.clone() }
}

pub fn rows(statements: &[Statement]) -> Vec<Vec<String>> {
    let row = |statement: &Statement| {
        let amount = match statement.value.strip_prefix(SETS) {
            Some(score) => ("score".into(), score.into()),
            None => ("points".into(), statement.value.clone()),
        };
        statement.row(vec![amount, ("reason".into(), guarded(&statement.about))])
    };
    tabulated(&["student", "points", "reason"], statements.iter().map(row).collect())
}

/// Every row must fit exactly one student, or one team.
pub fn read(sheet: &Sheet, reader: &mut Reader) -> Result<Vec<Statement>, CommandError> {
    let table =
        reader.table(sheet, HEADER, &[Heading::Student, Heading::Points, Heading::Reason])?;
    let columns = AdjustmentColumns::of(&table)?;
    let others = reader.others(
        &table,
        &Vec::from_iter([columns.points, columns.score, columns.reason].into_iter().flatten()),
    );
    let amounts = table.rows.iter().map(|row| row.cell(columns.amount(row)).trim_end_matches('%'));
    let decimal = Decimal::shown_by(amounts);
    let (mut all, mut lines) = (Vec::new(), HashMap::new());
    for &row in &table.rows {
        let complain = |message: String| sheet.complain_at(row, columns.amount(row), message);
        let adjustment = columns.adjustment(row, decimal).map_err(complain)?;
        let subject = reader.subject(&table, row)?;
        let (label, written) = (table.whom(row).label().to_owned(), row.cell(columns.amount(row)));
        let doubt = doubt(&adjustment, reader.max_score);
        if let Some(doubt) = &doubt
            && !written.trim_start_matches('\'').starts_with('+')
        {
            return Err(complain(format!("{written} for {label:?} {doubt}")));
        } else if !adjustment.sets_score && !reader.finder.has_handed_in(&subject) {
            let message = format!(
                "{label:?} handed nothing in, and has no score to adjust; set one in a `score` \
                 column or, if they did, use their id from grades.csv"
            );
            reader.refuse_if_new(complain(message))?;
        }
        let statement =
            statement_of(subject, &adjustment, doubt.is_some()).at(&table, row, &others);
        if let Some(line) = lines.insert(statement.key(), row.number) {
            return Err(complain(format!(
                "{written} for {label:?} repeats the student and the reason of line {line}; delete \
                 one or, if both are meant, give each a reason of its own"
            )));
        }
        all.push(statement);
    }
    Ok(all)
}

/// By student id. A member's own score counts over their team's.
pub fn by_student(
    statements: &[Statement],
    members: &dyn Fn(&Subject) -> Vec<String>,
) -> Result<HashMap<String, Vec<Adjustment>>, CommandError> {
    let mut all: HashMap<String, Vec<Adjustment>> = HashMap::new();
    let (mut setters, mut seen): (HashSet<&Subject>, HashSet<_>) = Default::default();
    for statement in statements {
        let (adjustment, label) = (adjustment_of(statement), statement.subject.label());
        let complain =
            |message: String| CommandError::Unusable(format!("{}: {message}", statement.place));
        if setters.contains(&statement.subject) {
            return Err(complain(format!(
                "an earlier row sets the score of {label:?}, so this one would not count; change \
                 that row instead"
            )));
        } else if adjustment.sets_score {
            setters.insert(&statement.subject);
        }
        let is_own = matches!(statement.subject, Subject::Student(_));
        for id in members(&statement.subject) {
            let earlier = all.entry(id.clone()).or_default();
            let is_set = earlier.iter().any(|other| other.sets_score);
            if !seen.insert((id.clone(), folded(&statement.about), &statement.value)) {
                return Err(complain(format!(
                    "this repeats a row for {id} or their team; delete one or, if both are meant, \
                     give each a reason of its own"
                )));
            } else if is_set && is_own && !adjustment.sets_score {
                return Err(complain(format!(
                    "an earlier row sets the score of {id}'s team, so this one would not count; set \
                     their own score instead"
                )));
            } else if is_own && adjustment.sets_score {
                earlier.retain(|other| !other.sets_score);
            }
            if is_own || !is_set {
                earlier.push(adjustment.clone());
            }
        }
    }
    Ok(all)
}
