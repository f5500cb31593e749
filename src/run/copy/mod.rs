//! Makes a copy of a stack's code that reads other stacks' planned outputs in place of their states.
//!
//! `outputs.rs` takes those outputs from a plan. `root.rs` rewrites a root module with its children, and `unit.rs` a
//! Terragrunt unit, both with `edits.rs`. The result stands in a `mirror.rs`, so the user's files are never touched.

mod edits;
mod mirror;
mod outputs;
mod root;
mod unit;

pub use outputs::PlannedOutputs;
pub use root::{GENERATED, copy_root};
pub use unit::copy_unit;
