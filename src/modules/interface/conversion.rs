//! Compares two type constraints by the values that Terraform can convert to each.
//!
//! A number and a bool convert to a string, but only some strings convert back. A list, a set and a tuple convert to
//! a list or a set. A map and an object convert to each other. An object type drops the attributes that it does not
//! name, so callers are taken to pass only those that the old type names.

use std::collections::BTreeMap;

use super::types::{ObjectAttribute, Type};
use crate::modules::interface::Bump;

/// One way in which a new constraint differs from the old one.
#[derive(Debug, PartialEq)]
pub struct TypeDifference<'t> {
    /// Where in the input, such as `disks[*].size`.
    pub path: String,
    pub effect: ConversionEffect<'t>,
}

/// What a difference does to the values that callers pass. Pairs of types are the old one and the new one.
#[derive(Debug, PartialEq)]
pub enum ConversionEffect<'t> {
    AcceptsLess(&'t Type, &'t Type),
    AcceptsMore(&'t Type, &'t Type),
    /// A list has become a set, or a set a list.
    AcceptsSame(&'t Type, &'t Type),
    /// A map has become an object, which takes any other key and drops it.
    DropsKeys(&'t Type),
    /// The attribute is new or was optional.
    AttributeRequired,
    AttributeMadeOptional,
    OptionalAttributeAdded,
    /// The engine still takes the attribute, and drops it.
    AttributeDropped,
    AttributeDefaultChanged,
}

impl ConversionEffect<'_> {
    pub fn bump(&self) -> Bump {
        match self {
            Self::AcceptsLess(..) | Self::AttributeRequired => Bump::Major,
            Self::AcceptsSame(..) => Bump::Patch,
            Self::AcceptsMore(..)
            | Self::DropsKeys(_)
            | Self::AttributeMadeOptional
            | Self::OptionalAttributeAdded
            | Self::AttributeDropped
            | Self::AttributeDefaultChanged => Bump::Minor,
        }
    }
}

/// Every difference between the two constraints of the input `name`.
pub fn differences<'t>(name: &str, old: &'t Type, new: &'t Type) -> Vec<TypeDifference<'t>> {
    let mut found = Differences(Vec::new());
    found.compare(name, old, new);
    found.0
}

struct Differences<'t>(Vec<TypeDifference<'t>>);

impl<'t> Differences<'t> {
    fn add(&mut self, path: &str, effect: ConversionEffect<'t>) {
        self.0.push(TypeDifference { path: path.to_owned(), effect });
    }

    fn compare(&mut self, path: &str, old: &'t Type, new: &'t Type) {
        use Type::{Any, Bool, List, Map, Number, Object, Set, String, Tuple};
        match (old, new) {
            _ if old == new => {}
            (_, Any) | (Number | Bool, String) => self.add(path, ConversionEffect::AcceptsMore(old, new)),
            (List(before), List(after)) | (Set(before), Set(after)) | (Map(before), Map(after)) => {
                self.compare_elements(path, old, new, before, after);
            }
            (List(before), Set(after)) | (Set(before), List(after)) if before == after => {
                self.add(path, ConversionEffect::AcceptsSame(old, new));
            }
            (List(before), Set(after)) | (Set(before), List(after)) => {
                self.compare_elements(path, old, new, before, after);
            }
            (Tuple(before), Tuple(after)) if before.len() == after.len() => {
                for (index, (before, after)) in before.iter().zip(after).enumerate() {
                    self.compare(&format!("{path}[{index}]"), before, after);
                }
            }
            (Tuple(items), List(element) | Set(element)) if fit_in(items.iter().collect(), element) => {
                self.add(path, ConversionEffect::AcceptsMore(old, new));
            }
            (Object(attributes), Map(element)) if fit_in(constraints(attributes).collect(), element) => {
                self.add(path, ConversionEffect::AcceptsMore(old, new));
            }
            (Object(before), Object(after)) => self.compare_attributes(path, before, after),
            (Map(element), Object(attributes))
                if attributes.values().all(|it| !it.is_required() && accepts(&it.constraint, element)) =>
            {
                self.add(path, ConversionEffect::DropsKeys(old));
            }
            _ => self.add(path, ConversionEffect::AcceptsLess(old, new)),
        }
    }

    /// `before` and `after` are the element types of the collections `old` and `new`.
    fn compare_elements(&mut self, path: &str, old: &'t Type, new: &'t Type, before: &'t Type, after: &'t Type) {
        let is_structured = |element: &Type| !matches!(element, Type::Any | Type::String | Type::Number | Type::Bool);
        if *after == Type::Any && !have_common_type(vec![before]) {
            self.add(path, ConversionEffect::AcceptsLess(old, new));
        } else if is_structured(before) && is_structured(after) {
            self.compare(&format!("{path}[*]"), before, after);
        } else if accepts(after, before) {
            self.add(path, ConversionEffect::AcceptsMore(old, new));
        } else {
            self.add(path, ConversionEffect::AcceptsLess(old, new));
        }
    }

