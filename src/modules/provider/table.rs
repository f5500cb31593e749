//! Loads one type's rows from the table that `scripts/record-provider` writes.
//!
//! The rows are sorted, and packed as a series of small gzip members that never split a type. The index names the
//! first type of each member. So a run inflates only the members that hold the types it meets, each type once.

use std::io::Read;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use flate2::bufread::GzDecoder;
use foldhash::HashMap;

use super::row::SchemaRow;
use super::{Recording, ReleaseSet};

static PACKED: &[u8] = include_bytes!("../../../data/providers/schemas.tsv.gz");

/// The key of each member's first type, and the member's offset.
static INDEX: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let rows = include_str!("../../../data/providers/index.tsv").lines().skip(1);
    rows.filter_map(|row| row.rsplit_once('\t')).collect()
});

/// How much of a member is inflated before looking whether that was enough.
const CHUNK_BYTES: u64 = 4 << 10;

/// The rows of a type that was asked for. It is filled once, and kept until the process ends.
type Slot = &'static OnceLock<Vec<SchemaRow>>;

static LOADED: LazyLock<Mutex<HashMap<String, Slot>>> = LazyLock::new(Mutex::default);

/// The rows of a type, sorted by path. There are none if the table lacks the type.
pub fn rows(recording: &Recording, kind: &str, name: &str) -> &'static [SchemaRow] {
    let key = [recording.source, kind, name].join("\t");
    // Each fetched release makes a new recording, in which the positions differ.
    let slot_key = format!("{key}\t{}", recording.fetched().len());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let slot = *loaded.entry(slot_key).or_insert_with(|| Box::leak(Box::default()));
    // Other threads may load other types meanwhile.
    drop(loaded);
    slot.get_or_init(|| {
        let mut rows = load(recording, &key).unwrap_or_default();
        if !recording.fetched().is_empty() {
            rows.extend(recording.printed().flat_map(|(release, schema)| schema.rows(kind, name, release)));
            rows.sort_by(|a, b| a.path.cmp(&b.path));
        }
        rows
    })
}

/// The name of every resource type that some release has. This inflates a large part of the table.
pub fn resource_types(recording: &Recording) -> Vec<String> {
    let prefix = format!("{}\tresource\t", recording.source);
    let first = INDEX.partition_point(|(key, _)| **key < *prefix).saturating_sub(1);
    let members = INDEX[first..].iter().take_while(|(key, _)| **key < *prefix || key.starts_with(&prefix));
    let inflate = |offset: &str| std::io::read_to_string(GzDecoder::new(PACKED.get(offset.parse().ok()?..)?)).ok();
    let mut names = Vec::new();
    for text in members.filter_map(|(_, offset)| inflate(offset)) {
        // The row of a type itself has an empty path.
        let own_rows = text.lines().filter_map(|row| row.strip_prefix(&prefix)?.split_once("\t\t"));
        names.extend(own_rows.map(|(name, _)| name.to_owned()));
    }
    names
}

fn load(recording: &Recording, key: &str) -> Option<Vec<SchemaRow>> {
    let member = INDEX.partition_point(|(first, _)| *first <= key).checked_sub(1)?;
    let offset: usize = INDEX[member].1.parse().ok()?;
    let prefix = format!("{key}\t");
    let text = rows_starting_with(&prefix, PACKED.get(offset..)?)?;
    let mut rows = Vec::new();
    // Neighbouring rows mostly list the same releases.
    let mut last_set = ("", ReleaseSet::default());
    for line in text.split('\n').filter_map(|line| line.strip_prefix(&prefix)) {
        let (path, rest) = line.split_once('\t')?;
        let (state, rest) = rest.split_once('\t')?;
        let (shape, runs) = rest.split_once('\t')?;
        if runs != last_set.0 {
            last_set = (runs, recording.parse_set(runs)? - recording.fetched());
        }
        rows.push(SchemaRow::new(path, state, shape, last_set.1));
    }
    Some(rows)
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
            assert!(!load(recording, key).unwrap()[0].releases.is_empty(), "{key}");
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
}
