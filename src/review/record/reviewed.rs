//! Whether a plan may be applied: it must be within what was reviewed, and undo no later merge.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::Record;
use super::change::Mismatch;
use super::compare::{self, Comparison, Difference, Holding, Likeness};
use super::planned::{Effect, PlannedChange};
use super::values::Grain;
use crate::basics::digest::Digest;
use crate::basics::prose::code;
use crate::plans::{Plan, Status};

/// The endings of the files in a stack's folder that the engine reads.
const CODE_ENDINGS: [&str; 6] = [".tf", ".tofu", ".tfvars", ".hcl", ".tf.json", ".tfvars.json"];

/// What the plans of a run must match before they are applied.
#[derive(Clone, Debug)]
pub struct Reviewed {
    /// For each pull request of the push, the record of each of its comments. Or why there is none, as a clause.
    pub records: Result<Vec<Vec<Arc<Record>>>, String>,
    pub partial_applies: PartialApplies,
    /// What was merged after the commit that is applied, or why that is not known, as a clause.
    pub later: Result<LaterMerges, String>,
    /// A difference only warns: `reviewed: warn`.
    pub only_warns: bool,
}

/// The stacks in which an earlier apply of the same commit may have stopped half way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PartialApplies {
    /// Nothing keeps an account of applies, so any may have.
    pub are_unknown: bool,
    /// The digest of each stack's path.
    pub paths: BTreeSet<Digest>,
    /// The names that release 1.0 recorded.
    pub names: BTreeSet<String>,
}

/// What has happened on a branch since one of its commits.
#[derive(Clone, Debug, Default)]
pub struct LaterMerges {
    pub merges: Vec<LaterMerge>,
    /// The files that have changed, from the top of the repository.
    pub files: Vec<String>,
}

/// A pull request that was merged after the commit that is applied.
#[derive(Clone, Debug)]
pub struct LaterMerge {
    pub number: u64,
    pub records: Vec<Arc<Record>>,
    /// Its branch held that commit. So its review shows all of that commit's work that is still wanted and not done.
    pub builds_on_commit: bool,
}

/// One reason why a plan must not be applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// It holds the reason why the stack has no review, as a clause.
    NoReview(String),
    Differs(Difference),
    /// The change could undo the pull request of this number.
    Undoes(u64, Difference),
    /// It is not known whether the plan undoes a later merge. It holds the reason, as a clause.
    MayBeLate(String),
}

impl Reviewed {
    /// Takes the plans of a report for the review.
    pub fn of_report(commit: Option<&str>, plans: &[Plan]) -> Self {
        let record = Record::of(commit.unwrap_or_default(), plans, Grain::Fine);
        Self {
            records: Ok(vec![vec![Arc::new(record)]]),
            partial_applies: PartialApplies { are_unknown: true, ..PartialApplies::default() },
            later: Ok(LaterMerges::default()),
            only_warns: false,
        }
    }

    /// Says whether one plan is within the review, and if not, why. A plan with no changes always is.
    #[allow(dead_code, reason = "it is for a caller that applies one stack at a time")]
    pub fn check(&self, plan: &Plan) -> Result<(), Vec<Objection>> {
        let objections = match plan.status {
            Status::NoChanges => Vec::new(),
            Status::Changes => self.examine(plan).1,
            Status::Failed | Status::Unreadable => vec![Objection::NoReview("its plan is not whole".to_owned())],
        };
        if objections.is_empty() { Ok(()) } else { Err(objections) }
    }

    /// As `check` for a plan with changes, and with the comparison if the stack has a review.
    pub fn examine(&self, plan: &Plan) -> (Option<Comparison>, Vec<Objection>) {
        let (comparison, mut objections) = match self.holdings(plan) {
            Ok((commit, holdings)) => {
                let is_retry = self.partial_applies.include(plan);
                let comparison = Comparison { commit, ..compare::compare(plan, &holdings, is_retry) };
                let objections = comparison.differences.iter().cloned().map(Objection::Differs).collect();
                (Some(comparison), objections)
            }
            Err(reason) => (None, vec![Objection::NoReview(reason)]),
        };
        let late = match &self.later {
            Ok(later) => later.objections(plan),
            Err(reason) => vec![Objection::MayBeLate(reason.clone())],
        };
        objections.splice(..0, late);
        (comparison, objections)
    }

