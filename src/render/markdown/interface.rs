//! What the change does to the callers of each reusable module.

use super::budget::{Slot, Tier};
use super::writer::{Piece, Writer};
use super::{Page, findings, inline};
use crate::basics::finding::RuleId;
use crate::basics::prose::{code, count};
use crate::modules::interface::Bump;
use crate::report::{InterfaceChange, Module, Report};

/// The section is open if callers elsewhere will break, and folded otherwise.
pub fn write(report: &Report, page: &Page, writer: &mut Writer) {
    let modules = report.modules_to_release();
    let is_open = report.findings.iter().any(|finding| finding.rule == RuleId::BreakingChange);
    writer.details(&summary(&modules), is_open, |writer| {
        let mut ranks = 0..;
        for module in &modules {
            let name = if module.path == "." { "The top-level module".to_owned() } else { code(&module.path) };
            let bump = module.bump.map_or("", Bump::id);
            writer.section(&format!("{name}: **{bump}**\n"), "\n", |writer| {
                for (change, rank) in module.interface_changes.iter().zip(&mut ranks) {
                    let tier = if change.bump == Bump::Major { Tier::Findings } else { Tier::Asides };
                    if writer.takes(Slot(tier, rank), Piece::InterfaceChange) {
                        writer.line(&item(change, page));
                    }
                }
                if module.interface_changes.is_empty() {
                    writer.line("- Nothing changes for its callers.");
                }
            });
        }
    });
}

/// Such as "Interface: 1 module with a major change, 2 with a minor one".
fn summary(modules: &[&Module]) -> String {
    let mut parts = Vec::new();
    for same in modules.chunk_by(|a, b| a.bump == b.bump) {
        let bump = same.first().and_then(|module| module.bump).map_or("", Bump::id);
        if parts.is_empty() {
            parts.push(format!("{} with a {bump} change", count(same.len(), "module")));
        } else {
            parts.push(format!("{} with a {bump} one", same.len()));
        }
    }
    format!("Interface: {}", parts.join(", "))
}

fn item(change: &InterfaceChange, page: &Page) -> String {
    let place = code(format!("{}:{}", change.file, change.line));
    let place = match findings::url(page, &change.file, Some(change.line)) {
        _ if change.in_base => format!("was at {place}"),
        Some(url) => format!("[{place}]({url})"),
        None => place,
    };
    let label = if change.bump == Bump::Major { "**Breaking:** it" } else { "It" };
    format!("- {label} {} ({place}).", inline::text(&change.description))
}
