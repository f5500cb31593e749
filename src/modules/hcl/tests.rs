use super::*;

/// Names, and sources as JSON strings, as `terraform fmt` 1.15.5 judges them.
const VALID: &str = include_str!("../../../tests/fixtures/hcl/valid.tsv");
const INVALID: &str = include_str!("../../../tests/fixtures/hcl/invalid.tsv");

fn cases(table: &str) -> impl Iterator<Item = (&str, String)> {
    let rows = table.lines().map(|row| row.split_once('\t').unwrap());
    rows.map(|(name, source)| (name, serde_json::from_str(source).unwrap()))
}

fn fault(source: impl AsRef<[u8]>) -> Option<SyntaxFault> {
    parse(source.as_ref(), Dialect::Modern).err().map(|error| error.fault)
}

#[test]
fn agrees_with_terraform_on_edge_cases() {
    for (name, source) in cases(VALID) {
        assert_eq!(fault(source), None, "{name}");
    }
    for (name, source) in cases(INVALID) {
        assert!(fault(source).is_some(), "{name}");
    }
}

#[test]
fn only_comments_and_json_strings_may_hold_other_encodings() {
    assert_eq!(fault(b"# caf\xe9\na = 1\n"), None);
    assert_eq!(fault(b"a = \"caf\xe9\"\n"), Some(SyntaxFault::Encoding));
    assert_eq!(fault(b"\xff\xfea\0"), Some(SyntaxFault::Utf16));
    for (text, cause) in [("a\u{a0}= 1", "no-break"), ("a = “b”", "curly"), ("a = 1\rb = 2", "CR alone")] {
        assert!(fault(text.as_bytes()).unwrap().to_string().contains(cause), "{text}");
    }
    assert!(json::parse(b"{\"a\": \"caf\xe9\"}").is_ok());
    assert_eq!(json::parse("\u{feff}{}".as_bytes()).unwrap_err().fault, SyntaxFault::ByteOrderMark);
}

#[test]
fn an_empty_heredoc_swallows_nothing_and_spans_are_exact() {
    let source = "a = <<E\nE\nb = f(1) + x.y # sum\nc = <<E\nx\nE\n";
    let body = parse(source.as_bytes(), Dialect::Modern).unwrap();
    let values: Vec<_> =
        body.attributes.iter().map(|item| &source[item.value.span.start..item.value.span.end]).collect();
    assert_eq!(values, ["<<E\nE", "f(1) + x.y", "<<E\nx\nE"]);
}

#[test]
fn each_dialect_refuses_what_only_the_other_has() {
    let accepts = |source: &str| [Dialect::Legacy, Dialect::Modern].map(|it| parse(source.as_bytes(), it).is_ok());
    for old in ["b\n{\n}", "b { a = 1, c = 2 }", "\"a\" = 0x1F", "a.b = 1", "a = \"${x.1st.0.1}\"", "a = \"%{b}\""] {
        assert_eq!(accepts(old), [true, false], "{old}");
    }
    for new in ["var.a", "null", "{ b : 1 }", "\"${[1]}\"", "\"${a.b[*]}\"", "\"${a.b[0].c}\"", "\"${f(a.b...)}\""] {
        assert_eq!(accepts(&format!("a = {new}")), [false, true], "{new}");
    }
}

#[test]
fn nesting_is_refused_past_the_limit_and_length_is_not() {
    for opener in ["[", "(", "{a=", "!", "f(", "x[", "\"${", "x ? 1 : ", "1 + 1 + {a = "] {
        assert_eq!(fault(format!("a = {}", opener.repeat(100_000))), Some(SyntaxFault::TooDeep), "{opener}");
    }
    assert_eq!(fault("b {\n".repeat(100_000)), Some(SyntaxFault::TooDeep));
    assert_eq!(fault(format!("a = \"{}", "%{ if a }".repeat(100_000))), Some(SyntaxFault::TooDeep));
    assert_eq!(json::parse("[".repeat(100_000).as_bytes()).unwrap_err().fault, SyntaxFault::TooDeep);
    assert_eq!(fault(format!("a = x{}{}", ".y".repeat(30_000), " + 1 * 2".repeat(30_000))), None);
}

#[test]
fn damaged_sources_give_a_tree_or_an_error_inside_the_file() {
    let sources: Vec<String> = cases(VALID).map(|(_, source)| source).collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..20_000 {
        let mut source = random.choice(&sources).unwrap().clone().into_bytes();
        for _ in 0..random.usize(1..4) {
            let byte = *random.choice(b"\"\\${}%~[]().,<\n\r\xc3\xff0eu").unwrap();
            source.insert(random.usize(..=source.len()), byte);
        }
        source.truncate(random.usize(1..source.len() * 2));
        let native = [Dialect::Modern, Dialect::Legacy].map(|dialect| parse(&source, dialect).err());
        let others = [parse_template(&source).err(), json::parse(&source).err()];
        assert!(native.iter().chain(&others).flatten().all(|error| error.offset <= source.len()), "{source:?}");
    }
}
