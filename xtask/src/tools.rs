//! The workspace, and the programs that tasks run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

/// What a command prints. It is an error if the command fails.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}

/// Builds a package's program in a Cargo profile, and returns its path.
pub(crate) fn build(package: &str, profile: &str) -> Result<PathBuf> {
    build_with(cargo(), &["--package", package, "--profile", profile])
}

/// As [`build`], with any arguments and environment.
pub(crate) fn build_with(mut cargo: Command, args: &[&str]) -> Result<PathBuf> {
    let messages = output(
        cargo
            .args(["build", "--quiet", "--locked", "--message-format=json-render-diagnostics"])
            .args(args),
    )?;
    let executable = |line: &str| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    };
    messages.lines().rev().find_map(executable).context("cargo built no program")
}

/// `first`, then this process's `PATH`.
pub(crate) fn path_with(first: &[&Path]) -> Result<std::ffi::OsString> {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths(
        first.iter().map(PathBuf::from).chain(std::env::split_paths(&inherited)),
    )?)
}

pub(crate) fn write(path: &Path, text: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

fn user_cache() -> Result<PathBuf> {
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    cache.context("HOME is not set")
}

/// Calls `install` with a folder of the cache, unless `wanted` is installed there, and returns that
/// folder.
pub(crate) fn install_once(
    name: &str,
    wanted: &str,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = user_cache()?.join("mcpsync-xtask").join(name);
    let stamp = folder.join("installed");
    if !std::fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted) {
        eprintln!("installing {wanted} into {}", folder.display());
        std::fs::create_dir_all(&folder)?;
        install(&folder)?;
        write(&stamp, wanted)?;
    }
    Ok(folder)
}

/// Installs npm packages into a cache folder unless they are there, and returns its `node_modules`.
pub(crate) fn npm_cache(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = install_once(name, &packages.join(" "), |folder| {
        write(&folder.join("package.json"), "{}")?;
        let mut npm = Command::new("npm");
        npm.args(["install", "--no-audit", "--no-fund", "--loglevel=error"]).args(packages);
        output(npm.current_dir(folder)).map(drop)
    })?;
    Ok(folder.join("node_modules"))
}
