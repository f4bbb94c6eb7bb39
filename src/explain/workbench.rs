//! The builds of one submission, each made when it is first needed, and runs of them.

use std::cell::OnceCell;
use std::time::Duration;

use super::sources::OwnSources;
use crate::build::{Rebuilt, rebuild};
use crate::exec::{Flavour, Inspection, Probe, Program, Sandbox};
use crate::model::{Limits, Suite, Trial};

/// How many times slower a program may be with its sanitizers and no optimisation.
pub const SLOWDOWN: u32 = 4;

/// What runs cases. A fault of any kind is `None` here, and so explains nothing.
pub trait Repeater {
    fn inspect(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
        probe: Probe,
    ) -> Option<Inspection>;
    fn passes(&self, program: &Program, trial: &Trial, seed: u64) -> bool;
}

/// One run of a case.
#[derive(Clone, Copy)]
pub struct Replay<'a> {
    pub trial: &'a Trial,
    pub seed: u64,
    /// The CPU time after which it is stopped, if not the case's own.
    pub time: Option<Duration>,
}

impl Replay<'_> {
    pub fn cut_at(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }
}

pub struct Workbench<'a> {
    pub sources: OwnSources<'a>,
    /// As it was graded.
    pub program: &'a Program,
    pub repeater: &'a dyn Repeater,
    suite: &'a Suite,
    pub sandbox: &'a Sandbox<'a>,
    faithful: OnceCell<Option<Rebuilt>>,
    unoptimised: OnceCell<Option<Rebuilt>>,
    sanitized: OnceCell<Option<Rebuilt>>,
    traced: OnceCell<Option<Rebuilt>>,
}

impl<'a> Workbench<'a> {
    pub fn new(
        sandbox: &'a Sandbox<'a>,
        suite: &'a Suite,
        program: &'a Program,
        repeater: &'a dyn Repeater,
    ) -> Self {
        Self {
            sources: OwnSources::of(sandbox, suite, program),
            program,
            repeater,
            suite,
            sandbox,
            faithful: OnceCell::new(),
            unoptimised: OnceCell::new(),
            sanitized: OnceCell::new(),
            traced: OnceCell::new(),
        }
    }

    pub fn build(&self, flavour: Flavour) -> Option<&Program> {
        if !self.sources.has_c_or_cpp() {
            return None;
        }
        let (flavour, built) = match flavour {
            Flavour::Sanitized => (flavour, &self.sanitized),
            Flavour::Traced => (flavour, &self.traced),
            Flavour::Unoptimised if self.optimises() => (flavour, &self.unoptimised),
            // Without optimisation these two are the same.
            _ => (Flavour::Faithful, &self.faithful),
        };
        let built = built.get_or_init(|| rebuild(self.sandbox, self.suite, self.program, flavour));
        built.as_ref().map(|built| &built.program)
    }

    fn built(&self) -> impl Iterator<Item = &Rebuilt> {
        [&self.faithful, &self.unoptimised, &self.sanitized, &self.traced]
            .into_iter()
            .filter_map(|build| build.get()?.as_ref())
    }

    /// As far as the builds made so far show.
    pub fn optimises(&self) -> bool {
        self.built().any(Rebuilt::optimises)
    }

    pub fn has_unoptimised_build(&self) -> bool {
        if self.optimises() { &self.unoptimised } else { &self.faithful }.get().is_some()
    }

    pub fn build_logs(&self) -> impl Iterator<Item = &str> {
        self.built().map(|built| &*built.log)
    }

    pub fn inspect(&self, program: &Program, run: Replay, probe: Probe) -> Option<Inspection> {
        let own = run.trial.invocation.limits;
        self.within(Limits { time: run.time.unwrap_or(own.time), ..own }, program, run, probe)
    }

    /// With room for the sanitizers.
    pub fn sanitized(&self, run: Replay, probe: Probe) -> Option<Inspection> {
        let own = run.trial.invocation.limits;
        let time = run.time.unwrap_or(own.time * SLOWDOWN);
        let limits = Limits {
            time,
            wall: own.wall.max(time * 2),
            memory: own.memory * 3 + (256 << 20),
            stack: Some(own.stack_size()),
            ..own
        };
        self.within(limits, self.build(Flavour::Sanitized)?, run, probe)
    }

    fn within(
        &self,
        limits: Limits,
        program: &Program,
        run: Replay,
        probe: Probe,
    ) -> Option<Inspection> {
        let mut trial = run.trial.clone();
        (trial.invocation.limits, trial.invocation.memory_check) = (limits, false);
        self.repeater.inspect(program, &trial, run.seed, probe)
    }
}
