//! Findings as alerts at the top, what is folded of them, and their fixes.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::budget::{Slot, Tier, in_turns};
use super::writer::{Piece, Writer};
use super::{Page, fixes, inline};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::prose::{code, count};
use crate::render::finding_group::{self, FindingGroup, NAMED_PLACES, Places, Problem};
use crate::render::{Listing, summary, url_path};
use crate::report::Report;
use crate::review::ApprovalStatus;
use crate::rules::{self, Check};

/// How many items of one rule and severity are in view; the others are folded.
const IN_VIEW: usize = 10;
/// How many of those are the last to go when the comment is too long.
const LEAD_ITEMS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Alert {
    Caution,
    Warning,
    Note,
}

/// For each alert and rule, its items. Those in view come first.
type ByRule<'a> = IndexMap<(Alert, RuleId), Vec<Item<'a>>>;

/// The findings of a report, ready to be written at any cut.
pub struct Findings<'a> {
    report: &'a Report,
    page: &'a Page,
    /// What blocks, and what is about the plans.
    top: ByRule<'a>,
    /// The other findings about modules, which wait until the plans have been shown.
    after_plans: ByRule<'a>,
    /// Advice about code that the change did not touch.
    untouched: Vec<Item<'a>>,
    out_of_scope: Vec<Item<'a>>,
    fixes: fixes::Fixes<'a>,
}

/// A group of findings, which takes one bullet.
struct Item<'a> {
    group: FindingGroup<'a>,
    slot: Slot,
    /// The slot of whatever is folded of the group.
    folded_slot: Slot,
    tally: Option<String>,
}

impl<'a> Findings<'a> {
    pub fn new(report: &'a Report, page: &'a Page) -> Self {
        let (untouched, current): (Vec<&Finding>, Vec<&Finding>) =
            report.findings.iter().partition(|finding| summary::is_aside(finding, report));
        let [current, untouched, out_of_scope] = [current, untouched, report.out_of_scope.iter().collect()]
            .map(|findings| finding_group::groups(findings, page.listing));
        let fixes = fixes::Fixes::new(report, current.iter().chain(&untouched));

        let mut groups: IndexMap<(Alert, RuleId), Vec<FindingGroup>> = IndexMap::new();
        for group in current {
            groups.entry((Alert::of(group.first()), group.first().rule)).or_default().push(group);
        }
        let losses = losses(report);
        let ranked = groups.into_iter().map(|(key, groups)| (key, rank(groups, &losses)));
        let (after_plans, top) = ranked.partition(|(_, items)| can_wait(items[0].group.first(), report));
        Self { report, page, top, after_plans, untouched: asides(untouched), out_of_scope: asides(out_of_scope), fixes }
    }

    /// What stands above the plans.
    pub fn write(&self, writer: &mut Writer) {
        if let Some(note) = &self.report.approval_note {
            let alert = if self.report.approval == ApprovalStatus::Granted { "" } else { "> [!IMPORTANT]\n> " };
            writer.block(&format!("{alert}{}", inline::text(note)));
        }
        self.write_alerts(&self.top, writer);
    }

    pub fn write_after_plans(&self, writer: &mut Writer) {
        writer.section("#### Modules\n\n", "", |writer| self.write_alerts(&self.after_plans, writer));
    }

    /// The alerts, and the fold with what they stand for.
    fn write_alerts(&self, by_rule: &ByRule, writer: &mut Writer) {
        let in_view = if self.page.listing == Listing::Each { usize::MAX } else { IN_VIEW };
        for (alert, tag) in [(Alert::Caution, "CAUTION"), (Alert::Warning, "WARNING"), (Alert::Note, "NOTE")] {
            writer.section(&format!("> [!{tag}]\n"), "\n", |writer| {
                for ((_, rule), items) in by_rule.iter().filter(|((other, _), _)| *other == alert) {
                    let (shown, folded) = items.split_at(items.len().min(in_view));
                    self.write_items(writer, "> - ", shown);
                    if !folded.is_empty() && writer.wants(Slot(Tier::Lead, 0)) {
                        let number: usize = folded.iter().map(|item| item.group.size()).sum();
                        writer.line(&format!("> - … and {number} more of `{rule}`."));
                    }
                }
            });
        }
        writer.details("More findings", false, |writer| {
            writer.section("", "\n", |writer| {
                for items in by_rule.values() {
                    self.write_items(writer, "- ", items.get(in_view..).unwrap_or_default());
                    for item in items {
                        self.write_others(writer, item);
                    }
                }
            });
        });
    }

    /// The folds for what the change did not cause.
    pub fn write_asides(&self, writer: &mut Writer) {
        let untouched: usize = self.untouched.iter().map(|item| item.group.size()).sum();
        let about_untouched = format!("{} about code that this change does not touch", count(untouched, "finding"));
        for (summary, items) in
            [(about_untouched, &self.untouched), (summary::out_of_scope(self.report), &self.out_of_scope)]
        {
            writer.details(&summary, false, |writer| {
                writer.section("", "\n", |writer| self.write_items(writer, "- ", items));
            });
        }
    }

    pub fn write_fixes(&self, writer: &mut Writer) {
        self.fixes.write(writer);
    }

