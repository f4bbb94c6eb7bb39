//! A `main` that is declared so that the exit code is left to chance. The compiler says so.

use std::sync::LazyLock;

use regex::Regex;

use super::sources::Call;
use super::wording::explanation;
use super::workbench::Workbench;
use crate::exec::Flavour;
use crate::model::{Explanation, Place, fixed_pattern};

pub const CARELESS_MAIN: &str = "a `main` that returns no exit code";

/// As gcc and clang say it. Before C99, an `int main` needs its `return` too.
static WARNING: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?m)^(?:.*: In function .main.:\n(?:(?:.*: (?:warning|note): | ).*\n)*?)?(?<path>.+?):(?<line>\d+):\d+: warning: (?:(?<void>return type of .main. is not .int.)|control reaches end of non-void function)",
    )
});

pub fn explain(bench: &Workbench, code: i32) -> Option<Explanation> {
    // Any build has the warning, and the first is needed next if there is none.
    bench.build(Flavour::Sanitized).or_else(|| bench.build(Flavour::Faithful))?;
    let is_about_main =
        |it: &regex::Captures| it.name("void").is_some() || it[0].contains(": In function ");
    let found =
        bench.build_logs().find_map(|log| WARNING.captures_iter(log).find(is_about_main))?;
    let sources = &bench.sources;
    let place = Place {
        file: sources.find(found["path"].trim_start_matches("../"))?,
        line: found["line"].parse().ok()?,
    };
    // The code may have been meant.
    let mut texts = sources.files().filter_map(|file| sources.text(file));
    if texts.any(|text| text.replace(' ', "").contains(&format!("exit({code})"))) {
        return None;
    }
    let sentence = if found.name("void").is_some() {
        format!(
            "{place} does not declare `main` as `int`, so the exit code is whatever number was left \
             over. Write `int main`, and end it with `return 0;`."
        )
    } else {
        format!(
            "{place} ends `main` with no `return`, so in this version of C the exit code is whatever \
             number was left over. Add `return 0;`."
        )
    };
    let call = Call { place: Some(place), function: "main".into() };
    Some(explanation(sources, CARELESS_MAIN, &sentence, &[call]))
}
