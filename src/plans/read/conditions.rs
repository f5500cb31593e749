//! Tells each failed condition once, though both the JSON plan and the log in front of it report it.
//!
//! The JSON knows which object failed the condition. The engine's error knows the file and the line.

use foldhash::HashMap;

use crate::basics::finding::Severity;
use crate::plans::Diagnostic;

/// A precondition, postcondition or validation that stopped the plan, as the JSON lists it.
pub struct FailedCondition {
    pub address: Option<String>,
    pub message: Option<String>,
}

/// The log's `diagnostics`, after an error for each condition that none of them reports.
pub fn with_errors(conditions: Vec<FailedCondition>, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if conditions.is_empty() {
        return diagnostics;
    }
    // The first error with each message, and whether all the errors with that message are at one place.
    let mut reported: HashMap<String, (usize, bool)> = HashMap::default();
    for (index, error) in diagnostics.iter().enumerate().filter(|(_, it)| it.severity == Severity::Error) {
        if let Some(detail) = &error.detail {
            let (first, has_one_place) = reported.entry(first_paragraph(detail)).or_insert((index, true));
            *has_one_place &= (&diagnostics[*first].file, diagnostics[*first].line) == (&error.file, error.line);
        }
    }
    let mut errors = Vec::new();
    for condition in conditions {
        match condition.message.as_deref().and_then(|message| reported.get(&first_paragraph(message))) {
            Some((first, true)) => diagnostics[*first].addresses.extend(condition.address),
            Some((_, false)) => {}
            None => errors.push(condition.into_error()),
        }
    }
    errors.extend(diagnostics);
    errors
}

/// The engine wraps a condition's message, and may add a paragraph of its own.
fn first_paragraph(message: &str) -> String {
    let lines = message.trim_start().lines().take_while(|line| !line.trim().is_empty());
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

impl FailedCondition {
    fn into_error(self) -> Diagnostic {
        let summary = format!("A condition of {} failed", self.address.as_deref().unwrap_or("an object"));
        let severity = Severity::Error;
        Diagnostic { severity, summary, detail: self.message, file: None, line: None, addresses: Vec::new() }
    }
}
