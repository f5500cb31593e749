//! The parts of reading a plan that the reader of apply logs shares. An apply prints a plan and the same messages.

pub use super::finder::SecretFinder;
pub use super::json::diagnostic_of_event;
pub use super::messages::{shorten, tidy};
pub use super::runner::{counted_failure, errors as runner_errors};
pub use super::saved::output_types;
pub use super::text::diagnostic::{boxed, is_detail, parse as parse_diagnostic, severity};

use super::text::Marker;
use super::{Filters, json, text};
use crate::basics::redact::{Redactor, Secrets};
use crate::plans::Resource;
use crate::plans::address::find_unquoted;
use crate::plans::log::{self, Log};

/// What a line at the margin says about the plan in an apply's log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MarginLine {
    /// A command of the engine starts.
    Start,
    /// The engine reads an object for the plan.
    Refresh,
    /// The engine has finished planning, and prints the result.
    Result,
    /// Any other line by which the engine structures a plan.
    Other,
}

impl MarginLine {
    pub fn parse(line: &str) -> Option<Self> {
        Some(match Marker::parse(line)?.0 {
            Marker::Init => Self::Start,
            Marker::Refresh => Self::Refresh,
            Marker::Legend | Marker::OlderLegend | Marker::Actions | Marker::ActionsThenError | Marker::Drift => {
                Self::Result
            }
            Marker::NoChanges | Marker::NoDrift | Marker::Failed => Self::Result,
            _ => Self::Other,
        })
    }
}

/// The resources of each plan among `lines`, as text, JSON or events. They are not redacted, and hold no values.
///
/// The events of a saved plan's apply list its changes and no totals, so a plan counts if it lists anything.
pub fn planned_resources(lines: &[&str]) -> Vec<Vec<Resource>> {
    let filters = Filters::default();
    let text = text::read(lines, &filters, &Redactor::new(&filters.mask));
    let from_json = json::read(&text.json, &filters).plans.into_iter().map(|(builder, _)| builder);
    let builders = text.plans.into_iter().chain(from_json).filter(|it| it.is_sound() || !it.plan.resources.is_empty());
    let without_values = |resource| Resource { attributes: Vec::new(), ..resource };
    builders.map(|builder| builder.plan.resources.into_iter().map(without_values).collect()).collect()
}

/// The secrets of the plans in a file, as JSON or printed. `None` if a marked value cannot be read.
pub fn secrets_in(bytes: &[u8]) -> Option<Secrets> {
    let Ok(text) = log::decode(bytes) else { return Some(Secrets::default()) };
    let filters = Filters::default();
    let redactor = Redactor::new(&filters.mask);
    let mut secrets = json::secrets_in(&[&text], redactor.detector())?;
    let text = log::plain(&text);
    for unit in Log::read(&text).ok()?.units {
        let content = text::read(&unit.lines, &filters, &redactor);
        secrets = secrets.merged(json::secrets_in(&content.json, redactor.detector())?);
        secrets = content.plans.into_iter().fold(secrets, |all, builder| all.merged(builder.secrets));
    }
    Some(secrets)
}

/// Splits a line at the first blank outside an instance key.
pub fn split_address(line: &str) -> Option<(&str, &str)> {
    find_unquoted(line, b' ').map(|blank| (&line[..blank], &line[blank + 1..]))
}
