//! What holds for every log, tried on recorded ones that are cut, thinned and shuffled.

use std::path::Path;

use super::{Apply, ApplyStatus};
use crate::basics::redact::{Mask, Redactor};
use crate::plans::log::Naming;

fn recorded(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/applies").join(name)).unwrap()
}

fn is_applied(log: &[u8]) -> bool {
    let logs = super::read(log, &Naming { given: None, fallback: "stack" });
    let applies: Vec<Apply> = logs.into_iter().map(|log| log.finish(None, &Redactor::new(&Mask::default()))).collect();
    applies.iter().all(|apply| apply.status == ApplyStatus::Applied)
}

/// The ends of all lines before `end`, the last bytes before it, and some positions by chance.
fn cuts(log: &str, end: usize, random: &mut fastrand::Rng) -> Vec<usize> {
    let lines = log[..end].match_indices('\n').map(|(position, _)| position + 1).filter(|cut| *cut < end);
    lines.chain(end - 70..end).chain((0..40).map(|_| random.usize(..end))).collect()
}

#[test]
fn no_log_that_is_cut_before_its_ending_reads_as_applied() {
    let mut random = fastrand::Rng::with_seed(12);
    let names =
        ["saved-ok.txt", "saved-ok.jsonl", "auto-ok.txt", "lookalike-ok.txt", "destroy.txt", "terragrunt-ok.log"];
    for name in names {
        let log = recorded(name);
        let ending = log.rfind(" complete! Resources: ").unwrap();
        let end = ending + log[ending..].find('\n').unwrap();
        assert!(is_applied(&log.as_bytes()[..end]), "{name}");
        for cut in cuts(&log, end, &mut random) {
            assert!(!is_applied(&log.as_bytes()[..cut]), "{name} at {cut}");
        }
    }
}

#[test]
fn a_compressed_log_is_named_as_such() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, recorded("saved-ok.txt").as_bytes()).unwrap();
    let log = super::read(&packed.finish().unwrap(), &Naming { given: None, fallback: "stack" }).remove(0);
    let apply = log.finish(None, &Redactor::new(&Mask::default()));
    assert_eq!(apply.status, ApplyStatus::Incomplete);
    assert!(apply.fault.unwrap().contains("compressed with gzip"));
}

#[test]
fn no_cut_makes_a_failed_log_applied() {
    let mut random = fastrand::Rng::with_seed(13);
    for name in ["lookalike-fail.txt", "lookalike-fail.jsonl", "terragrunt-failed.log", "terragrunt-failed-bare.log"] {
        let log = recorded(name);
        for cut in cuts(&log, log.len(), &mut random) {
            assert!(!is_applied(&log.as_bytes()[..cut]), "{name} at {cut}");
        }
    }
}

#[test]
fn a_log_that_lacks_the_end_of_any_operation_is_not_applied() {
    for name in ["saved-ok.txt", "saved-ok.jsonl", "auto-ok.txt", "destroy.txt"] {
        let log = recorded(name);
        for line in log.lines().filter(|line| line.contains(" complete after ")) {
            assert!(!is_applied(log.replacen(line, "", 1).as_bytes()), "{name} without {line}");
        }
    }
}

#[test]
fn any_mixture_of_lines_keeps_the_readers_promises() {
    let names = [
        "lookalike-fail.txt",
        "saved-ok.jsonl",
        "terragrunt-failed.log",
        "terragrunt-failed-bare.log",
        "fail-0.11.txt",
    ];
    let all = names.map(recorded).concat();
    let lines: Vec<&str> = all.lines().collect();
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..500 {
        let mut log = String::new();
        for _ in 0..random.usize(1..8) {
            for line in lines[random.usize(..lines.len())..].iter().take(random.usize(1..12)) {
                let end = if random.u8(..10) == 0 {
                    line.floor_char_boundary(random.usize(..=line.len()))
                } else {
                    line.len()
                };
                log.extend([&line[..end], "\n"]);
            }
        }
        crate::fuzz::apply_log(log.as_bytes());
        crate::fuzz::text_plan(log.as_bytes());
    }
}
