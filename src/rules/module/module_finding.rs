//! What a rule says about one module, and how the findings that have one cause become one.
//!
//! A function that is too new, in a module that five stacks call, is one problem and not six. So each finding
//! remembers the code that causes it, and [`merge`] keeps one for each cause, which names the other modules.

use std::cmp::Reverse;
use std::path::PathBuf;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::crowd::Crowds;
use super::{ModuleFacts, wording};
use crate::basics::finding::{Finding, RuleId, Severity};
use crate::basics::fix::Fix;
use crate::basics::prose;
use crate::modules::compat::Trace;
use crate::modules::module::{Location, ModuleId};

/// How many other modules a merged finding names.
pub const MAX_NAMED: usize = 5;

/// A finding about one module, before it is merged with those that have the same cause.
pub struct ModuleFinding {
    finding: Finding,
    cause: CauseKey,
    module: ModuleId,
    /// The child through which the module comes to the cause.
    child: Option<ModuleId>,
    /// How many calls lie between the module and the cause.
    distance: usize,
    /// How another module's finding names this module.
    route: String,
    /// The change affects the module, so the finding counts towards the verdict.
    pub in_scope: bool,
}

/// Equal for findings that have one cause.
#[derive(Clone, PartialEq, Eq, Hash)]
struct CauseKey {
    file: PathBuf,
    offset: usize,
    /// What is wrong at that place.
    problem: String,
}

/// The merged findings about all modules.
#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// Findings in modules that the change does not affect.
    pub out_of_scope: Vec<Finding>,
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
        traced.child = trace.chain.first().copied();
        if trace.distance > 1 {
            traced.route = format!("{} (through {})", traced.route, wording::chain(facts, trace));
        }
        traced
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

/// Keeps the finding that weighs most for each cause, and has it name the other modules.
pub fn merge(findings: Vec<ModuleFinding>, crowds: &Crowds) -> Judgement {
    let mut by_cause: IndexMap<CauseKey, Vec<ModuleFinding>> = IndexMap::new();
    for finding in findings {
        by_cause.entry(finding.cause.clone()).or_default().push(finding);
    }
    let mut judgement = Judgement::default();
    for mut group in by_cause.into_values() {
        group.sort_by_key(|it| (!it.in_scope, Reverse(it.finding.severity), it.finding.rule, it.distance));
        let behind: Vec<_> = group.iter().filter_map(|it| crowds.behind(it.module, it.child?)).collect();
        let mut named = HashSet::default();
        group.retain(|it| named.insert(it.module));
        let unnamed = count_unnamed(behind, &named);
        let mut one_per_module = group.into_iter();
        let Some(ModuleFinding { mut finding, in_scope, .. }) = one_per_module.next() else { continue };
        // A crowd only forms behind enough modules to fill the list, so its members are only ever counted.
        let routes: Vec<String> = one_per_module.map(|other| other.route).collect();
        let others = match routes.len() + unnamed {
            total if unnamed > 0 => {
                let shown = &routes[..routes.len().min(MAX_NAMED)];
                format!("{} and {} more", shown.join(", "), total - shown.len())
            }
            _ => prose::list(routes, MAX_NAMED),
        };
        if !others.is_empty() {
            finding.message.push_str(&format!(" This also affects {others}."));
        }
        if in_scope {
            judgement.findings.push(finding);
        } else {
            judgement.out_of_scope.push(finding);
        }
    }
    judgement
}

/// How many modules are in the crowds, beside those in `named`. The largest crowd is not walked.
fn count_unnamed(mut crowds: Vec<&HashSet<ModuleId>>, named: &HashSet<ModuleId>) -> usize {
    crowds.sort_by_key(|crowd| (crowd.len(), std::ptr::from_ref(*crowd)));
    crowds.dedup_by_key(|crowd| std::ptr::from_ref(*crowd));
    let Some(largest) = crowds.pop() else { return 0 };
    let rest = crowds.into_iter().flatten().chain(named).filter(|id| !largest.contains(id));
    largest.len() + rest.collect::<HashSet<_>>().len() - named.len()
}
