//! How far a long job has come: a bar on a terminal, and elsewhere a line now and then.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};
use parking_lot::Mutex;

use super::console::Console;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// The bar is gone when this is dropped.
pub struct ProgressLog<'a> {
    console: &'a Console,
    pub bar: ProgressBar,
    unit: &'static str,
    last_logged: Mutex<Instant>,
}

impl<'a> ProgressLog<'a> {
    pub fn new(console: &'a Console, total: usize, unit: &'static str) -> Self {
        Self {
            console,
            bar: console.progress(total, unit),
            unit,
            last_logged: Instant::now().into(),
        }
    }

    pub fn step(&self) {
        let Self { console, bar, unit, .. } = self;
        bar.inc(1);
        let mut last_logged = self.last_logged.lock();
        if bar.is_hidden() && last_logged.elapsed() >= LOG_INTERVAL {
            let (done, total) = (bar.position(), bar.length().unwrap_or(0));
            console.remark(&format!("{done}/{total} {unit}, {} left\n", HumanDuration(bar.eta())));
            *last_logged = Instant::now();
        }
    }
}

impl Drop for ProgressLog<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
