//! The tasks for a release of Terraform or OpenTofu: code, the backend, constraints and pins.

use foldhash::HashSet;
use rayon::prelude::*;

use super::backend;
use super::target::Target;
use super::task::{Raising, Task};
use super::work::Work;
use crate::basics::finding::{RuleId, Severity};
use crate::basics::prose::code;
use crate::basics::version::{Engine, Release, Version};
use crate::modules::compat::{Cause, CauseKind, Compatibility, Passage, Role, Search, Trace, Versions};
use crate::modules::module::{Edge, Files, Location, ModuleId, Pin};
use crate::modules::provider::rewrite::{Instruction, SourceEdit};
use crate::report::Readiness;
use crate::rules::module::{ModuleFacts, remedy, wording};

/// The tasks of each module. An engine concerns them all.
pub fn tasks(files: Files, modules: &[ModuleFacts], release: Release, targets: &[Target]) -> Work {
    let checked: HashSet<ModuleId> = modules.iter().map(|facts| facts.id).collect();
    let modules: Vec<Module> =
        modules.iter().map(|facts| Module { facts, release, targets, checked: &checked }).collect();
    let settings_files = backend::SettingsFiles::default();
    let own = modules.par_iter().map(|module| Some(module.own(files, &settings_files))).collect();
    let calls = modules.iter().map(Module::calls).collect();
    Work::beyond_calls(calls, |(module, edge)| module.beyond(edge)).with_own(own)
}

/// All that decides the tasks beyond a call: the way there, and the releases that its constraints must admit.
type CallKey<'a> = (Passage<'a>, Vec<Release>);

/// One module on the way to one release.
struct Module<'a> {
    facts: &'a ModuleFacts<'a>,
    release: Release,
    targets: &'a [Target],
    /// The modules that may be edited.
    checked: &'a HashSet<ModuleId>,
}

