//! The comment about applies: what is left destroyed, then for each stack what failed, was left and was done.

use super::budget::{Cut, Slot, Tier};
use super::failures::write_diagnostics;
use super::writer::{Piece, Writer};
use super::{Page, footer, inline};
use crate::basics::prose::{code, count};
use crate::plans::apply::{AppliedResource, Apply, ApplyStatus, ResourceResult, wording};
use crate::report::Report;

/// This many stacks, and this many items of each list, are kept before anything else.
const LEAD: usize = 10;
/// A longer list of changes that never started is folded.
const ITEMS_IN_VIEW: usize = 10;
const COLUMNS: [(&str, ResourceResult); 4] = [
    ("Done", ResourceResult::Done),
    ("Failed", ResourceResult::Failed),
    ("Unfinished", ResourceResult::Unfinished),
    ("Never started", ResourceResult::NotStarted),
];

/// The whole comment for a report that has applies.
pub fn render(report: &Report, page: &Page) -> String {
    let mut applies: Vec<&Apply> = report.applies.iter().collect();
    applies.sort_by_cached_key(|apply| (apply.left_destroyed().next().is_none(), apply.status));
    let (icon, headline) = wording::headline(&report.applies, report.verdict);
    let (heading, note, footer) = (page.heading(icon, &headline), page.closed_note(), footer(report, page));
    let write = |cut| {
        let mut writer = Writer::new(cut, page.budget);
        writer.block(&heading);
        if let Some(note) = &note {
            writer.block(note);
        }
        write_left_destroyed(&applies, &mut writer);
        write_table(&applies, &mut writer);
        // The position of each stack's first object among all, so that the first stacks are kept whole.
        let mut first_rank = 0;
        for (rank, apply) in applies.iter().enumerate() {
            if writer.wants(stack_slot(rank)) {
                write_stack(apply, rank, first_rank, applies.len() == 1, &mut writer);
            }
            first_rank += apply.resources.len() + apply.diagnostics.len();
        }
        page.write_left_out(&mut writer);
        if let Some(footer) = &footer {
            writer.line(footer);
        }
        writer
    };
    let ranks = 100 + applies.iter().map(|apply| 1 + apply.resources.len() + apply.diagnostics.len()).sum::<usize>();
    let fitting = Cut::latest(ranks, |cut| Some(write(cut)).filter(Writer::fits));
    fitting.unwrap_or_else(|| write(Cut::NOTHING_KEPT)).into_text().trim_end().to_owned() + "\n"
}

fn stack_slot(rank: usize) -> Slot {
    Slot::split(rank, LEAD, Tier::Lead, Tier::Rows)
}

fn write_left_destroyed(applies: &[&Apply], writer: &mut Writer) {
    let destroyed = applies.iter().flat_map(|apply| apply.left_destroyed().map(move |resource| (apply, resource)));
    writer.section("**Destroyed and not made again:**\n\n", "\n", |writer| {
        for (rank, (apply, resource)) in destroyed.enumerate() {
            if writer.takes(Slot::split(rank, LEAD, Tier::Lead, Tier::Losses), Piece::Loss) {
                let stack = if applies.len() > 1 { format!(" in {}", code(&apply.name)) } else { String::new() };
                writer.line(&format!("- 💥 {}{stack}: {}", code(resource.label()), resource.outcome()));
            }
        }
    });
}

fn write_table(applies: &[&Apply], writer: &mut Writer) {
    if applies.len() == 1 {
        return;
    }
    let is_used = |(_, result): &(&str, ResourceResult)| {
        *result == ResourceResult::Done || applies.iter().any(|apply| apply.count(*result) > 0)
    };
    let columns: Vec<_> = COLUMNS.into_iter().filter(is_used).collect();
    let titles = ["Stack", "Apply"].into_iter().chain(columns.iter().map(|(title, _)| *title)).map(str::to_owned);
    writer.section(&format!("{}\n|:--|:--|{}\n", inline::row(titles), "--:|".repeat(columns.len())), "\n", |writer| {
        for (rank, apply) in applies.iter().enumerate() {
            if writer.takes(stack_slot(rank), Piece::Stack) {
                let icon = if apply.status == ApplyStatus::Applied { "✅" } else { "❌" };
                let counts = columns.iter().map(|(_, result)| match apply.count(*result) {
                    0 => String::new(),
                    number => number.to_string(),
                });
                let status = format!("{icon} {}", apply.outcome());
                writer.line(&inline::row([code(&apply.name), status].into_iter().chain(counts)));
            }
        }
    });
}

