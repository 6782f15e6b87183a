//! Looks things up in a manifest without going through all of it for each server.

use std::collections::{HashMap, HashSet};

use mcp_env_translate::Part;

use crate::{Diagnostic, Input, Manifest, Server, Severity, Variable};

/// A copy of a manifest's inputs, variables and `allow` lists, by name.
///
/// The methods of [`Manifest`] search its lists. Code that asks about every server makes this index
/// once, and each question then takes the same time however large the manifest is.
///
/// ```
/// let text = r#"{
///   "variables": { "PORT": { "type": "port" }, "OTHER": {} },
///   "mcpServers": { "db": { "command": "db", "args": ["${PORT}"] } }
/// }"#;
/// let (manifest, _) = mcp_model::Manifest::parse("mcpsync.jsonc".into(), text)?;
/// let declared = manifest.index().declarations_for(&manifest.servers[0]);
/// assert_eq!(declared.variables, manifest.variables[..1]);
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct ManifestIndex {
    inputs: HashMap<String, Placed<Input>>,
    variables: HashMap<String, Placed<Variable>>,
    allowed: Allowed,
}

/// An item, with its place in the manifest's list.
#[derive(Debug, Clone)]
struct Placed<T> {
    place: usize,
    item: T,
}

impl Manifest {
    /// An index of the manifest as it is. Later changes to the manifest do not reach it.
    #[doc(hidden)]
    pub fn index(&self) -> ManifestIndex {
        ManifestIndex {
            inputs: by_name(&self.inputs, |input| &input.id),
            variables: by_name(&self.variables, |variable| &variable.name),
            allowed: Allowed::by(self),
        }
    }
}

impl ManifestIndex {
    /// What is declared about the variable of this name.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name).map(|placed| &placed.item)
    }

    /// A manifest that has only the inputs and variables that `server` refers to, in the order
    /// written. A variable that stands for one of those inputs is among them.
    pub fn declarations_for(&self, server: &Server) -> Manifest {
        let inputs = pick(&self.inputs, server.inputs());
        let mut for_inputs = Vec::new();
        for id in server.inputs() {
            for_inputs.push(variable_of(id, self.inputs.get(id).map(|placed| &placed.item)));
        }
        let mut names = server.variables();
        names.extend(for_inputs.iter().map(String::as_str));
        let variables = pick(&self.variables, names);
        Manifest { inputs, variables, ..Manifest::default() }
    }

    /// As [`Manifest::without_prompts`].
    pub fn without_prompts(&self, server: &Server) -> Server {
        replace_prompts(server, |id| self.inputs.get(id).map(|placed| &placed.item))
    }

    /// As [`Manifest::drop_allowed`].
    pub fn drop_allowed(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| !self.allowed.accepts(diagnostic));
    }
}

impl Server {
    /// The ids of the inputs that it refers to, sorted, each once.
    #[doc(hidden)]
    pub fn inputs(&self) -> Vec<&str> {
        let mut ids = Vec::new();
        self.for_each_template(|_, _, template| {
            template.walk(&mut |part| {
                if let Part::Input(id) = part {
                    ids.push(id.as_str());
                }
            });
        });
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

/// Of two items with one name the first counts, as it does in a search of the list.
fn by_name<T: Clone>(items: &[T], name: impl Fn(&T) -> &String) -> HashMap<String, Placed<T>> {
    let mut index = HashMap::with_capacity(items.len());
    for (place, item) in items.iter().enumerate() {
        index.entry(name(item).clone()).or_insert_with(|| Placed { place, item: item.clone() });
    }
    index
}

/// The items of these names, each once, in the manifest's order.
fn pick<T: Clone>(index: &HashMap<String, Placed<T>>, names: Vec<&str>) -> Vec<T> {
    let mut picked: Vec<_> = names.into_iter().filter_map(|name| index.get(name)).collect();
    picked.sort_unstable_by_key(|placed| placed.place);
    picked.dedup_by_key(|placed| placed.place);
    picked.into_iter().map(|placed| placed.item.clone()).collect()
}

fn variable_of(id: &str, declared: Option<&Input>) -> String {
    declared.map_or_else(|| Input::variable_for(id), Input::variable)
}

/// `server`, with each input's variable in place of its prompt. `find` gives the declared inputs.
pub(crate) fn replace_prompts<'a>(
    server: &Server,
    find: impl Fn(&str) -> Option<&'a Input>,
) -> Server {
    let mut server = server.clone();
    server.for_each_template_mut(|_, _, template| {
        *template = template.replace(&mut |part| {
            let Part::Input(id) = part else { return None };
            Some(Part::Variable(variable_of(id, find(id))).into())
        });
    });
    server
}

/// The codes that a manifest accepts.
#[derive(Debug, Clone, Default)]
pub(crate) struct Allowed {
    everywhere: HashSet<String>,
    by_server: HashMap<String, HashSet<String>>,
}

impl Allowed {
    pub(crate) fn by(manifest: &Manifest) -> Self {
        let mut by_server = HashMap::new();
        for server in &manifest.servers {
            if !server.allow.is_empty() {
                by_server.insert(server.name.clone(), server.allow.iter().cloned().collect());
            }
        }
        Self { everywhere: manifest.allow.iter().cloned().collect(), by_server }
    }

    /// An error is never accepted.
    pub(crate) fn accepts(&self, diagnostic: &Diagnostic) -> bool {
        let code = diagnostic.code().as_str();
        let own = diagnostic.server().and_then(|name| self.by_server.get(name));
        diagnostic.severity() != Severity::Error
            && (self.everywhere.contains(code) || own.is_some_and(|codes| codes.contains(code)))
    }
}
