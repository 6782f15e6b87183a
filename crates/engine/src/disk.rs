//! Every access to a file's content.

use std::fs::{self, File};
use std::io::{self, Read, Write};

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::Encoding;

use crate::staging;

const MAX_SIZE: u64 = 256 << 20;
const MAX_LINKS: usize = 40;

/// A file's content as it was read.
#[derive(Debug, Clone)]
pub(crate) struct Content {
    pub(crate) text: String,
    pub(crate) encoding: Encoding,
}

impl Content {
    pub(crate) fn utf8(text: impl Into<String>) -> Self {
        Self { text: text.into(), encoding: Encoding::Utf8 }
    }
}

pub(crate) fn failure(verb: &str, shown: &str, error: &io::Error) -> Diagnostic {
    let (code, hint) = match error.kind() {
        io::ErrorKind::FileTooLarge => {
            (Code::LIMIT, "move what does not belong there out of the file")
        }
        io::ErrorKind::InvalidData => (Code::INVALID_FILE, "save the file as UTF-8"),
        io::ErrorKind::StorageFull => (Code::IO, "free some space, and run the command again"),
        _ => (
            Code::IO,
            "check the file and the permissions of its folder, and run the command again",
        ),
    };
    Diagnostic::error(code, format!("cannot {verb} {shown}: {error}"))
        .with_file(shown)
        .with_hint(hint)
}

/// `None` if there is no such file.
pub(crate) fn read(path: &Utf8Path) -> io::Result<Option<Content>> {
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_SIZE {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is over the limit of 256 MiB"));
    }
    let (text, encoding) = Encoding::decode(fs::read(path)?).map_err(|error| {
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("{error}, at byte {}", error.offset().unwrap_or(0)),
        )
    })?;
    Ok(Some(Content { text, encoding }))
}

/// Follows every link, also where the path does not exist yet.
pub(crate) fn real_path(path: &Utf8Path) -> io::Result<Utf8PathBuf> {
    follow(path, 0)
}

fn follow(path: &Utf8Path, links: usize) -> io::Result<Utf8PathBuf> {
    match (path.canonicalize_utf8(), path.parent(), path.file_name()) {
        (Ok(real), ..) => {
            Ok(dunce::simplified(real.as_std_path()).to_str().unwrap_or(real.as_str()).into())
        }
        (Err(error), Some(folder), Some(name))
            if error.kind() == io::ErrorKind::NotFound && links < MAX_LINKS =>
        {
            let folder = follow(if folder == "" { ".".into() } else { folder }, links)?;
            match folder.join(name).read_link_utf8() {
                Ok(target) => follow(&folder.join(target), links + 1),
                Err(_) => Ok(folder.join(name)),
            }
        }
        (Err(error), ..) => Err(error),
    }
}

/// How many of the last components of `path` do not exist.
pub(crate) fn missing_components(path: &Utf8Path) -> usize {
    path.ancestors().take_while(|ancestor| *ancestor != "" && !ancestor.exists()).count()
}

/// What must be at a path for a write to go ahead.
#[derive(Clone, Copy)]
pub(crate) enum Expect<'a> {
    Anything,
    /// `None` for no file.
    Exactly(Option<&'a Content>),
}

/// Replaces the file at the real path `path` in one step. Returns `false`, and leaves it, if it is
/// not as expected.
pub(crate) fn replace(
    path: &Utf8Path,
    content: &Content,
    expect: Expect<'_>,
    private: bool,
) -> io::Result<bool> {
    let missing = missing_components(path);
    let outcome = stage(path, content, private).and_then(|staged| {
        step()?;
        let unchanged = is_as_expected(path, expect)?;
        if unchanged {
            fs::rename(staged, path)?;
        }
        Ok(unchanged)
    });
    // Whatever is left is ignored by git and cleared by the next run, so a failure here is no fault.
    let _ = staging::clear(path);
    if outcome.is_err() {
        remove_empty_folders(path, missing);
    }
    outcome
}

