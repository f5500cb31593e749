//! The findings that ask a person for a decision, and what an approval does to them.
//!
//! Such a finding is a *question*. A rule only states it. Here it gets the digest by which an approval knows it, and
//! then either a waiver or the sentence that says how to get one.

use foldhash::HashMap;

use crate::basics::digest::LongDigest;
use crate::basics::finding::{Finding, RuleId};
use crate::config::FailOn;
use crate::plans::Plan;
use crate::review::{Approval, ApprovalStatus, Decision};

/// Marks the questions among `findings`, and waives those that `approval` covers. `label` is the approve label's name.
pub fn settle(
    findings: &mut [Finding],
    plans: &mut [Plan],
    approval: &Approval,
    label: &str,
    fail_on: FailOn,
) -> Decision {
    for finding in findings.iter_mut() {
        finding.question = is_question(finding, fail_on).then(|| digest_of(finding));
    }
    mark_resources(findings, plans);
    let decision = approval.decide(plans, &Finding::questions_outside_plans(findings), label);
    for finding in findings.iter_mut().filter(|finding| finding.question.is_some()) {
        // A push that adds one change leaves the approval of the others standing.
        let is_still_approved = is_about_values(finding.rule)
            && place(finding).is_some_and(|(stack, address)| decision.approves_change(stack, address));
        finding.waived = decision.status == ApprovalStatus::Granted || is_still_approved;
        if !finding.waived {
            finding.message = format!("{} {}", finding.message, decision.advice);
        }
    }
    decision
}

/// Whether an approval can waive the finding.
pub fn is_question(finding: &Finding, fail_on: FailOn) -> bool {
    match finding.rule {
        RuleId::ProtectedResource | RuleId::MaxDestroy | RuleId::ReviewRequired => true,
        // What does not block needs no label, and so cannot void one either.
        RuleId::StatefulDestroy
        | RuleId::AccessWidened
        | RuleId::SafeguardRemoved
        | RuleId::LikelyRename
        | RuleId::PolicyChanged => fail_on.blocks(finding.severity),
        _ => false,
    }
}

fn is_about_values(rule: RuleId) -> bool {
    matches!(rule, RuleId::ReviewRequired | RuleId::AccessWidened | RuleId::SafeguardRemoved)
}

/// A comment stores this digest, so it covers only what the finding shows.
fn digest_of(finding: &Finding) -> LongDigest {
    let statement = finding.statement.as_ref().unwrap_or(&finding.message);
    LongDigest::of([finding.rule.id(), statement].map(str::as_bytes))
}

fn place(finding: &Finding) -> Option<(&str, &str)> {
    finding.plan.as_deref().zip(finding.address.as_deref())
}

/// Ties each question about a risk or a move to its resource. An approval knows losses and `review` matches anyway.
fn mark_resources(findings: &[Finding], plans: &mut [Plan]) {
    let mut by_place: HashMap<(&str, &str), Vec<&Finding>> = HashMap::default();
    for finding in findings.iter().filter(|finding| finding.question.is_some()) {
        if let Some(place) = place(finding) {
            by_place.entry(place).or_default().push(finding);
        }
    }
    for plan in plans {
        for resource in &mut plan.resources {
            let Some(findings) = by_place.get(&(plan.name.as_str(), resource.address.as_str())) else { continue };
            let is_unknown_to_approval = |finding: &&&Finding| match finding.rule {
                RuleId::AccessWidened | RuleId::SafeguardRemoved => true,
                RuleId::ProtectedResource => !resource.is_loss(),
                _ => false,
            };
            let digests: Vec<LongDigest> =
                findings.iter().filter(is_unknown_to_approval).filter_map(|it| it.question).collect();
            resource.question =
                (!digests.is_empty()).then(|| LongDigest::of(digests.iter().map(|digest| &digest.0[..])));
        }
    }
}
