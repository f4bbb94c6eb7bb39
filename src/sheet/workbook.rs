//! The cells of an `.xlsx` or `.ods` file, as the text that a CSV file would hold.
//!
//! A workbook stores -10% as -0.1 and a merged cell's text only once, so formats and merges are
//! read too.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use calamine::{Data, Ods, Reader, Xlsx};
use roxmltree::Node;
use zip::ZipArchive;

const LARGEST_UNPACKED: u64 = 64 << 20;
const MOST_CELLS: u64 = 4_000_000;
const TOO_LARGE: &str = "it is larger than the 64 MiB unpacked and 4,000,000 cells that a workbook \
                         may have; copy the rows into a new one";

/// A row and a column, from 0.
type CellAddress = (u32, u32);

#[derive(Default)]
struct Page {
    name: String,
    cells: BTreeMap<CellAddress, String>,
    /// The top cell of each that is merged downwards, and its last row.
    merges: Vec<(CellAddress, u32)>,
}

/// The rows of the one page that has anything on it. The error follows "cannot read FILE:".
pub fn rows(bytes: &[u8]) -> Result<Vec<Vec<String>>, String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut room = LARGEST_UNPACKED;
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(damaged)?;
        room -= io::copy(&mut member.take(room), &mut io::sink()).map_err(damaged)?;
        if room == 0 {
            return Err(TOO_LARGE.into());
        }
    }
    let mut pages = match archive.by_name("content.xml") {
        Ok(content) => open_document(bytes, &io::read_to_string(content).map_err(damaged)?)?,
        Err(_) => excel(bytes)?,
    };
    pages.retain(|page| !page.cells.is_empty());
    if let [one, other, ..] = &pages[..] {
        return Err(format!(
            "both {:?} and {:?} have rows in it; keep one sheet, or save it as CSV",
            one.name, other.name
        ));
    }
    pages.pop().unwrap_or_default().into_rows()
}

/// Such as B3. Rows count from 1, and columns from 0.
pub fn cell_name(row: u64, column: usize) -> String {
    let (mut letters, mut rest) = (String::new(), column + 1);
    while rest > 0 {
        letters.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
        rest = (rest - 1) / 26;
    }
    format!("{letters}{row}")
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("it is no .xlsx or .ods workbook, or a damaged one ({error}); save it again, or as CSV")
}

fn check_extent((row, column): (u64, u64)) -> Result<(), String> {
    if row.saturating_mul(column) > MOST_CELLS { Err(TOO_LARGE.into()) } else { Ok(()) }
}

impl Page {
    fn add(&mut self, position: CellAddress, text: String) {
        if !text.is_empty() {
            self.cells.insert(position, text);
        }
    }

    fn into_rows(self) -> Result<Vec<Vec<String>>, String> {
        let height = self.cells.keys().map(|it| it.0 as usize + 1).max().unwrap_or(0);
        let width = self.cells.keys().map(|it| it.1 as usize + 1).max().unwrap_or(0);
        check_extent((height as u64, width as u64))?;
        let mut rows = vec![vec![String::new(); width]; height];
        let mut room = LARGEST_UNPACKED as usize;
        let mut repeated: BTreeMap<u32, Vec<(u32, &String)>> = BTreeMap::new();
        for ((top, column), last) in self.merges {
            let Some(text) = self.cells.get(&(top, column)) else { continue };
            for row in top + 1..(height as u32).min(last.saturating_add(1)) {
                room = room.checked_sub(text.len() + 16).ok_or(TOO_LARGE)?;
                // Merged down over nothing else, it is only a tall cell.
                if self.cells.range((row, 0)..(row + 1, 0)).next().is_some() {
                    rows[row as usize][column as usize].clone_from(text);
                    repeated.entry(row).or_default().push((column, text));
                }
            }
        }
        for (row, cells) in repeated {
            let is_an_amount = |(column, text): &&(u32, &String)| {
                *column > 0 && text.trim_end_matches('%').parse::<f64>().is_ok()
            };
            if let Some((column, text)) = cells.iter().find(is_an_amount)
                && cells.len() > 1
            {
                let cell = cell_name(u64::from(row) + 1, *column as usize);
                return Err(format!(
                    "{text} is merged down to cell {cell}, and may count once or for each row; unmerge it"
                ));
            }
        }
        for ((row, column), text) in self.cells {
            rows[row as usize][column as usize] = text;
        }
        Ok(rows)
    }
}

/// To the 15 figures that a spreadsheet keeps, so that 0.1 + 0.2 is 0.3. A fourth decimal keeps
/// 1.125 from reading as thousands.
fn number(value: f64) -> String {
    let text = format!("{value:.14e}").parse().unwrap_or(value).to_string();
    if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) {
        text + "0"
    } else {
        text
    }
}

