//! The operators of the language.

use super::value::Value;
use crate::modules::hcl::Operator;

pub fn not(value: &Value) -> Value {
    Value::one_of(value.alternatives().iter().map(|value| match value.parsed::<bool>() {
        Some(holds) => Value::Bool(!holds),
        None if *value == Value::Failed => Value::Failed,
        None => Value::Unknown,
    }))
}

pub fn apply(left: Value, operator: Operator, right: Value) -> Value {
    Value::combine(&[left, right], |pair| known(&pair[0], operator, &pair[1]).unwrap_or(Value::Unknown))
}

fn known(left: &Value, operator: Operator, right: &Value) -> Option<Value> {
    let bools = || left.parsed::<bool>().zip(right.parsed::<bool>());
    let numbers = || left.parsed::<f64>().zip(right.parsed::<f64>());
    match operator {
        // Releases differ in whether one operand can make the other needless, so both must be known.
        Operator::Or => bools().map(|(left, right)| Value::Bool(left || right)),
        Operator::And => bools().map(|(left, right)| Value::Bool(left && right)),
        _ if *left == Value::Failed || *right == Value::Failed => Some(Value::Failed),
        Operator::Equal => are_equal(left, right).map(Value::Bool),
        Operator::NotEqual => are_equal(left, right).map(|are_equal| Value::Bool(!are_equal)),
        Operator::Less => numbers().map(|(left, right)| Value::Bool(left < right)),
        Operator::LessOrEqual => numbers().map(|(left, right)| Value::Bool(left <= right)),
        Operator::Greater => numbers().map(|(left, right)| Value::Bool(left > right)),
        Operator::GreaterOrEqual => numbers().map(|(left, right)| Value::Bool(left >= right)),
        Operator::Add => numbers().map(|(left, right)| Value::number(left + right)),
        Operator::Subtract => numbers().map(|(left, right)| Value::number(left - right)),
        Operator::Multiply => numbers().map(|(left, right)| Value::number(left * right)),
        Operator::Divide => numbers().map(|(left, right)| Value::number(left / right)),
        Operator::Remainder => numbers().map(|(left, right)| Value::number(left % right)),
    }
}

/// Whether two collections are equal depends on their types, which values here do not carry.
fn are_equal(left: &Value, right: &Value) -> Option<bool> {
    let is_known = |value: &Value| value.is_primitive() || value.is_collection();
    (is_known(left) && is_known(right) && (left.is_primitive() || right.is_primitive())).then(|| left == right)
}
