//! `--fix`: applies safe fixes and checks again, until none is left.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::{Fix, TextEdit, write};
use crate::basics::file;
use crate::basics::prose::code;

/// Changes the files in `dir` by what `find_fixes` gives. It calls `tell` with the folder of each edit and a sentence.
///
/// One finding can stand for several modules, and a fix in a child changes what its callers need, so it takes rounds.
pub fn apply_all(dir: &Path, find_fixes: &dyn Fn() -> Result<Vec<Fix>>, tell: &dyn Fn(&str, &str)) -> Result<()> {
    let mut made: BTreeSet<TextEdit> = BTreeSet::new();
    loop {
        let fixes = find_fixes()?;
        let mut is_progress = false;
        let applied = write::apply(dir, &fixes)?;
        for (fix, edit) in applied.into_iter().flat_map(|fix| fix.edits.iter().map(move |edit| (fix, edit))) {
            let folder = edit.file.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let verb = if edit.start == edit.end { "added" } else { "narrowed a constraint to" };
            let text = edit.text.split_whitespace().collect::<Vec<_>>().join(" ");
            let caveat = fix.caveat.as_ref().map(|caveat| format!(". {caveat}")).unwrap_or_default();
            let sentence = format!("fixed {}: {verb} {}{caveat}", code(&edit.file), code(text));
            tell(folder, &sentence);
            is_progress |= made.insert(edit.clone());
        }
        if !is_progress {
            break;
        }
    }
    if !made.is_empty() && file::repository_root(dir).is_some_and(|root| root != dir) {
        tell(
            ".",
            "callers outside the checked folder were not read; check the whole repository to see that the fixes suit them",
        );
    }
    Ok(())
}
