//! What the rules know about one module, and how it measures up to its matrix.

use std::path::Path;

use crate::basics::base::Base;
use crate::basics::file;
use crate::basics::finding::Excerpt;
use crate::basics::version::{Engine, MatrixEntry, Release};
use crate::config::Values;
use crate::config::{Policy, Require};
use crate::modules::compat::{
    AnalysedGraph, AnalysedModule, Analyses, Cause, Compatibility, Role, Search, Trace, Versions,
};
use crate::modules::module::{Location, RedactedSource};
use crate::modules::module::{ModuleId, Node, Pin};

/// One module of the run, with its policy and all that was found out about it.
pub struct ModuleFacts<'a> {
    pub graph: &'a AnalysedGraph,
    /// The checked folder.
    pub dir: &'a Path,
    pub id: ModuleId,
    pub path: String,
    pub is_root: bool,
    /// Whether it only shows how another module is called: it lies in a folder of examples, and has no plan.
    pub is_example: bool,
    /// Whether a `module` block calls it.
    pub is_called: bool,
    pub role: Role,
    pub policy: Policy,
    pub compatibility: Compatibility,
    /// The compatibility before the change, if the module was there and the change may alter it.
    pub before: Option<Compatibility>,
    /// The same module in the base's graph, if it was there.
    pub in_base: Option<AnalysedModule<'a>>,
    /// Whether the change edits the module's own files.
    pub is_edited: bool,
    /// Whether the change edits the module or one that it calls.
    pub is_affected: bool,
    /// What the change does to the module's callers, if it gives the module a bump.
    pub change: Option<crate::modules::interface::ModuleChange>,
    pub base: Option<&'a Base>,
    pub in_scope: bool,
    pub pins: Vec<&'a Pin>,
    /// The children whose causes other callers report for this module too. See `crowd.rs`.
    pub skipped_children: Vec<ModuleId>,
    /// Whether the rules found an error in it, or through it. `judge` sets it.
    pub has_error: bool,
}

/// The releases that keep a module from meeting its matrix.
#[derive(Default)]
pub struct Shortfall {
    pub refused: Versions,
    pub failing: Versions,
}

