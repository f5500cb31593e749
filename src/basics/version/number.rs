//! A version in the grammar of hashicorp/go-version, which is wider than semver's.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use semver::Prerelease;

/// A version number: any number of segments, then an optional prerelease. Build metadata takes no part in comparisons.
#[derive(Clone, Debug)]
pub struct Version {
    /// As many as were written, because `~>` depends on the count.
    segments: Vec<u64>,
    prerelease: Prerelease,
    /// It is `None` for a version that nobody typed.
    text: Option<String>,
}

/// Why a text is not a version.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VersionError {
    #[error("{0:?} is not a version: expected numbers joined by dots, such as 1.5.7")]
    Malformed(String),
    #[error("{0:?} is not a version: one of its numbers is too large")]
    TooLarge(String),
}

impl Version {
    pub fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self { segments: vec![major, minor, patch], prerelease: Prerelease::EMPTY, text: None }
    }

    /// The segment at `index`; one that was not written is zero.
    pub fn segment(&self, index: usize) -> u64 {
        self.segments.get(index).copied().unwrap_or(0)
    }

    pub fn written_segments(&self) -> usize {
        self.segments.len()
    }

    pub fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }

    /// What follows the numbers, as it was typed, such as `-gke.1043002`.
    pub fn suffix(&self) -> &str {
        let text = self.text.as_deref().unwrap_or_default();
        text.strip_prefix('v').unwrap_or(text).trim_start_matches(|c: char| c.is_ascii_digit() || c == '.')
    }

    /// The version that compares by its numbers alone. It still prints as it was typed.
    pub fn ignoring_suffix(&self) -> Self {
        Self { prerelease: Prerelease::EMPTY, ..self.clone() }
    }

    pub(super) fn cmp_segments(&self, other: &Self) -> Ordering {
        let count = self.segments.len().max(other.segments.len());
        (0..count).map(|index| self.segment(index)).cmp((0..count).map(|index| other.segment(index)))
    }
}

impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        let malformed = || VersionError::Malformed(excerpt(text));
        let bare = text.strip_prefix('v').unwrap_or(text);
        let (bare, build) = bare.split_once('+').map_or((bare, None), |(bare, build)| (bare, Some(build)));
        let (numbers, suffix) =
            bare.split_at(bare.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(bare.len()));
        if numbers.split('.').any(str::is_empty) || !build.is_none_or(are_identifiers) {
            return Err(malformed());
        }
        // go-version keeps each segment in a signed 64-bit integer.
        let segments = numbers
            .split('.')
            .map(|digits| digits.parse::<i64>().map(i64::unsigned_abs))
            .collect::<Result<_, _>>()
            .map_err(|_| VersionError::TooLarge(excerpt(text)))?;
        let prerelease =
            if suffix.is_empty() { Prerelease::EMPTY } else { prerelease(suffix).ok_or_else(malformed)? };
        Ok(Self { segments, prerelease, text: Some(text.to_owned()) })
    }
}

/// The dash is optional (`1.6.0beta1`), and is itself the prerelease when no identifier follows it (`1.5.0-`).
fn prerelease(suffix: &str) -> Option<Prerelease> {
    let identifiers = suffix.strip_prefix('-').filter(|rest| are_identifiers(rest)).unwrap_or(suffix);
    if !are_identifiers(identifiers) {
        return None;
    }
    // semver allows neither leading zeros nor `~`, so they are respelled in a way that keeps their order.
    let respell = |part: &str| match part.trim_start_matches('0') {
        "" => "0".to_owned(),
        digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => digits.to_owned(),
        _ => part.replace('z', "za").replace('~', "zb"),
    };
    Prerelease::new(&identifiers.split('.').map(respell).collect::<Vec<_>>().join(".")).ok()
}

fn are_identifiers(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'~');
    text.split('.').all(|part| !part.is_empty() && part.bytes().all(allowed))
}

/// Enough of a refused text to recognise it in a message.
pub(super) fn excerpt(text: &str) -> String {
    crate::basics::prose::shortened(text, 80).into_owned()
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.cmp_segments(other).then_with(|| self.prerelease.cmp(&other.prerelease))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

/// Prints the version as it was typed.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.text {
            Some(text) => f.write_str(text),
            None => write!(f, "{}.{}.{}", self.segment(0), self.segment(1), self.segment(2)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn orders_segments_then_prereleases() {
        let ascending = [
            "0.9",
            "1.0.0-2",
            "1.0.0-010",
            "1.0.0-alpha",
            "1.0.0-alpha.1",
            "1.0.0beta1",
            "1.0.0-rc10",
            "1.0.0-rc2",
            "1.0.0-zz",
            "1.0.0~1",
            "v1",
            "1.0.0.1",
            "1.05",
            "1.10",
            "14.6",
            "14.7.1",
        ];
        for pair in ascending.windows(2) {
            assert!(version(pair[0]) < version(pair[1]), "{pair:?}");
        }
    }

    #[test]
    fn spelling_and_build_metadata_do_not_count() {
        for same in ["1.5", "v1.5.0", "01.05.0.0", "1.5.0+build.5"] {
            assert_eq!(version(same), Version::new(1, 5, 0));
            assert_eq!(version(same).to_string(), same);
        }
    }

    #[test]
    fn refuses_what_go_version_refuses() {
        for text in ["", "v", "V1", "1.", ".5", "1..5", "1.x", "1.5+", "1.5-a..b", " 1", "1.5-é", "-1"] {
            assert_eq!(text.parse::<Version>(), Err(VersionError::Malformed(text.into())));
        }
        assert!(matches!("9".repeat(40).parse::<Version>(), Err(VersionError::TooLarge(_))));
    }
}
