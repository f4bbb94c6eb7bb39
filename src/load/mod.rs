//! Finds, parses and validates suites. Every error is collected, with its place in the source.

mod build;
mod call;
mod case_file;
mod choice;
mod clock;
mod content;
mod context;
mod dialect;
mod each;
mod fixture;
mod helper;
pub mod key;
mod limits;
mod matcher;
mod needs;
mod node;
mod origins;
mod problem;
mod project_check;
mod recorded;
mod results;
mod rubric;
mod selection;
mod session;
mod shape;
mod shapes;
mod source;
mod suite_file;
mod table;
mod trial;
mod turns;

pub use choice::{ChoiceError, Chosen, SuiteOptions};
pub use dialect::{Dialect, PatternError, translate};
pub use problem::SuiteError;
pub use recorded::{Ingredients, Origins};
pub use selection::{named_cases, select};
pub use source::{SUITE_FILE, Source, decode, is_case_file, resolve};

use crate::model::{BuiltIn, Suite};
use context::Context;

/// Far above real use; a suite past these is a mistake, and is refused before it is read.
const MOST_CASES: usize = 100_000;
const LARGEST_TOML_FILE: u64 = 16 << 20;
pub const LARGEST_INPUT: u64 = 256 << 20;
const LARGEST_SUITE: u64 = 2 << 30;
const DEEPEST_NESTING: usize = 16;

/// Whether a case may still lack its expectations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    Refuse,
    Allow,
}

/// Which files a schema is for.
#[derive(Clone, Copy)]
pub enum SchemaOf {
    Suite,
    Cases,
    Either,
}

/// A JSON Schema, for editors.
pub fn schema(files: SchemaOf) -> String {
    let sets: &[_] = match files {
        SchemaOf::Suite => &[&shapes::SUITE],
        SchemaOf::Cases => &[&shapes::CASE_FILE],
        SchemaOf::Either => &[&shapes::SUITE, &shapes::CASE_FILE],
    };
    format!("{:#}\n", shape::schema(sets))
}

pub fn load(source: &Source, gaps: Gaps, built_ins: &[BuiltIn]) -> Result<Suite, SuiteError> {
    let context = Context::new(source, gaps, built_ins);
    conclude(suite_file::read(&context), context)
}

/// The same, with where each value came from.
pub fn load_with_origins(
    source: &Source,
    built_ins: &[BuiltIn],
) -> Result<(Suite, Origins), SuiteError> {
    let mut context = Context::new(source, Gaps::Refuse, built_ins);
    let has_windows_line_ends = context.has_windows_line_ends;
    context.origins = Some(Origins { has_windows_line_ends, ..Origins::default() }.into());
    let suite = suite_file::read(&context);
    let origins = context.origins.take().unwrap_or_default().into_inner();
    Ok((conclude(suite, context)?, origins))
}

fn conclude(suite: Option<Suite>, context: Context) -> Result<Suite, SuiteError> {
    let problems = context.into_problems();
    match suite {
        Some(suite) if problems.is_empty() => Ok(suite),
        _ => Err(SuiteError { problems }),
    }
}

/// For tests of decisions. `settings` go in `suite.toml`; each case file is a group and its text.
#[cfg(test)]
pub fn suite_of(settings: &str, case_files: &[(&str, &str)]) -> Suite {
    let folder = tempfile::tempdir().unwrap();
    let header = format!("format = 1\nname = \"test\"\nbinary = \"program\"\n{settings}");
    std::fs::write(folder.path().join(SUITE_FILE), header).unwrap();
    for (group, text) in case_files {
        std::fs::write(folder.path().join(format!("{group}.toml")), text).unwrap();
    }
    load(&Source::Folder(folder.path().into()), Gaps::Allow, &[])
        .unwrap_or_else(|error| panic!("{error}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn a_limit_is_read_however_its_number_and_unit_are_written() {
        for (time, milliseconds) in [
            ("2s", 2000),
            (" .5 S ", 500),
            ("+3.ms", 3),
            ("1.5min", 90_000),
            ("2m", 120_000),
            ("1H", 3_600_000),
        ] {
            let suite = suite_of(&format!("limits.time = {time:?}"), &[]);
            assert_eq!(suite.limits.time.as_millis(), milliseconds, "{time}");
        }
        for (size, bytes) in [("64MiB", 64 << 20), (".5 gib", 1 << 29), ("3kb", 3000), ("7B", 7)] {
            assert_eq!(
                suite_of(&format!("limits.disk = {size:?}"), &[]).limits.disk,
                bytes,
                "{size}"
            );
        }
    }

    #[test]
    fn an_encoding_is_read_only_where_the_file_shows_it() {
        let utf16: Vec<u8> = "\u{feff}é\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&utf16).unwrap(), "é\n");
        assert_eq!(decode("\u{feff}é\r\n".as_bytes()).unwrap(), "é\n");
        assert_eq!(
            decode(b"a\ncaf\xe9\n").unwrap_err(),
            "line 2 has the byte 0xE9, which is not UTF-8"
        );
        assert_eq!(decode(&utf16[..3]).unwrap_err(), "the file is damaged UTF-16LE");
    }

    #[test]
    fn damaged_suites_load_or_fail_with_a_reason_but_never_panic() {
        const SUITE: &str = "format = 1\nname = \"é\"\nbinary = \"a\"\n[limits]\ntime = \
                             \"1s\"\n[build]\ncommand = \"make\"\n";
        const CASES: &str = "[defaults]\nenv.A = \"é\"\n[[case]]\nname = \"a\"\npoints = \
                             1.5\nexit = [0, 1]\nstdin.parts = [{ from = 1, to = 9 \
                             }]\nstdout.one_of = [{ regex = 'a+' }, \"b\"]\n[[case]]\nname = \
                             \"b\"\nsession = [{ expect = \"x\", send = \"1\" }, { expect.any = \
                             true }]\n";
        let folder = tempfile::tempdir().unwrap();
        let mut random = Random::new(3);
        let mut refused = 0;
        for round in 0..600 {
            let mut files = [SUITE, CASES].map(|text| text.as_bytes().to_vec());
            let damaged = &mut files[round % 2];
            for _ in 0..round.min(1) * (1 + random.below(3)) {
                let at = random.below(damaged.len());
                damaged[at] = *random.pick(b"\"'[]{}=.,\n\r -9a\xff").unwrap();
            }
            std::fs::write(folder.path().join(SUITE_FILE), &files[0]).unwrap();
            std::fs::write(folder.path().join("cases.toml"), &files[1]).unwrap();
            if let Err(error) = load(&Source::Folder(folder.path().into()), Gaps::Refuse, &[]) {
                assert!(round > 0 && error.to_string().contains(".toml"), "{error}");
                refused += 1;
            }
        }
        assert!(refused > 400, "{refused}");
    }
}
