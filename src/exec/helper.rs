//! The suite's own programs: referees and generators. They are trusted, and so not confined.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::sandbox::Sandbox;
use super::toolchain;
use super::waiting::{Until, Watched};
use crate::model::{Answer, End, Fault, Limits, Referee, Reply, Ruling, Suite, Verdict};
use crate::sys::{Audience, Command, Input, Lease, Role};

/// However short the case's wall limit, an interpreter needs time to start.
const LEAST_PATIENCE: Duration = Duration::from_secs(3);

pub(super) fn start<'a>(
    lease: &'a mut Lease,
    suite: &Suite,
    words: &[String],
    variables: &[(&str, OsString)],
    input: Input,
    patience: Duration,
) -> Result<Watched<'a>, Fault> {
    let folder = suite.folder.as_deref().unwrap_or(Path::new("/"));
    let patience = patience.max(LEAST_PATIENCE);
    let own = variables.iter().map(|(name, value)| (name.into(), value.clone()));
    let inherited =
        std::env::vars_os().filter(|(name, _)| variables.iter().all(|(own, _)| name != own));
    let argv = toolchain::staff_command(words, folder)?;
    let command = Command {
        executable: Path::new(&argv[0]),
        argv: &argv,
        env: &inherited.chain(own).collect::<Vec<_>>(),
        start_in: folder,
        project: None,
        chance: None,
        has_files: false,
        obeys_modes: false,
        input,
        limits: Limits { time: patience, wall: patience, output: 64 << 20, ..Limits::BUILD },
        policy: None,
    };
    Watched::start(lease, &command)
        .map_err(Fault::while_trying(format!("start {}", words.join(" "))))
}

pub(super) fn lease<'a>(sandbox: &Sandbox<'a>) -> Result<Lease<'a>, Fault> {
    sandbox
        .engine()
        .lease(Role::Unconfined, Audience::Staff)
        .map_err(Fault::while_trying("start a helper process"))
}

/// Completes "The referee" or "The generator".
pub(super) fn complaint(process: &Watched, state: End) -> String {
    let stderr = String::from_utf8_lossy(process.stderr());
    let said = stderr
        .lines()
        .rfind(|line| !line.trim().is_empty())
        .map(|line| format!(", saying {line:?}"))
        .unwrap_or_default();
    match state {
        End::Exited(code) => format!("exited with {code}{said}"),
        End::Crashed(signal) => format!("died of {signal}{said}"),
        End::Waiting | End::Exceeded(_) => {
            format!("stalled or passed a limit (does it flush its output?){said}")
        }
    }
}

/// Runs a generator command with a seed and a size, and returns what it prints.
pub fn generate(
    sandbox: &Sandbox,
    suite: &Suite,
    words: &[String],
    seed: u64,
    size: u64,
) -> Result<Vec<u8>, Fault> {
    let words = [words, &[seed.to_string(), size.to_string()]].concat();
    let mut lease = lease(sandbox)?;
    let mut process = start(&mut lease, suite, &words, &[], Input::Fixed(b""), suite.limits.wall)?;
    match process.wait(Until::End).map_err(Fault::while_trying("run the generator"))? {
        End::Exited(0) => Ok(process.take_output().0),
        state => Err(Fault(format!(
            "The generator `{}` {}.",
            words.join(" "),
            complaint(&process, state)
        ))),
    }
}

/// A referee that is a command, speaking one JSON object a line.
pub struct ExternalReferee<'a> {
    process: Watched<'a>,
    /// How much of its stdout has been taken as answers.
    heard: usize,
}

#[derive(Deserialize)]
struct Message {
    send: Option<String>,
    #[serde(default)]
    eof: bool,
    verdict: Option<Verdict>,
    message: Option<String>,
    credit: Option<f64>,
}

