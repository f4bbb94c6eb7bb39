//! A graded class, open for marking by several people at once.
//!
//! The desk keeps the class in memory, and reads it again when anyone else has changed its files. A
//! save writes the staff folder, and rescores only those whom it is about. The folder's other files
//! are published a moment later, by the batch's own workflow.

mod pages;
mod papers;
mod saved;
mod saving;
mod suite;
mod watch;

pub use pages::PageForm;
pub use suite::SuiteChange;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rayon::ThreadPool;

use super::downloads::Remembered;
use super::entry::fingerprint;
use super::migration::{manifest_of, migrate};
use super::publishing::Graded;
use super::staff::{Setback, Topic, open_lock, place};
use super::store::{History, Store};
use super::workflow::{News, Workflow};
use crate::model::{Amendment, BATCH_FILE, BuiltIn, CommandError, StaffSheet};
use crate::sys::files;
use pages::Pages;
use papers::Papers;
use saved::SavedRows;
use saving::Saving;
use suite::follow_the_suite;
use watch::Watch;

/// Marks are published once markers have paused for this long, so that the history gets few lines.
const PAUSE: Duration = Duration::from_secs(3);
/// How long a save waits for a batch to let go of the staff folder, before it is sent again.
const PATIENCE: Duration = Duration::from_secs(2);
const BATCH_IS_RUNNING: &str = "A batch is grading this class. Try again when it has finished.";

pub struct ClassDesk {
    /// As the user wrote it.
    out: PathBuf,
    key: String,
    store: Store,
    built_ins: Vec<BuiltIn>,
    pool: ThreadPool,
    /// Hears of each publication.
    tell: Box<dyn Fn(&Graded) + Send + Sync>,
    /// Held while the marks are published.
    publishing: Mutex<()>,
    state: Mutex<DeskState>,
}

struct DeskState {
    /// `None` where the files must be read again.
    watch: Option<Watch>,
    /// Or why they cannot be read.
    papers: Result<Papers, String>,
    saved: SavedRows,
    /// How often the marks have changed.
    changes: u64,
    /// How often they were published, or could not be.
    publications: u64,
    /// When to publish, if there is anything to.
    due: Option<Instant>,
    trouble: Option<String>,
    is_closed: bool,
}

impl ClassDesk {
    pub fn open(
        out: &Path,
        built_ins: Vec<BuiltIn>,
        pool: ThreadPool,
        tell: Box<dyn Fn(&Graded) + Send + Sync>,
    ) -> Result<Self, CommandError> {
        let refuse = |why: &str| Err(CommandError::Unusable(format!("{} {why}", out.display())));
        let store = Store::open(out);
        let manifest = manifest_of(&store)?;
        if manifest.format == 0 {
            return refuse("has no batch.json; name the --out folder of a batch");
        } else if manifest.shard.is_some() {
            return refuse("is one shard of a class; join the shards with `grader merge`");
        }
        Store::claim_briefly(out)?.as_ref().map(migrate).transpose()?;
        let (watch, saved, changes, publications, due, trouble, is_closed) = Default::default();
        let state = DeskState {
            watch,
            papers: Err(String::new()),
            saved,
            changes,
            publications,
            due,
            trouble,
            is_closed,
        };
        let key = fingerprint::of(files::resolve(out).as_os_str().as_encoded_bytes());
        let desk = Self {
            out: out.into(),
            key,
            store,
            built_ins,
            pool,
            tell,
            publishing: Mutex::new(()),
            state: state.into(),
        };
        desk.current().papers.as_ref().map_err(|why| CommandError::Unusable(why.clone()))?;
        Ok(desk)
    }

    /// The same for as long as the folder stays where it is.
    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn folder(&self) -> &Path {
        &self.out
    }

