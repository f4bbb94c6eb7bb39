//! Makes a case of a generated input, with what the reference does on it.

use std::path::Path;
use std::time::Duration;

use super::expectations::{observe_freely, refresh};
use super::{AuthorError, failures, program_of};
use crate::exec::generate;
use crate::judge::accepts_end;
use crate::model::visible::escape;
use crate::model::{
    Case, Check, Content, End, Exit, Fault, Finding, Fixture, Helper, Hunt, HuntInput, Judge,
    Observation, Reply, Rule, Slot, Suite, Task, Trial, Validator, Verdict,
};
use crate::runner::{Grader, Submission, first_failure};

pub struct Examiner<'a> {
    pub grader: &'a Grader<'a>,
    settings: &'a Hunt,
    model_case: &'a Case,
    pub model: &'a Trial,
    place: HuntInput,
    /// A referee needs none.
    reference: Option<&'a Submission>,
}

pub struct Exam {
    pub input: Vec<u8>,
    /// With the reference's expectations, ready to be saved.
    pub trial: Trial,
    /// `None` where a referee judges, and there is no reference.
    pub reference: Option<ReferenceRun>,
}

#[derive(Clone, Copy)]
pub struct ReferenceRun {
    pub end: End,
    pub has_stderr: bool,
    pub cpu: Duration,
}

impl ReferenceRun {
    fn of(seen: &Observation) -> Self {
        Self { end: seen.end, has_stderr: !seen.stderr.is_empty(), cpu: seen.cpu }
    }
}

/// The case that generated ones are modelled on.
fn model<'a>(suite: &'a Suite, settings: &Hunt) -> Result<(&'a Case, &'a Trial), AuthorError> {
    let judges_by_itself = |trial: &Trial| {
        trial.referee().is_some()
            || trial.matcher(&Slot::Stdout).is_some_and(|matcher| matcher.whole_text().is_some())
    };
    let mut runs = suite.cases.iter().filter_map(|case| Some((case, case.trial()?)));
    let is_about_an_error = |trial: &Trial| {
        let complaint = trial
            .matcher(&Slot::Stderr)
            .map(|it| it.whole_text().is_none_or(|text| !text.is_empty()));
        trial.referee().is_none() && !accepts_end(&trial.exit(), &End::Exited(0))
            || complaint == Some(true)
    };
    let found = match &settings.like {
        Some(id) => runs.find(|(case, _)| case.id == *id),
        None => runs
            .filter(|(_, trial)| {
                judges_by_itself(trial) || trial.has_session() && !trial.has_screen()
            })
            .min_by_key(|(case, trial)| {
                (is_about_an_error(trial), case.hidden, !judges_by_itself(trial))
            }),
    };
    found.ok_or_else(|| {
        AuthorError::Unusable(
            "`like` under [hunt] in suite.toml must be the id of a case to model inputs on; \
             `grader list` shows them"
                .into(),
        )
    })
}

fn usual_place(model: &Trial) -> HuntInput {
    let given = &model.invocation;
    match given.files.keys().next() {
        Some(name) if given.files.len() == 1 && given.stdin.is_none() && !model.has_session() => {
            HuntInput::File(name.clone())
        }
        _ if model.referee().is_some() && given.stdin.is_none() => HuntInput::Args,
        None if given.stdin.is_none() && !model.has_session() && !given.args.is_empty() => {
            HuntInput::Args
        }
        _ => HuntInput::Stdin,
    }
}

impl<'a> Examiner<'a> {
    /// It has no reference yet.
    pub fn new(grader: &'a Grader) -> Result<Self, AuthorError> {
        let missing = "the suite has no generator; add to suite.toml:\n\n[hunt]\ngenerator = { \
                       command = [\"./generate.py\"] }\n\nIt is given a seed and a size, and \
                       prints one input";
        let settings =
            grader.suite.hunt.as_ref().ok_or_else(|| AuthorError::Unusable(missing.into()))?;
        let (model_case, model) = model(grader.suite, settings)?;
        let place = settings.input.clone().unwrap_or_else(|| usual_place(model));
        let given = &model.invocation;
        if matches!(place, HuntInput::Args) && (given.run.is_some() || given.call.is_some()) {
            return Err(AuthorError::Unusable("a case with `run` or `call` takes no generated arguments; set `input` under [hunt] to \"stdin\" or a file".into()));
        }
        if matches!(model.referee(), Some(Judge::Validator(it)) if it.is_interactive) {
            return Err(AuthorError::Unusable("an interactive `kattis` validator needs an answer for each input, so its case is no model; name another with `like` under [hunt]".into()));
        }
        Ok(Self { grader, settings, model_case, model, place, reference: None })
    }

