//! Finds a program's processes, by their sessions.
//!
//! One that begins a session and loses its parent between two looks is lost.

use std::collections::HashMap;

use nix::unistd::{Pid, getsid};

use super::{Vitals, system};

/// A tree this large is past any limit, and looking at all of it would only delay the kill.
const MOST_SEEN: usize = 5000;

pub struct Kin {
    keeper: i32,
    /// Whether each session that was ever seen is the program's.
    sessions: HashMap<i32, bool>,
}

fn session_of(id: i32) -> Option<i32> {
    // 0 would stand for the caller.
    if id > 0 { getsid(Some(Pid::from_raw(id))).ok().map(Pid::as_raw) } else { None }
}

impl Kin {
    pub fn of(keeper: i32) -> Self {
        Self { keeper, sessions: HashMap::from([(keeper, true)]) }
    }

    /// The keeper's own child first, while that lives.
    pub fn members(&mut self) -> Vec<Vitals> {
        let keeper = self.keeper;
        let is_ours = |&id: &i32| id != keeper && session_of(id).is_some_and(|it| self.owns(it));
        let ids = system::all_ids().into_iter().filter(is_ours).take(MOST_SEEN);
        let mut ids: Vec<i32> = ids.collect();
        // Parents mostly come first so. A child that is reaped between the two looks would
        // otherwise count twice.
        ids.sort_by_key(|&id| (id < keeper, id));
        let mut members: Vec<Vitals> = ids.into_iter().filter_map(system::vitals).collect();
        members.sort_by_key(|member| member.parent != keeper);
        members
    }

    fn owns(&mut self, session: i32) -> bool {
        if let Some(&known) = self.sessions.get(&session) {
            return known;
        }
        self.sessions.insert(session, false);
        let above = system::vitals(session).and_then(|leader| session_of(leader.parent));
        let is_ours = above.is_some_and(|above| self.owns(above));
        self.sessions.insert(session, is_ours);
        is_ours
    }
}
