//! Holds the direction of imports in `src/`, as the map in `ARCHITECTURE.md` draws it. Test code may import anything.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// The rooms from top to bottom. A room imports only from the rows below its own.
const ROWS: &[&[&str]] = &[
    &["cli", "fuzz"],
    &["github", "init"],
    &["run"],
    &["check", "render"],
    &["rules"],
    &["report"],
    &["review", "stacks"],
    &["config"],
    &["plans", "modules"],
    &["basics"],
];

/// The names that lead from the crate's root to a module or an item.
type RustPath = Vec<String>;

/// The code of each module without its comments and tests.
fn sources() -> BTreeMap<RustPath, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let not_code = Regex::new(r"(?m)^\s*//.*|(?s:^#\[cfg\(test\)\]\nmod \w+ \{.*)").unwrap();
    let test_module = Regex::new(r"#\[cfg\(test\)\]\nmod (\w+);").unwrap();
    let mut sources = BTreeMap::new();
    let mut test_modules = Vec::new();
    for file in ignore::Walk::new(&root).flatten().map(ignore::DirEntry::into_path) {
        if file.extension().is_none_or(|extension| extension != "rs") || file == root.join("main.rs") {
            continue;
        }
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let mut module: RustPath = name.iter().map(|part| part.to_str().unwrap().to_owned()).collect();
        module.pop_if(|last| last == "mod" || last == "lib");
        let text = fs::read_to_string(&file).unwrap();
        test_modules.extend(test_module.captures_iter(&text).map(|found| joined(&module, &found[1])));
        sources.insert(module, not_code.replace_all(&text, "").into_owned());
    }
    sources.retain(|module, _| !test_modules.iter().any(|tests| module.starts_with(tests)));
    sources
}

/// The path that `written` stands for in `module`.
fn joined(module: &[String], written: &str) -> RustPath {
    let mut path = module.to_vec();
    for name in written.split("::") {
        match name {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" | "" => {}
            name => path.push(name.to_owned()),
        }
    }
    path
}

/// The paths that `pattern` finds in a module. Its first group is a path, and its second the braces that may follow.
fn paths(pattern: &Regex, module: &[String], code: &str) -> Vec<RustPath> {
    let mut paths = Vec::new();
    for found in pattern.captures_iter(code) {
        let start = joined(module, &found[1]);
        let endings = found.get(2).map_or("", |braces| braces.as_str()).split(',');
        paths.extend(endings.map(|ending| joined(&start, ending.split_whitespace().next().unwrap_or_default())));
    }
    paths
}

/// For each file or folder, those beside it that it imports. An item that a folder passes on counts for its own file.
fn imports_between_siblings() -> BTreeMap<RustPath, BTreeSet<RustPath>> {
    let import = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^}]*?),?\s*\})?").unwrap();
    let export = Regex::new(r"(?m)^(?:pub\S* )?use ([\w:]+?)(?:::\{([^}]*?),?\s*\})?;").unwrap();
    let sources = sources();
    let mut homes: BTreeMap<RustPath, RustPath> = BTreeMap::new();
    for (module, code) in &sources {
        for home in paths(&export, module, code).into_iter().filter(|home| home.starts_with(module)) {
            homes.insert(joined(module, home.last().unwrap()), home);
        }
    }
    let mut imports: BTreeMap<RustPath, BTreeSet<RustPath>> = BTreeMap::new();
    for (module, code) in &sources {
        for target in paths(&import, module, code) {
            let depth = module.iter().zip(&target).take_while(|(own, other)| own == other).count();
            let (Some(importer), Some(named)) = (module.get(..=depth), target.get(..=depth)) else { continue };
            let sibling = &homes.get(named).map_or(named, Vec::as_slice)[..=depth];
            if sibling != importer && sources.contains_key(sibling) {
                imports.entry(importer.to_vec()).or_default().insert(sibling.to_vec());
            }
        }
    }
    imports
}

#[test]
fn a_room_imports_only_from_the_rows_below_it() {
    let row = |room: &str| {
        ROWS.iter().position(|row| row.contains(&room)).unwrap_or_else(|| panic!("{room} is not on the map"))
    };
    let imports = imports_between_siblings();
    let rooms: Vec<_> = imports.iter().filter(|(path, _)| path.len() == 1).collect();
    assert!(rooms.len() >= ROWS.len(), "the imports of only {} rooms were found", rooms.len());
    for (room, imported) in rooms {
        for other in imported {
            assert!(row(&other[0]) > row(&room[0]), "{} imports {}, which is not below it", room[0], other[0]);
        }
    }
}

#[test]
fn no_files_or_folders_import_each_other_in_a_circle() {
    let mut imports = imports_between_siblings();
    // What imports nothing, or is imported by nothing, is in no circle. What stays after all those are gone is in one.
    loop {
        let importers: BTreeSet<RustPath> = imports.keys().cloned().collect();
        let imported: BTreeSet<RustPath> = imports.values().flatten().cloned().collect();
        imports.retain(|path, others| {
            others.retain(|other| importers.contains(other));
            !others.is_empty() && imported.contains(path)
        });
        if imports.len() == importers.len() {
            break;
        }
    }
    let in_circles: Vec<String> = imports.keys().map(|path| path.join("/")).collect();
    assert!(in_circles.is_empty(), "these import each other: {in_circles:#?}");
}
