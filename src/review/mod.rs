//! What a review needs on any forge.

mod approval;
pub mod changes;

pub use approval::{Addition, Approval, ApprovalStatus, Decision, ReviewState};
