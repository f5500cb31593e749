//! What holds for every recorded plan, however it is cut, saved or damaged.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::plans::{Action, Status};

/// The recordings with one of these extensions, by path.
fn recordings(extensions: &[&str]) -> Vec<(String, Vec<u8>)> {
    let pattern = format!("{}/tests/fixtures/plans/*/plan.*", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")));
    let paths = glob::glob(&pattern).unwrap().map(Result::unwrap);
    let paths = paths.filter(|path| extensions.iter().any(|it| path.extension().unwrap() == *it));
    paths.map(|path| (path.display().to_string(), std::fs::read(path).unwrap())).collect()
}

const TEXTUAL: [&str; 4] = ["txt", "ansi", "json", "jsonl"];
const ALL: [&str; 5] = ["txt", "ansi", "json", "jsonl", "tfplan"];

fn passes(plans: &[Plan]) -> bool {
    plans.iter().all(|plan| matches!(plan.status, Status::Changes | Status::NoChanges))
}

fn work(plans: &[Plan]) -> Vec<(String, Action)> {
    let resources = plans.iter().flat_map(|plan| &plan.resources).map(|it| (it.address.to_string(), it.action));
    resources.collect()
}

#[test]
fn no_prefix_passes_as_a_smaller_plan() {
    let mut random = Rng::with_seed(1);
    for (path, bytes) in recordings(&ALL) {
        // These have no ending to miss: `show` of 0.11, and whole documents in a row.
        if path.contains("wrap-show") || path.ends_with("all-failed-tofu-1.11.5/plan.json") {
            continue;
        }
        let whole = read_all(&bytes);
        let line_ends = memchr::memchr_iter(b'\n', &bytes).map(|index| index + 1);
        let mut cuts: Vec<usize> = line_ends.collect();
        cuts.extend((0..40).map(|_| random.usize(..bytes.len())));
        for cut in cuts {
            let plans = read_all(&bytes[..cut]);
            // A stream's errors follow its totals.
            if passes(&plans) && (passes(&whole) || !path.ends_with("jsonl")) {
                assert_eq!(work(&plans), work(&whole), "{path} cut at {cut}");
                assert_eq!(plans[0].status, whole[0].status, "{path} cut at {cut}");
            }
        }
    }
}

#[test]
fn a_plan_comes_back_from_its_report() {
    for (path, bytes) in recordings(&ALL) {
        for mut plan in read_all(bytes) {
            let stored = serde_json::to_string_pretty(&plan).unwrap();
            // These may cover a secret, so no report holds them.
            plan.resources.iter_mut().chain(&mut plan.drift).for_each(|resource| resource.former = None);
            assert_eq!(serde_json::from_str::<Plan>(&stored).unwrap(), plan, "{path}");
        }
    }
}

fn utf16(text: &str, encode: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(encode).collect()
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let mut random = Rng::with_seed(2);
    let each_line = |text: &str, edit: &dyn Fn(&str) -> String| text.lines().map(|line| edit(line) + "\n").collect();
    for (path, bytes) in recordings(&TEXTUAL) {
        let expected = read_all(&bytes);
        for _ in 0..6 {
            let mut text = String::from_utf8(bytes.clone()).unwrap();
            if path.ends_with("json") && expected.len() == 1 && random.bool() {
                text = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&text).unwrap()).unwrap();
            }
            if random.bool() {
                text = each_line(&text, &|line| line.trim_end().to_owned());
            }
            if random.bool() {
                text = each_line(&text, &|line| format!("2025-03-04T10:15:30.1234567Z {line}"));
            }
            text = [text.trim_end().to_owned(), format!("\n\n{text}\n\n"), text][random.usize(..3)].clone();
            if random.bool() {
                text = text.replace('\n', "\r\n");
            }
            let saved = match random.u8(..4) {
                0 => format!("\u{feff}{text}").into_bytes(),
                1 => utf16(&text, u16::to_le_bytes),
                2 => utf16(&text, u16::to_be_bytes),
                _ => text.into_bytes(),
            };
            assert_eq!(read_all(saved), expected, "{path}");
        }
    }
}

#[test]
fn text_and_json_agree_on_each_resource() {
    for (path, text) in recordings(&["txt"]).into_iter().filter(|(path, _)| !path.contains("terragrunt")) {
        let Ok(json) = std::fs::read(path.replace("plan.txt", "plan.json")) else { continue };
        let [from_text, from_json] = [text, json].map(|bytes| {
            let facts = read_one(bytes).resources.into_iter().map(|resource| {
                let names: Vec<_> = resource.attributes.iter().map(|(name, it)| (name.clone(), it.edit)).collect();
                format!(
                    "{:?} {names:?}",
                    crate::plans::Resource {
                        attributes: Vec::new(),
                        fingerprint: None,
                        id_digest: None,
                        digests: None,
                        former: None,
                        risks: Vec::new(),
                        ..resource
                    }
                )
            });
            facts.collect::<BTreeSet<_>>()
        });
        assert_eq!(from_text.symmetric_difference(&from_json).collect::<Vec<_>>(), Vec::<&String>::new(), "{path}");
    }
}

#[test]
fn a_damaged_file_still_gives_a_plan_that_can_be_stored() {
    let mut random = Rng::with_seed(3);
    let mask = mask(&["e.", "(?s)a.{9}b"]);
    for (path, original) in recordings(&ALL).into_iter().filter(|(_, bytes)| bytes.len() < 15_000) {
        for _ in 0..12 {
            let mut bytes = original.clone();
            for _ in 0..random.usize(1..6) {
                let (at, from) = (random.usize(..bytes.len()), random.usize(..original.len()));
                let piece = &original[from..original.len().min(from + random.usize(..60))];
                bytes.splice(at..bytes.len().min(at + random.usize(..30)), piece.iter().copied());
            }
            let stored = serde_json::to_string(&read_masked(&bytes, &mask)).unwrap();
            assert!(!serde_json::from_str::<Vec<Plan>>(&stored).unwrap().is_empty(), "{path}");
        }
    }
}
