//! What the program learns from the machine that it runs on.

use camino::Utf8PathBuf;
use mcpsync_adapters_core::{Host, Os};
use mcpsync_runtime::Machine;

use crate::ops::Failure;

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub(crate) fn machine(host: &Host) -> Machine {
    Machine::new(host.home(), host.data_dir())
}

/// A user's own files are not shared, so their entries can name programs by their paths.
pub(crate) fn with_own_path(mut host: Host) -> Host {
    if let Some(path) = variable("PATH") {
        host = host.with_search_path(path);
    }
    match own_path() {
        Some(path) => host.with_program(path),
        None => host,
    }
}

/// This program's path. Its name on `PATH` is preferred, since a package manager keeps that name
/// across upgrades.
pub(crate) fn own_path() -> Option<Utf8PathBuf> {
    let own = std::env::current_exe().ok()?;
    if is_in_cache(&own)
        && let Some(installed) = installed_copy()
    {
        return installed.try_into().ok();
    }
    if let Ok(on_path) = which::which("mcpsync")
        && on_path.is_absolute()
        && on_path.canonicalize().ok() == own.canonicalize().ok()
    {
        return on_path.try_into().ok();
    }
    own.try_into().ok()
}

/// Whether this program was started by `npx`, `uvx` or the like, and no other copy is on `PATH`.
pub(crate) fn is_temporary() -> bool {
    std::env::current_exe().is_ok_and(|own| is_in_cache(&own)) && installed_copy().is_none()
}

fn installed_copy() -> Option<std::path::PathBuf> {
    which::which_all("mcpsync").ok()?.find(|path| path.is_absolute() && !is_in_cache(path))
}

/// These are the folders in which npx, uvx, pnpm and bunx keep what they run.
fn is_in_cache(program: &std::path::Path) -> bool {
    let starts = ["_npx", "archive-v", "environments-v", "bunx-"];
    let mut names = program.iter().filter_map(|name| name.to_str());
    names.any(|name| name == "dlx" || starts.iter().any(|start| name.starts_with(start)))
}

/// The user's home and standard folders. The registry adds the folders of single clients.
pub(crate) fn host() -> Result<Host, Failure> {
    let home = std::env::home_dir().and_then(|home| Utf8PathBuf::try_from(home).ok());
    let home = home.ok_or_else(|| {
        Failure::usage("the home folder is not known, or its path is not UTF-8", "set HOME")
    })?;
    Ok(Host::new(Os::CURRENT, home).with_variables([], variable))
}
