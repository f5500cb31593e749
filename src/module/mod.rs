//! Finds modules and reads them.

use std::path::Path;

/// Whether comparing a module with its past takes the old content of this changed file.
pub fn needs_base_content(path: &Path) -> bool {
    const SUFFIXES: [&str; 11] = [
        ".tf",
        ".tf.json",
        ".tofu",
        ".tofu.json",
        ".tftest.hcl",
        ".tftest.json",
        ".tofutest.hcl",
        ".tofutest.json",
        ".tftpl",
        ".tpl",
        ".tmpl",
    ];
    path.file_name().and_then(|name| name.to_str()).is_some_and(|name| SUFFIXES.iter().any(|end| name.ends_with(end)))
}
