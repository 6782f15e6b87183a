//! Where a file's new text waits until it replaces the old.
//!
//! A run may be killed at that point, and git may ignore the file but not its neighbours. So the
//! text waits in a folder that tells git to ignore all of it.
#![expect(clippy::disallowed_methods, reason = "this is where writes reach the disk")]

use std::fs::{self, File};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};

/// The name is fixed, so that the next run finds what a killed one left.
pub(super) fn place_beside(path: &Utf8Path) -> Utf8PathBuf {
    path.with_file_name(format!(".{}.mcpsync-new", path.file_name().unwrap_or_default()))
}

/// Makes room for the new text of `path`, and returns the name of a file that does not exist yet.
pub(crate) fn prepare(path: &Utf8Path) -> io::Result<Utf8PathBuf> {
    clear(path)?;
    let place = place_beside(path);
    fs::create_dir(&place)?;
    give_to_folders_owner(&place);
    fs::write(place.join(".gitignore"), "*\n")?;
    // Git does not ignore a path that it tracks, so the name must be one that no clone can know.
    let name = tempfile::Builder::new().prefix("").rand_bytes(16).make_in(&place, |_| Ok(()))?;
    // Only the name is wanted. Windows cannot `keep` a file that does not exist yet.
    let path = name.path().to_owned();
    Utf8PathBuf::try_from(path).map_err(camino::FromPathBufError::into_io_error)
}

/// Removes whatever was staged for `path`. A link in that place is removed, never followed.
pub(crate) fn clear(path: &Utf8Path) -> io::Result<()> {
    let place = place_beside(path);
    let Ok(metadata) = fs::symlink_metadata(&place) else { return Ok(()) };
    if !metadata.is_dir() {
        return fs::remove_file(&place);
    }
    // The `.gitignore` goes last, since it is what covers the others.
    for entry in fs::read_dir(&place)? {
        let entry = entry?;
        if entry.file_name() != ".gitignore" {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_dir_all(&place)
}

/// Creates `folder` and those above it.
pub(crate) fn create_folders(folder: &Utf8Path) -> io::Result<()> {
    let missing: Vec<_> =
        folder.ancestors().take_while(|folder| *folder != "" && !folder.exists()).collect();
    fs::create_dir_all(folder)?;
    for created in missing.into_iter().rev() {
        give_to_folders_owner(created);
    }
    Ok(())
}

/// What root creates in a user's folder must stay that user's to change.
#[cfg(unix)]
pub(crate) fn give_to_folders_owner(created: &Utf8Path) {
    use std::os::unix::fs::{MetadataExt, lchown};

    let folder = created.parent().and_then(|folder| folder.metadata().ok());
    if let Some(folder) = folder
        && folder.uid() != 0
        && created.symlink_metadata().is_ok_and(|metadata| metadata.uid() == 0)
    {
        // Some file systems have no owners, and the file is as good there without one.
        let _ = lchown(created, Some(folder.uid()), Some(folder.gid()));
    }
}

#[cfg(not(unix))]
pub(crate) fn give_to_folders_owner(_created: &Utf8Path) {}

/// Gives `file` the owner of the file that it replaces.
pub(crate) fn copy_owner(file: &File, replaced: &fs::Metadata) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and only root needs to.
        let _ = fchown(file, Some(replaced.uid()), Some(replaced.gid()));
    }
    #[cfg(not(unix))]
    let _ = (file, replaced);
}
