//! `for` expressions and directives.

use std::collections::BTreeMap;

use super::evaluator::Evaluator;
use super::scope::Scope;
use super::value::Value;
use crate::modules::hcl::For;

impl<'a, S: Scope<'a>> Evaluator<'a, S> {
    pub(super) fn for_loop(&mut self, each: &'a For<'a>) -> Value {
        let collection = self.evaluate(&each.collection);
        if !self.afford(collection.size(), each.collection.span) {
            return Value::Unknown;
        }
        Value::combine(&[collection], |collection| self.loop_over(each, &collection[0]))
    }

    fn loop_over(&mut self, each: &'a For<'a>, collection: &Value) -> Value {
        let mut is_known = collection.is_collection();
        let mut results = Vec::new();
        let outer = self.bound.len();
        for round in rounds(collection) {
            // A loop with one variable takes the item, not the key.
            for (name, value) in each.names.iter().rev().zip(round.into_iter().rev()) {
                self.bind(name, value);
            }
            let is_kept = each.condition.as_ref().map_or(Some(true), |condition| self.evaluate(condition).parsed());
            if is_kept != Some(false) {
                is_known &= is_kept.is_some();
                let key = each.key.as_ref().and_then(|key| self.evaluate(key).into_text());
                results.push((key, self.evaluate(&each.value)));
            }
            self.bound.truncate(outer);
        }
        match each.key {
            _ if *collection == Value::Failed => Value::Failed,
            _ if !is_known => Value::Unknown,
            Some(_) => object(results, each.is_grouped),
            None => Value::list(results.into_iter().map(|(_, value)| value)),
        }
    }
}

/// The key and the item of each round. A collection that is not known has one round, in which neither is.
fn rounds(collection: &Value) -> Vec<[Value; 2]> {
    match collection {
        Value::Object(entries) => entries.iter().map(|(key, item)| [Value::text(key), item.clone()]).collect(),
        Value::List(items) => (0..).zip(&**items).map(|(at, item)| [Value::number(at.into()), item.clone()]).collect(),
        Value::Set(items) => items.iter().map(|item| [item.clone(), item.clone()]).collect(),
        _ => vec![[Value::Unknown, Value::Unknown]],
    }
}

/// A key may come twice only in a loop that groups its results.
fn object(results: Vec<(Option<String>, Value)>, is_grouped: bool) -> Value {
    let mut groups: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for (key, value) in results {
        let Some(key) = key else { return Value::Unknown };
        groups.entry(key).or_default().push(value);
    }
    let entry = |(key, group): (String, Vec<Value>)| match &group[..] {
        _ if is_grouped => Some((key, Value::list(group))),
        [only] => Some((key, only.clone())),
        _ => None,
    };
    groups.into_iter().map(entry).collect::<Option<Vec<_>>>().map_or(Value::Failed, Value::object)
}
