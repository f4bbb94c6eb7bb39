//! Builds a submission again in its own way, with compilers that add debugging information.

use super::outcome::BuildFailure;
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
    let workshop = workshop_of(sandbox, suite, program)?;
    build_in(&workshop, program, Some(flavour)).ok()
}

/// A fresh copy of the program's sources, as its own build found them.
pub fn workshop_of<'a>(
    sandbox: &'a Sandbox,
    suite: &'a Suite,
    program: &Program,
) -> Option<Workshop<'a>> {
    Workshop::set_up(sandbox, suite, program.provenance.as_ref()?.site.clone()).ok()
}

/// Builds what the workshop holds as `program` was built.
pub fn build_in(
    workshop: &Workshop,
    program: &Program,
    flavour: Option<Flavour>,
) -> Result<Rebuilt, BuildFailure> {
    let (Some(origin), Some((built_in, started_in))) = (&program.provenance, program.sources())
    else {
        return Err(BuildFailure::Untried);
    };
    let (file, log) = workshop.follow(&origin.recipe, flavour)?;
    let start_in =
        workshop.copy.path().join(started_in.strip_prefix(built_in).unwrap_or(started_in));
    let mut program = workshop.program(&origin.recipe, file, start_in)?;
    program.flavour = flavour;
    Ok(Rebuilt { program, log: String::from_utf8_lossy(&log).into() })
}
