//! A confined copy of a submission, made ready to build one of its projects in.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::WORK;
use super::command::{CommandRun, run_build_command};
use super::mending::{self, Mends};
use super::misnamed::{self, Renaming};
use super::outcome::BuildFailure;
use super::program::program;
use crate::exec::{BuildSite, Flavour, Program, Sandbox};
use crate::files::{
    Copied, Products, copy, file_within, listing, overlay, place_fixtures, would_replace,
};
use crate::model::{Content, End, Fault, Language, Recipe, Suite, some_of};
use crate::sys::{Folder, files};

#[derive(Clone)]
pub struct Workshop<'a> {
    pub sandbox: &'a Sandbox<'a>,
    pub suite: &'a Suite,
    pub site: BuildSite,
    pub copy: Arc<Folder>,
    pub copied: Arc<Copied>,
    pub mends: Mends,
}

impl<'a> Workshop<'a> {
    pub fn set_up(
        sandbox: &'a Sandbox<'a>,
        suite: &'a Suite,
        site: BuildSite,
    ) -> Result<Self, BuildFailure> {
        let folder = sandbox.folder()?;
        let left_out = sandbox.left_out_of([&*site.sources]);
        let mut copied = copy(&site.sources, folder.path(), &left_out, site.products)?;
        let project: PathBuf = folder.path().join(&site.project).components().collect();
        let failing = || Fault::while_trying("get the sources ready");
        let renamed = misnamed::find(suite, &project, site.respells);
        renamed.iter().try_for_each(|one| one.apply(&project)).map_err(failing())?;
        let mends = mending::recode(folder.path(), suite, site.recodes).map_err(failing())?;
        let mut mends = Mends { renamed, ..mends };
        if let Some(build) = &suite.build {
            if let Some(binary) = &suite.binary
                && !build.require.contains(binary)
                && !is_script(suite, folder.path(), &project.join(binary))
                && fs::remove_file(project.join(binary)).is_ok()
            {
                copied.executables.push(binary.clone());
            }
            let work = project.join(WORK);
            if work.is_dir() && !work.is_symlink() {
                files::remove_folder(&work).map_err(failing())?;
            }
            mends.replaced = would_replace(&project, &build.files);
            place_fixtures(&project, &build.files, false)?;
        }
        mends.respelled = mending::link_other_spellings(folder.path(), site.respells);
        Ok(Self { sandbox, suite, site, copy: folder.into(), copied: copied.into(), mends })
    }

    /// Another copy, with all that has been done in this one.
    pub fn duplicate(&self) -> Result<Self, BuildFailure> {
        let folder = self.sandbox.folder()?;
        copy(self.copy.path(), folder.path(), &[], Products::Keep)?;
        Ok(Self { copy: folder.into(), ..self.clone() })
    }

    pub fn project(&self) -> PathBuf {
        self.copy.path().join(&self.site.project).components().collect()
    }

    /// Places the recipe's files and runs its command, however that ends.
    pub fn run(&self, recipe: &Recipe, flavour: Option<Flavour>) -> Result<CommandRun, Fault> {
        let (command, project) = (recipe.label.clone(), self.project());
        place_fixtures(&project, &recipe.files, false)?;
        let (Some(build), false) = (&self.suite.build, recipe.command.is_empty()) else {
            let (log, handed_in) = Default::default();
            return Ok(CommandRun { command, end: End::Exited(0), log, handed_in });
        };
        let folders = [&self.site.sources, self.copy.path(), &project];
        let run = run_build_command(self.sandbox, build, &recipe.command, folders, flavour)?;
        Ok(CommandRun { command, ..run })
    }

    /// Returns the file to run, and the build's log.
    pub fn follow(
        &self,
        recipe: &Recipe,
        flavour: Option<Flavour>,
    ) -> Result<(PathBuf, Vec<u8>), BuildFailure> {
        let (run, project) = (self.run(recipe, flavour)?, self.project());
        self.bring_back_data()?;
        match file_within(self.copy.path(), &project.join(&recipe.product)) {
            None if recipe.product.is_empty() && run.end == End::Exited(0) => {
                Ok((project, run.log))
            }
            Some(file) if run.end == End::Exited(0) => {
                let failing = Fault::while_trying("make the program runnable");
                files::make_runnable(&file).map_err(failing)?;
                Ok((file, run.log))
            }
            _ => Err(BuildFailure::Command(run)),
        }
    }

    fn bring_back_data(&self) -> Result<(), Fault> {
        let (top, failing) = (self.copy.path(), || Fault::while_trying("copy the sources"));
        for name in self.copied.set_aside.iter().filter(|name| !top.join(name).exists()) {
            let bytes = fs::read(self.site.sources.join(name)).map_err(failing())?;
            overlay(top, name, &Content::plain(bytes)).map_err(failing())?;
        }
        Ok(())
    }

    /// `start_in` is the folder of the copy in which a case that starts in the project does.
    pub fn program(
        &self,
        recipe: &Recipe,
        file: PathBuf,
        start_in: PathBuf,
    ) -> Result<Program, BuildFailure> {
        let interpreter = recipe.interpreter.as_ref().unwrap_or(&self.suite.interpreter);
        let copy = (Arc::clone(&self.copy), start_in.components().collect());
        program(self.sandbox, self.suite, interpreter, file, Some(copy))
    }

    /// How the copy differs from what was handed in.
    pub fn notes(&self) -> Vec<String> {
        let objects = match self.site.products {
            Products::Outdate => {
                "The build failed without the committed object files, so it was tried again with them"
            }
            _ => "The build was run without the committed object files",
        };
        // A folder of these can hold hundreds, and none of them is anyone's work.
        let products = self.copied.objects.iter().chain(&self.copied.set_aside).cloned();
        let products = some_of(Vec::from_iter(products).into_iter(), 3);
        let lists = [
            (objects, &if products.is_empty() { Vec::new() } else { vec![products] }),
            ("Committed programs are not graded, and were left out", &self.copied.executables),
            ("Links that lead outside the submission were left out", &self.copied.escaping_links),
            ("These were turned into plain UTF-8 text in the copy", &self.mends.recoded),
            (
                "Staff's own files replaced these, so your changes to them do not count",
                &self.mends.replaced,
            ),
            ("These were also found by another spelling, as on Windows", &self.mends.respelled),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        let lists = lists.map(|(what, names)| format!("{what}: {}.", listing(names)));
        self.mends.renamed.iter().map(Renaming::note).chain(lists).collect()
    }
}

fn is_script(suite: &Suite, top: &Path, file: &Path) -> bool {
    let may_be = !suite.interpreter.is_empty() || Language::of_file(file).is_some();
    may_be
        && file_within(top, file)
            .is_some_and(|file| files::head(&file, 4096).is_ok_and(|head| !head.contains(&0)))
}
