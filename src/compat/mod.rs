//! Which releases can run a module, and why not: the feature table, detection, and the graph of calls.

mod analysis;
mod cause;
mod compatibility;
mod constraints;
mod detect;
mod feature;
mod graph;
#[cfg(test)]
mod tests;
mod trace;
mod versions;

pub use cause::{Cause, Reason, Role};
pub use compatibility::Compatibility;
pub use feature::Feature;
pub use graph::{Graph, ModuleId, Node};
pub use trace::Trace;
pub use versions::{Versions, is_open};
