//! Whether an approval covers the plans of a run, and what to tell people about it.
//!
//! A label says that someone approved, but not what. It stands for what the comment showed when it was added, which
//! `state/` works out.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::coverage::{ApprovedInComment, Covered};
use super::forge::is_same_name;
use super::record::PartialApplies;
use crate::basics::digest::LongDigest;
use crate::basics::prose::code;
use crate::plans::Plan;

const MAX_NAMED_APPROVERS: usize = 5;

/// What a run knows about an approval before it has read its plans.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Approval {
    /// The command line, without `--allow-destroy`.
    #[default]
    None,
    /// `--allow-destroy`.
    All,
    /// No label can count in this run. It holds the sentence that says why, and what to do.
    Unavailable(String),
    Label(LabelApproval),
}

/// What the configuration says about approving.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelRules {
    /// The name of the approve label.
    pub label: String,
    /// The logins whose label counts, or `None` if any person's does.
    pub approvers: Option<Vec<String>>,
}

/// The approve label of one pull request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelApproval {
    pub approvers: Option<Vec<String>>,
    pub author: Option<String>,
    pub label: LabelState,
    pub is_merged: bool,
    pub partial_applies: PartialApplies,
    /// The labels of the other pull requests that were merged in the same push.
    pub batch: Vec<LabelApproval>,
}

/// Whether the approve label is on the pull request, and what it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelState {
    Off,
    /// The label is on, but what it stands for cannot be learnt now. It holds the reason, as a clause.
    Unreadable(String),
    On {
        /// The login of whoever added it, if that is known.
        actor: Option<String>,
        is_bot: bool,
        approved: Vec<ApprovedInComment>,
    },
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
    /// Under a void approval, the addresses in each stack whose change needs a review and is approved all the same.
    still_approved: HashMap<String, HashSet<String>>,
}

impl Approval {
    /// `questions` are those that no plan stands for, and `label` is the name of the approve label.
    pub fn decide(&self, plans: &[Plan], questions: &[LongDigest], label: &str) -> Decision {
        match self {
            Self::None => Decision::refused("To allow it, pass `--allow-destroy`.".to_owned(), None),
            Self::All => Decision { status: ApprovalStatus::Granted, ..Decision::default() },
            Self::Unavailable(advice) => Decision::refused(advice.clone(), None),
            Self::Label(approval) => {
                let mut decision = approval.decide(plans, questions, &code(label));
                let mut resources = plans.iter().flat_map(|plan| &plan.resources);
                if questions.is_empty() && !resources.any(|resource| resource.is_loss() || resource.needs_approval()) {
                    decision.note = None;
                }
                decision
            }
        }
    }
}

impl Decision {
    /// Whether this one change is approved with its values, although the approval as a whole is void.
    pub fn approves_change(&self, stack: &str, address: &str) -> bool {
        self.still_approved.get(stack).is_some_and(|addresses| addresses.contains(address))
    }

    fn refused(advice: String, note: Option<String>) -> Self {
        Self { advice, note, ..Self::default() }
    }
}

impl LabelApproval {
    /// `label` is the label's name as a code span.
    fn decide(&self, plans: &[Plan], questions: &[LongDigest], label: &str) -> Decision {
        let approved: Vec<_> = [self].into_iter().chain(&self.batch).flat_map(Self::counting).collect();
        let covered = Covered::by(&approved, plans, questions, &self.partial_applies);
        if covered.is_all() && self.batch.iter().any(|other| !other.counting().is_empty()) {
            let note = Some(format!("Approved with the label {label} on the pull requests of this push."));
            return Decision { status: ApprovalStatus::Granted, note, ..Decision::default() };
        }
        let (actor, is_bot) = match &self.label {
            LabelState::Off => return Decision::refused(self.advice(label), None),
            LabelState::Unreadable(reason) => {
                let note = format!("The label {label} does not count in this run, as {reason}.");
                return Decision::refused(
                    format!("The label {label} could not be checked; run the job again."),
                    Some(note),
                );
            }
            LabelState::On { actor, is_bot, .. } => (actor.as_deref(), *is_bot),
        };
        if let Some(reason) = self.objection_to(actor, is_bot) {
            return Decision::refused(self.advice(label), Some(format!("The label {label} does not count: {reason}.")));
        }
        let by = actor.map(|actor| format!(" by {}", code(actor))).unwrap_or_default();
        if covered.is_all() {
            let note = Some(format!("Approved{by} with the label {label}."));
            return Decision { status: ApprovalStatus::Granted, note, ..Decision::default() };
        }
        let what = match (covered.losses, covered.changes) {
            (false, _) => "the plan destroys something",
            (true, false) => "the plan has a change to review",
            (true, true) => "the change needs a decision",
        };
        let next = if self.is_merged || self.eligible().is_some_and(|logins| logins.is_empty()) {
            ""
        } else {
            " Review it, then remove the label and add it again."
        };
        let note =
            format!("The approval{by} no longer holds: {what} that had not been shown when the label was added.{next}");
        Decision {
            status: ApprovalStatus::Void,
            advice: self.advice(label),
            note: Some(note),
            still_approved: covered.addresses,
        }
    }

