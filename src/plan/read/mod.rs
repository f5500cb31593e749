//! Tells the form of a plan file from its content, and hands it to that form's reader.

mod copies;
mod draft;
mod fault;
mod json;
mod reason;
mod saved;
mod sources;

use super::mask::Scrubber;
use super::{Mask, Plan};
use crate::version::{Engine, Version};
use draft::Draft;
use fault::Fault;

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
pub fn read(bytes: &[u8], naming: &Naming, mask_for: &(dyn Fn(&str) -> Mask + Sync)) -> Content {
    let name = naming.given.unwrap_or(naming.fallback);
    let mask = mask_for(name);
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut found = json::read(&text, &mask);
    if found.is_report {
        return Content::Report(text.into_owned());
    }
    if found.plans.is_empty() {
        let draft = if bytes.starts_with(b"PK") { saved::read(bytes) } else { Draft::faulty(Fault::NotAPlan) };
        found.plans.push((draft, Scrubber::new(&mask)));
    }
    let plans = found.plans.into_iter().enumerate().map(|(index, (draft, scrubber))| Plan {
        name: if index == 0 { name.to_owned() } else { format!("{name}#{}", index + 1) },
        ..draft.finish(&scrubber)
    });
    Content::Plans(plans.collect())
}

/// A plan file does not name its engine, but each engine has its own registry.
fn engine_of_provider(provider: &str) -> Option<Engine> {
    let registries = [("registry.opentofu.org/", Engine::OpenTofu), ("registry.terraform.io/", Engine::Terraform)];
    registries.into_iter().find(|(host, _)| provider.contains(host)).map(|(_, engine)| engine)
}

fn predates(version: &str, [major, minor, patch]: [u64; 3]) -> bool {
    version.parse::<Version>().is_ok_and(|version| version < Version::new(major, minor, patch))
}
