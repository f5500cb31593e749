//! What both halves use. Nothing here knows what a plan or a module is.
//!
//! A `Finding` is what every rule gives, and `fix/` holds its remedy and writes that to files. `base/` is what a change
//! started from. `redact/` keeps secrets out of text, and `prose.rs` keeps outside text inert in messages. `version/`
//! reads versions and constraints as Terraform does. `file.rs`, `git.rs` and `https.rs` reach the world outside.

pub mod base;
pub mod digest;
pub mod file;
pub mod finding;
pub mod fix;
pub mod git;
pub mod https;
pub mod module_source;
pub mod prose;
pub mod redact;
pub mod version;
