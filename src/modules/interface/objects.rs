//! Compares the resources and calls of a module with those of its base, since its callers have them in their state.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::address::{InstanceKeys, MoveAddress};
use super::change::{BumpReason, Remedy};
use super::fate::{self, Fate, fate};
use super::moves::Rekeying;
use super::tree::InterfaceNode;
use super::{Object, WrittenCode, rename};
use crate::basics::prose::{self, code};
use crate::modules::interface::{Bump, ChangeKind};
use crate::modules::module::Location;

/// Calls that fan out multiply what a child passes up, so a module takes over no more changes than this, breaks first.
const MAX_INHERITED: usize = 100;

/// What happens to one resource or call.
#[derive(Clone)]
pub struct ObjectChange {
    /// From the compared module, such as `module.net.aws_vpc.main`.
    path: String,
    event: ObjectEvent,
    place: Location,
    /// The object is in a called module.
    is_inherited: bool,
}

#[derive(Clone)]
enum ObjectEvent {
    Added,
    /// The paths that the object moves to, and the old and new address of each instance that moves.
    Moved(Vec<String>, Vec<(MoveAddress, MoveAddress)>),
    /// A `removed` block names the object.
    Removed,
    Rekeyed(Rekeying),
    /// The instance at this address has no place to go.
    Stranded(String),
    /// The `moved` or `removed` block for this address of an earlier release is gone.
    BlockDropped {
        block: &'static str,
        key: String,
    },
    Destroyed,
    /// The object has too many instances or moves to follow.
    Untraced,
    /// The object is destroyed, and the one at this path is probably the same.
    Renamed(String),
}

/// Compares the modules that an old call and a new call lead to.
type CompareChildren<'c, 'a> = &'c mut dyn FnMut(InterfaceNode<'a>, InterfaceNode<'a>) -> Rc<[ObjectChange]>;

pub fn compare<'a>(
    old: InterfaceNode<'a>,
    new: InterfaceNode<'a>,
    compare_children: CompareChildren<'_, 'a>,
) -> Vec<ObjectChange> {
    let (mut changes, mut inherited) = (Vec::new(), Vec::new());
    for (path, object) in &old.interface().objects {
        let mut own = |event, place: &Location| changes.push(ObjectChange::new(path, event, place));
        let new_paths = match fate(path, old, new) {
            Fate::Stays => vec![path.clone()],
            Fate::Moves(paths, instances) => {
                let first = paths.first().cloned().unwrap_or_default();
                // An object that moves into a child is shown at the call.
                let outermost = first.splitn(3, '.').take(2).collect::<Vec<_>>().join(".");
                let declared = new.interface().objects.get(&outermost);
                own(
                    ObjectEvent::Moved(paths.clone(), instances),
                    declared.map_or(&object.place, |object| &object.place),
                );
                paths
            }
            Fate::Removed(place) => {
                own(ObjectEvent::Removed, place);
                continue;
            }
            _ if new.interface().refactors_inside(path) => {
                changes.extend(left_behind(path, old.child(path), old, new));
                continue;
            }
            loss => {
                changes.extend(ObjectChange::of_loss(path, loss, old, new));
                continue;
            }
        };
        // The instances of a call can move to different calls.
        for new_path in new_paths {
            let (Some(old_child), Some(new_child)) = (old.child(path), new.child(&new_path)) else { continue };
            let in_child = compare_children(old_child, new_child);
            let passed_up = in_child.iter().filter(|change| change.bump() > Bump::Patch).take(MAX_INHERITED);
            inherited.extend(passed_up.map(|change| change.inside(&new_path)));
            if new_path != *path {
                inherited.extend(hindered_by_rename(path, &new_path, old, new));
            }
        }
    }
    let arrivals = arrivals(new, &changes);
    inherited.retain(|change| !new.interface().refactors(&change.path) && !arrivals.contains(&change.path));
    inherited.extend(lost_in_children(&changes, old, new));
    let mut told = BTreeSet::new();
    inherited.retain(|change| told.insert((change.path.clone(), change.bump())));
    inherited.sort_by_key(|change| change.bump() != Bump::Major);
    inherited.truncate(MAX_INHERITED);

    for (path, object) in &new.interface().objects {
        if !old.interface().objects.contains_key(path) && !arrivals.contains(path) && !is_filled(path, new, &arrivals) {
            changes.push(ObjectChange::new(path, ObjectEvent::Added, &object.place));
        }
    }
    pair_renames(&mut changes, old, new);
    for dropped in fate::dropped_blocks(old, new) {
        let event = ObjectEvent::BlockDropped { block: dropped.name, key: dropped.from.key().to_string() };
        changes.push(ObjectChange::new(&dropped.from.path(), event, dropped.place));
    }
    changes.extend(inherited);
    changes.sort_by_key(|change| change.bump() != Bump::Major);
    changes
}

