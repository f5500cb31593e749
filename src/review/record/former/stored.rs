//! The stacks of a former record as one base64 string. **This is a stored format**: it stands in posted comments.
//!
//! The bytes are a version, 1, and then for each stack:
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | The digest of its name |
//! | 8 | Its fingerprints' basis, or zeros |
//! | 1 | 0 if each change follows, 1 if a summary does |
//! | 4 | The number of changes, big-endian |
//! | 17 for each change | The digest of its address, its `Effect`, and its fingerprint |
//! | or 16 for a summary | The digest of the actions, and that of the fingerprints |

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serializer};

use super::{Effect, FormerChange, FormerStack, Listing, Summary};
use crate::basics::digest::Digest;

const VERSION: u8 = 1;
const NO_BASIS: Digest = Digest([0; 8]);
/// By their numbers.
const EFFECTS: [Effect; 8] = {
    use Effect::{Create, Delete, DeleteDeposed, Forget, Invoke, Keep, Replace, Update};
    [Keep, Create, Update, Forget, Replace, Delete, DeleteDeposed, Invoke]
};

pub(super) fn serialize<S: Serializer>(stacks: &[FormerStack], serializer: S) -> Result<S::Ok, S::Error> {
    let mut bytes = vec![VERSION];
    for stack in stacks {
        bytes.extend(stack.name.0);
        bytes.extend(stack.basis.unwrap_or(NO_BASIS).0);
        bytes.push(u8::from(matches!(stack.changes, Listing::Summary(_))));
        bytes.extend(u32::try_from(stack.count()).unwrap_or(u32::MAX).to_be_bytes());
        match &stack.changes {
            Listing::Each(changes) => {
                for change in changes {
                    bytes.extend(change.address.0);
                    bytes.push(change.effect as u8);
                    bytes.extend(change.fingerprint.0);
                }
            }
            Listing::Summary(summary) => bytes.extend([summary.of_actions.0, summary.of_fingerprints.0].as_flattened()),
        }
    }
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<FormerStack>, D::Error> {
    let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
    let mut rest = bytes.strip_prefix(&[VERSION]).ok_or_else(|| D::Error::custom("an unknown version"))?;
    let mut stacks = Vec::new();
    while !rest.is_empty() {
        stacks.push(read_stack(&mut rest).ok_or_else(|| D::Error::custom("a damaged record"))?);
    }
    Ok(stacks)
}

fn read_stack(rest: &mut &[u8]) -> Option<FormerStack> {
    let name = Digest(take(rest)?);
    let basis = Some(Digest(take(rest)?)).filter(|basis| *basis != NO_BASIS);
    let [kind] = take(rest)?;
    let count = usize::try_from(u32::from_be_bytes(take(rest)?)).ok()?;
    let changes = match kind {
        0 => Listing::Each((0..count).map(|_| read_change(rest)).collect::<Option<_>>()?),
        1 => Listing::Summary(Summary { count, of_actions: Digest(take(rest)?), of_fingerprints: Digest(take(rest)?) }),
        _ => return None,
    };
    Some(FormerStack { name, basis, changes })
}

fn read_change(rest: &mut &[u8]) -> Option<FormerChange> {
    let address = Digest(take(rest)?);
    let [number] = take(rest)?;
    let effect = EFFECTS.get(usize::from(number)).copied().unwrap_or(Effect::Unknown);
    Some(FormerChange { address, effect, fingerprint: Digest(take(rest)?) })
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, others) = rest.split_first_chunk()?;
    *rest = others;
    Some(*taken)
}
