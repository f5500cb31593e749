//! Compares two strings as the YAML that they hold.
//!
//! YAML that only comes or goes stays text, which is how its author wrote it. So does a change that the structure
//! would not show in full.

mod parse;

use super::MarkedValue;
use crate::basics::redact::Redactor;
use parse::YamlText;

/// The old and the new side of a string that holds YAML.
pub struct YamlSides<'t> {
    pub values: [MarkedValue<'t>; 2],
    /// Set where the comments differ too.
    pub comments: Option<[String; 2]>,
}

/// `None` where the strings are better compared line by line.
pub fn sides<'t>(before: &'t str, after: &'t str, redactor: &Redactor) -> Option<YamlSides<'t>> {
    if before == after || ![before, after].iter().any(|text| text.trim().contains('\n')) {
        return None;
    }
    let (old, new) = (YamlText::parse(before, redactor)?, YamlText::parse(after, redactor)?);
    let changes_quotes = old.ambiguous.iter().any(|(text, quoted)| new.ambiguous.contains(&(text.clone(), !quoted)));
    let changes_comments = old.comments != new.comments;
    if changes_quotes {
        return None;
    }
    let values = values([old.documents, new.documents], redactor);
    (values[0] != values[1])
        .then(|| YamlSides { values, comments: changes_comments.then_some([old.comments, new.comments]) })
}

/// One document stands for itself. Several are an object if each has a name of its own, and otherwise a list.
fn values<'t>(sides: [Vec<MarkedValue<'t>>; 2], redactor: &Redactor) -> [MarkedValue<'t>; 2] {
    if sides.iter().all(|documents| documents.len() == 1) {
        return sides.map(|mut documents| documents.pop().unwrap_or_default());
    }
    let (Some(old_names), Some(new_names)) = (names(&sides[0], redactor), names(&sides[1], redactor)) else {
        return sides.map(MarkedValue::List);
    };
    let [old, new] = sides;
    [(old_names, old), (new_names, new)]
        .map(|(names, documents)| MarkedValue::object(names.into_iter().map(Into::into).zip(documents).collect()))
}

/// Such as `Deployment/shop/api`, if each document is another Kubernetes object, and no name holds a secret.
fn names(documents: &[MarkedValue], redactor: &Redactor) -> Option<Vec<String>> {
    let name = |document: &MarkedValue| {
        let metadata = document.get("metadata")?;
        let parts = [Some(document.get("kind")?), metadata.get("namespace"), Some(metadata.get("name")?)];
        let texts = parts.into_iter().flatten().map(|part| match part {
            MarkedValue::String(text) if redactor.find(text).is_empty() => Some(&**text),
            _ => None,
        });
        Some(texts.collect::<Option<Vec<_>>>()?.join("/"))
    };
    let names: Vec<String> = documents.iter().map(name).collect::<Option<_>>()?;
    let distinct: foldhash::HashSet<&String> = names.iter().collect();
    (distinct.len() == names.len()).then_some(names)
}
