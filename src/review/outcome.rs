//! The one label on a pull request that tells the outcome of its plans.

use super::forge::{Forge, PullRequest, is_same_name};
use crate::basics::base::forge::Answer;
use crate::plans::{Plan, Resource, Status};

/// What the plans of a run come to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlanOutcome {
    NoChanges,
    Changes,
    Destroys,
    Failed,
}

impl PlanOutcome {
    const ALL: [Self; 4] = [Self::NoChanges, Self::Changes, Self::Destroys, Self::Failed];

    /// `plans` is `None` after an error. A run without plans has no outcome.
    pub fn of(plans: Option<&[Plan]>) -> Option<Self> {
        let Some(plans) = plans else { return Some(Self::Failed) };
        let any = |status| plans.iter().any(|plan| plan.effective_status() == status);
        let is_destroy = |resource: &Resource| resource.destroys() && resource.is_loss();
        if plans.is_empty() {
            None
        } else if any(Status::Failed) || any(Status::Unreadable) {
            Some(Self::Failed)
        } else if !any(Status::Changes) {
            Some(Self::NoChanges)
        } else if plans.iter().flat_map(|plan| &plan.resources).any(is_destroy) {
            Some(Self::Destroys)
        } else {
            Some(Self::Changes)
        }
    }

    /// Whether `label` is one of the outcome labels.
    pub fn is_label(label: &str, prefix: &str) -> bool {
        Self::ALL.iter().any(|outcome| is_same_name(&outcome.label(prefix), label))
    }

    fn label(self, prefix: &str) -> String {
        let word = match self {
            Self::NoChanges => "no-changes",
            Self::Changes => "changes",
            Self::Destroys => "destroys",
            Self::Failed => "failed",
        };
        format!("{prefix}{word}")
    }
}

/// Leaves the label of `outcome` as the only outcome label on the pull request.
pub fn set_label(forge: &dyn Forge, pull: &PullRequest, prefix: &str, outcome: Option<PlanOutcome>) -> Answer<()> {
    let others = PlanOutcome::ALL.into_iter().filter(|other| Some(*other) != outcome).map(|other| other.label(prefix));
    for stale in others.filter(|label| pull.has_label(label)) {
        forge.remove_label(pull.number, &stale)?;
    }
    match outcome.map(|outcome| outcome.label(prefix)) {
        Some(label) if !pull.has_label(&label) => forge.add_label(pull.number, &label),
        _ => Ok(()),
    }
}
