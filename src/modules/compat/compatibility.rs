//! What stands between a module, or one piece of its code, and each release.
//!
//! Take a module that declares `>= 1.3`, calls `strcontains()`, which came in Terraform 1.5, guards a null with `&&`,
//! which is safe from 1.12, and has a test that mocks a provider, which 1.6 reads but only 1.7 understands. For Terraform:
//!
//! | Set or query    | Releases           | Because                                                     |
//! |-----------------|--------------------|-------------------------------------------------------------|
//! | `refused`       | before 1.3         | of the constraint                                           |
//! | `unfit`         | before 1.5         | of the function                                             |
//! | `failing`       | before 1.5, and 1.6| of the function and the test                                |
//! | `suspect`       | before 1.12        | of the guard                                                |
//! | `admitted()`    | from 1.3           | the constraint lets them in                                 |
//! | `runnable()`    | from 1.5           | they run the code, so 1.5 is the report's `minimum`         |
//! | `misled()`      | 1.3 and 1.4        | the constraint lets them in, and then the code fails        |
//! | `supported()`   | 1.5, and from 1.7  | nothing refuses or fails them                               |
//! | `cleared()`     | from 1.12          | nothing is even in doubt, so a constraint could let them in |

use super::Versions;
use crate::basics::version::Release;

/// The releases that something stands against, by the kind of obstacle. The sets may overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Compatibility {
    /// The releases that a constraint excludes.
    pub refused: Versions,
    /// The releases that a constraint excludes, but that do not enforce it.
    pub ignored: Versions,
    /// The releases that reject the module for another reason, or of which tfcheck cannot tell.
    pub failing: Versions,
    /// The part of `failing` that is certain.
    pub broken: Versions,
    /// The part of `failing` that comes from the code itself, and not from a constraint or a test.
    pub unfit: Versions,
    /// The releases that load the module, but on which a plan probably fails.
    pub suspect: Versions,
    /// The releases on which a plan may fail for values that tfcheck cannot work out. No rule reports them.
    pub unjudged: Versions,
}

impl Compatibility {
    /// The compatibility of code that `failing` cannot run, which is certain but for `doubtful`.
    pub fn of_code(failing: Versions, doubtful: &Versions) -> Self {
        Self { broken: failing.without(doubtful), unfit: failing.clone(), failing, ..Self::default() }
    }

    /// The releases that no constraint refuses and nothing fails.
    pub fn supported(&self) -> Versions {
        self.unsupported().complement()
    }

    pub fn supports(&self, release: Release) -> bool {
        !self.refused.contains(release) && !self.failing.contains(release)
    }

    /// The releases that are not supported, those of which tfcheck cannot tell included.
    pub fn unsupported(&self) -> Versions {
        self.refused.or(&self.failing)
    }

    /// The releases that certainly reject the module.
    pub fn rejecting(&self) -> Versions {
        self.refused.or(&self.broken)
    }

    /// The releases whose number every constraint admits.
    pub fn admitted(&self) -> Versions {
        self.excluded().complement()
    }

    /// The releases whose number some constraint excludes, whether or not they enforce it.
    pub fn excluded(&self) -> Versions {
        self.refused.or(&self.ignored)
    }

    /// The releases that can run the code, whatever it declares.
    pub fn runnable(&self) -> Versions {
        self.unfit.complement()
    }

    /// The releases that every constraint admits, but that certainly cannot run the code.
    pub fn misled(&self) -> Versions {
        self.admitted().and(&self.unfit).and(&self.broken)
    }

    /// The releases that nothing stands against or puts in doubt, constraints aside.
    pub fn cleared(&self) -> Versions {
        self.failing.or(&self.suspect).or(&self.unjudged).complement()
    }

    /// Whether nothing stands against any release.
    pub fn is_clear(&self) -> bool {
        *self == Self::default()
    }

    /// Adds what stands against another piece of code.
    pub fn add(&mut self, other: &Self) {
        *self = Self::from_sets(|pick| pick(self).or(pick(other)));
    }

    /// The same, as far as it concerns `releases`.
    pub fn within(&self, releases: &Versions) -> Self {
        Self::from_sets(|pick| pick(self).and(releases))
    }

    /// Builds each set with `set`, which is given the function that picks that set from a `Compatibility`.
    fn from_sets(set: impl Fn(fn(&Self) -> &Versions) -> Versions) -> Self {
        Self {
            refused: set(|it| &it.refused),
            ignored: set(|it| &it.ignored),
            failing: set(|it| &it.failing),
            broken: set(|it| &it.broken),
            unfit: set(|it| &it.unfit),
            suspect: set(|it| &it.suspect),
            unjudged: set(|it| &it.unjudged),
        }
    }
}

/// The compatibility of all the parts together.
impl FromIterator<Self> for Compatibility {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let parts: Vec<Self> = parts.into_iter().collect();
        Self::from_sets(|pick| parts.iter().map(|part| pick(part).clone()).collect())
    }
}
