//! An entry that starts `mcpsync run`, with the whole definition in its arguments.

use mcp_env_translate::{Part, Template};
use mcp_model::{Endpoint, Field, Invocation, Server};

use super::draft::StdioDraft;
use super::launcher::{self, Answers, Handover};
use super::options::FilteredBy;
use super::readers::{Obstacle, Readers};
use crate::sh::{Anchor, anchor};
use crate::{Context, Environment, Rung, Scope};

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

/// How the keychain, and the user's password manager, are found on Linux.
pub(crate) const KEYCHAIN_VARIABLES: &[&str] = &["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];

pub(super) fn draft(
    server: &Server,
    filtered_by: FilteredBy,
    readers: Readers<'_>,
    context: &Context<'_>,
) -> Result<(StdioDraft, Handover), Obstacle> {
    let client = readers.primary;
    if server.any_template(|template| {
        template.contains(|part| matches!(part, Part::ProjectFile | Part::ProjectDir))
    }) {
        return Err(Obstacle::Habit(
            client.id,
            "cannot fill `${project:…}` in a server that has no `forEach`",
        ));
    }
    // A client's `PATH` may be too bare to find mcpsync, but a path of this machine must stay out
    // of a project's files.
    let program = if context.scope == Scope::User { context.program } else { None };
    let mut draft = StdioDraft {
        command: readers.spell_text(Field::Command, program.unwrap_or("mcpsync"))?,
        ..StdioDraft::default()
    };
    let variables: Vec<_> = server.variables().into_iter().map(str::to_owned).collect();
    let mut invocation = Invocation::new(server.clone());
    let inner = &mut invocation.server;
    if filtered_by == FilteredBy::Client {
        inner.enabled_tools = None;
        inner.disabled_tools.clear();
    }
    if variables.is_empty() {
        inner.session = None;
    }
    let mut answers = Answers::default();
    inner.for_each_template_mut(|_, _, template| *template = answers.replace_prompts(template));
    let uses_root = uses_root(server);
    // Any remote server may turn out to need a login.
    let uses_store = !variables.is_empty() || matches!(server.endpoint, Endpoint::Remote(_));
    let mut uses_data = uses_store;
    match &mut inner.endpoint {
        Endpoint::Stdio(stdio) => {
            // The client enforces a stdio server's time limits itself.
            // It cannot see a late start, though.
            inner.startup_timeout.take_if(|_| !server.starts_on_demand());
            inner.tool_timeout = None;
            uses_data |= stdio.runtime.is_some() || server.starts_on_demand();
            // `env` must override `envFile`, so with such a file it stays in the arguments.
            // So it does where it is part of the key of the cached lists.
            if stdio.env_file.is_none() && !server.starts_on_demand() {
                launcher::keep_plain_env(stdio, &variables, readers, &mut draft);
            }
        }
        Endpoint::Remote(_) => {
            draft.listed.extend(NETWORK_VARIABLES.iter().map(|&name| name.to_owned()))
        }
    }
    answers.forward(readers, &mut draft)?;
    let handover =
        Handover::arrange(&variables, context.values, Rung::Mcpsync, readers, &mut draft)?;
    if uses_data {
        launcher::list_data_home(&variables, &mut draft);
    }
    if uses_store {
        let lacking =
            KEYCHAIN_VARIABLES.iter().filter(|name| variables.iter().all(|own| own != *name));
        draft.listed.extend(lacking.map(|&name| name.to_owned()));
    }
    invocation.is_users = context.scope == Scope::User && !variables.is_empty();
    invocation.empty_is_unset =
        client.environment == Environment::Referenced && !variables.is_empty();
    let declared =
        context.variables.iter().filter(|declared| variables.binary_search(&declared.name).is_ok());
    invocation.types = declared
        .filter_map(|declared| Some((declared.name.clone(), declared.kind.clone()?)))
        .collect();

    // Stored values belong to a project, and a client may start the server outside it.
    let reads_projects_values = context.scope == Scope::Project
        && (invocation.server.session.is_some() || !context.stored.is_empty());
    let root_placeholder = if uses_root || reads_projects_values {
        readers.spell(Field::Arg, &Part::WorkspaceFolder.into()).ok()
    } else {
        None
    };
    if uses_root && root_placeholder.is_none() && context.scope == Scope::Project {
        invocation.root_marker = Some(context.root_marker.to_owned());
    }
    draft.args = invocation
        .to_args()
        .into_iter()
        .map(|arg| spell_argument(&arg, readers))
        .collect::<Result<_, _>>()?;
    if let Some(root) = root_placeholder {
        let end_of_flags =
            draft.args.iter().position(|arg| arg == "--").unwrap_or(draft.args.len());
        draft.args.insert(end_of_flags, format!("{}{root}", Invocation::ROOT_FLAG));
    }
    Ok((draft, handover))
}

/// Where the readers have no common way to write `$` or `\`, it is percent-encoded, which
/// `mcpsync run` undoes.
fn spell_argument(arg: &str, readers: Readers<'_>) -> Result<String, Obstacle> {
    readers
        .spell_text(Field::Arg, arg)
        .or_else(|_| readers.spell_text(Field::Arg, arg.replace('$', "%24").replace('\\', "%5C")))
}

/// Whether the server cannot start unless the project's root is known.
pub(super) fn uses_root(server: &Server) -> bool {
    let has_relative_path = match &server.endpoint {
        Endpoint::Stdio(stdio) => stdio.cwd.iter().chain(&stdio.env_file).any(needs_root),
        Endpoint::Remote(_) => false,
    };
    has_relative_path
        || server.dotenv_in_use().iter().any(needs_root)
        || server.any_template(|template| template.contains(|part| *part == Part::WorkspaceFolder))
}

fn needs_root(path: &Template) -> bool {
    !matches!(anchor(path), Anchor::Absolute)
        || path.contains(|part| *part == Part::WorkspaceFolder)
}
