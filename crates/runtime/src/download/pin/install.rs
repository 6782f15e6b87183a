//! Installs a runtime beside its folder, and moves it there whole.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::Diagnostic;
use mcp_model::pin::{Ecosystem, Record};
use serde::{Deserialize, Serialize};

use super::{Lock, Registries, failure, npm, python};
use crate::Machine;
use crate::system::files;

const RECEIPT: &str = "receipt.json";
const PARTIAL: &str = ".partial-";

#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u64,
    lock_sha256: String,
}

/// A folder that is deleted with whatever is left in it.
pub(super) struct Scratch(Utf8PathBuf);

impl Scratch {
    pub(super) fn new(parent: &Utf8Path) -> Result<Self, Diagnostic> {
        let path = parent.join(format!("{PARTIAL}{}", uuid::Uuid::new_v4().simple()));
        std::fs::create_dir_all(&path).map_err(|error| files::failure("create", &path, &error))?;
        Ok(Self(path))
    }

    pub(super) fn path(&self) -> &Utf8Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A tool that was just killed may still finish a write. What stays then goes with the next install.
        let _ = std::fs::remove_dir_all(&self.0).or_else(|_| std::fs::remove_dir_all(&self.0));
    }
}

/// Why the runtime cannot be used as it is. It only reads.
pub(super) fn problem(machine: &Machine, record: &Record, lock: &Lock) -> Option<&'static str> {
    let folder = machine.folder_of(&record.runtime);
    let receipt = files::read(&folder.join(RECEIPT))
        .ok()
        .flatten()
        .and_then(|text| serde_json::from_str::<Receipt>(&text).ok());
    match receipt {
        None if !folder.exists() => Some("it is not installed on this machine"),
        None => Some("its receipt is missing or damaged"),
        Some(receipt) if receipt.lock_sha256 != lock.sha256() => {
            Some("it was installed from another lock")
        }
        Some(_) if python::has_lost_python(&folder) => Some("the Python beneath it is gone"),
        Some(_) => (!has_program(&folder, record)).then_some("its entry point is missing"),
    }
}

fn has_program(folder: &Utf8Path, record: &Record) -> bool {
    which::which_in(&record.bin, Some(folder.join(record.runtime.programs(cfg!(windows)))), folder)
        .is_ok()
}

/// Returns whether it had to be installed.
pub(super) async fn ensure(
    machine: &Machine,
    record: &Record,
    lock: &Lock,
    registries: &Registries,
    progress: &dyn Fn(&str),
) -> Result<bool, Diagnostic> {
    let is_npm = record.request.ecosystem == Ecosystem::Npm;
    if is_npm {
        npm::require_node(&record.request, Some(lock.text())).await?;
    }
    if problem(machine, record, lock).is_none() {
        return Ok(false);
    }
    progress(&format!("installing {} {}", record.runtime.package(), record.runtime.version()));
    let folder = machine.folder_of(&record.runtime);
    let parent = folder.parent().unwrap_or(&folder);
    let turn = files::lock_file(&parent.join(".lock"))?;
    while matches!(turn.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    if problem(machine, record, lock).is_none() {
        return Ok(false);
    }
    // With the lock held, a partial folder can only be from an install that was killed.
    for entry in parent.read_dir_utf8().into_iter().flatten().flatten() {
        if entry.file_name().starts_with(PARTIAL) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }

    let scratch = Scratch::new(parent)?;
    if is_npm {
        npm::install(lock, registries, scratch.path()).await?
    } else {
        python::install(lock, record, registries, scratch.path()).await?
    }
    if !has_program(scratch.path(), record) {
        return Err(failure(
            format!("its packages have no program `{}`", record.bin),
            "name the right one as `bin` under the server's `pin`",
        ));
    }
    let receipt = serde_json::json!(Receipt { version: 1, lock_sha256: lock.sha256() });
    files::write(&scratch.path().join(RECEIPT), &format!("{receipt:#}\n"), false)?;
    // A server may be running from a damaged runtime, so that is set aside and not deleted.
    let aside = format!("{folder}.replaced-{}", uuid::Uuid::new_v4().simple());
    let make_room = if folder.exists() { std::fs::rename(&folder, aside) } else { Ok(()) };
    make_room
        .and_then(|()| std::fs::rename(scratch.path(), &folder))
        .map_err(|error| files::failure("create", &folder, &error))?;
    Ok(true)
}
