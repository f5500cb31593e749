//! Goes through the instances of one stack's modules, and works out which state each of their reads names.

use std::path::Path;

use super::discover::StackCode;
use super::read::{InstanceKey, READ_TYPES, StateRead, Upstream};
use super::state::StateLocation;
use super::variables::GivenVariables;
use crate::basics::file::relative;
use crate::modules::eval::{self, Budget, Evaluator, Value};
use crate::modules::hcl::Expr;
use crate::modules::interface::Type;
use crate::modules::module::{Config, FilePurpose, ModuleId, ModuleScope};

/// How many instances of calls and reads one stack may have. Past that, each block counts once, with unknown values.
const MAX_INSTANCES: usize = 5_000;

/// The evaluator of one instance of a module.
pub type ModuleEvaluator<'c, 'a> = Evaluator<'a, ModuleScope<'c, 'a>>;

/// The walk through one stack.
pub struct Walk<'c, 'a> {
    pub code: &'c StackCode,
    /// Gives the code of each module that holds a read or leads to one.
    pub config_of: &'c dyn Fn(ModuleId) -> Option<&'c Config<'a>>,
    /// The folder that the engine runs in. Terragrunt makes its own for a unit with a source.
    pub engine_dir: Option<&'c Path>,
    pub workspace: &'c str,
    /// The stack's own state.
    pub state: StateLocation,
    /// The reads so far, each with the state that it names.
    pub reads: Vec<(StateRead, StateLocation)>,
    pub instances: usize,
    /// The modules that were visited after the limit on instances.
    pub visited_late: Vec<ModuleId>,
}

/// One instance of a block, with the name and value of its `each` or `count`.
struct Instance {
    key: InstanceKey,
    binding: (&'static str, Value),
}

/// An evaluator for a module whose variables are given these values. `dirs` are the module's folder and the engine's.
pub fn module_evaluator<'c, 'a>(
    config: &'c Config<'a>,
    given: &GivenVariables,
    workspace: &str,
    dirs: Option<(&Path, &Path)>,
) -> ModuleEvaluator<'c, 'a> {
    let mut scope = ModuleScope::new(config, Budget::LARGE);
    for (_, block) in config.blocks("variable") {
        let name = block.label(0);
        let default = || config.default_of(name).filter(|_| !given.is_open).map(eval::literal_value);
        let value = match given.values.get(name) {
            Some(Value::Null) if config.variable_setting(name, "nullable") == Some(Value::Bool(false)) => default(),
            Some(value) => Some(value.clone()),
            None => default(),
        };
        let constraint = config.argument(("variable", name, ""), "type").and_then(|(_, it)| Type::read(&it.value));
        let value = value.map(|value| constraint.unwrap_or(Type::Any).with_defaults(&value));
        scope.give(format!("var.{name}"), value.unwrap_or(Value::Unknown));
    }
    let (module, cwd) = dirs.map_or((Value::Unknown, Value::Unknown), |(module, engine)| {
        (Value::text(relative(module, engine)), Value::text(engine.to_string_lossy()))
    });
    scope.give("path.module".to_owned(), module);
    scope.give("path.cwd".to_owned(), cwd);
    scope.give("terraform.workspace".to_owned(), Value::text(workspace));
    Evaluator::new(scope)
}

impl<'c, 'a> Walk<'c, 'a> {
    /// The evaluator for one instance of a module of this stack.
    pub fn evaluator(&self, id: ModuleId, config: &'c Config<'a>, given: &GivenVariables) -> ModuleEvaluator<'c, 'a> {
        let dirs = self.engine_dir.map(|engine| (self.code.graph.nodes[id].dir.as_path(), engine));
        module_evaluator(config, given, self.workspace, dirs)
    }

