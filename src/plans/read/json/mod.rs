//! Reads JSON documents in a row: plans, the events of `plan -json`, or what was passed by mistake.

mod change;
mod coverage;
mod document;
mod parse;
mod plan;
mod references;
mod secrets;
mod stream;

use document::JsonDocument;
pub use stream::diagnostic_of_event;
use stream::{Stream, StreamLine};

use super::MAX_PLANS;
use super::builder::PlanBuilder;
use super::fault::Fault;
use super::filters::Form;
use crate::basics::redact::{Detector, Redactor, Secrets};
use crate::plans::read::Filters;

/// What the documents of a text hold.
#[derive(Default)]
pub struct JsonContent<'m> {
    /// The plans, each with the redactor that knows its secrets.
    pub plans: Vec<(PlanBuilder, Redactor<'m>)>,
    /// How many runs of the engine they come from.
    pub runs: usize,
    /// Why a document that is no plan is none. Beside a plan in a log, it may be another program's output.
    pub stray: Option<Fault>,
    strays: usize,
    pub is_report: bool,
    /// The text goes on, or is broken up, with something other than JSON.
    pub is_mixed: bool,
}

/// The secrets of the plans among the documents of `texts`. `None` if a marked value cannot be read.
pub fn secrets_in(texts: &[impl AsRef<str>], detector: Detector) -> Option<Secrets> {
    let mut secrets = Secrets::default();
    for text in texts {
        let mut rest = text.as_ref().trim();
        while rest.starts_with('{') {
            let (document, end) = JsonDocument::parse(rest);
            if !document.has("@level") {
                secrets = secrets.merged(secrets::gather(&document, detector)?);
            }
            rest = rest[end.unwrap_or(rest.len())..].trim_start();
        }
    }
    Some(secrets)
}

/// Reads the documents of a whole file, or those taken from a log. A broken one spoils only the rest of its own text.
pub fn read<'m>(texts: &[impl AsRef<str>], filters: &'m Filters) -> JsonContent<'m> {
    let (mut found, mut stream) = (JsonContent::default(), None::<Stream>);
    let is_gap = |c: char| c.is_whitespace() || c == '\u{feff}';
    for text in texts {
        let mut rest = text.as_ref().trim_matches(is_gap);
        while !rest.is_empty() && !found.is_report && found.plans.len().max(found.strays) <= MAX_PLANS {
            if !rest.starts_with('{') {
                found.is_mixed = true;
                break;
            }
            let (document, end) = JsonDocument::parse(rest);
            let fault = end.err();
            found.is_mixed |= matches!(fault, Some(Fault::Damaged { .. }));
            let (source, tail) = rest.split_at(end.unwrap_or(rest.len()));
            if document.has("@level") || document.has("@message") {
                match serde_json::from_str::<StreamLine>(source) {
                    Ok(event) if event.is_noise() => {}
                    Ok(event) => {
                        found.end_stream(stream.take_if(|stream| stream.is_ended_by(&event)), filters);
                        stream.get_or_insert_default().take(event);
                    }
                    Err(error) => stream
                        .get_or_insert_default()
                        .refuse(fault.unwrap_or(Fault::Damaged { line: error.line(), column: error.column() })),
                }
            } else if let (Some(stream), Some(fault)) = (&mut stream, fault) {
                stream.refuse(fault);
            } else {
                found.add(&document, fault, filters);
            }
            rest = tail.trim_start_matches(is_gap);
        }
    }
    found.end_stream(stream, filters);
    if found.strays > MAX_PLANS {
        found.stray = None;
        found.plans.push((
            PlanBuilder::faulty(Fault::OverLimit(MAX_PLANS, "other JSON documents")),
            Redactor::new(&filters.mask),
        ));
    }
    found
}

impl<'m> JsonContent<'m> {
    /// Whether a whole document is no plan, state, event or report.
    pub fn has_strays(&self) -> bool {
        self.strays > 0
    }

    fn end_stream(&mut self, stream: Option<Stream>, filters: &'m Filters) {
        if let Some(stream) = stream {
            self.runs += stream.runs;
            let mut builder = stream.finish();
            filters.fingerprint_actions(&mut builder.plan, Form::Stream);
            self.plans.push((builder, Redactor::new(&filters.mask)));
        }
    }

    fn add(&mut self, document: &JsonDocument, fault: Option<Fault>, filters: &'m Filters) {
        let is_plan = document.has("planned_values") || document.has("resource_changes") || document.errored;
        // The objects in a plan have a `schema_version` too, which a stray brace can lift to the top.
        let may_be_cut_report = fault.is_some() && document.format_version.is_none();
        let refusal = match fault {
            _ if document.has("schema_version") && (document.has("plans") || may_be_cut_report) => {
                return self.is_report = true;
            }
            _ if is_plan => {
                self.runs += 1;
                return self.plans.push(plan::read(document, fault, filters));
            }
            Some(fault @ Fault::Damaged { .. }) if document.format_version.is_none() => return self.add_stray(fault),
            Some(fault) => fault,
            None if document.has("encrypted_data") => Fault::Encrypted,
            None if document.has("remote_plan_format") => Fault::Remote,
            None if document.has("lineage") || (document.has("values") && document.format_version.is_some()) => {
                Fault::State
            }
            None => return self.add_stray(Fault::OtherJson),
        };
        self.plans.push((PlanBuilder::faulty(refusal), Redactor::new(&filters.mask)));
    }

    fn add_stray(&mut self, fault: Fault) {
        (self.stray, self.strays) = (Some(fault), self.strays + 1);
    }
}
