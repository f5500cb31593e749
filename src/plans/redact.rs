//! The one pass that takes secrets out of a plan: it redacts matches, or hides every value.
//!
//! Each struct is taken apart without `..`, so a new field does not compile until someone has decided how it is
//! redacted.

use std::borrow::Cow;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::stored::{PlainValue, Side};
use super::{Diagnostic, Edit, FailedCheck, Plan, Resource, Scalar, Shape, Text, ValueChange};
use crate::basics::module_source::ModuleSource;
use crate::basics::redact::{Mask, PLACEHOLDER, Redactor};
use crate::plans::risk::Risk;

/// The user part of a URL, and the parameters by which module sources and signed URLs authenticate.
static URL_CREDENTIALS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?i)(://)[^/\s@]+(@)|([?&][\w-]*(?:key|token|secret|password|sig|signature|credential)(?:_id)?=)[^&\s"']+"#,
    )
    .ok()
});

impl Plan {
    /// Redacts the plan and its name, once nothing needs to look the name up any more.
    pub fn redact_all(&mut self, mask: &Mask) {
        let redactor = Redactor::new(mask);
        // What can be detected went as the plan was read.
        self.redact(&redactor.patterns_only());
        if let Cow::Owned(redacted) = redactor.redact(&self.name) {
            self.unmasked_name.get_or_insert(std::mem::replace(&mut self.name, redacted));
        }
    }

    /// Leaves addresses and attribute names only.
    pub fn hide_values(&mut self) {
        self.hide_trees();
        for resource in self.resources.iter_mut().chain(&mut self.drift) {
            resource.risks.iter_mut().for_each(Risk::hide_values);
        }
        self.diagnostics.iter_mut().for_each(Diagnostic::hide_values);
        self.failed_checks.iter_mut().for_each(|check| check.message = None);
    }

    pub(super) fn hide_trees(&mut self) {
        self.hide_digests();
        let attributes = self.resources.iter_mut().chain(&mut self.drift).flat_map(|resource| &mut resource.attributes);
        let arguments = self.invocation_arguments.iter_mut().flat_map(|arguments| {
            // A report may come from anyone, and only an object has names to keep.
            if !matches!(arguments.shape, Shape::Object { .. }) {
                arguments.hide(Shape::Hidden);
            }
            arguments.children_mut()
        });
        for change in attributes.map(|(_, change)| change).chain(self.outputs.values_mut()).chain(arguments) {
            change.hide(match change.shape {
                Shape::Sensitive => Shape::Sensitive,
                Shape::Unknown { .. } => Shape::Unknown { before: None },
                _ => Shape::Hidden,
            });
        }
    }

    /// Redacts all but the name, by which the stack's policy is still to be found.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self {
            name: _,
            unmasked_name: _,
            identity,
            folder,
            digests,
            fingerprint_basis: _,
            fingerprint_stack: _,
            status: _,
            engine: _,
            version,
            resources,
            outputs,
            drift,
            invocations,
            invocation_arguments,
            diagnostics,
            module_sources,
            fault,
            partial: _,
            failed_checks,
            upstream,
            stale_reads,
            is_in_order: _,
            hides_drift: _,
        } = self;
        for diagnostic in diagnostics {
            diagnostic.redact(redactor);
        }
        let names = redactor.patterns_only();
        for FailedCheck { address, message, file, line: _ } in failed_checks {
            redact_addresses(address, redactor);
            redact_messages(message, redactor);
            names.rewrite_all(file);
        }
        names.rewrite_all(folder);
        names.rewrite_all(upstream);
        for read in stale_reads {
            read.redact(&names);
        }
        if let Some(identity) = identity {
            identity.redact(&names);
        }
        if let Some(digests) = digests {
            digests.redact(&names);
        }
        if redactor.is_idle() {
            return;
        }
        resources.par_iter_mut().chain(drift).for_each(|resource| redact_resource(resource, redactor));
        for (mut name, mut change) in std::mem::take(outputs) {
            redact_entry(&name, &mut change, redactor);
            names.rewrite(&mut name);
            while outputs.contains_key(&name) {
                name = format!("{name} {}", outputs.len());
            }
            outputs.insert(name, change);
        }
        redact_addresses(invocations, redactor);
        invocation_arguments.iter_mut().for_each(|arguments| redact_change(arguments, redactor));
        for ModuleSource { name, source, version } in module_sources {
            names.rewrite_all([name].into_iter().chain(version));
            redactor.without_copies().rewrite(source);
        }
        names.rewrite_all(version.iter_mut().chain(fault));
    }
}

