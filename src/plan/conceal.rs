//! Takes values out of a whole plan: those that a scrubber finds, or all of them.

use std::borrow::Cow;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::mask::{PLACEHOLDER, Scrubber};
use super::stored::{Natural, Side};
use super::{Address, Change, Edit, Mask, Plan, Resource, Scalar, Shape, Text};

/// The user part of a URL, and the parameters by which module sources and signed URLs authenticate.
static URL_CREDENTIALS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?i)(://)[^/\s@]+(@)|([?&][\w-]*(?:key|token|secret|password|sig|signature|credential)(?:_id)?=)[^&\s"']+"#,
    )
    .ok()
});

impl Plan {
    /// Removes every match of `mask`. Reading does this already; a plan from a report still needs it.
    pub fn mask(&mut self, mask: &Mask) {
        self.scrub(&Scrubber::new(mask));
    }

    /// Leaves addresses and attribute names only.
    pub fn hide_values(&mut self) {
        self.hide_trees();
        for diagnostic in &mut self.diagnostics {
            diagnostic.detail = None;
            // Providers put their API's whole answer into the summary, after the words that name the step.
            if let Some(end) = diagnostic.summary.find([':', '(', '[', '{', '"', '`', '=']) {
                diagnostic.summary = format!("{}…", diagnostic.summary[..end].trim_end());
            }
        }
        self.failed_checks.iter_mut().for_each(|check| check.message = None);
    }

    pub(super) fn hide_trees(&mut self) {
        let attributes = self.resources.iter_mut().chain(&mut self.drift).flat_map(|resource| &mut resource.attributes);
        for change in attributes.map(|(_, change)| change).chain(self.outputs.values_mut()) {
            change.withhold(match change.shape {
                Shape::Sensitive => Shape::Sensitive,
                Shape::Unknown { .. } => Shape::Unknown { before: None },
                _ => Shape::Hidden,
            });
        }
    }

    pub(super) fn scrub(&mut self, scrubber: &Scrubber) {
        let summaries = self.diagnostics.iter_mut().flat_map(|it| it.detail.iter_mut().chain([&mut it.summary]));
        for message in summaries.chain(self.failed_checks.iter_mut().flat_map(|check| &mut check.message)) {
            rewrite(message, |text| scrubber.scrub(text));
            if let Some(credentials) = message.contains("://").then(|| URL_CREDENTIALS.as_ref()).flatten() {
                rewrite(message, |text| credentials.replace_all(text, format!("${{1}}${{3}}{PLACEHOLDER}${{2}}")));
            }
        }
        if scrubber.is_idle() {
            return;
        }
        let names = scrubber.patterns_only();
        self.resources.par_iter_mut().chain(&mut self.drift).for_each(|resource| scrub_resource(resource, scrubber));
        for (mut name, mut change) in std::mem::take(&mut self.outputs) {
            scrub_entry(&name, &mut change, scrubber);
            rewrite(&mut name, |text| names.scrub(text));
            while self.outputs.contains_key(&name) {
                name = format!("{name} {}", self.outputs.len());
            }
            self.outputs.insert(name, change);
        }
        let checks = self.failed_checks.iter_mut().flat_map(|check| &mut check.address);
        checks.chain(&mut self.invocations).for_each(|address| rewrite(address, |text| scrubber.scrub_address(text)));
        let files = self.diagnostics.iter_mut().flat_map(|diagnostic| &mut diagnostic.file);
        let files = files.chain(self.failed_checks.iter_mut().flat_map(|check| &mut check.file));
        let sources =
            self.module_sources.iter_mut().flat_map(|it| it.version.iter_mut().chain([&mut it.name, &mut it.source]));
        for text in files.chain(sources).chain(&mut self.version).chain(&mut self.fault) {
            rewrite(text, |text| names.scrub(text));
        }
    }
}

