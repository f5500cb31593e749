//! The table of language features, from `data/features.tsv`. `data/README.md` explains its columns.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::Versions;
use super::role::Applies;
use crate::basics::version::{Engine, Release};

/// A piece of the language, or a behaviour of the engines, with the releases that have it.
#[derive(Debug)]
pub struct Feature {
    pub id: &'static str,
    shapes: &'static str,
    pub present: Versions,
    pub absent: Versions,
    /// The part of `absent` that is newer than the release list, and may have gained the feature.
    pub doubtful: Versions,
    pub stage: NoticedAt,
    pub applies: Applies,
    /// What the code does. `{}` stands for the name that it uses.
    pub description: &'static str,
    /// How to do without the feature.
    pub instead: Option<&'static str>,
}

/// When an engine that lacks a feature notices it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoticedAt {
    /// As it reads the file, whatever becomes of the code.
    Load,
    /// Once overrides are applied.
    Use,
    /// As it works out the value, so `try` or a branch that is not taken hides it.
    Value,
    /// Never: it goes on without the feature.
    Suspect,
    /// Only the values of a plan would tell whether the code needs the feature.
    Unjudged,
    /// No code uses the feature; it is a way that the engine behaves.
    Engine,
}

/// The features that one name in a body can stand for.
#[derive(Default)]
pub struct NamedFeatures {
    pub as_argument: Vec<&'static Feature>,
    pub as_block: Vec<&'static Feature>,
    /// Each comes with the pattern that the argument's value must match.
    pub with_value: Vec<(&'static str, &'static Feature)>,
}

/// The items of one kind of body, by their names.
pub type Items = HashMap<&'static str, NamedFeatures>;

#[derive(Default)]
struct Index {
    ids: HashMap<&'static str, &'static Feature>,
    functions: HashMap<&'static str, &'static Feature>,
    /// By the first name of a reference, and then its second.
    references: HashMap<&'static str, HashMap<&'static str, &'static Feature>>,
    /// By the path of a block, such as `resource.lifecycle`. Every path that leads to another is here too.
    bodies: HashMap<&'static str, Items>,
}

const TABLE: &str = include_str!("../../../data/features.tsv");

pub static FEATURES: LazyLock<Vec<Feature>> =
    LazyLock::new(|| TABLE.lines().skip(1).filter_map(Feature::parse).collect());

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for feature in FEATURES.iter() {
        index.ids.insert(feature.id, feature);
        for shape in feature.shapes.split(' ').filter(|shape| *shape != "-") {
            index.add(shape, feature);
        }
    }
    index
});

impl Feature {
    /// Reads the table now, so that the first analysis need not wait for that.
    pub fn read_table() {
        LazyLock::force(&INDEX);
    }

    pub fn named(id: &str) -> Option<&'static Self> {
        INDEX.ids.get(id).copied()
    }

    /// The releases that have a feature.
    pub fn releases(id: &str) -> Versions {
        Self::named(id).map(|feature| feature.present.clone()).unwrap_or_default()
    }

    pub fn function(name: &str) -> Option<&'static Self> {
        INDEX.functions.get(name).or_else(|| INDEX.functions.get("*")).copied()
    }

    pub fn reference(root: &str, name: &str) -> Option<&'static Self> {
        let names = INDEX.references.get(root)?;
        names.get(name).or_else(|| names.get("*")).copied()
    }

    /// `None` if nothing in the block at `path`, or nested in it, depends on the release.
    pub fn body(path: &str) -> Option<(&'static str, &'static Items)> {
        INDEX.bodies.get_key_value(path).map(|(path, items)| (*path, items))
    }

    /// The features of one argument of a backend. There are none if the releases do not differ on it.
    pub fn of_backend_argument(backend: &str, argument: &str) -> &'static [&'static Self] {
        let items = Self::body(&format!("terraform.backend[{backend}]")).and_then(|(_, items)| items.get(argument));
        items.map_or(&[], |features| &features.as_argument)
    }

    fn parse(row: &'static str) -> Option<Self> {
        let columns: [&str; 8] = row.split('\t').collect::<Vec<_>>().try_into().ok()?;
        let [id, shapes, terraform, opentofu, stage, applies, description, instead] = columns;
        let (mut present, mut doubtful) = (Versions::default(), Versions::default());
        for (engine, ranges) in [(Engine::Terraform, terraform), (Engine::OpenTofu, opentofu)] {
            for word in ranges.split(' ') {
                match word {
                    "never" => {}
                    "not-yet" => doubtful = doubtful.or(&Versions::newer_than_list(engine)),
                    range => present = present.or(&parse_range(engine, range)?),
                }
            }
        }
        let stage = match stage {
            "load" => NoticedAt::Load,
            "use" => NoticedAt::Use,
            "value" => NoticedAt::Value,
            "suspect" => NoticedAt::Suspect,
            "unjudged" => NoticedAt::Unjudged,
            "engine" => NoticedAt::Engine,
            _ => return None,
        };
        let applies = match applies {
            "any" => Applies::Always,
            "root" => Applies::AsRoot,
            "uncalled" => Applies::UnlessCalled,
            "child" => Applies::AsChild,
            _ => return None,
        };
        let (absent, instead) = (present.complement(), Some(instead).filter(|text| *text != "-"));
        Some(Self { id, shapes, present, absent, doubtful, stage, applies, description, instead })
    }
}

fn parse_range(engine: Engine, range: &str) -> Option<Versions> {
    let bound = |text: &str| match text {
        "" => Some(None),
        _ => text.parse().ok().map(|version| Some(Release::new(engine, &version))),
    };
    let (first, end) = range.split_once("..")?;
    Some(Versions::between(engine, bound(first)?, bound(end)?))
}

impl Index {
    fn add(&mut self, shape: &'static str, feature: &'static Feature) {
        if let Some((path, value)) = shape.split_once('=') {
            match value {
                "" => self.item(path).as_argument.push(feature),
                _ => self.item(path).with_value.push((value, feature)),
            }
        } else if let Some(path) = shape.strip_suffix("{}") {
            self.item(path).as_block.push(feature);
        } else if let Some(name) = shape.strip_suffix("()") {
            self.functions.insert(name, feature);
        } else if let Some((root, name)) = shape.strip_prefix('&').and_then(|reference| reference.split_once('.')) {
            self.references.entry(root).or_default().insert(name, feature);
        }
    }

    fn item(&mut self, path: &'static str) -> &mut NamedFeatures {
        for (end, _) in path.match_indices('.') {
            self.bodies.entry(&path[..end]).or_default();
        }
        let (body, name) = path.rsplit_once('.').unwrap_or(("", path));
        self.bodies.entry(body).or_default().entry(name).or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_has_its_own_id() {
        assert_eq!(INDEX.ids.len(), TABLE.lines().count() - 1);
    }
}
