//! `policy-changed`: a change loosens the configuration that judges it.

use foldhash::HashSet;

use super::RunFacts;
use crate::basics::file;
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{self, code};
use crate::config::{Document, PathPattern, Policy};
use crate::rules::{Check, Example, RULES, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::PolicyChanged,
    default: Severity::Warning,
    check: Check::Change(check),
    page: RulePage {
        summary: "the change loosens `.tfcheck.yml`",
        why: "A change must not weaken the gate that judges it. So until it is merged, the stricter of the old and \
              the new settings hold.",
        fix: "Merge the new policy on its own first, so that the base has it. Or approve the destroy with the \
              label.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check head --base base",
    before: &[
        ("base/.tfcheck.yml", "protect: [aws_db_instance.main, module.vpc]"),
        ("head/.tfcheck.yml", "protect: [aws_db_instance.main]"),
        (
            "head/main.tf",
            r#"
terraform {
  required_version = ">= 1.5"
}
"#,
        ),
    ],
    output: r#"
warning[policy-changed]: This change loosens `.tfcheck.yml` in `protect`. The stricter settings hold until it is merged.
  --> .tfcheck.yml
"#,
    after: &[("base/.tfcheck.yml", "protect: [aws_db_instance.main]")],
};

fn check(facts: &RunFacts) -> Vec<Finding> {
    let settings = facts.policies.settings;
    let path = file::relative(&settings.config_path, &settings.dir);
    let message = if facts.policies.base_is_invalid {
        format!(
            "The base's {} is not valid, so only this change's applies. Make sure that it is no looser.",
            code(&path)
        )
    } else {
        let Some(keys) = loosened(facts) else { return Vec::new() };
        format!("This change loosens {} in {keys}", code(&path))
    };
    let statement = Some(message.trim_end_matches('.').to_owned());
    let finding = Finding::new(RuleId::PolicyChanged, message).at(&path, None);
    vec![Finding { mention: Some(path), statement, ..finding }]
}

/// The keys, and what follows from their change.
fn loosened(facts: &RunFacts) -> Option<String> {
    let (base, head) = facts.policies.edit()?;
    let names = facts.plans.iter().chain(&facts.modules).copied();
    // An override's own paths stand for the stacks that it covers but this run does not check.
    let paths_of = |document: &Document| -> Vec<String> {
        let patterns = document.overrides.iter().flatten().flat_map(|entry| entry.paths.iter());
        patterns.map(|pattern| document.checked_path(pattern.as_str())).collect()
    };
    let patterns = [paths_of(base), paths_of(head)].concat();
    let (mut held, mut applied) = (Vec::new(), Vec::new());
    // Names that the same overrides match have the same policies, so one of them stands for the rest.
    let mut seen = HashSet::default();
    let overrides_of = |name: &str| -> Vec<_> {
        [base, head].into_iter().flat_map(|it| it.overrides_for(name)).map(std::ptr::from_ref).collect()
    };
    let names = names.chain(patterns.iter().map(String::as_str)).filter(|name| seen.insert(overrides_of(name)));
    for name in std::iter::once(None).chain(names.map(Some)) {
        let (before, after) = (Policy::of(base, name), Policy::of(head, name));
        held.extend(held_keys(&before, &after));
        applied.extend(applied_keys(&before, &after));
    }
    held.extend((head.fail_on.unwrap_or_default() < base.fail_on.unwrap_or_default()).then_some("fail-on"));
    held.extend((head.approve_label != base.approve_label).then_some("approve-label"));
    held.extend(admits_more_approvers(base, head).then_some("approvers"));
    applied.extend(coverage_keys(base, head));

    let keys = |mut keys: Vec<&str>| {
        keys.sort_unstable();
        keys.dedup();
        prose::list(keys.into_iter().map(code), usize::MAX)
    };
    let (held, applied) = (keys(held), keys(applied));
    Some(match (held.is_empty(), applied.is_empty()) {
        (true, true) => return None,
        (false, true) => format!("{held}. The stricter settings hold until it is merged."),
        (true, false) => format!("{applied}, so less is checked. Make sure that this is meant."),
        (false, false) => {
            format!("{held}, where the stricter settings hold until it is merged, and {applied}, so less is checked.")
        }
    })
}

fn admits_more_approvers(base: &Document, head: &Document) -> bool {
    let before = base.approvers.as_deref().unwrap_or_default();
    let after = head.approvers.as_deref().unwrap_or_default();
    let is_new = |login: &String| !before.iter().any(|known| known.eq_ignore_ascii_case(login));
    !before.is_empty() && (after.is_empty() || after.iter().any(is_new))
}

fn named<const N: usize>(keys: [(&'static str, bool); N]) -> impl Iterator<Item = &'static str> {
    keys.into_iter().filter_map(|(key, is_looser)| is_looser.then_some(key))
}

/// The keys for which the stricter of base and head holds.
fn held_keys(before: &Policy, after: &Policy) -> impl Iterator<Item = &'static str> + use<> {
    named([
        ("protect", !after.protect.include(&before.protect)),
        ("max-destroy", after.max_destroy.unwrap_or(usize::MAX) > before.max_destroy.unwrap_or(usize::MAX)),
        ("mask", !after.mask.includes(&before.mask)),
        ("reveal", after.mask.reveals_more_than(&before.mask)),
        ("review", !after.review.include(&before.review)),
        ("routine", !before.routine.include(&after.routine)),
        ("volatile", !before.volatile.include(&after.volatile)),
        ("watch", !watched(before).is_subset(&watched(after))),
        ("watch-only", after.watch_only && !before.watch_only),
        ("values", after.values < before.values),
        ("rules", RULES.iter().any(|rule| rule.severity(after) < rule.severity(before))),
    ])
}

fn watched(policy: &Policy) -> HashSet<&str> {
    policy.watch.iter().flat_map(|list| list.iter()).map(PathPattern::as_str).collect()
}

/// The keys that apply at once. The matrix is not among them: `floor-raised` reports a lost version.
fn applied_keys(before: &Policy, after: &Policy) -> impl Iterator<Item = &'static str> + use<> {
    // Unset lies between `any` and `all`.
    let rank = |policy: &Policy| policy.require.map_or(1, |require| require as u8 * 2);
    named([("scope", after.scope < before.scope), ("require", rank(after) < rank(before))])
}

fn coverage_keys(base: &Document, head: &Document) -> impl Iterator<Item = &'static str> + use<> {
    let was_excluded = |pattern: &str| base.exclude.iter().any(|other| other.as_str() == pattern);
    named([
        ("plans", base.plans.iter().any(|line| !head.plans.contains(line))),
        ("expect", base.expect.iter().any(|name| !head.expect.contains(name))),
        ("exclude", !head.exclude.iter().all(|pattern| was_excluded(pattern.as_str()))),
    ])
}