    /// The commit of the first review that holds the plan's stack, and what each holds.
    fn holdings(&self, plan: &Plan) -> Result<(String, Vec<Holding<'_>>), String> {
        let (mut commit, mut holdings) = (None, Vec::new());
        for records in self.records.as_ref().map_err(Clone::clone)? {
            let mut found: Vec<_> = records.iter().filter_map(|it| Some((&it.commit, it.holding(plan)?))).collect();
            // A job that ran again under this release may have left its former comment behind.
            if found.iter().any(|(_, holding)| matches!(holding, Holding::Current(_))) {
                found.retain(|(_, holding)| matches!(holding, Holding::Current(_)));
            }
            if found.len() > 1 {
                return Err(format!("{} comments show a stack named {}", found.len(), code(&plan.name)));
            }
            if let Some((of_record, holding)) = found.pop() {
                commit.get_or_insert(of_record);
                holdings.push(holding);
            }
        }
        let absent = || format!("no whole plan of {} was shown with the same arguments", code(&plan.identity().path));
        Ok((commit.ok_or_else(absent)?.clone(), holdings))
    }
}

impl PartialApplies {
    pub fn include(&self, plan: &Plan) -> bool {
        self.are_unknown
            || self.names.contains(plan.unmasked_name())
            || (!self.paths.is_empty() && self.paths.contains(&Self::digest_of(&plan.identity().path)))
    }

    /// How a comment names a stack whose apply stopped half way.
    pub fn digest_of(path: &str) -> Digest {
        Digest::of([b"applied", path.as_bytes()])
    }
}

impl LaterMerges {
    fn objections(&self, plan: &Plan) -> Vec<Objection> {
        let mut reaches_stack = false;
        for merge in &self.merges {
            for holding in merge.records.iter().filter_map(|record| record.holding(plan)) {
                reaches_stack = true;
                let undoing = merge.undone_by(plan, holding);
                if !undoing.is_empty() {
                    return undoing.into_iter().map(|change| Objection::Undoes(merge.number, change)).collect();
                }
            }
        }
        let path = &plan.identity().path;
        let is_code_of_stack = |file: &&String| {
            let folder = file.rsplit_once('/').map_or(".", |(folder, _)| folder);
            folder == path && CODE_ENDINGS.iter().any(|ending| file.ends_with(ending))
        };
        let changed = self.files.iter().find(is_code_of_stack).filter(|_| !reaches_stack);
        Vec::from_iter(changed.map(|file| Objection::MayBeLate(format!("{} has changed without a review", code(file)))))
    }
}

impl LaterMerge {
    /// The changes of an older commit's plan that this merge has overtaken. One that it makes too undoes nothing.
    fn undone_by(&self, plan: &Plan, holding: Holding) -> Vec<Difference> {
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
                Likeness::New => self.builds_on_commit,
                Likeness::Different(_) | Likeness::Uncompared(_) => self.builds_on_commit || clashes,
            };
            if undoes {
                undoing.push(Difference { address: change.address.to_string(), verb: change.verb(), likeness });
            }
        }
        undoing
    }
}

impl Objection {
    /// The objection as a sentence about `subject`, which names the stack.
    pub fn sentence(&self, subject: &str) -> String {
        let Difference { address, verb, likeness } = match self {
            Self::NoReview(why) => {
                return format!("{subject} has changes that cannot be matched with a review: {why}.");
            }
            Self::MayBeLate(why) => return format!("{subject} has changes that could undo a later commit: {why}."),
            Self::Differs(difference) | Self::Undoes(_, difference) => difference,
        };
        let ending = match (self, likeness) {
            (Self::Undoes(number, _), _) => format!(", which could undo pull request {number}, a later merge"),
            (_, Likeness::New | Likeness::Same) => ", which was not reviewed".to_owned(),
            (_, Likeness::Uncompared(why)) => format!(", which cannot be compared with the review, as {why}"),
            (_, Likeness::Different(mismatch)) => {
                let how = match mismatch {
                    Mismatch::Action => ": the review showed another action".to_owned(),
                    Mismatch::Object => ": it is another object".to_owned(),
                    Mismatch::Value(Some(path)) => format!(": {} differs", code(path)),
                    Mismatch::Value(None) => String::new(),
                    Mismatch::Volatile => ": `volatile` now leaves out other paths".to_owned(),
                };
                format!(" in another way than was reviewed{how}")
            }
        };
        format!("{subject} {verb} {}{ending}.", code(address))
    }

    pub fn address(&self) -> Option<&str> {
        match self {
            Self::Differs(difference) | Self::Undoes(_, difference) => Some(&difference.address),
            Self::NoReview(_) | Self::MayBeLate(_) => None,
        }
    }
}