    fn compare_attributes(
        &mut self,
        path: &str,
        old: &'t BTreeMap<String, ObjectAttribute>,
        new: &'t BTreeMap<String, ObjectAttribute>,
    ) {
        for name in old.keys().filter(|name| !new.contains_key(*name)) {
            self.add(&format!("{path}.{name}"), ConversionEffect::AttributeDropped);
        }
        for (name, after) in new {
            let path = format!("{path}.{name}");
            let Some(before) = old.get(name) else {
                let effect = if after.is_required() {
                    ConversionEffect::AttributeRequired
                } else {
                    ConversionEffect::OptionalAttributeAdded
                };
                self.add(&path, effect);
                continue;
            };
            match (&before.default, &after.default) {
                (Some(_), None) => self.add(&path, ConversionEffect::AttributeRequired),
                (None, Some(_)) => self.add(&path, ConversionEffect::AttributeMadeOptional),
                (Some(a), Some(b)) if !a.is_same_as(b, &after.constraint) => {
                    self.add(&path, ConversionEffect::AttributeDefaultChanged);
                }
                _ => {}
            }
            self.compare(&path, &before.constraint, &after.constraint);
        }
    }
}

/// Whether `wide` takes every value that `narrow` takes.
pub fn accepts(wide: &Type, narrow: &Type) -> bool {
    differences("", narrow, wide).iter().all(|difference| difference.effect.bump() != Bump::Major)
}

/// Whether values of these types can stand together in one collection of `element`.
fn fit_in(members: Vec<&Type>, element: &Type) -> bool {
    match element {
        Type::Any => (members.len() < 2 || !members.contains(&&Type::Any)) && have_common_type(members),
        _ => members.iter().all(|member| accepts(element, member)),
    }
}

/// Whether Terraform finds one type for values of these types, as it must for the elements of a `list(any)` or a
/// `map(any)`. Each type stands for any number of values.
fn have_common_type(mut types: Vec<&Type>) -> bool {
    types.retain(|constraint| **constraint != Type::Any);
    let Some(first) = types.first() else { return true };
    if types.iter().any(|other| family(other) != family(first)) {
        return false;
    }
    let has_fixed_shape = types.iter().all(|other| other == first);
    match first {
        Type::Any | Type::String | Type::Number | Type::Bool => has_fixed_shape || types.contains(&&Type::String),
        Type::Tuple(items) if has_fixed_shape => items.iter().all(|item| have_common_type(vec![item])),
        Type::Object(attributes) if has_fixed_shape && attributes.values().all(ObjectAttribute::is_required) => {
            constraints(attributes).all(|constraint| have_common_type(vec![constraint]))
        }
        // Values of different shapes become one list or map, so all their members need one type.
        _ => have_common_type(types.iter().flat_map(|constraint| members(constraint)).collect()),
    }
}

/// No value converts to a type of another family.
#[derive(PartialEq)]
enum Family {
    Primitive,
    Sequence,
    Mapping,
}

fn family(constraint: &Type) -> Family {
    match constraint {
        Type::Any | Type::String | Type::Number | Type::Bool => Family::Primitive,
        Type::List(_) | Type::Set(_) | Type::Tuple(_) => Family::Sequence,
        Type::Map(_) | Type::Object(_) => Family::Mapping,
    }
}

fn members(constraint: &Type) -> Vec<&Type> {
    match constraint {
        Type::Any | Type::String | Type::Number | Type::Bool => Vec::new(),
        Type::List(element) | Type::Set(element) | Type::Map(element) => vec![element],
        Type::Tuple(items) => items.iter().collect(),
        Type::Object(attributes) => constraints(attributes).collect(),
    }
}

fn constraints(attributes: &BTreeMap<String, ObjectAttribute>) -> impl Iterator<Item = &Type> {
    attributes.values().map(|attribute| &attribute.constraint)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::modules::eval::Value;

    fn random_type(random: &mut fastrand::Rng, depth: usize) -> Type {
        match random.u8(0..if depth == 0 { 4 } else { 9 }) {
            0 => Type::Any,
            1 => Type::String,
            2 => Type::Number,
            3 => Type::Bool,
            4 => Type::List(Box::new(random_type(random, depth - 1))),
            5 => Type::Set(Box::new(random_type(random, depth - 1))),
            6 => Type::Map(Box::new(random_type(random, depth - 1))),
            7 => Type::Tuple((0..random.usize(0..3)).map(|_| random_type(random, depth - 1)).collect()),
            _ => {
                let attribute = |name: usize| {
                    let default = random.bool().then_some(Value::Null);
                    (name.to_string(), ObjectAttribute { constraint: random_type(random, depth - 1), default })
                };
                Type::Object((0..2).map(attribute).collect())
            }
        }
    }

    fn in_object(constraint: &Type) -> Type {
        Type::Object([("a".to_owned(), ObjectAttribute { constraint: constraint.clone(), default: None })].into())
    }

    #[test]
    fn a_change_is_always_seen_and_weighs_the_same_at_any_depth() {
        let mut random = fastrand::Rng::with_seed(14);
        let bump = |old: &Type, new: &Type| differences("v", old, new).iter().map(|it| it.effect.bump()).max();
        for _ in 0..5_000 {
            let (old, new) = (random_type(&mut random, 2), random_type(&mut random, 2));
            assert_eq!(bump(&old, &new).is_none(), old == new, "{old:?} to {new:?}");
            assert_eq!(bump(&in_object(&old), &in_object(&new)), bump(&old, &new));
            assert!(accepts(&Type::Any, &old));
            assert_eq!(accepts(&old, &Type::Any), old == Type::Any);
        }
    }
}
