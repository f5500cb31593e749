//! `protected-resource` and `stateful-destroy` for a stack that a change deletes, moves or gives another state.

use crate::basics::finding::{Finding, RuleId};
use crate::basics::prose::{self, code};
use crate::basics::redact::Redactor;
use crate::config::{Policies, Policy};
use crate::plans::stateful;
use crate::stacks::{GoneStack, Held, Holdings, OtherState};

/// A message names this many resources. The approval covers the stack with that list and the number of the rest.
const MAX_NAMED: usize = 10;

/// The findings about one stack, at their configured severity.
pub fn judge(stack: &GoneStack, policies: &Policies) -> Vec<Finding> {
    let policy = policies.of(&stack.name);
    let is_on = |rule| super::get(rule).severity(&policy).is_some();
    let is_protected =
        |held: &Held| is_on(RuleId::ProtectedResource) && policy.protect.may_match_address(&held.address());
    let heirs: Vec<(&Holdings, Policy)> =
        stack.successors.iter().map(|(name, holdings)| (holdings, policies.after_merge(name))).collect();

    let (mut protected, mut unguarded, mut with_data, mut unseen) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let blocks = stack.holdings.resources.iter().map(|held| (held, true));
    for (held, is_seen) in blocks.chain(stack.holdings.unseen.iter().map(|held| (held, false))) {
        let mut keepers = heirs.iter().filter(|(holdings, _)| holdings.has(held)).peekable();
        let is_kept = keepers.peek().is_some();
        if is_protected(held) && !is_kept {
            protected.push(held);
        } else if is_protected(held) && !keepers.any(|(_, policy)| policy.protect.may_match_address(&held.address())) {
            unguarded.push(held);
        } else if !is_kept && !is_seen {
            unseen.push(held);
        } else if !is_kept && stateful::kind_of(held.address().mode_and_type().1).is_some() {
            with_data.push(held);
        }
    }

    let name = code(&stack.name);
    let gives = |what: &str| format!("This change gives the stack {name} {what} and leaves behind its state");
    let removes = match stack.other_state {
        None => format!("This change removes the stack {name}"),
        Some(OtherState::Workspace) => gives("another workspace"),
        Some(OtherState::Backend) => gives("other backend settings"),
        Some(OtherState::Folder) => gives("another folder"),
    };
    let rule_for_doubt = if is_on(RuleId::StatefulDestroy) || policy.protect.is_empty() {
        RuleId::StatefulDestroy
    } else {
        RuleId::ProtectedResource
    };
    let statements = [
        (RuleId::ProtectedResource, list(&protected).map(|all| format!("{removes}, which holds the protected {all}"))),
        (
            RuleId::ProtectedResource,
            list(&unguarded)
                .map(|all| format!("This change moves the stack {name} to where `protect` no longer matches {all}")),
        ),
        (RuleId::StatefulDestroy, list(&with_data).map(|all| format!("{removes}, which holds data in {all}"))),
        (rule_for_doubt, list(&unseen).map(|all| format!("{removes}, which may hold data: tfcheck cannot read {all}"))),
    ];
    let finding = |(rule, statement): (RuleId, Option<String>)| {
        // The approval's digest is made from the statement, and must not give away what a mask hides.
        let statement = Redactor::new(&policy.mask).redact(&statement?).into_owned();
        let finding = Finding::new(rule, format!("{statement}.")).in_module(&stack.name);
        super::get(rule).grade(Finding { statement: Some(statement), ..finding }, &policy)
    };
    statements.into_iter().filter_map(finding).collect()
}

fn list(blocks: &[&Held]) -> Option<String> {
    let name = |held: &&Held| if held.name.is_empty() { "its code".to_owned() } else { code(&held.name) };
    (!blocks.is_empty()).then(|| prose::list(blocks.iter().map(name), MAX_NAMED))
}
