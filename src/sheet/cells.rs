//! Reads a sheet however a spreadsheet saved it, and writes CSV back the same way.

use std::cmp::Reverse;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use super::workbook;
use crate::model::{BYTE_ORDER_MARK, CommandError, Text, folded};

pub const LARGEST_SHEET: u64 = 32 << 20;

#[derive(Clone)]
pub struct Sheet {
    pub path: PathBuf,
    /// All of it, as CSV.
    pub text: String,
    pub rows: Vec<SheetRow>,
    delimiter: u8,
    /// A byte-order mark and Excel's `sep=` line, where the file had them.
    preamble: String,
    has_crlf: bool,
    pub encoding: &'static Encoding,
}

#[derive(Clone)]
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
        // As an export writes a number whose zeros must stay.
        let cell = cell.strip_prefix("=\"").and_then(|it| it.strip_suffix('"')).unwrap_or(cell);
        let is_whole = |(whole, zeros): &(&str, &str)| {
            whole.parse::<u64>().is_ok() && zeros.bytes().all(|digit| digit == b'0')
        };
        cell.split_once(['.', ',']).filter(is_whole).map_or(cell, |(whole, _)| whole)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    /// Such as B3.
    pub fn cell_name(&self, column: usize) -> String {
        workbook::cell_name(self.number, column)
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

fn unreadable(path: &Path, reason: impl std::fmt::Display) -> CommandError {
    CommandError::Unusable(format!("cannot read {}: {reason}", path.display()))
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self, CommandError> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(LARGEST_SHEET + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(path, error))?;
        Self::parse(path, &bytes)
    }

    /// `path` is for messages.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, CommandError> {
        if bytes.len() as u64 > LARGEST_SHEET {
            return Err(unreadable(path, "it is larger than the 32 MiB that a sheet may be"));
        } else if bytes.starts_with(b"\xD0\xCF") {
            let reason = "it is an old workbook, or has a password; save it as .xlsx or CSV";
            return Err(unreadable(path, reason));
        } else if bytes.starts_with(b"PK\x03\x04") {
            let rows = workbook::rows(bytes).map_err(|reason| unreadable(path, reason))?;
            return Self::of_rows(path, rows).map_err(|error| unreadable(path, error));
        }
        let Text { content, encoding, is_damaged, .. } = Text::decode(bytes);
        if is_damaged || content.contains('\0') {
            let reason = "it is not text in any one encoding; save it as CSV UTF-8";
            return Err(unreadable(path, reason));
        }
        Self::of_text(path, &content, encoding)
    }

    fn of_rows(path: &Path, rows: Vec<Vec<String>>) -> Result<Self, csv::Error> {
        let preamble =
            if rows.iter().flatten().all(|cell| cell.is_ascii()) { "" } else { BYTE_ORDER_MARK };
        let mut writer = csv::Writer::from_writer(Vec::from(preamble));
        rows.iter().try_for_each(|row| writer.write_record(row))?;
        let bytes = writer.into_inner().map_err(|error| error.into_error())?;
        Ok(Self {
            path: path.into(),
            text: String::from_utf8_lossy(&bytes).into(),
            rows: (1..).zip(rows).map(|(number, cells)| SheetRow { number, cells }).collect(),
            delimiter: b',',
            preamble: preamble.into(),
            has_crlf: false,
            encoding: UTF_8,
        })
    }

    fn of_text(
        path: &Path,
        whole: &str,
        encoding: &'static Encoding,
    ) -> Result<Self, CommandError> {
        let mut text = whole.trim_start_matches(BYTE_ORDER_MARK);
        let declared = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        if declared.is_some() {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        }
        let preamble = whole[..whole.len() - text.len()].to_owned();
        let skipped = if declared.is_some() { 1 } else { 0 };
        let parse = |delimiter: u8, most: usize| {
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
            reader.into_records().flatten().take(most).map(line).collect::<Vec<_>>()
        };
        // The right one leaves the fewest rows in one piece; a wrong one also makes rows of a
        // comment's lines. A comma comes in names and decimals too, so it loses any tie.
        let merit = |&delimiter: &u8| {
            let rows = parse(delimiter, 1000);
            let unsplit = rows.iter().filter(|row| row.cells.len() == 1).count();
            let first_width = rows.iter().map(|row| row.cells.len()).find(|&width| width > 1);
            (Reverse(unsplit), first_width)
        };
        let delimiter =
            declared.or_else(|| [b',', b'\t', b';'].into_iter().max_by_key(merit)).unwrap_or(b',');
        let sheet = Self {
            path: path.into(),
            text: whole.into(),
            rows: parse(delimiter, usize::MAX),
            delimiter,
            preamble,
            has_crlf: text.contains("\r\n"),
            encoding,
        };
        if let Some(row) = sheet.rows.iter().find(|row| row.cell(0).starts_with("<<<<<<< ")) {
            return Err(sheet.complain(
                Some(row),
                "git left a conflict here; keep the rows that are meant, from both sides, and \
                 delete the lines that start with <<<<<<<, ======= and >>>>>>>",
            ));
        }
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

    /// Under another path, if there is one.
    pub fn named(self, path: Option<&Path>) -> Self {
        Self { path: path.map_or(self.path, Into::into), ..self }
    }

    /// An empty file is more often an accident than a wish to say nothing.
    pub fn refuse_if_empty(&self, header: &str) -> Result<(), CommandError> {
        if !self.rows.is_empty() {
            return Ok(());
        }
        Err(self.complain(None, format!("the file is empty; give it at least the header {header}")))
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

    pub fn complain_at(
        &self,
        row: &SheetRow,
        column: usize,
        message: impl std::fmt::Display,
    ) -> CommandError {
        self.complain(Some(row), format!("{message} (cell {})", row.cell_name(column)))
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