impl ExternalReferee<'_> {
    /// Starts the referee, lets `game` use it, and ends it.
    pub fn with<T>(
        sandbox: &Sandbox,
        suite: &Suite,
        words: &[String],
        (seed, work_folder): (u64, &Path),
        patience: Duration,
        game: impl FnOnce(&mut dyn Referee) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let variables =
            [("GRADER_SEED", seed.to_string().into()), ("GRADER_WORK_DIR", work_folder.into())];
        let mut lease = lease(sandbox)?;
        let process = start(&mut lease, suite, words, &variables, Input::Pipe, patience)?;
        game(&mut ExternalReferee { process, heard: 0 })
    }
}

impl Referee for ExternalReferee<'_> {
    fn answer(&mut self, output: &[u8], exit: Option<i32>) -> Result<Answer, String> {
        let output = String::from_utf8_lossy(output);
        let question = match exit {
            None => json!({"state": "waiting", "output": output}),
            Some(code) => json!({"state": "exited", "output": output, "exit": code}),
        };
        self.process.send(format!("{question}\n").as_bytes());
        let state = self
            .process
            .wait(Until::Line(self.heard))
            .map_err(|error| format!("could not be run: {error}"))?;
        let line = self.process.stdout()[self.heard..]
            .split_inclusive(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        // A last answer need not end in a newline.
        if line.is_empty() || !matches!(state, End::Waiting | End::Exited(0)) {
            return Err(format!("gave no answer: it {}", complaint(&self.process, state)));
        }
        self.heard += line.len();
        read_answer(line)
    }
}

fn read_answer(line: &[u8]) -> Result<Answer, String> {
    match serde_json::from_slice(line) {
        Ok(Message { send: Some(line), eof: false, verdict: None, .. }) => {
            Ok(Answer::Reply(Reply::Line(line)))
        }
        Ok(Message { send: None, eof: true, verdict: None, .. }) => {
            Ok(Answer::Reply(Reply::EndOfInput))
        }
        Ok(Message {
            send: None,
            eof: false,
            verdict: Some(verdict @ (Verdict::Pass | Verdict::RuleBroken | Verdict::GoalMissed)),
            message,
            credit,
        }) => {
            let credit = match (verdict, credit) {
                (Verdict::GoalMissed, Some(credit @ 0.0..=1.0)) => credit,
                (_, None) | (Verdict::Pass, Some(1.0)) | (Verdict::RuleBroken, Some(0.0)) => 0.0,
                (_, Some(credit)) => {
                    return Err(format!(
                        "gave {verdict} with a `credit` of {credit}; that goes with goal-missed, and is from 0 to 1"
                    ));
                }
            };
            Ok(Answer::Ruling(Ruling {
                credit,
                ..Ruling::new(verdict, message.unwrap_or_default())
            }))
        }
        _ => {
            let said = String::from_utf8_lossy(&line[..line.len().min(200)]);
            Err(format!(
                "said `{}`, which is not a JSON object with one of `send` (a string), `eof` \
                 or `verdict` (pass, rule-broken or goal-missed)",
                said.trim_end()
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ruling_has_credit_only_for_a_missed_goal() {
        for (line, ruled) in [
            (r#"{"verdict": "pass"}"#, Some((Verdict::Pass, 0.0))),
            (r#"{"verdict": "pass", "credit": 1}"#, Some((Verdict::Pass, 0.0))),
            (r#"{"verdict": "goal-missed", "credit": 0.25}"#, Some((Verdict::GoalMissed, 0.25))),
            (r#"{"verdict": "rule-broken", "credit": 0}"#, Some((Verdict::RuleBroken, 0.0))),
            (r#"{"verdict": "rule-broken", "credit": 0.5}"#, None),
            (r#"{"verdict": "goal-missed", "credit": 2}"#, None),
            (r#"{"verdict": "crash"}"#, None),
            (r#"{"verdict": "pass", "send": "1"}"#, None),
            ("pass", None),
        ] {
            let found = read_answer(line.as_bytes()).ok().map(|answer| match answer {
                Answer::Ruling(ruling) => (ruling.verdict, ruling.credit),
                Answer::Reply(reply) => panic!("{line} gave {reply:?}"),
            });
            assert_eq!(found, ruled, "{line}");
        }
    }
}
