//! Step 3: chooses the files, and asks the adapters what each server should be in each.

pub(crate) mod targets;
mod values;

use std::borrow::Cow;
use std::collections::HashMap;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, Launcher, Server};
use mcpsync_adapters_core::{Context, Rendered, TargetAdapter};
use serde_json::Value;

use targets::Target;

use crate::records::Records;
use crate::{Error, Project, Source, SyncOptions};

/// All that a plan is made from.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) project: &'a Project<'a>,
    pub(crate) source: &'a Source,
    pub(crate) options: &'a SyncOptions<'a>,
    pub(crate) records: &'a Records,
}

/// What one server should be in one file.
pub(crate) struct Wanted<'a> {
    /// The entry's name, which is the server's unless the client refuses that.
    pub(crate) name: Cow<'a, str>,
    pub(crate) rendered: Rendered,
    /// If `rendered` holds variables' values, the entry that would be written without them.
    pub(crate) without_values: Option<Value>,
}

impl Job<'_> {
    pub(crate) fn launcher(self) -> Launcher {
        self.options.launcher.or(self.source.manifest.launcher).unwrap_or_default()
    }

    /// `readers` are the clients of the file `key`. `None` if the server is for none of them.
    pub(crate) fn render<'s>(
        self,
        server: &'s Server,
        key: &str,
        readers: &[&dyn TargetAdapter],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Wanted<'s>> {
        let mut served = readers.iter().filter(|reader| server.is_for(reader.profile().id()));
        let primary = *served.next()?;
        let sharers: Vec<_> = served.map(|reader| reader.profile()).collect();
        let declarations = self.source.declarations_for(server);
        let mut context = Context::new(self.project.scope);
        context.launcher = self.launcher();
        context.inputs = &declarations.inputs;
        context.variables = &declarations.variables;
        context.sharers = &sharers;
        context.home = Some(self.project.host.home().as_str());
        context.program = self.project.host.program().map(Utf8Path::as_str);
        // A source that was given with `--from` need not be in the root, but the client's file is.
        context.root_marker = match self.source.label {
            None => self.source.path.file_name().unwrap_or(key),
            Some(_) => key,
        };

        let mut rendered = primary.render(server, &context);
        let mut without_values = None;
        if let Some(secrets) = self.options.secrets {
            let request = values::Request {
                server,
                declarations: &declarations,
                adapter: primary,
                context,
                secrets,
            };
            if let Some(with_values) = request.render(diagnostics) {
                without_values = Some(rendered.entry.unwrap_or_default());
                rendered = with_values;
            }
        }
        diagnostics.append(&mut rendered.diagnostics);

        let name = readers.first()?.profile().entry_name(&server.name);
        if rendered.entry.is_some() && name != server.name {
            let note = Diagnostic::note(Code::RENAMED, format!("it is called `{name}` there"));
            diagnostics.push(note.with_server(&server.name).with_client(primary.profile().id()));
        }
        if rendered.entry.is_some() && server.enabled {
            for reader in readers.iter().filter(|reader| !server.is_for(reader.profile().id())) {
                diagnostics.push(picked_up_unasked(server, reader.profile().id(), key));
            }
        }
        Some(Wanted { name, rendered, without_values })
    }

    /// Whether the entry that suits the first of `readers` suits the others of its file too.
    pub(crate) fn suits_every_reader(
        self,
        server: &Server,
        key: &str,
        readers: &[&dyn TargetAdapter],
    ) -> bool {
        let entry = |readers| self.render(server, key, readers, &mut Vec::new())?.rendered.entry;
        readers.len() == 1 || entry(readers) == entry(&readers[..1])
    }
}

fn picked_up_unasked(server: &Server, client: &str, key: &str) -> Diagnostic {
    let message = format!("it will pick the server up from {key}, which it shares");
    Diagnostic::warning(Code::SHARED_FILE, message)
        .with_server(&server.name)
        .with_client(client)
        .with_hint("add it to the server's `targets`, or switch the server off in that client")
}

/// The entry that a sync would give `adapter` alone.
pub(crate) fn entry_for(
    project: &Project<'_>,
    source: &Source,
    server: &Server,
    adapter: &dyn TargetAdapter,
) -> Option<Value> {
    let (options, records) = (&SyncOptions::default(), &Records::default());
    let job = Job { project, source, options, records };
    job.render(server, "", &[adapter], &mut Vec::new())?.rendered.entry
}

/// Fails if a client of the file would take two servers' names for one.
pub(crate) fn refuse_name_collisions(source: &Source, target: &Target<'_>) -> Result<(), Error> {
    let profiles = target.profiles();
    let writer = profiles[0];
    for client in &profiles {
        let keeps_its_name = |server: &Server| {
            writer.entry_name(&server.name) == server.name
                && client.identity(&server.name) == server.name
        };
        // The manifest's own names differ already.
        if source.manifest.servers.iter().all(keeps_its_name) {
            continue;
        }
        let mut seen = HashMap::with_capacity(source.manifest.servers.len());
        for server in source.manifest.servers.iter().filter(|server| server.is_for(client.id())) {
            let identity = client.identity(&writer.entry_name(&server.name)).into_owned();
            if let Some(first) = seen.insert(identity, &server.name) {
                let message = format!("its name would collide with that of `{first}`");
                return Err(Diagnostic::error(Code::NAME_COLLISION, message)
                    .with_server(&server.name)
                    .with_client(client.id())
                    .with_hint("rename one of the two")
                    .into());
            }
        }
    }
    Ok(())
}
