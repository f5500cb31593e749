//! The guard against a late run: whether the plan of an older commit would undo what was merged after it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::Record;
use super::change::Likeness;
use super::compare::{Difference, Holding};
use super::objection::Objection;
use super::planned::{Effect, PlannedChange};
use crate::basics::prose::code;
use crate::plans::{Plan, Resource};

/// The endings of the files in a stack's folder that the engine reads.
const CODE_ENDINGS: [&str; 6] = [".tf", ".tofu", ".tfvars", ".hcl", ".tf.json", ".tfvars.json"];

/// What has happened on a branch since one of its commits.
#[derive(Clone, Debug, Default)]
pub struct LaterMerges {
    pub merges: Vec<LaterMerge>,
    /// The files that have changed, from the top of the repository.
    pub files: Vec<String>,
    /// By name, the stacks that those files are known to reach, each with one of the files.
    pub reached: BTreeMap<String, String>,
}

/// A pull request that was merged after the commit that is applied.
#[derive(Clone, Debug)]
pub struct LaterMerge {
    pub number: u64,
    pub records: Vec<Arc<Record>>,
    /// It was planned on top of that commit. So its review shows all of that commit's work that is still wanted and not done.
    pub builds_on_commit: bool,
}

impl LaterMerges {
    pub(super) fn objections(&self, plan: &Plan) -> Vec<Objection> {
        let path = &plan.identity().path;
        let is_code_of_stack = |file: &&String| {
            let folder = file.rsplit_once('/').map_or(".", |(folder, _)| folder);
            folder == path && CODE_ENDINGS.iter().any(|ending| file.ends_with(ending))
        };
        let changed = self.files.iter().find(is_code_of_stack).or(self.reached.get(plan.unmasked_name()));
        let mut reaches_stack = false;
        for merge in &self.merges {
            for holding in merge.records.iter().filter_map(|record| record.holding(plan)) {
                reaches_stack = true;
                let undoing = merge.undone_by(plan, holding, changed.is_some());
                if !undoing.is_empty() {
                    return undoing.into_iter().map(|change| Objection::Undoes(merge.number, change)).collect();
                }
            }
        }
        let unreviewed = changed.filter(|_| !reaches_stack);
        Vec::from_iter(
            unreviewed.map(|file| Objection::MayBeLate(format!("{} has changed without a review", code(file)))),
        )
    }
}

impl LaterMerge {
    /// The changes of an older commit's plan that this merge has overtaken. One that it makes too undoes nothing.
    fn undone_by(&self, plan: &Plan, holding: Holding, has_new_code: bool) -> Vec<Difference> {
        let changes: Vec<_> = plan.resources.iter().map(PlannedChange::of_resource).collect();
        let recorded: HashMap<_, _> = match holding {
            Holding::Current(stack) => stack.changes.iter().map(|change| (change.key, change)).collect(),
            Holding::Former(_) => HashMap::default(),
        };
        let mut undoing = Vec::new();
        for (change, likeness) in changes.iter().zip(holding.judge(plan, &changes, true, &[])) {
            let clashes = recorded.get(&change.key).is_none_or(|later| later.clashes_with(change));
            let is_overwrite = matches!(change.effect, Effect::Update | Effect::Replace);
            let undoes = match likeness {
                _ if change.effect == Effect::Read => false,
                // Two changes of a hidden value look alike, whichever way they go.
                Likeness::Same => is_overwrite && (change.values.edits_secret || !plan.detail().holds_values()),
                // A review from before this commit cannot show whether the newer code still wants a loss.
                Likeness::New => self.builds_on_commit || (has_new_code && change.is(Resource::is_loss)),
                Likeness::Different(_) | Likeness::Uncompared(_) => self.builds_on_commit || clashes,
            };
            if undoes {
                undoing.push(Difference { address: change.address.to_string(), verb: change.verb(), likeness });
            }
        }
        undoing
    }
}
