//! What is kept of a folder's code to tell whether it is a stack, and what it may depend on.

use std::path::PathBuf;

use super::read::READ_TYPES;
use crate::modules::hcl::Block;
use crate::modules::module::{FilePurpose, Parsed, PathRead, Syntax, mentions};
use crate::modules::terragrunt::STACK_FILE;

/// What a folder's files say about whether it is planned by itself, and whether they can be trusted to say so.
#[derive(Default)]
pub struct Traits {
    pub keeps_state: bool,
    pub reads_state: bool,
    /// The texts in the code that look like paths.
    pub mentions: Vec<PathRead>,
    /// Some variable has no default, and there is neither a file of values nor a lock file.
    pub needs_inputs: bool,
    /// The code has no block that makes or gives anything.
    pub only_declares: bool,
    pub has_stack_file: bool,
    /// A file that cannot be read, and so may call or read anything.
    pub unreadable: Option<PathBuf>,
}

impl Traits {
    pub fn of(parsed: &Parsed) -> Self {
        let paths = parsed.files.list(parsed.dir).unwrap_or_default();
        let has_values = paths.iter().filter_map(|path| path.to_str()).any(|path| {
            path.ends_with(".tfvars") || path.ends_with(".tfvars.json") || path.ends_with(".terraform.lock.hcl")
        });
        let code = || parsed.trees.iter().filter(|file| file.name.purpose != FilePurpose::Test);
        let blocks = |name| code().flat_map(move |file| file.body.blocks_named(name));
        let is_state = |block: &Block| matches!(block.name, "backend" | "cloud" | "state_store");
        let invalid = code().find(|file| matches!(file.syntax, Syntax::Invalid(_) | Syntax::Unread(_)));
        let stack_file = paths.iter().find(|path| path.ends_with(STACK_FILE));
        let unlisted = parsed.error.as_ref().map(|_| parsed.dir.to_owned());
        Self {
            keeps_state: blocks("terraform").any(|block| block.body.blocks.iter().any(is_state)),
            reads_state: blocks("data").any(|block| READ_TYPES.contains(&block.label(0))),
            mentions: parsed.views.iter().flat_map(|view| mentions::in_code(&view.config)).collect(),
            needs_inputs: !has_values && blocks("variable").any(|block| block.body.attribute("default").is_none()),
            only_declares: ["resource", "module", "output"].iter().all(|name| blocks(name).next().is_none()),
            has_stack_file: stack_file.is_some(),
            unreadable: invalid.map(|file| &file.source.path).or(stack_file).cloned().or(unlisted),
        }
    }
}
