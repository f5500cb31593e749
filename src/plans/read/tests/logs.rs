//! Plans among other output, and several plans in one file.

use super::*;
use crate::plans::{Partial, Status};

const NO_CHANGES: &str = "No changes. Your infrastructure matches the configuration.\n";

fn outline(log: impl AsRef<[u8]>) -> Vec<String> {
    read_all(log).iter().map(|plan| format!("{} {:?} {}", plan.name, plan.status, plan.resources.len())).collect()
}

fn of_unit(unit: &str, text: &str) -> String {
    text.lines()
        .filter(|it| !it.is_empty())
        .map(|line| format!("10:00:00.000 STDOUT [{unit}] tofu: {line}\n"))
        .collect()
}

#[test]
fn plans_in_a_row_get_distinct_names() {
    let document = json_plan(json!({})).to_string();
    assert_eq!(outline(format!("{document}{document}")), ["stack Changes 1", "stack#2 Changes 1"]);
    assert_eq!(outline(text_plan("") + NO_CHANGES), ["stack Changes 1", "stack#2 NoChanges 0"]);
    let stream = recorded_text("target-terraform-1.15.5/plan.jsonl");
    assert_eq!(outline(stream.repeat(2)), ["stack Changes 1", "stack#2 Changes 1"]);
}

#[test]
fn a_later_plan_that_is_cut_is_not_lost() {
    let second_is_cut = ["stack Changes 1", "stack#2 Unreadable 0"];
    assert_eq!(outline(text_plan("") + "a_b.d: Refreshing state... [id=1]\n"), second_is_cut);
    assert_eq!(outline(format!("{}\n{{\"format_version\":\"1.2\",\"pla", json_plan(json!({})))), second_is_cut);
}

#[test]
fn a_plan_that_is_printed_and_then_shown_as_json_counts_once() {
    assert_eq!(outline(format!("{}{}\n", text_plan(""), json_plan(json!({})))), ["stack Changes 1"]);
}

#[test]
fn an_error_fails_the_plan_wherever_it_stands() {
    let error = "\nError: no credentials\n\nLog in first.\n\n";
    let wrapper = "::error::Terraform exited with code 1.\n";
    let document = json_plan(json!({})).to_string();
    for log in [
        format!("{error}{}", text_plan("")),
        format!("{}{error}", text_plan("")),
        format!("{}\nWarning: old\n\nIt is old.\nError: no credentials\n", text_plan("")),
        format!("{}╷\n│ Error: no credentials\n╵\n", text_plan("")),
        format!("{}Γò╖\nΓöé Error: no credentials\nΓò╡\n", text_plan("")),
        format!("{}{wrapper}", text_plan("")),
        format!("{document}\n{error}"),
        format!("{error}{document}\n"),
    ] {
        assert_eq!(outline(&log), ["stack Failed 1"], "{log}");
    }
    assert_eq!(outline(format!("{error}{NO_CHANGES}")), ["stack Failed 0"]);
}

#[test]
fn json_after_a_warning_is_not_taken_for_its_detail() {
    let plan = read_one(format!("Warning: old\n\nIt is old.\n{}\n", json_plan(json!({}))));
    assert_eq!((plan.status, plan.diagnostics[0].detail.as_deref()), (Status::Changes, Some("It is old.")));
}

#[test]
fn interleaved_units_are_sorted_out() {
    let (a, b) = (of_unit("a", &text_plan("~ x = 1 -> 2")), of_unit("b", &text_plan("~ x = 3 -> 4")));
    let plans = read_all(a.lines().zip(b.lines()).map(|(a, b)| format!("{b}\n{a}\n")).collect::<String>());
    let found: Vec<_> = plans.iter().map(|plan| (plan.name.as_str(), attributes(plan)["x"]["after"].clone())).collect();
    assert_eq!(found, [("a", json!(2)), ("b", json!(4))]);
}

#[test]
fn a_unit_that_never_planned_is_missing_or_failed() {
    let start = "10:00:00.000 INFO   - Unit a\n- Unit b\n\n";
    let log = start.to_owned() + &of_unit("a", NO_CHANGES);
    assert_eq!(outline(&log), ["a NoChanges 0", "b Unreadable 0"]);
    assert_eq!(outline(log + "10:00:01.000 ERROR  [b] Dependency a has no outputs\n"), ["a NoChanges 0", "b Failed 0"]);
    assert_eq!(outline(start.to_owned() + NO_CHANGES), ["stack NoChanges 0", "stack#2 Unreadable 0"]);
}

