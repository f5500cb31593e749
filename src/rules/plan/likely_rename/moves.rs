//! Turns pairs of resources into the fewest `moved` blocks, each in the module where the rename happened.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::calls::Calls;
use super::pairs::RenamePair;
use crate::plans::{Action, Address, Plan, Resource};

/// An address in more modules than this is suggested as it is.
const MAX_CALL_DEPTH: usize = 32;

/// A resource or a module under its old and its new address, both from the root module.
pub struct AddressMove<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub is_module: bool,
    /// The resources that move with it. Never empty.
    pub pairs: Vec<RenamePair<'a>>,
}

/// One `moved` block, with the moves that it makes in each instance of its module.
pub struct MovedBlock<'a> {
    /// The local module to put it in, as a message names it. `None` for the stack's root module.
    pub module: Option<String>,
    pub from: &'a str,
    pub to: &'a str,
    pub moves: Vec<AddressMove<'a>>,
}

/// One module call in an address, such as `module.app["eu"]`.
#[derive(Clone, Copy)]
struct CallStep<'a> {
    name: &'a str,
    key: &'a str,
    /// Where the step ends in the address, after its key.
    end: usize,
}

/// What a plan does inside one module.
#[derive(Default)]
struct Contents {
    deleted: usize,
    created: usize,
    others: usize,
}

/// The blocks for all pairs, in their order.
pub fn blocks<'a>(plan: &'a Plan, pairs: Vec<RenamePair<'a>>, calls: &mut Calls) -> Vec<MovedBlock<'a>> {
    let placed: Vec<MovedBlock> = moves(plan, pairs, calls).into_iter().map(|it| place(it, calls)).collect();
    // Where the instances of a module disagree about a rename, only the root module can tell them apart.
    let distinct: HashSet<_> = placed.iter().map(|block| (block.module.clone(), block.from, block.to)).collect();
    let mut uses: HashMap<(Option<String>, &str, bool), usize> = HashMap::default();
    for (module, from, to) in distinct {
        *uses.entry((module.clone(), from, false)).or_default() += 1;
        *uses.entry((module, to, true)).or_default() += 1;
    }
    let mut blocks: IndexMap<_, Vec<AddressMove>> = IndexMap::new();
    for MovedBlock { module, from, to, moves } in placed {
        let is_agreed = uses[&(module.clone(), from, false)] == 1 && uses[&(module.clone(), to, true)] == 1;
        for it in moves {
            let key = if is_agreed { (module.clone(), from, to) } else { (None, it.from, it.to) };
            blocks.entry(key).or_default().push(it);
        }
    }
    blocks.into_iter().map(|((module, from, to), moves)| MovedBlock { module, from, to, moves }).collect()
}

/// One move for each renamed module, and one for each other pair.
fn moves<'a>(plan: &'a Plan, pairs: Vec<RenamePair<'a>>, calls: &mut Calls) -> Vec<AddressMove<'a>> {
    let mut candidates: IndexMap<(&str, &str, bool), Vec<RenamePair>> = IndexMap::new();
    for pair @ (from, to) in pairs {
        let key = match renamed_module(from.address.as_str(), to.address.as_str()) {
            Some(modules) if from.previous_address.is_none() => (modules.0, modules.1, true),
            _ => (address_in_state(from), to.address.as_str(), false),
        };
        candidates.entry(key).or_default().push(pair);
    }
    let contents =
        if candidates.keys().any(|(_, _, is_module)| *is_module) { contents(plan) } else { HashMap::default() };
    let mut moves = Vec::new();
    for ((from, to, is_module), pairs) in candidates {
        if is_module && is_whole_module(from, to, pairs.len(), &contents, calls) {
            moves.push(AddressMove { from, to, is_module, pairs });
        } else {
            moves.extend(pairs.into_iter().map(|pair @ (from, to)| AddressMove {
                from: address_in_state(from),
                to: to.address.as_str(),
                is_module: false,
                pairs: vec![pair],
            }));
        }
    }
    moves
}

/// Where the state has an object. A `moved` block that misses its aim gives it another address to be destroyed at.
fn address_in_state(resource: &Resource) -> &str {
    resource.previous_address.as_ref().unwrap_or(&resource.address).as_str()
}

