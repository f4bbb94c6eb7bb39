//! An empty repository of the grader's own, in which `git` can read a student's objects.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::GitError;
use super::layout::{Branches, GitFolder};
use crate::model::Fault;
use crate::model::visible::clipped;
use crate::sys::{Engine, Folder, files, host};

const LONGEST_ANSWER: u64 = 32 << 20;
const SHA256_SETTINGS: &str =
    "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";

pub struct Repository {
    git: PathBuf,
    folder: Folder,
    pub(super) branches: Branches,
    pub(super) is_shallow: bool,
}

impl Repository {
    pub fn open(engine: &Engine, path: &Path) -> Result<Self, GitError> {
        let Some(git) = host::find_tool("git") else {
            let message = "The grader needs git to read the students' commits, and found none on \
                           the PATH. Install it, and grade again.";
            return Err(GitError::Fault(Fault(message.into())));
        };
        let (layout, folder) = (GitFolder::of(path)?, engine.folder()?);
        let (own, objects) = (folder.path(), folder.path().join("objects"));
        fs::create_dir(own.join("refs"))?;
        fs::create_dir(&objects)?;
        fs::write(own.join("HEAD"), "ref: refs/heads/none\n")?;
        for (file, inner) in layout.object_files()? {
            let link = objects.join(inner);
            fs::create_dir_all(link.parent().unwrap_or(&objects))?;
            files::symlink(file, link)?;
        }
        let (branches, shallow_ends) = (layout.branches(), layout.shallow_ends());
        if !shallow_ends.is_empty() {
            fs::write(own.join("shallow"), shallow_ends.join("\n") + "\n")?;
        }
        if branches.head.iter().chain(branches.by_name.values()).any(|id| id.len() == 64) {
            fs::write(own.join("config"), SHA256_SETTINGS)?;
        }
        Ok(Self { git, folder, branches, is_shallow: !shallow_ends.is_empty() })
    }

    /// With none of the user's or the system's settings either.
    pub(super) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.git);
        command.args(args).current_dir(self.folder.path()).env_clear();
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("GIT_DIR", self.folder.path()).envs([
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            // An object that unpacks to more than any submission may hold is not read into memory.
            ("GIT_ALLOC_LIMIT", "600m"),
        ]);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    /// What the command prints, given `input`.
    pub(super) fn ask(&self, args: &[&str], input: &str) -> Result<Vec<u8>, GitError> {
        // Files, so that neither side ever waits on a full pipe.
        let [question, errors] = ["question", "errors"].map(|name| self.folder.path().join(name));
        fs::write(&question, input)?;
        let mut git = self
            .command(args)
            .stdin(File::open(question)?)
            .stderr(File::create(&errors)?)
            .spawn()?;
        let read = git
            .stdout
            .take()
            .map_or(Ok(Vec::new()), |out| files::read_at_most(out, LONGEST_ANSWER));
        let is_cut = read.as_ref().is_ok_and(|answer| answer.len() as u64 == LONGEST_ANSWER);
        if is_cut {
            git.kill()?;
        }
        let status = git.wait()?;
        let answer = read?;
        crate::sys::halt_if_interrupted();
        if is_cut {
            return Err(GitError::unreadable("has too many commits or files to list"));
        } else if !status.success() {
            let said = fs::read(errors)?;
            let first_line = said.split(|&byte| byte == b'\n').next().unwrap_or_default();
            let shown = String::from_utf8_lossy(first_line)
                .replace(&*self.folder.path().to_string_lossy(), ".git");
            let shown = clipped(shown.as_bytes(), 200);
            return Err(GitError::unreadable(format!("is damaged or incomplete ({shown})")));
        }
        Ok(answer)
    }
}
