//! Finds modules and reads them: which files each engine sees, what overrides replace, calls and pins.

mod call;
mod config;
mod discover;
mod files;
mod folder;
mod installed;
mod name;
mod pin;
mod schema;
mod source_file;

use std::path::Path;

pub use call::{Call, Target};
pub use config::{Config, MODULE_PATH};
pub use discover::discover;
pub use files::Files;
pub use folder::{File, FileSet, Folder, Syntax};
pub use installed::Installed;
pub use name::{FileName, Purpose};
pub use pin::{Pin, Pins};
pub use source_file::{Location, SourceFile};

/// Whether comparing a module with its past takes the old content of this changed file.
pub fn needs_base_content(path: &Path) -> bool {
    FileName::of(path).is_some() || path.extension().is_some_and(|end| end == "tftpl" || end == "tpl" || end == "tmpl")
}
