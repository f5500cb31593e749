//! The phrases about applies that the comment, the terminal and the rule share.

use super::{AppliedResource, Apply, ApplyStatus, ResourceResult};
use crate::basics::finding::Verdict;
use crate::basics::prose::count;
use crate::plans::Action;

/// Without its plan, a log does not show whether outputs changed, so this speaks of resources.
const NO_CHANGE: &str = "no resource changed";
const ONLY_OUTPUTS: &str = "only outputs changed";

/// The icon and the words of the heading: `applied`, `apply failed in 1 of 3 stacks`.
pub fn headline(applies: &[Apply], verdict: Verdict) -> (&'static str, String) {
    let icon = match verdict {
        Verdict::Fail => "❌",
        Verdict::Pass if applies.iter().all(|apply| apply.status == ApplyStatus::Applied) => "✅",
        Verdict::Pass | Verdict::Warn => "⚠️",
    };
    (icon, result(applies))
}

fn result(applies: &[Apply]) -> String {
    let number = |status| applies.iter().filter(|apply| apply.status == status).count();
    let (failed, incomplete, stacks) = (number(ApplyStatus::Failed), number(ApplyStatus::Incomplete), applies.len());
    let left = number(ApplyStatus::NotApplied);
    let idle = applies.iter().filter(|apply| apply.is_idle()).count();
    let words = match (failed, incomplete, stacks) {
        (0, 0, 1) if left > 0 => return "not applied".to_owned(),
        (0, 0, _) if left > 0 => return format!("{left} of {stacks} stacks not applied"),
        (0, 0, 1) if idle > 0 => NO_CHANGE.to_owned(),
        (0, 0, _) if idle == stacks => format!("{NO_CHANGE} in {stacks} stacks"),
        (0, 0, _) if idle > 0 => format!("applied in {}; {NO_CHANGE} in {idle}", count(stacks - idle, "stack")),
        (0, 0, 1) if applies.iter().all(Apply::changes_only_outputs) => ONLY_OUTPUTS.to_owned(),
        (0, 0, 1) => "applied".to_owned(),
        (0, 0, _) => format!("applied in {stacks} stacks"),
        (0, _, 1) => "apply incomplete".to_owned(),
        (_, _, 1) => "apply failed".to_owned(),
        (0, _, _) => format!("apply incomplete in {incomplete} of {stacks} stacks"),
        (_, 0, _) => format!("apply failed in {failed} of {stacks} stacks"),
        _ => format!("apply failed in {failed} of {stacks} stacks, and is incomplete in {incomplete}"),
    };
    if left > 0 { format!("{words}; {left} not applied") } else { words }
}

/// What became of some objects: `1 failed, 1 never started, 2 updated`.
pub fn tally<'a>(resources: impl IntoIterator<Item = &'a AppliedResource>) -> String {
    let mut counts: indexmap::IndexMap<&str, usize> =
        ["failed", "unfinished", "never started", "created", "updated", "replaced", "destroyed"]
            .map(|word| (word, 0))
            .into();
    for resource in resources {
        let word = if resource.result == ResourceResult::Done { resource.done_verb() } else { resource.result.words() };
        *counts.entry(word).or_default() += 1;
    }
    let parts: Vec<String> =
        counts.into_iter().filter(|(_, number)| *number > 0).map(|(word, number)| format!("{number} {word}")).collect();
    if parts.is_empty() { NO_CHANGE.to_owned() } else { parts.join(", ") }
}

impl ApplyStatus {
    fn words(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Failed => "failed",
            Self::Incomplete => "incomplete",
            Self::NotApplied => "not applied",
        }
    }
}

impl ResourceResult {
    pub fn words(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Unfinished => "unfinished",
            Self::NotStarted => "never started",
            Self::Done => "done",
        }
    }
}

impl Apply {
    /// Whether the apply ended well, and is not known to have changed anything.
    pub fn is_idle(&self) -> bool {
        self.only_reads() && !self.changes_outputs
    }

    pub fn changes_only_outputs(&self) -> bool {
        self.only_reads() && self.changes_outputs
    }

    /// Whether the apply ended well and did nothing to any object but read it.
    fn only_reads(&self) -> bool {
        self.status == ApplyStatus::Applied && self.resources.iter().all(|resource| resource.action == Action::Read)
    }

    /// How the apply ended: `applied`, `failed`, `no resource changed`.
    pub fn outcome(&self) -> &'static str {
        if self.is_idle() {
            NO_CHANGE
        } else if self.changes_only_outputs() {
            ONLY_OUTPUTS
        } else {
            self.status.words()
        }
    }

    /// What the log shows of the objects, if it shows any.
    pub fn tally(&self) -> Option<String> {
        (!self.resources.is_empty()).then(|| tally(&self.resources))
    }

    /// Why the apply is incomplete or did not start, as a clause and a sentence, without the last full stop.
    pub fn cause(&self) -> &str {
        self.fault.as_deref().unwrap_or("its log has no ending").trim_end_matches('.')
    }

    /// Whether a reader should be told that the list of objects may lack some.
    pub fn may_lack_unstarted(&self) -> bool {
        !self.has_plan && self.status != ApplyStatus::Applied && !self.resources.is_empty()
    }
}

impl AppliedResource {
    /// The address, and which object at it is meant.
    pub fn label(&self) -> String {
        match &self.deposed {
            Some(key) => format!("{} (deposed object {key})", self.address),
            None => self.address.to_string(),
        }
    }

    /// What became of the object: `updated`, `create failed`, `destroyed, and its replacement never started`.
    pub fn outcome(&self) -> String {
        match (self.left_destroyed, self.result) {
            (true, ResourceResult::Done) => "destroyed; only the plan tells whether it was to be made again".to_owned(),
            (true, _) if self.tainted => {
                "destroyed, and its replacement is tainted, as a provisioner failed".to_owned()
            }
            (true, ResourceResult::Failed) => "destroyed, and creating its replacement failed".to_owned(),
            (true, _) => "destroyed, and its replacement was not created".to_owned(),
            (false, _) if self.tainted => "created but tainted, as a provisioner failed".to_owned(),
            (false, ResourceResult::Done) => self.done_verb().to_owned(),
            (false, result) => format!("{} {}", self.verb(), result.words()),
        }
    }

    fn verb(&self) -> &'static str {
        match self.action {
            Action::Create => "create",
            Action::Update => "update",
            Action::Replace => "replacement",
            Action::Delete => "destroy",
            Action::Read => "read",
            Action::Forget => "forget",
            Action::NoOp if self.address.is_action() => "action",
            Action::NoOp if self.importing => "import",
            Action::NoOp => "move",
            Action::Unknown => "change",
        }
    }

    fn done_verb(&self) -> &'static str {
        match self.action {
            Action::Create => "created",
            Action::Update => "updated",
            Action::Replace => "replaced",
            Action::Delete => "destroyed",
            Action::Read => "read",
            Action::Forget => "forgotten",
            Action::NoOp if self.address.is_action() => "invoked",
            Action::NoOp if self.importing => "imported",
            Action::NoOp => "moved",
            Action::Unknown => "changed",
        }
    }
}