impl Diagnostic {
    /// Redacts every text, and the credentials in any URL that the engine quotes.
    pub fn redact(&mut self, redactor: &Redactor) {
        let Self { severity: _, summary, detail, file, line: _, addresses } = self;
        redact_messages(detail.iter_mut().chain([summary]), redactor);
        redact_addresses(addresses, redactor);
        redactor.patterns_only().rewrite_all(file);
    }

    /// Leaves the words that name the step that failed.
    pub fn hide_values(&mut self) {
        self.detail = None;
        // Providers put their API's whole answer into the summary, after those words.
        if let Some(end) = self.summary.find([':', '(', '[', '{', '"', '`', '=']) {
            self.summary = format!("{}…", self.summary[..end].trim_end());
        }
    }
}

fn redact_messages<'t>(messages: impl IntoIterator<Item = &'t mut String>, redactor: &Redactor) {
    for message in messages {
        redactor.rewrite(message);
        if message.contains("://")
            && let Some(credentials) = URL_CREDENTIALS.as_ref()
        {
            *message = credentials.replace_all(message, format!("${{1}}${{3}}{PLACEHOLDER}${{2}}")).into_owned();
        }
    }
}

fn redact_addresses<'t>(addresses: impl IntoIterator<Item = &'t mut String>, redactor: &Redactor) {
    for address in addresses {
        if let Cow::Owned(redacted) = redactor.redact_address(address) {
            *address = redacted;
        }
    }
}

fn redact_resource(resource: &mut Resource, redactor: &Redactor) {
    let Resource {
        address,
        type_name,
        action: _,
        deposed,
        previous_address,
        importing: _,
        create_before_destroy: _,
        keeps_old_object: _,
        reason,
        caused_by,
        attributes,
        fingerprint: _,
        id_digest: _,
        digests,
        former: _,
        risks,
        since: _,
        routine: _,
        needs_review: _,
        question: _,
        relevant: _,
    } = resource;
    for address in previous_address.iter_mut().chain([address]) {
        address.redact(redactor);
    }
    let names = redactor.patterns_only();
    names.rewrite_all(deposed.iter_mut().chain(reason).chain([type_name]));
    super::upstream::redact_names(caused_by, &names);
    for (name, change) in attributes {
        redact_entry(name, change, redactor);
        names.rewrite(name);
    }
    if let Some(digests) = digests {
        digests.redact(&names);
    }
    for risk in risks {
        risk.redact(redactor);
    }
}

fn redact_entry(key: &str, change: &mut ValueChange, redactor: &Redactor) {
    let redactor = redactor.under(key);
    hide_for_key(key, change, &redactor);
    redact_change(change, &redactor);
}

/// Hides the strings that are secret for the key that they stand under, also in a list.
fn hide_for_key(key: &str, change: &mut ValueChange, redactor: &Redactor) {
    let is_secret = |scalar: &Scalar| matches!(scalar, Scalar::String(text) if redactor.hides_entry(key, text));
    let is_hidden = match &change.shape {
        Shape::Lines(lines) => lines.iter().filter_map(ValueChange::as_scalar).any(is_secret),
        Shape::Yaml(_) => yaml_lines(change).iter().any(|(name, value)| {
            redactor.hides_entry(key, value) || redactor.hides_entry(key, &format!("{name}: {value}"))
        }),
        shape => shape.scalars().is_some_and(|(old, new)| old.iter().chain(new).any(is_secret)),
    };
    if is_hidden {
        change.hide(Shape::Sensitive);
    } else if matches!(change.shape, Shape::List(_) | Shape::Retyped(_) | Shape::Unknown { .. }) {
        change.children_mut().for_each(|part| hide_for_key(key, part, redactor));
    }
}

