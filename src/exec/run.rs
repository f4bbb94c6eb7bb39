//! One run of a program in a fresh folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::build::file_within;
use super::dialogue::{Dialogue, watching};

use super::{Fault, Program, Sandbox, memory, sources};
use crate::model::{End, LeftFile, Observation, Ruling, Trial};
use crate::sys::{Chance, Command, Input, Process, Project, Role, files};

impl Sandbox<'_> {
    fn role(&self) -> Result<Role, Fault> {
        match self.engine.why_no_private_machine() {
            Some(reason) if self.access.has_loopback => Err(Fault(format!(
                "The suite needs a loopback network, which only a private machine has, and this host gives none ({reason}). Allow unprivileged user namespaces, as the manual's page on confinement shows."
            ))),
            _ if self.access.has_loopback => Ok(Role::Networked),
            _ if self.access.chmod && !self.engine.guards().attributes => Ok(Role::Builder),
            _ => Ok(Role::Program),
        }
    }

    fn variables(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
    ) -> Result<BTreeMap<String, String>, Fault> {
        let mut variables = trial.env.clone();
        if program.habits.is_sanitized {
            memory::add_sanitizer_options(&mut variables, trial.memory_check);
        }
        // Any script may be Python, or start it.
        if program.tools.is_empty() {
            return Ok(variables);
        }
        variables.entry("PYTHONHASHSEED".into()).or_insert((seed as u32).to_string());
        if trial.is_dialogue() && trial.terminal {
            let passed = std::env::var("PYTHONPATH")
                .ok()
                .filter(|_| self.access.pass_env.iter().any(|name| name == "PYTHONPATH"));
            let own = variables
                .remove("PYTHONPATH")
                .or(passed)
                .map(|path| path + ":")
                .unwrap_or_default();
            variables
                .insert("PYTHONPATH".into(), format!("{own}{}", self.python_path()?.display()));
        }
        Ok(variables)
    }

    /// Starts the program, lets `drive` talk to it, and stops it if it is still running then.
    pub fn run(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
        drive: impl FnOnce(&mut Dialogue) -> Result<Option<Ruling>, Fault>,
    ) -> Result<Observation, Fault> {
        let mut lease = self
            .engine
            .lease(self.role()?)
            .map_err(Fault::while_trying("start a helper process"))?;
        let (folder, folder_inside) = (lease.folder().to_owned(), lease.folder_inside().to_owned());
        for (name, content) in &trial.files {
            sources::write(&folder.join(name), content)
                .map_err(Fault::while_trying(format!("write {name}")))?;
        }
        let uses_valgrind = trial.memory_check && !program.habits.is_sanitized;
        let Start { mut executable, mut argv, has_link } =
            Start::of(program, trial, &folder, uses_valgrind);
        if uses_valgrind {
            argv.splice(..0, memory::valgrind_command(&folder_inside, program)?);
            executable = argv[0].clone().into();
        }
        let limits =
            if uses_valgrind { memory::valgrind_limits(trial.limits) } else { trial.limits };
        let stdin = trial.stdin.as_ref().map(|content| content.bytes()).unwrap_or_default();
        let command = Command {
            executable: &executable,
            argv: &argv,
            env: &self.environment(
                [&folder_inside; 2],
                &program.tools,
                &self.variables(program, trial, seed)?,
            ),
            start_in: &folder_inside,
            project: self
                .engine
                .folder_around(&program.file)
                .map(|folder| Project { folder, is_writable: false }),
            chance: Some(Chance {
                seed,
                clock: trial.clock.start(seed),
                needs_library: program.habits.may_use_chance,
            }),
            has_files: has_link || !trial.files.is_empty(),
            input: match (trial.is_dialogue(), trial.terminal) {
                (false, _) => Input::Fixed(&stdin),
                (true, false) => Input::Pipe,
                (true, true) => Input::Terminal,
            },
            limits,
            policy: Some(&program.policy),
        };
        let process = Process::start(&mut lease, &command).map_err(watching())?;
        let mut dialogue = Dialogue::new(
            process,
            &folder,
            program.habits.prompts_on_stderr && !expects_stderr(trial),
        );
        let ruling = drive(&mut dialogue)?;
        let (mut process, exchanges) = dialogue.into_parts();
        let end = process.stop().map_err(watching())?;
        let (stdout, stderr) = process.take_output();
        self.check_disk()?;
        check_loading(&end, &stdout, &stderr)?;

        let memory_report = match (&end, uses_valgrind) {
            (End::Crashed(_) | End::Exceeded(_), _) => None,
            (_, true) => memory::valgrind_report(&folder, program)?,
            (_, false) => trial.memory_check.then(|| memory::sanitizer_report(&stderr)).flatten(),
        };
        let files = trial
            .output_files
            .keys()
            .map(|name| Ok((name.clone(), left_file(&folder, name, limits.output)?)));
        let files = files.collect::<Result<_, Fault>>()?;
        Ok(Observation {
            stdout,
            stderr,
            exchanges,
            end,
            files,
            cpu: process.cpu,
            peak_memory: process.peak_memory,
            ruling,
            memory_report,
            guessed: process.guessed,
        })
    }
}

