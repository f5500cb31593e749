//! The engine's own errors, which come before all else.

use super::budget::{Slot, Tier, in_turns};
use super::writer::{Piece, Writer};
use crate::plan::Diagnostic;
use crate::prose::{self, code, printable, shortened};
use crate::render::summary;
use crate::report::Report;

const LEAD_ERRORS: usize = 3;
const MAX_LINES: usize = 20;

/// Each distinct error once, with the stacks that have it.
pub struct Failures<'a> {
    errors: Vec<(&'a Diagnostic, Vec<&'a str>, Slot)>,
    names_stacks: bool,
}

impl<'a> Failures<'a> {
    pub fn new(report: &'a Report) -> Self {
        let mut errors: Vec<(&Diagnostic, Vec<&str>)> = Vec::new();
        let mut places = foldhash::HashMap::default();
        for plan in &report.plans {
            for error in summary::errors(plan) {
                let place =
                    *places.entry((&error.summary, &error.detail, &error.file, error.line)).or_insert(errors.len());
                match errors.get_mut(place) {
                    Some((_, stacks)) if stacks.last() == Some(&plan.name.as_str()) => {}
                    Some((_, stacks)) => stacks.push(&plan.name),
                    None => errors.push((error, vec![&plan.name])),
                }
            }
        }
        let ranks = in_turns(errors.iter().map(|(_, stacks)| stacks[0]));
        let slot = |rank| {
            if rank < LEAD_ERRORS { Slot(Tier::Lead, rank) } else { Slot::split(rank, 20, Tier::Samples, Tier::Asides) }
        };
        let errors = errors.into_iter().zip(ranks).map(|((error, stacks), rank)| (error, stacks, slot(rank))).collect();
        Self { errors, names_stacks: report.plans.len() > 1 }
    }

    pub fn write(&self, writer: &mut Writer) {
        for errors in self.errors.chunk_by(|a, b| a.1 == b.1) {
            let stacks =
                if self.names_stacks { prose::list(errors[0].1.iter().map(code), 5) } else { "The plan".to_owned() };
            writer.section(&format!("**{stacks} failed:**\n\n"), "", |writer| {
                write_diagnostics(writer, errors.iter().map(|(error, _, slot)| (*error, *slot)), Piece::EngineError);
            });
        }
    }
}

pub fn write_diagnostics<'a>(
    writer: &mut Writer,
    diagnostics: impl Iterator<Item = (&'a Diagnostic, Slot)>,
    piece: Piece,
) {
    writer.fence("text", |writer| {
        let mut is_first = true;
        for (diagnostic, slot) in diagnostics {
            if !writer.takes(slot, piece) {
                continue;
            }
            if !std::mem::take(&mut is_first) {
                writer.line("");
            }
            let mut lines = summary::diagnostic(diagnostic).flat_map(|line| wrapped(&shortened(&line, 1_500)));
            lines.by_ref().take(MAX_LINES).for_each(|line| writer.code_line(&printable(&line)));
            if lines.next().is_some() {
                writer.code_line("  …");
            }
        }
    });
}

/// GitHub does not wrap a code block, and an engine writes a paragraph as one line.
fn wrapped(line: &str) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in line.split_inclusive(' ') {
        match lines.last_mut() {
            Some(last) if last.len() + word.len() <= 100 || last.trim().is_empty() => *last += word,
            _ => lines.push(format!("  {word}")),
        }
    }
    lines.into_iter().map(|line| line.trim_end().to_owned()).collect()
}
