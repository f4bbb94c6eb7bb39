//! Builds a program again with other text in one of its sources.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::outcome::BuildFailure;
use super::prepare::prepare;
use super::rebuild::{build_in, workshop_of};
use crate::exec::{Flavour, Program, Sandbox, Target};
use crate::files::{Products, compiled, copy, name_of, overlay, own_files};
use crate::model::{Content, Fault, Suite};
use crate::sys::{Folder, executable, files};

pub struct Alterable<'a> {
    sandbox: &'a Sandbox<'a>,
    suite: &'a Suite,
    program: &'a Program,
    /// Its sources, before any build.
    unbuilt: Arc<Folder>,
}

pub struct Altered {
    pub program: Program,
    pub folder: Arc<Folder>,
}

impl<'a> Alterable<'a> {
    /// `None` for a program that came without its sources.
    pub fn of(
        sandbox: &'a Sandbox,
        suite: &'a Suite,
        program: &'a Program,
    ) -> Result<Option<Self>, BuildFailure> {
        let unbuilt = match (workshop_of(sandbox, suite, program), &program.home) {
            (Some(workshop), _) => workshop.copy,
            (None, Some(home)) => copy_script(sandbox, suite, program, &home.neighbours)?.into(),
            (None, None) => return Ok(None),
        };
        Ok(Some(Self { sandbox, suite, program, unbuilt }))
    }

    /// The name and the place of each of its files, but for those that staff put there.
    pub fn files(&self) -> Vec<(String, PathBuf)> {
        let top = self.unbuilt.path();
        let project = self.program.provenance.as_ref().map(|origin| top.join(&origin.site.project));
        let supplied = self.suite.build.iter().flat_map(|build| build.files.keys());
        let supplied: Vec<PathBuf> =
            supplied.filter_map(|it| Some(project.as_ref()?.join(it))).collect();
        let paths = own_files(top).map(|entry| entry.into_path());
        let named = |path: PathBuf| Some((path.strip_prefix(top).ok()?.to_str()?.into(), path));
        paths
            .filter(|path| !path.is_symlink() && !supplied.contains(path))
            .filter_map(named)
            .collect()
    }

    /// `change` is a file's name, and its new text.
    pub fn build(
        &self,
        change: Option<(&str, &[u8])>,
        flavour: Option<Flavour>,
    ) -> Result<Altered, BuildFailure> {
        let alter = |top: &Path| {
            let Some((name, text)) = change else { return Ok(()) };
            let runnable = files::is_runnable(&top.join(name));
            overlay(top, name, &Content::Bytes { bytes: text.into(), runnable })
                .map_err(Fault::while_trying("change a source"))
        };
        if let Some(workshop) = workshop_of(self.sandbox, self.suite, self.program) {
            alter(workshop.copy.path())?;
            let program = build_in(&workshop, self.program, flavour)?.program;
            return Ok(Altered { program, folder: workshop.copy });
        }
        let folder = self.sandbox.folder()?;
        copy(self.unbuilt.path(), folder.path(), &[], Products::Keep)?;
        alter(folder.path())?;
        let script = Target::Path(folder.path().join(name_of(&self.program.file)));
        let program = prepare(self.sandbox, self.suite, &script).remove(0).program?;
        Ok(Altered { program, folder: folder.into() })
    }
}

/// With what lies beside it, less the suite's own files and the other solutions.
fn copy_script(
    sandbox: &Sandbox,
    suite: &Suite,
    program: &Program,
    neighbours: &[PathBuf],
) -> Result<Folder, BuildFailure> {
    let (folder, home) = (sandbox.folder()?, program.file.with_file_name(""));
    let named = suite.secret_files.iter().chain(&suite.fixture_folders);
    let mut left_out: Vec<PathBuf> =
        named.filter_map(|name| Some(suite.folder.as_ref()?.join(name))).collect();
    left_out.extend(suite.known_solutions());
    let beside = fs::read_dir(&home).into_iter().flatten().flatten().map(|entry| entry.path());
    left_out.extend(beside.filter(|path| !neighbours.contains(path)));
    left_out.retain(|path| *path != program.file);
    copy(&home, folder.path(), &left_out, Products::Keep)?;
    Ok(folder)
}

impl Altered {
    /// Of all that the compilers made. Objects and archives count only `with_parts`, since a
    /// program takes from them just what it needs.
    pub fn code_digest(&self, with_parts: bool) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for entry in WalkDir::new(self.folder.path()).sort_by_file_name().into_iter().flatten() {
            let path = entry.path();
            let is_a_part = path.extension().is_some_and(|ending| ending == "o" || ending == "a");
            if (with_parts || !is_a_part) && compiled(path).is_some() {
                let of_bytes = || blake3::hash(&fs::read(path).unwrap_or_default());
                hasher.update(executable::code_digest(path).unwrap_or_else(of_bytes).as_bytes());
            }
        }
        hasher.finalize()
    }
}
