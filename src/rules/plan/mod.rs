//! The rules about one plan.

mod check_failed;
mod drift;
mod likely_rename;
mod max_destroy;
mod plan_failed;
mod plan_incomplete;
mod plan_partial;
mod protected_resource;
mod stateful_destroy;

use crate::approval::Standing;
use crate::config::Policy;
use crate::finding::{Finding, RuleId};
use crate::plan::Plan;
use crate::prose::code;

/// What the rules know.
pub struct Facts<'a> {
    pub plan: &'a Plan,
    pub policy: &'a Policy,
    pub approval: Standing,
    /// The label that approves destroys; none outside a pull request.
    pub approve_label: Option<&'a str>,
}

const RULES: [fn(&Facts) -> Vec<Finding>; 9] = [
    plan_failed::check,
    plan_incomplete::check,
    plan_partial::check,
    check_failed::check,
    protected_resource::check,
    max_destroy::check,
    stateful_destroy::check,
    likely_rename::check,
    drift::check,
];

pub fn judge(facts: &Facts) -> Vec<Finding> {
    let graded = RULES.iter().flat_map(|rule| rule(facts)).filter_map(|finding| facts.policy.grade(finding));
    let mut findings: Vec<Finding> = graded.map(|finding| finding.in_plan(&facts.plan.name)).collect();
    stateful_destroy::drop_repeats(&mut findings);
    findings
}

impl Facts<'_> {
    /// The plan as the subject of a sentence.
    fn subject(&self) -> String {
        if self.plan.name == "." { "The plan".to_owned() } else { code(&self.plan.name) }
    }

    /// A finding that an approval waives. Until then, it says how to get one.
    fn waivable(&self, rule: RuleId, statement: String) -> Finding {
        let message = match (self.approval, self.approve_label) {
            (Standing::Granted, _) => statement,
            (Standing::Void, Some(label)) => {
                format!("{statement} To allow it, remove the label {} and add it again.", code(label))
            }
            (Standing::None, Some(label)) => format!("{statement} To allow it, add the label {}.", code(label)),
            (_, None) => format!("{statement} To allow it, pass `--allow-destroy`."),
        };
        Finding { waived: self.approval == Standing::Granted, ..Finding::new(rule, message) }
    }
}