impl<'a> ModuleFacts<'a> {
    /// The way to the module's interface, providers, children and callers.
    pub fn module(&self) -> AnalysedModule<'a> {
        self.graph.module(self.id)
    }

    pub fn node(&self) -> &'a Node<Analyses> {
        &self.graph.nodes[self.id]
    }

    /// A path as the report shows it: from the checked folder, or from the name of the download that holds it.
    pub fn relative(&self, path: &Path) -> String {
        match self.graph.package_of(path) {
            Some(package) => package.shown(path),
            None => file::relative(path, self.dir),
        }
    }

    /// The line at `place` for the terminal, unless the module's values are hidden.
    pub fn excerpt(&self, place: &Location) -> Option<Excerpt> {
        if self.policy.values == Values::Hide {
            return None;
        }
        RedactedSource::new(&place.source, &self.policy.mask)?.excerpt(place.span())
    }

    /// The module's own constraints, valid or not.
    pub fn constraints(&self) -> impl Iterator<Item = &'a Cause> {
        let role = self.role;
        self.graph.causes(self.id).filter(move |cause| cause.is_constraint() && cause.applies.to(role))
    }

    /// Whether some of the code that the module runs was not seen.
    pub fn is_partly_checked(&self) -> bool {
        !self.graph.unchecked(self.id).is_empty()
    }

    /// The releases that a constraint may be advised to let in, because all the code was seen and nothing puts them in doubt.
    pub fn cleared(&self) -> Versions {
        if self.is_partly_checked() { Versions::default() } else { self.compatibility.cleared() }
    }

    /// The causes for which `pick` gives any of `wanted`, nearest first. It is for rules that report each cause, so it
    /// leaves out those that other callers report for this module.
    pub fn trace(&self, wanted: &Versions, pick: impl Fn(&Compatibility) -> Versions) -> Vec<Trace<'a>> {
        self.graph.traces(&Search { skipped: &self.skipped_children, ..self.search(wanted, &pick) })
    }

    /// The same, with no cause left out.
    pub fn trace_all(&self, wanted: &Versions, pick: impl Fn(&Compatibility) -> Versions) -> Vec<Trace<'a>> {
        self.graph.trace(self.id, self.role, wanted, pick)
    }

    /// The nearest of those causes that passes `test`.
    pub fn first_trace(
        &self,
        wanted: &Versions,
        pick: impl Fn(&Compatibility) -> Versions,
        test: impl Fn(&Trace) -> bool,
    ) -> Option<Trace<'a>> {
        self.graph.first_trace(&self.search(wanted, &pick), test)
    }

    /// A search of the module and of all that it calls.
    pub fn search<'s>(&'s self, wanted: &'s Versions, pick: &'s dyn Fn(&Compatibility) -> Versions) -> Search<'s> {
        Search { start: self.id, role: self.role, wanted, pick, skipped: &[], edges: &self.node().edges }
    }

    /// The engines of the matrix, or both without one.
    pub fn engines(&self) -> impl Iterator<Item = Engine> {
        let matrix = &self.policy.matrix;
        let has = |engine| matrix.entries.iter().flat_map(|it| it.releases.first()).any(|it| it.engine == engine);
        Engine::ALL.into_iter().filter(move |engine| matrix.is_empty() || has(*engine))
    }

    /// Every release of the engines that are checked.
    pub fn checked(&self) -> Versions {
        self.engines().map(Versions::of).collect()
    }

    pub fn require(&self) -> Require {
        self.policy.require.unwrap_or(if self.is_root { Require::Any } else { Require::All })
    }

    /// The releases of the matrix that the team would run the module on: for `any`, each minor's newest that it admits.
    pub fn candidates(&self) -> Vec<Release> {
        let entries = self.policy.matrix.entries.iter();
        let mut candidates: Vec<Release> = match self.require() {
            Require::All => entries.flat_map(MatrixEntry::targets).collect(),
            Require::Any => {
                let minors = entries.flat_map(|entry| entry.releases.chunk_by(|a, b| a.same_minor(*b)));
                let shut_out = self.shut_out();
                let rank = |release: &Release| (!shut_out.contains(*release), self.compatibility.supports(*release));
                let best = |minor: &[Release]| {
                    let newest = minor.last().filter(|newest| rank(newest) == (true, true));
                    newest.or_else(|| minor.iter().max_by_key(|release| rank(release))).copied()
                };
                minors.filter_map(best).collect()
            }
        };
        candidates.sort();
        candidates.dedup();
        candidates
    }

    /// The releases that a constraint keeps out. A root is pinned by its constraint, so a second engine that only
    /// ignores the constraint is no way to run it.
    fn shut_out(&self) -> Versions {
        if self.require() == Require::Any && self.engines().count() > 1 {
            self.compatibility.excluded()
        } else {
            self.compatibility.refused.clone()
        }
    }

    /// The releases that keep the module from meeting its matrix.
    pub fn shortfall(&self) -> Shortfall {
        let shut_out = self.shut_out();
        let (refused, admitted): (Vec<_>, Vec<_>) =
            self.candidates().into_iter().partition(|it| shut_out.contains(*it));
        let failing: Vec<_> = admitted.iter().copied().filter(|it| !self.compatibility.supports(*it)).collect();
        let (refused, failing) = match self.require() {
            Require::All => (refused, failing),
            Require::Any if failing.len() < admitted.len() => return Shortfall::default(),
            Require::Any if admitted.is_empty() => (refused, failing),
            Require::Any => (Vec::new(), failing),
        };
        Shortfall { refused: refused.into_iter().collect(), failing: failing.into_iter().collect() }
    }

    /// Whether the module meets its matrix. It is `None` without one.
    pub fn meets_matrix(&self) -> Option<bool> {
        let Shortfall { refused, failing } = self.shortfall();
        (!self.policy.matrix.is_empty()).then_some(refused.is_empty() && failing.is_empty())
    }

    /// The causes in the code, and not in a file or a constraint that cannot be read, that fail any of `wanted`.
    pub fn code_faults(&self, wanted: &Versions, pick: fn(&Compatibility) -> &Versions) -> Vec<Trace<'a>> {
        let mut traces = self.trace(wanted, |compatibility| pick(compatibility).clone());
        traces.retain(|trace| !trace.cause.is_malformed());
        traces
    }

    /// The files and constraints that cannot be read, and so make releases of the checked engines fail.
    pub fn malformed(&self) -> Vec<Trace<'a>> {
        if !self.graph.has_malformed(self.id) {
            return Vec::new();
        }
        let failing = self.checked().and(&self.compatibility.failing);
        let mut traces = self.trace(&failing, |compatibility| compatibility.failing.clone());
        traces.retain(|trace| trace.cause.is_malformed());
        traces
    }
}
