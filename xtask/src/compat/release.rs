//! The released commit, and the cache of what is built from it.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::tools;

/// The last release.
pub(super) const COMMIT: &str = "f2d0fb58d63a086fb4d86ca63b93f20262aa69df";

pub(super) struct Release {
    /// The commit's folder in CI's tool folder.
    pub(super) cache: PathBuf,
    /// Keeps another run from filling the same cache at the same time.
    _lock: fs::File,
}

impl Release {
    pub(super) fn open() -> Result<Self> {
        let cache = tools::ci_folder()?.join("releases").join(COMMIT);
        fs::create_dir_all(&cache)?;
        let lock = fs::File::create(cache.join("lock"))?;
        lock.lock()?;
        let release = Self { cache, _lock: lock };
        if !release.source().exists() {
            release.extract()?;
        }
        Ok(release)
    }

    /// The released workspace.
    pub(super) fn source(&self) -> PathBuf {
        self.cache.join("source")
    }

    fn extract(&self) -> Result<()> {
        let archive = self.cache.join("source.tar");
        tools::output(
            Command::new("git")
                .args(["archive", "--output"])
                .arg(&archive)
                .arg(COMMIT)
                .current_dir(tools::root()),
        )
        .with_context(|| {
            format!(
                "cannot take the released commit {COMMIT} from git's history; \
                 if this clone is shallow, run `git fetch --unshallow`"
            )
        })?;
        // The folder gets its name last, so that an interrupted run leaves no half of a source.
        let partial = self.cache.join("source.partial");
        fs::create_dir_all(&partial)?;
        tools::output(Command::new("tar").arg("-xf").arg(&archive).current_dir(&partial))?;
        fs::remove_file(archive)?;
        Ok(fs::rename(partial, self.source())?)
    }

    /// The released `mcpsync`, which is built on first use.
    pub(super) fn program(&self) -> Result<PathBuf> {
        let name = format!("mcpsync{EXE_SUFFIX}");
        let program = self.cache.join(&name);
        if !program.exists() {
            eprintln!("building the released program into {}", self.cache.display());
            let source = self.source();
            tools::output(
                cargo_in(&source)
                    .args(["build", "--quiet", "--locked", "--package", "mcpsync"])
                    .env("CARGO_TARGET_DIR", source.join("target")),
            )?;
            fs::rename(source.join("target/debug").join(name), &program)?;
        }
        Ok(program)
    }
}

pub(super) fn cargo_in(workspace: &Path) -> Command {
    let mut cargo = tools::cargo();
    cargo.current_dir(workspace);
    cargo
}
