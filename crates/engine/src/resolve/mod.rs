//! Step 2: turns the manifest's layers, or a client's file that stands in for them, into servers.
//!
//! This file chooses what to read. `layers` or `stand_in` makes a [`Source`] of it, `personal`
//! adds a person's own layer, `guard` takes out what a private file must not pass on, and
//! `pins` puts in the pinned runtimes. `policy` then takes out the servers that break a rule.

mod copies;
mod guard;
mod layers;
mod located;
mod personal;
mod pins;
mod policy;
mod source;
mod stand_in;

use std::io;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::Scope;

use crate::base::content::io_failure;
use crate::base::keys::{FALLBACK, MANIFEST_NAMES};
use crate::read::client_file::ClientFile;
use crate::{Error, Project, Tracking};
pub use copies::BaseCopy;
pub use source::Source;
use stand_in::source_of_reading;

impl Project<'_> {
    /// Reads the manifest, and the personal layer above it. A project with no manifest has its
    /// `.mcp.json` in that place, which is never written.
    ///
    /// # Errors
    /// If there is none of these, one is invalid, or git tracks the personal layer.
    pub fn source(&self) -> Result<Source, Error> {
        Ok(self.manifest()?.with_pins(self)?)
    }

    /// Like [`source`](Self::source), but the pins are not read.
    ///
    /// # Errors
    /// As [`source`](Self::source).
    pub fn manifest(&self) -> Result<Source, Error> {
        let personal = self.read_personal_file()?;
        self.manifest_beneath(personal.as_ref().map(|content| content.text.as_str()))
    }

    /// The team's source as it is on disk, beneath a personal layer that has this text.
    pub(crate) fn manifest_beneath(&self, personal: Option<&str>) -> Result<Source, Error> {
        if let Some(path) = self.manifest_path() {
            let key = self.key_of(&path);
            let content =
                self.reader.read(&path).map_err(|error| io_failure("read", &key, &error))?;
            let text = content.map(|content| content.text).unwrap_or_default();
            let mut source = self.source_of_text(&path, &text, personal)?;
            source.note_base_folders(&self.root);
            return Ok(source);
        }
        let fallback = self.root.join(FALLBACK);
        match self.owner_of(FALLBACK) {
            Some(adapter) if self.scope == Scope::Project && self.reader.exists(&fallback) => {
                let file = ClientFile::at(&self.reader, fallback.clone(), FALLBACK, adapter)?;
                stand_in::refuse_policy(file.text())?;
                let source = self
                    .read_stand_in(&file)
                    .map_err(Error::from)
                    .and_then(|read| source_of_reading(&fallback, read));
                match (source, personal) {
                    (Ok(source), Some(personal)) => self.stand_in_beneath(source, personal),
                    (source, _) => self.guard(source, &fallback),
                }
            }
            _ => {
                if let Some(personal) = personal
                    && let Some(source) = self.personal_layer_alone(personal)?
                {
                    return Ok(source);
                }
                let (place, flag) = match self.scope {
                    Scope::Project => (format!("and no {FALLBACK} here"), ""),
                    _ => (format!("in {}", self.root), " --user"),
                };
                let is_home =
                    self.reader.real_path(self.host.home()).is_ok_and(|home| home == self.root);
                let hint = if is_home {
                    "this is your home folder; for your own servers add `--user`, as in `mcpsync list --user`".to_owned()
                } else {
                    format!(
                        "run `mcpsync init{flag}` to start one from your clients' files, or `mcpsync add{flag} NAME -- COMMAND`"
                    )
                };
                Err(Diagnostic::error(
                    Code::NO_MANIFEST,
                    format!("there is no {} {place}", MANIFEST_NAMES[0]),
                )
                .with_hint(hint)
                .into())
            }
        }
    }

    /// Reads any client's file, an `apm.yml` or another manifest as the source. Entries that are
    /// made from it outlast a sync from any other source.
    ///
    /// `client` says by whose rules to read it. Without that, its path or its content decides.
    ///
    /// # Errors
    /// If the file is missing or invalid, or the client is unknown.
    #[doc(hidden)]
    pub fn source_from(&self, path: &Utf8Path, client: Option<&str>) -> Result<Source, Error> {
        let failure = |error| io_failure("read", path.as_str(), &error).with_hint("check the path");
        let real = self.reader.real_path(path).map_err(failure)?;
        // Without its personal layer, the project's own source would remove that layer's entries.
        if client.is_none()
            && real == self.own_source_path()
            && self.reader.exists(&self.personal_path())
        {
            return self.source();
        }
        let mut source = if client.is_none()
            && real.file_name().is_some_and(|name| MANIFEST_NAMES.contains(&name))
        {
            let content = self
                .reader
                .read(&real)
                .and_then(|content| content.ok_or(io::ErrorKind::NotFound.into()))
                .map_err(failure)?;
            self.source_of_text(&real, &content.text, None)?.with_pins(self)?
        } else {
            let mut read = self.read_any(path, client)?;
            let refusals = self.take_resolved_entries(&mut read)?;
            let source = source_of_reading(&self.root.join(&read.key), read);
            let mut source = self.guard(source, &real)?;
            source.diagnostics.extend(refusals);
            source
        };
        if source.path != self.own_source_path() {
            // Another source is no way around the project's policy. A manifest that cannot be read
            // may have one, and a client's file that stands in for it cannot.
            match self.manifest() {
                Ok(own) => source.add_policies(own.manifest.policies, self),
                Err(error) if self.manifest_path().is_some() => return Err(error),
                Err(_) => {}
            }
            // The lock is committed, so it may name only what every teammate has.
            source.is_shared = self.scope != Scope::Project
                || (real.starts_with(self.repository())
                    && self
                        .reader
                        .tracking(&real)
                        .is_none_or(|tracking| tracking == Tracking::Tracked));
            source.label = Some(self.label_of(&source.path));
        }
        Ok(source)
    }

    /// What messages and records call a file. Inside the repository it is the path from the
    /// project's root, which is the same on every machine.
    fn label_of(&self, path: &Utf8Path) -> String {
        if path.starts_with(self.repository()) && self.scope == Scope::Project {
            for (steps_up, folder) in self.root.ancestors().enumerate() {
                if let Ok(inside) = path.strip_prefix(folder) {
                    return "../".repeat(steps_up) + &inside.iter().collect::<Vec<_>>().join("/");
                }
            }
        }
        path.to_string()
    }
}