impl Module<'_> {
    /// The tasks in the module's own files, and its pins.
    fn own(&self, files: Files, settings_files: &backend::SettingsFiles) -> Vec<Task> {
        let facts = self.facts;
        let mut tasks =
            self.code(None, backend::instructions(files, settings_files, facts, self.release, &self.asked()));
        let floor = tasks.iter().filter_map(|task| task.needs.clone()).max();
        tasks.extend(self.constraints(None, floor.as_ref()));
        tasks.extend(facts.pins.iter().filter(|_| facts.role != Role::Child).filter_map(|pin| self.pin(files, pin)));
        tasks
    }

    fn calls(&self) -> Vec<(CallKey<'_>, (&Self, &Edge))> {
        let (facts, asked) = (self.facts, self.asked());
        let edges = facts.node().edges.iter();
        edges.map(|edge| ((facts.graph.passage(facts.id, edge), asked.clone()), (self, edge))).collect()
    }

    /// The tasks in all that one call leads to.
    fn beyond(&self, edge: &Edge) -> Vec<Task> {
        let mut tasks = self.code(Some(edge), Vec::new());
        tasks.extend(self.constraints(Some(edge), None));
        tasks
    }

    /// The causes beyond `edge`, or without one those in the module's own files.
    fn traces(&self, edge: Option<&Edge>, pick: fn(&Compatibility) -> Versions) -> Vec<Trace<'_>> {
        let (wanted, edges) = (Versions::from_iter([self.release]), edge.map(std::slice::from_ref).unwrap_or_default());
        let mut traces = self.facts.graph.traces(&Search { edges, ..self.facts.search(&wanted, &pick) });
        traces.retain(|trace| (edge.is_none() || trace.distance > 0) && !trace.cause.is_malformed());
        traces
    }

    fn placed(&self, task: Task, trace: &Trace) -> Task {
        let is_ours = trace.chain.last().is_none_or(|holder| self.checked.contains(holder));
        (if is_ours { task } else { task.in_foreign_code() }).at_distance(trace.distance)
    }

    /// A task for each place that the release rejects, puts in doubt or deprecates.
    fn code(&self, edge: Option<&Edge>, mut instructions: Vec<Instruction>) -> Vec<Task> {
        let mut tasks = Vec::new();
        for trace in self.traces(edge, |it| it.failing.or(&it.suspect)) {
            let cause = trace.cause;
            let effect = wording::availability(&trace);
            for place in std::iter::once(&cause.place).chain(&cause.repeats) {
                let mut task = if cause.compatibility.broken.contains(self.release) {
                    Task::new(RuleId::VersionBroken, place, cause.description()).with_effect(&effect)
                } else {
                    let task = Task::new(RuleId::VersionSuspect, place, cause.description());
                    task.with_effect(&format!("{effect}, so this release may fail"))
                        .leaving(Readiness::Unknown, Severity::Warning)
                };
                if let Some(index) = instructions.iter().position(|instruction| is_same(&instruction.place, place)) {
                    task = task.following(&instructions.remove(index));
                } else if let Some(instead) = cause.feature().and_then(|feature| feature.instead) {
                    task = task.advising(instead.to_owned());
                }
                tasks.push(self.placed(task, &trace));
            }
        }
        tasks.extend(instructions.iter().map(|instruction| Task::of_instruction(RuleId::VersionBroken, instruction)));
        tasks
    }

    /// The targets, and what the module runs on today: the releases of the team's matrix, and the pins of an engine
    /// that has no target.
    fn asked(&self) -> Vec<Release> {
        let targets = self.targets.iter().filter_map(|target| match target {
            Target::Engine(release) => Some(*release),
            Target::Provider(_) => None,
        });
        let stays = |pinned: &Release| targets.clone().all(|target| target.engine != pinned.engine);
        let pinned = self.facts.pins.iter().filter_map(|pin| pin.releases.last().copied()).filter(stays);
        let kept = self.facts.candidates().into_iter().chain(pinned);
        targets.clone().chain(kept.filter(|release| self.facts.compatibility.supports(*release))).collect()
    }

    /// A task for each constraint that refuses the release, and for the module's own if it admits any under `floor`.
    fn constraints(&self, edge: Option<&Edge>, floor: Option<&Version>) -> Vec<Task> {
        let floor = floor.filter(|floor| {
            let oldest = self.facts.compatibility.admitted().oldest(Engine::Terraform);
            oldest.is_some_and(|oldest| oldest.version() < **floor)
        });
        let refusing = self.traces(edge, |it| it.refused.clone());
        let task = |trace: &Trace| {
            let task = self.constraint(trace.cause, true, floor)?;
            Some(self.placed(task, trace))
        };
        let mut tasks: Vec<Task> = refusing.iter().filter_map(task).collect();
        if floor.is_some() && refusing.is_empty() {
            let own = self.facts.constraints().filter(|cause| !remedy::is_tofu(cause)).last();
            tasks.extend(own.and_then(|cause| self.constraint(cause, false, floor)));
        }
        tasks
    }

    fn constraint(&self, cause: &Cause, is_refused: bool, floor: Option<&Version>) -> Option<Task> {
        let CauseKind::Constraint(_, constraint) = &cause.reason else { return None };
        // Another target counts if this constraint holds for it, and raising can suit it.
        let counts = |release: &Release| {
            let is_read = release.engine == Engine::OpenTofu || !remedy::is_tofu(cause);
            let is_reached = constraint.raised(&[release.version()], None).is_some();
            *release == self.release || is_read && is_reached && !cause.compatibility.ignored.contains(*release)
        };
        let wanted: Vec<Version> = self.asked().into_iter().filter(counts).map(Release::version).collect();
        let raising = Raising { is_refused, wanted: &wanted, floor };
        let task = Task::of_constraint(RuleId::VersionRefused, &cause.place, &constraint.to_string(), raising);
        if task.edits.is_empty() && self.release.engine == Engine::OpenTofu && !remedy::is_tofu(cause) {
            let advice = "OpenTofu has its own version numbers. Lower the constraint if you leave Terraform, or else give \
                          OpenTofu its own, in a copy of this file that ends in `.tofu`.";
            return Some(task.advising(advice.to_owned()));
        }
        Some(task)
    }

    /// A task for a pin of this engine that is older than the release.
    fn pin(&self, files: Files, pin: &Pin) -> Option<Task> {
        pin.releases.last().filter(|pinned| pinned.engine == self.release.engine && **pinned < self.release)?;
        let statement = format!("pins {}", code(&pin.text));
        let mut task =
            Task::new(RuleId::PinMismatch, &pin.place, statement).leaving(Readiness::Constraint, Severity::Error);
        task.is_bound = true;
        if pin.is_range {
            return Some(task.advising("Widen it, or pin this release.".to_owned()));
        }
        // A pin has room for one release, so the newest target of its engine gets it.
        let newest = self.asked().into_iter().filter(|it| it.engine == self.release.engine).max()?;
        let old = pin.text.trim_start_matches(|c: char| !c.is_ascii_digit()).trim_end_matches(".x");
        let new = match old.matches('.').count() {
            1 => format!("{}.{}", newest.major, newest.minor),
            _ => newest.version().to_string(),
        };
        task.edits.extend(pin_edit(files, pin, old, &new));
        Some(task.advising(format!("Raise it to {}.", code(new))))
    }
}

/// A pin's place is in its decoded text, so the version is looked for again on its line of the file itself.
fn pin_edit(files: Files, pin: &Pin, old: &str, new: &str) -> Option<SourceEdit> {
    let source = files.read(&pin.place.source.path).ok()?;
    let mut lines = source.bytes.split_inclusive(|byte| *byte == b'\n');
    let line_start: usize = lines.by_ref().take(usize::try_from(pin.place.line()).ok()? - 1).map(<[u8]>::len).sum();
    let line = lines.next()?;
    // The line may hold other numbers, such as the version of an action.
    let is_number = |index: usize| line.get(index).is_some_and(u8::is_ascii_digit);
    let is_whole = |at: &usize| {
        let before = line[..*at].strip_suffix(b"v").unwrap_or(&line[..*at]);
        let end = at + old.len();
        let goes_on = is_number(end) || line.get(end) == Some(&b'.') && is_number(end + 1);
        !goes_on && !before.last().is_some_and(|byte| byte.is_ascii_digit() || b".@".contains(byte))
    };
    let start = line_start + memchr::memmem::find_iter(line, old.as_bytes()).find(is_whole)?;
    // YAML reads an unquoted 1.20 as 1.2.
    let is_misread = new.ends_with('0') && new.matches('.').count() == 1 && line.contains(&b':');
    (!is_misread).then(|| SourceEdit { source: source.clone(), range: start..start + old.len(), text: new.to_owned() })
}

fn is_same(a: &Location, b: &Location) -> bool {
    a.offset == b.offset && a.source.path == b.source.path
}
