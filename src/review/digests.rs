//! Names for what a label can approve: each loss, each change that needs an approval, and each other question.
//!
//! A comment stores these names as digests, so how one is made is a stored format. A loss with no `id` has the digest
//! that the first release gave to every loss, which is how its approvals keep holding.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::basics::digest::Digest;
use crate::plans::{Action, Plan, Resource};

/// These keep a set within 11 kB of the comment.
const MAX_LOSS_DIGESTS: usize = 600;
const MAX_CHANGE_DIGESTS: usize = 300;
const MAX_QUESTION_DIGESTS: usize = 50;

/// A set of losses and changes. Where they are too many, one digest stands for all those of a stack, or of every
/// stack, and covers only exactly those.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Digests(pub BTreeSet<Digest>);

/// How closely a plan must match what was approved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closeness {
    /// Before the merge, anything that differs can be shown and approved again.
    Exact,
    /// After the merge, a plan of another form or under other masks is compared by address and action.
    AsFarAsComparable,
    /// After a failed apply, unknown values have become known and half-made objects are tainted.
    AfterFailedApply,
}

/// One object that a stack gives up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Loss<'a> {
    stack: &'a str,
    address: &'a str,
    deposed: &'a str,
    verb: &'static str,
    id: Option<Digest>,
    /// Masking can give several objects one address, so those that are equal so far are numbered.
    number: usize,
    is_tainted: bool,
}

impl Digests {
    /// Everything in `plans` that a label can approve.
    pub fn of(plans: &[Plan]) -> Self {
        let mut digests = within(plans.iter().map(|plan| digests_of(&losses(plan))).collect(), MAX_LOSS_DIGESTS);
        digests.extend(within(plans.iter().map(change_digests).collect(), MAX_CHANGE_DIGESTS));
        Self(digests)
    }

    /// Adds the questions that no plan stands for.
    pub fn with_questions(mut self, questions: &[Digest]) -> Self {
        self.0.extend(within(vec![questions.to_vec()], MAX_QUESTION_DIGESTS));
        self
    }

    pub fn cover_questions(&self, questions: &[Digest]) -> bool {
        questions.iter().all(|question| self.0.contains(question)) || self.0.contains(&as_one(questions))
    }

    /// Whether one digest stands for exactly the losses of all `plans`.
    pub fn cover_all_losses(&self, plans: &[Plan]) -> bool {
        self.hold_as_one(&plans.iter().flat_map(losses).collect::<Vec<_>>())
    }

    pub fn cover_losses(&self, plan: &Plan, closeness: Closeness) -> bool {
        let losses = losses(plan);
        let is_left_by_apply = |loss: &Loss| closeness == Closeness::AfterFailedApply && loss.is_tainted;
        losses.iter().all(|loss| is_left_by_apply(loss) || self.cover_loss(loss)) || self.hold_as_one(&losses)
    }

    /// Whether one digest stands for exactly the changes of all `plans` that need a review.
    pub fn cover_all_changes(&self, plans: &[Plan]) -> bool {
        let digests: Vec<Digest> = plans.iter().flat_map(change_digests).collect();
        !digests.is_empty() && self.0.contains(&as_one(&digests))
    }

    /// Whether a change that needs a review is in the set under a digest of its own.
    pub fn cover_change(&self, plan: &Plan, resource: &Resource, closeness: Closeness) -> bool {
        let holds_action = |action| self.0.contains(&action_digest(plan, resource, action));
        if self.0.contains(&change_digest(plan, resource)) {
            return true;
        }
        match closeness {
            Closeness::Exact => false,
            Closeness::AsFarAsComparable => !self.0.contains(&basis_digest(plan)) && holds_action(resource.action),
            Closeness::AfterFailedApply => {
                [resource.action, Action::Create, Action::Replace].into_iter().any(holds_action)
            }
        }
    }

    /// Ties each loss that the set names by its address alone to the `id` that `plans` give it.
    pub fn bind_to_ids(&mut self, plans: &[Plan]) {
        for plan in plans {
            let losses = losses(plan);
            for (loss, plain) in losses.iter().zip(without_ids(&losses)).filter(|(loss, _)| loss.id.is_some()) {
                for verb in loss.verbs_that_cover_it() {
                    if self.0.remove(&plain.digest(verb)) {
                        self.0.insert(loss.digest(verb));
                    }
                }
            }
        }
    }