fn expects_stderr(trial: &Trial) -> bool {
    trial
        .stderr
        .as_ref()
        .and_then(|matcher| matcher.whole_text())
        .is_some_and(|text| !text.is_empty())
}

struct Start {
    executable: PathBuf,
    argv: Vec<OsString>,
    /// Whether the working folder has been given a link to the program.
    has_link: bool,
}

impl Start {
    /// A program is started as `./NAME`, as its student starts it, though it does not lie in the
    /// working folder. One that may follow that name to its own file gets its real path instead,
    /// unless the case expects to see the short one, which is then made to work by a link.
    fn of(program: &Program, trial: &Trial, folder: &Path, is_started_by_another: bool) -> Self {
        let (executable, mut argv) = (program.argv[0].clone().into(), program.argv.clone());
        let short_names: Vec<String> =
            program.names.iter().map(|name| format!("./{name}")).collect();
        let expected =
            short_names.iter().find(|name| trial.matchers().any(|matcher| matcher.mentions(name)));
        let needs_real_path = program.habits.may_find_itself || is_started_by_another;
        let own = if program.tools.is_empty() { 0 } else { argv.len() - 1 };
        let has_link = needs_real_path
            && expected.is_some_and(|name| files::symlink(&argv[own], folder.join(name)).is_ok());
        if let Some(name) =
            expected.or(short_names.first()).filter(|_| has_link || !needs_real_path)
        {
            argv[own] = name.into();
        }
        argv.extend(trial.args.iter().map(Into::into));
        Self { executable, argv, has_link }
    }
}

/// The program is gone by now, so no link can change between the check and the read.
fn left_file(folder: &Path, name: &str, largest: u64) -> Result<LeftFile, Fault> {
    let Some(path) = file_within(folder, &folder.join(name)) else {
        let exists = fs::symlink_metadata(folder.join(name)).is_ok();
        return Ok(if exists {
            LeftFile::NotAFile
        } else {
            LeftFile::Missing(sources::names_in(folder))
        });
    };
    let reading = || Fault::while_trying(format!("read {name}"));
    let length = fs::metadata(&path).map_err(reading())?.len();
    if length > largest {
        return Ok(LeftFile::TooLarge(length));
    }
    // A program that forgets `open`'s mode leaves a file that only root could read as it is.
    let bytes =
        fs::read(&path).or_else(|_| files::make_runnable(&path).and_then(|()| fs::read(&path)));
    Ok(LeftFile::Bytes(bytes.map_err(reading())?))
}

/// A program that this machine cannot load has not been tested at all.
fn check_loading(end: &End, stdout: &[u8], stderr: &[u8]) -> Result<(), Fault> {
    if !matches!(end, End::Exited(1 | 127)) || !stdout.is_empty() {
        return Ok(());
    }
    let text = String::from_utf8_lossy(&stderr[..stderr.len().min(600)]);
    let line = text.lines().next().unwrap_or_default();
    let reason = line.split_once(": error while loading shared libraries: ").or_else(|| {
        line.split_once(": ")
            .filter(|(_, reason)| reason.contains(": version `") && reason.contains("' not found"))
    });
    reason.map_or(Ok(()), |(_, reason)| {
        Err(Fault(format!(
            "This machine cannot load the program ({reason}). Build it here, install the library, \
             or allow its folder with --allow."
        )))
    })
}
