//! What a case asks and this host cannot do. Each reason is a whole sentence.

use std::collections::HashSet;

use super::program::Program;
use crate::model::{Clock, Fixture, Invocation, Reply, Shortfall, Slot, Trial};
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
    } else if !can.tells_case_apart && has_names_alike(trial) {
        "The case has files whose names differ only in case, and this file system takes them for one."
    } else if given.terminal && lines.any(|reply| is_too_long(&can, reply)) {
        TOO_LONG
    } else {
        return None;
    };
    Some(reason.into())
}

fn has_names_alike(trial: &Trial) -> bool {
    let checked = trial
        .texts()
        .filter_map(|(slot, _)| if let Slot::File(name) = slot { Some(name) } else { None });
    let names: HashSet<&String> = trial.invocation.files.keys().chain(checked).collect();
    HashSet::<String>::from_iter(names.iter().map(|name| name.to_lowercase())).len() < names.len()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Check, Content, Limits, Matcher, Rule};

    #[test]
    fn names_are_alike_if_only_their_case_differs_whether_given_or_checked() {
        for (given, checked, are_alike) in [
            (["a.txt", "A.txt"], "b", true),
            (["a.txt", "b.txt"], "B.txt", true),
            (["a.txt", "b.txt"], "b.txt", false),
        ] {
            let mut trial = Trial::new(Limits::CASE, Clock::Real, Default::default());
            let empty = || Fixture::file(Content::plain(Vec::new()));
            trial.invocation.files = given.map(|name| (name.into(), empty())).into();
            trial.set(Check::Text(Slot::File(checked.into()), Matcher::new(Rule::Any)));
            assert_eq!(has_names_alike(&trial), are_alike, "{given:?} {checked}");
        }
    }
}
