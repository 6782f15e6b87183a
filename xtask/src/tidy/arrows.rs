//! Inside a crate, a top-level module may use only those that stand before it in its list.
//!
//! A use is a path, a name that the crate's root re-exports, or a call of a method that one module
//! adds to another's type, as the engine's steps do to `Project`.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use syn::visit::{self, Visit};
use syn::{Expr, ImplItem, Item, Type, UseTree};

/// One file of a crate.
pub(super) struct SourceFile {
    /// From the crate's `src` folder, with `/` between its parts.
    pub(super) path: String,
    pub(super) text: String,
}

/// A line for each arrow that points up `order`, and for each module that is not in it.
pub(super) fn pointing_up(files: &[SourceFile], order: &[&str]) -> Result<BTreeSet<String>> {
    let mut owners = Owners::default();
    let mut parsed = Vec::new();
    for file in files {
        let syntax = syn::parse_file(&file.text).with_context(|| file.path.clone())?;
        let module = module_of(&file.path);
        owners.learn(module.first().map(String::as_str), &syntax);
        parsed.push((&file.path, module, syntax));
    }
    let place = |name: &str| order.iter().position(|known| *known == name);
    let mut faults = BTreeSet::new();
    for (path, module, syntax) in &parsed {
        let Some(top) = module.first().filter(|_| !path.ends_with("tests.rs")) else { continue };
        let Some(own_place) = place(top) else {
            faults.insert(format!("`{top}` has no place in the order"));
            continue;
        };
        let mut uses =
            Uses { owners: &owners, module: module.clone(), own_type: None, found: Vec::new() };
        uses.visit_file(syntax);
        for (used, name) in uses.found {
            if place(&used).is_some_and(|place| place > own_place) {
                faults.insert(format!("{path} uses `{name}` of `{used}`"));
            }
        }
    }
    Ok(faults)
}

fn module_of(path: &str) -> Vec<String> {
    let mut names: Vec<_> = path.trim_end_matches(".rs").split('/').map(str::to_owned).collect();
    if names.last().is_some_and(|last| ["mod", "lib", "main"].contains(&last.as_str())) {
        names.pop();
    }
    names
}

/// Which top-level module has what.
#[derive(Default)]
struct Owners {
    /// By the name under which the root re-exports it.
    reexports: HashMap<String, String>,
    /// By the type's name in lower case, and the method's.
    methods: HashMap<(String, String), String>,
}

impl Owners {
    /// `top` is `None` for the crate's root.
    fn learn(&mut self, top: Option<&str>, file: &syn::File) {
        for item in &file.items {
            match (item, top) {
                (Item::Use(item), None) => {
                    for path in paths_of(&item.tree) {
                        if let [first, .., last] = &path[..] {
                            self.reexports.insert(last.clone(), first.clone());
                        }
                    }
                }
                (Item::Impl(block), Some(top)) if block.trait_.is_none() => {
                    let Some(name) = name_of(&block.self_ty) else { continue };
                    for member in &block.items {
                        if let ImplItem::Fn(method) = member {
                            let key = (name.clone(), method.sig.ident.to_string());
                            self.methods.insert(key, top.to_owned());
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

/// Collects what one file uses.
struct Uses<'a> {
    owners: &'a Owners,
    module: Vec<String>,
    /// The type of `self`, in lower case.
    own_type: Option<String>,
    /// Each top-level module, with the name that was used.
    found: Vec<(String, String)>,
}

impl Uses<'_> {
    fn add_path(&mut self, path: &[String]) {
        let steps_up = path.iter().take_while(|name| *name == "super").count();
        let from_root = match path {
            [first, rest @ ..] if first == "crate" => rest,
            _ if steps_up > 0 && steps_up >= self.module.len() => &path[steps_up..],
            _ => return,
        };
        if let (Some(first), Some(last)) = (from_root.first(), from_root.last()) {
            let top = self.owners.reexports.get(first).unwrap_or(first);
            self.found.push((top.clone(), last.clone()));
        }
    }
}

impl Visit<'_> for Uses<'_> {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        // A test may use anything.
        if item.ident != "tests" {
            self.module.push(item.ident.to_string());
            visit::visit_item_mod(self, item);
            self.module.pop();
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for path in paths_of(&item.tree) {
            self.add_path(&path);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Vec<_> = path.segments.iter().map(|part| part.ident.to_string()).collect();
        self.add_path(&names);
        visit::visit_path(self, path);
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        self.own_type = name_of(&block.self_ty);
        visit::visit_item_impl(self, block);
    }

    /// No types are worked out: a variable or a field called `project` is taken for a `Project`.
    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let receiver = match &*call.receiver {
            Expr::Path(it) if it.path.is_ident("self") => self.own_type.clone(),
            Expr::Path(it) => it.path.get_ident().map(ToString::to_string),
            Expr::Field(syn::ExprField { member: syn::Member::Named(name), .. }) => {
                Some(name.to_string())
            }
            _ => None,
        };
        let method = call.method.to_string();
        if let Some(top) = receiver.and_then(|it| self.owners.methods.get(&(it, method.clone()))) {
            self.found.push((top.clone(), method));
        }
        visit::visit_expr_method_call(self, call);
    }
}

fn name_of(kind: &Type) -> Option<String> {
    let Type::Path(kind) = kind else { return None };
    Some(kind.path.segments.last()?.ident.to_string().to_lowercase())
}

fn paths_of(tree: &UseTree) -> Vec<Vec<String>> {
    match tree {
        UseTree::Path(outer) => {
            let mut paths = paths_of(&outer.tree);
            for path in &mut paths {
                path.insert(0, outer.ident.to_string());
            }
            paths
        }
        UseTree::Name(leaf) => vec![vec![leaf.ident.to_string()]],
        UseTree::Rename(leaf) => vec![vec![leaf.ident.to_string()]],
        UseTree::Glob(_) => vec![Vec::new()],
        UseTree::Group(group) => group.items.iter().flat_map(paths_of).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The faults of a crate whose file `low/a.rs` has this text.
    fn faults(low: &str) -> Vec<String> {
        let files = [
            ("lib.rs", "pub use high::Report; pub use low::Project;"),
            ("high.rs", "use crate::low::a; impl Project { fn sync(&self) {} }"),
            ("low/a.rs", low),
        ];
        let files = files.map(|(path, text)| SourceFile { path: path.into(), text: text.into() });
        pointing_up(&files, &["low", "high"]).unwrap().into_iter().collect()
    }

    #[test]
    fn each_way_of_using_a_higher_module_is_found() {
        for (text, name) in [
            ("use crate::{low::b, high::Plan};", "Plan"),
            ("use super::super::high::Plan;", "Plan"),
            ("fn f() { crate::high::plan(); }", "plan"),
            ("use crate::Report;", "Report"),
            ("fn f(job: Job) { job.project.sync(); }", "sync"),
            ("impl Project { fn f(&self) { self.sync(); } }", "sync"),
        ] {
            assert_eq!(faults(text), [format!("low/a.rs uses `{name}` of `high`")], "{text}");
        }
    }

    #[test]
    fn an_arrow_that_points_down_or_stands_in_a_test_is_no_fault() {
        let text = "use crate::Project; use super::high; mod tests { use crate::high; }";
        assert_eq!(faults(text), [""; 0]);
    }
}
