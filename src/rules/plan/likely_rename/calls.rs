//! What is known of a stack's module calls: from its plan, or else from its code in the checkout.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::basics::file;
use crate::basics::prose::code;
use crate::config::Settings;
use crate::modules::module::{Call, Config, FilePurpose, Files, Folder, Target};
use crate::plans::Plan;

/// The calls of one module by name, each with its path if it is local.
type Children = HashMap<String, Option<String>>;

/// Looks up calls. A module is named by the calls that lead to it from the root, such as `["app", "queue"]`.
pub struct Calls<'a> {
    checkout: &'a Settings,
    root: PathBuf,
    /// By the names of the calls that lead to a module, joined by dots. `None` where its calls are not known.
    modules: HashMap<String, Option<Children>>,
}

impl<'a> Calls<'a> {
    /// `folder` holds the stack's root module, from the checked folder.
    pub fn new(plan: &Plan, checkout: &'a Settings, folder: &str) -> Self {
        let mut modules: HashMap<String, Option<Children>> = HashMap::default();
        for call in &plan.module_sources {
            let (parent, name) = call.name.rsplit_once('.').unwrap_or(("", &call.name));
            let path = ["./", "../"].iter().any(|start| call.source.starts_with(start)).then(|| call.source.clone());
            modules.entry(parent.to_owned()).or_default().get_or_insert_default().insert(name.to_owned(), path);
        }
        Self { checkout, root: checkout.dir.join(folder), modules }
    }

    /// Whether the configuration has this call. `None` if that is not known.
    pub fn has(&mut self, call: &[&str]) -> Option<bool> {
        let (name, parent) = call.split_last()?;
        Some(self.children(parent)?.contains_key(*name))
    }

    /// How many of the first `calls` are local, so that the team can edit the module which they lead to.
    pub fn local_depth(&mut self, calls: &[&str]) -> usize {
        (1..=calls.len()).take_while(|depth| self.path(&calls[..*depth]).is_some()).count()
    }

    /// A local module as a message names it: by its folder in the checkout, or else by its source.
    pub fn describe(&mut self, module: &[&str]) -> String {
        let path = self.path(module).unwrap_or_default();
        match Files::head(&self.checkout.boundary).folder(&self.root.join(&path)) {
            Ok(folder) => code(file::relative(&folder, &self.checkout.dir)),
            Err(_) => format!("the module at {}", code(path.display())),
        }
    }

    /// The module's folder from the root's, if all calls on the way are local.
    fn path(&mut self, module: &[&str]) -> Option<PathBuf> {
        let Some((name, parent)) = module.split_last() else { return Some(PathBuf::new()) };
        let source = self.children(parent)?.get(*name)?.clone()?;
        Some(self.path(parent)?.join(source))
    }

    fn children(&mut self, module: &[&str]) -> Option<&Children> {
        let key = module.join(".");
        if !self.modules.contains_key(&key) {
            let children = self.path(module).and_then(|path| self.read(&self.root.join(path)));
            self.modules.insert(key.clone(), children);
        }
        self.modules.get(&key)?.as_ref()
    }

    /// `None` if the folder holds no module with calls, as when the plan was made elsewhere.
    fn read(&self, dir: &Path) -> Option<Children> {
        let files = Files::head(&self.checkout.boundary);
        let children: Children = Folder::read(files, &files.folder(dir).ok()?).ok()?.with_files(|parsed| {
            let config = Config::new(parsed.iter().filter(|file| file.name.purpose == FilePurpose::Primary));
            let child = |call: Call| (call.name, if let Target::Local(path) = call.target { Some(path) } else { None });
            Call::all(&config).into_iter().map(child).collect()
        });
        (!children.is_empty()).then_some(children)
    }
}
