//! How a program ended, and the errors that tfcheck writes where the engine has given none.

use std::process::ExitStatus;

use crate::basics::finding::Severity;
use crate::basics::prose::shortened;
use crate::basics::redact::{Mask, Redactor};
use crate::plans::{Diagnostic, Plan, Status};
use crate::run::cancel;

/// How much is shown of a program that failed and printed no error of the engine's form.
const LAST_LINES: usize = 10;
const LAST_CHARS: usize = 2_000;

/// How a program ended, and what it printed.
pub struct Finished {
    /// `None` if the run was cancelled before the program began.
    pub status: Option<ExitStatus>,
    pub output: Vec<u8>,
}

impl Finished {
    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub fn says(&self, words: &str) -> bool {
        memchr::memmem::find(&self.output, words.as_bytes()).is_some()
    }

    /// How `subject` ended, as a sentence without its full stop.
    pub fn ending(&self, subject: &str) -> String {
        match self.status.map(|status| (status.code(), status)) {
            _ if cancel::is_cancelled() => format!("{subject} was cancelled"),
            Some((Some(code), _)) => format!("{subject} ended with exit code {code}"),
            Some((None, status)) => format!("{subject} was killed ({status})"),
            None => format!("{subject} never began"),
        }
    }

    /// An error that tells how a program ended, with the last lines that it printed.
    pub fn last_words(&self, subject: &str, mask: &Mask) -> Diagnostic {
        let output = anstream::adapter::strip_str(&String::from_utf8_lossy(&self.output)).to_string();
        let text = Redactor::new(mask).redact(&output);
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
        error(&self.ending(subject), shortened(&last, LAST_CHARS).into_owned())
    }
}

/// The exit status has the last word. `cause` is added where the log tells of no error.
pub fn fail(plan: &mut Plan, cause: Diagnostic) {
    if !plan.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        plan.diagnostics.insert(0, cause);
    }
    (plan.status, plan.fault) = (Status::Failed, None);
}

/// The plan of a stack in which no engine could be started.
pub fn not_started(name: &str, fault: String) -> Plan {
    failed(name, error("The engine could not be started", fault))
}

pub fn failed(name: &str, cause: Diagnostic) -> Plan {
    Plan { name: name.to_owned(), status: Status::Failed, diagnostics: vec![cause], ..Plan::default() }
}

/// An error of tfcheck's own, in the form of the engine's.
pub fn error(summary: &str, detail: String) -> Diagnostic {
    let detail = Some(detail).filter(|detail| !detail.is_empty());
    Diagnostic {
        severity: Severity::Error,
        summary: summary.to_owned(),
        detail,
        file: None,
        line: None,
        addresses: Vec::new(),
    }
}
