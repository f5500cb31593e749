//! The shapes `policy` and `denials`: an AWS policy document allows more, or denies less.
//!
//! Statements are compared by what they cover, so their order, their `Sid`s and how they are split do not count. Where
//! resources or principals are swapped for others, that is taken for a rename. This is no evaluation of access: other
//! policies, and what most conditions test, are not looked at.

mod oidc;
mod statement;

use foldhash::HashMap;

use super::{ResourceSides, slots};
use crate::plans::risk::glob::glob;
use crate::plans::risk::table::{RiskRow, RiskShape};
use crate::plans::risk::{ResourceEvent, Risk};
use statement::{Names, Statement, StatementEffect, Statements, UNSHOWN};

/// A Deny for everyone that tests one of these keys turns an Allow for everyone into one for a few.
const RESTRICTING_KEYS: [&str; 3] = ["aws:source", "aws:principal", "aws:vpcsourceip"];
const UNSHOWN_EFFECT: &str = "a statement whose effect the plan's text does not show";

pub fn risks(row: &RiskRow, change: &ResourceSides) -> Vec<Risk> {
    let (old_documents, new_documents) = (change.before.at_any(&row.paths), change.after.at_any(&row.paths));
    if old_documents == new_documents {
        return Vec::new();
    }
    let (before, after) = (Statements::of(&old_documents), Statements::of(&new_documents));
    if !before.is_whole || before.is_too_large() || after.is_too_large() {
        return Vec::new();
    }
    let mut risks = Vec::new();
    if row.shape == RiskShape::Policy {
        risks.extend(opened_to_everyone(row, &before.known, &after.known));
        risks.extend(oidc::subject_lost(row, &before.known, &after.known));
        risks.extend(wildcards_allowed(row, change.type_name, &before.known, &after.known));
    }
    // A managed policy that also allows something takes that with it, and whom it was attached to is not known here.
    let is_teardown = change.event == ResourceEvent::Destroy
        && change.type_name == "aws_iam_policy"
        && before.known.iter().any(|statement| statement.effect != StatementEffect::Deny);
    if after.is_whole && !is_teardown {
        risks.extend(denials_lost(row, &before.known, &after.known));
    }
    risks
}

/// One of a statement's actions, or `None` for all that its `NotAction` leaves.
type Action<'s> = Option<&'s str>;

fn actions<'s>(statement: &Statement<'s>) -> Vec<Action<'s>> {
    let names = &statement.actions;
    if names.is_negated { vec![None] } else { names.patterns.iter().copied().map(Some).collect() }
}

/// The statements among `others` that are about an action of `statement`.
fn about<'o, 's>(others: &[&'o Statement<'s>], statement: &Statement, action: Action) -> Vec<&'o Statement<'s>> {
    let covers = |other: &&Statement| match action {
        Some(action) => other.actions.cover(action),
        None => other.actions.cover_negated(&statement.actions),
    };
    others.iter().copied().filter(covers).collect()
}

/// Whether `larger` covers all that `smaller` does, and more. Names that are swapped for others make neither larger.
fn is_larger(larger: &[&Names], smaller: &[&Names]) -> bool {
    let covers = |these: &[&Names], those: &[&Names]| {
        those.iter().all(|names| match names.is_negated {
            true => these.iter().any(|other| other.cover_negated(names)),
            false => names.patterns.iter().all(|name| these.iter().any(|other| other.cover(name))),
        })
    };
    covers(larger, smaller) && !covers(smaller, larger)
}

/// Compares the resources and principals that two groups of statements reach, and remembers its answers, since the
/// many actions of a statement mostly lead to the same groups.
#[derive(Default)]
struct ScopeComparer(HashMap<[Vec<usize>; 2], bool>);

