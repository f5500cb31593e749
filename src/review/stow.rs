//! Fits a record into comments. **This is a stored format.**
//!
//! A small record stands in the state as JSON. A larger one is deflated and written in base64. One that is still too
//! large runs on into further comments, which the state names by a digest of their content. So a record is never edited
//! in place, and a run that is cancelled while it writes leaves the former one whole.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::forge::Post;
use super::record::Record;
use crate::basics::digest::LongDigest;

const PART_START: &str = "<!-- tfcheck:record ";
const MAX_PLAIN_BYTES: usize = 2_000;
const MAX_PACKED_BYTES: usize = 14_000;
/// GitHub takes a comment of 65,535 bytes.
const PART_BYTES: usize = 64_000;
pub const MAX_PARTS: usize = 60;
const MAX_INFLATED_BYTES: u64 = 256 << 20;

/// A record as a state holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kept {
    #[serde(serialize_with = "write_shared", deserialize_with = "read_shared")]
    Plain(Arc<Record>),
    Packed(String),
    Parts {
        digest: LongDigest,
        count: usize,
    },
}

/// Which record a further comment holds a part of, and which part, counted from 1.
pub type PartName = (LongDigest, usize);

/// The text of each part of some records.
pub type Parts = BTreeMap<PartName, String>;

/// A record would take more than `MAX_PARTS` comments.
#[derive(Debug)]
pub struct TooLarge;

impl Default for Kept {
    fn default() -> Self {
        Record::default().into()
    }
}

impl From<Record> for Kept {
    fn from(record: Record) -> Self {
        Self::Plain(Arc::new(record))
    }
}

impl Kept {
    /// The record. One that cannot be opened is empty, and so vouches for nothing.
    pub fn record(&self) -> Arc<Record> {
        if let Self::Plain(record) = self { record.clone() } else { Arc::default() }
    }

    /// Turns a stored form back into its record, and gives the digest of the parts that it refers to.
    pub fn open(&mut self, parts: &Parts) -> Option<LongDigest> {
        let (record, digest) = match self {
            Self::Plain(_) => return None,
            Self::Packed(text) => (unpack(text), None),
            Self::Parts { digest, count } => {
                let text: Option<String> = (1..=*count).map(|n| parts.get(&(*digest, n)).map(String::as_str)).collect();
                let text = text.filter(|text| LongDigest::of_text(text) == *digest);
                (text.and_then(|text| unpack(&text)), Some(*digest))
            }
        };
        *self = record.unwrap_or_default().into();
        digest
    }

    /// Turns the record into its stored form, which uses up some of `room` or adds to `parts`.
    pub fn stow(&mut self, room: &mut usize, parts: &mut Parts) -> Result<(), TooLarge> {
        let json = serde_json::to_vec(&*self.record()).unwrap_or_default();
        if json.len() <= MAX_PLAIN_BYTES.min(*room) {
            *room -= json.len();
            return Ok(());
        }
        let text = pack(&json);
        if text.len() <= MAX_PACKED_BYTES.min(*room) {
            *room -= text.len();
            *self = Self::Packed(text);
            return Ok(());
        }
        let (digest, count) = (LongDigest::of_text(&text), text.len().div_ceil(PART_BYTES));
        if count > MAX_PARTS {
            return Err(TooLarge);
        }
        for (index, part) in text.as_bytes().chunks(PART_BYTES).enumerate() {
            parts.insert((digest, index + 1), String::from_utf8_lossy(part).into_owned());
        }
        *self = Self::Parts { digest, count };
        Ok(())
    }
}

/// Whether the record needs no further comment.
pub fn is_small(record: &Record) -> bool {
    let json = serde_json::to_vec(record).unwrap_or_default();
    json.len() <= MAX_PLAIN_BYTES || pack(&json).len() <= MAX_PACKED_BYTES
}

/// The body of the comment that holds one part.
pub fn part_body((digest, number): PartName, text: &str) -> String {
    format!(
        "{PART_START}{} {number} -->\n<!-- {text} -->\n<sub>tfcheck's record of the plans runs on in this comment \
         (part {number}). The apply needs it.</sub>",
        String::from(digest)
    )
}

/// The name and text of the part that a comment holds, if it holds one.
pub fn read_part(post: &Post) -> Option<(PartName, String)> {
    let mut lines = post.body.lines();
    let (digest, number) = lines.next()?.strip_prefix(PART_START)?.strip_suffix(" -->")?.split_once(' ')?;
    let text = lines.next()?.strip_prefix("<!-- ")?.strip_suffix(" -->")?;
    Some(((digest.to_owned().try_into().ok()?, number.parse().ok()?), text.to_owned()))
}

fn write_shared<S: Serializer>(record: &Arc<Record>, serializer: S) -> Result<S::Ok, S::Error> {
    Record::serialize(record, serializer)
}

fn read_shared<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Record>, D::Error> {
    Record::deserialize(deserializer).map(Arc::new)
}

fn pack(json: &[u8]) -> String {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    BASE64_STANDARD.encode(encoder.write_all(json).and_then(|()| encoder.finish()).unwrap_or_default())
}

fn unpack(text: &str) -> Option<Record> {
    let (bytes, mut json) = (BASE64_STANDARD.decode(text).ok()?, Vec::new());
    flate2::read::DeflateDecoder::new(&bytes[..]).take(MAX_INFLATED_BYTES).read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}
