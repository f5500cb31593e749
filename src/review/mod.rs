//! What a review needs on any forge, which is a site that hosts pull requests.
//!
//! tfcheck has no server, so all that it remembers is a [`ReviewState`](state::ReviewState) in a hidden line of its own
//! comment. A [`Review`] reads those comments and the approve label through a [`Forge`], tells the check what they
//! mean, and publishes the result. The check turns the [`Approval`] that it is given into a [`Decision`] for the rules.
//!
//! | File | Its job |
//! |:--|:--|
//! | `forge.rs` | What a forge must offer |
//! | `record/` | The record of the changes that a comment showed, and the comparator |
//! | `approval.rs`, `coverage.rs` | Whether a label counts, what it covers, and what to tell people |
//! | `state/`, `stow.rs`, `comment.rs` | The stored state, how its records fit, and the comments that hold them |
//! | `job.rs` | Which comment is this job's |
//! | `pull.rs` | One run on a pull request: the order of reading, judging and publishing |
//! | `label.rs` | What that run makes of the approve label |
//! | `merged.rs` | The runs after the merge: what was reviewed, and what was applied |
//! | `issue.rs` | The issue that a scheduled run keeps |
//! | `outcome.rs` | The label that tells the outcome of the plans |

mod approval;
mod comment;
mod coverage;
pub mod forge;
pub mod issue;
mod job;
mod label;
mod merged;
mod outcome;
mod pull;
pub mod record;
#[cfg(test)]
mod sequences;
mod state;
mod stow;

pub use approval::{Approval, ApprovalStatus, Decision, LabelRules};
pub use comment::{MARKER_START, News};
pub use job::{CommentMode, Job, RunIdentity};
pub use merged::{AppliedStack, later_merges};
pub use outcome::PlanOutcome;
pub use pull::{History, Published, Review, Stage};
pub use state::ReviewState;
