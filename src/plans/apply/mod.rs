//! What an apply did, read from its log.
//!
//! An [`Apply`] is one stack's apply or destroy. It has an [`AppliedResource`] for each object, with how far the
//! engine got. It holds no values and no ids: only addresses, and the engine's errors and warnings.
//!
//! Reading has three steps. `progress.rs` makes an event of one line, as text or JSON. `run.rs` gathers the events of
//! one run of the engine. `resolve.rs` compares them with the plan, which tells a delete from half a replacement, and
//! shows what never started. `read.rs` does this for each unit of a log. `wording.rs` has the phrases that every
//! output shares.

mod progress;
mod read;
mod resolve;
mod run;
pub mod wording;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use read::{LoggedApply, read};

use crate::basics::finding::Severity;
use crate::basics::redact::Redactor;
use crate::plans::{Action, Address, Diagnostic};

/// The apply of one stack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Apply {
    /// The stack's name.
    pub name: String,
    pub status: ApplyStatus,
    /// What is left destroyed comes first, then what failed, is unfinished, never started and is done.
    pub resources: Vec<AppliedResource>,
    /// The log held its plan, or the plan was given. Without it, what never started is not listed.
    #[serde(default)]
    pub has_plan: bool,
    /// The plan that was applied changes an output.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changes_outputs: bool,
    #[serde(default)]
    pub diagnostics: Vec<Diagnostic>,
    /// Why the apply is incomplete or did not start, and what to do, written like a finding's message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
}

/// How an apply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApplyStatus {
    /// The log holds an error.
    Failed,
    /// The log holds neither an error nor an ending that agrees with it.
    #[default]
    Incomplete,
    /// `tfcheck run` did not start the apply, so nothing was changed.
    NotApplied,
    Applied,
}

/// What an apply did to one object, or one run of an action, which is a `no-op` with the address of that action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AppliedResource {
    pub address: Address,
    pub action: Action,
    pub result: ResourceResult,
    /// The key of an object that was left over from an earlier replacement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub importing: bool,
    /// The object was destroyed, and its replacement was not completed. Without the plan, this is set for every
    /// object that a failed or incomplete apply destroyed and did not make again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub left_destroyed: bool,
    /// The new object exists, but its provisioner failed, so the next apply replaces it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tainted: bool,
}

/// How far an apply got with one object, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResourceResult {
    Failed,
    /// The change began, and the log does not show its end.
    Unfinished,
    /// The plan has the change, and the log does not.
    NotStarted,
    Done,
}

impl Apply {
    /// An apply of which nothing is known but why.
    pub fn incomplete(name: &str, fault: String) -> Self {
        Self { name: name.to_owned(), fault: Some(fault), ..Self::default() }
    }

    /// An apply that was not started. `cause` is a clause, and then the next step.
    pub fn not_applied(name: &str, cause: String) -> Self {
        Self { status: ApplyStatus::NotApplied, ..Self::incomplete(name, cause) }
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Error)
    }

    /// The objects that were destroyed and not made again.
    pub fn left_destroyed(&self) -> impl Iterator<Item = &AppliedResource> {
        self.resources.iter().filter(|resource| resource.left_destroyed)
    }

    /// How many objects have this result.
    pub fn count(&self, result: ResourceResult) -> usize {
        self.resources.iter().filter(|resource| resource.result == result).count()
    }

    /// Leaves of each error and warning the words that name the step that failed.
    pub fn hide_values(&mut self) {
        self.diagnostics.iter_mut().for_each(Diagnostic::hide_values);
    }

    /// Redacts every text.
    pub fn redact(&mut self, redactor: &Redactor) {
        self.redact_content(redactor);
        redactor.patterns_only().rewrite(&mut self.name);
    }

    /// Redacts all but the name, by which the stack's policy is still to be found. A new field does not compile until
    /// it is named here.
    pub fn redact_content(&mut self, redactor: &Redactor) {
        let Self { name: _, status: _, resources, has_plan: _, changes_outputs: _, diagnostics, fault } = self;
        let names = redactor.patterns_only();
        for resource in resources {
            let AppliedResource { address, action: _, result: _, deposed, importing: _, left_destroyed: _, tainted: _ } =
                resource;
            address.redact(redactor);
            names.rewrite_all(deposed);
        }
        for diagnostic in diagnostics {
            diagnostic.redact(redactor);
        }
        names.rewrite_all(fault);
    }
}

#[cfg(test)]
mod tests;
