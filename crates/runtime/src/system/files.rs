//! Reads and writes this crate's own small files.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::Encoding;

/// The limit for the user's own store.
const MAX_SIZE: u64 = 256 << 20;
/// The limit for a file that a project supplies or names.
pub(crate) const MAX_PROJECT_FILE: u64 = 16 << 20;
const WAIT_FOR_WRITER: Duration = Duration::from_secs(5);
/// A password manager may ask the user before it writes.
const WAIT_FOR_CONTENT: Duration = Duration::from_secs(60);

pub(crate) fn failure(verb: &str, path: &Utf8Path, error: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::IO, format!("cannot {verb} {path}: {error}"))
        .with_file(path)
        .with_hint("check the file and the permissions of its folder")
}

/// Reads a regular file. `None` if there is no such file.
pub(crate) fn read(path: &Utf8Path) -> Result<Option<String>, Diagnostic> {
    read_regular(path, MAX_SIZE).map_err(|error| failure("read", path, &error))
}

/// Never waits, since it opens no pipe and no device. `None` if there is no such file.
pub(crate) fn read_regular(path: &Utf8Path, limit: u64) -> io::Result<Option<String>> {
    let metadata = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large(limit));
    }
    // Some files under /proc pass for regular and empty, yet a read of them never ends.
    if metadata.len() == 0 {
        return Ok(Some(String::new()));
    }
    read_text(File::open(path)?, limit).map(Some)
}

/// Reads a pipe or a device, and gives up if nothing writes to it or it does not end.
/// Someone who types at a terminal has all the time they need.
pub(crate) fn read_stream(path: &Utf8Path, limit: u64) -> io::Result<String> {
    let (send_opened, opened) = mpsc::channel();
    let (send_text, text) = mpsc::channel();
    let path = path.to_owned();
    // Opening and reading cannot be cancelled, so after a timeout the thread is left behind.
    // Sending then fails, which harms nothing.
    std::thread::Builder::new().spawn(move || {
        let file = File::open(path);
        let _ = send_opened.send(file.as_ref().is_ok_and(File::is_terminal));
        let _ = send_text.send(file.and_then(|file| read_text(file, limit)));
    })?;
    let timed_out = |what: &str, wait: Duration| {
        io::Error::new(io::ErrorKind::TimedOut, format!("{what} within {} s", wait.as_secs()))
    };
    let is_terminal = opened
        .recv_timeout(WAIT_FOR_WRITER)
        .map_err(|_| timed_out("no program opened the pipe for writing", WAIT_FOR_WRITER))?;
    let wait = if is_terminal { Duration::MAX } else { WAIT_FOR_CONTENT };
    text.recv_timeout(wait).map_err(|_| timed_out("it did not end", wait))?
}

fn read_text(file: File, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit));
    }
    let (text, _) = Encoding::decode(bytes).map_err(io::Error::other)?;
    Ok(text)
}

fn too_large(limit: u64) -> io::Error {
    let message = format!("it is over the limit of {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// Replaces the file in one step. A private one has mode 0600 from its first byte, and its
/// writer must hold a lock on it.
pub(crate) fn write(path: &Utf8Path, text: &str, private: bool) -> Result<(), Diagnostic> {
    let write = || {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        if !private {
            return replace(path, text, folder, 0o666);
        }
        // The folder may be in a repository that ignores only the file's own name. What a killed
        // run leaves in this one is ignored too, and goes with the next write.
        let staging = folder.join(format!(".{}.mcpsync-new", path.file_name().unwrap_or_default()));
        fs::create_dir_all(&staging)?;
        let outcome = fs::write(staging.join(".gitignore"), "*\n")
            .and_then(|()| replace(path, text, &staging, 0o600));
        let _ = fs::remove_dir_all(&staging);
        outcome
    };
    write().map_err(|error: io::Error| failure("write", path, &error))
}

fn replace(path: &Utf8Path, text: &str, staging: &Utf8Path, mode: u32) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".mcpsync-new");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    let _ = mode;
    let mut file = builder.tempfile_in(staging)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    copy_owner(path, file.path());
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Gives `path` to the owner of `model`, if that exists and is someone else.
pub(crate) fn copy_owner(model: &Utf8Path, path: &std::path::Path) {
    #[cfg(unix)]
    if let (Ok(model), Ok(own)) = (model.metadata(), path.symlink_metadata()) {
        use std::os::unix::fs::{MetadataExt, lchown};
        if model.uid() != own.uid() {
            // Only root may give a file away, and only root needs to.
            let _ = lchown(path, Some(model.uid()), Some(model.gid()));
        }
    }
    #[cfg(not(unix))]
    let _ = (model, path);
}

/// Opens a file that serves only as a lock, since replacing a file would lose a lock on that.
pub(crate) fn lock_file(path: &Utf8Path) -> Result<std::fs::File, Diagnostic> {
    let mut options = std::fs::File::options();
    options.create(true).append(true).read(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| options.open(path))
        .map_err(|error| failure("lock", path, &error))
}

#[cfg(unix)]
pub(crate) fn is_pipe(kind: fs::FileType) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&kind)
}

#[cfg(not(unix))]
pub(crate) fn is_pipe(_: fs::FileType) -> bool {
    false
}

/// Waits for the lock on the file at `path`, and holds it until the result is dropped.
pub(crate) fn lock(path: &Utf8Path) -> Result<File, Diagnostic> {
    let file = lock_file(path)?;
    file.lock().map_err(|error| failure("lock", path, &error))?;
    Ok(file)
}

/// The name of a JSON file that belongs to `identity`, and does not show it.
pub(crate) fn name_for(identity: &str) -> String {
    let digest = <sha2::Sha256 as sha2::Digest>::digest(identity);
    digest.iter().take(16).map(|byte| format!("{byte:02x}")).collect::<String>() + ".json"
}
