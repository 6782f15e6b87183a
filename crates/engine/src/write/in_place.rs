//! Writes a file that cannot be replaced: a hard link, or a file that is mounted on its own.
//!
//! Such a write can be cut short. So the old bytes are saved first, and the next run puts them
//! back.
#![expect(clippy::disallowed_methods, reason = "this is where writes reach the disk")]

use std::fs::{self, File};
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use serde::{Deserialize, Serialize};

use super::disk::{self, Expect, Written, fault_point};
use super::journal::{read_private, save_private};
use crate::Project;
use crate::base::change::{Access, FileChange};
use crate::base::content::io_failure;

const VERSION: u64 = 1;

/// A write that has begun. The bytes are in Base64.
#[derive(Serialize, Deserialize)]
struct Unfinished {
    version: u64,
    path: Utf8PathBuf,
    old: String,
    new: String,
}

fn path_of_unfinished(project: &Project<'_>) -> Utf8PathBuf {
    project.state_dir().join("unfinished")
}

/// Whether this is how the system refuses to replace or delete a mounted file.
pub(super) fn may_be_mounted(error: &io::Error) -> bool {
    use io::ErrorKind::{CrossesDevices, ReadOnlyFilesystem, ResourceBusy};
    matches!(error.kind(), ResourceBusy | CrossesDevices | ReadOnlyFilesystem)
}

pub(super) fn write(
    project: &Project<'_>,
    change: &FileChange,
    expect: Expect<'_>,
) -> io::Result<Written> {
    let path = &change.path;
    let new = match &change.new {
        Some(content) => content.encoding.encode(&content.text).to_vec(),
        // The file cannot go, so it stays with nothing in it.
        None if matches!(path.extension(), Some("json" | "jsonc")) => b"{}\n".to_vec(),
        None => Vec::new(),
    };
    let old = fs::read(path)?;
    let unfinished = Unfinished {
        version: VERSION,
        path: path.clone(),
        old: BASE64_STANDARD.encode(&old),
        new: BASE64_STANDARD.encode(&new),
    };
    let saved = path_of_unfinished(project);
    save_private(project, &saved, serde_json::to_string(&unfinished)?).map_err(|error| {
        io::Error::new(error.kind(), format!("its text cannot be saved in {saved} first: {error}"))
    })?;
    if !disk::is_as_expected(path, expect)? {
        fs::remove_file(saved)?;
        return Ok(Written::FileHasChanged);
    }
    let outcome = overwrite(path, &new, change.access);
    if outcome.is_err() && fs::read(path)? != old {
        overwrite(path, &old, Access::AsBefore)?;
    }
    fs::remove_file(saved)?;
    outcome.map(|()| Written::Done)
}

/// The file is cut to its length last, so that a client never finds it empty.
fn overwrite(path: &Utf8Path, bytes: &[u8], access: Access) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    if access == Access::OwnerOnly {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    file.write_all(bytes)?;
    fault_point()?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Gives a file whose write was cut short its old bytes. One that was changed since stays as it is.
pub(crate) fn recover(project: &Project<'_>) -> Result<(), Diagnostic> {
    let saved = path_of_unfinished(project);
    if !project.reader.exists(&saved) {
        return Ok(());
    }
    let Some((path, old, new)) = read_private(project, &saved)?.and_then(|text| parse(&text))
    else {
        let message = format!("{saved} is damaged, or of a newer mcpsync");
        return Err(Diagnostic::error(Code::DAMAGED_RECORD, message)
            .with_hint("upgrade mcpsync, or delete that file"));
    };
    if fs::read(&path).is_ok_and(|now| is_half_written(&now, &old, &new)) {
        overwrite(&path, &old, Access::AsBefore)
            .map_err(|error| io_failure("restore", path.as_str(), &error))?;
    }
    fs::remove_file(&saved).map_err(|error| io_failure("remove", saved.as_str(), &error))
}

/// The path, the old bytes and the new.
fn parse(text: &str) -> Option<(Utf8PathBuf, Vec<u8>, Vec<u8>)> {
    let Unfinished { version, path, old, new } = serde_json::from_str(text).ok()?;
    let (old, new) = (BASE64_STANDARD.decode(old).ok()?, BASE64_STANDARD.decode(new).ok()?);
    (version == VERSION).then_some((path, old, new))
}

/// Whether `now` starts as `new` does, and goes on as `old` does.
fn is_half_written(now: &[u8], old: &[u8], new: &[u8]) -> bool {
    let written = now.iter().zip(new).take_while(|(now, new)| now == new).count();
    now != new && now != old && now[written..] == *old.get(written..).unwrap_or_default()
}
