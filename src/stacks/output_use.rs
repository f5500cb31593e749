//! One use that a stack makes of another's output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::holdings::Held;
use crate::basics::file::relative;
use crate::modules::module::Location;
use crate::plans::StaleRead;

/// One place at which a stack uses an output of another.
#[derive(Clone)]
pub struct OutputUse {
    /// The name of the stack that has the output.
    pub upstream: String,
    /// `None` where the code takes all outputs at once, or computes the name.
    pub output: Option<String>,
    /// The plan surely fails without the output.
    pub is_required: bool,
    /// Only a run can tell which state is read, and `after` names this stack.
    pub is_guess: bool,
    pub place: Location,
    /// The resources and unread modules that the value reaches, each with the arguments that it comes in by.
    pub resources: BTreeMap<Held, BTreeSet<String>>,
    /// The reader's own outputs that the value reaches.
    pub outputs: BTreeSet<String>,
}

impl OutputUse {
    /// Those of the upstream's `outputs` that are used here.
    pub fn among<'o>(&self, outputs: &'o BTreeSet<String>) -> impl Iterator<Item = &'o String> {
        outputs.iter().filter(|name| self.output.as_ref().is_none_or(|used| used == *name))
    }
}

/// What the `uses` of one reader make of the `altered` outputs of `upstream`. `None` if it uses none of them.
/// `top` is the checked folder.
pub fn stale_read(uses: &[OutputUse], upstream: &str, altered: &BTreeSet<String>, top: &Path) -> Option<StaleRead> {
    let uses = uses.iter().filter(|it| it.upstream == upstream && it.among(altered).next().is_some());
    let outputs: BTreeSet<&String> = uses.clone().flat_map(|it| it.among(altered)).collect();
    let resources: BTreeSet<&Held> = uses.clone().flat_map(|it| it.resources.keys()).collect();
    let place = &uses.min_by_key(|it| (&it.output, &it.place.source.path, it.place.offset))?.place;
    Some(StaleRead {
        stack: upstream.to_owned(),
        outputs: outputs.into_iter().cloned().collect(),
        resources: resources.into_iter().map(|held| held.address().as_str().to_owned()).collect(),
        obstacle: None,
        file: Some(relative(&place.source.path, top)),
        line: Some(place.line()),
    })
}
