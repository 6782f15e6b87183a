//! The other launcher: an entry that starts `mcpsync run`, with the whole definition in its arguments.

use mcp_env_translate::Part;
use mcp_model::{Endpoint, Field, Invocation, Server};

use super::Notes;
use super::draft::StdioDraft;
use super::launcher::{self, Answers, Handover};
use super::readers::{Obstacle, Readers};
use crate::sh::{Anchor, anchor};
use crate::{Context, Environment, Scope, Trap};

/// What the bridge needs of the environment, for a client that passes on only what is listed.
pub(crate) const NETWORK_VARIABLES: &[&str] = &[
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// `filters` says whether the launcher is to enforce the tool filter.
pub(super) fn draft(
    server: &Server,
    filters: bool,
    readers: Readers<'_>,
    context: &Context<'_>,
    notes: &mut Notes<'_>,
) -> Result<StdioDraft, Obstacle> {
    let client = readers.primary;
    if server.any_template(|template| {
        template.contains(|part| matches!(part, Part::ProjectFile | Part::ProjectDir))
    }) {
        return Err(Obstacle::Habit(
            client.id,
            "cannot fill `${project:…}` in a server that has no `forEach`",
        ));
    }
    let program =
        context.program.filter(|_| context.scope == Scope::User && client.has(Trap::Desktop));
    let mut draft = StdioDraft {
        command: readers.spell_text(Field::Command, program.unwrap_or("mcpsync"))?,
        ..StdioDraft::default()
    };
    let variables: Vec<_> = server.variables().into_iter().map(str::to_owned).collect();
    let mut invocation = Invocation::new(server.clone());
    let inner = &mut invocation.server;
    if !filters {
        (inner.enabled_tools, inner.disabled_tools) = (None, Vec::new());
    }
    inner.session.take_if(|_| variables.is_empty());
    let mut answers = Answers::default();
    inner.for_each_template_mut(|_, _, template| *template = answers.carry(template));
    let mut uses_root =
        inner.any_template(|template| template.contains(|part| *part == Part::WorkspaceFolder));
    let mut uses_data = !variables.is_empty();
    match &mut inner.endpoint {
        Endpoint::Stdio(stdio) => {
            (inner.startup_timeout, inner.tool_timeout) = (None, None);
            uses_root |= stdio
                .cwd
                .iter()
                .chain(&stdio.env_file)
                .any(|path| !matches!(anchor(path), Anchor::Absolute));
            uses_data |= stdio.runtime.is_some();
            // `env` must win over the file, which it could not from the launcher's own environment.
            if stdio.env_file.is_none() {
                launcher::keep_plain_env(stdio, &variables, readers, &mut draft);
            }
        }
        Endpoint::Remote(_) => {
            draft.listed.extend(NETWORK_VARIABLES.iter().map(|&name| name.to_owned()))
        }
    }
    answers.forward(readers, &mut draft)?;
    let handover = Handover::of(&variables, context.values, readers, &mut draft)?;
    if uses_data {
        launcher::list_data_home(&variables, &mut draft);
    }
    invocation.empty_is_unset =
        client.environment == Environment::Referenced && !variables.is_empty();
    let declared =
        context.variables.iter().filter(|declared| variables.binary_search(&declared.name).is_ok());
    invocation.types = declared
        .filter_map(|declared| Some((declared.name.clone(), declared.kind.clone()?)))
        .collect();

    let named_root =
        readers.spell(Field::Arg, &Part::WorkspaceFolder.into()).ok().filter(|_| uses_root);
    if uses_root && named_root.is_none() && context.scope == Scope::Project {
        invocation.root_marker = Some(context.root_marker.to_owned());
    }
    draft.args = invocation
        .to_args()
        .into_iter()
        .map(|arg| readers.spell_text(Field::Arg, arg))
        .collect::<Result<_, _>>()?;
    let end_of_flags = draft.args.iter().position(|arg| arg == "--").unwrap_or(draft.args.len());
    draft.args.splice(
        end_of_flags..end_of_flags,
        named_root.map(|root| format!("{}{root}", Invocation::ROOT_FLAG)),
    );
    if server.session.is_none() {
        handover.warn(client, notes);
    }
    Ok(draft)
}
