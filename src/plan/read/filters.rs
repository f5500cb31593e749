//! What the configuration keeps out of one stack's plan.

use crate::plan::VolatilePath;
use crate::redact::Mask;

/// The part of a stack's policy that readers need while they still hold whole values.
#[derive(Clone, Debug, Default)]
pub struct Filters {
    pub mask: Mask,
    /// `values: hide`. Readers keep the values for the rules, but add none to a fingerprint.
    pub hides_values: bool,
    pub volatile: Vec<VolatilePath>,
}

impl Filters {
    /// Leaves out of a plan what either of the two does, and counts as volatile only what both do.
    pub fn stricter(mut self, other: &Self) -> Self {
        self.mask.add(&other.mask);
        self.hides_values |= other.hides_values;
        self.volatile.retain(|path| other.volatile.contains(path));
        self
    }
}
