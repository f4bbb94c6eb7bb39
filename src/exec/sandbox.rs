//! The engine, with the suite's say in what programs may reach.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use regex::bytes::Regex;

use super::secrets::SuitePlaces;
use crate::files::name_of;
use crate::model::{Access, Fault, Suite};
use crate::sys::{Engine, Folder, Policy, SUBMISSION, WORK_FOLDER, files, host, own};

pub struct Sandbox<'a> {
    engine: &'a Engine,
    pub(super) access: &'a Access,
    /// Canonical paths that no program may read, even below a folder that it may.
    hidden: Vec<PathBuf>,
    suite: SuitePlaces,
    own_folders: OnceLock<Regex>,
}

impl<'a> Sandbox<'a> {
    /// Programs may read none of the `secrets`, nor the suite or its reference.
    pub fn new(
        engine: &'a Engine,
        suite: &'a Suite,
        secrets: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        let graders = [own::executable().ok(), Some(engine.scratch_root().into())];
        let others = secrets.into_iter().chain(graders.into_iter().flatten());
        let places = SuitePlaces::of(suite);
        let mut hidden = places.always_hidden();
        hidden.extend(others.map(|path| files::resolve(&path)));
        hidden.sort();
        hidden.dedup();
        // Whoever allows a folder of the suite's may mean its data, but never its cases or solutions.
        for folder in &suite.access.read {
            let files = places.files_in(&files::resolve(folder)).iter();
            hidden.extend(
                files
                    .filter(|it| name_of(it).contains(".toml") || places.is_a_solution(it))
                    .cloned(),
            );
        }
        Self { engine, access: &suite.access, hidden, suite: places, own_folders: OnceLock::new() }
    }

    pub fn engine(&self) -> &'a Engine {
        self.engine
    }

    /// What is no part of a submission, although it may lie in its folder. Staff may take a student's
    /// own work for the reference, so that is left out only of a folder that holds the suite too.
    pub fn left_out_of<'p>(&self, submission: impl IntoIterator<Item = &'p Path>) -> Vec<PathBuf> {
        let places: Vec<PathBuf> = submission.into_iter().map(files::resolve).collect();
        let mut left_out = self.hidden.clone();
        let holds_the_suite =
            |place| self.suite.folder.as_ref().is_some_and(|it| it.starts_with(place));
        if !places.iter().any(holds_the_suite) {
            left_out.retain(|path| Some(path) != self.suite.reference.as_ref());
        }
        for place in places.iter().filter(|place| !self.is_a_solution(place)) {
            left_out.extend(self.suite_files_in(place));
        }
        left_out
    }

    /// The suite's secret files in a canonical folder that is the suite's own, or lies in that.
    pub fn suite_files_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.suite.files_in(folder).into()
    }

    pub fn is_a_solution(&self, path: &Path) -> bool {
        self.suite.is_a_solution(path)
    }

    /// Whether the path is staff's or a classmate's, and so nothing to suggest allowing.
    pub fn is_secret(&self, path: &Path) -> bool {
        self.hidden.iter().any(|secret| path.starts_with(secret))
    }

    pub fn folder(&self) -> Result<Folder, Fault> {
        self.engine.folder().map_err(Fault::while_trying("make a scratch folder"))
    }

    /// What the suite allows every program, and `read`. Links on the way to `tools` keep working.
    pub fn policy(&self, read: Vec<PathBuf>, tools: &[PathBuf]) -> Policy {
        Policy {
            read: [&*read, &self.access.read].concat(),
            write: self.access.write.clone(),
            hidden: self.hidden.clone(),
            listed: Vec::new(),
            followed: tools.into(),
        }
    }

    /// The same on every machine, apart from the paths. `tools` are put on the `PATH`.
    pub fn environment(
        &self,
        [home, start]: [&Path; 2],
        tools: &[PathBuf],
        own: &BTreeMap<String, String>,
    ) -> Vec<(OsString, OsString)> {
        let mut path: Vec<&Path> = Vec::new();
        let system = host::SYSTEM_PATH.map(Path::new);
        let own_folders = tools.iter().filter_map(|tool| tool.parent());
        for folder in own_folders.filter(|folder| !system.contains(folder)).chain(system) {
            if !path.contains(&folder) {
                path.push(folder);
            }
        }
        // In the caller's order, so that a name means the program that it means to them.
        if path.len() > system.len() {
            let callers = host::search_path();
            let place = |folder: &Path| callers.iter().position(|known| known == folder);
            path.sort_by_key(|folder| {
                place(folder).unwrap_or(if system.contains(folder) { usize::MAX } else { 0 })
            });
        }
        let mut env = BTreeMap::from([
            ("PATH", std::env::join_paths(path).unwrap_or_default()),
            ("HOME", home.into()),
            ("TMPDIR", home.into()),
            ("PWD", start.into()),
            ("TERM", "dumb".into()),
            ("TZ", "UTC".into()),
            ("USER", "student".into()),
        ]);
        env.extend(host::VARIABLES.map(|(name, value)| (name, value.into())));
        env.extend(
            tools
                .iter()
                .find_map(|tool| super::toolchain::rustup_home(tool))
                .map(|home| ("RUSTUP_HOME", home.into())),
        );
        env.extend(
            self.access
                .pass_env
                .iter()
                .filter_map(|name| Some((name.as_str(), std::env::var_os(name)?))),
        );
        env.extend(own.iter().map(|(name, value)| (name.as_str(), value.into())));
        env.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    /// Writes `.` for the grader's own folders, which mean nothing to a student and differ between machines.
    pub fn shorten_paths<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        self.own_folders().replace_all(text, &b"$1."[..])
    }

    pub fn shorten_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.shorten_paths(text.as_bytes())).into()
    }

    pub fn names_own_folders(&self, text: &[u8]) -> bool {
        self.own_folders().is_match(text)
    }

    fn own_folders(&self) -> &Regex {
        self.own_folders.get_or_init(|| {
            let scratch = regex::escape(&self.engine.scratch_root().to_string_lossy());
            Regex::new(&format!(
                r"(?-u)(^|[^\w./]|-[IL])(?u:{scratch}/[0-9]+(?:/work)?|{SUBMISSION}|{WORK_FOLDER})\b"
            ))
            .expect("its parts are escaped")
        })
    }

    /// Call before blaming a program, while its files are still there.
    pub fn check_disk(&self) -> Result<(), Fault> {
        if !host::is_disk_full(self.engine.scratch_root()) {
            return Ok(());
        }
        Err(Fault(
            "The disk that holds the scratch folders is full. Free some room, or set TMPDIR."
                .into(),
        ))
    }
}
