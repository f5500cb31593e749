//! The code behind the `tfcheck` command. **This library promises no API**: the commands, inputs, configuration and
//! formats are the interface. It exists so that the fuzz targets and the tests can reach the code.
//!
//! Data goes one way, read → judge → render → publish. `ARCHITECTURE.md` has the map and the glossary.

mod basics;
mod check;
mod cli;
mod config;
#[doc(hidden)]
pub mod fuzz;
mod github;
mod init;
mod modules;
mod plans;
mod render;
mod report;
mod review;
mod rules;
mod run;
pub mod stacks;

#[doc(hidden)]
pub use cli::main;
#[doc(hidden)]
pub use rules::examples as rule_examples;
