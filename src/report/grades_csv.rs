//! `grades.csv`, for a spreadsheet.

pub mod spreadsheet;

use crate::model::{Class, Points, Row};
use spreadsheet::cell;

const FIRST: [&str; 5] = ["student", "score", "max_score", "percent", "status"];
const LAST: [&str; 6] = ["adjustment", "late", "id", "remark", "login", "email"];

pub fn render(class: &Class) -> Result<Vec<u8>, csv::Error> {
    let mut header = FIRST.map(String::from).to_vec();
    header.extend(class.groups.iter().map(|name| group_heading(name)));
    header.extend(LAST.map(String::from));
    let rows = class.rows.iter().map(|row| cells(row, class.groups.len()));
    spreadsheet::render([header].into_iter().chain(rows).collect())
}

fn group_heading(name: &str) -> String {
    if FIRST.contains(&name) || LAST.contains(&name) {
        format!("{name} (group)")
    } else {
        cell(name)
    }
}

fn cells(row: &Row, groups: usize) -> Vec<String> {
    let number = |points: Option<Points>| points.map(|it| it.to_string()).unwrap_or_default();
    let mut cells = vec![
        cell(&row.student.name),
        number(row.score),
        row.max_score.to_string(),
        number(row.percent()),
        row.status.to_string(),
    ];
    cells.extend((0..groups).map(|index| number(row.group_scores.get(index).copied().flatten())));
    cells.extend([
        row.adjustment.to_string(),
        if row.student.late { "late" } else { "" }.into(),
        cell(&row.student.id),
        cell(&row.remark),
        cell(row.student.login.as_deref().unwrap_or_default()),
        cell(row.student.email.as_deref().unwrap_or_default()),
    ]);
    cells
}