    /// What the label approves, or nothing if it does not count.
    fn counting(&self) -> &[ApprovedInComment] {
        match &self.label {
            LabelState::On { actor, is_bot, approved } if self.objection_to(actor.as_deref(), *is_bot).is_none() => {
                approved
            }
            _ => &[],
        }
    }

    /// Why a label that `actor` added does not count, as a clause.
    fn objection_to(&self, actor: Option<&str>, is_bot: bool) -> Option<String> {
        let Some(approvers) = &self.approvers else {
            let bot = code(actor.filter(|_| is_bot)?);
            return Some(format!("the bot {bot} added it, and a bot's label counts only if `approvers` lists it"));
        };
        match actor {
            None => Some("it is not known who added it, and only the label of `approvers` counts".to_owned()),
            Some(actor) if !approvers.iter().any(|approver| is_same_login(approver, actor)) => {
                Some(format!("{} added it, who is not among the `approvers`", code(actor)))
            }
            Some(actor) if self.is_author(actor) => {
                Some(format!("{} added it, who opened this pull request", code(actor)))
            }
            Some(_) => None,
        }
    }

    fn is_author(&self, login: &str) -> bool {
        self.author.as_ref().is_some_and(|author| is_same_login(login, author))
    }

    /// The logins whose label would count here, or `None` if anyone's would.
    fn eligible(&self) -> Option<Vec<&String>> {
        Some(self.approvers.as_ref()?.iter().filter(|login| !self.is_author(login)).collect())
    }

    fn advice(&self, label: &str) -> String {
        let step = match self.label {
            LabelState::Off => format!("add the label {label}"),
            _ => format!("remove the label {label} and add it again"),
        };
        let is_labelled_in_part =
            !self.batch.is_empty() && [self].into_iter().chain(&self.batch).any(|it| !it.counting().is_empty());
        match self.eligible() {
            _ if is_labelled_in_part => format!(
                "This push merged several pull requests. One may have approved this, but an approval must cover all \
                 that the push destroys or must have reviewed. Add the label {label} to each that lacks it, and run \
                 this job again. Otherwise, have it approved in a new one."
            ),
            _ if self.is_merged => {
                format!(
                    "The merged pull request did not approve it. If its comment showed it, {step} there and run this job \
                     again. Otherwise, have it approved in a new one."
                )
            }
            None => format!("To allow it, {step}."),
            Some(logins) if logins.is_empty() => "Nobody can allow it, as the only one of the `approvers` opened this \
                pull request. Have someone else open it, or first merge a change that adds an approver."
                .to_owned(),
            Some(logins) if logins.len() > MAX_NAMED_APPROVERS => {
                format!("To allow it, one of the `approvers` other than the author must {step}.")
            }
            Some(logins) => {
                let names: Vec<String> = logins.into_iter().map(code).collect();
                format!("To allow it, {} must {step}.", names.join(" or "))
            }
        }
    }
}

/// People often write a login with its `@`.
fn is_same_login(written: &str, login: &str) -> bool {
    is_same_name(written.trim().trim_start_matches('@'), login)
}
