//! What case files and messages call the texts that a case expects.

use crate::load::key;
use crate::model::Slot;

/// The case's key that the slot is, or lies under.
pub fn key_of(slot: &Slot) -> &'static str {
    match slot {
        Slot::Stdout => key::STDOUT,
        Slot::Stderr => key::STDERR,
        Slot::Output => key::OUTPUT,
        Slot::File(_) => key::OUTPUT_FILES,
        Slot::Step(_) | Slot::Screen(_) => key::SESSION,
    }
}

pub fn label(slot: &Slot) -> String {
    match slot {
        Slot::File(name) => name.clone(),
        Slot::Step(index) => format!("step {}", index + 1),
        Slot::Screen(index) => format!("screen {}", index + 1),
        _ => key_of(slot).into(),
    }
}

/// The ending of a side file that holds the slot's text.
pub fn side_ending(slot: &Slot) -> String {
    if let Slot::File(name) = slot { format!("{name}-out") } else { label(slot) }
}