impl ScopeComparer {
    fn is_wider(&mut self, wider: &[&Statement], narrower: &[&Statement]) -> bool {
        let key = [wider, narrower].map(|group| group.iter().map(|it| std::ptr::from_ref(*it).addr()).collect());
        *self.0.entry(key).or_insert_with(|| {
            let resources = [wider, narrower].map(|group| group.iter().map(|it| &it.resources).collect::<Vec<_>>());
            let principals = [wider, narrower].map(|group| group.iter().map(|it| &it.principals).collect::<Vec<_>>());
            is_larger(&resources[0], &resources[1]) || is_larger(&principals[0], &principals[1])
        })
    }
}

/// The actions of `statement`, one of `after`, that `before` did not allow, or allowed on less.
fn newly_allowed<'s>(statement: &Statement<'s>, before: &[&Statement], after: &[&Statement]) -> Vec<Action<'s>> {
    if before.contains(&statement) {
        return Vec::new();
    }
    let mut reach = ScopeComparer::default();
    let is_new = |action: &Action| {
        let earlier = about(before, statement, *action);
        earlier.is_empty() || reach.is_wider(&about(after, statement, *action), &earlier)
    };
    actions(statement).into_iter().filter(is_new).collect()
}

fn opened_to_everyone(row: &RiskRow, before: &[Statement], after: &[Statement]) -> Option<Risk> {
    let is_open = |it: &&Statement| it.effect != StatementEffect::Deny && it.is_for_everyone() && !it.has_condition();
    let restricts = |it: &&Statement| {
        let mut tests = it.conditions.iter().flat_map(|tests| tests.keys());
        let is_restriction = |(operator, key): &(String, String)| {
            operator.contains("not") && RESTRICTING_KEYS.iter().any(|start| key.starts_with(start))
        };
        it.effect == StatementEffect::Deny && it.is_for_everyone() && tests.any(is_restriction)
    };
    let restrictions: Vec<&Statement> = after.iter().filter(restricts).collect();
    let [old, new] = [before, after].map(|side| side.iter().filter(is_open).collect::<Vec<_>>());
    let opens = |statement: &&&Statement| {
        let actions = newly_allowed(statement, &old, &new);
        actions.into_iter().any(|action| about(&restrictions, statement, action).is_empty())
    };
    let opening: Vec<&&Statement> = new.iter().filter(opens).collect();
    if opening.iter().any(|statement| statement.effect == StatementEffect::Allow && statement.conditions.is_some()) {
        return Some(row.risk());
    }
    let is_unshown = opening.iter().any(|statement| statement.effect == StatementEffect::Unshown);
    is_unshown.then(|| Risk::new(row.kind, format!("names every principal in {UNSHOWN_EFFECT}")))
}

fn wildcards_allowed(row: &RiskRow, type_name: &str, before: &[Statement], after: &[Statement]) -> Vec<Risk> {
    let (mut allowed, mut unshown, mut allows_all_but_some) = (Vec::new(), Vec::new(), false);
    for statement in after.iter().filter(|it| it.effect != StatementEffect::Deny && !is_default_of_key(type_name, it)) {
        // What was allowed under a condition is newly allowed without one.
        let counts = |other: &&Statement| {
            other.effect != StatementEffect::Deny && (statement.has_condition() || !other.has_condition())
        };
        let [old, new] = [before, after].map(|side| side.iter().filter(counts).collect::<Vec<_>>());
        for action in newly_allowed(statement, &old, &new) {
            match action {
                Some(action) if action != "*" && !action.ends_with(":*") => {}
                Some(action) if statement.effect == StatementEffect::Allow => allowed.push(action),
                Some(action) => unshown.push(action),
                None => allows_all_but_some |= statement.effect == StatementEffect::Allow,
            }
        }
    }
    let mut risks = Vec::new();
    if allowed.contains(&"*") {
        risks.push(Risk::new(row.kind, "allows every action"));
    } else if allows_all_but_some {
        risks.push(Risk::new(row.kind, "allows every action but those in a `NotAction`"));
    } else if !allowed.is_empty() {
        let (list, values) = slots(allowed);
        risks.push(Risk::new(row.kind, "allows every action of a service").detailed(format!("allows {list}"), values));
    }
    if !unshown.is_empty() {
        let (list, values) = slots(unshown);
        let risk = Risk::new(row.kind, format!("adds a wildcard to {UNSHOWN_EFFECT}"));
        risks.push(risk.detailed(format!("adds {list} to {UNSHOWN_EFFECT}"), values));
    }
    risks
}

