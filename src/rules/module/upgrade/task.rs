//! One line of the work list.

use std::path::PathBuf;

use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::fix::{Change, Fix, TextEdit};
use crate::basics::prose::{self, code};
use crate::basics::version::{Constraint, Version};
use crate::modules::module::Location;
use crate::modules::provider::rewrite::{Instruction, SourceEdit, Weight};
use crate::modules::provider::{Construct, ReleaseComplaint};
use crate::report::Readiness;
use crate::rules::module::{ModuleFacts, ModuleFinding, edit};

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
    /// Whether it is about a constraint or a pin, which decides what release runs the module.
    pub is_bound: bool,
    /// Whether it is about something that the code leaves out.
    is_omission: bool,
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
            is_bound: false,
            is_omission: false,
            distance: 0,
            advice: None,
            edits: Vec::new(),
            needs: None,
        }
    }

    /// A task of which only the table of rewrites knows.
    pub fn of_instruction(rule: RuleId, instruction: &Instruction) -> Self {
        let task = Self::new(rule, &instruction.place, instruction.description.clone()).following(instruction);
        let task = Self { is_omission: instruction.is_omission, ..task };
        let changed = |task: Self, effect| task.with_effect(effect).leaving(Readiness::Ready, Severity::Warning);
        match instruction.weight {
            Weight::Refused => task.met_with(ReleaseComplaint::Rejected),
            Weight::Doubtful => task.met_with(ReleaseComplaint::Unknown),
            Weight::Deprecated => task.met_with(ReleaseComplaint::Deprecated),
            Weight::Changed => changed(task, ", which now works in another way"),
            Weight::NewDefault => changed(task, ", whose default changes"),
        }
    }

    /// A task for code that the schemas object to.
    pub fn of_construct(rule: RuleId, construct: &Construct, complaint: ReleaseComplaint) -> Self {
        let task = Self::new(rule, &construct.location, construct.description());
        Self { is_omission: construct.is_omission(), ..task }.met_with(complaint)
    }

    /// Says what the release holds against the code, and so how grave the task is.
    fn met_with(self, complaint: ReleaseComplaint) -> Self {
        let (effect, leaves, severity) = match complaint {
            ReleaseComplaint::Rejected => (", which this release rejects", Readiness::Code, Severity::Error),
            ReleaseComplaint::Unknown => (", which this release may reject", Readiness::Unknown, Severity::Warning),
            ReleaseComplaint::Deprecated => (", which is deprecated", Readiness::Ready, Severity::Notice),
        };
        let effect = if self.is_omission { effect.replace("reject", "require") } else { effect.to_owned() };
        Self { effect, ..self }.leaving(leaves, severity)
    }

    /// A task for a constraint that refuses some of `wanted`, or admits releases under `floor`.
    pub fn of_constraint(rule: RuleId, place: &Location, text: &str, raising: Raising) -> Self {
        let task = Self {
            is_bound: true,
            ..Self::new(rule, place, format!("requires {}", code(prose::shortened(text, 100))))
        };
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

    pub fn following(self, instruction: &Instruction) -> Self {
        let needs = instruction.needs.clone().filter(|_| !instruction.edits.is_empty());
        Self { edits: instruction.edits.clone(), needs, ..self.advising(instruction.instead.clone()) }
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
    pub fn into_finding(self, facts: &ModuleFacts, target: Option<&str>) -> (Finding, Option<Change>) {
        let place = format!("{}:{}", facts.relative(&self.place.source.path), self.place.line());
        let lead = target.map(|target| format!("For {}, ", code(target))).unwrap_or_default();
        let statement = self.statement();
        let message = format!("{lead}{} {statement}.", code(&place));
        let in_file = |SourceEdit { source, range, text }: &SourceEdit| TextEdit {
            file: facts.relative(source.real_path()),
            start: range.start,
            end: range.end,
            text: text.clone(),
        };
        let change = self.advice.as_ref().filter(|_| !self.edits.is_empty()).map(|advice| Change {
            edits: self.edits.iter().map(in_file).collect(),
            summary: format!("{}, which {}. The fix: {}", code(&place), self.act, prose::continued(advice)),
        });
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
