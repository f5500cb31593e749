//! The short hash that stands for a change, an id or a set of settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first eight bytes of a SHA-256 hash, which a report writes in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct Digest(pub [u8; 8]);

impl Digest {
    /// Each part is hashed with its length, so that no two lists of parts run together alike.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        use sha2::Digest as _;
        let mut hasher = sha2::Sha256::new();
        for part in parts {
            hasher.update((part.len() as u64).to_be_bytes());
            hasher.update(part);
        }
        let hash = hasher.finalize();
        Self(std::array::from_fn(|index| hash[index]))
    }

    /// Mixes `other` in. Doing so a second time takes it out again.
    pub fn toggled(self, other: Self) -> Self {
        Self((u64::from_be_bytes(self.0) ^ u64::from_be_bytes(other.0)).to_be_bytes())
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        format!("{:016x}", u64::from_be_bytes(digest.0))
    }
}

impl TryFrom<String> for Digest {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(u64::from_str_radix(&text, 16)?.to_be_bytes()))
    }
}
