//! Reads a plan from a file in any form.
//!
//! [`read`] tells the form from the content. `saved.rs` reads a saved plan, `json/` what `show -json` and `plan -json`
//! print, and `text/` what is printed for people. A file that holds more than JSON is a log: `crate::plans::log` sorts it by
//! unit, and `units.rs` hands each unit's lines to the readers.
//!
//! Every reader fills a [`PlanBuilder`], which alone decides whether the plan is whole, and redacts it. A [`Fault`] says
//! why a plan is not whole. `parts.rs` is what the reader of apply logs may use.

mod builder;
mod conditions;
mod fault;
mod filters;
mod finder;
mod json;
mod messages;
pub mod parts;
mod reason;
pub mod reported;
mod rotated;
mod runner;
mod saved;
mod sources;
mod text;
mod units;
mod whole;

use super::Plan;
use crate::basics::redact::Redactor;
use crate::basics::version::{Engine, Version};
pub use crate::plans::log::Naming;
use crate::plans::log::{self, Log};
use builder::PlanBuilder;
use fault::Fault;
pub use filters::Filters;

const MAX_PLANS: usize = log::MAX_STACKS;

/// What a file turned out to hold.
pub enum Content {
    /// One plan, or one for each Terragrunt unit or JSON document. Never none.
    Plans(Vec<Plan>),
    /// The decoded text of a tfcheck report.
    Report(String),
}

/// Never fails: a file that is not a whole plan gives an unreadable plan that says why.
pub fn read(bytes: &[u8], naming: &Naming, filters_for: &(dyn Fn(&str) -> Filters + Sync)) -> Content {
    let name = naming.base();
    let filters = filters_for(name);
    let only =
        |builder: PlanBuilder| Content::Plans(numbered(name, vec![builder.finish(&Redactor::new(&filters.mask))]));
    match bytes {
        [b'P', b'K', 0..8, ..] => return only(saved::read(bytes, &filters)),
        [b't', b'f', b'p', b'l', b'a', b'n', 0..8, ..] => return only(PlanBuilder::faulty(Fault::LegacySaved)),
        _ => {}
    }
    let text = match log::decode(bytes) {
        Ok(text) => text,
        Err(refusal) => return only(PlanBuilder::faulty(refusal.into())),
    };
    // A file of nothing but JSON needs no splitting into lines.
    if text.trim_start().starts_with('{') {
        let found = json::read(&[&text], &filters);
        if found.is_report {
            return Content::Report(text.into_owned());
        }
        match found.stray {
            _ if found.is_mixed || (found.has_strays() && log::has_json_records(&text)) => {}
            stray if found.plans.is_empty() => return only(PlanBuilder::faulty(stray.unwrap_or(Fault::NotAPlan))),
            stray => {
                let strays = stray.map(|fault| (PlanBuilder::faulty(fault), Redactor::new(&filters.mask)));
                return Content::Plans(numbered(name, units::finish(found.plans.into_iter().chain(strays))));
            }
        }
    }
    let text = log::plain(&text);
    match Log::read(&text).map(|log| units::read(&log, naming, filters_for)) {
        Ok(plans) if plans.len() > MAX_PLANS => Content::Plans(numbered(name, plans)),
        Ok(plans) => Content::Plans(plans),
        Err(refusal) => only(PlanBuilder::faulty(refusal.into())),
    }
}

/// The first plan takes the name, and later ones `name#2` and so on.
fn numbered(name: &str, mut plans: Vec<Plan>) -> Vec<Plan> {
    if plans.len() > MAX_PLANS {
        plans = vec![Plan::unreadable(name, Fault::OverLimit(MAX_PLANS, "plans").message(None))];
    }
    log::number(name, &mut plans);
    plans
}

/// A plan file does not name its engine, but each engine has its own registry.
fn engine_of_provider(provider: &str) -> Option<Engine> {
    let registries = [("registry.opentofu.org/", Engine::OpenTofu), ("registry.terraform.io/", Engine::Terraform)];
    registries.into_iter().find(|(host, _)| provider.contains(host)).map(|(_, engine)| engine)
}

fn predates(version: &str, [major, minor, patch]: [u64; 3]) -> bool {
    version.parse::<Version>().is_ok_and(|version| version < Version::new(major, minor, patch))
}

#[cfg(test)]
mod tests;
