//! The report of `upgrade` as people read it: a row for each module, and under each target the work that it takes.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::headline::Headline;
use crate::basics::finding::{Finding, Severity, Verdict};
use crate::basics::fix::Fix;
use crate::basics::prose::count;
use crate::report::{Module, Readiness, Report};

/// One thing to do, with every place that needs it.
pub struct Item<'a> {
    pub severity: Severity,
    /// What is the matter, written like a finding's message.
    pub statement: &'a str,
    pub fix: Option<&'a Fix>,
    pub places: Vec<&'a Finding>,
}

/// The modules that some target concerns.
pub fn rows(report: &Report) -> Vec<&Module> {
    report.modules.iter().filter(|module| !module.targets.is_empty()).collect()
}

/// The word for a cell of the table.
pub fn word(readiness: Readiness) -> &'static str {
    match readiness {
        Readiness::Ready => "ready",
        Readiness::Constraint => "constraint",
        Readiness::Unknown => "unknown",
        Readiness::Code => "code",
    }
}

/// What the words in the table mean, but for `ready`.
pub fn legend(report: &Report) -> Vec<String> {
    let meanings = [
        (Readiness::Constraint, "only a constraint, a pin or a lock file is in the way"),
        (Readiness::Code, "the code must change"),
        (Readiness::Unknown, "not all of the code could be judged"),
    ];
    let is_used = |readiness| report.modules.iter().any(|module| module.targets.values().any(|it| *it == readiness));
    let used = meanings.into_iter().filter(|(readiness, _)| is_used(*readiness));
    used.map(|(readiness, meaning)| format!("{}: {meaning}", word(readiness))).collect()
}

/// The heading and the items of each target that has work. The gravest come first, and of those what people must do.
pub fn sections(report: &Report) -> Vec<(&str, Vec<Item<'_>>)> {
    let mut sections: IndexMap<&str, IndexMap<_, Item>> = IndexMap::new();
    for finding in &report.findings {
        let (severity, fix) = (finding.severity, finding.fixes.first());
        let statement = finding.statement.as_deref().unwrap_or(&finding.message);
        let items = sections.entry(finding.target.as_deref().unwrap_or("Every target")).or_default();
        let key = (severity, statement, fix.map(|fix| (fix.safe, &fix.description)));
        items.entry(key).or_insert_with(|| Item { severity, statement, fix, places: Vec::new() }).places.push(finding);
    }
    let sorted = |(heading, items): (_, IndexMap<_, _>)| {
        let mut items: Vec<Item> = items.into_values().collect();
        items.sort_by_key(|item| (Reverse(item.severity), item.is_automatic()));
        (heading, items)
    };
    sections.into_iter().map(sorted).collect()
}

/// How much of the list `--fix` does, as a message. It is `None` if it does nothing.
pub fn automatic_share(report: &Report) -> Option<String> {
    let automatic = report.findings.iter().filter(|finding| finding.fixes.iter().any(|fix| fix.safe)).count();
    let places = count(report.findings.len(), "place");
    (automatic > 0)
        .then(|| format!("Add `--fix` to change {automatic} of the {places}, then read the diff and a plan."))
}

pub fn headline(report: &Report) -> Headline {
    let rows = rows(report);
    let ready = rows.iter().filter(|module| module.targets.values().all(|it| *it == Readiness::Ready)).count();
    let subject = match (ready, rows.len()) {
        (0, 1) => "the module is not".to_owned(),
        (1, 1) => "the module is".to_owned(),
        (1, all) => format!("1 of {all} modules is"),
        (_, all) => format!("{ready} of {all} modules are"),
    };
    let target = if report.targets.len() == 1 { "the target" } else { "every target" };
    let icon = match report.verdict {
        Verdict::Pass => "✅",
        Verdict::Warn => "⚠️",
        Verdict::Fail => "❌",
    };
    Headline { icon, text: format!("{subject} ready for {target}") }
}

impl Item<'_> {
    /// Whether `--fix` does it.
    pub fn is_automatic(&self) -> bool {
        self.fix.is_some_and(|fix| fix.safe)
    }

    /// Each file, with its lines.
    pub fn files(&self) -> IndexMap<&str, Vec<u32>> {
        let mut files: IndexMap<&str, Vec<u32>> = IndexMap::new();
        for finding in &self.places {
            files.entry(finding.file.as_deref().unwrap_or_default()).or_default().extend(finding.line);
        }
        files.values_mut().for_each(Vec::dedup);
        files
    }
}
