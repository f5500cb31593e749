//! Finds the destroys and creates that look like one object each.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::settings::{self, Leaves};
use crate::plans::{Action, Plan, Resource};

/// A resource that is destroyed, and the one that is created with its settings.
pub type RenamePair<'a> = (&'a Resource, &'a Resource);

#[derive(Default)]
struct Candidates<'a> {
    deleted: Vec<&'a Resource>,
    created: Vec<&'a Resource>,
}

/// The pairs of a plan, in the order of their old addresses.
pub fn find(plan: &Plan) -> Vec<RenamePair<'_>> {
    let movable = |resource: &&Resource| {
        matches!(resource.action, Action::Delete | Action::Create)
            && resource.deposed.is_none()
            && (resource.previous_address.is_none() || resource.action == Action::Delete)
            && !resource.importing
            && settings::are_shown(resource)
    };
    let resources: Vec<&Resource> = plan.resources.par_iter().with_min_len(256).filter(movable).collect();
    // An object that keeps its name and only changes module can be told from others with the same settings.
    let has_modules = resources.par_iter().with_min_len(256).any(|resource| resource.address.module_length() > 0);
    let mut pairs = if has_modules { pair_within(&resources, last_step, 0) } else { Vec::new() };
    let paired: HashSet<_> = pairs.iter().flat_map(|(from, to)| [&from.address, &to.address]).collect();
    let rest: Vec<&Resource> =
        resources.iter().copied().filter(|resource| !paired.contains(&resource.address)).collect();
    pairs.extend(pair_within(&rest, |_| ("", ""), 1));
    pairs.retain(|(from, to)| from.previous_address.as_ref() != Some(&to.address));
    pairs.sort_by_key(|(from, _)| &from.address);
    pairs
}

/// The resource's name and instance key.
fn last_step(resource: &Resource) -> (&str, &str) {
    resource.address.steps().last().map_or(("", ""), |step| (step.name, step.key))
}

/// Pairs resources of one type and one `key` whose settings agree in at least `evidence` known values.
fn pair_within<'a>(
    resources: &[&'a Resource],
    key: fn(&Resource) -> (&str, &str),
    evidence: usize,
) -> Vec<RenamePair<'a>> {
    let mut groups: HashMap<(&str, (&str, &str)), Candidates> = HashMap::default();
    for resource in resources.iter().filter(|resource| resource.action == Action::Delete) {
        groups.entry((&resource.type_name, key(resource))).or_default().deleted.push(resource);
    }
    for resource in resources.iter().filter(|resource| resource.action == Action::Create) {
        if let Some(group) = groups.get_mut(&(&resource.type_name, key(resource))) {
            group.created.push(resource);
        }
    }
    groups.values().filter(|group| !group.created.is_empty()).flat_map(|group| group.pairs(evidence)).collect()
}

impl<'a> Candidates<'a> {
    /// Only a delete and a create that match each other and nothing else make a pair.
    fn pairs(&self, evidence: usize) -> Vec<RenamePair<'a>> {
        let old: Vec<Leaves> =
            self.deleted.par_iter().map(|it| Leaves::of(it, &|_| true).unwrap_or_default()).collect();
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
        for (index, leaves) in old.iter().enumerate() {
            for leaf in &leaves.known {
                holders.entry(*leaf).or_default().push(index);
            }
        }
        let mut alike: HashMap<Leaves, Vec<&Resource>> = HashMap::default();
        // Most creates soon show a value that no delete has, and need not be read further.
        let created = self.created.par_iter().with_min_len(256);
        let new: Vec<_> = created.map(|it| Leaves::of(it, &|leaf| holders.contains_key(&leaf))).collect();
        for (resource, leaves) in self.created.iter().zip(new) {
            if let Some(leaves) = leaves {
                alike.entry(leaves).or_default().push(resource);
            }
        }
        let everyone: Vec<usize> = (0..old.len()).collect();
        let mut suitors = vec![0; old.len()];
        let mut pairs = Vec::new();
        for (new, creates) in alike.iter().filter(|(new, _)| new.known.len() >= evidence) {
            // Only the deletes that hold the create's rarest value can match it, which keeps this near linear.
            let holding = new.known.iter().map(|leaf| holders.get(leaf).map_or(&[][..], Vec::as_slice));
            let rarest = holding.min_by_key(|indexes| indexes.len()).unwrap_or(&everyone);
            let agrees = |index: &usize| old[*index].includes(new) && settings::agree(self.deleted[*index], creates[0]);
            let matches: Vec<usize> = rarest.iter().copied().filter(agrees).collect();
            for index in &matches {
                suitors[*index] += creates.len();
            }
            if let [index] = matches[..] {
                pairs.push((index, creates[0]));
            }
        }
        pairs
            .into_iter()
            .filter(|(index, _)| suitors[*index] == 1)
            .map(|(index, to)| (self.deleted[index], to))
            .collect()
    }
}
