//! What a case asks and this host cannot do. Each reason is a whole sentence.

use super::program::Program;
use crate::model::{Clock, Fixture, Invocation, Reply, Shortfall, Trial};
use crate::sys::{Abilities, Amenity, Engine};

/// What is known before the case runs.
pub fn beyond_the_host(engine: &Engine, has_loopback: bool, trial: &Trial) -> Option<String> {
    let (can, given) = (engine.abilities(), &trial.invocation);
    let mut lines = given.steps.iter().flatten();
    let reason = if has_loopback && !can.has_loopbacks {
        "The case needs a network of its own, which only Linux can give."
    } else if given.memory_check && !can.checks_memory {
        "The memory check needs Linux."
    } else if !can.enforces_modes && locks_files(given) {
        "The case needs a file that the program may not use, and here nothing stops root."
    } else if given.terminal && lines.any(|reply| is_too_long(&can, reply)) {
        TOO_LONG
    } else {
        return None;
    };
    Some(reason.into())
}

pub const TOO_LONG: &str = "The case types a line that is too long for this system's terminals.";

pub fn is_too_long(can: &Abilities, reply: &Reply) -> bool {
    matches!(reply, Reply::Line(line) if line.len() > can.longest_typed_line)
}

pub fn locks_files(given: &Invocation) -> bool {
    given.files.values().any(Fixture::is_locked)
        || given.setup.as_ref().is_some_and(|setup| setup.text().contains("chmod"))
}

/// For a run that went without the library of chance. No other case can depend on that, since
/// `bless` refuses a reference whose output follows the seed.
pub fn without_chance(program: &Program, trial: &Trial) -> Option<Shortfall> {
    let may_ask = program.habits.symbols.may_use_chance || trial.invocation.run.is_some();
    if !may_ask || !matches!(trial.invocation.clock, Clock::StartingAt(_)) {
        return None;
    }
    let reason = "The case sets the clock, and here that cannot be done for this program.";
    Some(Shortfall::BeyondTheHost(reason.into()))
}

pub fn misjudged_input() -> Shortfall {
    let reason = "This system does not show when the program waits for input, and the grader took \
                  a pause for that.";
    Shortfall::BeyondTheHost(reason.into())
}

/// `who` starts the sentence.
pub fn denial(who: &str, need: Amenity) -> String {
    let what = match need {
        Amenity::TemporaryFolder => "/tmp",
        Amenity::SharedMemory => "shared memory or a message queue",
    };
    format!(
        "{who} asked for {what}, which confinement can give only on a private machine, and that may \
         be why it failed. Allow user namespaces, as the manual's page on confinement shows, or for \
         your own work use --isolation off."
    )
}
