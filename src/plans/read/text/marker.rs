//! The lines at the left margin by which the engine opens and closes the parts of a plan.

use crate::basics::version::Engine;
use crate::plans::read::builder::Stated;

/// A line by which the engine opens or closes a part of its output.
#[derive(Clone, Copy)]
pub enum Marker {
    /// A command starts, or reads the state.
    Init,
    Refresh,
    Drift,
    Deferred,
    Legend,
    /// Up to 0.14.
    OlderLegend,
    Actions,
    ActionsThenError,
    Totals(Stated),
    Invocations,
    Outputs,
    /// Follows the outputs of a plan that changes no resource.
    OnlyOutputs,
    NoChanges,
    NoDrift,
    NothingYet,
    RefreshOnly,
    Targeted,
    Failed,
    Rule,
    Footer,
}

/// `*` stands for the engine's name. Long sentences are wrapped, so only their starts are listed.
const STARTS: [(&str, Marker); 31] = [
    ("Initializing the backend", Marker::Init),
    ("Initializing modules", Marker::Init),
    ("Initializing provider plugins", Marker::Init),
    ("Upgrading modules", Marker::Init),
    ("* has been successfully initialized", Marker::Init),
    ("Success! The configuration is valid", Marker::Init),
    ("Refreshing * state in-memory", Marker::Refresh),
    ("Note: Objects have changed outside of *", Marker::Drift),
    ("Note: This is a partial plan", Marker::Deferred),
    ("* used the selected providers", Marker::Legend),
    ("An execution plan has been generated", Marker::OlderLegend),
    ("* will perform the following actions", Marker::Actions),
    ("* planned the following actions, but", Marker::ActionsThenError),
    ("* will invoke the following action", Marker::Invocations),
    ("Changes to Outputs:", Marker::Outputs),
    ("You can apply this plan to save these", Marker::OnlyOutputs),
    ("No changes. Your infrastructure matches", Marker::NoChanges),
    ("No changes. Infrastructure is up-to-date", Marker::NoChanges),
    ("No changes. No objects need to be", Marker::NoChanges),
    ("This plan does nothing.", Marker::NoChanges),
    ("No changes. Your infrastructure still", Marker::NoDrift),
    ("No current changes. This plan requires", Marker::NothingYet),
    ("This is a refresh-only plan", Marker::RefreshOnly),
    ("Note: You used the -target option", Marker::Targeted),
    ("Planning failed. *", Marker::Failed),
    ("──────────", Marker::Rule),
    ("------------------------------------------------------------------------", Marker::Rule),
    ("Saved the plan to:", Marker::Footer),
    ("This plan was saved to:", Marker::Footer),
    ("Note: You didn't", Marker::Footer),
    ("Releasing state lock.", Marker::Footer),
];

impl Marker {
    /// The marker that the line is, with the engine if the line names it.
    pub fn parse(line: &str) -> Option<(Self, Option<Engine>)> {
        if line.is_empty() || line.starts_with([' ', '{']) {
            return None;
        }
        if line.contains(": Refreshing state...") {
            return Some((Self::Refresh, None));
        }
        if let Some(counts) = line.strip_prefix("Plan: ") {
            return totals(counts).map(|stated| (Self::Totals(stated), None));
        }
        let may_fit = |(start, _): &(&str, _)| start.starts_with('*') || start.bytes().next() == line.bytes().next();
        STARTS.into_iter().filter(may_fit).find_map(|(start, marker)| {
            let Some((before, after)) = start.split_once('*') else {
                return line.starts_with(start).then_some((marker, None));
            };
            let rest = line.strip_prefix(before)?;
            let names = [("Terraform", Engine::Terraform), ("OpenTofu", Engine::OpenTofu)];
            let fits = |(name, _): &(&str, _)| rest.strip_prefix(name).is_some_and(|rest| rest.starts_with(after));
            names.into_iter().find(fits).map(|(_, engine)| (marker, Some(engine)))
        })
    }
}

/// An open list, as in `1 to import, 2 to add, 0 to change, 0 to destroy. Actions: 1 to invoke.`
fn totals(counts: &str) -> Option<Stated> {
    let mut stated = Stated::default();
    for count in counts.trim_end().strip_suffix('.')?.split([',', '.']) {
        let (number, verb) = count.rsplit(':').next()?.trim().split_once(' ')?;
        let number = number.parse().ok()?;
        match verb.trim_start() {
            "to add" => stated.add = number,
            "to change" => stated.change = number,
            "to destroy" => stated.destroy = number,
            "to import" => stated.import = Some(number),
            "to forget" => stated.forget = Some(number),
            "to invoke" => stated.invoke = number,
            _ => {}
        }
    }
    Some(stated)
}

/// Whether a JSON document starts on this line.
pub fn starts_json(line: &str) -> bool {
    line.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"') || rest.trim_ascii_start().is_empty())
}
