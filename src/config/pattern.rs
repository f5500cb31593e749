//! The patterns over files and folders in the configuration: plan lines and paths.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use foldhash::HashMap;
use globset::{Glob, GlobBuilder, GlobMatcher};

use crate::basics::file;

/// One line of `plans`, `--plan` or the input `plan`: `[NAME=]GLOB`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanLine {
    pub name: Option<String>,
    pub glob: String,
}

impl PlanLine {
    pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

    /// What is left of the glob inside `folder`, which starts where the glob does. `None` if it matches nothing there.
    pub(super) fn glob_inside(&self, folder: &str) -> Option<String> {
        let glob = tidy_path(&self.glob);
        let mut rest = glob.as_str();
        for name in folder.split('/') {
            match rest.split_once('/')? {
                ("**", _) => break,
                (part, inner) if part.parse::<PathPattern>().is_ok_and(|part| part.matches(name)) => rest = inner,
                _ => return None,
            }
        }
        Some(rest.to_owned())
    }
}

impl FromStr for PlanLine {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let line = line.trim();
        // A path that holds `=` can be written with a leading `./`.
        let named = line.split_once('=').filter(|(name, _)| !name.starts_with("./") && !name.starts_with('/'));
        let (name, glob) = named.map_or((None, line), |(name, glob)| (Some(name.trim()), glob.trim()));
        if glob.is_empty() || name == Some("") {
            return Err(format!("{line:?} is not a plan line: expected FILE, GLOB or NAME=FILE"));
        }
        Ok(Self { name: name.map(tidy_path), glob: glob.to_owned() })
    }
}

/// `./envs\dev/` as `envs/dev`.
pub fn tidy_path(path: &str) -> String {
    let parts: Vec<&str> = path.trim().split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// A glob over plan names and module paths. `*` stops at a slash, and `a/**` takes in `a` itself.
#[derive(Clone, Debug)]
pub struct PathPattern {
    glob: Glob,
    /// `None` for a plain path or `path/**`. Those are most, and are compared as text, which needs no compiling.
    matcher: Option<Arc<GlobMatcher>>,
}

impl PathPattern {
    pub fn matches(&self, path: &str) -> bool {
        let takes_contents = self.as_str().ends_with("/**");
        match &self.matcher {
            Some(matcher) => matcher.is_match(path) || (takes_contents && matcher.is_match(format!("{path}/"))),
            None => {
                let rest = path.strip_prefix(self.fixed_folder());
                rest.is_some_and(|rest| rest.is_empty() || (takes_contents && rest.starts_with('/')))
            }
        }
    }

    /// Matches the path or a folder above it.
    pub fn covers(&self, path: &str) -> bool {
        self.matches(path) || path.match_indices('/').any(|(end, _)| self.matches(&path[..end]))
    }

    /// The folders at the start of the pattern, up to the first that has a wildcard.
    pub fn fixed_folder(&self) -> &str {
        let text = self.as_str();
        match text.find(PlanLine::WILDCARDS) {
            Some(wildcard) => &text[..text[..wildcard].rfind('/').unwrap_or(0)],
            None => text,
        }
    }

    /// Whether some folder below `dir` matches.
    pub fn matches_a_folder_in(&self, dir: &Path) -> bool {
        let depth = if self.as_str().contains("**") { None } else { Some(self.as_str().split('/').count()) };
        let mut walk = ignore::WalkBuilder::new(dir.join(self.fixed_folder()));
        let entries = walk.standard_filters(false).hidden(true).max_depth(depth).build().flatten();
        entries.filter(|entry| entry.path().is_dir()).any(|entry| self.matches(&file::relative(entry.path(), dir)))
    }

    pub fn as_str(&self) -> &str {
        self.glob.glob()
    }
}

impl PartialEq for PathPattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl FromStr for PathPattern {
    type Err = globset::Error;

    fn from_str(pattern: &str) -> Result<Self, globset::Error> {
        let text = tidy_path(pattern);
        let glob = GlobBuilder::new(&text).literal_separator(true).build()?;
        let has_wildcard = text.strip_suffix("/**").unwrap_or(&text).contains(PlanLine::WILDCARDS);
        Ok(Self { matcher: has_wildcard.then(|| Arc::new(glob.compile_matcher())), glob })
    }
}

/// The `paths` of a list's entries, arranged so that a name is compared only with the patterns that may match it.
#[derive(Debug, Default)]
pub struct PatternIndex {
    /// Each pattern with its entry's position, by the folder that it starts with.
    by_folder: HashMap<String, Vec<(usize, PathPattern)>>,
    /// The positions of the entries without `paths`, which match every name.
    unbounded: Vec<usize>,
}

impl PatternIndex {
    pub fn new<'a>(entries: impl Iterator<Item = Option<&'a [PathPattern]>>) -> Self {
        let mut index = Self::default();
        for (position, paths) in entries.enumerate() {
            index.unbounded.extend(paths.is_none().then_some(position));
            for pattern in paths.unwrap_or_default() {
                index.by_folder.entry(pattern.fixed_folder().to_owned()).or_default().push((position, pattern.clone()));
            }
        }
        index
    }

    /// The positions of the entries that match any of `names`.
    pub fn matching(&self, names: &[&str]) -> BTreeSet<usize> {
        let mut positions: BTreeSet<usize> = self.unbounded.iter().copied().collect();
        for name in names {
            let folders = name.match_indices('/').map(|(slash, _)| &name[..slash]).chain(["", name]);
            let candidates = folders.filter_map(|folder| self.by_folder.get(folder)).flatten();
            positions.extend(candidates.filter(|(_, pattern)| pattern.matches(name)).map(|(position, _)| position));
        }
        positions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_pattern_takes_in_its_own_folder() {
        let pattern = |text: &str| text.parse::<PathPattern>().unwrap();
        assert!(pattern("./sandbox/**").matches("sandbox") && pattern("sandbox/**").matches("sandbox/a/b"));
        assert!(!pattern("envs/*").matches("envs") && !pattern("envs/*").matches("envs/a/b"));
        assert!(pattern("envs\\dev/").covers("envs/dev/db") && !pattern("envs/dev").covers("envs/dev2"));
    }
}
