//! What goes to the runner itself and needs no token: the log, annotations, outputs and the job summary.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::environment::Environment;
use crate::basics::finding::Severity;
use crate::basics::prose::printable;
use crate::render::annotations::Annotation;

/// The runner drops a step's whole summary if it is any longer.
pub const SUMMARY_BYTES: usize = 1 << 20;
/// The runner shows this many annotations of each severity for a step.
const MAX_ANNOTATIONS: usize = 10;
/// No real token is shorter, and hiding a shorter word would shred the report.
const MIN_TOKEN_BYTES: usize = 8;

/// The runner's log and files. Nothing that passes through here keeps the token.
pub struct Runner {
    output_file: Option<String>,
    summary_file: Option<String>,
    /// The token, and the form in which `actions/checkout` stores it.
    secrets: Vec<String>,
    annotated: RefCell<BTreeMap<Severity, usize>>,
}

impl Runner {
    pub fn new(environment: &Environment, token: Option<&str>) -> Self {
        let parts = token.into_iter().flat_map(str::split_whitespace).filter(|part| part.len() >= MIN_TOKEN_BYTES);
        let forms = |token: &str| [token.to_owned(), BASE64_STANDARD.encode(format!("x-access-token:{token}"))];
        Self {
            output_file: environment.output.clone(),
            summary_file: environment.step_summary.clone(),
            secrets: parts.flat_map(forms).collect(),
            annotated: RefCell::default(),
        }
    }

    /// `text` without the token, which a plan can hold as an ordinary value. It never grows.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let present = self.secrets.iter().filter(|secret| text.contains(*secret));
        present.fold(Cow::Borrowed(text), |text, secret| Cow::Owned(text.replace(secret, "***")))
    }

    /// `text` must be inert already. A log that cannot be written is no reason to change the gate.
    pub fn log(&self, text: &str) {
        let _ = io::stdout().write_all(self.redact(text).as_bytes());
    }

    pub fn warn(&self, message: &str) {
        self.say(Severity::Warning, message);
    }

    /// A message about the run itself.
    pub fn say(&self, severity: Severity, message: &str) {
        self.annotate(&Annotation { severity, title: "tfcheck".to_owned(), message: message.to_owned(), place: None });
    }

    /// Does nothing once the runner would show no more.
    pub fn annotate(&self, annotation: &Annotation) {
        let mut annotated = self.annotated.borrow_mut();
        let count = annotated.entry(annotation.severity).or_default();
        *count += 1;
        if *count <= MAX_ANNOTATIONS {
            self.log(&format!("{annotation}\n"));
        }
    }

    pub fn set_outputs(&self, outputs: &[(&str, String)]) {
        let lines: String = outputs.iter().map(|(name, value)| format!("{name}={}\n", printable(value))).collect();
        self.append(self.output_file.as_deref(), "GITHUB_OUTPUT", &lines);
    }

    pub fn write_summary(&self, markdown: &str) {
        self.append(self.summary_file.as_deref(), "GITHUB_STEP_SUMMARY", markdown);
    }

    fn append(&self, path: Option<&str>, variable: &str, text: &str) {
        let Some(path) = path else { return };
        let opened = OpenOptions::new().append(true).create(true).open(path);
        if let Err(error) = opened.and_then(|mut file| file.write_all(self.redact(text).as_bytes())) {
            self.warn(&format!("Cannot write to {variable}: {error}."));
        }
    }
}
