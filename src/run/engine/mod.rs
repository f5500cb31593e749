//! Runs the engine in one stack, and gives back only what has been read and redacted.
//!
//! One [`Driver`] serves a whole run. For each stack it opens a `StackRun`, in `stack_run.rs`: a private folder and the
//! environment in which the engine starts. `planning.rs` makes a `Planned` with it, which holds the plan both as
//! tfcheck's model and as the engine's JSON, and `applying.rs` applies that very plan.
//!
//! The engine runs in the checkout, so that every path means what it means by hand. All that it would write there goes
//! to the private folder, but for the lock file, which `checkout.rs` puts back. `providers.rs` and `locks.rs` share downloads between
//! stacks, and `terragrunt.rs` and `mocks.rs` hold what is particular to units.
//! `reading.rs` gives a stack the planned outputs and the secrets of those that it reads.

mod applying;
mod checkout;
mod failure;
mod init;
mod locks;
mod mocks;
mod options;
mod planning;
mod providers;
mod reading;
mod stack_run;
mod terragrunt;

pub use failure::not_started;
pub use options::RunOptions;
pub use planning::{Planned, Purpose};
pub use reading::{COPY_FAILED, Reading};
pub use stack_run::Driver;
