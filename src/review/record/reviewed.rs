//! Whether a plan may be applied: it must be within what was reviewed, and undo no later merge.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Record;
use super::compare::{self, Comparison, Holding};
use super::later::LaterMerges;
use super::objection::Objection;
use super::values::Grain;
use crate::basics::digest::Digest;
use crate::basics::prose::code;
use crate::plans::Plan;

/// What the plans of a run must match before they are applied.
#[derive(Clone, Debug)]
pub struct Reviewed {
    /// For each pull request of the push, the record of each of its comments. Or why there is none, as a clause.
    pub records: Result<Vec<Vec<Arc<Record>>>, String>,
    pub partial_applies: PartialApplies,
    /// What was merged after the commit that is applied, or why that is not known, as a clause.
    pub later: Result<LaterMerges, String>,
    /// A difference only warns: `reviewed: warn`.
    pub only_warns: bool,
}

/// The stacks in which an earlier apply of the same commit may have stopped half way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PartialApplies {
    /// Nothing keeps an account of applies, so any may have.
    pub are_unknown: bool,
    /// The digest of each stack's path.
    pub paths: BTreeSet<Digest>,
    /// The names that release 1.0 recorded.
    pub names: BTreeSet<String>,
}

impl Reviewed {
    /// Takes the plans of a report for the review.
    pub fn of_report(commit: Option<&str>, plans: &[Plan]) -> Self {
        let record = Record::of(commit.unwrap_or_default(), plans, Grain::Fine);
        Self {
            records: Ok(vec![vec![Arc::new(record)]]),
            partial_applies: PartialApplies { are_unknown: true, ..PartialApplies::default() },
            later: Ok(LaterMerges::default()),
            only_warns: false,
        }
    }

    /// Compares a plan that has changes with its review, if it has one, and says why it must not be applied.
    pub fn examine(&self, plan: &Plan) -> (Option<Comparison>, Vec<Objection>) {
        let (comparison, mut objections) = match self.holdings(plan) {
            Ok((commit, holdings)) => {
                let is_retry = self.partial_applies.include(plan);
                let comparison = Comparison { commit, ..compare::compare(plan, &holdings, is_retry) };
                let objections = comparison.differences.iter().cloned().map(Objection::Differs).collect();
                (Some(comparison), objections)
            }
            Err(reason) => (None, vec![Objection::NoReview(reason)]),
        };
        let late = match &self.later {
            Ok(later) => later.objections(plan),
            Err(reason) => vec![Objection::LaterUnknown(reason.clone())],
        };
        objections.splice(..0, late);
        (comparison, objections)
    }

    /// The commit of the first review that holds the plan's stack, and what each holds.
    fn holdings(&self, plan: &Plan) -> Result<(String, Vec<Holding<'_>>), String> {
        let (mut commit, mut holdings) = (None, Vec::new());
        for records in self.records.as_ref().map_err(Clone::clone)? {
            let mut found: Vec<_> = records.iter().filter_map(|it| Some((&it.commit, it.holding(plan)?))).collect();
            // A job that ran again under this release may have left its former comment behind.
            if found.iter().any(|(_, holding)| matches!(holding, Holding::Current(_))) {
                found.retain(|(_, holding)| matches!(holding, Holding::Current(_)));
            }
            if found.len() > 1 {
                return Err(format!("{} comments show a stack named {}", found.len(), code(&plan.name)));
            }
            if let Some((of_record, holding)) = found.pop() {
                commit.get_or_insert(of_record);
                holdings.push(holding);
            }
        }
        let absent = || format!("no whole plan of {} was shown with the same arguments", code(&plan.identity().path));
        Ok((commit.ok_or_else(absent)?.clone(), holdings))
    }
}

impl PartialApplies {
    pub fn include(&self, plan: &Plan) -> bool {
        self.are_unknown
            || self.names.contains(plan.unmasked_name())
            || (!self.paths.is_empty() && self.paths.contains(&Self::digest_of(&plan.identity().path)))
    }

    /// How a comment names a stack whose apply stopped half way.
    pub fn digest_of(path: &str) -> Digest {
        Digest::of([b"applied", path.as_bytes()])
    }
}
