//! Finds a program's processes, by their sessions.
//!
//! A session is the program's if its leader's parent is, or if one of its processes has the working
//! folder for its `HOME` or `TMPDIR`. So one is lost only if it leaves both its session and those
//! variables, and loses its parent between two looks.

use std::collections::{HashMap, HashSet};

use nix::unistd::{Pid, getsid};

use super::{Vitals, system};

/// A tree this large is past any limit, and looking at all of it would only delay the kill.
const MOST_SEEN: usize = 5000;

pub struct Kin {
    keeper: i32,
    /// The working folder, which no other program has.
    mark: Option<Vec<u8>>,
    /// Whether each session that was ever seen is the program's.
    sessions: HashMap<i32, bool>,
    /// The other processes of the host at the last look, which need no second question.
    strangers: HashSet<i32>,
    /// The program's, likewise.
    known: Vec<i32>,
}

fn session_of(id: i32) -> Option<i32> {
    // 0 would stand for the caller.
    if id > 0 { getsid(Some(Pid::from_raw(id))).ok().map(Pid::as_raw) } else { None }
}

impl Kin {
    pub fn of(keeper: i32, mark: Option<Vec<u8>>) -> Self {
        Self {
            keeper,
            mark,
            sessions: HashMap::from([(keeper, true)]),
            strangers: HashSet::new(),
            known: Vec::new(),
        }
    }

    /// The keeper's own child first, while that lives.
    pub fn members(&mut self) -> Vec<Vitals> {
        let keeper = self.keeper;
        let earlier = std::mem::take(&mut self.strangers);
        let mut ids = Vec::new();
        for id in system::all_ids() {
            if id != keeper && !earlier.contains(&id) && self.includes(id) {
                ids.push(id);
            } else {
                self.strangers.insert(id);
            }
        }
        // Parents mostly come first so. A child that is reaped between the two looks would
        // otherwise count twice.
        ids.sort_by_key(|&id| (id < keeper, id));
        ids.truncate(MOST_SEEN);
        let mut members: Vec<Vitals> = ids.iter().copied().filter_map(system::vitals).collect();
        self.known = ids;
        members.sort_by_key(|member| member.parent != keeper);
        members
    }

    /// Far cheaper than a look at all, and mostly enough.
    pub fn is_a_known_one_running(&self) -> bool {
        self.known.iter().filter_map(|&id| system::vitals(id)).any(|it| it.relative.is_running)
    }

    fn includes(&mut self, id: i32) -> bool {
        let Some(session) = session_of(id) else { return false };
        let has_mark = |mark: &Vec<u8>| {
            // A referee is told the folder too, under another name.
            let marked = [&b"HOME="[..], b"TMPDIR="].map(|name| [name, mark].concat());
            let variables = system::variables(id);
            variables.split(|&byte| byte == 0).any(|it| marked.iter().any(|own| own == it))
        };
        // Those that are older than the keeper need no such look, and mostly have lower ids.
        let is_ours =
            self.owns(session) || id > self.keeper && self.mark.as_ref().is_some_and(has_mark);
        self.sessions.insert(session, is_ours);
        is_ours
    }

    fn owns(&mut self, session: i32) -> bool {
        if let Some(&known) = self.sessions.get(&session) {
            return known;
        }
        self.sessions.insert(session, false);
        let above = system::parent(session).and_then(session_of);
        let is_ours = above.is_some_and(|above| self.owns(above));
        self.sessions.insert(session, is_ours);
        is_ours
    }
}