/// The objects of a call that goes, or gets other keys, that no `moved` or `removed` block takes out of it.
/// `child` is the module behind the call.
fn left_behind<'a>(
    call: &str,
    child: Option<InterfaceNode<'a>>,
    old: InterfaceNode<'a>,
    new: InterfaceNode<'a>,
) -> Vec<ObjectChange> {
    let Some(child) = child else { return Vec::new() };
    let mut lost = Vec::new();
    for (name, object) in &child.interface().objects {
        let path = format!("{call}.{name}");
        let event = match fate(&path, old, new) {
            fate if !fate.is_loss() => continue,
            _ if new.interface().refactors_inside(&path) => {
                lost.extend(left_behind(&path, child.child(name), old, new));
                continue;
            }
            Fate::Untraced => ObjectEvent::Untraced,
            _ => ObjectEvent::Destroyed,
        };
        lost.push(ObjectChange::new(name, event, &object.place).inside(call));
    }
    lost
}

/// The resources that gain or lose `count` while their call gets a new name, where the engine does not look for them.
fn hindered_by_rename<'a>(
    call: &str,
    new_call: &str,
    old: InterfaceNode<'a>,
    new: InterfaceNode<'a>,
) -> Vec<ObjectChange> {
    let inside = old.child(call).into_iter().flat_map(|child| child.interface().objects.keys());
    let hindered = inside.filter_map(|path| match fate(&format!("{call}.{path}"), old, new) {
        Fate::Rekeyed(rekeying, place) if rekeying.is_hindered => {
            Some(ObjectChange::new(path, ObjectEvent::Rekeyed(rekeying), place).inside(new_call))
        }
        _ => None,
    });
    hindered.collect()
}

/// What is lost of the children's objects that this module's own `moved` blocks name, unless `changes` tell of it.
fn lost_in_children<'a>(changes: &[ObjectChange], old: InterfaceNode<'a>, new: InterfaceNode<'a>) -> Vec<ObjectChange> {
    let told: BTreeSet<&str> =
        changes.iter().filter(|it| it.bump() == Bump::Major).map(|it| it.path.as_str()).collect();
    let is_told =
        |path: &str| told.contains(path) || path.match_indices('.').any(|(dot, _)| told.contains(&path[..dot]));
    let named = new.interface().moves.keys().chain(&new.interface().move_targets);
    let in_children =
        named.filter(|path| path.matches('.').count() > 1 && !is_told(path) && !new.interface().refactors_inside(path));
    let lost = in_children.filter_map(|path| ObjectChange::of_loss(path, fate(path, old, new), old, new));
    lost.map(|change| ObjectChange { is_inherited: true, ..change }).collect()
}

/// The paths that old objects move to: those of the module itself, and those of its children.
fn arrivals(new: InterfaceNode, changes: &[ObjectChange]) -> BTreeSet<String> {
    let mut arrivals = BTreeSet::new();
    for change in changes {
        if let ObjectEvent::Moved(paths, _) = &change.event {
            arrivals.extend(paths.iter().cloned());
        }
    }
    for (from, moves) in &new.interface().moves {
        let is_from_child = from.starts_with("module.") && from.matches('.').count() > 1;
        arrivals.extend(moves.iter().filter(|_| is_from_child).map(|step| step.to.path()));
    }
    arrivals
}

/// Whether a new call holds nothing but objects that moved into it.
fn is_filled(call: &str, new: InterfaceNode, arrivals: &BTreeSet<String>) -> bool {
    let Some(child) = new.child(call) else { return false };
    let objects = &child.interface().objects;
    !objects.is_empty() && objects.keys().all(|path| arrivals.contains(&format!("{call}.{path}")))
}

