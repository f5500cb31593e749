//! The engine versions that a team wants its modules to work on.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::number::excerpt;
use super::{Constraint, ConstraintError, Engine, Release, Version};

/// The releases that a team wants its modules to work on, for both engines. It is empty if the team has configured none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matrix {
    pub entries: Vec<MatrixEntry>,
}

/// An exact version, a minor, `latest` or a constraint, resolved against the release list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatrixEntry {
    /// Every release in the entry, oldest first and never none. Any one of them satisfies a root module.
    /// The policies of all modules share the list.
    pub releases: Arc<[Release]>,
    /// Written as `latest`, so it moves without anyone asking.
    pub is_latest: bool,
}

/// Why a text is not an entry of a matrix.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MatrixError {
    #[error("{0:?} is not an exact version (1.5.7), a minor (1.5), latest or a constraint (>= 1.5, < 1.9)")]
    Malformed(String),
    #[error("{0:?} mixes a constraint with bare versions; give each a line or list item of its own")]
    Mixed(String),
    #[error("{0:?} matches no release of {1}")]
    NoRelease(String, Engine),
    #[error(transparent)]
    Constraint(#[from] ConstraintError),
    #[error("the list starts with [ but is not a JSON array of versions, such as [\"1.5\", \"latest\"]")]
    Json,
}

impl Matrix {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Every release of every entry.
    pub fn releases(&self) -> impl Iterator<Item = Release> {
        self.entries.iter().flat_map(|entry| entry.releases.iter().copied())
    }

    /// Whether the two have the same entries, in whatever order.
    pub fn asks_same_as(&self, other: &Self) -> bool {
        let is_within = |a: &Self, b: &Self| a.entries.iter().all(|entry| b.entries.contains(entry));
        is_within(self, other) && is_within(other, self)
    }

    /// The releases to report on, in order. Without entries, the newest patch of every minor of both engines.
    pub fn targets(&self) -> Vec<Release> {
        let mut targets: Vec<Release> = if self.is_empty() {
            Engine::ALL.into_iter().flat_map(|engine| newest_patches(engine.releases())).collect()
        } else {
            self.entries.iter().flat_map(MatrixEntry::targets).collect()
        };
        targets.sort();
        targets.dedup();
        targets
    }
}

impl MatrixEntry {
    /// Reads a JSON array, or lines that each hold one constraint or bare entries separated by commas or blanks.
    pub fn parse_list(engine: Engine, list: &str) -> Result<Vec<Self>, MatrixError> {
        let list = list.trim();
        let lines: Vec<String> = if list.starts_with('[') {
            // Raw items keep the unquoted 1.10 apart from 1.1.
            let items: Vec<&RawValue> = serde_json::from_str(list).map_err(|_| MatrixError::Json)?;
            items.iter().map(|item| serde_json::from_str(item.get()).unwrap_or_else(|_| item.get().into())).collect()
        } else {
            list.lines().map(str::to_owned).collect()
        };
        let mut entries = Vec::new();
        for line in &lines {
            if line.contains(OPERATOR_CHARACTERS) {
                entries.push(Self::range(engine, line.trim())?);
            } else {
                for word in words(line) {
                    entries.push(Self::bare(engine, word)?);
                }
            }
        }
        Ok(entries)
    }

    /// The newest patch of each minor in the entry. A reusable module must support them all.
    pub fn targets(&self) -> impl Iterator<Item = Release> {
        newest_patches(&self.releases)
    }

    fn range(engine: Engine, line: &str) -> Result<Self, MatrixError> {
        let bare_entries = words(line).filter(|word| word.starts_with(char::is_alphanumeric)).count();
        let lone_operators = words(line).filter(|word| word.ends_with(OPERATOR_CHARACTERS)).count();
        if bare_entries > lone_operators {
            return Err(MatrixError::Mixed(excerpt(line)));
        }
        let constraint: Constraint = line.parse()?;
        let admitted = engine.releases().iter().filter(|release| constraint.admits(&release.version()));
        Self::of(engine, line, admitted.copied().collect())
    }

    fn bare(engine: Engine, word: &str) -> Result<Self, MatrixError> {
        let listed = engine.releases();
        let word = word.to_ascii_lowercase();
        if word == "latest" {
            return Ok(Self {
                is_latest: true,
                ..Self::of(engine, &word, listed.last().copied().into_iter().collect())?
            });
        }
        let malformed = || MatrixError::Malformed(excerpt(&word));
        let version: Version = word.parse().map_err(|_| malformed())?;
        let release = Release::new(engine, &version);
        let minor: Vec<Release> = listed.iter().copied().filter(|other| other.same_minor(release)).collect();
        let releases = match version.written_segments() {
            2 if version.is_prerelease() => return Err(malformed()),
            2 | 3 if minor.is_empty() => release.is_newer_than_list().then_some(release).into_iter().collect(),
            2 => minor,
            3 => vec![release],
            _ => return Err(malformed()),
        };
        Self::of(engine, &word, releases)
    }

    fn of(engine: Engine, text: &str, releases: Vec<Release>) -> Result<Self, MatrixError> {
        if releases.is_empty() {
            return Err(MatrixError::NoRelease(excerpt(text), engine));
        }
        Ok(Self { releases: releases.into(), is_latest: false })
    }
}

const OPERATOR_CHARACTERS: [char; 5] = ['<', '>', '=', '!', '~'];

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty())
}

fn newest_patches(releases: &[Release]) -> impl Iterator<Item = Release> {
    releases.chunk_by(|a, b| a.same_minor(*b)).filter_map(|minor| minor.last().copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(list: &str) -> Result<String, MatrixError> {
        let targets = Matrix { entries: MatrixEntry::parse_list(Engine::Terraform, list)? }.targets();
        Ok(targets.iter().map(|release| release.version().to_string()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn resolves_each_kind_of_entry() {
        for (list, expected) in [
            ("1.5.2", "1.5.2"),
            ("1.9, v1.5 1.5.7", "1.5.7 1.9.8"),
            (">= 1.5, < 1.7.3\r\n\r\n1.3", "1.3.10 1.5.7 1.6.6 1.7.2"),
            (">=1.5,<1.7", "1.5.7 1.6.6"),
            (r#"[1.10, "~> 1.4.0"]"#, "1.4.7 1.10.5"),
            ("1.99 2.0.3", "1.99.0 2.0.3"),
        ] {
            assert_eq!(resolve(list).as_deref(), Ok(expected), "{list}");
        }
        assert_eq!(resolve("Latest").unwrap(), Engine::Terraform.releases().last().unwrap().version().to_string());
    }

    #[test]
    fn refuses_what_is_ambiguous_or_empty() {
        for mixed in [">= 1.5, 1.9", "1.3 >= 1.5", ">=1.5 latest"] {
            assert_eq!(resolve(mixed), Err(MatrixError::Mixed(mixed.into())));
        }
        for nothing in ["0.9", "0.16.1", ">= 99", "> 1.9, < 1.5"] {
            assert_eq!(resolve(nothing), Err(MatrixError::NoRelease(nothing.into(), Engine::Terraform)));
        }
        for malformed in ["1", "1.5.x", "1.5x", "newest"] {
            assert_eq!(resolve(malformed), Err(MatrixError::Malformed(malformed.into())));
        }
    }
}
