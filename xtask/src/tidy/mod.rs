//! House rules that neither the compiler nor `cargo fmt` checks.

mod arrows;

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use self::arrows::SourceFile;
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

/// The top-level modules of a crate, from the lowest to the highest.
const MODULE_ORDERS: &[(&str, &str)] = &[
    (
        "crates/engine/src",
        "base read resolve render gate compare lint write sync draft import survey audit export paste manifest",
    ),
    ("crates/cli/src", "ops cli"),
    ("crates/runtime/src", "system values launch probe download check serve"),
];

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
    check_module_orders()?;
    for folder in WIDTH_CHECKED {
        check_line_widths(&tools::root().join(folder))?;
    }
    Ok(())
}

fn check_module_orders() -> Result<()> {
    let mut faults = Vec::new();
    for (folder, order) in MODULE_ORDERS {
        let files = source_files(&tools::root().join(folder), "")?;
        let order: Vec<_> = order.split_whitespace().collect();
        for fault in arrows::pointing_up(&files, &order)? {
            faults.push(format!("{folder}: {fault}"));
        }
    }
    ensure!(faults.is_empty(), "arrows point up; see docs/architecture.md\n{}", faults.join("\n"));
    Ok(())
}

/// The Rust files beneath `folder`. Their paths start with `prefix`.
fn source_files(folder: &Path, prefix: &str) -> Result<Vec<SourceFile>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(source_files(&entry.path(), &format!("{path}/"))?);
        } else if path.ends_with(".rs") {
            files.push(SourceFile { path, text: fs::read_to_string(entry.path())? });
        }
    }
    Ok(files)
}

/// Where rustfmt cannot make a line fit, it leaves the whole statement unformatted and still
/// reports success. So a long line is the only sign of that.
fn check_line_widths(folder: &Path) -> Result<()> {
    for SourceFile { path, text } in source_files(folder, &format!("{}/", folder.display()))? {
        for (index, line) in text.lines().enumerate() {
            ensure!(
                line.chars().count() <= MAX_COLUMNS,
                "{path}:{} is wider than {MAX_COLUMNS} columns; split it, or move its string into a \
                 constant",
                index + 1
            );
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
