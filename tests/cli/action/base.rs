//! Changed files and their base versions, and what holds when GitHub does not give them.

use serde_json::json;

use super::github::Fault;
use super::{Event, Job};
use crate::repo::findings;

fn requiring(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n")
}

impl Job {
    fn edits(&self, path: &str, before: &str, after: &str) {
        self.repo.write(path, after);
        let mut state = self.github.state();
        state.files.push(json!({"filename": path, "status": "modified"}));
        state.base_files.insert(path.to_owned(), before.to_owned());
    }

    fn adds_pages(&self, number: usize) {
        let page = |n| json!({"filename": format!("docs/{n}.md"), "status": "added"});
        self.github.state().files.extend((0..number).map(page));
    }

    fn with_an_old_problem() -> Self {
        let mut job = Self::new(&[]);
        job.input("terraform", "1.5").repo.write("old/main.tf", requiring(">= 1.9"));
        job
    }
}

#[test]
fn only_modules_that_the_change_affects_can_block() {
    let job = Job::with_an_old_problem();
    job.adds_pages(150);
    job.edits("a b#/main.tf", &requiring(">= 1.3"), &requiring(">= 1.5"));
    job.run().exits(0);
    assert_eq!(job.github.count("/contents/"), 1);

    job.edits("net/main.tf", &requiring(">= 1.3"), &requiring(">= 1.6"));
    job.run().exits(1).logs("::error file=net/main.tf,line=2,");
}

#[test]
fn a_file_that_is_moved_away_or_deleted_affects_its_module() {
    for file in [
        json!({"filename": "notes.txt", "previous_filename": "old/extra.tf", "status": "renamed"}),
        json!({"filename": "old/extra.tf", "status": "removed"}),
    ] {
        let job = Job::with_an_old_problem();
        job.github.state().files.push(file);
        job.github.state().base_files.insert("old/extra.tf".into(), "locals {}".into());
        job.run().exits(1);
    }
}

#[test]
fn a_matrix_that_the_workflow_widens_affects_every_module() {
    for (before, code) in [("name: Old\nterraform: 1.5", 0), ("name: New\nterraform: 1.9", 1)] {
        let mut job = Job::with_an_old_problem();
        job.set("GITHUB_WORKFLOW_REF", "org/infra/.github/workflows/tf.yml@refs/pull/1/merge");
        job.edits(".github/workflows/tf.yml", before, "name: New\nterraform: 1.5");
        job.run().exits(code);
    }
}

#[test]
fn a_checkout_of_an_unknown_commit_is_held_to_the_base() {
    let mut job = Job::new(&["delete db.a"]);
    job.set("GITHUB_SHA", "main").edits(".tfcheck.yml", "protect: [db.*]", "");
    job.repo.write(".git/HEAD", "an older test merge");
    job.on(&Event("pull_request_target", job.event("opened").1)).exits(1).logs("its modules are not checked");
}

#[test]
fn a_list_that_is_cut_short_or_fails_puts_every_module_in_scope() {
    let job = Job::with_an_old_problem();
    job.adds_pages(3_001);
    job.run().exits(1).logs("at most 3000 changed files");

    let job = Job::with_an_old_problem();
    job.github.fail("/files", 99, Fault::Status(422, "diff is taking too long"));
    job.run().exits(1).logs("Every module counts as changed");
}

#[test]
fn a_change_cannot_weaken_its_own_gate() {
    let job = Job::new(&["delete db.a"]);
    job.edits(".tfcheck.yml", "protect: [db.*]", "fail-on: never");
    let found = findings(&job.run().exits(1).report);
    assert_eq!(found, ["error protected-resource", "warning policy-changed"]);

    job.github.fail("/files", 99, Fault::Status(422, "diff is taking too long"));
    job.run().exits(1);
    job.github.fail("/contents/", 99, Fault::Status(403, "no"));
    job.run().exits(2).logs("does not weaken the gate");
}

#[test]
fn the_gate_holds_for_a_token_that_cannot_read_pull_requests() {
    let job = Job::new(&["delete db.a"]);
    job.edits(".tfcheck.yml", "protect: [db.*]", "");
    job.github.fail("/pulls/", 99, Fault::Status(403, "Resource not accessible by integration"));
    job.run().exits(1);
}

#[test]
fn the_repository_may_be_checked_out_below_the_workspace() {
    let mut job = Job::new(&[]);
    job.repo.write("infra/.git/HEAD", "").write("infra/tf/net/main.tf", requiring(">= 1.9"));
    job.github.state().files.push(json!({"filename": "tf/net/main.tf", "status": "added"}));
    job.input("directory", "infra/tf").input("plan", "").input("terraform", "1.5");
    job.run().exits(1).logs("::error file=tf/net/main.tf,line=2,");
}