    fn current(&self) -> MutexGuard<'_, DeskState> {
        let mut state = self.state.lock();
        self.bring_up_to_date(&mut state);
        state
    }

    fn bring_up_to_date(&self, state: &mut DeskState) {
        if state.watch.as_ref().is_some_and(|watch| !watch.has_seen_a_change()) {
            return;
        }
        let mut watch = Watch::over(&self.out);
        let papers = Papers::read((&self.store, &self.out), &self.built_ins, &mut watch);
        state.due = None;
        if let Ok(papers) = &papers {
            state.saved.compare_with(&papers.binder);
            state.due = if papers.is_published { None } else { Some(Instant::now()) };
        }
        (state.watch, state.papers) = (Some(watch), papers.map_err(|error| error.to_string()));
        state.changes += 1;
    }

    /// Nothing is saved while `read` looks at them.
    pub fn pages<T>(
        &self,
        read: impl FnOnce(&Pages) -> Result<T, CommandError>,
    ) -> Result<T, Setback> {
        let state = self.current();
        let papers = state.papers.as_ref().map_err(|why| Setback::Hindered(why.clone()))?;
        let (version, trouble) =
            (format!("{}.{}", state.changes, state.publications), state.trouble.as_deref());
        Ok(read(&Pages {
            papers,
            store: &self.store,
            saved: &state.saved,
            key: &self.key,
            version,
            trouble,
        })?)
    }

    /// It is on the disk when this returns the changes that would undo it.
    pub fn save(&self, saving: &Saving) -> Result<Vec<Amendment>, Setback> {
        let _lock = self.lock_staff_folder()?;
        let state = &mut *self.current();
        if state.is_closed {
            return Err(Setback::Hindered("The server is stopping.".into()));
        }
        let papers = state.papers.as_mut().map_err(|why| Setback::Hindered(why.clone()))?;
        let mut approved = saving.approve(papers, &self.store)?;
        let (undo, sheets) = (std::mem::take(&mut approved.undo), approved.sheets());
        // Whatever goes wrong from here on, the files are read again.
        let mut watch = state.watch.take();
        if !sheets.iter().all(|&sheet| papers.staff.is_unchanged(Topic::of(sheet))) {
            return Err(Setback::Hindered("The sheet is being edited.".into()));
        }
        let has_commits = |papers: &Papers| papers.binder.all(StaffSheet::Commits).next().is_some();
        let had_commits = has_commits(papers);
        approved.write(papers, &self.store, &mut state.saved)?;
        if let Some(watch) = &mut watch {
            sheets.iter().for_each(|&sheet| watch.note(place(&self.out, Topic::of(sheet))));
        }
        // The first commit that is named bears on the whole class.
        if had_commits == has_commits(papers) {
            state.watch = watch;
        }
        state.changes += 1;
        state.due = Some(Instant::now() + if saving.is_marking() { PAUSE } else { Duration::ZERO });
        Ok(undo)
    }

    fn lock_staff_folder(&self) -> Result<File, Setback> {
        let (lock, started) = (open_lock(&self.out).map_err(CommandError::from)?, Instant::now());
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            if started.elapsed() > PATIENCE {
                return Err(Setback::Hindered("The class is being rescored.".into()));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(lock)
    }

    /// The rows that an edit by hand took from this student were meant to go.
    pub fn let_go_of_lost_rows(&self, id: &str) {
        let state = &mut *self.current();
        if let Ok(papers) = &state.papers {
            state.saved.let_go(&papers.subjects_of(id));
            state.changes += 1;
        }
    }

    /// To be called every so often. While a batch runs, the marks wait for it.
    pub fn publish_if_due(&self) {
        if self.current().due.is_some_and(|due| due <= Instant::now()) {
            let _ = self.publish(|_| Ok(()));
        }
    }

    /// Takes no more saves, and publishes those that it has taken. No publication begins after that,
    /// so the process can end.
    pub fn close(&self) -> Result<(), Setback> {
        self.state.lock().is_closed = true;
        std::mem::forget(self.publishing.lock());
        let is_behind = {
            let state = self.current();
            state.papers.as_ref().map_err(|why| Setback::Hindered(why.clone()))?;
            state.due.is_some() || state.trouble.is_some()
        };
        if is_behind { self.publish_now(|_| Ok(())) } else { Ok(()) }
    }

    /// Brings every file of the folder up to date. No run changes them while `read` looks.
    pub fn publish<T>(
        &self,
        read: impl FnOnce(&Graded) -> Result<T, CommandError>,
    ) -> Result<T, Setback> {
        let _turn = self.publishing.lock();
        self.publish_now(read)
    }

    fn publish_now<T>(
        &self,
        read: impl FnOnce(&Graded) -> Result<T, CommandError>,
    ) -> Result<T, Setback> {
        let claimed = Store::claim_briefly(&self.out)
            .inspect_err(|error| self.state.lock().give_up(error))?;
        let store = claimed.ok_or_else(|| Setback::Hindered(BATCH_IS_RUNNING.into()))?;
        let manifest = self.out.join(BATCH_FILE);
        let mut state = self.current();
        state.due = None;
        state.watch.iter_mut().for_each(|watch| watch.leave_out(&manifest));
        let outcome = MutexGuard::unlocked(&mut state, || self.run_workflow(&store));
        state.watch.iter_mut().for_each(|watch| watch.note(manifest.clone()));
        state.trouble = outcome.as_ref().err().map(ToString::to_string);
        state.publications += 1;
        if let Ok(papers) = &mut state.papers {
            papers.history = History::read(&store)?;
        }
        drop(state);
        read(&outcome?).map_err(|error| Setback::Refused(error.to_string()))
    }

    fn run_workflow(&self, store: &Store) -> Result<Graded, CommandError> {
        let (mut earlier, mut warnings) = (Remembered::read(store, &self.out)?, Vec::new());
        follow_the_suite(&mut earlier, &self.built_ins);
        let workflow = Workflow {
            renews_marks_sheet: false,
            ..Workflow::rescoring(earlier.inputs(Vec::new()))
        };
        let mut graded = workflow.run(&self.pool, &mut |news| {
            if let News::Warning(warning) = news {
                warnings.push(warning.to_owned());
            }
        })?;
        graded.warnings.append(&mut warnings);
        (self.tell)(&graded);
        graded.settle(store)?;
        Ok(graded)
    }
}

impl DeskState {
    /// Until the next change, or it would be tried without end.
    fn give_up(&mut self, error: &CommandError) {
        (self.due, self.trouble) = (None, Some(error.to_string()));
        self.publications += 1;
    }
}
