//! The real disk, with some files hidden and one added.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Disk, Reader};
use crate::base::content::{Content, Metadata};

#[derive(Debug)]
pub(crate) struct Overlay<'a> {
    pub(crate) beneath: Reader<'a>,
    /// Files, and folders with all that they hold.
    pub(crate) hidden: Vec<Utf8PathBuf>,
    /// A path, and the text that it is to have.
    pub(crate) added: Option<(Utf8PathBuf, &'a str)>,
}

impl Overlay<'_> {
    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader { version_control: self.beneath.version_control, ..Reader::new(self) }
    }

    fn hides(&self, path: &Utf8Path) -> bool {
        self.hidden.iter().any(|hidden| path.starts_with(hidden))
    }

    fn added_at(&self, path: &Utf8Path) -> Option<&str> {
        self.added.as_ref().filter(|(added, _)| added == path).map(|(_, text)| *text)
    }
}

impl Disk for Overlay<'_> {
    fn read(&self, path: &Utf8Path) -> io::Result<Option<Content>> {
        match self.added_at(path) {
            Some(text) => Ok(Some(Content::utf8(text.to_owned()))),
            None if self.hides(path) => Ok(None),
            None => self.beneath.read(path),
        }
    }

    fn real_path(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        if self.hides(path) { Ok(path.to_owned()) } else { self.beneath.real_path(path) }
    }

    fn metadata(&self, path: &Utf8Path) -> Option<Metadata> {
        if let Some(text) = self.added_at(path) {
            return Some(Metadata {
                is_folder: false,
                size: text.len() as u64,
                is_read_only: true,
                is_owner_only: false,
                hard_link: None,
            });
        }
        self.beneath.metadata(path).filter(|_| !self.hides(path))
    }

    fn list(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        self.beneath.list(folder).into_iter().filter(|path| !self.hides(path)).collect()
    }
}
