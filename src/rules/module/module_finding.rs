//! What a rule says about one module. It remembers the code that causes it, so that `merge.rs` can join it with others.

use std::path::PathBuf;

use super::{ModuleFacts, wording};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::fix::Fix;
use crate::basics::prose;
use crate::modules::compat::Trace;
use crate::modules::module::{Location, ModuleId};

/// The message counts all the places that repeat a problem, and the terminal names this many.
const MAX_REPEATS: usize = 20;

/// A finding about one module, before it is merged with those that have the same cause.
pub struct ModuleFinding {
    pub(super) finding: Finding,
    pub(super) cause: CauseKey,
    pub(super) module: ModuleId,
    /// The child through which the module comes to the cause.
    pub(super) child: Option<ModuleId>,
    /// How many calls lie between the module and the cause.
    pub(super) distance: usize,
    /// How another module's finding names this module.
    pub(super) route: String,
    /// The change affects the module, so the finding counts towards the verdict.
    pub in_scope: bool,
}

/// Equal for findings that have one cause.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CauseKey {
    file: PathBuf,
    offset: usize,
    /// What is wrong at that place.
    problem: String,
}

impl ModuleFinding {
    /// A finding at `place`. It is merged only with findings of the same rule there.
    pub fn at(facts: &ModuleFacts, rule: RuleId, place: &Location, message: String) -> Self {
        let finding = Finding::new(rule, message).in_module(&facts.path);
        // A download is no file of the repository, so the finding stands at the call that brings it in.
        let package = facts.graph.package_of(&place.source.path);
        let call = package.and_then(|package| facts.graph.call_into(facts.id, package));
        let shown = call.map_or(place, |call| &call.place);
        let finding = finding.spanning(&facts.relative(&shown.source.path), shown.span());
        Self {
            finding: Finding { mention: Some(wording::place_name(facts, place)), ..finding },
            cause: CauseKey {
                file: place.source.real_path().to_owned(),
                offset: place.offset,
                problem: rule.id().to_owned(),
            },
            module: facts.id,
            child: None,
            distance: 0,
            route: prose::continued(&wording::subject(facts)),
            in_scope: facts.in_scope,
        }
    }

    /// A finding about the code that `trace` leads to. It is merged with findings of any rule about that code.
    pub fn traced(facts: &ModuleFacts, rule: RuleId, trace: &Trace, message: String) -> Self {
        let problem = trace.cause.description();
        let mut traced = Self::at(facts, rule, &trace.cause.place, message).from(trace.distance).of_kind(&problem);
        traced.cause.problem = problem;
        traced = traced.repeated_at(facts, &trace.cause.repeats);
        traced.child = trace.chain.first().copied();
        if trace.distance > 1 {
            traced.route = format!("{} (through {})", traced.route, wording::chain(facts, trace));
        }
        traced
    }

    /// See `Finding::repeats`.
    pub fn repeated_at<'p>(mut self, facts: &ModuleFacts, places: impl IntoIterator<Item = &'p Location>) -> Self {
        let name = |place: &Location| format!("{}:{}", facts.relative(&place.source.path), place.line());
        self.finding.repeats = places.into_iter().take(MAX_REPEATS).map(name).collect();
        self
    }

    /// Says how many calls lie between the module and the cause. Of merged findings, the nearest is kept.
    pub fn from(self, distance: usize) -> Self {
        Self { distance, ..self }
    }

    /// Names the child through which the module comes to the cause.
    pub fn via(self, child: Option<ModuleId>) -> Self {
        Self { child, ..self }
    }

    /// Tells the cause apart from others of the same rule at the same place.
    pub fn because(mut self, detail: &str) -> Self {
        self.cause.problem = format!("{} {detail}", self.cause.problem);
        self
    }

    /// See `Finding::kind`.
    pub fn of_kind(self, kind: impl Into<String>) -> Self {
        Self { finding: self.finding.of_kind(kind), ..self }
    }

    /// See `Finding::address`.
    pub fn about(self, address: &str) -> Self {
        Self { finding: self.finding.about(address), ..self }
    }

    /// Keeps the finding apart from those of its rule, at the same place, that have another problem.
    pub fn with_problem(mut self, problem: &str) -> Self {
        self.cause.problem = format!("{} {problem}", self.finding.rule);
        self
    }

    /// For a place in the base's version of a file, whose columns and bytes mean nothing in the checkout.
    pub fn without_span(mut self) -> Self {
        self.finding.span = None;
        self
    }

    /// For a message that does not name its place.
    pub fn without_mention(mut self) -> Self {
        self.finding.mention = None;
        self
    }

    /// See `Finding::untouched`.
    pub fn untouched(mut self, is_untouched: bool) -> Self {
        self.finding.untouched = is_untouched;
        self
    }

    pub fn with_fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.finding.fixes.extend(fixes);
        self
    }

    /// See `Finding::softened`.
    pub fn softened(self, severity: Severity) -> Self {
        Self { finding: self.finding.softened(severity), ..self }
    }
}
