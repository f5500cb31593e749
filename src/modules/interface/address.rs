//! The addresses in `moved` and `removed` blocks.

use crate::modules::eval::{self, Value};
use crate::modules::hcl::{Expr, Step};

/// How the instances of a resource or call are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstanceKeys {
    /// There is one instance, without a key.
    None,
    Count,
    ForEach,
}

/// A resource or call, perhaps inside called modules. Of each instance key, only its kind is kept.
#[derive(Clone, Debug, PartialEq)]
pub struct MoveAddress {
    /// The calls that lead to the object, such as `module.net`, each with the kind of its key.
    pub calls: Vec<(String, InstanceKeys)>,
    /// Such as `aws_vpc.main` or `module.subnets`.
    pub object: String,
    pub keys: InstanceKeys,
}

impl MoveAddress {
    pub fn read(expr: &Expr) -> Option<Self> {
        let (root, steps) = expr.unwrapped().as_reference()?;
        let mut parts: Vec<(String, InstanceKeys)> = Vec::new();
        // `resource.aws_vpc.main` is another way to write `aws_vpc.main`.
        let mut first_name = Some(root).filter(|root| *root != "resource");
        for step in steps {
            match (step, first_name.take()) {
                (Step::Attribute("resource"), None) => {}
                (Step::Attribute(name), None) => first_name = Some(name),
                (Step::Attribute(name), Some(first)) => parts.push((format!("{first}.{name}"), InstanceKeys::None)),
                (Step::Index(key), None) => {
                    let is_number = matches!(eval::literal(key)?, Value::Number(_));
                    parts.last_mut()?.1 = if is_number { InstanceKeys::Count } else { InstanceKeys::ForEach };
                }
                (Step::Index(_), Some(_)) | (Step::Splat, _) => return None,
            }
        }
        // A name that is left over belongs to a data source, which has no object to keep.
        let (object, keys) = parts.pop().filter(|_| first_name.is_none())?;
        Some(Self { calls: parts, object, keys })
    }

    /// The address without its keys, such as `module.net.aws_vpc.main`.
    pub fn path(&self) -> String {
        let names: Vec<&str> = self.calls.iter().map(|(call, _)| call.as_str()).chain([self.object.as_str()]).collect();
        names.join(".")
    }
}
