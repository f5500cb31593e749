//! `pin-mismatch`: a version file or a workflow names a version that the module does not support.

use super::{ModuleFacts, ModuleFinding, wording};
use crate::basics::finding::{RuleId, Severity};
use crate::basics::fix::Fix;
use crate::basics::prose;
use crate::modules::compat::{Compatibility, Versions};
use crate::modules::module::Pin;
use crate::rules::{Check, Example, Rule, RulePage};

pub static RULE: Rule = Rule {
    id: RuleId::PinMismatch,
    default: Severity::Warning,
    check: Check::Module(check),
    page: RulePage {
        summary: "a pinned version is one that the module does not support",
        why: "Whoever follows the pin, at a desk or in CI, gets an engine that fails. `docs/compatibility.md` \
              lists the files that are read.",
        fix: "Pin the release that the finding suggests.",
        example: EXAMPLE,
    },
};

const EXAMPLE: Example = Example {
    command: "check",
    before: &[
        (".terraform-version", "1.4.7"),
        (
            "main.tf",
            r#"
terraform {
  required_version = ">= 1.5"
}
"#,
        ),
    ],
    output: r#"
warning[pin-mismatch]: The top-level module does not support Terraform `1.4.7`, which `.terraform-version:1` pins: `main.tf:2` requires `>= 1.5`.
  --> .terraform-version:1
  fix: Pin a release that it supports, such as Terraform 1.5.7, in `.terraform-version:1`.
"#,
    after: &[(".terraform-version", "1.5.7")],
};

fn check(facts: &ModuleFacts) -> Vec<ModuleFinding> {
    facts.pins.iter().filter_map(|pin| finding(facts, pin)).collect()
}

fn finding(facts: &ModuleFacts, pin: &Pin) -> Option<ModuleFinding> {
    let newest = *pin.releases.last()?;
    if pin.releases.iter().any(|release| facts.compatibility.supports(*release)) {
        return None;
    }
    let wanted = Versions::from_iter([newest]);
    let trace = &facts.first_trace(&wanted, Compatibility::rejecting, |trace| !trace.cause.is_malformed())?;
    let (module, through) = (wording::subject(facts), wording::through(facts, trace));
    let (place, pinned) = (wording::place(facts, &pin.place), prose::code(&pin.text));
    let (engine, cause) = (newest.engine, wording::cause(facts, trace));
    let message = format!("{module} does not support {engine} {pinned}, which {place} pins{through}: {cause}.");
    let supported = facts.compatibility.supported().and(&Versions::of(engine));
    let nearest = supported.listed().find(|release| *release > newest).or(supported.listed().next_back());
    let choice = nearest.and_then(|nearest| supported.listed().rfind(|release| release.same_minor(nearest)));
    let kind = if facts.is_partly_checked() { "nothing was found against" } else { "it supports" };
    let fix = choice.map(|it| Fix::advice(format!("Pin a release that {kind}, such as {it}, in {place}.")));
    let mut finding = ModuleFinding::at(facts, RuleId::PinMismatch, &pin.place, message)
        .of_kind(format!("{engine} {}", pin.text))
        .with_fixes(fix);
    finding.in_scope |= facts.base.is_some_and(|base| base.files.contains_key(&pin.place.source.path));
    Some(finding)
}
