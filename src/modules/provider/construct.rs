//! A piece of code on which a provider's releases differ.

use super::shape::TypeShape;
use super::{Recording, ReleaseSet};
use crate::basics::prose::code;
use crate::modules::module::Location;

/// A type, argument, block, omission or read that some recorded releases take, and others reject or deprecate.
#[derive(Debug)]
pub struct Construct {
    pub location: Location,
    verb: SchemaUse,
    /// The type and the path inside it, such as `data.aws_eip.arn`.
    pub name: String,
    /// The releases that take the code around it, but not the construct itself.
    pub rejecting: ReleaseSet,
    /// Those releases, and the ones that already reject the type or block around it.
    pub failing: ReleaseSet,
    pub deprecating: ReleaseSet,
}

/// What a release holds against a construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReleaseComplaint {
    Rejected,
    /// The release is not recorded, and of the recorded ones on its two sides only one rejects the construct.
    Unknown,
    Deprecated,
}

/// What the code does with a part of a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaUse {
    Uses,
    Sets,
    /// It sets an argument to a value of this shape.
    Gives(TypeShape),
    Nests,
    Omits,
    Reads,
    /// It reads into an attribute as if that had this shape.
    ReadsAs(TypeShape),
    Ignores,
    Calls,
}

/// How the releases stand at some depth of a block or a reference.
#[derive(Clone, Copy)]
pub struct Acceptance {
    /// The releases that take the code so far, and for which the table knows what may come next.
    pub open: ReleaseSet,
    /// The releases that have rejected the code so far.
    pub failed: ReleaseSet,
    /// The releases that are blamed even for code that no other release takes.
    fetched: ReleaseSet,
}

/// What the releases that get as far as a construct make of it.
#[derive(Clone, Copy)]
pub struct Reception {
    rejecting: ReleaseSet,
    failing: ReleaseSet,
    deprecating: ReleaseSet,
}

impl Acceptance {
    /// The start of a check of some type of this kind.
    pub fn new(recording: &Recording, kind: &str) -> Self {
        Self { open: recording.covering(kind), failed: ReleaseSet::default(), fetched: recording.fetched() }
    }

    /// It is `None` if there is nothing to tell, as the open releases all take the construct quietly, or all
    /// reject it and none of them was fetched.
    pub fn receive(self, accepting: ReleaseSet, deprecated: ReleaseSet) -> Option<Reception> {
        let rejecting = if self.open.overlaps(accepting) { self.open - accepting } else { self.open & self.fetched };
        let deprecating = self.open & accepting & deprecated;
        let is_telling = !(rejecting | deprecating).is_empty();
        is_telling.then(|| Reception { rejecting, failing: self.failed | rejecting, deprecating })
    }

    pub fn has_fetched(self) -> bool {
        self.open.overlaps(self.fetched)
    }

    /// The reach inside a construct that `accepting` take, and whose content the table lists for `known`.
    pub fn enter(self, accepting: ReleaseSet, known: ReleaseSet) -> Self {
        Self { open: self.open & accepting & known, failed: self.failed | (self.open - accepting), ..self }
    }
}

impl Construct {
    pub(super) fn new(location: Location, verb: SchemaUse, name: String, reception: Reception) -> Self {
        let Reception { rejecting, failing, deprecating } = reception;
        Self { location, verb, name, rejecting, failing, deprecating }
    }

    /// What the code does, to follow its place in a message: "sets `aws_eip.vpc`".
    pub fn description(&self) -> String {
        let name = code(&self.name);
        match self.verb {
            SchemaUse::Uses => format!("uses {name}"),
            SchemaUse::Sets => format!("sets {name}"),
            SchemaUse::Gives(shape) => format!("sets {name} to {}", shape.noun()),
            SchemaUse::Nests => format!("has the block {name}"),
            SchemaUse::Omits => format!("omits {name}"),
            SchemaUse::Reads => format!("reads {name}"),
            SchemaUse::ReadsAs(shape) => format!("reads {name} as {}", shape.noun()),
            SchemaUse::Ignores => format!("ignores changes to {name}"),
            SchemaUse::Calls => format!("calls {name}"),
        }
    }

    /// The answer of a release for which `witnesses` speak. It is `None` if they take the construct quietly, or if
    /// they reject the code around it, which has its own answer.
    pub fn answer(&self, witnesses: ReleaseSet) -> Option<ReleaseComplaint> {
        if witnesses.overlaps(self.rejecting) {
            return Some(if (witnesses - self.failing).is_empty() {
                ReleaseComplaint::Rejected
            } else {
                ReleaseComplaint::Unknown
            });
        }
        (!witnesses.is_empty() && (witnesses - self.deprecating).is_empty()).then_some(ReleaseComplaint::Deprecated)
    }

    pub fn is_omission(&self) -> bool {
        self.verb == SchemaUse::Omits
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.verb == other.verb && self.name == other.name
    }
}
