//! The report of `upgrade` in Markdown: its table, and its work list with a box to tick for each item.

use super::budget::{Cut, Slot, Tier};
use super::writer::{Piece, Writer};
use super::{Page, inline};
use crate::basics::prose::code;
use crate::render::work_list::{self, Item};
use crate::report::{Module, Readiness, Report};

/// How many rows of the table outrank the work list, if not all fits.
const LEAD_ROWS: usize = 50;

pub fn render(report: &Report, page: &Page) -> String {
    let (rows, sections, headline) =
        (work_list::rows(report), work_list::sections(report), work_list::headline(report));
    let titles = inline::row(std::iter::once("Module".to_owned()).chain(report.targets.iter().map(code)));
    let header = format!("{titles}\n|:--|{}\n", ":--|".repeat(report.targets.len()));
    let write = |cut| {
        let mut writer = Writer::new(cut, page.budget);
        writer.block(&page.heading(headline.icon, &headline.text));
        writer.section(&header, "\n", |writer| {
            for (rank, module) in rows.iter().enumerate() {
                if writer.takes(Slot::split(rank, LEAD_ROWS, Tier::Lead, Tier::Rows), Piece::Module) {
                    writer.line(&row(module, report));
                }
            }
        });
        writer.section("<sub>", "</sub>\n\n", |writer| {
            work_list::legend(report).iter().for_each(|it| writer.line(&format!("{it}.")))
        });
        for (heading, items) in &sections {
            writer.section(&format!("#### {}\n\n", inline::text(heading)), "\n", |writer| {
                for (rank, item) in items.iter().enumerate() {
                    if writer.takes(Slot(Tier::Findings, rank), Piece::Finding) {
                        write_item(item, writer);
                    }
                }
            });
        }
        if let Some(share) = work_list::automatic_share(report) {
            writer.block(&share);
        }
        page.write_left_out(&mut writer);
        writer
    };
    let fitting = Cut::latest(1 + rows.len() + report.findings.len(), |cut| Some(write(cut)).filter(Writer::fits));
    fitting.unwrap_or_else(|| write(Cut::NOTHING_KEPT)).into_text().trim_end().to_owned() + "\n"
}

fn row(module: &Module, report: &Report) -> String {
    let cell = |target: &String| {
        let Some(readiness) = module.targets.get(target) else { return String::new() };
        let icon = match readiness {
            Readiness::Ready => "✅",
            Readiness::Constraint => "📌",
            Readiness::Unknown => "❔",
            Readiness::Code => "❌",
        };
        format!("{icon} {}", work_list::word(*readiness))
    };
    inline::row(std::iter::once(code(&module.path)).chain(report.targets.iter().map(cell)))
}

fn write_item(item: &Item, writer: &mut Writer) {
    let unlinked = |message: &str| inline::message(message, |_| None);
    writer.line(&format!("- [ ] **{}**: {}.", item.severity.id(), unlinked(item.statement)));
    if let Some(fix) = item.fix {
        let by = if item.is_automatic() { "`--fix`" } else { "By hand" };
        writer.line(&format!("  - {by}: {}", unlinked(&fix.description)));
    }
    let places = item
        .files()
        .into_iter()
        .flat_map(|(file, lines)| lines.into_iter().map(move |it| code(format!("{file}:{it}"))));
    writer.line(&format!("  - {}", places.collect::<Vec<_>>().join(", ")));
}