/// Makes one change of each destroyed object and the added one that probably takes its place.
fn pair_renames(changes: &mut Vec<ObjectChange>, old: InterfaceNode, new: InterfaceNode) {
    let own_paths = |is_wanted: fn(&ObjectEvent) -> bool| -> Vec<String> {
        changes.iter().filter(|it| !it.is_inherited && is_wanted(&it.event)).map(|it| it.path.clone()).collect()
    };
    let gone = own_paths(|event| matches!(event, ObjectEvent::Destroyed));
    let came = own_paths(|event| matches!(event, ObjectEvent::Added));
    let [gone, came] = [&gone, &came].map(|paths| paths.iter().map(String::as_str).collect::<Vec<_>>());
    let (old_objects, new_objects) = (&old.interface().objects, &new.interface().objects);
    let renames = rename::likely(&gone, &came, |a, b| {
        let alike = |a: &str, b: &str| are_alike((a, &old_objects[a]), (b, &new_objects[b]));
        let is_only_pair = || {
            gone.iter().filter(|a| alike(a, b)).nth(1).is_none() && came.iter().filter(|b| alike(a, b)).nth(1).is_none()
        };
        alike(a, b).then(|| usize::from(is_only_pair()))
    });
    let new_paths: BTreeSet<&str> = renames.values().copied().collect();
    changes.retain(|change| !new_paths.contains(change.path.as_str()));
    for change in changes {
        if let Some(path) = renames.get(change.path.as_str()) {
            change.event = ObjectEvent::Renamed((*path).to_owned());
            change.place = new_objects[*path].place.clone();
        }
    }
}

/// Whether one plain `moved` block could join the two: they are resources of one type, or calls of one source.
fn are_alike((old_path, old): (&str, &Object), (new_path, new): (&str, &Object)) -> bool {
    let has_same_source = old.source.is_none() || WrittenCode::are_same(&old.source, &new.source);
    old_path.split('.').next() == new_path.split('.').next() && old.keys == new.keys && has_same_source
}

impl ObjectChange {
    fn new(path: &str, event: ObjectEvent, place: &Location) -> Self {
        Self { path: path.to_owned(), event, place: place.clone(), is_inherited: false }
    }

    /// It is `None` if the fate is no loss.
    fn of_loss(path: &str, fate: Fate, old: InterfaceNode, new: InterfaceNode) -> Option<Self> {
        let place_in = |module| fate::find(path, module).map(|(_, object)| object.place.clone());
        match fate {
            Fate::Stays | Fate::Moves(..) | Fate::Removed(_) => None,
            Fate::Rekeyed(rekeying, place) => Some(Self::new(path, ObjectEvent::Rekeyed(rekeying), place)),
            Fate::Destroyed => Some(Self::new(path, ObjectEvent::Destroyed, &place_in(old)?)),
            Fate::Untraced => Some(Self::new(path, ObjectEvent::Untraced, &place_in(old)?)),
            Fate::Stranded(instance) => {
                let steps = new.interface().moves.get(path).map_or(&[][..], Vec::as_slice);
                let step = steps.iter().find(|step| step.from == instance).or(steps.first());
                match step.map(|step| step.place.clone()).or_else(|| place_in(new)) {
                    Some(place) => Some(Self::new(path, ObjectEvent::Stranded(instance.to_string()), &place)),
                    None => Some(Self::new(path, ObjectEvent::Destroyed, &place_in(old)?)),
                }
            }
        }
    }

    /// The change as the module sees it that reaches this one through `call`.
    fn inside(&self, call: &str) -> Self {
        let event = match &self.event {
            ObjectEvent::Renamed(path) => ObjectEvent::Renamed(format!("{call}.{path}")),
            ObjectEvent::Stranded(instance) => ObjectEvent::Stranded(format!("{call}.{instance}")),
            event => event.clone(),
        };
        Self { path: format!("{call}.{}", self.path), event, place: self.place.clone(), is_inherited: true }
    }

