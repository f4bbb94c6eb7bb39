//! One failure as HTML.

use super::text;
use crate::model::{CaseResult, DiffLine, Excerpt, LineKind, Span};
use crate::report::phrases::{advice, is_about_the_case, message, rerun};

/// `command` grades the target again, or is empty.
pub fn render(case: &CaseResult, command: &str) -> String {
    let evidence = &case.evidence;
    let paragraph = |class: &str, label: &str, words: &str| {
        if words.is_empty() {
            String::new()
        } else {
            format!("<p class=\"{class}\">{label}{}</p>\n", text(words))
        }
    };
    let own = |words| if is_about_the_case(case) { words } else { "" };
    let mut html =
        paragraph("faint", "", own(&case.description)) + &paragraph("message", "", message(case));
    html += &diff("- expected &nbsp; + actual", &evidence.diff);
    html.extend(evidence.excerpts.iter().map(excerpt));
    html.extend(advice(case).iter().map(|note| paragraph("faint", "", note)));
    html += &paragraph("hint", "<b>Hint:</b> ", own(&case.hint));
    let again = rerun(command, case).filter(|_| is_about_the_case(case)).unwrap_or_default();
    for (label, line) in [("By hand", &evidence.replay), ("Repeat", &again)]
        .into_iter()
        .filter(|(_, line)| !line.is_empty())
    {
        html += &format!(
            "<p class=\"command\"><span class=\"faint\">{label}</span> <code>{}</code></p>\n",
            text(line)
        );
    }
    html
}

fn spans(spans: &[Span], tag: &str) -> String {
    let one = |span: &Span| {
        if span.marked { format!("<{tag}>{}</{tag}>", text(&span.text)) } else { text(&span.text) }
    };
    spans.iter().map(one).collect()
}

/// `caption` is markup.
pub fn diff(caption: &str, lines: &[DiffLine]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let line = |line: &DiffLine| {
        let (class, sign) = match line.kind {
            LineKind::Same => ("same", ' '),
            LineKind::Expected => ("expected", '-'),
            LineKind::Actual => ("actual", '+'),
            LineKind::Gap => ("faint", '…'),
        };
        format!("<span class=\"line {class}\">{sign} {}\n</span>", spans(&line.spans, "mark"))
    };
    figure(caption, &lines.iter().map(line).collect::<String>())
}

fn excerpt(Excerpt { title, lines }: &Excerpt) -> String {
    figure(
        &text(title),
        &lines
            .iter()
            .map(|line| format!("<span class=\"line\">{}\n</span>", spans(line, "kbd")))
            .collect::<String>(),
    )
}

fn figure(caption: &str, lines: &str) -> String {
    format!("<figure><figcaption>{caption}</figcaption><pre>{lines}</pre></figure>\n")
}
