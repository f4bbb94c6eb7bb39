//! A class in the terminal.

use std::collections::HashMap;

use unicode_width::UnicodeWidthStr;

use super::{Appearance, Tone, phrases};
use crate::model::visible::{clipped, counted};
use crate::model::{Class, Points, Row, Status};

pub fn render(class: &Class, look: Appearance) -> String {
    let mut bearers: HashMap<&String, usize> = HashMap::new();
    for row in &class.rows {
        *bearers.entry(&row.student.name).or_default() += 1;
    }
    let name = |row: &Row| {
        let shown =
            if bearers[&row.student.name] > 1 { &row.student.id } else { &row.student.name };
        clipped(shown.as_bytes(), 36)
    };
    let names: Vec<String> = class.by_urgency().map(name).collect();
    let width = names.iter().map(|name| name.width()).max().unwrap_or(0).max("student".len());
    let mut text = look.paint(
        Tone::Faint,
        &format!("  {:width$}  {:>13}  {:>7}  status", "student", "score", "percent"),
    ) + "\n";
    for (row, name) in class.by_urgency().zip(&names) {
        let score =
            row.score.map(|score| phrases::fraction(score, row.max_score)).unwrap_or_default();
        let percent =
            row.percent().map(|percent| format!("{:.2}%", percent.value())).unwrap_or_default();
        let tone = match row.status {
            Status::Graded => Tone::Good,
            Status::GraderError | Status::NeedsReview => Tone::Bad,
            _ => Tone::Warning,
        };
        let adjusted = if row.adjustment == Points::ZERO {
            String::new()
        } else {
            format!(" {:+}", row.adjustment.value())
        };
        let late = if row.student.late { " late" } else { "" };
        let (padding, status) =
            (" ".repeat(width - name.width()), look.paint(tone, &row.status.to_string()));
        text +=
            &format!("  {name}{padding}  {score:>13}  {percent:>7}  {status}{adjusted}{late}\n");
        text += &look.paragraph(Tone::Faint, 4, &row.remark);
    }
    if !class.ignored.is_empty() {
        text += "\nNot taken as submissions:\n";
        text.extend(class.ignored.iter().map(|line| look.paragraph(Tone::Warning, 2, line)));
    }
    text + "\n"
        + &look.paragraph(Tone::Strong, 0, &summary(class))
        + &look.paragraph(Tone::Faint, 0, &class.confinement)
}

/// "24 students, 22 with a score: mean 71.2%, median 80%."
pub fn summary(class: &Class) -> String {
    let mut percents: Vec<f64> =
        class.rows.iter().filter_map(|row| Some(row.percent()?.value())).collect();
    percents.sort_by(f64::total_cmp);
    let (students, count) = (counted(class.rows.len(), "student"), percents.len());
    let held = match class.rows.iter().filter(|row| row.status == Status::NeedsReview).count() {
        0 => String::new(),
        1 => " 1 needs review.".into(),
        several => format!(" {several} need review."),
    };
    if count == 0 {
        return format!("{students}, none with a score.{held}");
    }
    let mean = percents.iter().sum::<f64>() / count as f64;
    let median = f64::midpoint(percents[(count - 1) / 2], percents[count / 2]);
    format!("{students}, {count} with a score: mean {mean:.1}%, median {median:.1}%.{held}")
}