/// The two modules, if the addresses differ in one module call and nothing else.
fn renamed_module<'a>(from: &'a str, to: &'a str) -> Option<(&'a str, &'a str)> {
    let (old_steps, new_steps) = (call_steps(from), call_steps(to));
    let (old, new) = old_steps.iter().zip(&new_steps).find(|(old, new)| (old.name, old.key) != (new.name, new.key))?;
    if from[old.end..] != to[new.end..] {
        return None;
    }
    // Without the key, one block moves all instances of a call.
    let key = if old.key == new.key { old.key.len() } else { 0 };
    Some((&from[..old.end - key], &to[..new.end - key]))
}

/// A plan does not list what stays as it is, so a few resources that leave a module can look like all of it.
fn is_whole_module(from: &str, to: &str, pairs: usize, contents: &HashMap<&str, Contents>, calls: &mut Calls) -> bool {
    let (Some(old), Some(new)) = (contents.get(from), contents.get(to)) else { return false };
    let is_mostly_paired = 2 * pairs > old.deleted && 2 * pairs > new.created;
    if !is_mostly_paired || old.others + new.others > 0 {
        return false;
    }
    let (old_call, new_call) = (names(&call_steps(from)), names(&call_steps(to)));
    // Where only the key changes, the call stays, and `module.a` covers what happens in `module.a[0]` too.
    if old_call == new_call {
        return true;
    }
    old.created + new.deleted == 0 && calls.has(&old_call).map_or(pairs > 1, |is_still_called| !is_still_called)
}

/// By module instance, and by call without its key.
fn contents(plan: &Plan) -> HashMap<&str, Contents> {
    let mut contents: HashMap<&str, Contents> = HashMap::default();
    for resource in plan.resources.iter().filter(|resource| resource.action != Action::Read) {
        let address = resource.address.as_str();
        for step in call_steps(address) {
            let without_key = (!step.key.is_empty()).then(|| step.end - step.key.len());
            for end in without_key.into_iter().chain([step.end]) {
                let inside = contents.entry(&address[..end]).or_default();
                match resource.action {
                    Action::Delete => inside.deleted += 1,
                    Action::Create => inside.created += 1,
                    _ => inside.others += 1,
                }
            }
        }
    }
    contents
}

/// Puts a move into the innermost local module that holds both of its addresses.
fn place<'a>(it: AddressMove<'a>, calls: &mut Calls) -> MovedBlock<'a> {
    let (old_steps, new_steps) = (call_steps(it.from), call_steps(it.to));
    let is_shared = |(old, new): &(&CallStep, &CallStep)| {
        (old.name, old.key) == (new.name, new.key) && old.end < it.from.len().min(it.to.len())
    };
    let shared = old_steps.iter().zip(&new_steps).take_while(is_shared).count();
    let inside = &old_steps[..calls.local_depth(&names(&old_steps[..shared]))];
    let start = inside.last().map_or(0, |step| step.end + ".".len());
    let module = (!inside.is_empty()).then(|| calls.describe(&names(inside)));
    MovedBlock { module, from: &it.from[start..], to: &it.to[start..], moves: vec![it] }
}

/// The module calls at the start of an address.
fn call_steps(address: &str) -> Vec<CallStep<'_>> {
    let parsed = Address::new(address);
    let (mut steps, mut calls, mut start) = (parsed.steps(), Vec::new(), 0);
    while let (Some(keyword), Some(call)) = (steps.next(), steps.next()) {
        let name_start = start + "module.".len();
        let (key_start, end) = (name_start + call.name.len(), name_start + call.name.len() + call.key.len());
        let is_call = address.get(start..name_start) == Some("module.") && keyword.key.is_empty();
        let is_whole = matches!(address.as_bytes().get(end), None | Some(b'.'));
        if !is_call || !is_whole || calls.len() == MAX_CALL_DEPTH {
            break;
        }
        calls.push(CallStep { name: &address[name_start..key_start], key: &address[key_start..end], end });
        start = end + ".".len();
    }
    calls
}

fn names<'a>(steps: &[CallStep<'a>]) -> Vec<&'a str> {
    steps.iter().map(|step| step.name).collect()
}
