//! Builds a submission again in its own way, with compilers that add debugging information.

use super::workshop::Workshop;
use crate::exec::{Flavour, Program, Sandbox};
use crate::model::Suite;
use crate::sys::executable;

/// What the compilers' stand-in prints when it meets `-O2` or its like.
const OPTIMISES: &str = "grader: the build optimises";

pub struct Rebuilt {
    pub program: Program,
    /// With the compiler's warnings.
    pub log: String,
}

impl Rebuilt {
    /// False if the build went round the compilers' stand-ins, as by naming one with its path.
    pub fn is_literal(&self) -> bool {
        executable::was_compiled_with(&self.program.file, "-fno-builtin")
    }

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
    let origin = program.provenance.as_ref()?;
    let (built_in, started_in) = program.sources()?;
    let workshop = Workshop::set_up(sandbox, suite, origin.site.clone()).ok()?;
    let (file, log) = workshop.follow(&origin.recipe, Some(flavour)).ok()?;
    let start_in = workshop.copy.path().join(started_in.strip_prefix(built_in).ok()?);
    let mut program = workshop.program(&origin.recipe, file, start_in).ok()?;
    program.flavour = Some(flavour);
    Some(Rebuilt { program, log: String::from_utf8_lossy(&log).into() })
}