/// Every key policy needs the statement that gives `kms:*` to its account, or else IAM has no say over the key.
fn is_default_of_key(type_name: &str, statement: &Statement) -> bool {
    let is_account = |principal: &&str| principal.bytes().all(|byte| byte.is_ascii_digit());
    let principals = &statement.principals;
    type_name.starts_with("aws_kms_")
        && !principals.is_negated
        && principals.patterns.len() == 1
        && principals.patterns.iter().all(is_account)
}

fn denials_lost(row: &RiskRow, before: &[Statement], after: &[Statement]) -> Option<Risk> {
    let [old, new] =
        [before, after].map(|side| side.iter().filter(|it| it.effect != StatementEffect::Allow).collect::<Vec<_>>());
    let (mut removed, mut narrowed, mut reach) = (Vec::new(), Vec::new(), ScopeComparer::default());
    for statement in old.iter().filter(|it| it.effect == StatementEffect::Deny && !new.contains(it)) {
        for action in actions(statement) {
            let remaining = about(&new, statement, action);
            // A Deny that was there before under a narrower condition does not stand in for this one.
            let stands_in = |other: &&Statement| {
                !has_narrower_condition(other, statement) && (!old.contains(other) || has_tests_of(statement, other))
            };
            let stand_ins: Vec<&Statement> = remaining.iter().copied().filter(stands_in).collect();
            let mut earlier = about(&old, statement, action);
            earlier.retain(|other| has_tests_of(statement, other));
            if remaining.is_empty() {
                removed.push(action);
            } else if stand_ins.is_empty() || reach.is_wider(&earlier, &stand_ins) {
                narrowed.push(action);
            }
        }
    }
    if removed.is_empty() && narrowed.is_empty() {
        return None;
    }
    let risk = Risk::new(row.kind, "removes or narrows a Deny");
    // `s3:*` that becomes `s3:Delete*` is still denied in part.
    let is_denied_in_part = |action: &Action| {
        let mut patterns = new.iter().flat_map(|statement| &statement.actions.patterns);
        action.is_some_and(|action| patterns.any(|pattern| glob(action, pattern)))
    };
    let (in_part, removed): (Vec<Action>, Vec<Action>) = removed.into_iter().partition(is_denied_in_part);
    narrowed.extend(in_part);
    let (verb, actions) = if removed.is_empty() { ("narrows", narrowed) } else { ("removes", removed) };
    let (list, values) = slots(actions.into_iter().flatten().filter(|action| *action != UNSHOWN));
    Some(if values.is_empty() { risk } else { risk.detailed(format!("{verb} the Deny of {list}"), values) })
}

/// Whether `statement` has every test that `other` has, whatever their values.
fn has_tests_of(statement: &Statement, other: &Statement) -> bool {
    let (Some(tests), Some(other_tests)) = (&statement.conditions, &other.conditions) else { return true };
    other_tests.keys().all(|test| tests.contains_key(test))
}

/// Whether the conditions of `new` hold in fewer cases than those of `old`: it has a further test, or a test that
/// fewer values meet. Tests that are swapped for others are not compared.
fn has_narrower_condition(new: &Statement, old: &Statement) -> bool {
    let (Some(new_tests), Some(old_tests)) = (&new.conditions, &old.conditions) else { return false };
    let is_narrower = |(test, values): (&(String, String), _)| match old_tests.get(test) {
        None => true,
        Some(old_values) if old_values == values => false,
        Some(old_values) if test.0.contains("not") => old_values.is_subset(values),
        Some(old_values) => old_values.is_superset(values),
    };
    has_tests_of(new, old) && new_tests.iter().any(is_narrower)
}
