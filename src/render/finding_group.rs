//! Findings as people read them: each problem once, however many stacks, modules or resources have it.

use indexmap::{IndexMap, IndexSet};

use super::{Listing, summary};
use crate::basics::finding::{Finding, Severity};
use crate::basics::fix::{Fix, Snippet};
use crate::basics::prose::{self, code};

/// How many places a group names in its own sentence.
pub const NAMED_PLACES: usize = 3;
const NAMED_STACKS: usize = 5;

/// The findings of one rule, severity and kind.
pub struct FindingGroup<'a> {
    /// Never empty, and in the order of the report.
    pub problems: Vec<Problem<'a>>,
}

/// One finding, or the same finding in several stacks.
pub struct Problem<'a> {
    /// Never empty.
    pub findings: Vec<&'a Finding>,
}

/// How a group names its resources and modules. A line of code is always named by its file and number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Places {
    Short,
    /// By the file and line at which each finding stands.
    WithLines,
}

/// What two findings must share to be joined, or the index of a finding that stands alone.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Shared(&'a str),
    Alone(usize),
}

/// The groups, in the order of their first findings.
pub fn groups<'a>(findings: impl IntoIterator<Item = &'a Finding>, listing: Listing) -> Vec<FindingGroup<'a>> {
    let key = |shared: Option<&'a str>, index: usize| match (listing, shared) {
        (Listing::Grouped, Some(shared)) => Key::Shared(shared),
        _ => Key::Alone(index),
    };
    let class = |finding: &Finding| (finding.rule, finding.severity, finding.waived);
    let mut problems: IndexMap<_, Vec<&Finding>> = IndexMap::new();
    for (index, finding) in findings.into_iter().enumerate() {
        let statement = finding.statement.as_deref().filter(|_| finding.plan.is_some());
        problems.entry((class(finding), key(statement, index))).or_default().push(finding);
    }
    let mut groups: IndexMap<_, Vec<Problem>> = IndexMap::new();
    for (index, findings) in problems.into_values().enumerate() {
        let first = findings[0];
        groups.entry((class(first), key(first.kind.as_deref(), index))).or_default().push(Problem { findings });
    }
    groups.into_values().map(|problems| FindingGroup { problems }).collect()
}

impl<'a> FindingGroup<'a> {
    pub fn first(&self) -> &'a Finding {
        self.problems[0].first()
    }

    /// The number of findings.
    pub fn size(&self) -> usize {
        self.problems.iter().map(|problem| problem.findings.len()).sum()
    }

    /// The problems that the first one stands for.
    pub fn others(&self) -> &[Problem<'a>] {
        &self.problems[1..]
    }

    /// Each distinct fix once. The first module's fix stands for the others, but each resource needs its own.
    pub fn fixes(&self) -> Vec<&'a Fix> {
        let problems = if self.first().plan.is_some() { &self.problems[..] } else { &self.problems[..1] };
        let findings = problems.iter().flat_map(|problem| &problem.findings).filter(|finding| !finding.waived);
        let mut distinct = IndexMap::new();
        for fix in findings.flat_map(|finding| &finding.fixes) {
            distinct.entry((&fix.description, fix.snippet.as_ref().map(Snippet::text))).or_insert(fix);
        }
        distinct.into_values().collect()
    }

    /// Such as ``127 findings like this, also for `a.tf:3` and 125 more``, as a message that names at most `most`
    /// places. `None` for a single problem.
    pub fn tally(&self, detail: Places, most: usize) -> Option<String> {
        if self.others().is_empty() {
            return None;
        }
        let first = self.first();
        let name = |other: &Problem| {
            let place = other.place(first)?;
            Some(match other.line().filter(|_| detail == Places::WithLines).map(code) {
                Some(line) if other.first().plan.is_some() => format!("{place} ({line})"),
                Some(line) if other.first().module != first.module && other.line() != self.problems[0].line() => line,
                _ => place,
            })
        };
        let places: IndexSet<String> = self.others().iter().filter_map(name).collect();
        let also = match prose::list(&places, most) {
            places if places.is_empty() => places,
            places => format!(", also for {places}"),
        };
        Some(format!("{} findings like this{also}", self.size()))
    }
}

impl<'a> Problem<'a> {
    pub fn first(&self) -> &'a Finding {
        self.findings[0]
    }

    /// The problem as one message.
    pub fn message(&self) -> String {
        let first = self.first();
        let stacks: IndexSet<&str> = self.findings.iter().filter_map(|finding| finding.plan.as_deref()).collect();
        let named = |skipped: usize| prose::list(stacks.iter().skip(skipped).map(code), NAMED_STACKS);
        match &first.statement {
            _ if stacks.len() < 2 => first.message.clone(),
            // Only the message says how to get past an error.
            Some(statement) if first.severity < Severity::Error => format!("{statement}, in {}.", named(0)),
            _ => format!("{} The same goes for {}.", first.message, named(1)),
        }
    }

    /// What tells this problem from `other`: its line of code, resource, stack, module or file, as a message.
    pub fn place(&self, other: &Finding) -> Option<String> {
        let own = self.first();
        // A message that names no line is about its module as a whole.
        let is_told_by_line = own.line.is_some()
            && (&own.file, own.line) != (&other.file, other.line)
            && (own.mention.is_some() || own.module == other.module);
        match (&own.address, &own.plan) {
            (_, None) if is_told_by_line => self.line().map(code),
            (Some(address), Some(plan)) if own.plan != other.plan => {
                Some(format!("{} in {}", code(address), code(plan)))
            }
            _ => [&own.address, &own.plan, &own.module, &own.file].into_iter().flatten().next().map(code),
        }
    }

    /// Such as `main.tf:12`.
    fn line(&self) -> Option<String> {
        let own = self.first();
        Some(summary::location(own.file.as_ref()?, Some(own.line?)))
    }
}
