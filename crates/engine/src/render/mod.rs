//! Step 3: chooses the files, and asks the adapters what each server should be in each.

mod borrowers;
mod stored;
pub(crate) mod targets;
mod values;

use std::borrow::Cow;
use std::collections::HashMap;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, Launcher, Server};
use mcpsync_adapters_core::{Context, Os, Rendered, Rung, TargetAdapter, Trap};
use serde_json::Value;

use crate::base::records::Records;
use crate::{Error, Project, Source, SyncOptions};
use borrowers::Borrower;
use stored::StoredNames;
use targets::Target;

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
    /// Whether it is as it is because of a value in this machine's store.
    pub(crate) reads_store: bool,
}

/// Renders servers for one file.
pub(crate) struct FileJob<'a> {
    job: Job<'a>,
    key: &'a str,
    /// The clients that the file is written for.
    readers: &'a [&'a dyn TargetAdapter],
    borrowers: Vec<Borrower<'a>>,
    has_shell: bool,
    /// The path by which a user's entry starts mcpsync.
    program: Option<&'a str>,
    stored: StoredNames,
}

impl<'a> Job<'a> {
    pub(crate) fn launcher(self) -> Launcher {
        self.options.launcher.or(self.source.manifest.launcher).unwrap_or_default()
    }

    /// `readers` are the clients of the file `key`.
    pub(crate) fn for_file(
        self,
        key: &'a str,
        readers: &'a [&'a dyn TargetAdapter],
    ) -> FileJob<'a> {
        let is_for_windows = self.source.manifest.systems.iter().any(|name| name == "windows");
        let has_shell = !is_for_windows && !self.is_for_this_windows_machine(key);
        let borrowers = self.borrowers_of(key, readers);
        let program = self.project.host.program().map(Utf8Path::as_str);
        FileJob {
            job: self,
            key,
            readers,
            borrowers,
            has_shell,
            program,
            stored: StoredNames::default(),
        }
    }

    /// Whether this is Windows, and no other machine gets the file `key`.
    pub(crate) fn is_for_this_windows_machine(self, key: &str) -> bool {
        self.project.host.os() == Os::Windows
            && !self.options.is_for_lock
            && self.project.is_private_file(key)
    }

    /// As [`FileJob::render`], for a single server.
    pub(crate) fn render<'s>(
        self,
        server: &'s Server,
        key: &str,
        readers: &[&dyn TargetAdapter],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Wanted<'s>> {
        self.for_file(key, readers).render(server, diagnostics)
    }
}

impl FileJob<'_> {
    /// `None` if the server is for none of the file's clients.
    pub(crate) fn render<'s>(
        &self,
        server: &'s Server,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Wanted<'s>> {
        let Job { project, source, options, .. } = self.job;
        let is_served = |reader: &&&dyn TargetAdapter| server.is_for(reader.profile().id());
        let mut served = self.readers.iter().filter(is_served);
        let primary = *served.next()?;
        let sharers: Vec<_> = served.map(|reader| reader.profile()).collect();
        let name = self.readers.first()?.profile().entry_name(&server.name);
        let unserved = self.readers.iter().filter(|reader| !is_served(reader));
        let mut bystanders: Vec<_> = unserved.map(|reader| reader.profile()).collect();
        for borrower in &self.borrowers {
            if borrower.loads(server, &name) {
                bystanders.push(&borrower.profile);
            }
        }
        let declarations = source.declarations_for(server);
        let stored =
            self.stored.of(self.job, self.key, server, &declarations).unwrap_or_else(|error| {
                diagnostics.push(error);
                Vec::new()
            });
        let mut context = Context::new(project.scope);
        context.stored = &stored;
        context.launcher = self.job.launcher();
        context.has_shell = self.has_shell;
        context.allow = &source.manifest.allow;
        context.inputs = &declarations.inputs;
        context.variables = &declarations.variables;
        context.sharers = &sharers;
        context.bystanders = &bystanders;
        context.home = Some(project.host.home().as_str());
        context.program = self.program;
        // A source that was given with `--from` need not be in the root, but the client's file is.
        context.root_marker = match source.label {
            None => source.path.file_name().unwrap_or(self.key),
            Some(_) => self.key,
        };

        let mut rendered = primary.render(server, &context);
        let mut without_values = None;
        if let Some(secrets) = options.secrets {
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
        if rendered.entry.is_some() && name != server.name {
            let note = Diagnostic::note(Code::RENAMED, format!("it is called `{name}` there"));
            diagnostics.push(note.with_server(&server.name).with_client(primary.profile().id()));
        }
        let reads_store = !stored.is_empty() && rendered.rung == Rung::Mcpsync;
        Some(Wanted { name, rendered, without_values, reads_store })
    }

    /// As [`render`](Self::render), but with plain `mcpsync` in place of its path, if `is_in_file`
    /// says that the user's file has that very entry. A client that is started from a shell finds
    /// the program either way, so such an entry is left as it is.
    pub(crate) fn render_keeping_plain_name<'s>(
        &self,
        server: &'s Server,
        diagnostics: &mut Vec<Diagnostic>,
        is_in_file: impl Fn(&str, &Value) -> bool,
    ) -> Option<Wanted<'s>> {
        let wanted = self.render(server, diagnostics)?;
        if self.program.is_none()
            || wanted.rendered.rung != Rung::Mcpsync
            || self.readers.iter().any(|reader| reader.profile().has(Trap::Desktop))
        {
            return Some(wanted);
        }
        let plain =
            FileJob { program: None, borrowers: Vec::new(), stored: self.stored.clone(), ..*self };
        let plain = plain.render(server, &mut Vec::new())?;
        match &plain.rendered.entry {
            Some(entry) if is_in_file(&plain.name, entry) => Some(plain),
            _ => Some(wanted),
        }
    }

    /// Whether the entry that suits the file's first client suits all that load it.
    pub(crate) fn suits_every_reader(&self, server: &Server) -> bool {
        if self.readers.len() == 1 && self.borrowers.is_empty() {
            return true;
        }
        let first_alone = FileJob {
            readers: &self.readers[..1],
            borrowers: Vec::new(),
            stored: self.stored.clone(),
            ..*self
        };
        let entry = |file: &Self| file.render(server, &mut Vec::new())?.rendered.entry;
        entry(self) == entry(&first_alone)
    }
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
