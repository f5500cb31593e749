//! Versions and constraints as Terraform reads them, the list of releases, and the team's matrix.

mod constraint;
mod matrix;
mod number;
mod release;

pub use constraint::{Constraint, ConstraintError, Operator};
pub use matrix::{Matrix, MatrixEntry, MatrixError};
pub use number::Version;
pub use release::{Engine, Release};
