//! Tests on made-up recordings, which stay as they are when the real table grows.

use std::collections::BTreeSet;

use super::version::ProviderVersion;
use super::*;

const RELEASES: &str = "3.0.0 3.1.0 3.2.0 3.3.1 3.6.0 4.0.1 4.1.0 4.2.0 4.3.0 4.4.0 4.5.0 4.6.0 5.16.0 5.17.0";

fn recording() -> Recording {
    Recording::new("acme/demo", RELEASES)
}

fn admitted(constraint: &str) -> Admitted {
    Admitted::by(&constraint.parse().unwrap()).unwrap()
}

fn version(text: &str) -> ProviderVersion {
    ProviderVersion::of(&text.parse().unwrap())
}

#[test]
fn constraints_mean_what_they_mean_for_providers() {
    for (constraint, inside, outside) in [
        ("~> 2", "2.9.0", "3.0.0"),
        ("~> 3.1", "3.9.0", "4.0.0"),
        ("~> 3.1.0", "3.1.9", "3.2.0"),
        ("> 3.2", "3.2.4", "3.2.0"),
        ("<= 3.2", "3.2.0", "3.2.4"),
        ("3.2", "3.2.0", "3.2.4"),
        ("!= 3.2", "3.2.4", "3.2.0"),
        ("> 3.0.0-beta1", "3.0.0", "2.9.0"),
    ] {
        assert!(admitted(constraint).contains(version(inside)), "{constraint} admits {inside}");
        assert!(!admitted(constraint).contains(version(outside)), "{constraint} refuses {outside}");
    }
    assert!(admitted("3.2.0, != 3.2.0").is_empty());
    assert!(!admitted("~> 3.2.0, != 3.2.0").is_empty());
}

#[test]
fn release_sets_behave_as_sets() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let mut model = || {
            let start = random.usize(..ReleaseSet::CAPACITY);
            let end = random.usize(start..=ReleaseSet::CAPACITY);
            (start..end).filter(|_| random.u8(..20) > 0).collect::<BTreeSet<usize>>()
        };
        let (a, b) = (model(), model());
        let [x, y] = [&a, &b].map(|model| model.iter().copied().collect::<ReleaseSet>());
        assert!((x & y).positions().eq(&a & &b) && (x | y).positions().eq(&a | &b) && (x - y).positions().eq(&a - &b));
        assert_eq!((x.oldest(), x.newest(), x.len()), (a.first().copied(), a.last().copied(), a.len()));
    }
}

#[test]
fn a_fix_claims_no_more_than_was_recorded() {
    let recording = recording();
    for (declared, rejecting, expected, gaps) in [
        (">= 3.0", "3.0.0..3.1.0", ">= 3.2", 0),
        ("~> 3.0", "3.0.0..3.2.0", "~> 3.3", 0),
        (">= 3.0, < 6", "3.0.0..3.3.1", ">= 3.4, < 6", 1),
        ("> 2", "3.0.0..3.6.0", ">= 4.0", 0),
        (">= 4.0", "3.0.0..4.6.0", "> 4.6.0", 1),
        (">= 3.0, <= 9", "4.0.1..5.17.0", ">= 3.0, < 4.0", 0),
        (">= 3.0", "5.16.0..5.17.0", ">= 3.0, < 5.16", 1),
        (">= 3.0", "3.0.0..3.0.0 4.2.0..4.2.0", ">= 3.1, != 4.2.0", 0),
        (">= 3.0", "3.1.0..4.2.0", ">= 4.3", 0),
    ] {
        let narrowing =
            Narrowing::of(&recording, &admitted(declared), recording.parse_set(rejecting).unwrap()).unwrap();
        assert_eq!((narrowing.apply_to(declared).as_str(), narrowing.gaps.len()), (expected, gaps), "{rejecting}");
    }
}

#[test]
fn a_fix_only_narrows_and_leaves_no_rejecting_release() {
    let recording = recording();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..2_000 {
        let count = random.usize(1..3);
        let mut term = || {
            let operator = random.choice([">=", ">=", ">", "~>", "<", "<=", "!="]).unwrap();
            format!("{operator} {}.{}", random.u8(2..6), random.u8(0..4))
        };
        let declared = (0..count).map(|_| term()).collect::<Vec<_>>().join(", ");
        let rejecting: ReleaseSet = recording.all().positions().filter(|_| random.u8(..3) == 0).collect();
        let old = admitted(&declared);
        let Some(narrowing) = Narrowing::of(&recording, &old, rejecting) else { continue };
        let new = admitted(&narrowing.apply_to(&declared));
        let (before, after) = (recording.admitted_by(&old), recording.admitted_by(&new));
        assert!(new.floor() >= old.floor() && new.cap() <= old.cap(), "{declared} {narrowing:?}");
        assert!(!after.is_empty() && !after.overlaps(rejecting), "{declared} {narrowing:?}");
        assert!(narrowing.refuses_working || after == before - rejecting, "{declared} {narrowing:?}");
    }
}

#[test]
fn an_entry_is_answered_by_its_minor_or_by_both_neighbours() {
    let recording = recording();
    for (entry, expected) in [
        ("3.3", vec!["3.3.1"]),
        ("4.0.0", vec!["4.0.1"]),
        ("5.0", vec!["4.6.0 to 5.16.0"]),
        ("Latest", vec!["5.17.0"]),
        (">= 3.2, < 3.6", vec!["3.2.0", "3.3.1"]),
        ("5.18", vec!["5.17.0"]),
        (">= 5.20", vec!["5.17.0"]),
        ("6.0", vec![]),
        ("2.0", vec![]),
    ] {
        let wanted = entry.parse::<ProviderEntry>().unwrap().resolve(Some(&recording), &Admitted::default());
        let witnesses: Vec<String> = wanted.iter().flat_map(|it| recording.describe(it.witnesses)).collect();
        assert_eq!(witnesses, expected, "{entry}");
    }
}

#[test]
fn a_new_major_is_told_from_versions_constraints_and_tags() {
    for (from, to, expected) in [
        ("5.99.0", "6.0.0", true),
        ("5.9.0", "5.10.0", false),
        ("6.0.0", "5.99.0", false),
        ("~> 5.0", "~> 6.0", true),
        (">= 5.0, < 6.0", ">= 5.0, < 7.0", true),
        (">= 5.0", ">= 5.32", false),
        (">= 5.0", ">= 6.0", true),
        ("v1.9.0", "v2.0.0", true),
        ("modules/s3-bucket/v1.9.0", "modules/s3-bucket/v2.0.0", true),
        ("1234567", "7654321", false),
        ("main", "v2.0.0", false),
    ] {
        let moved = VersionMove { name: String::new(), from: from.to_owned(), to: to.to_owned() };
        assert_eq!(moved.is_new_major(), expected, "{from} to {to}");
    }
}
