//! The staff's page for a class. The grid is drawn by a script, a screenful at a time.

use serde_json::json;

use super::{anchor, failure, page, text};
use crate::judge::visible::{counted, escape};
use crate::model::{Class, Excerpt, Mistake, Row, Status, Verdict};
use crate::report::class_table::summary;
use crate::report::phrases::is_about_the_case;

const SCRIPT: &str = include_str!("grid.js");
/// A case that fewer than this percentage pass, in a class of at least this size, is flagged.
const SUSPECT_PASS_RATE: usize = 20;
const SMALLEST_TELLING_CLASS: usize = 3;
const EXCERPT_LINES: usize = 12;

pub fn render(class: &Class) -> String {
    let mut body = format!(
        "<main>\n<header><h1>{}</h1><p class=\"faint\">{}</p>\n<nav><a \
         href=\"#students\">Students</a> <a href=\"#mistakes\">Common mistakes</a> <a \
         href=\"#cases\">Cases</a></nav></header>\n",
        text(&class.suite),
        summary(class),
    );
    body += &held(class);
    let needs_attention = |row: &&Row| {
        matches!(row.status, Status::GraderError | Status::NotGraded | Status::Outdated)
    };
    let unsettled = class.rows.iter().filter(needs_attention).count();
    if unsettled > 0 {
        body += &format!(
            "<p class=\"hint\">⚠ No final score for {}. See the status column.</p>\n",
            counted(unsettled, "student")
        );
    }
    body += &histogram(class);
    body += "<h2 id=\"students\">Students</h2>\n<p><input id=\"search\" type=\"search\" \
             placeholder=\"Search names, statuses, verdicts\" aria-label=\"Search students\"> \
             <span id=\"count\" class=\"faint\" aria-live=\"polite\"></span> <span class=\"faint \
             legend\">· passed &nbsp; ✗ failed &nbsp; ! crash or limit &nbsp; ? grader error \
             &nbsp; – skipped</span></p>\n<noscript><p class=\"hint\">The grid needs JavaScript. \
             grades.csv has the scores.</p></noscript>\n<div id=\"grid\" class=\"card\" \
             tabindex=\"0\"><table><thead></thead><tbody></tbody></table></div>\n";
    body += "<h2 id=\"mistakes\">Common mistakes</h2>\n";
    if class.mistakes.is_empty() {
        body += "<p class=\"faint\">Nobody failed a case.</p>\n";
    }
    body += "<div class=\"mistakes\">\n";
    body.extend(class.mistakes.iter().map(|one| mistake(class, one)));
    body += "</div>\n<h2 id=\"cases\">Cases, hardest first</h2>\n";
    body += &pass_rates(class);
    if !class.ignored.is_empty() {
        let items: String =
            class.ignored.iter().map(|line| format!("<li>{}</li>", text(line))).collect();
        body += &format!("<h2>Not taken as submissions</h2>\n<ul>{items}</ul>\n");
    }
    body += &format!("<footer class=\"faint\">{}</footer>\n</main>\n", text(&class.confinement));
    body += &format!("<script id=\"data\" type=\"application/json\">{}</script>\n", data(class));
    page(&format!("{}: class overview", class.suite), &body, Some(SCRIPT))
}

fn held(class: &Class) -> String {
    let item = |row: &Row| {
        let name = text(&row.student.name);
        let name = if row.verdicts.is_empty() {
            name
        } else {
            format!("<a href=\"{}\">{name}</a>", text(&link(class, row)))
        };
        format!(
            "<li><b>{name}</b> <span class=\"faint\">{}</span><br>{}</li>\n",
            text(if row.student.id == row.student.name { "" } else { &row.student.id }),
            text(&row.remark)
        )
    };
    let items: String =
        class.rows.iter().filter(|row| row.status == Status::NeedsReview).map(item).collect();
    if items.is_empty() {
        return items;
    }
    format!("<h2 id=\"review\">Needs review</h2>\n<ul class=\"card review\">\n{items}</ul>\n")
}

fn histogram(class: &Class) -> String {
    let mut bins = [0_usize; 10];
    for percent in class.rows.iter().filter_map(Row::percent) {
        bins[((percent.value() / 10.0) as usize).min(9)] += 1;
    }
    let tallest = bins.into_iter().max().unwrap_or(0).max(1);
    let bar = |(bin, count): (usize, usize)| {
        let range =
            if bin == 9 { "90–100".into() } else { format!("{}–{}", bin * 10, bin * 10 + 9) };
        format!(
            "<div><b>{count}</b><i style=\"height:{}px\"></i><span>{range}</span></div>",
            count * 90 / tallest
        )
    };
    let bars: String = bins.into_iter().enumerate().map(bar).collect();
    format!(
        "<figure class=\"card\"><figcaption>Students by score, in percent</figcaption><div \
         class=\"histogram\">{bars}</div></figure>\n"
    )
}

