//! A file system in memory, so that every step but the last can be tested without a disk.

use std::collections::BTreeMap;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use mcpsync_adapters_core::{Host, Os, TargetAdapter};

use super::{Disk, Reader};
use crate::Project;
use crate::base::content::{Content, Metadata};

const ROOT: &str = "/project";

static ADAPTERS: [&dyn TargetAdapter; 2] =
    [&mcpsync_adapters_toml::CODEX, &mcpsync_adapters_json::CLAUDE];

#[derive(Debug)]
pub(crate) struct MemoryDisk(BTreeMap<Utf8PathBuf, String>);

impl MemoryDisk {
    /// Each file is a path from the project's root, and its text.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let root = Utf8Path::new(ROOT);
        Self(files.iter().map(|(path, text)| (root.join(path), (*text).to_owned())).collect())
    }

    /// The project on this disk, which knows Codex and Claude Code.
    pub(crate) fn project(&self) -> Project<'_> {
        let host = Host::new(Os::Linux, "/home");
        Project::discover_with(Reader::new(self), ROOT.into(), host, &ADAPTERS).unwrap()
    }
}

impl Disk for MemoryDisk {
    fn read(&self, path: &Utf8Path) -> io::Result<Option<Content>> {
        Ok(self.0.get(path).map(Content::utf8))
    }

    fn real_path(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        Ok(path.to_owned())
    }

    fn metadata(&self, path: &Utf8Path) -> Option<Metadata> {
        let file = self.0.keys().find(|file| file.starts_with(path))?;
        Some(Metadata { is_folder: file != path, ..Metadata::default() })
    }

    fn list(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        self.0.keys().filter(|file| file.parent() == Some(folder)).cloned().collect()
    }
}
