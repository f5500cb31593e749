//! `provider-too-loose`: a provider constraint admits recorded releases, older or newer, that reject the code.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::provider_facts::{ProviderFacts, constraint, releases};
use super::{ModuleFacts, ModuleFinding, edit, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::fix::Fix;
use crate::basics::prose::{self, code};
use crate::modules::provider::{Construct, Narrowing, Recording, ReleaseSet, TreeMember};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ProviderTooLoose,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "a provider constraint admits recorded releases, older or newer, that reject the code",
        why: "Users of those releases get an error about the code in place of one about their version, and a new \
              major breaks a module that nobody has changed. Only releases whose schema tfcheck has recorded are \
              blamed. A called module is judged on the releases that its callers admit, and a root module with a \
              lock file is left to `provider-conflict`. `docs/limits.md` says what is recorded.",
        fix: "Take the suggested constraint, which `tfcheck check --fix` writes. Or change the code: \
              `tfcheck upgrade --provider NAME=VERSION` lists every line that a release rejects.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[(
        "main.tf",
        r#"
terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 5.20"
    }
  }
}

resource "aws_eip" "nat" {
  ipam_pool_id = "ipam-pool-0123"
}
"#,
    )],
    output: r#"
warning[provider-too-loose]: The top-level module declares `>= 5.20` for `hashicorp/aws`, but fails on 5.20.0 to 5.70.0: `main.tf:11` sets `aws_eip.ipam_pool_id`.
  --> main.tf:11
   |
11 |   ipam_pool_id = "…"
   |   ^^^^^^^^^^^^^^^^^^
  fix: Declare the releases that take the code, in `main.tf`:
    -      version = ">= 5.20"
    +      version = ">= 5.71"
"#,
    after: &[(
        "main.tf",
        r#"
terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 5.71"
    }
  }
}

resource "aws_eip" "nat" {
  ipam_pool_id = "ipam-pool-0123"
}
"#,
    )],
};

/// A construct, with the module that holds it.
type Suspect<'f> = (TreeMember<'f>, &'f Construct);

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let mut findings = Vec::new();
    for provider in facts.each_provider() {
        let misled = provider.tree.pickable & provider.tree.rejecting;
        let Some(recording) = provider.tree.recording.filter(|_| !misled.is_empty()) else { continue };
        let is_untouched = (misled - misled_in_base(provider)).is_empty();
        for (owner, suspects) in by_owner(provider, misled) {
            let fix = fix(provider, recording, owner);
            for (suspect, failing) in decisive(&suspects, misled) {
                let alike = || suspects.iter().map(|(_, other)| *other).filter(|other| other.is_like(suspect.1));
                let others = alike().filter(|other| !std::ptr::eq(*other, suspect.1)).map(|other| &other.location);
                let finding = finding(provider, owner, suspect, &releases(recording, failing), alike().count() - 1)
                    .repeated_at(facts, others);
                findings.push(finding.untouched(is_untouched).with_fixes([fix.clone()]));
            }
        }
    }
    findings
}

fn misled_in_base(provider: ProviderFacts) -> ReleaseSet {
    let before = provider.module.in_base.and_then(|it| it.graph.providers.of_module(it.id).get(provider.source));
    before.map(|tree| tree.pickable & tree.rejecting).unwrap_or_default()
}

/// The constructs that `misled` releases reject, by the module whose constraint should keep those releases out. That
/// is the nearest module at or above the code that has a constraint and is ours to edit, or else the root.
fn by_owner<'f>(provider: ProviderFacts<'f>, misled: ReleaseSet) -> Vec<(TreeMember<'f>, Vec<Suspect<'f>>)> {
    let facts = provider.module;
    let members = provider.members();
    let mut owners: Vec<Option<usize>> = Vec::new();
    let mut suspects: IndexMap<usize, Vec<Suspect>> = IndexMap::new();
    for (position, member) in members.iter().enumerate() {
        let is_ours = !member.is_remote && facts.graph.nodes[member.id].dir.starts_with(facts.dir);
        let owner = match member.caller {
            _ if is_ours && !member.constraints.is_empty() => Some(position),
            Some(caller) => owners[caller],
            None => facts.graph.providers.stands_alone(facts.id).then_some(position),
        };
        owners.push(owner);
        let Some(owner) = owner.filter(|owner| !provider.is_spoken_for(members[*owner])) else { continue };
        for construct in member.constructs().filter(|construct| construct.rejecting.overlaps(misled)) {
            suspects.entry(owner).or_default().push((*member, construct));
        }
    }
    suspects.into_iter().map(|(owner, suspects)| (members[owner], suspects)).collect()
}

