//! One file a rule: facts in, findings out.

use crate::config::Settings;
use crate::finding::{Finding, RuleId};
use crate::plan::{Plan, Status};

pub fn judge_plans(plans: &[Plan], _settings: &Settings) -> Vec<Finding> {
    let bad = plans.iter().filter(|plan| matches!(plan.status, Status::Failed | Status::Unreadable));
    bad.map(|plan| Finding::new(RuleId::PlanIncomplete, plan.fault.clone().unwrap_or_default())).collect()
}
