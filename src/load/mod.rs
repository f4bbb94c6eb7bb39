//! Finds, parses and validates suites. Every error is collected, with its place in the source.

mod build;
mod case_file;
mod clock;
mod content;
mod context;
mod each;
mod fixture;
mod helper;
pub mod key;
mod limits;
mod matcher;
mod needs;
mod node;
mod problem;
mod session;
mod source;
mod suite_file;
mod table;
mod trial;

pub use problem::{SuiteError, closest};
pub use source::{SUITE_FILE, Source, decode, is_case_file, resolve};

use crate::model::{BuiltIn, Suite};
use context::Context;

/// Far above real use; a suite past these is a mistake, and is refused before it is read.
const MOST_CASES: usize = 100_000;
const LARGEST_TOML_FILE: u64 = 16 << 20;
const LARGEST_INPUT: u64 = 256 << 20;
const LARGEST_SUITE: u64 = 2 << 30;
const DEEPEST_NESTING: usize = 16;

/// Whether a case may still lack its expectations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    Refuse,
    Allow,
}

pub fn load(source: &Source, gaps: Gaps, built_ins: &[BuiltIn]) -> Result<Suite, SuiteError> {
    let context = Context::new(source, gaps, built_ins);
    let suite = suite_file::read(&context);
    let problems = context.into_problems();
    match suite {
        Some(suite) if problems.is_empty() => Ok(suite),
        _ => Err(SuiteError { problems }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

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