    /// Notes the reads of one instance of a module, and of those that it calls.
    pub fn visit(&mut self, id: ModuleId, given: &GivenVariables, calls: &[(String, InstanceKey)]) {
        let Some(config) = (self.config_of)(id) else { return };
        let node = &self.code.graph.nodes[id];
        let mut evaluator = self.evaluator(id, config, given);
        for (file, block) in config.blocks("data").filter(|(file, _)| file.name.purpose == FilePurpose::Primary) {
            let Some(data_source) = READ_TYPES.into_iter().find(|name| *name == block.label(0)) else { continue };
            let expr_of = |name| config.argument(("data", data_source, block.label(1)), name).map(|(_, it)| &it.value);
            for Instance { key, binding } in self.instances_of(&mut evaluator, expr_of("count"), expr_of("for_each")) {
                let mut argument = |name| expr_of(name).map_or(Value::Null, |it| evaluator.evaluate_with(&binding, it));
                let state = if data_source == "tfe_outputs" {
                    StateLocation::of_remote_workspace(argument("organization"), argument("workspace"), &self.state)
                } else {
                    StateLocation::new(
                        &argument("backend"),
                        &argument("config"),
                        &argument("workspace"),
                        self.engine_dir,
                    )
                };
                let read = StateRead {
                    module: node.dir.clone(),
                    calls: calls.to_vec(),
                    data_source,
                    name: block.label(1).to_owned(),
                    key,
                    place: file.source.spanning(block.span),
                    upstream: Upstream::Unknown,
                };
                self.reads.push((read, state));
            }
        }
        for edge in node.edges.iter().filter(|edge| !edge.from_test && !edge.is_remote) {
            let name = &node.call(edge).name;
            let Some(parts) = config.parts_of_call(name).filter(|_| self.code.leads_to_read[edge.to]) else { continue };
            let expr_of = |name| config.argument_in(&parts, name).map(|(_, argument)| &argument.value);
            for Instance { key, binding } in self.instances_of(&mut evaluator, expr_of("count"), expr_of("for_each")) {
                let mut given = GivenVariables { is_open: self.instances > MAX_INSTANCES, ..GivenVariables::default() };
                if given.is_open {
                    if self.visited_late.contains(&edge.to) {
                        continue;
                    }
                    self.visited_late.push(edge.to);
                } else {
                    for argument in parts.iter().flat_map(|(_, block)| &block.body.attributes) {
                        given
                            .values
                            .insert(argument.name.to_owned(), evaluator.evaluate_with(&binding, &argument.value));
                    }
                }
                self.visit(edge.to, &given, &[calls, &[(name.clone(), key)]].concat());
            }
        }
    }

    fn instances_of(
        &mut self,
        evaluator: &mut ModuleEvaluator<'c, 'a>,
        count: Option<&'a Expr<'a>>,
        for_each: Option<&'a Expr<'a>>,
    ) -> Vec<Instance> {
        let (name, known) = match (count, for_each) {
            (Some(count), _) => ("count", counted(&evaluator.evaluate(count))),
            (_, Some(collection)) => ("each", keyed(&evaluator.evaluate(collection))),
            _ => ("each", Some(vec![(InstanceKey::Single, Value::Unknown)])),
        };
        let room = MAX_INSTANCES.saturating_sub(self.instances).max(1);
        let all = known.filter(|all| all.len() <= room).unwrap_or_else(|| vec![(InstanceKey::Unknown, Value::Unknown)]);
        self.instances += all.len();
        all.into_iter().map(|(key, value)| Instance { key, binding: (name, value) }).collect()
    }
}

/// Each index that a `count` may give, with the value of `count`.
fn counted(count: &Value) -> Option<Vec<(InstanceKey, Value)>> {
    let counts: Vec<usize> = count.outcomes().map(Value::parsed).collect::<Option<_>>()?;
    let most = counts.into_iter().max().filter(|most| *most <= MAX_INSTANCES)?;
    let count = |index: usize| Value::object([("index".to_owned(), Value::number(index as f64))]);
    Some((0..most).map(|index| (InstanceKey::Index(index), count(index))).collect())
}

/// Each key that a `for_each` may give, with the value of `each`. A list stands for the set that its type makes of it.
fn keyed(collection: &Value) -> Option<Vec<(InstanceKey, Value)>> {
    let mut values = std::collections::BTreeMap::<&str, Vec<Value>>::new();
    for outcome in collection.outcomes() {
        match outcome {
            Value::Object(entries) => {
                for (key, value) in entries.iter() {
                    values.entry(key).or_default().push(value.clone());
                }
            }
            Value::List(items) | Value::Set(items) => {
                for item in items.iter() {
                    values.entry(item.as_text()?).or_default().push(item.clone());
                }
            }
            _ => return None,
        }
    }
    let instance = |(key, values): (&str, Vec<Value>)| {
        let each = [("key".to_owned(), Value::text(key)), ("value".to_owned(), Value::one_of(values))];
        (InstanceKey::Key(key.to_owned()), Value::object(each))
    };
    Some(values.into_iter().map(instance).collect())
}
