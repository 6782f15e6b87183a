//! The rule for private files: none is quoted, and no secret of one is copied.
//!
//! A file is private if it is the user's and not the repository's. A cloned manifest can name any
//! such file in `extends`, and must not get its secrets written into the repository that way.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_env_translate::Template;
use mcp_model::layer::{Origins, ValuePath};
use mcp_model::{Code, Diagnostic, Endpoint, Field, Passthrough, Server, secret};

use super::Source;
use super::located::locate;
use crate::import::{drop_secret_default, drop_secret_extras, has_secret_default};
use crate::project::PERSONAL;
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

        let own = self.own_source_path();
        let mut guard = Guard {
            project: self,
            origins: &source.origins,
            path,
            own_source: self.reader.real_path(&own).ok().filter(|real| *real == own),
            personal: if has_personal_layer { self.personal_path() } else { None },
            is_private: HashMap::new(),
            findings: Vec::new(),
            doubts: Vec::new(),
        };
        source.manifest.servers.retain(|server| guard.admits(server));
        source.diagnostics.extend(locate(&source.origins, guard.findings));
        source.diagnostics.extend(guard.doubts);

        let has_secret_default = source.manifest.inputs.iter().any(has_secret_default);
        if has_secret_default && source.files().any(|file| self.is_private(file)) {
            for input in &mut source.manifest.inputs {
                drop_secret_default(input);
            }
        }
        Ok(source)
    }
}

struct Guard<'a> {
    project: &'a Project<'a>,
    origins: &'a Origins,
    path: &'a Utf8Path,
    /// The project's own source, unless that is a link and so may lead anywhere.
    own_source: Option<Utf8PathBuf>,
    /// The personal file, if it is one of the layers.
    personal: Option<Utf8PathBuf>,
    /// Each answer may take a call to git.
    is_private: HashMap<Utf8PathBuf, bool>,
    findings: Vec<(ValuePath, Diagnostic)>,
    /// Refusals over a doubtful value, which name a file but no place in it.
    doubts: Vec<Diagnostic>,
}

impl Guard<'_> {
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
        let place = place_of_secret(server);
        // A doubtful value may be a secret too, and the user never chose to share this one.
        let is_suspect = place.is_some()
            || (self.own_source.as_deref() != Some(file) && secret::doubts(server).is_some());
        if !is_suspect {
            return true;
        }
        let project = self.project;
        let is_personal = self.personal.as_deref() == Some(file);
        let is_private = !is_personal
            && *self.is_private.entry(file.to_owned()).or_insert_with(|| project.is_private(file));
        let label = project.label_of(file);
        let diagnostic = match &place {
            _ if is_private => secret_from_outside(place.as_ref(), &label),
            Some(place) if is_personal => personal_secret(place),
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
        !is_private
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

fn personal_secret(place: &Place) -> Diagnostic {
    let message = format!(
        "`{}` in {PERSONAL} looks like a secret, and is copied to clients' files that stay out of git",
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
