//! Which of a module's version constraints each release enforces.

use super::feature::Feature;
use super::role::Applies;
use super::{Cause, CauseKind, Compatibility, Versions};
use crate::basics::prose;
use crate::basics::version::Constraint;
use crate::modules::eval::{self, Value};
use crate::modules::hcl::Attribute;
use crate::modules::module::{Config, File, FilePurpose, Location};

const MAX_CONSTRAINTS: usize = 100;

/// One cause for each constraint, valid or not. `releases` are those that see the files of `config`.
pub fn causes(config: &Config, releases: &Versions) -> Vec<Cause> {
    // The one release that takes a label on the block also skips what is inside.
    let blocks = config.blocks("terraform").filter(|(_, block)| block.labels.is_empty());
    let declared = blocks.flat_map(|(file, block)| block.body.attributes.iter().map(move |it| (file, it)));
    let declared: Vec<_> = declared.filter(|(_, attribute)| attribute.name == "required_version").collect();
    if let Some((file, attribute)) = declared.get(MAX_CONSTRAINTS) {
        let why = format!("is past the limit of {MAX_CONSTRAINTS} constraints in a module");
        return vec![Cause::unseen(why, file.source.at(attribute.span.start), releases)];
    }
    let last_override =
        declared.last().map(|(file, _)| *file).filter(|file| file.name.purpose == FilePurpose::Override);
    let in_tf_files = Feature::releases("required-version-in-tf-file");
    let mut causes = Vec::new();
    for (index, (file, attribute)) in declared.iter().enumerate() {
        let mut read = releases.clone();
        if index + 1 < declared.len() {
            read = read.and(&Feature::releases("required-version-all-hold"));
        }
        let mut holds = read.clone();
        if last_override.is_some_and(|last| !std::ptr::eq(last, *file)) {
            holds = holds.without(&Feature::releases("required-version-override-replaces"));
            // A release that ignores the constraint is still held against what the module means to declare.
            if !file.name.is_tofu {
                holds = holds.and(&in_tf_files);
            }
        }
        if !file.name.is_tofu {
            read = read.and(&in_tf_files);
        }
        causes.extend(cause("required_version", file, attribute, &read, &holds));
    }
    let holds = releases.and(&Feature::releases("language-compatible-with"));
    for (file, block) in config.blocks("language") {
        let constraints = block.body.blocks_named("compatible_with").filter_map(|it| it.body.attribute("opentofu"));
        causes.extend(constraints.flat_map(|attribute| cause("opentofu", file, attribute, &holds, &holds)));
    }
    causes
}

/// Terragrunt itself enforces a unit's `terraform_version_constraint`, on whichever engine it runs.
pub fn of_unit(text: &str, place: &Location) -> Cause {
    const NAME: &str = "terraform_version_constraint";
    let (reason, compatibility) = match text.parse::<Constraint>() {
        Ok(constraint) => {
            let refused = Versions::excluded_by(&constraint);
            (CauseKind::Constraint(NAME, constraint), Compatibility { refused, ..Compatibility::default() })
        }
        Err(error) => {
            let why = format!("sets `{NAME}` to {}, {}", prose::code(prose::shortened(text, 80)), malformed(&error));
            let all = Versions::all();
            (
                CauseKind::InvalidConstraint(why),
                Compatibility { failing: all.clone(), broken: all, ..Compatibility::default() },
            )
        }
    };
    Cause { applies: Applies::AsUnit, ..Cause::new(reason, place.clone(), compatibility) }
}

/// `read` are the releases that parse the constraint, and `holds` those for which nothing replaces it.
fn cause(name: &'static str, file: &File, attribute: &Attribute, read: &Versions, holds: &Versions) -> Vec<Cause> {
    let place = file.source.spanning(attribute.span);
    let invalid = |why: String, broken: Versions| {
        let compatibility = Compatibility { failing: broken.clone(), broken, ..Compatibility::default() };
        Cause::new(CauseKind::InvalidConstraint(format!("sets `{name}` to {why}")), place.clone(), compatibility)
    };
    let unless = |id| read.without(&Feature::releases(id));
    let literal = attribute.value.as_text().map(Value::text);
    let text = match literal.or_else(|| eval::literal(&attribute.value)).map(Value::into_text) {
        None => return vec![invalid("something other than a literal string".to_owned(), read.clone())],
        Some(None) => return vec![invalid("`null`".to_owned(), unless("required-version-null"))],
        Some(Some(text)) if text.is_empty() => {
            return vec![invalid("an empty string".to_owned(), unless("required-version-empty"))];
        }
        Some(Some(text)) => text,
    };
    let shown = prose::code(prose::shortened(text.trim(), 80));
    let constraint: Constraint = match text.parse() {
        Ok(constraint) => constraint,
        Err(error) => return vec![invalid(format!("{shown}, {}", malformed(&error)), read.clone())],
    };
    let mut causes = Vec::new();
    let mut excluded = Versions::excluded_by(&constraint).and(holds);
    if constraint.terms().iter().any(|(_, bound)| bound.is_prerelease()) {
        let rejecting = unless("required-version-prerelease").and(holds);
        excluded = excluded.without(&rejecting);
        causes.push(invalid(format!("{shown}, which names a prerelease"), rejecting));
    }
    let compatibility =
        Compatibility { refused: excluded.and(read), ignored: excluded.without(read), ..Compatibility::default() };
    causes.push(Cause::new(CauseKind::Constraint(name, constraint), place, compatibility));
    causes
}

/// The error's own text quotes the constraint outside a code span.
fn malformed(error: &crate::basics::version::ConstraintError) -> String {
    use crate::basics::version::ConstraintError::{EmptyTerm, Malformed, TooLarge, TooLong};
    match error {
        Malformed(_) => "which is not a constraint".to_owned(),
        TooLarge(_) => "which holds a number that is too large".to_owned(),
        EmptyTerm | TooLong => format!("but {error}"),
    }
}
