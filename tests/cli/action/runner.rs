//! What passes between the runner and the container: paths, outputs, the log and the report file.

use super::{Job, plan};

#[test]
fn outputs_count_as_the_plan_line_does() {
    let job = Job::new(&["create app.x", "update app.y", "delete other.z", "forget app.w"]);
    let outputs = job.run().exits(0).outputs;
    let values = ["verdict", "has-changes", "add", "change", "destroy", "replace", "forget"].map(|name| &outputs[name]);
    assert_eq!(values, ["pass", "true", "1", "1", "1", "0", "1"]);
    assert_eq!(job.plans(&[]).run().outputs["has-changes"], "false");
    job.repo.write("plan.json", "");
    assert_eq!(job.run().exits(1).outputs["has-changes"], "");
}

#[test]
fn host_paths_work_on_every_line_of_plan() {
    let mut job = Job::new(&[]);
    job.temp.write("plans/b.json", plan(&["create app.b"]));
    job.input("plan", "a=/home/runner/work/infra/infra/plan.json\r\n\r\n b=/home/runner/work/_temp/plans/*.json");
    assert_eq!(job.input("expect", r#"["a", "b"]"#).run().exits(0).outputs["add"], "1");
}

#[test]
fn annotations_stop_at_what_the_runner_shows() {
    let changes: Vec<String> = (0..30).map(|n| format!("delete db.n{n}")).collect();
    let step = Job::new(&changes.iter().map(String::as_str).collect::<Vec<_>>()).run().exits(1);
    assert_eq!(step.log.lines().filter(|line| line.starts_with("::error ")).count(), 10);
}

#[test]
fn text_from_a_plan_gives_the_runner_no_command() {
    let job = Job::new(&["delete db.a[\"\n::add-mask::x\r::stop-commands::y ##[error]z\"]"]);
    let log = job.run().exits(1).log;
    let commands: Vec<&str> = log.split(['\n', '\r']).filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(commands.len() == 1 && commands[0].starts_with("::error title=tfcheck protected-resource::"), "{log}");
    assert!(!log.contains("##["), "{log}");
}

#[cfg(unix)]
#[test]
fn links_in_the_change_neither_read_nor_write_outside_the_workspace() {
    use std::fs;
    use std::os::unix::fs::{MetadataExt, symlink};

    let job = Job::new(&[]);
    let (outside, report) = (job.temp.path().join("outside"), job.repo.path().join(&job.run().outputs["report"]));
    job.temp.write("outside", plan(&["create app.private"]));
    for link in [&report, &job.repo.path().join("plan.json")] {
        fs::remove_file(link).unwrap();
        symlink(&outside, link).unwrap();
    }
    job.run().exits(1).logs("outside the workspace");
    assert!(!job.github.comment().contains("app.private"));
    assert_eq!(fs::read_to_string(outside).unwrap(), plan(&["create app.private"]));
    // Whoever owns the workspace can read and delete a file that lies directly in it.
    assert_eq!((report.parent().unwrap(), report.symlink_metadata().unwrap().mode()), (job.repo.path(), 0o100_644));
}
