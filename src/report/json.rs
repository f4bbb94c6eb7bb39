//! The report as JSON.

use serde::Serialize;

pub fn render(value: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("reports have only string keys");
    // The same JSON, without the mark that a CI runner obeys anywhere in a line.
    text.replace("##[", "##\\u005b") + "\n"
}
