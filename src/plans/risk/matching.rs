//! How a value of a plan is compared with the values that a row names.

use std::net::IpAddr;

use super::Setting;
use super::glob::glob;

/// The values that a row names, such as `false,<null>`.
#[derive(Default)]
pub struct Wanted(Vec<&'static str>);

/// An `if` or an `unless` of a row.
pub struct Condition {
    pub path: &'static str,
    pub wanted: Wanted,
    pub is_unless: bool,
}

/// Whether conditions hold. The variants are in rising order of certainty.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    No,
    Maybe,
    Yes,
}

impl Wanted {
    pub fn new(cell: &'static str) -> Self {
        Self(cell.split(',').collect())
    }

    /// A value that is unknown or unshown matches nothing. A list matches if one of its items does.
    pub fn matches(&self, setting: &Setting) -> bool {
        self.0.iter().any(|word| match (*word, setting.items()) {
            ("<null>", items) => items.is_empty(),
            ("<set>", items) => items.iter().any(|item| matches!(item, Setting::Text(_) | Setting::Object { .. })),
            (word, items) => items.iter().filter_map(Setting::text).any(|text| match word {
                "<star>" => text == "*",
                "<internet>" => internet(text).is_some(),
                pattern => glob(pattern, text),
            }),
        })
    }
}

impl Condition {
    /// An `if` needs a value that is seen, and an `unless` stands aside until it is seen to apply. The exception is
    /// `unless` with `<set>`: an unknown value counts as set, and an unshown one may be.
    pub fn holds(&self, block: &Setting) -> Holds {
        let found = block.at(self.path);
        let is_match = found.iter().any(|setting| self.wanted.matches(setting));
        let is_unknown = found.contains(&&Setting::Unknown);
        let is_unshown = found.contains(&&Setting::Unshown);
        let asks_if_set = self.wanted.0.contains(&"<set>");
        match self.is_unless {
            true if is_match || (asks_if_set && is_unknown) => Holds::No,
            true if asks_if_set && is_unshown => Holds::Maybe,
            true => Holds::Yes,
            false if is_match => Holds::Yes,
            false if is_unknown || is_unshown => Holds::Maybe,
            false => Holds::No,
        }
    }
}

/// The parts of the internet that a source can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    V4,
    V6,
}

/// `Some` if a source address stands for the whole internet. Half of it counts, since two halves are a common way
/// around a rule against `0.0.0.0/0`.
pub fn internet(source: &str) -> Option<&'static [Family]> {
    if ["*", "any", "internet"].iter().any(|word| source.eq_ignore_ascii_case(word)) {
        return Some(&[Family::V4, Family::V6]);
    }
    let (address, length) = source.trim().split_once('/')?;
    match (address.parse().ok()?, length.parse::<u8>().ok()?) {
        (IpAddr::V4(_), 0..=1) => Some(&[Family::V4]),
        (IpAddr::V6(_), 0..=1) => Some(&[Family::V6]),
        // Every public IPv6 address is in 2000::/3.
        (IpAddr::V6(address), 2..=3) if address.segments()[0] == 0x2000 => Some(&[Family::V6]),
        _ => None,
    }
}
