//! `grades.csv`, for a spreadsheet.

use crate::judge::visible::escape;
use crate::model::{Class, Points};

/// A spreadsheet would run text that starts like a formula.
fn cell(text: &str) -> String {
    let quote = if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        "'"
    } else {
        ""
    };
    format!("{quote}{}", escape(text))
}

pub fn render(class: &Class) -> Result<Vec<u8>, csv::Error> {
    const FIRST: [&str; 5] = ["student", "score", "max_score", "percent", "status"];
    const LAST: [&str; 4] = ["adjustment", "late", "id", "remark"];
    let number =
        |points: Option<Points>| points.map(|points| points.to_string()).unwrap_or_default();
    let group = |name: &String| {
        if FIRST.iter().chain(&LAST).any(|taken| taken == name) {
            format!("{name} (group)")
        } else {
            cell(name)
        }
    };
    let mut sheet =
        csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    sheet.write_record(
        FIRST
            .map(String::from)
            .into_iter()
            .chain(class.groups.iter().map(group))
            .chain(LAST.map(String::from)),
    )?;
    for row in &class.rows {
        let student = &row.student;
        let first = [
            cell(&student.name),
            number(row.score),
            row.max_score.to_string(),
            number(row.percent()),
            row.status.to_string(),
        ];
        let groups = (0..class.groups.len())
            .map(|index| number(row.group_scores.get(index).copied().flatten()));
        let last = [
            row.adjustment.to_string(),
            if student.late { "late" } else { "" }.into(),
            cell(&student.id),
            cell(&row.remark),
        ];
        sheet.write_record(first.into_iter().chain(groups).chain(last))?;
    }
    let bytes = sheet.into_inner().map_err(|error| error.into_error())?;
    // Excel reads accents right only after a byte-order mark; scripts are simpler without one.
    Ok(if bytes.is_ascii() {
        bytes
    } else {
        [crate::model::BYTE_ORDER_MARK.as_bytes(), &bytes].concat()
    })
}
