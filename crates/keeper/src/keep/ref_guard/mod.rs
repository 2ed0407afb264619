//! The guard under the rules: whatever a run does to the person's refs, their commits stay.
//!
//! From before anything of the agent's starts until its work is saved, each change of a ref is put
//! down to the run or to the person. What the run drops comes back from the object backup, goes
//! under a ref, and gets a note. A tool call waits only if a change has not been looked at yet.

mod activity;
mod comparison;
mod config;
mod notes;
mod observer;
mod record;
mod trace;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::run::machine::{Input, Machine};
use baton_core::run::{Change, End, Holder, PaneOutcome, Run};
use baton_platform::watch::FileWatcher;
use baton_process::Limit;
use baton_workspace::{RefName, Workspace};

use self::activity::Activity;
use self::comparison::Comparison;
use self::observer::{Clues, Observer};
use self::record::{Entry, Record};
use super::context::RunContext;
use super::events::EventSender;
use super::log::log;

/// The limit of a comparison, which may have to restore the whole of a history.
const TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// How soon a note follows the tool call that it is about.
const NOTE_DELAY: Duration = Duration::from_millis(500);
/// The pause after a comparison, so that a script which changes many refs does not get one for each.
const PAUSE: Duration = Duration::from_millis(20);

/// Does nothing in a plain folder.
#[derive(Clone)]
pub struct RefGuard(Option<Arc<Guard>>);

struct Guard {
    context: Arc<RunContext>,
    events: EventSender,
    checkout: Workspace,
    run_branch: Option<RefName>,
    file: PathBuf,
    /// Held throughout a comparison, and so never taken by the loop.
    record: Mutex<Record>,
    observer: Mutex<Observer>,
    has_losses: AtomicBool,
    is_in_job: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Start,
    Change,
    Stop,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl RefGuard {
    pub fn open(context: Arc<RunContext>, run: &Run, events: EventSender) -> Self {
        let (spec, checkout) = (&context.spec, context.unconfined_checkout());
        let (Some(git_dir), Some(traces)) = (spec.project.git_dir.clone(), context.git_traces())
        else {
            return Self(None);
        };
        let run_branch = spec.worktree.as_ref().map(|it| format!("refs/heads/{}", it.branch));
        let run_branch = run_branch.map(RefName::Ref);
        let file = context.files.folder.join("refs.json");
        let record = Record::read(&file).unwrap_or_else(|| {
            let seen = run.work.last_commit.clone().filter(|_| run.work.persons_edits().is_empty());
            let own = run_branch.clone().map(|name| (name, Entry { seen, ..Entry::default() }));
            Record { refs: own.into_iter().collect(), ..Record::default() }
        });
        Self(Some(Arc::new(Guard {
            has_losses: AtomicBool::new(!record.losses.is_empty()),
            record: Mutex::new(record),
            observer: Mutex::new(Observer::new(git_dir, traces)),
            is_in_job: AtomicBool::new(false),
            context,
            events,
            checkout,
            run_branch,
            file,
        })))
    }

    /// The notes that the last keeper may have died before recording.
    pub fn unsent_notes(&self) -> Vec<Input> {
        let notes = self.0.iter().flat_map(|guard| lock(&guard.record).notes.clone());
        notes.map(Input::Notice).collect()
    }

    /// For a job, before anything of the agent's starts.
    pub fn start(&self, limit: &Limit) {
        self.0.iter().for_each(|guard| guard.compare_or_warn(Occasion::Start, limit));
    }

    /// For a job, once nothing of the agent's runs.
    fn stop(&self, limit: &Limit) {
        self.0.iter().for_each(|guard| guard.compare_or_warn(Occasion::Stop, limit));
    }

    /// Guards a job that runs the agent's code.
    pub fn around<T>(&self, limit: &Limit, work: impl FnOnce() -> T) -> T {
        let set = |to| self.0.iter().for_each(|it| it.is_in_job.store(to, Ordering::SeqCst));
        set(true);
        self.start(limit);
        let result = work();
        self.stop(limit);
        set(false);
        result
    }

    /// Ends the guarding before the work is saved. Baton's commit of the agent's work is no commit
    /// of the person's.
    pub fn around_save<T>(&self, run: &Run, limit: &Limit, save: impl FnOnce() -> T) -> T {
        // In a pane that has outlived its keeper, the agent's last command may still be running.
        let is_blocked = |end: &End| end.conversation == PaneOutcome::Blocked;
        let goes_on = run.conversation.engine.is_some()
            && matches!(&run.status.change, Some(Change::End(end)) if is_blocked(end));
        if goes_on {
            self.start(limit)
        } else {
            self.stop(limit)
        }
        let result = save();
        if let Some(guard) = self.0.as_ref().filter(|_| run.holder() == Holder::Agent) {
            let _ = guard.accept_run_branch(limit).map_err(log);
        }
        result
    }

    /// For the loop: whether a tool call has to wait for [`Self::catch_up`].
    pub fn is_behind(&self) -> bool {
        self.0.as_ref().is_some_and(|guard| lock(&guard.observer).is_behind())
    }

    pub fn catch_up(&self) {
        self.0.iter().for_each(|it| it.compare_or_warn(Occasion::Change, &Limit::timeout(TIMEOUT)));
    }

    /// For the loop: takes note of what the run is doing, and of a key pressed in its pane.
    pub fn follow(&self, machine: &Machine, key_pressed: bool) {
        let Some(guard) = &self.0 else { return };
        let mut observer = lock(&guard.observer);
        let is_working = machine.has_open_call() || guard.is_in_job.load(Ordering::SeqCst);
        let turn = machine.run().conversation.turn;
        let activity = observer.activity().next(is_working, turn, key_pressed);
        observer.set_activity(activity);
    }

    /// At the keeper's end, with every note in the inbox. What a failed comparison has left stays
    /// for the next keeper.
    pub fn close(&self) -> Result<(), Failure> {
        let Some(guard) = &self.0 else { return Ok(()) };
        let Ok(mut record) = guard.record.try_lock() else { return Ok(()) };
        if record.is_guarding || !guard.file.exists() {
            return Ok(());
        }
        // The next keeper takes any ref that is not listed for the person's.
        record.refs.retain(|_, entry| entry.seen != entry.persons);
        record.notes.clear();
        guard.write(&record)?;
        Ok(guard.checkout.object_backup(&guard.context.spec.unique_name())?.remove()?)
    }
}

impl Guard {
    fn write(&self, record: &Record) -> Result<(), Failure> {
        record.write(&self.file).context(format_args!("could not write {}", self.file.display()))
    }

