//! The rule for private files: none is quoted, and no secret of one is copied.
//!
//! A file is private if it is the user's and not the repository's. A cloned manifest can name any
//! such file in `extends`, and must not get its secrets written into the repository that way.
//!
//! The secrets that remain are noted with their files, so that the gate can judge each write.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_env_translate::Template;
use mcp_model::layer::{Origins, ValuePath};
use mcp_model::{Code, Diagnostic, Endpoint, Field, Manifest, Passthrough, Server, secret};

use super::Source;
use super::located::locate;
use crate::base::keys::PERSONAL;
use crate::base::secrets::{
    Exposure, Origin, Secret, drop_secret_default, drop_secret_extras, has_secret_default,
    secrets_of_server,
};
use crate::{Error, Project};

impl Project<'_> {
    /// Leaves out each server that has a secret from a private file, and warns of other secrets.
    /// `path` is the file that was read, which for a client's file is the only one.
    pub(super) fn guard(
        &self,
        source: Result<Source, Error>,
        path: &Utf8Path,
    ) -> Result<Source, Error> {
        self.guard_files(source, path, false)
    }

    /// The same, but the personal file is quoted and may hold secrets: the user wrote it for this
    /// project, and nothing of it reaches a file that git tracks.
    pub(super) fn guard_with_personal_layer(
        &self,
        source: Result<Source, Error>,
        path: &Utf8Path,
    ) -> Result<Source, Error> {
        self.guard_files(source, path, true)
    }

    fn guard_files(
        &self,
        source: Result<Source, Error>,
        path: &Utf8Path,
        has_personal_layer: bool,
    ) -> Result<Source, Error> {
        let unquote = |diagnostics: &mut [Diagnostic]| {
            for of_one_file in diagnostics.chunk_by_mut(|a, b| a.file() == b.file()) {
                let is_personal = of_one_file[0].file().is_some_and(|file| file == PERSONAL);
                if !(has_personal_layer && is_personal) {
                    self.unquote_private(of_one_file);
                }
            }
        };
        let mut source = source.map_err(|mut error| {
            unquote(&mut error.0);
            error
        })?;
        unquote(&mut source.diagnostics);

        let mut guard = Guard {
            project: self,
            origins: &source.origins,
            path,
            personal: has_personal_layer.then(|| self.personal_path()),
            files: HashMap::new(),
            secrets: HashMap::new(),
            findings: Vec::new(),
            doubts: Vec::new(),
        };
        source.manifest.servers.retain(|server| guard.admits(server));
        let has_secret_default = source.manifest.inputs.iter().any(has_secret_default);
        if has_secret_default && source.files().any(|file| self.is_private(file)) {
            for input in &mut source.manifest.inputs {
                drop_secret_default(input);
            }
        } else if has_secret_default {
            guard.note_secret_defaults(&source.manifest);
        }
        source.secrets = guard.secrets;
        source.diagnostics.extend(locate(&source.origins, guard.findings));
        source.diagnostics.extend(guard.doubts);
        Ok(source)
    }
}

struct Guard<'a> {
    project: &'a Project<'a>,
    origins: &'a Origins,
    path: &'a Utf8Path,
    /// The personal file, if it is one of the layers.
    personal: Option<Utf8PathBuf>,
    /// Each answer may take a call to git.
    files: HashMap<Utf8PathBuf, Standing>,
    /// By server.
    secrets: HashMap<String, Vec<Secret>>,
    findings: Vec<(ValuePath, Diagnostic)>,
    /// Refusals over a doubtful value, which name a file but no place in it.
    doubts: Vec<Diagnostic>,
}

/// What is known of a file that may hold a secret.
#[derive(Clone)]
struct Standing {
    origin: Origin,
    /// It is the user's, and the user did not write it for this project.
    is_foreign: bool,
}

impl Guard<'_> {
    fn standing_of(&mut self, file: &Utf8Path) -> Standing {
        let (project, is_personal) = (self.project, self.personal.as_deref() == Some(file));
        let standing = self.files.entry(file.to_owned()).or_insert_with(|| {
            let mut origin = project.origin(file, project.label_of(file));
            if is_personal {
                // Git is told to ignore it before anything is written.
                origin.exposure = Exposure::Private;
            }
            Standing { origin, is_foreign: !is_personal && project.is_private(file) }
        });
        standing.clone()
    }

    /// A prompt's default goes into the files of the servers that use the prompt.
    fn note_secret_defaults(&mut self, manifest: &Manifest) {
        let (origin, index) = (self.standing_of(self.path).origin, manifest.index());
        for server in &manifest.servers {
            for input in index.declarations_for(server).inputs {
                if let Some(default) = input.prompt.get("default").and_then(|text| text.as_str())
                    && has_secret_default(&input)
                {
                    let place = format!("inputs.{}.default", input.id.escape_debug());
                    let secret =
                        Secret { value: default.to_owned(), ..Secret::at(&place, origin.clone()) };
                    self.secrets.entry(server.name.clone()).or_default().push(secret);
                }
            }
        }
    }

    fn admits(&mut self, server: &Server) -> bool {
        match self.origins.files_of(&server.name)[..] {
            [] => self.admits_values(server, self.path),
            [file] => self.admits_values(server, &self.project.root.join(file)),
            ref files => {
                // Each file answers for those of its values that the patches have left.
                let mut is_admitted = true;
                for file in files {
                    let values = values_from(file, server, self.origins);
                    is_admitted &= self.admits_values(&values, &self.project.root.join(file));
                }
                is_admitted
            }
        }
    }

    /// Judges a server whose values all come from `file`.
    fn admits_values(&mut self, server: &Server, file: &Utf8Path) -> bool {
        let secrets = secrets_of_server(server, &mut || self.standing_of(file).origin);
        if secrets.is_empty() {
            return true;
        }
        self.secrets.entry(server.name.clone()).or_default().extend(secrets);
        let Standing { origin, is_foreign } = self.standing_of(file);
        let (place, label) = (place_of_secret(server), origin.label);
        let diagnostic = match &place {
            // A doubtful value may be a secret too, and the user never chose to share this one.
            _ if is_foreign => secret_from_outside(place.as_ref(), &label),
            Some(place) if origin.exposure == Exposure::Private => private_secret(place, &label),
            Some(place) => pasted_secret(place, &label),
            None => return true,
        };
        let value = place.map(|place| {
            let keys: Vec<_> = place.keys.iter().map(String::as_str).collect();
            ValuePath::in_server(&server.name, &keys)
        });
        let diagnostic = diagnostic.with_server(&server.name).with_file(label);
        match value {
            Some(value) => self.findings.push((value, diagnostic)),
            None => self.doubts.push(diagnostic),
        }
        !is_foreign
    }
}

