//! One run of a program in a fresh folder.

use std::fs;
use std::path::Path;

use super::build::file_within;
use super::sandbox::{ceilings, end_of};
use super::{Fault, Program, Sandbox, memory, sources};
use crate::model::{End, Exchange, LeftFile, Limits, Observation, Reply, Ruling, Trial};
use crate::sys::{Clue, Command, Input, Process, Role, State, Until};

/// A terminal reports the end of input once, where a pipe goes on reporting it. A program that
/// silently reads again is told again, this many times.
const END_OF_INPUT_REPEATS: u32 = 4;

/// A running program, for the caller to talk to.
pub struct Dialogue<'a> {
    process: Process<'a>,
    exchanges: Vec<Exchange>,
    limits: Limits,
    pub folder: &'a Path,
}

fn watching() -> impl FnOnce(std::io::Error) -> Fault {
    Fault::while_trying("run the program")
}

impl Dialogue<'_> {
    /// All that has been printed since the last input.
    pub fn new_output(&self) -> &[u8] {
        &self.process.stdout()[self.start_of_new_output()..]
    }

    fn start_of_new_output(&self) -> usize {
        self.exchanges.last().map_or(0, |last| last.printed)
    }

    /// Waits until the program needs input or ends. Where the need cannot be seen, `clue` is asked
    /// about the new output. With `input_is_over`, an end of input that was just sent holds.
    pub fn wait(
        &mut self,
        clue: &dyn Fn(&[u8]) -> Clue,
        input_is_over: bool,
    ) -> Result<End, Fault> {
        let start = self.start_of_new_output();
        let after_end = input_is_over
            && self.exchanges.last().is_some_and(|last| last.reply == Reply::EndOfInput);
        let mut repeats = 0;
        loop {
            let state = self
                .process
                .wait(Until::Input(&|stdout| clue(&stdout[start..])))
                .map_err(watching())?;
            let is_silent = self.new_output().trim_ascii().is_empty();
            if !(state == State::Waiting
                && after_end
                && is_silent
                && repeats < END_OF_INPUT_REPEATS)
            {
                return Ok(end_of(state, &self.limits));
            }
            self.process.end_input();
            repeats += 1;
        }
    }

    pub fn wait_for_end(&mut self) -> Result<End, Fault> {
        Ok(end_of(self.process.wait(Until::End).map_err(watching())?, &self.limits))
    }

    pub fn send(&mut self, reply: Reply) {
        let printed = self.process.stdout().len();
        match &reply {
            Reply::Line(line) => self.process.send(format!("{line}\n").as_bytes()),
            Reply::EndOfInput => self.process.end_input(),
        }
        self.exchanges.push(Exchange { printed, reply });
    }
}

impl Sandbox<'_> {
    /// Starts the program, lets `drive` talk to it, and stops it if it is still running then.
    pub fn run(
        &self,
        program: &Program,
        trial: &Trial,
        drive: impl FnOnce(&mut Dialogue) -> Result<Option<Ruling>, Fault>,
    ) -> Result<Observation, Fault> {
        let role = if self.access.chmod { Role::Builder } else { Role::Program };
        let mut lease =
            self.engine.lease(role).map_err(Fault::while_trying("start a helper process"))?;
        let folder = lease.folder().to_owned();
        for (name, content) in &trial.files {
            sources::write(&folder.join(name), content)
                .map_err(Fault::while_trying(format!("write {name}")))?;
        }
        let uses_valgrind = trial.memory_check && !program.sanitized;
        let mut argv =
            if uses_valgrind { memory::valgrind_command(&folder, program)? } else { Vec::new() };
        argv.extend(program.argv.iter().cloned().chain(trial.args.iter().map(Into::into)));
        let limits =
            if uses_valgrind { memory::valgrind_limits(trial.limits) } else { trial.limits };
        let mut variables = trial.env.clone();
        if program.sanitized {
            memory::add_sanitizer_options(&mut variables, trial.memory_check);
        }
        if let Some(folder) =
            program.python_path.as_ref().filter(|_| trial.is_dialogue() && trial.terminal)
        {
            let passed = std::env::var("PYTHONPATH")
                .ok()
                .filter(|_| self.access.pass_env.iter().any(|name| name == "PYTHONPATH"));
            let own = variables
                .remove("PYTHONPATH")
                .or(passed)
                .map(|path| path + ":")
                .unwrap_or_default();
            variables.insert("PYTHONPATH".into(), format!("{own}{}", folder.display()));
        }
        let stdin = trial.stdin.as_ref().map(|content| content.bytes()).unwrap_or_default();
        let command = Command {
            argv: &argv,
            env: &self.environment(&folder, &program.tools, &variables),
            folder: None,
            has_files: !trial.files.is_empty(),
            input: match (trial.is_dialogue(), trial.terminal) {
                (false, _) => Input::Fixed(&stdin),
                (true, false) => Input::Pipe,
                (true, true) => Input::Terminal,
            },
            ceilings: ceilings(&limits),
            policy: Some(&program.policy),
        };
        let process = Process::start(&mut lease, &command).map_err(watching())?;
        let mut dialogue = Dialogue { process, exchanges: Vec::new(), limits, folder: &folder };
        let ruling = drive(&mut dialogue)?;
        let Dialogue { mut process, exchanges, .. } = dialogue;
        let end = end_of(process.stop().map_err(watching())?, &limits);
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
            ruling,
            memory_report,
            guessed: process.guessed,
        })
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
    let bytes = fs::read(&path)
        .or_else(|_| crate::sys::files::make_runnable(&path).and_then(|()| fs::read(&path)));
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
