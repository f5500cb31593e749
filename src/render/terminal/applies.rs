//! Applies for a terminal: each stack with its objects, worst first, and the engine's messages.

use std::io;

use super::{BOLD, DIM, GREEN, PLAIN, RED, Screen, YELLOW};
use crate::plans::apply::{Apply, ResourceResult};
use crate::report::Report;

pub fn write(report: &Report, screen: &mut Screen) -> io::Result<()> {
    report.applies.iter().try_for_each(|apply| write_stack(apply, screen))
}

fn write_stack(apply: &Apply, screen: &mut Screen) -> io::Result<()> {
    let name = if apply.name == "." { "Apply".to_owned() } else { format!("Apply {}", apply.name) };
    let tally = apply.tally().map(|tally| format!(" ({tally})")).unwrap_or_default();
    screen.paragraph(&[(BOLD, &name), (PLAIN, &format!(": {}{tally}", apply.outcome()))], 4)?;
    for resource in &apply.resources {
        let colour = match resource.result {
            _ if resource.left_destroyed => RED.bold(),
            ResourceResult::Failed => RED,
            ResourceResult::Unfinished | ResourceResult::NotStarted => YELLOW,
            ResourceResult::Done => GREEN,
        };
        screen.paragraph(&[(PLAIN, &format!("  {}: ", resource.label())), (colour, &resource.outcome())], 4)?;
    }
    if apply.may_lack_unstarted() {
        screen.paragraph(&[(DIM, "  Without its plan, changes that never started are not listed. Pass --plan.")], 2)?;
    }
    let errors = apply.errors().map(|error| (RED, error));
    for (colour, diagnostic) in errors.chain(apply.warnings().map(|warning| (YELLOW, warning))) {
        screen.diagnostic(colour, diagnostic)?;
    }
    screen.blank()
}
