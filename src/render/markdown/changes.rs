//! The diffs, in sections: one for each stack, and one for what several stacks share.
//!
//! Sections with a risky, new or different change come first and are open. If such a section is long, only those
//! changes are open, and the rest of it follows in a fold.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::budget::{Slot, Tier, in_turns};
use super::writer::{Piece, Writer};
use super::{failures, inline};
use crate::basics::prose::{self, count};
use crate::plans::Plan;
use crate::render::change_group::{ChangeGroup, GroupKind};
use crate::render::diff::Diff;
use crate::render::summary;
use crate::report::Report;

/// How many changes of each kind are shown in full before any kind is shown completely.
const SAMPLES: usize = 3;
/// The same for changes that are risky, and for those that are new or different.
const MARKED_SAMPLES: usize = 30;
const BRIEF_LINES: usize = 30;
/// What a destroyed object held matters less than what an update does, so only so many come before the updates.
const EARLY_DELETES: usize = 30;
const LONG_LINES: usize = 500;
const LEAD_ADDRESSES: usize = 5;
/// A section with up to so many lines is short enough to start unfolded.
const OPEN_LINES: usize = 120;
/// A change with so many members says more of a plan than the few addresses that would fit in its place.
const CROWD: usize = 100;

/// The sections of diffs, in the order in which they are written.
pub struct DiffSections<'a> {
    plans: &'a [Plan],
    /// What the marks "new" and "different" compare with.
    earlier: String,
    /// The title of the shared section names its stacks, so a change to one address in each need not.
    titles_name_stacks: bool,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    /// HTML for the fold's summary.
    title: String,
    is_open: bool,
    items: Vec<Item<'a>>,
    /// The plan whose engine warnings end the section.
    warnings_of: Option<&'a Plan>,
}

/// A change with its place in the budget. Its text is built when a cut first needs it.
struct Item<'a> {
    group: ChangeGroup<'a>,
    rank: usize,
    heading_slot: Slot,
    diff_slot: Slot,
    heading: OnceCell<String>,
    diff: OnceCell<Diff>,
}

impl<'a> DiffSections<'a> {
    /// `order` has the riskiest stack first. If the addresses of the losses cannot all fit anyway, the largest crowd
    /// of each kind goes before them.
    pub fn new(report: &'a Report, groups: Vec<ChangeGroup<'a>>, order: &[usize], losses_overflow: bool) -> Self {
        let mut places = vec![0; order.len()];
        for (place, stack) in order.iter().enumerate() {
            places[*stack] = place;
        }
        let mut shared = Vec::new();
        let mut by_stack: Vec<Vec<Item>> = order.iter().map(|_| Vec::new()).collect();
        for item in items(groups, &places, losses_overflow) {
            match item.group.only_stack() {
                Some(stack) => by_stack[places[stack]].push(item),
                None => shared.push(item),
            }
        }

        let changes = count(shared.len(), "change");
        let common_stacks = common_stacks(&report.plans, &shared);
        let title = match &common_stacks {
            Some(stacks) => format!("In {stacks} · {changes}"),
            None => format!("{changes} in several stacks"),
        };
        let mut sections = Vec::new();
        Section::add(&title, shared, None, true, &mut sections);
        for (place, items) in by_stack.into_iter().enumerate() {
            let plan = &report.plans[order[place]];
            let is_only = plan.name == "." && order.len() == 1;
            let name = if is_only { "Changes".to_owned() } else { inline::html_code(&plan.name) };
            Section::add(&format!("{name} · {}", summary::stack(plan)), items, Some(plan), place == 0, &mut sections);
        }
        sections.sort_by_key(|section| {
            (!section.items.iter().any(|item| item.group.marks.is_risky()), !section.items.iter().any(Item::is_marked))
        });
        Self {
            plans: &report.plans,
            earlier: summary::earlier_plan(report),
            titles_name_stacks: common_stacks.is_some(),
            sections,
        }
    }

    pub fn write(&self, writer: &mut Writer) {
        for (place, section) in self.sections.iter().enumerate() {
            writer.details(&section.title, section.is_open, |writer| {
                self.write_items(writer, &section.items);
                let warnings = section.warnings_of.into_iter().flat_map(summary::warnings);
                let slots = (place..).map(|rank| Slot(Tier::Asides, rank));
                failures::write_diagnostics(writer, warnings.zip(slots), Piece::EngineWarning);
            });
        }
    }

