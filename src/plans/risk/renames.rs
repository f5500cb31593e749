//! Weighs the changes of one plan against each other, so that a rename or a teardown raises nothing.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::glob::glob;
use super::{Assessment, Risk};

/// How many changes with the same risk are tried as the other half of a rename, which keeps the work linear.
const MAX_CANDIDATES: usize = 500;

/// Takes out the risks of a guard that goes together with what it guarded, and those that another change undoes: a
/// resource that is renamed without a `moved` block is destroyed and created as it was.
pub fn drop_harmless(assessments: &mut [&mut Assessment]) {
    let kept = kept_risks(assessments);
    for (assessment, risks) in assessments.iter_mut().zip(kept) {
        assessment.risks = risks;
    }
}

fn kept_risks(assessments: &[&mut Assessment]) -> Vec<Vec<Risk>> {
    let mut destroyed_types: HashMap<&str, Vec<&str>> = HashMap::default();
    let mut undoers: HashMap<(&str, &Risk), VecDeque<&Assessment>> = HashMap::default();
    for assessment in assessments {
        if let Some(id) = &assessment.destroyed_id {
            destroyed_types.entry(id).or_default().push(&assessment.type_name);
        }
        for risk in &assessment.opposite_risks {
            undoers.entry((family(&assessment.type_name), risk)).or_default().push_back(assessment);
        }
    }
    let guards_nothing = |assessment: &Assessment| {
        let Some((id, pattern)) = &assessment.guarded else { return false };
        destroyed_types.get(id.as_str()).is_some_and(|types| types.iter().any(|type_name| glob(pattern, type_name)))
    };
    let mut kept = Vec::new();
    for assessment in assessments {
        let mut risks = Vec::new();
        for risk in assessment.risks.iter().filter(|_| !guards_nothing(assessment)) {
            let candidates = undoers.get_mut(&(family(&assessment.type_name), risk));
            if !candidates.is_some_and(|candidates| take_same_object(candidates, assessment)) {
                risks.push(risk.clone());
            }
        }
        kept.push(risks);
    }
    kept
}

/// Takes out of `candidates` the first that can be the same object. An update has no other half.
fn take_same_object(candidates: &mut VecDeque<&Assessment>, assessment: &Assessment) -> bool {
    let agrees = |other: &&Assessment| {
        let differs = |(attribute, value): &(&str, String)| {
            other
                .identity
                .iter()
                .any(|(other_attribute, other_value)| attribute == other_attribute && value != other_value)
        };
        !assessment.identity.iter().any(differs)
    };
    let position = candidates.iter().take(MAX_CANDIDATES).position(agrees);
    position.filter(|_| !assessment.is_update).and_then(|position| candidates.remove(position)).is_some()
}

/// The AWS provider has two types for one thing, and advises moving from the first to the second.
fn family(type_name: &str) -> &str {
    if type_name == "aws_security_group_rule" { "aws_vpc_security_group_ingress_rule" } else { type_name }
}
