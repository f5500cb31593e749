//! What a file's name tells an engine.

use std::path::Path;

/// What the name of a file says about how an engine loads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileName {
    pub purpose: FilePurpose,
    pub is_json: bool,
    /// Only OpenTofu reads it, and then in place of its twin.
    pub is_tofu: bool,
}

/// What a file is for. Engines load files in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FilePurpose {
    Primary,
    Override,
    Test,
}

/// Each ending that Terraform reads, with its twin for OpenTofu.
const ENDINGS: [(&str, &str); 4] = [
    (".tf", ".tofu"),
    (".tf.json", ".tofu.json"),
    (".tftest.hcl", ".tofutest.hcl"),
    (".tftest.json", ".tofutest.json"),
];

impl FileName {
    /// `None` for a file that no engine loads.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
        let mut endings = ENDINGS.into_iter().flat_map(|(plain, tofu)| [plain, tofu]);
        let (stem, ending) = endings.find_map(|ending| Some((name.strip_suffix(ending)?, ending)))?;
        let purpose = match stem {
            _ if ending.contains("test") => FilePurpose::Test,
            _ if stem == "override" || stem.ends_with("_override") => FilePurpose::Override,
            _ => FilePurpose::Primary,
        };
        Some(Self { purpose, is_json: ending.ends_with(".json"), is_tofu: ending.starts_with(".tofu") })
    }
}

/// The path of the file that OpenTofu would read in place of this one.
pub fn tofu_twin(path: &Path) -> Option<std::path::PathBuf> {
    let name = path.file_name()?.to_str()?;
    ENDINGS
        .into_iter()
        .find_map(|(plain, tofu)| Some(path.with_file_name(format!("{}{tofu}", name.strip_suffix(plain)?))))
}
