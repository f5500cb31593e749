//! Compares the outputs of a module with those of its base.

use foldhash::HashSet;

use super::change::BumpReason;
use super::{Interface, WrittenCode, only_in, rename};
use crate::basics::prose::code;
use crate::modules::interface::{Bump, ChangeKind};

pub fn compare(old: &Interface, new: &Interface) -> Vec<BumpReason> {
    let (gone, came) = (only_in(&old.outputs, &new.outputs), only_in(&new.outputs, &old.outputs));
    let renames = rename::likely(&gone, &came, |a, b| {
        let (a, b) = (&old.outputs[a], &new.outputs[b]);
        Some(
            usize::from(WrittenCode::are_same(&a.value, &b.value))
                + usize::from(WrittenCode::are_same(&a.description, &b.description)),
        )
    });
    let change = |bump, kind, name: &str, place, description| {
        BumpReason::new(bump, kind, &format!("output.{name}"), place, description)
    };
    let mut changes = Vec::new();
    for name in gone {
        let description = format!("removes the output {}", code(name));
        let removed = |place, description| change(Bump::Major, ChangeKind::OutputRemoved, name, place, description);
        let removal = match renames.get(name) {
            Some(new_name) => {
                removed(&new.outputs[*new_name].place, format!("{description}, probably renamed to {}", code(new_name)))
            }
            None => removed(&old.outputs[name].place, description).in_base(),
        };
        changes.push(removal.advising("Keep each old output until the next major release.".to_owned()));
    }
    let new_names: HashSet<&str> = renames.into_values().collect();
    for (name, output) in new.outputs.iter().filter(|(name, _)| !new_names.contains(name.as_str())) {
        let Some(before) = old.outputs.get(name) else {
            let description = format!("adds the output {}", code(name));
            changes.push(change(Bump::Minor, ChangeKind::OutputAdded, name, &output.place, description));
            continue;
        };
        let restrictions = [
            ("sensitive", output.is_sensitive && !before.is_sensitive),
            ("ephemeral", output.is_ephemeral && !before.is_ephemeral),
        ];
        for (word, _) in restrictions.into_iter().filter(|(_, is_new)| *is_new) {
            let description = format!("makes the output {} {word}", code(name));
            changes.push(change(Bump::Major, ChangeKind::OutputRestricted, name, &output.place, description));
        }
    }
    changes
}
