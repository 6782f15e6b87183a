//! The published libraries only grew, as cargo-semver-checks sees it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::release::{Release, cargo_in};
use crate::tools;

/// Each version reads the rustdoc JSON of only a few Rust releases, so a newer Rust may need a newer one.
const CHECKER_VERSION: &str = "0.51.0";

const RUSTDOC_FLAGS: &str = "-Z unstable-options --output-format=json \
    --document-private-items --document-hidden-items --cap-lints=allow";

struct Workspace {
    root: PathBuf,
    target: PathBuf,
    /// The published ones, by package name.
    libraries: BTreeMap<String, Library>,
}

struct Library {
    /// The name of its rustdoc JSON.
    file: String,
    features: Vec<String>,
}

pub(super) fn check(release: &Release) -> Result<Vec<String>> {
    let mut released = Workspace::read(&release.source())?;
    // A target folder from the user's settings would be shared with the current workspace.
    released.target = released.root.join("target");
    let current = Workspace::read(tools::root())?;
    let released_docs = cached_docs(release, &released)?;
    let current_docs = current.document()?;
    let checker = install_checker()?;

    let mut broken = Vec::new();
    for (name, old) in &released.libraries {
        let Some(new) = current.libraries.get(name).filter(|new| new.file == old.file) else {
            broken.push(format!("the library {name} is gone"));
            continue;
        };
        // The checker sees features only when it builds the documentation itself.
        for feature in &old.features {
            if !new.features.contains(feature) {
                broken.push(format!("{name}: the feature `{feature}` is gone"));
            }
        }
        // A minor release may add and deprecate, whatever the version numbers say.
        let outcome = Command::new(&checker)
            .args(["semver-checks", "--release-type", "minor", "--baseline-rustdoc"])
            .arg(released_docs.join(&old.file))
            .arg("--current-rustdoc")
            .arg(current_docs.join(&new.file))
            .output()?;
        if !outcome.status.success() {
            broken.push(format!(
                "{name}:\n{}{}",
                String::from_utf8_lossy(&outcome.stdout),
                String::from_utf8_lossy(&outcome.stderr)
            ));
        }
    }
    println!("compared the APIs of {} libraries", released.libraries.len());
    Ok(broken)
}

fn install_checker() -> Result<PathBuf> {
    let folder = tools::ci_folder()?;
    let checker = folder.join("bin/cargo-semver-checks");
    let installed = tools::output(Command::new(&checker).args(["semver-checks", "--version"]));
    if !installed.is_ok_and(|version| version.trim_end().ends_with(CHECKER_VERSION)) {
        // An optimised build would cost more time than it saves on crates of this size.
        tools::output(
            tools::cargo()
                .args(["install", "--locked", "--debug", "--root"])
                .arg(&folder)
                .arg(format!("cargo-semver-checks@{CHECKER_VERSION}"))
                .env("CARGO_PROFILE_DEV_DEBUG", "false"),
        )?;
    }
    Ok(checker)
}

/// The folder of the release's rustdoc JSON, whose format depends on the version of Rust.
fn cached_docs(release: &Release, released: &Workspace) -> Result<PathBuf> {
    let version = tools::output(Command::new("rustdoc").arg("--version"))?;
    let number = version.split_whitespace().nth(1).context("rustdoc printed no version")?;
    let folder = release.cache.join(format!("rustdoc-{number}"));
    if !folder.exists() {
        eprintln!("documenting the released libraries into {}", folder.display());
        fs::rename(released.document()?, &folder)?;
        fs::remove_dir_all(&released.target)?;
    }
    Ok(folder)
}

impl Workspace {
    fn read(root: &Path) -> Result<Self> {
        let metadata: Value = serde_json::from_str(&tools::output(cargo_in(root).args([
            "metadata",
            "--no-deps",
            "--format-version=1",
        ]))?)?;
        let mut libraries = BTreeMap::new();
        for package in metadata["packages"].as_array().context("cargo listed no packages")? {
            let is_published = package["publish"].is_null();
            let mut targets = package["targets"].as_array().into_iter().flatten();
            if is_published && let Some(target) = targets.find(|target| target["kind"][0] == "lib")
            {
                let name = package["name"].as_str().context("a package has no name")?;
                let crate_name = target["name"].as_str().context("a library has no name")?;
                let features = package["features"].as_object().into_iter().flatten();
                let library = Library {
                    file: format!("{crate_name}.json"),
                    features: features.map(|(feature, _)| feature.clone()).collect(),
                };
                libraries.insert(name.to_owned(), library);
            }
        }
        ensure!(!libraries.is_empty(), "{} has no published library", root.display());
        let target =
            metadata["target_directory"].as_str().context("cargo named no target folder")?;
        Ok(Self { root: root.to_owned(), target: target.into(), libraries })
    }

    /// Writes the libraries' rustdoc JSON, and returns its folder.
    fn document(&self) -> Result<PathBuf> {
        tools::output(
            cargo_in(&self.root)
                .args(["doc", "--quiet", "--locked", "--workspace", "--lib", "--all-features"])
                .args(["--no-deps", "--target-dir"])
                .arg(&self.target)
                .env("RUSTDOC", tools::root().join("xtask/src/compat/rustdoc.sh"))
                .env("RUSTDOCFLAGS", RUSTDOC_FLAGS),
        )?;
        Ok(self.target.join("doc"))
    }
}
