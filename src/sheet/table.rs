//! Reads a CSV file however a spreadsheet saved it, and writes it back the same way.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::model::{BYTE_ORDER_MARK, CommandError, Text, folded};

pub struct Sheet {
    path: PathBuf,
    pub rows: Vec<SheetRow>,
    delimiter: u8,
    /// A byte-order mark and Excel's `sep=` line, where the file had them.
    preamble: String,
    has_crlf: bool,
    encoding: &'static encoding_rs::Encoding,
}

pub struct SheetRow {
    /// In the file, from 1.
    pub number: u64,
    pub cells: Vec<String>,
}

impl SheetRow {
    /// Without the spaces around it. Empty past the end of a short row.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    /// Empty if the sheet has no such column.
    pub fn cell_in(&self, column: Option<usize>) -> &str {
        column.map_or("", |column| self.cell(column))
    }

    pub fn is_wider_than(&self, width: usize) -> bool {
        (width..self.cells.len()).any(|column| !self.cell(column).is_empty())
    }

    /// A name or an id. Spreadsheets turn the id 11 into 11.0, and guard text with an apostrophe.
    pub fn label(&self, column: usize) -> &str {
        let cell = self.cell(column).trim_start_matches('\'');
        let is_whole = |(whole, zeros): &(&str, &str)| {
            whole.parse::<u64>().is_ok() && zeros.bytes().all(|digit| digit == b'0')
        };
        cell.split_once(['.', ',']).filter(is_whole).map_or(cell, |(whole, _)| whole)
    }

    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.trim().is_empty())
    }

    /// The first column headed by one of `names`, in their order of preference. Only letters and
    /// digits are compared, in lower case and without accents.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let plain: Vec<String> = self
            .cells
            .iter()
            .map(|cell| folded(cell).replace(|letter: char| !letter.is_alphanumeric(), ""))
            .collect();
        names.iter().find_map(|name| plain.iter().position(|cell| cell == name))
    }
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self, CommandError> {
        let unusable = |reason: &dyn std::fmt::Display| {
            CommandError::Unusable(format!("cannot read {}: {reason}", path.display()))
        };
        let bytes = std::fs::read(path).map_err(|error| unusable(&error))?;
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF") {
            return Err(unusable(&"it is a workbook; save it as CSV"));
        }
        let Text { content: whole, encoding, is_damaged, .. } = Text::decode(&bytes);
        if is_damaged || whole.contains('\0') {
            return Err(unusable(&"it is not text in any one encoding; save it as CSV UTF-8"));
        }
        let mut text = whole.trim_start_matches(BYTE_ORDER_MARK);
        let declared = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        if declared.is_some() {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        }
        let preamble = whole[..whole.len() - text.len()].to_owned();
        let skipped = if declared.is_some() { 1 } else { 0 };
        let parse = |delimiter: u8| {
            let reader = csv::ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .delimiter(delimiter)
                .from_reader(text.as_bytes());
            let (mut number, mut counted_to) = (1 + skipped, 0);
            let line = |record: csv::StringRecord| {
                // A record's position is before the line ends and blank lines that lead up to it.
                let start = record.position().map_or(0, |position| position.byte() as usize);
                let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
                number +=
                    memchr::memchr_iter(b'\n', &text.as_bytes()[counted_to..start]).count() as u64;
                counted_to = start;
                SheetRow { number, cells: record.iter().map(Into::into).collect() }
            };
            reader.into_records().flatten().map(line).collect::<Vec<_>>()
        };
        // The right one leaves the fewest rows in one piece; a wrong one also makes rows of a
        // comment's lines. A comma comes in names and decimals too, so it loses any tie.
        let merit = |&delimiter: &u8| {
            let rows = parse(delimiter);
            let unsplit = rows.iter().filter(|row| row.cells.len() == 1).count();
            let first_width = rows.iter().map(|row| row.cells.len()).find(|&width| width > 1);
            (Reverse(unsplit), first_width)
        };
        let delimiter =
            declared.or_else(|| [b',', b'\t', b';'].into_iter().max_by_key(merit)).unwrap_or(b',');
        let sheet = Self {
            path: path.into(),
            rows: parse(delimiter),
            delimiter,
            preamble,
            has_crlf: text.contains("\r\n"),
            encoding,
        };
        // The reader takes all that follows an unclosed quote for one cell.
        let runs_on = |row: &&SheetRow| row.cells.iter().any(|cell| cell.contains('\n'));
        match sheet.rows.last().filter(runs_on) {
            Some(row) if text.matches('"').count() % 2 == 1 => Err(sheet.complain(
                Some(row),
                "a quote is opened here and never closed; close it or remove it",
            )),
            _ => Ok(sheet),
        }
    }

    /// An empty file is more often an accident than a wish to clear `what` is stored.
    pub fn refuse_if_empty(&self, what: &str, header: &str) -> Result<(), CommandError> {
        if !self.rows.is_empty() {
            return Ok(());
        }
        let message =
            format!("the file is empty; to clear {what}, give it just the header {header}");
        Err(self.complain(None, message))
    }

    /// The header, if one of the first rows is one, and the rows after it that are not blank.
    pub fn header_and_rows(
        &self,
        is_header: impl Fn(&SheetRow) -> bool,
    ) -> (Option<&SheetRow>, impl Iterator<Item = &SheetRow>) {
        let mut rows = self.rows.iter().filter(|row| !row.is_blank());
        let header = rows.clone().take(10).position(is_header).and_then(|at| rows.nth(at));
        (header, rows)
    }

    /// The file, and the line if there is a row.
    pub fn place(&self, row: Option<&SheetRow>) -> String {
        let line = row.map(|row| format!(":{}", row.number)).unwrap_or_default();
        format!("{}{line}", self.path.display())
    }

    pub fn complain(
        &self,
        row: Option<&SheetRow>,
        message: impl std::fmt::Display,
    ) -> CommandError {
        CommandError::Unusable(format!("{}: {message}", self.place(row)))
    }

    /// These `columns` of the rows from `first` on, in the encoding that the sheet came in.
    pub fn to_bytes(&self, first: usize, columns: &[usize]) -> Result<Vec<u8>, csv::Error> {
        let end = if self.has_crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
        let mut writer = csv::WriterBuilder::new()
            .flexible(true)
            .delimiter(self.delimiter)
            .terminator(end)
            .from_writer(self.preamble.clone().into_bytes());
        for row in self.rows[first..].iter().filter(|row| !row.is_blank()) {
            writer.write_record(
                columns.iter().map(|&column| row.cells.get(column).map_or("", String::as_str)),
            )?;
        }
        let bytes = writer.into_inner().map_err(|error| error.into_error())?;
        Ok(Text::encode(&String::from_utf8_lossy(&bytes), self.encoding))
    }
}
