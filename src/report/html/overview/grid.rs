//! The table of students by cases. Its script draws the cases' cells only where the reader is.

use unicode_width::UnicodeWidthStr;

use crate::model::{Class, Points, Row, Verdict, group_and_name};
use crate::report::html::names::{Name, search_words};
use crate::report::html::text::{Prose, anchor, quoting_prose};

pub struct Grid<'a> {
    pub groups: Vec<GroupColumn<'a>>,
    pub columns: Vec<Column<'a>>,
    pub lines: Vec<GridRow<'a>>,
    pub has_adjustments: bool,
}

pub struct GroupColumn<'a> {
    pub name: &'a str,
    pub size: usize,
}

pub struct Column<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub anchor: String,
}

pub struct GridRow<'a> {
    pub row: &'a Row,
    pub name: Name<'a>,
    pub search_words: String,
    /// A letter a case keeps a class of a thousand small: `a` is the first of `Verdict::VARIANTS`.
    pub verdicts: String,
    pub percent: String,
    pub adjustment: String,
    pub remark: Option<Prose>,
}

impl<'a> Grid<'a> {
    pub fn new(class: &'a Class, names: &[Name<'a>]) -> Self {
        let group_of = |id: &'a String| group_and_name(id).0;
        let groups =
            class.case_ids.chunk_by(|one, next| group_and_name(one).0 == group_and_name(next).0);
        let column = |id: &'a String| Column { id, name: group_and_name(id).1, anchor: anchor(id) };
        Self {
            groups: groups
                .map(|ids| GroupColumn { name: group_of(&ids[0]), size: ids.len() })
                .collect(),
            columns: class.case_ids.iter().map(column).collect(),
            lines: class
                .rows
                .iter()
                .zip(names)
                .map(|(row, &name)| GridRow::new(row, name))
                .collect(),
            has_adjustments: class.rows.iter().any(|row| row.adjustment != Points::ZERO),
        }
    }

    /// In letters. Each row is laid out by itself, so the page must say how wide its columns are.
    pub fn name_width(&self) -> usize {
        let width = |GridRow { name, .. }: &GridRow| {
            name.name.width() + if name.has_namesake { name.id.width() + 3 } else { 0 }
        };
        self.lines.iter().map(width).max().unwrap_or(0)
    }
}

impl<'a> GridRow<'a> {
    fn new(row: &'a Row, name: Name<'a>) -> Self {
        let letter = |verdict: &Option<Verdict>| {
            verdict.map_or(' ', |verdict| char::from(b'a' + verdict as u8))
        };
        let mut remark = row.remark.clone();
        if !row.adjusted_for.is_empty() {
            remark += &format!(" Adjusted: {}", row.adjusted_for.join("; "));
        }
        let adjustment = match row.adjustment {
            Points::ZERO => String::new(),
            points => format!("{:+}", points.value()),
        };
        Self {
            row,
            name,
            search_words: search_words(&row.student),
            verdicts: row.verdicts.iter().map(letter).collect(),
            percent: row.percent().map_or(String::new(), |one| format!("{:.2}", one.value())),
            adjustment,
            remark: if remark.is_empty() { None } else { Some(quoting_prose(remark.trim_start())) },
        }
    }
}
