//! Every destroy and replacement with its cause, in view without unfolding anything.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::budget::{Slot, Tier, in_turns};
use super::inline;
use super::writer::{Piece, Writer};
use crate::basics::finding::Severity;
use crate::basics::prose::{self, code, count};
use crate::plans::{Action, Resource};
use crate::render::change_group::GroupKind;
use crate::report::Report;

const GROUPS_IN_VIEW: usize = 15;
const ADDRESSES_IN_VIEW: usize = 8;
/// How many of a longer list stand for it.
const EXAMPLES: usize = 3;

/// The losses of all stacks, grouped by action and cause.
pub struct LossSection<'a> {
    groups: Vec<Group<'a>>,
    names_stacks: bool,
}

/// What one stack loses by one action for one cause.
struct Group<'a> {
    stack: &'a str,
    action: Action,
    cause: String,
    /// In the order of their slots.
    losses: Vec<ListedLoss<'a>>,
}

/// One object that a plan loses.
struct ListedLoss<'a> {
    resource: &'a Resource,
    /// Its address as Markdown, which each attempt at fitting the comment would otherwise write again.
    name: String,
    slot: Slot,
}

/// Groups that read the same but for their stacks.
struct Bullet<'a> {
    group: &'a Group<'a>,
    stacks: Vec<&'a str>,
    kept: &'a [ListedLoss<'a>],
}

impl<'a> ListedLoss<'a> {
    /// Its slot is set once all the losses are known.
    fn of(resource: &'a Resource) -> Self {
        let mut name = code(&resource.address);
        name.extend(resource.deposed.as_ref().map(|key| format!(" (deposed object {})", code(key))));
        Self { resource, name, slot: Slot(Tier::Losses, 0) }
    }
}

impl<'a> LossSection<'a> {
    /// `order` has the riskiest stack first.
    pub fn new(report: &'a Report, order: &[usize]) -> Self {
        let mut flagged: HashMap<(&str, &str), Severity> = HashMap::default();
        for finding in report.findings.iter().rev() {
            if let (Some(plan), Some(address)) = (&finding.plan, &finding.address) {
                flagged.insert((plan, address), finding.severity);
            }
        }
        let mut groups: Vec<Group> = Vec::new();
        for plan in order.iter().map(|index| &report.plans[*index]) {
            let mut lost: Vec<&Resource> = plan.resources.iter().filter(|resource| resource.is_loss()).collect();
            let severity = |resource: &Resource| flagged.get(&(plan.name.as_str(), resource.address.as_str())).copied();
            lost.sort_by_cached_key(|resource| (std::cmp::Reverse(severity(resource)), GroupKind::of(resource.action)));
            let mut by_cause: IndexMap<(Action, String), Vec<ListedLoss>> = IndexMap::new();
            for resource in lost {
                by_cause.entry((resource.action, resource.cause())).or_default().push(ListedLoss::of(resource));
            }
            for ((action, cause), losses) in by_cause {
                groups.push(Group { stack: &plan.name, action, cause, losses });
            }
        }
        rank(&mut groups);
        Self { groups, names_stacks: report.plans.len() > 1 }
    }

    /// The least that naming them all would take.
    pub fn bytes(&self) -> usize {
        let losses = self.groups.iter().flat_map(|group| &group.losses);
        let addresses: foldhash::HashSet<&str> = losses.map(|loss| loss.resource.address.as_str()).collect();
        addresses.iter().map(|address| address.len() + "``, ".len()).sum()
    }

    pub fn write(&self, writer: &mut Writer) {
        let bullets = self.bullets(writer);
        let (in_view, folded) = bullets.split_at(bullets.len().min(GROUPS_IN_VIEW));
        let is_long = |bullet: &&Bullet| bullet.kept.len().max(bullet.stacks.len()) > ADDRESSES_IN_VIEW;
        writer.section("#### Destroys and replacements\n\n", "\n", |writer| {
            for bullet in in_view {
                writer.line(&self.line(bullet, if is_long(&bullet) { EXAMPLES } else { ADDRESSES_IN_VIEW }));
            }
        });
        let summary = "More destroys and replacements";
        writer.details(summary, false, |writer| {
            writer.section("", "\n", |writer| {
                for bullet in in_view.iter().filter(is_long).chain(folded) {
                    if writer.fits() {
                        writer.line(&self.line(bullet, usize::MAX));
                    }
                }
            });
        });
    }

    fn bullets(&self, writer: &mut Writer) -> Vec<Bullet<'_>> {
        let mut bullets = IndexMap::with_hasher(foldhash::fast::RandomState::default());
        for group in &self.groups {
            let kept = &group.losses[..group.losses.partition_point(|loss| writer.wants(loss.slot))];
            writer.leave_out(Piece::Loss, group.losses.len() - kept.len());
            if kept.is_empty() {
                continue;
            }
            // Only the groups of different stacks can be alike.
            let compared = if self.names_stacks { kept } else { &[] };
            let addresses: Vec<_> =
                compared.iter().map(|loss| (&loss.resource.address, &loss.resource.deposed)).collect();
            let key = (group.action, &group.cause, group.losses.len(), addresses);
            bullets.entry(key).or_insert(Bullet { group, stacks: Vec::new(), kept }).stacks.push(group.stack);
        }
        bullets.into_values().collect()
    }

    fn line(&self, bullet: &Bullet, most: usize) -> String {
        let Group { action, cause, losses, .. } = bullet.group;
        let shown = bullet.kept.len().min(most);
        let rest = (losses.len() > shown).then(|| format!("{} more", losses.len() - shown));
        let addresses = prose::list(bullet.kept[..shown].iter().map(|loss| &loss.name).chain(&rest), usize::MAX);
        let verb = match (self.names_stacks, bullet.stacks.len()) {
            (false, _) => format!("**{}{}**", action.verb()[..1].to_uppercase(), &action.verb()[1..]),
            (true, 1) => format!("{} **{}**", code(bullet.stacks[0]), action.verb()),
            (true, _) => format!("Each of {} **{}**", prose::list(bullet.stacks.iter().map(code), most), action.verb()),
        };
        // The cause follows a space or a comma, which escaping would trim.
        let cause = format!("{}{}", if cause.starts_with(' ') { " " } else { "" }, inline::text(cause));
        if losses.len() > 3 {
            format!("- {verb} {}{cause}: {addresses}", count(losses.len(), "resource"))
        } else {
            format!("- {verb} {addresses}{cause}")
        }
    }
}

/// Stacks take turns, and so do the groups of a stack, so that a lone destroy is named before a crowd is.
fn rank(groups: &mut [Group]) {
    let mut places: Vec<(usize, usize, usize)> = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        places.extend((0..group.losses.len()).map(|turn| (turn, group.losses.len(), index)));
    }
    places.sort_unstable();
    let ranks = in_turns(places.iter().map(|(_, _, index)| groups[*index].stack));
    for ((turn, _, index), rank) in places.into_iter().zip(ranks) {
        groups[index].losses[turn].slot = Slot(Tier::Losses, rank);
    }
}
