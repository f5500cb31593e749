//! The shapes that a row can take. Each compares meaning and not spelling, and claims nothing about a value that is
//! unknown or sensitive.

mod duration;
mod grant;
mod ingress;
mod policy;

use std::net::Ipv4Addr;

use super::matching::Holds;
use super::setting::pairs;
use super::table::{RiskRow, RiskShape};
use super::{Risk, SLOT, Setting};
use crate::basics::prose;

/// A message names this many values, and says that there are more.
const MAX_NAMED_VALUES: usize = 3;

/// What happens to a resource. A replacement is an update, since its old values are there to compare with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceEvent {
    Create,
    Update,
    Destroy,
}

/// One resource before and after. The side on which it does not exist is absent.
pub struct ResourceSides<'a> {
    pub type_name: &'a str,
    pub event: ResourceEvent,
    pub before: &'a Setting,
    pub after: &'a Setting,
}

/// What one row finds in a change.
pub fn risks(row: &RiskRow, change: &ResourceSides) -> Vec<Risk> {
    let is_create = change.event == ResourceEvent::Create;
    match row.shape {
        RiskShape::Switch | RiskShape::Duration | RiskShape::Addition if is_create => Vec::new(),
        RiskShape::Switch => Vec::from_iter(is_switched(row, change).then(|| row.risk())),
        RiskShape::Duration => duration::risks(row, change),
        RiskShape::Grant | RiskShape::Addition => Vec::from_iter(grant::gained(row, change)),
        RiskShape::Removal => Vec::from_iter(grant::lost(row, change)),
        RiskShape::Range => Vec::from_iter(is_range_opened(row, change).then(|| row.risk())),
        RiskShape::Ingress => Vec::from_iter(ingress::risk(row, change)),
        RiskShape::Takeover => Vec::from_iter((is_create && has_known_target(row, change.after)).then(|| row.risk())),
        RiskShape::Policy | RiskShape::Denials => policy::risks(row, change),
    }
}

/// What takes the place of a safeguard, such as a key, comes with the same change. So it is never unshown.
fn is_switched(row: &RiskRow, change: &ResourceSides) -> bool {
    let mut values = row.paths.iter().flat_map(|path| pairs(change.before, change.after, path));
    row.applies_to(change.after) != Holds::No
        && values.any(|(old, new)| row.arguments.from.matches(old) && row.arguments.to.matches(new))
}

/// An object whose name is not known yet is made by the same apply, so it has no policy to lose.
fn has_known_target(row: &RiskRow, resource: &Setting) -> bool {
    resource.at_any(&row.paths).iter().any(|target| target.text().is_some())
}

fn is_range_opened(row: &RiskRow, change: &ResourceSides) -> bool {
    spans_internet(row, change.after) == Holds::Yes && spans_internet(row, change.before) == Holds::No
}

/// Whether the range from the row's first path to its second holds at least half of all addresses.
fn spans_internet(row: &RiskRow, resource: &Setting) -> Holds {
    let address = |path: &&str| resource.get(path).text()?.parse().ok().map(Ipv4Addr::to_bits);
    let ends: Vec<Option<u32>> = row.paths.iter().map(address).collect();
    match ends[..] {
        _ if *resource == Setting::Absent => Holds::No,
        [Some(first), Some(last)] if last.saturating_sub(first) >= u32::MAX / 2 => Holds::Yes,
        [Some(_), Some(_)] => Holds::No,
        _ => Holds::Maybe,
    }
}

/// A list of slots for a risk's detail, such as `{}, {} and 2 more`, and the values that fill them.
fn slots<'v>(values: impl IntoIterator<Item = &'v str>) -> (String, Vec<String>) {
    let values: indexmap::IndexSet<&str> = values.into_iter().collect();
    let named: Vec<String> = values.iter().take(MAX_NAMED_VALUES).map(|value| (*value).to_owned()).collect();
    (prose::list(values.iter().map(|_| SLOT), MAX_NAMED_VALUES), named)
}