/// Writes `content` to a new file that can take the place of `path`, and returns that file's name.
fn stage(path: &Utf8Path, content: &Content, private: bool) -> io::Result<Utf8PathBuf> {
    step()?;
    let before = fs::metadata(path).ok();
    if before.is_none()
        && let Some(folder) = path.parent()
    {
        staging::create_folders(folder)?;
    }
    // A file that is there already may hold secrets that the user pasted.
    let may_hold_secret = private || before.is_some();
    let staged = staging::prepare(path, may_hold_secret)?;
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if may_hold_secret { 0o600 } else { 0o666 },
    );
    let mut file = options.open(&staged)?;
    step()?;
    file.write_all(&content.encoding.encode(&content.text))?;
    match before {
        Some(before) => {
            staging::copy_owner(&file, &before);
            if !private {
                file.set_permissions(before.permissions())?;
            }
        }
        None => staging::give_to_folders_owner(&staged),
    }
    file.sync_all()?;
    Ok(staged)
}

/// Deletes the file, and the `created - 1` folders above it if they are empty. Returns `false`,
/// and leaves it, if it is not as expected.
pub(crate) fn remove(path: &Utf8Path, expect: Expect<'_>, created: usize) -> io::Result<bool> {
    step()?;
    if !is_as_expected(path, expect)? {
        return Ok(false);
    }
    fs::remove_file(path).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
    })?;
    remove_empty_folders(path, created);
    Ok(true)
}

/// Removes the `created - 1` folders above `path`.
fn remove_empty_folders(path: &Utf8Path, created: usize) {
    // A folder that holds anything else stays, which is what failing here means.
    let _ = path.ancestors().take(created).skip(1).try_for_each(fs::remove_dir);
}

fn is_as_expected(path: &Utf8Path, expect: Expect<'_>) -> io::Result<bool> {
    let Expect::Exactly(expected) = expect else { return Ok(true) };
    let (mut file, expected) = match (File::open(path), expected) {
        (Err(error), _) if error.kind() == io::ErrorKind::NotFound => return Ok(expected.is_none()),
        (file, Some(expected)) => (file?, expected.encoding.encode(&expected.text)),
        (_, None) => return Ok(false),
    };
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

/// Whether only its owner can read the file. Other systems keep a home folder private.
pub(crate) fn is_private(path: &Utf8Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path)
        .is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 == 0);
    #[cfg(not(unix))]
    return path.exists();
}

/// A file is replaced by a new one, so that it is whole at every moment. Its hard links keep the old.
pub(crate) fn warn_of_hard_links(path: &Utf8Path, shown: &str) -> Option<Diagnostic> {
    #[cfg(unix)]
    let names = std::os::unix::fs::MetadataExt::nlink(&fs::metadata(path).ok()?);
    #[cfg(not(unix))]
    let names = u64::from(path.exists());
    let message = format!("{shown} is a hard link, and its other names keep the old text");
    let warning = Diagnostic::warning(Code::SHARED_FILE, message).with_file(shown);
    (names > 1).then(|| warning.with_hint("use a symbolic link, which mcpsync keeps"))
}

pub(crate) fn refuse_read_only(path: &Utf8Path, shown: &str) -> Result<(), Diagnostic> {
    if fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly()) {
        let error = Diagnostic::error(Code::IO, format!("{shown} is read-only")).with_file(shown);
        return Err(error.with_hint("make it writable, or leave this client out of `targets`"));
    }
    Ok(())
}

/// Waits until no other mcpsync works here, and keeps others waiting until the result is dropped.
/// Locking the folder itself leaves no file behind; where that cannot be done, `fallback` is locked.
pub(crate) fn take_turn(folder: &Utf8Path, fallback: &Utf8Path) -> Option<File> {
    let locked = |file: File| file.lock().map(|()| file);
    let lock_fallback = |_| {
        fallback.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create(fallback).and_then(locked)
    };
    // With no lock at all, each write still checks that its file is unchanged.
    File::open(folder).and_then(locked).or_else(lock_fallback).ok()
}

/// A point at which tests make a write fail.
#[cfg(not(test))]
fn step() -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
use crate::faults::step;