    fn write_items(&self, writer: &mut Writer, items: &[Item]) {
        writer.fence("diff", |writer| {
            let mut is_first = true;
            for item in items {
                let members = item.group.members.len();
                if !writer.wants(item.heading_slot) {
                    // A loss is named in its own list.
                    let piece = if item.group.kind.is_loss() { Piece::Diff } else { Piece::Change };
                    writer.leave_out(if item.group.marks.needs_review { Piece::NeedsReview } else { piece }, members);
                    continue;
                }
                let has_diff = writer.wants(item.diff_slot);
                if !is_first && has_diff {
                    writer.line("");
                }
                is_first = false;
                writer.code_line(item.heading.get_or_init(|| format!("@@ {} @@", item.group.heading(&self.earlier))));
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
        if self.titles_name_stacks && item.group.is_one_address() {
            return;
        }
        let members = &item.group.members;
        let is_crowd = item.heading_slot.0 == Tier::Lead && members.len() >= CROWD;
        let lead = if is_crowd { 0 } else { LEAD_ADDRESSES };
        let wanted = (lead..members.len()).take_while(|rank| writer.wants(Slot(Tier::Members, *rank))).count();
        let shown = members.len().min(lead + wanted);
        for line in item.group.member_lines(self.plans, shown, None) {
            writer.code_line(&format!("# {line}"));
        }
        if members.len() > 1 && !item.group.kind.is_loss() {
            let piece = if item.group.marks.needs_review { Piece::NeedsReview } else { Piece::Address };
            writer.leave_out(piece, members.len() - shown);
        }
    }
}

/// Every distinct change, in the order to read them. `places` gives each stack's place among the stacks.
fn items<'a>(mut groups: Vec<ChangeGroup<'a>>, places: &[usize], losses_overflow: bool) -> Vec<Item<'a>> {
    let class = |group: &ChangeGroup| (!group.marks.is_risky(), !group.marks.is_fresh(), group.kind);
    // Within a class, a change that stands for many comes first.
    groups.sort_by_key(|group| (class(group), Reverse(group.members.len()), places[group.members[0].stack]));
    let mut turns: Vec<(usize, usize)> = Vec::with_capacity(groups.len());
    for alike in groups.chunk_by(|a, b| class(a) == class(b)) {
        let start = turns.len();
        let in_class = in_turns(alike.iter().map(ChangeGroup::only_stack));
        turns.extend(in_class.into_iter().map(|turn| (turn, start + turn)));
    }
    groups.into_iter().zip(turns).map(|(group, (turn, rank))| Item::new(group, turn, rank, losses_overflow)).collect()
}

/// The stacks of the shared changes as HTML, if they are few and every change is in all of them.
fn common_stacks(plans: &[Plan], items: &[Item]) -> Option<String> {
    let stacks_of = |item: &Item| item.group.members.iter().map(|member| member.stack).collect::<BTreeSet<_>>();
    let stacks = stacks_of(items.first()?);
    let are_common = stacks.len() <= 4 && items.iter().all(|item| stacks_of(item) == stacks);
    are_common.then(|| prose::list(stacks.iter().map(|stack| inline::html_code(&plans[*stack].name)), usize::MAX))
}

impl<'a> Section<'a> {
    /// Adds one section or, if it is long and has marked changes, two. One that `leads` is open if it is short.
    fn add(title: &str, items: Vec<Item<'a>>, plan: Option<&'a Plan>, leads: bool, sections: &mut Vec<Self>) {
        let is_short = |items: &[Item]| {
            items.len() < OPEN_LINES
                && items.iter().map(|item| item.diff().lines.len() + 2).sum::<usize>() <= OPEN_LINES
        };
        let marked = items.iter().filter(|item| item.is_marked()).count();
        if marked == 0 || marked == items.len() || is_short(&items) {
            let is_open = marked > 0 || (leads && is_short(&items));
            return sections.push(Self { title: title.to_owned(), is_open, items, warnings_of: plan });
        }
        let (marked, rest) = items.into_iter().partition(Item::is_marked);
        sections.push(Self {
            title: format!("{title} · read these first"),
            is_open: true,
            items: marked,
            warnings_of: None,
        });
        sections.push(Self { title: format!("{title} · the rest"), is_open: false, items: rest, warnings_of: plan });
    }
}

impl<'a> Item<'a> {
    /// `turn` counts among the changes of the same kind and marks, and `rank` among all.
    fn new(group: ChangeGroup<'a>, turn: usize, rank: usize, losses_overflow: bool) -> Self {
        let (heading, diff) = match group.kind {
            _ if losses_overflow && turn == 0 && group.members.len() >= CROWD => (Tier::Lead, Tier::Lead),
            _ if group.marks.is_risky() && turn < SAMPLES && losses_overflow => (Tier::Lead, Tier::Lead),
            _ if group.marks.is_risky() && turn < MARKED_SAMPLES => (Tier::Risks, Tier::Risks),
            _ if turn < SAMPLES || (group.marks.is_fresh() && turn < MARKED_SAMPLES) => (Tier::Samples, Tier::Samples),
            _ if group.marks.is_risky() => (Tier::LossDetails, Tier::LossDetails),
            GroupKind::Delete | GroupKind::Forget if turn >= EARLY_DELETES => (Tier::OtherDetails, Tier::OtherDetails),
            kind if kind.is_loss() => (Tier::LossDetails, Tier::LossDetails),
            GroupKind::Invoke | GroupKind::Update | GroupKind::Routine => (Tier::UpdateHeadings, Tier::UpdateDetails),
            _ => (Tier::OtherHeadings, Tier::OtherDetails),
        };
        let (heading_slot, diff_slot) = (Slot(heading, rank), Slot(diff, rank));
        Self { group, rank, heading_slot, diff_slot, heading: OnceCell::new(), diff: OnceCell::new() }
    }

    fn is_marked(&self) -> bool {
        self.group.marks.is_risky() || self.group.marks.is_fresh()
    }

    fn diff(&self) -> &Diff {
        self.diff.get_or_init(|| self.group.diff(LONG_LINES))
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
            writer.leave_out(Piece::Diff, self.group.members.len());
        }
    }
}