    /// The suite's reference, unless it has none and a referee can do without.
    pub fn prepare_reference(&self) -> Result<Option<Submission>, AuthorError> {
        if self.has_referee() && self.grader.suite.reference.is_none() {
            return Ok(None);
        }
        super::prepare_reference(self.grader).map(Some)
    }

    pub fn with_reference(self, reference: Option<&'a Submission>) -> Self {
        Self { reference, ..self }
    }

    /// Whether one judges each run by itself. A validator compares it with the reference's answer.
    pub fn has_referee(&self) -> bool {
        matches!(self.model.referee(), Some(Judge::Helper(_)))
    }

    /// A sentence, since a model that is too strict would accuse sound programs.
    pub fn about_the_model(&self) -> String {
        let place = match &self.place {
            HuntInput::Stdin => "on stdin".into(),
            HuntInput::Args => "as arguments".into(),
            HuntInput::File(name) => format!("in {}", escape(name)),
        };
        format!(
            "Generated inputs are given {place}, and judged as {} is; `input` and `like` under [hunt] change that.",
            escape(&self.model_case.id)
        )
    }

    /// Refuses a case file whose `[defaults]` would add to a saved case what the model lacks.
    pub fn check_destination(&self, file: &Path) -> Result<(), AuthorError> {
        let (inherited, model) = (self.grader.suite.defaults_for(file), self.trial_for(b"", 0));
        let (given, own) = (&inherited.invocation, &model.invocation);
        let adds_a_check = inherited
            .texts()
            .any(|(slot, _)| !slot.is_in_session() && model.matcher(slot).is_none())
            || inherited.referee().is_some() && model.referee().is_none()
            || inherited.results().is_some() && model.results().is_none();
        let adds_input = given.stdin.is_some() && own.stdin.is_none() && !model.has_session()
            || given.setup.is_some() && own.setup.is_none()
            || given.env.keys().any(|name| !own.env.contains_key(name));
        if adds_a_check || adds_input {
            return Err(AuthorError::Unusable(format!(
                "the [defaults] of {} would change the saved cases; give --save a new file",
                file.display()
            )));
        }
        Ok(())
    }

    /// `progress` is from 0 to 1. Each doubling of the size gets as many inputs.
    pub fn size(&self, progress: f64) -> u64 {
        (self.settings.max_size as f64).powf(progress).round() as u64
    }

    pub fn generate(&self, seed: u64, size: u64) -> Result<Vec<u8>, Fault> {
        match &self.settings.generator {
            Helper::Command(words) => {
                generate(&self.grader.sandbox, self.grader.suite, words, seed, size)
            }
            Helper::BuiltIn { name, .. } => Ok(self
                .grader
                .built_in(name)
                .map(|built_in| (built_in.generator)(seed, size))
                .unwrap_or_default()
                .into()),
        }
    }

    fn trial_for(&self, input: &[u8], seed: u64) -> Trial {
        let mut trial = self.model.clone();
        (trial.seed, trial.runs, trial.invocation.memory_check) = (Some(seed), 1, false);
        // Saved, it will not follow the cases that the model does.
        trial.invocation.turn = None;
        let text = String::from_utf8_lossy(input);
        match &self.place {
            HuntInput::Args => {
                trial.invocation.args = text.split_whitespace().map(Into::into).collect()
            }
            HuntInput::File(name) => {
                trial.invocation.files.insert(name.clone(), Fixture::file(Content::plain(input)));
            }
            HuntInput::Stdin if !trial.has_session() => {
                trial.invocation.stdin = Some(Content::plain(input))
            }
            HuntInput::Stdin => {
                let exact = self
                    .model
                    .texts()
                    .find(|(slot, matcher)| slot.is_in_session() && matcher.whole_text().is_some());
                let expect = exact.map_or_else(
                    || self.model.leniency.matcher(Rule::Equals([].into())),
                    |(_, matcher)| matcher.clone(),
                );
                let slot = if self.model.has_screen() { Slot::Screen } else { Slot::Step };
                trial.set_steps(
                    text.lines().map(|line| Some(Reply::Line(line.into()))).chain([None]).collect(),
                );
                for index in 0..trial.invocation.steps.len() {
                    trial.set(Check::Text(slot(index), expect.clone()));
                }
                trial.set(Check::Exit(Exit::OneOf(vec![0])));
            }
        }
        trial
    }

