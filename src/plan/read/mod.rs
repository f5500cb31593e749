//! Tells the form of a plan file from its content, and hands it to that form's reader.

mod arguments;
mod builder;
mod copies;
mod fault;
mod filters;
mod json;
mod log;
mod reason;
mod rotated;
mod saved;
mod sources;
mod text;
mod units;
mod whole;

use super::Plan;
use crate::redact::Redactor;
use crate::version::{Engine, Version};
use builder::PlanBuilder;
use fault::Fault;
pub use filters::Filters;
use log::Log;

const MAX_PLANS: usize = 10_000;
/// The fewest resources that are worth a thread.
const BATCH: usize = 256;

/// What a file turned out to hold.
pub enum Content {
    /// One plan, or one for each Terragrunt unit or JSON document. Never none.
    Plans(Vec<Plan>),
    /// The decoded text of a tfcheck report.
    Report(String),
}

/// The names that the plans of a file can take.
pub struct Naming<'a> {
    /// From `NAME=`; it beats a lone Terragrunt unit, and goes in front of several (`NAME/unit`).
    pub given: Option<&'a str>,
    /// From the file's path.
    pub fallback: &'a str,
}

/// Never fails: a file that is not a whole plan gives an unreadable plan that says why.
pub fn read(bytes: &[u8], naming: &Naming, filters_for: &(dyn Fn(&str) -> Filters + Sync)) -> Content {
    let name = naming.given.unwrap_or(naming.fallback);
    let filters = filters_for(name);
    let only =
        |builder: PlanBuilder| Content::Plans(numbered(name, vec![builder.finish(&Redactor::new(&filters.mask))]));
    match bytes {
        [b'P', b'K', 0..8, ..] => return only(saved::read(bytes, &filters)),
        [b't', b'f', b'p', b'l', b'a', b'n', 0..8, ..] => return only(PlanBuilder::faulty(Fault::LegacySaved)),
        _ => {}
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.trim_start().is_empty() {
        return only(PlanBuilder::faulty(Fault::Empty));
    }
    // A printed value can hold a few zero bytes.
    if text.bytes().take(8_192).filter(|byte| *byte == 0).count() > 16 {
        return only(PlanBuilder::faulty(Fault::Binary));
    }
    // A file of nothing but JSON needs no splitting into lines.
    if text.trim_start().starts_with('{') {
        let found = json::read(&text, &filters);
        if found.is_report {
            return Content::Report(text.into_owned());
        }
        match found.stray {
            _ if found.is_mixed => {}
            stray if found.plans.is_empty() => return only(PlanBuilder::faulty(stray.unwrap_or(Fault::NotAPlan))),
            stray => {
                let strays = stray.map(|fault| (PlanBuilder::faulty(fault), Redactor::new(&filters.mask)));
                return Content::Plans(numbered(name, units::finish(found.plans.into_iter().chain(strays))));
            }
        }
    }
    let text = log::without_colour(&text);
    match Log::read(&text) {
        Ok(log) => Content::Plans(units::read(log, naming, filters_for)),
        Err(fault) => only(PlanBuilder::faulty(fault)),
    }
}

/// The first plan takes the name, and later ones `name#2` and so on.
fn numbered(name: &str, mut plans: Vec<Plan>) -> Vec<Plan> {
    if plans.len() > MAX_PLANS {
        plans = vec![Plan::unreadable(name, Fault::OverLimit(MAX_PLANS, "plans").message(None))];
    }
    for (index, plan) in plans.iter_mut().enumerate() {
        plan.name = if index == 0 { name.to_owned() } else { format!("{name}#{}", index + 1) };
    }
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
