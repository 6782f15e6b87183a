//! Runs git on a bare repository of its own, within limits of size and time.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use mcp_model::{Diagnostic, GitBase};

use super::{Fetcher, failure};
use crate::Repository;
use crate::launch::Mask;
use crate::system::files;

const MAX_DOWNLOAD: u64 = 256 << 20;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
const BETWEEN_REPORTS: Duration = Duration::from_secs(2);

pub(super) struct Git<'a> {
    fetcher: &'a Fetcher,
    base: &'a GitBase,
    progress: &'a dyn Fn(&str),
    scratch: tempfile::TempDir,
}

impl<'a> Git<'a> {
    pub(super) fn new(
        fetcher: &'a Fetcher,
        base: &'a GitBase,
        progress: &'a dyn Fn(&str),
    ) -> Result<Self, Diagnostic> {
        let scratch = tempfile::tempdir()
            .map_err(|error| files::failure("create", "a temporary folder".into(), &error))?;
        let git = Self { fetcher, base, progress, scratch };
        git.run(&["init", "--quiet", "--bare", "--template="])?;
        Ok(git)
    }

    /// A relative path starts at the project root.
    fn url(&self) -> String {
        let url = self.base.url();
        if self.base.is_local() && !url.starts_with("file://") {
            self.fetcher.root.join(url).into()
        } else {
            url.to_owned()
        }
    }

    /// Returns the commit's id.
    pub(super) fn fetch(&self, reference: &str) -> Result<String, Diagnostic> {
        self.run(&[
            "fetch",
            "--quiet",
            "--depth=1",
            "--no-tags",
            "--no-recurse-submodules",
            "--",
            &self.url(),
            reference,
        ])?;
        let id = self.run(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"])?;
        Ok(String::from_utf8_lossy(&id).trim().to_owned())
    }

    pub(super) fn list_references(&self) -> Result<String, Diagnostic> {
        Ok(String::from_utf8_lossy(&self.run(&["ls-remote", "--", &self.url()])?).into_owned())
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<Vec<u8>, Diagnostic> {
        let refuse = |cause: &dyn std::fmt::Display| {
            let hint = "check `git` and `ref` in `extends`, and that `git ls-remote` works for that address";
            failure(
                format!("cannot fetch {} of {}: {cause}", self.base.reference(), self.base.url()),
                hint,
            )
        };
        let command = Repository::holding_or_at(self.fetcher.root.clone()).command();
        let mut git = command.ok_or_else(|| {
            failure("`git` is not on PATH", "install git, and run the command again")
        })?;
        git.current_dir(self.scratch.path())
            .env("GIT_DIR", self.scratch.path())
            .env("GIT_ALLOW_PROTOCOL", "https:ssh:file");
        git.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "fetch.unpackLimit=1"])
            .args(args);
        if !self.fetcher.may_prompt {
            git.env("GIT_TERMINAL_PROMPT", "0")
                .env("GIT_ASKPASS", "")
                .env("GCM_INTERACTIVE", "never");
            // ssh would otherwise open the terminal by itself.
            git.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
        }
        git.stdin(Stdio::null());
        let work = async {
            let mut git = tokio::process::Command::from(git);
            tokio::select! {
                output = git.kill_on_drop(true).output() => output.map_err(|error| refuse(&error)),
                cause = self.watch() => Err(refuse(&cause)),
            }
        };
        let output = self.fetcher.executor.block_on(work)??;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = Mask::default().apply(&String::from_utf8_lossy(&output.stderr));
        let first = said
            .lines()
            .find(|line| !line.starts_with("warning") && !line.is_empty())
            .unwrap_or("git failed");
        Err(refuse(&first.trim_start_matches("fatal: ").chars().take(300).collect::<String>()))
    }

    /// Reports the download's progress, and returns only if that passes a limit.
    async fn watch(&self) -> &'static str {
        let (mut known, mut grew_at, mut reported_at) = (0, Instant::now(), Instant::now());
        loop {
            tokio::time::sleep(BETWEEN_LOOKS).await;
            let size = size_of(&self.scratch.path().join("objects/pack"));
            if size > MAX_DOWNLOAD {
                return "the commit is over the limit of 256 MiB";
            }
            if size != known {
                (known, grew_at) = (size, Instant::now());
                if reported_at.elapsed() > BETWEEN_REPORTS {
                    reported_at = Instant::now();
                    (self.progress)(&format!("received {} KiB", size >> 10));
                }
            } else if !self.fetcher.may_prompt && grew_at.elapsed() > LONGEST_SILENCE {
                return "nothing came for 30 s";
            }
        }
    }
}

fn size_of(folder: &Path) -> u64 {
    let files = folder.read_dir().into_iter().flatten().flatten();
    files.filter_map(|file| Some(file.metadata().ok()?.len())).sum()
}
