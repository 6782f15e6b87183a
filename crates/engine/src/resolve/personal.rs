//! Puts `mcpsync.local.jsonc` above the team's source, and refuses one that is not the user's own.

use camino::Utf8Path;
use mcp_model::layer::Layers;
use mcp_model::{Code, Diagnostic, Manifest};

use super::Source;
use super::layers::Bases;
use crate::base::content::{Content, io_failure};
use crate::base::keys::{MANIFEST_NAMES, PERSONAL};
use crate::base::records::Records;
use crate::{Error, Project, Tracking};

impl Project<'_> {
    /// The personal file, if there is one. One that a clone could have brought is an error.
    pub(crate) fn read_personal_file(&self) -> Result<Option<Content>, Diagnostic> {
        let path = self.personal_path();
        if !self.reader.exists(&path) {
            return Ok(None);
        }
        self.refuse_foreign_personal_file(&path)?;
        self.reader.read(&path).map_err(|error| io_failure("read", PERSONAL, &error))
    }

    /// The personal file is trusted as the user's own, so a repository must not be able to supply it.
    pub(crate) fn refuse_foreign_personal_file(&self, path: &Utf8Path) -> Result<(), Diagnostic> {
        // No clone brings the user's own folder.
        if self.scope == crate::Scope::User {
            return Ok(());
        }
        let refuse = |fault: &str, hint: &str| {
            let message = format!("{PERSONAL} must be your own file, but {fault}");
            Err(Diagnostic::error(Code::INVALID_FILE, message).with_file(PERSONAL).with_hint(hint))
        };
        let real =
            self.reader.real_path(path).map_err(|error| io_failure("follow", PERSONAL, &error))?;
        if real != path {
            return refuse(
                "it is a link",
                "replace it with a file, whose `extends` can name the other one",
            );
        }
        let is_in_repository = || self.is_in_repository();
        match self.reader.tracking(path) {
            Some(Tracking::Tracked) => {
                // The user may stand in any folder of the project, and `:/` starts at the repository's root.
                let inside = path.strip_prefix(self.repository()).unwrap_or(path);
                let name = format!(":/{}", inside.iter().collect::<Vec<_>>().join("/"));
                let hint = format!(
                    "if you wrote it, run `git rm --cached -f {}`; if not, delete it and commit that",
                    mcp_model::shell_word(&name)
                );
                refuse("git tracks it", &hint)
            }
            Some(Tracking::Unknown) | None if is_in_repository() => refuse(
                "git cannot say whether it tracks it",
                "make `git status` work in this folder",
            ),
            _ => Ok(()),
        }
    }

    /// `read` is the client's file that stands in for a manifest, before the guard has seen it.
    pub(super) fn stand_in_beneath(&self, read: Source, personal: &str) -> Result<Source, Error> {
        let layers = Layers::from_manifest(read.key.as_str().into(), read.manifest.clone());
        let warnings = read.diagnostics.clone();
        let path = read.path.clone();
        let team = self.guard(Ok(read), &path)?;
        self.add_personal_layer(team, layers, warnings, personal)
    }

    /// The source of a project in which the team has none. It is `None` if the lock shows that the
    /// team had one, since an empty source would remove the team's entries.
    pub(super) fn personal_layer_alone(&self, personal: &str) -> Result<Option<Source>, Error> {
        if !Records::load(self, &mut Vec::new())?.lock.ledger.files.is_empty() {
            return Ok(None);
        }
        let key = MANIFEST_NAMES[0];
        let mut nothing = Manifest::default();
        let layers = Layers::from_manifest(key.into(), nothing.clone());
        nothing.targets = Some(Vec::new());
        let team = Source::new(&self.root.join(key), key.to_owned(), nothing, Vec::new());
        self.add_personal_layer(team, layers, Vec::new(), personal).map(Some)
    }

    /// `layers` are those that `team` was made of, and `warnings` are those that merging them
    /// again does not repeat.
    pub(super) fn add_personal_layer(
        &self,
        team: Source,
        layers: Layers,
        warnings: Vec<Diagnostic>,
        text: &str,
    ) -> Result<Source, Error> {
        let mut bases = Bases::new(self);
        bases.paths_read.clone_from(&team.extended);
        let layers = layers.with_personal(PERSONAL.into(), text, &mut bases);
        let merged = self.merge_layers(&team.path, layers, bases.paths_read);
        let mut source = self.guard_with_personal_layer(merged, &team.path)?;
        source.diagnostics.extend(warnings);
        source.extended.push(self.personal_path());
        source.client = team.client;
        if source.manifest.targets.is_none() && !source.personal_targets.is_empty() {
            let mut targets = self.clients_in_use(&Records::load(self, &mut Vec::new())?);
            targets.retain(|id| !source.personal_targets.contains(id));
            targets.extend_from_slice(&source.personal_targets);
            source.manifest.targets = Some(targets);
        }
        source.team = Some(Box::new(team));
        Ok(source)
    }
}