/// The constructs that decide a bound and so speak for the others, each with the releases that it explains.
fn decisive<'f>(suspects: &[Suspect<'f>], misled: ReleaseSet) -> Vec<(Suspect<'f>, ReleaseSet)> {
    let rejecting = suspects.iter().fold(ReleaseSet::default(), |all, (_, construct)| all | construct.rejecting);
    let mut explained: IndexMap<usize, ReleaseSet> = IndexMap::new();
    for run in (rejecting & misled).runs() {
        let mut unexplained = ReleaseSet::span(run.clone());
        for edge in [*run.end(), *run.start()] {
            let failing = |index: usize| suspects[index].1.failing & ReleaseSet::span(run.clone());
            let candidates = (0..suspects.len()).filter(|index| suspects[*index].1.rejecting.contains(edge));
            // A tie is broken without regard to `misled`, so that every caller blames the same construct.
            let widest =
                candidates.min_by_key(|index| Reverse((failing(*index).len(), suspects[*index].1.failing.len())));
            if let Some(index) = widest.filter(|_| unexplained.contains(edge)) {
                *explained.entry(index).or_default() |= failing(index);
                unexplained = unexplained - failing(index);
            }
        }
    }
    explained.into_iter().map(|(index, failing)| (suspects[index], failing)).collect()
}

fn finding(
    provider: ProviderFacts,
    owner: TreeMember,
    suspect: Suspect,
    releases: &str,
    repeats: usize,
) -> ModuleFinding {
    let facts = provider.module;
    let (member, construct) = suspect;
    let name = provider.name();
    let claim = match prose::list(owner.constraints.iter().map(constraint), 3) {
        declared if owner.distance > 0 => format!("calls a module that declares {declared} for {name}, but"),
        declared if declared.is_empty() => format!("declares no version of {name} itself, and"),
        declared => format!("declares {declared} for {name}, but"),
    };
    let more = match repeats {
        0 => String::new(),
        repeats => format!(" (and {})", prose::count(repeats, "more place")),
    };
    let (subject, through, cause) = (wording::subject(facts), provider.through(member), provider.cause(construct));
    let message = format!("{subject} {claim} fails on {releases}{through}: {cause}{more}.");
    let description = construct.description();
    // Each constraint needs its own fix, so the findings about two of them stay apart.
    let finding = provider.finding(RuleId::ProviderTooLoose, (member, &construct.location), &description, message);
    finding.because(&owner.id.to_string())
}

/// It depends on the owner's tree alone, so every finding about one constraint has the same edit.
fn fix(provider: ProviderFacts, recording: &Recording, owner: TreeMember) -> Fix {
    let facts = provider.module;
    let tree = facts.graph.providers.of_module(owner.id).get(provider.source).unwrap_or(provider.tree);
    let Some(narrowing) = Narrowing::of(recording, &tree.admitted, tree.rejecting) else {
        let accepting = recording.all() - tree.rejecting;
        return Fix::advice(match accepting.is_empty() {
            true => "No recorded release takes all of the code. Change it to suit one release.".to_owned(),
            false => {
                format!("Change the code, or move to a release that takes it: {}.", releases(recording, accepting))
            }
        });
    };
    let gaps = narrowing.gaps.iter().map(|(older, newer)| format!("between {older} and {newer}"));
    let caveat = Some(prose::list(gaps, 2))
        .filter(|gaps| !gaps.is_empty())
        .map(|gaps| format!("Nothing is recorded {gaps}, so the exact bound is not known."));
    let lead = caveat.as_ref().map(|caveat| format!("{caveat} ")).unwrap_or_default();
    let Some(declared) = owner.constraints.first() else {
        let version = code(format!("version = \"{}\"", narrowing.apply_to("")));
        return Fix::advice(format!("{lead}Give {} {version} in `required_providers`.", provider.name()));
    };

    let entries = facts.policy.providers.entries_for(provider.source);
    let mut asked = entries.flat_map(|entry| entry.resolve(Some(recording), &tree.admitted));
    if let Some(lost) =
        asked.find(|it| tree.admitted.overlaps(&it.versions) && !narrowing.range().overlaps(&it.versions))
    {
        let command = code(format!("tfcheck upgrade --provider {}={}", provider.source, lost.label));
        return Fix::advice(format!("You ask for {}, so change the code. {command} says how.", lost.label));
    }
    let corrected = narrowing.apply_to(&declared.text);
    let file = code(facts.relative(&declared.location.source.path));
    let description = format!("{lead}Declare the releases that take the code, in {file}:");
    let advice = Fix::advice(format!("{description} {}.", code(&corrected)));
    let edit = edit::replace_string(facts, &declared.location, &corrected, description);
    match edit.filter(|_| edit::is_own_file(facts, owner.id, &declared.location)) {
        Some(fix) if !tree.roots_survive(&narrowing.range()) => fix.held_back_for_callers(),
        Some(fix) if narrowing.refuses_working => fix,
        Some(fix) => Fix { caveat, ..fix.marked_safe() },
        None => advice,
    }
}
