//! tfcheck's parsers for the fuzz targets. tfcheck has no library, so their source is compiled in here.
#![allow(unused, reason = "the rest of tfcheck, which uses it all, is not here")]

#[path = "../src/finding.rs"]
pub mod finding;
#[path = "../src/hcl/mod.rs"]
pub mod hcl;
#[path = "../src/plan/mod.rs"]
pub mod plan;
#[path = "../src/prose.rs"]
pub mod prose;
#[path = "../src/ranges.rs"]
pub mod ranges;
#[path = "../src/version/mod.rs"]
pub mod version;

use plan::read::{Content, Naming};
use plan::{Mask, Plan, Status, Totals};

/// Whatever the bytes, every plan is consistent with its status and comes back from its JSON form.
pub fn check_plan(bytes: &[u8]) {
    let naming = Naming { given: None, fallback: "fuzz" };
    let Content::Plans(plans) = plan::read::read(bytes, &naming, &|_| Mask::default()) else { return };
    assert!(!plans.is_empty());
    for plan in plans {
        assert!(plan.status != Status::NoChanges || plan.totals() == Totals::default());
        assert!(plan.status != Status::Unreadable || plan.fault.is_some());
        let stored = serde_json::to_string(&plan).expect("a plan is valid JSON");
        let loaded: Plan = serde_json::from_str(&stored).expect("a stored plan loads");
        assert_eq!(loaded.totals(), plan.totals());
    }
}
