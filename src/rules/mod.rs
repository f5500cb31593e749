//! One file a rule: facts in, findings out.

pub mod module;
pub mod plan;
pub mod policy_changed;
