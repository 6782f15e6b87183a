//! Turns the servers that a manifest declares into those that clients get, by its pins.

use std::collections::HashSet;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::pin::{self, Projects, Record, Standing};
use mcp_model::{Code, Diagnostic, Server};

use crate::read::{Reader, io_failure};
use crate::{Project, Source};

/// The limit for one record, and for all the servers that `forEach` makes. Each project gets a
/// copy of its server, so two small files could otherwise fill the memory.
const MAX_SIZE: usize = 16 << 20;

impl Source {
    /// Only the project's own records count, never what is installed on this machine.
    pub(crate) fn with_pins(mut self, project: &Project<'_>) -> Result<Self, Diagnostic> {
        let reader = &project.reader;
        let has_records =
            self.client.is_none() && reader.exists(&self.path.with_file_name(pin::FOLDER));
        if !has_records && self.manifest.servers.iter().all(|server| server.for_each.is_none()) {
            return Ok(self);
        }
        let declared = self.manifest.servers.clone();
        let mut names: HashSet<_> = declared.iter().map(|server| server.name.clone()).collect();
        let (mut servers, mut found) = (Vec::new(), Vec::new());
        let mut size_of_instances = 0;
        for server in &declared {
            let mut warn = |code, message: &str, hint: &str| {
                found.push(
                    Diagnostic::warning(code, message).with_server(&server.name).with_hint(hint),
                )
            };
            let pinned = self
                .read(reader, server, Record::FILE, Record::parse)?
                .map(|record| record.apply(server));
            if pinned == Some(None) {
                warn(
                    Code::NOT_PINNED,
                    "its command has changed since it was pinned, so it floats",
                    "run `mcpsync pin`, or `mcpsync pin --remove NAME`",
                );
            }
            let server = pinned.flatten().unwrap_or_else(|| server.clone());
            let Some(for_each) = &server.for_each else {
                servers.push(server);
                continue;
            };
            let record = self.read(reader, &server, Projects::FILE, Projects::parse)?;
            match &record {
                None => warn(
                    Code::NOT_PINNED,
                    "it has no entries, since its projects have not been looked for",
                    "run `mcpsync pin`",
                ),
                Some(record) if record.request != **for_each => warn(
                    Code::NOT_PINNED,
                    "its `forEach` has changed since its projects were looked for",
                    "run `mcpsync pin`",
                ),
                Some(_) => {}
            }
            for project in record
                .iter()
                .flat_map(|record| &record.projects)
                .filter(|project| project.probe == Standing::Pass)
            {
                let instance = project.instance_of(&server);
                size_of_instances += instance.to_json().to_string().len();
                if size_of_instances > MAX_SIZE {
                    let message = "the servers that `forEach` makes are over the limit of 16 MiB";
                    return Err(Diagnostic::error(Code::LIMIT, message)
                        .with_server(&server.name)
                        .with_hint("list fewer `projects`, and run `mcpsync pin`"));
                }
                if names.insert(instance.name.clone()) {
                    self.instances.push((server.name.clone(), instance.name.clone()));
                    servers.push(instance);
                } else {
                    warn(
                        Code::AMBIGUOUS_PROJECT,
                        &format!(
                            "{} gets no entry, since the name `{}` is taken",
                            project.file, instance.name
                        ),
                        "rename one of the two servers",
                    );
                }
            }
        }
        self.manifest.drop_allowed(&mut found);
        self.diagnostics.extend(found);
        (self.manifest.servers, self.declared) = (servers, Some(declared));
        Ok(self)
    }

    fn read<T>(
        &mut self,
        reader: &Reader<'_>,
        server: &Server,
        name: &str,
        parse: fn(&str, &str) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        let key = format!("{}/{name}", pin::folder_of(&server.name));
        let path: Utf8PathBuf = self.path.with_file_name(&key);
        if leaves_repository(reader, &self.path, &path) {
            let message = format!("{key} leads through a link to none of the repository's files");
            return Err(Diagnostic::error(Code::DAMAGED_RECORD, message)
                .with_file(&key)
                .with_hint("delete the link, and run `mcpsync pin`"));
        }
        if reader.metadata(&path).is_some_and(|file| file.size > MAX_SIZE as u64) {
            let error =
                io::Error::new(io::ErrorKind::FileTooLarge, "it is over the limit of 16 MiB");
            return Err(io_failure("read", &key, &error));
        }
        let content = reader.read(&path).map_err(|error| io_failure("read", &key, &error))?;
        self.extended.push(path);
        content.map(|content| parse(&key, &content.text)).transpose()
    }
}

/// Whether the record is really outside the manifest's repository, or in a `.git`. Its text would
/// be copied into clients' files. Outside any repository nothing was cloned, and links are the user's own.
fn leaves_repository(reader: &Reader<'_>, manifest: &Utf8Path, record: &Utf8Path) -> bool {
    if !reader.exists(record) {
        return false;
    }
    let Ok(record) = reader.real_path(record) else { return false };
    let Some(Ok(folder)) = manifest.parent().map(|folder| reader.real_path(folder)) else {
        return false;
    };
    let Some(repository) = folder.ancestors().find(|above| reader.exists(&above.join(".git")))
    else {
        return false;
    };
    match record.strip_prefix(repository) {
        Ok(inner) => inner.iter().any(|name| name.eq_ignore_ascii_case(".git")),
        Err(_) => true,
    }
}