/// A copy of a patched server in which every value that comes from another file is empty.
fn values_from(file: &Utf8Path, server: &Server, origins: &Origins) -> Server {
    let file_of = |keys: &[&str]| origins.file_of(&ValuePath::in_server(&server.name, keys));
    // A value that cannot be traced counts for every file, so that none escapes the check.
    // The personal file's values can all be traced, unlike those of a client's file beneath it.
    let is_from_file =
        |keys: &[&str]| file_of(keys).map_or(file != PERSONAL, |origin| origin == file);
    let mut copy = server.clone();
    copy.for_each_template_mut(|field, key, template| {
        let field_name = field.to_string();
        let is_kept = match field {
            // The command says how the arguments are read, as `sh` does for a script.
            Field::Command => is_from_file(&["command"]) || file_of(&["args"]) == Some(file),
            Field::Env | Field::Header => is_from_file(&[&field_name, key]),
            Field::OAuth => is_from_file(&["oauth", "clientId"]),
            _ => is_from_file(&[&field_name]),
        };
        if !is_kept {
            *template = Template::default();
        }
    });
    for (client, extra) in &mut copy.extra {
        let mut keys = extra.as_map().clone();
        keys.retain(|key, _| is_from_file(&["extra", client, key]));
        *extra = Passthrough::new(keys).0;
    }
    copy
}

/// Where in a server a secret stands.
struct Place {
    /// What a message calls it.
    name: String,
    /// The keys that lead to it from the server's entry.
    keys: Vec<String>,
}

/// The first value of `server` that holds a pasted secret.
fn place_of_secret(server: &Server) -> Option<Place> {
    let Some((field, key)) = secret::first_in(server) else {
        return place_in_extra(server);
    };
    let mut name = field.to_string();
    let mut keys = vec![name.clone()];
    match field {
        Field::Arg => keys.push(index_of_secret_arg(server).to_string()),
        Field::OAuth => keys.push("clientId".to_owned()),
        Field::Env | Field::Header => {
            name = format!("{field}.{key}");
            keys.push(key.to_owned());
        }
        _ => {}
    }
    Some(Place { name, keys })
}

fn place_in_extra(server: &Server) -> Option<Place> {
    if server.extra.is_empty() {
        return None;
    }
    let mut one_client = server.clone();
    for (client, extra) in &server.extra {
        one_client.extra = vec![(client.clone(), extra.clone())];
        if let Some(key) = drop_secret_extras(&mut one_client).into_iter().next() {
            let keys = vec!["extra".to_owned(), client.clone(), key];
            return Some(Place { name: "extra".to_owned(), keys });
        }
    }
    None
}

/// An argument is judged by those before it, so this looks for the shortest list that has a secret.
fn index_of_secret_arg(server: &Server) -> usize {
    let Endpoint::Stdio(stdio) = &server.endpoint else { return 0 };
    let indexes: Vec<_> = (0..stdio.args.len()).collect();
    indexes.partition_point(|last| {
        let mut shorter = stdio.clone();
        shorter.args.truncate(last + 1);
        let shorter = Server::new(&server.name, Endpoint::Stdio(shorter));
        !matches!(secret::first_in(&shorter), Some((Field::Arg, _)))
    })
}

fn pasted_secret(place: &Place, file: &str) -> Diagnostic {
    let message =
        format!("`{}` in {file} looks like a secret, and is copied to every client", place.name);
    Diagnostic::warning(Code::PASTED_SECRET, message)
        .with_hint("write `${NAME}` in its place, and set that variable")
}

fn private_secret(place: &Place, file: &str) -> Diagnostic {
    let message = format!(
        "`{}` in {file} looks like a secret, and is copied to clients' files that stay out of git",
        place.name
    );
    Diagnostic::warning(Code::PASTED_SECRET, message)
        .with_hint("write `${NAME}` in its place, and set that variable")
}

/// It is an error, so that a project's `allow` cannot accept it.
fn secret_from_outside(place: Option<&Place>, file: &str) -> Diagnostic {
    let place = place.map_or("a value".to_owned(), |place| format!("`{}`", place.name));
    let message = format!(
        "refused, since {place} looks like a secret, and {file} is not one of the repository's files"
    );
    Diagnostic::error(Code::PASTED_SECRET, message)
        .with_hint("if you trust this project, write `${NAME}` in that file, and set the variable")
}
