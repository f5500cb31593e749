//! Finds the providers and remote modules whose version a change moves.

use foldhash::HashMap;

use super::{Admitted, Declared, ProviderTrees};
use crate::basics::module_source::ModuleSource;
use crate::modules::module::{Call, ModuleId, Target};

/// A version, a constraint or a git ref, before and after a change.
#[derive(Debug, PartialEq, Eq)]
pub struct VersionMove {
    /// A provider's source address, or a call such as `module.vpc`.
    pub name: String,
    pub from: String,
    pub to: String,
}

impl VersionMove {
    /// Where both sides lock a provider, the lock tells. Elsewhere the module's own constraints do.
    pub fn of_providers(before: (&ProviderTrees, ModuleId), after: (&ProviderTrees, ModuleId)) -> Vec<Self> {
        let (trees, id) = after;
        let mut sources: Vec<&String> = trees.of_module(id).keys().chain(trees.lock(id).providers.keys()).collect();
        sources.sort();
        sources.dedup();
        let moved = |source: &String| {
            let locked = [before, after].map(|(trees, id)| trees.lock(id).providers.get(source));
            let [from, to] = match locked {
                [Some(old), Some(new)] => [old, new].map(|locked| locked.version.to_string()),
                _ => [before, after].map(|(trees, id)| joined(trees.top(id, source).constraints)),
            };
            Self::new(source, from, to)
        };
        sources.into_iter().filter_map(moved).collect()
    }

    /// A call that now names another source has not moved, since the two versions cannot be compared.
    pub fn of_calls<'a>(before: impl Iterator<Item = &'a Call>, after: impl Iterator<Item = &'a Call>) -> Vec<Self> {
        let old: HashMap<String, ModuleSource> = before.filter_map(remote).map(|it| (it.name.clone(), it)).collect();
        let moved = |new: ModuleSource| {
            let old = old.get(&new.name).filter(|old| old.source == new.source)?;
            Self::new(&format!("module.{}", new.name), old.version.clone()?, new.version?)
        };
        after.filter_map(remote).filter_map(moved).collect()
    }

    fn new(name: &str, from: String, to: String) -> Option<Self> {
        let is_respelt = admitted(&from).is_some_and(|old| admitted(&to) == Some(old));
        let has_moved = !from.is_empty() && !to.is_empty() && from != to && !is_respelt;
        has_moved.then(|| Self { name: name.to_owned(), from: bare(&from), to: bare(&to) })
    }

    /// Whether the oldest or the newest admitted major has risen.
    pub fn is_new_major(&self) -> bool {
        let (Some(old), Some(new)) = (admitted(numbered(&self.from)), admitted(numbered(&self.to))) else {
            return false;
        };
        match (old.last_major(), new.last_major()) {
            (Some(old_last), Some(new_last)) => new_last > old_last,
            (Some(_), None) => true,
            (None, _) => new.floor().major > old.floor().major,
        }
    }
}

fn joined(constraints: &[Declared]) -> String {
    let mut texts: Vec<&str> = constraints.iter().map(|declared| declared.text.as_str()).collect();
    texts.dedup();
    texts.join(", ")
}

/// The source and version of a remote call, without the credentials that a URL can carry.
fn remote(call: &Call) -> Option<ModuleSource> {
    let Target::Remote { source, version } = &call.target else { return None };
    Some(ModuleSource::new(&call.name, source, version.as_deref()))
}

/// `5.31.0` for `= 5.31.0`.
fn bare(text: &str) -> String {
    text.trim().trim_start_matches('=').trim_start().to_owned()
}

/// The version at the end of a tag such as `vpc-v1.2.0` or `modules/vpc/1.2.0`. Any other text stays as it is.
fn numbered(text: &str) -> &str {
    if !text.starts_with(char::is_alphabetic) {
        return text;
    }
    let mut ends = std::iter::once(text).chain(text.match_indices(['/', '-', '_']).map(|(at, _)| &text[at + 1..]));
    ends.find(|end| end.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())).unwrap_or(text)
}

/// It is `None` for a branch, a commit or a prerelease.
fn admitted(text: &str) -> Option<Admitted> {
    let may_be_commit = text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if may_be_commit { None } else { Admitted::by(&text.parse().ok()?) }
}