fn write_stack(apply: &Apply, rank: usize, first_rank: usize, is_alone: bool, writer: &mut Writer) {
    let is_plain = apply.status == ApplyStatus::Applied && apply.count(ResourceResult::Done) == apply.resources.len();
    let alone = if apply.status == ApplyStatus::NotApplied { "The stack" } else { "The apply" };
    let name = if apply.name == "." { alone.to_owned() } else { code(&apply.name) };
    let tally = apply.tally().map_or_else(|| ".".to_owned(), |tally| format!(": {tally}."));
    match apply.status {
        ApplyStatus::Applied if is_plain && !is_alone => {}
        ApplyStatus::Applied if (apply.is_idle() || apply.changes_only_outputs()) && apply.name == "." => {}
        ApplyStatus::Applied if apply.changes_only_outputs() => {
            writer.block(&format!("Only outputs changed in {name}."))
        }
        ApplyStatus::Applied if apply.is_idle() => writer.block(&format!("No resource changed in {name}.")),
        ApplyStatus::Applied if apply.name == "." => writer.block(&format!("**Applied**{tally}")),
        ApplyStatus::Applied => writer.block(&format!("**{name} is applied**{tally}")),
        ApplyStatus::Failed => writer.block(&format!("**{name} failed**{tally}")),
        ApplyStatus::NotApplied => {
            writer.block(&format!("**{name} was not applied**, because {}.", inline::text(apply.cause())));
        }
        ApplyStatus::Incomplete => {
            writer.block(&format!("**{name} is incomplete**, because {}.", inline::text(apply.cause())));
        }
    }
    let slot = |index: usize, lead: usize, first: Tier, rest: Tier| {
        if index < lead && rank < LEAD { Slot(first, rank + index * LEAD) } else { Slot(rest, first_rank + index) }
    };
    let errors = apply.errors().zip(0..).map(|(error, index)| (error, slot(index, 1, Tier::Lead, Tier::Samples)));
    write_diagnostics(writer, errors, Piece::EngineError);

    let with = |results: &'static [ResourceResult]| {
        let listed = apply.resources.iter().filter(|resource| !resource.left_destroyed);
        listed.filter(move |resource| results.contains(&resource.result)).collect::<Vec<_>>()
    };
    let begun = with(&[ResourceResult::Failed, ResourceResult::Unfinished]);
    let (mut unstarted, done) = (with(&[ResourceResult::NotStarted]), with(&[ResourceResult::Done]));
    let in_view = if unstarted.len() <= ITEMS_IN_VIEW { std::mem::take(&mut unstarted) } else { Vec::new() };
    write_list(&[begun, in_view].concat(), |index| slot(index, LEAD, Tier::Findings, Tier::UpdateHeadings), writer);
    if apply.may_lack_unstarted() {
        writer.block("Without its plan, changes that never started are not listed.");
    }
    let of_stack = if is_alone { String::new() } else { format!(" in {}", inline::html_code(&apply.name)) };
    writer.details(&format!("Never started{of_stack}: {}", count(unstarted.len(), "change")), false, |writer| {
        write_list(&unstarted, |index| Slot(Tier::OtherHeadings, first_rank + index), writer);
    });
    writer.details(&format!("Done{of_stack}: {}", wording::tally(done.iter().copied())), false, |writer| {
        write_list(&done, |index| Slot(Tier::Members, first_rank + index), writer);
    });
    writer.details(&format!("{}{of_stack}", count(apply.warnings().count(), "warning")), false, |writer| {
        let warnings = apply.warnings().zip(first_rank..).map(|(warning, rank)| (warning, Slot(Tier::Asides, rank)));
        write_diagnostics(writer, warnings, Piece::EngineWarning);
    });
}

fn write_list(resources: &[&AppliedResource], slot: impl Fn(usize) -> Slot, writer: &mut Writer) {
    writer.section("", "\n", |writer| {
        for (index, resource) in resources.iter().enumerate() {
            if writer.takes(slot(index), Piece::Change) {
                let icon = match resource.result {
                    ResourceResult::Failed => "❌ ",
                    ResourceResult::Unfinished => "⚠️ ",
                    ResourceResult::NotStarted | ResourceResult::Done => "",
                };
                writer.line(&format!("- {icon}{}: {}", code(resource.label()), resource.outcome()));
            }
        }
    });
}
