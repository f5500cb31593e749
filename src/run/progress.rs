//! Tells on standard error what each stack is doing. It prints no word of the engine's.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::basics::prose::list;
use crate::basics::redact::Redactor;
use crate::config::Policies;

/// How often a run says what it is waiting for.
const REMINDER: Duration = Duration::from_secs(30);

/// The progress of one run.
pub struct Progress<'a> {
    policies: &'a Policies<'a>,
    state: Mutex<ProgressState>,
}

#[derive(Default)]
struct ProgressState {
    done: usize,
    total: usize,
    /// What each running stack does, and when the stack began.
    running: BTreeMap<String, (&'static str, Instant)>,
}

impl<'a> Progress<'a> {
    /// Runs `work`, which takes `total` stacks.
    pub fn of<R>(policies: &'a Policies<'a>, total: usize, work: impl FnOnce(&Self) -> R) -> R {
        let progress = &Self { policies, state: Mutex::new(ProgressState { total, ..ProgressState::default() }) };
        std::thread::scope(|scope| {
            let (_until_done, done) = mpsc::channel::<()>();
            scope.spawn(move || {
                while done.recv_timeout(REMINDER) == Err(RecvTimeoutError::Timeout) {
                    progress.remind();
                }
            });
            work(progress)
        })
    }

    /// Counts a stack that was not known to need work.
    pub fn add_one(&self) {
        self.state().total += 1;
    }

    /// `step` is a word such as `planning`.
    pub fn begin(&self, stack: &str, step: &'static str) {
        self.state().running.entry(stack.to_owned()).or_insert((step, Instant::now())).0 = step;
        tracing::info!("{step} {}", self.shown(stack));
    }

    pub fn finish(&self, stack: &str, result: &str) {
        let mut state = self.state();
        state.done += 1;
        let time = state.running.remove(stack).map(|(_, start)| format!(" ({})", elapsed(start))).unwrap_or_default();
        tracing::info!("[{}/{}] {}: {result}{time}", state.done, state.total, self.shown(stack));
    }

    fn remind(&self) {
        let state = self.state();
        let steps = state
            .running
            .iter()
            .map(|(name, (step, start))| format!("{step} {} ({})", self.shown(name), elapsed(*start)));
        tracing::info!("still {}", list(steps, 8));
    }

    fn shown(&self, stack: &str) -> String {
        Redactor::new(&self.policies.of(stack).mask).redact(stack).into_owned()
    }

    fn state(&self) -> MutexGuard<'_, ProgressState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn elapsed(start: Instant) -> String {
    match start.elapsed().as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds => format!("{}m{:02}s", seconds / 60, seconds % 60),
    }
}
