//! A sheet of marks: a row for each submission, a column for each manual case, and a comment.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::COMMENT;
use crate::class::people::Subject;
use crate::class::staff::comments::LONGEST_COMMENT;
use crate::class::staff::reader::Reader;
use crate::class::staff::statement::{Cells, Statement, StatementKey, tabulated};
use crate::model::{CommandError, Points};
use crate::report::grades_csv::spreadsheet::{guarded, unguarded};
use crate::sheet::{Decimal, HeadedSheet, Heading, Sheet, SheetRow};

/// After a case's id, it heads what each mark was out of.
pub const OUT_OF: &str = " out of";

struct CaseColumn {
    id: String,
    column: usize,
    /// `None` for a case that the suite no longer has.
    points: Option<Points>,
    out_of: Option<usize>,
}

fn column_of(
    table: &HeadedSheet,
    header: &SheetRow,
    id: &str,
) -> Result<Option<usize>, CommandError> {
    let headed = |fits: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..header.cells.len()).filter(|&column| fits(unguarded(header.cell(column)))).collect()
    };
    let mut columns = headed(&|heading| heading == id);
    if columns.is_empty() {
        columns = headed(&|heading| heading.to_lowercase() == id.to_lowercase());
    }
    match columns[..] {
        [_, other, ..] => Err(table.sheet.complain_at(
            header,
            other,
            format!("several columns are headed {id:?}; keep one"),
        )),
        _ => Ok(columns.pop()),
    }
}

fn case_columns(
    table: &HeadedSheet,
    header: &SheetRow,
    reader: &Reader,
) -> Result<Vec<CaseColumn>, CommandError> {
    let mut points: BTreeMap<&str, Option<Points>> = BTreeMap::new();
    let of_other_days = header.cells.iter().filter_map(|cell| unguarded(cell).strip_suffix(OUT_OF));
    points.extend(of_other_days.map(|id| (id, None)));
    points.extend(reader.cases.iter().map(|case| (&*case.id, Some(case.points))));
    let mut all = Vec::new();
    for (id, points) in points {
        if let Some(column) = column_of(table, header, id)? {
            let out_of = column_of(table, header, &format!("{id}{OUT_OF}"))?;
            all.push(CaseColumn { id: id.into(), column, points, out_of });
        }
    }
    let message = match reader.cases.first() {
        _ if !all.is_empty() || reader.has_our_ids => return Ok(all),
        Some(case) => format!("no column is headed {:?}; add one, as in the batch's marks.csv", case.id),
        None => "the suite has no case to mark by hand; give one `manual = true`, or change scores with --adjust".into(),
    };
    Err(table.sheet.complain(Some(header), message))
}

fn comment_in(row: &SheetRow, column: Option<usize>, width: usize) -> Result<String, String> {
    let comment = row.cell_in(column);
    let is_only_digits = !comment.is_empty() && comment.bytes().all(|byte| byte.is_ascii_digit());
    // An unquoted decimal comma moves every later cell one to the right.
    if row.is_wider_than(width) || row.cells.len() > width && is_only_digits {
        Err("this row has more cells than the header; write decimals with a point, and put a \
             comment that holds a comma in quotes"
            .into())
    } else if is_only_digits {
        Err(format!(
            "the comment is only the number {comment}; write decimals with a point, and a comment in words"
        ))
    } else if comment.len() > LONGEST_COMMENT {
        Err(format!(
            "the comment is longer than {LONGEST_COMMENT} bytes; check its quotes, or shorten it"
        ))
    } else {
        Ok(unguarded(comment).replace("\r\n", "\n").replace('\r', "\n"))
    }
}

impl CaseColumn {
    /// With what it is out of. A row with no `work` is for today's case.
    fn mark(
        &self,
        row: &SheetRow,
        has_work: bool,
        decimal: Decimal,
    ) -> Result<(Points, Points), String> {
        let (id, written) = (&self.id, row.cell(self.column));
        let then = decimal.points(row.cell_in(self.out_of)).ok();
        let out_of = if has_work { then.or(self.points) } else { self.points.or(then) };
        let out_of = out_of
            .ok_or_else(|| format!("the suite has no case {id} to mark by hand; empty the cell"))?;
        let help = format!("write a mark from 0 to {out_of}, or leave the cell empty");
        let points =
            decimal.points(written).map_err(|why| format!("{written:?} for {id} {why}; {help}"))?;
        if points < Points::ZERO || points > out_of {
            return Err(format!("{written} for {id} is out of range; {help}"));
        }
        Ok((points, out_of))
    }
}

