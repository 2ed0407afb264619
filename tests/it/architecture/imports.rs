//! Finds files that import each other, directly or through others.
//!
//! A file imports the file that defines an item which it names, through any re-exports. A `mod`
//! line is no import, nor is a `pub use` that the file does not use itself. Tests do not count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Item, UseTree};

use super::{entries, read, repository};

/// A Rust path, such as `["crate", "run", "Event"]`.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// The names of its own items.
    defined: BTreeSet<String>,
    /// The path that each `use` gives a name to.
    imported: BTreeMap<String, Segments>,
    /// The paths before `::*`.
    globs: Vec<Segments>,
    /// The paths in its code and in its private `use` lines.
    mentioned: BTreeSet<Segments>,
}

impl Module {
    fn add_use(&mut self, tree: &UseTree, mut path: Segments, is_private: bool) {
        let (ident, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, is_private);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_use(tree, path.clone(), is_private));
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(name) => (&name.ident, Some(name.rename.to_string())),
        };
        if ident != "self" {
            path.push(ident.to_string());
        }
        if is_private {
            self.mentioned.insert(path.clone());
        }
        self.imported.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }

    /// Collects the paths in a macro's arguments, which `syn` leaves unparsed.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut punctuation) = (Segments::new(), String::new());
        for token in tokens {
            match token {
                TokenTree::Punct(mark) => {
                    punctuation.push(mark.as_char());
                    continue;
                }
                TokenTree::Ident(ident) if punctuation == "::" => path.push(ident.to_string()),
                TokenTree::Ident(ident) if punctuation != "." => {
                    self.mentioned.insert(std::mem::replace(&mut path, vec![ident.to_string()]));
                }
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                _ => {}
            }
            punctuation.clear();
        }
        self.mentioned.insert(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Vec::new(), matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentioned.insert(path.segments.iter().map(|step| step.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_tokens(call.tokens.clone());
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn defined_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

fn is_cfg_test(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("cfg")
        && attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "test")
}

/// What a path leads to.
enum Target {
    Module(Segments),
    /// An item of this module.
    ItemIn(Segments),
}

/// The modules of one crate, by their paths from its root.
#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    /// Longer chains of `use` lines are globs that lead back to each other.
    const MAX_DEPTH: usize = 8;

    fn load(root: &Path) -> Self {
        let mut loaded = Self::default();
        loaded.add_file(Vec::new(), root, root.parent().unwrap());
        loaded
    }

    fn add_file(&mut self, path: Segments, file: &Path, folder: &Path) {
        let parsed = syn::parse_file(&read(file));
        let parsed = parsed.unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.add_items(path, file, folder, &parsed.items);
    }

    /// `folder` holds the files of the module's children.
    fn add_items(&mut self, path: Segments, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items {
            let Item::Mod(child) = item else {
                module.defined.extend(defined_name(item).map(ToString::to_string));
                module.visit_item(item);
                continue;
            };
            if child.attrs.iter().any(is_cfg_test) {
                continue;
            }
            let name = child.ident.to_string();
            let (path, folder) =
                ([&path[..], std::slice::from_ref(&name)].concat(), folder.join(&name));
            match (&child.content, folder.with_extension("rs")) {
                (Some((_, items)), _) => self.add_items(path, file, &folder, items),
                (None, beside) if beside.exists() => self.add_file(path, &beside, &folder),
                (None, _) => self.add_file(path, &folder.join("mod.rs"), &folder),
            }
        }
        self.0.insert(path, module);
    }

    /// Gives nothing for a local variable, or a path into another crate.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<Target> {
        let Some((first, rest)) = path.split_first() else {
            return Some(Target::Module(from.into()));
        };
        let (module, child) = (&self.0[from], [from, &path[..1]].concat());
        let follow = |used: &[String], rest: &[String]| {
            self.resolve(from, &[used, rest].concat(), depth.checked_sub(1)?)
        };
        let names_item = module.defined.contains(first) || module.imported.contains_key(first);
        match first.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "self" => self.resolve(from, rest, depth),
            "super" => self.resolve(from.split_last()?.1, rest, depth),
            // A function may have the name of a module.
            _ if self.0.contains_key(&child) && !(rest.is_empty() && names_item) => {
                self.resolve(&child, rest, depth)
            }
            _ if module.defined.contains(first) => Some(Target::ItemIn(from.into())),
            _ => match module.imported.get(first) {
                Some(used) => follow(used, rest),
                None => module.globs.iter().find_map(|glob| match follow(glob, &[])? {
                    Target::Module(other) => self.resolve(&other, path, depth - 1),
                    Target::ItemIn(_) => None,
                }),
            },
        }
    }

    /// For each file, the files that it imports, each with a path that shows it.
    fn imports(&self) -> BTreeMap<&Path, BTreeMap<&Path, String>> {
        let mut imports = BTreeMap::<&Path, BTreeMap<&Path, String>>::new();
        for (from, module) in &self.0 {
            let targets = imports.entry(&module.file).or_default();
            for path in module.mentioned.iter().filter(|path| !path.is_empty()) {
                let target = match self.resolve(from, path, Self::MAX_DEPTH) {
                    Some(Target::ItemIn(target)) => target,
                    // An item that a macro defines is known only by the module in its path.
                    None => match self.resolve(from, &path[..path.len() - 1], Self::MAX_DEPTH) {
                        Some(Target::Module(target))
                            if !self.0[&target].imported.contains_key(&path[path.len() - 1]) =>
                        {
                            target
                        }
                        _ => continue,
                    },
                    Some(Target::Module(_)) => continue,
                };
                if self.0[&target].file != module.file {
                    targets.insert(&self.0[&target].file, path.join("::"));
                }
            }
        }
        imports
    }
}