    fn bump(&self) -> Bump {
        match self.event {
            ObjectEvent::Moved(..) | ObjectEvent::Removed => Bump::Patch,
            ObjectEvent::Added => Bump::Minor,
            ObjectEvent::Rekeyed(_)
            | ObjectEvent::Stranded(_)
            | ObjectEvent::BlockDropped { .. }
            | ObjectEvent::Destroyed
            | ObjectEvent::Untraced
            | ObjectEvent::Renamed(_) => Bump::Major,
        }
    }

    pub fn described(&self) -> BumpReason {
        let path = code(&self.path);
        let change = |kind, description| BumpReason::new(self.bump(), kind, &self.path, &self.place, description);
        match &self.event {
            ObjectEvent::Added => change(ChangeKind::ObjectAdded, format!("adds {path}")),
            // Only the keys tell where an object goes that keeps its block.
            ObjectEvent::Moved(paths, instances) if paths.contains(&self.path) => {
                let moves = instances
                    .iter()
                    .map(|(from, to)| format!("{} to {}", code(from.to_string()), code(to.to_string())));
                change(ChangeKind::ObjectMoved, format!("moves {}", prose::list(moves, 3)))
            }
            ObjectEvent::Moved(paths, _) => {
                change(ChangeKind::ObjectMoved, format!("moves {path} to {}", prose::list(paths.iter().map(code), 3)))
            }
            ObjectEvent::Removed => change(ChangeKind::ObjectMoved, format!("drops {path} with a `removed` block")),
            ObjectEvent::Rekeyed(Rekeying { old, new, is_hindered }) => {
                let (old, new) = (phrase(*old), phrase(*new));
                let why = if *is_hindered {
                    ", and a `moved` block for it keeps the engine from moving the instance by itself"
                } else {
                    " with no `moved` block"
                };
                change(ChangeKind::ObjectRekeyed, format!("changes {path} from {old} to {new}{why}"))
                    .advising(format!("Add a `moved` block for each instance of {path}, from its old key to its new."))
            }
            ObjectEvent::Stranded(instance) => {
                let instance = code(instance);
                change(
                    ChangeKind::ObjectDestroyed,
                    format!("destroys {instance}, which no `moved` block takes to a free place"),
                )
                .advising(format!("Move {instance} to an instance that is declared, and that nothing else holds."))
            }
            ObjectEvent::BlockDropped { block, key } => {
                let from = code(format!("{}{key}", self.path));
                let description =
                    format!("drops the `{block}` block for {from}, so a caller that skips a release gets a destroy");
                change(ChangeKind::MoveDropped, description)
                    .in_base()
                    .advising(format!("Keep the `{block}` block for {from}."))
            }
            ObjectEvent::Destroyed => {
                change(ChangeKind::ObjectDestroyed, format!("drops {path} with no `moved` or `removed` block"))
                    .in_base()
                    .advising(
                        "Add a `moved` block for each object that lives on, or else a `removed` block.".to_owned(),
                    )
            }
            ObjectEvent::Untraced => {
                let description = format!("may destroy {path}, which has too many instances or moves to follow");
                change(ChangeKind::ObjectDestroyed, description)
                    .in_base()
                    .advising("Plan a caller to see what becomes of it.".to_owned())
            }
            ObjectEvent::Renamed(new_path) => {
                let description =
                    format!("drops {path}, probably renamed to {}, with no `moved` block", code(new_path));
                BumpReason {
                    remedy: Some(self.moved_block(new_path)),
                    ..change(ChangeKind::ObjectDestroyed, description)
                }
            }
        }
    }

    /// The block goes into the module that declares the object, so it has only the last two names of each path.
    fn moved_block(&self, new_path: &str) -> Remedy {
        let [from, to] = [&self.path, new_path].map(|path| {
            let start = path.rmatch_indices('.').nth(1).map_or(0, |(dot, _)| dot + 1);
            &path[start..]
        });
        let block = format!("moved {{\n  from = {from}\n  to   = {to}\n}}");
        Remedy { advice: format!("If it is the same object, add this beside {}:", code(to)), block: Some(block) }
    }
}

fn phrase(keys: InstanceKeys) -> &'static str {
    match keys {
        InstanceKeys::None => "one instance",
        InstanceKeys::Count => "`count`",
        InstanceKeys::ForEach => "`for_each`",
    }
}
