//! The only code that starts an engine.
//!
//! Three layers make `tfcheck run`, and each knows only the next:
//!
//! - `plan.rs` and `apply.rs` are the two commands. They decide what is done with each stack, and end in a report.
//! - `schedule.rs` does some work for each stack, in order and several at once. It knows nothing of engines.
//! - `engine/` runs the engine in one stack. Its `Driver` gives a plan that is read and redacted, and applies it.
//!
//! `preview/` plans a stack against the planned outputs of others, in a `copy/` of its code. `readers.rs` finds those
//! stacks again for the apply.
//!
//! The driver gives each stack the `secrets.rs` of the run, and credentials from `sign_in/`. `process.rs` starts each
//! program, and passes a cancel on to it. Two parts stand apart from all this: `verify/` serves `compat --verify`, and
//! `schemas.rs` gets the schemas of providers under `--fetch`.

pub mod apply;
pub mod cancel;
mod copy;
mod engine;
pub mod plan;
mod preview;
mod private;
mod process;
mod progress;
pub mod readers;
mod schedule;
pub mod schemas;
mod secrets;
mod sign_in;
pub mod verify;

pub use engine::RunOptions;
pub use process::supervise;
