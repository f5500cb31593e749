//! Tests of the search for copies and patterns as a whole.

use super::*;

fn redacted(known: &[&str], text: &str) -> String {
    let (mask, mut secrets) = (Mask::default(), Secrets::default());
    for secret in known {
        secrets.add(secret);
    }
    Redactor::with_secrets(&mask, secrets).unwrap().redact(text).into_owned()
}

#[test]
fn copies_are_found_in_each_spelling() {
    for copy in ["p@ss<\"word\"", "cEBzczwid29yZCI", "p%40ss%3C%22word%22", r#"p@ss\u003c\"word\""#] {
        assert_eq!(redacted(&["p@ss<\"word\""], &format!("x{copy}x")), "x(sensitive)x");
    }
}

#[test]
fn copies_are_found_as_terraform_respells_them() {
    assert_eq!(redacted(&["correct horse"], "u:correct+horse@h"), "u:(sensitive)@h");
    assert_eq!(redacted(&["pa${x}ss"], r#"a.b["pa$${x}ss"]"#), r#"a.b["(sensitive)"]"#);
    assert_eq!(
        redacted(&["first é\nsecond é"], "k: |\n  first é\n  second é\nz: 1"),
        "k: |\n  (sensitive)\n(sensitive)\nz: 1"
    );
    assert_eq!(redacted(&["one two three four"], "p: \"one two\n  three four\""), "p: \"(sensitive)\n(sensitive)\"");
}

#[test]
fn short_secrets_do_not_shred_the_text() {
    assert_eq!(redacted(&["1", "true", "prod"], "1 true production prod-db"), "1 true production (sensitive)-db");
}

#[test]
fn overlapping_secrets_leave_nothing_behind() {
    assert_eq!(redacted(&["abcdefgh", "efghijkl"], "<abcdefghijkl>"), "<(sensitive)>");
}

#[test]
fn a_long_secret_goes_whole() {
    let secret: String = (0..200).map(|number| format!("é{number} ")).collect();
    assert_eq!(redacted(&[&secret], &format!("<{}>", secret.trim())), "<(sensitive)>");
}

#[test]
fn a_match_across_lines_keeps_its_line_breaks() {
    let mask = Mask::new(vec!["(?s)BEGIN.*END".parse().unwrap(), "x*".parse().unwrap()]);
    assert_eq!(Redactor::new(&mask).redact("a BEGIN\nkey\nEND b"), "a (sensitive)\n(sensitive)\n(sensitive) b");
}
