//! What stands between a module, or one piece of its code, and each release.

use super::Versions;
use crate::version::Release;

#[derive(Clone, Debug, Default)]
pub struct Compatibility {
    /// A constraint excludes them.
    pub refused: Versions,
    /// A constraint excludes them, but they do not enforce it.
    pub ignored: Versions,
    /// They reject the module for another reason, or tfcheck cannot tell.
    pub failing: Versions,
    /// The part of `failing` that is certain.
    pub broken: Versions,
    /// The part of `failing` that comes from the code itself, and not from a constraint or a test.
    pub unfit: Versions,
    /// They load the module, but a plan probably fails.
    pub suspect: Versions,
}

impl Compatibility {
    /// Of code that `failing` cannot run, which is certain but for `doubtful`.
    pub fn of_code(failing: Versions, doubtful: &Versions) -> Self {
        Self { broken: failing.without(doubtful), unfit: failing.clone(), failing, ..Self::default() }
    }

    pub fn supported(&self) -> Versions {
        self.refused.or(&self.failing).complement()
    }

    pub fn supports(&self, release: Release) -> bool {
        !self.refused.contains(release) && !self.failing.contains(release)
    }

    /// The releases whose number every constraint admits.
    pub fn admitted(&self) -> Versions {
        self.refused.or(&self.ignored).complement()
    }

    pub fn is_clear(&self) -> bool {
        [&self.refused, &self.ignored, &self.failing, &self.suspect].iter().all(|set| set.is_empty())
    }

    /// Adds what stands against another piece of code.
    pub fn add(&mut self, other: &Self) {
        *self = Self::from_sets(|pick| pick(self).or(pick(other)));
    }

    pub fn within(&self, releases: &Versions) -> Self {
        Self::from_sets(|pick| pick(self).and(releases))
    }

    fn from_sets(set: impl Fn(fn(&Self) -> &Versions) -> Versions) -> Self {
        Self {
            refused: set(|it| &it.refused),
            ignored: set(|it| &it.ignored),
            failing: set(|it| &it.failing),
            broken: set(|it| &it.broken),
            unfit: set(|it| &it.unfit),
            suspect: set(|it| &it.suspect),
        }
    }
}

/// All of them together.
impl FromIterator<Self> for Compatibility {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let parts: Vec<Self> = parts.into_iter().collect();
        Self::from_sets(|pick| parts.iter().map(|part| pick(part).clone()).collect())
    }
}
