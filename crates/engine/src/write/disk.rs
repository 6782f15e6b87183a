//! The real file system, for writing.
#![expect(clippy::disallowed_methods, reason = "this is where writes reach the disk")]

use std::fs::{self, File};
use std::io::{self, Read, Write};

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::Diagnostic;

/// What must be at a path for a write to go ahead.
#[derive(Clone, Copy)]
pub(crate) enum Expect<'a> {
    Anything,
    /// `None` for no file.
    Exactly(Option<&'a Content>),
}

/// How a write ended, if not in an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Written {
    Done,
    /// The file was not as expected, and is left as it is.
    FileHasChanged,
}

/// Replaces the file at the real path `path` in one step.
pub(super) fn replace(
    path: &Utf8Path,
    content: &Content,
    expect: Expect<'_>,
    access: Access,
) -> io::Result<Written> {
    let missing = path.ancestors().take_while(|ancestor| !ancestor.exists()).count();
    let outcome = stage(path, content, access).and_then(|staged| {
        fault_point()?;
        if !is_as_expected(path, expect)? {
            return Ok(Written::FileHasChanged);
        }
        fs::rename(staged, path)?;
        Ok(Written::Done)
    });
    // Whatever is left is ignored by git and cleared by the next run, so a failure here is no
    // fault.
    let _ = staging::clear(path);
    if outcome.is_err() {
        remove_empty_folders(path, missing);
    }
    outcome
}

/// Writes `content` to a new file that can take the place of `path`, and returns that file's name.
fn stage(path: &Utf8Path, content: &Content, access: Access) -> io::Result<Utf8PathBuf> {
    fault_point()?;
    let before = fs::metadata(path).ok();
    if before.is_none()
        && let Some(folder) = path.parent()
    {
        staging::create_folders(folder)?;
    }
    let staged = staging::prepare(path)?;
    let mut options = File::options();
    options.write(true).create_new(true);
    // A file that is there already may hold secrets that the user pasted.
    #[cfg(unix)]
    if access == Access::OwnerOnly || before.is_some() {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let mut file = options.open(&staged)?;
    fault_point()?;
    file.write_all(&content.encoding.encode(&content.text))?;
    match before {
        Some(before) => {
            staging::copy_owner(&file, &before);
            if access == Access::AsBefore {
                file.set_permissions(before.permissions())?;
            }
        }
        None => staging::give_to_folders_owner(&staged),
    }
    file.sync_all()?;
    Ok(staged)
}

/// Deletes the file, and the `created - 1` folders above it if they are empty.
pub(super) fn remove(path: &Utf8Path, expect: Expect<'_>, created: usize) -> io::Result<Written> {
    fault_point()?;
    if !is_as_expected(path, expect)? {
        return Ok(Written::FileHasChanged);
    }
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => remove_empty_folders(path, created),
    }
    Ok(Written::Done)
}

fn remove_empty_folders(path: &Utf8Path, created: usize) {
    // A folder that holds anything else stays, which is what failing here means.
    let _ = path.ancestors().take(created).skip(1).try_for_each(fs::remove_dir);
}

/// The file is compared piece by piece, since it may be large and the expected text is in memory
/// already.
pub(super) fn is_as_expected(path: &Utf8Path, expect: Expect<'_>) -> io::Result<bool> {
    let Expect::Exactly(expected) = expect else { return Ok(true) };
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(expected.is_none()),
        other => other?,
    };
    let Some(expected) = expected else { return Ok(false) };
    let expected = expected.encoding.encode(&expected.text);
    let mut buffer = vec![0; (expected.len() + 1).min(1 << 16)];
    let mut rest = &expected[..];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(rest.is_empty()),
            length if rest.starts_with(&buffer[..length]) => rest = &rest[length..],
            _ => return Ok(false),
        }
    }
}

/// Waits until no other mcpsync works in `folder`, and keeps others waiting until the result is
/// dropped.
///
/// Locking the folder itself leaves no file behind. Where that cannot be done, `fallback` is
/// locked.
pub(crate) fn lock_folder(folder: &Utf8Path, fallback: &Utf8Path) -> Result<File, Diagnostic> {
    if let Ok(file) = File::open(folder)
        && file.lock().is_ok()
    {
        return Ok(file);
    }
    let lock_fallback = || {
        staging::create_folders(fallback.parent().unwrap_or(folder))?;
        let file = File::create(fallback)?;
        file.lock().map(|()| file)
    };
    lock_fallback().map_err(|error| io_failure("lock", fallback.as_str(), &error))
}

/// Waits until no other mcpsync writes a file outside its project, as [`lock_folder`] does.
/// `state` is the folder that all projects on this machine share.
pub(crate) fn lock_user_files(state: &Utf8Path) -> Result<File, Diagnostic> {
    staging::create_folders(state).map_err(|error| io_failure("lock", state.as_str(), &error))?;
    lock_folder(state, &state.join("turn"))
}

/// A point at which tests make a write fail.
#[cfg(not(test))]
pub(super) fn fault_point() -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
pub(super) use super::fault_tests::fault_point;
use super::staging;
use crate::base::change::Access;
use crate::base::content::{Content, io_failure};
