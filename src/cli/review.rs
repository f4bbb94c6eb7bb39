//! `grader review`.

use std::collections::HashSet;

use parking_lot::Mutex;

use super::args::ReviewArgs;
use super::class_reports::movement;
use super::{App, Failure, Outcome};
use crate::class::{ClassDesk, Graded};
use crate::model::Fault;
use crate::model::visible::{escape, shell_word};
use crate::review::Server;
use crate::{runner, sys};

pub fn review(
    app: &App,
    ReviewArgs { graded, port, no_open }: &ReviewArgs,
) -> Result<Outcome, Failure> {
    sys::hold_signals().map_err(Fault::while_trying("start"))?;
    let (console, told) = (app.console.clone(), Mutex::new(HashSet::new()));
    let tell = move |graded: &Graded| {
        for warning in graded.warnings.iter().filter(|it| told.lock().insert((*it).clone())) {
            console.warn(warning);
        }
        graded.moved.iter().for_each(|one| console.remark(&(escape(movement(one)) + "\n")));
    };
    let desk =
        ClassDesk::open(graded, app.built_ins.clone(), runner::pool(app.jobs())?, Box::new(tell))?;
    let server = Server::start(desk, *port)?;
    app.console.print(&format!("{}\n", server.address()))?;
    app.console.remark(
        "Whoever has this address can read and change the marks. Ctrl-C stops the server.\n",
    );
    if !no_open {
        server.open_browser().map_err(Fault::while_trying("open a browser"))?;
    }
    sys::wait_for_signal().map_err(Fault::while_trying("wait"))?;
    if let Err(why) = server.close() {
        app.console.warn(&format!(
            "all that was saved is in the staff folder, but the pages and sheets may lack some of it \
             until `grader batch --out {}` has run: {why}",
            shell_word(&graded.to_string_lossy())
        ));
    }
    Ok(Outcome::Success)
}
