//! The modules of one stack, once for each chain of calls that leads to them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::modules::eval::Value;
use crate::modules::hcl::{self, Body, Dialect};
use crate::modules::module::{Config, Files, ModuleId, SourceFile};
use crate::stacks::estate::Estate;
use crate::stacks::holdings::Held;
use crate::stacks::stack::Stack;
use crate::stacks::variables::GivenVariables;
use crate::stacks::walk::{ModuleEvaluator, module_evaluator};

/// Past this many, a call counts as one whose code is not at hand.
const MAX_FRAMES: usize = 2_000;

/// One module as one chain of calls reaches it. It stands for all the instances of those calls.
pub struct Frame<'c, 'a> {
    pub config: &'c Config<'a>,
    /// The caller's frame. The last of `calls` is its call.
    pub parent: Option<usize>,
    pub calls: Vec<&'a str>,
    /// The address of the module.
    pub path: Held,
    pub children: BTreeMap<&'a str, usize>,
    pub evaluator: ModuleEvaluator<'c, 'a>,
}

/// The frames of a stack. The root's comes first.
pub struct Frames<'c, 'a> {
    pub all: Vec<Frame<'c, 'a>>,
}

/// The Terragrunt file of a unit, or one that it includes.
pub struct UnitFile<'a> {
    pub source: &'a Arc<SourceFile>,
    pub body: Body<'a>,
}

impl<'a> UnitFile<'a> {
    pub fn of(source: &'a Arc<SourceFile>) -> Option<Self> {
        Some(Self { source, body: hcl::parse(&source.bytes, Dialect::Modern).ok()? })
    }
}

impl<'c, 'a> Frames<'c, 'a> {
    pub fn new(
        estate: &'c Estate,
        stack: &'c Stack,
        files: Files,
        root: &'c Config<'a>,
        configs: &'c BTreeMap<ModuleId, Config<'a>>,
    ) -> Self {
        let (code, roots) = (&estate.code, estate.code.roots_of(&stack.dir));
        if roots.is_empty() {
            return Self { all: Vec::new() };
        }
        let given = GivenVariables::to_stack(stack, code.units.get(&stack.dir), &estate.root_folders(stack), files);
        let frame = |config, given: &GivenVariables, parent, calls, path| {
            let evaluator = module_evaluator(config, given, stack.inputs.selected_workspace(), None);
            Frame { config, parent, calls, path, children: BTreeMap::new(), evaluator }
        };
        let mut all = vec![frame(root, &given, None, Vec::new(), Held::default())];
        let mut pending: Vec<(usize, ModuleId)> = roots.into_iter().map(|id| (0, id)).collect();
        while let Some((parent, id)) = pending.pop() {
            let node = &code.graph.nodes[id];
            for edge in node.edges.iter().filter(|edge| !edge.from_test && !edge.is_remote) {
                let parts = all[parent].config.parts_of_call(&node.call(edge).name).unwrap_or_default();
                let (Some((_, block)), Some(config)) = (parts.first().copied(), configs.get(&edge.to)) else {
                    continue;
                };
                let Some(held) = Held::of(format!("module.{}", block.label(0)), block) else { continue };
                if all.len() == MAX_FRAMES {
                    break;
                }
                let mut given = GivenVariables::default();
                for argument in parts.iter().flat_map(|(_, block)| &block.body.attributes) {
                    given.values.insert(argument.name.to_owned(), all[parent].evaluator.evaluate(&argument.value));
                }
                if given.values.get("count") == Some(&Value::number(0.0)) {
                    continue;
                }
                let (calls, position) = ([&all[parent].calls[..], &[block.label(0)]].concat(), all.len());
                let child = frame(config, &given, Some(parent), calls, all[parent].path.join(&held));
                all[parent].children.insert(block.label(0), position);
                all.push(child);
                pending.push((position, edge.to));
            }
        }
        Self { all }
    }
}
