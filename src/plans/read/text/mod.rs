//! Reads the text that `plan` and `show` print. It follows the structure, so that text in a value or a message never
//! passes for part of a plan.
//!
//! The `Reader` here goes from line to line. `marker.rs` knows the lines that open and close the parts of a plan,
//! `header.rs` those in front of a resource, and `diagnostic.rs` errors and warnings. A `Printed` plan keeps each
//! resource's lines, and `body/` parses them once all are known.

mod body;
mod condense;
pub mod diagnostic;
mod extent;
mod header;
mod legacy;
mod marker;
mod message;
mod pair;
mod printed;
mod quoted;
mod secrets;
mod tree;
mod values;

use body::BodyLines;
use diagnostic::Surroundings;
use extent::{is_blank, is_remark, is_start_of_more, split_body};
use header::Opener;
pub use marker::Marker;
use marker::starts_json;
use printed::{Printed, PrintedPart};

use super::builder::{MAX_RESOURCES, PlanBuilder};
use super::fault::Fault;
use super::sources::PrintedSources;
use super::{Filters, MAX_PLANS};
use crate::basics::finding::Severity;
use crate::basics::redact::Redactor;
use crate::plans::diff::Differ;
use crate::plans::log::BREAK;
use crate::plans::{Action, Address, Edit, Partial, Resource};

/// What the lines of one unit hold.
#[derive(Default)]
pub struct TextContent {
    pub plans: Vec<PlanBuilder>,
    /// Messages and module sources, if there is no plan for them to belong to.
    pub surroundings: PlanBuilder,
    /// The state was refreshed for a plan that is not there.
    pub is_cut: bool,
    pub shows_state: bool,
    /// The JSON documents among the lines.
    pub json: Vec<String>,
}

struct Reader<'a> {
    /// The lines that are still to be read.
    lines: &'a [&'a str],
    filters: &'a Filters,
    redactor: &'a Redactor<'a>,
    /// The log has lost its blank lines, as Terragrunt's has.
    is_dense: bool,
    plan: Printed<'a>,
    sources: PrintedSources<'a>,
    /// A refresh has started since the plan's totals, so another plan is due.
    awaits_plan: bool,
    /// An `init` has started since the plan's totals, so an error is no longer that plan's.
    has_moved_on: bool,
    /// The address in a comment above an action.
    action_address: Option<&'a str>,
    found: TextContent,
}

/// Reads every printed plan and message among `lines`, and sets the JSON documents aside.
pub fn read(lines: &[&str], filters: &Filters, redactor: &Redactor) -> TextContent {
    let content = lines.iter().rposition(|line| !is_blank(line)).map_or(&[][..], |last| &lines[..=last]);
    let mut reader = Reader {
        lines: content,
        filters,
        redactor,
        is_dense: !content.iter().any(|line| *line != BREAK && is_blank(line)),
        plan: Printed::default(),
        sources: PrintedSources::default(),
        awaits_plan: false,
        has_moved_on: false,
        action_address: None,
        found: TextContent::default(),
    };
    // `show` of 0.11 prints the resources and nothing else.
    let mut printed = content.iter().filter(|line| !is_blank(line)).peekable();
    if printed.peek().is_some_and(|line| legacy::resource(line).is_some())
        && printed.all(|line| legacy::is_attribute(line) || legacy::resource(line).is_some())
    {
        (reader.plan.stage, reader.plan.has_ending) = (PrintedPart::Actions, true);
    }
    while !reader.lines.is_empty() && reader.found.plans.len() <= MAX_PLANS {
        let length = reader.step().max(1);
        reader.lines = reader.lines.get(length..).unwrap_or_default();
    }
    if content.last().is_some_and(|line| is_start_of_more(line)) {
        reader.plan.builder.refuse(Fault::CutShort);
    }
    reader.finish()
}

impl<'a> Reader<'a> {
    /// Reads what starts at the next line, and returns its length.
    fn step(&mut self) -> usize {
        let Some(&line) = self.lines.first().filter(|line| !is_blank(line)) else { return 1 };
        if let Some((marker, engine)) = Marker::parse(line) {
            let length = self.follow(marker);
            self.plan.builder.plan.engine = self.plan.builder.plan.engine.or(engine);
            return length;
        }
        self.resource().or_else(|| self.message()).or_else(|| self.json()).unwrap_or_else(|| {
            self.sources.read(line);
            self.found.shows_state |= line.starts_with("resource \"") || line.starts_with("The state file is empty");
            1
        })
    }

