//! One entry for each fuzz target in `fuzz/`. Each takes any input, and panics if a parser breaks its promise.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::hcl::{self, Dialect};
use crate::plan::read::{self, Content, Filters, Naming};
use crate::plan::{Plan, Status, Totals};
use crate::version::{Constraint, Engine, MatrixEntry, Version};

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
    let aws = crate::provider::Recording::of("hashicorp/aws");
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
    let unit = crate::terragrunt::Unit::read("/live/unit".as_ref(), &read).expect("the folder has a unit");
    assert!(unit.doubts.iter().all(|doubt| doubt.place.start <= source.len()));
}

/// Workflows and `mise.toml`: a pin names a release, and points into its file.
pub fn pins(bytes: &[u8]) {
    for pin in crate::module::Pin::in_any_format(bytes) {
        assert!(!pin.releases.is_empty() && pin.place.offset <= pin.place.source.bytes.len());
    }
}

/// Apply logs: an apply that reads as applied has an ending and no error, and any other says why.
pub fn apply_log(bytes: &[u8]) {
    use crate::apply::{self, ApplyStatus};
    let logs = apply::read(bytes, &Naming { given: None, fallback: "fuzz" });
    assert!(!logs.is_empty());
    for log in logs {
        let apply = log.finish(None, &crate::redact::Redactor::new(&Default::default()));
        assert_eq!(apply.status == ApplyStatus::Failed, apply.errors().next().is_some());
        assert_eq!(apply.status == ApplyStatus::Incomplete, apply.fault.is_some());
        assert!(apply.status != ApplyStatus::Applied || apply.left_destroyed().next().is_none());
    }
}