#[test]
fn the_init_of_a_dependency_is_no_unit() {
    let log = "10:00:00.000 INFO   [../vpc] tofu: Initializing the backend...\n".to_owned() + &of_unit("a", NO_CHANGES);
    assert_eq!(outline(log), ["a NoChanges 0"]);
}

#[test]
fn a_given_name_beats_a_lone_unit_and_leads_several() {
    let names = |log: String| {
        let naming = Naming { given: Some("prod"), fallback: "stack" };
        let Content::Plans(plans) = super::super::read(log.as_bytes(), &naming, &|_| Filters::default()) else {
            panic!()
        };
        plans.into_iter().map(|plan| plan.name).collect::<Vec<_>>()
    };
    assert_eq!(names(of_unit("a", NO_CHANGES)), ["prod"]);
    assert_eq!(names(of_unit("a", NO_CHANGES) + &of_unit("b", NO_CHANGES)), ["prod/a", "prod/b"]);
}

#[test]
fn deferred_resources_are_not_planned_work() {
    let note = "Note: This is a partial plan, parts can only be known in the next plan / apply cycle.\n\n  \
                # a_b.d was deferred\n  # (because the number of resource instances is unknown)\n  \
                + resource \"a_b\" \"d\" {\n      + id = (known after apply)\n    }\n\n";
    let plan = read_one(format!("{note}{}", text_plan("")));
    assert_eq!((plan.status, plan.resources.len(), plan.partial), (Status::Changes, 1, vec![Partial::Deferred]));
    let plan = read_one(format!("No current changes. This plan requires another plan to be applied first.\n\n{note}"));
    assert_eq!((plan.resources.len(), plan.partial), (0, vec![Partial::Deferred]));
}

#[test]
fn drift_may_be_followed_by_outputs_alone() {
    let log = "Note: Objects have changed outside of Terraform\n\n  # a_b.c has been changed\n  \
               ~ resource \"a_b\" \"c\" {\n      ~ size = 1 -> 2\n    }\n\nChanges to Outputs:\n  ~ size = 1 -> 2\n\n\
               You can apply this plan to save these new output values to the Terraform\n";
    let plan = read_one(log);
    assert_eq!((plan.status, plan.resources.len(), plan.drift.len(), plan.outputs.len()), (Status::Changes, 0, 1, 1));
}

fn errors(log: &str) -> Vec<String> {
    let plan = read_one(log);
    assert_eq!(plan.status, Status::Failed);
    plan.diagnostics
        .iter()
        .map(|error| format!("{} {:?} {}", error.summary, error.line, error.addresses.len()))
        .collect()
}

#[test]
fn a_failed_condition_is_one_error_with_the_line_from_the_log_and_the_objects_from_the_json() {
    let log = recorded_text("../logs/precondition.log");
    let (text, json) = log.split_at(log.find("{\"format_version\"").unwrap());
    assert_eq!(errors(&log), ["Resource precondition failed Some(7) 2"]);
    assert_eq!(errors(text), ["Resource precondition failed Some(7) 0"]);
    assert_eq!(errors(json)[0], r#"A condition of terraform_data.node["a"] failed None 0"#);
    // Where two conditions have one message, it is not known which object failed which.
    let two_places = log.replacen("main.tf line 7", "main.tf line 9", 1);
    assert_eq!(
        errors(&two_places),
        ["Resource precondition failed Some(9) 0", "Resource precondition failed Some(7) 0"]
    );
    assert_eq!(errors(&(text.replace("quorum", "leader") + json)).len(), 3);
}

#[test]
fn the_error_by_which_init_announces_others_stays_only_if_it_is_alone() {
    let log = recorded_text("../logs/init-syntax-error.txt");
    assert_eq!(errors(&log), ["Invalid expression Some(2) 0"]);
    assert_eq!(errors(&log[..log.rfind("Error: ").unwrap()]).len(), 1);
}
