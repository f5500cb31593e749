//! Which releases can run a module, and why not: the feature table, detection, and the graph of calls.

mod analysis;
mod cause;
mod constraints;
mod detect;
mod feature;
mod graph;
mod standing;
#[cfg(test)]
mod tests;
mod trace;
mod versions;

pub use cause::{Cause, Reason, Role};
pub use feature::Feature;
pub use graph::{Graph, ModuleId, Node};
pub use standing::Standing;
pub use trace::Trace;
pub use versions::{Versions, is_open};
