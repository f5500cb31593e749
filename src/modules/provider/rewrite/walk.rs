//! Goes through one top-level block, and finds the instruction for each argument, nested block and omission.

use super::instruction::{Instruction, Weight};
use super::scope::{Scope, content};
use super::subject::Subject;
use super::table::{self, How};
use super::{argument, block};
use crate::modules::hcl::Block;
use crate::modules::module::Config;
use crate::modules::provider::references::BlockInFile;

pub fn top_block<'a>(
    config: &'a Config<'a>,
    subject: &Subject,
    part: BlockInFile<'a>,
    is_whole: bool,
) -> Vec<Instruction> {
    if subject.rows().next().is_none() {
        return Vec::new();
    }
    let (file, block) = part;
    Scope { config, subject, file, top: block, block, path: "", new_path: "", is_whole }.instructions()
}

impl Scope<'_, '_> {
    fn instructions(self) -> Vec<Instruction> {
        let mut instructions = argument::all(self);
        let mut kinds: Vec<&str> = self.body().blocks.iter().map(Block::made).collect();
        kinds.sort_unstable();
        kinds.dedup();
        for kind in kinds {
            instructions.extend(self.nested(kind));
        }
        let omissions = self.omissions(&instructions);
        instructions.extend(omissions);
        instructions
    }

    /// The instructions for the nested blocks of one kind, and for what is inside them.
    fn nested(self, kind: &str) -> Vec<Instruction> {
        let path = table::joined(self.path, kind);
        // A row that lists values is about an argument.
        let row =
            self.subject.rows_for(&path).find(|row| row.singles().next().is_none() && self.subject.is_telling(row));
        let new_path = match row {
            Some(row) if row.how == How::Dissolve => self.new_path.to_owned(),
            Some(row) if row.to != row.path => row.to.to_owned(),
            _ => table::joined(self.new_path, kind),
        };
        let inside =
            |block| (block, Scope { block, path: &path, new_path: &new_path, is_whole: true, ..self }.instructions());
        let blocks: Vec<_> = self.body().blocks.iter().filter(|block| block.made() == kind).map(inside).collect();
        match row {
            Some(row) => block::instructions(self, row, blocks),
            None => blocks.into_iter().flat_map(|(_, instructions)| instructions).collect(),
        }
    }

    /// The changed defaults that this block leans on, and what it must now set.
    fn omissions(self, others: &[Instruction]) -> Vec<Instruction> {
        let subject = self.subject;
        let mut instructions = Vec::new();
        for row in subject.rows().filter(|row| self.is_whole && row.is_about_omission()) {
            let name = table::last_name(row.path);
            let mut former = subject.former(row.path).filter_map(|path| table::inside(path, self.path));
            let is_supplied = self.has(name)
                || self.has(table::last_name(row.to))
                || former.any(|name| self.has(name))
                || others.iter().any(|other| other.written == Some(row.path));
            if table::parent(row.path) != self.path || is_supplied || !subject.has(row.path) {
                continue;
            }
            let weight = match row.how {
                How::Require if subject.required(self.path).contains(&name) => Weight::Doubtful,
                // The environment may give a provider its settings.
                How::Require if subject.is_news(row) && row.kind != "provider" => Weight::Refused,
                How::Require if subject.is_news(row) => Weight::Changed,
                _ if subject.is_news(row) => Weight::NewDefault,
                _ => continue,
            };
            let mut instruction = subject.instruction(row, self.file.source.at(self.block.span.start), "omits", weight);
            if let (How::Require, Some(literal)) = (row.how, row.singles().next())
                && let Some(edit) = argument::add(self, content(self.block), &[format!("{name} = {literal}")])
            {
                subject.rewrite(&mut instruction, row, vec![edit]);
            }
            instructions.push(instruction);
        }
        instructions
    }
}
