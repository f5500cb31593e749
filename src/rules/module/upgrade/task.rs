//! One line of the work list.

use std::path::PathBuf;

use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::fix::{Change, Fix, TextEdit};
use crate::basics::prose::{self, code};
use crate::basics::version::{Constraint, Version};
use crate::modules::module::{FileName, Location};
use crate::modules::provider::ReleaseComplaint;
use crate::modules::provider::rewrite::{Remedy, SourceEdit, Weight};
use crate::report::Readiness;
use crate::rules::module::{ModuleFacts, ModuleFinding, edit};

/// How far into a file a note that it is generated is looked for.
const HEADER_BYTES: usize = 1_000;

/// Something to do at one place, for one target.
#[derive(Clone)]
pub struct Task {
    rule: RuleId,
    place: Location,
    /// What the code does, to follow the place in a message.
    act: String,
    /// What the release makes of that, as a clause that starts with a comma. It may be empty.
    effect: String,
    /// How ready a module can be while the task is open.
    pub leaves: Readiness,
    severity: Severity,
    /// How many calls lie between the module and the place.
    pub distance: usize,
    advice: Option<String>,
    pub edits: Vec<SourceEdit>,
    /// The oldest release of the target's engine or provider that runs the code once the edits are made.
    pub needs: Option<Version>,
}

impl Task {
    /// A task that needs a change of the code.
    pub fn new(rule: RuleId, place: &Location, act: String) -> Self {
        Self {
            rule,
            place: place.clone(),
            act,
            effect: String::new(),
            leaves: Readiness::Code,
            severity: Severity::Error,
            distance: 0,
            advice: None,
            edits: Vec::new(),
            needs: None,
        }
    }

    /// A task of which only the table of rewrites knows.
    pub fn of_remedy(rule: RuleId, remedy: &Remedy) -> Self {
        let task = Self::new(rule, &remedy.place, remedy.description.clone()).remedied(remedy);
        let changed = |task: Self, effect| task.with_effect(effect).leaving(Readiness::Ready, Severity::Warning);
        match remedy.weight {
            Weight::Refused => task.met_with(ReleaseComplaint::Rejected),
            Weight::Gone => task.met_with(ReleaseComplaint::Unknown),
            Weight::Deprecated => task.met_with(ReleaseComplaint::Deprecated),
            Weight::Changed => changed(task, ", which now works in another way"),
            Weight::NewDefault => changed(task, ", whose default changes"),
        }
    }

    /// Says what the release holds against the code, and so how grave the task is.
    pub fn met_with(self, complaint: ReleaseComplaint) -> Self {
        let (effect, leaves, severity) = match complaint {
            ReleaseComplaint::Rejected => (", which this release rejects", Readiness::Code, Severity::Error),
            ReleaseComplaint::Unknown => (", which this release may reject", Readiness::Unknown, Severity::Warning),
            ReleaseComplaint::Deprecated => (", which is deprecated", Readiness::Ready, Severity::Notice),
        };
        self.with_effect(effect).leaving(leaves, severity)
    }

    /// A task for a constraint that refuses some of `wanted`, or admits releases under `floor`.
    pub fn of_constraint(rule: RuleId, place: &Location, text: &str, raising: Raising) -> Self {
        let task = Self::new(rule, place, format!("requires {}", code(prose::shortened(text, 100))));
        let task = match raising.floor.filter(|_| !raising.is_refused) {
            Some(floor) => task
                .with_effect(&format!(", and the rewritten code needs {floor}"))
                .leaving(Readiness::Ready, Severity::Notice),
            None => task.with_effect(", which refuses this release").leaving(Readiness::Constraint, Severity::Error),
        };
        let raised = text.parse().ok().and_then(|it: Constraint| it.raised(raising.wanted, raising.floor));
        let Some(raised) = raised else {
            return task
                .advising("It asks for a newer release, or bans this one, so `--fix` leaves it to you.".to_owned());
        };
        let edit = |range| SourceEdit { source: place.source.clone(), range, text: format!("\"{raised}\"") };
        let edits = Vec::from_iter(edit::string_value(&place.source.bytes, place.offset).map(edit));
        Self { edits, ..task.advising(format!("Raise it to {}.", code(&raised))) }
    }

    pub fn leaving(self, leaves: Readiness, severity: Severity) -> Self {
        Self { leaves, severity, ..self }
    }

    pub fn with_effect(self, effect: &str) -> Self {
        Self { effect: effect.to_owned(), ..self }
    }

    /// What is the matter, to follow the place in a message.
    pub fn statement(&self) -> String {
        format!("{}{}", self.act, self.effect)
    }

