//! What the reusable workflows decide. Their YAML only checks out, installs, calls `tfcheck workflow`, and passes files on.
//!
//! A [`WorkflowCall`] is one call of a workflow, with its inputs. Its job `list` shares the stacks out into a [`Schedule`] of
//! batches. Each [`Batch`] is one job of a matrix, which runs the engine and leaves a report. The last job reads those
//! reports, and tells the pull request. Jobs pass each other files through the [`Exchange`].

mod call;
mod exchange;
mod schedule;
mod sharing;
mod terragrunt;

pub use call::{Workflow, WorkflowCall};
pub use exchange::Exchange;
pub use schedule::{Batch, Schedule};
pub use terragrunt::install_terragrunt;
