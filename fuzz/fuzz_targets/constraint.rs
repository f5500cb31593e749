//! Constraints, versions and matrix lists: no crash, and versions are in a total order.
#![no_main]

use tfcheck_fuzz::version::{Constraint, Engine, Entry, Version};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut versions: Vec<Version> = text.split([',', ' ']).filter_map(|word| word.parse().ok()).collect();
    versions.sort();
    assert!(versions.is_sorted());
    for version in &versions {
        assert!(version.to_string().parse::<Constraint>().is_ok_and(|exact| exact.admits(version)));
    }
    if let Ok(constraint) = text.parse::<Constraint>() {
        versions.iter().for_each(|version| _ = constraint.admits(version));
    }
    let entries = Entry::parse_list(Engine::OpenTofu, text).unwrap_or_default();
    assert!(entries.iter().all(|entry| entry.targets().next().is_some()));
});
