//! Works out the value of an HCL expression, as far as the files decide it. Nothing is run.
//!
//! An [`Evaluator`] turns an expression into a [`Value`]. Where only a run can tell, that value is unknown, a text with
//! gaps, or one of a few alternatives. The evaluator knows the language and Terraform's common functions. What names
//! stand for, and any further function, it asks of a [`Scope`]: `module/` has one for a module, and `terragrunt/` one
//! for a Terragrunt file. A [`Budget`] bounds the work, and past it every value is unknown.
//!
//! `evaluator` goes through expressions, with `loops`, `operators` and `calls`. The functions are in `text` and
//! `collections`. `resolve` follows references without evaluating, and `literal` reads what may refer to nothing, such
//! as a var file.

mod calls;
mod collections;
mod evaluator;
mod literal;
mod loops;
mod operators;
mod resolve;
mod scope;
#[cfg(test)]
mod tests;
mod text;
mod value;

pub use evaluator::Evaluator;
pub use literal::{literal, literal_value, var_file};
pub use scope::{Budget, Scope};
pub use text::decode;
pub use value::Value;
