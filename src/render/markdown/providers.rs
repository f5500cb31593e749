//! Providers in the comment: one line for the versions that the change moves, and the ranges behind provider findings.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::budget::{Slot, Tier};
use super::inline;
use super::writer::Writer;
use crate::basics::finding::{RuleId, Severity};
use crate::basics::prose::{self, code, count, shortened};
use crate::report::{ProviderRange, Report, Upgrade, UpgradeKind};

const MAX_UPGRADES: usize = 8;
const MAX_ROWS: usize = 30;
const RULES: [RuleId; 3] = [RuleId::ProviderTooLoose, RuleId::ProviderBroken, RuleId::ProviderConflict];

/// "Upgrades: provider `aws` 5.99.0 → 6.0.0 (**new major**), in all 3 stacks."
pub fn write_upgrades(report: &Report, writer: &mut Writer) {
    if report.upgrades.is_empty() || !writer.wants(Slot(Tier::Lead, 0)) {
        return;
    }
    let mut moves: IndexMap<_, (&Upgrade, BTreeSet<&str>)> = IndexMap::new();
    for upgrade in &report.upgrades {
        let key = (upgrade.kind, &upgrade.name, &upgrade.from, &upgrade.to);
        moves.entry(key).or_insert_with(|| (upgrade, BTreeSet::new())).1.insert(&upgrade.module);
    }
    let mut moves: Vec<(&Upgrade, BTreeSet<&str>)> = moves.into_values().collect();
    moves.sort_by_key(|(upgrade, _)| (!upgrade.major, upgrade.kind));

    let first_modules = &moves[0].1;
    let (items, ending): (Vec<String>, String) = if moves.iter().all(|(_, modules)| modules == first_modules) {
        let ending =
            if report.modules.len() == 1 { String::new() } else { format!(", in {}", places(report, first_modules)) };
        (moves.iter().map(|(upgrade, _)| describe(upgrade)).collect(), ending)
    } else {
        let item = |(upgrade, modules): &(&Upgrade, _)| format!("{} in {}", describe(upgrade), places(report, modules));
        (moves.iter().map(item).collect(), String::new())
    };
    writer.block(&format!("Upgrades: {}{ending}.", prose::list(items, MAX_UPGRADES)));
}

fn describe(upgrade: &Upgrade) -> String {
    let name = code(shortened(upgrade.name.strip_prefix("hashicorp/").unwrap_or(&upgrade.name), 100));
    let kind = if upgrade.kind == UpgradeKind::Provider { "provider " } else { "" };
    let mark = if upgrade.major { " (**new major**)" } else { "" };
    format!("{kind}{name} {} → {}{mark}", version(&upgrade.from), version(&upgrade.to))
}

/// A plain version is safe as text. A constraint, a branch or a commit goes in a code span.
fn version(text: &str) -> String {
    let numbers = text.strip_prefix('v').unwrap_or(text);
    let is_plain = text.len() < 20 && text.contains('.') && numbers.bytes().all(|it| it.is_ascii_digit() || it == b'.');
    if is_plain { text.to_owned() } else { code(shortened(text, 40)) }
}

fn places(report: &Report, modules: &BTreeSet<&str>) -> String {
    let stacks: BTreeSet<&str> = report.plans.iter().map(|plan| plan.name.as_str()).collect();
    match modules.len() {
        ..=2 => prose::list(modules.iter().map(|module| code(shortened(module, 100))), 2),
        number if *modules == stacks => format!("all {number} stacks"),
        number => count(number, if modules.is_subset(&stacks) { "stack" } else { "module" }),
    }
}

/// A row for each provider that limits the code of a module with a provider finding.
pub fn write_ranges(report: &Report, writer: &mut Writer) {
    let serious = report.findings.iter().filter(|it| it.severity > Severity::Notice && RULES.contains(&it.rule));
    let named: BTreeSet<&str> = serious.filter_map(|finding| finding.module.as_deref()).collect();
    let modules = report.modules.iter().filter(|module| named.contains(module.path.as_str()));
    let ranges =
        modules.flat_map(|module| module.providers.iter().map(|(source, range)| (&module.path, source, range)));
    let limited: Vec<_> = ranges.filter(|(.., range)| !range.rejecting.is_empty()).collect();

    let mut shown = 0;
    let heading = "#### Providers\n\n| Module | Provider | Declares | Recorded releases that take the code |\n|:--|:--|:--|:--|\n";
    writer.section(heading, "\n", |writer| {
        for (path, source, range) in limited.iter().take(MAX_ROWS) {
            if writer.wants(Slot(Tier::Rows, shown)) {
                writer.line(&inline::row([code(path), code(source), declares(range), accepting(range)]));
                shown += 1;
            }
        }
        if shown > 0 && shown < limited.len() {
            writer.line(&format!("| and {} more | | | |", limited.len() - shown));
        }
    });
}

fn declares(range: &ProviderRange) -> String {
    let declared = prose::list(range.declared.iter().map(|text| code(shortened(text, 100))), 3);
    let declared = if declared.is_empty() { "nothing".to_owned() } else { declared };
    match &range.locked {
        Some(locked) => format!("{declared}, locked at {}", version(locked)),
        None => declared,
    }
}

fn accepting(range: &ProviderRange) -> String {
    if range.accepting.is_empty() { "none".to_owned() } else { prose::list(range.accepting.iter().map(code), 4) }
}
