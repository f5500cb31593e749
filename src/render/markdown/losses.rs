//! Every destroy and replacement with its cause, in view without unfolding anything.

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::budget::{Slot, Tier, in_turns};
use super::inline;
use super::writer::{Piece, Writer};
use crate::finding::Severity;
use crate::plan::{Action, Resource};
use crate::prose::{self, code, count};
use crate::render::change_group::Kind;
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
    resources: Vec<(&'a Resource, Slot)>,
}

/// Groups that read the same but for their stacks.
struct Bullet<'a> {
    group: &'a Group<'a>,
    stacks: Vec<&'a str>,
    kept: &'a [(&'a Resource, Slot)],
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
            lost.sort_by_cached_key(|resource| (std::cmp::Reverse(severity(resource)), Kind::of(resource.action)));
            let mut by_cause: IndexMap<(Action, String), Vec<(&Resource, Slot)>> = IndexMap::new();
            let causes: Vec<String> = lost.par_iter().with_min_len(256).map(|resource| resource.cause()).collect();
            for (resource, cause) in lost.into_iter().zip(causes) {
                by_cause.entry((resource.action, cause)).or_default().push((resource, Slot(Tier::Losses, 0)));
            }
            for ((action, cause), resources) in by_cause {
                groups.push(Group { stack: &plan.name, action, cause, resources });
            }
        }
        rank(&mut groups);
        Self { groups, names_stacks: report.plans.len() > 1 }
    }

    /// The least that naming them all would take.
    pub fn bytes(&self) -> usize {
        let resources = self.groups.iter().flat_map(|group| &group.resources);
        let addresses: foldhash::HashSet<&str> = resources.map(|(resource, _)| resource.address.as_str()).collect();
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
            let kept = &group.resources[..group.resources.partition_point(|(_, slot)| writer.wants(*slot))];
            writer.leave_out(Piece::Loss, group.resources.len() - kept.len());
            if kept.is_empty() {
                continue;
            }
            let addresses: Vec<_> = kept.iter().map(|(resource, _)| (&resource.address, &resource.deposed)).collect();
            let key = (group.action, &group.cause, group.resources.len(), addresses);
            bullets.entry(key).or_insert(Bullet { group, stacks: Vec::new(), kept }).stacks.push(group.stack);
        }
        bullets.into_values().collect()
    }

    fn line(&self, bullet: &Bullet, most: usize) -> String {
        let Group { action, cause, resources, .. } = bullet.group;
        let name = |(resource, _): &(&Resource, Slot)| {
            let deposed = resource.deposed.as_ref().map(|key| format!(" (deposed object {})", code(key)));
            format!("{}{}", code(&resource.address), deposed.unwrap_or_default())
        };
        let shown = bullet.kept.len().min(most);
        let rest = (resources.len() > shown).then(|| format!("{} more", resources.len() - shown));
        let addresses = prose::list(bullet.kept[..shown].iter().map(name).chain(rest), usize::MAX);
        let verb = match (self.names_stacks, bullet.stacks.len()) {
            (false, _) => format!("**{}{}**", action.verb()[..1].to_uppercase(), &action.verb()[1..]),
            (true, 1) => format!("{} **{}**", code(bullet.stacks[0]), action.verb()),
            (true, _) => format!("Each of {} **{}**", prose::list(bullet.stacks.iter().map(code), most), action.verb()),
        };
        // The cause follows a space or a comma, which escaping would trim.
        let cause = format!("{}{}", if cause.starts_with(' ') { " " } else { "" }, inline::text(cause));
        if resources.len() > 3 {
            format!("- {verb} {}{cause}: {addresses}", count(resources.len(), "resource"))
        } else {
            format!("- {verb} {addresses}{cause}")
        }
    }
}

/// Stacks take turns, and so do the groups of a stack, so that a lone destroy is named before a crowd is.
fn rank(groups: &mut [Group]) {
    let mut places: Vec<(usize, usize, usize)> = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        places.extend((0..group.resources.len()).map(|turn| (turn, group.resources.len(), index)));
    }
    places.sort_unstable();
    let ranks = in_turns(places.iter().map(|(_, _, index)| groups[*index].stack));
    for ((turn, _, index), rank) in places.into_iter().zip(ranks) {
        groups[index].resources[turn].1 = Slot(Tier::Losses, rank);
    }
}
