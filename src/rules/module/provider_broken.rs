//! `provider-broken`: a release in the `providers` matrix rejects the code, or a constraint refuses it.

use super::provider_facts::{ProviderFacts, releases};
use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::prose;
use crate::config::Require;
use crate::modules::provider::{Construct, ReleaseComplaint, WantedRelease};
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::ProviderBroken,
    default: Severity::Error,
    check: Check::Module(check),
    page: RulePage {
        summary: "a release in the `providers` matrix rejects the code, or a constraint refuses it",
        why: "It answers \"what breaks if we move?\" before anyone runs `init -upgrade`. Each line that the release \
              rejects is an error, and each that it deprecates is a notice. A minor that was not recorded takes the \
              answer of the recorded releases on both sides. Where they differ, or nothing is recorded, the finding \
              is only a warning. A minor past the last recorded release of its major is judged by that release.",
        fix: "`tfcheck upgrade --provider NAME=VERSION` says what to write in place of each line, and with `--fix` \
              rewrites what is mechanical and raises the constraints. Or take the release out of the matrix.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check --provider aws=6.0",
    before: &[(
        "main.tf",
        r#"
resource "aws_eip" "nat" {
  vpc = true
}
"#,
    )],
    output: r#"
error[provider-broken]: The top-level module fails on `hashicorp/aws` 6.0: `main.tf:2` sets `aws_eip.vpc`.
  --> main.tf:2
   |
 2 |   vpc = true
   |   ^^^^^^^^^^
"#,
    after: &[(
        "main.tf",
        r#"
resource "aws_eip" "nat" {
  domain = "vpc"
}
"#,
    )],
};

const ID: RuleId = RuleId::ProviderBroken;
const MAX_LABELS: usize = 4;

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    let mut findings = Vec::new();
    for provider in facts.each_provider() {
        let tree = provider.tree;
        let entries = facts.policy.providers.entries_for(provider.source);
        let mut wanted: Vec<WantedRelease> =
            entries.flat_map(|entry| entry.resolve(tree.recording, &tree.admitted)).collect();
        wanted.sort_by_key(|wanted| wanted.versions.floor());
        wanted.dedup_by(|a, b| a.label == b.label);
        if wanted.is_empty() {
            continue;
        }
        let works = |wanted: &WantedRelease| {
            tree.admitted.overlaps(&wanted.versions)
                && !wanted.witnesses.is_empty()
                && !wanted.witnesses.overlaps(tree.rejecting)
        };
        if facts.policy.require == Some(Require::Any) && wanted.iter().any(works) {
            wanted.retain(works);
        }
        findings.extend(refusals(provider, &wanted));
        findings.extend(lines(provider, &wanted));
        findings.extend(idle_blocks(provider, &wanted));
        findings.extend(unrecorded(provider, &wanted));
        findings.extend(past_the_end(provider, &wanted));
    }
    findings
}

/// The labels of those that pass the test. It is `None` if none does.
fn labels(wanted: &[WantedRelease], test: impl Fn(&WantedRelease) -> bool) -> Option<String> {
    let labels = wanted.iter().filter(|wanted| test(wanted)).map(|wanted| &wanted.label);
    Some(prose::list(labels, MAX_LABELS)).filter(|list| !list.is_empty())
}

/// One finding for each constraint that refuses a wanted release.
fn refusals(provider: ProviderFacts, wanted: &[WantedRelease]) -> Vec<ModuleFinding> {
    if wanted.iter().all(|wanted| provider.tree.admitted.overlaps(&wanted.versions)) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (member, declared) in provider.constraints().filter(|(member, _)| !provider.is_spoken_for(*member)) {
        let Some(admitted) = &declared.admitted else { continue };
        let Some(labels) = labels(wanted, |wanted| !admitted.overlaps(&wanted.versions)) else { continue };
        let (subject, name, through) = (wording::subject(provider.module), provider.name(), provider.through(member));
        let message = format!("{subject} refuses {name} {labels}{through}: {}.", provider.requirement(declared));
        findings.push(provider.finding(ID, (member, &declared.location), &format!("{labels} refused"), message));
    }
    findings
}

