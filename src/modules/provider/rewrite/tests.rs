//! Holds every row of the table to the recorded schemas.

use super::table::{BACKENDS, FILES, How, Row, parent};
use crate::modules::provider::schema::Schema;
use crate::modules::provider::version::ProviderVersion;
use crate::modules::provider::{Admitted, Recording, ReleaseSet};

fn schema(recording: &Recording, kind: &str, name: &str, path: &str) -> Schema {
    let mut names = path.split('.').filter(|name| !name.is_empty());
    Schema::of(recording, kind, name).and_then(|top| names.try_fold(top, |it, name| it.child(name))).unwrap_or_default()
}

/// What is wrong with the row for this provider and type.
fn fault(source: &str, name: &str, row: &Row) -> Option<&'static str> {
    let recording = Recording::of(source).unwrap();
    let name = if row.kind == "provider" { source.rsplit('/').next().unwrap() } else { name };
    let since = ProviderVersion::of(&row.since);
    let before = recording.admitted_by(&Admitted::between(ProviderVersion::default(), since));
    let first: ReleaseSet = (recording.all() - before).oldest().into_iter().collect();
    let old = schema(recording, row.kind, name, row.path);
    let new = match row.how {
        How::Type => Some(schema(recording, row.kind, row.to, "")),
        How::Default | How::Require => Some(old),
        _ => row.written().map(|to| schema(recording, row.kind, name, to)),
    };
    // The schemas do not list the keys of most attributes that hold objects.
    let holder = schema(recording, row.kind, name, parent(row.path));
    let unlisted = holder.present - holder.block - holder.described();
    if unlisted.overlaps(first) {
        return None;
    }
    if !row.is_about_omission() && !(old.present | unlisted).overlaps(before) {
        return Some("no earlier release has the old path");
    }
    new.filter(|new| !new.present.overlaps(first)).map(|_| "the release lacks the new path")
}

#[test]
fn every_row_agrees_with_the_schemas() {
    let mut faults = Vec::new();
    for (owners, file) in FILES {
        assert!(file.lines().count() > 1);
        for line in file.lines().skip(1) {
            let row = Row::parse(line).unwrap_or_else(|| panic!("not a row: {line}"));
            assert!(!row.advice().is_empty(), "no advice: {line}");
            // A value that maps to another old value would be rewritten again by the next run.
            let is_chained = row.pairs().any(|(_, new)| row.pairs().any(|(old, _)| old == new));
            assert!(row.how != How::Map || row.to != row.path || !is_chained, "{line}");
            for name in row.types.split(' ').filter(|_| owners != [BACKENDS]) {
                // Some paths are only in the second owner, google-beta.
                let found: Option<Vec<_>> = owners.iter().map(|source| fault(source, name, &row)).collect();
                faults.extend(found.map(|found| format!("{name} {}: {}", row.path, found[0])));
            }
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}
