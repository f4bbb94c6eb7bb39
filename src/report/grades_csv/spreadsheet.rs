//! CSV that a spreadsheet opens as it was meant.

use crate::model::BYTE_ORDER_MARK;
use crate::model::visible::escape;

/// Also behind an apostrophe, so that a guard can be told from one that was written.
fn looks_like_a_formula(text: &str) -> bool {
    text.trim_start_matches([' ', '\'']).starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// A spreadsheet would run text that starts like a formula.
pub fn guarded(text: &str) -> String {
    if looks_like_a_formula(text) { format!("'{text}") } else { text.into() }
}

pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| looks_like_a_formula(text)).unwrap_or(cell)
}

/// For text that a student chose.
pub fn cell(text: &str) -> String {
    escape(guarded(text))
}

pub fn render(rows: Vec<Vec<String>>) -> Result<Vec<u8>, csv::Error> {
    lines(rows).map(finished)
}

/// Some rows of a sheet.
pub fn lines(rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>, csv::Error> {
    let mut sheet =
        csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    for row in rows {
        sheet.write_record(row)?;
    }
    Ok(sheet.into_inner().map_err(|error| error.into_error())?)
}

/// Excel reads accents right only after a byte-order mark; scripts are simpler without one.
pub fn finished(lines: Vec<u8>) -> Vec<u8> {
    if lines.is_ascii() { lines } else { [BYTE_ORDER_MARK.as_bytes(), &lines].concat() }
}
