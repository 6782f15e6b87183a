//! Which variables a project needs, and which of them this machine lacks.

use std::collections::{BTreeMap, HashSet};

use mcp_env_translate::Template;
use mcp_model::{Diagnostic, Manifest, Server};
use serde::{Serialize, Serializer};

use super::machine::Sources;
use crate::{Machine, Origin};

/// A variable that a manifest declares or refers to. It holds no value, and serializes as one of
/// the `variables` of `mcpsync env --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VariableNeed {
    /// Its name.
    pub name: String,
    /// Whether it has a value, for every server that requires it.
    pub set: bool,
    /// Whether any server refers to it without a default.
    pub required: bool,
    /// If it is set, where the first of those servers gets it.
    #[serde(serialize_with = "in_words")]
    pub from: Option<Origin>,
    /// The servers that refer to it.
    pub servers: Vec<String>,
    /// Its declared type.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Whether it is declared a secret.
    pub secret: bool,
    /// Its declared description.
    pub description: Option<String>,
    /// The first named session in which it is looked for. This is not serialized.
    #[serde(skip)]
    pub session: Option<String>,
    /// The last `dotenv` file in which it is looked for. This is not serialized.
    #[serde(skip)]
    pub dotenv: Option<String>,
    /// The session that has it, which this project may not read. This is not serialized.
    #[serde(skip)]
    pub withheld_by: Option<String>,
}

fn in_words<S: Serializer>(origin: &Option<Origin>, to: S) -> Result<S::Ok, S::Error> {
    origin.as_ref().map(Origin::to_string).serialize(to)
}

/// One server's reference to a variable.
struct Reference<'a> {
    server: &'a Server,
    /// Whether the server refers to it anywhere without a default.
    is_required: bool,
}

impl Machine {
    /// The variables that `manifest` declares or that the enabled `servers` refer to, by name.
    /// `session` takes the place of each server's own. No stored command is run.
    ///
    /// ```
    /// let scratch = tempfile::tempdir()?;
    /// let home = camino::Utf8Path::from_path(scratch.path()).unwrap();
    /// let text = r#"{ "mcpServers": { "api": { "url": "https://${API_HOST}/mcp" } } }"#;
    /// let (manifest, _) = mcp_model::Manifest::parse("mcpsync.jsonc".into(), text)?;
    ///
    /// let machine = mcpsync_runtime::Machine::new(home, home);
    /// let needs = machine.variable_needs(&manifest, &manifest.servers, None)?;
    /// assert_eq!(needs[0].name, "API_HOST");
    /// assert!(needs[0].required && !needs[0].set);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the store is needed, and damaged.
    pub fn variable_needs(
        &self,
        manifest: &Manifest,
        servers: &[Server],
        session: Option<&str>,
    ) -> Result<Vec<VariableNeed>, Diagnostic> {
        let root = self.project.as_deref();
        let index = manifest.index();
        let enabled = servers.iter().filter(|server| server.enabled);
        let servers: Vec<_> = enabled.map(|server| index.without_prompts(server)).collect();

        let mut needs = Vec::new();
        for (name, references) in references_by_variable(manifest, &servers) {
            let mut searches = Vec::new();
            for place in places_to_search(manifest, &references) {
                searches.push(self.sources(session.or(place.session), place.dotenv, root));
            }
            let from = self.origin_if_set_in_all(&searches, name)?;
            let declared = index.variable(name).cloned().unwrap_or_default();
            needs.push(VariableNeed {
                name: name.to_owned(),
                set: from.is_some(),
                required: references.iter().any(|reference| reference.is_required),
                from,
                servers: references.iter().map(|reference| reference.server.name.clone()).collect(),
                kind: declared.kind,
                secret: declared.secret,
                description: declared.description,
                session: searches.iter().find_map(|search| search.session).map(str::to_owned),
                withheld_by: searches
                    .iter()
                    .find_map(|search| self.withholding_session(search.session, name))
                    .map(str::to_owned),
                dotenv: searches.iter().find_map(|search| Some(search.files.last()?.shown.clone())),
            });
        }
        Ok(needs)
    }

    /// Where the first of the searches finds the variable, unless any of them lacks it.
    fn origin_if_set_in_all(
        &self,
        searches: &[Sources<'_>],
        name: &str,
    ) -> Result<Option<Origin>, Diagnostic> {
        let mut first = None;
        for sources in searches {
            let Some(found) = self.find_in(sources, name)? else { return Ok(None) };
            first.get_or_insert(found.origin);
        }
        Ok(first)
    }
}

fn references_by_variable<'a>(
    manifest: &'a Manifest,
    servers: &'a [Server],
) -> BTreeMap<&'a str, Vec<Reference<'a>>> {
    let mut references: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for variable in &manifest.variables {
        references.insert(variable.name.as_str(), Vec::new());
    }
    for server in servers {
        let required = HashSet::<_>::from_iter(server.required_variables());
        for name in server.variables() {
            let is_required = required.contains(name);
            references.entry(name).or_default().push(Reference { server, is_required });
        }
    }
    references
}

/// What a server or a manifest names as sources of variables.
struct Place<'a> {
    session: Option<&'a str>,
    dotenv: &'a [Template],
}

/// The place of each server that requires the variable. An optional variable is looked for where the
/// first server would, or else where the manifest says.
fn places_to_search<'a>(manifest: &'a Manifest, references: &[Reference<'a>]) -> Vec<Place<'a>> {
    let place_of = |server: &'a Server| Place {
        session: server.session.as_deref(),
        dotenv: server.dotenv.as_deref().unwrap_or_default(),
    };
    let mut places = Vec::new();
    for reference in references {
        if reference.is_required {
            places.push(place_of(reference.server));
        }
    }
    if places.is_empty() {
        places.push(match references.first() {
            Some(reference) => place_of(reference.server),
            None => Place {
                session: manifest.session.as_deref(),
                dotenv: manifest.dotenv.as_deref().unwrap_or_default(),
            },
        });
    }
    places
}
