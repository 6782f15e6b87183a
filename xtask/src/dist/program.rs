//! Builds the program that is released. It needs no library that a system may lack.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::tools;

/// This machine's target, and on Linux the one with musl if it is installed. A static glibc starts
/// everywhere too, but loads the host's own modules to look up names, which may not fit it.
pub(crate) fn target() -> Result<String> {
    let print = |args: &[&str]| tools::output(Command::new("rustc").arg("--print").args(args));
    let host = print(&["host-tuple"])?.trim().to_owned();
    let musl = host.replace("-linux-gnu", "-linux-musl");
    let has_musl = Path::new(print(&["target-libdir", "--target", &musl])?.trim()).exists();
    Ok(if has_musl { musl } else { host })
}

/// The release profile strips the program.
pub(crate) fn build(target: &str) -> Result<PathBuf> {
    let mut flags = Vec::new();
    if !target.contains("apple") {
        flags.push("-Ctarget-feature=+crt-static");
    }
    if target.ends_with("linux-gnu") {
        // The table of addresses that every start must relocate shrinks to a few pages.
        flags.push("-Clink-arg=-Wl,-z,pack-relative-relocs");
    }
    let mut cargo = tools::cargo();
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    tools::build_with(cargo, &["--package", "mcpsync", "--release", "--target", target])
}
