//! Whether a change has touched what a piece of advice about a constraint is about.

use super::ModuleFacts;

/// Whether there is a base, and the module's constraints admit what they did before the change.
pub fn constraints_are_as_before(facts: &ModuleFacts) -> bool {
    let Some(base) = facts.base else { return false };
    match &facts.before {
        Some(before) => before.admitted() == facts.compatibility.admitted(),
        // The module is either new or out of the change's reach.
        None => {
            let dir = &facts.node().dir;
            let mut below = base.files.range(dir.clone()..).take_while(|(path, _)| path.starts_with(dir));
            !below.any(|(path, _)| path.parent() == Some(dir))
        }
    }
}

/// Whether that holds, and the same releases can run the code too.
pub fn releases_are_as_before(facts: &ModuleFacts) -> bool {
    constraints_are_as_before(facts)
        && facts.before.as_ref().is_none_or(|before| before.unfit == facts.compatibility.unfit)
}
