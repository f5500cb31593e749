//! Trust in an OIDC provider that does not say whose tokens it takes.
//!
//! An issuer such as GitHub signs tokens for all its customers. Only a condition on a claim, mostly the subject, keeps
//! the others out.

use super::statement::{Statement, StatementEffect, UNSHOWN};
use crate::plans::risk::Risk;
use crate::plans::risk::table::RiskRow;

/// The issuers at which anyone can get a token. With any other, only the loss of a condition is a risk.
const SHARED_ISSUERS: [&str; 5] = [
    "oidc-provider/token.actions.githubusercontent.com",
    "oidc-provider/gitlab.com",
    "oidc-provider/app.terraform.io",
    "oidc-provider/agent.buildkite.com",
    "oidc-provider/api.pulumi.com/oidc",
];
/// The claims that anyone's token can have, as whoever asks for it picks them or the provider gives them to all.
const OWNERLESS_CLAIMS: [&str; 9] = [
    "aud",
    "iss",
    "ref",
    "ref_type",
    "environment",
    "event_name",
    "workflow",
    "runner_environment",
    "repository_visibility",
];
/// How subjects start before they name an owner. A wildcard right after one of these takes everyone.
const OWNERLESS_STARTS: [&str; 5] = ["", "repo:", "project_path:", "organization:", "system:serviceaccount:"];

pub fn subject_lost(row: &RiskRow, before: &[Statement], after: &[Statement]) -> Option<Risk> {
    let is_opened = |principal: &&str| {
        let earlier: Vec<&Statement> = before
            .iter()
            .filter(|it| it.effect != StatementEffect::Deny && it.principals.patterns.contains(principal))
            .collect();
        if earlier.is_empty() {
            return SHARED_ISSUERS.iter().any(|issuer| principal.ends_with(issuer));
        }
        // A printed plan leaves out a principal that stays the same, and then the claim must show what it is.
        let is_oidc = principal.contains("oidc-provider/") || earlier.iter().any(|it| tests_subject(it));
        is_oidc && earlier.iter().all(|statement| names_someone(statement))
    };
    let open = after.iter().filter(|it| it.effect != StatementEffect::Deny && !names_someone(it));
    let mut principals = open.flat_map(|statement| &statement.principals.patterns);
    let is_lost =
        principals.any(|principal| (principal.contains(['.', ':']) || *principal == UNSHOWN) && is_opened(principal));
    is_lost.then(|| Risk::new(row.kind, "trusts an OIDC provider's tokens whatever their subject"))
}

fn tests_subject(statement: &Statement) -> bool {
    statement.conditions.iter().flat_map(|tests| tests.keys()).any(|(_, key)| key.ends_with(":sub"))
}

/// Whether a condition narrows the tokens down to some owner's.
fn names_someone(statement: &Statement) -> bool {
    let takes_everyone =
        |value: &&str| value.split_once('*').is_some_and(|(start, _)| OWNERLESS_STARTS.contains(&start));
    statement.conditions.iter().flatten().any(|((operator, key), values)| {
        let is_pattern = operator.contains("like");
        let is_ownerless =
            key.starts_with("sts:") || key.rsplit_once(':').is_some_and(|(_, claim)| OWNERLESS_CLAIMS.contains(&claim));
        let narrows = !operator.contains("not") && operator != "null" && !is_ownerless;
        narrows && !(is_pattern && values.iter().any(takes_everyone))
    })
}
