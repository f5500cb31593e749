//! Tells which changes of a previewed plan come from which outputs.

use std::collections::{BTreeMap, BTreeSet};

use crate::plans::{Action, Plan, Resource};
use crate::stacks::OutputUse;

/// For each upstream stack, the name of its plan and the outputs that it alters.
pub type Altered<'a> = BTreeMap<&'a str, (String, &'a BTreeSet<String>)>;

/// Fills in `caused_by`. Where the stack has a change of its own, an output must reach the very argument that changes.
pub fn explain(plan: &mut Plan, uses: &[OutputUse], altered: &Altered, has_own_change: bool) {
    let mut by_block: BTreeMap<&str, Vec<(&OutputUse, &BTreeSet<String>)>> = BTreeMap::new();
    for used in uses {
        for (held, arguments) in &used.resources {
            by_block.entry(&held.name).or_default().push((used, arguments));
        }
    }
    for resource in &mut plan.resources {
        let block = resource.address.block();
        let decisive = decisive_arguments(resource);
        let own = by_block.get(block.as_str()).into_iter().flatten();
        let direct = own.filter(|(_, arguments)| decisive.iter().any(|name| arguments.contains(name)));
        // A module whose code is not at hand stands for all that is in it.
        let modules = block.match_indices('.').filter_map(|(end, _)| by_block.get(&block[..end])).flatten();
        for (used, _) in direct.chain(modules.filter(|_| !has_own_change)) {
            let Some((stack, outputs)) = altered.get(used.upstream.as_str()) else { continue };
            for output in used.among(outputs) {
                let names = resource.caused_by.entry(stack.clone()).or_default();
                if let Err(position) = names.binary_search(output) {
                    names.insert(position, output.clone());
                }
            }
        }
    }
}

/// The arguments that can have brought the action about. `for_each` stands for all that decides the instances.
fn decisive_arguments(resource: &Resource) -> Vec<String> {
    match resource.action {
        Action::Create | Action::Delete => vec!["for_each".to_owned()],
        Action::Replace if resource.is_triggered() => vec!["lifecycle".to_owned()],
        Action::Replace => resource.forcing_attributes().map(str::to_owned).collect(),
        Action::Update => resource.attributes.iter().map(|(name, _)| name.to_string()).collect(),
        Action::Read | Action::Forget | Action::NoOp | Action::Unknown => Vec::new(),
    }
}
