//! Writes the copy of a base into the project, and loses no file of the user's on the way.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{BaseRecord, Diagnostic, GitBase, pin};

use super::{Fetcher, failure};
use crate::system::files;

const SCRATCH: &str = ".fetching-";

impl Fetcher {
    /// Keeps other runs out of the project until the result is dropped, and clears what a killed
    /// one left.
    pub(super) fn take_turn(&self) -> Result<Option<File>, Diagnostic> {
        let parent = self.root.join(GitBase::FOLDER);
        if parent.is_symlink() {
            return Err(failure(format!("{} is a link", GitBase::FOLDER), "delete the link"));
        }
        let turn = File::open(&self.root).ok().filter(|folder| folder.lock().is_ok());
        for entry in parent.read_dir_utf8().into_iter().flatten().flatten() {
            if entry.file_name().starts_with(SCRATCH) && entry.path().is_dir() {
                fs::remove_dir_all(entry.path())
                    .map_err(|error| files::failure("delete", entry.path(), &error))?;
            }
        }
        Ok(turn)
    }

    /// Makes the copy `name` hold `texts`, which are by path. With none, the copy goes.
    pub(super) fn replace_copy(
        &self,
        name: &str,
        texts: &BTreeMap<String, String>,
    ) -> Result<(), Diagnostic> {
        let shown = Utf8Path::new(GitBase::FOLDER).join(name);
        let folder = self.root.join(&shown);
        let failed = |error| files::failure("write", &shown, &error);
        let mut present = Vec::new();
        if folder.is_symlink() {
            return Err(failure(format!("{shown} is a link"), "delete the link"));
        } else if folder.exists() {
            list_files(&folder, "", &mut present).map_err(failed)?;
        }
        let record = fs::read_to_string(folder.join(BaseRecord::FILE)).ok();
        let record = record.and_then(|text| BaseRecord::parse(shown.as_str(), &text).ok());
        let fetched = record.map(|record| record.files).unwrap_or_default();

        // Any other file is the user's, and is in nobody's way.
        present.retain(|path| {
            let mut names = texts.keys().chain(fetched.keys());
            path == BaseRecord::FILE
                || path.split('/').any(|part| part == pin::FOLDER)
                || names.any(|name| {
                    Utf8Path::new(name).starts_with(path) || Utf8Path::new(path).starts_with(name)
                })
        });
        let mut edited = Vec::new();
        for path in &present {
            if folder.join(path).is_symlink() || !folder.join(path).is_file() {
                return Err(failure(format!("{shown}/{path} is a link or a device"), "delete it"));
            }
            let bytes = fs::read(folder.join(path)).map_err(failed)?;
            let hash = Some(BaseRecord::hash_of(&String::from_utf8_lossy(&bytes)));
            let new_hash = texts.get(path).map(|text| BaseRecord::hash_of(text));
            if path != BaseRecord::FILE && hash.as_ref() != fetched.get(path) && hash != new_hash {
                edited.push(path.as_str());
            }
        }
        self.save_edits(&shown, &edited)?;
        write_files(&folder, &present, texts).map_err(failed)
    }

    /// `edited` are paths in the copy whose folder is `shown`.
    fn save_edits(&self, shown: &Utf8Path, edited: &[&str]) -> Result<(), Diagnostic> {
        let Some(first) = edited.first() else { return Ok(()) };
        let Some(parent) = &self.folder_for_edits else {
            return Err(failure(format!("{shown}/{first} was edited"), "move it elsewhere"));
        };
        let save = || -> io::Result<Utf8PathBuf> {
            fs::create_dir_all(parent)?;
            let prefix = format!("{}-", shown.file_name().unwrap_or_default());
            let place = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?.keep();
            let place = Utf8PathBuf::try_from(place).map_err(|error| error.into_io_error())?;
            fs::write(place.join(".gitignore"), "*\n")?;
            for path in edited {
                fs::create_dir_all(place.join(path).parent().unwrap_or(&place))?;
                fs::copy(self.root.join(shown).join(path), place.join(path))?;
            }
            Ok(place)
        };
        let place = save().map_err(|error| files::failure("write", parent, &error))?;
        for path in edited {
            let message =
                format!("{shown}/{path} was not as fetched, and is moved to {place}/{path}");
            self.warn(message, "make the change in the base, or as a patch in your manifest");
        }
        Ok(())
    }
}

/// Adds the path of all that is no folder. A link is not followed.
fn list_files(folder: &Utf8Path, prefix: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in folder.read_dir_utf8()?.flatten() {
        let path = format!("{prefix}{}", entry.file_name());
        if entry.file_type()?.is_dir() {
            list_files(entry.path(), &format!("{path}/"), paths)?;
        } else {
            paths.push(path);
        }
    }
    Ok(())
}

/// Puts `texts` in the place of the files `old`.
///
/// All are written before the first is moved in, so that a full disk leaves the old copy whole. The
/// record changes last, so that after a kill the next fetch knows which commit to restore.
fn write_files(
    folder: &Utf8Path,
    old: &[String],
    texts: &BTreeMap<String, String>,
) -> io::Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    fs::create_dir_all(parent)?;
    let scratch = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(parent)?;
    fs::write(scratch.path().join(".gitignore"), "*\n")?;
    let mut staged = Vec::new();
    for (index, (path, text)) in texts.iter().enumerate() {
        let file = scratch.path().join(index.to_string());
        fs::write(&file, text)?;
        staged.push((path, file));
    }
    let mut gone: Vec<_> = old.iter().filter(|path| !texts.contains_key(*path)).collect();
    gone.sort_by_key(|path| *path == BaseRecord::FILE);
    for path in gone {
        let file = folder.join(path);
        fs::remove_file(&file)?;
        // A folder that holds anything else stays, which is what failing here means.
        let mut above = file.ancestors().skip(1).take_while(|above| *above != parent);
        let _ = above.try_for_each(fs::remove_dir);
    }
    staged.sort_by_key(|(path, _)| *path == BaseRecord::FILE);
    for (path, file) in staged {
        fs::create_dir_all(folder.join(path).parent().unwrap_or(folder))?;
        fs::rename(file, folder.join(path))?;
    }
    Ok(())
}
