//! Why a resource is destroyed or replaced, in the words that findings and renderers share.

use super::upstream::changed_outputs;
use super::{Action, Resource};
use crate::basics::prose::{self, code};

impl Resource {
    /// The top-level attributes that force the replacement, or hold something that does.
    pub fn forcing_attributes(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().filter(|(_, change)| change.forces()).map(|(name, _)| &**name)
    }

    /// The end of a sentence about the action: `, because a changes`, ` (tainted)`, or nothing.
    pub fn cause(&self) -> String {
        if !self.caused_by.is_empty() {
            return format!(", because {}", changed_outputs(&self.caused_by));
        }
        let forcing: Vec<String> = match self.action {
            Action::Replace => self.forcing_attributes().map(code).collect(),
            _ => Vec::new(),
        };
        match (forcing.len(), &self.reason) {
            (0, Some(reason)) => format!(" ({})", prose::printable(&prose::shortened(reason, 200))),
            (0, None) => String::new(),
            (1, _) => format!(", because {} changes", forcing[0]),
            _ => format!(", because {} change", prose::list(forcing, 5)),
        }
    }
}

impl Action {
    /// What a plan does to an object: `destroys`.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Create => "creates",
            Self::Update => "updates",
            Self::Replace => "replaces",
            Self::Delete => "destroys",
            Self::Read => "reads",
            Self::Forget => "forgets",
            Self::NoOp => "keeps",
            Self::Unknown => "takes an unknown action on",
        }
    }
}
