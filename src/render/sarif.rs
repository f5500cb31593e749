//! The findings as SARIF 2.1.0, within what GitHub's code scanning accepts.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::rule_page;
use crate::basics::digest::Digest;
use crate::basics::finding::{Finding, Severity};
use crate::basics::fix::{Fix, TextEdit};
use crate::basics::prose::{printable, shortened};
use crate::render::url_path;
use crate::report::RedactedReport;
use crate::rules::{RULES, Rule};

/// GitHub keeps no more results of a run. A report has its most severe findings first, so those stay.
const MAX_RESULTS: usize = 5_000;
/// GitHub's limit on a rule's description. Messages are held to it too, which keeps the file under GitHub's 10 MB.
const MAX_TEXT_CHARS: usize = 1_000;

/// Gives the path from the repository's root of a path in the checked folder, or `None` if it leads outside.
pub type Locate<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Writes one run. An approved finding is left out, since GitHub would open an alert for it.
pub fn write(report: &RedactedReport, locate: Locate, out: &mut impl Write) -> io::Result<()> {
    let findings: Vec<&Finding> = report.findings.iter().filter(|finding| !finding.waived).collect();
    let results: Vec<Value> = findings.iter().take(MAX_RESULTS).map(|finding| result(finding, locate)).collect();
    let mut invocation = json!({"executionSuccessful": true});
    if findings.len() > MAX_RESULTS {
        let text = format!("Only the {MAX_RESULTS} most severe of {} findings are listed.", findings.len());
        invocation["toolExecutionNotifications"] = json!([{"level": "warning", "message": {"text": text}}]);
    }
    let rules: Vec<Value> = RULES.iter().map(|rule| descriptor(rule)).collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "tfcheck", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [invocation],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    });
    super::json::write_inert(&log, out)
}

fn descriptor(rule: &Rule) -> Value {
    let page = rule_page::one(rule);
    json!({
        "id": rule.id,
        "name": rule.id,
        "shortDescription": {"text": shortened(&format!("Fires when {}.", rule.page.summary), MAX_TEXT_CHARS)},
        "fullDescription": {"text": shortened(rule.page.why, MAX_TEXT_CHARS)},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": level(rule.default)},
    })
}

fn result(finding: &Finding, locate: Locate) -> Value {
    let identity = [&finding.plan, &finding.module, &finding.address, &finding.kind];
    let identity = identity.map(|part| part.as_deref().unwrap_or_default().as_bytes());
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": {"text": plain_text(&finding.message)},
        "locations": [location(finding, locate)],
        "partialFingerprints": {"tfcheck/v1": Digest::of(identity)},
    });
    let fixes: Vec<Value> = finding.fixes.iter().filter_map(|it| fix(it, locate)).collect();
    if !fixes.is_empty() {
        result["fixes"] = fixes.into();
    }
    result
}

/// GitHub refuses a result with no place, so a finding with no file points at the folder of its module or stack.
fn location(finding: &Finding, locate: Locate) -> Value {
    let file = finding.file.as_deref().and_then(locate);
    let region = match (&file, finding.span) {
        (Some(_), Some(span)) => json!({
            "startLine": span.start.line.max(1),
            "startColumn": span.start.column.max(1),
            "endLine": span.end.line.max(1),
            "endColumn": span.end.column.max(1),
        }),
        (Some(_), None) => json!({"startLine": finding.line.unwrap_or(1).max(1)}),
        (None, _) => json!({"startLine": 1}),
    };
    let folder = || finding.module.as_deref().or(finding.plan.as_deref()).and_then(locate);
    let path = file.or_else(folder).unwrap_or_else(|| ".".to_owned());
    let mut location = json!({"physicalLocation": {"artifactLocation": artifact(&path), "region": region}});
    if let Some(address) = &finding.address {
        location["logicalLocations"] = json!([{"fullyQualifiedName": address, "kind": "resource"}]);
    }
    location
}

/// `None` for a fix that is only words.
fn fix(fix: &Fix, locate: Locate) -> Option<Value> {
    let replacement = |edit: &TextEdit| {
        json!({
            "deletedRegion": {"byteOffset": edit.start, "byteLength": edit.end.saturating_sub(edit.start)},
            "insertedContent": {"text": edit.text},
        })
    };
    let mut changes = Vec::new();
    for edits in fix.edits.chunk_by(|a, b| a.file == b.file) {
        let replacements: Vec<Value> = edits.iter().map(replacement).collect();
        changes.push(json!({"artifactLocation": artifact(&locate(&edits[0].file)?), "replacements": replacements}));
    }
    let description = plain_text(fix.description.trim_end_matches(':'));
    (!changes.is_empty()).then(|| json!({"description": {"text": description}, "artifactChanges": changes}))
}

fn artifact(path: &str) -> Value {
    json!({"uri": url_path(path)})
}

/// Even in plain text, SARIF reads `[text](target)` as a link.
fn plain_text(message: &str) -> String {
    printable(&shortened(message, MAX_TEXT_CHARS)).replace("](", "\\](")
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Notice => "note",
    }
}
