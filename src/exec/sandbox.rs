//! The engine, with the suite's say in what programs may reach.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Fault;
use crate::model::{Access, Breach, End, Limits};
use crate::sys::{Ceilings, Engine, Excess, Folder, Policy, State, files, host};

pub struct Sandbox<'a> {
    pub(super) engine: &'a Engine,
    pub(super) access: &'a Access,
    /// Canonical paths that no program may read, even below a folder that it may.
    pub(super) hidden: Vec<PathBuf>,
}

impl<'a> Sandbox<'a> {
    pub fn new(
        engine: &'a Engine,
        access: &'a Access,
        secrets: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        let own = [host::own_executable().ok(), Some(engine.scratch_root().into())];
        let hidden = secrets
            .into_iter()
            .chain(own.into_iter().flatten())
            .map(|path| files::resolve(&path))
            .collect();
        Self { engine, access, hidden }
    }

    /// Each guard's name, and whether it is in force.
    pub fn guards(engine: &Engine) -> [(&'static str, bool); 5] {
        let guards = engine.guards();
        [
            ("files", guards.files),
            ("truncation", guards.truncation),
            ("signals", guards.signals),
            ("network", guards.system_calls),
            ("system calls", guards.system_calls),
        ]
    }

    pub fn engine(&self) -> &'a Engine {
        self.engine
    }

    pub fn hidden(&self) -> &[PathBuf] {
        &self.hidden
    }

    pub fn folder(&self) -> Result<Folder, Fault> {
        self.engine.folder().map_err(Fault::while_trying("make a scratch folder"))
    }

    /// Whether every submission can read this canonical path.
    pub fn exposes(&self, path: &Path) -> bool {
        self.policy(Vec::new()).can_read(path)
    }

    pub(super) fn policy(&self, mut read: Vec<PathBuf>) -> Policy {
        read.extend_from_slice(&self.access.read);
        Policy::new(&read, &self.access.write, &self.hidden)
    }

    /// The same on every machine, apart from the paths. `tools` are put on the `PATH`.
    pub(super) fn environment(
        &self,
        home: &Path,
        tools: &[PathBuf],
        own: &BTreeMap<String, String>,
    ) -> Vec<(OsString, OsString)> {
        let mut path: Vec<&Path> = Vec::new();
        let system = host::SYSTEM_PATH.map(Path::new);
        for folder in tools
            .iter()
            .filter_map(|tool| tool.parent())
            .filter(|folder| !system.contains(folder))
            .chain(system)
        {
            if !path.contains(&folder) {
                path.push(folder);
            }
        }
        let mut env = BTreeMap::from([
            ("PATH", std::env::join_paths(path).unwrap_or_default()),
            ("HOME", home.into()),
            ("TMPDIR", home.into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "dumb".into()),
            ("TZ", "UTC".into()),
            ("USER", "student".into()),
        ]);
        env.extend(
            self.access
                .pass_env
                .iter()
                .filter_map(|name| Some((name.as_str(), std::env::var_os(name)?))),
        );
        env.extend(own.iter().map(|(name, value)| (name.as_str(), value.into())));
        env.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    /// Call before blaming a program, while its files are still there.
    pub(super) fn check_disk(&self) -> Result<(), Fault> {
        if !host::is_disk_full(self.engine.scratch_root()) {
            return Ok(());
        }
        Err(Fault(
            "The disk that holds the scratch folders is full. Free some room, or set TMPDIR."
                .into(),
        ))
    }
}

pub(super) fn ceilings(limits: &Limits) -> Ceilings {
    let Limits { time, wall, memory, output, disk, processes } = *limits;
    Ceilings { cpu: time, wall, memory, output, disk, processes }
}

pub(super) fn end_of(state: State, limits: &Limits) -> End {
    match state {
        State::Waiting => End::Waiting,
        State::Exited(code) => End::Exited(code),
        State::Signalled(signal) => End::Crashed(host::describe_signal(signal)),
        State::Exceeded(excess) => End::Exceeded(match excess {
            Excess::Output(used) => Breach::Output { used, limit: limits.output },
            Excess::Memory(used) => Breach::Memory { used, limit: limits.memory },
            Excess::Processes(used) => Breach::Processes { used, limit: limits.processes },
            Excess::Disk(used) => Breach::Disk { used, limit: limits.disk },
            Excess::Cpu(used) => Breach::Time { used, limit: limits.time },
            Excess::Wall(used) => Breach::Wall { used, limit: limits.wall },
        }),
    }
}
