//! The code behind the `tfcheck` command. **This library promises no API**: the commands, inputs, configuration and
//! formats are the interface. It exists so that the fuzz targets and the tests can reach the code.
//!
//! Data goes one way, read → judge → render → publish. `ARCHITECTURE.md` has the map and the glossary.

mod affected;
mod apply;
mod base;
mod check;
mod cli;
mod compat;
mod config;
mod fetch;
mod file;
mod finding;
mod fix;
#[doc(hidden)]
pub mod fuzz;
mod github;
mod hcl;
mod https;
mod interface;
mod json;
mod log;
mod module;
mod plan;
mod prose;
mod provider;
mod ranges;
mod redact;
mod render;
mod report;
mod review;
mod risk;
mod rules;
mod simd;
mod terragrunt;
mod verify;
mod version;

#[doc(hidden)]
pub use cli::run;
#[doc(hidden)]
pub use rules::examples as rule_examples;
