//! Builds a submission again in its own way, with compilers that add debugging information.

use super::from_sources::build_again;
use crate::exec::{Flavour, Program, Sandbox};
use crate::model::Suite;

/// What the compilers' stand-in prints when it meets `-O2` or its like.
const OPTIMISES: &str = "grader: the build optimises";

pub struct Rebuilt {
    pub program: Program,
    /// With the compiler's warnings.
    pub log: String,
}

impl Rebuilt {
    /// Whether the student's own flags ask for it.
    pub fn optimises(&self) -> bool {
        self.log.contains(OPTIMISES)
    }
}

/// `None` if the program did not come from sources, or they do not build this way.
pub fn rebuild(
    sandbox: &Sandbox,
    suite: &Suite,
    program: &Program,
    flavour: Flavour,
) -> Option<Rebuilt> {
    let (mut program, log) = build_again(sandbox, suite, program.provenance.as_ref()?, flavour)?;
    program.flavour = Some(flavour);
    Some(Rebuilt { program, log: String::from_utf8_lossy(&log).into() })
}
