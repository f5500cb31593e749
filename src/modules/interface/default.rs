//! Reads a default in a form that compares what it is and not how it is written. It may be a secret, so it is never shown.

use crate::modules::eval::{self, Value};
use crate::modules::hcl::Expr;

/// How many more values than its code has bytes a default may hold. Loops can make far more.
const MAX_EXTRA_VALUES: usize = 2_000;

/// Where the value is not known, the values inside the expression stand for it, so that a change to them still shows.
pub fn read(expr: &Expr) -> Value {
    let mut allowance = MAX_EXTRA_VALUES + expr.span.end.saturating_sub(expr.span.start);
    comparable(&eval::literal_value(expr), &mut allowance).unwrap_or_else(|| {
        let mut inside = vec![Value::Unknown];
        expr.unwrapped().for_each_child(|child| inside.push(read(child)));
        Value::list(inside)
    })
}

fn comparable(value: &Value, allowance: &mut usize) -> Option<Value> {
    *allowance = allowance.checked_sub(1)?;
    match value {
        // A heredoc has the line ends of its file.
        Value::Text(text) => Some(Value::text(text.replace("\r\n", "\n"))),
        Value::List(items) => items.iter().map(|it| comparable(it, allowance)).collect::<Option<_>>().map(Value::List),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, item)| Some((key.clone(), comparable(item, allowance)?)));
            entries.collect::<Option<Vec<_>>>().map(Value::object)
        }
        _ => value.is_primitive().then(|| value.clone()),
    }
}
