//! Loads one type's schema from the table that `scripts/record-provider` writes.
//!
//! The rows are sorted, and packed as a series of small gzip members that never split a type. The index names the
//! first type of each member. So a run inflates only the members that hold the types it meets, each type once.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use flate2::bufread::GzDecoder;
use foldhash::HashMap;

use super::{Recording, ReleaseSet};

static PACKED: &[u8] = include_bytes!("../../data/providers/schemas.tsv.gz");

/// The key of each member's first type, and the member's offset.
static INDEX: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let rows = include_str!("../../data/providers/index.tsv").lines().skip(1);
    rows.filter_map(|row| row.rsplit_once('\t')).collect()
});

/// How much of a member is inflated before looking whether that was enough.
const CHUNK_BYTES: u64 = 4 << 10;

/// A type that was asked for. It is filled once, with `None` if the table lacks the type.
type Slot = Arc<OnceLock<Option<Arc<Schema>>>>;

static LOADED: LazyLock<Mutex<HashMap<String, Slot>>> = LazyLock::new(Mutex::default);

/// What each recorded release says about a type, or about one path inside it.
#[derive(Debug, Default)]
pub struct Schema {
    /// The releases that have it in any form, even as an attribute that can only be read.
    pub present: ReleaseSet,
    /// The releases in which it is an argument.
    pub argument: ReleaseSet,
    /// The releases in which it is a block.
    pub block: ReleaseSet,
    pub required: ReleaseSet,
    pub deprecated: ReleaseSet,
    /// The releases for which the table lists what is inside it.
    pub described: ReleaseSet,
    /// Boxed, since a map keeps room for eleven values and most have only a few.
    pub children: BTreeMap<String, Box<Schema>>,
}

impl Schema {
    /// `kind` is `resource`, `data`, `ephemeral`, `provider` or `function`.
    pub fn of(recording: &Recording, kind: &str, name: &str) -> Option<Arc<Self>> {
        let key = [recording.source, kind, name].join("\t");
        let slot = Arc::clone(LOADED.lock().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default());
        slot.get_or_init(|| Self::load(recording, &key).map(Arc::new)).clone()
    }

    fn load(recording: &Recording, key: &str) -> Option<Self> {
        let member = INDEX.partition_point(|(first, _)| *first <= key).checked_sub(1)?;
        let offset: usize = INDEX[member].1.parse().ok()?;
        let prefix = format!("{key}\t");
        let rows = rows_starting_with(&prefix, PACKED.get(offset..)?)?;
        let mut schema = Self::default();
        // Neighbouring rows mostly list the same releases.
        let mut last_set = ("", ReleaseSet::default());
        for row in rows.lines().map_while(|line| line.strip_prefix(&prefix)) {
            let (path, rest) = row.split_once('\t')?;
            let (state, runs) = rest.split_once('\t')?;
            if runs != last_set.0 {
                last_set = (runs, recording.parse_set(runs)?);
            }
            schema.add(path, state, last_set.1);
        }
        Some(schema)
    }

    fn add(&mut self, path: &str, state: &str, releases: ReleaseSet) {
        if !path.is_empty() {
            let (name, rest) = path.split_once('.').unwrap_or((path, ""));
            self.described |= releases;
            // The rows are sorted, so a row is nearly always about the last child or a new one.
            return match self.children.last_entry() {
                Some(last) if last.key() == name => last.into_mut().add(rest, state, releases),
                _ => self.children.entry(name.to_owned()).or_default().add(rest, state, releases),
            };
        }
        let form = state.strip_suffix(",deprecated").unwrap_or(state);
        self.present |= releases;
        if form != state {
            self.deprecated |= releases;
        }
        if matches!(form, "required" | "optional") {
            self.argument |= releases;
        }
        if matches!(form, "required-block" | "block") {
            self.block |= releases;
        }
        if matches!(form, "required" | "required-block") {
            self.required |= releases;
        }
    }
}

/// The text of a member from the first row that starts with `prefix`, to the last such row or a little past it.
fn rows_starting_with(prefix: &str, member: &[u8]) -> Option<String> {
    let (mut member, mut text) = (GzDecoder::new(member), Vec::with_capacity(32 << 10));
    while member.by_ref().take(CHUNK_BYTES).read_to_end(&mut text).ok()? > 0 {
        let last_whole_row = text.rsplit(|byte| *byte == b'\n').nth(1).unwrap_or_default();
        if last_whole_row > prefix.as_bytes() && !last_whole_row.starts_with(prefix.as_bytes()) {
            break;
        }
    }
    let start = memchr::memmem::find(&text, prefix.as_bytes())?;
    String::from_utf8(text.split_off(start)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_member_starts_with_the_type_that_the_index_names() {
        assert!(INDEX.is_sorted());
        for (key, _) in INDEX.iter().step_by(10) {
            let recording = Recording::of(key.split('\t').next().unwrap()).unwrap();
            assert!(recording.all().len() < ReleaseSet::CAPACITY, "{key}: make `ReleaseSet` wider");
            assert!(!Schema::load(recording, key).unwrap().present.is_empty(), "{key}");
        }
    }

    #[test]
    fn inflating_part_of_a_member_loses_no_row_of_a_type() {
        for (_, offset) in INDEX.iter().step_by(25) {
            let member = &PACKED[offset.parse().unwrap()..];
            let whole = std::io::read_to_string(GzDecoder::new(member)).unwrap();
            let prefix = |row: &str| row.split_inclusive('\t').take(3).collect::<String>();
            for rows in whole.lines().collect::<Vec<_>>().chunk_by(|a, b| prefix(a) == prefix(b)) {
                let text = rows_starting_with(&prefix(rows[0]), member).unwrap();
                assert!(text.starts_with(&(rows.join("\n") + "\n")), "{}", rows[0]);
            }
        }
    }

    #[test]
    fn a_name_that_only_starts_like_a_type_is_unknown() {
        let aws = Recording::of("hashicorp/aws").unwrap();
        assert!(Schema::of(aws, "resource", "aws_eip").unwrap().children.contains_key("domain"));
        for name in ["aws_ei", "", "aaa", "zzz"] {
            assert!(Schema::of(aws, "resource", name).is_none(), "{name}");
        }
    }
}
