//! The real file system, for reading.
#![expect(clippy::disallowed_methods, reason = "this is where reads reach the disk")]

use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use mcpsync_config_edit::Encoding;

use super::Disk;
use crate::base::content::{Content, Metadata};

const MAX_SIZE: u64 = 256 << 20;
const MAX_LINKS: usize = 40;

#[derive(Debug)]
pub(super) struct RealDisk;

impl Disk for RealDisk {
    fn read(&self, path: &Utf8Path) -> io::Result<Option<Content>> {
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        // Opening a pipe would wait for ever.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > MAX_SIZE {
            let cause = "it is over the limit of 256 MiB";
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        let (text, encoding) = Encoding::decode(fs::read(path)?).map_err(|error| {
            let cause = format!("{error}, at byte {}", error.offset().unwrap_or(0));
            io::Error::new(io::ErrorKind::InvalidData, cause)
        })?;
        Ok(Some(Content { text, encoding }))
    }

    fn real_path(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        follow_links(path, 0)
    }

    fn metadata(&self, path: &Utf8Path) -> Option<Metadata> {
        let metadata = fs::metadata(path).ok()?;
        #[cfg(unix)]
        let (is_owner_only, hard_link) = {
            use std::os::unix::fs::MetadataExt;
            let has_other_names = metadata.is_file() && metadata.nlink() > 1;
            (
                metadata.mode() & 0o077 == 0,
                has_other_names.then(|| (metadata.dev(), metadata.ino())),
            )
        };
        // Other systems keep a home folder private, and do not say how many names a file has.
        #[cfg(not(unix))]
        let (is_owner_only, hard_link) = (true, None);
        Some(Metadata {
            is_folder: metadata.is_dir(),
            size: metadata.len(),
            is_read_only: metadata.permissions().readonly(),
            is_owner_only,
            hard_link,
        })
    }

    fn list(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        let Ok(entries) = folder.read_dir_utf8() else { return Vec::new() };
        entries.flatten().map(|entry| entry.into_path()).collect()
    }
}

/// `links_followed` counts the links to nowhere that were followed, which could form a loop.
fn follow_links(path: &Utf8Path, links_followed: usize) -> io::Result<Utf8PathBuf> {
    let error = match dunce::canonicalize(path) {
        Ok(real) => return Utf8PathBuf::try_from(real).map_err(|error| error.into_io_error()),
        Err(error) => error,
    };
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Err(error) };
    if error.kind() != io::ErrorKind::NotFound || links_followed >= MAX_LINKS {
        return Err(error);
    }
    let folder = follow_links(if folder == "" { ".".into() } else { folder }, links_followed)?;
    match folder.join(name).read_link_utf8() {
        Ok(target) => follow_links(&folder.join(target), links_followed + 1),
        Err(_) => Ok(folder.join(name)),
    }
}