    fn write_items(&self, writer: &mut Writer, bullet: &str, items: &[Item]) {
        for item in items {
            if writer.wants(item.slot) {
                let tally = item.tally.as_ref().map(|tally| format!(" {}.", inline::text(tally))).unwrap_or_default();
                writer.line(&format!("{bullet}{}{tally}", self.sentence(&item.group.problems[0])));
            } else {
                writer.leave_out(Piece::Finding, item.group.size());
            }
        }
    }

    /// The rest of a group. Findings about resources differ in their causes, and those about modules only in place.
    fn write_others(&self, writer: &mut Writer, item: &Item) {
        let (first, others) = (item.group.first(), item.group.others());
        let Slot(tier, rank) = item.folded_slot;
        if first.plan.is_some() {
            for (rank, other) in (rank..).zip(others) {
                if writer.takes(Slot(tier, rank), Piece::Finding) {
                    writer.line(&format!("- {}", self.sentence(other)));
                }
            }
        } else if others.len() > NAMED_PLACES && writer.wants(Slot(Tier::Members, rank)) {
            let places: Vec<String> = others.iter().filter_map(|other| other.place(first)).collect();
            let like = item.group.problems[0].place(first).map(|place| format!(", as for {place}"));
            writer.line(&format!("- `{}`{}: {}", first.rule, like.unwrap_or_default(), places.join(", ")));
        }
    }

    /// The message, with a link to its place. A module's finding whose message does not name the place gets it added.
    fn sentence(&self, problem: &Problem) -> String {
        let finding = problem.first();
        let url = self.url(finding);
        // Without a mention, a resource's address stands for its block.
        let linked = finding.mention.as_ref().or(finding.address.as_ref());
        let message =
            inline::message(&problem.message(), |text| url.clone().filter(|_| linked.is_some_and(|it| it == text)));
        let approved = if finding.waived { "**Approved:** " } else { "" };
        match &finding.file {
            Some(file) if finding.mention.is_none() && !(finding.address.is_some() && finding.span.is_some()) => {
                let place = inline::message(&code(summary::location(file, finding.line)), |_| url.clone());
                format!("{approved}{message} ({place})")
            }
            _ => format!("{approved}{message}"),
        }
    }

    fn url(&self, finding: &Finding) -> Option<String> {
        url(self.page, finding.file.as_ref()?, finding.line)
    }
}

/// Whether a finding is advice about the code of a module, in a report that has changes to show first.
fn can_wait(finding: &Finding, report: &Report) -> bool {
    let is_about_code = matches!(rules::get(finding.rule).check, Check::Module(_));
    is_about_code && !finding.waived && !summary::blocks(finding, report) && summary::has_plan_to_read(report)
}

/// The link to a line of a file, if the page has links.
pub fn url(page: &Page, file: &str, line: Option<u32>) -> Option<String> {
    let start = page.file_url.as_ref().filter(|_| file.len() < 500)?;
    let anchor = line.map(|line| format!("#L{line}")).unwrap_or_default();
    Some(format!("{start}{}{anchor}", url_path(file)))
}

impl Alert {
    fn of(finding: &Finding) -> Self {
        match (finding.waived, finding.severity) {
            (false, Severity::Error) => Self::Caution,
            (false, Severity::Warning) => Self::Warning,
            _ => Self::Note,
        }
    }
}

impl<'a> Item<'a> {
    fn new(group: FindingGroup<'a>, slot: Slot, folded_slot: Slot) -> Self {
        Self { tally: group.tally(Places::Short, NAMED_PLACES), group, slot, folded_slot }
    }
}

/// The stack and address of each loss, which the comment names in a list of its own.
fn losses(report: &Report) -> HashSet<(&str, &str)> {
    let mut losses = HashSet::default();
    for plan in &report.plans {
        let lost = plan.resources.iter().filter(|resource| resource.is_loss());
        losses.extend(lost.map(|resource| (plan.name.as_str(), resource.address.as_str())));
    }
    losses
}

/// Gives the groups of one rule their slots. Stacks take turns, so that each has its first finding in view.
fn rank<'a>(groups: Vec<FindingGroup<'a>>, losses: &HashSet<(&str, &str)>) -> Vec<Item<'a>> {
    let turns = in_turns(groups.iter().map(|group| &group.first().plan));
    let mut groups: Vec<(FindingGroup, usize)> = groups.into_iter().zip(turns).collect();
    groups.sort_by_key(|(_, turn)| *turn);
    let item = |(group, turn): (FindingGroup<'a>, usize)| {
        let about = group.first().plan.as_deref().zip(group.first().address.as_deref());
        let later = if about.is_some_and(|it| losses.contains(&it)) { Tier::LossFindings } else { Tier::Findings };
        Item::new(group, Slot::split(turn, LEAD_ITEMS, Tier::Lead, later), Slot(later, turn))
    };
    groups.into_iter().map(item).collect()
}

fn asides(groups: Vec<FindingGroup<'_>>) -> Vec<Item<'_>> {
    let slots = (0..).map(|rank| Slot::split(rank, 1, Tier::Rows, Tier::Asides));
    groups.into_iter().zip(slots).map(|(group, slot)| Item::new(group, slot, slot)).collect()
}
