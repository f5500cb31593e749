//! An approval that release 1.0 or an earlier one stored: a set of short digests, one for each loss and two for each
//! change that `review` matches. A loss with no `id` has the digest that the first release gave to every loss.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::basics::digest::Digest;
use crate::plans::{Action, FormerDigests, Plan, Resource};

/// A set of losses and changes. Where they are too many, one digest stands for all those of a stack, or of every
/// stack, and covers only exactly those.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FormerApproval(BTreeSet<Digest>);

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
    /// Its place among the resources of its plan.
    index: usize,
}

impl FormerApproval {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// Whether one digest stands for exactly the losses of all `plans`.
    pub fn covers_all_losses(&self, plans: &[Plan]) -> bool {
        !self.is_empty() && self.hold_as_one(&plans.iter().flat_map(losses).collect::<Vec<_>>())
    }

    /// Whether the set holds every loss of the plan. `is_excused` takes the index of a resource.
    pub fn covers_losses(&self, plan: &Plan, is_excused: &dyn Fn(usize) -> bool) -> bool {
        if self.is_empty() {
            return false;
        }
        let losses = losses(plan);
        losses.iter().all(|loss| is_excused(loss.index) || self.cover_loss(loss)) || self.hold_as_one(&losses)
    }

    /// Whether one digest stands for exactly the changes of all `plans` that need a review.
    pub fn covers_all_changes(&self, plans: &[Plan]) -> bool {
        let digests: Vec<Digest> = plans.iter().filter(|_| !self.is_empty()).flat_map(change_digests).collect();
        !digests.is_empty() && self.0.contains(&Digest::of_set(&digests))
    }

    /// Whether a change is in the set under a digest of its own. `is_resumed` says that it is what a failed apply left
    /// of a reviewed change, which may have had another action.
    pub fn covers_change(&self, plan: &Plan, resource: &Resource, is_resumed: bool) -> bool {
        let was = |action| action != resource.action && self.0.contains(&action_digest(plan, resource, action));
        !self.is_empty()
            && (self.0.contains(&change_digest(plan, resource))
                || (is_resumed && (was(Action::Create) || was(Action::Replace))))
    }

    /// Ties each loss that the set names by its address alone to the `id` that `plans` give it.
    pub fn bind_to_ids(&mut self, plans: &[Plan]) {
        if self.is_empty() {
            return;
        }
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
        let holds = |losses: &[Loss]| self.0.contains(&Digest::of_set(&digests_of(losses)));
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
    for (index, resource) in plan.resources.iter().enumerate().filter(|(_, resource)| resource.is_loss()) {
        losses.push(Loss {
            stack: plan.unmasked_name(),
            // A `moved` block can give an approved address to another object.
            address: resource.previous_address.as_ref().unwrap_or(&resource.address).as_str(),
            deposed: resource.deposed.as_deref().unwrap_or_default(),
            verb: if resource.keeps_old_object { "replace-and-keep" } else { resource.action.stored_word() },
            id: resource.former_digests().id,
            number: 0,
            index,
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
    for resource in plan.resources.iter().filter(|resource| resource.needs_review) {
        digests.extend([change_digest(plan, resource), action_digest(plan, resource, resource.action)]);
    }
    if !digests.is_empty() {
        digests.push(basis_digest(plan));
    }
    digests
}

fn change_digest(plan: &Plan, resource: &Resource) -> Digest {
    let action = action_digest(plan, resource, resource.action);
    let FormerDigests { fingerprint, id } = resource.former_digests();
    Digest::of([b"change", &action.0[..], Digest::bytes_of(&fingerprint), Digest::bytes_of(&id)])
}

fn action_digest(plan: &Plan, resource: &Resource, action: Action) -> Digest {
    let deposed = resource.deposed.as_deref().unwrap_or_default();
    Digest::of([plan.unmasked_name(), resource.address.as_str(), deposed, action.stored_word()].map(str::as_bytes))
}

fn basis_digest(plan: &Plan) -> Digest {
    Digest::of([b"basis", plan.unmasked_name().as_bytes(), Digest::bytes_of(&plan.fingerprint_basis)])
}

impl From<FormerApproval> for String {
    fn from(digests: FormerApproval) -> Self {
        BASE64_STANDARD.encode(digests.0.into_iter().flat_map(|digest| digest.0).collect::<Vec<u8>>())
    }
}

impl TryFrom<String> for FormerApproval {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(BASE64_STANDARD.decode(text)?.as_chunks().0.iter().copied().map(Digest).collect()))
    }
}
