//! The attribute paths that the key `volatile` leaves out of a fingerprint.

use crate::plans::AddressPattern;

/// An attribute path that differs in every plan of the resources that match, such as `tags.DeployedAt`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VolatilePath {
    pub resources: AddressPattern,
    pub path: String,
}

/// A path with dots in place of its brackets: `metadata[0].labels["app"]` becomes `metadata.0.labels.app`.
pub fn dotted(path: &str) -> String {
    path.trim().replace("[\"", ".").replace("\"]", "").replace('[', ".").replace(']', "")
}

/// What is left of each of `paths` inside the entry `key`, or `None` if one of them names that entry.
pub(super) fn inside_entry<'p>(paths: &[&'p str], key: &str) -> Option<Vec<&'p str>> {
    let mut inside = Vec::new();
    for path in paths {
        // A key can hold dots, as `app.kubernetes.io/version` does, so the path is not split beforehand.
        for rest in [path.strip_prefix(key), path.strip_prefix('*')].into_iter().flatten() {
            if rest.is_empty() {
                return None;
            }
            inside.extend(rest.strip_prefix('.'));
        }
    }
    Some(inside)
}

/// The same for an item of a list. A path that gives no index goes on in every item.
pub(super) fn inside_item<'p>(paths: &[&'p str], index: usize) -> Option<Vec<&'p str>> {
    if paths.is_empty() {
        return Some(Vec::new());
    }
    let mut inside = inside_entry(paths, &index.to_string())?;
    inside.extend(paths.iter().filter(|path| !path.starts_with('*')));
    Some(inside)
}
