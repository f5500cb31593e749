//! Two jobs of one run with the same default name, as the callers of a reusable workflow have.

use std::fs;

use super::{Event, Job};

/// The `plan` input of a caller, and the change that its plan makes.
type Caller = (&'static str, &'static str);

impl Job {
    /// Runs each caller in a fresh checkout, as the jobs of one new run, and gives their exit codes.
    fn run_callers(&mut self, event: &Event, callers: [Caller; 2]) -> [i32; 2] {
        let run_id = self.github.state().clock.to_string();
        self.set("GITHUB_RUN_ID", &run_id).set("GITHUB_RUN_ATTEMPT", "1");
        callers.map(|(line, change)| {
            let step = self.input("plan", line).plans(&[change]).on(event);
            fs::remove_file(self.repo.path().join(&step.outputs["report"])).unwrap();
            step.code
        })
    }
}

#[test]
fn each_keeps_its_own_comment_and_approval_in_whichever_order_they_run() {
    for lines in [["dev=plan.json", "prod=plan.json"], ["plan.json", "plan.json"]] {
        let (dev, prod) = ((lines[0], "delete db.dev id=1"), (lines[1], "delete db.prod id=2"));
        let mut job = Job::new(&[]);
        assert_eq!(job.run_callers(&job.event("opened"), [dev, prod]), [1, 1]);
        assert_eq!(job.run_callers(&job.label(), [prod, dev]), [0, 0]);
        assert_eq!(job.run_callers(&job.push(&[]), [dev, prod]), [0, 0]);
        assert_eq!(job.run_callers(&job.push(&[]), [prod, (lines[0], "delete db.dev id=3")]), [0, 1]);
        let [first, second] = job.github.bodies().try_into().unwrap();
        assert!(first.contains("db.dev") && second.contains("db.prod"), "{first}\n{second}");
    }
}

#[test]
fn a_job_whose_inputs_change_with_a_push_keeps_its_comment() {
    let mut job = Job::new(&["create app.x"]);
    job.run().exits(0);
    job.input("plan", "live=plan.json");
    job.on(&job.push(&["create app.y"])).exits(0);
    assert!(job.github.comment().contains("app.y"));
}
