//! What each client would start for each server, from the entry that is in its file now.

use std::collections::{BTreeMap, HashMap};

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic, Server, Severity};
use mcpsync_adapters_core::{Evidence, NoStart, Profile, Surroundings, TargetAdapter};
use mcpsync_config_edit::Document;

use crate::read::client_file::ClientFile;
use crate::{Action, EntryReport, Error, FileReport, FileStatus, Project, Source, SyncOptions};

/// One server in one client.
#[derive(Debug)]
#[non_exhaustive]
pub struct ClientStart {
    /// The client's id.
    pub client: &'static str,
    /// The server's name.
    pub server: String,
    /// What the client does about it.
    pub start: Start,
}

/// What a client does about a server.
#[derive(Debug)]
pub enum Start {
    /// It starts or reaches this, in which every placeholder is filled.
    Server(Box<Server>),
    /// It has an entry, but starts nothing, or that cannot be told.
    None(NoStart),
    /// It is to have no entry.
    LeftOut,
    /// It gets an entry with the next sync.
    NotSynced,
}

impl Project<'_> {
    /// Each of `servers` in each client that a sync writes. `shell` are the user's variables.
    ///
    /// # Errors
    /// As [`diagnose`](Self::diagnose).
    #[doc(hidden)]
    pub fn client_starts(
        &self,
        source: &Source,
        options: &SyncOptions<'_>,
        servers: &[&Server],
        shell: &BTreeMap<String, String>,
    ) -> Result<Vec<ClientStart>, Error> {
        let report = match self.sync(source, &SyncOptions { dry_run: true, ..options.clone() }) {
            Err(error) if error.is(Code::NO_TARGETS) => return Ok(Vec::new()),
            other => other?,
        };
        let mut starts: Vec<ClientStart> = Vec::new();
        let mut places = HashMap::new();
        for file in &report.files {
            let is_asked_for =
                |id: &&String| options.targets.as_ref().is_none_or(|ids| ids.contains(id));
            for adapter in
                file.clients.iter().filter(is_asked_for).filter_map(|id| self.adapter(id).ok())
            {
                for start in self.starts_in(file, adapter, servers, shell) {
                    // A client's private place comes after its file, and overrules it.
                    let place =
                        *places.entry((start.client, start.server.clone())).or_insert(starts.len());
                    match starts.get_mut(place) {
                        None => starts.push(start),
                        Some(earlier) if file.is_private_place() => *earlier = start,
                        Some(_) => {}
                    }
                }
            }
        }
        Ok(starts)
    }

    fn starts_in(
        &self,
        report: &FileReport,
        adapter: &dyn TargetAdapter,
        servers: &[&Server],
        shell: &BTreeMap<String, String>,
    ) -> Vec<ClientStart> {
        let client = adapter.profile();
        // A file that several clients share is written in the keys of the first.
        let author = report.clients.first().and_then(|id| self.adapter(id).ok()).unwrap_or(adapter);
        let file = ClientFile::open(self, &report.path, author);
        let parsed = file.as_ref().map_err(Clone::clone).and_then(|file| {
            let (document, layout) = file.parse()?;
            self.refuse_rejected(file, &document, client)?;
            let reader =
                if author.profile().id() == client.id() { layout.profile() } else { client };
            Ok((document, reader))
        });
        let rules = self.managed_rules(client);
        let entries: HashMap<_, _> =
            report.entries.iter().map(|entry| (entry.name.as_str(), entry)).collect();
        let mut starts = Vec::new();
        for server in servers {
            let entry = entries.get(server.name.as_str());
            let is_failed = report.status == FileStatus::Failed && server.is_for(client.id());
            if entry.is_none() && !is_failed {
                continue;
            }
            let is_left_out =
                entry.is_some_and(|entry: &&EntryReport| entry.is_left_out_of(client.id()));
            let name = author.profile().entry_name(&server.name);
            let start = match &parsed {
                _ if is_left_out || !server.is_for(client.id()) => Start::LeftOut,
                Err(error) => Start::None(NoStart::Fault(error.clone())),
                Ok((document, reader)) => match document.get(&name) {
                    None if entry.is_some_and(|entry| entry.action == Action::Added) => {
                        Start::NotSynced
                    }
                    None => Start::LeftOut,
                    Some(entry) => {
                        let required = server.required_variables();
                        let around = Surroundings {
                            host: &self.host,
                            scope: self.scope,
                            root: self.workspace(),
                            shell,
                            required: &required,
                        };
                        match reader
                            .start_of(&name, &entry, around)
                            .and_then(|start| admit(&rules, client, self, start, &entry))
                        {
                            Ok(start) => Start::Server(Box::new(start)),
                            Err(obstacle) => Start::None(obstacle),
                        }
                    }
                },
            };
            starts.push(ClientStart { client: client.id(), server: server.name.clone(), start });
        }
        starts
    }

    /// Fails if the client was seen to refuse a whole file like this one.
    fn refuse_rejected(
        &self,
        file: &ClientFile<'_>,
        document: &Document<'_>,
        client: &Profile,
    ) -> Result<(), Diagnostic> {
        if client.evidence() != Evidence::Run || !document.has_container() {
            return Ok(());
        }
        match file.rejections(document, &[client], self.scope).into_iter().next() {
            Some(rejection) => Err(rejection.with_severity(Severity::Error)),
            None => Ok(()),
        }
    }

    /// The texts of the client's managed settings: one file, and those in a folder of its name with `.d`.
    fn managed_rules(&self, client: &Profile) -> Vec<String> {
        let Some((_, file)) = client.managed_rules(self.host.os()) else { return Vec::new() };
        let mut paths = self.reader.list(&Utf8Path::new(file).with_extension("d"));
        paths.push(file.into());
        paths.iter().filter_map(|path| Some(self.reader.read(path).ok()??.text)).collect()
    }
}

fn admit(
    rules: &[String],
    client: &Profile,
    project: &Project<'_>,
    start: Server,
    entry: &serde_json::Value,
) -> Result<Server, NoStart> {
    let Some((format, file)) = client.managed_rules(project.host.os()) else { return Ok(start) };
    let Some(key) = format.rule_against(rules, &start, entry) else { return Ok(start) };
    let error =
        Diagnostic::error(Code::MANAGED_RULE, format!("`{key}` in {file} blocks its entry"));
    Err(NoStart::Fault(error.with_hint(
        "ask whoever manages this machine to admit the entry that `mcpsync explain NAME` shows",
    )))
}
