//! The fold with the suggested fixes.

use indexmap::IndexMap;

use super::budget::{Slot, Tier};
use super::inline;
use super::writer::{Piece, Writer};
use crate::basics::fix::{Fix, Snippet};
use crate::basics::prose::{printable, shortened};
use crate::render::finding_group::FindingGroup;
use crate::render::summary;
use crate::report::Report;

/// How many fixes are kept as long as the first diffs are.
const SAMPLES: usize = 20;
const MAX_SNIPPET_LINES: usize = 100;

/// Each distinct fix once. Those with one description, such as the `moved` blocks of a module, share a code block.
pub struct Fixes<'a> {
    /// By description and language, the distinct snippets, each with its rank.
    blocks: IndexMap<(&'a str, &'static str), IndexMap<Option<&'a str>, usize>>,
    summary: String,
}

impl<'a> Fixes<'a> {
    pub fn new<'g>(report: &Report, groups: impl Iterator<Item = &'g FindingGroup<'a>>) -> Self
    where
        'a: 'g,
    {
        let mut blocks: IndexMap<_, IndexMap<_, _>> = IndexMap::new();
        for (rank, fix) in groups.flat_map(FindingGroup::fixes).enumerate() {
            let block = blocks.entry((fix.description.as_str(), language(fix))).or_default();
            block.entry(fix.snippet.as_ref().map(Snippet::text)).or_insert(rank);
        }
        let shown: usize = blocks.values().map(IndexMap::len).sum();
        let command = "<code>tfcheck check --fix</code>";
        let summary = match summary::safe_fixes(report) {
            0 => format!("Suggested fixes: {shown}"),
            safe if safe == shown => format!("Suggested fixes: {safe}, which {command} applies"),
            safe => format!("Suggested fixes, of which {command} applies {safe}"),
        };
        Self { blocks, summary }
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.details(&self.summary, false, |writer| {
            for ((description, language), snippets) in &self.blocks {
                let slot = |rank: usize| Slot::split(rank, SAMPLES, Tier::Samples, Tier::Fixes);
                let kept: Vec<_> = snippets.iter().filter(|(_, rank)| writer.takes(slot(**rank), Piece::Fix)).collect();
                if kept.is_empty() {
                    continue;
                }
                let description = inline::text(description.trim_end_matches([':', '.']));
                writer.block(&format!("{description}{}", if language.is_empty() { '.' } else { ':' }));
                writer.fence(language, |writer| {
                    for (index, snippet) in kept.iter().filter_map(|(snippet, _)| **snippet).enumerate() {
                        if index > 0 {
                            writer.line("");
                        }
                        for line in snippet.lines().take(MAX_SNIPPET_LINES) {
                            writer.code_line(&printable(&shortened(line, 1_000)));
                        }
                    }
                });
            }
        });
    }
}

/// The language of the fix's code block, which is empty for a fix that is only words.
fn language(fix: &Fix) -> &'static str {
    match fix.snippet {
        Some(Snippet::Diff(_)) => "diff",
        Some(Snippet::Hcl(_)) => "hcl",
        None => "",
    }
}
