//! The engines and their stable releases, from `data/releases.tsv`.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Version;

/// A program that runs modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Terraform,
    OpenTofu,
}

/// One version of one engine. It need not be in the built-in list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct Release {
    pub engine: Engine,
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

static RELEASES: LazyLock<Vec<Release>> = LazyLock::new(|| {
    let rows = include_str!("../../../data/releases.tsv").lines().skip(1);
    let mut releases: Vec<Release> = rows.filter_map(|row| row.parse().ok()).collect();
    releases.sort();
    releases
});

impl Engine {
    pub const ALL: [Self; 2] = [Self::Terraform, Self::OpenTofu];

    /// The name in flags, configuration and JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::OpenTofu => "opentofu",
        }
    }

    /// The name of the engine's program.
    pub fn command(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::OpenTofu => "tofu",
        }
    }

    /// Oldest first.
    pub fn releases(self) -> &'static [Release] {
        let start = RELEASES.partition_point(|release| release.engine < self);
        let end = RELEASES.partition_point(|release| release.engine <= self);
        &RELEASES[start..end]
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Terraform => "Terraform",
            Self::OpenTofu => "OpenTofu",
        })
    }
}

impl Release {
    /// An engine checks a prerelease of itself as the release, so only the first three segments count.
    pub fn new(engine: Engine, version: &Version) -> Self {
        Self { engine, major: version.segment(0), minor: version.segment(1), patch: version.segment(2) }
    }

    pub fn version(self) -> Version {
        Version::new(self.major, self.minor, self.patch)
    }

    pub fn same_minor(self, other: Self) -> bool {
        (self.engine, self.major, self.minor) == (other.engine, other.major, other.minor)
    }

    pub fn is_newer_than_list(self) -> bool {
        self.engine.releases().last().is_none_or(|latest| self > *latest)
    }
}

/// Prints `Terraform 1.5.7`.
impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}.{}.{}", self.engine, self.major, self.minor, self.patch)
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut words = text.split_whitespace();
        let engine = words.next().and_then(|word| Engine::ALL.into_iter().find(|engine| engine.id() == word));
        let version = words.next().and_then(|word| word.parse().ok());
        match (engine, version) {
            (Some(engine), Some(version)) => Ok(Self::new(engine, &version)),
            _ => Err("expected an engine and a version, such as \"terraform 1.5.7\"".to_owned()),
        }
    }
}

impl Serialize for Release {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{} {}", self.engine.id(), self.version()))
    }
}

impl<'de> Deserialize<'de> for Release {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_list_is_a_distinct_release() {
        assert_eq!(RELEASES.len(), include_str!("../../../data/releases.tsv").lines().count() - 1);
        assert!(RELEASES.windows(2).all(|pair| pair[0] < pair[1]));
        assert_eq!(Engine::Terraform.releases()[0].to_string(), "Terraform 0.11.0");
        assert_eq!(Engine::OpenTofu.releases()[0].to_string(), "OpenTofu 1.6.0");
    }
}
