//! The fold for drift that does not bear on the plans.

use super::budget::{Slot, Tier};
use super::writer::{Piece, Writer};
use crate::basics::prose::{self, code};
use crate::plans::{Plan, Resource};
use crate::render::summary;

/// The drifted objects that get no diff, by stack.
pub struct OtherDrift<'a> {
    stacks: Vec<(&'a Plan, Vec<&'a Resource>)>,
    names_stacks: bool,
}

impl<'a> OtherDrift<'a> {
    pub fn new(plans: &'a [Plan]) -> Self {
        let stacks = plans.iter().map(|plan| (plan, plan.sorted_drift().other));
        Self { stacks: stacks.filter(|(_, drift)| !drift.is_empty()).collect(), names_stacks: plans.len() > 1 }
    }

    pub fn write(&self, writer: &mut Writer) {
        let objects = self.stacks.iter().map(|(_, drift)| drift.len()).sum();
        writer.details(&summary::other_drift(objects), false, |writer| {
            for (rank, (plan, drift)) in self.stacks.iter().enumerate() {
                if !writer.wants(Slot::split(rank, 1, Tier::Fixes, Tier::Asides)) {
                    writer.leave_out(Piece::Drift, drift.len());
                    continue;
                }
                let stack = if self.names_stacks { format!("In {}: ", code(&plan.name)) } else { String::new() };
                let addresses = prose::list(drift.iter().map(|resource| code(&resource.address)), 20);
                writer.block(&format!("{stack}{addresses}. The JSON report has what changed."));
            }
        });
    }
}
