//! Tells a misspelt resource type from one that the table has merely never seen.

use strsim::osa_distance;

use super::{Recording, table};

/// A name that takes more slips than this to become a recorded one is taken for another type.
const MAX_SLIPS: usize = 2;

/// The recorded type that `written` is probably meant to be. It is `None` if some release has `written` itself.
pub fn near_miss(written: &str) -> Option<String> {
    let plain = written.to_ascii_lowercase().replace('-', "_");
    let (prefix, _) = plain.split_once('_')?;
    let name_of = |recording: &Recording| recording.source.rsplit('/').next().unwrap_or_default();
    // `awscc` is a provider of its own, while `azure` is short for one.
    let is_like = |name: &str| osa_distance(prefix, name) <= 1 || (prefix.len() > 3 && name.starts_with(prefix));
    let recordings: Vec<&Recording> = Recording::every().iter().filter(|it| is_like(name_of(it))).collect();
    if recordings.iter().any(|recording| !table::rows(recording, "resource", written).is_empty()) {
        return None;
    }
    let types = recordings.into_iter().flat_map(table::resource_types);
    let similar = types.filter(|name| name.len().abs_diff(plain.len()) <= MAX_SLIPS);
    let (slips, nearest) = similar.map(|name| (osa_distance(&plain, &name), name)).min()?;
    (slips <= MAX_SLIPS).then_some(nearest)
}
