//! The rules about one apply.

pub mod apply_failed;

use super::{Check, RULES};
use crate::basics::finding::Finding;
use crate::config::Policy;
use crate::plans::apply::Apply;

/// The findings of every rule about applies, at their configured severity.
pub fn judge(apply: &Apply, policy: &Policy) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in RULES {
        if let Check::Apply(check) = rule.check {
            let graded = check(apply).into_iter().filter_map(|finding| rule.grade(finding, policy));
            findings.extend(graded.map(|finding| finding.in_plan(&apply.name)));
        }
    }
    findings
}
