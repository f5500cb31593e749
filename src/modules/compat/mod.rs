//! Which releases of Terraform and OpenTofu can run a module, and why the others cannot.
//!
//! A `Feature` is a row of `data/features.tsv`: a piece of the language, with the releases that have it. `detect/` finds
//! the features that a module uses. Each use, and each version constraint, becomes a `Cause`: one place in the code
//! with its `Compatibility`, which says what that place means for every release. Sets of releases are `Versions`.
//!
//! An `AnalysedGraph` is the graph of calls from `module/` with these causes, and with each module's interface and use
//! of providers. It adds up a module's compatibility with that of all that it calls, and a `Trace` leads back from a
//! release that fails to the cause, however many calls away that is.

mod analysed;
mod analyses;
mod analysis;
mod calls;
mod cause;
mod compatibility;
mod constraints;
mod detect;
mod feature;
mod hosts;
mod inherit;
mod role;
#[cfg(test)]
mod tests;
mod totals;
mod trace;
mod versions;

pub use analysed::{AnalysedGraph, AnalysedModule, Link};
pub use analyses::Analyses;
pub use cause::{Cause, CauseKind};
pub use compatibility::Compatibility;
pub use feature::{Feature, NoticedAt};
pub use role::Role;
pub use trace::{Passage, Search, Trace};
pub use versions::{Versions, is_open};