/// One line for each import that is part of a cycle.
fn cycles(root: &Path) -> Vec<String> {
    let loaded = Crate::load(root);
    let imports = loaded.imports();
    let reaches = |from: &Path, to: &Path| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(file) = pending.pop() {
            pending.extend(imports[file].keys().filter(|next| seen.insert(**next)));
        }
        seen.contains(to)
    };
    let short =
        |file: &Path| file.strip_prefix(root.parent().unwrap()).unwrap().display().to_string();
    let mut lines = Vec::new();
    for (file, targets) in &imports {
        for (target, path) in targets.iter().filter(|(target, _)| reaches(target, file)) {
            lines.push(format!("{} imports {} for {path}", short(file), short(target)));
        }
    }
    lines
}

#[test]
fn no_files_import_each_other() {
    let libraries = entries("crates").into_iter().chain([repository().into()]);
    let libraries = libraries.map(|folder| folder.join("src/lib.rs"));
    let programs = entries("src/bin").into_iter().map(|folder| folder.join("main.rs"));
    let mut report = String::new();
    for root in libraries.chain(programs) {
        let found = cycles(&root);
        if !found.is_empty() {
            report += &format!("\n{}:\n  {}", root.display(), found.join("\n  "));
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn a_cycle_is_found_through_reexports_globs_and_macros_but_not_through_tests() {
    let check = |b: &str, expected: &[&str]| {
        let folder = tempfile::tempdir().unwrap();
        let lib = "mod a; mod b; pub use a::A; pub use b::B;";
        for (name, source) in [("lib.rs", lib), ("a.rs", "pub struct A(crate::B);"), ("b.rs", b)] {
            fs::write(folder.path().join(name), source).unwrap();
        }
        assert_eq!(cycles(&folder.path().join("lib.rs")), expected, "{b}");
    };
    let forth = "a.rs imports b.rs for crate::B";

    check("use crate::A as C; pub struct B;", &[forth, "b.rs imports a.rs for crate::A"]);
    check("use super::*; pub struct B(Box<A>);", &[forth, "b.rs imports a.rs for A"]);
    check(
        "pub struct B; fn f() { g!(crate::a::A); }",
        &[forth, "b.rs imports a.rs for crate::a::A"],
    );
    check("pub use crate::A; pub struct B;", &[]);
    check("pub struct B; #[cfg(test)] mod tests { use crate::A; }", &[]);
}
