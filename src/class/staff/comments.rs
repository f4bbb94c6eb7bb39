//! `comments.csv`: a row is a rubric item, a comment or both, with or without a line.

use super::reader::Reader;
use super::statement::{MARKER, Statement, tabulated};
use crate::class::entry::fingerprint;
use crate::model::{
    Annotation, CommandError, ManualCase, closest, folded, group_and_name, some_of,
};
use crate::report::grades_csv::spreadsheet::{guarded, unguarded};
use crate::sheet::{HeadedSheet, Heading, Sheet, SheetRow};

pub const HEADINGS: [&str; 8] = ["student", "case", "item", "file", "line", "text", MARKER, "work"];
pub const LONGEST_COMMENT: usize = 20_000;

struct CommentColumns {
    case: Option<usize>,
    item: Option<usize>,
    file: Option<usize>,
    line: Option<usize>,
    text: Option<usize>,
    work: Option<usize>,
}

impl CommentColumns {
    fn of(table: &HeadedSheet) -> Result<Self, CommandError> {
        let columns = Self {
            case: table.column(Heading::Case)?,
            item: table.column(Heading::Item)?,
            file: table.column(Heading::File)?,
            line: table.column(Heading::Line)?,
            text: table.column(Heading::Text)?.or(table.column(Heading::Comment)?),
            work: table.column(Heading::Work)?,
        };
        if columns.item.is_none() {
            columns.text.map_or_else(|| table.required(Heading::Text, &HEADINGS.join(",")), Ok)?;
        }
        Ok(columns)
    }

    fn all(&self) -> Vec<usize> {
        let Self { case, item, file, line, text, work } = *self;
        [case, item, file, line, text, work].into_iter().flatten().collect()
    }

    fn annotation(&self, row: &SheetRow) -> Result<Annotation, String> {
        let cell = |column| unguarded(row.cell_in(column)).to_owned();
        let line = match self.line.map_or("", |column| row.label(column)) {
            "" => None,
            written => Some(written.parse().ok().filter(|&line| line > 0).ok_or_else(|| {
                format!("{written:?} is no line; write one number from 1, or leave the cell empty")
            })?),
        };
        let (file, text) = (cell(self.file), cell(self.text).replace("\r\n", "\n"));
        if let Some(line) = line
            && file.is_empty()
        {
            return Err(format!("line {line} needs a `file`; name it as the staff page does"));
        } else if text.len() > LONGEST_COMMENT {
            return Err(format!(
                "the text is longer than {LONGEST_COMMENT} bytes; check its quotes, or shorten it"
            ));
        }
        let (case, item, text) = (cell(self.case), cell(self.item), text.replace('\r', "\n"));
        Ok(Annotation { case, item, file, line, text, ..Annotation::default() })
    }
}

/// Spells the case and the item as the suite does. An item that one case alone has needs no case.
fn identify(annotation: &mut Annotation, cases: &[ManualCase]) -> Result<(), String> {
    let (written, wanted) = (annotation.case.clone(), folded(&annotation.item));
    let is_called = |name: &str| folded(name) == folded(&written);
    let mut fitting = Vec::from_iter(cases.iter().filter(|case| case.id == written));
    if fitting.is_empty() {
        let fits =
            |id: &str| written.is_empty() || is_called(id) || is_called(group_and_name(id).1);
        fitting.extend(cases.iter().filter(|case| fits(&case.id)));
    }
    if written.is_empty() && wanted.is_empty() {
        return Ok(());
    } else if fitting.is_empty() {
        let ids = some_of(cases.iter().map(|case| case.id.clone()), 6);
        return Err(match cases {
            [] => "the suite has no case to mark by hand; empty `case` and `item`".into(),
            _ => format!("no case to mark by hand is called {written:?}; use one of: {ids}"),
        });
    }
    let names = Vec::from_iter(fitting.iter().flat_map(|case| &case.rubric).map(|it| &*it.name));
    let item_in = |case: &ManualCase| {
        case.rubric.iter().map(|it| it.name.clone()).find(|name| folded(name) == wanted)
    };
    fitting.retain(|case| wanted.is_empty() || item_in(case).is_some());
    match fitting[..] {
        [case] => {
            (annotation.case, annotation.item) =
                (case.id.clone(), item_in(case).unwrap_or_default());
            Ok(())
        }
        [] => {
            let help = closest(&annotation.item, names);
            let help =
                help.map_or("add it to the suite".into(), |it| format!("did you mean {it:?}?"));
            Err(format!("the rubric has no item {:?}; {help}", annotation.item))
        }
        _ => {
            let ids = some_of(fitting.iter().map(|case| case.id.clone()), 6);
            Err(format!("this row fits several cases; put one under `case`: {ids}"))
        }
    }
}

fn in_words(annotation: &Annotation) -> String {
    let parts = [&annotation.item, &annotation.place(), &annotation.text];
    Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty()).map(|it| &**it)).join(", ")
}

pub fn read(sheet: &Sheet, reader: &mut Reader) -> Result<Vec<Statement>, CommandError> {
    let table = reader.table(sheet, &HEADINGS.join(","), &[])?;
    let columns = CommentColumns::of(&table)?;
    let (others, mut all) = (reader.others(&table, &columns.all()), Vec::new());
    for &row in &table.rows {
        let complain = |message: String| sheet.complain(Some(row), message);
        if row.is_wider_than(table.width()) {
            let message = "this row has too many cells; put text that holds a comma in quotes";
            return Err(complain(message.into()));
        }
        let (mut annotation, work) =
            (columns.annotation(row).map_err(complain)?, row.cell_in(columns.work));
        if annotation.item.is_empty() && annotation.text.is_empty() {
            if annotation.file.is_empty() && others.iter().all(|&it| row.cell(it).is_empty()) {
                continue;
            }
            let message = "this row has neither an `item` nor a `text`; fill one in, or delete it";
            return Err(complain(message.into()));
        }
        // A row that has been counted was sound then. If its item has gone since, it holds its student.
        if let Err(why) = identify(&mut annotation, reader.cases)
            && work.is_empty()
        {
            return Err(complain(why));
        }
        let Annotation { case, item, file, line, text, .. } = &annotation;
        let about = fingerprint::of((case, item, file, line, text));
        let statement = Statement::new(reader.subject(&table, row)?, &about, in_words(&annotation));
        let (work, annotation) = (Some(work.into()), Some(annotation.into()));
        all.push(Statement { work, annotation, ..statement }.at(&table, row, &others));
    }
    Ok(all)
}

/// By student, and then by place, whoever wrote them and when.
pub fn rows(statements: &[Statement]) -> Vec<Vec<String>> {
    let mut in_turn =
        Vec::from_iter(statements.iter().filter_map(|it| Some((it, it.annotation.as_deref()?))));
    in_turn.sort_by_key(|&(statement, annotation)| (&statement.subject, annotation.order()));
    let row = |(statement, Annotation { case, item, file, line, text, .. }): (&Statement, &_)| {
        let line = line.map(|line| line.to_string()).unwrap_or_default();
        let cells = HEADINGS[1..].iter().zip([case, item, file, &line, text]);
        let cells = cells.map(|(heading, text)| ((*heading).into(), guarded(text)));
        statement.row(cells.chain([("work".into(), statement.work().into())]).collect())
    };
    tabulated(&HEADINGS, in_turn.into_iter().map(row).collect())
}
