//! Which destroys a reviewer has approved, and the record that carries this from run to run.
//!
//! A label says that someone approved, but not what. So each run records what its comment shows, and the first run to
//! find the label fixes that record as the approved one.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::plan::{Action, Plan};

/// Keeps a `LossDigests` within 7 kB of the comment.
const MAX_DIGESTS: usize = 600;

#[derive(Clone, Debug, Default)]
pub enum Approval {
    #[default]
    None,
    /// A pull request without the approve label.
    Unlabelled,
    /// `--allow-destroy`.
    All,
    /// The approve label, with what had been shown when it was added.
    Only(LossDigests),
}

/// What an approval does for the plans of this run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Standing")]
pub enum ApprovalStatus {
    #[default]
    None,
    Granted,
    /// The label is there, but the plans destroy something that had not been shown when it was added.
    Void,
}

/// What an approval means for the findings of this run.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub status: ApprovalStatus,
    /// The sentence that ends a finding which an approval would waive.
    pub advice: String,
    /// Who approved, or why a label does not count. Written like a finding's message.
    pub note: Option<String>,
}

impl Approval {
    /// `label` is the name of the approve label.
    pub fn decide(&self, plans: &[Plan], label: &str) -> Decision {
        let (status, label) = (self.status(plans), crate::prose::code(label));
        let advice = match self {
            Self::None | Self::All => "To allow it, pass `--allow-destroy`.".to_owned(),
            Self::Unlabelled => format!("To allow it, add the label {label}."),
            Self::Only(_) => format!("To allow it, remove the label {label} and add it again."),
        };
        let note = (status == ApprovalStatus::Void).then(|| {
            "The approval no longer holds: the plan destroys something that had not been shown when the label was \
             added. Review it, then remove the label and add it again."
                .to_owned()
        });
        Decision { status, advice, note }
    }

    pub fn status(&self, plans: &[Plan]) -> ApprovalStatus {
        match self {
            Self::None | Self::Unlabelled => ApprovalStatus::None,
            Self::All => ApprovalStatus::Granted,
            Self::Only(approved) if approved.cover(plans) => ApprovalStatus::Granted,
            Self::Only(_) => ApprovalStatus::Void,
        }
    }
}

/// What a comment remembers. A stored format: fields may be added, with defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewState {
    /// The approve label's name, for a run that cannot read the configuration.
    label: String,
    shown: LossDigests,
    #[serde(skip_serializing_if = "Option::is_none")]
    grant: Option<Grant>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Grant {
    approved: LossDigests,
    /// `None` if another run found the label before the run that it started.
    addition: Option<Addition>,
    /// When the comment last showed a new loss. A label that was added until then cannot mean that loss.
    grown_at: String,
}

/// One adding of the approve label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addition {
    /// RFC 3339 in UTC, which sorts as text.
    pub at: String,
    pub commit: String,
}

impl ReviewState {
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Takes note of whether the label is on the pull request, and of the adding that started this run, if one did.
    pub fn see_label(&mut self, label: &str, is_on: bool, addition: Option<Addition>) {
        label.clone_into(&mut self.label);
        self.grant = match self.grant.take() {
            _ if !is_on => None,
            Some(grant) if !addition.as_ref().is_some_and(|addition| grant.is_renewed_by(addition)) => Some(grant),
            _ => Some(Grant { approved: self.shown.clone(), addition, grown_at: String::new() }),
        };
    }

    pub fn approval(&self) -> Approval {
        self.grant.as_ref().map_or(Approval::Unlabelled, |grant| Approval::Only(grant.approved.clone()))
    }

    /// Takes note that the comment shows these plans from `now` on. An error comment shows none.
    pub fn show(&mut self, plans: &[Plan], now: &str) {
        if let Some(grant) = &mut self.grant
            && !self.shown.cover(plans)
        {
            grant.grown_at = now.max(&grant.grown_at).to_owned();
        }
        self.shown = LossDigests::of(plans);
    }
}

impl Grant {
    fn is_renewed_by(&self, addition: &Addition) -> bool {
        match &self.addition {
            // Times count whole seconds, so only the commit tells a new adding from the known one.
            Some(known) if known.at == addition.at => known.commit != addition.commit,
            _ => addition.at > self.grown_at,
        }
    }
}

type Digest = [u8; 8];

/// The objects that plans destroy, replace or forget, as digests. Where they are too many, one digest stands for all
/// those of a stack, or of every stack, and covers only exactly those.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LossDigests(BTreeSet<Digest>);

/// One lost object.
struct Loss {
    digest: Digest,
    /// Whoever accepts that an object goes for good also accepts that it is replaced.
    as_delete: Option<Digest>,
}

impl LossDigests {
    fn of(plans: &[Plan]) -> Self {
        let mut stacks = losses_by_stack(plans);
        if stacks.len() > MAX_DIGESTS {
            return Self(BTreeSet::from([digest_of_all(stacks.iter().flatten())]));
        }
        stacks.sort_by_key(Vec::len);
        let mut digests = BTreeSet::new();
        for (index, stack) in stacks.iter().enumerate() {
            let later_stacks = stacks.len() - index - 1;
            if digests.len() + stack.len() + later_stacks <= MAX_DIGESTS {
                digests.extend(stack.iter().map(|loss| loss.digest));
            } else {
                digests.insert(digest_of_all(stack));
            }
        }
        Self(digests)
    }

    fn cover(&self, plans: &[Plan]) -> bool {
        let holds = |digest| self.0.contains(&digest);
        let stacks = losses_by_stack(plans);
        holds(digest_of_all(stacks.iter().flatten()))
            || stacks.iter().all(|stack| {
                holds(digest_of_all(stack))
                    || stack.iter().all(|loss| holds(loss.digest) || loss.as_delete.is_some_and(holds))
            })
    }
}

