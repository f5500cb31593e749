//! Findings as alerts, and their fixes.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::budget::{Slot, Tier, in_turns};
use super::writer::{Piece, Writer};
use super::{Page, inline};
use crate::finding::{Finding, Fix, RuleId, Severity, Snippet};
use crate::prose::{self, Span, code, printable, shortened};
use crate::render::summary;
use crate::report::Report;

/// How many findings of one rule and severity are in view; the others are folded.
const IN_VIEW: usize = 5;
const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Alert {
    Caution,
    Warning,
    Note,
}

pub struct Findings<'a> {
    report: &'a Report,
    page: &'a Page,
    /// For each alert and rule, the findings with their slots; those in view come first.
    groups: BTreeMap<(Alert, RuleId), Vec<(&'a Finding, Slot)>>,
}

impl<'a> Findings<'a> {
    pub fn new(report: &'a Report, page: &'a Page) -> Self {
        let mut by_rule: BTreeMap<(Alert, RuleId), Vec<&Finding>> = BTreeMap::new();
        for finding in &report.findings {
            let alert = match (finding.waived, finding.severity) {
                (false, Severity::Error) => Alert::Caution,
                (false, Severity::Warning) => Alert::Warning,
                _ => Alert::Note,
            };
            by_rule.entry((alert, finding.rule)).or_default().push(finding);
        }
        let mut folded = 0;
        let mut rank = |findings: Vec<&'a Finding>| {
            let turns = in_turns(findings.iter().map(|finding| &finding.plan));
            let mut findings: Vec<(&Finding, usize)> = findings.into_iter().zip(turns).collect();
            findings.sort_by_key(|(_, turn)| *turn);
            let place = |(finding, turn): (&'a Finding, usize)| {
                if turn < IN_VIEW {
                    return (finding, Slot(Tier::Lead, turn));
                }
                folded += 1;
                let is_loss =
                    matches!(finding.rule, RuleId::ProtectedResource | RuleId::StatefulDestroy | RuleId::LikelyRename);
                (finding, Slot(if is_loss { Tier::LossFindings } else { Tier::Findings }, folded))
            };
            findings.into_iter().map(place).collect()
        };
        Self { report, page, groups: by_rule.into_iter().map(|(key, findings)| (key, rank(findings))).collect() }
    }

    pub fn write(&self, writer: &mut Writer) {
        if let Some(note) = &self.report.approval_note {
            writer.block(&format!("> [!IMPORTANT]\n> {}", inline::text(note)));
        }
        for (alert, tag) in [(Alert::Caution, "CAUTION"), (Alert::Warning, "WARNING"), (Alert::Note, "NOTE")] {
            writer.section(&format!("> [!{tag}]\n"), "\n", |writer| {
                for ((_, rule), findings) in self.groups.iter().filter(|((other, _), _)| *other == alert) {
                    let (in_view, folded) = findings.split_at(findings.len().min(IN_VIEW));
                    self.write_items(writer, "> - ", in_view.iter().copied());
                    if !folded.is_empty() && writer.wants(Slot(Tier::Lead, 0)) {
                        writer.line(&format!("> - … and {} more of `{rule}`.", folded.len()));
                    }
                }
            });
        }
        writer.details("More findings", false, |writer| {
            let folded = self.groups.values().flat_map(|findings| findings.iter().skip(IN_VIEW).copied());
            writer.section("", "\n", |writer| self.write_items(writer, "- ", folded));
        });
    }

    pub fn write_out_of_scope(&self, writer: &mut Writer) {
        let findings = &self.report.out_of_scope;
        writer.details(&summary::out_of_scope(self.report), false, |writer| {
            let slots = (0..).map(|rank| Slot::split(rank, 1, Tier::Rows, Tier::Asides));
            writer.section("", "\n", |writer| self.write_items(writer, "- ", findings.iter().zip(slots)));
        });
    }

    /// Fixes with one description, such as the `moved` blocks of a stack, share a code block.
    pub fn write_fixes(&self, writer: &mut Writer) {
        let fixes = self.report.findings.iter().filter(|finding| !finding.waived).flat_map(|finding| &finding.fixes);
        let mut seen = foldhash::HashSet::default();
        let fixes = fixes.filter(|fix| seen.insert((&fix.description, fix.snippet.as_ref().map(Snippet::text))));
        let fixes: Vec<(&Fix, usize)> = fixes.zip(0..).collect();
        writer.details("Suggested fixes", false, |writer| {
            let language = |fix: &Fix| {
                fix.snippet.as_ref().map(|snippet| if matches!(snippet, Snippet::Diff(_)) { "diff" } else { "hcl" })
            };
            for fixes in fixes.chunk_by(|(a, _), (b, _)| a.description == b.description && language(a) == language(b)) {
                let slot = |rank: usize| Slot::split(rank, 20, Tier::Samples, Tier::Fixes);
                let kept: Vec<&Fix> = fixes
                    .iter()
                    .filter(|(_, rank)| writer.takes(slot(*rank), Piece::Fix))
                    .map(|(fix, _)| *fix)
                    .collect();
                let Some(first) = kept.first() else { continue };
                let description = inline::text(first.description.trim_end_matches([':', '.']));
                writer.block(&format!("{description}{}", if first.snippet.is_some() { ':' } else { '.' }));
                writer.fence(language(first).unwrap_or_default(), |writer| {
                    for (index, snippet) in kept.iter().filter_map(|fix| fix.snippet.as_ref()).enumerate() {
                        let lines = (index > 0).then_some("").into_iter().chain(snippet.text().lines().take(100));
                        lines.for_each(|line| writer.code_line(&printable(&shortened(line, 1_000))));
                    }
                });
            }
        });
    }

    fn write_items(&self, writer: &mut Writer, bullet: &str, findings: impl Iterator<Item = (&'a Finding, Slot)>) {
        for (finding, slot) in findings {
            if writer.takes(slot, Piece::Finding) {
                writer.line(&format!(
                    "{bullet}{}{}",
                    if finding.waived { "**Approved:** " } else { "" },
                    self.sentence(finding)
                ));
            }
        }
    }

    /// The message, with its location linked where the message names it, and otherwise added.
    fn sentence(&self, finding: &Finding) -> String {
        let Some(file) = &finding.file else { return inline::text(&finding.message) };
        let place = summary::location(file, finding.line);
        let url = self.page.file_url.as_ref().filter(|_| file.len() < 500).map(|base| {
            let anchor = finding.line.map(|line| format!("#L{line}")).unwrap_or_default();
            format!("{base}{}{anchor}", utf8_percent_encode(file, PATH))
        });
        let is_place =
            |text: &str| text == place || place.strip_suffix(text).is_some_and(|folder| folder.ends_with('/'));
        let link = |text: &str| url.clone().filter(|_| is_place(text));
        let message = inline::message(&finding.message, link);
        if prose::spans(&finding.message).iter().any(|span| matches!(span, Span::Code(text) if is_place(text))) {
            message
        } else {
            format!("{message} ({})", inline::message(&code(&place), link))
        }
    }
}