    fn cover_loss(&self, loss: &Loss) -> bool {
        let holds = |loss: &Loss| loss.verbs_that_cover_it().any(|verb| self.0.contains(&loss.digest(verb)));
        holds(loss) || (loss.id.is_some() && holds(&Loss { id: None, ..*loss }))
    }

    fn hold_as_one(&self, losses: &[Loss]) -> bool {
        let holds = |losses: &[Loss]| self.0.contains(&as_one(&digests_of(losses)));
        holds(losses) || holds(&without_ids(losses))
    }
}

impl Loss<'_> {
    fn digest(&self, verb: &str) -> Digest {
        let number = self.number.to_string();
        let words = [self.stack, self.address, self.deposed, verb, &number].map(str::as_bytes);
        Digest::of(words.into_iter().chain(self.id.as_ref().map(|id| &id.0[..])))
    }

    /// Whoever accepts that an object goes for good also accepts that it is replaced.
    fn verbs_that_cover_it(&self) -> impl Iterator<Item = &'static str> {
        let worse: &[&str] = match self.verb {
            "replace" => &["delete"],
            "replace-and-keep" => &["replace", "delete"],
            _ => &[],
        };
        std::iter::once(self.verb).chain(worse.iter().copied())
    }
}

fn losses(plan: &Plan) -> Vec<Loss<'_>> {
    let mut losses = Vec::new();
    for resource in plan.resources.iter().filter(|resource| resource.is_loss()) {
        losses.push(Loss {
            stack: plan.unmasked_name(),
            // A `moved` block can give an approved address to another object.
            address: resource.previous_address.as_ref().unwrap_or(&resource.address).as_str(),
            deposed: resource.deposed.as_deref().unwrap_or_default(),
            verb: if resource.keeps_old_object { "replace-and-keep" } else { resource.action.stored_word() },
            id: resource.id_digest,
            number: 0,
            is_tainted: resource.action == Action::Replace && resource.reason.as_deref() == Some("tainted"),
        });
    }
    losses.sort_unstable();
    for equal in losses.chunk_by_mut(|a, b| (a.address, a.deposed, a.verb) == (b.address, b.deposed, b.verb)) {
        for (number, loss) in equal.iter_mut().enumerate() {
            loss.number = number;
        }
    }
    losses
}

fn without_ids<'a>(losses: &[Loss<'a>]) -> Vec<Loss<'a>> {
    losses.iter().map(|loss| Loss { id: None, ..*loss }).collect()
}

fn digests_of(losses: &[Loss]) -> Vec<Digest> {
    losses.iter().map(|loss| loss.digest(loss.verb)).collect()
}

/// Each change has two digests, one with its values and one without. The stack adds one that says how its values were
/// read.
fn change_digests(plan: &Plan) -> Vec<Digest> {
    let mut digests = Vec::new();
    for resource in plan.resources.iter().filter(|resource| resource.needs_approval()) {
        digests.extend([change_digest(plan, resource), action_digest(plan, resource, resource.action)]);
    }
    if !digests.is_empty() {
        digests.push(basis_digest(plan));
    }
    digests
}

fn change_digest(plan: &Plan, resource: &Resource) -> Digest {
    let action = action_digest(plan, resource, resource.action);
    let parts = [b"change", &action.0[..], bytes(&resource.fingerprint), bytes(&resource.id_digest)];
    Digest::of(parts.into_iter().chain(resource.question.as_ref().map(|question| &question.0[..])))
}

fn action_digest(plan: &Plan, resource: &Resource, action: Action) -> Digest {
    let deposed = resource.deposed.as_deref().unwrap_or_default();
    Digest::of([plan.unmasked_name(), resource.address.as_str(), deposed, action.stored_word()].map(str::as_bytes))
}

fn basis_digest(plan: &Plan) -> Digest {
    Digest::of([b"basis", plan.unmasked_name().as_bytes(), bytes(&plan.fingerprint_basis)])
}

/// The bytes of a digest, and none for none.
pub fn bytes(digest: &Option<Digest>) -> &[u8] {
    digest.as_ref().map_or(&[], |digest| &digest.0)
}

/// The digests of all `stacks`, but at most `limit`. The largest stacks are the first to get one digest each.
fn within(mut stacks: Vec<Vec<Digest>>, limit: usize) -> BTreeSet<Digest> {
    stacks.retain(|stack| !stack.is_empty());
    if stacks.len() > limit {
        return BTreeSet::from([as_one(&stacks.concat())]);
    }
    stacks.sort_by_key(Vec::len);
    let mut digests = BTreeSet::new();
    for (index, stack) in stacks.iter().enumerate() {
        let later_stacks = stacks.len() - index - 1;
        if digests.len() + stack.len() + later_stacks <= limit {
            digests.extend(stack);
        } else {
            digests.insert(as_one(stack));
        }
    }
    digests
}

