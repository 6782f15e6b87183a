//! House rules that neither the compiler nor `cargo fmt` checks.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::tools;

const ADAPTERS: &[&str] =
    &["mcp-env-translate", "mcp-model", "mcpsync-config-edit", "mcpsync-adapters-core"];

fn may_use(package: &str) -> Option<&'static [&'static str]> {
    Some(match package {
        "mcp-env-translate" | "mcpsync-config-edit" => &[],
        "mcp-model" => &ADAPTERS[..1],
        "mcpsync-adapters-core" | "mcpsync-runtime" => &ADAPTERS[..3],
        _ if package == "mcpsync-engine" || package.starts_with("mcpsync-adapters-") => ADAPTERS,
        _ => return None,
    })
}

/// rustfmt's limit.
const MAX_COLUMNS: usize = 100;

/// The folders whose Rust files must keep to that limit.
const WIDTH_CHECKED: &[&str] = &[
    "crates/adapters-core/src",
    "crates/adapters-json/src",
    "crates/adapters-toml/src",
    "crates/adapters-yaml/src",
];

pub(crate) fn check() -> Result<()> {
    check_dependencies()?;
    for folder in WIDTH_CHECKED {
        check_line_widths(&tools::root().join(folder))?;
    }
    Ok(())
}

/// Where rustfmt cannot make a line fit, it leaves the whole statement unformatted and still
/// reports success. So a long line is the only sign of that.
fn check_line_widths(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            check_line_widths(&path)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            for (index, line) in fs::read_to_string(&path)?.lines().enumerate() {
                ensure!(
                    line.chars().count() <= MAX_COLUMNS,
                    "{}:{} is wider than {MAX_COLUMNS} columns; split it, or move its string into \
                     a constant",
                    path.display(),
                    index + 1
                );
            }
        }
    }
    Ok(())
}

/// Each crate may use only those of the workspace's crates that the architecture allows it.
fn check_dependencies() -> Result<()> {
    let metadata: Value = serde_json::from_str(&tools::output(tools::cargo().args([
        "metadata",
        "--no-deps",
        "--format-version=1",
    ]))?)?;
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let Some(allowed) = package["name"].as_str().and_then(may_use) else { continue };
        let own = package["dependencies"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|used| used["path"].is_string() && used["kind"].is_null());
        for name in own.filter_map(|used| used["name"].as_str()) {
            ensure!(
                allowed.contains(&name),
                "{} may not use {name}; see docs/architecture.md",
                package["name"]
            );
        }
    }
    Ok(())
}
