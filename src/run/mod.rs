//! The only code that starts an engine.

pub mod verify;
