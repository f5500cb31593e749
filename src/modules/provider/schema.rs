//! What the recorded releases say about a type, worked out from the table's rows one path at a time.
//!
//! A type can have a thousand paths, of which a module uses a few, so no tree of them is built.

use super::row::{PathUse, SchemaRow};
use super::shape::TypeShape;
use super::{Recording, ReleaseSet, table};

/// What each recorded release says about a type, or about one path inside it.
#[derive(Clone, Copy, Default)]
pub struct Schema {
    /// The releases that have it in any form, even as an attribute that can only be read.
    pub present: ReleaseSet,
    /// The releases in which it is an argument.
    pub argument: ReleaseSet,
    /// The releases in which it is a block.
    pub block: ReleaseSet,
    pub deprecated: ReleaseSet,
    own: &'static [SchemaRow],
    /// The rows of everything inside it, at any depth, sorted by path.
    inner: &'static [SchemaRow],
    /// The length of the start that all the paths in `inner` share: its own path and a dot, or nothing for a type.
    prefix_length: usize,
}

impl Schema {
    /// `kind` is `resource`, `data`, `ephemeral`, `provider` or `function`.
    pub fn of(recording: &Recording, kind: &str, name: &str) -> Option<Self> {
        let rows = table::rows(recording, kind, name);
        let (own, inner) = rows.split_at(rows.partition_point(|row| row.path.is_empty()));
        Self::new(own, inner, 0)
    }

    fn new(own: &'static [SchemaRow], inner: &'static [SchemaRow], prefix_length: usize) -> Option<Self> {
        let mut schema = Self { own, inner, prefix_length, ..Self::default() };
        for row in own {
            schema.present |= row.releases;
            if row.is_deprecated {
                schema.deprecated |= row.releases;
            }
            match row.form {
                PathUse::Argument => schema.argument |= row.releases,
                PathUse::Block => schema.block |= row.releases,
                PathUse::ReadOnly => {}
            }
        }
        (!own.is_empty()).then_some(schema)
    }

    /// The argument, attribute or block of this name that is directly inside, if any release has one.
    pub fn child(&self, name: &str) -> Option<Self> {
        if name.contains('.') {
            return None;
        }
        let from_name = &self.inner[self.inner.partition_point(|row| self.path_inside(row) < name)..];
        // Among the paths that start with the name, the child's own come first, and its content stands together.
        let after_name = |row: &SchemaRow| self.path_inside(row).as_bytes().get(name.len()).copied();
        let alike = &from_name[..from_name.iter().take_while(|row| self.path_inside(row).starts_with(name)).count()];
        let own = &alike[..alike.partition_point(|row| after_name(row).is_none())];
        let inner = &alike[alike.partition_point(|row| after_name(row) < Some(b'.'))..];
        let inner = &inner[..inner.partition_point(|row| after_name(row) == Some(b'.'))];
        Self::new(own, inner, self.prefix_length + name.len() + 1)
    }

    /// The releases in which it is known to have a shape that passes the test.
    pub fn shaped(&self, test: impl Fn(TypeShape) -> bool) -> ReleaseSet {
        let rows = self.own.iter().filter(|row| row.shape.is_some_and(&test));
        rows.fold(ReleaseSet::default(), |all, row| all | row.releases)
    }

    pub fn has_changed_shape(&self) -> bool {
        let mut shapes = self.own.iter().filter_map(|row| row.shape);
        shapes.next().is_some_and(|first| shapes.any(|other| other != first))
    }

    /// The releases for which the table lists what is inside it.
    pub fn described(&self) -> ReleaseSet {
        self.inner.iter().fold(ReleaseSet::default(), |all, row| all | row.releases)
    }

    /// The name of each child that some releases require, with those releases.
    pub fn required_children(&self) -> Vec<(&'static str, ReleaseSet)> {
        let mut children: Vec<(&str, ReleaseSet)> = Vec::new();
        for row in self.inner.iter().filter(|row| row.is_required && !self.path_inside(row).contains('.')) {
            match children.last_mut() {
                Some((name, releases)) if *name == self.path_inside(row) => *releases |= row.releases,
                _ => children.push((self.path_inside(row), row.releases)),
            }
        }
        children
    }

    fn path_inside<'r>(&self, row: &'r SchemaRow) -> &'r str {
        &row.path[self.prefix_length..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resource(name: &str) -> Option<Schema> {
        Schema::of(Recording::of("hashicorp/aws").unwrap(), "resource", name)
    }

    #[test]
    fn a_name_that_only_starts_like_a_type_is_unknown() {
        assert!(resource("aws_eip").is_some());
        for name in ["aws_ei", "", "aaa", "zzz"] {
            assert!(resource(name).is_none(), "{name}");
        }
    }

    #[test]
    fn a_child_is_one_whole_name_at_one_depth() {
        let cluster = resource("aws_eks_cluster").unwrap();
        assert!(cluster.child("vpc_config").unwrap().child("subnet_ids").is_some());
        for name in ["vpc_config.subnet_ids", "subnet_ids", "vpc_confi", "vpc_config.", "", "é"] {
            assert!(cluster.child(name).is_none(), "{name}");
        }
        let required: Vec<_> = cluster.required_children().into_iter().map(|(name, _)| name).collect();
        assert_eq!(required, ["name", "role_arn", "vpc_config"]);
    }

    #[test]
    fn every_row_of_a_deep_type_is_reached_by_its_names() {
        let rule = resource("aws_wafv2_web_acl_rule").unwrap();
        assert!(rule.inner.len() > 1000);
        for row in rule.inner {
            let found = row.path.split('.').try_fold(rule, |schema, name| schema.child(name)).unwrap();
            assert!((row.releases - found.present).is_empty(), "{}", row.path);
        }
    }
}