pub fn read(sheet: &Sheet, reader: &mut Reader) -> Result<Vec<Statement>, CommandError> {
    let table = reader.table(sheet, "student", &[])?;
    let Some(header) = table.header else {
        let message =
            "no column is headed `student`; start from the marks.csv that the batch wrote";
        return Err(sheet.complain(None, message));
    };
    let cases = case_columns(&table, header, reader)?;
    let (comment, work) = (table.column(Heading::Comment)?, table.column(Heading::Work)?);
    let read =
        cases.iter().flat_map(|case| [Some(case.column), case.out_of]).chain([comment, work]);
    let others = reader.others(&table, &Vec::from_iter(read.flatten()));
    let cells = table.rows.iter().flat_map(|row| cases.iter().map(|case| row.cell(case.column)));
    let decimal = Decimal::shown_by(cells);
    let (mut all, mut listed): (Vec<Statement>, HashSet<Subject>) = Default::default();
    let mut lines: HashMap<StatementKey, (usize, u64)> = HashMap::new();
    for &row in &table.rows {
        let complain = |message: String| sheet.complain(Some(row), message);
        let (work, whom) = (work.map(|column| row.cell(column).to_owned()), table.whom(row));
        let comment = comment_in(row, comment, table.width()).map_err(complain)?;
        let mut said = Vec::new();
        for case in cases.iter().filter(|case| !row.cell(case.column).is_empty()) {
            let mark = case.mark(row, work.as_ref().is_some_and(|it| !it.is_empty()), decimal);
            let (points, out_of) = mark.map_err(|why| sheet.complain_at(row, case.column, why))?;
            said.push((&*case.id, points.to_string(), work.clone(), Some(out_of)));
        }
        let has_notes = reader.is_kept && others.iter().any(|&column| !row.cell(column).is_empty());
        if !comment.is_empty() || said.is_empty() && has_notes {
            said.push((COMMENT, comment, None, None));
        } else if said.is_empty() {
            listed.extend(reader.finder.of_row(&whom, reader.has_our_ids).ok());
            continue;
        }
        let subject = reader.subject(&table, row)?;
        if !reader.finder.has_handed_in(&subject) && !reader.has_our_ids {
            let label = whom.label();
            return Err(complain(format!(
                "{label:?} handed nothing in; empty the row, and set their score with --adjust"
            )));
        }
        for (about, value, work, out_of) in said {
            let statement =
                Statement { work, out_of, ..Statement::new(subject.clone(), about, value) };
            match lines.get(&statement.key()) {
                Some(&(place, _)) if all[place].value == statement.value => {}
                Some((_, line)) => {
                    return Err(complain(format!(
                        "line {line} marks {:?} too; keep one of them",
                        whom.label()
                    )));
                }
                None => {
                    lines.insert(statement.key(), (all.len(), row.number));
                    all.push(statement.at(&table, row, &others));
                }
            }
        }
        listed.insert(subject);
    }
    if reader.has_our_ids {
        return Ok(all);
    }
    reader.teams_with_rows.extend(listed.into_iter().filter(|it| matches!(it, Subject::Team(_))));
    Ok(shared_in_teams(all, reader))
}

/// Where a team has no row, its members' rows are the team's if they are all alike.
fn shared_in_teams(all: Vec<Statement>, reader: &Reader) -> Vec<Statement> {
    let team_of = |member: &Subject| {
        reader.finder.team_of(member).filter(|it| !reader.teams_with_rows.contains(it))
    };
    let mut rows: HashMap<&Subject, BTreeMap<String, String>> = HashMap::new();
    for statement in &all {
        rows.entry(&statement.subject)
            .or_default()
            .insert(statement.about.clone(), statement.value.clone());
    }
    let mut by_team: HashMap<Subject, HashSet<BTreeMap<String, String>>> = HashMap::new();
    for (member, row) in rows {
        if let Some(team) = team_of(member) {
            by_team.entry(team).or_default().insert(row);
        }
    }
    let shared = |statement: Statement| match team_of(&statement.subject) {
        Some(team) if by_team[&team].len() == 1 => Statement { subject: team, ..statement },
        _ => statement,
    };
    all.into_iter().map(shared).collect()
}

/// One row for the marks that a student has for one piece of work.
pub fn rows(statements: &[Statement]) -> Vec<Vec<String>> {
    let mut in_turn: Vec<&Statement> = statements.iter().collect();
    in_turn.sort_by_key(|it| (&it.subject, it.about == COMMENT));
    let (mut rows, mut cases): (Vec<(&Statement, Cells)>, Vec<String>) = Default::default();
    for statement in in_turn {
        let (about, is_comment) = (guarded(&statement.about), statement.about == COMMENT);
        let mut cells = vec![(about.clone(), guarded(&statement.value))];
        if !is_comment {
            cells.extend(statement.out_of.map(|it| (format!("{about}{OUT_OF}"), it.to_string())));
            if !cases.contains(&about) {
                cases.push(about);
            }
        }
        let mut own = rows.iter_mut().rev().take_while(|(it, _)| it.subject == statement.subject);
        match own.find(|(it, _)| {
            it.cells == statement.cells && (is_comment || it.work() == statement.work())
        }) {
            Some((_, row)) => row.extend(cells),
            None => rows.push((
                statement,
                [cells, vec![("work".into(), statement.work().into())]].concat(),
            )),
        }
    }
    let usual: Vec<&str> = ["student"]
        .into_iter()
        .chain(cases.iter().map(|it| &**it))
        .chain([COMMENT, "work"])
        .collect();
    tabulated(&usual, rows.into_iter().map(|(first, cells)| first.row(cells)).collect())
}
