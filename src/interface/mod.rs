//! What a module offers its callers, and what a change does to that.

use crate::module::Config;

/// What one module's own files offer its callers, and ask of the modules that it calls.
#[derive(Clone, Debug, Default)]
pub struct Interface {}

impl Interface {
    pub fn of(_config: &Config) -> Self {
        Self {}
    }
}
