//! A rename is one finding and one `moved` block, in the module where it happened.

use serde_json::{Value, json};

use super::{assert_has, comment, recorded};
use crate::planned::{create, delete, plan};
use crate::repo::Repo;

/// A destroy and a create with the same settings. Instance keys may stand anywhere in the addresses.
fn renamed(from: &str, to: &str) -> [Value; 2] {
    let settings = json!({"name": from});
    let mut pair = [delete("x.from", settings.clone()), create("x.to", settings)];
    (pair[0]["address"], pair[1]["address"]) = (json!(from), json!(to));
    pair
}

/// Each suggestion as `description: from to`.
fn suggestions(repo: &Repo, pairs: &[(&str, &str)]) -> Vec<String> {
    repo.write("plan.json", plan(pairs.iter().flat_map(|(from, to)| renamed(from, to))));
    let describe = |finding: &Value| {
        let fix = &finding["fixes"][0];
        let sides = fix["snippet"]["hcl"].as_str().unwrap().lines().filter_map(|line| Some(line.split_once("= ")?.1));
        format!("{}: {}", fix["description"].as_str().unwrap(), sides.collect::<Vec<_>>().join(" "))
    };
    repo.report(&["plan", "plan.json"])["findings"].as_array().unwrap().iter().map(describe).collect()
}

fn calls(names: &[&str], source: &str) -> String {
    names.iter().map(|name| format!("module \"{name}\" {{\n  source = \"{source}\"\n}}\n")).collect()
}

#[test]
fn a_renamed_module_is_one_block() {
    let text = recorded(&["module-rename.json"]);
    assert_eq!(text.matches("moved {").count(), 1);
    assert_has(&text, &["from = module.vpc\n", "to   = module.network\n"]);

    let instances = [("module.a[0].x.r", "module.b[0].x.r"), ("module.a[1].x.r", "module.b[1].x.r")];
    assert_eq!(suggestions(&Repo::new(), &instances), ["Add to the root module: module.a module.b"]);
    let counted = [("module.a.x.r", "module.a[0].x.r"), ("module.a.x.s", "module.a[0].x.s")];
    assert_eq!(suggestions(&Repo::new(), &counted), ["Add to the root module: module.a module.a[0]"]);
}

#[test]
fn resources_that_leave_a_module_which_stays_move_one_by_one() {
    let repo = Repo::new();
    repo.write("main.tf", calls(&["a", "b"], "acme/thing/aws"));
    assert_eq!(
        suggestions(&repo, &[("module.a.x.r", "module.b.x.r"), ("module.a.x.s", "module.b.x.s")]),
        ["Add to the root module: module.a.x.r module.b.x.r", "Add to the root module: module.a.x.s module.b.x.s"]
    );
}

#[test]
fn renames_are_one_item_that_keeps_every_block() {
    let repo = Repo::new();
    repo.write("plan.json", plan((0..4).flat_map(|index| renamed(&format!("x.old{index}"), &format!("x.new{index}")))));
    for text in [repo.run(&["plan", "plan.json"]).stdout, comment(&repo, "plan.json")] {
        assert_has(&text, &["4 findings like this"]);
        assert_eq!((text.matches("Add to").count(), text.matches("moved {").count()), (1, 4));
    }
}

#[test]
fn a_value_that_is_sensitive_and_unknown_hides_no_rename() {
    assert_has(&recorded(&["parameter-rename.json"]), &[r#"to   = module.app.aws_ssm_parameter.flags["search"]"#]);
}

#[test]
fn a_rename_in_a_shared_module_is_suggested_once_in_that_module() {
    let repo = Repo::new();
    repo.write("modules/app/main.tf", "resource \"x\" \"new\" {}\n");
    for stack in ["dev", "prod"] {
        repo.write(&format!("envs/{stack}/main.tf"), calls(&["a", "b"], "../../modules/app"));
        let changes = ["a", "b"].map(|call| renamed(&format!("module.{call}.x.old"), &format!("module.{call}.x.new")));
        repo.write(&format!("envs/{stack}/plan.json"), plan(changes.into_iter().flatten()));
    }
    let body = comment(&repo, "envs/*/plan.json");
    assert_has(
        &body,
        &["Add to `modules/app`:", "from = x.old\n", "so it is destroyed, in `envs/dev` and `envs/prod`."],
    );
    assert_eq!(body.matches("moved {").count(), 1);
    assert_eq!(repo.run(&["check", "--plan", "envs/*/plan.json"]).stdout.matches("moved {").count(), 1);
}

#[test]
fn instances_that_disagree_get_their_blocks_in_the_root_module() {
    let repo = Repo::new();
    repo.write("main.tf", calls(&["a", "b"], "./app")).write("app/main.tf", "");
    assert_eq!(
        suggestions(&repo, &[("module.a.x.r[0]", "module.a.x.r[1]"), ("module.b.x.r[0]", "module.b.x.r[2]")]),
        [
            "Add to the root module: module.a.x.r[0] module.a.x.r[1]",
            "Add to the root module: module.b.x.r[0] module.b.x.r[2]"
        ]
    );
}

#[test]
fn a_move_that_misses_its_aim_gets_a_block_from_the_address_in_the_state() {
    let mut pair = renamed("module.c.x.this[\"a\"]", "module.c[\"a\"].x.this");
    pair[0]["previous_address"] = json!("x.c[\"a\"]");
    let stdout = Repo::new().write("plan.json", plan(pair)).run(&["plan", "plan.json"]).stdout;
    insta::assert_snapshot!(stdout[stdout.find("warning[").unwrap()..]);
}

#[test]
fn the_block_for_a_workspace_goes_into_its_folder() {
    let repo = Repo::new();
    repo.write("app/main.tf", calls(&["queue"], "../queue"))
        .write("queue/main.tf", "")
        .write("plan.json", plan([renamed("x.a", "x.b"), renamed("module.queue.x.c", "module.queue.x.d")].concat()));
    assert_has(&comment(&repo, "app/prod=plan.json"), &["Add to `app`:", "Add to `queue`:"]);
}
