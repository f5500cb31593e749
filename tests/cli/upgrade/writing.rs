//! How `--fix` treats the files that it changes, and those that it cannot.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::Command;

use super::{OLD_EIP, read};
use crate::repo::{Repo, Run};

const FIX: [&str; 4] = ["upgrade", "--provider", "aws=6.0", "--fix"];

fn names(repo: &Repo, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(repo.path().join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_file_keeps_its_owner_and_mode_and_a_read_only_one_its_content() {
    let repo = Repo::new();
    repo.write("a/main.tf", OLD_EIP).write("b/main.tf", OLD_EIP);
    let [a, b] = ["a/main.tf", "b/main.tf"].map(|name| repo.path().join(name));
    // Only root may give a file away. For anyone else, the owner to keep is their own.
    let _ = chown(&a, Some(1234), Some(4321));
    fs::set_permissions(&a, Permissions::from_mode(0o640)).unwrap();
    fs::set_permissions(&b, Permissions::from_mode(0o444)).unwrap();
    let status = || fs::metadata(&a).map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    let before = status();
    let run = repo.run(&FIX);
    assert_eq!((run.code, status()), (1, before));
    assert!(read(&repo, "a/main.tf").contains("domain"));
    assert_eq!(read(&repo, "b/main.tf"), OLD_EIP);
    assert!(run.stderr.contains("could not fix `b/main.tf`: it is read-only"), "{}", run.stderr);
}

#[test]
fn after_a_failure_it_names_what_changed_and_what_did_not() {
    let repo = Repo::new();
    let large = format!("{OLD_EIP}{}", "# padding\n".repeat(1_000));
    repo.write("large/main.tf", &large).write("small/main.tf", OLD_EIP);
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -f 2 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_tfcheck")]).args(FIX);
    let run = Run::from(shell.current_dir(repo.path()).output().unwrap());
    assert_eq!(run.code, 2, "{}", run.stderr);
    assert!(run.stderr.contains("fixed `small/main.tf:2`") && run.stderr.contains("could not fix `large/main.tf`"));
    assert_eq!((read(&repo, "large/main.tf"), names(&repo, "large")), (large, vec!["main.tf".to_owned()]));
}

#[test]
fn an_interrupt_leaves_whole_files_and_no_others() {
    let repo = Repo::new();
    let folders: Vec<String> = (0..300).map(|number| format!("m{number:03}")).collect();
    for folder in &folders {
        repo.write(&format!("{folder}/main.tf"), OLD_EIP);
    }
    let mut child =
        repo.command(&FIX).stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
    while names(&repo, "m000").len() == 1 && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    if child.try_wait().unwrap().is_none() {
        let id = nix::unistd::Pid::from_raw(child.id().try_into().unwrap());
        nix::sys::signal::kill(id, nix::sys::signal::Signal::SIGTERM).unwrap();
    }
    child.wait().unwrap();
    for folder in &folders {
        assert_eq!(names(&repo, folder), ["main.tf"]);
        assert!(read(&repo, &format!("{folder}/main.tf")).ends_with("\n}\n"));
    }
}

#[test]
fn a_shared_file_is_changed_once_and_its_links_stay_links() {
    let repo = Repo::new();
    repo.write("shared/eip.tf", OLD_EIP).write("a/main.tf", "").write("b/main.tf", "");
    for stack in ["a", "b"] {
        symlink("../shared/eip.tf", repo.path().join(stack).join("eip.tf")).unwrap();
    }
    let run = repo.run(&FIX);
    assert_eq!((run.code, run.stderr.lines().count()), (0, 1), "{}", run.stderr);
    assert!(repo.path().join("a/eip.tf").is_symlink());
    assert_eq!(read(&repo, "b/eip.tf"), OLD_EIP.replace("vpc = true", "domain = \"vpc\""));
}
