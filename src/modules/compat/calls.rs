//! The causes that lie in a call, and that only the module at its other end can decide.

use std::io::ErrorKind;

use super::analysis::{IGNORE_DEPRECATIONS, readers};
use super::{Analyses, Cause, CauseKind, Compatibility, Feature, Versions};
use crate::basics::prose;
use crate::modules::module::{Call, DeadEnd, Location, Node, Obstacle, Target};

/// The features that a call uses. `child` is `None` if the call was not followed.
pub fn features(caller: &Node<Analyses>, call: &Call, child: Option<&Node<Analyses>>) -> Vec<Cause> {
    let has = |name: &str| call.arguments.iter().any(|argument| argument == name);
    let child = child.map(|child| &child.analysis.engines);
    let mut used = Vec::new();
    if has(IGNORE_DEPRECATIONS) && !child.is_some_and(|child| child.has_deprecations_input) {
        used.push(("module-ignore-nested-deprecations", IGNORE_DEPRECATIONS, &call.place));
    }
    if child.is_some_and(|child| child.has_empty_provider) && !has("providers") {
        let argument = ["count", "for_each", "depends_on"].into_iter().find(|argument| has(argument));
        used.extend(argument.map(|argument| ("module-count-with-empty-provider", argument, &call.place)));
    }
    if child.is_some_and(|child| !child.has_ephemeral_output) {
        let output = caller.analysis.engines.ephemeral_from_calls.get(&call.name);
        used.extend(output.map(|place| ("ephemeral-output-plain-value", "", place)));
    }
    let cause = |(id, name, place): (&str, &str, &Location)| {
        let feature = Feature::named(id)?;
        let compatibility = Compatibility::of_code(feature.absent.and(&call_readers(call)), &feature.doubtful);
        Some(Cause::new(CauseKind::Feature(feature, name.to_owned()), place.clone(), compatibility))
    };
    used.into_iter().filter_map(cause).collect()
}

/// The releases that read the file with the call.
pub fn call_readers(call: &Call) -> Versions {
    let releases = readers(call.seen_in);
    if call.from_test { releases.and(&Feature::releases("test-file")) } else { releases }
}

/// What is wrong with a call that was not followed. It is `None` if the call is only unchecked.
pub fn fault(call: &Call, end: &DeadEnd) -> Option<Cause> {
    let (place, releases) = (call.place.clone(), &call_readers(call));
    match (&end.obstacle, &call.target) {
        (Obstacle::Folder(error), Target::Local(path)) if error.kind() == ErrorKind::NotFound => {
            let why = format!("calls {}, but there is no such folder; correct the `source`", prose::code(path));
            Some(Cause::certain(CauseKind::Unreadable(why), place, releases))
        }
        (Obstacle::Folder(error), Target::Local(path)) => {
            Some(Cause::unseen(format!("calls {}, which cannot be read: {error}", prose::code(path)), place, releases))
        }
        (Obstacle::Cycle, _) => {
            let why = "calls a module that leads back to this one; remove one of the calls".to_owned();
            Some(Cause::certain(CauseKind::Unreadable(why), place, releases))
        }
        (Obstacle::TooDeep(limit), _) => {
            Some(Cause::unseen(format!("starts a chain of calls past the limit of {limit} levels"), place, releases))
        }
        (Obstacle::Unchecked | Obstacle::NotFetched(_) | Obstacle::Submodule(_) | Obstacle::Folder(_), _) => None,
    }
}

/// An input or an output that the call needs, but that some of its releases do not see in the child.
pub fn mismatch(caller: &Node<Analyses>, call: &Call, child: &Node<Analyses>) -> Option<Cause> {
    let undeclared = &child.analysis.engines.undeclared;
    if undeclared.is_empty() {
        return None;
    }
    let readers = call_readers(call);
    let inputs = call.arguments.iter().map(|name| (format!("var.{name}"), readers.clone()));
    let outputs = caller.analysis.engines.outputs_read.get(&call.name).into_iter().flatten().cloned();
    inputs.chain(outputs).find_map(|(address, needing)| {
        let lacking = undeclared.get(&address)?.and(&needing).and(&readers);
        let why = format!("calls a module for {}, which only another engine's files declare", prose::code(address));
        (!lacking.is_empty()).then(|| Cause::certain(CauseKind::Mistake(why), call.place.clone(), &lacking))
    })
}