    fn follow(&mut self, marker: Marker) -> usize {
        match marker {
            Marker::Init => self.has_moved_on |= self.plan.stage >= PrintedPart::Totals,
            Marker::Invocations => {}
            Marker::Refresh if self.plan.stage >= PrintedPart::Totals => self.awaits_plan = true,
            Marker::Refresh => self.plan.stage = self.plan.stage.max(PrintedPart::Refresh),
            Marker::Drift => {
                self.enter(PrintedPart::Drift);
                self.plan.read_drift_heading(self.lines);
            }
            Marker::Legend => self.enter(PrintedPart::Legend),
            Marker::OlderLegend => {
                let is_first = self.plan.stage == PrintedPart::Idle;
                self.enter(PrintedPart::Legend);
                self.plan.is_from_older_show = is_first;
            }
            Marker::Deferred => {
                // The note follows the sentence that there are no changes yet.
                if !self.plan.builder.plan.partial.contains(&Partial::Deferred) {
                    self.enter(PrintedPart::Deferred);
                }
                self.plan.builder.mark(Partial::Deferred);
            }
            Marker::Actions | Marker::ActionsThenError => {
                self.enter(PrintedPart::Actions);
                self.plan.builder.failed |= matches!(marker, Marker::ActionsThenError);
            }
            Marker::Totals(stated) => {
                self.enter(PrintedPart::Totals);
                self.plan.stated = Some(stated);
            }
            Marker::Outputs => return 1 + self.outputs(),
            Marker::OnlyOutputs if self.plan.stage == PrintedPart::Outputs => {
                (self.plan.has_ending, self.plan.builder.applyable) = (true, true);
            }
            Marker::NoChanges => self.end(None),
            Marker::NoDrift => self.end(Some(Partial::RefreshOnly)),
            Marker::NothingYet => self.end(Some(Partial::Deferred)),
            Marker::RefreshOnly if self.plan.stage == PrintedPart::Drift => {
                self.plan.has_ending = true;
                self.plan.stage = PrintedPart::Totals;
                self.plan.builder.mark(Partial::RefreshOnly);
            }
            Marker::Targeted => self.plan.builder.mark(Partial::Targeted),
            Marker::Failed => {
                self.end(None);
                self.plan.builder.failed = true;
            }
            Marker::Rule | Marker::Footer if self.plan.stated.is_some() => self.plan.stage = PrintedPart::Ended,
            Marker::OnlyOutputs | Marker::RefreshOnly | Marker::Rule | Marker::Footer => {}
        }
        1
    }

    /// A part that does not come after the present one belongs to the next plan.
    fn enter(&mut self, stage: PrintedPart) {
        if stage <= self.plan.stage {
            self.start_next();
        }
        self.plan.stage = stage;
        self.plan.builder.plan.module_sources.append(&mut self.sources.found);
    }

    /// Ends a plan at one of the sentences that stand in place of any actions.
    fn end(&mut self, partial: Option<Partial>) {
        self.enter(PrintedPart::Legend);
        (self.plan.stage, self.plan.has_ending) = (PrintedPart::Ended, true);
        if let Some(partial) = partial {
            self.plan.builder.mark(partial);
        }
    }

    fn start_next(&mut self) {
        self.found.plans.push(std::mem::take(&mut self.plan).finish(self.filters, self.redactor));
        (self.awaits_plan, self.has_moved_on) = (false, false);
    }

    fn outputs(&mut self) -> usize {
        self.enter(PrintedPart::Outputs);
        let lines = &self.lines[1..];
        let reach = lines.iter().take_while(|line| is_blank(line) || line.starts_with("  ")).count();
        self.plan.output_lines = &lines[..reach];
        let body = body::parse(&lines[..reach], Edit::Update);
        let outputs = tree::attributes(&body.contents, Edit::Update, &mut Differ::new(self.redactor));
        let is_unlisted = !self.plan.resources.is_empty() && self.plan.stated.is_none();
        if !body.is_whole || is_unlisted || (outputs.is_empty() && reach == lines.len()) {
            self.plan.builder.refuse(Fault::CutShort);
        }
        for (name, mut change) in outputs.into_iter().filter(|(_, change)| change.edit != Edit::NoOp) {
            condense::output(&mut change);
            self.plan.builder.plan.outputs.insert(name.to_string(), change);
        }
        reach
    }