/// One finding for each line that wanted releases reject, may reject or deprecate.
fn lines(provider: ProviderFacts, wanted: &[WantedRelease]) -> Vec<ModuleFinding> {
    let Some(recording) = provider.tree.recording else { return Vec::new() };
    let telling = provider.tree.rejecting | provider.tree.deprecating;
    if !wanted.iter().any(|wanted| wanted.witnesses.overlaps(telling)) {
        return Vec::new();
    }
    let (subject, name) = (wording::subject(provider.module), provider.name());
    let mut findings = Vec::new();
    for (member, construct) in provider.constructs() {
        for answer in [ReleaseComplaint::Rejected, ReleaseComplaint::Unknown, ReleaseComplaint::Deprecated] {
            let Some(labels) = labels(wanted, |wanted| wanted.answer(construct, recording) == Some(answer)) else {
                continue;
            };
            let (severity, claim, ending) = match answer {
                ReleaseComplaint::Rejected => (Severity::Error, format!("fails on {name} {labels}"), ""),
                ReleaseComplaint::Unknown => (
                    Severity::Warning,
                    format!("may fail on {name} {labels}"),
                    " That is not recorded, and the recorded releases on its two sides differ, so the answer is unknown.",
                ),
                ReleaseComplaint::Deprecated => {
                    (Severity::Notice, format!("uses what is deprecated in {name} {labels}"), "")
                }
            };
            let message =
                format!("{subject} {claim}{}: {}.{ending}", provider.through(member), provider.cause(construct));
            let kind = format!("{labels} {answer:?} {}", construct.description());
            findings.push(provider.finding(ID, (member, &construct.location), &kind, message).softened(severity));
            // One finding for a line is enough, and the gravest comes first.
            break;
        }
    }
    findings
}

/// A warning for each rejected line of a `provider` block that only a call which was not followed can use.
fn idle_blocks(provider: ProviderFacts, wanted: &[WantedRelease]) -> Vec<ModuleFinding> {
    let facts = provider.module;
    if facts.graph.unchecked(facts.id).is_empty() {
        return Vec::new();
    }
    let top = facts.graph.providers.top(facts.id, provider.source);
    let finding = |construct: &Construct| {
        let labels = labels(wanted, |wanted| wanted.witnesses.overlaps(construct.rejecting))?;
        let (subject, name, cause) = (wording::subject(facts), provider.name(), provider.cause(construct));
        let message = format!("{subject} may fail on {name} {labels}, if a remote module uses the provider: {cause}.");
        let kind = format!("{labels} idle {}", construct.description());
        Some(provider.finding(ID, (top, &construct.location), &kind, message).softened(Severity::Warning))
    };
    top.in_idle_blocks.iter().filter_map(finding).collect()
}

/// One notice, in the module that stands alone, if some wanted release was judged by an older one.
fn past_the_end(provider: ProviderFacts, wanted: &[WantedRelease]) -> Option<ModuleFinding> {
    let facts = provider.module;
    let last = wanted.iter().find_map(|wanted| wanted.stand_in)?;
    let labels = labels(wanted, |wanted| wanted.stand_in.is_some())?;
    let head = facts.node().outline.head.as_ref().filter(|_| facts.graph.providers.stands_alone(facts.id))?;
    let (subject, name) = (wording::subject(facts), provider.name());
    let message = format!("{subject} was judged on {name} {last}, the last recorded release, in place of {labels}.");
    let kind = format!("{} {labels} past the end", provider.source);
    let finding = ModuleFinding::at(facts, ID, head, message).without_mention().because(&kind).of_kind(kind);
    Some(finding.softened(Severity::Notice))
}

/// One warning, in the module that stands alone, if the table has no answer for some wanted release.
fn unrecorded(provider: ProviderFacts, wanted: &[WantedRelease]) -> Option<ModuleFinding> {
    let facts = provider.module;
    let labels =
        labels(wanted, |wanted| wanted.witnesses.is_empty() && provider.tree.admitted.overlaps(&wanted.versions))?;
    let head = facts.node().outline.head.as_ref().filter(|_| facts.graph.providers.stands_alone(facts.id))?;
    let reason = match provider.tree.recording {
        Some(recording) => format!("the record covers only {}", releases(recording, recording.all())),
        None => "no release of it is recorded, so only its constraints were checked".to_owned(),
    };
    let module = prose::continued(&wording::subject(facts));
    let message = format!(
        "Whether {module} works with {} {labels} is unknown: {reason}. On the command line, `--fetch` can get any published release.",
        provider.name()
    );
    let kind = format!("{} {labels} unrecorded", provider.source);
    let finding = ModuleFinding::at(facts, ID, head, message).without_mention().because(&kind).of_kind(kind);
    Some(finding.softened(Severity::Warning))
}