    fn accept_run_branch(&self, limit: &Limit) -> Result<(), Failure> {
        let Some(name) = &self.run_branch else { return Ok(()) };
        let tip = self.checkout.with_limit(limit.clone()).resolve(name.full())?;
        let mut record = lock(&self.record);
        // After a failed comparison, the next one has to see what the agent did to the branch.
        if record.is_guarding || tip.is_none() {
            return Ok(());
        }
        let seen = &mut record.refs.entry(name.clone()).or_default().seen;
        if std::mem::replace(seen, tip.clone()) == tip { Ok(()) } else { self.write(&record) }
    }

    /// The run goes on without the guard, rather than not at all.
    fn compare_or_warn(self: &Arc<Self>, occasion: Occasion, limit: &Limit) {
        let Err(failure) = self.compare(occasion, limit) else { return };
        log(&failure);
        if occasion != Occasion::Change && limit.check().is_ok() {
            self.events.send(Input::Notice(format!(
                "Your branches, tags and stash could not be guarded against this run: {failure}"
            )));
        }
    }

    fn compare(self: &Arc<Self>, occasion: Occasion, limit: &Limit) -> Result<(), Failure> {
        let mut stored = lock(&self.record);
        if occasion == Occasion::Change && !stored.is_guarding {
            return Ok(());
        }
        let checkout = self.checkout.with_limit(limit.clone());
        if occasion == Occasion::Start {
            checkout.object_backup(&self.context.spec.unique_name())?.create()?;
            self.start_watching();
        }
        let mut clues = lock(&self.observer).take_clues();
        let mut record = stored.clone();
        let result = self.update(&mut record, &mut clues, &checkout, occasion);
        if let Err(failure) =
            result.and_then(|()| if record == *stored { Ok(()) } else { self.write(&record) })
        {
            lock(&self.observer).put_back(&clues);
            return Err(failure);
        }
        let mut observer = lock(&self.observer);
        observer.discard_used_traces();
        if occasion == Occasion::Stop {
            observer.set_activity(Activity::Stopped);
        }
        drop(observer);
        for note in &record.notes[stored.notes.len()..] {
            self.events.send(Input::Notice(note.clone()));
        }
        self.has_losses.store(!record.losses.is_empty(), Ordering::SeqCst);
        *stored = record;
        Ok(())
    }

