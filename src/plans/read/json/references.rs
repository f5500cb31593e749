//! Follows the references in a JSON plan's `configuration` from an argument to the data sources that it reads.

use std::cell::RefCell;
use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;

use super::document::{ConfigModule, Raw};
use crate::plans::Address;

/// How many variables and outputs are followed from one argument.
const MAX_STEPS: usize = 200;

/// The code of a plan. A module's expressions are parsed when they are first needed.
pub struct PlanCode<'d, 'a> {
    root: &'d ConfigModule<'a>,
    /// The arguments of each resource, by the names of the calls that lead to its module, and then by its address.
    resources: RefCell<HashMap<Vec<String>, HashMap<String, Value>>>,
}

impl<'d, 'a> PlanCode<'d, 'a> {
    pub fn new(root: &'d ConfigModule<'a>) -> Self {
        Self { root, resources: RefCell::default() }
    }

    /// The data sources that an argument refers to, also through variables and outputs, without instance keys.
    pub fn data_sources(&self, resource: &Address, argument: &str) -> Vec<String> {
        let names: Vec<String> = resource.steps().map(|step| step.name.to_owned()).collect();
        let (modules, own) = names.split_at(names.len().saturating_sub(2));
        let calls: Vec<String> = modules.iter().skip(1).step_by(2).cloned().collect();
        let mut pending = vec![(self.argument(&calls, &own.join("."), argument), calls)];
        let (mut found, mut steps) = (BTreeSet::new(), 0..MAX_STEPS);
        while let Some(((expression, calls), _)) = pending.pop().zip(steps.next()) {
            for reference in expression["references"].as_array().into_iter().flatten().filter_map(Value::as_str) {
                let reference = Address::new(reference);
                match reference.steps().map(|step| step.name).collect::<Vec<_>>()[..] {
                    ["data", type_name, name, ..] => {
                        let module: String = calls.iter().map(|call| format!("module.{call}.")).collect();
                        found.insert(format!("{module}data.{type_name}.{name}"));
                    }
                    ["var", variable] => pending.extend(self.input(&calls, variable)),
                    ["module", call, output] => pending.extend(self.output(&calls, call, output)),
                    _ => {}
                }
            }
        }
        found.into_iter().collect()
    }

    fn argument(&self, calls: &[String], resource: &str, argument: &str) -> Value {
        let index = || {
            let Value::Array(blocks) = parsed(self.module(calls).and_then(|it| it.resources)) else {
                return HashMap::default();
            };
            let entry =
                |mut block: Value| Some((block["address"].as_str()?.to_owned(), block.get_mut("expressions")?.take()));
            blocks.into_iter().filter_map(entry).collect()
        };
        let mut resources = self.resources.borrow_mut();
        let arguments = resources.entry(calls.to_vec()).or_insert_with(index).get(resource);
        arguments.map_or(Value::Null, |arguments| arguments[argument].clone())
    }

    /// What the caller passes for a variable, with the calls that lead to the caller.
    fn input(&self, calls: &[String], variable: &str) -> Option<(Value, Vec<String>)> {
        let (call, above) = calls.split_last()?;
        Some((parsed(self.module(above)?.module_calls.get(call)?.expressions)[variable].clone(), above.to_vec()))
    }

    /// The value of a child's output, with the calls that lead to the child.
    fn output(&self, calls: &[String], call: &str, output: &str) -> Option<(Value, Vec<String>)> {
        let calls = [calls, &[call.to_owned()]].concat();
        Some((parsed(*self.module(&calls)?.outputs.get(output)?)["expression"].clone(), calls))
    }

    fn module(&self, calls: &[String]) -> Option<&'d ConfigModule<'a>> {
        calls.iter().try_fold(self.root, |module, call| Some(&module.module_calls.get(call)?.module))
    }
}

fn parsed(raw: Raw) -> Value {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}
