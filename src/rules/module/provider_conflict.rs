//! `provider-conflict`: a tree's constraints admit no release together, or the locked one is refused or rejects the code.

use std::cmp::Reverse;

use super::provider_facts::{ProviderFacts, constraint};
use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::fix::Fix;
use crate::basics::prose;
use crate::modules::provider::{
    Admitted, Construct, Declared, Locked, ProviderVersion, ReleaseComplaint, ReleaseSet, TreeMember,
};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ProviderConflict,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "a tree's constraints admit no release together, or the locked one is refused or rejects the code",
        why: "A root module and all that it calls share one release of each provider, and `.terraform.lock.hcl` names \
              it. `init` fails if there is no such release, if a constraint refuses the locked one, or if the lock \
              file is damaged. That is checked for any provider. Whether the locked release takes the code is checked \
              for the recorded ones. All that `init -upgrade` mends in one lock file is one finding.",
        fix: "Change one of the constraints, or run `init -upgrade` and commit the lock file.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[
        (
            "main.tf",
            r#"
terraform {
  required_providers {
    null = { source = "hashicorp/null", version = ">= 3.2" }
  }
}
"#,
        ),
        (
            ".terraform.lock.hcl",
            r#"
provider "registry.terraform.io/hashicorp/null" {
  version = "3.1.0"
}
"#,
        ),
    ],
    output: r#"
warning[provider-conflict]: The top-level module locks `hashicorp/null` at `3.1.0` in `.terraform.lock.hcl:2`, but `main.tf:3` requires `>= 3.2`, so `init` fails.
  --> .terraform.lock.hcl:2
   |
 2 |   version = "3.1.0"
   |   ^^^^^^^^^^^^^^^^^
  fix: Run `init -upgrade` and commit the lock file.
"#,
    after: &[(
        ".terraform.lock.hcl",
        r#"
provider "registry.terraform.io/hashicorp/null" {
  version = "3.2.4"
}
"#,
    )],
};

const ID: RuleId = RuleId::ProviderConflict;

/// A valid constraint, with the module that holds it and what it admits.
type Demand<'f> = (TreeMember<'f>, &'f Declared, &'f Admitted);

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let mut findings = Vec::from_iter(damaged_lock(facts));
    let mut stale = Vec::new();
    for provider in facts.each_provider() {
        if provider.tree.admitted.is_empty() {
            findings.extend(no_release(provider));
        } else if let Some(locked) = provider.locked() {
            match refused_lock(provider, locked).or_else(|| outgrown_lock(provider, locked)) {
                Some(finding) => {
                    stale.push((finding, format!("{} at {}", provider.name(), prose::code(&locked.version))))
                }
                None => findings.extend(rejected_lines(provider, locked)),
            }
        }
    }
    findings.extend(stale_lock(stale));
    findings
}

/// One `init -upgrade` mends all that is stale in a lock file, so the first such finding names the other providers.
fn stale_lock(stale: Vec<(ModuleFinding, String)>) -> Option<ModuleFinding> {
    let mut stale = stale.into_iter();
    let (mut first, _) = stale.next()?;
    let others = prose::list(stale.map(|(_, name)| name), 5);
    if !others.is_empty() {
        first.finding.message.push_str(&format!(" The lock file is also out of date for {others}."));
    }
    Some(first.because(&others).with_fixes([Fix::advice("Run `init -upgrade` and commit the lock file.".to_owned())]))
}

