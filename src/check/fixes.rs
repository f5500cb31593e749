//! `--fix`: checks the modules and applies their safe fixes, until none is left.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Context, modules, plans};
use crate::config::{Policies, Settings};
use crate::file;
use crate::finding::TextEdit;
use crate::fix;
use crate::prose::code;
use crate::redact::Redactor;

/// Changes the files, and calls `tell` with a redacted sentence about each edit.
///
/// One finding can stand for several modules, and a fix in a child changes what its callers need, so it takes rounds.
pub fn apply(settings: &Settings, context: &Context, tell: &dyn Fn(&str)) -> Result<()> {
    let policies = Policies::new(settings, &context.base);
    let planned = plans::folders(&policies)?;
    let mut made: BTreeSet<TextEdit> = BTreeSet::new();
    loop {
        let findings = modules::check(&policies, context, &planned)?.findings;
        let mut is_progress = false;
        let applied = fix::apply(&settings.dir, &findings)?;
        for (fix, edit) in applied.into_iter().flat_map(|fix| fix.edits.iter().map(move |edit| (fix, edit))) {
            let folder = edit.file.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let verb = if edit.start == edit.end { "added" } else { "narrowed a constraint to" };
            let text = edit.text.split_whitespace().collect::<Vec<_>>().join(" ");
            let caveat = fix.caveat.as_ref().map(|caveat| format!(". {caveat}")).unwrap_or_default();
            let sentence = format!("fixed {}: {verb} {}{caveat}", code(&edit.file), code(text));
            tell(&Redactor::new(&policies.of(folder).mask).redact(&sentence));
            is_progress |= made.insert(edit.clone());
        }
        if !is_progress {
            break;
        }
    }
    if !made.is_empty() && file::repository_root(&settings.dir).is_some_and(|root| root != settings.dir) {
        tell(
            "callers outside the checked folder were not read; check the whole repository to see that the fixes suit them",
        );
    }
    Ok(())
}
