//! The hashes that stand for values and settings. A short one tells things apart, and a long one can vouch for one.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first eight bytes of a SHA-256 hash, which a report writes in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct Digest(pub [u8; 8]);

impl Digest {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(hash(parts))
    }

    /// One digest for a set of them, whatever their order.
    pub fn of_set(digests: &[Self]) -> Self {
        Self::of(digests.iter().map(|digest| &digest.0[..]).collect::<std::collections::BTreeSet<_>>())
    }

    /// The bytes of a digest, and none for none.
    pub fn bytes_of(digest: &Option<Self>) -> &[u8] {
        digest.as_ref().map_or(&[], |digest| &digest.0)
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

/// The first 20 bytes of a SHA-256 hash, written in base64. Making two inputs with one such digest takes 2^80 tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct LongDigest(pub [u8; 20]);

impl LongDigest {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(hash(parts))
    }

    pub fn of_text(text: &str) -> Self {
        Self::of([text.as_bytes()])
    }
}

impl From<LongDigest> for String {
    fn from(digest: LongDigest) -> Self {
        BASE64_STANDARD_NO_PAD.encode(digest.0)
    }
}

impl TryFrom<String> for LongDigest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = BASE64_STANDARD_NO_PAD.decode(text).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or("not a digest")
    }
}

/// Each part is hashed with its length, so that no two lists of parts run together alike.
fn hash<'a, const BYTES: usize>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; BYTES] {
    use sha2::Digest as _;
    let mut hasher = sha2::Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    let mut start = [0; BYTES];
    start.copy_from_slice(&hasher.finalize()[..BYTES]);
    start
}
