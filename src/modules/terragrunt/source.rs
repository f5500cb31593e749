//! Where a unit's module comes from.

use std::path::{Path, PathBuf};

use crate::basics::file::tidy;
use crate::modules::eval::Value;

/// The `source` of a unit's `terraform` block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnitSource {
    /// The absolute path of the module's folder.
    Local(PathBuf),
    /// The `source` and `version` that a `module` block would give for the same module.
    Remote {
        source: String,
        version: Option<String>,
    },
    /// Only a run can tell which of these it is. None of them is `Unknown`.
    OneOf(Vec<UnitSource>),
    /// Only its start is known, which shows that it is not in this checkout.
    UnknownRemote,
    Unknown,
}

impl UnitSource {
    /// The folders in this checkout that the module may come from.
    pub fn folders(&self) -> Vec<&Path> {
        match self {
            Self::Local(folder) => vec![folder],
            Self::OneOf(sources) => sources.iter().flat_map(Self::folders).collect(),
            Self::Remote { .. } | Self::UnknownRemote | Self::Unknown => Vec::new(),
        }
    }

    /// It is `None` for an empty source, which Terragrunt takes as none.
    pub(super) fn of(value: &Value, unit: &Path) -> Option<Self> {
        let text = match value {
            Value::Text(text) => text.trim(),
            Value::Partial(_) if value.path_start().is_some_and(is_remote) => return Some(Self::UnknownRemote),
            Value::OneOf(_) => {
                let sources: Vec<Self> = value.outcomes().filter_map(|value| Self::of(value, unit)).collect();
                return Some(if sources.contains(&Self::Unknown) { Self::Unknown } else { Self::OneOf(sources) });
            }
            _ => return Some(Self::Unknown),
        };
        if text.is_empty() {
            return None;
        }
        if let Some(address) = text.strip_prefix("tfr://") {
            let (address, query) = address.split_once('?').unwrap_or((address, ""));
            let version = query.split('&').find_map(|pair| pair.strip_prefix("version="));
            let source = address.trim_start_matches('/').trim_end_matches("//.").to_owned();
            return Some(Self::Remote { source, version: version.map(str::to_owned) });
        }
        if is_remote(text) {
            return Some(Self::Remote { source: text.to_owned(), version: None });
        }
        let path = text.trim_start_matches("file::").trim_start_matches("file://");
        let path = path.split_once('?').map_or(path, |(path, _)| path);
        Some(Self::Local(tidy(&unit.join(path.replace('\\', "/")))))
    }
}

/// Unlike a `module` block, a unit takes a bare path such as `modules/app` for a folder.
fn is_remote(source: &str) -> bool {
    if source.starts_with("file:") || source.starts_with(['.', '/']) {
        return false;
    }
    let host = source.split('/').next().unwrap_or(source);
    source.contains("::")
        || source.contains("://")
        || host.contains('@')
        || matches!(host, "github.com" | "gitlab.com" | "bitbucket.org")
        || host.ends_with(".amazonaws.com")
        || host.ends_with(".googleapis.com")
}
