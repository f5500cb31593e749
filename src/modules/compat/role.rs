//! How a module is used, and for which uses a cause counts.

/// The uses of a module for which a cause counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Applies {
    Always,
    AsRoot,
    AsChild,
    /// When Terragrunt runs the module's folder.
    AsUnit,
    /// Unless the module is known to be a child, since `validate` in its own folder takes it for a root.
    UnlessCalled,
    /// When an engine runs in the module's own folder, as for its tests. Callers never inherit it.
    InPlace,
}

/// How a module is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Root,
    /// A root that Terragrunt runs.
    Unit,
    Child,
    /// Nothing shows how, so only what holds either way counts.
    Either,
}

impl Applies {
    pub fn to(self, role: Role) -> bool {
        match self {
            Self::Always | Self::InPlace => true,
            Self::AsRoot => matches!(role, Role::Root | Role::Unit),
            Self::AsUnit => role == Role::Unit,
            Self::UnlessCalled => role != Role::Child,
            Self::AsChild => role == Role::Child,
        }
    }
}
