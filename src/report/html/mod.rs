//! Self-contained pages: a student's feedback, and the overview of a class.

mod failure;
pub mod feedback;
pub mod overview;

const STYLE: &str = include_str!("page.css");

/// Safe between tags and inside a quoted attribute, in HTML and XML alike.
pub fn escape_markup(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => safe += "&amp;",
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '"' => safe += "&quot;",
            '\'' => safe += "&#39;",
            _ => safe.push(letter),
        }
    }
    safe
}

/// Any text, with its control characters shown.
fn text(raw: &str) -> String {
    escape_markup(&crate::judge::visible::escape_lines(raw))
}

/// The fragment that leads to a case on a feedback page. It needs no escaping in a link.
fn anchor(case_id: &str) -> String {
    let letter = |byte: u8| match byte {
        b'/' | b'-' | b'_' | b'.' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("~{byte:02x}"),
    };
    case_id.bytes().map(letter).collect()
}

/// The policy forbids every request, so a page works offline and leaks nothing.
fn page(title: &str, body: &str, script: Option<&str>) -> String {
    let scripts = if script.is_some() { "; script-src 'unsafe-inline'" } else { "" };
    let script = script
        .map(|code| format!("<script type=\"module\">\n{code}</script>\n"))
        .unwrap_or_default();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'{scripts}\">\n\
         <title>{}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n{body}{script}</body>\n</html>\n",
        text(title)
    )
}
