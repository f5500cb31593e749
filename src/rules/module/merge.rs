//! Makes one finding of all that have one cause.
//!
//! A function that is too new, in a module that five stacks call, is one problem and not six. So [`merge`] keeps one
//! finding for each cause, which names the other modules.

use std::cmp::Reverse;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::crowd::{Crowds, MAX_NAMED};
use super::module_finding::{CauseKey, ModuleFinding};
use crate::basics::finding::Finding;
use crate::basics::prose;
use crate::modules::module::ModuleId;

/// The merged findings about all modules.
#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// Findings in modules that the change does not affect.
    pub out_of_scope: Vec<Finding>,
}

/// Keeps the finding that weighs most for each cause, and has it name the other modules.
pub fn merge(findings: Vec<ModuleFinding>, crowds: &Crowds) -> Judgement {
    let mut by_cause: IndexMap<CauseKey, Vec<ModuleFinding>> = IndexMap::new();
    for finding in findings {
        by_cause.entry(finding.cause.clone()).or_default().push(finding);
    }
    let mut judgement = Judgement::default();
    for mut group in by_cause.into_values() {
        group.sort_by_key(|it| (!it.in_scope, Reverse(it.finding.severity), it.finding.rule, it.distance));
        let behind: Vec<_> = group.iter().filter_map(|it| crowds.behind(it.module, it.child?)).collect();
        let mut named = HashSet::default();
        group.retain(|it| named.insert(it.module));
        let unnamed = count_unnamed(behind, &named);
        let mut one_per_module = group.into_iter();
        let Some(ModuleFinding { mut finding, in_scope, .. }) = one_per_module.next() else { continue };
        // A crowd only forms behind enough modules to fill the list, so its members are only ever counted.
        let routes: Vec<String> = one_per_module.map(|other| other.route).collect();
        let others = match routes.len() + unnamed {
            total if unnamed > 0 => {
                let shown = &routes[..routes.len().min(MAX_NAMED)];
                format!("{} and {} more", shown.join(", "), total - shown.len())
            }
            _ => prose::list(routes, MAX_NAMED),
        };
        if !others.is_empty() {
            finding.message.push_str(&format!(" This also affects {others}."));
        }
        if in_scope {
            judgement.findings.push(finding);
        } else {
            judgement.out_of_scope.push(finding);
        }
    }
    judgement
}

/// How many modules are in the crowds, beside those in `named`. The largest crowd is not walked.
fn count_unnamed(mut crowds: Vec<&HashSet<ModuleId>>, named: &HashSet<ModuleId>) -> usize {
    crowds.sort_by_key(|crowd| (crowd.len(), std::ptr::from_ref(*crowd)));
    crowds.dedup_by_key(|crowd| std::ptr::from_ref(*crowd));
    let Some(largest) = crowds.pop() else { return 0 };
    let rest = crowds.into_iter().flatten().chain(named).filter(|id| !largest.contains(id));
    largest.len() + rest.collect::<HashSet<_>>().len() - named.len()
}
