//! What the portable engine can do, and the folders that it runs programs in.

use std::ffi::OsString;
use std::io;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use super::system;
use crate::sys::scratch::Scratch;
use crate::sys::{
    Abilities, Audience, Confinement, Folder, Guards, Policy, Rerun, Role, host, interrupt,
};

const NO_DEBUGGER: &str = "this system has no gdb that the grader can use";

pub struct Engine {
    support: Folder,
    scratch: Scratch,
}

impl Engine {
    /// Call before starting any thread: it decides which thread hears Ctrl-C.
    pub fn start(_: Confinement) -> io::Result<Self> {
        host::raise_limits();
        let scratch = interrupt::guarded_scratch()?;
        Ok(Self { support: scratch.folder()?, scratch })
    }

    pub fn abilities(&self) -> Abilities {
        Abilities {
            // A terminal of macOS holds 1,024 bytes.
            longest_typed_line: 1000,
            enforces_modes: !host::is_root(),
            has_loopbacks: false,
            checks_memory: system::HAS_GLIBC_TOOLS,
            tells_case_apart: self.scratch.tells_case_apart,
            reads_calls: system::HAS_GLIBC_TOOLS,
        }
    }

    pub fn guards(&self) -> Guards {
        Guards::default()
    }

    /// No setting of the host's would give one.
    pub fn why_no_private_machine(&self) -> Option<&str> {
        None
    }

    pub fn scratch_root(&self) -> &Path {
        self.scratch.path()
    }

    pub fn support_folder(&self) -> &Path {
        self.support.path()
    }

    pub fn trace_library(&self) -> Option<PathBuf> {
        None
    }

    pub fn why_no_debugger(&self) -> Option<&'static str> {
        Some(NO_DEBUGGER)
    }

    pub fn rerun_starter(&self, _: Rerun, _: &Path) -> io::Result<Vec<OsString>> {
        Err(io::Error::other(NO_DEBUGGER))
    }

    pub fn lets_read(&self, _: &Policy, _: &Path) -> bool {
        true
    }

    pub fn check_can_hide(&self, _: &Policy) -> io::Result<()> {
        Err(io::Error::other("this system has no guards"))
    }

    pub fn folder(&self) -> io::Result<Folder> {
        self.scratch.folder()
    }

    pub fn folder_around<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.scratch.folder_around(path)
    }

    pub fn seen_as(&self, path: &Path) -> PathBuf {
        path.into()
    }

    pub fn lease(&self, _: Role, _: Audience) -> io::Result<Lease<'_>> {
        Ok(Lease { folder: self.scratch.folder()?, _engine: PhantomData })
    }
}

/// The use of a working folder, which starts empty.
pub struct Lease<'a> {
    folder: Folder,
    _engine: PhantomData<&'a Engine>,
}

impl Lease<'_> {
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn folder_inside(&self) -> &Path {
        self.folder.path()
    }

    /// Programs take no turns here.
    pub fn end_turn(&mut self) {}
}
