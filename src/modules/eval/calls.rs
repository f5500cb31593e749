//! Calls of functions. A function that neither the scope nor this folder knows has an unknown result.

use super::evaluator::Evaluator;
use super::scope::Scope;
use super::value::Value;
use super::{collections, text};
use crate::modules::hcl::{ByteRange, FunctionCall};

impl<'a, S: Scope<'a>> Evaluator<'a, S> {
    pub(super) fn call(&mut self, call: &'a FunctionCall<'a>, span: ByteRange) -> Value {
        if !self.scope.has_functions() {
            return Value::Unknown;
        }
        let mut arguments: Vec<Value> = call.arguments.iter().map(|argument| self.evaluate(argument)).collect();
        if !self.afford(arguments.iter().map(Value::size).sum(), span) {
            return Value::Unknown;
        }
        if call.is_expanded {
            match arguments.pop() {
                Some(Value::List(items) | Value::Set(items)) => arguments.extend_from_slice(&items),
                // Nothing is known of the result, but the scope may still want to see the call.
                _ => {
                    arguments.push(Value::Unknown);
                    Value::combine(&arguments, |arguments| self.function(call.name, arguments, span));
                    return Value::Unknown;
                }
            }
        }
        match (call.name, &arguments[..]) {
            _ if !call.namespace.is_empty() && call.namespace != ["core"] => Value::Unknown,
            ("try", attempts) => first_that_works(attempts),
            ("can", [attempt]) => Value::one_of(attempt.alternatives().iter().map(works)),
            (name, arguments) => Value::combine(arguments, |arguments| self.function(name, arguments, span)),
        }
    }

    fn function(&mut self, name: &str, arguments: &[Value], span: ByteRange) -> Value {
        if arguments.contains(&Value::Failed) {
            return Value::Failed;
        }
        let own = self.scope.call(name, arguments, span);
        let result = own.or_else(|| text::call(name, arguments)).or_else(|| collections::call(name, arguments));
        result.filter(|result| self.afford(result.size(), span)).unwrap_or(Value::Unknown)
    }
}

/// What `can` gives.
fn works(attempt: &Value) -> Value {
    match attempt {
        _ if has_failed(attempt) => Value::Bool(false),
        _ if attempt.is_primitive() => Value::Bool(true),
        _ => Value::Unknown,
    }
}

/// What `try` gives. What fills the gap of a text may fail, so the next attempt is then an alternative.
fn first_that_works(attempts: &[Value]) -> Value {
    let mut results = Vec::new();
    for attempt in attempts {
        let alternatives = attempt.alternatives();
        results.extend(alternatives.iter().filter(|value| !has_failed(value)).cloned());
        if !alternatives.iter().any(|value| has_failed(value) || matches!(value, Value::Partial(_))) {
            break;
        }
    }
    Value::one_of(results)
}

fn has_failed(value: &Value) -> bool {
    match value {
        Value::Object(entries) => entries.values().any(|item| *item == Value::Failed),
        _ => value.items().contains(&Value::Failed),
    }
}
