//! The engine's own errors, which come before all else.

use indexmap::{IndexMap, IndexSet};

use super::budget::{Slot, Tier, in_turns};
use super::writer::{Piece, Writer};
use crate::basics::prose::{self, code, printable, shortened};
use crate::plans::Diagnostic;
use crate::render::summary;
use crate::report::Report;

const LEAD_ERRORS: usize = 3;
const MAX_LINES: usize = 20;

/// The section with each distinct error once.
pub struct Failures<'a> {
    failures: Vec<Failure<'a>>,
    names_stacks: bool,
}

/// One error, with the addresses and the stacks of all its occurrences.
struct Failure<'a> {
    error: Diagnostic,
    stacks: IndexSet<&'a str>,
    slot: Slot,
}

impl<'a> Failures<'a> {
    pub fn new(report: &'a Report) -> Self {
        let mut distinct: IndexMap<_, (&Diagnostic, IndexSet<&String>, IndexSet<&str>)> = IndexMap::new();
        for plan in &report.plans {
            for error in summary::errors(plan) {
                let key = (&error.summary, &error.detail, &error.file, error.line);
                let (_, addresses, stacks) = distinct.entry(key).or_insert((error, IndexSet::new(), IndexSet::new()));
                addresses.extend(&error.addresses);
                stacks.insert(&plan.name);
            }
        }
        let ranks = in_turns(distinct.values().map(|(_, _, stacks)| stacks.first()));
        let mut failures = Vec::new();
        for ((error, addresses, stacks), rank) in distinct.into_values().zip(ranks) {
            let later = Slot::split(rank, 20, Tier::Samples, Tier::Asides);
            let slot = if rank < LEAD_ERRORS { Slot(Tier::Lead, rank) } else { later };
            let error = Diagnostic { addresses: addresses.into_iter().cloned().collect(), ..error.clone() };
            failures.push(Failure { error, stacks, slot });
        }
        Self { failures, names_stacks: report.plans.len() > 1 }
    }

    pub fn write(&self, writer: &mut Writer) {
        for failures in self.failures.chunk_by(|a, b| a.stacks == b.stacks) {
            let stacks = if self.names_stacks {
                prose::list(failures[0].stacks.iter().map(code), 5)
            } else {
                "The plan".to_owned()
            };
            writer.section(&format!("**{stacks} failed:**\n\n"), "", |writer| {
                write_diagnostics(writer, failures.iter().map(|it| (&it.error, it.slot)), Piece::EngineError);
            });
        }
    }
}

/// Writes errors or warnings as one code block. `piece` names those that do not fit.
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
            for line in lines.by_ref().take(MAX_LINES) {
                writer.code_line(&printable(&line));
            }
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
