//! tfcheck: data goes one way, read → judge → render → publish. `ARCHITECTURE.md` has the map.

mod approval;
mod base;
mod check;
mod cli;
mod compat;
mod config;
mod file;
mod finding;
mod github;
mod hcl;
mod https;
mod module;
mod plan;
mod prose;
mod ranges;
mod render;
mod report;
mod rules;
mod source;
mod verify;
mod version;

fn main() -> std::process::ExitCode {
    cli::run()
}