/// Leaves out the stacks that lose nothing.
fn losses_by_stack(plans: &[Plan]) -> Vec<Vec<Loss>> {
    plans.iter().map(losses).filter(|losses| !losses.is_empty()).collect()
}

fn losses(plan: &Plan) -> Vec<Loss> {
    let lost = plan.resources.iter().filter_map(|resource| {
        let verb = match resource.action {
            Action::Delete => "delete",
            Action::Replace => "replace",
            Action::Forget => "forget",
            Action::Create | Action::Update | Action::Read | Action::NoOp | Action::Unknown => return None,
        };
        // A `moved` block can give an approved address to another object.
        let object = resource.previous_address.as_ref().unwrap_or(&resource.address);
        Some((object.as_str(), resource.deposed.as_deref().unwrap_or_default(), verb))
    });
    let mut lost: Vec<_> = lost.collect();
    lost.sort_unstable();
    // Masking can give several objects one address, so equal ones are numbered.
    let numbered = lost.chunk_by(PartialEq::eq).flat_map(|equal| equal.iter().enumerate());
    numbered
        .map(|(number, &(address, deposed, verb))| {
            let with =
                |verb| digest([plan.unmasked_name(), address, deposed, verb, &number.to_string()].map(str::as_bytes));
            Loss { digest: with(verb), as_delete: (verb == "replace").then(|| with("delete")) }
        })
        .collect()
}

fn digest_of_all<'a>(losses: impl IntoIterator<Item = &'a Loss>) -> Digest {
    let sorted: BTreeSet<&[u8]> = losses.into_iter().map(|loss| &loss.digest[..]).collect();
    digest(sorted)
}

fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    let hash = hasher.finalize();
    std::array::from_fn(|index| hash[index])
}

impl From<LossDigests> for String {
    fn from(losses: LossDigests) -> Self {
        BASE64_STANDARD.encode(losses.0.into_iter().flatten().collect::<Vec<u8>>())
    }
}

impl TryFrom<String> for LossDigests {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(BASE64_STANDARD.decode(text)?.as_chunks().0.iter().copied().collect()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each change is `ACTION ADDRESS`.
    fn stack<T: AsRef<str>>(name: &str, changes: impl IntoIterator<Item = T>) -> Plan {
        let resource = |change: T| {
            let (action, address) = change.as_ref().split_once(' ').unwrap();
            serde_json::from_value(json!({"address": address, "type": "a", "action": action})).unwrap()
        };
        Plan { name: name.to_owned(), resources: changes.into_iter().map(resource).collect(), ..Plan::default() }
    }

    fn added(at: &str) -> Option<Addition> {
        Some(Addition { at: at.to_owned(), commit: "c1".to_owned() })
    }

    #[test]
    fn covers_only_the_same_objects_in_the_same_stack_lost_in_no_worse_way() {
        let approved =
            LossDigests::of(&[stack("prod", ["delete a.x", "replace a.y", "forget a.z", "delete a.k[\"***\"]"])]);
        for (name, changes, expected) in [
            ("prod", &["replace a.y", "create a.new", "update a.z"][..], true),
            ("prod", &["replace a.x"], true),
            ("prod", &["delete a.y"], false),
            ("prod", &["delete a.z"], false),
            ("prod", &["delete a.x", "forget a.other"], false),
            ("prod", &["delete a.k[\"***\"]", "delete a.k[\"***\"]"], false),
            ("dev", &["delete a.x"], false),
        ] {
            assert_eq!(approved.cover(&[stack(name, changes)]), expected, "{name} {changes:?}");
        }
    }

    #[test]
    fn an_object_that_is_moved_to_an_approved_address_is_not_approved() {
        let mut plans = [stack("prod", ["replace a.x"])];
        let approved = LossDigests::of(&plans);
        plans[0].resources[0].previous_address = Some(crate::plan::Address::new("a.prod"));
        assert!(!approved.cover(&plans));
    }

    #[test]
    fn any_number_of_losses_fits_and_covers_itself_but_not_one_more() {
        let mut random = fastrand::Rng::with_seed(5);
        for (stacks, most) in [(1, 5_000), (3, 400), (500, 4), (700, 2)] {
            let mut plans: Vec<Plan> = (0..stacks)
                .map(|n| stack(&n.to_string(), (0..random.usize(most / 2..=most)).map(|i| format!("delete a.x[{i}]"))))
                .collect();
            let approved = LossDigests::of(&plans);
            assert!(String::from(approved.clone()).len() < 7_000);
            random.shuffle(&mut plans);
            assert!(approved.cover(&plans));
            plans[0].resources[0].address = crate::plan::Address::new("a.other");
            assert!(!approved.cover(&plans));
        }
    }

    #[test]
    fn a_label_event_that_is_handled_late_does_not_approve_what_was_shown_since() {
        let (first, second) = ([stack("prod", ["delete a.x"])], [stack("prod", ["delete a.x", "delete a.y"])]);
        let mut state = ReviewState::default();
        state.show(&first, "10:00");
        // The label is added at 10:05, but the run of a push gets there first.
        state.see_label("ok", true, None);
        state.show(&second, "10:05");
        state.see_label("ok", true, added("10:05"));
        assert_eq!(state.approval().status(&first), ApprovalStatus::Granted);
        assert_eq!(state.approval().status(&second), ApprovalStatus::Void);

        state.see_label("ok", true, added("10:09"));
        assert_eq!(state.approval().status(&second), ApprovalStatus::Granted);
    }
}
