//! One block of the code, as the rewrites of the items in it see it.

use super::instruction::Instruction;
use super::subject::Subject;
use super::table;
use super::text::Text;
use crate::modules::hcl::{Block, Body, ByteRange};
use crate::modules::module::{Config, File};

/// One body, with all that a rewrite of an item in it needs.
#[derive(Clone, Copy)]
pub struct Scope<'a, 's> {
    pub config: &'a Config<'a>,
    pub subject: &'s Subject<'s>,
    pub file: &'a File<'a>,
    pub top: &'a Block<'a>,
    /// The block as it is written, which may be a `dynamic` one.
    pub block: &'a Block<'a>,
    pub path: &'s str,
    /// The path that the block has once it is rewritten.
    pub new_path: &'s str,
    /// Whether the block is all that the engine sees, so that what it lacks is omitted.
    pub is_whole: bool,
}

impl<'a> Scope<'a, '_> {
    pub fn body(self) -> &'a Body<'a> {
        &content(self.block).body
    }

    pub fn text(self) -> Option<Text<'a>> {
        Text::of(self.file)
    }

    pub fn has(self, name: &str) -> bool {
        names(self.body()).any(|it| it == name)
    }

    /// Notes that the instruction gives this block the first name of `path` that lies inside it.
    pub fn supply(self, instruction: &mut Instruction, path: &str) {
        let Some(name) = table::inside(path, self.new_path).and_then(|rest| rest.split('.').next()) else { return };
        let name = table::joined(&table::joined(&self.subject.spelling, self.path), name);
        instruction.supplies = Some((self.block.span.start, name));
    }
}

/// The block that holds the arguments: this one, or the `content` of a `dynamic` one.
pub fn content<'b, 'a>(block: &'b Block<'a>) -> &'b Block<'a> {
    block.body.blocks_named("content").next().filter(|_| block.name == "dynamic").unwrap_or(block)
}

/// The names of the arguments and nested blocks.
pub fn names<'a>(body: &'a Body<'a>) -> impl Iterator<Item = &'a str> {
    body.attributes.iter().map(|attribute| attribute.name).chain(body.blocks.iter().map(Block::made))
}

/// The span of a name that starts at `start`.
pub fn name_span(start: usize, name: &str) -> ByteRange {
    ByteRange { start, end: start + name.len() }
}
