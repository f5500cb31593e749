//! Versions and constraints as Terraform reads them, the list of releases, and the team's matrix.
//!
//! A `Version` is any version number, of an engine, a provider or a module, and a `Constraint` admits some of them.
//! A `Release` is a version of an `Engine`. The known ones are listed in `data/releases.tsv`. A `Matrix` holds the
//! releases that a team has asked for.

mod constraint;
mod matrix;
mod number;
mod raise;
mod release;

pub use constraint::{Comparator, Constraint, ConstraintError};
pub use matrix::{Matrix, MatrixEntry, MatrixError};
pub use number::Version;
pub use release::{Engine, Release};
