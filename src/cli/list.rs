//! `grader list`.

use super::{App, Failure, Outcome};
use crate::load::{Chosen, Gaps};
use crate::model::Suite;
use crate::report::{Tone, listing};

pub fn list(app: &App) -> Result<Outcome, Failure> {
    let look = app.console.look;
    if let Some(Chosen { suite, .. }) = app.suites().stated(Gaps::Refuse, None)? {
        app.console.print(&listing::render(&suite, &app.select(&suite)?, true, look))?;
        return Ok(Outcome::Success);
    }
    let suites = app.suites().built_in_suites()?;
    let listed = |suite: &Suite| {
        Some(
            listing::render(suite, &app.select(suite).ok()?, !app.common.cases.is_empty(), look)
                + "\n",
        )
    };
    match suites.iter().filter_map(listed).collect::<String>() {
        nothing if nothing.is_empty() => {
            return Err(Failure::Usage("--case matches no case of any built-in suite".into()));
        }
        text => app.console.print(&text)?,
    }
    app.console.say(Tone::Faint, "`grader list --suite NAME` shows a suite's cases.")?;
    Ok(Outcome::Success)
}
