//! One definition of "the same change".

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::AddressPattern;

/// The first eight bytes of a SHA-256 hash, which a report writes in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct Digest(pub [u8; 8]);

/// An attribute path that differs in every plan of the resources that match, such as `tags.DeployedAt`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VolatilePath {
    pub resources: AddressPattern,
    pub path: String,
}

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
