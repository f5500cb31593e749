//! Holds the reader to serde_json's answers.

use serde::de::IgnoredAny;

use super::*;

const PIECES: [&str; 36] = [
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\"",
    "\\",
    " ",
    "\n",
    "\t",
    "\u{1}",
    "\u{7f}",
    "é",
    "🚀",
    "null",
    "true",
    "false",
    "nul",
    "0",
    "12",
    "-",
    ".",
    "e",
    "E+",
    "\\u",
    "\\u00e9",
    "\\ud83d",
    "\\ude80",
    "\\n",
    "\\\"",
    "\\x",
    "\"a\"",
    "\"key\":",
    "some longer text",
    "!#",
];

const DOCUMENT: &str =
    r#"{"a": [1, -0.5e+3, true, false, null, {}, []], "quote \" and \\": "\u00e9\ud83d\ude80 é\n", "": {"b":"c"}}"#;

/// The document with a few pieces put in, or in place of some of its characters.
fn damaged(document: &str, random: &mut fastrand::Rng) -> String {
    let mut text = document.to_owned();
    for _ in 0..random.usize(0..3) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..4));
        text.replace_range(start..end, PIECES[random.usize(..PIECES.len())]);
    }
    text
}

#[test]
fn the_same_texts_are_accepted_as_by_serde_json() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for round in 0..40_000 {
        let text: String = match round % 2 {
            0 => damaged(DOCUMENT, &mut random),
            _ => (0..random.usize(..6)).map(|_| PIECES[random.usize(..PIECES.len())]).collect(),
        };
        crate::fuzz::json(text.as_bytes());
        accepted += usize::from(from_str::<IgnoredAny>(&text).is_ok());
    }
    assert!((5_000..35_000).contains(&accepted), "{accepted}");
}

/// A collection that spans a few windows, with strings that are full of what looks like syntax.
fn collection(random: &mut fastrand::Rng, depth: usize) -> serde_json::Value {
    let string = |random: &mut fastrand::Rng| -> String {
        (0..random.usize(..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
    };
    let value = |random: &mut fastrand::Rng| match random.usize(..6) {
        0 | 1 if depth < 4 => collection(random, depth + 1),
        0 | 2 => string(random).into(),
        3 => random.bool().into(),
        4 => (random.i16(..) / 8).into(),
        _ => serde_json::Value::Null,
    };
    let length = random.usize(..6);
    if random.bool() {
        (0..length).map(|_| value(random)).collect()
    } else {
        (0..length).map(|_| (string(random), value(random))).collect()
    }
}

#[test]
fn a_compact_collection_is_accepted_by_windows_if_it_is_valid_and_never_otherwise() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..3_000 {
        let whole = collection(&mut random, 0).to_string();
        assert_eq!(compact::length(&format!("{whole},\n\"what follows\"]")), Some(whole.len()), "{whole}");
        for _ in 0..10 {
            let text = damaged(&whole, &mut random);
            let length = text.starts_with(['{', '[']).then(|| compact::length(&text)).flatten();
            assert!(length.is_none_or(|end| serde_json::from_str::<IgnoredAny>(&text[..end]).is_ok()), "{text}");
        }
    }
}

#[test]
fn each_short_row_of_tokens_gets_the_answer_of_serde_json_across_the_edge_of_a_window() {
    let tokens = ["{", "}", "[", "]", ",", ":", "\"a\"", "1"];
    for number in 0..tokens.len().pow(5) {
        let row: String = (0..5).map(|place| tokens[number / tokens.len().pow(place) % tokens.len()]).collect();
        for (start, end) in [("[", "]"), ("{", "}"), ("{\"a\":", "}")] {
            let text = format!("[\"{}\",{start}{row}{end}]", "x".repeat(50 + number % 11));
            let is_valid = serde_json::from_str::<IgnoredAny>(&text).is_ok();
            assert_eq!(compact::length(&text) == Some(text.len()), is_valid, "{text}");
        }
    }
}

#[test]
fn every_start_of_a_document_is_cut_short() {
    for (end, _) in DOCUMENT.char_indices() {
        assert_eq!(from_str::<IgnoredAny>(&DOCUMENT[..end]).err(), Some(Error::CutShort), "{end}");
        assert_eq!(from_str::<serde_json::Value>(&DOCUMENT[..end]).err(), Some(Error::CutShort), "{end}");
    }
}

#[test]
fn a_raw_value_is_its_text_without_the_white_space_around_it() {
    let items: Vec<Option<RawJson>> = from_str(r#"[ {"a": [1 ]} , null, "\n" ]"#).unwrap();
    assert_eq!(items, [Some(RawJson(r#"{"a": [1 ]}"#)), None, Some(RawJson(r#""\n""#))]);
}

#[test]
fn depth_is_limited_only_where_values_are_read() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(from_str::<serde_json::Value>(&nested(MAX_DEPTH - 1)).is_ok());
    assert_eq!(from_str::<serde_json::Value>(&nested(MAX_DEPTH)), Err(Error::TooDeep));
    assert!(from_str::<RawJson>(&nested(1_000_000)).is_ok());
}

#[test]
fn a_list_with_more_items_than_its_type_has_is_refused() {
    assert_eq!(from_str::<(u8, u8)>("[1, 2]"), Ok((1, 2)));
    assert_eq!(from_str::<(u8, u8)>("[1, 2, 3]"), Err(Error::Unexpected));
}