fn rewrite<T: AsRef<str> + From<String>>(text: &mut T, scrub: impl FnOnce(&str) -> Cow<str>) {
    if let Cow::Owned(scrubbed) = scrub(text.as_ref()) {
        *text = scrubbed.into();
    }
}

fn scrub_resource(resource: &mut Resource, scrubber: &Scrubber) {
    let names = scrubber.patterns_only();
    let scrub_address = |address: &mut Address| {
        if let Cow::Owned(scrubbed) = scrubber.scrub_address(address.as_str()) {
            address.mask_as(scrubbed);
        }
    };
    resource.previous_address.iter_mut().chain([&mut resource.address]).for_each(scrub_address);
    for text in resource.deposed.iter_mut().chain(&mut resource.reason).chain([&mut resource.type_name]) {
        rewrite(text, |text| names.scrub(text));
    }
    for (name, change) in &mut resource.attributes {
        scrub_entry(name, change, scrubber);
        rewrite(name, |text| names.scrub(text));
    }
}

/// A pattern may be written for the line as it is printed, such as `token = "\w+"`.
fn scrub_entry(key: &str, change: &mut Change, scrubber: &Scrubber) {
    let patterns = scrubber.patterns_only();
    let value = match &change.shape {
        Shape::Unknown { before: Some(before) } => &before.shape,
        shape => shape,
    };
    if let (false, Shape::Scalar { before, after }) = (patterns.is_idle(), value) {
        let crosses = |scalar: &Scalar| {
            let Scalar::String(text) = scalar else { return false };
            let start = key.len() + " = \"".len();
            patterns.find(&format!("{key} = \"{text}\"")).iter().any(|found| found.start < start && found.end > start)
        };
        if before.iter().chain(after).any(crosses) {
            change.withhold(Shape::Sensitive);
        }
    }
    scrub_change(change, scrubber);
}

fn scrub_change(change: &mut Change, scrubber: &Scrubber) {
    let is_secret = match &mut change.shape {
        Shape::Scalar { before, after } => before.iter_mut().chain(after).any(|side| !scrub_scalar(side, scrubber)),
        Shape::Object { entries, .. } => {
            for (key, entry) in entries {
                scrub_entry(key, entry, scrubber);
                rewrite(key, |text| scrubber.scrub(text));
            }
            false
        }
        Shape::Lines(lines) => {
            [Edit::Create, Edit::Delete].into_iter().for_each(|absent| scrub_lines(lines, absent, scrubber));
            false
        }
        Shape::Json(inner) => {
            let crosses =
                |side| serde_json::to_string(&Natural(inner, side)).is_ok_and(|it| scrubber.crosses_json(&it));
            let is_secret = crosses(Side::Before) || crosses(Side::After);
            scrub_change(inner, scrubber);
            is_secret
        }
        _ => {
            change.children_mut().for_each(|child| scrub_change(child, scrubber));
            false
        }
    };
    if is_secret {
        change.withhold(Shape::Sensitive);
    }
}

/// Returns whether any of the value is left to show.
fn scrub_scalar(scalar: &mut Scalar, scrubber: &Scrubber) -> bool {
    match scalar {
        Scalar::Null | Scalar::Bool(_) => true,
        Scalar::Number(digits) => scrubber.find(digits).is_empty(),
        Scalar::String(text) => match scrubber.scrub(text) {
            Cow::Borrowed(_) => true,
            Cow::Owned(scrubbed) => {
                *text = scrubbed.into();
                &**text != PLACEHOLDER
            }
        },
    }
}

/// Scrubs one side of a multi-line string as one text: the lines other than those with the edit `absent`.
fn scrub_lines(lines: &mut [Change], absent: Edit, scrubber: &Scrubber) {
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
    if let Cow::Owned(scrubbed) = scrubber.scrub(&whole) {
        texts.into_iter().zip(scrubbed.split('\n')).for_each(|(text, line)| *text = line.into());
    }
}
