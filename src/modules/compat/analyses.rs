//! The three analyses of one module's own files, which run while its syntax trees are at hand.

use super::analysis::Analysis;
use crate::modules::interface::Interface;
use crate::modules::module::Parsed;
use crate::modules::provider::ProviderUse;

/// What each analysis found in one module's own files.
pub struct Analyses {
    pub engines: Analysis,
    pub interface: Interface,
    pub providers: ProviderUse,
}

impl Analyses {
    pub(super) fn of(parsed: &Parsed) -> Self {
        let config = parsed.main_config();
        // One large module often decides how long a run takes, so its two slow analyses run side by side.
        let (providers, engines) =
            rayon::join(|| config.map(ProviderUse::of).unwrap_or_default(), || Analysis::of(parsed));
        Self { engines, interface: config.map(Interface::of).unwrap_or_default(), providers }
    }
}