    fn update(
        &self,
        record: &mut Record,
        clues: &mut Clues,
        checkout: &Workspace,
        occasion: Occasion,
    ) -> Result<(), Failure> {
        let (spec, run_branch) = (&self.context.spec, self.run_branch.as_ref());
        let (backup, now) = (&checkout.object_backup(&spec.unique_name())?, &checkout.refs()?);
        let reads_config = occasion == Occasion::Start || clues.config_changed;
        let config = reads_config.then(|| checkout.shared_config()).transpose()?;
        if occasion == Occasion::Start {
            // They are kept if nothing holds them by the time that the run stops.
            for head in checkout.detached_heads()? {
                let head = (RefName::Ref("HEAD".into()), head);
                if !record.dropped.contains(&head) {
                    record.dropped.push(head);
                }
            }
        }
        let mut observer = lock(&self.observer);
        clues.add(observer.later_clues());
        // A call may put back what it took, and many losses make one note.
        let is_in_call = observer.activity() == Activity::Working && occasion == Occasion::Change;
        drop(observer);

        let known = record.losses.len();
        let mut comparison = Comparison { spec, run_branch, checkout, backup, now, record };
        if let Some(config) = config {
            comparison.apply_config(config, clues);
        }
        let has_new = comparison.apply(clues)?;
        if occasion == Occasion::Start || has_new && comparison.record.is_guarding {
            let skipped = backup.update()?;
            if skipped > 0 && occasion == Occasion::Start {
                self.events.send(Input::Notice(
                    "Not all of the repository's objects can be hard-linked here. If this run \
                     deletes one of your refs and prunes at once, its commits may be gone."
                        .into(),
                ));
            }
        }
        if is_in_call {
            // The report tries again, and says what failed.
            let _ = comparison.keep(&comparison.record.losses[known..]).map_err(log);
        } else {
            comparison.report()?;
        }
        if occasion == Occasion::Stop {
            let _ = comparison.settle().map_err(log);
        }
        record.is_guarding = occasion != Occasion::Stop;
        Ok(())
    }

    fn start_watching(self: &Arc<Self>) {
        let mut observer = lock(&self.observer);
        if let Some(watcher) = observer.start() {
            let guard = Arc::downgrade(self);
            thread::spawn(move || watch(&guard, &watcher));
        }
        let is_in_job = self.is_in_job.load(Ordering::SeqCst);
        observer.set_activity(if is_in_job { Activity::Working } else { Activity::BetweenCalls });
    }
}

/// Compares after each change, for as long as there is a guard. Events are read on this thread also
/// while a comparison runs on another, so that a ref which lives only for a moment is seen.
fn watch(guard: &Weak<Guard>, watcher: &FileWatcher) {
    let mut comparing: Option<thread::JoinHandle<()>> = None;
    loop {
        comparing.take_if(|thread| thread.is_finished());
        watcher.wait(if comparing.is_some() { PAUSE } else { NOTE_DELAY });
        let Some(guard) = guard.upgrade() else { return };
        let mut observer = lock(&guard.observer);
        let is_note_due = guard.has_losses.load(Ordering::SeqCst)
            && !matches!(observer.activity(), Activity::Stopped | Activity::Working);
        let is_due = observer.has_news() || is_note_due;
        drop(observer);
        if is_due && comparing.is_none() {
            comparing = Some(thread::spawn(move || {
                guard.compare_or_warn(Occasion::Change, &Limit::timeout(TIMEOUT));
                thread::sleep(PAUSE);
            }));
        }
    }
}
