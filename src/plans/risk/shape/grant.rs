//! The shapes `grant`, `addition` and `removal`: a set of values gains or loses one.

use foldhash::{HashMap, HashSet};

use super::{ResourceSides, slots};
use crate::plans::risk::glob::glob;
use crate::plans::risk::matching::{Holds, internet};
use crate::plans::risk::table::RiskRow;
use crate::plans::risk::{Risk, Setting};

/// Each old value is tried against at most this many new patterns, which keeps the work linear.
const MAX_PATTERNS: usize = 100;

/// The values at a row's paths that the row names, each with its partners at `with`, such as a role and its members.
type Grants<'s> = Vec<(&'s str, Vec<&'s Setting>)>;

/// The risk if a value that the row names is new, or has a new partner.
pub fn gained(row: &RiskRow, change: &ResourceSides) -> Option<Risk> {
    let old_blocks = change.before.at(row.arguments.each);
    if old_blocks.iter().any(|block| block.at_any(&row.paths).contains(&&Setting::Unknown)) {
        return None;
    }
    let mut held: HashMap<String, Partners> = HashMap::default();
    for (value, partners) in grants(row, change.before, Holds::Maybe) {
        held.entry(meaning(value)).or_default().add(&partners);
    }
    let is_new = |(value, partners): &(&str, Vec<&Setting>)| {
        held.get(&meaning(value)).is_none_or(|held| partners.iter().any(|partner| held.lacks(partner)))
    };
    let new: Vec<&str> = grants(row, change.after, Holds::Yes).into_iter().filter(is_new).map(|it| it.0).collect();
    if new.is_empty() {
        return None;
    }
    // `true` and `*` add nothing to the row's words.
    let (list, values) = slots(new.into_iter().filter(|value| !["true", "*"].contains(value)));
    Some(if values.is_empty() { row.risk() } else { row.risk().detailed(format!("{} ({list})", row.says), values) })
}

/// The risk if a value is gone, and no pattern among the new ones covers it.
pub fn lost(row: &RiskRow, change: &ResourceSides) -> Option<Risk> {
    let after = change.after.at_any(&row.paths);
    if after.contains(&&Setting::Unknown) {
        return None;
    }
    let kept: HashSet<&str> = after.into_iter().filter_map(Setting::text).collect();
    let patterns: Vec<&str> = kept.iter().copied().filter(|value| value.contains('*')).take(MAX_PATTERNS).collect();
    let before = change.before.at_any(&row.paths).into_iter().filter_map(Setting::text);
    let gone = before.filter(|value| !kept.contains(value) && !patterns.iter().any(|pattern| glob(pattern, value)));
    let (list, values) = slots(gone);
    (!values.is_empty()).then(|| row.risk().detailed(format!("{} ({list})", row.says), values))
}

/// The grants of the blocks to which the row applies with at least this certainty.
fn grants<'s>(row: &RiskRow, resource: &'s Setting, certainty: Holds) -> Grants<'s> {
    let mut grants = Grants::new();
    for block in resource.at(row.arguments.each).into_iter().filter(|block| row.applies_to(block) >= certainty) {
        let partners = block.at_any(&row.arguments.with);
        // A role that nobody holds lets nobody in.
        if partners.is_empty() && !row.arguments.with.is_empty() {
            continue;
        }
        let named = block.at_any(&row.paths).into_iter().filter(|value| row.arguments.to.matches(value));
        let values: indexmap::IndexSet<&str> = named.filter_map(Setting::text).collect();
        grants.extend(values.into_iter().map(|value| (value, partners.clone())));
    }
    grants
}

/// Two spellings of the internet are one value.
fn meaning(value: &str) -> String {
    internet(value).map_or_else(|| value.to_ascii_lowercase(), |families| format!("{families:?}"))
}

/// The partners that a value had before the change.
#[derive(Default)]
struct Partners<'s> {
    known: HashSet<&'s str>,
    /// One of them is `*` or is not known, so any partner may have been among them.
    may_be_any: bool,
}

impl<'s> Partners<'s> {
    fn add(&mut self, partners: &[&'s Setting]) {
        self.known.extend(partners.iter().filter_map(|partner| partner.text()));
        self.may_be_any |= self.known.contains("*") || partners.contains(&&Setting::Unknown);
    }

    fn lacks(&self, partner: &Setting) -> bool {
        !self.may_be_any && partner.text().is_some_and(|text| !self.known.contains(text))
    }
}
