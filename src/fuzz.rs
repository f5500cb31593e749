//! One entry for each fuzz target in `fuzz/`. Each takes any input, and panics if a parser breaks its promise.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::basics::version::{Constraint, Engine, MatrixEntry, Version};
use crate::modules::hcl::{self, Dialect};
use crate::plans::read::{self, Content, Filters, Naming};
use crate::plans::{Plan, Status, Totals};
use crate::review::ReviewState;

/// HCL in every syntax: an error points into the source.
pub fn hcl(source: &[u8]) {
    let errors = [
        hcl::parse(source, Dialect::Modern).err(),
        hcl::parse(source, Dialect::Legacy).err(),
        hcl::parse_template(source).err(),
        hcl::json::parse(source).err(),
    ];
    assert!(errors.iter().flatten().all(|error| error.offset <= source.len()));
}

/// Constraints, versions and matrix lists: versions are in a total order, and each admits itself.
pub fn constraint(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut versions: Vec<Version> = text.split([',', ' ']).filter_map(|word| word.parse().ok()).collect();
    versions.sort();
    assert!(versions.is_sorted());
    let constraint = text.parse::<Constraint>();
    for version in &versions {
        assert!(version.to_string().parse::<Constraint>().is_ok_and(|exact| exact.admits(version)));
        std::hint::black_box(constraint.as_ref().is_ok_and(|constraint| constraint.admits(version)));
    }
    let entries = MatrixEntry::parse_list(Engine::OpenTofu, &text).unwrap_or_default();
    assert!(entries.iter().all(|entry| entry.targets().next().is_some()));
    let matrix = crate::config::ProviderMatrix::from_lines(&[format!("aws={text}")]).unwrap_or_default();
    let aws = crate::modules::provider::Recording::of("hashicorp/aws");
    assert!(matrix.entries_for("hashicorp/aws").all(|entry| !entry.resolve(aws, &Default::default()).is_empty()));
}

/// Printed plans, JSON plans and the logs around them: each plan agrees with its status, and comes back from a report.
pub fn text_plan(bytes: &[u8]) {
    let naming = Naming { given: None, fallback: "fuzz" };
    let Content::Plans(plans) = read::read(bytes, &naming, &|_| Filters::default()) else { return };
    assert!(!plans.is_empty());
    for plan in plans {
        assert!(plan.status != Status::NoChanges || plan.totals() == Totals::default());
        assert!(plan.status != Status::Unreadable || plan.fault.is_some());
        let stored = serde_json::to_string(&plan).expect("a plan is valid JSON");
        let loaded: Plan = serde_json::from_str(&stored).expect("a stored plan loads");
        assert_eq!(loaded.totals(), plan.totals());
    }
}

/// The protobuf inside a saved plan. It is zipped here, since a fuzzer cannot get a change past the zip's checksum.
pub fn saved_plan(protobuf: &[u8]) {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    archive.start_file("tfplan", stored).expect("writing to memory");
    archive.write_all(protobuf).expect("writing to memory");
    text_plan(archive.finish().expect("writing to memory").get_ref());
}

/// A Terragrunt unit, in which every other file has the same bytes: each doubt points into them.
pub fn terragrunt(source: &[u8]) {
    let read = |path: &std::path::Path| match path.extension() {
        Some(ending) if ending != "json" => Ok(source.to_vec()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    };
    let files = crate::modules::terragrunt::SharedFiles::new(read);
    let unit = crate::modules::terragrunt::Unit::read("/live/unit".as_ref(), &files, &Default::default())
        .expect("the folder has a unit");
    assert!(unit.doubts.iter().all(|doubt| doubt.place.start <= source.len()));
}

/// Workflows and `mise.toml`: a pin names a release, and points into its file.
pub fn pins(bytes: &[u8]) {
    for pin in crate::modules::module::Pin::in_any_format(bytes) {
        assert!(!pin.releases.is_empty() && pin.place.offset <= pin.place.source.bytes.len());
    }
}

/// Apply logs: an apply that reads as applied has an ending and no error, and any other says why.
pub fn apply_log(bytes: &[u8]) {
    use crate::plans::apply::{self, ApplyStatus};
    let logs = apply::read(bytes, &Naming { given: None, fallback: "fuzz" });
    assert!(!logs.is_empty());
    for log in logs {
        let apply = log.finish(None, &crate::basics::redact::Redactor::new(&Default::default()));
        assert_eq!(apply.status == ApplyStatus::Failed, apply.errors().next().is_some());
        assert_eq!(apply.status == ApplyStatus::Incomplete, apply.fault.is_some());
        assert!(apply.status != ApplyStatus::Applied || apply.left_destroyed().next().is_none());
    }
}

/// Lock files: a damaged one locks nothing, and every place is inside the file.
pub fn lock_file(bytes: &[u8]) {
    let source = crate::modules::module::SourceFile::new("/lock".into(), None, bytes.to_vec());
    let lock = crate::modules::provider::Lock::parse(&source);
    assert!(lock.fault.is_none() || lock.providers.is_empty());
    assert!(lock.fault.iter().all(|(location, _)| location.offset <= bytes.len()));
    for locked in lock.providers.values() {
        assert!(locked.location.offset <= bytes.len());
        assert_eq!(locked.stable().is_none(), locked.version.is_prerelease());
    }
}

/// Policy documents, as the old one, a zero byte and the new one: a document that stays as it is widens nothing.
pub fn policy(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (old, new) = text.split_once('\0').unwrap_or(("", &text));
    let update = |address: &str, before: &str| {
        let [before, after] = [(before, 1), (new, 2)].map(|(policy, serial)| json!({"policy": policy, "n": serial}));
        json!({"address": address, "change": {"actions": ["update"], "before": before, "after": after}})
    };
    let changes = [
        update("aws_s3_bucket_policy.same", new),
        update("aws_s3_bucket_policy.edited", old),
        update("aws_iam_policy.edited", old),
        update("aws_vpc_endpoint_policy.edited", old),
    ];
    let document = json!({"format_version": "1.2", "resource_changes": changes}).to_string();
    let naming = Naming { given: None, fallback: "fuzz" };
    let Content::Plans(plans) = read::read(document.as_bytes(), &naming, &|_| Filters::default()) else {
        panic!("a plan is no report")
    };
    assert_eq!((plans[0].status, plans[0].resources.len()), (Status::Changes, changes.len()));
    assert_eq!(plans[0].resources[0].risks, []);
    let mut risks = plans[0].resources.iter().flat_map(|resource| &resource.risks);
    assert!(risks.all(|risk| !risk.phrase().contains('\n')));
}

/// The state in a comment: whatever is read is written as one hidden line, which reads back the same.
pub fn comment_state(bytes: &[u8]) {
    let edited_at = Some("2026-01-01T00:00:00Z");
    let (mut state, _) = ReviewState::read(&String::from_utf8_lossy(bytes), edited_at, &Default::default());
    state.is_former = false;
    let Ok((line, parts)) = state.stored() else { return };
    assert_eq!((line.lines().count(), line.matches("-->").count()), (1, 1));
    assert_eq!(ReviewState::read(&line, edited_at, &parts).0, state);
}