/// One digest for a set of them, whatever their order.
pub fn as_one(digests: &[Digest]) -> Digest {
    let sorted: BTreeSet<&[u8]> = digests.iter().map(|digest| &digest.0[..]).collect();
    Digest::of(sorted)
}

impl From<Digests> for String {
    fn from(digests: Digests) -> Self {
        BASE64_STANDARD.encode(digests.0.into_iter().flat_map(|digest| digest.0).collect::<Vec<u8>>())
    }
}

impl TryFrom<String> for Digests {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(BASE64_STANDARD.decode(text)?.as_chunks().0.iter().copied().map(Digest).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plans::Address;

    /// Each change is `ACTION ADDRESS`, or `ACTION ADDRESS ID`.
    fn stack<T: AsRef<str>>(name: &str, changes: impl IntoIterator<Item = T>) -> Plan {
        let resource = |change: T| {
            let words: Vec<&str> = change.as_ref().split(' ').collect();
            let resource = Resource::new(Address::new(words[1]), serde_json::from_value(words[0].into()).unwrap());
            Resource { id_digest: words.get(2).map(|id| Digest::of([id.as_bytes()])), ..resource }
        };
        Plan { name: name.to_owned(), resources: changes.into_iter().map(resource).collect(), ..Plan::default() }
    }

    fn cover(approved: &Digests, plans: &[Plan]) -> bool {
        approved.cover_all_losses(plans) || plans.iter().all(|plan| approved.cover_losses(plan, Closeness::Exact))
    }

    #[test]
    fn covers_only_the_same_objects_in_the_same_stack_lost_in_no_worse_way() {
        let shown = ["delete a.x", "replace a.y", "forget a.z", "delete a.k[\"***\"]", "delete a.db dev-1"];
        let approved = Digests::of(&[stack("prod", shown)]);
        for (name, changes, expected) in [
            ("prod", &["replace a.y", "create a.new", "update a.z"][..], true),
            ("prod", &["replace a.x"], true),
            ("prod", &["replace a.db dev-1"], true),
            ("prod", &["delete a.db prod-1"], false),
            ("prod", &["delete a.db"], false),
            ("prod", &["delete a.y"], false),
            ("prod", &["delete a.z"], false),
            ("prod", &["delete a.x", "forget a.other"], false),
            ("prod", &["delete a.k[\"***\"]", "delete a.k[\"***\"]"], false),
            ("dev", &["delete a.x"], false),
        ] {
            assert_eq!(cover(&approved, &[stack(name, changes)]), expected, "{name} {changes:?}");
        }
    }

    #[test]
    fn an_approval_by_address_is_bound_to_the_first_id_that_it_covers() {
        let mut approved = Digests::of(&[stack("prod", ["delete a.x"])]);
        let (first, second) = ([stack("prod", ["delete a.x one"])], [stack("prod", ["delete a.x two"])]);
        assert!(cover(&approved, &first));
        approved.bind_to_ids(&first);
        assert!(cover(&approved, &first) && !cover(&approved, &second));
    }

    #[test]
    fn an_object_that_is_moved_to_an_approved_address_is_not_approved() {
        let mut plans = [stack("prod", ["replace a.x"])];
        let approved = Digests::of(&plans);
        plans[0].resources[0].previous_address = Some(Address::new("a.prod"));
        assert!(!cover(&approved, &plans));
    }

    #[test]
    fn any_number_of_losses_fits_and_covers_itself_but_not_one_more() {
        let mut random = fastrand::Rng::with_seed(5);
        for (stacks, most) in [(1, 5_000), (3, 400), (500, 4), (700, 2)] {
            let mut plans: Vec<Plan> = (0..stacks)
                .map(|n| stack(&n.to_string(), (0..random.usize(most / 2..=most)).map(|i| format!("delete a.x[{i}]"))))
                .collect();
            let approved = Digests::of(&plans);
            assert!(String::from(approved.clone()).len() < 7_000);
            random.shuffle(&mut plans);
            assert!(cover(&approved, &plans));
            plans[0].resources[0].address = Address::new("a.other");
            assert!(!cover(&approved, &plans));
        }
    }
}
