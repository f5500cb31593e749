//! Which releases of its providers a module works with.

use crate::module::Config;

/// What one module's own files say about providers.
#[derive(Clone, Debug, Default)]
pub struct ProviderUse {}

impl ProviderUse {
    pub fn of(_config: &Config) -> Self {
        Self {}
    }
}
