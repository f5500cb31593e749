//! The resource types whose contents an engine cannot create again, from `data/stateful.tsv`.

use std::collections::HashMap;
use std::sync::LazyLock;

const TABLE: &str = include_str!("../../data/stateful.tsv");

static KINDS: LazyLock<HashMap<&str, &str>> =
    LazyLock::new(|| TABLE.lines().skip(1).filter_map(|row| row.split_once('\t')).collect());

/// What kind of thing an object of this type is, such as `database`, if it holds data.
pub fn kind_of(type_name: &str) -> Option<&'static str> {
    KINDS.get(type_name).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_sorted_and_every_row_counts() {
        let rows: Vec<&str> = TABLE.lines().skip(1).collect();
        assert!(rows.is_sorted());
        assert_eq!(KINDS.len(), rows.len());
    }
}