    /// A resource or an action, with the comments above it.
    fn resource(&mut self) -> Option<usize> {
        let line = *self.lines.first()?;
        if self.plan.stage == PrintedPart::Actions
            && let Some(resource) = legacy::resource(line)
        {
            let lines = &self.lines[1..];
            let length = lines.iter().take_while(|line| **line == BREAK || legacy::is_attribute(line)).count();
            self.add(resource, BodyLines::Flat(&lines[..length]));
            return Some(1 + length);
        }
        let comment = header::comment(line);
        if let Some((address, phrase)) = comment.or(line.strip_prefix("    # ")).map(header::split_address)
            && (phrase.is_empty() || phrase.starts_with("will be invoked"))
            && Address::new(address).is_action()
        {
            self.action_address = Some(address);
            return Some(1);
        }
        let mut resource = comment.and_then(header::resource);
        let mut start = usize::from(resource.is_some());
        if let Some(resource) = &mut resource {
            for remark in self.lines[1..].iter().take_while(|line| is_remark(line)) {
                if let Some(remark) = header::comment(remark) {
                    header::add_remark(resource, remark);
                }
                start += 1;
            }
        }
        let is_listing = matches!(self.plan.stage, PrintedPart::Drift | PrintedPart::Deferred | PrintedPart::Actions);
        let Some(opener) = self.lines.get(start).and_then(|line| Opener::parse(line)) else {
            if let Some(resource) = resource.filter(|resource| is_listing && resource.action != Action::Unknown) {
                self.add(resource, BodyLines::Nested(&[]));
            }
            return (start > 0).then_some(start);
        };
        let is_action = opener.mode == "action" && self.plan.stage >= PrintedPart::Actions;
        if !is_listing && !is_action && resource.is_none() {
            return None;
        }
        let (body, length) = if opener.is_empty { (&[][..], 0) } else { split_body(&self.lines[start + 1..]) };
        if is_action {
            self.invoke(&opener, body);
        } else {
            let mut resource =
                resource.unwrap_or_else(|| Resource::new(Address::new(opener.address()), Action::Unknown));
            // People trim a plan to start at its first resource. Deferred ones can follow the last sentence.
            if !is_listing && !comment.is_some_and(|comment| comment.ends_with(" was deferred")) {
                self.enter(PrintedPart::Actions);
            }
            opener.confirm(&mut resource);
            self.add(resource, BodyLines::Nested(body));
        }
        Some(start + 1 + length)
    }

    fn add(&mut self, mut resource: Resource, body: BodyLines<'a>) {
        match self.plan.stage {
            _ if self.plan.resources.len() + self.plan.drift.len() >= MAX_RESOURCES => {
                self.plan.builder.refuse(Fault::OverLimit(MAX_RESOURCES, "resources"));
            }
            PrintedPart::Actions => self.plan.resources.push((resource, body)),
            PrintedPart::Drift => {
                if resource.action == Action::Unknown {
                    resource.action = Action::Update;
                }
                self.plan.drift.push((resource, body));
            }
            _ => {}
        }
    }

    /// Up to 1.15 a triggered action is printed without its address. It is in the module of the resource above it.
    fn invoke(&mut self, opener: &Opener, body: &'a [&'a str]) {
        let trigger = self.plan.resources.last().map(|(resource, _)| &resource.address);
        let module = trigger.and_then(|address| address.as_str().get(..address.module_length())).unwrap_or_default();
        let address = self.action_address.take().map_or_else(|| module.to_owned() + &opener.address(), str::to_owned);
        self.plan.builder.plan.invocations.push(address);
        self.plan.action_lines.push(body);
    }

    fn message(&mut self) -> Option<usize> {
        let is_error = self.lines.first().and_then(|line| diagnostic::severity(line)) == Some(Severity::Error);
        if is_error && (self.awaits_plan || self.has_moved_on) {
            self.start_next();
            self.plan.stage = PrintedPart::Refresh;
        }
        let setting = Surroundings { is_dense: self.is_dense, is_after_plan: self.plan.stage >= PrintedPart::Totals };
        diagnostic::read(self.lines, setting, &mut self.plan.builder)
    }

    /// A document on one line, or indented over many.
    fn json(&mut self) -> Option<usize> {
        let first = self.lines.first().filter(|line| starts_json(line))?;
        let is_inside = |line: &&&str| is_blank(line) || line.starts_with([' ', '\t']);
        let inside = if first.trim_end() == "{" { self.lines[1..].iter().take_while(is_inside).count() } else { 0 };
        let is_closed = inside > 0 && self.lines.get(1 + inside).is_some_and(|line| line.trim_end() == "}");
        let length = 1 + inside + usize::from(is_closed);
        let lines = self.lines[..length].iter().filter(|line| **line != BREAK);
        self.found.json.push(lines.flat_map(|line| [line, "\n"]).collect());
        Some(length)
    }

    fn finish(mut self) -> TextContent {
        self.plan.builder.plan.module_sources.append(&mut self.sources.found);
        self.found.is_cut = self.awaits_plan || self.plan.stage == PrintedPart::Refresh;
        if self.plan.stage > PrintedPart::Refresh {
            self.start_next();
        }
        TextContent { surroundings: self.plan.builder, ..self.found }
    }
}
