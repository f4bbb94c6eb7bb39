//! When to take it that a program needs input, where that cannot be seen for sure.

use std::time::Duration;

use crate::sys::Activity;

/// How long a program that is not asking for input is given to show the expected text, once it has
/// begun to, and to get going where nothing is expected. In its own time, so a busy host changes nothing.
const LULL_AFTER_TEXT: Duration = Duration::from_millis(100);
const LULL_WITHOUT_TEXT: Duration = Duration::from_millis(300);

/// What the output so far says about whether more is to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStatus {
    /// The expected text is there.
    Complete,
    /// The expected text may yet come.
    Incomplete,
    /// Other text has come, and no more can mend that.
    Wrong,
    /// There is no text to wait for.
    Nothing,
    /// The program should exit now.
    ExitDue,
}

impl OutputStatus {
    /// Whether the program can still do what it should, without any input.
    pub fn is_due(self) -> bool {
        matches!(self, Self::Incomplete | Self::ExitDue)
    }

    pub fn lacks_the_text(self) -> bool {
        matches!(self, Self::Incomplete | Self::Wrong)
    }
}

/// How long a timer beside a program that waits for input is given to print, where no text is due.
pub const SPELL_FOR_A_TIMER: Duration = Duration::from_secs(1);

/// How long it must have been silent. `None` if no silence is enough.
pub fn quiet_spell(activity: Activity, status: OutputStatus, stdout: &[u8]) -> Option<Duration> {
    let looks_like_a_prompt = stdout.last().is_some_and(|&last| last != b'\n');
    let milliseconds = match status {
        OutputStatus::Complete => 10,
        OutputStatus::Nothing if looks_like_a_prompt => 25,
        OutputStatus::Nothing if activity == Activity::WaitingOnTimerToo => 1000,
        OutputStatus::Nothing => 300,
        OutputStatus::Incomplete | OutputStatus::Wrong | OutputStatus::ExitDue => return None,
    };
    Some(Duration::from_millis(milliseconds))
}

/// Whether a wait that such a silence ended must be reported as a guess.
pub fn is_a_guess(activity: Activity, status: OutputStatus) -> bool {
    activity == Activity::Hidden || status == OutputStatus::Nothing
}

/// How long a program that may never ask for input is left to run. `None` while text is due.
pub fn lull(status: OutputStatus) -> Option<Duration> {
    match status {
        OutputStatus::Complete => Some(LULL_AFTER_TEXT),
        OutputStatus::Nothing => Some(LULL_WITHOUT_TEXT),
        OutputStatus::Incomplete | OutputStatus::Wrong | OutputStatus::ExitDue => None,
    }
}

/// When its time has run out. That the expected text never came says more than "timeout" would.
pub fn may_want_input(activity: Activity, status: OutputStatus) -> bool {
    match activity {
        Activity::WaitingOnTimerToo | Activity::WaitingBesideATimer => true,
        Activity::Hidden => status != OutputStatus::ExitDue,
        Activity::Busy | Activity::Waiting => false,
    }
}

#[cfg(test)]
mod tests {
    use Activity::{Busy, Hidden, WaitingOnTimerToo};
    use OutputStatus::{Complete, ExitDue, Incomplete, Nothing};

    use super::*;

    #[test]
    fn silence_counts_only_when_no_text_is_due_and_is_owned_up_to() {
        for (activity, status, stdout, milliseconds, guess) in [
            (WaitingOnTimerToo, Complete, "Line: ", Some(10), false),
            (Hidden, Complete, "Line: ", Some(10), true),
            (WaitingOnTimerToo, Nothing, "Line: ", Some(25), true),
            (WaitingOnTimerToo, Nothing, "Thinking\n", Some(1000), true),
            (Hidden, Nothing, "Thinking\n", Some(300), true),
            (Hidden, Nothing, "", Some(300), true),
            (WaitingOnTimerToo, Incomplete, "Li", None, false),
            (WaitingOnTimerToo, ExitDue, "Bye", None, false),
        ] {
            let spell = quiet_spell(activity, status, stdout.as_bytes());
            assert_eq!(spell, milliseconds.map(Duration::from_millis), "{activity:?} {status:?}");
            assert_eq!(is_a_guess(activity, status), guess, "{activity:?} {status:?}");
        }
    }

    #[test]
    fn a_busy_program_is_not_interrupted_before_its_text() {
        assert_eq!([Incomplete, ExitDue].map(lull), [None, None]);
        assert!(lull(Complete).is_some() && lull(Complete) < lull(Nothing));
    }

    #[test]
    fn running_out_of_time_is_a_timeout_unless_input_may_be_wanted() {
        for (activity, status, wants_input) in [
            (Busy, Incomplete, false),
            (WaitingOnTimerToo, Incomplete, true),
            (WaitingOnTimerToo, ExitDue, true),
            (Hidden, Incomplete, true),
            (Hidden, ExitDue, false),
        ] {
            assert_eq!(may_want_input(activity, status), wants_input, "{activity:?} {status:?}");
        }
    }
}
