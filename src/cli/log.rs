//! Logs on standard error: one inert line an event, and debug lines when `RUNNER_DEBUG` is set.

use std::fmt;

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::FmtContext;
use tracing_subscriber::fmt::format::{FormatEvent, FormatFields, Writer};
use tracing_subscriber::registry::LookupSpan;

use crate::basics::prose::printable;

pub fn start() {
    let is_debug = std::env::var_os("RUNNER_DEBUG").is_some_and(|value| !value.is_empty());
    tracing_subscriber::fmt()
        .with_max_level(if is_debug { Level::DEBUG } else { Level::INFO })
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .event_format(OneLine)
        .init();
}

struct OneLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for OneLine {
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        // Libraries may log what they send, and that includes tokens.
        if !event.metadata().target().starts_with(env!("CARGO_CRATE_NAME")) {
            return Ok(());
        }
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        let level = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            Level::INFO => "",
            _ => "debug: ",
        };
        writeln!(out, "tfcheck: {level}{}", printable(&message))
    }
}
