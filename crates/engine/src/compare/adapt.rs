//! Changes the servers of one file before they are rendered: for a desktop client, and for `eject`.

use std::borrow::Cow;

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Diagnostic, Endpoint, Server, Stdio};
use mcpsync_adapters_core::{Rung, TargetAdapter};
use mcpsync_config_edit::Document;

use crate::Secrets;
use crate::base::secrets::Exposure;
use crate::read::client_file::ClientFile;
use crate::read::exclude_list::has_line_for;
use crate::render::Job;

/// The servers with the paths that `client` needs to find their programs.
pub(super) fn for_desktop<'s>(
    job: Job<'_>,
    client: &dyn TargetAdapter,
    document: &Document<'_>,
    servers: &'s [Server],
) -> Cow<'s, [Server]> {
    let Some(bare_path) = job.project.bare_path_of(client.profile()) else {
        return Cow::Borrowed(servers);
    };
    let present_program = |name: &str| -> Option<Stdio> {
        let entry = document.get(&client.profile().entry_name(name))?;
        match client.import(name, &entry).server?.endpoint {
            Endpoint::Stdio(stdio) => Some(stdio),
            Endpoint::Remote(_) => None,
        }
    };
    let mut servers = servers.to_vec();
    for server in &mut servers {
        if let Endpoint::Stdio(stdio) = &mut server.endpoint
            && let Some(located) =
                job.project.with_full_path(stdio, present_program(&server.name).as_ref(), bare_path)
        {
            *stdio = located;
        }
    }
    Cow::Owned(servers)
}

/// The servers of a file as they are when mcpsync is gone.
#[derive(Default)]
pub(super) struct Standalone {
    pub(super) servers: Vec<Server>,
    /// Whether any of them holds a value from the store.
    pub(super) has_values: bool,
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl Standalone {
    /// `stored` gives a variable's value if that comes from the store.
    pub(super) fn of(
        job: Job<'_>,
        file: &ClientFile<'_>,
        readers: &[&dyn TargetAdapter],
        servers: &[Server],
        stored: Secrets<'_>,
    ) -> Result<Self, Diagnostic> {
        // A file that only our own line keeps out of git is about to lose that line.
        let is_private = job.project.exposure_of_write(&file.path) == Exposure::Private
            && !has_line_for(job.project, &file.path);
        let client = readers[0].profile().id();
        let rung_of = |server: &Server| {
            job.render(server, &file.key, readers, &mut Vec::new())
                .map(|wanted| wanted.rendered.rung)
        };
        let mut standalone = Self::default();
        for server in servers {
            if rung_of(server) != Some(Rung::Mcpsync) {
                standalone.servers.push(server.clone());
                continue;
            }
            let mut plain = job.source.declarations_for(server).without_prompts(server);
            if let Endpoint::Stdio(stdio) = &mut plain.endpoint {
                stdio.forward_container_variables();
            }
            let mut values = Vec::new();
            for name in plain.variables() {
                values.extend((stored.lookup)(server, name)?.map(|value| (name.to_owned(), value)));
            }
            (plain.session, plain.lazy, plain.idle_timeout) = (None, None, None);
            if is_private {
                plain.for_each_template_mut(|_, _, template| {
                    *template = with_values(template, &values)
                });
            }
            let warning = if !matches!(rung_of(&plain), Some(Rung::Native | Rung::Sh)) {
                plain = server.clone();
                let hint = if is_private || values.is_empty() {
                    "keep mcpsync installed, or remove that entry"
                } else {
                    "it needs a stored value, and git tracks its file or would; keep mcpsync, or run `mcpsync undo`, have git ignore the file, and eject again"
                };
                Some(
                    Diagnostic::warning(Code::NEEDS_MCPSYNC, "it cannot do without mcpsync")
                        .with_hint(hint),
                )
            } else if let Some((first, _)) = values.first().filter(|_| !is_private) {
                let names = Vec::from_iter(values.iter().map(|(name, _)| name.as_str())).join(", ");
                let message = format!(
                    "a shared file gets no secret, so it now takes {names} from the environment"
                );
                let hint = format!("export each; `mcpsync env get {first}` prints a value");
                Some(Diagnostic::warning(Code::UNSET_VARIABLE, message).with_hint(hint))
            } else {
                standalone.has_values |= !values.is_empty();
                None
            };
            standalone
                .diagnostics
                .extend(warning.map(|it| it.with_server(&server.name).with_client(client)));
            standalone.servers.push(plain);
        }
        Ok(standalone)
    }
}

fn with_values(template: &Template, values: &[(String, String)]) -> Template {
    template.replace(&mut |part| {
        let (Part::Variable(name) | Part::VariableOr(name, _)) = part else { return None };
        let (_, value) = values.iter().find(|(known, _)| known == name)?;
        match part {
            Part::VariableOr(_, default) if value.is_empty() => Some(with_values(default, values)),
            _ => Some(Template::literal(value)),
        }
    })
}
