//! Attributes that a provider fills from another attribute, losing its sensitive marks on the way.

/// The start of the resource types, the original and the copy.
const COPIES: [(&str, &str, &str); 4] = [
    ("terraform_data", "input", "output"),
    ("aws_", "tags", "tags_all"),
    ("google_", "labels", "effective_labels"),
    ("google_", "labels", "terraform_labels"),
];

/// Each original with its copy.
pub fn of(type_name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    COPIES
        .into_iter()
        .filter(move |(start, ..)| type_name.starts_with(start))
        .map(|(_, original, copy)| (original, copy))
}
