//! The diffs: one folded section for what several stacks share, then one for each stack.

use std::cell::OnceCell;

use super::budget::{Slot, Tier, in_turns};
use super::writer::{Piece, Writer};
use super::{failures, inline};
use crate::plan::Plan;
use crate::prose::count;
use crate::render::change_group::{self, ChangeGroup, Kind};
use crate::render::diff::Diff;
use crate::render::summary;
use crate::report::Report;

/// How many entries of each kind are shown in full before any kind is shown completely.
const SAMPLES: usize = 3;
const BRIEF_LINES: usize = 30;
/// What a destroyed object held matters less than what an update does, so only so many come before the updates.
const EARLY_DELETES: usize = 30;
const LONG_LINES: usize = 500;
const LEAD_ADDRESSES: usize = 5;
/// A section with up to so many lines is short enough to start unfolded.
const OPEN_LINES: usize = 120;
/// An entry with so many members says more of a plan than the few addresses that would fit in its place.
const CROWD: usize = 100;

pub struct Changes<'a> {
    plans: &'a [Plan],
    shared: Vec<Item<'a>>,
    /// Riskiest first, each stack with its own entries.
    stacks: Vec<(&'a Plan, String, Vec<Item<'a>>)>,
}

struct Item<'a> {
    entry: ChangeGroup<'a>,
    rank: usize,
    heading_slot: Slot,
    diff_slot: Slot,
    heading: OnceCell<String>,
    diff: OnceCell<Diff>,
}

impl<'a> Changes<'a> {
    /// If the addresses of the losses cannot all fit anyway, the largest crowd of each kind goes before them.
    pub fn new(report: &'a Report, order: &[usize], losses_overflow: bool) -> Self {
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, stack)| places[*stack] = place);
        let mut entries = change_group::entries(&report.plans);
        // Within a kind, an entry that stands for many comes first.
        entries
            .sort_by_key(|entry| (entry.kind, std::cmp::Reverse(entry.members.len()), places[entry.members[0].stack]));
        let turns = entries.chunk_by(|a, b| a.kind == b.kind).scan(0, |start, kind| {
            let offset = std::mem::replace(start, *start + kind.len());
            Some(in_turns(kind.iter().map(ChangeGroup::only_stack)).into_iter().map(move |turn| (turn, offset + turn)))
        });
        let turns: Vec<(usize, usize)> = turns.flatten().collect();

        let plans = order.iter().map(|stack| &report.plans[*stack]);
        let mut stacks: Vec<_> = plans.map(|plan| (plan, summary::stack(plan), Vec::new())).collect();
        let mut shared = Vec::new();
        for (entry, (turn, rank)) in entries.into_iter().zip(turns) {
            let items = match entry.only_stack() {
                Some(stack) => &mut stacks[places[stack]].2,
                None => &mut shared,
            };
            items.push(Item::new(entry, turn, rank, losses_overflow));
        }
        Self { plans: &report.plans, shared, stacks }
    }

    pub fn write(&self, writer: &mut Writer) {
        let is_short = |items: &[Item]| {
            items.len() < OPEN_LINES
                && items.iter().map(|item| item.diff().lines.len() + 2).sum::<usize>() <= OPEN_LINES
        };
        let summary = format!("{} in several stacks", count(self.shared.len(), "change"));
        writer.details(&summary, is_short(&self.shared), |writer| self.write_items(writer, &self.shared));
        for (place, (plan, counts, items)) in self.stacks.iter().enumerate() {
            let name = if plan.name == "." && self.plans.len() == 1 {
                "Changes".to_owned()
            } else {
                inline::html_code(&plan.name)
            };
            writer.details(&format!("{name} · {counts}"), place == 0 && is_short(items), |writer| {
                self.write_items(writer, items);
                let warnings = summary::warnings(plan).zip((place..).map(|rank| Slot(Tier::Asides, rank)));
                failures::write_diagnostics(writer, warnings, Piece::EngineWarning);
            });
        }
    }

    fn write_items(&self, writer: &mut Writer, items: &[Item]) {
        writer.fence("diff", |writer| {
            let mut is_first = true;
            for item in items {
                let members = item.entry.members.len();
                if !writer.wants(item.heading_slot) {
                    // A loss is named in its own list.
                    writer.leave_out(if item.entry.kind.is_loss() { Piece::Diff } else { Piece::Change }, members);
                    continue;
                }
                let has_diff = writer.wants(item.diff_slot);
                if !std::mem::take(&mut is_first) && has_diff {
                    writer.line("");
                }
                writer.code_line(item.heading.get_or_init(|| format!("@@ {} @@", item.entry.heading())));
                self.write_members(writer, item);
                if has_diff {
                    item.write_diff(writer);
                } else {
                    writer.leave_out(Piece::Diff, members);
                }
            }
        });
    }

    fn write_members(&self, writer: &mut Writer, item: &Item) {
        let members = &item.entry.members;
        let lead = if item.heading_slot.0 == Tier::Lead { 0 } else { LEAD_ADDRESSES };
        let wanted = (lead..members.len()).take_while(|rank| writer.wants(Slot(Tier::Members, *rank))).count();
        let shown = members.len().min(lead + wanted);
        for line in item.entry.member_lines(self.plans, shown) {
            if !writer.fits() {
                return;
            }
            writer.code_line(&format!("# {line}"));
        }
        writer.leave_out(Piece::Address, if item.entry.kind.is_loss() { 0 } else { members.len() - shown });
    }
}

impl<'a> Item<'a> {
    /// `turn` counts within the entry's kind, and `rank` over all kinds.
    fn new(entry: ChangeGroup<'a>, turn: usize, rank: usize, losses_overflow: bool) -> Self {
        let (heading, diff) = match entry.kind {
            _ if losses_overflow && turn == 0 && entry.members.len() >= CROWD => (Tier::Lead, Tier::Lead),
            _ if turn < SAMPLES => (Tier::Samples, Tier::Samples),
            Kind::Delete | Kind::Forget if turn >= EARLY_DELETES => (Tier::OtherDetails, Tier::OtherDetails),
            kind if kind.is_loss() => (Tier::LossDetails, Tier::LossDetails),
            Kind::Invoke | Kind::Update => (Tier::UpdateHeadings, Tier::UpdateDetails),
            _ => (Tier::OtherHeadings, Tier::OtherDetails),
        };
        let (heading_slot, diff_slot) = (Slot(heading, rank), Slot(diff, rank));
        Self { entry, rank, heading_slot, diff_slot, heading: OnceCell::new(), diff: OnceCell::new() }
    }

    fn diff(&self) -> &Diff {
        self.diff.get_or_init(|| self.entry.diff(LONG_LINES))
    }

    fn write_diff(&self, writer: &mut Writer) {
        let diff = self.diff();
        let limit = if writer.wants(Slot(Tier::LongDetails, self.rank)) { LONG_LINES } else { BRIEF_LINES };
        for line in diff.lines.iter().take(limit) {
            writer.code_line(&format!("{}   {}", line.marker(), line.text));
        }
        let left_out = diff.left_out + diff.lines.len().saturating_sub(limit);
        if left_out > 0 {
            writer.code_line(&format!("    # … {}", count(left_out, "more line")));
            writer.leave_out(Piece::Diff, self.entry.members.len());
        }
    }
}