fn demands(provider: ProviderFacts<'_>) -> impl Iterator<Item = Demand<'_>> {
    provider.constraints().filter_map(|(member, declared)| Some((member, declared, declared.admitted.as_ref()?)))
}

fn damaged_lock(facts: &ModuleFacts) -> Option<ModuleFinding> {
    let (place, fault) = facts.graph.providers.lock(facts.id).fault.as_ref()?;
    let message =
        format!("{} has a damaged lock file: {} {fault}.", wording::subject(facts), wording::place(facts, place));
    let fix = Fix::advice("Delete the file, run `init` and commit the new one.".to_owned());
    Some(ModuleFinding::at(facts, ID, place, message).of_kind("damaged lock file").with_fixes([fix]))
}

/// Names the constraints with the highest floor and the lowest cap, and those that exclude what lies between.
fn no_release(provider: ProviderFacts) -> Option<ModuleFinding> {
    let all: Vec<Demand> = demands(provider).collect();
    let mut culprits = match all.iter().position(|(.., admitted)| admitted.is_empty()) {
        Some(alone) => vec![alone],
        None => {
            let admitted = |index: usize| all[index].2;
            let floor = (0..all.len()).min_by_key(|index| Reverse(admitted(*index).floor()))?;
            let cap = (0..all.len()).min_by_key(|index| admitted(*index).cap())?;
            let first = admitted(floor).floor();
            let excludes = |index: &usize| first < admitted(cap).cap() && !admitted(*index).contains(first);
            [floor, cap].into_iter().chain((0..all.len()).find(excludes)).collect()
        }
    };
    culprits.sort_unstable();
    culprits.dedup();

    let facts = provider.module;
    let describe = |index: &usize| {
        let (member, declared, _) = all[*index];
        let place = wording::place(facts, &declared.location);
        format!("{} requires {} ({place})", provider.member_name(member), constraint(declared))
    };
    let demands = prose::list(culprits.iter().map(describe), 3);
    let message =
        format!("{} admits no release of {}, so `init` fails: {demands}.", wording::subject(facts), provider.name());
    let (nearest, declared, _) = all[*culprits.first()?];
    let ids: Vec<usize> = culprits.iter().map(|index| all[*index].0.id).collect();
    let texts = prose::list(culprits.iter().map(|index| constraint(all[*index].1)), 3);
    let fix = Fix::advice("Change the constraints so that they have a release in common.".to_owned());
    Some(
        provider
            .finding(ID, (nearest, &declared.location), &texts, message)
            .because(&format!("{ids:?}"))
            .with_fixes([fix]),
    )
}

fn refused_lock(provider: ProviderFacts, locked: &Locked) -> Option<ModuleFinding> {
    let version = locked.stable().filter(|version| !provider.tree.admitted.contains(*version))?;
    let (member, declared, _) = demands(provider).find(|(.., admitted)| !admitted.contains(version))?;
    let facts = provider.module;
    let message = format!(
        "{} locks {} at {} in {}, but {}, so `init` fails.",
        wording::subject(facts),
        provider.name(),
        prose::code(version),
        wording::place(facts, &locked.location),
        provider.requirement(declared),
    );
    let kind = format!("{version} locked and refused");
    // Each caller reports its own lock file, so this one speaks for no crowd.
    Some(provider.finding(ID, (member, &locked.location), &kind, message).via(None))
}

/// One finding for all the lines that the locked release rejects, if the release that `init -upgrade` picks takes the code.
fn outgrown_lock(provider: ProviderFacts, locked: &Locked) -> Option<ModuleFinding> {
    let recording = provider.tree.recording?;
    let newest = recording.admitted_by(&provider.tree.admitted).newest()?;
    if provider.tree.rejecting.contains(newest) {
        return None;
    }
    let version = locked.stable()?;
    let witnesses = Some(recording.witnesses(version)).filter(|it| it.overlaps(provider.tree.rejecting))?;
    let mut lines = provider.all_constructs().filter(|(_, it)| is_rejected(it, witnesses));
    let mut first = rejected_line(provider, version, lines.next()?).via(None);
    let others = lines.count();
    if others > 0 {
        first.finding.message.push_str(&format!(" It rejects {} too.", prose::count(others, "other line")));
    }
    Some(first)
}

/// One finding for each line that the locked release rejects.
fn rejected_lines(provider: ProviderFacts, locked: &Locked) -> Vec<ModuleFinding> {
    let (Some(recording), Some(version)) = (provider.tree.recording, locked.stable()) else { return Vec::new() };
    let witnesses = recording.witnesses(version);
    if !witnesses.overlaps(provider.tree.rejecting) {
        return Vec::new();
    }
    let lines = provider.constructs().filter(|(_, it)| is_rejected(it, witnesses));
    lines.map(|line| rejected_line(provider, version, line)).collect()
}

fn is_rejected(construct: &Construct, witnesses: ReleaseSet) -> bool {
    construct.answer(witnesses) == Some(ReleaseComplaint::Rejected)
}

fn rejected_line(
    provider: ProviderFacts,
    version: ProviderVersion,
    (member, construct): (TreeMember, &Construct),
) -> ModuleFinding {
    let (subject, name) = (wording::subject(provider.module), provider.name());
    let stand_in = provider.tree.recording.and_then(|recording| recording.stand_in(version));
    let basis =
        stand_in.map(|last| format!(" That is judged by {last}, the last recorded release.")).unwrap_or_default();
    let (through, cause) = (provider.through(member), provider.cause(construct));
    let message =
        format!("{subject} locks {name} at {}, which rejects the code{through}: {cause}.{basis}", prose::code(version));
    let kind = format!("{version} locked {}", construct.description());
    provider.finding(ID, (member, &construct.location), &kind, message)
}