/// `format` need only have the cell's `%`, and an `h` if it shows the time of day.
fn text(value: &Data, format: &str) -> String {
    let dated = |date: &str, time: &str| match time {
        "00:00:00" if !format.contains(['h', 'H']) => date.to_owned(),
        _ => format!("{date} {time}"),
    };
    // What stands in quotes or after a backslash is only decoration.
    let is_percentage = format.split('"').step_by(2).any(|it| it.replace("\\%", "").contains('%'));
    match value {
        Data::Float(value) if is_percentage => number(value * 100.0) + "%",
        Data::Float(value) if format.contains('%') => number(*value) + "%",
        Data::Float(value) => number(*value),
        Data::DateTime(moment) if !moment.is_duration() => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            dated(
                &format!("{year}-{month:02}-{day:02}"),
                &format!("{hour:02}:{minute:02}:{second:02}"),
            )
        }
        Data::DateTimeIso(moment) => {
            moment.split_once('T').map_or(moment.clone(), |(date, time)| dated(date, time))
        }
        other => other.to_string(),
    }
}

fn excel(bytes: &[u8]) -> Result<Vec<Page>, String> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let (mut pages, mut room) = (Vec::new(), LARGEST_UNPACKED as usize);
    let sheets = book.sheets_metadata().to_vec();
    for sheet in sheets.into_iter().filter(|it| it.typ == calamine::SheetType::WorkSheet) {
        let mut page = Page { name: sheet.name, ..Page::default() };
        let mut cells = book.worksheet_cells_reader(&page.name).map_err(damaged)?;
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            let format = cells.styles().get(style).and_then(|it| it.number_format.as_ref());
            let format = format.map_or("", |format| &format.format_code);
            let text = text(&cell.get_value().clone().into(), format);
            room = room.checked_sub(text.len()).ok_or(TOO_LARGE)?;
            page.add(cell.get_position(), text);
        }
        drop(cells);
        // A script that writes a formula leaves its value for the spreadsheet to work out.
        let mut formulas = book.worksheet_cells_reader(&page.name).map_err(damaged)?;
        while let Some(cell) = formulas.next_cell_with_formula().map_err(damaged)? {
            if let Some(formula) = cell.formula
                && cell.value == calamine::DataRef::Empty
            {
                page.add(cell.pos, format!("={formula}"));
            }
        }
        drop(formulas);
        let merges = book.merge_cells_by_sheet_name(&page.name).map_err(damaged)?;
        page.merges = merges.iter().map(|area| (area.start, area.end.0)).collect();
        pages.push(page);
    }
    Ok(pages)
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|it| it.name() == name).map(|it| it.value())
}

/// The library gives values alone, and would unfold repeated rows before any limit could apply.
fn open_document(bytes: &[u8], content: &str) -> Result<Vec<Page>, String> {
    let limits = roxmltree::ParsingOptions { nodes_limit: MOST_CELLS as u32, ..Default::default() };
    let document =
        roxmltree::Document::parse_with_options(content, limits).map_err(|error| match error {
            roxmltree::Error::NodesLimitReached => TOO_LARGE.into(),
            error => damaged(error),
        })?;
    let count = |node, name| attribute(node, name).and_then(|it| it.parse().ok()).unwrap_or(1_u64);
    let (mut outlines, mut room) = (Vec::new(), LARGEST_UNPACKED);
    for table in document.descendants().filter(|node| node.has_tag_name("table")) {
        let name = attribute(table, "name").unwrap_or_default().into();
        let (mut page, mut formats) = (Page { name, ..Page::default() }, BTreeMap::new());
        let (mut top, mut widest) = (0_u64, 0_u64);
        for row in table.descendants().filter(|node| node.has_tag_name("table-row")) {
            let (bottom, mut left) =
                (top.saturating_add(count(row, "number-rows-repeated")), 0_u64);
            for cell in row.children().filter(Node::is_element) {
                let right = left.saturating_add(count(cell, "number-columns-repeated"));
                if let Some(kind) = attribute(cell, "value-type") {
                    widest = widest.max(right);
                    check_extent((bottom, widest))?;
                    let size = (bottom - top) * (right - left) * cell.range().len() as u64;
                    room = room.checked_sub(size).ok_or(TOO_LARGE)?;
                    let shows = |sign| {
                        cell.descendants().any(|it| it.text().is_some_and(|it| it.contains(sign)))
                    };
                    let format = match kind {
                        "percentage" => "%",
                        "float" if shows('%') => "\\%",
                        "date" if shows(':') => "h",
                        _ => "",
                    };
                    for position in
                        (top..bottom).flat_map(|y| (left..right).map(move |x| (y as u32, x as u32)))
                    {
                        formats.insert(position, format);
                    }
                    let last = top.saturating_add(count(cell, "number-rows-spanned").max(1) - 1);
                    page.merges.push(((top as u32, left as u32), last.min(MOST_CELLS) as u32));
                }
                left = right;
            }
            top = bottom;
        }
        outlines.push((page, formats));
    }
    let mut book = Ods::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut pages = Vec::new();
    for (mut page, formats) in outlines {
        let values = book.worksheet_range(&page.name).map_err(damaged)?;
        let (top, left) = values.start().unwrap_or_default();
        for (row, column, value) in values.used_cells() {
            let position = (top + row as u32, left + column as u32);
            page.add(position, text(value, formats.get(&position).unwrap_or(&"")));
        }
        pages.push(page);
    }
    Ok(pages)
}
