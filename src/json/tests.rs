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
fn damaged(random: &mut fastrand::Rng) -> String {
    let mut text = DOCUMENT.to_owned();
    for _ in 0..random.usize(0..3) {
        let start = text.floor_char_boundary(random.usize(..text.len()));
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
            0 => damaged(&mut random),
            _ => (0..random.usize(..6)).map(|_| PIECES[random.usize(..PIECES.len())]).collect(),
        };
        crate::fuzz::json(text.as_bytes());
        accepted += usize::from(from_str::<IgnoredAny>(&text).is_ok());
    }
    assert!((5_000..35_000).contains(&accepted), "{accepted}");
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
