//! Everything that is particular to GitHub. What any forge would need is in `review/`.
//!
//! The [`Environment`] is read once, and gives the [`Inputs`] and the event. A [`Session`] finds the pull request,
//! [`Prepared`] holds what the check needs, and a [`Publisher`] sends the result out. The [`Runner`] takes what needs no
//! token: the log, annotations, outputs and the job summary.
//!
//! `client.rs` makes each request. On top of it, `forge.rs` answers what a review asks, `pull.rs` finds the pull
//! request, `files.rs` reads changed files, `history.rs` finds other merges, and
//! `issues.rs` keeps the issue of a scheduled run. `workflow/` is what the
//! reusable workflows decide.

mod client;
mod commits;
mod environment;
mod event;
mod files;
mod forge;
mod history;
mod inputs;
mod issues;
mod prepare;
mod publish;
mod pull;
mod runner;
mod session;
mod url;
pub mod workflow;
mod workspace;

pub use environment::Environment;
pub use inputs::Inputs;
pub use prepare::Prepared;
pub use publish::{Publisher, publish_early_error};
pub use runner::Runner;
pub use session::Session;
