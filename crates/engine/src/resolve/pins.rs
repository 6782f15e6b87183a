//! Turns the servers that a manifest declares into those that clients get, by its pins.

use std::collections::{BTreeSet, HashSet};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::pin::{self, Projects, Record, Standing};
use mcp_model::{Code, Diagnostic, Server};

use crate::base::content::io_failure;
use crate::read::Reader;
use crate::{Project, Source};

/// The limit for one record, and for all the servers that `forEach` makes. Each project gets a
/// copy of its server, so two small files could otherwise fill the memory.
const MAX_SIZE: usize = 16 << 20;

impl Source {
    /// Tells each inherited server the folders of its bases, where it may have a pin.
    pub(super) fn note_base_folders(&mut self, root: &Utf8Path) {
        if let Some(team) = &mut self.team {
            team.note_base_folders(root);
        }
        if self.extended.is_empty() {
            return;
        }
        for server in &mut self.manifest.servers {
            server.base_folders.clear();
            for file in self.origins.files_of(&server.name).into_iter().rev() {
                let file = root.join(file);
                if let Some(folder) = file.parent()
                    && Some(folder) != self.path.parent()
                {
                    server.base_folders.push(folder.to_owned());
                }
            }
        }
    }

    /// Only the records of the project and its bases count, never what is installed on this machine.
    ///
    /// A policy judges the pins too, so this is also where it takes effect.
    pub(crate) fn with_pins(mut self, project: &Project<'_>) -> Result<Self, Diagnostic> {
        if let Some(team) = self.team.take() {
            self.team = Some(Box::new(team.with_pins(project)?));
        }
        let mut source = self.apply_pins(project)?;
        source.enforce_policies(project);
        Ok(source)
    }

    fn apply_pins(mut self, project: &Project<'_>) -> Result<Self, Diagnostic> {
        self.note_base_folders(&project.root);
        let own_folder = self.path.parent().unwrap_or(&project.root).to_owned();
        if !self.depends_on_records(&project.reader, &own_folder) {
            return Ok(self);
        }
        let declared = std::mem::take(&mut self.manifest.servers);
        let mut pinning = Pinning {
            project,
            own_folder: &own_folder,
            names: declared.iter().map(|server| server.name.clone()).collect(),
            size_of_instances: 0,
            warnings: Vec::new(),
            source: &mut self,
        };
        for server in &declared {
            let server = pinning.pinned(server)?;
            if server.for_each.is_some() {
                pinning.add_instances(&server)?;
            } else {
                pinning.source.manifest.servers.push(server);
            }
        }
        let mut warnings = pinning.warnings;
        // A `forEach` server's `allow` counts even if it has no instances, so the declared servers decide.
        let pinned = std::mem::replace(&mut self.manifest.servers, declared);
        self.manifest.drop_allowed(&mut warnings);
        self.declared = Some(std::mem::replace(&mut self.manifest.servers, pinned));
        self.diagnostics.extend(warnings);
        Ok(self)
    }

    fn depends_on_records(&self, reader: &Reader<'_>, own_folder: &Utf8Path) -> bool {
        if self.client.is_some() {
            return false;
        }
        let mut folders = BTreeSet::from([own_folder]);
        for server in &self.manifest.servers {
            if server.for_each.is_some() {
                return true;
            }
            folders.extend(server.base_folders.iter().map(Utf8PathBuf::as_path));
        }
        folders.iter().any(|folder| reader.exists(&folder.join(pin::FOLDER)))
    }
}

/// Fills a source's list of servers, one declared server after another.
struct Pinning<'a> {
    project: &'a Project<'a>,
    source: &'a mut Source,
    own_folder: &'a Utf8Path,
    /// The names that servers have taken.
    names: HashSet<String>,
    size_of_instances: usize,
    warnings: Vec<Diagnostic>,
}

impl Pinning<'_> {
    /// The server with the project's own pin, or else with that of the highest base that has one.
    fn pinned(&mut self, server: &Server) -> Result<Server, Diagnostic> {
        let bases = server.base_folders.iter().map(Utf8PathBuf::as_path);
        for folder in std::iter::once(self.own_folder).chain(bases) {
            let Some(record) = self.read(folder, server, Record::FILE, Record::parse)? else {
                continue;
            };
            if let Some(pinned) = record.apply(server) {
                return Ok(pinned);
            }
            let message = "its command has changed since it was pinned, so it floats";
            let hint = if folder == self.own_folder {
                "run `mcpsync pin`, or `mcpsync pin --remove NAME`"
            } else {
                "run `mcpsync pin` to give this project its own pin"
            };
            self.warn(server, Code::NOT_PINNED, message, hint);
            break;
        }
        Ok(server.clone())
    }

    /// Adds one server for each of a `forEach` server's projects. A base's list of projects is not
    /// read, since it describes the base's own folder.
    fn add_instances(&mut self, server: &Server) -> Result<(), Diagnostic> {
        let Some(record) = self.read(self.own_folder, server, Projects::FILE, Projects::parse)?
        else {
            let message = "it has no entries, since its projects have not been looked for";
            self.warn(server, Code::NOT_PINNED, message, "run `mcpsync pin`");
            return Ok(());
        };
        if server.for_each.as_deref() != Some(&record.request) {
            let message = "its `forEach` has changed since its projects were looked for";
            self.warn(server, Code::NOT_PINNED, message, "run `mcpsync pin`");
        }
        for project in record.projects.iter().filter(|project| project.probe == Standing::Pass) {
            let instance = project.instance_of(server);
            self.size_of_instances += instance.to_json().to_string().len();
            if self.size_of_instances > MAX_SIZE {
                let message = "the servers that `forEach` makes are over the limit of 16 MiB";
                return Err(Diagnostic::error(Code::LIMIT, message)
                    .with_server(&server.name)
                    .with_hint("list fewer `projects`, and run `mcpsync pin`"));
            }
            if self.names.insert(instance.name.clone()) {
                self.source.instances.push((server.name.clone(), instance.name.clone()));
                self.source.manifest.servers.push(instance);
            } else {
                let message = format!(
                    "{} gets no entry, since the name `{}` is taken",
                    project.file, instance.name
                );
                self.warn(
                    server,
                    Code::AMBIGUOUS_PROJECT,
                    &message,
                    "rename one of the two servers",
                );
            }
        }
        Ok(())
    }

    fn warn(&mut self, server: &Server, code: Code, message: &str, hint: &str) {
        self.warnings
            .push(Diagnostic::warning(code, message).with_server(&server.name).with_hint(hint));
    }

    /// Reads the server's record `name` from the pins in `folder`.
    fn read<T>(
        &mut self,
        folder: &Utf8Path,
        server: &Server,
        name: &str,
        parse: fn(&str, &str) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        let reader = &self.project.reader;
        let in_folder = format!("{}/{name}", pin::folder_of(&server.name));
        let path = folder.join(&in_folder);
        let key = if folder == self.own_folder { in_folder } else { self.project.label_of(&path) };
        if leaves_repository(reader, folder, &path) {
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
        self.source.extended.push(path);
        content.map(|content| parse(&key, &content.text)).transpose()
    }
}

/// Whether the record is really outside the repository of `folder`, or in a `.git`. Its text would
/// be copied into clients' files. Outside any repository nothing was cloned, and links are the user's own.
fn leaves_repository(reader: &Reader<'_>, folder: &Utf8Path, record: &Utf8Path) -> bool {
    if !reader.exists(record) {
        return false;
    }
    let Ok(record) = reader.real_path(record) else { return false };
    let Ok(folder) = reader.real_path(folder) else {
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
