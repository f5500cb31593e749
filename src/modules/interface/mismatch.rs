//! Checks one call against the module that it calls.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::{CallSite, Interface, only_in, rename};
use crate::modules::module::Location;

/// The arguments and blocks of a call that are for the engine, and not inputs.
const RESERVED: [&str; 9] = [
    "source",
    "version",
    "count",
    "for_each",
    "providers",
    "depends_on",
    "lifecycle",
    "ignore_nested_deprecations",
    "_",
];

/// One way in which a call does not fit its child.
#[derive(Debug)]
pub struct CallMismatch<'i> {
    pub fault: CallFault<'i>,
    /// In the caller.
    pub place: &'i Location,
}

/// What is wrong with a call. `meant` is the name in the child that the caller probably means.
#[derive(Debug)]
pub enum CallFault<'i> {
    UnknownInput {
        name: &'i str,
        meant: Option<&'i str>,
    },
    /// The required inputs that are not set, but for those that an unknown input probably means.
    MissingInputs(Vec<&'i str>),
    UnknownOutput {
        name: &'i str,
        meant: Option<&'i str>,
    },
}

impl CallSite {
    /// Empty if some of the child's files could not be read, since they may declare anything.
    pub fn mismatches<'i>(&'i self, child: &'i Interface) -> Vec<CallMismatch<'i>> {
        if !child.is_complete {
            return Vec::new();
        }
        let mut mismatches = self.input_mismatches(child);
        let unknown = only_in(&self.outputs_read, &child.outputs);
        if !unknown.is_empty() {
            let offered: Vec<&str> =
                names_at(child.similar_outputs.to(&unknown, &child.outputs), &child.outputs).collect();
            let meant = rename::likely(&unknown, &offered, |_, _| Some(0));
            mismatches.extend(unknown.into_iter().map(|name| CallMismatch {
                fault: CallFault::UnknownOutput { name, meant: meant.get(name).copied() },
                place: &self.outputs_read[name],
            }));
        }
        mismatches
    }

    fn input_mismatches<'i>(&'i self, child: &'i Interface) -> Vec<CallMismatch<'i>> {
        let mut unknown = only_in(&self.arguments, &child.inputs);
        unknown.retain(|name| !RESERVED.contains(name));
        let required = child.required.iter().map(String::as_str);
        let mut missing: Vec<&str> = required.filter(|name| !self.arguments.contains_key(*name)).collect();

        let is_required = |name: &str| child.inputs[name].default.is_none();
        let is_only_pair = unknown.len() == 1 && missing.len() == 1;
        let mut candidates = child.similar_inputs.to(&unknown, &child.inputs);
        if is_only_pair {
            candidates.extend(child.inputs.get_index_of(missing[0]));
        }
        let unset: Vec<&str> =
            names_at(candidates, &child.inputs).filter(|name| !self.arguments.contains_key(*name)).collect();
        let meant = rename::likely(&unknown, &unset, |_, name| Some(usize::from(is_only_pair && is_required(name))));
        missing.retain(|name| !meant.values().any(|other| other == name));
        let unknown_input = |name: &'i str| CallMismatch {
            fault: CallFault::UnknownInput { name, meant: meant.get(name).copied() },
            place: &self.arguments[name],
        };
        let mut mismatches: Vec<CallMismatch> = unknown.into_iter().map(unknown_input).collect();
        if !missing.is_empty() {
            mismatches.push(CallMismatch { fault: CallFault::MissingInputs(missing), place: &self.place });
        }
        mismatches
    }
}

fn names_at<T>(positions: BTreeSet<usize>, all: &IndexMap<String, T>) -> impl Iterator<Item = &str> {
    positions.into_iter().filter_map(|position| Some(all.get_index(position)?.0.as_str()))
}
