//! A JSON plan that is cut or damaged anywhere never passes for a whole one.

use serde::de::IgnoredAny;

use super::*;
use crate::plans::Status;

/// A value with every kind of token.
const VALUE: &str =
    r#"{"a": [1, -0.5e+3, true, false, null, {}, []], "quote \" and \\": "\u00e9\ud83d\ude80 é\n", "": {"b":"c"}}"#;

/// What is put into a value to damage it, with `|` between the pieces.
const PIECES: &str = "{|}|[|]|,|:|\"|\\| |\n|\t|\u{1}|\u{7f}|é|🚀|null|true|false|nul|0|12|-|.|e|E+|\\u|\\u00e9|\\ud83d|\
                      \\ude80|\\n|\\\"|\\x|\"a\"|\"key\":|some longer text|!#";

/// A plan that has the value in a part that is stepped over, and one that has it in a part that is read.
fn plans_with(value: &str) -> [String; 2] {
    [(value, "{}"), ("{}", value)].map(|(planned, after)| {
        let change = format!(r#"{{"address":"a_b.c","change":{{"actions":["create"],"after":{after}}}}}"#);
        format!(r#"{{"format_version":"1.2","planned_values":{planned},"resource_changes":[{change}]}}"#)
    })
}

/// Checks that the plans with this value are read if they are JSON, and only then. Returns how many are.
fn count_read(value: &str) -> usize {
    let is_read = |document: &String| {
        let is_read = read_all(document).iter().all(|plan| plan.status != Status::Unreadable);
        assert_eq!(is_read, serde_json::from_str::<IgnoredAny>(document).is_ok(), "{document}");
        is_read
    };
    plans_with(value).into_iter().filter(is_read).count()
}

#[test]
fn a_damaged_value_makes_its_plan_unreadable() {
    let pieces: Vec<&str> = PIECES.split('|').collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut read = 0;
    for _ in 0..1_000 {
        let mut value = VALUE.to_owned();
        for _ in 0..random.usize(1..3) {
            let start = value.floor_char_boundary(random.usize(..=value.len()));
            let end = value.floor_char_boundary(start + random.usize(..4));
            value.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        read += count_read(&value);
    }
    assert!((100..1_900).contains(&read), "{read}");
}

#[test]
fn a_short_row_of_tokens_is_read_only_if_it_is_json() {
    let tokens = ["{", "}", "[", "]", ",", ":", "\"a\"", "1"];
    let mut read = 0;
    for number in 0..tokens.len().pow(3) {
        let row: String = (0..3).map(|place| tokens[number / tokens.len().pow(place) % tokens.len()]).collect();
        for (start, end) in [("[", "]"), ("{", "}"), ("{\"a\":", "}")] {
            read += count_read(&format!("{{\"row\":{start}{row}{end}}}"));
        }
    }
    assert!(read > 0);
}

#[test]
fn every_start_of_a_plan_is_cut_short() {
    for document in plans_with(VALUE) {
        for (end, _) in document.char_indices().skip(2) {
            let fault = read_one(&document[..end]).fault.unwrap();
            assert!(fault.contains("cut short"), "{}: {fault}", &document[..end]);
        }
    }
}

#[test]
fn a_part_that_is_stepped_over_can_have_any_depth() {
    let [document, _] = plans_with(&("[".repeat(100_000) + &"]".repeat(100_000)));
    assert_eq!(read_one(document).status, Status::Changes);
}
