//! Gives each finding its line of source, for the terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use crate::basics::finding::{Excerpt, Finding};
use crate::basics::redact::Mask;
use crate::config::{Policies, Values};
use crate::modules::module::{Files, RedactedSource};

/// Fills `Finding::excerpt`. Each file is read and redacted once.
pub fn attach(findings: &mut [Finding], policies: &Policies) {
    let mut by_file: BTreeMap<String, Vec<&mut Finding>> = BTreeMap::new();
    for finding in findings.iter_mut().filter(|finding| points_at_code(finding)) {
        if let Some(file) = &finding.file {
            by_file.entry(file.clone()).or_default().push(finding);
        }
    }
    by_file.into_par_iter().for_each(|(file, findings)| {
        let Some(mask) = mask_for(&file, &findings, policies) else { return };
        let Ok(source) = Files::head(&policies.settings.boundary).read(&policies.settings.dir.join(&file)) else {
            return;
        };
        let Some(redacted) = RedactedSource::new(&source, &mask) else { return };
        for finding in findings {
            let excerpt = finding.span.and_then(|span| redacted.excerpt(span));
            finding.excerpt = if finding.plan.is_some() { excerpt.and_then(header_alone) } else { excerpt };
        }
    });
}

/// A finding about a module as a whole stands at the start of its first file, whatever is written there.
fn points_at_code(finding: &Finding) -> bool {
    let names_code = finding.mention.is_some() || finding.address.is_some();
    finding.span.is_some_and(|span| names_code || (span.start.line, span.start.column) != (1, 1))
}

/// The masks of the file's own folder and of all that its findings are about. `None` if one of those hides values.
fn mask_for(file: &str, findings: &[&mut Finding], policies: &Policies) -> Option<Mask> {
    let folder = Path::new(file).parent()?.to_str().filter(|folder| !folder.is_empty()).unwrap_or(".");
    let subjects = findings.iter().filter_map(|finding| finding.plan.as_deref().or(finding.module.as_deref()));
    let mut all = subjects.chain([folder]).collect::<BTreeSet<_>>().into_iter().map(|name| policies.of(name));
    let first = all.next()?;
    let strictest = all.fold(first, |strictest, policy| strictest.no_more_revealing_than(policy));
    (strictest.values != Values::Hide).then_some(strictest.mask)
}

/// A block's header without the rest of its line, since a finding about a plan is about the whole block.
fn header_alone(excerpt: Excerpt) -> Option<Excerpt> {
    let marked = excerpt.marked.split('{').next()?.trim_end().to_owned();
    let is_alone = excerpt.before.trim().is_empty() && !marked.is_empty();
    is_alone.then(|| Excerpt { marked, after: " {".to_owned(), ..excerpt })
}
