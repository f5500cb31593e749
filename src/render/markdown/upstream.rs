//! What one stack's outputs do to the others: in sentences, and as a graph where three or more are joined.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::budget::{Slot, Tier};
use super::inline;
use super::writer::Writer;
use crate::basics::prose::{self, code, shortened};
use crate::plans::{Plan, Resource};
use crate::render::{mermaid_text, summary};
use crate::report::Report;

const MAX_SENTENCES: usize = 15;
const NAMED_RESOURCES: usize = 4;
const DOTTED: &str = "-.->";
/// Fewer stacks need no picture, and more make one that nobody can read.
const DRAWN_STACKS: std::ops::RangeInclusive<usize> = 3..=20;

/// The section, ready to be written at any cut.
pub struct UpstreamSection {
    sentences: Vec<String>,
    graph: Vec<String>,
}

impl UpstreamSection {
    pub fn new(report: &Report) -> Self {
        Self { sentences: report.plans.iter().flat_map(sentences).collect(), graph: graph(&report.plans) }
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.section("#### Across stacks\n\n", "", |writer| {
            if writer.wants(Slot(Tier::Rows, 0)) {
                writer.fence("mermaid", |writer| self.graph.iter().for_each(|line| writer.code_line(line)));
                self.write_legend(writer);
            }
            let shown =
                (0..self.sentences.len().min(MAX_SENTENCES)).take_while(|it| writer.wants(Slot(Tier::Rows, *it)));
            let shown = shown.count();
            writer.section("", "\n", |writer| {
                for sentence in &self.sentences[..shown] {
                    writer.line(&format!("- {}", inline::text(sentence)));
                }
                if shown > 0 && shown < self.sentences.len() {
                    writer.line(&format!("- … and {} more.", self.sentences.len() - shown));
                }
            });
        });
    }

    fn write_legend(&self, writer: &mut Writer) {
        if !self.graph.is_empty() {
            let has_dots = self.graph.iter().any(|line| line.contains(DOTTED));
            let dotted =
                if has_dots { " Where it is dotted, that stack was not previewed with the new values." } else { "" };
            writer.block(&format!("<sub>An arrow leads to a stack that reads a changed output.{dotted}</sub>"));
        }
    }
}

/// The losses of a plan have a list of their own, which gives their causes.
fn sentences(plan: &Plan) -> Vec<String> {
    let caused = || plan.resources.iter().filter(|resource| !resource.caused_by.is_empty());
    let mut groups: IndexMap<(&str, String), Vec<&Resource>> = IndexMap::new();
    for resource in caused().filter(|resource| !resource.is_loss()) {
        groups.entry((resource.action.verb(), resource.cause())).or_default().push(resource);
    }
    let name = code(&plan.name);
    let sentence = |((verb, cause), resources): ((&str, String), Vec<&Resource>)| {
        format!("{name} {verb} {}{cause}.", prose::list(resources.iter().map(|it| code(&it.address)), NAMED_RESOURCES))
    };
    match summary::upstream(plan).filter(|_| caused().next().is_none()) {
        Some(upstream) => vec![format!("{name} is {upstream}.")],
        None => groups.into_iter().map(sentence).collect(),
    }
}

/// The lines of a Mermaid flowchart. An arrow is dotted where its reader was not previewed.
fn graph(plans: &[Plan]) -> Vec<String> {
    let mut edges = BTreeMap::new();
    for plan in plans {
        edges.extend(plan.upstream.iter().map(|upstream| ((upstream, &plan.name), "-->")));
        edges.extend(plan.stale_reads.iter().map(|read| ((&read.stack, &plan.name), DOTTED)));
    }
    let names: BTreeSet<&String> = edges.keys().flat_map(|(from, to)| [*from, *to]).collect();
    // Pairs that stand apart, as the environments of two folders do, are as clear in words.
    if !DRAWN_STACKS.contains(&names.len()) || names.len() == 2 * edges.len() {
        return Vec::new();
    }
    let numbers: BTreeMap<&String, usize> = names.into_iter().zip(0..).collect();
    let by_name: BTreeMap<&String, &Plan> = plans.iter().map(|plan| (&plan.name, plan)).collect();
    let mut lines = vec!["flowchart LR".to_owned()];
    for (name, number) in &numbers {
        let what = by_name.get(name).map(|plan| format!("<br>{}", mermaid_text(&summary::stack(plan))));
        lines.push(format!("  s{number}[\"{}{}\"]", mermaid_text(&shortened(name, 80)), what.unwrap_or_default()));
    }
    lines.extend(edges.iter().map(|((from, to), arrow)| format!("  s{} {arrow} s{}", numbers[from], numbers[to])));
    lines
}
