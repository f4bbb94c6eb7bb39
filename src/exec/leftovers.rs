//! What each case of a shared folder left there, and in its home, for the next one to start from.
//!
//! It is kept for every case, so that any of them can be run again without those before it. Only
//! what a case changed is copied.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::snapshot::FolderImage;
use super::workspace::Workspace;
use crate::model::{Fault, FolderTurn, Invocation};
use crate::sys::Engine;

/// Of one program.
#[derive(Debug, Default)]
pub struct Leftovers {
    /// By the case's place in the suite.
    kept: Mutex<HashMap<usize, Arc<Leftover>>>,
    catching_up: Mutex<()>,
}

#[derive(Debug)]
pub struct Leftover {
    pub project: FolderImage,
    pub home: FolderImage,
}

impl Leftovers {
    pub fn has(&self, place: usize) -> bool {
        self.kept.lock().contains_key(&place)
    }

    /// Held while cases are run only for what they leave, so that no two threads run the same.
    pub fn catching_up(&self) -> MutexGuard<'_, ()> {
        self.catching_up.lock()
    }

    /// `None` for a case that starts afresh.
    pub(super) fn before(&self, given: &Invocation) -> Result<Option<Arc<Leftover>>, Fault> {
        let Some(previous) = given.turn.as_ref().and_then(|turn| turn.previous) else {
            return Ok(None);
        };
        match self.kept.lock().get(&previous) {
            Some(left) => Ok(Some(Arc::clone(left))),
            None => Err(Fault("The case before this one in its folder has not been run.".into())),
        }
    }

    /// `room` is how much more than it was given the case may have left.
    pub(super) fn keep(
        &self,
        engine: &Engine,
        turn: &FolderTurn,
        (workspace, home): (&mut Workspace, &Path),
        room: u64,
    ) -> Result<(), Fault> {
        let failing = || Fault::while_trying("keep the case's files for the next case");
        let given = turn.previous.and_then(|previous| self.kept.lock().get(&previous).cloned());
        let home_room = room + given.map_or(0, |left| left.home.size());
        let left = Leftover {
            project: workspace.save(engine, room).map_err(failing())?,
            home: FolderImage::save(engine, home, home_room, |_, _| None).map_err(failing())?,
        };
        self.kept.lock().insert(turn.place, Arc::new(left));
        Ok(())
    }
}
