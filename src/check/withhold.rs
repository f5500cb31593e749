//! Takes out of a judged report what the configuration keeps from readers. Plans are masked as they are read; this
//! covers text from modules, and the values that `values: hide` lets the rules see but nobody else.

use std::borrow::Cow;

use crate::config::{Settings, Values};
use crate::finding::Snippet;
use crate::plan::Mask;
use crate::report::Report;

pub fn apply(report: &mut Report, settings: &Settings) {
    for plan in report.plans.iter_mut().filter(|plan| settings.policy(&plan.name).values == Values::Hide) {
        plan.hide_values();
    }
    for finding in report.findings.iter_mut().chain(&mut report.out_of_scope) {
        let Some(path) = &finding.module else { continue };
        let fixes = finding.fixes.iter_mut().flat_map(|fix| {
            let snippet = fix.snippet.as_mut().map(|(Snippet::Diff(text) | Snippet::Hcl(text))| text);
            std::iter::once(&mut fix.description).chain(snippet)
        });
        scrub(settings, path, std::iter::once(&mut finding.message).chain(fixes));
    }
    for module in &mut report.modules {
        let floors = module.floors.iter_mut().flat_map(|floor| [&mut floor.description, &mut floor.excerpt]);
        scrub(
            settings,
            &module.path,
            module.required_version.iter_mut().chain(&mut module.unchecked_calls).chain(floors),
        );
    }
}

fn scrub<'a>(settings: &Settings, module_path: &str, texts: impl Iterator<Item = &'a mut String>) {
    let mask = Mask::new(settings.policy(module_path).mask);
    for text in texts {
        if let Cow::Owned(scrubbed) = mask.scrub(text) {
            *text = scrubbed;
        }
    }
}
