//! Makes a program of a target: finds its interpreter, and what it may read.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::outcome::{BuildFailure, BuildNotes};
use crate::exec::{
    Habits, Program, REFERENCE_ARGUMENT, SHELL, Sandbox, Target, Workspaces, toolchain,
};
use crate::model::{Fault, Suite};
use crate::sys::executable::Format;
use crate::sys::{Folder, Policy, files, host};

impl Sandbox<'_> {
    /// Builds the target if it needs that. `notes` gains what the student should know of it, and
    /// `keep` a copy of the sources as the build left them.
    pub fn prepare(
        &self,
        suite: &Suite,
        target: &Target,
        notes: &mut BuildNotes,
        keep: Option<&Path>,
    ) -> Result<Program, BuildFailure> {
        match target {
            Target::Path(path) if path.is_dir() => self.prepare_sources(suite, path, notes, keep),
            Target::Path(path) => {
                let file = path
                    .canonicalize()
                    .map_err(Fault::while_trying(format!("open {}", path.display())))?;
                let mut program = self.program(suite, &suite.interpreter, file, None)?;
                // One executable may serve under several names, and tell them apart by its own.
                program
                    .names
                    .insert(0, path.file_name().unwrap_or_default().to_string_lossy().into());
                if let ([only], Some(policy), Ok(as_named)) = (
                    &mut program.argv[..],
                    Arc::get_mut(&mut program.policy),
                    std::path::absolute(path),
                ) && self.engine.folder_around(&program.file).is_none()
                {
                    policy.follow(&as_named);
                    *only = as_named.into();
                }
                Ok(program)
            }
            Target::BuiltInReference(name) => {
                let found = host::own_argv().and_then(|argv| Ok((argv, host::own_executable()?)));
                let (mut argv, file) =
                    found.map_err(Fault::while_trying("find its own executable"))?;
                argv.extend([REFERENCE_ARGUMENT, name].map(OsString::from));
                let readable =
                    [vec![file.clone(), argv[0].clone().into()], host::own_libraries()].concat();
                let policy = self.policy(readable.clone());
                Ok(Program {
                    argv,
                    policy: policy.into(),
                    tools: Vec::new(),
                    names: vec![name.clone()],
                    readable,
                    wider_policies: Mutex::default(),
                    name_in_project: suite.binary.clone().unwrap_or(name.clone()),
                    is_built_in: true,
                    workspaces: Workspaces::default(),
                    habits: Habits::default(),
                    file,
                    copy: None,
                    origin: None,
                    flavour: None,
                    shared_places: OnceLock::new(),
                })
            }
        }
    }

    /// The program's policy, with the tools that a case's commands name.
    pub fn policy_with(&self, program: &Program, tools: Vec<PathBuf>) -> Arc<Policy> {
        if tools.is_empty() {
            return Arc::clone(&program.policy);
        }
        let mut known = program.wider_policies.lock().unwrap_or_else(PoisonError::into_inner);
        let widen = |tools: &Vec<PathBuf>| {
            let needed =
                tools.iter().flat_map(|tool| toolchain::folders_of(tool)).chain(tools.clone());
            let needed = needed.filter(|path| !self.is_secret(&files::resolve(path)));
            let mut policy = self.policy(needed.chain(program.readable.clone()).collect());
            tools.iter().chain(&program.tools).for_each(|tool| policy.follow(tool));
            policy.into()
        };
        Arc::clone(known.entry(tools).or_insert_with_key(widen))
    }

    /// The folder to put on `PYTHONPATH`, as a program sees it.
    pub fn python_path(&self) -> Result<PathBuf, Fault> {
        let folder = self.engine.support_folder().join("python");
        let module = folder.join("sitecustomize.py");
        if !module.exists() {
            files::write_atomically(&module, include_bytes!("sitecustomize.py"))
                .map_err(Fault::while_trying("write to its scratch folder"))?;
        }
        Ok(self.engine.seen_as(&folder))
    }

    pub fn program(
        &self,
        suite: &Suite,
        interpreter: &[String],
        file: PathBuf,
        copy: Option<(Folder, PathBuf)>,
    ) -> Result<Program, BuildFailure> {
        let format = Format::of(&file);
        let suite_names_it = !interpreter.is_empty() && format != Format::Native && !file.is_dir();
        let is_only_for_commands =
            !suite_names_it && matches!(format, Format::Unusable(_)) && suite.runs_only_commands();
        let mut argv = match &format {
            _ if suite_names_it => {
                let name = toolchain::find(
                    &interpreter[0],
                    suite.folder.as_deref().unwrap_or(Path::new("/")),
                )?;
                [name.into()]
                    .into_iter()
                    .chain(interpreter[1..].iter().map(OsString::from))
                    .collect()
            }
            _ if is_only_for_commands => Vec::new(),
            Format::Native => Vec::new(),
            Format::Script(line) => toolchain::interpreter(line)?,
            Format::Unusable(what) => {
                let name = file.file_name().unwrap_or_default().display();
                return Err(BuildFailure::Unusable(format!("{name} cannot be run: it is {what}.")));
            }
        };
        let tools: Vec<PathBuf> = argv.iter().take(1).map(PathBuf::from).collect();
        let mut read: Vec<PathBuf> =
            tools.iter().flat_map(|tool| toolchain::folders_of(tool)).collect();
        if suite_names_it {
            read.extend_from_slice(&tools);
        } else {
            // The student wrote the #! line, and must not open the suite or the class with it.
            read.retain(|folder| !folder.canonicalize().is_ok_and(|path| self.is_secret(&path)));
        }
        let script_folder = file.parent().filter(|_| copy.is_none() && !tools.is_empty());
        read.extend(script_folder.into_iter().flat_map(|folder| surroundings(&file, folder)));
        read.extend(copy.iter().map(|(folder, _)| folder.path().into()).chain([file.clone()]));

        let mut policy = self.policy(read.clone());
        // Interpreters list the script's folder to find its modules.
        script_folder.into_iter().for_each(|folder| policy.allow_listing(folder));
        tools.iter().for_each(|tool| policy.follow(tool));
        argv.extend((!is_only_for_commands).then(|| self.engine.seen_as(&file).into()));
        let habits = Habits::of(
            &file,
            // Commands may start any of the project's files, as a script may.
            tools.first().map(AsRef::as_ref).or(is_only_for_commands.then_some(Path::new(SHELL))),
            copy.as_ref().map(|(folder, _)| folder.path()),
        );
        let names = [Some(&*file), suite.binary.as_ref().map(Path::new)]
            .into_iter()
            .filter_map(|path| Some(path?.file_name()?.to_string_lossy().into()))
            .collect();
        let own_name = || {
            file.file_name().filter(|_| copy.is_none()).unwrap_or_default().to_string_lossy().into()
        };
        Ok(Program {
            argv,
            name_in_project: suite.binary.clone().unwrap_or_else(own_name),
            readable: read,
            wider_policies: Mutex::default(),
            is_built_in: false,
            workspaces: Workspaces::default(),
            names,
            policy: policy.into(),
            tools,
            habits,
            file,
            copy,
            origin: None,
            flavour: None,
            shared_places: OnceLock::new(),
        })
    }
}

/// What a script needs beside it: its folder. A home or temporary folder is nobody's project, so
/// there it gets only the files of its own kind.
fn surroundings(script: &Path, folder: &Path) -> Vec<PathBuf> {
    let holds_home =
        std::env::home_dir().is_some_and(|home| files::resolve(&home).starts_with(folder));
    let temporary = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    if !holds_home && temporary.iter().all(|shared| files::resolve(shared) != folder) {
        return vec![folder.into()];
    }
    let siblings = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    siblings
        .filter(|path| {
            path.extension().is_some()
                && path.extension() == script.extension()
                && !path.is_symlink()
        })
        .collect()
}
