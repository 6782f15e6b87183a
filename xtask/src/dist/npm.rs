//! One npm package with the program for this system, and one that picks the right such package.
//! Neither has an install script.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{DOCUMENTS, LICENSE, REPOSITORY, SUMMARY, VERSION};
use crate::tools;

/// The systems that the release workflow builds for, as Node names them.
const PLATFORMS: [&str; 5] =
    ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];

pub(super) fn build(binary: &Path, out: &Path) -> Result<[PathBuf; 2]> {
    let os = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let cpu = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    let platform = format!("{os}-{cpu}");
    ensure!(PLATFORMS.contains(&platform.as_str()), "there is no npm package for {platform}");
    let native = json!({ "os": [os], "cpu": [cpu] });
    let natives: Value =
        PLATFORMS.iter().map(|platform| (format!("mcpsync-{platform}"), VERSION)).collect();
    let main = json!({ "bin": { "mcpsync": "mcpsync.cjs" }, "optionalDependencies": natives });
    Ok([
        pack(
            &format!("mcpsync-{platform}"),
            native,
            (binary, &format!("mcpsync{EXE_SUFFIX}")),
            out,
        )?,
        pack(
            "mcpsync",
            main,
            (&tools::root().join("xtask/src/dist/mcpsync.cjs"), "mcpsync.cjs"),
            out,
        )?,
    ])
}

/// `program` is the one file that the package is for, and its name there.
fn pack(name: &str, mut manifest: Value, program: (&Path, &str), out: &Path) -> Result<PathBuf> {
    for (key, value) in
        [("name", name), ("version", VERSION), ("description", SUMMARY), ("license", LICENSE)]
    {
        manifest[key] = value.into();
    }
    // npm compares this with the repository that publishes.
    if let Some(address) = Some(REPOSITORY).filter(|address| !address.is_empty()) {
        manifest["repository"] = json!({ "type": "git", "url": format!("git+{address}") });
    }
    let staging = tempfile::tempdir()?;
    let folder = staging.path().join("package");
    tools::write(&folder.join("package.json"), format!("{manifest:#}\n"))?;
    std::fs::copy(program.0, folder.join(program.1))?;
    for document in DOCUMENTS {
        std::fs::copy(tools::root().join(document), folder.join(document))?;
    }
    let archive = out.join(format!("{name}-{VERSION}.tgz"));
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    tools::output(
        Command::new(npm)
            .args(["pack", "--silent", "--pack-destination"])
            .arg(out)
            .current_dir(&folder),
    )?;
    Ok(archive)
}
