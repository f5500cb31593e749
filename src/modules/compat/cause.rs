//! One place in a module that costs it releases.

use super::feature::Feature;
use super::role::Applies;
use super::{Compatibility, Versions};
use crate::basics::prose;
use crate::basics::version::Constraint;
use crate::modules::module::Location;

/// One place in a module, with what it means for each release.
#[derive(Clone, Debug)]
pub struct Cause {
    pub reason: CauseKind,
    pub place: Location,
    /// The other places in the module that have the same reason.
    pub repeats: Vec<Location>,
    pub applies: Applies,
    pub compatibility: Compatibility,
}

/// What the code at a cause's place does. Each text is written like a finding's message, and goes on from the place: "`main.tf:3` …".
#[derive(Clone, Debug)]
pub enum CauseKind {
    /// A use of a feature, with the name that the code gives it.
    Feature(&'static Feature, String),
    /// A feature whose absence `try`, or a branch that may not be taken, hides until a plan needs the value.
    HiddenFeature(&'static Feature, String),
    /// A version constraint, with the name of its argument.
    Constraint(&'static str, Constraint),
    InvalidConstraint(String),
    Unreadable(String),
    /// An error in the files that an engine sees, such as a name that is declared twice.
    Mistake(String),
    /// The first error of a real engine.
    EngineError(String),
}

impl Cause {
    pub fn new(reason: CauseKind, place: Location, compatibility: Compatibility) -> Self {
        Self { reason, place, repeats: Vec::new(), applies: Applies::Always, compatibility }
    }

    /// Something that all of `releases` reject.
    pub fn certain(reason: CauseKind, place: Location, releases: &Versions) -> Self {
        Self::new(reason, place, Compatibility::of_code(releases.clone(), &Versions::default()))
    }

    /// Something that tfcheck could not look at, so it says nothing of any release.
    pub fn unseen(why: String, place: Location, releases: &Versions) -> Self {
        Self::new(CauseKind::Unreadable(why), place, Compatibility::of_code(releases.clone(), releases))
    }

    /// The cause as a part of the module's tests, which are no concern of its callers.
    pub fn in_tests(self) -> Self {
        Self {
            applies: Applies::InPlace,
            compatibility: Compatibility { unfit: Versions::default(), ..self.compatibility },
            ..self
        }
    }

    /// What the code at the place does, such as "calls `strcontains()`".
    pub fn description(&self) -> String {
        match &self.reason {
            CauseKind::Feature(feature, name) | CauseKind::HiddenFeature(feature, name) => {
                feature.description.replace("{}", &prose::code(name))
            }
            CauseKind::Constraint(_, constraint) => format!("requires {}", prose::code(constraint)),
            CauseKind::InvalidConstraint(text) | CauseKind::Unreadable(text) | CauseKind::Mistake(text) => text.clone(),
            CauseKind::EngineError(error) => format!("makes the engine say {}", prose::code(error)),
        }
    }

    /// Whether the cause is a file or a constraint that cannot be read, which is wrong on any release.
    pub fn is_malformed(&self) -> bool {
        matches!(self.reason, CauseKind::Unreadable(_) | CauseKind::InvalidConstraint(_))
    }

    /// Whether the cause is a version constraint, valid or not.
    pub fn is_constraint(&self) -> bool {
        matches!(self.reason, CauseKind::Constraint(..) | CauseKind::InvalidConstraint(_))
    }

    pub fn feature(&self) -> Option<&'static Feature> {
        match self.reason {
            CauseKind::Feature(feature, _) | CauseKind::HiddenFeature(feature, _) => Some(feature),
            _ => None,
        }
    }
}
