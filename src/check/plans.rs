//! Turns plan lines into named plans.

use std::path::PathBuf;

use anyhow::Result;

use super::{Context, Modules};
use crate::config::Settings;
use crate::plan::read::{self, Content, Naming};
use crate::plan::{Mask, Plan};

#[derive(Default)]
pub struct Loaded {
    pub plans: Vec<Plan>,
    pub folders: Vec<PathBuf>,
    pub modules: Modules,
}

pub fn load(settings: &Settings, _context: &Context) -> Result<Loaded> {
    let mut loaded = Loaded::default();
    for line in &settings.plans {
        let bytes = settings.boundary.read(&settings.dir.join(&line.glob), 512 << 20)?;
        let naming = Naming { given: line.name.as_deref(), fallback: &line.glob };
        if let Content::Plans(plans) =
            read::read(&bytes, &naming, &|name| Mask { patterns: settings.policy(name).mask })
        {
            loaded.plans.extend(plans);
        }
    }
    Ok(loaded)
}