/// Each scalar in a tree of YAML with the key above it, as they would stand on a line.
fn yaml_lines(change: &ValueChange) -> Vec<(&str, &str)> {
    let (mut lines, mut pending) = (Vec::new(), vec![("", change)]);
    while let Some((key, change)) = pending.pop() {
        match &change.shape {
            Shape::Object { entries, .. } => pending.extend(entries.iter().map(|(key, entry)| (&**key, entry))),
            Shape::Scalar { before, after } => {
                for side in before.iter().chain(after) {
                    if let Scalar::String(text) | Scalar::Number(text) = side {
                        lines.push((key, &**text));
                    }
                }
            }
            _ => pending.extend(change.children().map(|child| (key, child))),
        }
    }
    lines
}

/// Whether a pattern that is written for a line of YAML, such as `licence: \w+`, takes in a key and its value. That is
/// left to find only in a report that was made without the pattern.
fn crosses_yaml(change: &ValueChange, redactor: &Redactor) -> bool {
    let patterns = redactor.patterns_only();
    let crosses = |key: &str, line: String| {
        patterns.find(&line).iter().any(|found| found.start <= key.len() && found.end > key.len() + ": ".len())
    };
    !patterns.is_idle()
        && yaml_lines(change)
            .into_iter()
            .filter(|(_, value)| *value != PLACEHOLDER)
            .any(|(key, value)| crosses(key, format!("{key}: {value}")) || crosses(key, format!("{key}: \"{value}\"")))
}

fn redact_change(change: &mut ValueChange, redactor: &Redactor) {
    if matches!(change.shape, Shape::Yaml(_)) && crosses_yaml(change, redactor) {
        return change.hide(Shape::Sensitive);
    }
    let is_secret = match &mut change.shape {
        Shape::Scalar { before, after } => before.iter_mut().chain(after).any(|side| !redact_scalar(side, redactor)),
        Shape::Object { entries, .. } => {
            for (key, entry) in entries {
                redact_entry(key, entry, redactor);
                redactor.rewrite(key);
            }
            false
        }
        Shape::Lines(lines) => {
            redact_lines(lines, Edit::Create, redactor);
            redact_lines(lines, Edit::Delete, redactor);
            false
        }
        Shape::Base64(text) => {
            redact_change(&mut text.decoded, redactor);
            !text.redact_encoded(redactor)
        }
        Shape::Json(inner) => {
            let crosses =
                |side| serde_json::to_string(&PlainValue(inner, side)).is_ok_and(|it| redactor.crosses_json(&it));
            let is_secret = redactor.may_cross_json() && (crosses(Side::Before) || crosses(Side::After));
            redact_change(inner, redactor);
            is_secret
        }
        _ => {
            change.children_mut().for_each(|child| redact_change(child, redactor));
            false
        }
    };
    if is_secret {
        change.hide(Shape::Sensitive);
    }
}

/// Returns whether any of the value is left to show.
fn redact_scalar(scalar: &mut Scalar, redactor: &Redactor) -> bool {
    match scalar {
        Scalar::Null | Scalar::Bool(_) => true,
        Scalar::Number(digits) => redactor.find(digits).is_empty(),
        Scalar::String(text) => match redactor.redact(text) {
            Cow::Borrowed(_) => true,
            Cow::Owned(redacted) => {
                *text = redacted.into();
                &**text != PLACEHOLDER
            }
        },
    }
}

/// Redacts one side of a multi-line string as one text: the lines other than those with the edit `absent`.
fn redact_lines(lines: &mut [ValueChange], absent: Edit, redactor: &Redactor) {
    let mut texts: Vec<&mut Text> = Vec::new();
    for line in lines.iter_mut().filter(|line| line.edit != absent) {
        if let Shape::Scalar { before, after } = &mut line.shape {
            for scalar in before.iter_mut().chain(after) {
                if let Scalar::String(text) = scalar {
                    texts.push(text);
                }
            }
        }
    }
    let whole = texts.iter().map(|text| &***text).collect::<Vec<_>>().join("\n");
    if let Cow::Owned(redacted) = redactor.redact(&whole) {
        for (text, line) in texts.into_iter().zip(redacted.split('\n')) {
            *text = line.into();
        }
    }
}
