use std::path::Path;

use super::*;
use crate::modules::hcl::{self, Body, Dialect, Expr};

/// Expressions and their values as literals, as `terraform console` 1.15.5 gives them.
const VALUES: &str = include_str!("../../../tests/fixtures/hcl/values.tsv");

/// Each argument of a body is a local value, and any other name is unknown.
struct Locals<'a>(&'a Body<'a>, Budget);

impl<'a> Scope<'a> for Locals<'a> {
    fn budget(&mut self) -> &mut Budget {
        &mut self.1
    }

    fn definition(&self, root: &str, name: &str) -> Option<&'a Expr<'a>> {
        self.0.attribute(name).filter(|_| root == "local").map(|local| &local.value)
    }

    fn reference(&mut self, _root: &str, _name: Option<&str>) -> Value {
        Value::Unknown
    }
}

/// The value of an expression, which further lines of local values may follow.
fn value(expression: &str) -> Value {
    let source = format!("it = {expression}\n");
    let body = hcl::parse(source.as_bytes(), Dialect::Modern).unwrap();
    Evaluator::new(Locals(&body, Budget::LARGE)).named("local", "it")
}

/// The outcomes of a text, with `*` for what is not known.
fn outcomes(expression: &str) -> String {
    let show = |value: &Value| match value {
        Value::Partial(pieces) => pieces.join("*"),
        _ => value.as_text().unwrap_or("*").to_owned(),
    };
    value(expression).outcomes().map(show).collect::<Vec<_>>().join(" | ")
}

#[test]
fn agrees_with_terraform() {
    for (expression, expected) in VALUES.lines().map(|row| row.split_once('\t').unwrap()) {
        assert_eq!(value(expression), value(expected), "{expression}");
    }
}

#[test]
fn what_is_known_of_an_unknown_value_is_kept() {
    for (expression, expected) in [
        (r#""env/${var.a}${var.b}/app.tfstate""#, "env/*/app.tfstate"),
        (r#"format("%s/%03d/%s", "a", 1, join("-", [var.a, "b"]))"#, "a/*/*-b"),
        (r#"upper("x/${var.a ? "b" : "c"}")"#, "X/B | X/C"),
        (r#"try({ a = "b" }[var.a], "c")"#, "b | c"),
        (r#"lookup({ a = "b" }, var.a, "c")"#, "b | c"),
        (r#"try("a/${var.a.b}", "c")"#, "a/* | c"),
        (r#"try(var.a.b, "c")"#, "*"),
        (r#"coalesce(var.a, "c")"#, "*"),
        (r#"var.a ? var.b : "c""#, "*"),
        (r#"merge({ a = "b" }, var.a).a"#, "*"),
        (r#"provider::x::upper("a")"#, "*"),
        ("\"a/${local.b}${local.b}${local.b}${local.b}${local.b}\"\nb = var.a ? 1 : 2", "a/*"),
        ("\"a/${local.b}\"\nb = local.it", "a/*"),
    ] {
        assert_eq!(outcomes(expression), expected, "{expression}");
    }
}

#[test]
fn values_that_double_or_lead_too_deep_are_unknown() {
    for (step, count) in [("flatten([local.aN, local.aN])", 40), ("[local.aN, local.aN]", 40), ("local.aN", 500)] {
        let line = |n: usize| format!("a{} = {}\n", n + 1, step.replace('N', &n.to_string()));
        let lines: String = (0..count).map(line).collect();
        assert_eq!(value(&format!("flatten(local.a{count})\na0 = [1]\n{lines}")), Value::Unknown, "{step}");
    }
}

#[test]
fn a_var_file_is_native_or_json() {
    let native = var_file(Path::new("a.tfvars"), b"a = { b = [1.0, \"$${c}\"] }\r\n").unwrap();
    assert_eq!(native["a"].get("b"), Value::list([Value::number(1.0), Value::text("${c}")]));
    assert_eq!(var_file(Path::new("a.tfvars.json"), br#"{"a": {"b": [1, "${c}"]}}"#), Some(native));
    assert_eq!(var_file(Path::new("a.tfvars"), b"a = {"), None);
}
