use super::*;
use crate::plans::{Address, Novelty};

/// Each change is `ACTION ADDRESS VALUE`. The value `tainted` or `deposed` also marks the object so.
fn stack<T: AsRef<str>>(name: &str, changes: impl IntoIterator<Item = T>) -> Plan {
    let resource = |change: T| {
        let [action, address, value] = change.as_ref().split(' ').collect::<Vec<_>>()[..] else { panic!() };
        Resource {
            fingerprint: Some(Digest::of([change.as_ref().as_bytes()])),
            reason: (value == "tainted").then(|| value.to_owned()),
            deposed: (value == "deposed").then(|| "00000001".to_owned()),
            ..Resource::new(Address::new(address), serde_json::from_value(action.into()).unwrap())
        }
    };
    Plan {
        name: name.to_owned(),
        status: Status::Changes,
        fingerprint_basis: Some(Digest([1; 8])),
        resources: changes.into_iter().map(resource).collect(),
        ..Plan::default()
    }
}

fn reviewed(plans: &[Plan], failed_applies: &[&str]) -> Reviewed {
    Reviewed {
        shown: Ok(vec![ShownChanges::of("c1", plans, usize::MAX)]),
        failed_applies: failed_applies.iter().map(|name| (*name).to_owned()).collect(),
        only_warns: false,
    }
}

#[test]
fn a_push_is_counted_as_new_different_same_and_gone() {
    let first = [stack("prod", ["update a.x 1", "update a.y 1", "create a.z 1"]), stack("dev", ["delete a.x 1"])];
    let mut second = [stack("prod", ["update a.x 1", "update a.y 2", "create a.w 1", "read data.a.b 1"])];
    let since = compare_with_earlier(&mut second, &ShownChanges::of("c1", &first, usize::MAX));
    assert_eq!((since.new, since.different, since.same, since.gone), (1, 1, 1, 2));
    let marks: Vec<_> = second[0].resources.iter().map(|resource| resource.since).collect();
    assert_eq!(marks, [Some(Novelty::Same), Some(Novelty::Different), Some(Novelty::New), None]);
}

#[test]
fn another_basis_compares_actions_and_says_so() {
    let review = reviewed(&[stack("prod", ["update a.x 1", "update a.y 1"])], &[]);
    let mut plan = Plan { fingerprint_basis: Some(Digest([2; 8])), ..stack("prod", ["update a.x 2", "delete a.y 1"]) };
    let comparison = compare_with_reviewed(&mut plan, &review).unwrap();
    assert_eq!((comparison.same, comparison.different, comparison.ignores_values), (1, 1, true));
}

#[test]
fn after_a_failed_apply_nothing_more_destructive_is_the_same() {
    let review = reviewed(&[stack("prod", ["create a.c 1", "update a.u 1", "replace a.r 1"])], &["prod"]);
    for (change, expected) in [
        ("create a.c 2", Novelty::Same),
        ("replace a.c tainted", Novelty::Same),
        ("create a.r 2", Novelty::Same),
        ("delete a.r deposed", Novelty::Same),
        ("replace a.c 2", Novelty::Different),
        ("replace a.u 1", Novelty::Different),
        ("delete a.u deposed", Novelty::Different),
        ("delete a.r 1", Novelty::Different),
        ("replace a.other tainted", Novelty::New),
    ] {
        let mut plan = stack("prod", [change]);
        compare_with_reviewed(&mut plan, &review).unwrap();
        assert_eq!(plan.resources[0].since, Some(expected), "{change}");
    }
}

#[test]
fn a_failed_plan_is_no_review_and_two_reviews_are_ambiguous() {
    let plan = stack("prod", ["create a.x 1"]);
    let failed = reviewed(&[Plan { status: Status::Failed, ..plan.clone() }], &[]);
    assert_eq!(compare_with_reviewed(&mut plan.clone(), &failed), Err("no whole plan named `prod` was shown".into()));
    let record = ShownChanges::of("c1", std::slice::from_ref(&plan), usize::MAX);
    let twice = Reviewed { shown: Ok(vec![record.clone(), record]), ..failed };
    assert_eq!(compare_with_reviewed(&mut plan.clone(), &twice), Err("2 comments show a stack named `prod`".into()));
}

#[test]
fn any_record_fits_and_comes_back_and_never_takes_an_altered_plan_for_the_same() {
    let mut random = fastrand::Rng::with_seed(12);
    for (stacks, most) in [(1, 10_000), (3, 300), (40, 20), (150, 3), (900, 2)] {
        let changes = |count| (0..count).map(|index| format!("update a.x[{index}] 1"));
        let plans: Vec<Plan> = (0..stacks).map(|n| stack(&n.to_string(), changes(random.usize(1..=most)))).collect();
        let stored = serde_json::to_string(&ShownChanges::of("c1", &plans, 8_000)).unwrap();
        assert!(stored.len() <= 8_000);
        let record: ShownChanges = serde_json::from_str(&stored).unwrap();
        assert_eq!(record.is_cut, stacks == 900);

        let mut again = plans.clone();
        let unchanged = compare_with_earlier(&mut again, &record);
        assert_eq!((unchanged.new, unchanged.different, unchanged.uncompared > 0), (0, 0, record.is_cut));

        let mut altered = plans.clone();
        let plan = &mut altered[random.usize(..stacks)];
        plan.resources[0].fingerprint = Some(Digest([9; 8]));
        compare_with_earlier(std::slice::from_mut(plan), &record);
        assert_ne!(plan.resources[0].since, Some(Novelty::Same));
    }
}

/// Never edit this sample: comments in this form have been posted.
#[test]
fn a_record_of_version_1_still_matches_its_plans() {
    let sample = r#"{"commit":"c1","stacks":"AeSlfsi+qEYgAQEBAQEBAQEBAAAAA/0/XcCwgM1Isd/9cCarv08R4k4tk2+T9QEBAQEBAQEBAAAAAAHSeiPJTY4bTQVgk6QruD8YIQ=="}"#;
    let mut plans = [stack("prod", ["update a.x 1", "update a.y 1", "create a.z 1"]), stack("dev", ["delete a.x 1"])];
    let since = compare_with_earlier(&mut plans, &serde_json::from_str(sample).unwrap());
    assert_eq!(since, Comparison { commit: "c1".to_owned(), same: 4, ..Comparison::default() });
}