    pub fn at_distance(self, distance: usize) -> Self {
        Self { distance, ..self }
    }

    pub fn advising(self, advice: String) -> Self {
        Self { advice: Some(advice), ..self }
    }

    pub fn remedied(self, remedy: &Remedy) -> Self {
        let needs = remedy.needs.clone().filter(|_| !remedy.edits.is_empty());
        Self { edits: remedy.edits.clone(), needs, ..self.advising(remedy.instead.clone()) }
    }

    /// Leaves the edits to people, and tells them why.
    pub fn hold_back(&mut self, reason: &str) {
        if !self.edits.is_empty() {
            self.edits.clear();
            self.advice = self.advice.as_ref().map(|advice| format!("{advice} {reason}"));
        }
    }

    /// The task for code that the checked folder does not own.
    pub fn in_foreign_code(self) -> Self {
        let advice = "It is in a module that is not checked here, so take a version of that which suits this release.";
        Self { edits: Vec::new(), needs: None, ..self.advising(advice.to_owned()) }
    }

    /// The file and the offset, which are the same for all modules that share the code through a symlink.
    pub fn site(&self) -> (PathBuf, usize) {
        (self.place.source.real_path().to_owned(), self.place.offset)
    }

    /// The finding, and what `--fix` does about it. The edits hold the team's code, so they stay out of the finding.
    pub fn into_finding(mut self, facts: &ModuleFacts, target: Option<&str>) -> (Finding, Option<Change>) {
        if self.edits.iter().any(|edit| is_generated(&edit.source.bytes)) {
            self.hold_back("The file says that it is generated, so change what generates it.");
        }
        let place = format!("{}:{}", facts.relative(&self.place.source.path), self.place.line());
        let lead = target.map(|target| format!("For {}, ", code(target))).unwrap_or_default();
        let message = format!("{lead}{} {}.", code(&place), self.statement());
        let edits: Option<Vec<TextEdit>> = self.edits.iter().map(|edit| on_disk(facts, edit)).collect();
        let change = edits.filter(|edits| !edits.is_empty()).zip(self.advice.as_ref()).map(|(edits, advice)| {
            let first_sentence = advice.split_inclusive(". ").next().unwrap_or(advice).trim_end();
            Change {
                edits,
                summary: format!("{}, which {}: {}", code(&place), self.act, prose::continued(first_sentence)),
            }
        });
        let statement = self.statement();
        let fix = self.advice.map(|advice| Fix { safe: change.is_some(), ..Fix::advice(advice) });
        let finding =
            ModuleFinding::at(facts, self.rule, &self.place, message).with_fixes(fix).softened(self.severity).finding;
        let statement = match facts.graph.package_of(&self.place.source.path) {
            Some(_) => format!("leads to {}, which {statement}", code(&place)),
            None => statement,
        };
        let (target, mention) = (target.map(str::to_owned), Some(place));
        (Finding { target, mention, kind: Some(statement.clone()), statement: Some(statement), ..finding }, change)
    }
}

/// What a constraint must come to.
#[derive(Clone, Copy)]
pub struct Raising<'a> {
    /// Whether it refuses the target. If not, it is raised only for the sake of `floor`.
    pub is_refused: bool,
    /// The releases that it must admit.
    pub wanted: &'a [Version],
    /// The oldest release that the rewritten code runs on, if the constraint admits older ones.
    pub floor: Option<&'a Version>,
}

/// Whether the file starts with a comment like those of Terramate, Terragrunt and other generators.
fn is_generated(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes.get(..HEADER_BYTES).unwrap_or(bytes)).to_lowercase();
    let mut comments = text.trim_start_matches('\u{feff}').lines().take_while(|line| line.starts_with(['#', '/']));
    comments.any(|line| line.contains("do not edit") || line.contains("generated by terragrunt"))
}

/// The edit in the terms of a file in the checked folder. It is `None` for any other file, and for text that does not
/// stand so in its file, as what Terragrunt generates may not.
fn on_disk(facts: &ModuleFacts, SourceEdit { source, range, text }: &SourceEdit) -> Option<TextEdit> {
    let path = Some(source.real_path()).filter(|path| path.starts_with(facts.dir))?;
    let is_as_read = FileName::of(&source.path).is_some()
        || std::fs::read(path).is_ok_and(|bytes| bytes.get(range.clone()) == source.bytes.get(range.clone()));
    is_as_read.then(|| TextEdit { file: facts.relative(path), start: range.start, end: range.end, text: text.clone() })
}