    /// What a case of the suite has in the place of a generated input. `None` if it starts
    /// something else than the model does.
    pub fn input_of(&self, trial: &Trial) -> Option<Vec<u8>> {
        let (given, usual) = (&trial.invocation, &self.model.invocation);
        if (&given.run, &given.call) != (&usual.run, &usual.call) || trial.results().is_some() {
            return None;
        }
        let of_file = |file: &Fixture| Some(file.content()?.bytes().into_owned());
        let typed = given.steps.iter().filter_map(|reply| match reply {
            Some(Reply::Line(line)) => Some(format!("{line}\n")),
            _ => None,
        });
        match (&self.place, &given.stdin) {
            (HuntInput::Args, _) => Some(given.args.join(" ").into()),
            (HuntInput::File(name), _) if given.files.contains_key(name) => {
                of_file(&given.files[name])
            }
            (_, Some(content)) => Some(content.bytes().into_owned()),
            (_, None) if trial.has_session() => Some(typed.collect::<String>().into()),
            (_, None) => None,
        }
    }

    /// How the reference does on the model's own input.
    pub fn usual_run(&self) -> Result<Option<ReferenceRun>, AuthorError> {
        let Some(reference) = self.reference else { return Ok(None) };
        let seed = self.model.seed_for(&self.model_case.id, 0);
        let seen = observe_freely(self.grader, program_of(reference)?, self.model, seed)?;
        Ok(Some(ReferenceRun::of(&seen)))
    }

    /// Runs the reference once. The inner error is how that failed.
    pub fn exam(
        &self,
        input: Vec<u8>,
        seed: u64,
    ) -> Result<Result<Exam, Box<Finding>>, AuthorError> {
        let mut trial = self.trial_for(&input, seed);
        let Some(reference) = self.reference else {
            return Ok(Ok(Exam { input, trial, reference: None }));
        };
        if matches!(trial.referee(), Some(Judge::Validator(_))) {
            trial.remove(|check| matches!(check, Check::Referee(_)));
        }
        let seen = observe_freely(self.grader, program_of(reference)?, &trial, seed)?;
        if !self.has_referee() {
            let last = seen.exchanges.len();
            if last < trial.invocation.steps.len() && matches!(self.place, HuntInput::Stdin) {
                trial.invocation.steps.splice(last.., [None]);
                trial.remove(|check| matches!(check, Check::Text(Slot::Step(index) | Slot::Screen(index), _) if *index > last));
                if seen.end == End::Waiting {
                    trial.set(Check::Exit(Exit::Waiting));
                }
            }
            trial = refresh(&trial, false, &seen).trial;
        }
        let finding = first_failure(self.grader, &trial, &seen, &reference.command);
        if finding.verdict != Verdict::Pass {
            return Ok(Err(finding.into()));
        }
        if let Some(Judge::Validator(validator)) = self.model.referee() {
            let answer = Content::plain(&*seen.stdout);
            trial.set(Check::Referee(Judge::Validator(Validator { answer, ..validator.clone() })));
        }
        Ok(Ok(Exam { input, trial, reference: Some(ReferenceRun::of(&seen)) }))
    }

    /// False if the reference now fails a case that was made from its own run.
    pub fn is_steady(&self, case: &Case) -> bool {
        self.reference.is_none_or(|reference| failures(self.grader, reference, case).is_empty())
    }

    pub fn case_of(&self, trial: Trial) -> Case {
        Case {
            id: "generated".into(),
            description: String::new(),
            hint: String::new(),
            hidden: false,
            task: Task::Run(trial.into()),
            ..self.model_case.clone()
        }
    }
}
