//! The half of tfcheck that reads code. It never imports `plans/`.
//!
//! `hcl/` parses a file into a tree, `eval/` works out its values, and `terragrunt/` what a unit runs.
//! `module/` finds the modules, reads
//! them and follows their calls into one graph, for which `fetch/` downloads the remote ones. Three analyses work on
//! that graph: `provider/` tells which provider releases accept the code, `interface/` what a module offers its callers,
//! and `compat/` which engine releases run it.

pub mod compat;
pub mod eval;
pub mod fetch;
pub mod hcl;
pub mod interface;
pub mod module;
pub mod provider;
pub mod terragrunt;
