//! Finds modules, reads them, and follows the calls between them.
//!
//! A `Folder` holds the bytes of one module's files, read through `Files`, which shows either the checkout or its base.
//! A `Config` is those files parsed and put together as one engine sees them, with overrides applied. Syntax trees are
//! large, so they live only while one folder is looked at. What outlasts them is the folder's `Node` in the `Graph`:
//! its `Outline`, with its calls and the paths that it reads, and whatever the graph's user asked to have analysed.
//!
//! This folder knows nothing of releases, providers or interfaces. Those analyses import it.

mod call;
mod config;
mod discover;
mod files;
mod folder;
mod graph;
mod installed;
pub mod mentions;
mod name;
mod outline;
mod pin;
mod reads;
mod redacted_source;
mod schema;
mod scope;
mod source_file;
mod submodule;
mod unit;
mod var_files;
mod written_values;

use std::path::Path;

pub use call::{Call, Overlay, Target};
pub use config::Config;
pub use discover::{discover, holds_examples};
pub use files::Files;
pub use folder::{File, FileSet, Folder, Syntax};
pub use graph::{DeadEnd, Edge, Fetched, Graph, Loader, ModuleId, Node, Obstacle, Package, Remote};
pub use name::{FileName, FilePurpose};
pub use outline::{EngineView, Outline, Parsed};
pub use pin::{Pin, PinChanges, PinnedTool, Pins, is_pin_file, pinned_version};
pub use reads::PathRead;
pub use redacted_source::RedactedSource;
pub use scope::{MODULE_PATH, ModuleScope};
pub use source_file::{Location, SourceFile};
pub use unit::UnitFiles;

/// The file in which a root module locks its providers.
pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// Whether comparing a module with its past takes the old content of this changed file.
pub fn needs_base_content(path: &Path) -> bool {
    FileName::of(path).is_some()
        || crate::modules::terragrunt::needs_base_content(path)
        || path.ends_with(LOCK_FILE)
        || is_pin_file(path)
        || is_backend_file(path)
        || path.to_string_lossy().trim_end_matches(".json").ends_with(".tfvars")
        || path.extension().is_some_and(|end| end == "tftpl" || end == "tpl" || end == "tmpl")
}

/// Whether a file is named as those are that `init` is given as `-backend-config`.
pub fn is_backend_file(path: &Path) -> bool {
    let is_for_backend = path.iter().rev().take(2).any(|name| name.to_string_lossy().contains("backend"));
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("tfbackend") => true,
        Some("hcl" | "conf" | "config") => is_for_backend,
        _ => false,
    }
}
