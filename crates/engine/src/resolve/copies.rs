//! The project's copies of its bases from git, and whether each is as it was fetched.

use std::collections::BTreeMap;

use camino::Utf8Path;
use mcp_model::layer::Layers;
use mcp_model::{BaseRecord, Code, Diagnostic, GitBase};

use super::layers::Bases;
use crate::base::content::io_failure;
use crate::{Error, Project};

/// A base from git that the manifest names, directly or through another base.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BaseCopy {
    /// What is asked for.
    pub base: GitBase,
    /// Whether the manifest itself names it, and not only another base.
    pub is_in_manifest: bool,
    /// The commit that was fetched for it, if that is recorded.
    pub commit: Option<String>,
    /// Why the copy cannot be used; `None` if it is sound.
    pub problem: Option<Diagnostic>,
}

impl Project<'_> {
    /// The bases from git. Those that only a missing copy names are not known until that is
    /// fetched.
    ///
    /// # Errors
    /// If there is no manifest, or it is invalid for another reason than a missing or edited copy.
    #[doc(hidden)]
    pub fn git_bases(&self) -> Result<Vec<BaseCopy>, Error> {
        let Some(path) = self.manifest_path() else { return self.manifest().map(|_| Vec::new()) };
        let key = self.key_of(&path);
        let content = self.reader.read(&path).map_err(|error| io_failure("read", &key, &error))?;
        let mut bases = Bases::new(self);
        let text = content.map(|content| content.text).unwrap_or_default();
        let layers = Layers::load(key.as_str().into(), &text, &mut bases);
        for copy in &mut bases.copies {
            copy.is_in_manifest = layers.bases_in_manifest().any(|base| *base == copy.base);
        }
        if bases.copies.iter().all(|copy| copy.problem.is_none()) {
            let resolved = self.merge_layers(&path, layers, bases.paths_read);
            self.guard(resolved, &path)?;
        }
        Ok(bases.copies)
    }

    pub(super) fn inspect_copy(&self, base: &GitBase) -> BaseCopy {
        let problem = |state: &str| {
            Diagnostic::error(Code::FETCH, format!("the copy of {} {state}", base.url()))
                .with_hint("run `mcpsync fetch`")
        };
        let folder = self.root.join(base.folder());
        let text = self.reader.read(&folder.join(BaseRecord::FILE)).ok().flatten();
        let record = text.map(|content| BaseRecord::parse(base.folder().as_str(), &content.text));
        let mut commit = None;
        let problem = match record {
            None => Some(problem("is missing")),
            Some(Err(error)) if error.code() == Code::NEWER_VERSION => Some(error),
            Some(Err(_)) => Some(problem("has a damaged record")),
            Some(Ok(record)) if record.base != *base => {
                Some(problem("is of another `ref` or address"))
            }
            Some(Ok(record)) => {
                commit = Some(record.commit.clone());
                let mut hashes = BTreeMap::new();
                let is_readable = self.hash_files(&record, &folder, "", &mut hashes).is_some();
                let is_edited = !is_readable || hashes != record.files;
                is_edited.then(|| problem(&format!("in {} was edited", base.folder())))
            }
        };
        BaseCopy { base: base.clone(), is_in_manifest: false, commit, problem }
    }

    /// `None` if a file cannot be read, or is a link.
    fn hash_files(
        &self,
        record: &BaseRecord,
        folder: &Utf8Path,
        prefix: &str,
        hashes: &mut BTreeMap<String, String>,
    ) -> Option<()> {
        let real_folder = self.reader.real_path(folder).ok()?;
        for path in self.reader.list(&real_folder) {
            let name = format!("{prefix}{}", path.file_name()?);
            let as_folder = format!("{name}/");
            let next_recorded = record.files.range(as_folder.clone()..).next();
            let is_recorded = record.files.contains_key(&name)
                || next_recorded.is_some_and(|(file, _)| file.starts_with(&as_folder));
            // A file that the user put here changes nothing, unless it would be read as a pin.
            let is_pin = name.split('/').any(|part| part == mcp_model::pin::FOLDER);
            if !(is_recorded || is_pin) || name.ends_with(".DS_Store") {
                continue;
            }
            if self.reader.real_path(&path).ok()? != path {
                return None;
            }
            if self.reader.is_folder(&path) {
                self.hash_files(record, &path, &as_folder, hashes)?;
            } else {
                hashes.insert(name, BaseRecord::hash_of(&self.reader.read(&path).ok()??.text));
            }
        }
        Some(())
    }
}
