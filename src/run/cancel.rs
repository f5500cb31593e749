//! Hears Ctrl-C and the signals by which a CI runner cancels a job, so that tfcheck outlives the engines that it started.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

static INTERRUPTS: AtomicUsize = AtomicUsize::new(0);

/// The same as `listen`, for a process that only passes the cancel on to another tfcheck.
pub(super) fn listen_silently() -> Result<()> {
    ctrlc::set_handler(|| INTERRUPTS.store(1, Ordering::SeqCst)).context("cannot listen for signals")
}

/// From now on, a signal cancels the run in place of ending the process.
pub fn listen() -> Result<()> {
    // An engine that is interrupted twice exits without saving. A runner repeats its signal unasked, and a person does not.
    // Some runners give their steps a terminal.
    let may_insist = std::io::stderr().is_terminal() && std::env::var_os("CI").is_none();
    let on_signal = move || {
        if interrupts() == 0 {
            let insisting =
                if may_insist { ". Press Ctrl-C again to stop them at once, which can lose state" } else { "" };
            INTERRUPTS.store(1, Ordering::SeqCst);
            tracing::warn!("cancelled; waiting for the engines to save and unlock{insisting}");
        } else if may_insist {
            INTERRUPTS.fetch_add(1, Ordering::SeqCst);
        }
    };
    ctrlc::set_handler(on_signal).context("cannot listen for signals")
}

pub fn is_cancelled() -> bool {
    interrupts() > 0
}

/// How often each running engine is to be interrupted.
pub(super) fn interrupts() -> usize {
    INTERRUPTS.load(Ordering::SeqCst)
}