fn link(class: &Class, row: &Row) -> String {
    format!("students/{}/{}", row.student.id, class.staff_page)
}

fn mistake(class: &Class, Mistake { example, made_by }: &Mistake) -> String {
    let name = |&(row, case): &(usize, usize)| {
        let row = &class.rows[row];
        format!(
            "<a href=\"{}#{}\">{}</a>",
            text(&link(class, row)),
            anchor(&class.case_ids[case]),
            text(&row.student.name)
        )
    };
    let mut brief = example.clone();
    brief.evidence.excerpts.truncate(usize::from(brief.evidence.diff.is_empty()));
    // A log starts with its error, and a transcript ends with its fault.
    for Excerpt { lines, .. } in &mut brief.evidence.excerpts {
        let is_transcript = lines.iter().flatten().any(|span| span.marked);
        lines.drain(..if is_transcript { lines.len().saturating_sub(EXCERPT_LINES) } else { 0 });
        lines.truncate(EXCERPT_LINES);
    }
    (brief.hint, brief.evidence.notes, brief.evidence.replay) = Default::default();
    format!(
        "<section class=\"card\"><h3>{} <span class=\"tag\">{}</span> <span \
         class=\"cost\">{}</span></h3>\n{}<p class=\"names\">{}</p></section>\n",
        if is_about_the_case(example) { text(&example.id) } else { "The build".into() },
        example.verdict,
        counted(made_by.len(), "student"),
        failure::render(&brief, ""),
        made_by.iter().map(name).collect::<Vec<_>>().join(", "),
    )
}

/// Of the students whose program ran the case: a failed build says nothing about it.
fn pass_rates(class: &Class) -> String {
    let rate = |(index, id): (usize, &String)| {
        let verdicts = class.rows.iter().filter_map(|row| *row.verdicts.get(index)?);
        let ran = verdicts.filter(|verdict| {
            !matches!(verdict, Verdict::Skipped | Verdict::BuildFailed | Verdict::GraderError)
        });
        let (passed, total) = ran.fold((0, 0), |(passed, total), verdict| {
            (passed + usize::from(verdict == Verdict::Pass), total + 1)
        });
        Some(((passed * 100).checked_div(total)?, passed, total, text(id)))
    };
    let mut rates: Vec<_> = class.case_ids.iter().enumerate().filter_map(rate).collect();
    rates.sort_by_key(|&(percent, ..)| percent);
    let line = |(percent, passed, total, id): &(usize, usize, usize, String)| {
        let is_suspect = *percent < SUSPECT_PASS_RATE && *total >= SMALLEST_TELLING_CLASS;
        let flag = if is_suspect { "<b class=\"flag\">⚠ Nearly everyone fails</b>" } else { "" };
        format!(
            "<li><span>{id} {flag}</span><meter max=\"100\" \
             value=\"{percent}\"></meter><span>{passed}/{total}</span></li>\n"
        )
    };
    format!("<ul class=\"card rates\">\n{}</ul>\n", rates.iter().map(line).collect::<String>())
}

/// A letter a verdict keeps a class of a thousand small.
fn data(class: &Class) -> String {
    let letter =
        |verdict: &Option<Verdict>| verdict.map_or(' ', |verdict| char::from(b'a' + verdict as u8));
    let student = |row: &Row| {
        json!({
            "name": escape(&row.student.name),
            "page": (!row.verdicts.is_empty()).then(|| link(class, row)),
            "score": row.score,
            "percent": row.percent(),
            "status": row.status,
            "verdicts": row.verdicts.iter().map(letter).collect::<String>(),
        })
    };
    let data = json!({
        "verdicts": Verdict::NAMES.map(|(name, _)| name),
        "cases": class.case_ids.iter().map(|id| json!({"id": escape(id), "anchor": anchor(id)})).collect::<Vec<_>>(),
        "students": class.rows.iter().map(student).collect::<Vec<_>>(),
    });
    // No `<` may stand inside a script element.
    data.to_string().replace('<', "\\u003c")
}
